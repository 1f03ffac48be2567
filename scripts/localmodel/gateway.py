"""A throw-away Geselle installation, which leaves the user's configuration and state alone."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, server

BUILD = Path(os.environ.get("GESELLE_BUILD", Path(__file__).parents[2] / "build"))
BINARY = BUILD.resolve() / "geselle"


@dataclass
class Gateway:
    config: Path
    environment: dict[str, str]

    def run(self, command: str, *arguments: str, cwd: Path) -> "subprocess.CompletedProcess[str]":
        """Runs a subcommand, to which `cwd` is the root. Its errors are part of `stdout`."""
        return subprocess.run(
            [BINARY, command, "--config", self.config, *arguments],
            cwd=cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )


@contextlib.contextmanager
def private_gateway(
    settings: dict[str, Any], log: Path, variables: dict[str, str] | None = None
) -> Iterator[Gateway]:
    environment = os.environ | (variables or {})
    if not BINARY.exists():
        raise cache.SetupError(f"'{BINARY}' is missing; run make first")
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        address = f"127.0.0.1:{server.free_port()}"
        config = Path(folder, "config.json")
        own = {"listen": address, "state_dir": f"{folder}/state"}
        config.write_text(json.dumps(settings | own))
        with server.running([BINARY, "serve", "--config", config], log, env=environment) as process:
            server.wait_until_healthy(f"http://{address}", process, log)
            yield Gateway(config, environment)
