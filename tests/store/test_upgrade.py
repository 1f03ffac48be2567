"""What an earlier release stored opens whole."""

import hashlib
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from support.gateway import PROJECT, until
from support.model import calls, says
from support.team import Team


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def restore(gateway, model, name, files, days):
    """Puts back a stored state that is `days` old, and the files as its jobs had left them."""

    def digest_files(match):
        names = match[1].split() or files
        return digest("".join(f"{gateway.root / name} {digest(files[name])}\n" for name in names))

    stored = PROJECT / "tests/data" / name
    shutil.copytree(stored / "blobs", gateway.state / "blobs")
    script = (stored / "jobs.sql").read_text()
    script = script.replace("@FOLDER@", str(gateway.folder)).replace("@MODEL@", model.url)
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as db, db:
        db.executescript(re.sub(r"@DISK([^@]*)@", digest_files, script))
        db.execute("UPDATE jobs SET updated = ?", [int(time.time()) - days * 86400])
    for path, text in files.items():
        gateway.put(path, text)


class TestFormat1:
    DONE, FAILED, PAUSED = "m2c3bdty", "4apnkv93", "g177bpnd"

    @pytest.fixture(autouse=True)
    def _stored(self, gateway, model):
        """Its jobs are 20 days old, within the 30 that it promised."""
        restore(gateway, model, "format1", {"a.txt": "new\n"}, days=20)

    def test_ended_jobs_keep_receipt_log_diff_and_undo(self, gateway):
        assert "failed before, passes now" in gateway.peek(self.DONE).text
        assert gateway.peek(self.FAILED).state == "failed (backend)"
        assert "Changed it." in gateway.ok("job_result", job_id=self.DONE, show="log")
        assert "-old\n+new" in gateway.ok("job_result", job_id=self.DONE, show="diff")
        assert "brief: change a.txt" in gateway.ok("job_result", job_id=self.DONE, show="journal")
        assert not gateway.control(self.DONE, "undo").is_error
        assert (gateway.root / "a.txt").read_text() == "old\n"

    def test_a_conversation_is_continued(self, gateway, model):
        model.play(says("Still so."))
        assert gateway.delegate("sure?", continue_job=self.DONE).state == "done"
        assert "Changed it." in model.said()

    def test_a_paused_job_goes_on_with_its_amendment_and_takes_a_message(self, gateway, model):
        model.play(says("ok"))
        until(lambda: gateway.peek(self.PAUSED).state == "paused")
        team = Team(gateway)
        team.send(team.open(), self.PAUSED, "use tabs")
        gateway.control(self.PAUSED, "resume")
        assert gateway.call("job_result", job_id=self.PAUSED).state == "done"
        assert all(text in model.said() for text in ("look around", "be brief", "use tabs"))
        assert team.states() == ["done"]


class TestFormat2:
    EDITED, WRECKED, FAILED = "fk4j004k", "3rcvxwpy", "ejrwp7qa"
    UNFINISHED, ASKING = "dhpg72mb", "gy3djsww"

    @pytest.fixture(autouse=True)
    def _stored(self, gateway, model):
        """The unfinished job makes one more edit and ends, before a test begins."""
        files = {"a.txt": "I\ntwo\n3\n", "new/deep/b.txt": "b\n", "armed": "x\n"}
        files |= {"spoilt": "junk\n", "half": "new\n", "list": "one END\n"}
        restore(gateway, model, "format2", files, days=1)
        (gateway.root / "a.txt").chmod(0o750)
        gateway.configure(endpoints={"asking": {"approve": True, "tools": ["*"]}})
        model.play(calls("edit", path="list", old="END", new="two END"), says("Extended."))
        assert gateway.call("job_result", job_id=self.UNFINISHED).state == "done"

    def test_several_edits_are_one_change_and_are_undone(self, gateway):
        receipt, file = gateway.peek(self.EDITED).text, gateway.root / "a.txt"
        assert "failed before, passes now" in receipt and "answer: Changed them." in receipt
        assert ": a.txt +2 -2, new/deep/b.txt +1 -0\nwork: 5 rounds, 4 tool calls, 38 t" in receipt
        assert "-one\n+I\n two\n-three\n+3\n" in gateway.cli("jobs", "diff", self.EDITED).stdout
        assert "round 5: text" in gateway.ok("job_result", job_id=self.EDITED, show="log")
        gateway.ok("job_control", job_id=self.EDITED, action="undo")
        assert (file.read_text(), file.stat().st_mode & 0o777) == ("one\ntwo\nthree\n", 0o750)
        assert not (gateway.root / "new").exists()

    def test_a_continued_job_is_undone_as_a_whole(self, gateway, model):
        model.play(calls("edit", path="a.txt", old="two", new="II"), says("That too."))
        assert "a.txt +3 -3" in gateway.delegate("all", continue_job=self.EDITED).text
        assert "Changed them." in model.said()
        gateway.ok("job_control", job_id=self.EDITED, action="undo")
        assert (gateway.root / "a.txt").read_text() == "one\ntwo\nthree\n"

    def test_what_a_check_wrecked_is_restored_when_named(self, gateway):
        gone, spoilt = gateway.root / "data/gone", gateway.root / "spoilt"
        assert "those named): data/gone deleted, spoilt +1 -1" in gateway.peek(self.WRECKED).text
        gateway.ok("job_control", job_id=self.WRECKED, action="undo")
        assert not gone.exists() and not (gateway.root / "armed").exists()
        gateway.ok("job_control", job_id=self.WRECKED, action="undo", text="data, spoilt")
        assert (gone.read_text(), spoilt.read_text()) == ("precious\n", "fine\n")
        assert gone.stat().st_mode & 0o777 == 0o700

    def test_the_edits_of_a_failed_job_are_still_on_disk(self, gateway):
        receipt = gateway.peek(self.FAILED)
        assert receipt.state == "failed (backend)"
        assert f"changed in {gateway.root}: half +1 -1" in receipt.text
        gateway.ok("job_control", job_id=self.FAILED, action="undo")
        assert (gateway.root / "half").read_text() == "old\n"

    def test_an_unfinished_job_goes_on_and_repeats_nothing(self, gateway, model):
        assert (gateway.root / "list").read_text() == "one two END\n"
        assert "extend the list" in model.said(0) and "edited list" in model.last_message(0)
        gateway.ok("job_control", job_id=self.UNFINISHED, action="undo")
        assert (gateway.root / "list").read_text() == "END\n"

    def test_a_write_still_waits_for_approval(self, gateway):
        file = gateway.root / "asked"
        until(lambda: "question: create asked" in gateway.cli("jobs", "show", self.ASKING).stdout)
        assert not file.exists()
        assert gateway.cli("jobs", "confirm", self.ASKING, "yes").returncode == 0
        until(lambda: ": done" in gateway.cli("jobs", "show", self.ASKING).stdout)
        assert file.read_text() == "allowed\n"
        assert gateway.cli("jobs", "undo", self.ASKING).returncode == 0 and not file.exists()
