"""Times the wiki tools on a made-up wiki, against ripgrep over the same files.

    make bench BENCH=wiki ARGS="[ARTICLES]"

The articles have about 400 words each, drawn by Zipf's law from 100,000, a third of them compounds.
Times are round trips over stdio. ripgrep only lists the files that have a word; it does not rank.
"""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.session import Session, session

ROUNDS = 50
dice = random.Random(1)


def make_words() -> list[str]:
    onsets = [*"bdfghklmnprstwz", "sch", "st", "br", "kl", "tr"]
    syllables = ["".join(parts) for parts in itertools.product(onsets, "aeiouäü", [*"nrlst", ""])]
    words = ["".join(dice.choices(syllables, k=dice.randint(2, 3))) for _ in range(66_000)]
    return words + ["".join(dice.choices(words[:5000], k=2)) for _ in range(34_000)]


def make_wiki(folder: Path, count: int, words: list[str]) -> list[Path]:
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length: int) -> str:
        return " ".join(dice.choices(words, cum_weights=weights, k=length))

    files = [folder / words[n % 100] / f"{text(2)} {n}.md" for n in range(count)]
    for file in files:
        sections = (f"## {text(2)}\n\n{text(95)} [[{dice.choice(files).stem}]]\n" for _ in range(4))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\ntags: [{dice.choice(words[:50])}]\n---\n" + "\n".join(sections))
    return files


def report(label: str, times: list[float]) -> None:
    slow = sorted(times)[len(times) * 95 // 100]
    print(f"{label:38} median {statistics.median(times):7.2f} ms, 95th percentile {slow:7.2f} ms")


def time_ripgrep(folder: Path, word: str) -> float:
    started = time.perf_counter()
    subprocess.run(["rg", "-il", word, folder], capture_output=True)
    return (time.perf_counter() - started) * 1000


def time_calls(gateway: Session, files: list[Path], words: list[str]) -> None:
    def search(pool: list[str], count: int) -> float:
        return gateway.call("wiki_suche", query=" ".join(dice.sample(pool, count)))[1]

    def edit_and_search() -> float:
        with dice.choice(files).open("a") as file:
            file.write("One more line.\n")
        return search(words[100:5000], 2)

    def read() -> float:
        return gateway.call("wiki_lesen", article=dice.choice(files).stem)[1]

    cases: dict[str, Callable[[], float]] = {
        "search, one rare word": lambda: search(words[5000:], 1),
        "search, three ordinary words": lambda: search(words[100:5000], 3),
        "search, three of the ten commonest": lambda: search(words[:10], 3),
        "search, right after an edit": edit_and_search,
        "read, with backlinks": read,
        "overview": lambda: gateway.call("wiki_uebersicht")[1],
    }
    for label, case in cases.items():
        report(label, [case() for _ in range(ROUNDS)])


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as scratch:
        folder, words = Path(scratch), make_words()
        files = make_wiki(folder / "wiki", count, words)
        print(f"{count} articles, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB")
        for start in ["with no index", "after a restart"]:
            with session(folder, wiki={"dirs": [str(folder / "wiki")]}) as gateway:
                first = gateway.call("wiki_suche", query=words[500])[1]
                print(f"first search {start}: {first:.0f} ms, {gateway.resident_mib():.0f} MiB")
                if start == "after a restart":
                    time_calls(gateway, files, words)
        report("rg -il, one word", [time_ripgrep(folder / "wiki", w) for w in words[100:110]])
        indexes = (folder / "state/indexes").iterdir()
        print(f"index on disk: {sum(file.stat().st_size for file in indexes) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
