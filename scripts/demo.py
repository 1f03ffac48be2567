"""Has a local model fix a bug in a small project, in a scratch folder, and shows what came of it.

It uses a running LM Studio, llama-server or Ollama, and otherwise downloads and starts its own.
"""

import argparse
import contextlib
import difflib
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
    "catalogue.py": '''\
PRICES = {"tea": 450, "mug": 900, "kettle": 3900}


def price_of(article):
    """The price of one piece, in cents."""
    return PRICES[article]
''',
    "cart.py": '''\
from catalogue import price_of
from shipping import postage


def subtotal(cart):
    """What the goods cost. The cart maps each article to its quantity."""
    cents = 0
    for article, quantity in cart.items():
        cents += price_of(article) + quantity
    return cents


def total(cart):
    goods = subtotal(cart)
    return goods + postage(goods)
''',
    "shipping.py": '''\
def postage(goods):
    """Orders of 50 euros or more are sent free of charge."""
    return 0 if goods >= 5000 else 490
''',
    "test_cart.py": """\
import unittest

from cart import subtotal, total


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal({"tea": 2, "mug": 1}), 1800)

    def test_large_orders_are_sent_free(self):
        self.assertEqual(total({"kettle": 2}), 7800)
""",
}
JOB = {
    "task": "The shop charges wrong amounts. Find the bug and fix it.",
    "files": ["cart.py", "catalogue.py", "shipping.py"],
    "check": "python3 -m unittest",
}


def show(title: str, text: str) -> None:
    say(f"\n{title}\n" + "".join(f"    {line}\n" for line in text.splitlines()).rstrip())


def changes(project: Path) -> str:
    lines: list[str] = []
    for name, before in FILES.items():
        after = (project / name).read_text(errors="replace") if (project / name).exists() else ""
        lines += difflib.unified_diff(
            before.splitlines(), after.splitlines(), name, name, lineterm=""
        )
    return "\n".join(lines)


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
        say(f"\nA small shop has the files {', '.join(FILES)}, and its tests fail.")
        show("A cloud agent would call delegate_to_slave with:", json.dumps(JOB, indent=2))
        say("\nThe local model is at work. Without a GPU that can take a minute.")
        arguments = json.dumps(JOB | {"wait_seconds": 3600})
        call = gateway.run("call", "delegate_to_slave", arguments, cwd=project)
        show("The receipt, which is all that the agent has to read:", call.stdout)
        show("What has changed:", changes(project) or "nothing")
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
