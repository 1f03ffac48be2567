"""Times the gateway beside servers on the official SDKs, which do the same work in the same run.

Each lists Geselle's own catalogue, and reads a file within a root. bench/load.c drives them in
turns and checks every response. Geselle has its checks and its usage counting on.

Node compiles code while it runs it, and reaches its full speed only after some 10,000 calls of a
kind. So its servers are warmed up for longer than the others, and anew for each kind of call.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import sdks
from .session import BINARY, BUILD

GOAL_IDLE_MIB, GOAL_JOIN_MS, GOAL_START_MS = 20, 15, 40
OWN = "Geselle"
ON_NODE = ("TypeScript", "TypeScript, SSE", "server-filesystem", "supergateway")
WARM_UP_SECONDS, NODE_WARM_UP_SECONDS = 0.5, 6
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}}
HELLO_FROM = {"clientInfo": {"name": "bench", "version": "1"}}


@dataclass
class Case:
    name: str
    file: str
    size: int = 0
    connections: int = 16
    goal: int = 2  # times the fastest peer


LISTING = Case("tools/list", "tools.json")
READS = [
    Case("trivial", "0.c"),
    Case("4 KiB", "1.c", 4 << 10),
    Case("1 MiB", "2.c", 1 << 20, connections=4, goal=1),
]


@dataclass
class Timing:
    rate: float
    p50: float
    p95: float

    def __str__(self) -> str:
        return f"{self.rate:,.0f} ({self.p50:.2f}/{self.p95:.2f})"


@dataclass
class Listener:
    pid: int
    port: str

    def resident_mib(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024


def source_text(size: int) -> str:
    """Whole lines of this project's C, with its tabs and quotes, up to `size` bytes."""
    code = "".join(path.read_text() for path in sorted(sdks.PROJECT.glob("src/base/*.c")))
    text = (code * (size // len(code) + 1))[:size]
    return text[: text.rfind("\n") + 1] or "ok\n"


@contextmanager
def listening(command: list[str]) -> Iterator[Listener]:
    """Runs a server that prints its port, alone or at the end of an address."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            for line in process.stdout or []:
                if port := re.search(r"(?:^|127\.0\.0\.1:)(\d+)$", line):
                    yield Listener(process.pid, port[1])
                    return
                print(line, end="", file=sys.stderr)
            sys.exit(f"{command[0]} did not start")
        finally:
            process.terminate()


def warm_up(name: str, target: list[str], run: int) -> float:
    """Over stdio each run has a new process, while an HTTP server stays warm."""
    is_cold = run == 0 or target[0] == "stdio"
    return NODE_WARM_UP_SECONDS if name in ON_NODE and is_cold else WARM_UP_SECONDS


@dataclass
class Bench:
    root: Path
    seconds: float
    runs: int

    def drive(self, case: Case, name: str, target: list[str], untimed: float) -> Timing:
        tool = "read_text_file" if name == "server-filesystem" else "cat"
        params = {} if case is LISTING else {"name": tool, "arguments": {"path": case.file}}
        times = [str(untimed), str(self.seconds)]
        load = [str(BUILD / "bench/load"), *times, json.dumps(params), case.file]
        more = [str(case.connections)] if target[0] == "http" else []
        done = subprocess.run([*load, *target, *more], cwd=self.root, capture_output=True)
        if done.returncode:
            sys.exit(f"{name}, {case.name}: {done.stderr.decode()}")
        return Timing(**json.loads(done.stdout))

    def measure(self, case: Case, targets: dict[str, list[str]]) -> dict[str, Timing]:
        """The median run of each target. They take turns, so that all meet the same noise."""
        names = [name for name in targets if (case, name) != (LISTING, "server-filesystem")]
        runs = [
            [
                self.drive(case, name, targets[name], warm_up(name, targets[name], run))
                for name in names
            ]
            for run in range(self.runs)
        ]
        return {
            name: sorted(own, key=lambda timing: timing.rate)[self.runs // 2]
            for name, *own in zip(names, *runs, strict=True)
        }

    def compare(self, transport: str, targets: dict[str, list[str]]) -> dict[str, bool]:
        print_head(
            f"{transport}: calls/s (median/p95 ms)", [*targets, "To the best", "To TypeScript"]
        )
        goals = {}
        for case in [LISTING, *READS]:
            timings = self.measure(case, targets)
            rates = {name: timing.rate for name, timing in timings.items()}
            own = rates.pop(OWN)
            ratio = own / max(rates.values())
            to_node = own / max(rate for name, rate in rates.items() if "TypeScript" in name)
            cells = [timings.get(name, "") for name in targets]
            print_row(case.name, [*cells, f"{ratio:.2f}x", f"{to_node:.1f}x"])
            goals[f"{case.goal} times the best, {transport}, {case.name}"] = ratio >= case.goal
        return goals


def print_row(label: str, cells: list[object]) -> None:
    print("| " + " | ".join(map(str, [label, *cells])) + " |", flush=True)


def print_head(label: str, names: list[str]) -> None:
    print()
    print_row(label, [*names])
    print_row("---", ["---" for _ in names])


def ask_once(command: list[str], method: str, params: object) -> tuple[bytes, float]:
    """A new stdio server's reply, and the milliseconds from starting it until then."""
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    pipe, started = subprocess.PIPE, time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        server.stdin.write(request.encode() + b"\n")
        server.stdin.flush()
        reply, elapsed = server.stdout.readline(), time.perf_counter() - started
        server.stdin.close()
        server.wait()
    assert b'"result"' in reply, reply
    return reply, elapsed * 1000


def time_start(command: list[str], pause: float = 0) -> float:
    times = []
    for _ in range(5):
        times.append(ask_once(command, "initialize", HELLO | HELLO_FROM)[1])
        time.sleep(pause)
    return statistics.median(times)


def configure(folder: Path, name: str) -> list[str]:
    settings = {
        "listen": "127.0.0.1:0",
        "state_dir": name,
        "roots": ["root"],
        "limits": {"output_bytes": 2 * READS[-1].size, "idle_exit_seconds": 1},
    }
    (folder / f"{name}.json").write_text(json.dumps(settings))
    return ["--config", str(folder / f"{name}.json")]


def compare_starts(piped: dict[str, list[str]], alone: list[str]) -> dict[str, bool]:
    times = {name: time_start(command) for name, command in piped.items()}
    # The pause lets the gateway that was started on demand end again.
    times[f"{OWN}, no gateway running"] = without = time_start(alone, pause=1.5)
    print_head("stdio", list(times))
    print_row("ms to the first reply", [f"{ms:.1f}" for ms in times.values()])
    return {
        f"{GOAL_JOIN_MS} ms to the first reply with a gateway": times[OWN] <= GOAL_JOIN_MS,
        f"{GOAL_START_MS} ms to the first reply without": without <= GOAL_START_MS,
    }


def compare_http(bench: Bench, servers: dict[str, Listener]) -> dict[str, bool]:
    targets = {name: ["http", server.port] for name, server in servers.items()}
    time.sleep(1)
    memory = {"idle": [server.resident_mib() for server in servers.values()]}
    goals = bench.compare("HTTP", targets)
    time.sleep(2)
    memory["peak"] = [server.resident_mib("VmHWM") for server in servers.values()]
    memory["idle again"] = [server.resident_mib() for server in servers.values()]
    print_head("Resident MiB", list(servers))
    for label, row in memory.items():
        print_row(label, [f"{mib:.1f}" for mib in row])
    idle = max(memory["idle"][0], memory["idle again"][0])
    return goals | {f"{GOAL_IDLE_MIB} MiB idle": idle <= GOAL_IDLE_MIB}


def run(folder: Path, bench: Bench, peers: dict[str, list[str]]) -> dict[str, bool]:
    root, tools = str(bench.root), bench.root / LISTING.file
    config = configure(folder, "served")
    piped = {OWN: [str(BINARY), "stdio", *config]}
    piped |= {name: [*peer, root, "stdio", str(tools)] for name, peer in peers.items()}
    piped["server-filesystem"] = [*sdks.FILESYSTEM, root]
    served = {name: [*peer, root, "json", str(tools)] for name, peer in peers.items()}
    served["TypeScript, SSE"] = [*peers["TypeScript"], root, "sse", str(tools)]
    with ExitStack() as stack:
        servers = {OWN: stack.enter_context(listening([str(BINARY), "serve", *config]))}
        listing = ask_once(piped[OWN], "tools/list", {})[0]
        tools.write_text(json.dumps(json.loads(listing)["result"]["tools"]))
        servers |= {name: stack.enter_context(listening(line)) for name, line in served.items()}
        goals = compare_http(bench, servers)
        goals |= bench.compare("stdio", {name: ["stdio", *line] for name, line in piped.items()})
        return goals | compare_starts(piped, [str(BINARY), "stdio", *configure(folder, "alone")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="length of a run")
    parser.add_argument("--runs", type=int, default=3, help="runs of which the median counts")
    options = parser.parse_args()
    peers = sdks.build()
    with tempfile.TemporaryDirectory(prefix="geselle-") as name:
        folder = Path(name).resolve()
        bench = Bench(folder / "root", options.seconds, options.runs)
        bench.root.mkdir()
        for case in READS:
            (bench.root / case.file).write_text(source_text(case.size))
        goals = run(folder, bench, peers)
    print("", *(f"{'met' if met else 'MISSED'}: {goal}" for goal, met in goals.items()), sep="\n")


if __name__ == "__main__":
    main()
