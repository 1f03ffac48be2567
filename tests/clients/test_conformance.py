"""The official conformance suite, against the gateway with our fixture server behind it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.wire import fixture

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("revision", "era", "scored"),
    [
        ("2025-11-25", "handshake", 30),
        ("2025-11-25", "stateless", 30),
        ("2026-07-28", "stateless", 37),
    ],
)
def test_every_scored_server_scenario(gateway, revision, era, scored):
    gateway.configure(upstreams={"fixture": fixture(era, prefix=False)})
    assert gateway.ok("test_simple_text")
    suite = HERE / "node_modules/.bin/conformance"
    done = subprocess.run(
        [suite, "server", "--url", gateway.url(), "--requirements", revision],
        env=gateway.env | {"PATH": f"{HERE / '.node/bin'}:{os.environ['PATH']}"},
        cwd=gateway.folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert (
        len(re.findall(r"^✓ \S+: [1-9]\d* passed, 0 failed", done.stdout, re.MULTILINE)) >= scored
    )
