"""Files with several names, several spellings, or a name that looks like a pattern."""

import os
import unicodedata

import pytest

from support.model import calls, says

FORMS = [("NFD", "NFC"), ("NFC", "NFD")]


def spell(form, text):
    return unicodedata.normalize(form, text)


@pytest.mark.parametrize(("stored", "typed"), FORMS)
def test_both_spellings_of_a_name_are_one_file(gateway, model, stored, typed):
    file = gateway.put(spell(stored, "Büro/Übersicht März.md"), "one\n")
    path = spell(typed, "Büro/Übersicht März.md")
    assert gateway.ok("cat", path=path) == gateway.ok("cat", path=f"./{path}") == "one\n"
    assert "exists" in gateway.refused("write", path=path, content="x")
    gateway.ok("edit", path=path, old="one", new="two")
    assert ":1:two" in gateway.ok("grep", pattern="two", glob=spell(typed, "Büro/Über*"))
    assert file.name in gateway.ok("ls", path=spell(typed, "Büro/*März*"))
    model.play(calls("edit", path=path, old="two", new="three"), then=says("OK"))
    assert gateway.delegate(files=[path]).state == "done"
    assert file.read_text() == "three\n"
    gateway.ok("write", path=spell(typed, "Büro/new.md"), content="x")
    assert gateway.cli("call", "delete", f'{{"path": "{path}"}}').returncode == 0
    assert (os.listdir(gateway.root), os.listdir(file.parent)) == ([file.parent.name], ["new.md"])


@pytest.mark.parametrize(("stored", "typed"), FORMS)
def test_grep_finds_both_spellings_of_a_word(gateway, stored, typed):
    gateway.put("a", spell(stored, "im März\n"))
    assert "a:1:im " in gateway.ok("grep", pattern=spell(typed, "März$"))


def test_where_both_spellings_exist_each_is_itself(gateway):
    for form in ["NFC", "NFD"]:
        gateway.put(spell(form, "ä"), form)
    assert [gateway.ok("cat", path=spell(form, "ä")) for form in ["NFC", "NFD"]] == ["NFC", "NFD"]


@pytest.mark.parametrize(("stored", "typed"), FORMS)
def test_a_rule_holds_for_both_spellings(gateway, model, stored, typed):
    gateway.put(spell(stored, "Verträge.txt"), "kept")
    gateway.put(spell(stored, "Tagebücher/a"), "classified")
    gateway.configure(files={"protected": [spell(typed, "Verträge*")]})
    gateway.set_project("a", root=str(gateway.root / spell(typed, "Tagebücher")), local_only=True)
    for form in (stored, typed):
        path = spell(form, "Verträge.txt")
        assert "read-only" in gateway.refused("edit", path=path, old="kept", new="x")
        assert "local_only" in gateway.delegate(files=[spell(form, "Tagebücher/a")]).text


GLOBS = {
    "app/[lang]/**": ["app/[lang]/page.tsx"],
    "**/[lang]/*.tsx": ["app/[lang]/page.tsx"],
    "app/{[lang],a}/*": ["app/[lang]/page.tsx", "app/a/page.tsx"],
    "app/[[...slug]]/**": ["app/[[...slug]]/page.tsx"],
    "[id].{ts,tsx}": ["pages/[id].tsx"],
    "pages/[id].*": ["pages/[id].tsx"],
    "{{name}}/*": ["{{name}}/x.c"],
    "Meier, Ute/*": ["Meier, Ute/x.h"],
    "app/[ab]/**": ["app/a/page.tsx"],
    "*.[ch]": ["Meier, Ute/x.h", "name/x.c", "{{name}}/x.c"],
    "app/[a-z]/**,!app/[lang]/**": ["app/a/page.tsx"],
    "pages/[abc]/**": [],
}


def test_a_name_that_exists_is_no_pattern(gateway):
    for name in {"pages/i.tsx", "pages/a/x", "[ch] notes"}.union(*GLOBS.values()):
        gateway.put(name, "text")
    (gateway.root / "pages/[abc]").mkdir()
    for glob, names in GLOBS.items():
        lines = gateway.ok("grep", pattern="text", glob=glob).splitlines()
        assert [line.split(":")[0] for line in lines if line.endswith(":text")] == names, glob
    assert gateway.ok("ls", path="**/[lang]/*").split() == ["app/[lang]/page.tsx"]
    gateway.ok("edit", path="*/[lang]/*", old="text", new="changed", all=True)
    assert (gateway.root / "app/a/page.tsx").read_text() == "text"


@pytest.mark.parametrize("name", ["a:10", "a:1-2", "a#L3", "a#main"])
def test_a_name_that_exists_is_no_range_of_lines(gateway, model, name):
    other = gateway.put("a", "another file\n" * 20)
    file = gateway.put(name, "meant\n")
    model.play(then=says("OK"))
    gateway.delegate(files=[name])
    gateway.call("delegate_reading", question="What is it?", files=[name])
    model.play(then=says("```\nchanged\n```"))
    assert gateway.delegate(edit=[name]).state == "done"
    assert len(model.bodies) == 3
    assert all(b"meant" in body and b"another file" not in body for body in model.bodies)
    assert (file.read_text(), other.read_text()) == ("changed\n", "another file\n" * 20)


def test_such_a_name_chooses_its_root(gateway, model):
    gateway.put("one/a", "another file\n" * 20)
    gateway.put("two/a:10", "meant\n")
    gateway.configure(roots=[str(gateway.root / name) for name in ["one", "two"]])
    model.play(says("OK"))
    gateway.delegate(files=["a:10"])
    assert b"meant" in model.bodies[0]


def link(gateway, file, name):
    other = gateway.root / name
    other.parent.mkdir(parents=True, exist_ok=True)
    os.link(file, other)
    return other


@pytest.mark.parametrize("workspace", ["auto", "copy"])
def test_a_hard_link_within_the_roots_is_an_ordinary_file(gateway, model, workspace):
    gateway.configure(sandbox={"workspace": workspace})
    gateway.put(".gitignore", "node_modules\n")
    file = gateway.put("lib/a.txt", "one\n")
    other = link(gateway, file, "node_modules/.pnpm/file+lib/node_modules/lib/a.txt")

    def both_hold(text):
        assert file.read_text() == text and file.samefile(other) and file.stat().st_nlink == 2

    assert gateway.ok("cat", path="lib/a.txt") == "one\n"
    assert gateway.ok("grep", pattern="one") == "lib/a.txt:1:one\n"
    gateway.ok("edit", path="lib/a.txt", old="one", new="two")
    both_hold("two\n")
    model.play(calls("edit", path="lib/a.txt", old="two", new="three"), then=says("OK"))
    result = gateway.delegate(check=f"grep -q three {other}")
    assert (
        result.state == "done" and "+three" in result.text and "a/node_modules" not in result.text
    )
    both_hold("three\n")
    assert not gateway.control(result.job, "undo").is_error
    both_hold("two\n")
    model.play(calls("shell", command="echo four >lib/a.txt"))
    gateway.delegate(endpoint="operator", slave_type="operator", check=f"grep -q four {other}")
    both_hold("four\n")
    assert os.listdir(other.parent) == os.listdir(file.parent) == ["a.txt"]


def test_a_hard_link_is_as_open_as_its_most_protected_name(gateway):
    file = gateway.put("a", "one")
    other = link(gateway, file, "sub/b")
    assert gateway.ok("cat", path="a") == "one"
    other.parent.rename(gateway.root / ".ssh")
    assert "hard link" in gateway.refused("cat", path="a")
    (gateway.root / ".ssh/b").rename(gateway.root / ".bashrc")
    assert gateway.ok("cat", path="a") == "one"
    assert "hard link" in gateway.refused("edit", path="a", old="one", new="two")
    for name in [".env", "../outside"]:
        third = link(gateway, file, name)
        assert "hard link" in gateway.refused("cat", path="a")
        third.unlink()


def test_nested_roots_count_a_name_once(gateway):
    link(gateway, gateway.put("sub/a", "one"), "../outside")
    gateway.configure(roots=[str(gateway.root), str(gateway.root / "sub")])
    assert "hard link" in gateway.refused("cat", path=str(gateway.root / "sub/a"))
