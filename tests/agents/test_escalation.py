"""A job whose local attempts all fail goes to `escalate_to`."""

import pytest

from support.agent import call, say
from support.dashboard import Visitor
from support.gateway import until
from support.model import Model, says

ORDER = {"edit": ["a.txt"], "check": "cat a.txt; grep -q good a.txt", "attempts": 2}
MEND = [call("cat", path="a.txt"), call("edit", path="a.txt", old="old", new="good"), say("Fixed.")]


def code(text):
    return says(f"```\n{text}\n```")


@pytest.fixture
def file(gateway, model, agent):
    gateway.configure(slaves={"coder": {"escalate_to": "sol"}})
    model.play(then=code("wrong"))
    agent.play(MEND)
    return gateway.put("a.txt", "old\n")


def test_the_agent_starts_clean_and_hears_of_the_failure(gateway, model, agent, file):
    result = gateway.delegate("Make it right.", **ORDER)
    assert result.state == "done" and file.read_text() == "good\n", result.text
    assert "old" in agent.seen("result")[0] and "wrong" not in agent.seen("result")[0]
    assert "Make it right." in agent.texts()[0] and "the check said:\nwrong" in agent.texts()[0]
    line = "escalated: from coder to sol after 2 attempts (check_failed); the change is by sol"
    assert line in result.text and "agent: puppet, large, 100 tokens read" in result.text
    assert "local tokens" in result.text and "scripted" in result.text
    gateway.control(result.job, "undo")
    assert file.read_text() == "old\n"


def test_a_local_success_costs_nothing(gateway, model, agent, file):
    model.play(code("good"))
    result = gateway.delegate(**ORDER)
    assert result.state == "done" and "escalated" not in result.text
    assert agent.seen("initialize") == []


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"slaves": {"coder": {"escalate_to": None}}}, None),
        ({"local_only": True}, "this work is local_only"),
        ({"endpoints": {"default": {"slaves": ["coder"]}}}, "not among this endpoint's"),
    ],
)
def test_it_does_not_happen_unless_it_is_allowed(gateway, agent, file, settings, warning):
    gateway.configure(**settings)
    result = gateway.delegate(**ORDER)
    assert result.state == "failed (check_failed)" and agent.seen("initialize") == []
    assert warning in result.text if warning else "escalated" not in result.text


def test_the_daily_cap_outlasts_a_restart(gateway, agent, file):
    gateway.configure(limits={"escalations_per_day": 1})
    assert gateway.delegate("one", apply=False, **ORDER).state == "done"
    gateway.stop()
    result = gateway.delegate("two", **ORDER)
    assert result.state == "failed (check_failed)" and "today's 1 are used" in result.text
    assert len(agent.seen("initialize")) == 1


def test_when_the_agent_fails_too_the_best_attempt_is_held(gateway, agent, file):
    agent.play(before={"session/new": [["refuse", {"code": -32000, "message": "Who?"}]]})
    result = gateway.delegate(**ORDER)
    assert result.state == "failed (login)" and "the change is by coder" in result.text
    assert "not applied, but held" in result.text and file.read_text() == "old\n"
    agent.play(before={})
    gateway.control(result.job, "retry")
    assert agent.finish(result.job).state == "done" and file.read_text() == "good\n"


def test_an_escalated_job_frees_the_local_slot_and_survives_a_crash(gateway, model, agent, file):
    agent.play([["wait", "go"]], MEND)
    job = gateway.delegate(background=True, **ORDER).job
    until(lambda: agent.seen("waiting"))
    assert gateway.delegate("Hello.", slave_type="math").state == "done"
    asked = len(model.requests)
    gateway.kill()
    gateway.start()
    assert agent.finish(job).state == "done" and len(model.requests) == asked
    assert "the check said:\nwrong" in agent.texts()[1]


def test_only_the_hard_items_of_each_go_on(gateway, model, agent, file):
    easy = gateway.put("b.txt", "easy\n")
    model.play(then=lambda request: code("good" if "easy" in str(request) else "wrong"))
    result = gateway.delegate(each=["*.txt"], check="grep good {file}", attempts=1)
    assert "2 of 2 done" in result.text and "escalated: from coder to sol: a.txt\n" in result.text
    assert file.read_text() == easy.read_text() == "good\n" and len(agent.texts()) == 1
    assert "100 tokens read" in result.text


def test_the_daily_cap_counts_items(gateway, agent, file):
    gateway.configure(limits={"escalations_per_day": 1})
    gateway.put("b.txt", "old\n")
    result = gateway.delegate(each=["*.txt"], check="grep good {file}", attempts=1)
    assert "1 of 2 done" in result.text and "from coder to sol: a.txt\n" in result.text
    assert len(agent.seen("initialize")) == 1


def test_a_reading_without_an_answer_is_escalated(gateway, model, agent, file):
    gateway.configure(slaves={"general": {"escalate_to": "sol"}})
    model.play(then=says(""))
    file.write_text("The roof is very old.\n")
    agent.play([say("It is old.\n> The roof is very old.")])
    text = gateway.ok("delegate_reading", question="How is it?", files=["a.txt"])
    assert "from general to sol after 1 attempt (empty)" in text and "a.txt:1" in text


def test_a_larger_model_can_be_the_next_too_and_is_the_last(gateway, model, agent, file):
    large = Model().play(code("good"), then=says("I cannot."))
    try:
        gateway.configure(
            backends={"other": {"url": large.url}},
            slaves={
                "coder": {"escalate_to": "big"},
                "big": {"backend": "other", "escalate_to": "sol"},
            },
        )
        assert "the change is by big" in gateway.delegate(apply=False, **ORDER).text
        assert "Another model has failed" in large.said()
        assert gateway.delegate("again", **ORDER).is_error and agent.seen("initialize") == []
    finally:
        large.stop()


def test_the_dashboard_tells_who_did_what(gateway, agent, file):
    agent.play([["switch", "small"], *MEND])
    job = Visitor(gateway).get(f"jobs/{gateway.delegate(**ORDER).job}")
    assert [attempt.get("slave") for attempt in job["attempts"]] == [None, None, "sol"]
    assert job["model"] == "scripted" and job["escalated_to"] == "sol"
    expected = {"name": "puppet", "model": "small", "substitute_for": "large"}
    assert job["agent"] == expected | {"read": 100, "written": 7, "threads": 1}
