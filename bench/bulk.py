"""Times the work on many files and on long texts, each at two sizes or more.

    make bench BENCH=bulk ARGS="[--runs N] [each] [reading] [files]"

A scripted model answers at once, so all the time is Geselle's. Every run has a new gateway and a
new project, and its result is checked. The files that are changed lie in one folder, which is the
slowest case. A cell holds the medians of the processor time, which is that of the gateway and the
subcommand without the syntax checkers that they start, and of the time on the clock.
"""

import argparse
import ctypes
import json
import re
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tests.support.dashboard import Visitor
from tests.support.gateway import Gateway
from tests.support.model import Model, says

OLD, NEW = "def f():\n    return 1\n", "def f():\n    return 2\n"
NEEDLE = "pool_exhausted"
QUESTION = f"Where is {NEEDLE} raised?"
PIPE_MEGABYTES = 16  # limits.request_bytes

Times = dict[str, dict[float, list[tuple[float, float]]]]


def answer(request: Any) -> object:
    asked = request["messages"][-1]["content"]
    if "Sort each question" in asked:
        return says("search")
    return says(f"Here.\n> {NEEDLE}" if QUESTION in asked else f"```python\n{NEW}```")


class Run:
    """One gateway with a project of one size."""

    def __init__(self, gateway: Any, size: float, times: Times) -> None:
        self.gateway, self.size, self.times = gateway, size, times
        self.clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(gateway.process.pid, ctypes.byref(self.clock))

    def read_clocks(self) -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        used = time.clock_gettime(self.clock.value) + children.ru_utime + children.ru_stime
        return used, time.perf_counter()

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        used, started = self.read_clocks()
        yield
        now_used, now = self.read_clocks()
        self.times[name][self.size].append((now_used - used, now - started))

    def call(self, name: str, tool: str, **arguments: object) -> str:
        with self.timing(f"{name}, MCP"):
            return str(self.gateway.ok(tool, **arguments))

    def type(self, name: str, *words: str, text: str | None = None) -> str:
        with self.timing(f"{name}, terminal"):
            done = self.gateway.cli(*words, input=text)
        assert done.returncode == 0, done.stderr
        return str(done.stdout)

    def visit(self, name: str, receipt: str, *parts: str) -> None:
        for part in parts:
            with self.timing(f"{name}, dashboard `jobs/ID{part}`"):
                Visitor(self.gateway).get(f"jobs/{job_of(receipt)}{part}")

    def lay_out(self, text: str) -> None:
        for number in range(int(self.size)):
            self.gateway.put(f"src/m{number}.py", f"{text}# {number}\n")

    def expect(self, folder: str, text: str, share: int = 1) -> None:
        files = (self.gateway.root / folder).rglob("*.py")
        assert sum(text in file.read_text() for file in files) == self.size * share


def job_of(receipt: str) -> str:
    return str(re.findall(r"job (\w+):", receipt)[0])


def time_each(run: Run) -> None:
    task = "Return 2 in {file}"
    run.lay_out(OLD)
    receipt = run.call("`each`", "delegate_to_slave", task=task, each=["src"])
    run.expect("src", NEW)
    assert len(receipt) < 800, receipt
    run.visit("`each`", receipt, "", "?part=diff", "?part=log")
    run.call("Its `undo`", "job_control", job_id=job_of(receipt), action="undo")
    run.expect("src", OLD)
    run.type("`each`", "run", task, "--each", "src", "--yes")
    run.expect("src", NEW)
    run.lay_out(OLD)
    receipt = run.call("`each`, held", "delegate_to_slave", task=task, each=["src"], apply=False)
    run.call("Its `apply`", "job_control", job_id=job_of(receipt), action="apply")
    run.expect("src", NEW)


def time_files(run: Run) -> None:
    run.lay_out(OLD * 100)
    edit = {"path": "src/**/*.py", "all": True}
    run.call("`edit` over a glob", "edit", old="return 1", new="return 2", **edit)
    run.expect("src", NEW)
    back = json.dumps(edit | {"old": "return 2", "new": "return 1"})
    run.type("`edit` over a glob", "call", "edit", back)
    receipt = run.call("`move`", "move", **{"from": "src", "to": "lib"})
    run.expect("lib", OLD)
    run.visit("`move`", receipt, "", "?part=diff")
    run.type("`move`", "call", "move", '{"from": "lib", "to": "src"}')
    receipt = run.call("`delete`", "delete", path="src")
    run.expect("src", OLD, share=0)
    run.call("Its `undo`", "job_control", job_id=job_of(receipt), action="undo")
    run.expect("src", OLD)
    run.type("`delete`", "call", "delete", '{"path": "src"}')
    run.expect("src", OLD, share=0)


def word(number: int) -> str:
    return "".join(chr(97 + number // 26**place % 26) for place in range(5))


@cache
def make_log(megabytes: float) -> str:
    """Of ten lines, nine differ only in numbers, and one is like no other."""
    lines = [
        f"2027-01-02 10:{n // 60 % 60:02}:{n % 60:02} INFO request {n:07} took {n % 97:2} ms\n"
        if n % 10
        else f"2027-01-02 10:00:00 WARN user {word(n)} is not here\n"
        for n in range(int(megabytes * 1e6 / 52))
    ]
    lines[len(lines) // 2] = f"ERROR {NEEDLE}\n"
    return "".join(lines)


@cache
def make_source(number: int) -> str:
    """25 kB."""
    body = "    if pool is None:\n        raise ValueError(size)\n    return pool.take(size)\n\n\n"
    return "".join(f"def {word(number * 240 + n)}(pool, size):\n{body}" for n in range(240))


def time_reading(run: Run) -> None:
    log = make_log(run.size)
    run.gateway.put("a.log", log)
    for number in range(int(run.size * 40)):
        run.gateway.put(f"src/p{number // 50}/m{number}.py", make_source(number))
    run.gateway.put("src/last.py", f"def take():\n    raise {NEEDLE}\n")
    receipts = [
        run.call("A log", "delegate_reading", question=QUESTION, files=["a.log"]),
        run.type("A log", "ask", f"{QUESTION} ", "--file", "a.log"),
        run.call("Source", "delegate_reading", question=QUESTION, files=["src"]),
        run.type("Source", "ask", f"{QUESTION} ", "--file", "src"),
    ]
    if run.size < PIPE_MEGABYTES:
        receipts.append(run.type("A log from a pipe", "ask", QUESTION, text=log))
    assert all(re.search(rf":\d+ > .*{NEEDLE}", receipt) for receipt in receipts), receipts
    run.visit("A reading", receipts[0], "")


GROUPS: dict[str, tuple[Callable[[Run], None], list[float], str]] = {
    "each": (time_each, [50, 500], "files"),
    "reading": (time_reading, [0.5, 5, 50], "MB"),
    "files": (time_files, [100, 1000], "files"),
}


def measure(work: Callable[[Run], None], size: float, times: Times) -> None:
    model = Model().play(then=answer)
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        gateway = Gateway(Path(folder).resolve(), model.url)
        del gateway.env["G_SLICE"]
        try:
            work(Run(gateway.configure(limits={"wait_seconds": 600}).start(), size, times))
        finally:
            gateway.stop()
            model.stop()


def print_table(times: Times, sizes: list[float], unit: str) -> None:
    print("\n| Processor / clock, ms | " + " | ".join(f"{size:,} {unit}" for size in sizes) + " |")
    print("| --- " * (len(sizes) + 1) + "|")
    for name, row in times.items():
        medians = [map(statistics.median, zip(*row[size], strict=True)) for size in sizes]
        cells = [" / ".join(f"{seconds * 1000:,.0f}" for seconds in pair) for pair in medians]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    options = parser.parse_args()
    for work, sizes, unit in (GROUPS[name] for name in options.groups or GROUPS):
        times: Times = defaultdict(lambda: defaultdict(list))
        for size in sizes * options.runs:
            measure(work, size, times)
        print_table(times, sizes, unit)


if __name__ == "__main__":
    main()
