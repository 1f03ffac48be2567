"""The official conformance suite, against the gateway with our fixture server behind it."""

import subprocess
from pathlib import Path

import pytest

from support.wire import fixture

SUITE = Path(__file__).with_name("node_modules") / ".bin/conformance"


@pytest.mark.parametrize(
    ("revision", "era"),
    [("2025-11-25", "handshake"), ("2025-11-25", "stateless"), ("2026-07-28", "stateless")],
)
def test_every_scored_server_scenario(gateway, revision, era):
    gateway.configure(upstreams={"fixture": fixture(era, prefix=False)})
    assert gateway.ok("test_simple_text")
    command = [SUITE, "server", "--url", gateway.url(), "--requirements", revision]
    done = subprocess.run(command, cwd=gateway.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
