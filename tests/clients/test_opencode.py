"""Real opencode, steered by a scripted master model, sits out a delegation of 90 seconds."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.gateway import BINARY, Gateway, Result
from support.model import Model, calls, says

OPENCODE = Path(__file__).with_name("node_modules") / ".bin/opencode"
DELEGATION_SECONDS = 90  # opencode's own limit for a call is 60
OFFLINE = {"OPENCODE_PURE": "1", "npm_config_offline": "true"} | {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
}


def tool_results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def plays_master(request):
    if not request.get("tools") or tool_results(request):
        return says("Finished.")
    return calls("geselle_delegate_to_slave", task="write the note")


def run_opencode(gateway, master, server):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": master.url},
        "models": {"scripted": {}},
    }
    settings = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["master"],
        "provider": {"master": provider},
        "model": "master/scripted",
        "mcp": {"geselle": server},
    }
    gateway.put("opencode.json", json.dumps(settings))
    subprocess.run(
        [OPENCODE, "run", "Delegate the note."],
        env=gateway.env | OFFLINE,
        cwd=gateway.root,
        stdin=subprocess.DEVNULL,
        timeout=DELEGATION_SECONDS + 150,
        check=True,
    )


def delegate_over(transport, folder):
    master, slave = Model().play(then=plays_master), Model()
    slave.play(
        calls("write", path="note.txt", content="hello\n").after(DELEGATION_SECONDS),
        says("Written."),
    )
    gateway = Gateway(folder / transport, slave.url).start()
    remote = {"type": "remote", "url": gateway.url(f"/{transport}")}
    local = {"type": "local", "command": [str(BINARY), "stdio"]}
    try:
        run_opencode(gateway, master, local if transport == "stdio" else remote)
    finally:
        for server in (gateway, master, slave):
            server.stop()
    assert {"geselle_job_result", "geselle_cat"} <= set(master.offered()), transport
    (receipt,) = tool_results(master.requests[-1])
    assert Result(receipt, False).state == "done", transport
    assert (gateway.root / "note.txt").read_text() == "hello\n"


@pytest.mark.timeout(DELEGATION_SECONDS + 180)
def test_one_call_lasts_the_whole_delegation_over_every_transport(tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(delegate_over, name, tmp_path) for name in ("sse", "mcp", "stdio")]
    for run in runs:
        run.result()
