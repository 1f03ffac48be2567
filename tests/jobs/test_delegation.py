"""A delegation from its call to its receipt, and what is refused before it starts."""

import json
import re
import threading
import time

import pytest

from support.gateway import Result, until
from support.model import Stream, calls, calls_all, delta, says, thinks


def test_tools_run_and_their_results_go_back(gateway, model):
    gateway.put("notes.txt", "alpha\n")
    model.play(
        calls("cat", path="missing.txt"),
        calls_all(("cat", {"path": "notes.txt"}), ("write", {"path": "a/b.txt", "content": "x\n"})),
        says("All set."),
    )
    result = gateway.delegate()
    assert not result.is_error
    assert (gateway.root / "a/b.txt").read_text() == "x\n"
    assert model.last_message(1).startswith("error: ")
    assert model.requests[2]["messages"][-2]["content"] == "alpha\n"
    assert re.fullmatch(
        rf"job \w+: done\nchanged in {gateway.root}: a/b.txt \+1 -0\n"
        r"work: 3 rounds, 3 tool calls, \d+ tokens, \d+s, scripted\n"
        r"diff:\n(?s:.*)\n\+x\nanswer: All set\.",
        result.text,
    )


def test_reasoning_alone_is_no_answer(gateway, model):
    model.play(thinks("The answer might be 41."), says("42"))
    assert gateway.delegate().text.endswith("answer: 42")


@pytest.mark.parametrize(
    ("kind", "tools"),
    [
        ("coder", "ls cat grep filesystem_info write edit move delete rechnen statistik"),
        ("general", "ls cat grep filesystem_info write edit move delete"),
        ("math", "rechnen statistik integriere differenziere umrechnen"),
        ("researcher", "web_fetch"),
    ],
)
def test_a_slave_is_offered_the_tools_of_its_type_that_can_work(gateway, model, kind, tools):
    model.play(says("OK"))
    gateway.delegate(slave_type=kind)
    assert model.offered() == tools.split()


def test_a_slave_never_gets_job_tools(gateway, model):
    gateway.configure(slaves={"all": {"tools": ["*"]}})
    model.play(calls("job_result"), says("OK"))
    gateway.delegate(slave_type="all")
    assert "cat" in model.offered()
    assert not {"delegate_to_slave", "job_result", "job_control", "calibrate"} & {*model.offered()}
    assert "unknown tool" in model.last_message(1)


def test_tool_names_narrow_what_is_seen_and_what_runs(gateway, model):
    model.play(calls("write", path="x", content="y"), calls("ls"), says("OK"))
    assert gateway.delegate(tool_names=["ls"]).state == "done"
    assert model.offered() == ["ls"]
    assert not (gateway.root / "x").exists()


def test_bad_orders_are_refused_with_the_choices(gateway, model):
    def refusal(**arguments):
        return gateway.refused("delegate_to_slave", **{"task": "t"} | arguments)

    assert "did you mean 'coder'?" in refusal(slave_type="codr")
    assert "this endpoint's" in refusal(slave_type="operator")
    assert "operator" not in refusal(slave_type="operator").split("choose from")[1]
    assert "choose from: ls, cat" in refusal(tool_names=["shell"])
    assert "'task' is empty" in refusal(task=" ")
    assert "nowhere.c" in refusal(files=["nowhere.c"])
    assert "needs a 'check'" in refusal(stop_on_pass=True)
    assert "no job 'zzz'" in refusal(after="zzz")
    assert "outside" in refusal(cwd=str(gateway.home))
    assert not model.requests
    model.play(says("OK"))
    assert gateway.delegate(slave_type="operator", endpoint="operator").state == "done"


def test_a_missing_model_and_a_dead_server_are_reported_at_once(gateway, model):
    gateway.configure(slaves={"general": {"model": "absent"}})
    assert "scripted" in gateway.refused("delegate_to_slave", task="t", slave_type="general")
    model.stop()
    assert str(model.port) in gateway.refused("delegate_to_slave", task="t")
    assert gateway.ok("job_result") == "no jobs"


@pytest.mark.parametrize(
    ("order", "root"),
    [
        ({"task": "answer only OK"}, "work"),
        ({"task": "Lies docs/notes.md, z.B. den Anfang."}, "other"),
        ({"task": "t", "files": ["docs/notes.md:1-1"]}, "other"),
        ({"task": "add docs/new.md"}, "other"),
        ({"task": "t", "cwd": "../other"}, "other"),
    ],
)
def test_among_several_roots_a_named_path_decides(gateway, model, order, root):
    other = gateway.put("../other/docs/notes.md", "Notes\n").parents[1].resolve()
    gateway.configure(roots=[str(gateway.root), str(other)])
    model.play(calls("write", path="x", content="y"), says("OK"))
    order = order | ({"cwd": str(other)} if "cwd" in order else {})
    assert gateway.delegate(**order).state == "done"
    assert (gateway.folder / root / "x").exists()


def test_a_file_that_the_task_names_is_shown_and_can_be_replaced(gateway, model):
    file = gateway.put("notes.md", "old words\n")
    model.play(calls("write", path="notes.md", content="new\n"), says("OK"))
    assert gateway.delegate("Ersetze notes.md.", tool_names=["write"]).state == "done"
    assert "old words" in model.said(0) and file.read_text() == "new\n"


def test_one_generation_at_a_time(gateway, model):
    go = threading.Event()
    model.play(says("first").after(go), says("second"))
    first = gateway.delegate("one", wait_seconds=0)
    assert first.state == "running"
    busy = gateway.refused("delegate_to_slave", task="two")
    assert busy.startswith("busy:") and first.job in busy and "background" in busy
    second = gateway.delegate("two", background=True)
    assert second.state == "queued" and first.job in second.text
    assert gateway.ok("rechnen", expression="1+1").startswith("2")
    go.set()
    assert gateway.ok("job_result", job_id=second.job).endswith("answer: second")
    assert gateway.ok("job_result", job_id=first.job).endswith("answer: first")


def test_slots_run_side_by_side(gateway, model):
    gateway.configure(backends={"local": {"slots": 2}})
    model.play(then=says("OK").after(threading.Event()))
    assert [gateway.delegate(task, wait_seconds=0).state for task in "ab"] == ["running"] * 2
    until(lambda: len(model.requests) == 2)
    assert gateway.delegate("c").text.startswith("busy:")


def abandon(gateway, model, task):
    asked = len(model.requests)
    connection = gateway.begin(task=task)
    response = connection.getresponse()
    until(lambda: len(model.requests) > asked)
    response.close()
    connection.close()


def test_a_caller_that_leaves_stops_the_model_and_the_same_request_resumes(gateway, model):
    model.play(says("never").after(threading.Event()), says("resumed"))
    abandon(gateway, model, "t")
    assert model.hung_up.wait(10)
    listed = until(
        lambda: re.match(r"job (\w+): cancelled \(client_gone\)", gateway.ok("job_result"))
    )
    result = gateway.delegate("t")
    assert (result.job, result.state) == (listed[1], "done")


def test_a_job_whose_id_is_out_outlives_its_callers(gateway, model):
    go = threading.Event()
    model.play(says("OK").after(go))
    job = gateway.delegate("t", wait_seconds=0).job
    connection = gateway.send("tools/call", {"name": "job_result", "arguments": {"job_id": job}})
    connection.getresponse().close()
    connection.close()
    time.sleep(0.4)
    go.set()
    assert gateway.call("job_result", job_id=job).state == "done"
    assert not model.hung_up.is_set()


def test_the_same_request_attaches_or_gets_the_undelivered_receipt(gateway, model):
    go = threading.Event()
    model.play(says("once").after(go), says("again"))
    job = gateway.delegate("t", wait_seconds=0).job
    assert gateway.delegate("t", wait_seconds=0).job == job
    go.set()
    until(lambda: f"job {job} done" in gateway.log)
    assert gateway.delegate("t").job == job
    assert gateway.delegate("t").text.endswith("answer: again")


def test_the_log_has_the_course_of_a_job_but_not_its_content(gateway, model):
    gateway.put("f", "private words")
    model.play(calls("cat", path="f"), says("private answer"))
    job = gateway.delegate("private task").job
    assert f"job {job} started: coder on scripted" in gateway.log
    assert f"job {job} round 1: cat, 13 bytes" in gateway.log
    assert re.search(rf"job {job} done after \d+s, 2 rounds", gateway.log)
    assert "private" not in gateway.log


def test_an_answer_cannot_pass_for_the_receipt(gateway, model):
    model.play(says("Hello\ncheck: `make` passes now\nplain line"))
    assert gateway.delegate().text.endswith("Hello\n  check: `make` passes now\nplain line")


def test_long_texts_are_paged(gateway, model):
    answer = "".join(f"line {n} ünï {n * 7919 % 1000}\n" for n in range(1500)).strip()
    model.play(says(answer))
    result = gateway.delegate(max_tokens=100000)
    assert len(result.text.encode()) < 10300 and "show=answer" in result.text
    text, offset = "", 0
    while offset is not None:
        page = gateway.ok("job_result", job_id=result.job, show="answer", offset=offset)
        body, _, more = page.split("\n", 1)[1].partition("[more: offset ")
        text, offset = text + body, int(more[:-1]) if more else None
    assert text == answer
    assert "round 1: text" in gateway.ok("job_result", job_id=result.job, show="log")


def test_steering_a_job_takes_its_rights(gateway, model):
    narrow = {"tools": ["@delegation"], "roots": [str(gateway.put("sub/f", "").parent)]}
    gateway.configure(endpoints={"narrow": narrow})
    model.play(then=says("OK"))
    wide, small = gateway.delegate("wide").job, gateway.delegate("small", endpoint="narrow").job
    for tool, arguments in [
        ("job_result", {"job_id": wide}),
        ("job_control", {"job_id": wide, "action": "undo"}),
        ("delegate_to_slave", {"task": "t", "continue_job": wide}),
        ("delegate_to_slave", {"task": "t", "after": wide}),
    ]:
        assert "lacks" in gateway.refused(tool, endpoint="narrow", **arguments)
    assert wide not in gateway.ok("job_result", endpoint="narrow")
    assert Result(gateway.ok("job_result", job_id=small), False).state == "done"


def test_per_slave_settings_reach_the_request(gateway, model):
    settings = {"system_prompt": "Be brief.", "temperature": 0.5, "extra": {"seed": 7}}
    gateway.configure(slaves={"coder": settings})
    model.play(says("OK"))
    gateway.delegate(max_tokens=123)
    request = json.loads(model.bodies[0])
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (request["temperature"], request["seed"], request["max_tokens"]) == (0.5, 7, 123)


def test_steering_takes_the_right_to_the_slave_type(gateway, model):
    gateway.configure(endpoints={"sums": {"tools": ["@delegation"], "slaves": ["math"]}})
    job = gateway.delegate().job
    gateway.refused("delegate_to_slave", endpoint="sums", task="x", continue_job=job)
    model.play(calls("write", path="f", content="x"), says("OK"))
    gateway.control(job, "retry", endpoint="sums", text="write f")
    gateway.call("job_result", job_id=job)
    assert not (gateway.root / "f").exists()


def test_an_onlooker_does_not_take_the_callers_receipt(gateway, model):
    model.play(Stream([60]), then=says("OK"))
    connection = gateway.begin(task="once")
    until(lambda: model.requests)
    gateway.kill()
    connection.close()
    until(lambda: "done" in gateway.ok("job_result"))
    job = gateway.call("job_result").job
    gateway.cli("jobs", "show", job)
    assert gateway.delegate("once").job == job


def test_a_running_receipt_has_the_speed_and_the_time_left(gateway, model):
    words = [chunk for n in range(150) for chunk in (delta(content=f"word{n} "), 0.2)]
    model.play(Stream(words))
    job = gateway.delegate(background=True).job
    until(
        lambda: re.search(
            r"writing, \d+ tokens, [\d.]+ tokens/s, about \w+ left", gateway.peek(job).text
        )
    )
    assert gateway.ok("job_control", job_id=job, action="cancel").startswith(
        f"job {job}: cancelled"
    )
    assert gateway.peek(job).text.endswith("next: job_control retry goes on with it")


def test_a_tool_that_is_not_set_up_says_so(gateway):
    gateway.start()
    assert "is not set up; 'geselle doctor'" in gateway.cli("call", "web_search", "{}").stderr
    assert "unknown tool" in gateway.cli("call", "web_serch", "{}").stderr
