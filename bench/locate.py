"""Measures how often `locate` finds the right file with no model, against keyword search.

    make bench BENCH=locate ARGS="[--set tuning] [--misses]"

It needs pip, npm and ripgrep, and keeps the trees in ~/.cache/geselle-bench. The baseline runs
`rg -ic` for each keyword of the question and ranks the files by tf-idf, which is more than a
person does with grep. Bytes are those of the answers, against those of the five files that they
name first and against the smallest right file alone.
"""

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from bench.session import session

CACHE = Path.home() / ".cache/geselle-bench"
FILLERS = re.compile(
    "after|and|are|before|does|for|from|has|how|into|its|that|the|they|what|when|where|whether"
    "|which|whose|with"
)


@dataclass
class Tree:
    set: str
    registry: str
    package: str
    version: str
    questions: dict[str, list[str]] = field(default_factory=dict)

    def fetch(self) -> Path:
        """Unpacks the source package, unless that is done."""
        folder, name = CACHE / f"{self.package}-{self.version}", self.package
        if folder.exists():
            return folder
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name]
        command = {
            "pypi": [*pip, f"{name}=={self.version}"],
            "npm": ["npm", "pack", "--silent", f"{name}@{self.version}"],
        }[self.registry]
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            [archive] = Path(scratch).iterdir()
            subprocess.run(["tar", "xf", archive], cwd=scratch, check=True)
            [top] = (path for path in Path(scratch).iterdir() if path.is_dir())
            top.rename(folder)
        return folder


@dataclass
class Answer:
    files: list[str]
    right: list[str]
    milliseconds: float

    @property
    def rank(self) -> float:
        ranks = (n for n, file in enumerate(self.files, 1) if file in self.right)
        return next(ranks, math.inf)


def read_trees() -> list[Tree]:
    trees = []
    for line in Path(__file__).with_name("locate_questions.txt").read_text().splitlines():
        if line.startswith("tree "):
            _, use, registry, package, version = line.split()
            trees.append(Tree(use, registry, package, version))
        elif line and not line.startswith("#"):
            question, files = line.split(" | ")
            trees[-1].questions[question] = files.split()
    return trees


def ask_ripgrep(folder: Path, question: str, right: list[str], file_count: int) -> Answer:
    started = time.perf_counter()
    scores: dict[str, float] = defaultdict(float)
    for word in sorted(set(re.findall(r"\w{3,}", question.lower()))):
        if FILLERS.fullmatch(word):
            continue
        stem = re.sub(r"(?<=\w{4})(ing|ed|es|s)$", "", word)
        command = ["rg", "-ic", "-g", "!node_modules", stem, "."]
        lines = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        counts = dict(line[2:].rsplit(":", 1) for line in lines.splitlines())
        for file, count in counts.items():
            scores[file] += (1 + math.log(int(count))) * math.log(file_count / len(counts))
    ranked = sorted(scores, key=lambda file: (-scores[file], file))
    return Answer(ranked, right, (time.perf_counter() - started) * 1000)


def report(label: str, answers: list[Answer]) -> None:
    first, five = (sum(answer.rank <= top for answer in answers) for top in (1, 5))
    median = statistics.median(answer.milliseconds for answer in answers)
    print(
        f"  {label:8} top five {five}/{len(answers)} ({five / len(answers):.0%}),"
        f" first {first}, median {median:.1f} ms"
    )


def measure(tree: Tree, misses: bool) -> tuple[list[Answer], list[Answer]]:
    folder = tree.fetch()
    ours, written, named, needed = [], 0, 0, 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        session(Path(scratch), roots=[str(folder)]) as gateway,
    ):
        _, indexing = gateway.call("locate", question="first call")
        for question, right in tree.questions.items():
            text, milliseconds = gateway.call("locate", question=question)
            files = list(dict.fromkeys(re.findall(r"^(.+?):\d+: ", text, re.MULTILINE)))
            ours.append(Answer(files, right, milliseconds))
            written += len(text.encode())
            named += sum((folder / file).stat().st_size for file in files[:5])
            needed += min((folder / file).stat().st_size for file in right)
            if misses and ours[-1].rank > 5:
                print(f"missed: {question} ({' '.join(right)})\n{text}\n")
    count = sum("node_modules" not in path.parts and path.is_file() for path in folder.rglob("*"))
    theirs = [ask_ripgrep(folder, *labelled, count) for labelled in tree.questions.items()]
    print(f"{tree.package} {tree.version}: {count} files, indexed in {indexing:.0f} ms")
    report("locate", ours)
    report("ripgrep", theirs)
    print(
        f"  {written // len(ours)} bytes an answer: 1/{named / written:.0f} of the five files,"
        f" 1/{needed / written:.0f} of the right one"
    )
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--misses", action="store_true", help="show the answers that missed")
    options = parser.parse_args()
    results = [measure(tree, options.misses) for tree in read_trees() if tree.set == options.set]
    print(f"all {options.set} questions:")
    report("locate", [answer for ours, _ in results for answer in ours])
    report("ripgrep", [answer for _, theirs in results for answer in theirs])


if __name__ == "__main__":
    main()
