"""A million mixed calls and 1,500 jobs, through reloads, disconnects, deaths and restarts.

Beside ten jobs that write a file, a round has a command in a workspace whose change is held, a job
with `each`, two readings and a job of a scripted outside agent.

One process lives through the first rounds, in which its resources must stay flat. In the rest it is
also stopped or killed, right after it has acknowledged jobs, messages and edits. None may be lost.
"""

import argparse
import http.client
import itertools
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from tests.support.agent import Agent, say, write
from tests.support.gateway import BINARY, Gateway, until
from tests.support.model import Model, calls, says
from tests.support.team import Team

PIPED_CALLS, POSTED_CALLS, JOBS = 9000, 1000, 10  # a round
ITEMS = 4
CALM_SHARE, MEMORY_SLACK_MIB = 0.6, 2

UPSTREAM = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    if request.get("params", {}).get("name") == "die":
        os._exit(1)
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("echo", "die")]
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": json.dumps(request.get("params"))}]},
    }
    known = request.get("method") in results
    unknown = {"error": {"code": -32601, "message": "unknown method"}}
    reply = {"result": results[request["method"]]} if known else unknown
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""

# A tool, its arguments, and what its reply must hold.
MIX: list[tuple[str, dict[str, Any], str]] = [
    *[("cat", {"path": "src/a.c"}, "int needle")] * 4,
    ("cat", {"path": "../outside"}, '"isError":true'),
    ("cat", {}, '"isError":true'),
    ("nothing", {}, "unknown tool"),
    ("ls", {"path": "src"}, "a.c"),
    ("grep", {"pattern": "need.e", "path": "src"}, "a.c:1:"),
    ("filesystem_info", {"path": "src/a.c"}, "a.c"),
    ("rechnen", {"expression": "6*7"}, '"42'),
    ("statistik", {"values": [1, 2, 6]}, "median"),
    ("differenziere", {"expression": "x^3", "at": 2}, '"12'),
    ("umrechnen", {"value": 2, "from": "km", "to": "m"}, '"2000'),
    ("wiki_suche", {"query": "compost"}, "garden"),
    ("other__echo", {"word": "relayed"}, "relayed"),
]


@dataclass
class Sample:
    mib: float
    descriptors: float
    threads: float
    children: float

    def __str__(self) -> str:
        return " | ".join(f"{value:.4g}" for value in astuple(self))


def sample(pid: int) -> Sample:
    process = Path(f"/proc/{pid}")
    tasks = list((process / "task").iterdir())
    kib = int(re.findall(r"VmRSS:\s+(\d+)", (process / "status").read_text())[0])
    children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True).stdout.split()
    return Sample(kib / 1024, len(os.listdir(process / "fd")), len(tasks), len(children))


def median_of(samples: list[Sample]) -> Sample:
    return Sample(*map(statistics.median, zip(*map(astuple, samples), strict=True)))


def request(number: int) -> bytes:
    name, arguments, _ = MIX[number % len(MIX)]
    params = {"name": name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    return json.dumps(message).encode() + b"\n"


def check(reply: bytes) -> int:
    number = int(re.findall(rb'"id": ?(\d+)', reply)[-1])
    assert MIX[number % len(MIX)][2].encode() in reply, (request(number), reply)
    return number


def play(asked: dict[str, Any]) -> object:
    """Each job writes the file that its task names, and each reading quotes its error."""
    said = json.dumps(asked["messages"])
    if any(message["role"] == "tool" for message in asked["messages"]):
        return says("Written.")
    if "Sort each question" in said:
        return says("search")
    if errors := re.findall(r"ERROR in round \d+", said):
        return says(f"It broke.\n> {errors[0]}").after(0.02)
    if rounds := re.findall(r"stamp (round \d+)", said):
        return says(f"```\n{rounds[0]}\n```").after(0.02)
    if names := re.findall(r"echo (held/\d+)", said):
        return calls("shell", command=f"mkdir -p held && echo {names[0]} > {names[0]}")
    name = re.findall(r"make (out/\d+)", said)[0]
    return calls("write", path=name, content=name).after(0.02)


class Soak:
    def __init__(self, folder: Path) -> None:
        self.model: Any = Model().play(then=play)
        self.gateway: Any = Gateway(folder, self.model.url)
        self.team: Any = Team(self.gateway)
        self.agent: Any = Agent(self.gateway)
        self.others: list[str] = []  # the ids of the jobs of other kinds
        self.numbers, self.calls = itertools.count(), 0
        self.jobs: dict[str, str] = {}  # acknowledged: id to file
        self.edits, self.messages = 0, 0
        self.furnish(folder)
        self.session = self.team.open()

    def furnish(self, folder: Path) -> None:
        gateway = self.gateway
        del gateway.env["G_SLICE"]
        gateway.put("src/a.c", "int needle;\n" * 50)
        gateway.put("tally", "END\n")
        (folder / "wiki").mkdir()
        (folder / "wiki/garden.md").write_text("# garden\n\nTurn the compost in March.\n")
        (folder / "other.py").write_text(UPSTREAM)
        modules = gateway.config_file.with_name("modules")
        modules.mkdir()
        tool = {"description": "Says hello.", "command": ["echo", "hello"]}
        (modules / "hello.json").write_text(json.dumps({"tools": {"hello": tool}}))
        gateway.configure(
            wiki={"dirs": [str(folder / "wiki")]},
            upstreams={"other": {"command": [sys.executable, str(folder / "other.py")]}},
        )

    def pipe(self, count: int, vanish: bool = False) -> None:
        """A new stdio client, which keeps a mix's worth of requests under way."""
        options: Any = {"env": self.gateway.env, "cwd": self.gateway.root}
        pipe = subprocess.PIPE
        with subprocess.Popen([BINARY, "stdio"], stdin=pipe, stdout=pipe, **options) as client:
            assert client.stdin and client.stdout
            for first in range(0, count, len(MIX)):
                numbers = range(first, min(first + len(MIX), count))
                client.stdin.write(b"".join(map(request, numbers)))
                client.stdin.flush()
                if vanish and first:
                    return client.kill()
                assert sorted(check(client.stdout.readline()) for _ in numbers) == list(numbers)
        self.calls += count

    def post(self, count: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self.gateway.port)
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        for number in range(count):
            connection.request("POST", "/mcp", request(number), headers)
            assert check(connection.getresponse().read()) == number
        connection.close()
        self.calls += count

    def entrust(self) -> list[int]:
        """Jobs, edits and messages, each of which the gateway has acknowledged on return."""
        sent = []
        for number in itertools.islice(self.numbers, JOBS):
            name = f"out/{number}"
            more = {} if number % JOBS else {"check": f"test -f {name}"}
            self.jobs[self.gateway.delegate(f"make {name}", background=True, **more).job] = name
            self.gateway.ok("edit", path="tally", old="END", new=f"{self.edits}\nEND")
            self.edits += 1
            sent.append(self.team.send(self.session, self.session, name))
        return sent

    def entrust_others(self, round_: int) -> list[str]:
        """The ids of a command's job, one with `each`, two readings and an agent's job."""
        gateway, later = self.gateway, {"background": True}
        for item in range(ITEMS):
            gateway.put(f"each/{item}.txt", "old\n")
        lines = [f"request {number} took {number % 97} ms" for number in range(5000)]
        gateway.put("app.log", "\n".join([*lines, f"ERROR in round {round_}", *lines]))
        self.agent.play([write(f"agent/{round_}", f"{round_}\n"), say("Written.")])
        stamp = {"each": ["each"], "check": f"grep -qx 'round {round_}' {{file}}"}
        ask = {"question": f"What broke in run {round_}?"} | later
        operator = {"slave_type": "operator", "endpoint": "operator"}
        receipts = [
            gateway.delegate(f"echo held/{round_}", apply=False, **operator, **later),
            gateway.delegate(f"stamp round {round_} on {{file}}", **stamp, **later),
            gateway.call("delegate_reading", files=["app.log"], **ask),
            gateway.call("delegate_reading", output_of="cat app.log", **ask),
            self.agent.delegate(f"write {round_}", check=f"test -f agent/{round_}", **later),
        ]
        assert not any(receipt.is_error for receipt in receipts), receipts
        return [receipt.job for receipt in receipts]

    def await_job(self, job: str) -> Any:
        return self.gateway.call("job_result", endpoint="operator", job_id=job, wait_seconds=90)

    def collect_others(self, round_: int, jobs: list[str]) -> None:
        gateway, root = self.gateway, self.gateway.root
        receipts = [self.await_job(job) for job in jobs]
        assert all(receipt.state == "done" for receipt in receipts), receipts
        assert all(f":5001 > ERROR in round {round_}" in it.text for it in receipts[2:4]), receipts
        assert (root / f"agent/{round_}").read_text() == f"{round_}\n"
        assert not (root / f"held/{round_}").exists()
        gateway.ok("job_control", endpoint="operator", job_id=jobs[0], action="apply")
        assert (root / f"held/{round_}").read_text() == f"held/{round_}\n"
        items = list((root / "each").iterdir())
        assert [item.read_text() for item in items] == [f"round {round_}\n"] * ITEMS
        gateway.ok("job_control", job_id=jobs[1], action="undo")
        assert [item.read_text() for item in items] == ["old\n"] * ITEMS
        until(lambda: not self.agent.processes)
        self.others += jobs

    def collect(self, sent: list[int]) -> None:
        for job in list(self.jobs)[-JOBS:]:
            receipt = self.gateway.call("job_result", job_id=job)
            assert receipt.state == "done", receipt.text
        shown = re.findall(r"^message (\d+)", self.team.inbox(self.session), re.MULTILINE)
        assert list(map(int, shown)) == sent, (shown, sent)
        for number in sent:
            self.team.ok("message_done", session=self.session, message_id=number)
        self.messages += len(sent)
        for record in (self.model.requests, self.model.bodies, self.model.headers):
            record.clear()

    def disturb(self, round_: int) -> None:
        gateway = self.gateway
        self.model.stop()
        threading.Timer(0.1, self.model.start).start()
        gateway.configure(limits={"max_repairs": 1 + round_ % 5})
        gateway.process.send_signal(signal.SIGHUP)
        gateway.ok("reload_modules")
        self.pipe(PIPED_CALLS, vanish=True)
        arguments = {"job_id": list(self.jobs)[-1], "wait_seconds": 600}
        gateway.send("tools/call", {"name": "job_result", "arguments": arguments}).close()
        gateway.rpc("tools/call", {"name": "other__die"})
        until(lambda: self.model.server)

    def restart(self, round_: int) -> None:
        self.gateway.kill() if round_ % 3 else self.gateway.stop()
        self.gateway.start()

    def run_round(self, round_: int, restarts: bool) -> Sample:
        others = self.entrust_others(round_)
        sent = self.entrust()
        self.restart(round_) if restarts and round_ % 2 else self.disturb(round_)
        until(lambda: "result" in (reply := self.echo()) and not reply["result"].get("isError"), 90)
        self.pipe(PIPED_CALLS)
        self.post(POSTED_CALLS)
        assert "hello" in self.gateway.ok("hello")
        assert "42" in self.gateway.ok("shell", endpoint="operator", command="echo $((6 * 7))")
        self.collect_others(round_, others)
        self.collect(sent)
        time.sleep(0.2)
        return sample(self.gateway.process.pid)

    def echo(self) -> Any:
        return self.gateway.rpc("tools/call", {"name": "other__echo"})

    def audit(self) -> None:
        root = self.gateway.root
        assert (root / "tally").read_text().split() == [*map(str, range(self.edits)), "END"]
        assert all(self.await_job(job).state.startswith("done") for job in self.others)
        for job, name in self.jobs.items():
            assert self.gateway.peek(job).state == "done"
            assert (root / name).read_text().strip() == name


def judge(samples: list[Sample]) -> bool:
    """The first quarter is for filling caches."""
    quarter = len(samples) // 4
    early, late = median_of(samples[quarter : 2 * quarter]), median_of(samples[-quarter:])
    print("\n| Median of one process | MiB | Descriptors | Threads | Children |")
    print("|---|---|---|---|---|")
    print(f"| second quarter | {early} |\n| last quarter | {late} |")
    counts = zip(astuple(early)[1:], astuple(late)[1:], strict=True)
    return late.mib <= early.mib + MEMORY_SLACK_MIB and all(b <= a + 1 for a, b in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="of 10,000 calls; at least 8")
    rounds = max(parser.parse_args().rounds, 8)
    calm, samples = int(rounds * CALM_SHARE), []
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        soak = Soak(Path(folder).resolve())
        try:
            for round_ in range(rounds):
                samples.append(soak.run_round(round_, restarts=round_ >= calm))
                print(f"round {round_ + 1} | {samples[-1]}", file=sys.stderr)
            soak.audit()
        finally:
            soak.gateway.stop()
    flat = judge(samples[:calm])
    jobs = len(soak.jobs) + len(soak.others)
    print(f"\n{soak.calls:,} calls answered rightly; none lost of {jobs:,} jobs,")
    print(f"{soak.messages:,} messages and {soak.edits:,} edits")
    sys.exit(None if flat else "MISSED: the resources grew")


if __name__ == "__main__":
    main()
