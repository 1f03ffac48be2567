"""What an earlier release stored opens whole."""

import hashlib
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from support.gateway import PROJECT, until
from support.model import says
from support.team import Team

STORED = PROJECT / "tests/data/format1"
DONE, FAILED, PAUSED = "m2c3bdty", "4apnkv93", "g177bpnd"
NEW = "new\n"


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture(autouse=True)
def _format1(gateway, model):
    """Its jobs are 20 days old, within the 30 that it promised."""
    shutil.copytree(STORED / "blobs", gateway.state / "blobs")
    script = (STORED / "jobs.sql").read_text()
    script = script.replace("@FOLDER@", str(gateway.folder)).replace("@MODEL@", model.url)
    facts = f"{gateway.root}/a.txt {digest(NEW)}\n"
    script = script.replace("@DISK@", digest(facts))
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as db, db:
        db.executescript(script)
        db.execute("UPDATE jobs SET updated = ?", [int(time.time()) - 20 * 86400])
    gateway.put("a.txt", NEW)


def test_ended_jobs_keep_receipt_log_diff_and_undo(gateway):
    assert "failed before, passes now" in gateway.peek(DONE).text
    assert gateway.peek(FAILED).state == "failed (backend)"
    assert "Changed it." in gateway.ok("job_result", job_id=DONE, show="log")
    assert "-old\n+new" in gateway.ok("job_result", job_id=DONE, show="diff")
    assert "brief: change a.txt" in gateway.ok("job_result", job_id=DONE, show="journal")
    assert not gateway.control(DONE, "undo").is_error
    assert (gateway.root / "a.txt").read_text() == "old\n"


def test_a_conversation_is_continued(gateway, model):
    model.play(says("Still so."))
    assert gateway.delegate("sure?", continue_job=DONE).state == "done"
    assert "Changed it." in model.said()


def test_a_paused_job_goes_on_with_its_amendment_and_takes_a_message(gateway, model):
    model.play(says("ok"))
    until(lambda: gateway.peek(PAUSED).state == "paused")
    team = Team(gateway)
    team.send(team.open(), PAUSED, "use tabs")
    gateway.control(PAUSED, "resume")
    assert gateway.call("job_result", job_id=PAUSED).state == "done"
    assert all(text in model.said() for text in ("look around", "be brief", "use tabs"))
    assert team.states() == ["done"]
