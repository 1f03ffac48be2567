"""The dashboard's routes as its page uses them, and the browser that shows that page."""

import http.client
import json
import shutil
from contextlib import closing, contextmanager


class Visitor:
    """The owner on loopback or, given arguments for `geselle token create`, that token's user."""

    def __init__(self, gateway, *token_arguments):
        self.gateway, self.headers = gateway, {"X-Geselle": "test"}
        if token_arguments:
            made = gateway.cli("token", "create", *token_arguments, "--dashboard")
            assert made.returncode == 0, made.stderr
            self.headers["Authorization"] = f"Bearer {made.stdout.strip()}"

    @contextmanager
    def open(self, path, body=None, **headers):
        self.gateway.url()
        with closing(
            http.client.HTTPConnection("127.0.0.1", self.gateway.port, timeout=60)
        ) as link:
            method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
            link.request(method, path, data, self.headers | headers)
            yield link.getresponse()

    def ask(self, route, body=None):
        with self.open(f"/api/{route}", body) as response:
            return response.status, json.load(response)

    def get(self, route):
        status, reply = self.ask(route)
        assert status == 200, reply
        return reply

    def call(self, tool, endpoint=None, **arguments):
        return self.ask("call", {"tool": tool, "endpoint": endpoint, "arguments": arguments})

    @contextmanager
    def news(self):
        """An iterator over the event stream."""
        with self.open("/api/events") as response:
            yield (json.loads(line[5:]) for line in response if line.startswith(b"data:"))


@contextmanager
def chromium():
    """The distribution's Chromium, without a window."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "Chromium is missing; install the package 'chromium'"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def show(page, gateway, route=""):
    """Opens a route, starting the gateway if need be, and waits until it is drawn whole."""
    page.goto(gateway.url(f"/#/{route}"))
    # Within one document, the page before is still there until the next turn.
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_selector("#app:has(.status.live):not(:has(.loading))")


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name, exact=True).click()


def answer_dialog(page, verb, text=None):
    dialog = page.get_by_role("dialog")
    if text:
        dialog.get_by_role("textbox").fill(text)
    dialog.get_by_role("button", name=verb, exact=True).click()
    dialog.wait_for(state="hidden")


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()
