"""Each guard warns the model, then ends the job with a receipt that keeps the work."""

import itertools
import json
import threading

import pytest

from support.model import Stream, calls, calls_all, delta, says, thinks, usage

EMPTY = Stream([delta("stop")])


def each(make):
    """A different reply for every request."""
    numbers = itertools.count()
    return lambda request: make(next(numbers))


def warned(model):
    """The requests, counted from 1, that told the model of its last round."""
    texts = [model.last_message(i) for i in range(len(model.requests))]
    return [i + 1 for i, text in enumerate(texts) if "last round" in text]


def apply_held(gateway, result):
    """The files after taking the change of a failed job, which has left the tree alone."""
    assert not list(gateway.root.iterdir())
    gateway.ok("job_control", job_id=result.job, action="apply")
    return {file.name: file.read_text() for file in gateway.root.iterdir()}


def test_the_same_call_with_the_same_result(gateway, model):
    model.play(then=calls("ls"))
    result = gateway.delegate()
    assert (result.state, result.is_error, len(model.requests)) == ("failed (stalled)", True, 4)
    assert "repeated" not in model.last_message(1) and "repeated" in model.last_message(2)
    assert warned(model) == [4]
    assert result.text.splitlines()[-2] == "cause: the model kept repeating the same calls"
    assert result.text.splitlines()[-1].startswith("next: ")


def test_a_cycle_of_calls(gateway, model):
    model.play(then=each(lambda n: calls("grep", pattern="AB"[n % 2])))
    assert gateway.delegate().state == "failed (stalled)"
    assert len(model.requests) == 5


def test_edits_that_take_each_other_back(gateway, model):
    gateway.put("f", "A\n")
    model.play(then=each(lambda n: calls("edit", path="f", old="AB"[n % 2], new="BA"[n % 2])))
    assert gateway.delegate().state == "failed (stalled)"
    assert len(model.requests) == 5


def test_reading_again_after_a_change_is_no_repeat(gateway, model):
    for n in range(5):
        model.play(calls("write", path=f"d/{n}", content="x"), calls("rechnen", expression="1"))
    model.play(says("OK"))
    assert gateway.delegate().state == "done"
    assert not any("repeated" in model.last_message(i) for i in range(11))


@pytest.mark.parametrize(
    ("make", "rounds"),
    [(lambda n: calls("grep", pattern=f"p{n}"), 13), (lambda n: calls("cat", path=f"p{n}"), 12)],
)
def test_silent_calls_that_find_nothing_new(gateway, model, make, rounds):
    model.play(then=each(make))
    result = gateway.delegate()
    assert result.state == "failed (tool_only)" and "found nothing new" in result.text
    assert (len(model.requests), warned(model)) == (rounds, [rounds])


def test_silent_reads_of_different_files_are_work(gateway, model):
    for n in range(15):
        gateway.put(f"f{n}", "all alike\n")
        model.play(calls("cat", path=f"f{n}"))
    model.play(says("OK"))
    assert (gateway.delegate().state, warned(model)) == ("done", [])


def test_calls_with_words_or_changes_are_not_bare(gateway, model):
    model.play(*[calls("grep", pattern=f"p{n}", text="Looking.") for n in range(13)])
    model.play(*[calls("write", path=f"f{n}", content="x") for n in range(13)], says("OK"))
    assert gateway.delegate().state == "done"


def test_reasoning_alone(gateway, model):
    model.play(calls("write", path="kept", content="x"), then=thinks("Hmm."))
    result = gateway.delegate()
    assert result.state == "failed (reasoning_only)"
    assert (len(model.requests), warned(model)) == (7, [7])
    assert "kept +1 -0" in result.text and apply_held(gateway, result) == {"kept": "x"}


def test_rounds(gateway, model):
    gateway.configure(limits={"max_rounds": 3})
    model.play(then=each(lambda n: calls("write", path=f"f{n}", content="x")))
    assert gateway.delegate().state == "failed (round_limit)"
    assert (len(model.requests), warned(model)) == (3, [3])


def test_calls_in_all(gateway, model):
    gateway.configure(slaves={"coder": {"max_calls": 2}})
    model.play(calls_all(*[("write", {"path": name, "content": "x"}) for name in "abc"]))
    model.play(then=calls("ls"))
    result = gateway.delegate()
    assert result.state == "failed (budget)" and sorted(apply_held(gateway, result)) == ["a", "b"]
    assert (len(model.requests), warned(model)) == (2, [2])


def test_calls_of_one_tool(gateway, model):
    gateway.configure(slaves={"coder": {"max_calls_per_tool": 2}})
    model.play(calls("grep", pattern="a"), calls("grep", pattern="b"), calls("ls"))
    model.play(calls("grep", pattern="c"))
    assert gateway.delegate().state == "failed (budget)"
    assert "last call of grep" in model.last_message(2) and len(model.requests) == 4


def test_a_round_that_is_producing_may_outlast_the_time(gateway, model):
    write = calls("write", path="late", content="whole")
    model.play(Stream([delta(content="Writing"), 1.3, *write.chunks]))
    result = gateway.delegate(timeout=1)
    assert result.state == "failed (timeout)" and apply_held(gateway, result) == {"late": "whole"}


def test_a_round_that_is_still_reasoning_may_not(gateway, model):
    thoughts = [
        (delta(reasoning_content=f"Step {n} of my plan is to wait. "), 0.2) for n in range(150)
    ]
    model.play(Stream([*itertools.chain(*thoughts), *says("late").chunks]))
    assert gateway.delegate(timeout=2).state == "failed (timeout)"
    assert model.hung_up.wait(10)


def test_a_silent_round_may_not(gateway, model):
    model.play(says("never").after(threading.Event()))
    assert gateway.delegate(timeout=1).state == "failed (timeout)"
    assert model.hung_up.wait(10)


def test_the_model_hears_that_time_is_short(gateway, model):
    model.play(calls("ls").after(2.1), says("OK"))
    assert gateway.delegate(timeout=6).state == "done"
    assert "Time is nearly up" in model.last_message()


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (EMPTY, "empty"),
        (Stream([delta(content="The answer is"), delta("length")]), "truncated"),
        (says("<tool_call>\n[write ???]\n</tool_call>"), "stalled"),
        (calls("write", path="f"), "stalled"),
    ],
)
def test_the_third_bad_round_in_a_row_ends_the_job(gateway, model, reply, reason):
    model.play(reply, reply, calls("ls"), then=reply)
    result = gateway.delegate()
    assert result.state == f"failed ({reason})" and "answer:" not in result.text
    assert (len(model.requests), warned(model)) == (6, [3, 6])


@pytest.mark.parametrize(
    "words", ["OK", "I'll create hello.txt now.", "I have updated it.", "Die Datei wurde geändert."]
)
def test_the_wording_of_an_answer_decides_nothing(gateway, model, words):
    model.play(says(words))
    result = gateway.delegate()
    assert result.text.endswith(f"answer: {words}") and len(model.requests) == 1


def test_a_model_that_cannot_choose_names_its_tool_and_that_is_remembered(gateway, model):
    gateway.put("f", "old\n")
    model.play(EMPTY, says("`cat`"), calls("cat", path="f"), says("edit"))
    model.play(calls("edit", path="f", old="old", new="new"), says("OK"))
    assert gateway.delegate("first").state == "done"
    assert [model.offered(i) for i in range(1, 6)] == [[], ["cat"], ["cat"], ["edit"], ["edit"]]
    assert (gateway.root / "f").read_text() == "new\n"

    gateway.stop()
    model.play(then=says("OK"))
    for task in ("Create the file hello.txt", "Suche nach hello"):
        gateway.delegate(task)
        assert model.offered() == ["ls", "cat", "grep"]
    gateway.delegate("Suche nach hello", files=["f"])
    assert model.offered()[:2] == ["write", "edit"]
    assert "reply with only its name" in model.last_message()


def test_a_muddled_choice_of_tool_is_no_answer(gateway, model):
    model.play(EMPTY, says("cat, edit"), then=EMPTY)
    assert gateway.delegate("fix f").state != "done"


def test_naming_a_tool_again_and_again_is_a_stall(gateway, model):
    model.play(EMPTY, then=says("write"))
    assert (gateway.delegate().state, len(model.requests) <= 6) == ("failed (stalled)", True)


def test_a_repair_has_tools_after_the_model_wanted_none(gateway, model):
    model.play(EMPTY, says("none"), then=says("OK"))
    gateway.delegate(check="false")
    assert "Fix the cause with a tool call" in model.last_message() and model.offered()


def test_calls_that_the_server_drops_after_reasoning_narrow_the_tools(gateway, model):
    def reply(request):
        if not request.get("tools"):
            return says("write")
        return thinks("I must write.") if len(request["tools"]) > 1 else write

    write = calls("write", path="f", content="x")
    model.play(*[reply] * 4, says("OK"))
    result = gateway.delegate()
    assert result.state == "done" and (gateway.root / "f").read_text() == "x"
    log = gateway.ok("job_result", job_id=result.job, show="log")
    assert "forced: the name of a tool" in log and "narrowed: the tools on offer were write" in log


@pytest.mark.parametrize(("timeout", "stopped"), [(3600, False), (30, True)])
def test_reasoning_is_fitted_to_the_speed_and_the_time_left(gateway, model, timeout, stopped):
    slow = Stream([delta(content="O"), 1.0, delta(content="K"), delta("stop"), usage(900, 20)])
    model.play(slow)
    gateway.delegate("Show your speed.")
    thought = [delta(reasoning_content=f"{n} is next. ") for n in range(600)]
    model.play(Stream([*thought, *says("at length").chunks]), says("in brief"))
    result = gateway.delegate(timeout=timeout)
    assert result.text.endswith("in brief" if stopped else "at length")
    assert (model.requests[-1]["chat_template_kwargs"]["enable_thinking"] is False) == stopped


def test_a_model_of_unknown_speed_is_taken_to_be_slow(gateway, model):
    thought = [delta(reasoning_content=f"{n} is next. ") for n in range(600)]
    model.play(Stream([*thought, *says("at length").chunks]), says("in brief"))
    result = gateway.delegate(timeout=200)
    assert result.text.endswith("in brief")
    assert "forced: less reasoning" in gateway.ok("job_result", job_id=result.job, show="log")


def test_the_log_shows_whole_calls(gateway, model):
    content = "".join(f"line  {n}\n" for n in range(200))
    model.play(calls("write", path="f", content=content), says("OK"))
    job = gateway.delegate().job
    assert json.dumps(content) in gateway.ok("job_result", job_id=job, show="log")
