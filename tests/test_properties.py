"""Runs each fuzz target on its seeds, and on a fixed series of mutations of them."""

import os
import subprocess

import pytest

from fuzz import TARGETS, write_seeds
from support.gateway import BUILD

MUTATIONS = {"expression": 500, "config": 1000}


@pytest.mark.parametrize("target", TARGETS)
def test_properties_hold(target, tmp_path):
    seeds, count = write_seeds(target, tmp_path), MUTATIONS.get(target, 5000)
    done = subprocess.run(
        [BUILD / "fuzz" / target, str(count), *seeds],
        cwd=tmp_path,
        env=os.environ | {"G_SLICE": "always-malloc", "G_DEBUG": "fatal-warnings"},
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, f"{(tmp_path / 'input').read_bytes()}\n{done.stderr[-4000:]}"
    assert done.stdout == f"{len(seeds) + count} inputs\n"
