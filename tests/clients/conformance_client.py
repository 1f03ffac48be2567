"""What the conformance suite runs as its client: the gateway, with the suite's server upstream."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.authority import log_in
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


def choose_oauth(gateway):
    if "client_secret" in CONTEXT:
        gateway.set_secrets(APP=CONTEXT["client_secret"])
        return {"client_id": CONTEXT["client_id"], "client_secret": "APP"}
    if SCENARIO == "auth/basic-cimd":
        return {"client_document": "https://conformance-test.local/client-metadata.json"}
    return {}


def follow_advice(gateway):
    """The owner logs in when the tool's error says so, and gives up after the second time."""
    for logins in range(3):
        reply = gateway.rpc("tools/call", {"name": "suite__test-tool", "arguments": {}})
        print(f"after {logins} log-ins: {json.dumps(reply)}")
        if "geselle login suite" not in json.dumps(reply) or logins == 2:
            return
        status, said = log_in(gateway, "suite")
        print(said)
        if status:
            return


def converse(gateway):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARY, "stdio"], env=gateway.env, cwd=gateway.root, **pipes) as process:
        exercise(Client(process))


def main(url):
    guarded = SCENARIO.startswith("auth/")
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        gateway = Gateway(Path(folder), "http://127.0.0.1:1/v1")
        upstream = {"url": url, "prefix": guarded, "oauth": choose_oauth(gateway)}
        gateway.configure(
            upstreams={"suite": upstream}, endpoints={"default": {"tools": ["@suite"]}}
        )
        try:
            (follow_advice if guarded else converse)(gateway.start())
        finally:
            gateway.stop()
            print(gateway.log, file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1])
