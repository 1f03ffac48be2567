"""Whatever is done to a job, the page says what happened and what can be done next."""

import re
import threading

import pytest
from playwright.sync_api import expect

from support.dashboard import answer_dialog, press
from support.model import Stream, calls, delta, says

PHONE = {"width": 360, "height": 740}
CLIPPED = """nodes => nodes
    .filter(it => it.scrollWidth > it.clientWidth || it.scrollHeight > it.clientHeight + 1)
    .map(it => it.textContent)"""


def state(page):
    return page.locator(".job-head .badge").first


def button(page, name):
    return page.get_by_role("main").get_by_role("button", name=name, exact=True)


@pytest.fixture
def running(gateway, model):
    """A job in the middle of a reply that never ends."""
    model.play(then=Stream([delta(content="so far "), threading.Event()]))
    return gateway.delegate("first", background=True).job


def test_a_failed_job_names_the_next_step_and_both_ways_to_go_on(gateway, model, page, visit):
    model.play(then=says("Done."))
    visit(f"jobs/{gateway.delegate(check='false', attempts=1).job}")
    expect(page.locator(".failure")).to_contain_text("Next: Use Correct to say where")
    expect(page.locator(".way")).to_have_text(
        [re.compile("^Retry.*new conversation"), re.compile("^Correct.*its work so far")]
    )
    press(page, "Correct")
    answer_dialog(page, "Send", "in cart.py")
    expect(page.locator("section", has_text="Added to the task")).to_contain_text("in cart.py")


def test_an_amendment_shows_and_one_of_blanks_is_not_sent(running, page, visit):
    visit(f"jobs/{running}")
    press(page, "Amend")
    box = page.get_by_role("dialog").get_by_role("textbox")
    box.fill("  ")
    box.press("Control+Enter")
    expect(page.locator("dialog textarea:invalid")).to_be_focused()
    answer_dialog(page, "Send", "use tabs")
    expect(page.locator(".toast")).to_contain_text("at its next round")
    expect(page.locator("section", has_text="Added to the task")).to_contain_text("use tabs")


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE], ids=["desk", "phone"])
def test_pausing_shows_and_moves_neither_a_button_nor_the_focus(running, page, visit, size):
    def places():
        return [one.bounding_box() for one in page.locator(".actions button").all()]

    page.set_viewport_size(size)
    visit(f"jobs/{running}")
    expect(page.locator(".step.now")).to_contain_text("so far")
    before = places()
    press(page, "Pause")
    expect(state(page)).to_have_text("pausing")
    expect(button(page, "Pause")).to_be_focused()
    expect(button(page, "Pause")).to_be_disabled()
    assert places() == before
    press(page, "Pause now")
    expect(state(page)).to_have_text("paused")
    assert places() == before
    press(page, "Resume")
    expect(state(page)).to_have_text("running")
    press(page, "Cancel")
    expect(page.locator(".way").first).to_contain_text("from where it stopped")
    expect(page.locator("main :focus")).to_have_count(1)
    page.keyboard.press("Tab")
    expect(button(page, "Retry")).to_be_focused()


def test_starting_a_running_task_again_says_so(running, page, visit):
    for _ in range(2):
        visit("new")
        page.get_by_label("Task").fill("twice")
        press(page, "Start job")
        expect(state(page)).to_have_text("queued, 1st in line")
    expect(page.locator(".toast")).to_contain_text("no second job was started")


def test_the_queue_shows_state_and_place_on_a_phone(gateway, running, page, visit):
    paused, *_ = (gateway.delegate(f"task {n}", background=True).job for n in range(3))
    gateway.control(paused, "pause")
    page.set_viewport_size(PHONE)
    visit()
    expect(page.locator(".job-row .standing b")).to_have_text(
        ["running", "paused", "queued, 1st in line", "queued, 2nd in line"]
    )
    assert page.locator(".job-row .standing").evaluate_all(CLIPPED) == []


def test_refusals_speak_of_the_page(gateway, running, page, visit):
    alert = page.get_by_role("alert")
    visit("jobs/nothing")
    expect(alert).to_have_text(re.compile("^there is no job 'nothing'; .* Jobs lists the others$"))
    visit("new")
    page.get_by_label("Task").fill("read")
    page.get_by_label("Files").fill("zzzz")
    press(page, "Start job")
    expect(alert).to_have_text(re.compile("^Files: 'zzzz' does not exist; check the path"))
    page.get_by_label("Files").fill("")
    page.get_by_label("May change").fill("/etc/passwd")
    press(page, "Start job")
    expect(alert).to_have_text(re.compile("^May change: '/etc/passwd'"))
    visit(f"jobs/{running}")
    press(page, "Amend")
    page.get_by_role("dialog").get_by_role("textbox").fill("too late")
    gateway.control(running, "cancel")
    page.keyboard.press("Control+Enter")
    expect(alert).to_have_text(f"job {running} has ended; use Correct to tell the model more")


def test_the_search_takes_words_in_any_order_and_parts_of_ids(gateway, model, page, visit):
    model.play(then=says("fine"))
    loops, bread = (
        gateway.delegate(task).job for task in ["Join the two loops", "Bake two loaves"]
    )
    visit("jobs")
    for words, found in [
        ("loop TWO", [loops]),
        ("loaves ", [bread]),
        (loops[2:7], [loops]),
        (" ", [bread, loops]),
        ("two lions", []),
    ]:
        page.get_by_role("searchbox").fill(words)
        expect(page.locator(".job-row .mono")).to_have_text(found)


def test_the_form_keeps_what_was_typed_and_drops_stray_blanks(gateway, model, page, visit):
    model.play(then=says("fine"))
    visit("new")
    page.get_by_label("Task").press_sequentially("half a thought")
    page.get_by_label("Folder").fill(f"{gateway.root} ")
    page.get_by_label("Check").fill("   ")
    page.get_by_label("Type").select_option("general")
    page.get_by_label("Hold the change").check()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    page.reload()
    page.go_back()
    expect(page.get_by_label("Task")).to_have_value("half a thought")
    expect(page.get_by_label("Hold the change")).to_be_checked()
    press(page, "Start job")
    expect(state(page)).to_have_text("done")
    expect(page.get_by_role("complementary")).to_contain_text("Typegeneral")
    expect(page.get_by_role("heading", name="Check")).to_have_count(0)
    visit("new")
    expect(page.get_by_label("Task")).to_have_value("")


def test_a_long_path_shows_whole_on_a_phone(gateway, model, page, visit):
    path = "src/" + "checkout/" * 8 + "discount.py"
    model.play(calls("write", path=path, content="x = 1\n"), says("OK"))
    job = gateway.delegate(f"Write {path[40:]}").job
    page.set_viewport_size(PHONE)
    for route in ["jobs", f"jobs/{job}/diff", f"jobs/{job}/rounds"]:
        visit(route)
        holders = page.locator("main :is(.title, .notes, h2, summary > code)")
        assert holders.count() and holders.evaluate_all(CLIPPED) == [], route
