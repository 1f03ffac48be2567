"""Messages, pauses, crashes, rate limits and handovers of an outside agent."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from support.agent import say, write
from support.gateway import until
from support.team import Team

WAIT = ["wait", "go"]


@pytest.fixture
def team(gateway, agent):
    return Team(gateway)


def test_a_message_steers_a_running_turn(gateway, agent, team):
    agent.play([say("At work."), WAIT, ["wait", "end"]])
    job = agent.start()
    team.send(team.open(), job, "Use blue.")
    until(lambda: team.states() == ["delivered"])
    assert "Use blue." in agent.texts("_session/steering")[0]
    assert agent.seen("_session/steering")[0]["_meta"]["steering"]["idleBehavior"]
    agent.release("end")
    assert agent.finish(job).state == "done" and team.states() == ["done"]
    assert len(agent.texts()) == len(agent.seen("_session/steering")) == 1


def test_a_steer_is_repeated_if_its_turn_is_cut(gateway, agent, team):
    agent.play([say("At work."), WAIT, ["wait", "end"]], [say("Done.")])
    job = agent.start()
    team.send(team.open(), job, "Use blue.")
    until(lambda: team.states() == ["delivered"])
    gateway.kill()
    assert agent.finish(job).state == "done"
    assert "Use blue." in agent.texts()[1] and "No file is changed" in agent.texts()[1]
    gateway.delegate("More.", continue_job=job)
    assert agent.texts()[2] == "More."


def test_without_steering_it_comes_with_the_next_prompt(gateway, agent, team):
    agent.play([say("At work."), WAIT], [say("Blue it is."), ["wait", "end"]], can=["resume"])
    job = agent.start()
    team.send(team.open(), job, "Use blue.")
    gateway.control(job, "amend", text="And green.")
    time.sleep(0.8)
    assert team.states() == ["received"] and agent.seen("_session/steering") == []
    agent.release()
    until(lambda: team.states() == ["delivered"])
    assert agent.texts()[1].endswith("Use blue.\n\nAnd green.")
    agent.release("end")
    assert "Blue it is." in agent.finish(job).text and team.states() == ["done"]


def test_a_message_wakes_neither_a_paused_nor_an_ended_agent(gateway, agent, team):
    agent.play([write("a.txt"), WAIT], [say("Done.")])
    job, session = agent.start(), team.open()
    gateway.control(job, "pause")
    until(lambda: gateway.peek(job).state == "paused")
    assert len(agent.seen("session/cancel")) == 1 and agent.processes == []
    team.send(session, job, "Use blue.")
    gateway.stop()
    gateway.start()
    time.sleep(0.5)
    assert team.states() == ["received"] and len(agent.seen("initialize")) == 1
    gateway.control(job, "resume")
    assert agent.finish(job).state == "done" and (gateway.root / "a.txt").exists()
    assert "Use blue." in agent.texts()[1] and len(agent.seen("session/new")) == 1
    team.send(session, job, "Too late.")
    time.sleep(0.5)
    assert team.states() == ["done", "received"] and len(agent.seen("initialize")) == 2


@pytest.mark.parametrize("waiting", [WAIT, ["hang"]], ids=["heeds", "does not heed"])
def test_a_cancelled_job_leaves_no_process_and_can_be_retried(gateway, agent, waiting):
    child = f"setsid bash -c 'sleep 999; :' {agent.folder} >/dev/null 2>&1 &"
    agent.play([write("a.txt"), ["run", child], waiting], [say("Done.")])
    job = agent.start()
    gateway.control(job, "cancel")
    assert agent.finish(job).state == "cancelled" and agent.processes == []
    assert list(gateway.root.iterdir()) == []
    gateway.control(job, "retry")
    assert agent.finish(job).state == "done" and (gateway.root / "a.txt").exists()
    assert len(agent.seen("session/resume")) == 1


def test_a_killed_gateway_takes_its_agent_along_and_resumes_the_thread(gateway, agent):
    agent.play([write("a.txt"), WAIT], [write("b.txt")])
    job = agent.start()
    gateway.kill()
    until(lambda: agent.processes == [])
    gateway.start()
    assert agent.finish(job).state == "done"
    assert sorted(file.name for file in gateway.root.iterdir()) == ["a.txt", "b.txt"]
    assert len({params["sessionId"] for params in agent.seen("session/prompt")}) == 1
    assert "interrupted" in agent.texts()[1] and "so far: a.txt" in agent.texts()[1]


def test_a_killed_agent_is_started_again_but_not_for_ever(gateway, agent):
    agent.play([["run", "echo x > own.txt"], write("a.txt"), ["die", "ouch"]], [say("Done.")])
    assert agent.delegate().state == "done" and len(agent.seen("session/resume")) == 1
    assert sorted(file.name for file in gateway.root.iterdir()) == ["a.txt", "own.txt"]
    agent.play([["die", "out of memory"]])
    result = agent.delegate("again")
    assert (
        result.state == "failed (agent)" and "exit status 137; it said: out of mem" in result.text
    )
    assert len(agent.seen("initialize")) == 2 + 4


def limit(**data):
    return ["refuse", {"code": -32003, "message": "You've hit your usage limit.", "data": data}]


def test_a_rate_limit_pauses_the_job_and_names_the_reset(gateway, agent):
    gateway.env["TZ"] = "UTC"
    reset = datetime.now(UTC) + timedelta(hours=3)
    agent.play([write("a.txt"), limit(resetsAt=reset.isoformat())], [say("Done.")])
    result = agent.delegate()
    assert result.state == "paused" and f"reset at {reset:%F %H:%M} UTC" in result.text
    assert agent.processes == []
    gateway.control(result.job, "amend", text="Use blue.")
    gateway.stop()
    gateway.start()
    until(lambda: "rate limit" in gateway.peek(result.job).text)
    assert len(agent.seen("initialize")) == 1
    gateway.control(result.job, "resume")
    assert agent.finish(result.job).state == "done" and "Use blue." in agent.texts()[1]


def test_a_paused_agent_keeps_its_home_when_the_share_is_full(gateway, agent):
    gateway.configure(storage={"scratch_megabytes": 1})
    agent.play([["run", "head -c 2000000 /dev/urandom > ~/talk"], limit()], [say("Done.")])
    result = agent.delegate()
    assert result.state == "paused" and agent.processes == []
    assert len(list(gateway.state.glob(f"scratch/{result.job}.agent/**/talk"))) == 1


def test_a_message_that_met_a_rate_limit_is_not_delivered(gateway, agent, team):
    agent.play([say("At work."), WAIT], [limit()], [say("Done.")], can=["resume"])
    job = agent.start()
    team.send(team.open(), job, "Use blue.")
    agent.release()
    until(lambda: "names no reset" in gateway.peek(job).text)
    assert team.states() == ["received"]
    gateway.control(job, "retry")
    assert agent.finish(job).state == "done" and "Use blue." in agent.texts()[2]


@pytest.mark.parametrize("reset", ["9999-12-31T23:59:59-12:00", "1900-01-01T00:00:00Z", "soon"])
def test_a_reset_that_cannot_be_true_counts_as_none(gateway, agent, reset):
    agent.play([limit(resetsAt=reset)])
    assert "names no reset" in agent.delegate().text


def test_the_job_goes_on_by_itself_after_the_reset(gateway, agent):
    agent.play([say("Too many."), limit(resetsAt=datetime.now(UTC).isoformat())], [say("Done.")])
    result = agent.delegate()
    assert result.state == "paused" and "no model confirmed" in result.text
    assert agent.finish(result.job).state == "done" and "go on" in agent.texts()[1]


def test_a_note_is_prepared_at_70_percent_and_the_work_moves_at_80(gateway, agent):
    agent.play(
        [write("a.txt"), ["fill", 72], WAIT],
        [say("First note.")],
        [write("b.txt"), ["fill", 81], WAIT],
        [say("Second note.")],
        [["fill", 10], write("c.txt"), say("Done.")],
    )
    result = agent.delegate("Write three.")
    assert result.state == "done" and "2 threads" in result.text and "answer: Done." in result.text
    threads = [params["sessionId"] for params in agent.seen("session/prompt")]
    assert len(set(threads[:4])) == 1 and threads[4] != threads[0]
    assert all(
        part in agent.texts()[4] for part in ["Write three.", "Second note.", "a.txt, b.txt"]
    )
    journal = gateway.ok("job_result", job_id=result.job, show="journal")
    assert "prepared at 72% of the context: First note." in journal
    assert "to a new thread at 81% of the context: Second note." in journal
    assert len(list(gateway.root.iterdir())) == 3


def test_a_thread_that_has_finished_needs_no_handover(gateway, agent):
    agent.play([write("a.txt"), say("Done."), ["fill", 95]])
    assert agent.delegate().state == "done" and len(agent.texts()) == 1


def test_a_new_thread_that_is_full_at_once_does_not_hand_over_again(gateway, agent):
    agent.play([["fill", 90], WAIT], [say("A note.")], [["fill", 90], ["run", "sleep 1"]])
    assert agent.delegate().state == "done" and len(agent.texts()) == 3


LOGIN = ["refuse", {"code": -32000, "message": "Authentication required"}]
FAULTS = {
    "login": ({"before": {"session/new": [LOGIN]}}, "login", "not logged in"),
    "garbage": ({"before": {"initialize": [["print", "Welcome!"]]}}, "agent", '"Welcome!"'),
    "crash": ({"before": {"initialize": [["die", "no node"]]}}, "agent", "it said: no node"),
    "mute": ({"before": {"session/new": [["hang"]]}}, "agent", "answer 'session/new' within 3 s"),
}
LATE_FAULTS = {
    "hang": (["hang"], "agent", "no sign of work for 2 s"),
    "garbage": (["print", "[1, 2"], "agent", "not the Agent Client Protocol"),
    "error": (["refuse", {"code": -32603, "message": "Overloaded"}], "agent", "Overloaded"),
    "login": (LOGIN, "login", "not logged in"),
    "refusal": (["stop", "refusal"], "refused", "refused the task"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_agent_that_does_not_start_is_explained_by_the_job_and_the_doctor(gateway, agent, fault):
    script, reason, words = FAULTS[fault]
    gateway.configure(agents={"puppet": {"start_seconds": 3 if fault == "mute" else 60}})
    agent.play(**script)
    doctor = gateway.cli("doctor")
    assert doctor.returncode == 1 and words in doctor.stdout
    result = agent.delegate()
    assert result.state == f"failed ({reason})" and words in result.text and agent.processes == []
    agent.play(before={})
    gateway.control(result.job, "retry")
    assert agent.finish(result.job).state == "done"


@pytest.mark.parametrize("fault", LATE_FAULTS)
def test_a_fault_in_mid_turn_leaves_the_tree_as_it_was(gateway, agent, fault):
    action, reason, words = LATE_FAULTS[fault]
    gateway.configure(limits={"silence_seconds": 2})
    agent.play([write("a.txt"), ["run", "echo x > own.txt"], action])
    result = agent.delegate()
    assert result.state == f"failed ({reason})" and words in result.text
    assert list(gateway.root.iterdir()) == [] and agent.processes == []


def test_the_jobs_time_limit_holds(gateway, agent):
    agent.play([WAIT])
    assert agent.delegate(timeout=2).state == "failed (timeout)" and agent.processes == []


def test_an_unknown_model_is_refused_before_any_prompt(gateway, agent):
    assert "agent puppet: scripted 1.0 starts and is logged in, with large" in (
        gateway.cli("doctor").stdout
    )
    gateway.configure(slaves={"sol": {"model": "spark"}})
    result = agent.delegate()
    assert result.state == "failed (unknown_model)" and agent.texts() == []
    for text in (result.text, gateway.cli("doctor").stdout):
        assert "has no model 'spark'" in text and "small, large" in text


def test_a_missing_program_is_refused_at_once(gateway, agent):
    gateway.configure(agents={"puppet": {"command": ["no-such-agent"]}})
    for text in (agent.delegate().text, gateway.cli("doctor").stdout):
        assert "agent 'puppet' cannot start: there is no program 'no-such-agent'" in text
    assert gateway.ok("job_result").count("sol") == 0


@pytest.mark.parametrize(
    ("slave", "words"),
    [
        ({"agent": "pupet"}, "did you mean 'puppet'"),
        ({"agent": "puppet", "backend": "local"}, "both an agent and a backend"),
        ({"endpoint": "default"}, "only an agent can be a master"),
        ({"escalate_to": "odd"}, "neither to its own type"),
        ({"escalate_to": "nobody"}, "unknown slave type 'nobody'"),
    ],
)
def test_settings_that_cannot_work_are_refused(gateway, agent, slave, words):
    gateway.configure(slaves={"odd": slave})
    assert words in gateway.cli("doctor").stdout
