"""What a task is, how it is laid out for an arm, and how it is judged."""

import contextlib
import dataclasses
import difflib
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import sandbox
from .package import Changes, Package

COMMIT = "git init -q && git add -A && git -c user.name=eval -c user.email= commit -qm Start"


@dataclass(frozen=True)
class Task:
    name: str  # KIND-SUBJECT
    package: Package
    # What every arm is told:
    text: str
    edit: list[str]
    files: list[str]
    check: str
    # What differs from the pristine package at the start, and what a right change makes of that:
    changes: Changes
    solution: Changes
    # What the judge asks for:
    hidden_check: str
    probed: str = ""  # the output of the package's probe
    mutants: list[Changes] = field(default_factory=list)  # of which `check` must notice half

    @property
    def writable(self) -> list[str]:
        return self.edit or self.files

    @property
    def readable(self) -> list[str]:
        return self.files if self.edit else []

    def fields(self) -> dict[str, Any]:
        names = [each.name for each in dataclasses.fields(self) if each.name != "package"]
        return {name: getattr(self, name) for name in names}

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.fields()).encode()).hexdigest()[:12]

    def arguments(self) -> dict[str, Any]:
        """What a master sends to `delegate_to_slave`."""
        given = {"task": self.text, "edit": self.edit, "files": self.files, "check": self.check}
        return {key: value for key, value in given.items() if value}

    def briefing(self, workspace: Path) -> str:
        """The task for a peer, with the failure that Geselle sees by running the check first."""
        output = sandbox.run(self.check, workspace).shown.strip()
        return (
            f"{self.text}\n\nChange only {' and '.join(self.writable)}. "
            f"`{self.check}` must pass, and now fails:\n\n```\n{output}\n```"
        )

    def listing(self, workspace: Path) -> str:
        """The named files, for a peer that does not show them itself."""
        files = {path: workspace / path for path in self.readable + self.writable}
        return "".join(
            f"{path}:\n```\n{file.read_text()}```\n\n"
            for path, file in files.items()
            if file.exists()
        )

    @contextlib.contextmanager
    def workspace(self) -> Iterator[Path]:
        """A git repository whose only commit is the task's start."""
        with self.package.tree(self.changes) as tree:
            if (done := sandbox.run(COMMIT, tree)).status:
                raise RuntimeError(f"cannot commit the start of '{self.name}': {done.output}")
            yield tree

    def solution_as_diff(self) -> str:
        """For the reader of a transcript. It leaves out new files."""
        lines: list[str] = []
        for path, solved in self.solution.items():
            if (start := self.changes.get(path, self.package.read(path))) and solved:
                lines += difflib.unified_diff(
                    start.split("\n"), solved.split("\n"), path, path, lineterm=""
                )
        return "\n".join(lines)

    def work_in(self, workspace: Path) -> Changes:
        """The files that might be changed. Nothing else of an arm's work reaches the judge."""
        return {
            path: file.read_text(errors="surrogateescape")
            for path in self.writable
            if (file := workspace / path).is_file() and not file.is_symlink()
        }

    def fault(self, work: Changes) -> str:
        """Why `work` does not solve the task, or nothing if it does."""
        changes = {**self.changes, **work}
        if (done := self.package.run(self.hidden_check, changes)).status:
            return f"the hidden check fails\n{done.shown}"
        if self.probed:
            lines = self.package.run(self.package.probe, changes).output.splitlines()
            if lines != self.probed.splitlines():
                lost = [line for line in self.probed.splitlines() if line not in lines]
                return "results differ from the original's\n" + "\n".join(lost[:5])
        caught = sum(
            bool(self.package.run(self.check, changes | {**m}).status) for m in self.mutants
        )
        if 2 * caught < len(self.mutants):
            return f"the tests catch {caught} of {len(self.mutants)} mutants"
        return ""


def difference(workspace: Path) -> str:
    """All that has changed in a task's workspace, new files included."""
    return sandbox.run("git add -A && git diff --cached", workspace).output
