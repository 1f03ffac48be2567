"""Uses a build of 0.2.0 as an owner would, and keeps all that it stored.

Usage, in tests/: GESELLE_BUILD=OLD_BUILD python3 -m store.record_installation data/release-0.2.0
"""

import json
import re
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from support.gateway import Gateway, until
from support.model import Model, Status, calls, says
from support.team import Team

SECRET = "made-up-password"
LINES = {
    "description": "Count the lines of a file.",
    "command": ["wc", "--lines", "{path}"],
    "parameters": {"path": {"type": "path"}},
}
NOT_KEPT = ["*.db*", "*.lock", "*.sock", "*.log", "sandbox", "stash", "indexes"]


def run(gateway, *words, **options):
    done = gateway.cli(*words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def set_up(gateway):
    """Returns the tokens."""
    run(gateway, "secret", "set", "PASSWORD", input=SECRET)
    run(gateway, "config", "set", "endpoints.operator.secrets", '["PASSWORD"]')
    (gateway.root / "diary").mkdir()
    run(gateway, "config", "set", "--project", "diary", "root", str(gateway.root / "diary"))
    run(gateway, "config", "set", "--project", "diary", "local_only", "true")
    modules = gateway.config_file.with_name("modules")
    modules.mkdir()
    (modules / "text.json").write_text(json.dumps({"tools": {"count_lines": LINES}}))
    tokens = {
        "laptop": run(gateway, "token", "create", "laptop", "--endpoint", "default,operator"),
        "guest": run(gateway, "token", "create", "guest", "--user", "guest", "--days", "30"),
        "lost": run(gateway, "token", "create", "lost"),
    }
    run(gateway, "token", "revoke", "lost")
    return {name: token.strip() for name, token in tokens.items()}


def begin_waiting(gateway, model, task):
    """A job that waits for the model's first reply."""
    asked = len(model.requests)
    model.play(says("never").after(threading.Event()))
    job = gateway.delegate(task, background=True).job
    until(lambda: len(model.requests) > asked)
    return job


def run_jobs(gateway, model, session, tokens):
    """Returns their ids."""
    jobs, proof = {}, {"Authorization": f"Bearer {tokens['laptop']}"}
    gateway.put("a.txt", "old\n")
    model.play(calls("edit", path="a.txt", old="old", new="new"), says("Changed it."))
    jobs["done"] = gateway.delegate("renew a.txt", check="grep -q new a.txt", session=session).job
    gateway.ok("job_control", job_id=jobs["done"], action="record", text="commit: 1234abc")
    model.play(calls("write", path="undone.txt", content="x\n"), says("Wrote it."))
    jobs["undone"] = gateway.delegate("write undone.txt").job
    gateway.control(jobs["undone"], "undo")
    model.play(Status(400, {"error": {"message": "out of order"}}))
    jobs["failed"] = gateway.delegate("fail").job
    jobs["cancelled"] = begin_waiting(gateway, model, "be cancelled")
    gateway.control(jobs["cancelled"], "cancel")
    command = {"command": 'seq 5000; echo "$PASSWORD"', "secrets": ["PASSWORD"]}
    command |= {"new_secrets": ["GENERATED"]}
    jobs["command"] = gateway.call("shell", endpoint="operator", headers=proof, **command).job
    model.play(calls("write", path="first.txt", content="1\n"))
    model.play(says("never").after(threading.Event()))
    asked = len(model.requests)
    jobs["paused"] = gateway.delegate("write two files", background=True).job
    until(lambda: len(model.requests) == asked + 2)
    gateway.control(jobs["paused"], "amend", text="be brief")
    gateway.control(jobs["paused"], "pause")
    jobs["queued"] = gateway.delegate("then sum up", background=True, after=jobs["paused"]).job
    return jobs


def use(gateway, model):
    """Returns what a test must know."""
    tokens = set_up(gateway)
    team = Team(gateway.start())
    session = team.open(project="garden", role="master")
    jobs = run_jobs(gateway, model, session, tokens)
    team.send(session, "owner", "May I release?", job_id=jobs["done"])
    team.ok("message_done", session=session, message_id=team.send(session, session, "A note."))
    run(gateway, "message", "send", session, "Use tabs.")
    run(gateway, "message", "send", jobs["paused"], "Mind the line ends.")
    gateway.ok("count_lines", path="a.txt")
    gateway.refused("cat", path="absent")
    gateway.stop()
    facts = {"time": int(time.time()), "tokens": tokens, "session": session, "jobs": jobs}
    return facts | {"token list": run(gateway, "token", "list")}


def keep(gateway, model, facts, target):
    shutil.copytree(gateway.state, target / "state", ignore=shutil.ignore_patterns(*NOT_KEPT))
    shutil.copytree(gateway.config_file.parent, target / "config")
    shutil.copytree(gateway.root, target / "work")
    for file in gateway.state.glob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            [(version,)] = db.execute("PRAGMA user_version")
            lines = [*db.iterdump(), f"PRAGMA user_version = {version};\n"]
        (target / "state" / f"{file.stem}.sql").write_text("\n".join(lines))
    (target / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")
    for file in target.rglob("*"):
        if file.suffix in (".sql", ".json"):
            text = file.read_text().replace(str(gateway.folder), "@FOLDER@")
            text = re.sub(r'"PATH=[^"]*"', '"PATH=/usr/bin:/bin"', text)
            file.write_text(text.replace(model.url, "@MODEL@"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        server = Model()
        installation = Gateway(Path(folder), server.url)
        try:
            keep(installation, server, use(installation, server), Path(sys.argv[1]))
        finally:
            installation.stop()
            server.stop()
