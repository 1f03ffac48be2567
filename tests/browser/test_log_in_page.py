"""Logging a browser in: over TLS, as another Unix user, and for how long."""

import time
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from support.clock import DAY, Clock
from support.remote import remote_entrance


def make_link(gateway, site, *options):
    link = gateway.cli("token", "login", *options).stdout.split()[0]
    return site + link[link.index("/login") :]


def enter(page, link):
    page.goto(link)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def test_a_log_in_over_tls(gateway, browser):
    site = remote_entrance(gateway).site
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        assert page.goto(site).status == 401
        expect(page.get_by_role("link", name="Back")).to_have_count(0)
        enter(page, make_link(gateway, site))
        expect(page.locator(".status")).to_have_text("Live")
        [cookie] = context.cookies()
        assert cookie["name"].startswith("__Host-") and cookie["secure"] and cookie["httpOnly"]
        page.goto(f"{site}/#/settings?words=max_rounds")
        page.get_by_role("textbox", name="max_rounds").fill("7")
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_have_text("Saved limits.max_rounds")
        assert page.goto(gateway.url("/")).status == 401


@pytest.mark.parametrize("owner", ["an ordinary user"], indirect=True)
def test_a_log_in_from_another_unix_user(gateway, owner, page):
    """The gateway is an ordinary user's, which makes the browser's user the other one."""
    assert page.goto(gateway.url("/")).status == 401
    enter(page, make_link(gateway, gateway.url(""), "--user", "ann"))
    expect(page.locator(".status")).to_have_text("Live")
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("token")).to_be_visible()


def test_a_used_link_says_so_at_once_and_leads_back(gateway, page):
    link = make_link(gateway, gateway.url(""))
    enter(page, link)
    for address in [link, f"{link}x"]:
        assert page.goto(address).status == 401
        expect(page.get_by_role("alert")).to_contain_text("that link or token")
        page.get_by_role("link", name="Back to the dashboard").click()
        expect(page.get_by_role("button", name="Log out")).to_be_visible()


def test_a_link_expires_after_ten_minutes(gateway, page):
    clock = Clock(gateway)
    link = make_link(gateway, gateway.url(""))
    clock.advance(seconds=500)
    assert page.goto(link).status == 200
    clock.advance(seconds=101)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("alert")).to_contain_text("expired")
    assert page.goto(link).status == 401


@pytest.mark.parametrize(
    ("options", "days", "words"),
    [([], 30, "30 days"), (["--days", "1"], 1, "1 day"), (["--days", "90"], 30, "30 days")],
)
def test_a_log_in_lasts_as_long_as_its_page_says(gateway, page, options, days, words):
    clock = Clock(gateway.configure(access={"trust_same_user": False}))
    link = make_link(gateway, gateway.url(""), *options)
    page.goto(link)
    expect(page.get_by_role("main")).to_contain_text(f"for {words}.")
    enter(page, link)
    assert round((page.context.cookies()[0]["expires"] - time.time()) / DAY) == days
    clock.advance(days, seconds=-3600)
    assert page.reload().status == 200
    expect(page.locator(".status")).to_have_text("Live")
    clock.advance(seconds=3601)
    # The open page finds out with its next request.
    with suppress(Error):  # One of its own may come first, and take the page away.
        page.evaluate("location.hash = '/tools'")
    expect(page.get_by_label("token")).to_be_visible()
