"""Takes docs/dashboard.png, or with --all FOLDER every view in light, dark and at a phone's width.

The gateway, its jobs and their checks are real. The model is a script.
"""

import argparse
import json
import tempfile
import threading
from pathlib import Path
from typing import Any

from tests.support.agent import Agent, call, say, write
from tests.support.dashboard import Visitor, chromium, show
from tests.support.gateway import PROJECT, Gateway, until
from tests.support.model import Model, Stream, calls, delta, says, usage

CART = '''"""A shopping cart. Prices are in cents."""


def total(items, discount=0):
    """What the customer pays."""
    gross = sum(item["price"] for item in items)
    return gross - gross * discount // 100
'''
TEST = """from cart import total

paid = total([{"price": 250, "count": 4}], discount=10)
assert paid == 900, f"four at 2.50 less 10% should be 900, not {paid}"
"""
FIXED = CART[CART.index("def ") :].replace('item["price"]', 'item["price"] * item["count"]')
LOOKS: dict[str, dict[str, Any]] = {
    "light": {"viewport": {"width": 1280, "height": 800}},
    "dark": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 800}},
}


def round_of(thought: str, reply: Stream, read: int, written: int) -> Stream:
    return Stream([delta(reasoning_content=thought), 0.6, *reply.chunks, usage(read, written)])


def fix_the_cart(gateway: Gateway, model: Model, **more: object) -> str:
    gateway.put("cart.py", CART)
    gateway.put("test_cart.py", TEST)
    thought = "The test buys four of one item, but total() adds each price only once."
    model.play(round_of(thought, says(f"```python\n{FIXED}```"), 310, 96))
    task = "total() ignores how many of each item are in the cart. Fix it."
    job: str = gateway.delegate(task, edit=["cart.py"], check="python3 -B test_cart.py", **more).job
    return job


def stage_attempts(gateway: Gateway, model: Model) -> str:
    gateway.put("cart.py", CART)
    wrong = FIXED.replace('* item["count"]', '+ item["count"]')
    model.play(*(says(f"```python\n{code}```") for code in (wrong, FIXED)))
    terms = {"edit": ["cart.py"], "check": "python3 -B test_cart.py", "apply": False}
    job: str = gateway.delegate("Count each item as often as it is in the cart", **terms).job
    return job


def stage_agent(gateway: Gateway) -> str:
    agent = Agent(gateway)
    path = "src/checkout/payment/providers/refunds/partial_refund.py"
    agent.play([call("cat", path="cart.py"), write(path), say("Refunds can be partial now.")])
    job: str = agent.delegate("Allow partial refunds").job
    return job


def stage_each(gateway: Gateway, model: Model) -> str:
    """Its third file never ends."""
    for name in ["cart", "prices", "stock", "tax", "users"]:
        gateway.put(f"shop/{name}.py", "DEBUG = True\n")
    right = says("```python\nDEBUG = False\n```")
    model.play(right.after(2), says("I cannot."), then=right.after(threading.Event()))
    job: str = gateway.delegate("Turn DEBUG off", each=["shop/*.py"], background=True).job
    until(lambda: Visitor(gateway).get(f"jobs/{job}").get("progress", {}).get("ended") == 2)
    return job


def stage_work(gateway: Gateway, model: Model) -> dict[str, str]:
    """Leaves jobs in every state, and returns the routes that show them."""
    done = fix_the_cart(gateway, model)
    more = {"attempts": f"{stage_attempts(gateway, model)}/attempts", "agent": stage_agent(gateway)}
    model.play(calls("cat", path="prices.csv"), then=says("I cannot find the prices."))
    failed = gateway.delegate("Import the spring prices", check="test -e prices.csv").job
    command = gateway.call("shell", endpoint="operator", command="wc -l *.py").job
    model.play(calls("write", path="README.md", content="# Shop\n\nRun `make test`.\n"))
    asking = gateway.delegate("Write a short README", background=True, endpoint="careful").job
    until(lambda: "question" in Visitor(gateway).get(f"jobs/{asking}"))
    more["each"] = stage_each(gateway, model)
    for _ in range(2):
        gateway.control(more["each"], "pause")
    thought = "Only total() takes a discount. Nothing keeps it between 0 and 100, so "
    model.play(
        round_of("First see who passes one.", calls("grep", pattern="discount"), 1480, 40),
        Stream([delta(reasoning_content=thought), threading.Event()]),
    )
    running = gateway.delegate("Refuse a discount above 100 percent", background=True).job
    gateway.delegate("Add a test for an empty cart", background=True)
    jobs = {"done": done, "failed": failed, "command": command, "asking": asking}
    routes = {name: f"jobs/{job}" for name, job in (jobs | more | {"running": running}).items()}
    return routes | {part: f"jobs/{done}/{part}" for part in ["diff", "log", "journal"]}


def stage_team(gateway: Gateway) -> None:
    def team(tool: str, **arguments: object) -> None:
        gateway.ok(tool, endpoint="team", **arguments)

    team("session_open", name="ws-shop-7k2m", role="master")
    team("session_open", name="ws-docs-x4qa", role="writer")
    team("message_send", session="ws-shop-7k2m", to="ws-docs-x4qa", text="The cart is fixed.")
    team("message_done", session="ws-docs-x4qa", message_id=1)
    team("message_send", session="ws-shop-7k2m", to="ws-docs-x4qa", text="Document discounts next.")
    team("message_send", session="ws-docs-x4qa", to="owner", text="Are prices with or without tax?")
    modules = gateway.config_file.with_name("modules")
    modules.mkdir(exist_ok=True)
    (modules / "images.json").write_text(json.dumps({"tols": {}}))


def shoot_all(gateway: Gateway, model: Model, folder: Path) -> None:
    gateway.configure(
        endpoints={"careful": {"tools": ["@delegation"], "approve": True}},
        slaves={"coder": {"model": ["scripted", "another"]}},
        upstreams={"notes": {"command": ["notes-server"]}},
    )
    routes = {name: name for name in ["jobs", "new", "sessions", "tools", "settings"]}
    routes |= {"slaves": "settings?section=slaves", "overview": ""} | stage_work(gateway, model)
    stage_team(gateway)
    headers = Visitor(gateway, "shots", "--endpoint", "default").headers
    with chromium() as browser:
        for look, options in LOOKS.items():
            page = browser.new_page(extra_http_headers=headers, **options)
            for name, route in routes.items():
                show(page, gateway, route)
                page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)


def shoot_one(gateway: Gateway, model: Model) -> None:
    job = fix_the_cart(gateway, model, apply=False)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 780})
        show(page, gateway, f"jobs/{job}")
        page.screenshot(path=PROJECT / "docs/dashboard.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    folder = parser.parse_args().all
    model = Model()
    with tempfile.TemporaryDirectory() as scratch:
        gateway = Gateway(Path(scratch), model.url)
        # Beneath the gateway's home, so that it is shown as ~/shop.
        gateway.root = gateway.home / "shop"
        gateway.root.mkdir()
        gateway.configure(roots=["~/shop"], backends={"local": {"context_tokens": 16000}})
        try:
            if folder:
                shoot_all(gateway, model, folder)
            else:
                shoot_one(gateway, model)
        finally:
            gateway.stop()


if __name__ == "__main__":
    main()
