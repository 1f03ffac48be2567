"""Watching and steering jobs."""

import json
import re
import threading

from playwright.sync_api import expect

from support.agent import Agent, say, write
from support.dashboard import answer_dialog, open_tab, press
from support.gateway import until
from support.model import Stream, calls, delta, says, usage

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'


def state(page):
    return page.locator(".job-head .badge").first


def test_a_job_is_started_watched_read_and_undone(gateway, model, page, visit):
    gateway.configure(backends={"local": {"context_tokens": 16000}})
    file = gateway.put("area.py", "return width + height\n")
    go = threading.Event()
    edit = calls("edit", path="area.py", old="width + height", new="width * height")
    answer = Stream([delta(content="It multiplies.") | {"model": "real-7b"}, delta("stop")])
    answer.chunks.append(usage(3990, 10))
    model.play(Stream([delta(reasoning_content="The sign is wrong. "), go, *edit.chunks]), answer)

    visit()
    expect(page.get_by_text("Nothing is running")).to_be_visible()
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Task").fill("Fix the area")
    page.get_by_label("Files").fill("missing.py")
    page.get_by_label("Check").fill("grep -rF '*' . || { echo no product; false; }")
    press(page, "Start job")
    expect(page.get_by_role("alert")).to_contain_text("missing.py")
    page.get_by_label("Files").fill("")
    press(page, "Start job")

    expect(page.locator(".step.now .prose")).to_have_text("The sign is wrong.")
    expect(page.locator("section", has_text="failed before").locator("pre")).to_have_text(
        "no product"
    )
    go.set()
    expect(state(page)).to_have_text("done")
    expect(page.locator(".call summary")).to_contain_text("editarea.py")
    expect(page.get_by_role("complementary")).to_contain_text("real-7b")
    expect(page.get_by_role("meter", name="Context")).to_have_attribute("aria-valuenow", "4000")

    open_tab(page, "Changes")
    expect(page.locator(".diff .added mark")).to_have_text("*")
    rows = page.locator(".diff > div")
    colours = "rows => rows.map(row => getComputedStyle(row).backgroundColor)"
    until(lambda: len(set(rows.evaluate_all(colours))) == 3)
    press(page, "Undo")
    answer_dialog(page, "Undo changes")
    expect(page.get_by_text("No changes on disk")).to_be_visible()
    assert file.read_text() == "return width + height\n"

    open_tab(page, "Journal")
    page.get_by_label("Record").fill("commit: 3f2a1c")
    press(page, "Record")
    expect(page.locator(".entry").last).to_contain_text("commit3f2a1c")


def test_every_button_steers(gateway, model, page, visit):
    model.play(then=says("never").after(threading.Event()))
    first, second, third = (gateway.delegate(f"task {n}", background=True).job for n in (1, 2, 3))

    visit(f"jobs/{third}")
    press(page, "Prioritize")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".job-row .strong")).to_have_text(["task 3", "task 1", "task 2"])
    expect(page.locator(".backend")).to_contain_text("1 of 1 in use")

    visit(f"jobs/{second}")
    press(page, "Pause")
    expect(state(page)).to_have_text("paused")
    press(page, "Resume")
    expect(state(page)).to_have_text("queued, 2nd in line")
    for job in (second, third):
        gateway.control(job, "cancel")

    visit(f"jobs/{first}")
    press(page, "Amend")
    answer_dialog(page, "Send", "use tabs")
    press(page, "Ask again")
    until(lambda: "use tabs" in model.said())
    press(page, "Cancel")
    expect(state(page)).to_have_text("cancelled")
    model.play(then=says("fine"))
    press(page, "Retry")
    answer_dialog(page, "Retry", "a hint")
    expect(state(page)).to_have_text("done")
    model.play(says("Blue, then."))
    press(page, "Correct")
    answer_dialog(page, "Send", "not so")
    expect(page.locator("section", has_text="Answer")).to_contain_text("Blue, then.")
    assert "a hint" in model.said() and "not so" in model.said()


def test_a_write_waits_for_the_owner_who_has_logged_in(gateway, model, page, visit, log_in):
    gateway.configure(endpoints={"default": {"approve": True}})
    writes = [
        calls("write", path=name, content=f"in {name}\u202e\n") for name in ("no.txt", "yes.txt")
    ]
    model.play(*writes, says("Wrote one."))
    job = gateway.delegate(background=True).job
    visit(f"jobs/{job}")
    expect(page.locator(".decision")).to_contain_text("geselle token login")
    expect(page).to_have_title(re.compile(r"^\(1\) "))

    log_in()
    visit(f"jobs/{job}")
    expect(page.locator(".decision .added")).to_contain_text("in no.txt<U+202E>")
    press(page, "Decline")
    answer_dialog(page, "Decline", "wrong name")
    expect(page.locator(".decision .added")).to_contain_text("in yes.txt")
    expect(page.locator(".call .badge").first).to_have_text("declined")
    press(page, "Approve")
    expect(state(page)).to_have_text("done")
    expect(page.locator(".call .badge")).to_have_text(["declined"])
    expect(page.locator("main :focus")).to_have_count(1)
    assert [file.name for file in gateway.root.iterdir()] == ["yes.txt"]
    assert "wrong name" in model.said()


def test_a_command_is_a_job_too(gateway, page, visit):
    command = "echo begun; until [ -e go ]; do sleep 0.05; done; echo ended"
    gateway.call("shell", endpoint="operator", command=command, wait_seconds=0)
    visit("jobs")
    page.get_by_role("link", name="echo begun").click()
    expect(state(page)).to_have_text("running")
    gateway.put("go", "")
    expect(state(page)).to_have_text("done")
    expect(page.locator("pre.whole")).to_contain_text("begun\nended")
    expect(page.get_by_role("complementary")).to_contain_text("exit 0")


def test_a_change_on_the_host_is_kept_only_after_a_log_in(gateway, page, visit, log_in):
    gateway.configure(endpoints={"terminal": {"host": True}}).url()
    arguments = json.dumps({"command": "touch changed", "revert": "rm changed"})
    job = gateway.cli("call", "shell", arguments).stdout.split()[1].rstrip(":")
    visit(f"jobs/{job}")
    expect(page.locator(".decision")).to_contain_text("Log in to keep it")
    log_in()
    visit(f"jobs/{job}")
    press(page, "Keep the change")
    expect(page.locator(".decision")).to_have_count(0)
    assert [file.suffix for file in gateway.state.glob("reverts/*")] == [".kept"]


def test_the_page_catches_up_after_a_restart(gateway, model, page, visit):
    model.play(Stream([delta(content="lost words "), threading.Event()]), says("afterwards"))
    job = gateway.delegate(background=True).job
    gateway.configure(listen=f"127.0.0.1:{gateway.port}")
    visit(f"jobs/{job}")
    expect(page.locator(".step.now")).to_contain_text("lost words")
    gateway.kill()
    expect(page.locator(".status")).to_have_text("Offline")
    gateway.start()
    expect(state(page)).to_have_text("done")
    expect(page.get_by_role("main")).to_contain_text("afterwards")
    expect(page.get_by_role("main")).not_to_contain_text("lost words")
    expect(page.locator(".status")).to_have_text("Live")


def test_news_leaves_typed_text_and_open_folds_alone(gateway, model, page, visit):
    go = threading.Event()
    model.play(calls("ls"), calls("ls", path=".").after(go), says("x").after(threading.Event()))
    visit(f"jobs/{gateway.delegate(background=True).job}")
    page.locator(".call summary").click()
    press(page, "Amend")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_be_focused()
    page.keyboard.type("half a")
    go.set()
    expect(page.locator(".call")).to_have_count(2)
    page.keyboard.type(" thought")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("half a thought")
    expect(page.locator(".call[open]")).to_have_count(1)


def test_whatever_a_model_a_file_or_a_message_says_stays_text(gateway, model, page, visit):
    name = "<b>name.txt"
    model.play(
        Stream(
            [delta(reasoning_content=MARKUP), *calls("write", path=name, content=MARKUP).chunks]
        ),
        Stream([delta(content=MARKUP) | {"model": MARKUP}, delta("stop")]),
    )
    job = gateway.delegate(MARKUP).job
    session = gateway.ok("session_open", endpoint="team").split()[1]
    gateway.ok("message_send", endpoint="team", session=session, to="owner", text=MARKUP)
    parts = [f"jobs/{job}/{part}" for part in ("rounds", "diff", "log", "journal")]
    for route in ["", "jobs", "sessions", *parts]:
        visit(route)
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script, main b:text-is('bold')")).to_have_count(0)


def test_an_outside_agent_is_named_with_its_model_and_tokens(gateway, page, visit):
    agent = Agent(gateway)
    agent.play([["switch", "small"], write("a.txt"), write("b.txt"), say("Written.")])
    job = agent.delegate().job
    visit()
    page.get_by_role("link", name="do it").first.click()
    expect(page).to_have_url(re.compile(job))
    expect(page.get_by_text("Substitute for")).to_be_visible()
    expect(page.get_by_text("100 read, 7 written")).to_be_visible()
    expect(page.get_by_role("complementary")).to_contain_text("small confirmed")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Turns1")
    expect(page.locator(".step h3")).to_have_text(["Brief", "Turn 1"])
    turn = page.locator(".step").last
    expect(turn.locator(".call summary")).to_have_text(["writea.txt", "writeb.txt"])
    expect(turn).to_contain_text("Written.")
