from functools import partial

import pytest
from playwright.sync_api import expect

from support.dashboard import chromium, show

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, gateway):
    """A fresh tab. An exception in it, or a breach of its security policy, fails the test."""
    context = browser.new_context()
    tab, faults = context.new_page(), []

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", on_console)
    yield tab
    context.close()
    assert not faults


@pytest.fixture
def visit(page, gateway):
    return partial(show, page, gateway)


@pytest.fixture
def log_in(page, gateway):
    """Opens the link that `geselle token login` prints."""

    def go(*arguments):
        link = gateway.cli("token", "login", *arguments).stdout.split()[0]
        page.goto(gateway.url(link[link.index("/login") :]))
        page.get_by_role("button").click()
        expect(page.get_by_role("button", name="Log out")).to_be_visible()

    return go
