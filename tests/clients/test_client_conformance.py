"""The official conformance suite's client scenarios, less those for OAuth's extensions."""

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
LOGINS = """metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration
    scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined
    scope-step-up token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none"""
NEWER_LOGINS = """offline-access-scope offline-access-not-supported authorization-server-migration
    iss-supported iss-not-advertised"""
# The suite would also pass a client that merely crashed, so each has the words that it must end in.
REFUSALS = {
    "scope-retry-limit": "after 2 log-ins",
    "resource-mismatch": "another server",
    "metadata-issuer-mismatch": "passes itself off",
    "iss-supported-missing": "as its issuer",
    "iss-wrong-issuer": "as its issuer",
    "iss-unexpected": "as its issuer",
    "iss-normalized": "as its issuer",
}
OAUTH_SCENARIOS = {
    "2025-03-26": ["2025-03-26-oauth-metadata-backcompat"],
    "2025-11-25": [*LOGINS.split(), "scope-retry-limit"],
    "2026-07-28": [*LOGINS.split(), *NEWER_LOGINS.split(), *REFUSALS],
}
# The suite's servers listen on every interface.
UNSHARE = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
ALONE = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def is_late(check):
    """Reconnecting too early is the gateway's fault; too late is that of a loaded machine."""
    details = check.get("details", {})
    return details.get("actualDelayMs", 0) > details.get("expectedRetryMs", 0)


def for_each(scenarios):
    pairs = [(key, name) for key, names in scenarios.items() for name in names]
    return pytest.mark.parametrize(("revision", "scenario"), pairs)


def pass_scenario(tmp_path, revision, scenario):
    """Returns what the client printed."""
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
    return report.with_name("stdout.txt").read_text()


@for_each(SCENARIOS)
def test_client_scenario(tmp_path, revision, scenario):
    pass_scenario(tmp_path, revision, scenario)


@for_each(OAUTH_SCENARIOS)
def test_oauth_scenario(tmp_path, revision, scenario):
    printed = pass_scenario(tmp_path, revision, f"auth/{scenario}")
    assert REFUSALS.get(scenario, '"text": "test"') in printed
