"""ls, cat, grep and filesystem_info, through the real binary."""

import json
import random
import re
import subprocess

import pytest

TEXT = "größe = 5 €\nsecond\n"
SAVED_AS = {
    "plain": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "mixed": TEXT.replace("\n", "\r\n", 1).encode(),
    "windows": TEXT.encode("cp1252"),
    "utf16le": b"\xff\xfe" + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
    "utf16be": b"\xfe\xff" + TEXT.encode("utf-16-be"),
}


def read_all(gateway, path):
    """Follows the footers from page to page."""
    text, position = "", {}
    while True:
        page = gateway.ok("cat", path=path, **position)
        assert len(page.encode()) < 1100
        footer = re.search(r"\[lines? [^\n]*\]$", page)
        body = page[: footer.start()]
        text += body[:-1] if "is cut" in footer[0] else body
        position = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", footer[0])}
        if not position:
            return text


def files_found(gateway, pattern="needle", **arguments):
    return re.findall(r"^(.+?):\d+:", gateway.ok("grep", pattern=pattern, **arguments), re.M)


def test_every_way_of_saving_reads_alike(gateway):
    for name, content in SAVED_AS.items():
        gateway.put(name, content)
        assert gateway.ok("cat", path=name) == TEXT, name
        assert gateway.ok("grep", pattern="^grö.e.*€$", path=name) == f"{name}:1:größe = 5 €\n"
        assert gateway.ok("grep", pattern="second$", path=name) == f"{name}:2:second\n"
    info = gateway.ok("filesystem_info", path="utf16le")
    assert "2 lines, UTF-16LE with BOM, CRLF line ends, writable" in info


def test_cat_ranges(gateway):
    gateway.put("f", "a\nb\nc\nd")
    assert gateway.ok("cat", path="f") == gateway.ok("cat", path="f", offset=0, limit=9)
    assert gateway.ok("cat", path="f", offset=2, limit=2) == (
        "b\nc\n[lines 2-3 of 4; next: offset=4]"
    )
    assert gateway.ok("cat", path="f", offset=-1) == "d\n[lines 4-4 of 4]"
    assert "ends at line 4" in gateway.refused("cat", path="f", offset=5)


def test_pages_add_up_to_the_file(gateway):
    gateway.configure(limits={"output_bytes": 1000})
    text = "".join(f"line {n}\n" for n in range(400)) + "ä€" * 900 + "\n\n" + "x" * 1000 + "\nend\n"
    gateway.put("f", text)
    assert read_all(gateway, "f") == text


def test_cat_explains_what_it_cannot_show(gateway):
    gateway.configure(limits={"file_bytes": 2000})
    gateway.put("src/cart.c", "")
    gateway.put("image", b"\x89PNG\0\0")
    gateway.put("large", "x" * 2001)
    gateway.put("just", "x" * 2000)
    assert gateway.ok("cat", path="src/cart.c") == "[empty file]"
    assert len(gateway.ok("cat", path="just")) == 2000
    assert "limits.file_bytes" in gateway.refused("cat", path="large")
    assert "binary" in gateway.refused("cat", path="image")
    assert gateway.refused("cat", path="src").endswith("is a folder; name a file in it:\ncart.c\n")
    for wrong in ["cart.c", "src/Cart.c", "lib/carts.c", "src/cart", "src/cart.cpp", "src\\cart.c"]:
        assert "did you mean 'src/cart.c'?" in gateway.refused("cat", path=wrong)
    assert "ls shows" in gateway.refused("cat", path="unlike.anything")
    assert "longer than" in gateway.refused("cat", path="a/" * 5000)


def test_ls(gateway):
    gateway.configure(limits={"output_bytes": 1000})
    for name in ["b.c", ".env", "src/a.c", "src/deep/c.h", *(f"many/{n:04}" for n in range(300))]:
        gateway.put(name, "")
    (gateway.root / "link").symlink_to("src")
    (gateway.root / "void").mkdir()
    assert gateway.ok("ls") == ".env (closed)\nb.c\nlink (link)\nmany/\nsrc/\nvoid/\n"
    assert gateway.ok("ls", path="link") == "a.c\ndeep/\n"
    assert gateway.ok("ls", path="void") == "[no files]"
    assert gateway.ok("ls", path="*.c") == "b.c\nsrc/a.c\n"
    assert gateway.ok("ls", path="src/**/*.{c,h}") == "src/a.c\nsrc/deep/c.h\n"
    assert gateway.ok("ls", path="many").endswith("0199\n[entries 1-200 of 300; next: offset=201]")
    assert gateway.ok("ls", path="many", offset=201).split() == [f"{n:04}" for n in range(200, 300)]


def test_names_from_other_harnesses(gateway):
    gateway.ok("write_file", file_path="f", text="one\n")
    gateway.ok("str_replace", path="f", old_str="one", new_string="two")
    assert gateway.ok("read_file", filePath="f") == "two\n"
    assert gateway.ok("list_dir", directory=".") == "f\n"


def test_grep_reads_patterns_as_models_write_them(gateway):
    gateway.put("f", "add(a, b)\nitems[0]\nMain(\n")
    for pattern, line in [("add(a, b)", 1), ("items[0]", 2), ("Main(", 3), (r"no\|items", 2)]:
        note, match = gateway.ok("grep", pattern=pattern).splitlines()
        assert note.startswith("[") and match.startswith(f"f:{line}:")
    assert gateway.ok("grep", pattern="(?i)MAIN") == "f:3:Main(\n"
    assert gateway.ok("grep", pattern="main") == "no matches in 1 file\n"
    assert "empty" in gateway.refused("grep", pattern="")
    assert "one line" in gateway.refused("grep", pattern="a\nb")


def test_grep_agrees_with_pythons_expressions(gateway):
    """The words by which files and lines are skipped must never hide a match."""
    chance = random.Random(1)
    lines = ["".join(chance.choices("abcAB.|1 ", k=chance.randrange(9))) for _ in range(150)]
    gateway.put("f", "\n".join(lines) + "\n")
    atoms = ["a", "b", "ab", "bc", "ca", r"\.", r"\|", ".", r"\d", "[a|]", "[^])]", "(ab|c)", "1"]
    atoms += ["(?:a(b))", r"\x61", " "]
    repeats = ["", "", "", "", "?", "*", "+", "{0,2}", "{2}", "+?"]
    for _ in range(200):
        branches = [
            "".join(chance.choice(atoms) + chance.choice(repeats) for _ in range(3))
            for _ in range(chance.randrange(1, 3))
        ]
        pattern = chance.choice(["", "", "(?i)", "^"]) + "|".join(branches)
        wanted = [f"f:{n}:{line}" for n, line in enumerate(lines, 1) if re.search(pattern, line)]
        if wanted:
            assert gateway.ok("grep", pattern=pattern).splitlines() == wanted, pattern


def test_grep_bounds_its_work_and_output(gateway):
    gateway.put("bomb", "a" * 60 + "!\n")
    gateway.put("wide", "x" * 9000 + "needle" + "ä" * 9000)
    gateway.put("binary", b"needle\n" + b"x" * 5000 + b"\0")
    assert "simplify" in gateway.refused("grep", pattern="^(a|aa)+$", path="bomb")
    assert re.fullmatch("wide:1:…x+needleä+…\n", gateway.ok("grep", pattern="needle"))


def test_grep_pages_in_order(gateway):
    names = [f"{n // 50}/{n:03}" for n in range(450)]
    for name in names:
        gateway.put(name, "hay\nneedle\n")
    assert gateway.ok("grep", pattern="needle").endswith("next: offset=201]\n")
    assert sum((files_found(gateway, offset=n) for n in (1, 201, 401)), []) == names


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({"glob": "*.c"}, "a.c src/b.c"),
        ({"glob": ".h"}, "src/sub/c.h"),
        ({"glob": "*.{c,h}", "path": "src"}, "src/b.c src/sub/c.h"),
        ({"glob": "src/*.c", "path": "src"}, "src/b.c"),
        ({"glob": "*.h, a.*"}, "a.c src/sub/c.h"),
        ({"glob": "!src"}, "a.c"),
        ({"glob": "src/**/*.h"}, "src/sub/c.h"),
    ],
)
def test_grep_globs(gateway, arguments, expected):
    for name in ["a.c", "src/b.c", "src/sub/c.h"]:
        gateway.put(name, "needle")
    assert files_found(gateway, **arguments) == expected.split()


def test_grep_ignores_what_git_ignores(gateway):
    def git(*arguments):
        options = {"cwd": gateway.root, "env": gateway.env, "text": True}
        return subprocess.check_output(["git", *arguments], **options)

    git("init", "-q", gateway.folder)
    (gateway.folder / ".gitignore").write_text("/work/above\n*.o\n")
    (gateway.folder / ".git/info").mkdir(exist_ok=True)
    (gateway.folder / ".git/info/exclude").write_text("excluded\n")
    rules = ["# c", "!keep.o", "build/", "/top", "a/**/z", "logs/*", "!logs/keep", "x[0-9]  "]
    gateway.put(".gitignore", "\ufeff" + "\r\n".join([*rules, r"\#n", "**/gen/*.c", "all/**"]))
    gateway.put("sub/.gitignore", "!*.o\n/here\n!build/\n")
    names = "above excluded f.o keep.o build/keep.o top a/z a/b/c/z a/y logs/f logs/keep x1 xa #n"
    names += " gen/f.c gen/d/f.c all/f here b/build .hidden"
    for name in names.split():
        gateway.put(name, "needle")
        gateway.put(f"sub/{name}", "needle")
    kept = [n for n in git("ls-files", "-o", "--exclude-standard").split() if "gitignore" not in n]
    assert 15 < len(kept) < 35
    assert sorted(files_found(gateway)) == sorted(kept)
    assert sorted(files_found(gateway, path="sub")) == sorted(n for n in kept if n[:4] == "sub/")
    assert files_found(gateway, path="f.o") == ["f.o"]


def test_grep_reads_large_files_in_pieces(gateway):
    gateway.configure(limits={"file_bytes": 300000})
    gateway.put("log", ("hay\r\n" * 29999 + "needle\r\n") * 3)
    gateway.put("utf16", ("hay\n" * 30000 + "needle").encode("utf-16"))
    gateway.put("wide", "x" * 400000 + "needle")
    assert gateway.ok("grep", pattern="needle").splitlines() == [
        *(f"log:{n}0000:needle" for n in (3, 6, 9)),
        "utf16:30001:needle",
        "[1 file not searched: 'wide' is larger than 300000 bytes]",
    ]
    assert "limits.file_bytes" in gateway.refused("grep", pattern="needle", path="wide")


def test_masters_catalogue_is_small(gateway):
    names = {"ls", "cat", "grep", "filesystem_info", "write", "edit"}
    tools = [t for t in gateway.rpc("tools/list")["result"]["tools"] if t["name"] in names]
    assert len(tools) == 6
    assert len(json.dumps(tools, separators=(",", ":"))) < 3000
