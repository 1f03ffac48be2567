"""Starts a scratch WordPress on loopback to try the site tools on. Ctrl-C removes it again."""

import argparse
import json
import signal
import sys
from pathlib import Path

from ..localmodel.cache import SetupError, say
from ..localmodel.server import unwind_on_signals
from . import wordpress


def describe(site: wordpress.WordPress) -> None:
    settings = {"sites": site.sites(["editor"]), "endpoints": {"default": {"sites": ["editor"]}}}
    say(f"WordPress runs at {site.url}, until Ctrl-C.")
    say(f"Each role has a user of its name. All log in with: {site.login_password}")
    say("Their application passwords, for 'geselle secret set NAME':")
    for name, password in site.secrets().items():
        say(f"  {name:18}{password}")
    say(f"Geselle's settings for the editor:\n  {json.dumps(settings)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/wordpress", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default a free one")
    parser.add_argument("--plugin", type=Path, action="append", default=[], help="a folder")
    parser.add_argument("--theme", type=Path, action="append", default=[], help="a folder")
    options = parser.parse_args()
    unwind_on_signals()
    with wordpress.serve(options.plugin, options.theme, options.port) as site:
        describe(site)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except SetupError as error:
        sys.exit(str(error))
