"""A question about a long log, diff or source."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import sandbox
from ..package import Package
from .master import Master

# Clients cut a command's output at about this size.
SHOWN_BYTES = 30_000


@dataclass(frozen=True)
class Material:
    package: Package
    files: str  # a glob
    command: str = "true"  # that makes them
    other: Package | None = None  # is laid out as `old`, for a diff

    @contextlib.contextmanager
    def tree(self) -> Iterator[Path]:
        with self.package.tree({}) as tree:
            if self.other:
                shutil.copytree(self.other.folder, tree / "old")
            sandbox.run(self.command, tree)
            yield tree


def count_invented(receipt: str, tree: Path) -> int:
    """Quotations that are not at the line that the receipt names."""
    invented = 0
    for path, number, quote in re.findall(r"^(?:answer: )?(\S+):(\d+) > (.*)", receipt, re.M):
        line = (tree / path).read_text(errors="replace").split("\n")[int(number) - 1]
        quote = quote.split(" [like this: ")[0].removesuffix("…")
        invented += "".join(quote.split()) not in "".join(line.split())
    return invented


@dataclass(frozen=True)
class Question:
    name: str  # reading-SUBJECT
    material: Material
    text: str
    answer: list[str]  # patterns, all of which a right answer has
    search: str  # the command with which a master would find it out

    def is_right(self, receipt: str) -> bool:
        answer = receipt.partition("\nanswer: ")[2]
        return all(re.search(pattern, answer, re.IGNORECASE) for pattern in self.answer)

    def run(self, master: Master) -> dict[str, Any]:
        with self.material.tree() as tree:
            files = sorted(tree.glob(self.material.files))
            whole = "".join(file.read_text(errors="replace") for file in files)
            found = sandbox.run(self.search, tree).output[:SHOWN_BYTES]
            if not self.is_right(f"\nanswer: {found}"):
                raise RuntimeError(f"the search of '{self.name}' does not find its answer")
            arguments = {"question": self.text, "files": [self.material.files]}
            receipt, paid = master.delegates("delegate_reading", arguments, tree)
            invented = count_invented(receipt, tree)
        sample = whole[: SHOWN_BYTES * 4]
        return {
            "bytes": len(whole.encode()),
            "tokens": master.reads(sample) * len(whole) // len(sample),
            "right": self.is_right(receipt),
            "invented": invented,
            "paid": paid,
            "own": master.runs(self.search, found),
            "receipt": receipt,
        }
