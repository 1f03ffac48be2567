"""Runs llama-server on loopback for the length of a `with` block."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, llama, models

CONTEXT_TOKENS = 16384
START_SECONDS = 1800

# Loopback is never reached through the user's HTTP proxy.
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def unwind_on_signals() -> None:
    """Makes a polite kill leave through the `with` blocks, which stop what was started."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))


@contextlib.contextmanager
def running(command: list[str | Path], log: Path, **options: Any) -> Iterator[Any]:
    with log.open("wb") as file:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_healthy(address: str, process: Any, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(f"{address}/health", timeout=5):
            return
        time.sleep(0.1)
    ending = log.read_text(errors="replace")[-1500:]
    raise cache.SetupError(f"'{process.args[0]}' did not start:\n{ending}")


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    def processor_seconds(self) -> float:
        """What all its threads together have used so far."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def serve(name: str | None, log: Path, threads: int | None = None) -> Iterator[Server]:
    """Serves the named model, or the best that can be had, in one slot."""
    with cache.locked("models"):
        model = models.obtain([models.MODELS[name]] if name else list(models.MODELS.values()))
        program = llama.program("llama-server")
    port = free_port()
    options = {
        "--model": model.path,
        "--host": "127.0.0.1",
        "--port": port,
        "--parallel": 1,
        "--ctx-size": CONTEXT_TOKENS,
        "--cache-ram": 0,  # the slot remembers its last prompt and nothing else
        "--temp": model.temperature,
        # Rewritten code mostly repeats the prompt, so drafts from there are mostly right.
        "--spec-type": "ngram-simple",
        "--spec-ngram-simple-size-n": 4,
        "--spec-ngram-simple-size-m": 15,
        **llama.processor_options(),
    }
    if threads:
        options["--threads"] = threads
    if model.template:
        options["--chat-template-file"] = model.template
    arguments = [str(word) for pair in options.items() for word in pair]
    cache.say(f"Starting llama-server with {model.file}.")
    with running([program, "--jinja", *arguments], log) as process:
        wait_until_healthy(f"http://127.0.0.1:{port}", process, log)
        yield Server(f"http://127.0.0.1:{port}/v1", process.pid)
