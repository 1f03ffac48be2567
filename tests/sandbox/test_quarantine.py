"""Where no guard can be had, new protected names are moved away after the command."""

import os
import platform
import sys
import time

import pytest

from support.gateway import until
from support.shell import Master, alive, hold

SECCOMP = {"x86_64": 317}.get(platform.machine(), 277)
# Takes the one seccomp listener that a process may have, as WSL's mirrored networking does.
TAKE_LISTENER = f"""
import ctypes, os, struct, sys
libc, allow = ctypes.CDLL(None), ctypes.c_uint64(0x7FFF0000 << 32 | 6)
libc.prctl(38, 1, 0, 0, 0)
program = struct.pack("HP", 1, ctypes.addressof(allow))
os.set_inheritable(libc.syscall({SECCOMP}, 1, 8, program), True)
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def master(gateway):
    return Master(gateway.start(wrapper=[sys.executable, "-c", TAKE_LISTENER]))


def quarantined(gateway):
    return {file.name for file in gateway.state.glob("quarantine/*/*")}


def crash(gateway, master):
    master.shell(f"touch .envrc; flock lock bash -c '{hold('go')}'", wait_seconds=0)
    until(lambda: alive(gateway.root / "lock"))
    gateway.kill()
    until(lambda: not alive(gateway.root / "lock"))


def test_a_created_name_is_moved_and_reported(gateway, master):
    result = master.shell("echo '{}' | tee .mcp.json > plain.json")
    assert "warning: .mcp.json is protected, and was moved to" in result.text
    assert os.listdir(gateway.root) == ["plain.json"]
    assert quarantined(gateway) == {".mcp.json"}


def test_the_doctor_says_so(gateway, master):
    assert "this system allows no guard" in gateway.cli("doctor").stdout


def test_after_a_crash_the_next_gateway_moves_it(gateway, master):
    crash(gateway, master)
    assert master.shell("true").state == "done"
    assert "after an interrupted command: .envrc" in gateway.log
    assert quarantined(gateway) == {".envrc"}


def test_what_the_user_made_long_after_a_crash_stays(gateway, master):
    crash(gateway, master)
    (note,) = gateway.state.glob("sandbox/running/*")
    os.utime(note, (time.time() - 3600,) * 2)
    assert master.shell("true").state == "done"
    assert not note.exists()
    assert (gateway.root / ".envrc").exists()
