"""Bare MCP clients, one a transport, for tests that look at the messages themselves."""

import http.client
import json
import os
import queue
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from support.gateway import BINARY

PREFIX = "io.modelcontextprotocol/"
STATELESS = "2026-07-28"


def fixture(era, **settings):
    """The settings of an upstream that is fixture.py, in the era "handshake" or "stateless"."""
    return {
        "command": [sys.executable, str(Path(__file__).with_name("fixture.py")), era]
    } | settings


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def tool_call(id, tool, /, meta=None, **arguments):
    return request(id, "tools/call", name=tool, arguments=arguments, _meta=meta or {})


def initialize(client="test", version="2025-11-25", **capabilities):
    info = {"name": client, "version": "1"}
    params = {"protocolVersion": version, "capabilities": capabilities, "clientInfo": info}
    return request(0, "initialize", **params)


def stateless(message, capabilities=None, version=STATELESS):
    """The message as the stateless revision wants it, and the headers that go with it."""
    params = message["params"]
    meta = {f"{PREFIX}protocolVersion": version, f"{PREFIX}clientCapabilities": capabilities or {}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
    if name := params.get("name", params.get("taskId", params.get("uri"))):
        headers["Mcp-Name"] = name
    return message | {"params": params | {"_meta": params.get("_meta", {}) | meta}}, headers


def text_of(response):
    return response["result"]["content"][0]["text"]


def encoded(message):
    return json.dumps(message).encode() if isinstance(message, dict | list) else message


def exchange(gateway, message=None, headers=None, path="/mcp", method="POST"):
    """Sends one HTTP request and returns its unread response, whose `socket` stays at hand."""
    gateway.url()
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=60)
    connection.request(method, path, encoded(message), {"Connection": "close"} | (headers or {}))
    own = connection.sock.dup()
    response = connection.getresponse()
    response.socket = own
    return response


def post(gateway, message=None, headers=None, **options):
    """The status, and the last JSON of the body."""
    response = exchange(gateway, message, headers, **options)
    with response, response.socket:
        text = response.read().decode()
    text = re.findall(r"^data: (.+)$", text, re.MULTILINE)[-1] if "data: {" in text else text
    return response.status, json.loads(text) if text else None


def gateway_pid(gateway):
    """The process behind the installation's Unix socket, or None."""
    with socket.socket(socket.AF_UNIX) as peer, suppress(OSError):
        peer.connect(str(gateway.state / "gateway.sock"))
        return struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    return None


def signal_gateway(gateway, number=signal.SIGTERM):
    """For one that a subcommand started."""
    if pid := gateway_pid(gateway):
        os.kill(pid, number)


class Wire:
    """Sends messages and collects what comes back, in the order of arrival."""

    def __init__(self, gateway):
        self.gateway, self.inbox = gateway, queue.Queue()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def listen(self, lines):
        def pump():
            with suppress(OSError, http.client.HTTPException):
                for line in lines:
                    self.hear(line.decode().rstrip("\n"))

        threading.Thread(target=pump, daemon=True).start()

    def hear(self, line):
        if match := re.match(r"(?:data: )?([\[{].*)", line):
            self.inbox.put(json.loads(match[1]))

    def receive(self):
        return self.inbox.get(timeout=30)

    def response(self):
        while "method" in (message := self.receive()):
            pass
        return message

    def ask(self, message):
        self.send(message)
        return self.response()

    def greet(self, **capabilities):
        """Shakes hands, and from then on hears what the gateway says by itself."""
        return self.ask(initialize(**capabilities))["result"]

    def send_stateless(self, message, capabilities=None):
        self.send(stateless(message, capabilities)[0])


class Streamable(Wire):
    def __init__(self, gateway, wait_seconds=None):
        super().__init__(gateway)
        self.query = "" if wait_seconds is None else f"?wait_seconds={wait_seconds}"
        self.headers, self.sockets = {}, []

    def open(self, *arguments, **options):
        response = exchange(self.gateway, *arguments, **options)
        self.sockets.append(response.socket)
        self.listen(response)
        return response

    def send(self, message):
        response = self.open(message, self.headers, f"/mcp{self.query}")
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session

    def greet(self, **capabilities):
        result = super().greet(**capabilities)
        if session := self.headers.get("Mcp-Session-Id"):
            assert self.open(None, {"Mcp-Session-Id": session}, method="GET").status == 200
        return result

    def send_stateless(self, message, capabilities=None):
        self.open(*stateless(message, capabilities))

    def hang_up(self):
        while self.sockets:
            with self.sockets.pop() as own, suppress(OSError):
                own.shutdown(socket.SHUT_RDWR)


class Sse(Streamable):
    def __init__(self, gateway, wait_seconds=None):
        super().__init__(gateway, wait_seconds)
        self.addresses = queue.Queue()
        self.address = self.connect()

    def connect(self):
        self.open(None, self.headers, f"/sse{self.query}", method="GET")
        return self.addresses.get(timeout=30)

    def hear(self, line):
        if line.startswith("data: /"):
            self.addresses.put(line.removeprefix("data: "))
        if line.startswith("id: "):
            self.headers["Last-Event-ID"] = line.removeprefix("id: ")
        super().hear(line)

    def send(self, message):
        assert post(self.gateway, message, path=self.address) == (202, None)

    send_stateless = Wire.send_stateless


class Stdio(Wire):
    def __init__(self, gateway, wait_seconds=None, arguments=(), cwd=None, listening=True):
        super().__init__(gateway)
        wait = [] if wait_seconds is None else [f"--wait-seconds={wait_seconds}"]
        self.process = subprocess.Popen(
            [BINARY, "stdio", *wait, *arguments],
            env=gateway.env,
            cwd=cwd or gateway.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if listening:
            self.listen(self.process.stdout)

    def send(self, message, end=b"\n"):
        self.process.stdin.write(encoded(message) + end)
        self.process.stdin.flush()

    def hang_up(self):
        self.process.stdin.close()
        assert self.process.wait(30) == 0


WIRES = [Streamable, Sse, Stdio]
