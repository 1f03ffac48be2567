"""What passes between clients and upstreams, on every transport and between the two eras."""

import json
import re

import pytest

from support.gateway import until
from support.model import calls, says
from support.wire import (
    PREFIX,
    WIRES,
    Stdio,
    Streamable,
    fixture,
    notification,
    post,
    request,
    stateless,
    text_of,
    tool_call,
)

ERAS = ["handshake", "stateless"]
WATCHED = "test://watched-resource"
ANSWER = {"action": "accept", "content": {"name": "Ada"}}


def behind(gateway, era="handshake", **settings):
    return gateway.configure(upstreams={"up": fixture(era, **settings)})


def say(gateway, **result):
    return gateway.rpc("tools/call", {"name": "up__say", "arguments": {"result": result}})["result"]


def words(text):
    return {"type": "text", "text": text}


def converse(client, message):
    """What is said before the response to a message, and the response."""
    client.send(message)
    heard = []
    while "method" in (message := client.receive()):
        heard.append(message)
    return heard, message


def hear(client, method):
    while (message := client.receive()).get("method") != method:
        pass
    return message


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("wire", WIRES)
def test_a_client_with_a_handshake(gateway, wire, era):
    with wire(behind(gateway, era).start()) as client:
        assert client.greet(elicitation={})["capabilities"]["resources"]["subscribe"]
        big = {"n": 10**40 + 1, "deep": [{"é": None}]}
        reply = client.ask(tool_call("a", "up__echo", **big))
        assert (reply["id"], reply["result"]["structuredContent"]) == ("a", big)
        assert "resultType" not in reply["result"]

        heard, _ = converse(
            client, tool_call(2, "up__test_tool_with_progress", {"progressToken": "t"})
        )
        steps = [note["params"] for note in heard if note["method"] == "notifications/progress"]
        assert steps == [{"progressToken": "t", "progress": n, "total": 100} for n in (0, 50, 100)]

        assert client.ask(request(3, "logging/setLevel", level="notice"))["result"] == {}
        heard, _ = converse(client, tool_call(4, "up__test_tool_with_logging"))
        assert [note["params"]["level"] for note in heard] == ["notice", "warning"]

        client.send(tool_call(5, "up__test_input_required_result_multi_round"))
        for _ in range(2):
            question = hear(client, "elicitation/create")
            client.send({"jsonrpc": "2.0", "id": question["id"], "result": ANSWER})
        assert text_of(client.response()).count("Ada") == 2

        heard, reply = converse(client, tool_call(6, "up__test_sampling", prompt="hi"))
        assert not heard and "cannot be asked" in json.dumps(reply)


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("wire", WIRES)
def test_a_stateless_client(gateway, wire, era):
    def attempt(**more):
        message = tool_call(1, "up__test_input_required_result_multi_round")
        client.send_stateless(message | {"params": message["params"] | more}, {"elicitation": {}})
        assert "method" not in (reply := client.receive())
        return reply["result"]

    with wire(behind(gateway, era).start()) as client:
        result = attempt()
        for _ in range(2):
            assert result["resultType"] == "input_required"
            answers = dict.fromkeys(result["inputRequests"], ANSWER)
            result = attempt(inputResponses=answers, requestState=result["requestState"])
        assert result["resultType"] == "complete" and result["content"][0]["text"].count("Ada") == 2

        client.send_stateless(tool_call(2, "up__test_logging_tool"))
        assert text_of(client.receive()) == "logged"
        client.send_stateless(
            tool_call(3, "up__test_logging_tool", {f"{PREFIX}logLevel": "warning"})
        )
        assert client.receive()["params"]["level"] == "warning"
        assert text_of(client.receive()) == "logged"


def test_clients_may_use_the_same_ids_at_once(gateway):
    with Stdio(behind(gateway).start()) as one, Stdio(gateway) as other:
        for id in range(50):
            for name, client in (("one", one), ("other", other)):
                client.send(tool_call(id, "up__echo", name=name, n=id))
        for name, client in (("one", one), ("other", other)):
            replies = [client.response() for _ in range(50)]
            got = {reply["id"]: reply["result"]["structuredContent"] for reply in replies}
            assert got == {id: {"name": name, "n": id} for id in range(50)}


def test_a_parked_call_is_its_own_requests_and_serves_once(gateway):
    def attempt(tool="up__test_elicitation", path="/mcp", **more):
        message = request(1, "tools/call", name=tool, arguments={"message": "Name?"}, **more)
        return post(gateway, *stateless(message, {"elicitation": {}}), path=path)[1]

    behind(gateway).configure(endpoints={"other": {"tools": ["@up"]}})
    state = attempt()["result"]["requestState"]
    state = attempt(requestState=state, inputResponses={})["result"]["requestState"]
    retry = {"requestState": state, "inputResponses": {"question": ANSWER}}
    assert "error" in attempt("up__echo", **retry) and "error" in attempt(
        path="/mcp/other", **retry
    )
    assert "Ada" in text_of(attempt(**retry))
    assert "used up" in attempt(**retry)["error"]["message"]


def test_headers_must_repeat_the_arguments_that_a_schema_marks(gateway):
    assert behind(gateway).ok("up__regional", region="é")
    message, headers = stateless(tool_call(1, "up__regional", region="é"))
    assert "result" in post(gateway, message, headers | {"Mcp-Param-Region": "=?base64?w6k=?="})[1]
    for wrong in ({}, {"Mcp-Param-Region": "e"}):
        status, reply = post(gateway, message, headers | wrong)
        assert (status, reply["error"]["code"]) == (400, -32020)


def test_a_writing_tool_waits_for_the_owners_word(gateway):
    behind(gateway).configure(endpoints={"default": {"approve": True}})
    with Streamable(gateway, wait_seconds=60) as client:
        for action, outcome in (("cancel", True), ("confirm", False)):
            client.send(tool_call(1, "up__echo", n=1))
            job = until(lambda: re.search(r"(\w{8}):? +paused", gateway.cli("jobs").stdout))[1]
            assert gateway.cli("jobs", action, job).returncode in (0, 1)
            assert client.response()["result"].get("isError", False) == outcome


def test_only_the_client_that_was_asked_can_answer(gateway):
    with Streamable(behind(gateway)) as asked, Streamable(gateway) as other:
        asked.greet(elicitation={})
        other.greet(elicitation={})
        asked.send(tool_call(1, "up__test_elicitation", message="Name?"))
        response = {"jsonrpc": "2.0", "id": hear(asked, "elicitation/create")["id"]}
        other.send(response | {"result": {"action": "decline"}})
        asked.send(response | {"result": ANSWER})
        assert "Ada" in text_of(asked.response())


@pytest.mark.parametrize("wire", WIRES)
def test_cancelling_reaches_the_upstream_and_local_tools_go_on(gateway, wire):
    mark = behind(gateway).start().put("mark", "")
    with wire(gateway) as client:
        client.greet()
        client.send(tool_call(1, "up__hang", mark=str(mark)))
        until(mark.read_text)
        assert text_of(client.ask(tool_call(2, "cat", path="mark"))) == "began\n"
        client.send(notification("notifications/cancelled", requestId=1))
        until(lambda: "cancelled" in mark.read_text())
        assert client.ask(request(3, "ping"))["id"] == 3


def test_a_call_is_not_repeated_after_a_crash(gateway):
    mark = behind(gateway).start().put("mark", "")
    with Stdio(gateway) as client:
        client.send(tool_call(1, "up__hang", mark=str(mark)))
        until(mark.read_text)
        client.ask(request(2, "ping"))
        gateway.kill()
        assert "not repeated" in text_of(client.response())
    assert mark.read_text() == "began\n"


@pytest.mark.parametrize("era", ERAS)
def test_prompts_resources_and_completion(gateway, era):
    behind(gateway, era)
    name = "up__test_prompt_with_arguments"
    assert name in [prompt["name"] for prompt in gateway.rpc("prompts/list")["result"]["prompts"]]
    got = gateway.rpc("prompts/get", {"name": name, "arguments": {"arg1": "a", "arg2": "b"}})
    assert got["result"]["messages"][0]["content"]["text"] == "a and b"
    assert len(gateway.rpc("resources/list")["result"]["resources"]) == 3
    (template,) = gateway.rpc("resources/templates/list")["result"]["resourceTemplates"]
    read = request(1, "resources/read", uri="test://template/7/data")
    assert post(gateway, read)[1]["result"]["contents"][0]["text"] == "Data of 7"
    assert post(gateway, *stateless(read))[1]["result"]["cacheScope"] == "private"
    absent = request(1, "resources/read", uri="test://absent")
    assert post(gateway, absent)[1]["error"]["code"] == -32002
    assert post(gateway, *stateless(absent))[1]["error"]["code"] == -32602
    for ref, seen in (
        ({"type": "ref/prompt", "name": name}, name.removeprefix("up__")),
        ({"type": "ref/resource", "uri": template["uriTemplate"]}, template["uriTemplate"]),
    ):
        params = {"ref": ref, "argument": {"name": "id", "value": ""}}
        assert gateway.rpc("completion/complete", params)["result"]["completion"]["values"] == [
            seen
        ]


def test_an_endpoint_has_only_the_upstreams_that_it_lists(gateway):
    def ask(endpoint, method, **params):
        return gateway.rpc(method, params, path=f"/mcp/{endpoint}")

    lists = {
        "one": ["up__echo"],
        "whole": ["up__*"],
        "second": ["@files", "files__*"],
        "own": ["@files"],
    }
    behind(gateway).configure(
        upstreams={"files": fixture("stateless", include=["echo"])},
        endpoints={name: {"tools": tools} for name, tools in lists.items()},
    )
    assert gateway.ok("up__echo", endpoint="one", a=1) == '{"a": 1}'
    assert "error" in ask("one", "tools/call", name="up__say")
    assert "files__echo" not in json.dumps(ask("own", "tools/list"))
    assert ask("one", "resources/list")["error"]["code"] == -32601
    for endpoint, outcome in (("whole", "result"), ("second", "error"), ("one", "error")):
        assert outcome in ask(endpoint, "resources/read", uri="test://static-text")
        assert outcome in ask(endpoint, "prompts/get", name="up__test_simple_prompt")
    assert "up__" not in json.dumps(ask("second", "prompts/list"))


def test_an_upstreams_name_never_stands_for_a_local_tool(gateway):
    behind(gateway).put("a.txt", "text")
    assert gateway.ok("geselle__cat", path="a.txt") == "text"
    assert gateway.ok("mcp__geselle__up__test_simple_text") == "A simple text."
    for name in ("up__cat", "mcp__geselle__up__cat"):
        assert "error" in gateway.rpc("tools/call", {"name": name, "arguments": {"path": "a.txt"}})


def test_results_are_masked_and_capped(gateway):
    secret = 'open "sesame" é'
    behind(gateway).configure(limits={"output_bytes": 1000}).set_secrets(
        WORD=secret, PIN="12345678"
    )
    masked = say(
        gateway, content=[words(f"a\n{secret}")], structuredContent={secret: [12345678, 5]}
    )
    assert masked["content"] == [words("a\n[masked:WORD]")]
    assert masked["structuredContent"] == {"[masked:WORD]": ["[masked:PIN]", 5]}
    failure = {"name": "up__fail", "arguments": {"code": 7, "message": secret}}
    assert gateway.rpc("tools/call", failure)["error"] == {"code": 7, "message": "[masked:WORD]"}
    read = gateway.rpc("resources/read", {"uri": "test://template/12345678/data"})
    assert "12345678" not in json.dumps(read)

    image = {"type": "image", "data": "AAAA" * 5000, "mimeType": "image/png"}
    long = "x" * 5000
    cut = say(gateway, content=[words(long), image, words("b")], structuredContent={"all": long})
    first, kept, note = cut["content"]
    assert "[cut: 1000 of 5000" in first["text"] and kept == image and "1 more" in note["text"]
    assert len(cut["structuredContent"]["all"]) < 1100 and "isError" not in cut
    wide = say(gateway, content=[], structuredContent={"all": list(range(2000))}, isError=True)
    assert "structuredContent" not in wide and wide["isError"]
    assert "structured result" in wide["content"][0]["text"]
    assert gateway.ok("up__echo", all=list(range(2000)))
    assert gateway.refused("up__regional", all=list(range(2000)))


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("wire", WIRES)
def test_subscriptions_and_list_changes(gateway, wire, era):
    def touch():
        return json.loads(gateway.ok("up__touch", uri=WATCHED))

    assert behind(gateway, era).start() and not touch()
    with wire(gateway) as old, wire(gateway) as new:
        old.greet()
        assert old.ask(request(1, "resources/subscribe", uri=WATCHED))["result"] == {}
        wishes = {"promptsListChanged": True, "resourceSubscriptions": [WATCHED]}
        new.send_stateless(request("l", "subscriptions/listen", notifications=wishes))
        tag = {"_meta": {f"{PREFIX}subscriptionId": "l"}}
        assert new.receive()["params"] == tag | {"notifications": wishes}
        until(touch)
        assert hear(old, "notifications/resources/updated")["params"] == {"uri": WATCHED}
        assert new.receive()["params"] == tag | {"uri": WATCHED}

        gateway.ok("up__test_trigger_tool_change")
        hear(old, "notifications/tools/list_changed")
        assert "up__added_" in json.dumps(old.ask(request(2, "tools/list")))
        gateway.ok("up__test_trigger_prompt_change")
        assert new.receive()["method"] == "notifications/prompts/list_changed"
        old.ask(request(3, "resources/unsubscribe", uri=WATCHED))
        assert touch()
    until(lambda: not touch())


def test_a_stdio_clients_subscriptions_outlive_its_gateway(gateway):
    with Stdio(behind(gateway).start()) as client:
        client.greet()
        client.ask(request(1, "resources/subscribe", uri=WATCHED))
        gateway.kill()
        hear(client, "notifications/tools/list_changed")
        until(lambda: text_of(client.ask(tool_call(2, "up__touch", uri=WATCHED))) == "true")


def test_slaves_and_the_command_line_get_text(gateway, model):
    slaves = {"coder": {"tools": ["up__test_multiple_content_types"]}, "all": {"tools": ["*"]}}
    behind(gateway).configure(slaves=slaves)
    shown = "All:\n[image: image/png]\nin"
    model.play(calls("up__test_multiple_content_types"), says("Seen."), says("Nothing."))
    assert gateway.delegate("look").state == "done"
    assert model.requests[1]["messages"][-1]["content"] == shown
    gateway.delegate("look", slave_type="all")
    assert "up__" not in json.dumps(model.requests[2]["tools"])
    assert gateway.cli("call", "up__test_multiple_content_types").stdout == f"{shown}\n"
    assert gateway.cli("call", "up__echo", f'{{"n": {10**30},}}').stdout == f'{{"n": {10**30}}}\n'


def test_local_work_does_not_wait_for_an_upstream(gateway, model):
    mark = gateway.folder / "started"
    program = " ".join(fixture("handshake")["command"])
    gateway.configure(
        upstreams={"up": {"command": ["sh", "-c", f"touch {mark}; exec {program}"]}},
        slaves={"user": {"tools": ["up__test_simple_text"]}},
    ).put("a.txt", "text")
    model.play(says("done"), calls("up__test_simple_text"), says("done"))
    assert gateway.ok("mcp__geselle__cat", path="a.txt") == "text"
    assert gateway.delegate().state == "done"
    assert not mark.exists()
    assert gateway.delegate("use it", slave_type="user").state == "done"
    assert "A simple text." in model.said()


def test_a_tool_of_an_upstream_that_cannot_start_is_refused_with_the_cause(gateway):
    gateway.configure(upstreams={"dead": {"command": ["no-such-program"]}})
    gateway.configure(endpoints={"plain": {"tools": ["cat"]}})
    assert "no-such-program" in str(gateway.rpc("tools/call", {"name": "dead__x"})["error"])
    hidden = gateway.rpc("tools/call", {"name": "dead__x"}, path="/mcp/plain")["error"]
    assert "unknown tool" in hidden["message"]


def test_calls_that_wait_for_the_catalogue_count_once_towards_the_limit(gateway):
    go, program = gateway.folder / "go", " ".join(fixture("handshake")["command"])
    late = ["sh", "-c", f"until [ -e {go} ]; do sleep 0.01; done; exec {program}"]
    with Stdio(gateway.configure(upstreams={"up": {"command": late}}).start()) as client:
        for id in range(64):
            client.send(tool_call(id, "up__echo", n=id))
        client.send(tool_call("more", "up__echo"))
        assert "64 calls are waiting" in client.response()["error"]["message"]
        go.touch()
        results = [client.response()["result"] for _ in range(64)]
        assert [result for result in results if result.get("isError")] == []
