"""The check is a free judge, so a job tries again, each time in another way."""

import threading

import pytest

from support.code import BROKEN, CHECK, MENDED, fenced, lay_out, llama, prompt, returning
from support.gateway import until
from support.model import Stream, calls, delta, says

RIGHT = returning("sum(prices)")


@pytest.fixture(autouse=True)
def cart(gateway):
    return lay_out(gateway)


def delegate(gateway, **more):
    return gateway.delegate(**{"edit": ["cart.py"], "check": CHECK} | more)


def log_of(gateway, job):
    return gateway.call("job_result", job_id=job, show="log").text


def test_a_later_attempt_starts_clean_and_wins(gateway, model, cart):
    before = cart.read_text()
    model.play(says(fenced(BROKEN + "\n\ndef filler_1(x):\n    return x * 1 + 0\n")), RIGHT)
    result = delegate(gateway)
    assert f"check: `{CHECK}` failed before, passes now (attempt 2)" in result.text
    assert cart.read_text() == before.replace(BROKEN, MENDED)
    assert [request["temperature"] for request in model.requests] == [0, 0.9]
    assert prompt(model, 0) == prompt(model, 1)


def test_they_vary_and_end_with_the_tool_loop(gateway, model, cart):
    before, numbers = cart.read_text(), iter(range(10, 99))
    model.play(
        then=lambda asked: says("No.") if "tools" in asked else returning(f"{next(numbers)}")
    )
    result = delegate(gateway)
    assert result.state == "failed (check_failed)" and "(10 attempts)" in result.text
    assert cart.read_text() == before and "not applied, but held" in result.text
    log = log_of(gateway, result.job)
    places = [
        log.index(f": {name}\n") for name in ("direct", "sample", "wider", "reasoning", "tools")
    ]
    assert places == sorted(places)
    thinking = [asked["chat_template_kwargs"]["enable_thinking"] for asked in model.requests]
    assert thinking[:9] == [False] * 8 + [True]


def test_a_new_failure_is_shown_for_repair(gateway, model):
    def reply(asked):
        return RIGHT if "NameError" in str(asked["messages"]) else returning("add(prices)")

    model.play(then=reply)
    result = delegate(gateway)
    assert result.state == "done" and "return add(prices)" in prompt(model)


def test_attempts_bounds_them_and_a_repeat_is_not_checked(gateway, model):
    model.play(then=returning("0"))
    result = delegate(gateway, attempts=3)
    assert (result.state, len(model.requests)) == ("failed (check_failed)", 3)
    assert log_of(gateway, result.job).count("check: failed") == 2


def test_without_a_check_there_is_one(gateway, model):
    model.play(then=says(fenced(BROKEN)))
    assert gateway.delegate(edit=["cart.py"]).state == "failed (no_change)"
    assert len(model.requests) == 1


def test_failing_less_is_built_on_and_costs_no_attempt(gateway, model, cart):
    check = "! grep -nE 'x \\* (11|12|13)$' cart.py /dev/null"
    model.play(*[says(fenced(f"    return {n} * x\n")) for n in (11, 12, 13)])
    result = delegate(gateway, check=check, attempts=1)
    assert result.state == "done" and "cart.py +3 -3" in result.text
    assert all(f"filler_{n}(x):\n    return {n} * x\n" in cart.read_text() for n in (11, 12, 13))


def test_doing_nothing_does_not_win_over_breaking_the_check(gateway, model):
    model.play(calls("write", path="bad", content="x"), then=says("OK"))
    result = gateway.delegate(check="test ! -e bad")
    assert result.state == "failed (check_failed)" and not (gateway.root / "bad").exists()


def with_odds(*tokens):
    """A token is its text, or that and the second choices with their log probabilities."""

    def chunk(text, others=None):
        top = [{"token": t, "logprob": p} for t, p in ({text: -0.1} | (others or {})).items()]
        event = delta(content=text)
        event["choices"][0]["logprobs"] = {"content": [{"token": text, "top_logprobs": top}]}
        return event

    return Stream(
        [*(chunk(*t) if isinstance(t, tuple) else chunk(t) for t in tokens), delta("stop")]
    )


COPY = ["   ", " return", (" max", {" min": -2, " )": -2.5, " sum": -3}), "(prices", ")\n", "```\n"]


def test_second_choices_are_tried_without_another_request(gateway, model, cart):
    before = cart.read_text()
    llama(model).play(with_odds(*COPY))
    result = delegate(gateway)
    assert result.state == "done" and len(model.requests) == 1 and model.requests[0]["logprobs"]
    assert cart.read_text() == before.replace(BROKEN, MENDED)
    log = log_of(gateway, result.job)
    assert "`return min(prices)`: fails" in log and "`return )" not in log


def test_a_second_choice_with_an_operator_replaces_the_next_one(gateway, model, cart):
    cart.write_text(cart.read_text().replace("max(prices)", "len(prices) - 1.5"))
    start = ["   ", " return", " len", "(prices"]
    llama(model).play(with_odds(*start, (")", {")*": -2}), " -", " 1.5", "\n", "```\n"))
    assert delegate(gateway, attempts=1).state == "done"
    assert "    return len(prices) * 1.5\n" in cart.read_text()


def test_a_second_choice_takes_no_assertion_away(gateway, model):
    test = gateway.put("test_a.py", "def test_a():\n    assert 1 == 2\n\n\ntest_a()\n")
    llama(model).play(with_odds("   ", " print", "(1)", "\n", "   ", " assert 1 == 3", "\n```\n"))
    result = gateway.delegate(edit=["test_a.py#test_a"], check="python3 test_a.py", attempts=1)
    assert result.is_error and "assert 1 == 2" in test.read_text()
    assert "as `print(1)`" not in log_of(gateway, result.job)


def test_a_second_choice_that_begins_a_name_is_finished(gateway, model, cart):
    cart.write_text(cart.read_text() + "\n\ndef add_all(items):\n    return sum(items)\n")
    llama(model).play(with_odds(*COPY[:2], (" max", {" add": -2}), *COPY[3:]))
    assert delegate(gateway, attempts=1).state == "done"
    assert "    return add_all(prices)\n" in cart.read_text()


@pytest.mark.parametrize(("odds", "is_tried"), [(-2, True), (-5, False)])
def test_a_linter_gets_likely_choices_at_any_depth_and_no_wild_guess(
    gateway, model, odds, is_tried
):
    model.play(with_odds("```python\n", "return", (" max", {" filler_1": odds}), *COPY[3:]))
    check = "! grep -n 'max(' cart.py /dev/null"
    result = gateway.delegate(edit=["cart.py"], check=check, attempts=1)
    assert (result.state == "done") == is_tried, log_of(gateway, result.job)


def test_a_repeated_head_is_no_second_choice_for_a_later_line(gateway, model):
    code = "def make(n):\n    if n == None:\n        n = 0\n        n += 1\n        n += 2\n"
    code += "        n += 3\n" * 8 + "    return n\n"
    path = gateway.put("a.py", code)
    model.play(then=with_odds("```python\n", "def make(n):", "\n", "```\n"))
    result = gateway.delegate(edit=["a.py"], check="! grep -n '== None' a.py /dev/null", attempts=1)
    assert result.is_error and path.read_text() == code, log_of(gateway, result.job)


def test_a_second_choice_that_gets_further_by_chance_is_dropped(gateway, model, cart):
    chance = '$(grep -q "min(" cart.py && date +%N | sed s/^0*// | cut -c1-6 || echo 0)'
    check = f'{CHECK} || echo "1 failed, {chance} passed in 0.1s"; false'
    llama(model).play(with_odds(*COPY[:2], (" max", {" min": -2}), *COPY[3:]))
    result = gateway.delegate(edit=["cart.py"], check=check, attempts=1)
    assert "`return min(prices)`: fails\n" in log_of(gateway, result.job)


def test_second_choices_that_fail_leave_no_trace(gateway, model):
    llama(model).play(with_odds(*COPY[:2], (" max", {" min": -2}), *COPY[3:]))
    result = delegate(gateway, attempts=1)
    assert result.state == "failed (no_change)" and "held" not in result.text


def test_free_slots_run_them_side_by_side_and_the_first_pass_wins(gateway, model, cart):
    gateway.configure(backends={"local": {"slots": 3}})
    together = threading.Barrier(3, timeout=20)

    def reply(asked):
        place = together.wait()
        return [returning("0").after(threading.Event()), returning("1"), RIGHT.after(0.3)][place]

    model.play(then=reply)
    assert delegate(gateway).state == "done"
    assert len(model.requests) == 3 and MENDED in cart.read_text()
    assert model.hung_up.wait(10)


def test_they_give_way_to_another_job(gateway, model):
    gateway.configure(backends={"local": {"slots": 2}})
    model.play(*[RIGHT.after(threading.Event())] * 2, says("4"))
    job = delegate(gateway, wait_seconds=0).job
    until(lambda: len(model.requests) == 2)
    assert gateway.delegate("2 + 2?", slave_type="math").state == "done"
    gateway.control(job, "cancel")


def test_a_models_history_moves_what_works_to_the_front(gateway, model, cart):
    before, numbers = cart.read_text(), iter(range(10, 999))
    wrong = lambda: returning(f"{next(numbers)}")  # noqa: E731
    model.play(then=lambda q: RIGHT if q["chat_template_kwargs"]["enable_thinking"] else wrong())
    asked = []
    for n in range(8):
        cart.write_text(before)
        model.requests.clear()
        assert delegate(gateway, task=f"job {n}").state == "done"
        asked.append(len(model.requests))
    assert asked[0] == 9 and asked[-1] <= 2


def test_a_crash_loses_no_attempt(gateway, model, cart):
    model.play(returning("0"), RIGHT.after(threading.Event()), RIGHT)
    job = delegate(gateway, background=True).job
    until(lambda: len(model.requests) == 2)
    gateway.kill()
    assert "(attempt 2)" in gateway.ok("job_result", job_id=job)
    assert model.bodies[2] == model.bodies[1] and MENDED in cart.read_text()


def test_an_amendment_reaches_a_text_edit_before_anything_is_applied(gateway, model, cart):
    go = threading.Event()
    model.play(RIGHT.after(go), returning("sum(prices) + 0"))
    job = delegate(gateway, background=True).job
    until(lambda: model.requests)
    gateway.control(job, "amend", text="Add zero.")
    go.set()
    assert gateway.call("job_result", job_id=job).state == "done"
    assert "Add zero." in prompt(model) and "sum(prices) + 0" in cart.read_text()


def test_a_correction_goes_on_from_the_applied_change(gateway, model, cart):
    before = cart.read_text()
    model.play(RIGHT, returning("sum(prices, 0)"))
    job = delegate(gateway).job
    assert gateway.delegate("Start total() from 0.", continue_job=job).state == "done"
    assert "return sum(prices)\n" in prompt(model) and "sum(prices, 0)" in cart.read_text()
    gateway.ok("job_control", job_id=job, action="undo")
    assert cart.read_text() == before


def test_a_person_can_turn_a_text_edit_down(gateway, model, cart):
    before = cart.read_text()
    model.play(returning("1"), RIGHT)
    done = gateway.cli("run", "t", "--edit", "cart.py#total", input="use sum\nn\n")
    assert done.returncode == 1 and "failed (declined)" in done.stdout
    assert "use sum" in prompt(model) and cart.read_text() == before
