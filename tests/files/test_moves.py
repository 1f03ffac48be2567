"""Work that needs no model: `move`, `delete`, and `edit` over a glob."""

import os

import pytest

from support.model import calls, says


def snapshot(root):
    return {
        str(path.relative_to(root)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in root.rglob("*")
        if path.is_symlink() or path.is_file()
    }


@pytest.fixture
def before(gateway):
    gateway.put("pkg/run.sh", "echo old\r\n").chmod(0o755)
    gateway.put("pkg/sub/data.bin", b"\0old")
    gateway.put("pkg/.gitignore", "*.bin\n")
    gateway.put("top.txt", "old, old\n")
    (gateway.root / "pkg/link").symlink_to("../top.txt")
    return snapshot(gateway.root)


def test_a_master_moves_a_folder_with_all_that_is_in_it_and_undoes_that(gateway, before):
    result = gateway.call("move", **{"from": "pkg/", "to": "lib/new"})
    assert snapshot(gateway.root) == {
        name.replace("pkg", "lib/new"): file for name, file in before.items()
    }
    assert "lib/new/run.sh moved here" in result.text and not (gateway.root / "pkg").exists()
    gateway.control(result.job, "undo")
    assert snapshot(gateway.root) == before and not (gateway.root / "lib").exists()


def test_a_folder_takes_a_file_in_and_other_names_are_understood(gateway, before):
    gateway.ok("move_file", source="top.txt", destination="pkg")
    gateway.ok("rename", source="pkg/top.txt", destination="new/")
    assert snapshot(gateway.root)["new/top.txt"] == before["top.txt"]


def test_deleting_a_link_leaves_what_it_leads_to(gateway, before):
    result = gateway.call("delete", path="pkg/link")
    assert set(before) - set(snapshot(gateway.root)) == {"pkg/link"}
    gateway.control(result.job, "undo")
    assert snapshot(gateway.root) == before


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("move", {"from": "top.txt", "to": "pkg/run.sh"}, "exists"),
        ("move", {"from": "top.txt", "to": "pkg/link"}, "exists"),
        ("move", {"from": "pkg", "to": "pkg/sub"}, "into itself"),
        ("move", {"from": "top.txt", "to": "../out.txt"}, "outside"),
        ("move", {"from": "top.txt", "to": ".git/hooks/pre-commit"}, "read-only"),
        ("move", {"from": "keys/.env", "to": "open.txt"}, "closed"),
        ("move", {"from": "keys", "to": "elsewhere"}, "closed"),
        ("move", {"from": "top.tx", "to": "a"}, "top.txt"),
        ("move", {"from": "pkg/run.sh", "to": ""}, "'to' is empty"),
        ("move", {"from": "*.txt", "to": "pkg"}, "is a glob"),
        ("delete", {"path": "pkg/**/*.py"}, "is a glob"),
        ("edit", {"path": "*.none", "old": "a", "new": "b", "all": True}, "no file matches"),
        ("delete", {"path": "keys"}, "closed"),
        ("delete", {"path": "."}, "own folder"),
        ("delete", {"path": "pkg/.."}, "own folder"),
        ("delete", {"path": ""}, "empty"),
        ("edit", {"path": "**/*", "old": "old", "new": "x"}, "all=true"),
        ("edit", {"path": "**/*", "old": "absent", "new": "x", "all": True}, "none of the"),
    ],
)
def test_a_refusal_changes_nothing(gateway, before, tool, arguments, cause):
    gateway.put("keys/.env", "A=1\n")
    gateway.put("keys/a.txt", "a\n")
    laid_out = snapshot(gateway.root)
    assert cause in gateway.refused(tool, **arguments)
    assert snapshot(gateway.root) == laid_out


def test_an_edit_over_a_glob_is_one_change(gateway, before):
    result = gateway.call("edit", path="*.{sh,txt,bin}", old="old", new="new", all=True)
    after = snapshot(gateway.root)
    assert (after["pkg/run.sh"][0], after["top.txt"][0]) == (b"echo new\r\n", b"new, new\n")
    gateway.control(result.job, "undo")
    assert snapshot(gateway.root) == before
    (gateway.root / "top.txt").chmod(0o444)
    assert "read-only" in gateway.refused("edit", path="**/*", old="old", new="new", all=True)
    assert snapshot(gateway.root)["pkg/run.sh"] == before["pkg/run.sh"]


def test_a_slave_moves_and_deletes_in_its_workspace(gateway, model, before):
    model.play(
        calls("move", **{"from": "pkg", "to": "lib"}), calls("delete", path="top.txt"), says("ok")
    )
    result = gateway.delegate()
    assert snapshot(gateway.root) == {
        n.replace("pkg", "lib"): f for n, f in before.items() if n != "top.txt"
    }
    gateway.control(result.job, "undo")
    assert snapshot(gateway.root) == before


def test_a_move_that_edit_forbids_is_not_half_made(gateway, model, before):
    model.play(calls("move", **{"from": "top.txt", "to": "new.txt"}), then=says("ok"))
    result = gateway.delegate(edit=["new.txt"], tool_names=["move"])
    assert result.state == "failed (no_change)" and "may not be changed" in model.said(1)
    assert snapshot(gateway.root) == before


def test_a_text_edit_does_not_pass_an_emptied_file_for_a_deleted_one(gateway, model, before):
    model.play(then=says("```\n```"))
    assert gateway.delegate("Delete it", edit=["top.txt"]).is_error
    assert snapshot(gateway.root) == before
