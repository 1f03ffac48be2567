"""The tools of the plain loop and the peer: what one would write in an afternoon."""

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
FILE_TOOLS = ["ls", "cat", "grep", "write", "edit"]
# Like Geselle's slave types, each kind of task sees only the tools that suit it.
TOOL_SETS = {
    "coder": FILE_TOOLS,
    "general": [*FILE_TOOLS, "wiki_search", "wiki_read"],
    "math": ["calculate"],
}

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
        if file.is_file()
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if re.search(pattern, line, re.IGNORECASE)
    ]
    return "\n".join(hits)[: sandbox.OUTPUT_BYTES] or "no matches"


@dataclass
class Tools:
    """A method's docstring is what the model reads about it."""

    workspace: Path
    wiki: Path
    command: str

    def of(self, slave_type: str) -> dict[str, Tool]:
        names = TOOL_SETS[slave_type] + (["check"] if self.command else [])
        return {name: getattr(self, name) for name in names}

    def ls(self, path: str = ".") -> str:
        """List a folder."""
        entries = sorted(existing(self.workspace, path).iterdir())
        return "\n".join(entry.name + "/" * entry.is_dir() for entry in entries) or "empty"

    def cat(self, path: str) -> str:
        """Read a file."""
        return existing(self.workspace, path).read_text()[: sandbox.OUTPUT_BYTES]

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
        status, output = sandbox.run(["sh", "-c", self.command], self.workspace)
        return f"failed:\n{output}" if status else "passed"

    def calculate(self, expression: str) -> str:
        """Evaluate an arithmetic expression."""
        program = f"from math import *; print({expression.replace('^', '**')})"
        return sandbox.run(["python3", "-c", program], self.workspace)[1].strip()

    def wiki_search(self, query: str) -> str:
        """Search the wiki."""
        words = re.findall(r"\w{4,}", query) or [re.escape(query)]
        return matching_lines(self.wiki, self.wiki.resolve(), "|".join(words))

    def wiki_read(self, article: str) -> str:
        """Read a wiki article."""
        return existing(self.wiki, article.lower().removesuffix(".md") + ".md").read_text()
