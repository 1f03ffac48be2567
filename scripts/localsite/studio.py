"""Starts the example studio's site on loopback. Ctrl-C removes it again.

An author, a contributor and an editor enter its placeholder content through Geselle's site tools.
"""

import argparse
import contextlib
import json
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..localmodel.cache import SetupError, say
from ..localmodel.gateway import Gateway, private_gateway
from ..localmodel.server import unwind_on_signals
from . import wordpress
from .__main__ import describe

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/studio-site"
TOPICS = ["The studio", "Morning practice", "Breathing", "Evening practice", "Retreats", "Visiting"]
COURSES = ["Beginners", "Open class"]
PICTURES = 3
SENTENCE = "This is placeholder text, which stands where the studio's own words will go. "
DRAW = """
$small = imagecreatetruecolor(240, 160);
imagefill($small, 0, 0, imagecolorallocate($small, 225 - 9 * $row, 170 - 12 * $row, 80 + 25 * $at));
imagestring($small, 3, 20, 72, $label, imagecolorallocate($small, 50, 30, 20));
imagejpeg(imagescale($small, 1500), $file, 70);
"""


@dataclass
class Desk:
    """Calls the site tools as one role."""

    gateway: Gateway
    folder: Path
    role: str

    def ask(self, wanted: str, tool: str, **arguments: str) -> str:
        """The part of the reply that the pattern `wanted` captures."""
        text = json.dumps(arguments | {"site": self.role})
        done = self.gateway.run("call", tool, text, cwd=self.folder)
        found = re.search(wanted, done.stdout)
        if done.returncode or not found:
            raise SetupError(f"{tool} failed for the {self.role}: {done.stdout}")
        return found[1]

    def upload(self, name: str, alt: str) -> tuple[int, str]:
        """The medium's id and address."""
        number = self.ask(r"media/(\d+)", "site_upload", path=name, alt=alt)
        return int(number), self.ask(r"(http://[^\s\]]+)\]", "site_read", item=f"media/{number}")

    def create(self, kind: str, title: str, *blocks: str) -> str:
        content = "\n\n".join(blocks)
        return self.ask(rf"({kind}/\d+)", "site_create", type=kind, title=title, content=content)

    def publish(self, item: str) -> None:
        self.ask(f"({item})", "site_publish", item=item)

    def correct(self, item: str, old: str, new: str) -> None:
        revision = self.ask(r"revision (\w+)", "site_read", item=item)
        self.ask(f"({item})", "site_edit", item=item, old=old, new=new, revision=revision)


def block(name: str, html: str, **attributes: object) -> str:
    settings = f" {json.dumps(attributes, separators=(',', ':'))}" if attributes else ""
    return f"<!-- wp:{name}{settings} -->\n{html}\n<!-- /wp:{name} -->"


def paragraph(text: str) -> str:
    return block("paragraph", f"<p>{text.strip()}</p>")


def add_picture(site: wordpress.WordPress, desk: Desk, row: int, at: int) -> str:
    name, label = f"picture-{row + 1}-{at + 1}.jpg", f"Placeholder picture {row + 1}.{at + 1}"
    facts = json.dumps([row, at, label, str(desk.folder / name)])
    site.php(f"[$row, $at, $label, $file] = {facts}; {DRAW}")
    number, url = desk.upload(name, label)
    image = f'<img src="{url}" alt="{label}" class="wp-image-{number}"/>'
    return block("image", f'<figure class="wp-block-image">{image}</figure>', id=number)


def add_video(desk: Desk) -> str:
    shutil.copy(EXAMPLE / "placeholder.webm", desk.folder)
    number, url = desk.upload("placeholder.webm", "Placeholder video")
    video = f'<video controls src="{url}"></video>'
    return block("video", f'<figure class="wp-block-video">{video}</figure>', id=number)


def add_topic(site: wordpress.WordPress, desk: Desk, row: int) -> None:
    pictures = "".join(add_picture(site, desk, row, at) for at in range(PICTURES))
    classes = "wp-block-gallery has-nested-images columns-default is-cropped"
    gallery = block("gallery", f'<figure class="{classes}">{pictures}</figure>', linkTo="none")
    text = [paragraph(SENTENCE * 4)] * 8 + ([add_video(desk)] if row == 1 else [])
    desk.publish(desk.create("topic", TOPICS[row], gallery, *text))


def fill(site: wordpress.WordPress, gateway: Gateway, folder: Path) -> None:
    author, contributor, editor = (
        Desk(gateway, folder, role) for role in ["author", "contributor", "editor"]
    )
    for row in range(len(TOPICS)):
        add_topic(site, author, row)
    for title in COURSES:
        course = contributor.create("course", title, paragraph(f"{SENTENCE}Time: to be set."))
        editor.correct(course, "to be set", "Mondays at 18:00 (placeholder)")
        editor.publish(course)
    courses = f'<a href="{site.url}/?post_type=course">All courses</a>'
    home = editor.create("page", "Home", block("shortcode", "[studio_feed]"), paragraph(courses))
    editor.publish(home)
    # The site tools change no settings. On a real site, these are under Settings in the admin.
    options = {"show_on_front": "page", "page_on_front": home.split("/")[1]}
    options |= {"blogname": "Example studio", "blogdescription": "All content is a placeholder"}
    site.php("".join(f"update_option('{key}', '{value}');" for key, value in options.items()))


@contextlib.contextmanager
def serve(port: int = 0) -> Iterator[wordpress.WordPress]:
    with wordpress.serve([EXAMPLE / "studio-content"], [EXAMPLE / "studio-theme"], port) as site:
        settings, log = {"sites": site.sites()}, site.folder.parent / "geselle.log"
        with (
            tempfile.TemporaryDirectory(prefix="studio-") as folder,
            private_gateway(settings, log, site.secrets()) as gateway,
        ):
            fill(site, gateway, Path(folder))
        yield site


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/studio", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default a free one")
    options = parser.parse_args()
    unwind_on_signals()
    say("Installing WordPress and entering the content...")
    with serve(options.port) as site:
        describe(site)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except SetupError as error:
        sys.exit(str(error))
