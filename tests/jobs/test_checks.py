"""Only the check's exit status decides, and the receipt says what was measured."""

import time

import pytest

from support.gateway import until
from support.model import calls, says

CHECK = "cat value; grep -qx good value"


def sets(old, new):
    return calls("edit", path="value", old=old, new=new)


@pytest.fixture(autouse=True)
def value(gateway):
    return gateway.put("value", "bad\n")


def test_a_fix_costs_one_call_and_a_short_receipt(gateway, model):
    model.play(sets("bad", "good"), says(" ".join(f"Remark {n}." for n in range(200))))
    result = gateway.delegate(check=CHECK)
    assert model.last_message(0).endswith("Now it fails:\nbad")
    assert result.text.splitlines()[1] == f"check: `{CHECK}` failed before, passes now"
    assert "\n-bad\n+good\n" in result.text and "warning" not in result.text
    assert len(result.text) < 800


def test_a_failure_goes_back_for_repair(gateway, model):
    model.play(sets("bad", "worse"), says("Done."), sets("worse", "good"), says("Done."))
    assert gateway.delegate(check=CHECK).state == "done"
    assert "fails:\nworse" in model.last_message(2)


def test_three_repairs_and_no_more(gateway, model):
    names = ["bad", "poor", "weak", "sorry", "dire"]
    for old, new in zip(names, names[1:], strict=False):
        model.play(sets(old, new), says("All tests pass."))
    result = gateway.delegate(check=CHECK, attempts=1)
    assert (result.state, len(model.requests)) == ("failed (check_failed)", 8)
    assert "failure: dire" in result.text and "older" not in result.text
    assert "\nno file changed" in result.text and (gateway.root / "value").read_text() == "bad\n"


def test_a_repair_that_changes_nothing_ends_it_sooner(gateway, model):
    model.play(then=says("Looks fine."))
    result = gateway.delegate(check=CHECK, attempts=1)
    assert (result.state, len(model.requests)) == ("failed (no_change)", 2)
    assert "this failure is older than the job" in result.text


def test_a_check_that_the_job_broke(gateway, model):
    model.play(sets("bad", "good"), then=says("OK"))
    result = gateway.delegate(check="grep -qx bad value | cat")
    assert result.state == "failed (check_failed)"
    assert "passed before, fails now" in result.text and "older" not in result.text


def test_stop_on_pass_saves_the_closing_round(gateway, model):
    model.play(sets("bad", "worse"), sets("worse", "good"))
    assert gateway.delegate(check=CHECK, stop_on_pass=True).state == "done"
    assert len(model.requests) == 2 and "The check fails:\nworse" in model.last_message()


def test_stop_on_pass_needs_a_failing_start(gateway, model):
    model.play(sets("bad", "good"), says("OK"))
    assert gateway.delegate(check="true", stop_on_pass=True).text.endswith("answer: OK")


@pytest.mark.parametrize(
    ("path", "check"),
    [
        ("tests/cart.c", "grep -q yes tests/cart.c"),
        ("cart_test.rb", "grep -q yes cart_test.rb"),
        ("verify.sh", "sh ./verify.sh"),
    ],
)
def test_stop_on_pass_does_not_trust_a_changed_test(gateway, model, path, check):
    file = gateway.put(path, "false\n")
    model.play(calls("edit", path=path, old="false", new="echo yes"), says("OK"))
    result = gateway.delegate(check=check, stop_on_pass=True, attempts=1)
    assert result.state == "failed (check_failed)" and "does not count" in result.text
    assert "does not count" in model.last_message() and file.read_text() == "false\n"


def test_writes_that_all_fail_are_no_success(gateway, model):
    model.play(sets("absent", "good"), says("Erledigt."))
    result = gateway.delegate()
    assert result.state == "failed (no_change)" and "\nno file changed" in result.text
    model.play(says("Die Datei wurde geändert."))
    assert "\nno file changed\n" in gateway.delegate("again").text


def test_a_stopped_job_still_reports_its_check(gateway, model):
    model.play(sets("bad", "good"), then=calls("ls"))
    result = gateway.delegate(check=CHECK)
    assert result.state == "failed (stalled)" and "failed before, passes now" in result.text


def test_damage_is_pointed_out(gateway, model):
    gateway.put("big.py", "".join(f"line{n}\n" for n in range(40)))
    model.play(calls("write", path="big.py", content="line0\n"))
    model.play(calls("write", path="new.py", content="# ... rest of the code\n"), says("OK"))
    text = gateway.delegate(files=["big.py"]).text
    assert "warning: big.py was mostly deleted: 1 of 40 lines are left" in text
    assert "warning: new.py has a new placeholder" in text


def test_a_long_diff_is_fetched_apart(gateway, model):
    model.play(calls("write", path="f", content="".join(f"row {n}\n" for n in range(200))))
    model.play(says("OK"))
    result = gateway.delegate()
    assert "f +200 -0" in result.text and "row 7" not in result.text
    assert "+row 199\n" in gateway.ok("job_result", job_id=result.job, show="diff")


def test_an_answer_survives_a_client_that_leaves_during_the_check(gateway, model):
    model.play(sets("bad", "good"), says("It is 42."))
    connection = gateway.begin(task="ask", check="sleep 1")
    until(lambda: len(model.requests) == 2)
    time.sleep(0.4)
    connection.close()
    until(lambda: "client_gone" in gateway.ok("job_result"))
    assert gateway.delegate("ask", check="sleep 1").text.endswith("answer: It is 42.")


def test_a_first_check_that_was_cancelled_is_run_on_resuming(gateway, model):
    order = {"check": "sleep 1; test -e f", "stop_on_pass": True}
    job = gateway.delegate(background=True, **order).job
    until(lambda: "running the check" in gateway.peek(job).text)
    time.sleep(0.4)
    gateway.control(job, "cancel")
    model.play(calls("write", path="f", content="x"), says("OK"))
    gateway.control(job, "retry")
    assert "failed before, passes now" in gateway.ok("job_result", job_id=job)


def test_a_fresh_conversation_gets_the_files_and_the_check_again(gateway, model):
    gateway.put("f", "NEEDLE\n")
    model.play(*[calls("ls")] * 4, then=says("OK"))
    tools = ["ls", "cat"]
    job = gateway.delegate(files=["f"], tool_names=tools, check="test -e g", attempts=1).job
    gateway.control(job, "retry")
    gateway.call("job_result", job_id=job)
    assert "NEEDLE" in model.said(4) and "test -e g" in model.said(4)
