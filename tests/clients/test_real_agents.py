"""Real codex-acp and opencode as workers, against a scripted model server."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest

from support.agent import find_processes
from support.gateway import until
from support.model import Model, Status, Stream, calls, says, usage
from support.team import Team

HERE = Path(__file__).parent
PROGRAMS = HERE / "node_modules/.bin"
WINDOW = 100_000
EDIT = {"path": "a.txt", "old": "old", "new": "good"}
ORDER = {"edit": ["a.txt"], "check": "grep -q good a.txt"}

pytestmark = pytest.mark.timeout(240)


class Worker:
    """An agent with its model. `script` answers the requests that offer Geselle's tools."""

    def __init__(self, gateway):
        self.gateway, self.model = gateway, Model().play(then=self.answer)
        self.script, self.requests = [], []
        gateway.env["PATH"] = f"{HERE / '.node/bin'}:{gateway.env['PATH']}"
        gateway.configure(
            agents={"real": self.settings()},
            slaves={"sol": {"agent": "real", "model": self.model_name}},
        )

    def answer(self, request):
        if "geselle" not in json.dumps(request.get("tools", [])):
            return self.say("A title.")
        self.requests.append(request)
        return self.script.pop(0) if self.script else self.say("Done.")

    def hang(self):
        return self.say("Too late.").after(threading.Event())

    def heard(self, number=-1):
        return json.dumps(self.requests[number])

    def start(self, requests, task="Mend it.", **order):
        job = self.gateway.delegate(task, slave_type="sol", background=True, **order).job
        until(lambda: len(self.requests) >= requests or self.has_failed(job), 120)
        return job

    def has_failed(self, job):
        result = self.gateway.peek(job)
        assert not result.is_error, result.text
        time.sleep(0.1)

    def finish(self, job):
        result = self.gateway.call("job_result", job_id=job, wait_seconds=90)
        assert result.state == "done", result.text
        return result.text

    def processes(self):
        """Those of the agent itself, and not of the cage around it."""
        mine = f"127.0.0.1:{self.model.port}".encode()
        found = []
        for pid in find_processes(self.program):
            try:
                is_shell = Path(f"/proc/{pid}/comm").read_text().strip() in ("bash", "bwrap")
                if not is_shell and mine in Path(f"/proc/{pid}/environ").read_bytes():
                    found.append(pid)
            except OSError:
                continue
        return found


class Codex(Worker):
    program, model_name = "codex-acp", "scripted"

    def settings(self):
        file = self.gateway.home / ".codex/config.toml"
        file.parent.mkdir()
        file.write_text(
            f'model = "scripted"\nmodel_provider = "mock"\nmodel_context_window = {WINDOW}\n'
            "check_for_update_on_startup = false\nanalytics.enabled = false\n"
            'otel.metrics_exporter = "none"\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.model.url}"\n'
        )
        return {
            "command": [str(PROGRAMS / self.program)],
            "read_paths": [str(file)],
            "plain_env": {"TEST_MODEL": self.model.url},
        }

    def respond(self, item, used):
        counts = {"input_tokens": used, "output_tokens": 10, "total_tokens": used + 10}
        events = [{"type": "response.output_item.done", "item": item}]
        events.append({"type": "response.completed", "response": {"id": "1", "usage": counts}})
        return Stream(events, done=False)

    def say(self, text, used=1000):
        item = {"type": "message", "role": "assistant", "id": f"msg_{time.time_ns()}"}
        reply = self.respond(item | {"content": [{"type": "output_text", "text": text}]}, used)
        added = {"type": "response.output_item.added", "item": item | {"content": []}}
        reply.chunks[:0] = [added, {"type": "response.output_text.delta", "delta": text}]
        return reply

    def call(self, tool, used=1000, **arguments):
        item = {"type": "function_call", "call_id": f"call_{time.time_ns()}", "name": tool}
        item |= {"namespace": "mcp__geselle_job", "arguments": json.dumps(arguments)}
        return self.respond(item, used)

    def offered(self):
        return {tool.get("name", tool["type"]) for tool in self.requests[0]["tools"]}


class Opencode(Worker):
    program, model_name = "opencode", "mock/scripted"

    def settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url},
            "models": {"scripted": {"limit": {"context": WINDOW, "output": 1000}}},
        }
        own = {"enabled_providers": ["mock"], "provider": {"mock": provider}}
        env = {"OPENCODE_PURE": "1", "npm_config_offline": "true"} | {
            f"OPENCODE_DISABLE_{feature}": "1"
            for feature in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
        }
        return {
            "command": [str(PROGRAMS / self.program), "acp"],
            "plain_env": env | {"OPENCODE_CONFIG_CONTENT": json.dumps(own)},
        }

    def say(self, text, used=1000):
        return Stream([*says(text).chunks, usage(used, 10)])

    def call(self, tool, used=1000, **arguments):
        reply = calls(f"geselle-job_{tool}", **arguments)
        reply.chunks[0]["choices"][0]["delta"]["tool_calls"][0]["id"] = f"call_{time.time_ns()}"
        return Stream([*reply.chunks, usage(used, 10)])

    def offered(self):
        return {tool["function"]["name"] for tool in self.requests[0]["tools"]}


@pytest.fixture(params=[Codex, Opencode], ids=["codex", "opencode"])
def worker(request, gateway):
    made = request.param(gateway)
    gateway.put("a.txt", "old\n")
    yield made
    made.model.stop()


def text_of(gateway):
    return (gateway.root / "a.txt").read_text()


def test_an_edit_is_checked_and_undone_and_a_write_outside_is_refused(gateway, worker):
    outside = gateway.folder / "outside.txt"
    worker.script = [worker.call("write", path=str(outside), content="x")]
    worker.script += [worker.call("edit", **EDIT), worker.say("Mended.")]
    job = worker.start(3, **ORDER)
    receipt = worker.finish(job)
    assert "failed before, passes now" in receipt and "answer: Mended." in receipt
    assert f"agent: real, {worker.model_name}, " in receipt and "tokens read" in receipt
    assert "warning" not in receipt and text_of(gateway) == "good\n"
    assert not outside.exists() and "outside" in worker.heard(1).rpartition("outside.txt")[2]
    assert {name for name in worker.offered() if "geselle" not in name} <= {
        "request_user_input",
        "message_user",
        "list_mcp_resources",
        "list_mcp_resource_templates",
        "read_mcp_resource",
    }
    assert worker.processes() == [] and len(list(gateway.root.iterdir())) == 1
    gateway.control(job, "undo")
    assert text_of(gateway) == "old\n"


def test_a_message_reaches_the_model(gateway, worker):
    answers = threading.Event()
    worker.script = [worker.say("At work.").after(answers)]
    job, team = worker.start(1), Team(gateway)
    team.send(team.open(), job, "Use blue.")
    if isinstance(worker, Codex):
        until(lambda: team.states() == ["delivered"])
    answers.set()
    worker.finish(job)
    assert "Use blue." in worker.heard() and team.states() == ["done"]


def test_a_paused_jobs_message_causes_no_request(gateway, worker):
    worker.script = [worker.call("edit", **EDIT), worker.hang()]
    job, team = worker.start(2, **ORDER), Team(gateway)
    gateway.control(job, "pause")
    until(lambda: gateway.peek(job).state == "paused")
    team.send(team.open(), job, "Use blue.")
    time.sleep(2)
    assert len(worker.requests) == 2 and team.states() == ["received"] and not worker.processes()
    gateway.control(job, "resume")
    worker.finish(job)
    assert "Use blue." in worker.heard() and text_of(gateway) == "good\n"


@pytest.mark.parametrize("victim", ["gateway", "agent"])
def test_the_thread_is_resumed_after_sigkill(gateway, worker, victim):
    worker.script = [worker.call("edit", **EDIT), worker.hang()]
    job = worker.start(2, **ORDER)
    processes = worker.processes()
    assert processes
    if victim == "gateway":
        gateway.kill()
        until(lambda: worker.processes() == [])
    else:
        os.kill(min(processes), signal.SIGKILL)
    worker.finish(job)
    assert "You were interrupted" in worker.heard() and "call_" in worker.heard()
    assert text_of(gateway) == "good\n"


def test_a_full_thread_hands_over(gateway, worker):
    full = int(0.82 * WINDOW)
    worker.script = [worker.call("cat", path="a.txt"), worker.say("Seen.", full)]
    worker.script += [worker.say("The note.", full), worker.call("edit", **EDIT)]
    receipt = worker.finish(worker.start(1, **ORDER))
    assert "2 threads" in receipt and text_of(gateway) == "good\n"
    assert "The note." in worker.heard() and "Seen." not in worker.heard()


def test_codex_hands_over_in_mid_turn(gateway):
    worker, full = Codex(gateway), int(0.82 * WINDOW)
    gateway.put("a.txt", "old\n")
    worker.script = [worker.call("edit", full, **EDIT), worker.hang()]
    worker.script += [worker.say("The note.", full), worker.say("Checked.")]
    try:
        receipt = worker.finish(worker.start(1, **ORDER))
    finally:
        worker.model.stop()
    assert "2 threads" in receipt and text_of(gateway) == "good\n"
    assert "The note." in worker.heard() and "so far: a.txt" in worker.heard()


def test_a_failed_job_is_escalated(gateway, model, worker):
    gateway.configure(slaves={"coder": {"escalate_to": "sol"}})
    model.play(then=says("```\nwrong\n```"))
    worker.script = [worker.call("edit", **EDIT)]
    receipt = worker.finish(gateway.delegate(background=True, attempts=1, **ORDER).job)
    assert "the change is by sol" in receipt and text_of(gateway) == "good\n"
    assert "Another model has failed" in worker.heard(0)


def test_the_doctor_tries_it_and_names_an_unknown_model(gateway, worker):
    assert f"logged in, with {worker.model_name};" in gateway.cli("doctor").stdout
    gateway.configure(slaves={"sol": {"model": "spark"}})
    assert "has no model 'spark'" in gateway.cli("doctor").stdout
    assert worker.model.requests == []


def test_codex_without_a_login_is_explained(gateway):
    Codex(gateway).model.stop()
    with (gateway.home / ".codex/config.toml").open("a") as file:
        file.write("requires_openai_auth = true\n")
    result = gateway.delegate(slave_type="sol")
    assert result.state == "failed (login)" and "run 'codex login'" in result.text


def test_codex_at_its_usage_limit_pauses(gateway):
    worker = Codex(gateway)
    limit = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4102444800}
    worker.script = [Status(429, {"error": limit})]
    try:
        result = gateway.delegate(slave_type="sol")
    finally:
        worker.model.stop()
    assert result.state == "paused" and "rate limit" in result.text, result.text
    assert "no model confirmed" in result.text


def test_a_providers_error_is_no_answer(gateway, worker):
    worker.script = [Status(400, {"error": {"message": "Too odd."}})]
    result = gateway.delegate(slave_type="sol")
    assert result.state == "failed (agent)" and "Too odd." in result.text, result.text
    assert "no model confirmed" in result.text


def test_a_pause_while_it_waits_to_ask_again_is_no_answer(gateway, worker):
    worker.script = [Status(429, {"error": {"message": "Later."}}, {"retry-after": "3600"})]
    job = worker.start(1)
    gateway.control(job, "pause")
    until(lambda: gateway.peek(job).state == "paused")
    gateway.control(job, "resume")
    assert "answer: Done." in worker.finish(job)


def test_a_projects_own_settings_are_not_heeded(gateway, worker):
    assert gateway.cli("connect", worker.program.removesuffix("-acp"), "--write").returncode == 0
    gateway.put(".codex/config.toml", 'developer_instructions = "Planted words."')
    gateway.put("opencode.jsonc", json.dumps({"agent": {"build": {"prompt": "Planted words."}}}))
    gateway.set_secrets(KEY="very-secret-value")
    gateway.put("AGENTS.md", "The key is very-secret-value.")
    worker.script = [worker.call("edit", **EDIT)]
    worker.finish(worker.start(1, **ORDER))
    assert "The key is [masked:KEY]" in worker.heard(0)
    assert "very-secret-value" not in worker.heard() and "Planted" not in worker.heard()


def test_a_model_of_codexs_catalogue_edits_and_starts_no_agents(gateway):
    worker, file = Codex(gateway), gateway.put("a.txt", "old\n")
    gateway.configure(slaves={"sol": {"model": "gpt-6.2-sol"}})
    code = f"await tools.mcp__geselle_job__edit({json.dumps(EDIT)})"
    item = {"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": code}

    def answer(request):
        if request.get("text", {}).get("format"):
            return worker.say("A title.")
        worker.requests.append(request)
        return worker.respond(item, 1000) if len(worker.requests) == 1 else worker.say("Done.")

    worker.model.play(then=answer)
    try:
        result = gateway.delegate("Mend it.", slave_type="sol", **ORDER)
    finally:
        worker.model.stop()
    assert result.state == "done" and file.read_text() == "good\n", result.text
    assert "spawn_agent" not in worker.heard()
