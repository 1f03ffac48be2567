"""Runs whatever a model wrote: under bubblewrap, with no network and only the workspace."""

import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scripts.localmodel import cache

# An endless loop is ended by its processor time, which is the same on a busy machine.
LIMITS = f"prlimit --cpu=10 --data={2 << 30} --fsize={1 << 26} timeout 1800"
OUTPUT_BYTES = 200_000
SHOWN_CHARACTERS = 4000
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"]
PIP = ["pytest==8.3.4", "ruff==0.8.4"]
# The tests of `ip` do not load in a later mocha.
NPM = ["tape@4.17.0", "mocha@2.5.3", "eslint@8.57.1"]


@dataclass(frozen=True)
class Run:
    status: int
    output: str

    @property
    def shown(self) -> str:
        """What a peer's model is told of it."""
        return self.output[-SHOWN_CHARACTERS:]


@functools.cache
def toolchain() -> Path:
    """A Conda environment with the test runners and linters. Geselle's cage shows it too."""
    with cache.locked("eval"):
        prefix = cache.environment("toolchain", "the eval's test runners and linters", PIP).parent
        stamp = prefix / ".npm-complete"
        if not stamp.exists() or stamp.read_text() != str(NPM):
            cache.run("npm", "install", "--global", "--ignore-scripts", "--prefix", prefix, *NPM)
            stamp.write_text(str(NPM))
    return prefix


def environment() -> dict[str, str]:
    path = f"{toolchain()}/bin:/usr/bin:/bin"
    return {"PATH": path, "HOME": "/tmp", "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}


def cage(workspace: Path, *readable: Path) -> list[str]:
    """The start of a command line, to which further options of bubblewrap may be added."""
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    words += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for folder in map(str, [*SYSTEM, toolchain(), *readable]):
        words += ["--ro-bind-try", folder, folder]
    return [*words, "--bind", str(workspace), "/workspace", "--chdir", "/workspace"]


def run(command: str, workspace: Path) -> Run:
    script = f'set -o pipefail; {LIMITS} sh -c "$0" 2>&1 | tail -c {OUTPUT_BYTES}'
    done = subprocess.run(
        [*cage(workspace), "bash", "-c", script, command],
        env=environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    # The command's own errors went to stdout. A broken cage must not pass for a failed task.
    if done.stderr.startswith(b"bwrap:"):
        raise cache.SetupError(f"cannot build the sandbox: {done.stderr.decode().strip()}")
    return Run(done.returncode, done.stdout.decode(errors="replace"))
