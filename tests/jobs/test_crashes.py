"""Whenever the gateway is killed, the next one finishes its jobs, and nothing happens twice."""

import http.client
import itertools
import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest

from support.disk import fill, on_small_disk, texts
from support.gateway import BUILD, until
from support.model import calls, calls_all, says

STRIPES = 4


def append(word):
    """An edit that would show if it were applied twice."""
    return "edit", {"path": "list", "old": "END", "new": f"{word} END"}


def by_progress(request):
    """The same conversation always gets the same reply, as from a real model."""
    rounds = [
        calls_all(append("one"), append("two")),
        calls("write", path="new/file", content="whole\n"),
        says("OK"),
    ]
    return rounds[sum(message["role"] == "assistant" for message in request["messages"])]


BEFORE = {"list": "END"}
AFTER = {"list": "one two END", "new/file": "whole\n"}


def run_until_killed(gateway, point, work):
    """Returns whether the gateway reached that point before `work` had its answer."""
    killer = ["env", f"LD_PRELOAD={BUILD}/libkill-at.so", f"KILL_AT={point}"]
    try:
        gateway.start(wrapper=[*killer, "ASAN_OPTIONS=verify_asan_link_order=0"])
        assert not work().is_error
        return False
    except (AssertionError, OSError, IndexError, ValueError, http.client.HTTPException):
        assert gateway.process.wait(10) == -9, gateway.log
        return True
    finally:
        gateway.kill()


def assert_no_file_is_torn(gateway):
    for name, text in texts(gateway.root).items():
        assert name.endswith(".tmp") or text in (BEFORE.get(name), AFTER.get(name))


def assert_undone(gateway):
    assert texts(gateway.root) == BEFORE and not (gateway.root / "new").exists()


@pytest.mark.parametrize("stripe", range(STRIPES))
def test_a_kill_at_every_step_of_a_job(gateway, model, stripe):
    model.play(then=by_progress)
    gateway.put("list", "END")
    for point in itertools.count(1 + stripe, STRIPES):
        if not run_until_killed(gateway, point, partial(gateway.delegate, f"task {point}")):
            break
        assert_no_file_is_torn(gateway)

        result = gateway.delegate(f"task {point}")
        assert result.state == "done" and "3 rounds, 3 tool calls" in result.text, point
        assert texts(gateway.root) == AFTER, point
        assert gateway.ok("job_result").count(f": task {point}\n") == 1
        gateway.ok("job_control", job_id=result.job, action="undo")
        assert_undone(gateway)
        gateway.kill()
    assert point > 40
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("stripe", range(2))
@pytest.mark.parametrize("action", ["apply", "undo"])
def test_a_kill_at_every_step_of_an_action(gateway, model, action, stripe):
    """The next gateway has made all of it or none, and its receipt says which."""
    model.play(then=by_progress)
    gateway.put("list", "END")
    outcomes = set()
    for point in itertools.count(1 + stripe, 2):
        job = gateway.delegate(f"task {point}", apply=action == "undo").job
        gateway.kill()
        if not run_until_killed(gateway, point, partial(gateway.control, job, action)):
            break
        assert_no_file_is_torn(gateway)

        applied = "changed in" in gateway.peek(job).text
        assert texts(gateway.root) == (AFTER if applied else BEFORE), point
        outcomes.add(applied)
        if action == "apply" and not applied:
            gateway.ok("job_control", job_id=job, action="apply")
        if action == "apply" or applied:
            gateway.ok("job_control", job_id=job, action="undo")
        assert_undone(gateway)
    assert point > 20 and (action == "apply") in outcomes


def test_a_job_resumes_under_its_id_and_its_configuration(gateway, model):
    gateway.configure(slaves={"coder": {"temperature": 0.25}})
    model.play(calls("ls"), says("lost").after(threading.Event()), says("OK"), says("OK"))
    job = gateway.delegate("first", background=True).job
    queued = gateway.delegate("second", background=True, after=job).job
    until(lambda: len(model.requests) == 2)
    gateway.kill()
    gateway.configure(slaves={"coder": {"temperature": 1.5}})
    assert f"job {job}: done" in gateway.ok("job_result", job_id=queued)
    assert model.bodies[2] == model.bodies[1]


def test_an_interrupted_check_leaves_no_trace(gateway, model):
    gateway.put("spoilt", "fine\n")
    model.play(then=says("OK"))
    check = "echo junk > spoilt; touch litter; while [ ! -e go ]; do sleep 0.05; done"
    job = gateway.delegate(check=check, background=True).job
    until(lambda: list(gateway.state.rglob("litter")))
    gateway.kill()
    gateway.put("go", "")
    assert gateway.call("job_result", job_id=job).state == "done"
    assert texts(gateway.root) == {"spoilt": "fine\n", "go": ""}


def test_a_full_state_disk_pauses_the_job_and_loses_nothing(gateway, model):
    state = on_small_disk(gateway, gateway.state)
    listing = gateway.put("list", "END")

    def fill_and_edit(request):
        fill(state)
        return calls_all(append("one"))

    model.play(fill_and_edit, says("OK"))
    result = gateway.delegate()
    assert result.state == "paused" and "full" in result.text
    assert listing.read_text() == "END"
    assert "full" in gateway.refused("delegate_to_slave", task="other", background=True)
    (state / "ballast").unlink()
    until(lambda: gateway.call("job_result", job_id=result.job).state == "done")
    assert listing.read_text() == "one END" and len(model.requests) == 2
