"""MCP's revisions, and what each transport does with good and bad messages."""

import base64
import json
import re

import pytest

from support.wire import (
    PREFIX,
    STATELESS,
    WIRES,
    Sse,
    Stdio,
    exchange,
    initialize,
    notification,
    post,
    request,
    stateless,
    text_of,
    tool_call,
)

HANDSHAKES = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
PING = request(1, "ping")


def fault(outcome):
    status, body = outcome
    return status, body["error"]["code"]


@pytest.mark.parametrize("wire", WIRES)
def test_every_revision_over_every_transport(gateway, wire):
    gateway.start().put("a.txt", 'é "quoted"\n')
    cat = tool_call("x", "cat", path="a.txt")
    with wire(gateway) as client:
        for version in HANDSHAKES:
            assert client.ask(initialize(version=version))["result"]["protocolVersion"] == version
        assert client.ask(initialize(version="1999"))["result"]["protocolVersion"] == HANDSHAKES[0]
        client.send(notification("notifications/initialized"))
        assert client.ask(PING) == {"jsonrpc": "2.0", "id": 1, "result": {}}
        plain = client.ask(cat)
        assert (plain["id"], text_of(plain)) == ("x", 'é "quoted"\n')
        assert "resultType" not in plain["result"]
        message, client.headers = stateless(cat)
        modern = client.ask(message)
        assert (modern["result"]["resultType"], text_of(modern)) == ("complete", text_of(plain))


def test_listing_follows_the_endpoint_and_states_effects(gateway):
    tools = {tool["name"]: tool for tool in gateway.rpc("tools/list")["result"]["tools"]}
    assert tools["cat"]["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert tools["write"]["annotations"]["destructiveHint"]
    assert not tools["write"]["annotations"]["readOnlyHint"]
    assert all(tool["inputSchema"]["type"] == "object" for tool in tools.values())
    narrow = gateway.rpc("tools/list", path="/mcp/delegate")["result"]["tools"]
    assert [tool["name"] for tool in narrow] == [
        "delegate_to_slave",
        "delegate_reading",
        "job_result",
        "job_control",
        "locate",
    ]
    assert fault(post(gateway, tool_call(1, "ls"), path="/mcp/delegate")) == (200, -32602)
    status, body = post(gateway, PING, path="/mcp/delgate")
    assert status == 404 and "did you mean 'delegate'" in body["error"]["message"]
    assert re.search(r"started with \d+ tools\n", gateway.log)


def test_catalogues_stay_small(gateway):
    (wiki := gateway.folder / "wiki").mkdir()
    gateway.configure(wiki={"dirs": [str(wiki)]})
    for endpoint, limit in (("default", 11000), ("delegate", 5500)):
        response = exchange(gateway, request(1, "tools/list"), path=f"/mcp/{endpoint}")
        with response, response.socket:
            assert 1000 < len(response.read()) < limit


def test_instructions_come_with_delegation(gateway):
    for message in ((initialize(),), stateless(request(1, "server/discover"))):
        assert "`check`" in post(gateway, *message)[1]["result"]["instructions"]
        assert "instructions" not in post(gateway, *message, path="/mcp/web")[1]["result"]


def test_bad_arguments_are_the_tools_error(gateway):
    assert "path" in gateway.refused("cat")
    for arguments in ([], "text", 3):
        _, body = post(gateway, request(1, "tools/call", name="cat", arguments=arguments))
        assert body["result"]["isError"]


def test_malformed_messages(gateway):
    cases = [
        (b"", 400, -32700),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping"', 400, -32700),
        (b'{"jsonrpc": "2.0", "id": "\xe9", "method": "ping"}', 400, -32700),
        (b"[" * 10_000, 400, -32700),
        (b"7", 400, -32600),
        ([], 400, -32600),
        ([PING] * 101, 400, -32600),
        (PING | {"jsonrpc": "1.0"}, 400, -32600),
        (PING | {"id": None}, 400, -32600),
        (PING | {"id": {}}, 400, -32600),
        (PING | {"method": 5}, 400, -32600),
        (PING | {"params": []}, 400, -32600),
        (request(1, "resources/list"), 200, -32601),
        (request(1, "tools/call"), 200, -32602),
    ]
    for message, *expected in cases:
        assert fault(post(gateway, message)) == tuple(expected), message
    assert fault(post(gateway, PING, {"MCP-Protocol-Version": "1999"})) == (400, -32022)
    assert fault(post(gateway, PING, path="/mcp?wait_seconds=soon")) == (400, -32600)
    assert post(gateway, b"\xef\xbb\xbf" + json.dumps(PING).encode() + b"\r\n")[0] == 200


def test_batches_and_messages_without_an_answer(gateway):
    notice = notification("notifications/initialized")
    _, replies = post(gateway, [PING, notice, 5, request(2, "ping")])
    assert [(reply["id"], "result" in reply) for reply in replies] == [
        (1, True),
        (None, False),
        (2, True),
    ]
    for silent in (notice, [notice], {"jsonrpc": "2.0", "id": 1, "result": {}}):
        assert post(gateway, silent) == (202, None)


def test_stateless_rules(gateway):
    found = post(gateway, *stateless(request(1, "server/discover")))[1]["result"]
    assert found["supportedVersions"] == [STATELESS, *HANDSHAKES]
    assert found["_meta"][f"{PREFIX}serverInfo"]["name"] == "geselle"
    listing = post(gateway, *stateless(request(1, "tools/list")))[1]["result"]
    assert {"tools", "ttlMs", "cacheScope"} <= listing.keys()

    message, headers = stateless(tool_call(1, "ls"))
    for name in headers:
        without = {key: value for key, value in headers.items() if key != name}
        assert fault(post(gateway, message, without)) == (400, -32020)
        assert fault(post(gateway, message, without | {name: "other"})) == (400, -32020)
    wrapped = {"Mcp-Name": f"=?base64?{base64.b64encode(b'ls').decode()}?="}
    for spelling in (wrapped, {"Mcp-Name": " ls "}):
        assert "result" in post(gateway, message, headers | spelling)[1]
    assert fault(post(gateway, tool_call(1, "ls"), headers)) == (400, -32602)
    assert fault(post(gateway, *stateless(PING))) == (404, -32601)
    status, body = post(gateway, *stateless(request(1, "tools/list"), version="2099-01-01"))
    assert (status, body["error"]["code"]) == (400, -32022)
    assert body["error"]["data"]["supported"] == found["supportedVersions"]


def test_no_request_needs_a_session(gateway):
    old = {"Mcp-Session-Id": "from-an-earlier-life"}
    assert "result" in post(gateway, tool_call(1, "ls"), old)[1]
    assert post(gateway, None, old, method="DELETE")[0] == 200
    assert "result" in post(gateway, tool_call(1, "ls"), old, path="/sse")[1]
    assert post(gateway, method="GET")[0] == 405
    for path in ("/mcp", "/sse"):
        with exchange(gateway, None, old, path, "GET") as stream, stream.socket:
            assert (stream.status, stream.readline()) == (200, b":\n")
    assert post(gateway, method="GET", path="/health")[1]["status"] == "ok"
    assert post(gateway, method="GET", path="/mcpx")[0] == 404


def test_legacy_stream_names_a_relative_address_that_keeps_the_wait(gateway):
    with Sse(gateway, wait_seconds=7) as client:
        assert re.fullmatch(r"/sse\?session_id=\w+&wait_seconds=7", client.address)
        assert fault(post(gateway, b"{", path=client.address)) == (400, -32700)


def test_size_limit(gateway):
    gateway.configure(limits={"request_bytes": 2000})
    fits = json.dumps(PING).encode().ljust(2000)
    assert post(gateway, fits)[0] == post(gateway, iter([fits]))[0] == 200
    for body in (fits + b" ", fits + b" " * 8_000_000, iter([fits, b" "])):
        status, reply = post(gateway, body)
        assert status == 413 and "limits.request_bytes" in reply["error"]["message"]
    with exchange(gateway, b"", {"Content-Length": str(10**12)}) as response, response.socket:
        assert response.status == 413
    with Stdio(gateway) as client:
        assert "limits.request_bytes" in client.ask(fits + b" " * 300_000)["error"]["message"]
        assert client.ask(fits)["result"] == {}


def test_stdio_takes_lines_as_people_send_them(gateway):
    lines = [json.dumps(request(id, "ping")) for id in (1, 2)]
    done = gateway.start().cli("stdio", input=f"\ufeff{lines[0]}\r\n\r\nnonsense\n{lines[1]}")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, None, 2]
    assert done.returncode == 0


@pytest.mark.parametrize("wire", WIRES)
def test_large_messages_arrive_whole(gateway, wire):
    content = "one line of many\n" * 30_000
    gateway.configure(limits={"output_bytes": 2 * len(content)}).start()
    with wire(gateway) as client:
        client.ask(tool_call(1, "write", path="big.txt", content=content))
        assert text_of(client.ask(tool_call(2, "cat", path="big.txt"))) == content
