"""Runs the eval. Results that the output folder already has are kept, so a run can be resumed."""

import argparse
import contextlib
import dataclasses
import fcntl
import fnmatch
import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.localmodel import cache, models, server

from .arms import ARMS, USUAL_ARMS, Setting, Solver
from .halves import HALVES
from .meter import Account, Meter, metering
from .recipes import Recipe, prepare
from .result import Result, transcript
from .summary import summary
from .task import Task, difference


def add_run_options(parser: argparse.ArgumentParser, out: Path) -> None:
    add = parser.add_argument
    cores = len(os.sched_getaffinity(0))
    add("--tasks", nargs="+", default=["*"], metavar="GLOB", help="such as 'bug-*'")
    add("--out", type=Path, default=out, help=f"default: {out}")
    add("--model", choices=models.MODELS, help="default: the first that can be had")
    add("--threads", type=int, default=cores, help="of the model's server; default: all cores")
    add("--url", help="a running llama-server, in place of --model and --threads")
    add("--config", type=json.loads, default={}, metavar="JSON", help="settings for Geselle")
    add("--summary", action="store_true", help="run nothing, and summarise what --out has")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.eval", description=__doc__)
    add = parser.add_argument
    add("--half", choices=HALVES, default="report", help="default: report")
    add("--arms", nargs="+", choices=ARMS, default=USUAL_ARMS, help="default: the first four")
    add("--budget", type=int, default=900, metavar="TOKENS", help="generated a task; default: 900")
    add_run_options(parser, Path("build/eval"))
    options = parser.parse_args()
    options.recipes = [
        recipe
        for recipe in HALVES[options.half]
        if any(fnmatch.fnmatch(recipe.name, pattern) for pattern in options.tasks)
    ]
    if not options.recipes:
        parser.error(f"no task of the half '{options.half}' matches {' '.join(options.tasks)}")
    return options


def result_file(out: Path, recipe: Recipe, arm: str) -> Path:
    return out / f"{recipe.name}.{arm}.json"


def record_conditions(options: argparse.Namespace, url: str) -> None:
    """Refuses to mix results of different conditions in one folder."""
    try:
        with server.direct.open(url.removesuffix("/v1") + "/props") as response:
            props = json.load(response)
        now = {"model": Path(props["model_path"]).name, "llama.cpp": props.get("build_info")}
    except (OSError, ValueError, KeyError) as error:
        raise cache.SetupError(f"no llama-server answers at '{url}': {error}") from error
    now |= {"budget": options.budget, "config": options.config}
    now["threads"] = None if options.url else options.threads
    file = options.out / "conditions.json"
    with cache.locked("eval"):
        if file.exists() and json.loads(file.read_text()) != now:
            raise cache.SetupError(f"'{file}' names other conditions; choose another --out")
        file.write_text(json.dumps(now))


@contextlib.contextmanager
def metered_server(options: argparse.Namespace, logs: Path) -> Iterator[Meter]:
    with contextlib.ExitStack() as stack:
        if options.url:
            meter = metering(options.url)
        else:
            log = logs / f"llama-server.{os.getpid()}.log"
            own = stack.enter_context(server.serve(options.model, log, options.threads))
            meter = metering(own.url, lambda: own.processor_seconds() / options.threads)
        yield stack.enter_context(meter)


@contextlib.contextmanager
def claim(file: Path) -> Iterator[bool]:
    """Whether this process is to make `file`. Several can so share the work of one folder."""
    with file.with_suffix(".txt").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free and not file.exists()


def attempt(task: Task, arm: str, solve: Solver, meter: Meter, budget: int, file: Path) -> None:
    account = Account(budget)
    with task.workspace() as workspace:
        with meter.charging(account):
            outcome = solve(task, workspace)
        work, changed = task.work_in(workspace), difference(workspace)
    # A server that broke down must not pass for a failure of the arm.
    if not account.total("predicted_n") or not meter.server_is_up():
        raise cache.SetupError(f"the model did not answer {arm} on '{task.name}': {outcome.said}")
    fault = task.fault(work) if changed else "nothing changed"
    result = Result(
        task=task.name,
        fingerprint=task.fingerprint(),
        arm=arm,
        solved=not fault,
        claimed=outcome.claimed,
        changed=bool(changed),
        spent=not account.left,
        rounds=len(account.rounds),
        generated_tokens=account.total("predicted_n"),
        read_tokens=account.total("prompt_n"),
        model_seconds=round(account.seconds, 2),
    )
    sections = {
        "The task": json.dumps(task.arguments(), indent=1, ensure_ascii=False),
        "One solution": task.solution_as_diff(),
        "The arm's change": changed,
        "The judge": fault,
        "The arm says": outcome.said,
    }
    text = transcript(result, account.rounds, sections)
    file.with_suffix(".txt").write_text(text, errors="replace")
    cache.unfinished(file).write_text(json.dumps(dataclasses.asdict(result)))
    cache.unfinished(file).replace(file)
    cache.say(str(result))


def run(options: argparse.Namespace) -> None:
    with cache.locked("tasks"):
        tasks = [(recipe, prepare(recipe)) for recipe in options.recipes]
    random.Random(0).shuffle(tasks)  # so that a run which is cut short has a fair sample
    (logs := options.out / "logs").mkdir(parents=True, exist_ok=True)
    with metered_server(options, logs) as meter:
        record_conditions(options, meter.upstream)
        setting = Setting(meter.url, logs / f"geselle.{os.getpid()}.log", options.config)
        for arm in options.arms:
            with ARMS[arm](setting) as solve:
                for recipe, task in tasks:
                    with claim(file := result_file(options.out, recipe, arm)) as ours:
                        if ours:
                            attempt(task, arm, solve, meter, options.budget, file)


def main() -> None:
    options = parse_options()
    server.unwind_on_signals()
    files = [result_file(options.out, r, arm) for arm in options.arms for r in options.recipes]
    if kept := sum(file.exists() for file in files):
        print(f"{kept} of {len(files)} results are in {options.out} already.", flush=True)
    try:
        if kept < len(files) and not options.summary:
            run(options)
    except cache.SetupError as error:
        sys.exit(f"eval: {error}")
    print(f"\n{summary([Result(**json.loads(f.read_text())) for f in files if f.exists()])}")


if __name__ == "__main__":
    main()
