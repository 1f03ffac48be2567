"""Undo takes back one job's changes, and nobody else's."""

from support.model import calls, calls_all, says, writes

LINES = "".join(f"line {n}\n" for n in range(20))


def undo(gateway, job, **more):
    return gateway.call("job_control", job_id=job, action="undo", **more)


def test_exact_bytes_come_back_after_a_restart(gateway, model):
    original = b"\xef\xbb\xbfone\r\ntwo\r\n"
    file = gateway.put("f", original)
    file.chmod(0o750)
    model.play(
        calls("edit", path="f", old="one", new="1"), calls("edit", path="f", old="1", new="I")
    )
    model.play(calls("write", path="new/deep/g", content="x"), says("OK"))
    job = gateway.delegate().job
    gateway.stop()
    assert "\nundone" in undo(gateway, job).text
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (original, 0o750)
    assert [entry.name for entry in gateway.root.iterdir()] == ["f"]
    assert "no edits to undo" in undo(gateway, job).text


def test_edits_by_others_survive(gateway, model):
    file = gateway.put("f", LINES)

    def meanwhile(request):
        file.write_text(file.read_text().replace("line 10\n", "during\n"))
        return calls("edit", path="f", old="line 5\n", new="five\n")

    model.play(calls("edit", path="f", old="line 0\n", new="zero\n"), meanwhile, says("OK"))
    result = gateway.delegate()
    assert "f +2 -2" in result.text
    file.write_text(file.read_text() + "later\n")
    assert not undo(gateway, result.job).is_error
    assert file.read_text() == LINES.replace("line 10\n", "during\n") + "later\n"


def test_a_conflict_touches_nothing_and_names_the_file(gateway, model):
    files = [gateway.put(name, "old\n") for name in ("calm", "torn")]
    edits = [("edit", {"path": file.name, "old": "old", "new": "job"}) for file in files]
    model.play(calls_all(*edits), says("OK"))
    job = gateway.delegate().job
    files[1].write_text("mine\n")
    result = undo(gateway, job)
    assert result.is_error and "'torn'" in result.text
    assert [file.read_text() for file in files] == ["job\n", "mine\n"]
    assert not undo(gateway, job, text="calm").is_error
    assert "undone in part" in gateway.peek(job).text
    assert [file.read_text() for file in files] == ["old\n", "mine\n"]


def test_a_job_does_not_overwrite_what_changed_since_it_read(gateway, model):
    file = gateway.put("f", "first\n")

    def meanwhile(request):
        file.write_text("mine\n")
        return calls("write", path="f", content="job\n")

    model.play(calls("cat", path="f"), meanwhile, says("OK"))
    gateway.delegate()
    assert file.read_text() == "mine\n" and model.last_message(2).startswith("error: ")


def test_a_folder_that_the_job_found_or_that_others_use_stays(gateway, model):
    (gateway.root / "empty").mkdir()
    model.play(writes("empty/f", "made/f"), says("OK"))
    job = gateway.delegate().job
    gateway.put("made/mine", "")
    assert not undo(gateway, job).is_error
    assert {path.name for path in gateway.root.rglob("*")} == {"empty", "made", "mine"}


def test_a_link_in_the_files_place_is_not_followed(gateway, model):
    model.play(writes("f"), says("OK"))
    job = gateway.delegate().job
    (gateway.root / "f").rename(gateway.root / "real")
    (gateway.root / "f").symlink_to("real")
    assert "'f'" in gateway.refused("job_control", job_id=job, action="undo")
    assert (gateway.root / "f").read_text() == "f\n"


def test_reading_and_replacing_in_one_breath_is_a_guess(gateway, model):
    file = gateway.put("f", "precious\n")
    replace = ("write", {"path": "f", "content": "new\n"})
    model.play(calls_all(("cat", {"path": "f"}), replace), says("OK"))
    result = gateway.delegate()
    assert file.read_text() == "precious\n"
    model.play(calls_all(replace), says("OK"))
    gateway.delegate(continue_job=result.job)
    assert file.read_text() == "new\n"


def test_after_an_undo_the_model_is_not_told_that_it_wrote(gateway, model):
    model.play(calls("write", path="f", content="x"), then=says("OK"))
    job = gateway.delegate().job
    gateway.control(job, "undo")
    gateway.control(job, "retry")
    gateway.call("job_result", job_id=job)
    assert "You called write" not in model.said(2)
