"""The fuzz targets and their first inputs."""

import codecs
import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
DATA = FOLDER.parent / "data"
TARGETS = sorted(file.stem for file in FOLDER.glob("*.c"))


def as_event(chunk):
    return chunk if isinstance(chunk, str) else f"data: {json.dumps(chunk)}\n\n"


def borrowed_seeds(target):
    """What other tests keep as data."""
    if target == "sse":
        yield from (file.read_bytes() for file in sorted(DATA.glob("recorded/*.sse")))
        for file in sorted(DATA.glob("replies/*.json")):
            yield "".join(map(as_event, json.loads(file.read_text()).get("chunks", []))).encode()
    elif target == "recover":
        for case in (DATA / "texts.txt").read_bytes().split(b"\n== ")[1:]:
            yield case.partition(b"\n")[2].partition(b"\n-> ")[0]


def write_seeds(target, folder):
    """Makes a file of each input, and returns their paths."""
    lines = (FOLDER / "seeds" / f"{target}.txt").read_bytes().splitlines()
    seeds = [*(codecs.escape_decode(line)[0] for line in lines), *borrowed_seeds(target)]
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"seed-{number}" for number in range(len(seeds))]
    for file, seed in zip(files, seeds, strict=True):
        file.write_bytes(seed)
    return files
