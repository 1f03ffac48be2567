"""The official SDKs list tools and complete a delegation over every transport."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client

from support.gateway import BINARY, Result
from support.model import calls, says

TRANSPORTS = ["sse", "mcp", "stdio"]
DELEGATION = {"name": "delegate_to_slave", "arguments": {"task": "write the note"}}


@pytest.fixture(autouse=True)
def script(model):
    model.play(calls("write", path="note.txt", content="hello\n"), says("Written."))


def check_delegation(gateway, tools, receipt):
    assert {"delegate_to_slave", "job_result", "cat"} <= set(tools)
    assert Result(receipt, False).state == "done"
    assert (gateway.root / "note.txt").read_text() == "hello\n"


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("major", ["1", "2"])
def test_typescript_also_across_a_restart(gateway, major, transport):
    gateway.start().configure(listen=f"127.0.0.1:{gateway.port}")
    target = BINARY if transport == "stdio" else gateway.url(f"/{transport}")
    command = ["node", Path(__file__).with_name("client.mjs"), major, transport, target]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=gateway.env, cwd=gateway.root, **pipes) as client:

        def call(params):
            print(json.dumps(params), file=client.stdin, flush=True)
            return json.loads(client.stdout.readline())["content"][0]["text"]

        opening = json.loads(client.stdout.readline())
        check_delegation(gateway, opening["tools"], call(DELEGATION))
        if major == "2" and transport != "sse":
            assert opening["version"] == "2026-07-28"
        gateway.kill()
        gateway.start()
        if transport == "sse":
            # The SDKs reconnect without Last-Event-ID, so their old address leads to no stream.
            print(file=client.stdin)
        assert call({"name": "cat", "arguments": {"path": "note.txt"}}) == "hello\n"
    assert client.returncode == 0


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_python(gateway, mode, version, transport):
    servers = {
        "sse": sse_client(gateway.url("/sse")),
        "mcp": gateway.url("/mcp"),
        "stdio": StdioServerParameters(
            command=str(BINARY), args=["stdio"], env=gateway.env, cwd=gateway.root
        ),
    }

    async def converse():
        async with Client(servers[transport], mode=mode) as client:
            assert client.protocol_version == version
            return await client.list_tools(), await client.call_tool(**DELEGATION)

    listing, result = asyncio.run(converse())
    check_delegation(gateway, [tool.name for tool in listing.tools], result.content[0].text)
