"""Whenever the gateway is killed, the next one finishes its jobs, and nothing happens twice."""

import http.client
import itertools
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from support.gateway import BUILD, until
from support.model import calls, calls_all, says

STRIPES = 4


def append(word):
    """An edit that would show if it were applied twice."""
    return "edit", {"path": "list", "old": "END", "new": f"{word} END"}


def by_progress(request):
    """The same conversation always gets the same reply, as from a real model."""
    rounds = [
        calls_all(append("one"), append("two")),
        calls("write", path="new/file", content="whole\n"),
        says("OK"),
    ]
    return rounds[sum(message["role"] == "assistant" for message in request["messages"])]


def run_until_killed(gateway, task, point):
    """Returns whether the gateway reached that point before the job ended."""
    killer = ["env", f"LD_PRELOAD={BUILD}/libkill-at.so", f"KILL_AT={point}"]
    try:
        gateway.start(wrapper=[*killer, "ASAN_OPTIONS=verify_asan_link_order=0"])
        return gateway.delegate(task).state != "done"
    except (AssertionError, OSError, IndexError, ValueError, http.client.HTTPException):
        assert gateway.process.wait(10) == -9, gateway.log
        return True
    finally:
        gateway.kill()


@pytest.mark.parametrize("stripe", range(STRIPES))
def test_a_kill_around_every_sync_and_rename(gateway, model, stripe):
    model.play(then=by_progress)
    created = gateway.root / "new/file"
    for point in itertools.count(1 + stripe, STRIPES):
        listing = gateway.put("list", "END")
        created.unlink(missing_ok=True)
        if not run_until_killed(gateway, f"task {point}", point):
            break
        assert listing.read_text() in ("END", "one END", "one two END")
        assert not created.exists() or created.read_text() == "whole\n"

        result = gateway.delegate(f"task {point}")
        assert result.state == "done" and "3 rounds, 3 tool calls" in result.text, point
        assert (listing.read_text(), created.read_text()) == ("one two END", "whole\n"), point
        assert gateway.ok("job_result").count(f": task {point}\n") == 1
        gateway.ok("job_control", job_id=result.job, action="undo")
        assert listing.read_text() == "END" and not created.exists()
        assert not list(gateway.root.rglob("*.tmp"))
        gateway.kill()
    assert point > 30
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_job_resumes_under_its_id_and_its_configuration(gateway, model):
    gateway.configure(slaves={"coder": {"temperature": 0.25}})
    model.play(calls("ls"), says("lost").after(threading.Event()), says("OK"), says("OK"))
    job = gateway.delegate("first", background=True).job
    queued = gateway.delegate("second", background=True, after=job).job
    until(lambda: len(model.requests) == 2)
    gateway.kill()
    gateway.configure(slaves={"coder": {"temperature": 1.5}})
    assert f"job {job}: done" in gateway.ok("job_result", job_id=queued)
    assert model.bodies[2] == model.bodies[1]


def test_an_interrupted_command_is_reported(gateway, model):
    spoilt = gateway.put("spoilt", "fine\n")
    model.play(says("OK"))
    check = "test -e ran && exit; echo junk > spoilt; touch .envrc ran; sleep 100"
    job = gateway.delegate(check=check, background=True).job
    until((gateway.root / "ran").exists)
    gateway.kill()
    assert "warning: a run of the check was interrupted" in gateway.ok("job_result", job_id=job)
    assert not (gateway.root / ".envrc").exists()
    gateway.ok("job_control", job_id=job, action="undo", text="spoilt")
    assert spoilt.read_text() == "fine\n"


def on_small_disk(gateway, folder):
    """Starts the gateway with 2 MB at `folder`, and returns that folder as it sees it."""
    folder.mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size=2m,mode=700 none {folder} && exec "$@"'
    gateway.start(
        wrapper=["unshare", "--map-current-user", "--keep-caps", "-m", "sh", "-c", mount, "-"]
    )
    return Path(f"/proc/{gateway.process.pid}/root{folder}")


def fill(folder):
    subprocess.run(["dd", "if=/dev/zero", f"of={folder}/ballast", "bs=4k"], capture_output=True)


def test_a_full_state_disk_pauses_the_job_and_loses_nothing(gateway, model):
    state = on_small_disk(gateway, gateway.state)
    listing = gateway.put("list", "END")

    def fill_and_edit(request):
        fill(state)
        return calls_all(append("one"))

    model.play(fill_and_edit, says("OK"))
    result = gateway.delegate()
    assert result.state == "paused" and "full" in result.text
    assert listing.read_text() == "END"
    assert "full" in gateway.refused("delegate_to_slave", task="other", background=True)
    (state / "ballast").unlink()
    until(lambda: gateway.call("job_result", job_id=result.job).state == "done")
    assert listing.read_text() == "one END" and len(model.requests) == 2


def test_a_full_project_disk_leaves_the_file_whole(gateway, model):
    root = on_small_disk(gateway, gateway.root)
    (root / "list").write_text("END")
    fill(root)
    model.play(calls_all(append("one")), says("It failed."))
    assert "changed in" not in gateway.delegate().text
    assert "No space left" in model.last_message()
    assert (root / "list").read_text() == "END"
