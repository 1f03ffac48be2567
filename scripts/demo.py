"""Delegates a small task to a local model, in a scratch folder, and shows what came of it.

It uses a running LM Studio, llama-server or Ollama, and otherwise downloads and starts its own.
"""

import argparse
import contextlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .localmodel import cache, models, server
from .localmodel.cache import say
from .localmodel.gateway import BINARY, Gateway, private_gateway

FILES = {
    "area.py": "def area(width, height):\n    return width + height\n",
    "test.py": "from area import area\nassert area(3, 4) == 12\n",
}
JOB = {
    "task": "area() in area.py must multiply, not add. Fix it.",
    "files": list(FILES),
    "check": "python3 -B test.py",
    "stop_on_pass": True,
}


def show(title: str, text: str) -> None:
    say(f"\n{title}\n" + "".join(f"    {line}\n" for line in text.splitlines()).rstrip())


def finds_a_model(gateway: Gateway, project: Path) -> bool:
    info = gateway.run("call", "platform_info", cwd=project).stdout
    finding = re.search(r"^(BROKEN: )?backend local: (.*)", info, re.MULTILINE)
    if not finding:
        raise cache.SetupError(f"platform_info says nothing of a model server:\n{info}")
    say(f"Looking for a model: {finding[2]}.")
    return not finding[1]


def connect(stack: contextlib.ExitStack, model: str | None, project: Path) -> Gateway:
    """A gateway with a model behind it. What is started for that ends with `stack`."""
    logs = project.parent
    if not model:
        gateway = stack.enter_context(private_gateway({}, logs / "search.log"))
        if finds_a_model(gateway, project):
            return gateway
        say(f"The demo will run its own, and keeps what it downloads in {cache.folder()}.")
    url = stack.enter_context(server.serve(model, logs / "llama-server.log")).url
    settings = {"backends": {"local": {"url": url}}}
    return stack.enter_context(private_gateway(settings, logs / "geselle.log"))


def delegate(model: str | None) -> bool:
    with contextlib.ExitStack() as stack:
        project = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="demo-")), "project")
        project.mkdir()
        for name, content in FILES.items():
            (project / name).write_text(content)
        gateway = connect(stack, model, project)
        show("area.py has a bug:", FILES["area.py"])
        show("A cloud agent would call delegate_to_slave with:", json.dumps(JOB, indent=2))
        say("\nThe local model is at work. Without a GPU that takes a few minutes.")
        arguments = json.dumps(JOB | {"wait_seconds": 3600})
        call = gateway.run("call", "delegate_to_slave", arguments, cwd=project)
        show("The receipt, which is all that the agent has to read:", call.stdout)
        show("area.py now:", (project / "area.py").read_text(errors="replace"))
        return call.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--model", choices=models.MODELS, help="start this one, whatever runs")
    options = parser.parse_args()
    server.unwind_on_signals()
    try:
        succeeded = delegate(options.model)
    except cache.SetupError as error:
        sys.exit(f"demo: {error}")
    advice = subprocess.run(
        [BINARY, "connect", "opencode"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    show("To connect a client, as 'geselle connect opencode' tells:", advice.stdout)
    if not succeeded:
        sys.exit(
            "\ndemo: the job failed, as its receipt says; run it again, or load a larger model"
        )


if __name__ == "__main__":
    main()
