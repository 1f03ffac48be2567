"""The time to open a workspace, to run a check in it and to apply its change.

Usage: python -m bench.workspace [FILES ...]; by default projects of 100 and 100,000 files.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.model import Model, Stream, calls, says

from .session import Session, session

RUNS = 5
FILES_IN_A_FOLDER = 50


def make_project(root: Path, files: int) -> None:
    for number in range(files):
        folder = number // FILES_IN_A_FOLDER
        file = root / f"part{folder // 40}/module{folder}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {number}\n" * 100)


def time_job(gateway: Session, model: Model, *rounds: Stream, **order: object) -> list[float]:
    """The milliseconds up to the model's first request, between its requests, and after them."""
    times = [time.perf_counter()]

    def answer(request: object) -> object:
        times.append(time.perf_counter())
        return [*rounds, says("Done.")][len(times) - 2]

    model.play(then=answer)
    gateway.call("delegate_to_slave", task="Do it.", attempts=1, **order)
    times.append(time.perf_counter())
    return [(end - start) * 1000 for start, end in zip(times, times[1:], strict=False)]


def measure(gateway: Session, model: Model, run: int) -> list[float]:
    write = calls("write", path=f"new{run}.txt", content="new\n")
    opened, written, applied = time_job(gateway, model, write)
    commands = calls("shell", command="true"), calls("shell", command="true; true")
    _, first, second, removed = time_job(gateway, model, *commands, slave_type="operator")
    write = calls("write", path=f"checked{run}.txt", content="new\n")
    checked = time_job(gateway, model, write, check=f"test -e checked{run}.txt")
    return [opened, written, applied, first, second, removed, sum(checked)]


def main() -> None:
    print(
        "| Files | Kind | Open | Write | Apply | First command | Next command | Remove "
        "| A whole job with a check |\n" + "| --- " * 9 + "|"
    )
    model = Model()
    for files in [int(word) for word in sys.argv[1:]] or [100, 100_000]:
        with tempfile.TemporaryDirectory(prefix="geselle-") as name:
            root = Path(name, "work")
            make_project(root, files)
            for kind in "overlay", "copy":
                with session(
                    Path(name),
                    "operator",
                    roots=[str(root)],
                    backends={"local": {"url": model.url}},
                    sandbox={"workspace": kind},
                    limits={"wait_seconds": 600},
                ) as gateway:
                    runs = [measure(gateway, model, run) for run in range(RUNS)]
                cells = [f"{statistics.median(step):.0f} ms" for step in zip(*runs, strict=True)]
                print(f"| {files:,} | {kind} | {' | '.join(cells)} |", flush=True)
                for made in root.glob("*.txt"):
                    made.unlink()
    model.stop()


if __name__ == "__main__":
    main()
