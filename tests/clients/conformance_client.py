"""What the conformance suite runs as its client: the gateway, with the suite's server upstream."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.gateway import BINARY, Gateway

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
CAPABILITIES = {"elicitation": {}, "sampling": {}, "roots": {}}


class Client:
    """Accepts every form as it comes. Filling in its defaults is the part of whoever shows it."""

    def __init__(self, process):
        self.process, self.ids = process, itertools.count(1)

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.send(id=next(self.ids), method=method, params=params)
        while "method" in (message := json.loads(self.process.stdout.readline())):
            if "id" in message:
                fields = message["params"]["requestedSchema"]["properties"]
                content = {name: field.get("default", True) for name, field in fields.items()}
                self.send(id=message["id"], result={"action": "accept", "content": content})
        return message.get("result", {})


def exercise(client):
    hello = {"capabilities": CAPABILITIES, "clientInfo": {"name": "test", "version": "1"}}
    client.ask("initialize", protocolVersion="2025-11-25", **hello)
    client.send(method="notifications/initialized")
    tools = {tool["name"]: tool for tool in client.ask("tools/list")["tools"]}
    calls = [{"name": name, "arguments": {"a": 2, "b": 3}} for name in tools]
    if SCENARIO == "json-schema-2020-12-preservation":
        schema = tools["json_schema_2020_12_tool"]["inputSchema"]
        calls = [{"name": "json_schema_echo", "arguments": {"schema": schema}}]
    for call in CONTEXT.get("toolCalls", calls):
        client.ask("tools/call", **call)
    for resource in client.ask("resources/list").get("resources", []):
        client.ask("resources/read", uri=resource["uri"])
    for prompt in client.ask("prompts/list").get("prompts", []):
        client.ask("prompts/get", name=prompt["name"])


def main(url):
    upstream = {"url": url, "prefix": False}
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        gateway = Gateway(Path(folder), "http://127.0.0.1:1/v1")
        gateway.configure(
            upstreams={"suite": upstream}, endpoints={"default": {"tools": ["@suite"]}}
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        try:
            with subprocess.Popen(
                [BINARY, "stdio"], env=gateway.start().env, cwd=gateway.root, **pipes
            ) as process:
                exercise(Client(process))
        finally:
            gateway.stop()
            print(gateway.log, file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1])
