"""Runs the GLib test programs of tests/unit."""

import os
import subprocess

import pytest

from support.gateway import BUILD, PROJECT


@pytest.mark.parametrize("name", sorted(file.stem for file in PROJECT.glob("tests/unit/*.c")))
def test_unit_program(name):
    env = os.environ | {"G_TEST_SRCDIR": str(PROJECT / "tests"), "G_SLICE": "always-malloc"}
    done = subprocess.run([BUILD / "unit" / name], env=env, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nok " in done.stdout
