"""The contestants. Each is a context manager that yields a function from a task to its outcome."""

import contextlib
import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.localmodel import cache
from scripts.localmodel.gateway import Gateway, private_gateway
from scripts.localmodel.server import CONTEXT_TOKENS

from . import loop, sandbox
from .task import Task, difference

AIDER = "aider-chat==0.86.2"
FORGE = "forge-guardrails==0.10.0"
# The budget ends a run. No arm's own clock may, however slow a busy machine makes the server.
DAY = 86400


@dataclass(frozen=True)
class Setting:
    url: str  # of the meter
    log: Path  # for Geselle
    geselle_config: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    claimed: bool  # that the task is done
    said: str


Solver = Callable[[Task, Path], Outcome]


def eval_gateway(setting: Setting) -> contextlib.AbstractContextManager[Gateway]:
    config = setting.geselle_config | {"backends": {"local": {"url": setting.url}}}
    config["limits"] = {"silence_seconds": DAY} | config.get("limits", {})
    path = {"PATH": sandbox.environment()["PATH"]}
    return private_gateway(config, setting.log, path)


@contextlib.contextmanager
def geselle(setting: Setting) -> Iterator[Solver]:
    with eval_gateway(setting) as gateway:

        def solve(task: Task, workspace: Path) -> Outcome:
            arguments = json.dumps(task.arguments() | {"timeout": DAY, "wait_seconds": DAY})
            receipt = gateway.run("call", "delegate_to_slave", arguments, cwd=workspace).stdout
            if not receipt.startswith("job "):
                raise cache.SetupError(f"Geselle refused '{task.name}': {receipt}")
            job, state = (word.strip(",;:") for word in receipt.split()[1:3])
            log = gateway.run("jobs", "log", job, cwd=workspace).stdout
            steps = re.findall(r"^(?:attempt|round|  second choice|  not used)\b.*", log, re.M)
            return Outcome(state == "done", "\n".join([receipt, *steps]))

        yield solve


def write_aider_home(home: Path, edit_format: str, check: str) -> None:
    """Aider's settings, and the command with which it runs the check off the network."""
    model = "openai/local"
    no_reasoning = {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}
    options = {"model": model, "edit-format": edit_format, "timeout": DAY}
    # Its system prompt names this command, and is read from the cache only if that never changes.
    options["test-cmd"] = "run-check"
    # The task names the files, so a map of the repository and summaries would only cost it time.
    options |= {"map-tokens": 0, "max-chat-history-tokens": CONTEXT_TOKENS}
    options |= dict.fromkeys(["yes-always", "auto-test", "disable-playwright"], True)
    unwanted = "auto-commits gitignore pretty fancy-input suggest-shell-commands detect-urls"
    unwanted += " analytics check-update show-release-notes show-model-warnings"
    files = {
        ".aider.conf.yml": options | dict.fromkeys(unwanted.split(), False),
        ".aider.model.settings.yml": [{"name": model, "extra_params": no_reasoning}],
        ".aider.model.metadata.json": {
            model: {"max_input_tokens": CONTEXT_TOKENS, "litellm_provider": "openai"}
        },
    }
    for name, content in files.items():
        (home / name).write_text(json.dumps(content))
    offline = f"unshare -rn {sandbox.LIMITS} sh -c {shlex.quote(check)}"
    (home / "run-check").write_text(
        f"#!/bin/bash\nset -o pipefail\n{offline} 2>&1 | tail -c {sandbox.SHOWN_CHARACTERS}\n"
    )
    (home / "run-check").chmod(0o755)


@contextlib.contextmanager
def aider(edit_format: str, setting: Setting) -> Iterator[Solver]:
    with cache.locked("eval"):
        programs = cache.environment("aider", "Aider (about 200 MB to download)", [AIDER])
    env = sandbox.environment() | {"OPENAI_API_BASE": setting.url, "OPENAI_API_KEY": "none"}
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true"}
    env |= {"HOME": "/aider", "PATH": env["PATH"] + ":/aider"}

    def solve(task: Task, workspace: Path) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="aider-") as home:
            write_aider_home(Path(home), edit_format, task.check)
            command = sandbox.cage(workspace, programs.parent)
            command += ["--bind", home, "/aider", "--share-net"]
            command += [str(programs / "aider"), *task.writable]
            command += [f"--read={path}" for path in task.readable]
            command += ["--chat-history-file=/tmp/chat", "--input-history-file=/tmp/input"]
            command += [f"--message={task.briefing(workspace)}"]
            done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        # Aider gives no verdict, so its user goes by the tests.
        passes = bool(difference(workspace)) and not sandbox.run(task.check, workspace).status
        return Outcome(passes, (done.stdout + done.stderr).decode(errors="replace"))

    yield solve


@contextlib.contextmanager
def short_loop(setting: Setting) -> Iterator[Solver]:
    yield lambda task, workspace: Outcome(loop.solve(setting.url, task, workspace), "")


@contextlib.contextmanager
def forge(mode: str, setting: Setting) -> Iterator[Solver]:
    with cache.locked("eval"):
        python = cache.environment("forge", "forge (about 50 MB to download)", [FORGE]) / "python"

    def solve(task: Task, workspace: Path) -> Outcome:
        job = {"url": setting.url, "context_tokens": CONTEXT_TOKENS, "mode": mode, "timeout": DAY}
        job |= {"workspace": str(workspace), "check": task.check}
        job["prompt"] = task.listing(workspace) + task.briefing(workspace)
        output = subprocess.check_output(
            [python, "-m", "bench.eval.forge_main"],
            input=json.dumps(job).encode(),
            cwd=Path(__file__).parents[2],
            env=os.environ | {"no_proxy": "127.0.0.1"},
        )
        return Outcome(*json.loads(output))

    yield solve


ARMS: dict[str, Callable[[Setting], contextlib.AbstractContextManager[Solver]]] = {
    "geselle": geselle,
    "aider": functools.partial(aider, "diff"),
    "loop": short_loop,
    "forge": functools.partial(forge, "prompt"),
    "aider-whole": functools.partial(aider, "whole"),
    "forge-native": functools.partial(forge, "native"),
}
USUAL_ARMS = ["geselle", "aider", "loop", "forge"]
