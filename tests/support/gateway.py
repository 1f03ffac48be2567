"""Starts the real binary in a private home, and talks to it as an MCP client would."""

import http.client
import itertools
import json
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GESELLE_BUILD", PROJECT / "build"))
BINARY = BUILD / "geselle"


def until(condition, seconds=20):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def merged(base, over):
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


@dataclass
class Result:
    text: str
    is_error: bool

    @property
    def job(self):
        return re.match(r"job (\w+):", self.text)[1]

    @property
    def state(self):
        """The rest of a receipt's first line, such as "done" or "failed (stalled)"."""
        match = re.match(r"job \w+: (.*)", self.text)
        assert match, self.text
        return match[1]


class Gateway:
    """One installation: a home, a configuration, and the folder `root` as its only root."""

    def __init__(self, folder, model_url):
        self.folder, self.home, self.root = folder, folder / "home", folder / "work"
        self.state = folder / "state"
        self.config_file = self.home / ".config/geselle/config.json"
        self.config_file.parent.mkdir(parents=True)
        self.root.mkdir()
        self.log_file = folder / "gateway.log"
        self.log_file.touch()
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "G_DEBUG": "fatal-warnings"}
        self.env["G_SLICE"] = "always-malloc"
        self.process = self.port = None
        self.ids = itertools.count(1)
        self.config = {}
        self.configure(
            listen="127.0.0.1:0",
            state_dir=str(self.state),
            roots=[str(self.root)],
            backends={"local": {"url": model_url}},
            limits={"retry_milliseconds": 5, "idle_exit_seconds": 1},
        )

    def configure(self, **keys):
        """Merges keys into the configuration file; None resets one to its default."""
        self.config = merged(self.config, keys)
        self.config_file.write_text(json.dumps(self.config))
        return self

    def start(self, *arguments, wrapper=()):
        seen = len(self.log)
        with self.log_file.open("ab") as log:
            command = [*wrapper, BINARY, "serve", *arguments]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL, stderr=log
            )

        def listening():
            assert self.process.poll() is None, self.log
            return re.search(r"listening on http://\S+:(\d+)", self.log[seen:])

        self.port = int(until(listening)[1])
        return self

    def stop(self):
        """Ends it politely. A crash, a leak or a sanitizer's report fails the test."""
        process, self.process = self.process, None
        if process:
            process.send_signal(signal.SIGTERM)
            try:
                assert process.wait(20) == 0, self.log
            finally:
                process.kill()

    def kill(self):
        process, self.process = self.process, None
        process.kill()
        process.wait()

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def url(self, path="/mcp"):
        if not self.process:
            self.start()
        return f"http://127.0.0.1:{self.port}{path}"

    def send(self, method, params=None, path="/mcp", headers=None):
        """Posts one request, starting the gateway if need be, and returns the open connection."""
        self.url()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)
        body = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params or {}}
        usual = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        connection.request("POST", path, json.dumps(body), usual | (headers or {}))
        return connection

    def rpc(self, method, params=None, **options):
        """The JSON-RPC response, whether it came as JSON or at the end of an event stream."""
        connection = self.send(method, params, **options)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            text = re.findall(r"^data: ?(.+)$", text, re.MULTILINE)[-1]
        return json.loads(text)

    def call(self, tool, /, *, endpoint="default", headers=None, **arguments):
        params = {"name": tool, "arguments": arguments}
        reply = self.rpc("tools/call", params, path=f"/mcp/{endpoint}", headers=headers)
        assert "result" in reply, reply
        return Result(reply["result"]["content"][0]["text"], reply["result"].get("isError", False))

    def ok(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.call(tool, **arguments)
        assert not result.is_error, result.text
        return result.text

    def refused(self, tool, /, **arguments):
        """The text of a call that must fail."""
        result = self.call(tool, **arguments)
        assert result.is_error, result.text
        return result.text

    def delegate(self, task="do it", **arguments):
        return self.call("delegate_to_slave", task=task, **arguments)

    def begin(self, **arguments):
        """The open connection of a delegation, for a test that will hang up."""
        return self.send("tools/call", {"name": "delegate_to_slave", "arguments": arguments})

    def control(self, job, action, **more):
        return self.call("job_control", job_id=job, action=action, **more)

    def peek(self, job):
        return self.call("job_result", job_id=job, wait_seconds=0)

    def cli(self, *arguments, **options):
        """Runs a subcommand in the root and returns the finished process."""
        usual = {"env": self.env, "cwd": self.root, "capture_output": True, "text": True}
        return subprocess.run([BINARY, *arguments], timeout=100, **(usual | options))

    def put(self, path, content):
        """Makes a file beneath the root."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def set_project(self, name, **keys):
        file = self.config_file.with_name("projects") / f"{name}.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(keys))

    def set_secrets(self, **secrets):
        file = self.config_file.with_name("secrets.json")
        file.touch(0o600)
        file.write_text(json.dumps(secrets))
