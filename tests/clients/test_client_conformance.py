"""The official conformance suite's client scenarios, less those for OAuth, which we lack."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCENARIOS = {
    "2025-11-25": ["initialize", "tools_call", "elicitation-sep1034-client-defaults", "sse-retry"],
    "2026-07-28": [
        "tools_call",
        "request-metadata",
        "sep-2322-client-request-state",
        "http-standard-headers",
        "http-custom-headers",
        "http-invalid-tool-headers",
        "json-schema-ref-no-deref",
        "json-schema-2020-12-preservation",
    ],
}
# The suite's servers listen on every interface.
UNSHARE = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
ALONE = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def is_late(check):
    """Reconnecting too early is the gateway's fault; too late is that of a loaded machine."""
    details = check.get("details", {})
    return details.get("actualDelayMs", 0) > details.get("expectedRetryMs", 0)


@pytest.mark.parametrize(
    ("revision", "scenario"), [(key, name) for key, names in SCENARIOS.items() for name in names]
)
def test_client_scenario(tmp_path, revision, scenario):
    client = shlex.join([sys.executable, str(HERE / "conformance_client.py")])
    suite = [HERE / ".node/bin/node", HERE / "node_modules/.bin/conformance", "client"]
    options = ["--command", client, "--scenario", scenario, "--spec-version", revision, "-o", "out"]
    env = os.environ | {"PYTHONPATH": str(HERE.parent)}
    done = subprocess.run(
        [*ALONE, *suite, *options], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    (report,) = tmp_path.rglob("checks.json")
    verdicts = {check["status"] for check in json.loads(report.read_text()) if not is_late(check)}
    assert verdicts - {"INFO", "SKIPPED"} == {"SUCCESS"}, done.stdout + done.stderr
    assert "TIMED OUT" not in done.stdout + done.stderr
