"""Model servers that stumble, die and come back."""

import threading

import pytest

from support.gateway import until
from support.model import Model, Status, Stream, calls, delta, says

DROPPED = Stream([delta(content="half of")], done=False)


@pytest.fixture
def second(gateway):
    server = Model()
    gateway.configure(
        backends={"other": {"url": server.url}}, slaves={"coder": {"backends": ["local", "other"]}}
    )
    yield server
    server.stop()


def test_passing_failures_are_retried_with_the_same_request(gateway, model):
    model.play(Status(429, {}), Status(503, {}), DROPPED, says("whole"))
    assert "work: 1 round," in gateway.delegate().text
    assert len(model.bodies) == 4 and len(set(model.bodies)) == 1


def test_lasting_failures_end_the_job_and_retry_goes_on(gateway, model):
    model.play(calls("write", path="f", content="x"), *[Status(503, {})] * 6, says("OK"))
    result = gateway.delegate()
    assert result.state == "failed (backend)" and "not applied, but held" in result.text
    gateway.ok("job_control", job_id=result.job, action="retry")
    assert gateway.call("job_result", job_id=result.job).state == "done"
    assert model.bodies[-1] == model.bodies[-2]


def test_queued_jobs_wait_through_an_outage(gateway, model):
    go = threading.Event()
    model.play(DROPPED.after(go), says("one"), says("two"))
    jobs = [gateway.delegate(task, background=True).job for task in "ab"]
    until(lambda: model.requests)
    model.stop()
    go.set()
    receipt = {"job_id": jobs[0], "wait_seconds": 0}
    until(lambda: "waiting for the model server" in gateway.ok("job_result", **receipt))
    model.start()
    assert [gateway.ok("job_result", job_id=job)[-3:] for job in jobs] == ["one", "two"]


def test_an_outage_has_an_end(gateway, model):
    gateway.configure(limits={"outage_seconds": 1})
    go = threading.Event()
    model.play(DROPPED.after(go))
    job = gateway.delegate(background=True).job
    until(lambda: model.requests)
    model.stop()
    go.set()
    assert gateway.call("job_result", job_id=job).state == "failed (backend)"


def test_jobs_spread_over_backends_and_stay_on_theirs(gateway, model, second):
    go = threading.Event()
    for server in (model, second):
        server.play(calls("ls").after(go), calls("grep", pattern="x"), says("OK"))
    jobs = [gateway.delegate(task, wait_seconds=0).job for task in "ab"]
    assert gateway.delegate("c").text.startswith("busy:")
    go.set()
    assert [gateway.call("job_result", job_id=job).state for job in jobs] == ["done", "done"]
    for server, task in [(model, "a"), (second, "b")]:
        assert [request["messages"][1]["content"] for request in server.requests] == [task] * 3


def test_a_job_moves_when_its_backend_dies(gateway, model, second):
    def die(request):
        model.stop()
        return DROPPED

    model.play(calls("ls"), die)
    second.play(says("moved"))
    assert gateway.delegate().text.endswith("answer: moved")
    assert second.requests[0]["messages"] == model.requests[1]["messages"]
