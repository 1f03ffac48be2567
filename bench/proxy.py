"""Times a proxied call: Geselle, mcp-proxy and supergateway, each in front of bench/echo.c.

It runs in a network namespace of its own, since supergateway listens on every interface.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import sdks
from .gateway import OWN, Timing, listening, print_head, print_row, source_text, warm_up
from .session import BINARY, BUILD

GOAL_RATIO, GOAL_ADDED_MS = 5, 0.1
ECHO = str(BUILD / "bench/echo")
# It needs an older SDK than the tests do, and so an environment of its own.
MCP_PROXY, PROXY_VERSION = BUILD / "mcp-proxy/bin/mcp-proxy", "0.13.0"
SUPERGATEWAY = [sdks.NODE, str(sdks.CLIENTS / "node_modules/.bin/supergateway")]
RIVALS = {
    "mcp-proxy": (8001, [str(MCP_PROXY), "--port", "8001", "--log-level", "ERROR", ECHO]),
    "supergateway": (
        8002,
        [*SUPERGATEWAY, "--stdio", ECHO, "--port", "8002", "--logLevel", "none"]
        + ["--outputTransport", "streamableHttp", "--stateful"],
    ),
}
TEXTS = {"trivial": "ok", "4 KiB": source_text(4 << 10)}


def install_mcp_proxy() -> None:
    if not MCP_PROXY.exists():
        subprocess.run([sys.executable, "-m", "venv", MCP_PROXY.parents[1]], check=True)
        pip = [str(MCP_PROXY.with_name("pip")), "install", "--quiet"]
        subprocess.run([*pip, f"mcp-proxy=={PROXY_VERSION}", "uvloop", "httptools"], check=True)


@contextmanager
def serving(port: int, command: list[str]) -> Iterator[str]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield str(port)
        finally:
            process.terminate()


class Bench:
    def __init__(self, folder: Path, seconds: float, runs: int) -> None:
        self.expected, self.seconds, self.runs = folder / "expected", seconds, runs

    def drive(self, text: str, target: list[str], untimed: float) -> Timing:
        self.expected.write_text(text)
        params = json.dumps({"name": "echo", "arguments": {"text": text}})
        load = [str(BUILD / "bench/load"), str(untimed), str(self.seconds), params]
        report = subprocess.check_output([*load, str(self.expected), *target], cwd="/")
        return Timing(**json.loads(report))

    def measure(self, text: str, targets: dict[str, list[str]]) -> dict[str, Timing]:
        """The median run of each target. They take turns, so that all meet the same noise."""
        runs = [
            [
                self.drive(text, target, warm_up(name, target, run))
                for name, target in targets.items()
            ]
            for run in range(self.runs)
        ]
        return {
            name: sorted(own, key=lambda timing: timing.rate)[self.runs // 2]
            for name, *own in zip(targets, *runs, strict=True)
        }


def compare_rates(bench: Bench, ports: dict[str, str]) -> dict[str, bool]:
    goals = {}
    print_head("HTTP to stdio: calls/s (median/p95 ms)", [*ports, "To the best"])
    for label, text in TEXTS.items():
        for connections in ("1", "16"):
            targets = {name: ["http", port, connections] for name, port in ports.items()}
            timings = bench.measure(text, targets)
            ratio = timings[OWN].rate / max(timings[name].rate for name in RIVALS)
            print_row(f"{label}, {connections} at once", [*timings.values(), f"{ratio:.1f}x"])
            goals[f"{GOAL_RATIO} times the best, {label}, {connections} at once"] = (
                ratio >= GOAL_RATIO
            )
    return goals


def compare_delays(bench: Bench, ways: dict[str, list[str]]) -> dict[str, bool]:
    goals = {}
    print_head("Median ms", ["Direct", *(f"Added, {way}" for way in ways)])
    for label, text in TEXTS.items():
        timings = bench.measure(text, {"direct": ["stdio", ECHO]} | ways)
        added = {way: timings[way].p50 - timings["direct"].p50 for way in ways}
        print_row(label, [f"{ms:.3f}" for ms in [timings["direct"].p50, *added.values()]])
        for way, ms in added.items():
            goals[f"under {GOAL_ADDED_MS} ms added, {label}, {way}"] = ms < GOAL_ADDED_MS
    return goals


def run(folder: Path, bench: Bench) -> dict[str, bool]:
    upstreams = {"fast": {"command": [ECHO], "prefix": False}}
    settings = {"listen": "127.0.0.1:0", "state_dir": "state", "upstreams": upstreams}
    (folder / "config.json").write_text(json.dumps(settings))
    config = ["--config", str(folder / "config.json")]
    with ExitStack() as stack:
        ports = {OWN: stack.enter_context(listening([str(BINARY), "serve", *config])).port}
        ports |= {name: stack.enter_context(serving(*rival)) for name, rival in RIVALS.items()}
        ways = {
            "stdio": ["stdio", str(BINARY), "stdio", *config],
            "HTTP": ["http", ports[OWN], "1"],
        }
        return compare_rates(bench, ports) | compare_delays(bench, ways)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="length of a run")
    parser.add_argument("--runs", type=int, default=3, help="runs of which the median counts")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        install_mcp_proxy()
        unshare = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
        again = [sys.executable, "-m", "bench.proxy", "--inside", *sys.argv[1:]]
        os.execvp("unshare", [*unshare, *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(prefix="geselle-") as name:
        goals = run(Path(name), Bench(Path(name), options.seconds, options.runs))
    print("", *(f"{'met' if met else 'MISSED'}: {goal}" for goal, met in goals.items()), sep="\n")


if __name__ == "__main__":
    main()
