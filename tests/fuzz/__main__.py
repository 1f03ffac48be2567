"""Builds the targets with libFuzzer, ASan and UBSan, and runs them one after the other."""

import argparse
import os
import re
import subprocess
import sys

from . import FOLDER, TARGETS, write_seeds

PROJECT = FOLDER.parents[1]
BUILD = PROJECT / "build-fuzz"


def build(targets):
    options = ["-DCMAKE_C_COMPILER=clang", "-DGESELLE_SANITIZE=ON", "-DGESELLE_FUZZ=ON"]
    subprocess.run(["cmake", "-S", PROJECT, "-B", BUILD, "-G", "Ninja", *options], check=True)
    subprocess.run(["ninja", "-C", BUILD, *(f"fuzz-{name}" for name in targets)], check=True)


def fuzz(target, seconds):
    """Returns whether nothing was found."""
    folder = BUILD / "fuzzing" / target
    write_seeds(target, folder / "corpus")
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=20"]
    with (folder / "log").open("w+", errors="replace") as log:
        done = subprocess.run(
            [BUILD / "fuzz" / target, *limits, "corpus"],
            cwd=folder,
            env=os.environ | {"G_SLICE": "always-malloc", "G_DEBUG": "fatal-warnings"},
            stdout=log,
            stderr=log,
        )
        log.seek(0)
        summary = re.search(r"^Done (.*)", log.read(), re.MULTILINE)
    print(f"{target}: {summary[1] if done.returncode == 0 else f'a finding; see {log.name}'}")
    return done.returncode == 0


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
parser.add_argument("--seconds", type=int, default=600, help="for each target")
arguments = parser.parse_args()
build(arguments.targets)
results = [fuzz(target, arguments.seconds) for target in arguments.targets]
sys.exit(not all(results))
