"""The bounds on a caged command's memory, /tmp and writes. Every case here is small and finite."""

import os
import shutil
import subprocess

import pytest

from support.gateway import until
from support.model import says
from support.shell import Master

# A command that no bound stops ends well after this, and fails its test.
LINGER = "; sleep 20"
HOLD = "python3 -c 'import time; held = b\"x\" * ({} << 20); time.sleep(20)'"
# Puts the program "$0" in the place of bubblewrap, in a mount namespace of the gateway's own.
AS_BUBBLEWRAP = 'mount --bind "$0" /usr/bin/bwrap && exec "$@"'


def shell(gateway, line, **sandbox):
    gateway.configure(sandbox=sandbox)
    return Master(gateway).shell(line, wait_seconds=50)


def assert_stopped(result, key):
    assert result.is_error
    assert f"(sandbox.{key})" in result.text


def in_own_mounts(script, argument):
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, argument]


@pytest.mark.parametrize(
    "line",
    [
        HOLD.format(150),
        f"for i in 1 2 3 4 5; do {HOLD.format(30)} & done; wait",
        "python3 -c 'import mmap, time; m = mmap.mmap(-1, 150 << 20)\n"
        "for _ in range(150): m.write(bytes(1 << 20))\ntime.sleep(20)'",
    ],
    ids=["one process", "several", "shared"],
)
def test_memory_is_bounded(gateway, line):
    assert_stopped(shell(gateway, line, memory_megabytes=100), "memory_megabytes")


def test_shared_pages_count_once_and_reserved_addresses_not_at_all(gateway):
    gateway.put(
        "forks.py",
        "import mmap, os, time\n"
        "reserved = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, 0)\n"
        "held = b'x' * (40 << 20)\n"
        "for _ in range(3): os.fork()\n"
        "time.sleep(1)\n",
    )
    assert shell(gateway, "python3 forks.py", memory_megabytes=100).state == "done"


@pytest.mark.parametrize(
    "line",
    [
        "head -c 12M /dev/zero > big",
        "for i in {1..3000}; do echo x > f$i; done",
        "for i in {1..60}; do head -c 200K /dev/zero > f$i; done",
        "for i in {1..60}; do (head -c 200K /dev/zero > f$i &); done",
        "python3 -c 'import os; os.posix_fallocate(0, 0, 12 << 20)' <> big",
    ],
    ids=["one file", "small files", "children", "orphans", "reserved"],
)
def test_writes_are_bounded(gateway, line):
    assert_stopped(shell(gateway, line + LINGER, write_megabytes=5), "write_megabytes")


def test_a_check_has_the_same_bound(gateway, model):
    gateway.configure(sandbox={"write_megabytes": 5})
    model.play(then=says("Finished."))
    result = gateway.delegate(check="head -c 12M /dev/zero > big" + LINGER)
    assert_stopped(result, "write_megabytes")


def test_writes_are_bounded_where_the_file_system_counts_no_pages(gateway):
    gateway.configure(sandbox={"write_megabytes": 5})
    gateway.start(wrapper=in_own_mounts('mount -t tmpfs none "$0" && exec "$@"', gateway.root))
    result = Master(gateway).shell("head -c 12M /dev/zero > big" + LINGER, wait_seconds=50)
    assert_stopped(result, "write_megabytes")


def test_what_stays_within_the_bounds_runs_to_its_end(gateway):
    line = "head -c 2M /dev/zero | tee f > /tmp/f; truncate -s 1G sparse; sleep 0.3"
    assert shell(gateway, line, write_megabytes=5, tmp_megabytes=5).state == "done"


def test_bytes_in_a_pipe_do_not_count_while_others_fill_the_disk(gateway):
    kind = subprocess.check_output(["stat", "-fc", "%T", gateway.root], text=True).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "overlayfs"):
        pytest.skip(f"the kernel counts no pages on {kind}")
    gateway.configure(sandbox={"write_megabytes": 5})
    line = "head -c 20M /dev/zero | wc -c > piped; until test -e go; do sleep 0.05; done; sleep 0.3"
    master = Master(gateway)
    job = master.shell(line, wait_seconds=0).job
    until((gateway.root / "piped").exists)
    (gateway.folder / "of another program").write_bytes(bytes(50 << 20))
    gateway.put("go", "")
    assert master.call("job_result", job_id=job).state == "done"


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"head -c 12M /dev/zero > {folder}/f"
            for folder in ["/tmp", "/var/tmp", "/dev/shm", "~"]
        ),
        "head -c 3M /dev/zero | tee /tmp/f > /dev/shm/f",
        "touch /tmp/{1..6000}",
    ],
)
def test_folders_in_memory_are_bounded_together(gateway, line):
    assert_stopped(shell(gateway, line, tmp_megabytes=5), "tmp_megabytes")


def test_tmp_is_bounded_by_a_bubblewrap_that_cannot_size_it(gateway):
    real = shutil.copy("/usr/bin/bwrap", gateway.folder / "bwrap")
    old = gateway.folder / "old-bwrap"
    old.write_text(f'#!/bin/sh\n[ "$1" != --size ] && exec {real} "$@"\n')
    old.chmod(0o755)
    gateway.configure(sandbox={"tmp_megabytes": 5})
    gateway.start(wrapper=in_own_mounts(AS_BUBBLEWRAP, old))
    line = "(( $(stat -f -c '%b * %S' /tmp) > 50000000 )) && head -c 12M /dev/zero > /tmp/f"
    assert_stopped(Master(gateway).shell(line + LINGER, wait_seconds=50), "tmp_megabytes")


def test_the_kernel_kills_a_command_first(gateway):
    line = "echo 0 > /proc/self/oom_score_adj; cat /proc/self/oom_score_adj > score; touch /dev/f"
    assert "/dev/f': Read-only" in shell(gateway, line).text
    assert (gateway.root / "score").read_text() == "1000\n"
    assert os.listdir(gateway.root) == ["score"]
