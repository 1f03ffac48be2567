"""Calls that wait for a job: progress, patience, cancelling, restarts and tasks."""

import json
import threading
from contextlib import ExitStack

import pytest

from support.gateway import Result, until
from support.model import says
from support.wire import (
    PREFIX,
    WIRES,
    Sse,
    Stdio,
    Streamable,
    exchange,
    initialize,
    notification,
    post,
    request,
    stateless,
    text_of,
    tool_call,
)

TASKS = {"extensions": {f"{PREFIX}tasks": {}}}
UNFINISHED = ("queued", "running")


@pytest.fixture
def release(model):
    """The model answers every request once this is set."""
    event = threading.Event()
    model.play(then=says("All done.").after(event))
    yield event
    event.set()


def delegation(id=1, meta=None, **arguments):
    return tool_call(id, "delegate_to_slave", meta, task="think", **arguments)


def receipt(response):
    return Result(text_of(response), response["result"]["isError"])


def test_progress_comes_while_the_model_is_silent_and_other_requests_are_served(gateway, release):
    gateway.start()
    with ExitStack() as stack:
        clients = [stack.enter_context(wire(gateway)) for wire in WIRES]
        job = gateway.delegate(background=True).job
        for client in clients:
            client.send(tool_call(1, "job_result", {"progressToken": "t"}, job_id=job))
        without_token = exchange(gateway, tool_call(1, "job_result", job_id=job))
        stack.enter_context(without_token.socket)
        for client in clients:
            first, second = client.receive()["params"], client.receive()["params"]
            assert first["progressToken"] == "t" and second["progress"] > first["progress"]
            assert second["message"]
            assert client.ask(request(2, "ping"))["id"] == 2
        assert [without_token.readline() for _ in range(4)] == [b":\n", b"\n"] * 2
        release.set()
        assert [receipt(client.response()).state for client in clients] == ["done"] * 3


def test_a_client_that_takes_only_json_gets_json(gateway, release):
    accept = {"Accept": "application/json"}
    response = exchange(gateway, delegation(meta={"progressToken": 1}), accept)
    assert response.getheader("Content-Type") == "application/json"
    release.set()
    with response, response.socket:
        assert receipt(json.load(response)).state == "done"


@pytest.mark.parametrize("wire", WIRES)
def test_cancelling_matches_session_and_request(gateway, model, release, wire):
    with wire(gateway.start()) as client, wire(gateway) as other:
        for each in (client, other):
            each.ask(initialize())
        client.send(delegation(7))
        until(lambda: model.requests)
        for sender, id in ((other, 7), (client, 8), (client, "7")):
            sender.send(notification("notifications/cancelled", requestId=id))
            sender.ask(request(9, "ping"))
        assert not model.hung_up.wait(0.4)
        client.send(notification("notifications/cancelled", requestId=7))
        assert model.hung_up.wait(20)
        assert client.ask(request(10, "ping"))["id"] == 10


@pytest.mark.parametrize("wire", WIRES)
def test_hanging_up_ends_the_generation(gateway, model, release, wire):
    with wire(gateway.start()) as client:
        client.send(delegation())
        until(lambda: model.requests)
        assert not model.hung_up.is_set()
    assert model.hung_up.wait(20)


@pytest.mark.parametrize("wire", WIRES)
def test_a_job_whose_id_was_handed_out_runs_on(gateway, release, wire):
    gateway.configure(limits={"wait_seconds": 1000}).start()
    with wire(gateway, wait_seconds=0) as client:
        client.ask(initialize())
        handed = receipt(client.ask(delegation()))
        assert handed.state in UNFINISHED
        client.send(notification("notifications/cancelled", requestId=1))
    release.set()
    assert gateway.call("job_result", job_id=handed.job).state == "done"


@pytest.mark.parametrize("wire", WIRES)
def test_a_clients_patience_is_known_after_a_restart(gateway, release, wire):
    gateway.configure(limits={"wait_seconds": 1000}, clients={"Hasty C*": {"wait_seconds": 0}})
    with wire(gateway.start()) as client:
        client.ask(initialize("hasty CLIENT"))
        gateway.kill()
        gateway.start()
        if wire is Sse:
            assert client.connect() == client.address
        assert receipt(client.ask(delegation())).state in UNFINISHED


def test_patience_by_agent_by_meta_and_with_progress(gateway, model, release):
    hasty = {"wait_seconds": 0, "progress_wait_seconds": 1000}
    gateway.configure(limits={"wait_seconds": 1000}, clients={"hasty*": hasty})
    agent = {"User-Agent": "Hasty/1.0"}
    job = receipt(post(gateway, delegation(), agent)[1]).job
    named = tool_call(1, "job_result", {f"{PREFIX}clientInfo": {"name": "hasty"}}, job_id=job)
    assert receipt(post(gateway, *stateless(named))[1]).state in UNFINISHED
    with Streamable(gateway) as client:
        client.headers = agent
        client.send(tool_call(1, "job_result", {"progressToken": 1}, job_id=job))
        client.ask(request(2, "ping"))
        release.set()
        assert receipt(client.response()).state == "done"


@pytest.mark.parametrize(("wire", "ending"), [*((wire, "stop") for wire in WIRES), (Stdio, "kill")])
def test_a_call_under_way_gets_its_job_id_when_the_gateway_ends(
    gateway, model, release, wire, ending
):
    with wire(gateway.start()) as client:
        client.send(delegation())
        until(lambda: model.requests)
        client.ask(request(2, "ping"))
        getattr(gateway, ending)()
        handed = receipt(client.response())
        assert handed.state in UNFINISHED
    release.set()
    assert gateway.call("job_result", job_id=handed.job).state == "done"


def test_post_to_the_address_of_a_lost_stream_is_answered_directly(gateway):
    _, response = post(gateway, request(1, "ping"), path="/sse?session_id=gone")
    assert response["result"] == {}


def ask_task(gateway, method, task, capabilities=TASKS, **options):
    return post(gateway, *stateless(request(1, method, taskId=task), capabilities), **options)


def start_task(gateway, **arguments):
    return post(gateway, *stateless(delegation(**arguments), TASKS))[1]["result"]


def finished_task(gateway, task):
    def poll():
        result = ask_task(gateway, "tasks/get", task)[1]["result"]
        return result["status"] != "working" and result

    return until(poll)


def test_a_job_as_a_task(gateway, release):
    task = start_task(gateway)
    assert (task["resultType"], task["status"]) == ("task", "working")
    assert {"createdAt", "lastUpdatedAt", "ttlMs", "pollIntervalMs"} <= task.keys()
    gateway.kill()
    assert ask_task(gateway, "tasks/get", task["taskId"])[1]["result"]["status"] == "working"
    assert "result" in ask_task(gateway, "tasks/update", task["taskId"])[1]
    release.set()
    done = finished_task(gateway, task["taskId"])
    assert (done["resultType"], done["status"]) == ("complete", "completed")
    assert receipt(done).state == "done" and not receipt(done).is_error


def test_a_failed_job_completes_its_task_with_an_error(gateway, release):
    task = start_task(gateway, check="false")["taskId"]
    release.set()
    failed = finished_task(gateway, task)
    assert failed["status"] == "completed" and receipt(failed).is_error


def test_cancelling_a_task(gateway, model, release):
    task = start_task(gateway)["taskId"]
    until(lambda: model.requests)
    status, refused = ask_task(gateway, "tasks/cancel", task, capabilities={})
    assert (status, refused["error"]["code"]) == (400, -32021)
    for id, path in (("unknown", "/mcp"), (task, "/mcp/web"), (task, "/mcp/knowledge")):
        assert ask_task(gateway, "tasks/cancel", id, path=path)[1]["error"]["code"] == -32602
    assert not model.hung_up.is_set()
    assert "result" in ask_task(gateway, "tasks/cancel", task)[1]
    assert finished_task(gateway, task)["status"] == "cancelled"


def test_only_a_foreground_job_of_a_client_that_declares_tasks_is_one(gateway, release):
    assert start_task(gateway, background=True)["resultType"] == "complete"
    assert start_task(gateway, slave_type="nobody")["isError"]
    _, undeclared = post(gateway, *stateless(delegation(wait_seconds=0)))
    assert undeclared["result"]["resultType"] == "complete"
