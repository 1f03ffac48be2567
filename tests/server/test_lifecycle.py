"""Queueing, chaining, continuing and steering jobs."""

import sqlite3
import threading
import time
from contextlib import closing

from support.gateway import until
from support.model import Stream, calls, delta, says


def tasks(model):
    return [request["messages"][1]["content"] for request in model.requests]


def hold(gateway, model):
    """A running job that ends when the returned event is set."""
    go = threading.Event()
    model.play(says("held").after(go))
    job = gateway.delegate("hold", background=True).job
    until(lambda: model.requests)
    return job, go


def test_the_queue_is_ordered_and_bounded(gateway, model):
    gateway.configure(limits={"max_queued_jobs": 3})
    _, go = hold(gateway, model)
    a, b, c = (gateway.delegate(task, background=True).job for task in "abc")
    assert "queue is full" in gateway.refused("delegate_to_slave", task="d", background=True)
    gateway.control(c, "prioritize")
    assert gateway.control(b, "cancel").state == "cancelled"
    gateway.control(a, "amend", text="and more")
    model.play(then=says("OK"))
    go.set()
    gateway.ok("job_result", job_id=a)
    assert tasks(model) == ["hold", "c", "a\n\nand more"]


def test_a_chain_passes_receipts_on_and_reports_as_one(gateway, model):
    go = threading.Event()
    model.play(calls("write", path="f", content="x\n").after(go), says("Made f."), says("Saw f."))
    first = gateway.delegate("make", background=True).job
    last = gateway.delegate("use", background=True, after=first, files=["f"])
    assert last.state == "queued"
    go.set()
    text = gateway.ok("job_result", job_id=last.job)
    assert text.startswith(f"job {last.job}: done") and f"earlier: job {first}: done" in text
    assert len(model.requests[2]["messages"]) == 2
    assert "answer: Made f." in model.last_message() and "```\nx\n```" in model.last_message()


def test_a_failure_stops_its_dependants(gateway, model):
    job, _ = hold(gateway, model)
    middle = gateway.delegate("b", background=True, after=job).job
    last = gateway.delegate("c", background=True, after=middle).job
    gateway.control(job, "cancel")
    result = gateway.call("job_result", job_id=last)
    assert result.state == "failed (dependency)" and f"job {job}: cancelled" in result.text
    assert len(model.requests) == 1 and model.hung_up.wait(10)


def test_a_correction_continues_the_conversation(gateway, model):
    model.play(*[calls("ls")] * 4, calls("write", path="f", content="x"), says("OK"))
    stalled = gateway.delegate()
    result = gateway.delegate("Just write f.", continue_job=stalled.job)
    assert (stalled.state, result.job, result.state) == ("failed (stalled)", stalled.job, "done")
    before, after = model.requests[3]["messages"], model.requests[4]["messages"]
    assert after[: len(before)] == before
    assert after[-1] == {"role": "user", "content": "Just write f."}


def test_pausing_frees_the_slot_and_a_message_does_not_restart(gateway, model):
    job, _ = hold(gateway, model)
    gateway.control(job, "pause")
    until(lambda: gateway.peek(job).state == "paused")
    assert gateway.control(job, "amend", text="be brief").state == "paused"
    model.play(says("other"), says("brief"))
    assert gateway.delegate("other").state == "done"
    gateway.stop()
    assert gateway.peek(job).state == "paused"
    gateway.control(job, "resume")
    assert gateway.ok("job_result", job_id=job).endswith("answer: brief")
    assert model.last_message().endswith("be brief")


def test_a_pause_lets_generated_work_finish(gateway, model):
    go = threading.Event()
    model.play(Stream([delta(content="Half"), go, delta(content=" done"), delta("stop")]))
    job = gateway.delegate(background=True).job
    until(lambda: "writing" in gateway.ok("job_result", job_id=job, wait_seconds=0))
    assert "pauses after this round" in gateway.control(job, "pause").text
    go.set()
    assert gateway.call("job_result", job_id=job).state == "paused"
    gateway.control(job, "resume")
    assert gateway.ok("job_result", job_id=job).endswith("answer: Half done")


def test_an_amendment_during_the_last_round_is_not_lost(gateway, model):
    job, go = hold(gateway, model)
    gateway.control(job, "amend", text="one more thing")
    model.play(says("both"))
    go.set()
    assert gateway.ok("job_result", job_id=job).endswith("answer: both")
    assert model.last_message() == "one more thing"
    assert "continue_job" in gateway.control(job, "amend", text="late").text


def test_retry_asks_a_hanging_server_again(gateway, model):
    job, _ = hold(gateway, model)
    model.play(says("second try"))
    gateway.control(job, "retry")
    assert gateway.ok("job_result", job_id=job).endswith("answer: second try")


def test_retry_after_a_stall_starts_a_fresh_conversation(gateway, model):
    model.play(*[calls("ls")] * 4, says("OK"))
    job = gateway.delegate("the task").job
    gateway.control(job, "retry")
    assert gateway.call("job_result", job_id=job).state == "done"
    assert len(model.requests[-1]["messages"]) == 2 and model.last_message().startswith("the task")


def test_a_database_from_a_later_release_is_left_alone(gateway):
    gateway.start().stop()
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as db:
        db.execute("PRAGMA user_version = 999")
    done = gateway.cli("serve")
    assert done.returncode != 0 and "from a later Geselle" in done.stderr


def test_a_continued_job_runs_on_since_its_id_is_out(gateway, model):
    go = threading.Event()
    model.play(says("OK"), says("more").after(go))
    job = gateway.delegate().job
    connection = gateway.begin(task="more", continue_job=job)
    until(lambda: len(model.requests) == 2)
    connection.close()
    assert not model.hung_up.wait(1.5)
    go.set()


def test_a_cancel_while_the_gateway_makes_way_is_kept(gateway, model):
    go = threading.Event()
    model.play(Stream([delta(content="Half"), go, delta("stop")]), then=says("again"))
    job = gateway.cli("call", "delegate_to_slave", '{"task":"t","background":true}').stdout[4:12]
    until(lambda: "writing" in gateway.cli("jobs", "show", job).stdout)
    serve = threading.Thread(target=gateway.start)
    serve.start()
    time.sleep(1)
    cancelled = gateway.cli("jobs", "cancel", job)
    go.set()
    serve.join()
    assert gateway.call("job_result", job_id=job).state == "cancelled", cancelled


def test_a_chain_does_not_build_on_an_undone_job(gateway, model):
    model.play(calls("write", path="f", content="x"), then=says("OK"))
    job = gateway.delegate().job
    gateway.control(job, "undo")
    assert gateway.delegate("use f", after=job).state == "failed (dependency)"


def test_a_job_takes_only_so_many_amendments(gateway, model):
    model.play(says("OK").after(threading.Event()))
    job = gateway.delegate(background=True).job
    assert not any(gateway.control(job, "amend", text="more").is_error for _ in range(200))
    assert "200 amendments" in gateway.control(job, "amend", text="more").text
