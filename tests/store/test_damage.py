"""Databases that a crash, a full disk or a bad copy has damaged."""

import pytest

from support.model import says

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
