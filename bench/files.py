"""Times the file tools through `geselle stdio`, and grep against ripgrep on the same tree.

    make bench BENCH=files ARGS="[--tree FOLDER] [--runs N]"

ripgrep starts anew for each search, as it does in an agent's harness; the gateway stays up.
"""

import argparse
import itertools
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.session import session

WORDS = ["static", "const", "return", "error", "length", "buffer", "struct", "count", "name"]
RARE = "zebra_crossing"
PATTERNS = {
    "rare word": RARE,
    "ignoring case": f"(?i){RARE}",
    "alternatives": f"{RARE}|quokka_pouch",
    "regex around a word": r"\w+_crossing\(\d+\)",
    "regex without a word": r"[A-Z]{7}\d{9}[a-f]",
}

Caller = Callable[..., str]


def source_text(chance: random.Random, size: int) -> str:
    lines = (
        "\t" + " ".join(chance.choices(WORDS, k=5)) + f"({chance.randrange(10**6)});\n"
        for _ in range(size // 42)
    )
    return "".join(lines)


def make_files(root: Path) -> None:
    chance = random.Random(0)
    texts = [source_text(chance, chance.randrange(1000, 19000)) for _ in range(100)]
    for folder, count in [("small", 50), ("large", 10000)]:
        for n in range(count):
            file = root / folder / f"part{n // 25}" / f"file{n}.c"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(texts[n % 100] + f"{RARE}({n});\n" * (n % 1000 == 7))
    (root / "4k.c").write_text(source_text(chance, 4096) + f"{RARE}(0);\n")
    (root / "32m.c").write_text(source_text(chance, 1 << 20) * 32 + f"{RARE}(0);\n")


def median_ms(runs: int, *actions: Callable[[], object]) -> list[float]:
    """The actions take turns, so that other load on the machine hits them alike."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(runs):
        for own, action in zip(times, actions, strict=True):
            start = time.perf_counter()
            action()
            own.append(1000 * (time.perf_counter() - start))
    return [statistics.median(own) for own in times]


def ripgrep(pattern: str, path: Path) -> str:
    command = ["rg", "--no-config", "--hidden", "--glob=!.git", "-nH", "-e", pattern, str(path)]
    return subprocess.run(command, capture_output=True, errors="replace").stdout


def compare_grep(call: Caller, paths: dict[str, Path], runs: int) -> None:
    print(
        "| Input | Pattern | grep, ms | ripgrep, ms | Speed |\n| --- | --- | ---: | ---: | ---: |"
    )
    for (name, path), (kind, pattern) in itertools.product(paths.items(), PATTERNS.items()):
        ours = partial(call, "grep", pattern=pattern, path=str(path))
        theirs = partial(ripgrep, pattern, path)
        found = [line for line in ours().splitlines() if not line.startswith(("[", "no matches"))]
        assert len(found) == len(theirs().splitlines()), f"the results differ for {pattern}"
        own, peer = median_ms(runs, ours, theirs)
        print(f"| {name} | {kind} | {own:.2f} | {peer:.2f} | {peer / own:.1f}x |")


def time_others(call: Caller, runs: int) -> None:
    numbers = {"4k.c": itertools.count(), "32m.c": itertools.count()}

    def edit(path: str) -> str:
        n = next(numbers[path])
        return call("edit", path=path, old=f"{RARE}({n})", new=f"{RARE}({n + 1})")

    print("\n| Call | ms |\n| --- | ---: |")
    for name, action in {
        "cat, 4 KiB": partial(call, "cat", path="4k.c"),
        "cat, last page of 32 MiB": partial(call, "cat", path="32m.c", offset=-200),
        "edit, 4 KiB, synced to disk": partial(edit, "4k.c"),
        "edit, 32 MiB, synced to disk": partial(edit, "32m.c"),
    }.items():
        print(f"| {name} | {median_ms(runs, action)[0]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, help="a real source tree to search as well")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    if not shutil.which("rg"):
        parser.error("ripgrep is missing; install the package 'ripgrep'")
    tree = options.tree.resolve() if options.tree else None
    with tempfile.TemporaryDirectory(prefix="geselle-") as name:
        root = Path(name) / "work"
        make_files(root)
        paths = {
            "50 files, 0.5 MB": root / "small",
            "10,000 files, 100 MB": root / "large",
            "one file, 32 MiB": root / "32m.c",
        }
        read_roots = [str(tree)] if tree else []
        with session(Path(name), roots=[str(root)], read_roots=read_roots) as client:

            def call(tool: str, **arguments: object) -> str:
                return client.call(tool, **arguments)[0]

            compare_grep(call, paths | ({tree.name: tree} if tree else {}), options.runs)
            time_others(call, options.runs)


if __name__ == "__main__":
    main()
