"""A text edit goes to the file that is meant, and loses nothing that others wrote meanwhile."""

import threading

import pytest

from support.code import CHECK, fenced, lay_out, returning
from support.gateway import until
from support.model import calls_all, says

RIGHT = returning("sum(prices)")


def function(name, value):
    return says(fenced(f"def {name}():\n    return {value}"))


def start(gateway, model, reply, **order):
    """Returns a function that lets the model reply, and then gives the job's result."""
    go = threading.Event()
    model.play(reply.after(go), then=reply)
    job = gateway.delegate(background=True, **order).job
    until(lambda: model.requests)
    return lambda: go.set() or gateway.call("job_result", job_id=job)


@pytest.mark.parametrize("check", [None, CHECK])
def test_what_the_owner_saves_while_the_model_writes_is_merged(gateway, model, check):
    cart = lay_out(gateway)
    finish = start(gateway, model, RIGHT, edit=["cart.py#total"], check=check)
    cart.write_text("# Mine.\n" + cart.read_text())
    assert finish().state == "done"
    assert cart.read_text().startswith("# Mine.\n") and "sum(prices)" in cart.read_text()


@pytest.mark.parametrize("deed", ["same line", "deletes", "creates"])
def test_what_cannot_be_merged_is_a_conflict(gateway, model, deed):
    cart = lay_out(gateway)
    file = gateway.root / "new.py" if deed == "creates" else cart
    finish = start(gateway, model, RIGHT, edit=[file.name])
    mine = cart.read_text().replace("max(prices)", "mine(prices)")
    file.unlink() if deed == "deletes" else file.write_text(mine)
    assert finish().state == "failed (conflict)"
    assert not file.exists() if deed == "deletes" else file.read_text() == mine


def test_a_round_begins_again_if_its_file_changed_during_a_restart(gateway, model):
    file = gateway.put("a.txt", "one\n")
    finish = start(gateway, model, says("```\nuno\n```"), edit=["a.txt"])
    gateway.kill()
    file.write_text("one\nmine\n")
    gateway.start()
    finish()
    assert "mine" in model.last_message()


@pytest.mark.parametrize("entry, old, new", [("d/*.md", "a.md", "b.md"), ("d", "a.py", "b.py")])
def test_a_path_in_the_task_makes_a_new_file_in_a_folder(gateway, model, entry, old, new):
    kept = gateway.put(f"d/{old}", "x = 1\n")
    model.play(says("```\ny = 2\n```"))
    assert gateway.delegate(f"Create d/{new}.", edit=[entry]).state == "done"
    assert (kept.read_text(), kept.with_name(new).read_text()) == ("x = 1\n", "y = 2\n")


@pytest.mark.parametrize("name, task", [("a.md", "Add a page."), ("a.py", "Move f() to b.py.")])
def test_a_folders_file_is_not_guessed_at(gateway, model, name, task):
    gateway.put(f"d/{name}", "def f():\n    return 1\n")
    model.play(then=says("No."))
    gateway.delegate(task, edit=["d"])
    assert "write" in model.offered()


@pytest.mark.parametrize("label", ["b.ini", "c.conf", "sub/c.txt"])
def test_a_block_for_another_file_is_refused(gateway, model, label):
    file = gateway.put("a.conf", "x=1\n")
    gateway.put("b.ini", "k=1\n")
    model.play(then=says(f"{label}\n```\nk=5\n```"))
    assert gateway.delegate(edit=["a.conf"], files=["b.ini"]).is_error
    assert file.read_text() == "x=1\n"


def test_a_correction_reaches_every_file(gateway, model):
    files = [gateway.put(f"{name}.py", f"def {name}():\n    return 1\n") for name in "ab"]
    model.play(*[function(name, value) for value in (2, 3) for name in "ab"])
    job = gateway.delegate("Return 2.", edit=["a.py", "b.py"], apply=False).job
    assert gateway.delegate("No, 3.", continue_job=job, apply=True).state == "done"
    assert all("3" in file.read_text() for file in files)


@pytest.mark.parametrize("exists", [False, True])
def test_words_in_place_of_the_second_file_are_no_clean_done(gateway, model, exists):
    for name in "ab"[: 1 + exists]:
        gateway.put(f"{name}.py", f"def {name}():\n    return 1\n")
    model.play(function("a", 2), then=says("Die Datei wurde angelegt."))
    result = gateway.delegate("Change a.py and b.py.", edit=["a.py", "b.py"])
    assert "wrote no code for 'b.py'" in result.text and result.is_error != exists


def test_the_calls_of_a_reply_count_together(gateway, model):
    file = gateway.put("a.py", "x = 1\n")
    edits = [("edit", {"path": "a.py", "old": old, "new": "2"}) for old in ("1", "absent")]
    model.play(calls_all(*edits), then=says("No."))
    assert gateway.delegate(edit=["a.py"]).is_error and file.read_text() == "x = 1\n"


def test_a_new_files_name_may_have_a_hash_sign(gateway, model):
    model.play(function("f", 1))
    gateway.delegate(edit=["a#b.py"])
    assert [file.name for file in gateway.root.iterdir()] == ["a#b.py"]
