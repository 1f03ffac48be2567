"""The gateway as a client of other MCP servers."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from support import other_server
from support.gateway import until
from support.model import calls, says
from support.other_server import OBJECT, PREFIX, STATELESS, Others
from support.wire import Stdio, Streamable, notification, request, text_of, tool_call

KINDS = [
    ("stdio", "handshake"),
    ("stdio", "stateless"),
    ("http", "handshake"),
    ("http", "stateless"),
    ("sse", "handshake"),
]
every_kind = pytest.mark.parametrize(("transport", "era"), KINDS)
TOKEN = "s3cret-t0ken-value"


@pytest.fixture
def others(gateway):
    with Others(gateway.folder) as made:
        yield made
        gateway.stop()


def listed(gateway):
    tools = gateway.rpc("tools/list")["result"]["tools"]
    return {tool["name"]: tool for tool in tools}


def offered(gateway):
    return [name for name in listed(gateway) if "__" in name]


def about(gateway):
    return json.loads(gateway.ok("up__about"))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def begin(gateway, tool, **arguments):
    return gateway.send("tools/call", {"name": tool, "arguments": arguments})


@every_kind
def test_lists_and_calls(gateway, others, transport, era):
    gateway.configure(upstreams={"up": others.entry(transport, era=era, page=4)})
    assert offered(gateway) == [f"up__{name}" for name in other_server.TOOLS]

    def echo(number):
        return json.loads(gateway.ok("up__echo", number=number))

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(echo, range(40)))
    assert [call["params"]["arguments"]["number"] for call in seen] == list(range(40))
    assert len({call["id"] for call in seen}) == 40
    assert seen[0]["params"]["name"] == "echo"
    version = seen[0]["params"].get("_meta", {}).get(PREFIX + "protocolVersion")
    assert version == (STATELESS if era == "stateless" else None)
    assert len(others.got("initialize")) == (era == "handshake")

    gateway.ok("up__grow")
    until(lambda: "up__grown" in offered(gateway))


@every_kind
def test_cancelling_reaches_the_upstream(gateway, others, transport, era):
    gateway.configure(upstreams={"up": others.entry(transport, era=era)})
    with Streamable(gateway) as client:
        client.send_stateless(tool_call(1, "up__hang"))
        (call,) = until(lambda: others.got("tools/call"))
    if (transport, era) == ("http", "stateless"):
        until(lambda: others.last.hang_ups)
    else:
        (notice,) = until(lambda: others.got("notifications/cancelled"))
        assert notice["params"]["requestId"] == call["id"]
    assert gateway.ok("up__echo")


def answer_question(client, content):
    while (message := client.receive()).get("method") != "elicitation/create":
        assert "method" in message, message
    client.send({"jsonrpc": "2.0", "id": message["id"], "result": content})


@every_kind
def test_questions_and_updates(gateway, others, transport, era):
    gateway.configure(upstreams={"up": others.entry(transport, era=era)})
    listed(gateway)
    with Stdio(gateway) as client:
        client.greet(elicitation={})
        client.send(tool_call(1, "up__ask"))
        answer_question(client, {"action": "decline"})
        assert json.loads(text_of(client.response())) == {"action": "decline"}

        assert client.ask(request(2, "resources/subscribe", uri="note://a"))["result"] == {}
        subscribing = "subscriptions/listen" if era == "stateless" else "resources/subscribe"
        until(lambda: "note://a" in str(others.got(subscribing)))
        if transport == "stdio":
            before = len(others.got(subscribing))
            gateway.refused("up__die")
            until(lambda: len(others.got(subscribing)) > before)
        gateway.ok("up__touch")
        assert client.receive()["params"]["uri"] == "note://a"


def test_equal_ids_get_their_own_replies(gateway, others):
    gateway.configure(upstreams={"up": others.entry()})
    listed(gateway)
    with Stdio(gateway) as first, Stdio(gateway) as second:
        first.greet(elicitation={})
        first.send(tool_call(7, "up__ask"))
        question = first.receive()
        reply = second.ask(tool_call(7, "up__echo", who="second"))
        assert reply["id"] == 7 and '"second"' in text_of(reply)
        first.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "cancel"}})
        reply = first.response()
        assert reply["id"] == 7 and "cancel" in text_of(reply)


def test_a_question_goes_to_no_other_client(gateway, others):
    gateway.configure(upstreams={"up": others.entry()})
    listed(gateway)
    with Stdio(gateway) as asker, Stdio(gateway) as bystander:
        asker.greet(elicitation={})
        bystander.greet(elicitation={})
        asker.send(tool_call(1, "up__ask", after=2))
        until(lambda: others.got("tools/call"))
        assert text_of(
            bystander.ask(tool_call(1, "up__steps", {"progressToken": 1}, count=1, pause=0.5))
        )
        answer_question(asker, {"action": "cancel"})
        assert "cancel" in text_of(asker.response())

        asker.send(tool_call(2, "up__ask", after=4))
        bystander.send(tool_call(2, "up__hang"))
        assert "no one client" in text_of(asker.receive())
        assert bystander.inbox.empty()
        bystander.send(notification("notifications/cancelled", requestId=2))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_progress_keeps_a_call_alive_and_silence_ends_it(gateway, others, transport):
    gateway.configure(upstreams={"up": others.entry(transport) | {"timeout_seconds": 2}})
    with ThreadPoolExecutor() as pool:
        listed(gateway)
        silent = pool.submit(gateway.refused, "up__hang")
        params = {"name": "up__steps", "arguments": {"count": 25, "pause": 0.1}}
        reply = gateway.rpc("tools/call", params | {"_meta": {"progressToken": "mine"}})
        assert reply["result"]["content"][0]["text"] == "steps done"
        assert "timeout_seconds" in silent.result()
    until(lambda: others.got("notifications/cancelled"))


def test_progress_keeps_a_slaves_call_alive(gateway, model, others):
    gateway.configure(
        upstreams={"up": others.entry() | {"timeout_seconds": 2}},
        slaves={"general": {"tools": ["@up"]}},
    )
    model.play(calls("up__steps", count=30, pause=0.1), says("Done."))
    assert gateway.delegate(slave_type="general").state == "done"
    assert "steps done" in model.last_message()


def test_values_pass_verbatim_and_broken_replies_end_the_call(gateway, others):
    gateway.configure(upstreams={"up": others.entry() | {"message_bytes": 300_000}})
    exact = '{"content":[],"structuredContent":{"n":123456789012345678901234567890,"x":1.10}}'
    assert b'890,"x":1.10}' in begin(gateway, "up__raw", result=exact).getresponse().read()
    assert "not valid JSON-RPC" in gateway.refused("up__raw", result='{"content":NaN}')
    assert "not valid JSON-RPC" in gateway.refused("up__raw", result="[]")
    assert "message_bytes" in gateway.refused("up__raw", result="1", times=400_000)
    assert gateway.ok("up__echo", filler="x" * 200_000)


@pytest.mark.parametrize("quirk", ["ignores", "dies_of"])
def test_a_server_that_cannot_bear_discovery(gateway, others, quirk):
    gateway.configure(upstreams={"up": others.entry(**{quirk: ["server/discover"]})})
    assert gateway.ok("up__echo")


def test_names_and_filters(gateway, others):
    tools = [
        {"name": name, "inputSchema": OBJECT} for name in ["a b", "größe", "x" * 80, "cat", "z"]
    ]
    entry = others.entry("http", tools=tools)
    gateway.configure(
        upstreams={
            "all": entry,
            "some": entry | {"include": ["a*", "cat", "z"], "exclude": ["z"]},
            "bare": entry | {"prefix": False, "include": ["z", "cat"]},
            "off": entry | {"enabled": False},
        }
    )
    names = offered(gateway)
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in names)
    assert names[5:] == ["some__a_b", "some__cat"]
    assert [gateway.ok(name) for name in names[:5]] == [f"{tool['name']} done" for tool in tools]
    assert gateway.ok("z") == "z done"
    gateway.put("note", "ours")
    assert gateway.ok("cat", path="note") == "ours"


def test_malformed_tools_are_repaired_or_dropped(gateway, others):
    valid = {
        "$defs": {"a/b": {"type": ["string", "null"], "pattern": "^\\u00e4+$"}},
        "type": "object",
        "properties": {"required": {"$ref": "#/$defs/a~1b"}, "type": {"items": True, "x-y": None}},
        "additionalProperties": False,
    }
    sloppy = {
        "properties": {"a": "int", "b": {"type": "String", "required": True}, "c": {"$ref": "#/x"}},
        "required": ["a", 1],
    }
    deep = OBJECT
    for _ in range(40):
        deep = {"type": "object", "properties": {"a": deep}}
    tools = [
        {"name": "valid", "title": "T", "inputSchema": valid, "outputSchema": valid},
        {"name": "absent", "description": None, "annotations": {"readOnlyHint": "yes"}},
        {"name": "php", "inputSchema": {"type": "object", "properties": []}},
        {"name": "twice", "inputSchema": json.dumps(OBJECT)},
        {"name": "sloppy", "inputSchema": sloppy, "outputSchema": {"type": "array"}},
        {"name": "string", "inputSchema": {"type": "string"}},
        {"name": "deep", "inputSchema": deep},
        {"name": "valid"},
        {"inputSchema": OBJECT},
        "nonsense",
    ]
    gateway.configure(upstreams={"up": others.entry(tools=tools)})
    got = {name[4:]: tool for name, tool in listed(gateway).items() if "__" in name}
    assert list(got) == ["valid", "absent", "php", "twice", "sloppy"]
    assert got["valid"] == tools[0] | {"name": "up__valid"}
    empty = {"type": "object", "properties": {}}
    assert got["absent"] == {"name": "up__absent", "annotations": {}, "inputSchema": empty}
    assert got["php"]["inputSchema"] == empty
    assert got["twice"]["inputSchema"] == OBJECT
    mended = {"a": {"type": "integer"}, "b": {"type": "string"}, "c": {}}
    assert got["sloppy"] == {
        "name": "up__sloppy",
        "inputSchema": {"type": "object", "properties": mended, "required": ["a"]},
    }
    assert "tool 'string' was dropped" in gateway.log
    assert "tool 'sloppy' was repaired" in gateway.log


def test_without_upstreams_nothing_is_kept(gateway, others):
    def has_connector():
        for name in Path(f"/proc/{gateway.process.pid}/task").glob("*/comm"):
            with suppress(OSError):
                if name.read_text() == "connector\n":
                    return True
        return False

    assert not offered(gateway)
    assert not has_connector()
    assert not (gateway.state / "upstreams").exists()
    gateway.configure(upstreams={"up": others.entry()})
    assert offered(gateway) and has_connector()


def test_a_child_starts_on_demand_and_its_catalogue_outlives_it(gateway, others):
    script = shutil.copy(other_server.__file__, gateway.config_file.with_name("server.py"))
    command = others.entry()["command"]
    gateway.configure(upstreams={"up": {"command": [*command[:2], "server.py", command[3]]}})
    gateway.put("note", "local")
    assert gateway.ok("cat", path="note") == "local"
    assert not others.got("initialize")
    assert "up__echo" in offered(gateway)
    first = about(gateway)
    assert first["cwd"] == str(gateway.config_file.parent)
    gateway.configure(limits={"max_rounds": 7})
    assert about(gateway)["pid"] == first["pid"]
    gateway.stop()
    assert not is_alive(first["pid"])

    assert "up__echo" in offered(gateway)
    assert len(others.got("initialize")) == 1
    assert about(gateway)["pid"] != first["pid"]
    gateway.stop()

    script.write_text(script.read_text().replace('"flood"]', '"flood", "edited"]'))
    assert "up__edited" in offered(gateway)
    gateway.stop()
    (gateway.state / "upstreams/up.json").write_text('{"tools": [')
    assert "up__edited" in offered(gateway)
    last = about(gateway)["pid"]
    gateway.configure(upstreams=None)
    assert not offered(gateway)
    until(lambda: not is_alive(last))


def test_a_child_that_dies_is_restarted_with_back_off(gateway, others):
    gateway.configure(upstreams={"up": others.entry()})
    first = about(gateway)["pid"]
    waiting = begin(gateway, "up__hang")
    until(lambda: len(others.got("tools/call")) == 2)
    assert "exited with status 3; it wrote: last words" in gateway.refused("up__die")
    assert b"exited with status 3" in waiting.getresponse().read()
    assert about(gateway)["pid"] != first
    until(lambda: "not started again for" in gateway.refused("up__die"))
    starts = len(others.got("initialize"))
    assert "not started again for" in gateway.refused("up__echo")
    assert len(others.got("initialize")) == starts


def test_a_frozen_child_is_replaced(gateway, others):
    gateway.configure(upstreams={"up": others.entry() | {"timeout_seconds": 1}})
    first = about(gateway)["pid"]
    assert "no reply" in gateway.refused("up__freeze")
    until(lambda: not is_alive(first))
    assert about(gateway)["pid"] != first


@pytest.mark.parametrize("starter", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["bare", "wrapped"])
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_stubborn_child_ends_with_the_gateway(gateway, others, ending, starter):
    gateway.configure(
        upstreams={"up": {"command": starter + others.entry(stubborn=True)["command"]}}
    )
    pid = about(gateway)["pid"]
    getattr(gateway, ending)()
    until(lambda: not is_alive(pid))


def test_a_program_that_cannot_run_is_named(gateway):
    script = gateway.config_file.with_name("server")
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    gateway.configure(upstreams={"up": {"command": [str(script)]}})
    error = gateway.rpc("tools/call", {"name": "up__echo"})["error"]
    assert f"cannot run '{script}': No such file" in error["message"]
    until(lambda: subprocess.run(["pgrep", "--parent", str(gateway.process.pid)]).returncode == 1)


def test_bad_upstreams_leave_the_others_alone(gateway, others):
    mute = {"command": ["sh", "-c", "echo sign in at https://example.org/login >&2; exec sleep 99"]}
    broken = {"mute": mute | {"start_seconds": 1}, "absent": {"command": ["no-such-program"]}}
    broken |= {"yes": {"command": ["yes"], "start_seconds": 1}, "new": others.entry(version="2099")}
    gateway.configure(upstreams=broken | {"up": others.entry(), "good": others.entry()})
    assert {name.split("__")[0] for name in offered(gateway)} == {"up", "good"}
    for cause in ["example.org/login", "no program 'no-such-program'", "version '2099'"]:
        until(lambda cause=cause: cause in gateway.log)
    flood = begin(gateway, "up__flood", line=other_server.notice("message", level="info") + "\n")
    until(lambda: others.got("tools/call"))
    gateway.put("note", "local")
    for _ in range(20):
        assert gateway.ok("cat", path="note") == "local"
        assert gateway.ok("good__echo")
    flood.close()


def test_a_child_gets_only_what_is_named(gateway, others):
    gateway.set_secrets(MINE=TOKEN, OTHER="another-secret")
    gateway.env |= {
        "AWS_KEY": "ambient",
        "DISPLAY": ":0",
        "LANG": "C.UTF-8",
        "SHELL_ONE": "from-shell",
    }
    gateway.env["PATH"] = f"{gateway.root}/bin:.:{gateway.env['PATH']}"
    named = {"env": {"A": "MINE", "B": "SHELL_ONE"}, "plain_env": {"MODE": "fast"}}
    gateway.configure(upstreams={"up": others.entry() | named})
    env = about(gateway)["env"]
    assert set(env) == {"HOME", "PATH", "LANG", "BROWSER", "A", "B", "MODE"}
    assert (env["A"], env["B"], env["MODE"]) == ("[masked:MINE]", "[masked:SHELL_ONE]", "fast")
    assert env["PATH"].split(":") == list(dict.fromkeys(os.environ["PATH"].split(":")))


def test_programs_in_a_writable_root_are_refused(gateway, others):
    options = others.entry()["command"][-1]
    script = gateway.put("server.py", Path(other_server.__file__).read_text())
    program = gateway.put("run", f'#!/bin/sh\nexec {sys.executable} {other_server.__file__} "$1"')
    program.chmod(0o755)
    (gateway.folder / "inward.py").symlink_to(script)
    (gateway.root / "outward.py").symlink_to(other_server.__file__)
    (gateway.folder / "detour.py").symlink_to(gateway.root / "outward.py")
    outside = gateway.folder / "outside"
    outside.write_text(f"#!{program}\n")
    outside.chmod(0o755)
    commands = {
        "interpreter": [str(outside)],
        "moved": ["sh", "-c", f"cd {gateway.root} && exec {sys.executable} -m server"],
        "option": ["env", "uv", "run", "--from", "git+x://y", f"--directory={gateway.root}", "x"],
        "program": [str(program)],
        "script": [sys.executable, "-S", str(script)],
        "relative": [sys.executable, "../../../work/server.py"],
        "inward": [sys.executable, str(gateway.folder / "inward.py")],
        "outward": [sys.executable, str(gateway.root / "outward.py")],
        "detour": [sys.executable, str(gateway.folder / "detour.py")],
        "shell": ["sh", "-c", f'exec {sys.executable} {script} "$0"'],
        "folder": [sys.executable, "-S", str(gateway.root)],
    }
    upstreams = {name: {"command": [*command, options]} for name, command in commands.items()}
    data = ["run", "-v", f"{gateway.root}:/w", "--project", str(gateway.root)]
    data += [str(gateway.put("data.db", ""))]
    gateway.configure(upstreams=upstreams | {"up": {"command": others.entry()["command"] + data}})
    assert {name.split("__")[0] for name in offered(gateway)} == {"up"}
    for name in commands:
        assert re.search(f"upstream '{name}': .* lies in the writable root", gateway.log)

    gateway.stop()
    gateway.configure(roots=[], read_roots=[str(gateway.root)], upstreams=None)
    gateway.configure(upstreams={"script": upstreams["script"]})
    assert gateway.ok("script__echo")
    gateway.stop()
    result = gateway.cli("call", "script__echo")
    assert result.returncode == 1 and "writable root" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({}, "either 'command' or 'url'"),
        ({"url": "example.org"}, "no http address"),
        ({"url": "http://127.0.0.1:1", "headers": {"Authorization": f"Bearer {TOKEN}"}}, "secret"),
        ({"command": ["x"], "headers": {}}, "use 'env'"),
    ],
)
def test_bad_settings(gateway, entry, cause):
    result = gateway.configure(upstreams={"up": entry}).cli("serve")
    assert result.returncode and cause in result.stderr and TOKEN not in result.stderr


def test_headers_and_kept_connections(gateway, others):
    marked = {"type": "object", "properties": {"at": {"type": "string", "x-mcp-header": "At"}}}
    invalid = {"type": "object", "properties": {"n": {"type": "number", "x-mcp-header": "N"}}}
    tools = [{"name": "marked", "inputSchema": marked}, {"name": "bad", "inputSchema": invalid}]
    headers = {"headers": {"Authorization": "MINE"}, "plain_headers": {"X-Team": "blue"}}
    gateway.set_secrets(MINE=TOKEN)
    gateway.configure(
        upstreams={"up": others.entry("http", era="stateless", tools=tools) | headers}
    )
    assert offered(gateway) == ["up__marked"]
    for _ in range(20):
        gateway.ok("up__marked", at="a\r\nb")
    posts = [sent for sent in others.last.requests if sent[2]["Mcp-Name"] == "marked"]
    sent = posts[-1][2]
    assert (sent["Authorization"], sent["X-Team"]) == (f"Bearer {TOKEN}", "blue")
    assert (sent["Mcp-Method"], sent["Mcp-Param-At"]) == ("tools/call", "=?base64?YQ0KYg==?=")
    assert len({address for *_, address in posts}) < len(posts) == 20


def test_http_errors_are_reported_and_nothing_is_sent_twice(gateway, others):
    elsewhere = others.entry("http")["url"]
    gateway.configure(upstreams={"up": others.entry("http")})
    assert gateway.ok("up__echo")
    challenge = 'Bearer resource_metadata="https://example.org/auth"'
    for verdict, cause in [
        ((500, "out of order"), "HTTP 500: out of order"),
        ((401, "", {"WWW-Authenticate": challenge}), "https://example.org/auth"),
        ((307, "", {"Location": elsewhere}), elsewhere),
        ((200, "<html>"), "without an MCP reply"),
        ("drop", "check that it runs"),
    ]:
        before = len(others.last.requests)
        others.last.gate = lambda _, verdict=verdict: verdict
        assert cause in gateway.refused("up__echo")
        assert len(others.last.requests) == before + 1
        others.last.gate = lambda _: None
        assert gateway.ok("up__echo")
    assert not others.servers[0].requests
    others.last.gate = lambda asked: asked.path == "/mcp" and (307, "", {"Location": "/mcp/"})
    assert gateway.ok("up__echo")


def test_an_authorisation_address_is_only_shown(gateway, others):
    opened = gateway.folder / "opened"
    opener = gateway.folder / "xdg-open"
    opener.write_text(f"#!/bin/sh\ntouch {opened}")
    opener.chmod(0o755)
    gateway.env |= {"PATH": f"{gateway.folder}:{gateway.env['PATH']}", "BROWSER": str(opener)}
    gateway.configure(upstreams={"up": others.entry("http")})
    address = f"a:$(touch {opened})"
    challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{address}"'}
    others.last.gate = lambda _: (401, "", challenge)
    assert not offered(gateway)
    assert address in gateway.log and address in gateway.cli("doctor").stdout
    others.last.gate = lambda _: None
    gateway.ok("reload_modules")
    assert gateway.ok("up__echo")
    assert not opened.exists()


def test_an_expired_session_is_renewed_and_the_last_one_ended(gateway, others):
    gateway.configure(upstreams={"up": others.entry("http")})
    assert gateway.ok("up__echo")
    others.last.session = "second"
    assert gateway.ok("up__echo")
    assert (len(others.got("initialize")), len(others.got("tools/call"))) == (2, 2)
    gateway.stop()
    # A refresh that the stop cut short may be recorded later, since it has another connection.
    [headers] = [request[2] for request in others.last.requests if request[0] == "DELETE"]
    assert headers["Mcp-Session-Id"] == "second"
    assert headers["MCP-Protocol-Version"] == "2025-06-18"


def refuse_as_json(asked, status, message, code=-32602):
    error = {"code": code, "message": message}
    return status, json.dumps({"id": json.loads(asked.line).get("id"), "error": error})


@pytest.mark.parametrize("status", [400, 404])
@pytest.mark.parametrize("form", ["text", "reply", "reply of a server without ping"])
def test_a_bad_request_is_not_taken_for_an_expired_session(gateway, others, status, form):
    def gate(asked):
        line, complaint = getattr(asked, "line", ""), "missing argument: session_title"
        if "tools/call" in line:
            posts.append(line)
            if form == "text":
                return status, complaint
            return refuse_as_json(asked, status, complaint)
        return "ping" in line and "ping" in form and refuse_as_json(asked, status, "no", -32601)

    posts = []
    gateway.configure(upstreams={"up": others.entry("http")})
    others.last.gate = gate
    reply = gateway.rpc("tools/call", {"name": "up__echo"})
    assert "missing argument: session_title" in json.dumps(reply)
    assert (len(posts), len(others.got("initialize"))) == (1, 1)


def test_a_session_may_expire_with_400_in_any_words(gateway, others):
    gateway.configure(upstreams={"up": others.entry("http")})
    assert gateway.ok("up__echo")
    others.last.session = "second"
    others.last.gate = lambda asked: (
        asked.command == "POST"
        and asked.headers.get("Mcp-Session-Id") == "first"
        and refuse_as_json(asked, 400, "Server not initialized", -32000)
    )
    assert gateway.ok("up__echo")
    assert (len(others.got("initialize")), len(others.got("tools/call"))) == (2, 2)


def test_legacy_sse_posts_only_to_its_own_host(gateway, others):
    elsewhere = others.entry("http")["url"]
    gateway.configure(upstreams={"up": others.entry("sse")})
    others.last.endpoint = elsewhere
    assert not offered(gateway)
    assert "another host" in gateway.log
    assert not others.servers[0].requests


def test_local_only(gateway, others):
    far = {"url": "http://far.invalid/mcp"}
    gateway.configure(local_only=True, upstreams={"far": far, "up": others.entry("http")})
    assert gateway.ok("up__echo")
    assert "upstream 'far'" not in gateway.log
    refusal = Session(gateway).refused("add", name="far", **far)
    assert "local_only" in refusal


class Session:
    def __init__(self, gateway):
        self.gateway = gateway
        self.id = gateway.ok("session_open", endpoint="team").split()[1]

    def ok(self, action, **more):
        return self.gateway.ok("upstream", endpoint="team", session=self.id, action=action, **more)

    def refused(self, action, **more):
        return self.gateway.refused(
            "upstream", endpoint="team", session=self.id, action=action, **more
        )


def test_a_session_has_connections_of_its_own(gateway, others):
    url = others.entry("http")["url"]
    gateway.set_secrets(MINE=TOKEN)
    mine, yours = Session(gateway), Session(gateway)
    assert "web.allow_hosts" in mine.refused("add", name="x", url=url)
    assert not others.last.requests
    gateway.configure(web={"allow_hosts": [others.last.host]})
    assert "secret" in mine.refused("add", name="x", url=f"{url}?key={TOKEN}")
    assert mine.ok("add", name="x", url=url).startswith("added x: 11 tools\necho()")
    assert "remove it" in mine.refused("add", name="x", url=url)
    assert '{"a":[1]}' in mine.ok("call", name="x", tool="echo", arguments={"a": [1]})
    assert "secret" in mine.refused("call", name="x", tool="echo", arguments={"a": TOKEN})
    assert "nobody can be asked" in mine.ok("call", name="x", tool="ask")
    assert "'echo'" in mine.refused("call", name="x", tool="eco")
    assert json.loads(mine.ok("list", name="x", tool="echo"))["inputSchema"] == OBJECT

    assert not offered(gateway)
    assert yours.ok("list") == "this session has no connections"
    assert "no connection 'x'" in yours.refused("call", name="x", tool="echo")
    assert "no connection 'x'" in yours.refused("remove", name="x")
    yours.ok("add", name="x", url=url)
    yours.ok("remove", name="x")
    assert mine.ok("list").startswith("x: ready, 11 tools")
    for number in range(7):
        mine.ok("add", name=f"n{number}", url=url)
    assert "8 connections" in mine.refused("add", name="more", url=url)
    mine.id = "nobody"
    assert "nobody" in mine.refused("list")


def test_a_sessions_call_waits_for_approval(gateway, others):
    url = others.entry("http")["url"]
    gateway.configure(
        web={"allow_hosts": [others.last.host]}, endpoints={"team": {"approve": True}}
    )
    session = Session(gateway)
    session.ok("add", name="x", url=url)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(session.ok, "call", name="x", tool="echo", arguments={"a": 1})
        asking = r"job (\w+): paused.*\n.*call echo of the session's connection 'x'"
        job = until(lambda: re.search(asking, gateway.cli("jobs").stdout))[1]
        assert not others.got("tools/call")
        assert gateway.cli("jobs", "confirm", job, "yes").returncode == 0
        assert '{"a":1}' in reply.result()


def test_only_a_local_caller_adds_a_command(gateway, others):
    session, command = Session(gateway), others.entry()["command"]
    assert "geselle stdio" in session.refused("add", name="x", command=command)
    assert not others.got("initialize")

    def add(command):
        arguments = {"session": session.id, "action": "add", "name": "x", "command": command}
        with Stdio(gateway, arguments=["--endpoint", "team"]) as client:
            return text_of(client.ask(tool_call(1, "upstream", **arguments)))

    assert "writable root" in add([sys.executable, str(gateway.put("mine.py", ""))])
    assert "added x" in add(command)
    pid = json.loads(session.ok("call", name="x", tool="about"))["pid"]
    session.ok("remove", name="x")
    until(lambda: not is_alive(pid))


def test_the_gateway_lends_no_caller_its_account(gateway):
    url = gateway.url()
    gateway.configure(web={"allow_hosts": [url]})
    assert "HTTP 401" in Session(gateway).refused("add", name="me", url=url)
    assert "HTTP 401" in gateway.refused("web_fetch", endpoint="web", url=gateway.url("/api/jobs"))
    gateway.configure(upstreams={"me": {"url": url, "include": ["*cat"]}})
    until(lambda: offered(gateway) and "from this gateway itself" in gateway.log)
    assert offered(gateway) == ["me__cat", "me__me__cat"]


@pytest.mark.parametrize("chatter", ["working... ", '\r[1/3] {"a": "\\"}', '\x1b[2K{ 50% "ü'])
def test_a_reply_is_found_behind_output_without_a_line_end(gateway, others, chatter):
    gateway.configure(upstreams={"up": others.entry(chatter=chatter) | {"start_seconds": 5}})
    tricky = '}{ \\" \\\\'
    assert json.loads(gateway.ok("up__echo", text=tricky))["params"]["arguments"]["text"] == tricky
