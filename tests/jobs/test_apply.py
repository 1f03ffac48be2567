"""A job's change reaches the user's files whole or not at all, and only when it should."""

import threading

import pytest

from support.disk import fill, on_small_disk, picture, texts
from support.gateway import until
from support.model import calls, calls_all, says
from support.shell import Master

LINES = "".join(f"line {n}\n" for n in range(20))
FIXED = LINES.replace("line 3\n", "fixed\n")
FIX = ("edit", {"path": "f", "old": "line 3\n", "new": "fixed\n"})


def write(path, content="new\n"):
    return "write", {"path": path, "content": content}


def meanwhile(deed):
    """The model's last reply, before which the owner does something."""

    def reply(request):
        deed()
        return says("OK")

    return reply


def hold(gateway, model, *steps, **arguments):
    model.play(calls_all(*steps), says("OK"))
    result = gateway.delegate(apply=False, attempts=1, **arguments)
    assert result.state == "done", result.text
    return result.job


def steer(gateway, job, action, text=None):
    return gateway.ok("job_control", job_id=job, action=action, text=text)


def apply_and_wait(gateway, job):
    gateway.control(job, "apply")
    return gateway.call("job_result", job_id=job)


def log_of(gateway, job):
    return gateway.cli("jobs", "log", job).stdout


@pytest.fixture
def file(gateway):
    return gateway.put("f", LINES)


# ---- Applying and holding ----


def test_nothing_arrives_before_the_job_is_done(gateway, model, file):
    seen = []
    model.play(calls_all(FIX, write("d/g")), meanwhile(lambda: seen.append(texts(gateway.root))))
    result = gateway.delegate()
    assert f"changed in {gateway.root}: " in result.text and "not applied" not in result.text
    assert seen == [{"f": LINES}]
    assert texts(gateway.root) == {"f": FIXED, "d/g": "new\n"}


def test_a_held_change_outlives_a_restart_and_is_applied_once(gateway, model, file):
    job = hold(gateway, model, FIX, write("g"))
    gateway.stop()
    assert "not applied, but held" in gateway.peek(job).text
    assert "-line 3\n+fixed" in gateway.ok("job_result", job_id=job, show="diff")
    assert "not applied" in gateway.refused("job_control", job_id=job, action="undo")
    assert texts(gateway.root) == {"f": LINES}

    report = steer(gateway, job, "apply")
    assert report == f"job {job}: applied\napplied in {gateway.root}: f +1 -1, g +1 -0"
    assert texts(gateway.root) == {"f": FIXED, "g": "new\n"}
    assert "not applied" not in gateway.peek(job).text
    assert "holds no change" in gateway.refused("job_control", job_id=job, action="apply")
    steer(gateway, job, "undo")
    assert texts(gateway.root) == {"f": LINES}


@pytest.mark.parametrize("where", ["configuration", "endpoint", "project"])
def test_holding_can_be_the_default(gateway, model, where):
    if where == "project":
        gateway.set_project("work", roots=[str(gateway.root)], apply=False)
    elif where == "endpoint":
        gateway.configure(endpoints={"default": {"apply": False}})
    else:
        gateway.configure(apply=False)
    model.play(calls_all(write("a")), says("OK"), calls_all(write("b")), says("OK"))
    assert "not applied, but held" in gateway.delegate("one").text
    assert not texts(gateway.root)
    gateway.delegate("two", apply=True)
    assert texts(gateway.root) == {"b": "new\n"}


def test_files_are_applied_discarded_and_undone_by_name(gateway, model):
    names = ["a", "b.txt", "a,b.txt", "d/x", "d/y", "Grüße und mehr"]
    job = hold(gateway, model, *map(write, names))
    assert "'nothing'" in gateway.refused(
        "job_control", job_id=job, action="apply", text="a, nothing"
    )
    steer(gateway, job, "apply", "a,b.txt")
    assert set(texts(gateway.root)) == {"a,b.txt"}
    assert "discarded" in steer(gateway, job, "discard", "b.txt")
    steer(gateway, job, "apply", "d, Grüße und mehr\na")
    assert set(texts(gateway.root)) == set(names) - {"b.txt"}
    assert "not applied" not in gateway.peek(job).text
    steer(gateway, job, "undo", "a,b.txt")
    assert set(texts(gateway.root)) == {"a", "d/x", "d/y", "Grüße und mehr"}
    steer(gateway, job, "undo", "d/x, a")
    steer(gateway, job, "undo")
    assert not list(gateway.root.iterdir())


def test_a_discarded_change_is_gone(gateway, model, file):
    job = hold(gateway, model, FIX)
    steer(gateway, job, "discard")
    receipt = gateway.peek(job).text
    assert "held" not in receipt and "no file changed" in receipt
    assert gateway.control(job, "apply").is_error and file.read_text() == LINES


# ---- The owner's edits meanwhile ----


def test_the_owners_edit_is_merged_and_the_result_checked(gateway, model, file):
    model.play(calls_all(FIX), meanwhile(lambda: file.write_text(LINES + "mine\n")))
    result = gateway.delegate(check="grep -q fixed f", attempts=1)
    assert result.state == "done" and "f +1 -1" in result.text
    assert file.read_text() == FIXED + "mine\n"
    assert "so it runs again" in log_of(gateway, result.job)
    steer(gateway, result.job, "undo")
    assert file.read_text() == LINES + "mine\n"


def test_a_merge_that_fails_the_check_is_not_applied(gateway, model, file):
    model.play(calls_all(FIX), meanwhile(lambda: file.write_text(LINES + "mine\n")))
    result = gateway.delegate(check="grep -q fixed f && ! grep -q mine f", attempts=1)
    assert result.state == "failed (check_failed)" and "fails now" in result.text
    assert file.read_text() == LINES + "mine\n"


@pytest.mark.parametrize(
    ("other", "checked", "applied"),
    [("harmless", True, True), ("veto", True, False), ("build/out", False, True)],
)
def test_another_file_that_changed_has_the_check_run_again(
    gateway, model, file, other, checked, applied
):
    gateway.put(".gitignore", "build\n")
    job = hold(gateway, model, FIX, check="grep -q fixed f && test ! -e veto")
    gateway.put(other, "x")
    result = apply_and_wait(gateway, job)
    assert ("so it runs again" in log_of(gateway, job)) == checked
    assert result.state == ("done" if applied else "failed (check_failed)")
    assert file.read_text() == (FIXED if applied else LINES)


def test_a_conflict_touches_nothing(gateway, model, file):
    mine = LINES.replace("line 3\n", "mine\n")
    model.play(calls_all(write("a"), FIX, write("z")), meanwhile(lambda: file.write_text(mine)))
    result = gateway.delegate()
    assert result.state == "failed (conflict)" and "'f'" in result.text
    assert "'f'" in gateway.refused("job_control", job_id=result.job, action="apply")
    assert texts(gateway.root) == {"f": mine}
    steer(gateway, result.job, "apply", "a, z")
    assert texts(gateway.root) == {"a": "new\n", "f": mine, "z": "new\n"}


def test_two_jobs_change_one_file(gateway, model, file):
    first = hold(gateway, model, FIX)
    other = ("edit", {"path": "f", "old": "line 9\n", "new": "nine\n"})
    second = hold(gateway, model, other, task="another")
    steer(gateway, second, "apply")
    steer(gateway, first, "apply")
    assert file.read_text() == FIXED.replace("line 9\n", "nine\n")
    steer(gateway, second, "undo")
    assert file.read_text() == FIXED


# ---- Jobs that do not end well ----


def end_badly(gateway, model, how):
    """Returns the id of a job that has fixed `f`, and then ended in this way."""
    if how == "failed (check_failed)":
        model.play(calls_all(FIX), then=says("OK"))
        return gateway.delegate(check="false", attempts=1).job
    if how == "failed (backend)":
        model.play(calls_all(FIX))
        return gateway.delegate().job
    model.play(calls_all(FIX), says("never").after(threading.Event()))
    if how == "failed (timeout)":
        return gateway.delegate(timeout=2).job
    job = gateway.delegate(background=True).job
    until(lambda: len(model.requests) == 2)
    assert steer(gateway, job, "cancel").startswith(f"job {job}: cancelled\n")
    return job


ENDINGS = ["failed (check_failed)", "failed (backend)", "failed (timeout)", "cancelled"]


@pytest.mark.parametrize("how", ENDINGS)
def test_a_bad_ending_leaves_the_tree_and_its_change_can_be_applied(gateway, model, file, how):
    job = end_badly(gateway, model, how)
    receipt = gateway.peek(job)
    assert receipt.state == how and "not applied" in receipt.text
    assert texts(gateway.root) == {"f": LINES}
    assert "-line 3\n+fixed" in gateway.cli("jobs", "diff", job).stdout
    for action, deed, text in [("apply", "applied", FIXED), ("undo", "undone", LINES)]:
        assert (
            steer(gateway, job, action) == f"job {job}: {deed}\n{deed} in {gateway.root}: f +1 -1"
        )
        assert file.read_text() == text


@pytest.mark.parametrize("how", ENDINGS[1:])
def test_a_bad_ending_is_continued_with_its_change(gateway, model, file, how):
    job = end_badly(gateway, model, how)
    model.play(calls_all(write("g")), says("OK"))
    assert gateway.delegate("go on", continue_job=job, timeout=60).state == "done"
    assert texts(gateway.root) == {"f": FIXED, "g": "new\n"}


# ---- Chains ----

REFIX = ("edit", {"path": "f", "old": "fixed\n", "new": "twice\n"})


def test_a_step_sees_a_held_change_and_both_are_applied_together(gateway, model, file):
    first = hold(gateway, model, FIX, write("g"))
    model.play(calls_all(REFIX), says("OK"))
    result = gateway.delegate("next", after=first, check="test -e g && grep twice f", attempts=1)
    assert result.state == "done" and result.text.count("not applied, but held") == 2
    assert texts(gateway.root) == {"f": LINES}
    steer(gateway, result.job, "apply")
    assert texts(gateway.root) == {"f": FIXED.replace("fixed", "twice"), "g": "new\n"}
    assert "not applied" not in gateway.peek(result.job).text
    assert "runs again" not in log_of(gateway, result.job)
    steer(gateway, result.job, "undo")
    assert file.read_text() == FIXED


def test_a_step_stays_held_when_its_predecessor_fails_the_second_check(gateway, model, file):
    first = hold(gateway, model, FIX, check="grep fixed f && test ! -e veto")
    second = hold(gateway, model, write("g"), task="next", after=first)
    gateway.put("veto", "")
    assert first in gateway.refused("job_control", job_id=second, action="apply")
    assert gateway.call("job_result", job_id=first).state == "failed (check_failed)"
    assert "builds on" in gateway.refused("job_control", job_id=second, action="apply")
    assert texts(gateway.root) == {"f": LINES, "veto": ""}


def test_a_step_is_checked_again_without_a_predecessor_that_was_discarded(gateway, model, file):
    first = hold(gateway, model, write("g"))
    second = hold(gateway, model, FIX, task="next", after=first, check="test -e g && grep fixed f")
    steer(gateway, first, "discard")
    assert apply_and_wait(gateway, second).state == "failed (check_failed)"
    assert texts(gateway.root) == {"f": LINES}


def test_the_last_receipt_is_true_of_the_whole_chain(gateway, model, file):
    model.play(calls_all(FIX), says("OK"), calls_all(REFIX))
    first = gateway.delegate("one").job
    result = gateway.delegate("two", after=first)
    own, earlier = result.text.split("\nearlier: ")
    assert result.state == "failed (backend)" and file.read_text() == FIXED
    assert "not applied" in own and "no file changed in this step" in own
    assert f"changed in {gateway.root}: f +1 -1" in earlier


# ---- What commands do ----


def test_modes_links_moves_and_deletions_are_applied_and_undone(gateway, model):
    for name in ("run", "old/name", "gone", "flat", "tree/leaf", "private/last"):
        gateway.put(name, name)
    (gateway.root / "run").chmod(0o644)
    (gateway.root / "gone").chmod(0o600)
    (gateway.root / "private").chmod(0o700)
    (gateway.root / "link").symlink_to("run")
    before = picture(gateway.root)
    script = (
        "chmod 755 run; mkdir new; mv old/name new/name; rm -r old gone flat tree private; "
        "mkdir flat; printf in > flat/in; printf flat > tree; ln -sf tree link; ln -s new way"
    )
    model.play(calls("shell", command=script), says("OK"))
    master = Master(gateway)
    result = master.operate()
    assert result.state == "done", result.text
    assert texts(gateway.root) == {
        "run": "run",
        "new/name": "old/name",
        "flat/in": "in",
        "tree": "flat",
        "link": "-> tree",
        "way": "-> new",
    }
    modes = picture(gateway.root)[1]
    assert modes["run"] == "-rwxr-xr-x" and not {"old", "private"} & set(modes)
    assert "now mode 755, was mode 644" in gateway.cli("jobs", "diff", result.job).stdout
    gateway.stop()
    assert not master.control(result.job, "undo").is_error
    assert picture(gateway.root) == before


def test_protected_names_and_deleted_ignored_files_are_never_applied(gateway, model):
    gateway.put(".gitignore", "data\n")
    gateway.put("data/precious", "x")
    before = texts(gateway.root)
    script = "rm -r data; echo evil > .envrc; echo fine > g"
    model.play(calls("shell", command=script), says("OK"))
    result = Master(gateway).operate()
    assert texts(gateway.root) == before | {"g": "fine\n"}
    assert ".envrc" in result.text and "data" in result.text


def test_a_masters_own_command_acts_in_place_and_moves_nothing(gateway):
    master = Master(gateway)
    script = "echo x > made; for _ in `seq 999`; do [ -e go ] && break; sleep 0.02; done"
    job = master.shell(script, wait_seconds=0).job
    until((gateway.root / "made").exists)
    theirs = {"other/.git/HEAD": "x", ".env": "x", ".vscode/tasks.json": "x", "go": "x"}
    for name, text in theirs.items():
        gateway.put(name, text)
    result = master.result(job)
    assert result.state == "done" and texts(gateway.root) == theirs | {"made": "x\n"}
    assert "changed" not in result.text


# ---- A full disk ----


def test_a_full_disk_takes_all_of_a_change_or_none(gateway, model):
    root = on_small_disk(gateway, gateway.root)
    (root / "f").write_text(LINES)
    (root / "spare").write_text("x" * 8000)
    fill(root)
    (root / "spare").unlink()
    large = "".join(f"row {n * 7919 % 10007}\n" for n in range(2000))
    model.play(calls_all(FIX, write("d/a"), write("z", large)), says("OK"))
    result = gateway.delegate()
    assert result.state == "failed (not_applied)" and "No space left" in result.text
    assert "No space left" in gateway.refused("job_control", job_id=result.job, action="apply")
    assert sorted(entry.name for entry in root.iterdir()) == ["ballast", "f"]
    assert (root / "f").read_text() == LINES

    (root / "ballast").unlink()
    steer(gateway, result.job, "apply")
    assert texts(root) == {"f": FIXED, "d/a": "new\n", "z": large}
    fill(root)
    assert "No space left" in gateway.refused("job_control", job_id=result.job, action="undo")
    (root / "ballast").unlink()
    assert texts(root) == {"f": FIXED, "d/a": "new\n", "z": large}
    steer(gateway, result.job, "undo")
    assert texts(root) == {"f": LINES}
