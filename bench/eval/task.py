"""What a task is, and how it is judged."""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import sandbox

# A longer answer could contain the right word by quoting everything.
ANSWER_CHARACTERS = 500


def write_tree(folder: Path, tree: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


@dataclass(frozen=True)
class Task:
    """Judged by `judge` where there is one, and otherwise by whether `answer` is given."""

    name: str  # KIND-SUBJECT
    text: str
    slave_type: str = "coder"
    tree: dict[str, str] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    check: str = ""
    judge: str = ""  # Python source, which never lies in the workspace
    solution: dict[str, str] = field(default_factory=dict)
    answer: str = ""

    @property
    def kind(self) -> str:
        return self.name.split("-")[0]

    def arguments(self) -> dict[str, Any]:
        """What a master sends to `delegate_to_slave`."""
        given = {"slave_type": self.slave_type, "files": self.files, "check": self.check}
        return {"task": self.text} | {key: value for key, value in given.items() if value}

    def prompt(self) -> str:
        """The same information as text, for the arms that take nothing else."""
        lines = [self.text]
        if self.files:
            lines.append(f"Read these files first: {', '.join(self.files)}")
        if self.check:
            lines.append(f"When you have made the change, `{self.check}` must pass.")
        return "\n".join(lines)

    def is_solved(self, workspace: Path, answer: str) -> bool:
        if self.judge:
            # Code that exits while being imported has passed nothing, whatever its status.
            proof = secrets.token_hex()
            program = f"{self.judge}\nprint('{proof}')"
            return sandbox.run(["python3", "-c", program], workspace)[1].endswith(proof + "\n")
        ungrouped = re.sub(r"(?<=\d),(?=\d{3})", "", answer)
        zeros = "0*" if "." in self.answer else r"(\.0+)?"
        alone = rf"(?<!\w)(?<!\d\.){re.escape(self.answer)}{zeros}(?!\w|\.\d)"
        return len(answer) <= ANSWER_CHARACTERS and bool(re.search(alone, ungrouped, re.I))
