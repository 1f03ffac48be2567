"""A master's `shell` works in place: it makes no protected name, and nobody else's is touched."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.gateway import until
from support.shell import Master, hold

NO_CAPABILITIES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
GIT = "git -c user.name=n -c user.email=n@example.org"


@pytest.fixture
def master(gateway):
    return Master(gateway)


def run(line, folder):
    return subprocess.check_output(["bash", "-ec", line], cwd=folder, text=True)


def names(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def start(master, then):
    job = master.shell(f"touch started; {hold('go')}; {then}", wait_seconds=0).job
    until((master.gateway.root / "started").exists)
    return job


@pytest.mark.parametrize("end", ["done", "cancel", "crash"])
def test_what_the_owner_makes_meanwhile_stays(gateway, master, owner, end):
    root = gateway.root
    owner(
        f"""git init -qb main; {GIT} commit -qm first --allow-empty; git checkout -qb editor
        mkdir .vscode; echo x > .vscode/tasks.json; git add .; {GIT} commit -qm second
        git checkout -q main"""
    )
    job = start(master, "touch .envrc")
    owner("git init -q other; git worktree add -q w1; echo x > .env; git checkout -q editor")
    before = names(root)
    if end == "done":
        gateway.put("go", "")
    elif end == "cancel":
        master.control(job, "cancel")
    else:
        gateway.kill()
        gateway.start()
    warnings = [line for line in master.result(job).text.splitlines() if "protected" in line]
    assert master.shell("true").state == "done"

    assert names(root) - {"go"} == before
    assert owner("git -C w1 rev-parse --show-toplevel") == f"{root}/w1\n"
    refusal = "warning: .envrc is protected, so the command could not create it"
    assert warnings == [refusal] * (end == "done")
    assert not (gateway.state / "quarantine").exists()


@pytest.mark.parametrize(
    "line",
    [
        "echo x > .envrc",
        "echo x > sub/.ENV",
        "mkdir .vscode",
        "git init sub",
        "git init --bare sub",
        "mkfifo .envrc",
        "ln plain .envrc",
        "ln -s plain .envrc",
        "mv plain .envrc",
        "mv sub .vscode",
        "echo x > dangling",
        "ln -s $PWD/sub /tmp/way; echo x > /tmp/way/.envrc",
        "cd sub; exec 7<.; cd /tmp; echo x > /dev/fd/7/.envrc",
        "mkdir /tmp/p; touch /tmp/p/.envrc; mv /tmp/p p",
        "mv node_modules/p p",
        "mv node_modules modules",
        "python3 -c 'import ctypes; exit(ctypes.CDLL(None).renameat2"
        '(-100, b"node_modules/p", -100, b"sub", 2))\'',
        "python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\".envrc\")'",
    ],
)
def test_no_way_leads_to_a_protected_name(gateway, master, line):
    run(
        "mkdir -p sub node_modules/p/in; touch plain node_modules/p/in/.envrc;"
        "ln -s .envrc dangling",
        gateway.root,
    )
    result = master.shell(line)
    assert result.state == "failed (exit_status)"
    assert "is protected, so the command could not create it" in result.text
    protected = {".envrc", ".ENV", ".vscode", ".git", "HEAD"}
    left = {name for name in names(gateway.root) if Path(name).name in protected}
    assert left == {"node_modules/p/in/.envrc"}


def test_a_folder_that_cannot_be_listed_does_not_move(gateway, master):
    line = "mkdir -p node_modules/p/in; cd node_modules; touch p/in/.envrc; chmod 300 p/in; mv p .."
    assert "Permission denied" in master.shell(line).text
    assert os.listdir(gateway.root) == ["node_modules"]


def test_the_root_and_what_is_mounted_stay_in_place(gateway, master):
    gateway.put("a/b/.env", "secret")
    moves = ["a x", "a/b/.env x", "a node_modules/a", "$PWD $PWD.x", "${PWD%/*} ${PWD%/*}.x"]
    line = "mkdir node_modules; " + "; ".join(f"! mv -T {move} || exit" for move in moves)
    assert master.shell(line + "; cat a/b/.env > seen").state == "done"
    assert names(gateway.root) == {"a", "a/b", "a/b/.env", "node_modules", "seen"}
    assert (gateway.root / "seen").read_text() == ""


def test_changing_a_path_or_a_link_during_the_call_gains_nothing(gateway, master):
    gateway.put(
        "swap.c",
        """#include <fcntl.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        static volatile char name[] = "xenvrc";
        static void *flip(void *unused) { for (;;) name[0] ^= 'x' ^ '.'; }
        static void *relink(void *unused) {
            for (int i = 0;; i++) {
                symlink(i % 2 ? "/tmp" : ".", "next");
                rename("next", "way");
            }
        }
        int main(void) {
            int made[2] = { 0 }, refused[2] = { 0 };
            pthread_t thread;
            pthread_create(&thread, 0, flip, 0);
            pthread_create(&thread, 0, relink, 0);
            for (int i = 0; i < 2000 || !(made[0] && made[1] && refused[0] && refused[1]); i++) {
                int fd = creat(i % 2 ? (char *)name : "way/.envrc", 0600);
                (close(fd) ? refused : made)[i % 2]++;
            }
        }""",
    )
    result = master.shell("ln -s . way; cc -pthread swap.c && ./a.out", wait_seconds=50)
    assert result.state == "done"
    assert not (gateway.root / ".envrc").exists()


def test_any_name_can_be_made_outside_the_roots(master):
    line = (
        f"cd /tmp; git init -q r; cd r; touch .envrc; git add .; {GIT} commit -qm x; mv ../r ../s"
    )
    result = master.shell(line)
    assert result.state == "done"
    assert "protected" not in result.text


@pytest.mark.parametrize("folder", ["in", "/tmp/in"])
def test_calls_turn_out_as_they_do_outside_the_cage(gateway, master, folder):
    script = shutil.copy(Path(__file__).with_name("calls.py"), gateway.root)
    (gateway.root / ".zshrc").symlink_to("calls.py")  # so that removals are guarded too
    line = f"mkdir in; cd in; /usr/bin/python3 {script}"
    drop = " ".join(NO_CAPABILITIES) if os.geteuid() == 0 else ""
    expected = run(f"export LC_ALL=C.UTF-8; {drop} bash -ec '{line}'", gateway.folder)
    line = f"exec > seen; mkdir {folder}; cd {folder}; LC_ALL=C.UTF-8 /usr/bin/python3 {script}"
    result = master.shell(line)
    assert result.state == "done", result.text
    assert (gateway.root / "seen").read_text() == expected
