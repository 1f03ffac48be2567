"""What holds on every page: addresses, the keyboard, small screens and themes."""

import re

from playwright.sync_api import expect

from support.model import calls, says

ROUTES = ["", "jobs", "new", "sessions", "tools", "settings"]


def style(page, selector, name):
    return page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{name}")


def test_links_and_back_bring_back_filters_and_tabs(gateway, model, page, visit):
    model.play(then=says("fine"))
    for task in ["feed the cat", "walk the dog"]:
        gateway.delegate(task)
    visit("jobs")
    page.get_by_role("link", name=re.compile("^Done")).click()
    page.get_by_role("searchbox").press_sequentially("the cat")
    expect(page.locator(".job-row")).to_have_count(1)
    page.locator(".job-row").click()
    page.get_by_role("link", name="Log", exact=True).click()
    page.reload()
    expect(page.locator("pre.whole")).to_contain_text("round 1")
    expect(page).to_have_title("feed the cat · Geselle")
    page.go_back()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("the cat")
    expect(page.locator(".segments [aria-current]")).to_have_text("Done")

    visit("jobs/nothing")
    expect(page.get_by_role("alert")).to_contain_text("there is no job")
    visit("constructor")
    expect(page.get_by_text("No such page")).to_be_visible()


def test_the_keyboard_alone_will_do(model, page, visit):
    model.play(then=says("fine"))
    visit()
    page.keyboard.press("n")
    expect(page.get_by_label("Task")).to_be_focused()
    page.keyboard.type("join in")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="join in")).to_be_visible()
    page.keyboard.type("gj")
    expect(page.locator(".job-row")).to_have_count(1)
    page.keyboard.press("j")
    expect(page.locator(".job-row")).to_be_focused()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next row")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="join in")).to_be_visible()


def test_nothing_is_wider_than_a_phone(gateway, model, page, visit):
    long = "x" * 200
    model.play(calls("write", path=long, content=long * 3), says(long))
    job = gateway.delegate(long, check=f"echo {long}").job
    page.set_viewport_size({"width": 360, "height": 740})
    for route in [*ROUTES, *(f"jobs/{job}/{part}" for part in ["", "diff", "log", "journal"])]:
        visit(route)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, route


def test_the_theme_and_motion_follow_the_system_or_a_choice(gateway, model, page, visit):
    model.play(says("late").after(600))
    gateway.delegate(background=True)
    visit("jobs")
    light = style(page, "body", "backgroundColor")
    assert style(page, ".icon-running", "animationName") == "spin"
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    assert style(page, "body", "backgroundColor") != light
    assert style(page, ".icon-running", "animationName") == "none"
    page.get_by_role("button", name="Theme: system").click()
    page.reload()
    expect(page.get_by_role("button", name="Theme: light")).to_be_visible()
    assert style(page, "body", "backgroundColor") == light


def test_a_fresh_gateway_says_what_to_do(model, page, visit):
    model.stop()
    for route, advice in [
        ("", "start the model server"),
        ("jobs", "geselle run"),
        ("sessions", "session_open"),
        ("tools", "Add other MCP servers"),
    ]:
        visit(route)
        expect(page.get_by_role("main")).to_contain_text(advice)


def test_another_user_gets_their_own_part_until_the_token_is_revoked(gateway, page, visit, log_in):
    log_in("--user", "ann", "--name", "anns")
    expect(page.get_by_role("navigation", name="Main").get_by_role("link")).to_have_count(3)
    visit("settings")
    expect(page.get_by_role("alert")).to_contain_text("only the gateway's owner")
    gateway.cli("token", "revoke", "anns")
    expect(page.get_by_role("button", name="Log out")).to_have_count(0)
