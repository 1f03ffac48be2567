"""A master on the server: a job whose agent may delegate, and holds the project's role."""

import pytest

from support.agent import call, say, write
from support.gateway import until
from support.team import Team

WAIT = ["wait", "go"]


@pytest.fixture
def team(gateway, agent):
    gateway.configure(
        agents={"puppet": {"slots": 1}},
        slaves={"astra": {"agent": "puppet", "endpoint": "lead"}},
        endpoints={
            "lead": {"tools": ["@delegation", "cat"], "slaves": ["sol", "astra"]},
            "team": {"slaves": ["*"]},
            "boss": {"tools": ["@delegation"], "slaves": ["*"]},
        },
    )
    return Team(gateway)


def start(gateway, note="Take over.", **more):
    order = {"task": note, "slave_type": "astra", "background": True} | more
    return gateway.call("delegate_to_slave", endpoint="boss", **order)


def state(gateway, job):
    return gateway.call("job_result", endpoint="boss", job_id=job, wait_seconds=30).state


def test_a_master_delegates_from_a_slot_of_its_own(gateway, agent, team):
    first = team.open(project=str(gateway.root), role="master")
    team.open(name=first, handover="The cart is next.")
    agent.play(
        [
            call("delegate_to_slave", task="Write a.", slave_type="sol"),
            call("delegate_to_slave", task="Rule.", slave_type="astra"),
            call("delegate_to_slave", task="Write b.", slave_type="coder"),
            call("cat", path="a.txt"),
            say("The till is next."),
        ],
        [write("a.txt")],
    )
    job = start(gateway).job
    assert state(gateway, job) == "done"
    assert "The cart is next." in agent.texts()[0] and "Take over." in agent.texts()[0]
    _, worker, master, other, read = agent.seen("result")
    assert ": done" in worker and "new" in read
    assert all("not among this endpoint's" in text for text in (master, other))
    assert "write" not in agent.seen("tools")[0] and "job_control" not in agent.seen("tools")[1]
    opened = team.ok("session_open", project=str(gateway.root), role="master")
    assert f"handover from {job}: The till is next." in opened


def test_there_is_never_a_second_master(gateway, agent, team):
    project = {"project": str(gateway.root), "role": "master"}
    session = team.open(**project)
    assert f"session {session} is master" in start(gateway).text
    agent.play([WAIT, ["wait", "end"]])
    job = start(gateway, session=session).job
    until(lambda: agent.seen("waiting"))
    gateway.kill()
    gateway.start()
    until(lambda: len(agent.seen("waiting")) == 2)
    assert f"job {job} is master" in start(gateway, "Me too.").text
    assert f"job {job} is master" in team.refused("session_open", handover="Mine.", **project)
    assert "is taken" in team.refused("session_open", name=job, handover="I give up.")
    assert team.ok("session_list").count(", master") == 1
    team.send(session, job, "Hurry.")
    until(lambda: agent.seen("_session/steering"))
    gateway.call("job_control", endpoint="boss", job_id=job, action="cancel")
    assert state(gateway, job) == "cancelled"
    session = team.open(**project)
    retry = gateway.call("job_control", endpoint="boss", job_id=job, action="retry")
    assert retry.is_error and f"session {session} is master" in retry.text


def test_a_master_is_not_for_everyone_or_for_everything(gateway, agent, team):
    assert "not among this endpoint's" in gateway.delegate(slave_type="astra").text
    assert "is a master" in start(gateway, check="true").text
    assert agent.seen("initialize") == []


def test_a_master_has_only_the_folders_of_its_endpoint(gateway, agent, team):
    shop, diary = gateway.put("shop/a.txt", "open\n").parent, gateway.put("diary.txt", "private\n")
    gateway.configure(endpoints={"lead": {"roots": [str(shop)]}})
    agent.play([call("cat", path="a.txt"), call("cat", path=str(diary)), ["run", f"cat {diary}"]])
    refusal = start(gateway)
    assert refusal.is_error and "outside the roots" in refusal.text
    assert state(gateway, start(gateway, cwd="shop").job) == "done"
    assert "open" in agent.seen("result")[0]
    assert "private" not in agent.seen("result")[1] + agent.seen("ran")[0]
