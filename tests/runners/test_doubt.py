"""Where a call's position leaves open whether it is meant, the model is asked."""

import json
import threading

import pytest

from support.model import Stream, calls, delta, says, thinks
from support.shell import Master

CALL = json.dumps({"name": "write", "arguments": {"path": "f", "content": "x"}})
MARKED = f"<tool_call>{CALL}</tool_call>"
DOUBTFUL = [
    f"For example:\n{MARKED}",
    f"Zum Beispiel so:\n{MARKED}",
    f"Ich schreibe die Datei:\n```json\n{CALL}\n```",
    f"{MARKED}\nAttends, ce n'est pas la peine.",
    f"例如：\n{MARKED}",
]


def test_a_yes_runs_the_call_as_it_was_written(gateway, model):
    for number, text in enumerate(DOUBTFUL):
        model.play(says(text), says(["yes", "Yes.", '"yes"'][number % 3]), says("OK"))
        assert gateway.delegate(text[:3]).text.endswith("answer: OK")
        assert (gateway.root / "f").read_text() == "x"
        (gateway.root / "f").unlink()
        first, question, last = model.requests[-3:]
        assert "call of write" in question["messages"][-1]["content"]
        assert question["response_format"]["json_schema"]["schema"]["enum"] == ["yes", "no"]
        assert question["tools"] == first["tools"]
        assert [m["role"] for m in last["messages"]] == ["system", "user", "assistant", "tool"]
        assert CALL not in last["messages"][2]["content"]


def test_after_a_no_the_text_is_the_answer(gateway, model):
    for text in DOUBTFUL:
        model.play(says(text), says("no"))
        job = gateway.delegate(text[:3]).job
        assert gateway.ok("job_result", job_id=job, show="answer").endswith(text)
        assert not (gateway.root / "f").exists()


@pytest.mark.parametrize(
    "answer",
    [
        says("Yes, if you want an example."),
        thinks("Hm, yes or no"),
        calls("write", path="f", content="y"),
        Stream([delta(content="yes"), delta("length")]),
    ],
)
def test_what_is_no_clear_yes_runs_nothing(gateway, model, answer):
    model.play(says(DOUBTFUL[0]), answer, says("OK"))
    assert gateway.delegate().text.endswith("answer: OK")
    assert "Nothing ran" in model.last_message() and not (gateway.root / "f").exists()


def test_a_call_that_is_weighed_at_the_end_of_reasoning(gateway, model):
    model.play(thinks(f"Vielleicht:\n{MARKED}"), says("no"), thinks(f"Also:\n{MARKED}"))
    model.play(lambda _: says("no" if (gateway.root / "f").exists() else "yes"), says("OK"))
    assert gateway.delegate().state == "done" and (gateway.root / "f").read_text() == "x"
    assert "call a tool or give your answer" in model.last_message(2)


def test_the_open_question_survives_a_restart(gateway, model):
    asked = threading.Event()
    model.play(says(DOUBTFUL[0]), lambda _: asked.set() or says("no").after(threading.Event()))
    job = gateway.delegate(wait_seconds=0).job
    assert asked.wait(20)
    gateway.stop()
    model.play(says("yes"), says("OK"))
    assert gateway.ok("job_result", job_id=job, wait_seconds=20).endswith("answer: OK")
    assert (gateway.root / "f").read_text() == "x"


def test_an_operator_that_only_shows_commands_is_asked_once(gateway, model):
    shown = "Bitte ausführen:\n```\ntouch f\n```"
    model.play(says(shown), says("no"))
    assert Master(gateway).operate("Wie geht das?").text.endswith(shown)
    model.play(says(shown), says("yes"), says(shown))
    assert Master(gateway).operate("Tu es.").text.endswith(shown)
    assert model.requests[-1]["tool_choice"] == "required" and len(model.requests) == 5
    model.play(calls("shell", command="true"), says(shown))
    assert Master(gateway).operate("Zeig es.").text.endswith(shown)


def test_so_is_one_that_only_reads(gateway, model):
    model.play(calls("ls"), says("Man müsste f anlegen."), says("yes"))
    model.play(calls("shell", command="touch f"), says("OK"))
    assert Master(gateway).operate().state == "done" and (gateway.root / "f").exists()


def test_the_name_of_a_tool_is_not_taken_for_an_operators_answer(gateway, model):
    model.play(calls("ls"), says(""), says("shell"), calls("shell", command="touch f"), says("OK"))
    assert Master(gateway).operate().text.endswith("answer: OK") and (gateway.root / "f").exists()


@pytest.mark.parametrize(
    "reply",
    [
        thinks(f"{CALL}\n</tool_call>"),
        thinks(f"{CALL}\n\n<tool_call>"),
        says(f"{CALL}\n</tool_call>"),
        says(f"<tool_call>\n{CALL}\n<tool_call>"),
    ],
)
def test_a_call_may_end_with_a_stray_tag(gateway, model, reply):
    model.play(reply, says("OK"))
    assert gateway.delegate().text.endswith("answer: OK") and (gateway.root / "f").exists()
    assert "malformed" not in model.last_message()
