"""The storage budget, and what stays for how long."""

import os
import re
import sqlite3
import threading
from contextlib import closing

import pytest

from support.clock import DAY, Clock
from support.gateway import until
from support.model import calls, says

SMALL = {
    "total_megabytes": 20,
    "undo_megabytes": 2,
    "restore_megabytes": 2,
    "scratch_megabytes": 1,
    "diagnostics_megabytes": 1,
}


@pytest.fixture
def clock(gateway):
    return Clock(gateway)


def edit(model, gateway, name, size=10, **options):
    """A job that changes a new file, and so leaves about twice `size` bytes of undo data."""
    gateway.put(name, f"old {name}\n" + "filler\n" * (size // 7))
    model.play(calls("edit", path=name, old="old", new="new"), options.pop("then", says("OK")))
    return gateway.delegate(f"change {name}", **options).job


def talk(model, gateway, task="say hello"):
    model.play(says("hello"))
    return gateway.delegate(task).job


def starts(gateway, name):
    return (gateway.root / name).read_text()[:3]


def fill(gateway, path, megabytes):
    file = gateway.state / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(os.urandom(int(megabytes * 1e6)))
    return file


def used(gateway):
    table = gateway.cli("usage", "storage").stdout
    return {name: float(size) for name, size in re.findall(r"^(\w+) +([\d.]+) ", table, re.M)}


def database(gateway):
    return closing(sqlite3.connect(gateway.state / "jobs.db", isolation_level=None))


def log_of(gateway, job):
    return gateway.ok("job_result", job_id=job, show="log")


def test_details_stay_7_days_and_jobs_30(gateway, model, clock):
    job, newest = edit(model, gateway, "a"), edit(model, gateway, "b")
    files = [fill(gateway, path, 0.01) for path in (f"output/{job}.out", f"scratch/{job}/x")]
    clock.sweep_after(days=6)
    assert "edit" in log_of(gateway, job) and all(file.exists() for file in files)
    clock.sweep_after(days=1)
    assert "were swept" in log_of(gateway, job) and not any(file.exists() for file in files)
    with database(gateway) as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() == (0,)
    clock.sweep_after(days=22)
    assert "+new a" in gateway.ok("job_result", job_id=job, show="diff")
    clock.sweep_after(days=400)
    assert "there is no job" in gateway.refused("job_result", job_id=job)
    assert len(list(gateway.state.glob("blobs/*"))) == 2
    gateway.control(newest, "undo")
    assert starts(gateway, "b") == "old"
    clock.sweep_after(days=31)
    assert "there is no job" in gateway.refused("job_result", job_id=newest)
    assert not list(gateway.state.glob("blobs/*"))


def test_a_job_goes_on_without_its_transcript(gateway, model, clock):
    job = talk(model, gateway, "greet the baker")
    clock.sweep_after(days=8)
    assert "hello" in gateway.ok("job_result", job_id=job, show="answer")
    model.play(says("good morning"))
    assert gateway.delegate("more politely", continue_job=job).state == "done"
    assert "greet the baker" in model.said() and "more politely" in model.said()
    clock.sweep_after(days=1)
    with database(gateway) as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() > (0,)


def test_unfinished_jobs_stay_whole_while_others_are_swept(gateway, model, clock):
    gateway.configure(backends={"local": {"slots": 2}})
    old, go = talk(model, gateway), threading.Event()
    job = edit(model, gateway, "a", then=says("OK").after(go), background=True)
    until(lambda: len(model.requests) == 3)
    scratch = fill(gateway, f"scratch/{job}/x", 0.01)
    edit(model, gateway, "b")
    gateway.control(job, "pause")
    clock.sweep_after(days=400)
    assert "there is no job" in gateway.refused("job_result", job_id=old)
    assert scratch.exists() and "swept" not in log_of(gateway, job)
    go.set()
    model.play(then=says("OK"))
    gateway.control(job, "resume")
    assert gateway.call("job_result", job_id=job).state == "done"
    gateway.control(job, "undo")
    assert starts(gateway, "a") == "old"


def test_the_oldest_undo_makes_room_and_says_so(gateway, model):
    gateway.configure(storage=SMALL)
    jobs = [edit(model, gateway, name, 300_000) for name in "abcd"]
    assert [starts(gateway, name) for name in "abcd"] == ["new"] * 4
    assert sum(file.stat().st_size for file in gateway.state.glob("blobs/*")) <= 2e6
    assert "swept" in gateway.refused("job_control", job_id=jobs[0], action="undo")
    assert gateway.peek(jobs[0]).state == "done"
    for job in jobs[2:]:
        gateway.control(job, "undo")
    assert [starts(gateway, name) for name in "acd"] == ["new", "old", "old"]


def test_a_held_change_neither_makes_room_nor_expires(gateway, model, clock):
    gateway.configure(storage=SMALL)
    held = edit(model, gateway, "a", 300_000, apply=False)
    dropped = edit(model, gateway, "b", apply=False)
    jobs = [edit(model, gateway, name, 300_000) for name in "cdef"]
    assert "swept" in gateway.refused("job_control", job_id=jobs[0], action="undo")
    gateway.control(dropped, "discard")
    clock.sweep_after(days=400)
    assert "there is no job" in gateway.refused("job_result", job_id=dropped)
    assert not gateway.control(held, "apply").is_error and starts(gateway, "a") == "new"


def test_a_failed_attempt_stays_as_long_as_its_job(gateway, model, clock):
    gateway.configure(storage=SMALL)
    failed = edit(model, gateway, "a", 300_000, check="false", attempts=1)
    for name in "bcde":
        edit(model, gateway, name, 300_000)
    assert "+new a" in gateway.call("job_result", job_id=failed, show="diff").text
    clock.sweep_after(days=31)
    assert "there is no job" in gateway.refused("job_result", job_id=failed)


def test_a_write_is_refused_rather_than_the_newest_undo_swept(gateway, model):
    gateway.configure(storage=SMALL)
    first = edit(model, gateway, "a", 700_000)
    edit(model, gateway, "b", 700_000)
    assert "raise 'storage.undo_megabytes'" in model.said() and starts(gateway, "b") == "old"
    edit(model, gateway, "c", 100_000)
    assert starts(gateway, "c") == "new"
    gateway.control(first, "undo")
    assert starts(gateway, "a") == "old"


def test_what_a_check_wrecks_is_kept_in_the_restore_reserve(gateway, model):
    gateway.configure(storage=SMALL)
    edit(model, gateway, "a", 400_000)
    (gateway.root / "a").unlink()
    precious = gateway.put("precious", os.urandom(900_000)).read_bytes()
    model.play(then=says("OK"))
    job = gateway.delegate(check="rm -f precious").job
    gateway.control(job, "undo", text="precious")
    assert (gateway.root / "precious").read_bytes() == precious


def test_nothing_large_is_added_past_the_mark_and_nothing_past_the_budget(gateway, model):
    gateway.configure(storage={**SMALL, "large_percent": 50, "undo_megabytes": 5})
    own = fill(gateway, "quarantine/x/file", 10)
    edit(model, gateway, "large", 1_100_000)
    assert "raise 'storage.total_megabytes'" in model.said() and starts(gateway, "large") == "old"
    job = edit(model, gateway, "small")
    assert starts(gateway, "small") == "new"
    gateway.stop()
    fill(gateway, "quarantine/x/more", 9)
    assert "raise 'storage.total_megabytes'" in gateway.refused("delegate_to_slave", task="more")
    gateway.control(job, "undo")
    assert starts(gateway, "small") == "old" and own.exists()


def test_a_gateway_without_jobs_sweeps_caches_first_and_follows_no_link(gateway, clock):
    gateway.configure(storage=SMALL)
    outside = gateway.put("outside/file", "mine")
    older, newer = (fill(gateway, f"sandbox/cache/{name}/mod/file", 10) for name in "ab")
    (older.parent / "link").symlink_to(outside.parent)
    older.parent.chmod(0o500)
    os.utime(older.parents[1], (0, 0))
    kept = [newer, outside, fill(gateway, "output/gone.out", 0.1), fill(gateway, "notes", 0.1)]
    gateway.start()
    clock.sweep_after()
    assert not older.parents[1].exists() and all(file.exists() for file in kept)
    figures = used(gateway)
    assert 10 <= figures["caches"] < figures["total"] < 12


def test_scratch_and_output_keep_to_their_shares(gateway, model, clock):
    gateway.configure(storage=SMALL)
    files = []
    for task in "one", "two":
        job = talk(model, gateway, task)
        clock.advance(seconds=5)
        files += [f"scratch/{job}/x", f"output/{job}.out"]
    files = [fill(gateway, path, 0.6) for path in files]
    clock.advance(seconds=660)
    until(lambda: not files[0].exists() and not files[1].exists())
    assert [file.exists() for file in files] == [False, False, True, True]


def test_inherited_jobs_stay_as_promised_until_the_owner_says(gateway, model, clock):
    jobs = [edit(model, gateway, name, 600_000) for name in "abc"]
    gateway.stop()
    with database(gateway) as db:
        db.execute("UPDATE jobs SET inherited = 1")
    gateway.configure(storage=SMALL).start()
    clock.sweep_after(days=20)
    edit(model, gateway, "d", 600_000)
    assert starts(gateway, "d") == "new" and "edit" in log_of(gateway, jobs[0])
    gateway.control(jobs[0], "undo")
    assert starts(gateway, "a") == "old"
    gateway.configure(storage={"sweep_inherited": True}).ok("rechnen", expression="1")
    clock.sweep_after()
    assert "were swept" in log_of(gateway, jobs[1])
    assert "swept" in gateway.refused("job_control", job_id=jobs[1], action="undo")


def test_an_owner_who_set_retention_days_keeps_jobs_whole_that_long(gateway, model, clock):
    gateway.configure(limits={"retention_days": 60})
    job = talk(model, gateway)
    clock.sweep_after(days=59)
    assert "swept" not in log_of(gateway, job)
    gateway.configure(storage={"detail_days": 10}).ok("rechnen", expression="1")
    clock.sweep_after()
    assert "were swept" in log_of(gateway, job)
    clock.sweep_after(days=1)
    assert "there is no job" in gateway.refused("job_result", job_id=job)


def test_the_database_shrinks(gateway, model, clock):
    for _ in range(2):
        job = talk(model, gateway, f"at {clock.shift}")
        with database(gateway) as db:
            db.execute("INSERT INTO log VALUES (?, hex(zeroblob(3000000)))", [job])
        assert used(gateway)["records"] > 6
        clock.sweep_after(days=8)
        assert used(gateway)["records"] < 2


def test_a_full_budget_costs_old_transcripts_before_undo_data(gateway, model, clock):
    gateway.configure(storage=SMALL)
    older = edit(model, gateway, "a")
    clock.advance(days=2)
    newer = edit(model, gateway, "b")
    with database(gateway) as db:
        db.execute("INSERT INTO log VALUES (?, hex(zeroblob(10000000)))", [older])
    clock.advance(seconds=660)
    until(lambda: used(gateway)["total"] < 2)
    assert "were swept" in log_of(gateway, older) and "swept" not in log_of(gateway, newer)
    gateway.control(older, "undo")
    assert starts(gateway, "a") == "old"


def test_commands_go_with_their_output_and_are_not_in_the_ledger(gateway, clock):
    job = gateway.call("shell", endpoint="operator", command="seq 100000", wait_seconds=0).job
    look = {"endpoint": "operator", "job_id": job}
    assert gateway.call("job_result", **look).state == "done"
    gateway.ok("shell", endpoint="operator", command="true")
    assert "jobs: 0 done" in gateway.cli("usage").stdout
    assert list(gateway.state.glob("output/*"))
    clock.sweep_after(days=8)
    assert "swept" in gateway.call("job_result", show="log", **look).text
    assert not list(gateway.state.glob("output/*"))
    with database(gateway) as db:
        assert db.execute("SELECT id FROM jobs").fetchall() == [(job,)]


@pytest.mark.parametrize("on_demand", [False, True])
def test_the_log_survives_a_start(gateway, on_demand):
    log = gateway.state / "gateway.log"
    for count in 1, 2:
        gateway.cli("jobs") if on_demand else gateway.start().stop()
        until(lambda count=count: log.read_text().count("stopping") == count)
    assert log.read_text().count("started with") == 2 and not log.stat().st_mode & 0o077


def test_the_log_rotates_by_size_and_by_day_and_expires(gateway, clock):
    def write_a_line():
        gateway.configure(limits={"max_tokens": 1000 + len(gateway.log)})
        gateway.ok("rechnen", expression="1")
        assert len(log.read_text().splitlines()) == 1

    gateway.start()
    log = gateway.state / "gateway.log"
    log.write_text(log.read_text() + "x" * 1_000_000)
    for number in range(60):
        fill(gateway, f"logs/until-2001-{number}.log", 0)
    write_a_line()
    parts = list(gateway.state.glob("logs/*"))
    assert len(parts) == 50 and sum("listening on" in part.read_text() for part in parts) == 1
    os.utime(log, (0, log.stat().st_mtime - DAY))
    write_a_line()
    clock.sweep_after(days=5)
    assert len(list(gateway.state.glob("logs/*"))) == 50
    clock.sweep_after(days=2)
    assert not list(gateway.state.glob("logs/*"))


def test_shares_must_fit_the_budget(gateway):
    refused = gateway.configure(storage={"total_megabytes": 1000}).cli("usage", "storage")
    assert refused.returncode == 1 and "its shares take 1750" in refused.stderr
    table = gateway.configure(storage={"total_megabytes": None}).cli("usage", "storage").stdout
    limits = dict(re.findall(r"^(\w+) .* (\d+)\.0$", table, re.M))
    assert list(limits.values()) == ["750", "250", "500", "250", "5000"] and "4.5" in table
