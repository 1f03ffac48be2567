"""A job that asks before each write and command goes on asking, however it is taken up again."""

import json
import re

import pytest

from support.gateway import until
from support.model import says, writes


def start(gateway, **order):
    order |= {"task": "mend it", "confirm": True, "background": True}
    started = gateway.start().cli("call", "delegate_to_slave", json.dumps(order))
    return re.match(r"job (\w+)", started.stdout)[1]


def answer(gateway, job, reply):
    """Gives that reply to every question until the job ends, and returns how many there were."""
    asked = set()

    def has_ended():
        receipt = gateway.cli("jobs", "show", job).stdout
        for number in set(re.findall(rf"confirm {job} (q\d+)", receipt)) - asked:
            asked.add(number)
            gateway.cli("jobs", "confirm", job, number, reply)
        return not re.match(r"job \w+: (queued|running|paused)", receipt)

    until(has_ended, seconds=60)
    return len(asked)


def continue_by_mcp(gateway, job):
    assert not gateway.delegate("again", continue_job=job, background=True).is_error


def continue_by_call(gateway, job):
    order = {"task": "again", "continue_job": job, "background": True}
    assert gateway.cli("call", "delegate_to_slave", json.dumps(order)).returncode == 0


def retry(gateway, job):
    assert not gateway.control(job, "retry").is_error


@pytest.mark.parametrize("take_up", [continue_by_mcp, continue_by_call, retry])
@pytest.mark.parametrize("more", [{}, {"each": ["*.txt"]}], ids=["one", "each"])
def test_a_declined_check_is_asked_for_again(gateway, model, take_up, more):
    gateway.put("a.txt", "a\n")
    model.play(then=says("Done."))
    job = start(gateway, check="true {file}" if more else "true", **more)
    assert answer(gateway, job, "no")
    take_up(gateway, job)
    assert answer(gateway, job, "no")
    assert gateway.peek(job).state.startswith("failed")


def test_only_a_person_can_say_that_it_need_not_ask(gateway, model):
    model.play(then=says("Done."))
    job = start(gateway, check="true")
    assert answer(gateway, job, "no")
    gateway.delegate("again", continue_job=job, confirm=False, background=True)
    assert gateway.peek(job).state != "done"
    answer(gateway, job, "no")
    assert gateway.peek(job).state.startswith("failed")
    assert gateway.cli("run", "again", "--continue", job, "--yes").returncode == 0


def test_applying_allows_that_one_check_and_no_more(gateway, model):
    model.play(writes("f"), says("Done."))
    job = start(gateway, check="test -e f", apply=False)
    assert answer(gateway, job, "yes")
    gateway.put("other", "which makes the check stale\n")
    gateway.cli("jobs", "apply", job)
    assert not answer(gateway, job, "no") and (gateway.root / "f").exists()
    assert gateway.cli("jobs", "log", job).stdout.count("check: passed") == 2

    model.play(writes("g"), then=says("Done."))
    continue_by_mcp(gateway, job)
    assert answer(gateway, job, "no") and not (gateway.root / "g").exists()
