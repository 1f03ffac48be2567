"""Real coding clients, steered by a scripted master model, use what `connect --write` wrote."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.gateway import BINARY, Gateway, until
from support.model import Model, Stream, calls, says
from support.setup import free_port

HERE = Path(__file__).parent
PROGRAMS = HERE / "node_modules/.bin"
PROMPT = "Delegate the note."
ORDER = {"task": "write the note"}
LONG_SECONDS = 90  # opencode's own limit for a call is 60

OPENCODE_OFFLINE = {"OPENCODE_PURE": "1", "npm_config_offline": "true"} | {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
}
CODEX_SETTINGS = """# My own settings.
model = "gpt-6.2-sol"
model_provider = "master"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ apps = false, plugins = false }}

[model_providers.master]
name = "master"
base_url = "{url}"
"""


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def find_delegation(names):
    return next((name for name in names if name.endswith("delegate_to_slave")), None)


def chat_master(request):
    tool = find_delegation(tool["function"]["name"] for tool in request.get("tools", []))
    answered = any(message["role"] == "tool" for message in request["messages"])
    return calls(tool, **ORDER) if tool and not answered else says("Finished.")


def responses_master(request):
    item = {"type": "message", "role": "assistant", "content": []}
    if not any(entry.get("type") == "function_call_output" for entry in request["input"]):
        space = next(
            tool
            for entry in [request, *request["input"]]
            for tool in entry.get("tools", [])
            if find_delegation(inner["name"] for inner in tool.get("tools", []))
        )
        item = {"type": "function_call", "call_id": "1", "arguments": json.dumps(ORDER)}
        item |= {"namespace": space["name"], "name": "delegate_to_slave"}
    done = {"type": "response.output_item.done", "item": item}
    return Stream([done, {"type": "response.completed", "response": {"id": "1"}}], done=False)


def opencode(gateway, master, **more):
    master.play(then=chat_master)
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
    }
    gateway.put("opencode.json", "// My own settings.\n" + json.dumps(settings | more, indent=2))
    return ["run", PROMPT], OPENCODE_OFFLINE


def codex(gateway, master):
    master.play(then=responses_master)
    write(gateway.home / ".codex/config.toml", CODEX_SETTINGS.format(url=master.url))
    return ["exec", "--skip-git-repo-check", PROMPT], {}


def messages_master(request):
    """Claude Code's API, in which a reply is a message of blocks."""
    tool = find_delegation(tool["name"] for tool in request.get("tools", []))
    calls_tool = tool and "tool_result" not in json.dumps(request["messages"])
    block, part = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    if calls_tool:
        block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": {}}
        part = {"type": "input_json_delta", "partial_json": json.dumps(ORDER)}
    counts = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "1", "role": "assistant", "model": request["model"], "content": []}
    reason = "tool_use" if calls_tool else "end_turn"
    events = [
        {"type": "message_start", "message": message | {"usage": counts}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": part},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": counts},
        {"type": "message_stop"},
    ]
    return Stream([f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events], done=False)


def claude(gateway, master):
    master.play(then=messages_master)
    write(gateway.home / ".claude/settings.json", {"enabledMcpjsonServers": ["geselle"]})
    env = {"ANTHROPIC_BASE_URL": master.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "none"}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    # As against Anthropic's own address, where it defers the tools of MCP servers.
    env["ENABLE_TOOL_SEARCH"] = "true"
    servers = ["geselle", "geselle-delegate", "geselle-operator"]
    return ["-p", PROMPT, "--allowedTools", *(f"mcp__{name}" for name in servers)], env


def pi(gateway, master):
    master.play(then=chat_master)
    provider = {"baseUrl": master.url, "api": "openai-completions", "apiKey": "none"}
    providers = {"master": provider | {"models": [{"id": "scripted"}]}}
    write(gateway.home / ".pi/agent/models.json", {"providers": providers})
    return ["--model", "master/scripted", "-p", PROMPT], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def connect(gateway, client, remote):
    """Over stdio no root is configured and no gateway runs: the client's folder is the project."""
    port = free_port()
    arguments = ["--remote", f"127.0.0.1:{port}"] if remote else []
    gateway.configure(roots=[str(gateway.root)] if remote else [])
    done = gateway.cli("connect", client, "--write", *arguments)
    assert done.returncode == 0, done.stderr
    if remote:
        gateway.start()
        until(lambda: f":{port}" in gateway.log)


def run(gateway, client, arguments, env):
    path = f"{HERE / '.node/bin'}:{gateway.env['PATH']}"
    done = subprocess.run(
        [PROGRAMS / client, *arguments],
        env=gateway.env | env | {"PATH": path},
        cwd=gateway.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=LONG_SECONDS + 140,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def master():
    server = Model()
    yield server
    server.stop()


@pytest.mark.timeout(240)
@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
@pytest.mark.parametrize("client", [opencode, codex, claude, pi])
def test_a_client_delegates(gateway, model, master, client, remote):
    model.play(calls("write", path="note.txt", content="hello\n"), says("Written."))
    arguments, env = client(gateway, master)
    connect(gateway, client.__name__, remote)
    output = run(gateway, client.__name__, arguments, env)
    conversation = master.bodies[-1].decode()
    assert re.search(r"job \w+: done", conversation), output
    assert (gateway.root / "note.txt").read_text() == "hello\n"
    assert re.search("When and how to hand work|geselle/SKILL.md", conversation)
    assert "instead of reading it" in conversation
    assert ("web_fetch" in conversation) == ("filesystem_info" in conversation) == remote


def sit_out_a_delegation(transport, folder):
    master, slave = Model(), Model()
    slave.play(calls("write", path="note.txt", content="hi").after(LONG_SECONDS), says("Written."))
    gateway = Gateway(folder / transport, slave.url).start()
    remote = {"type": "remote", "url": gateway.url(f"/{transport}")}
    local = {"type": "local", "command": [str(BINARY), "stdio"]}
    try:
        entries = {"geselle": local if transport == "stdio" else remote}
        run(gateway, "opencode", *opencode(gateway, master, mcp=entries))
    finally:
        for server in (gateway, master, slave):
            server.stop()
    assert {"geselle_job_result", "geselle_cat"} <= set(master.offered()), transport
    assert re.match(r"job \w+: done", master.last_message()), transport


@pytest.mark.timeout(LONG_SECONDS + 180)
def test_progress_keeps_opencode_waiting_with_no_limit_set(tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(sit_out_a_delegation, ["sse", "mcp", "stdio"], [tmp_path] * 3))
