"""Times tools/call against the official TypeScript SDK, which does the same work in the same run.

Both read a file within a root and return its text. bench/load.c drives them in turns, and checks
every response. Over HTTP the SDK is credited with the faster of its two reply styles.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("GESELLE_BUILD", PROJECT / "build"))
PEER = PROJECT / "tests/clients/peer.mjs"
GOAL_RATIO, GOAL_IDLE_MIB = 10, 20


@dataclass
class Case:
    name: str
    size: int
    connections: int


CASES = [Case("trivial", 0, 16), Case("4 KiB", 4 << 10, 16), Case("1 MiB", 1 << 20, 4)]


@dataclass
class Timing:
    rate: float
    p50: float
    p99: float

    def __str__(self) -> str:
        return f"{self.rate:,.0f} ({self.p50:.2f}/{self.p99:.2f})"


@dataclass
class Listener:
    pid: int
    port: str

    def resident_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


def source_text(size: int) -> str:
    """Whole lines of this project's C, with its tabs and quotes, up to `size` bytes."""
    code = "".join(path.read_text() for path in sorted(PROJECT.glob("src/base/*.c")))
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


def measure(file: Path, targets: list[list[str]], seconds: float, runs: int) -> list[Timing]:
    """The median run of each target. They take turns, so that all meet the same noise."""
    params = json.dumps({"name": "cat", "arguments": {"path": file.name}})
    load = [str(BUILD / "bench/load"), str(seconds), params, str(file)]
    timings: list[list[Timing]] = [[] for _ in targets]
    for _ in range(runs):
        for target, own in zip(targets, timings, strict=True):
            output = subprocess.check_output([*load, *target], cwd=file.parent)
            own.append(Timing(**json.loads(output)))
    return [sorted(own, key=lambda timing: timing.rate)[runs // 2] for own in timings]


def compare(label: str, timings: list[Timing]) -> float:
    own, peer = timings[0], max(timings[1:], key=lambda timing: timing.rate)
    print(f"| {label} | {own} | {peer} | {own.rate / peer.rate:.1f}x |", flush=True)
    return own.rate / peer.rate


def prepare(folder: Path) -> tuple[Path, Path]:
    root, config = folder / "root", folder / "config.json"
    root.mkdir()
    for case in CASES:
        (root / f"{case.size}.c").write_text(source_text(case.size))
    settings = {
        "listen": "127.0.0.1:0",
        "state_dir": str(folder / "state"),
        "roots": [str(root)],
        "limits": {"output_bytes": 2 * CASES[-1].size},
    }
    config.write_text(json.dumps(settings))
    return root, config


def run(folder: Path, seconds: float, runs: int) -> None:
    root, config = prepare(folder)
    geselle, peer = str(BUILD / "geselle"), ["node", str(PEER), str(root)]
    commands = [[geselle, "serve", "--config", str(config)], [*peer, "json"], [*peer, "sse"]]
    piped = [["stdio", geselle, "stdio", "--config", str(config)], ["stdio", *peer, "stdio"]]
    with ExitStack() as stack:
        servers = [stack.enter_context(listening(command)) for command in commands]
        time.sleep(1)
        before = [server.resident_mib() for server in servers]
        print("\n| calls/s (p50/p99 ms) | Geselle | TypeScript SDK | Ratio |\n|---|---|---|---|")
        ratios = []
        # Node compiles hot code as it runs, so a first round counts for nothing.
        measure(root / "0.c", [["http", server.port, "16"] for server in servers], seconds, 1)
        for case in CASES:
            targets = [["http", server.port, str(case.connections)] for server in servers]
            timings = measure(root / f"{case.size}.c", targets, seconds, runs)
            ratios.append(compare(f"HTTP, {case.name}", timings))
        for case in CASES:
            compare(f"stdio, {case.name}", measure(root / f"{case.size}.c", piped, seconds, runs))
        time.sleep(1)
        after = [server.resident_mib() for server in servers]
    for label, mib in (("at the start", before), ("after the load", after)):
        peer_mib = min(mib[1:])
        print(f"| MiB idle, {label} | {mib[0]:.1f} | {peer_mib:.1f} | {peer_mib / mib[0]:.1f}x |")
    goals = {
        f"{GOAL_RATIO} times the rate over HTTP, {case.name}": ratio >= GOAL_RATIO
        for case, ratio in zip(CASES, ratios, strict=True)
    }
    goals[f"at most {GOAL_IDLE_MIB} MiB idle"] = max(before[0], after[0]) <= GOAL_IDLE_MIB
    print("", *(f"{'met' if met else 'MISSED'}: {goal}" for goal, met in goals.items()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="length of a run")
    parser.add_argument("--runs", type=int, default=3, help="runs of which the median counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        run(Path(folder).resolve(), options.seconds, options.runs)


if __name__ == "__main__":
    main()
