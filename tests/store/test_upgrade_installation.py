"""A whole installation of 0.2.0 goes on working. record_installation.py says what it had done."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from support.clock import DAY, Clock
from support.gateway import PROJECT, until
from support.model import says, writes
from support.team import Team

STORED = PROJECT / "tests/data/release-0.2.0"
FACTS = json.loads((STORED / "facts.json").read_text())
JOBS, SESSION = FACTS["jobs"], FACTS["session"]


def proof(token):
    return {"Authorization": f"Bearer {FACTS['tokens'][token]}"}


@pytest.fixture(autouse=True)
def installation(gateway, model):
    """It is a day later, and the first sweep has run."""

    def read(file):
        text = file.read_text().replace("@FOLDER@", str(gateway.folder))
        return text.replace("@MODEL@", model.url)

    settings = gateway.config_file.parent
    for name, place in [("state", gateway.state), ("config", settings), ("work", gateway.root)]:
        shutil.copytree(STORED / name, place, dirs_exist_ok=True)
    (gateway.root / "diary").mkdir()
    for file in settings.rglob("*.json"):
        file.write_text(read(file))
        file.chmod(0o600)
    for dump in gateway.state.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as db:
            db.executescript(read(dump))
        dump.unlink()
    gateway.env["TZ"] = "UTC"
    clock = Clock(gateway)
    clock.advance(seconds=FACTS["time"] + DAY - int(time.time()))
    gateway.start()
    clock.sweep_after()


def test_settings_projects_modules_and_databases_are_sound(gateway):
    checked = gateway.cli("config", "check")
    assert "project diary is valid\nmodule text is valid" in checked.stdout
    assert "BROKEN" not in gateway.cli("doctor").stdout
    assert gateway.ok("count_lines", path="a.txt").startswith("1 ")
    assert "true" in gateway.cli("config", "get", "local_only", cwd=gateway.root / "diary").stdout


def test_tokens_keep_their_rights(gateway):
    def status(token, endpoint):
        with closing(gateway.send("ping", path=f"/mcp/{endpoint}", headers=proof(token))) as sent:
            return sent.getresponse().status

    assert gateway.cli("token", "list").stdout == FACTS["token list"]
    assert [status("laptop", "operator"), status("guest", "default")] == [200, 200]
    assert [status("guest", "operator"), status("lost", "default")] == [403, 401]


def test_secrets_are_granted_and_masked(gateway):
    arguments = {"command": 'echo "$PASSWORD $GENERATED"', "secrets": ["PASSWORD", "GENERATED"]}
    shown = gateway.ok("shell", endpoint="operator", headers=proof("laptop"), **arguments)
    assert "[masked:PASSWORD] [masked:GENERATED]" in shown


def test_every_job_keeps_its_state(gateway):
    def state(name):
        return re.match(r"job \w+: (.*)", gateway.cli("jobs", "show", JOBS[name]).stdout)[1]

    until(lambda: state("paused") == "paused")
    usual = {name: name for name in ("done", "cancelled", "paused", "queued")}
    unusual = {"undone": "done", "command": "done", "failed": "failed (backend)"}
    assert {name: state(name) for name in JOBS} == usual | unusual


def test_ended_jobs_keep_journal_output_and_undo(gateway):
    assert "1234abc" in gateway.cli("jobs", "journal", JOBS["done"]).stdout
    output = gateway.cli("jobs", "output", JOBS["command"]).stdout
    assert output.split() == [*map(str, range(1, 5001)), "[masked:PASSWORD]"]
    assert "no edits to undo" in gateway.cli("jobs", "undo", JOBS["undone"]).stderr
    assert gateway.cli("jobs", "undo", JOBS["done"]).returncode == 0
    assert (gateway.root / "a.txt").read_text() == "old\n"


def test_a_paused_job_and_the_one_after_it_go_on(gateway, model):
    model.play(writes("second.txt"), says("Wrote both."), says("Two files."))
    until(lambda: gateway.peek(JOBS["paused"]).state == "paused")
    gateway.control(JOBS["paused"], "resume")
    assert gateway.call("job_result", job_id=JOBS["queued"]).state == "done"
    assert all(text in model.said(0) for text in ("two files", "be brief", "Mind the line ends."))
    assert "Wrote both." in model.said()
    assert re.search("first.txt.*second.txt", gateway.peek(JOBS["paused"]).text)
    gateway.ok("job_control", job_id=JOBS["paused"], action="undo")
    assert [file.name for file in gateway.root.glob("*.txt")] == ["a.txt"]


@pytest.mark.parametrize("name", ["failed", "cancelled"])
def test_a_job_that_did_not_finish_is_tried_again(gateway, model, name):
    model.play(says("Now it works."))
    gateway.control(JOBS[name], "retry")
    assert gateway.call("job_result", job_id=JOBS[name]).state == "done"


def test_sessions_keep_their_role_and_messages(gateway):
    team = Team(gateway)
    assert team.states() == ["received", "done", "received", "received"]
    assert "Use tabs." in team.inbox(SESSION)
    assert re.search(rf"{JOBS['done']}.*May I release\?", gateway.cli("message").stdout, re.S)
    assert SESSION in team.refused("session_open", project="garden", role="master")
    assert team.send(SESSION, "owner", "Upgraded.") == 5


def test_usage_keeps_its_figures_and_counts_on(gateway):
    gateway.refused("cat", path="absent")
    report = until(lambda: re.search(r"(?s).*\ncat +2 +2 .*", gateway.cli("usage").stdout))[0]
    assert re.search(r"delegate_to_slave +6 +1 ", report)
    assert re.search(r"local models wrote +29 ", report)
    assert "2 done, 1 failed, 1 cancelled" in report
    assert len(re.findall(r"\bcat\b", gateway.cli("usage", "calls").stdout)) == 2
