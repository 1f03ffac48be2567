"""write and edit, through the real binary."""

import os
import random
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.model import calls, says


def test_write_creates_and_replaces_only_when_told(gateway):
    file = gateway.root / "a/b/new.txt"
    assert gateway.ok("write", path="a/b/new.txt", content="1\r\n2") == (
        "created a/b/new.txt (2 lines)"
    )
    assert "overwrite=true" in gateway.refused("write", path="a/b/new.txt", content="other")
    inode = file.stat().st_ino
    assert gateway.ok("write", path="a/b/new.txt", content="1\r\n2").startswith("unchanged")
    assert (file.read_bytes(), file.stat().st_ino) == (b"1\r\n2", inode)
    gateway.ok("write", path="a/b/new.txt", content="", overwrite=True)
    assert file.read_bytes() == b""
    assert os.listdir(file.parent) == ["new.txt"]
    assert "folder" in gateway.refused("write", path="a", content="x", overwrite=True)
    assert "folder" in gateway.refused("write", path="c/", content="")
    assert "line end" in gateway.refused("write", path="c\n", content="")
    assert "beneath a file" in gateway.refused("write", path="a/b/new.txt/x", content="x")


def test_changes_keep_mode_and_owner(gateway):
    for mode in (0o755, 0o600, 0o664):
        file = gateway.put(f"{mode:o}", "one\n")
        file.chmod(mode)
        if os.getuid() == 0:
            os.chown(file, 1234, 1234)
        before = file.stat()
        gateway.ok("edit", path=file.name, old="one", new="two")
        gateway.ok("write", path=file.name, content="three", overwrite=True)
        assert (file.stat().st_mode, file.stat().st_uid) == (before.st_mode, before.st_uid)
    file.chmod(0o444)
    assert "read-only on disk" in gateway.refused("edit", path=file.name, old="three", new="x")


SEND = "def f(a):\n    if a:\n        send(a)\n    end()\n"
LOGGED = "def f(a):\n    if a:\n        log(a)\n        send(a)\n    end()\n"
TIMEOUTS = "def load():\n    timeout = 30\ndef save():\n    timeout = 10\n"

EDITS = [
    # the file, old, new, the file afterwards
    ("a = 1\n", "1", r"$& \1 $$", "a = $& \\1 $$\n"),
    ("a\nb", "b", "b\nc", "a\nb\nc"),
    ("a\nb\nc\n", "b\n", "", "a\nc\n"),
    ("a\nb", "b\n", "c\n", "a\nc"),
    ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
    ("a\nb\n", "a\r\nb", "b\r\na", "b\na\n"),
    ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
    ("a\r\nb\nc\r\nd\ne\n", "a\nb\nc\nd", "A\nb\nc\nx\nD", "A\r\nb\nc\r\nx\nD\ne\n"),
    ("a  \nb\t\n", "a\nb", "a\nc", "a  \nc\n"),
    # indentation: shifted, scaled, tabs for spaces, flattened
    ("    if a:\n        b\n", "if a:\n    b", "if a:\n    c\nd", "    if a:\n        c\n    d\n"),
    (
        "f:\n    if a:\n        b\n",
        "  if a:\n    b",
        "  if a:\n    if c:\n      b",
        "f:\n    if a:\n        if c:\n            b\n",
    ),
    ("{\n\tx;\n}\n", "    x;", "    if (a)\n        x;", "{\n\tif (a)\n\t\tx;\n}\n"),
    ("if a:\n    b\nc\n", "if a:\nb\nc", "if a:\nc", "if a:\nc\n"),
    ("\tb\n", "    b\n", "", ""),
    # an exact match that leaves out some of its line's indentation
    (SEND, "    send(a)", "    log(a)\n    send(a)", LOGGED),
    (SEND, "send(a)", "log(a)\nsend(a)", LOGGED),
    (SEND, "send(a)\n", "log(a)\nsend(a)\n", LOGGED),
    (SEND, "send(a)", "log(a)\n        send(a)", LOGGED),
    (SEND, "        send(a)", "        log(a)\n        send(a)", LOGGED),
    (SEND, "    send(a)\n", "", "def f(a):\n    if a:\n    end()\n"),
    (SEND, "send(a)\n", "", "def f(a):\n    if a:\n    end()\n"),
    (SEND, "end()", "end()\n\ng = f", SEND + "\ng = f\n"),
    ("\t\ta;\r\n", "\ta;", "\tif (x)\n\t\ta;", "\t\tif (x)\r\n\t\t\ta;\r\n"),
    # the other spelling of an umlaut
    ("im Ma\u0308rz\n", "im März", "für März", "fu\u0308r Ma\u0308rz\n"),
    ("im März\n", "Ma\u0308rz", "Mai", "im Mai\n"),
    # 'new' only seems to be there
    (
        "import a\nimport bar\n",
        "import a",
        "import a\nimport b",
        "import a\nimport b\nimport bar\n",
    ),
]

REFUSALS = [
    ("a\n", "", "x", "'old' is empty"),
    ("a\nb\na\n", "a", "x", "occurs 2 times (lines 1, 3)"),
    ("aaa\n", "aa", "x", "occurs 2 times"),
    ("\ta\nb\n\t\ta\n", "  a", "x", "occurs 2 times (lines 1, 3)"),
    ("a\n\nb\n", "  \n", "x", "not in the file"),
    ("x = a + b\n", "x = a+b", "y", "nearest line, 1:\nx = a + b"),
    ("x = Foo\n", "x = foo", "y", "not in the file"),
    ("0\ndef f(a):\n  return a\n1\n", "def f(b):\n  return b", "y", "2-3:\ndef f(a):\n  return a"),
    ("zero\nreturn total\n", "2: return total", "y", "nearest line, 2:\nreturn total"),
    ("some\xa0text\n", "some text", "y", "no-break spaces"),
    ("", "a", "y", "fill it with write"),
    ("hello\n", "quite unrelated", "y", "cat the file"),
    ("limit = 20\n", "limit = 10", "limit = 20", "already there, at line 1"),
    ("import a\nimport b\n", "import a", "import a\nimport b", "already there"),
    ("    a\n    b\n", "  a\n  b", "    a\n    b", "already there"),
    (LOGGED, "    send(a)", "    log(a)\n    send(a)", "already there"),
    (SEND, "send(a)", "send(a)\nlog(a)", "indented unlike the file"),
    (SEND, "send(a)", "        send(b)", "indented unlike the file"),
    (SEND, "send(a)", "        log(a)\n        send(a)", "indented unlike the file"),
    (SEND, "send(a)", "if b:\n    send(a)", "indented unlike the file"),
    (SEND, "    send(", "    log(a)\n    send(", "indented unlike the file"),
    (TIMEOUTS, "timeout = 15", "timeout = 30", "nearest line, 4:\n    timeout = 10"),
    (TIMEOUTS.replace("10", "600"), "timeout = 15", "timeout = 30", "nearest line, 4:"),
    ("limit = 200\n", "limit = 10", "limit = 20", "nearest line, 1:"),
    ("f()\nreturn None\n", "go(x)", "return None", "not in the file"),
    ("\nf(a, a)\n", "a", "b", "2 times (line 2); add the rest of its line before and after"),
    ("a a\na\n", "a", "b", "3 times (lines 1, 2); add the rest of its line"),
    ("if a:\n    b\nc\n", "if a:\nb\nc", "if a:\nb\nnew\nc", "indented unlike the file"),
]


def test_edits(gateway):
    for before, old, new, after in EDITS:
        file = gateway.put("f", before)
        assert gateway.ok("edit", path="f", old=old, new=new).startswith("edited f at line")
        assert file.read_bytes() == after.encode(), (before, old, new)


def test_refused_edits_touch_nothing(gateway):
    for before, old, new, message in REFUSALS:
        file = gateway.put("f", before)
        assert message in gateway.refused("edit", path="f", old=old, new=new)
        assert file.read_text() == before
    assert gateway.ok("edit", path="f", old="b", new="b").startswith("unchanged")
    assert "did you mean 'f'" in gateway.refused("edit", path="src/f", old="a", new="b")
    assert "with write" in gateway.refused("edit", path="g", old="", new="b")


def test_edit_all(gateway):
    gateway.configure(limits={"file_bytes": 1000})
    file = gateway.put("f", "\ta\nb\n\t\ta\n")
    assert "in 2 places" in gateway.ok("edit", path="f", old="  a", new="  c", all=True)
    assert "in 2 places" in gateway.ok("edit", path="f", old="c", new="dd", all=True)
    assert "file_bytes" in gateway.refused("edit", path="f", old="d", new="x" * 300, all=True)
    assert file.read_text() == "\tdd\nb\n\t\tdd\n"


DATA = [
    # the name, the file, a 'new' for "one" that breaks it, and one that does not
    ("package.json", '{"a": "one"}', "x\ny", "x\\ny"),
    ("a.json", '\ufeff{\r\n"a": "one"\r\n}', "x\ty", "x\\ty"),
    ("a.json", '{"a": "one"}', '", "b": NaN, "c": "', '", "b": 1e999, "c": "'),
    ("a.json", '{"a": "one"}', "\", 'b': \"", '", "b": "'),
    ("b.json", '{"a": "one", /* " */}', "x\ny", '", /**/ "b": "'),
    ("tsconfig.json", '{"a": "one"}', '" "b": "', '", /* why */ "b": "'),
    ("Plot.IPYNB", '{"cells": [{"source": ["one"]}]}', "x\ny", 'x\\n", "y'),
    ("composer.lock", '{"a": "one"}', '"', "two"),
    ("rows.jsonl", '{"a": "one"}\n\n{}\n', "x\ny", '"}\n{"b": "'),
    (".eslintrc", '{"a": "one"}', "x\ny", "x"),
    ("Cargo.toml", "# it's\n[a]\nb = \"one\"\nc = '\\'\n", "x\ny", '""x\ny\\"""'),
    ("a.toml", "a = ['one']\n", "', ['", "[', '#"),
    ("pom.xml", '<?xml version="1.0"?>\n<!-- & -->\n<a b="1">one</a>', "x & y", "<![CDATA[&]]>"),
    ("ci.yml", "a: ${{ b }}\nc: one\n", "x: y: z", "'x: y: z'"),
    ("chart.yaml", "a: one\n", "[", "1\n{{- if .b }}\nc: d: e\n{{- end }}"),
]


def test_a_data_file_that_parsed_still_does(gateway):
    for name, before, bad, good in DATA:
        file = gateway.put(name, before)
        assert "no longer parse" in gateway.refused("edit", path=name, old="one", new=bad), name
        assert file.read_bytes() == before.encode()
        gateway.ok("edit", path=name, old="one", new=good)
    gateway.put("sub/c.json", '["one"]')
    assert "line 1: a string holds a raw line end" in gateway.refused(
        "edit", path="sub/*.json", old="one", new="\n", all=True
    )
    gateway.put("broken.json", '["one"')
    gateway.ok("edit", path="broken.json", old="one", new="two")


@pytest.mark.parametrize("name", ["package.json", "plot.ipynb"])
def test_a_job_delivers_no_broken_json(gateway, model, name):
    file = gateway.put(name, '{"a": "one"}\n')
    model.play(
        calls("cat", path=name),
        calls("write", path=name, content='{"a": "x\ny"}\n'),
        then=says("Done."),
    )
    result = gateway.delegate()
    assert result.is_error and "does not parse" in result.text
    assert file.read_text() == '{"a": "one"}\n'


def test_changes_keep_the_encoding(gateway):
    forms = [(b"\xef\xbb\xbf", "utf-8"), (b"", "cp1252"), (b"\xff\xfe", "utf-16-le")]
    for mark, codec in [*forms, (b"\xfe\xff", "utf-16-be")]:
        file = gateway.put("f", mark + "größe\r\n„x“\r\n".encode(codec))
        gateway.ok("edit", path="f", old="öße\n„x", new="üße €\n\n„y")
        assert file.read_bytes() == mark + "grüße €\r\n\r\n„y“\r\n".encode(codec)
        gateway.ok("write", path="f", content="é\nb\n", overwrite=True)
        assert file.read_bytes() == mark + "é\r\nb\r\n".encode(codec)
    gateway.ok("edit", path="f", old="b", new="😀")
    assert gateway.ok("cat", path="f") == "é\n😀\n"
    gateway.put("f", b"caf\xe9")
    assert "Windows-1252, which has no '→'" in gateway.refused("edit", path="f", old="c", new="→")


def test_edits_keep_bytes_that_make_no_sense(gateway):
    chance = random.Random(2)
    pieces = [b"a", b" ", b"\n", b"\r\n", b"\r", b"\xff", b"\x81", b"\xe2\x82", "ä€😀".encode()]
    for _ in range(60):
        head, middle, tail = (b"".join(chance.choices(pieces, k=12)) for _ in range(3))
        middle = b"\n" + middle.replace(b"\r", b"") + b"\r\n"
        file = gateway.put("f", head + b"<one>" + middle + b"<two>" + tail)
        shown = gateway.ok("cat", path="f")
        old = shown[shown.index("<one>") : shown.index("<two>") + 5]
        gateway.ok("edit", path="f", old=old, new=old.replace("one", "1").replace("two", "2"))
        assert file.read_bytes() == head + b"<1>" + middle + b"<2>" + tail


def test_parallel_edits_all_land(gateway):
    file = gateway.put("f", "".join(f"<{n}>\n" for n in range(16)))
    gateway.start()
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda n: gateway.ok("edit", path="f", old=f"<{n}>", new=f"[{n}]"), range(16))
        )
    assert file.read_text() == "".join(f"[{n}]\n" for n in range(16))


def test_a_write_that_fails_halfway_leaves_the_old_file_alone(gateway):
    file = gateway.put("f", "old")
    gateway.start(wrapper=["env", "--ignore-signal=XFSZ"])
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    content = "x" * (2 << 20)
    assert "cannot write" in gateway.refused("write", path="f", content=content, overwrite=True)
    assert (file.read_text(), os.listdir(gateway.root)) == ("old", ["f"])
    gateway.ok("write", path="f", content="new", overwrite=True)
