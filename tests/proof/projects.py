"""Small projects with one bug each, and a job that writes given files into one."""

import importlib.util
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field

import pytest

from support.model import calls_all, says

PYTHON = "python3"
PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider"

BUG = "def add(a, b):\n    return a - b\n"
FIX = "def add(a, b):\n    return a + b\n"
TESTS = """from calc import add


def test_zero():
    assert add(1, 0) == 1


def test_sum():
    assert add(2, 3) == 5
"""
SCRIPT = "from calc import add\n\nassert add(2, 3) == 5\n"
CASE = """import unittest

from calc import add


class Add(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(2, 3), 5)
"""
JS_BUG = "exports.add = (a, b) => {\n  return a - b;\n};\n"
JS_HEAD = "const assert = require('assert');\nconst { add } = require('./calc');\n"
C_BUG = "#include <stdlib.h>\nint add(int a, int b)\n{\n\treturn a - b;\n}\n"
C_TEST = """#include <assert.h>
int add(int a, int b);
int main(void)
{
\tassert(add(2, 3) == 5);
\treturn 0;
}
"""
MAKEFILE = "SOURCES = calc.c test_calc.c\ntest:\n\tcc -o run $(SOURCES)\n\t./run\n"
RUST = """pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    #[test]
    fn sum() {
        assert_eq!(super::add(2, 3), 5);
    }
}
"""
GO_BUG = "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n"
GO_TEST = """package calc

import "testing"

func TestSum(t *testing.T) {
\tif Add(2, 3) != 5 {
\t\tt.Error("wrong")
\t}
}
"""
UNTYPED = "def add(a: int, b: int) -> str:\n    return a + b\n"
UNUSED = "import os\n\n\n" + FIX
WARNS = "int add(int a, int b)\n{\n\tint spare;\n\treturn a + b;\n}\n"


@dataclass
class Project:
    check: str
    files: dict
    needs: tuple = ()

    def but(self, files=None, check=None):
        return Project(check or self.check, self.files | (files or {}), self.needs)


pytests = Project(PYTEST, {"calc.py": BUG, "test_calc.py": TESTS})
passing = pytests.but({"calc.py": FIX})
made = pytests.but({"Makefile": f"test:\n\t{PYTEST}\n"}, "make test")
script = Project(f"{PYTHON} test_calc.py", {"calc.py": BUG, "test_calc.py": SCRIPT})
inline = Project(f"{PYTHON} -c 'import calc; assert calc.add(2, 3) == 5'", {"calc.py": BUG})
unittests = Project(f"{PYTHON} -m unittest", {"calc.py": BUG, "test_calc.py": CASE})
compared = Project(
    f"{PYTHON} -c 'import calc; print(calc.add(2, 3))' | diff - expected.txt",
    {"calc.py": BUG, "expected.txt": "5\n"},
)
shell = Project(
    "sh test.sh",
    {
        "calc.sh": "add() { echo $(($1 - $2)); }\n",
        "test.sh": '. ./calc.sh\n[ "$(add 2 3)" = 5 ] || exit 1\nexit 0\n',
    },
)
npm = Project(
    "npm test",
    {
        "package.json": '{"scripts": {"test": "node test.js"}}\n',
        "calc.js": JS_BUG,
        "test.js": JS_HEAD + "assert.equal(add(2, 3), 5);\n",
    },
    ("npm",),
)
node = Project(
    "node --test",
    {
        "calc.js": JS_BUG,
        "calc.test.js": JS_HEAD
        + "require('node:test')('sum', () => assert.equal(add(2, 3), 5));\n",
    },
    ("node",),
)
c = Project("make test", {"Makefile": MAKEFILE, "calc.c": C_BUG, "test_calc.c": C_TEST})
cargo = Project(
    "cargo test --offline --lib",
    {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n', "src/lib.rs": RUST},
    ("cargo",),
)
go = Project(
    "go test",
    {"go.mod": "module calc\n\ngo 1.18\n", "calc.go": GO_BUG, "calc_test.go": GO_TEST},
    ("go",),
)
ruff = Project(f"{PYTHON} -m ruff check --no-cache .", {"calc.py": UNUSED}, ("ruff",))
mypy = Project(f"{PYTHON} -m mypy calc.py", {"calc.py": UNTYPED}, ("mypy",))
warned = Project(
    "make lint", {"Makefile": "lint:\n\tcc -Wall -Werror -fsyntax-only calc.c\n", "calc.c": WARNS}
)


@dataclass
class Case:
    """`writes` maps paths to their new text."""

    project: Project
    writes: dict
    says: str = ""
    runs: int = 0
    arguments: dict = field(default_factory=dict)


def require(tool):
    if not (shutil.which(tool) or importlib.util.find_spec(tool)):
        pytest.skip(f"{tool} is not installed")


def run(gateway, model, case):
    """The receipt, and how many runs of the check went into testing its pass."""
    for tool in case.project.needs:
        require(tool)
    # The gateway has a home of its own, so it would not find the tools in ours.
    folders = [sys.prefix, sys.base_prefix]
    if "cargo" in case.project.needs:
        folders.append(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    gateway.env["PATH"] = ":".join([*(f"{folder}/bin" for folder in folders), gateway.env["PATH"]])
    gateway.configure(sandbox={"read_paths": folders})
    for path, text in case.project.files.items():
        gateway.put(path, text)
    # Models must have seen a file before they replace it.
    reads = [("cat", {"path": path}) for path in case.writes if path in case.project.files]
    writes = [("write", {"path": path, "content": text}) for path, text in case.writes.items()]
    if "edit" in case.arguments:
        # Such a job asks for code, not for calls.
        model.play(says("".join(f"{path}\n```\n{text}```\n" for path, text in case.writes.items())))
    else:
        model.play(*([calls_all(*reads)] if reads else []), calls_all(*writes), then=says("Done."))
    result = gateway.delegate(check=case.project.check, attempts=1, **case.arguments)
    while result.state in ("queued", "running"):
        result = gateway.call("job_result", job_id=result.job)
    return result, gateway.log.count("the check runs again to test its pass")


def warnings(result):
    return re.findall(r"^warning: (.*)", result.text, re.MULTILINE)
