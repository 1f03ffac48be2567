"""Real servers behind the gateway: our examples, and the protocol's reference servers."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.gateway import PROJECT, until

HERE = Path(__file__).parent
PYTHON = [sys.executable, str(PROJECT / "examples/python-server/server.py")]
PHP = ["php", str(PROJECT / "examples/php-server/server.php")]
SERVE = "import runpy, sys; runpy.run_path(sys.argv[1])['server'].run(sys.argv[2], port=0)"


@pytest.fixture(params=["php", "stdio", "streamable-http", "sse"])
def example(request):
    """The settings for PHP's server, or for Python's on one of the transports."""
    if request.param in ("php", "stdio"):
        yield {"command": PHP if request.param == "php" else PYTHON}
        return
    command = [sys.executable, "-c", SERVE, PYTHON[1], request.param]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://\S+", line) for line in server.stderr)))
            yield {"url": address[0] + ("/sse" if request.param == "sse" else "/mcp")}
        finally:
            server.kill()


def npm_server(name, *arguments):
    node = shutil.which("node", path=HERE / ".node/bin") or "node"
    return {"command": [node, str(HERE / f"node_modules/.bin/mcp-server-{name}"), *arguments]}


def until_listed(gateway, name):
    """The tools by name. On a loaded machine a server may start too slowly for the first list."""

    def look():
        tools = {tool["name"]: tool for tool in gateway.rpc("tools/list")["result"]["tools"]}
        return name in tools and tools

    return until(look, 60)


def with_progress(gateway, tool, **arguments):
    """The progress notifications of a call, and its result."""
    params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": "mine"}}
    body = gateway.send("tools/call", params).getresponse().read().decode()
    *notices, reply = map(json.loads, re.findall(r"^(?:data: ?)?(\{.+)$", body, re.MULTILINE))
    steps = [notice["params"] for notice in notices if notice["method"].endswith("progress")]
    assert all(step["progressToken"] == "mine" for step in steps)
    return [(step["progress"], step["total"]) for step in steps if "total" in step], reply["result"]


@pytest.mark.parametrize("protocol", ["auto", "handshake"])
def test_the_examples_keep_one_contract(gateway, example, protocol):
    gateway.configure(upstreams={"notes": example | {"protocol": protocol}})
    kept = until_listed(gateway, "notes__recall")
    assert kept["notes__remember"]["inputSchema"]["required"] == ["title", "text"]
    assert kept["notes__recall"]["annotations"]["readOnlyHint"]
    text = 'Grüße,\n"world" 😀'
    assert gateway.ok("notes__remember", title="a", text=text) == "kept 'a'"
    assert gateway.ok("notes__remember", title="b", text="x " * 100_000) == "kept 'b'"
    assert gateway.ok("notes__recall", title="a") == text
    assert "there is no note 'c'" in gateway.refused("notes__recall", title="c")
    assert "title" in gateway.refused("notes__recall")
    steps, result = with_progress(gateway, "notes__count_words")
    assert steps == [(1, 2), (2, 2)]
    assert result["structuredContent"] == {"a": 3, "b": 100_000}
    assert gateway.cli("call", "notes__recall", '{"title": "a"}').stdout.strip() == text
    assert "upstream 'notes'" not in gateway.log


def test_server_everything(gateway):
    gateway.configure(upstreams={"all": npm_server("everything", "stdio")})
    until_listed(gateway, "all__echo")
    assert gateway.ok("all__echo", message="hi") == "Echo: hi"
    steps, _ = with_progress(gateway, "all__trigger-long-running-operation", duration=0.2, steps=2)
    assert steps == [(1, 2), (2, 2)]
    _, result = with_progress(gateway, "all__get-tiny-image")
    assert "image" in [block["type"] for block in result["content"]]

    def ask(method, **params):
        return gateway.rpc(method, params)["result"]

    assert ask("resources/read", uri=ask("resources/list")["resources"][0]["uri"])["contents"]
    template = ask("resources/templates/list")["resourceTemplates"][0]["uriTemplate"]
    assert ask("resources/read", uri=re.sub(r"\{.*\}", "1", template))["contents"]
    assert "Ulm" in str(ask("prompts/get", name="all__args-prompt", arguments={"city": "Ulm"}))
    prompt = {"type": "ref/prompt", "name": "all__completable-prompt"}
    completed = ask(
        "completion/complete", ref=prompt, argument={"name": "department", "value": "E"}
    )
    assert completed["completion"]["values"] == ["Engineering"]
    assert "repaired" not in gateway.log


def test_server_filesystem(gateway):
    gateway.configure(upstreams={"fs": npm_server("filesystem", str(gateway.root))})
    until_listed(gateway, "fs__write_file")
    gateway.ok("fs__write_file", path=str(gateway.root / "a.txt"), content="written")
    assert gateway.ok("cat", path="a.txt") == "written"
    assert gateway.ok("fs__read_text_file", path=str(gateway.root / "a.txt")) == "written"
    assert "denied" in gateway.refused("fs__read_text_file", path=str(gateway.log_file))
    assert "upstream 'fs'" not in gateway.log
