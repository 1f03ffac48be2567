"""Runs whatever a model wrote: under bubblewrap, with no network and only the workspace."""

import subprocess
from pathlib import Path

SECONDS = 10
OUTPUT_BYTES = 10_000
SYSTEM = [word for d in ("/usr", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", d, d)]


def run(command: list[str], workspace: Path) -> tuple[int, str]:
    """Returns the exit status and the end of the output. Nothing on disk can change."""
    cage = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", *SYSTEM]
    cage += ["--ro-bind", str(workspace), "/workspace", "--chdir", "/workspace", "--dev", "/dev"]
    limits = ["prlimit", f"--as={1 << 30}", "timeout", "--verbose", str(SECONDS)]
    script = f'set -o pipefail; "$@" 2>&1 | tail -c {OUTPUT_BYTES}'
    done = subprocess.run(
        [*cage, "bash", "-c", script, "bash", *limits, *command],
        env={"PATH": "/usr/bin:/bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=6 * SECONDS,
    )
    # The command's own errors went to stdout. A broken cage must not pass for a failed task.
    if done.stderr.startswith(b"bwrap:"):
        raise RuntimeError(f"cannot build the sandbox: {done.stderr.decode().strip()}")
    return done.returncode, done.stdout.decode(errors="replace")
