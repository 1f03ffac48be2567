"""Databases that a crash, a full disk or a bad copy has damaged."""

import sqlite3
from contextlib import closing

import pytest

from support.clock import Clock
from support.dashboard import Visitor
from support.model import says, writes

DAMAGES = {
    "garbage": lambda data: b"no database " * 100,
    "empty": lambda data: b"",
    "cut": lambda data: data[:5000],
    "a lost page": lambda data: data[:4096] + bytes(4096) + data[8192:],
}


def fill(gateway, model):
    model.play(then=says("OK"))
    gateway.delegate()
    assert gateway.cli("token", "create", "mine", "--endpoint", "default").returncode == 0
    gateway.stop()


@pytest.mark.parametrize("name", ["jobs.db", "access.db", "usage.db"])
def test_the_doctor_names_a_damaged_database(gateway, model, name):
    fill(gateway, model)
    file = gateway.state / name
    sound = file.read_bytes()
    assert gateway.cli("doctor").returncode == 0
    for damage in DAMAGES.values():
        file.write_bytes(damage(sound))
        done = gateway.cli("doctor")
        broken = [line for line in done.stdout.splitlines() if line.startswith("BROKEN")]
        assert done.returncode == 1 and len(broken) == 1, done.stdout
        assert str(file) in broken[0] and "move the file away" in broken[0]
        assert file.read_bytes() == damage(sound)


@pytest.mark.parametrize("name", ["jobs.db", "access.db"])
def test_an_empty_database_is_not_taken_for_a_new_one(gateway, model, name):
    fill(gateway, model)
    file = gateway.state / name
    file.write_bytes(b"")
    done = gateway.cli("serve")
    assert done.returncode == 1 and f"{file}: the file is empty" in done.stderr
    file.unlink()
    assert gateway.delegate().state == "done"
    assert file.stat().st_mode & 0o777 == 0o600


def test_without_its_usage_the_gateway_works_on_and_says_so(gateway, model):
    fill(gateway, model)
    (gateway.state / "usage.db").write_bytes(b"")
    assert gateway.delegate().state == "done"
    gateway.stop()
    assert "usage.db: the file is empty" in gateway.log


def test_the_journal_of_a_database_that_was_moved_away_stays_out(gateway, model):
    model.play(then=says("OK"))
    old = gateway.delegate().job
    gateway.kill()
    (gateway.state / "jobs.db").unlink()
    assert "there is no job" in gateway.refused("job_result", job_id=old)
    assert gateway.delegate().state == "done"


RECORDS = [
    *((column, text) for column in ("configs.source", "messages.body") for text in ("{", "[]")),
    *((column, "{}") for column in ("jobs.work", "jobs.terms", "jobs.caller", "messages.body")),
    ("jobs.work", '{"progress": {"task": "x"}, "kept": 7}'),
]


@pytest.mark.parametrize(("column", "text"), RECORDS)
def test_a_damaged_record_harms_no_other_job(gateway, model, column, text):
    model.play(then=says("OK"))
    job = gateway.delegate().job
    gateway.stop()
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as database, database:
        database.execute("UPDATE {} SET {} = ?".format(*column.split(".")), [text])
    gateway.start()
    visitor = Visitor(gateway)
    for route in ("jobs", f"jobs/{job}", f"jobs/{job}?part=diff", "queue"):
        visitor.ask(route)
    for show in ("receipt", "log", "diff", "journal"):
        gateway.call("job_result", job_id=job, show=show)
    gateway.control(job, "undo")
    gateway.delegate("go on", continue_job=job)
    assert gateway.delegate("another").state == "done"


@pytest.mark.parametrize("column", ["terms", "work"])
def test_a_record_that_is_no_json_stops_neither_lists_nor_sweeps(gateway, model, column):
    clock = Clock(gateway)
    model.play(writes("a"), says("OK"), writes("b"), says("OK"))
    damaged, sound = (gateway.delegate(f"write {name}").job for name in "ab")
    gateway.stop()
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as database, database:
        cut = f"UPDATE jobs SET {column} = rtrim({column}, '}}') WHERE id = ?"
        database.execute(cut, [damaged])
    gateway.start()
    assert sound in gateway.ok("job_result")
    for route in ("jobs", "jobs?words=write"):
        assert [job["id"] for job in Visitor(gateway).get(route)["jobs"]] == [sound]
    assert "record is damaged" in gateway.refused("job_result", job_id=damaged)
    clock.sweep_after(days=8)
    assert "were swept" in gateway.ok("job_result", job_id=sound, show="log")
    clock.sweep_after(days=30)
    assert "there is no job" in gateway.refused("job_result", job_id=damaged)
    gateway.control(sound, "undo")
    assert not (gateway.root / "b").exists()
