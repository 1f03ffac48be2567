"""Held changes, undo by file, and attempts."""

import re

from playwright.sync_api import expect

from support.dashboard import answer_dialog, open_tab, press
from support.disk import texts
from support.model import says, writes


def file_card(page, name):
    return page.locator("section").filter(has=page.get_by_role("heading", name=name, exact=True))


def test_a_held_change_is_decided_file_by_file_and_undone_by_choice(gateway, model, page, visit):
    model.play(writes("a,b", "no", "x", "y"), says("OK"))
    visit("new")
    page.get_by_label("Task").fill("Write them")
    page.get_by_label("Hold the change").check()
    press(page, "Start job")
    expect(page.locator(".decision")).to_contain_text("Not applied: 4 files")
    page.get_by_role("navigation").get_by_role("link", name="Jobs").last.click()
    page.locator(".job-row", has_text="not applied").click()
    assert not texts(gateway.root)

    file_card(page, "a,b").get_by_role("button", name="Apply").dblclick()
    expect(page.locator(".decision")).to_contain_text("3 files")
    expect(file_card(page, "a,b").get_by_role("button")).to_have_count(0)
    assert set(texts(gateway.root)) == {"a,b"}
    file_card(page, "no").get_by_role("button", name="Discard").click()
    answer_dialog(page, "Discard")
    expect(file_card(page, "no")).to_have_count(0)
    press(page, "Apply all")
    expect(page.locator(".decision")).to_have_count(0)
    assert set(texts(gateway.root)) == {"a,b", "x", "y"}

    press(page, "Undo")
    dialog = page.get_by_role("dialog")
    for name in ("a,b", "x", "y"):
        dialog.get_by_label(name, exact=True).uncheck()
    dialog.get_by_role("button", name="Undo changes").click()
    expect(dialog.get_by_role("alert")).to_contain_text("at least one")
    for name in ("a,b", "y"):
        dialog.get_by_label(name, exact=True).check()
    answer_dialog(page, "Undo changes")
    assert set(texts(gateway.root)) == {"x"}


def test_a_conflict_is_shown_and_the_change_discarded(gateway, model, page, visit):
    model.play(writes("f"), says("OK"))
    job = gateway.delegate(apply=False).job
    gateway.put("f", "mine\n")
    visit(f"jobs/{job}")
    press(page, "Apply all")
    expect(page.locator(".toast.bad")).to_contain_text("'f' changed meanwhile")
    press(page, "Discard all")
    answer_dialog(page, "Discard")
    expect(page.locator(".decision")).to_have_count(0)
    assert texts(gateway.root) == {"f": "mine\n"}


def test_an_undo_that_conflicts_goes_on_with_the_other_file(gateway, model, page, visit):
    model.play(writes("mine", "other"), says("OK"))
    job = gateway.delegate().job
    gateway.put("mine", "edited\n")
    visit(f"jobs/{job}")
    press(page, "Undo")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("checkbox")).to_have_count(2)
    dialog.get_by_role("button", name="Undo changes").click()
    expect(dialog.get_by_role("alert")).to_contain_text(re.compile("'mine' changed .* Untick"))
    dialog.get_by_label("mine", exact=True).uncheck()
    answer_dialog(page, "Undo changes")
    expect(page.locator(".toast")).to_have_text("Undone: 1 file")
    assert texts(gateway.root) == {"mine": "edited\n"}


def test_a_check_that_fails_the_second_time_is_not_called_applied(gateway, model, page, visit):
    model.play(writes("f"), says("OK"))
    job = gateway.delegate(apply=False, attempts=1, check="grep -qx f f && test ! -e veto").job
    gateway.put("veto", "")
    visit(f"jobs/{job}")
    press(page, "Apply all")
    expect(page.locator(".toast")).to_contain_text(re.compile("Not applied|has to pass again"))
    expect(page.locator(".job-head .badge").first).to_have_text("failed: check failed")
    assert set(texts(gateway.root)) == {"veto"}


def test_attempts_are_listed_and_divide_the_rounds(gateway, model, page, visit):
    gateway.put("f.txt", "old\n")
    model.play(says("```\nwrong\n```"), says("```\nright\n```"))
    visit("new")
    page.get_by_label("Task").fill("Put it right")
    page.get_by_label("May change").fill("f.txt")
    page.get_by_label("Check").fill("grep -q right f.txt || { echo not right; false; }")
    press(page, "Start job")
    open_tab(page, "Attempts")
    expect(page.locator(".attempts .badge")).to_have_text(["check fails", "kept", "succeeded"])
    expect(page.locator(".attempts .added code")).to_have_text(["wrong", "right"])
    first, second = page.locator(".attempts > .card").all()
    expect(first.locator("pre")).to_have_text("not right")
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    expect(page.get_by_role("complementary")).to_contain_text("May changef.txt")
    open_tab(page, "Rounds")
    expect(page.locator(".step.attempt h3")).to_have_text(["Attempt 1", "Attempt 2"])
    expect(page.locator(".step pre")).to_have_text(["wrong", "right"])
    expect(page.locator(".step.attempt + .step h3")).to_have_text(["Brief", "Brief"])
