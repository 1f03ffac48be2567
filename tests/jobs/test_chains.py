"""Steps that build on each other, and the files around a job's own."""

import threading

import pytest

from support.code import fenced
from support.disk import texts
from support.gateway import until
from support.model import calls, says

OK = says("OK")
ONE, TWO = (f"def f():\n    return {n}\n" for n in (1, 2))


def write(path, content="new\n"):
    return calls("write", path=path, content=content)


def change(path, old, new):
    return calls("edit", path=path, old=old, new=new)


def steer(gateway, job, action):
    return gateway.ok("job_control", job_id=job, action=action)


def wait(gateway, job):
    return gateway.call("job_result", job_id=job)


def hold_two(gateway, model, *replies):
    model.play(*replies)
    first = gateway.delegate("one", apply=False).job
    return first, gateway.delegate("two", after=first).job


def start_second(gateway, model, *later, apply=False):
    """Two steps, of which the second has written, and ends when the event is set."""
    go = threading.Event()
    model.play(write("lib"), OK, write("use"), OK.after(go), *later)
    first = gateway.delegate("one", apply=apply).job
    second = gateway.delegate("two", after=first, background=True).job
    until(lambda: len(model.requests) == 4)
    return first, second, go


@pytest.fixture
def other(gateway):
    """A second root."""
    folder = gateway.folder / "other"
    (folder / "src").mkdir(parents=True)
    gateway.configure(roots=[str(gateway.root), str(folder)])
    return folder


def test_a_conflict_in_a_later_step_touches_nothing(gateway, model):
    gateway.put("f", "old\n")
    _, second = hold_two(gateway, model, write("a"), OK, change("f", "old", "new"), OK)
    gateway.put("f", "mine\n")
    assert "no step was applied" in gateway.refused("job_control", job_id=second, action="apply")
    assert texts(gateway.root) == {"f": "mine\n"}


def test_a_step_that_the_owner_has_made_by_hand_is_no_conflict(gateway, model):
    gateway.put("f", "1\n")
    _, second = hold_two(gateway, model, change("f", "1", "2"), OK, change("f", "2", "3"), OK)
    gateway.put("f", "2\n")
    steer(gateway, second, "apply")
    assert texts(gateway.root) == {"f": "3\n"}


def test_a_later_step_that_fails_says_what_was_applied(gateway, model):
    model.play(write("a"), OK, write("b"), OK)
    first = gateway.delegate("one", apply=False).job
    second = gateway.delegate("two", after=first, check="grep new b && test ! -e veto").job
    gateway.put("veto", "")
    text = gateway.control(second, "apply").text
    assert f"up to job {first} are applied" in text or f"job {second}: running" in text
    assert wait(gateway, second).state == "failed (check_failed)"
    assert texts(gateway.root) == {"a": "new\n", "veto": ""}


def test_a_step_waits_for_a_predecessor_that_is_continued(gateway, model):
    gateway.configure(backends={"local": {"slots": 2}})
    finish = threading.Event()
    first, second, go = start_second(gateway, model, OK.after(finish))
    gateway.delegate("more", continue_job=first, background=True)
    until(lambda: len(model.requests) == 5)
    go.set()
    assert f"held because job {first}" in wait(gateway, second).text
    assert "has not ended" in gateway.refused("job_control", job_id=second, action="apply")
    finish.set()
    wait(gateway, first)
    assert texts(gateway.root) == {}
    steer(gateway, second, "apply")
    assert set(texts(gateway.root)) == {"lib", "use"}
    assert "held" not in wait(gateway, second).text


@pytest.mark.parametrize("action", ["discard", "undo"])
def test_a_step_is_held_when_what_it_builds_on_goes(gateway, model, action):
    first, second, go = start_second(gateway, model, apply=action == "undo")
    steer(gateway, first, action)
    go.set()
    assert "discarded or undone meanwhile" in wait(gateway, second).text
    assert texts(gateway.root) == {}
    steer(gateway, second, "apply")
    assert set(texts(gateway.root)) == {"use"}


def test_a_step_goes_on_once_its_cancelled_predecessor_is_applied(gateway, model):
    model.play(write("a"), OK.after(threading.Event()), then=OK)
    first = gateway.delegate("one", background=True).job
    second = gateway.delegate("two", after=first, background=True).job
    until(lambda: len(model.requests) == 2)
    steer(gateway, first, "cancel")
    assert wait(gateway, second).state == "failed (dependency)"
    steer(gateway, first, "apply")
    gateway.control(second, "retry")
    assert wait(gateway, second).state == "done"


def test_a_last_step_without_a_change_applies_the_chain(gateway, model):
    _, second = hold_two(gateway, model, write("a"), OK, OK)
    steer(gateway, second, "apply")
    assert texts(gateway.root) == {"a": "new\n"}
    assert "holds no change" in gateway.refused("job_control", job_id=second, action="apply")


def test_edit_may_name_a_folder_that_a_held_step_made(gateway, model):
    model.play(write("pkg/m.py", ONE), OK, says(fenced(TWO)))
    first = gateway.delegate("one", apply=False).job
    steer(gateway, gateway.delegate("change f", edit=["pkg"], after=first).job, "apply")
    assert (gateway.root / "pkg/m.py").read_text() == TWO


def test_a_step_starts_where_its_predecessor_did(gateway, model, other):
    gateway.put("m.py", ONE)
    model.play(says(fenced(ONE)), says(fenced(TWO)))
    first = gateway.delegate("one", edit=[str(other / "m.py")], apply=False).job
    steer(gateway, gateway.delegate("change f", edit=["m.py"], after=first).job, "apply")
    assert (other / "m.py").read_text() == TWO and texts(gateway.root) == {"m.py": ONE}


def test_a_glob_chooses_the_root(gateway, model, other):
    (other / "src/m.py").write_text(ONE)
    model.play(says(fenced(TWO)))
    gateway.delegate(edit=["src/**/*.py"])
    assert (other / "src/m.py").read_text() == TWO


def test_a_file_with_braces_in_its_name_is_no_glob(gateway, model):
    file = gateway.put("{x}.py", ONE)
    model.play(says(fenced(TWO)))
    gateway.delegate(edit=["{x}.py#f"])
    assert file.read_text() == TWO


@pytest.mark.parametrize("name", ["../flag", "../../other/flag", "link"])
def test_the_check_runs_again_after_any_change_in_the_roots(gateway, model, other, name):
    file = gateway.put("app/f", "old\n")
    good, bad = gateway.put("good", "good\n"), gateway.put("bad", "bad\n")
    flag = file.parent / name

    def put(source):
        flag.unlink(missing_ok=True)
        if name == "link":
            flag.symlink_to(source)
        else:
            flag.write_text(source.read_text())

    put(good)
    model.play(change("f", "old", "new"), then=OK)
    check = f"grep -q new f && grep -q good {name}"
    held = gateway.delegate(cwd=str(file.parent), check=check, apply=False, attempts=1)
    assert held.state == "done"
    put(bad)
    gateway.control(held.job, "apply")
    assert wait(gateway, held.job).state == "failed (check_failed)"
    assert file.read_text() == "old\n"
