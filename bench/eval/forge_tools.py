"""The tools that forge is given: what one would write in an afternoon."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import sandbox

SYSTEM_PROMPT = (
    "You work in a project folder; paths are relative to it. "
    "Use the tools to do the task, then give a short answer."
)
RESULT_CHARACTERS = 20_000

Tool = Callable[..., str]


def schema(tool: Tool) -> dict[str, Any]:
    parameters = inspect.signature(tool).parameters.values()
    return {
        "name": tool.__name__,
        "description": tool.__doc__,
        "parameters": {
            "type": "object",
            "properties": {p.name: {"type": "string"} for p in parameters},
            "required": [p.name for p in parameters if p.default is p.empty],
        },
    }


def existing(root: Path, path: str) -> Path:
    if not (file := beneath(root, path)).exists():
        raise ValueError(f"'{path}' does not exist")
    return file


def beneath(root: Path, path: str) -> Path:
    if not (file := (root / path).resolve()).is_relative_to(root.resolve()):
        raise ValueError(f"'{path}' is outside the project; use a relative path")
    return file


def matching_lines(root: Path, start: Path, pattern: str) -> str:
    hits = [
        f"{file.relative_to(root.resolve())}:{number}:{line}"
        for file in sorted([start, *start.rglob("*")])
        if file.is_file() and not file.is_symlink() and ".git" not in file.parts
        for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1)
        if re.search(pattern, line, re.IGNORECASE)
    ]
    return "\n".join(hits)[:RESULT_CHARACTERS] or "no matches"


@dataclass
class Tools:
    """A method's docstring is what the model reads about it."""

    workspace: Path
    command: str

    def all(self) -> list[Tool]:
        return [self.ls, self.cat, self.grep, self.write, self.edit, self.check]

    def ls(self, path: str = ".") -> str:
        """List a folder."""
        entries = sorted(existing(self.workspace, path).iterdir())
        return "\n".join(entry.name + "/" * entry.is_dir() for entry in entries) or "empty"

    def cat(self, path: str) -> str:
        """Read a file."""
        return existing(self.workspace, path).read_text()[:RESULT_CHARACTERS]

    def grep(self, pattern: str, path: str = ".") -> str:
        """Search files for a regular expression."""
        return matching_lines(self.workspace, existing(self.workspace, path), pattern)

    def write(self, path: str, content: str) -> str:
        """Create or replace a file."""
        file = beneath(self.workspace, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return f"wrote {path}"

    def edit(self, path: str, old: str, new: str) -> str:
        """Replace the text old with new in a file."""
        file = existing(self.workspace, path)
        if (count := file.read_text().count(old)) != 1:
            raise ValueError(f"old must occur once in {path}, but occurs {count} times")
        file.write_text(file.read_text().replace(old, new))
        return f"edited {path}"

    def check(self) -> str:
        """Run the command that must pass."""
        done = sandbox.run(self.command, self.workspace)
        return f"failed:\n{done.shown}" if done.status else "passed"
