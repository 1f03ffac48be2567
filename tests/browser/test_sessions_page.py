"""Sessions and their messages."""

import re

import pytest
from playwright.sync_api import expect

from support.dashboard import Visitor, press
from support.gateway import until
from support.team import Team


@pytest.fixture
def team(gateway):
    return Team(gateway)


def states(page):
    return page.locator(".message [aria-current=step]")


def write(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    press(page, "Send")


def test_messages_show_their_three_states(team, page, visit):
    visit("sessions")
    session = team.open(name="ws-garden")
    page.get_by_role("combobox").select_option(session)
    write(page, "water the roses")
    state = states(page).first
    expect(state).to_have_text("received")
    assert "water the roses" in team.inbox(session)
    expect(state).to_have_text("delivered")
    team.ok("message_done", session=session, message_id=1)
    expect(state).to_have_text("done")

    team.send(session, "owner", "which ones?")
    expect(state).to_have_text("delivered")
    press(page, "Mark done")
    expect(state).to_have_text("done")


def test_a_reply_goes_to_the_sender_and_what_is_sent_appears(team, page, visit):
    first, second = team.open(name="first"), team.open(name="second")
    for number in range(12):
        team.send(first, "owner", f"question {number}")
    visit(f"sessions?party={first}")
    to, box = page.get_by_role("combobox"), page.get_by_role("textbox", name="Message")
    to.select_option(second)
    write(page, "for the second")
    expect(page.locator(".message").first).to_contain_text("for the second")

    visit(f"sessions?party={first}")
    to.select_option(second)
    page.locator(".message", has_text="question 0").get_by_role("button", name="Reply").click()
    expect(to).to_have_value(first)
    expect(box).to_be_focused()
    expect(box).to_be_in_viewport()
    page.keyboard.type("for the first")
    press(page, "Send")
    expect(page.locator(".message").first).to_contain_text("for the first")
    assert "for the first" in team.inbox(first) and "for the first" not in team.inbox(second)


def test_what_is_typed_during_the_sending_stays(team, page, visit):
    held = []
    visit(f"sessions?party={team.open()}")
    page.route("**/api/call", lambda route: held.append(route))
    box = page.get_by_role("textbox", name="Message")
    box.fill("first")
    box.press("Control+Enter")
    page.keyboard.type("second")
    until(lambda: page.title() and held)[0].continue_()
    expect(page.locator(".message .prose")).to_have_text("first")
    expect(box).to_have_value("second")


def test_only_what_is_shown_is_delivered(team, page, visit):
    watched, other = team.open(name="watched"), team.open(name="other")
    visit(f"sessions?party={watched}")
    team.send(other, "owner", "unseen")
    team.send(watched, "owner", "seen")
    expect(states(page)).to_have_text(["delivered"])
    assert team.states() == ["received", "delivered"]
    page.get_by_role("link", name="All", exact=True).click()
    expect(states(page)).to_have_text(["delivered"] * 2)


def test_long_messages_are_all_delivered(team, page, visit):
    session = team.open()
    for text in ["word " * 800] * 4 + ["short"]:
        team.send(session, "owner", text)
    visit("sessions")
    expect(states(page)).to_have_text(["delivered"] * 5)


def test_an_old_open_message_is_counted_and_found(gateway, team, page, visit):
    session, owner = team.open(), Visitor(gateway)
    team.send(session, "owner", "an old question")
    for _ in range(50):
        newer = team.send(session, "owner", "news")
        assert owner.call("message_done", session="owner", message_id=newer)[0] == 200
    visit("sessions")
    badge = page.get_by_role("navigation", name="Main").locator(".count")
    expect(badge).to_have_text("1")
    page.get_by_role("link", name="Open for you").click()
    expect(page.locator(".message .prose")).to_have_text(["an old question"])
    press(page, "Mark done")
    expect(page.get_by_text("Nothing is open")).to_be_visible()
    expect(badge).to_have_count(0)


def test_another_user_sees_what_the_owner_does_with_a_message(gateway, page, visit, log_in):
    guest, owner = Team(gateway, "ann"), Visitor(gateway)
    session = guest.open()
    first, _, third = (guest.send(session, "owner", text) for text in "abc")
    log_in("--user", "ann")
    visit("sessions")
    expect(states(page)).to_have_text(["received"] * 3)
    gateway.cli("message", "done", str(first))
    expect(states(page)).to_have_text(["received", "received", "done"])
    assert owner.ask("messages/shown", {"ids": [third]})[0] == 200
    expect(states(page)).to_have_text(["delivered", "received", "done"])
    assert re.search(r"^  b$", gateway.cli("message").stdout, re.MULTILINE)
    expect(states(page)).to_have_text(["delivered", "delivered", "done"])
