"""The contestants. Each is a context manager that yields a function from a task to its outcome."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scripts.localmodel import cache
from scripts.localmodel.gateway import private_gateway
from scripts.localmodel.server import CONTEXT_TOKENS

from . import plain
from .task import Task
from .tools import Tools

FORGE = "forge-guardrails==0.10.0"


@dataclass(frozen=True)
class Setting:
    url: str  # of the meter
    wiki: Path
    output: Path
    geselle_config: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    sent: str  # by the master
    read: str  # by the master
    answer: str  # the part of `read` that the model wrote


Solver = Callable[[Task, Path], Outcome]


@contextlib.contextmanager
def geselle(setting: Setting) -> Iterator[Solver]:
    config = {"backends": {"local": {"url": setting.url}}, "wiki": {"dirs": [str(setting.wiki)]}}
    with private_gateway(
        setting.geselle_config | config, setting.output / "geselle.log"
    ) as gateway:

        def solve(task: Task, workspace: Path) -> Outcome:
            arguments = json.dumps(task.arguments() | {"wait_seconds": 3600})
            receipt = gateway.run("call", "delegate_to_slave", arguments, cwd=workspace).stdout
            if not receipt.startswith("job "):
                raise cache.SetupError(f"Geselle refused '{task.name}': {receipt}")
            return Outcome(json.dumps(task.arguments()), receipt, receipt.partition("\nanswer:")[2])

        yield solve


@contextlib.contextmanager
def plain_loop(setting: Setting) -> Iterator[Solver]:
    def solve(task: Task, workspace: Path) -> Outcome:
        tools = Tools(workspace, setting.wiki, task.check).of(task.slave_type)
        answer = plain.solve(setting.url, task.prompt(), tools)
        return Outcome(json.dumps(task.arguments()), answer, answer)

    yield solve


@contextlib.contextmanager
def pasted_loop(setting: Setting) -> Iterator[Solver]:
    """The plain loop under a master that reads the files itself and pastes them into the task."""
    with plain_loop(setting) as solve_plainly:

        def solve(task: Task, workspace: Path) -> Outcome:
            pasted = "".join(f"{name}:\n```\n{task.tree[name]}```\n\n" for name in task.files)
            outcome = solve_plainly(replace(task, text=pasted + task.text, files=()), workspace)
            return replace(outcome, read=pasted + outcome.read)

        yield solve


@contextlib.contextmanager
def forge(setting: Setting) -> Iterator[Solver]:
    about = "forge-guardrails and Python 3.12 (about 50 MB to download)"
    python = cache.environment("forge", about, ["python=3.12", "pip"], [FORGE]) / "python"

    def solve(task: Task, workspace: Path) -> Outcome:
        job = {"url": setting.url, "context_tokens": CONTEXT_TOKENS, "wiki": str(setting.wiki)}
        job |= {"workspace": str(workspace), "prompt": task.prompt()}
        job |= {"slave_type": task.slave_type, "check": task.check}
        answer = subprocess.check_output(
            [python, "-m", "bench.eval.peer"],
            input=json.dumps(job),
            cwd=Path(__file__).parents[2],
            env=os.environ | {"no_proxy": "127.0.0.1"},
            encoding="utf-8",
        )
        return Outcome(json.dumps(task.arguments()), answer, answer)

    yield solve


ARMS = {"geselle": geselle, "plain": plain_loop, "forge": forge, "pasted": pasted_loop}
USUAL_ARMS = ["geselle", "plain", "forge"]
