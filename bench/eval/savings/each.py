"""The same change in ten real files."""

import ast
import collections
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import sandbox
from ..halves.report import BOLTONS
from ..package import Package
from .master import Master
from .packages import MARKDOWN, OAUTHLIB

FILES = 10
PLACES = range(1, 5)  # lines with a finding, in a file that is taken
RUFF = "ruff check --isolated --no-cache --output-format concise --select {rules}"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Stripper(ast.NodeTransformer):
    """Takes out of a module what a kind of change may add, so that the rest can be compared."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def generic_visit(self, node: ast.AST) -> Any:
        if self.kind == "docstrings" and isinstance(node, DEFINITIONS) and ast.get_docstring(node):
            node.body = node.body[1:]
        if self.kind == "hints" and isinstance(node, ast.Import | ast.ImportFrom):
            return None
        blanked = {"hints": ["annotation", "returns"], "lint": ["cause"]}.get(self.kind, [])
        if self.kind == "lint" and isinstance(node, ast.ExceptHandler):
            blanked = ["name"]
        for field in set(blanked) & set(node._fields):
            setattr(node, field, None)
        return super().generic_visit(node)


def imported(module: ast.AST) -> set[str]:
    return {a.asname or a.name for a in ast.walk(module) if isinstance(a, ast.alias)}


def keeps_the_rest(kind: str, before: str, after: str) -> bool:
    old, new = ast.parse(before), ast.parse(after)
    if not imported(old) <= imported(new):
        return False
    return ast.dump(Stripper(kind).visit(old)) == ast.dump(Stripper(kind).visit(new))


@dataclass(frozen=True)
class Batch:
    name: str  # each-KIND
    package: Package
    folder: str
    rules: str
    task: str
    guard: str = ""  # further rules, which a careless change breaks

    @property
    def kind(self) -> str:
        return self.name.split("-")[1]

    def linter(self) -> str:
        return RUFF.format(rules=self.rules + self.guard)

    def choose(self, tree: Path) -> dict[str, list[int]]:
        """Files by chance, each with the line of every finding."""
        lines, unfit = collections.defaultdict(list), set()
        output = sandbox.run(f"{self.linter()} {self.folder} | cut -d' ' -f1,2", tree).output
        for path, row, rule in re.findall(r"^(\S+):(\d+):\d+: (\w+)", output, re.MULTILINE):
            lines[path].append(int(row))
            if rule in self.guard:
                unfit.add(path)
        paths = sorted(path for path in set(lines) - unfit if len(set(lines[path])) in PLACES)
        random.Random(self.name).shuffle(paths)
        return {path: lines[path] for path in paths[:FILES]}

    def is_right(self, tree: Path, path: str) -> bool:
        passes = not sandbox.run(f"{self.linter()} --ignore-noqa {path}", tree).status
        return passes and keeps_the_rest(
            self.kind, self.package.read(path), (tree / path).read_text()
        )

    def price(self, master: Master, findings: dict[str, list[int]]) -> int:
        """For a master that reads only the places and writes only the new text, with `sed`."""
        shown, reads, edits = [], [], []
        for path, rows in findings.items():
            lines = self.package.read(path).splitlines()
            spans = [self.span(path, row) for row in sorted(set(rows))]
            shown += [line for first, last in spans for line in lines[first - 1 : last]]
            reads.append(f"sed -n '{';'.join(f'{a},{b}p' for a, b in spans)}' {path}")
            edits.append(f"sed -i {' '.join(self.edit(row) for row in rows)} {path}")
        if not findings:
            return 0
        check = f"{self.linter()} {' '.join(findings)}"
        with self.package.tree({}) as tree:
            price = master.runs(check, sandbox.run(check, tree).output)
        return (
            price
            + master.runs("; ".join(reads), "\n".join(shown))
            + master.runs("; ".join(edits), "")
        )

    def span(self, path: str, row: int) -> tuple[int, int]:
        """The first 30 lines of the definition that begins there, or else the lines just above."""
        for node in ast.walk(ast.parse(self.package.read(path))):
            if self.kind == "lint" or not isinstance(node, DEFINITIONS):
                continue
            if node.lineno <= row < node.body[0].lineno:
                return node.lineno, min(node.end_lineno or row, node.lineno + 30)
        return max(row - 3, 1), row + 1

    def edit(self, row: int) -> str:
        """A stand-in of the usual length."""
        docstring = '"""Return the token that the request carries."""'
        return {
            "docstrings": f"-e '{row}a\\        {docstring}'",
            "hints": f"-e '{row}s/request/request: Request/'",
            "lint": f"-e '{row}s/$/ from None/'",
        }[self.kind]

    def run(self, master: Master) -> dict[str, Any]:
        with self.package.tree({}) as tree:
            findings = self.choose(tree)
            # A master would give a glob, so the files that were not taken make way for one.
            for file in (tree / self.folder).rglob("*.py"):
                if str(file.relative_to(tree)) not in findings:
                    file.unlink()
            arguments = {"task": self.task, "each": [f"{self.folder}/**/*.py"]}
            arguments |= {"check": f"{self.linter()} {{file}}"}
            receipt, paid = master.delegates("delegate_to_slave", arguments, tree)
            changed = [p for p in findings if (tree / p).read_text() != self.package.read(p)]
            right = [path for path in changed if self.is_right(tree, path)]
        left = {path: rows for path, rows in findings.items() if path not in right}
        return {
            "items": len(findings),
            "right": len(right),
            "wrong": sorted(set(changed) - set(right)),
            "paid": paid + self.price(master, left),
            "own": self.price(master, findings),
            "receipt": receipt,
        }


HINTS = "ANN001,ANN201"
TUNE = [
    Batch("each-docstrings-tune", MARKDOWN, "markdown", "D101,D103", "Add docstrings to {file}"),
    Batch("each-hints-tune", MARKDOWN, "markdown", HINTS, "Add type hints to {file}", ",F821"),
]
REPORT = [
    Batch(
        "each-docstrings",
        OAUTHLIB,
        "oauthlib",
        "D102",
        "Schreibe die fehlenden Docstrings in {file}",
    ),
    Batch("each-hints", OAUTHLIB, "oauthlib", HINTS, "Annotate the functions of {file}", ",F821"),
    Batch("each-lint", BOLTONS, "boltons", "B904", "Make {file} pass the linter", ",F821"),
]
