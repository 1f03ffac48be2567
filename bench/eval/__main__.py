"""Runs the eval. Results that the output folder already has are kept, so a run can be resumed."""

import argparse
import contextlib
import dataclasses
import fnmatch
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from scripts.localmodel import cache, models, server

from . import report
from .arms import ARMS, USUAL_ARMS, Setting, Solver
from .meter import Account, Meter, metering
from .report import Result
from .task import Task, write_tree
from .tasks import HALVES, WIKI


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.eval", description=__doc__)
    add = parser.add_argument
    add("--half", choices=HALVES, default="report", help="default: report")
    add("--arms", nargs="+", choices=ARMS, default=USUAL_ARMS, help="default: all but pasted")
    add("--tasks", nargs="+", default=["*"], metavar="GLOB", help="such as 'fix-*'")
    add("--cap", type=float, default=30, metavar="SECONDS", help="model time a task; default: 30")
    add("--cap-tokens", type=int, default=4096, metavar="N", help="generated a task; default: 4096")
    add("--repeats", type=int, default=1, help="runs of each task, with seeds from 1")
    add("--out", type=Path, default=Path("build/eval"), help="default: build/eval")
    add("--url", help="a running llama-server with a slot for each arm")
    add("--model", choices=models.MODELS, help="default: the first that can be had")
    add("--config", type=json.loads, default={}, metavar="JSON", help="settings for Geselle")
    add("--summary", action="store_true", help="run nothing, and summarise what --out has")
    options = parser.parse_args()
    patterns = options.tasks
    options.tasks = [
        task
        for task in HALVES[options.half]
        if any(fnmatch.fnmatch(task.name, p) for p in patterns)
    ]
    if not options.tasks:
        parser.error(f"no task of the half '{options.half}' matches {' '.join(patterns)}")
    return options


def result_file(out: Path, task: Task, arm: str, seed: int) -> Path:
    return out / f"{task.name}.{arm}.{seed}.json"


def record_conditions(options: argparse.Namespace, url: str) -> None:
    """Refuses to mix results of different conditions in one folder."""
    try:
        with server.direct.open(url.rstrip("/").removesuffix("/v1") + "/props") as response:
            props: dict[str, Any] = json.load(response)
        model, slots = Path(props["model_path"]).name, props["total_slots"]
    except (OSError, ValueError, KeyError) as error:
        raise cache.SetupError(f"no llama-server answers at '{url}': {error}") from error
    if slots < len(options.arms):
        raise cache.SetupError(f"each arm needs a slot; use --parallel {len(options.arms)}")
    now = {"model": model, "llama.cpp": props.get("build_info"), "cap": options.cap}
    now |= {"cap_tokens": options.cap_tokens, "config": options.config}
    file = options.out / "conditions.json"
    if file.exists() and json.loads(file.read_text()) != now:
        raise cache.SetupError(f"'{file}' names other conditions; choose another folder with --out")
    file.write_text(json.dumps(now))


def attempt(
    task: Task, arm: str, solve: Solver, meter: Meter, account: Account, file: Path
) -> None:
    with tempfile.TemporaryDirectory(prefix="task-") as folder:
        write_tree(Path(folder), task.tree)
        with meter.charging(account):
            outcome = solve(task, Path(folder))
        solved = task.is_solved(Path(folder), outcome.answer)
    if not account.seconds:
        raise cache.SetupError(f"{arm} got nothing from the model for {task.name}: {outcome.read}")
    result = Result(
        task=task.name,
        arm=arm,
        seed=account.seed,
        solved=solved,
        capped=account.is_spent,
        rounds=len(account.rounds),
        generated_tokens=int(account.total("predicted_n")),
        uncached_tokens=int(account.total("prompt_n")),
        model_seconds=round(account.seconds, 3),
        bytes_sent=len(outcome.sent.encode()),
        bytes_read=len(outcome.read.encode()),
    )
    lines = report.transcript(result, account.rounds, outcome)
    file.with_suffix(".txt").write_text("\n".join(lines), errors="replace")
    cache.unfinished(file).write_text(json.dumps(dataclasses.asdict(result)))
    cache.unfinished(file).replace(file)
    cache.say(str(result))


def run(options: argparse.Namespace, pending: list[tuple[Task, str, int]]) -> None:
    options.out.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        log = options.out / "llama-server.log"
        url = options.url or enter(server.serve(options.model, log, slots=len(options.arms)))
        record_conditions(options, url)
        meter = enter(metering(url))
        wiki = Path(enter(tempfile.TemporaryDirectory(prefix="wiki-")))
        write_tree(wiki, WIKI)
        setting = Setting(meter.url, wiki, options.out, options.config)
        solvers = {arm: enter(ARMS[arm](setting)) for arm in options.arms}
        for task, arm, seed in pending:
            # A slot of its own gives each arm the cache it would have alone on the server.
            account = Account(options.arms.index(arm), seed, options.cap, options.cap_tokens)
            file = result_file(options.out, task, arm, seed)
            attempt(task, arm, solvers[arm], meter, account, file)


def main() -> None:
    options = parse_options()
    server.unwind_on_signals()
    # The arms take turns, so that a change in the machine's speed meets them alike.
    files = {
        result_file(options.out, task, arm, seed): (task, arm, seed)
        for seed in range(1, options.repeats + 1)
        for task in options.tasks
        for arm in options.arms
    }
    pending = [plan for file, plan in files.items() if not file.exists()]
    try:
        if pending and not options.summary:
            run(options, pending)
    except cache.SetupError as error:
        sys.exit(f"eval: {error}")
    results = [Result(**json.loads(file.read_text())) for file in files if file.exists()]
    if kept := len(files) - len(pending):
        print(f"\n{kept} results were already in {options.out}; remove it to start afresh.")
    print(f"\n{report.summary(results, options.arms)}")


if __name__ == "__main__":
    main()
