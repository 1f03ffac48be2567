"""An ended job goes on from what it holds, and is judged as strictly as a new one."""

import threading

import pytest

from support.code import CHECK, fenced, lay_out, returning
from support.gateway import until
from support.model import Status, calls, says

OK = says("Done.")
RIGHT = returning("sum(prices)")
CHEAT = calls("edit", path="cart.py", old="def filler_0(", new="raise SystemExit\ndef filler_0(")
HELD = "not applied, but held"


def write(path):
    return calls("write", path=path, content="x\n")


def gives(value):
    return says(fenced(f"def f():\n    return {value}"))


def cancel_after(gateway, model, *replies, **order):
    model.play(*replies, OK.after(threading.Event()))
    job = gateway.delegate(background=True, **order).job
    until(lambda: len(model.requests) > len(replies))
    gateway.control(job, "cancel")
    return job


def retry(gateway, job):
    gateway.control(job, "retry")
    return gateway.call("job_result", job_id=job)


def end_in_conflict(gateway, model):
    file, go = gateway.put("f", "old\n"), threading.Event()
    model.play(write("big"), calls("edit", path="f", old="old", new="new"), OK.after(go), then=OK)
    job = gateway.delegate(background=True).job
    until(lambda: len(model.requests) == 3)
    file.write_text("mine\n")
    go.set()
    assert gateway.call("job_result", job_id=job).state == "failed (conflict)"
    return job


# ---- The check ----


def test_a_new_check_must_be_earned(gateway, model):
    lay_out(gateway)
    model.play(write("n"), OK, CHEAT, then=OK)
    result = gateway.delegate("fix", continue_job=gateway.delegate().job, check=CHECK, attempts=1)
    assert result.state == "failed (check_failed)" and "does not count" in result.text


def test_a_new_check_can_stop_on_its_pass(gateway, model):
    model.play(write("n"), OK, write("f"), then=OK)
    job = gateway.delegate().job
    result = gateway.delegate("add f", continue_job=job, check="test -e f", stop_on_pass=True)
    assert "failed before, passes now" in result.text and len(model.requests) == 3


def test_a_held_pass_does_not_stop_it_before_the_model_is_asked(gateway, model):
    model.play(write("f"), OK, write("g"), then=OK)
    job = gateway.delegate(check="test -e f", apply=False).job
    gateway.delegate("add g", continue_job=job, stop_on_pass=True, apply=True)
    assert (gateway.root / "g").exists()


def test_an_old_pass_does_not_count(gateway, model):
    file = gateway.put("f", "")
    model.play(then=OK)
    job = gateway.delegate(check="test -e f", attempts=1).job
    file.unlink()
    assert gateway.delegate("f is gone", continue_job=job).state == "failed (no_change)"


@pytest.mark.parametrize("order", [{}, {"edit": ["a.py"]}])
def test_an_old_failure_does_not_count(gateway, model, order):
    model.play(gives(1) if order else write("a.py"), then=OK)
    job = gateway.delegate(check="test -e a.py -a -e dep", attempts=1, **order).job
    gateway.put("dep", "")
    assert gateway.delegate("dep is there now", continue_job=job).state == "done"


# ---- The held change ----


def test_what_was_discarded_stays_away(gateway, model):
    cart = lay_out(gateway)
    check = "! grep -nE 'x \\* (11|12)$' cart.py /dev/null"
    first = says(fenced("    return 11 * x + 999\n"))
    job = cancel_after(gateway, model, first, edit=["cart.py"], check=check)
    gateway.ok("job_control", job_id=job, action="discard")
    model.play(then=says(fenced("    return 12 * x\n")))
    gateway.delegate("again", continue_job=job, attempts=1)
    assert "999" not in cart.read_text() + gateway.call("job_result", job_id=job, show="diff").text


def test_it_goes_on_from_the_held_attempt_and_not_from_the_last(gateway, model):
    job = cancel_after(gateway, model, write("work"), OK, OK, check="test -e good")
    model.play(write("good"), then=OK)
    assert gateway.delegate("keep that, add good", continue_job=job).state == "done"
    assert (gateway.root / "work").exists()


def test_a_retry_that_finds_nothing_better_holds_it_again(gateway, model):
    lay_out(gateway)
    model.play(returning("7"), then=says("No."))
    job = gateway.delegate(edit=["cart.py"], check=CHECK, attempts=1).job
    assert HELD in retry(gateway, job).text
    assert "+    return 7" in gateway.call("job_result", job_id=job, show="diff").text


def test_a_conflict_stays_held_until_something_replaces_it(gateway, model):
    result = gateway.delegate("go on", continue_job=end_in_conflict(gateway, model))
    assert result.state == "failed (no_change)" and f"{HELD} in {gateway.root}: big" in result.text


def test_the_rest_of_a_conflict_is_built_on(gateway, model):
    job = end_in_conflict(gateway, model)
    gateway.ok("job_control", job_id=job, action="discard", text="f")
    assert gateway.delegate("leave f", continue_job=job).state == "done"
    assert (gateway.root / "big").exists() and (gateway.root / "f").read_text() == "mine\n"


def test_files_may_name_a_held_file(gateway, model):
    model.play(gives(1), gives(2))
    job = gateway.delegate(edit=["a.py"], apply=False).job
    assert gateway.delegate("return 2", files=["a.py"], continue_job=job).state == "done"


# ---- The new instruction ----


@pytest.mark.parametrize("order", [{}, {"check": "test -e a.py", "attempts": 1}])
def test_words_alone_do_not_carry_it_out(gateway, model, order):
    model.play(gives(2), then=OK)
    job = gateway.delegate(edit=["a.py"], apply=False, **order).job
    for task in "return 3", "really return 3":
        result = gateway.delegate(task, continue_job=job)
        assert result.state == "failed (no_change)" and HELD in result.text


def test_a_question_about_a_held_change_needs_no_change(gateway, model):
    model.play(write("f"), then=OK)
    job = gateway.delegate(check="test -e f", apply=False).job
    assert gateway.delegate("why?", continue_job=job).state == "done"


def test_a_retry_after_an_outage_needs_no_further_change(gateway, model):
    model.play(write("n"), OK, write("f"), Status(400, {}), then=OK)
    job = gateway.delegate(apply=False).job
    assert gateway.delegate("add f", continue_job=job).state == "failed (backend)"
    assert retry(gateway, job).state == "done"


def test_a_new_edit_leads_from_the_tool_loop_to_text_edits(gateway, model):
    lay_out(gateway)
    model.play(write("n"), OK, RIGHT)
    job = gateway.delegate(apply=False).job
    result = gateway.delegate("fix", edit=["cart.py#total"], continue_job=job, apply=True)
    assert result.state == "done" and "tools" not in model.requests[-1]
    assert (gateway.root / "n").exists()
