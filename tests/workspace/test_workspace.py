"""Nothing that a job's commands do reaches the user's tree, with an overlay or with a copy."""

import os
import subprocess
import threading

import pytest

from support.gateway import until
from support.model import calls, says
from support.shell import CACHE, Master, cached, hold

GIT = "git -c user.name=n -c user.email=n@example.org"
FIXED = "grep -qx new f"
MEND = calls("edit", path="f", old="old", new="new")

PAUSE = f"touch {CACHE}/paused; {hold(f'{CACHE}/go')}"


@pytest.fixture(autouse=True, params=["overlay", "copy"])
def kind(request, gateway, owner):
    gateway.configure(sandbox={"workspace": request.param})
    owner("echo old > f")
    return request.param


@pytest.fixture
def master(gateway):
    return Master(gateway)


def fix(master, model, check, **more):
    """Has the slave mend `f`, after which `check` runs."""
    model.play(MEND, then=says("Mended."))
    check = f"{FIXED} && {{ {check}; }}"
    return master.call("delegate_to_slave", task="mend f", check=check, attempts=1, **more)


def operate(master, model, *commands, **more):
    model.play(*(calls("shell", command=command) for command in commands), then=says("Done."))
    return master.operate(**more)


def await_pause(gateway):
    """Waits until a command has reached PAUSE, and returns what lets it go on."""
    return cached(gateway, "paused").with_name("go").touch


def start_with_small_disk(gateway, folder):
    """Only the gateway sees the mount on `folder`."""
    owner = "uid=$(stat -c %u .),gid=$(stat -c %g .)"
    mount = f'mount -t tmpfs -o size=150m,mode=700,{owner} tmpfs "$0" && touch "$0/mounted"'
    mapped = ["--map-root-user"] * (os.geteuid() != 0)
    gateway.start(wrapper=["unshare", *mapped, "-m", "sh", "-c", f'{mount} && exec "$@"', folder])


def snapshot(folder):
    def describe(path):
        content = path.is_file() and path.read_bytes()
        return path.lstat().st_mode, os.readlink(path) if path.is_symlink() else content

    return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


def all_but_f(gateway):
    return snapshot(gateway.root) | {"f": None}


def test_what_a_check_deletes_stays(gateway, model, master, owner):
    other = gateway.folder / "other"
    owner(
        """mkdir data ../other; echo rows > data/db; echo data > .gitignore; echo x > ../other/x
        head -c 70M /dev/zero > large; ln -s large link"""
    )
    gateway.configure(roots=[str(gateway.root), str(other)])
    before = all_but_f(gateway), snapshot(other)
    check = "rm -r data large link ../other/x && test ! -e data -a ! -e ../other/x"
    result = fix(master, model, check, cwd=str(gateway.root))

    assert result.state == "done", result.text
    assert (gateway.root / "f").read_text() == "new\n"
    assert (all_but_f(gateway), snapshot(other)) == before
    assert f"in the workspace only: {other}/x, data, large, link" in result.text
    assert not master.control(result.job, "undo").is_error
    assert (gateway.root / "f").read_text() == "old\n"


@pytest.mark.parametrize("end", ["done", "cancel", "crash"])
def test_what_the_owner_makes_during_a_check_stays(gateway, model, master, owner, end):
    owner(
        f"""git init -qb main; {GIT} commit -qm first --allow-empty; git checkout -qb editor
        mkdir .vscode; echo x > .vscode/tasks.json; git add .vscode; {GIT} commit -qm second
        git checkout -q main"""
    )
    job = fix(master, model, PAUSE, background=True).job
    go = await_pause(gateway)
    owner("git init -q other; git worktree add -q w1; echo x > .env; git checkout -q editor")
    before = all_but_f(gateway)
    if end == "cancel":
        master.control(job, "cancel")
    if end == "crash":
        gateway.kill()
    go()
    result = master.result(job)

    assert result.state == ("cancelled" if end == "cancel" else "done"), result.text
    assert "warning" not in result.text
    assert all_but_f(gateway) == before
    assert (gateway.root / "f").read_text() == ("old\n" if end == "cancel" else "new\n")
    until(lambda: not list(gateway.state.glob("workspaces/*")))


@pytest.mark.parametrize("editor", ["the owner", "the master", "a second job"])
def test_an_edit_during_a_check_is_not_the_jobs(gateway, model, master, owner, editor):
    gateway.configure(backends={"local": {"slots": 2}})
    owner("echo first > notes")
    job = fix(master, model, PAUSE, background=True).job
    go = await_pause(gateway)
    edit = {"path": "notes", "old": "first", "new": "second"}
    if editor == "the owner":
        owner("echo second > notes")
    elif editor == "the master":
        assert not master.call("edit", **edit).is_error
    else:
        model.play(calls("edit", **edit))
        assert master.call("delegate_to_slave", task="edit the notes").state == "done"
    go()
    result = master.result(job)

    assert result.state == "done" and "notes" not in result.text, result.text
    assert not master.control(job, "undo").is_error
    assert owner("cat f notes") == "old\nsecond\n"


@pytest.mark.parametrize("name", [".env", "deep/.env", ".env.local", "deep/new.pem"])
def test_a_secret_that_is_saved_during_a_check_is_not_read(gateway, model, master, owner, name):
    owner("mkdir deep; echo before | tee .env deep/.env")
    job = fix(master, model, f"{PAUSE}; echo got $(cat {name}); false", background=True).job
    go = await_pause(gateway)
    owner(f"echo swordfish > ../draft; mv ../draft {name}")
    go()
    result = master.result(job)

    assert result.state == "failed (check_failed)" and "got" in model.said(), result.text
    log = master.call("job_result", job_id=job, show="log").text
    assert "swordfish" not in result.text + log + model.said()


def test_a_check_that_breaks_a_file_and_fills_the_disk_harms_nothing(gateway, model, master, owner):
    owner("echo precious > notes; mkdir -m 700 ../state ../state/workspaces")
    # Another user's gateway is reached by its socket, which the mount must not cover.
    is_ours = gateway.root.stat().st_uid == os.geteuid()
    start_with_small_disk(gateway, gateway.state if is_ours else gateway.state / "workspaces")
    client = gateway if is_ours else master
    result = fix(client, model, "echo broken > notes; cat /dev/zero > filler")

    assert result.state == "failed (check_failed)" and "No space left" in result.text, result.text
    assert "warning: the disk is full" in result.text
    assert owner("ls; cat f notes") == "f\nnotes\nold\nprecious\n"
    assert not client.control(result.job, "apply").is_error
    assert owner("cat f notes") == "new\nprecious\n"


def test_only_a_copy_needs_room_for_the_project(gateway, model, master, owner, kind):
    owner("head -c 60M /dev/zero > large; mkdir -m 700 ../state ../state/workspaces")
    start_with_small_disk(gateway, gateway.state / "workspaces")
    result = fix(master, model, "test -s large")

    assert (result.state == "done") == (kind == "overlay"), result.text
    assert ("has no room for the workspace" in result.text) == (kind == "copy")


def test_a_formatter_is_part_of_the_change_and_litter_is_not(gateway, model, master, owner):
    owner("echo other > g")
    result = fix(master, model, "sed -i '1!d; a formatted' f g; touch litter")

    assert result.state == "done", result.text
    assert owner("ls; cat f g") == "f\ng\nnew\nformatted\nother\n"


@pytest.mark.parametrize("ignored", ["", "*.o app"])
def test_a_second_check_builds_only_what_changed(gateway, model, master, owner, ignored):
    owner(
        f"""set -f; printf '%s\\n' {ignored} > .gitignore
        echo 'int value(void); int main(void) {{ return value(); }}' > main.c
        echo 'int value(void) {{ return 1; }}' > value.c
        printf 'app: main.o value.o\\n\\tcc -o $@ $^\\n' > Makefile"""
    )
    model.play(calls("edit", path="value.c", old="1", new="0"), then=says("Mended."))
    check = f"make >> {CACHE}/built; echo >> {CACHE}/built; ./app"
    result = master.call("delegate_to_slave", task="mend it", check=check, attempts=1)

    assert result.state == "done", result.text
    first, second, *_ = cached(gateway, "built").read_text().split("\n\n")
    assert "main.c" in first and "value.c" in second and "main.c" not in second
    assert owner("ls") == "Makefile\nf\nmain.c\nvalue.c\n"


def test_a_slaves_commands_are_applied_and_undone_whole(gateway, model, master, owner):
    owner("mkdir -p 'a, b:c' data; echo 1 > 'a, b:c/x'; echo 2 > data/db; echo data > .gitignore")
    before = snapshot(gateway.root)
    result = operate(
        master,
        model,
        "mv 'a, b:c' new; chmod +x f; ln -s new/x link; rm -r data; echo {} > .mcp.json",
        "mkdir -p node_modules/p; touch node_modules/p/{1..3000}",
        "cat link data/db; ls node_modules/p | wc -l",
    )

    assert result.state == "done", result.text
    assert "1\n2\n3000" in model.last_message()
    assert owner("test -x f; ls -A; cat link") == ".gitignore\ndata\nf\nlink\nnew\n1\n"
    for name in ".mcp.json", "data", "node_modules":
        assert f"not applied: {name}" in result.text
    assert not master.control(result.job, "undo").is_error
    assert snapshot(gateway.root) == before


def test_the_owners_edit_during_a_slaves_command_is_kept(gateway, model, master, owner):
    owner("seq 9 > list")
    job = operate(master, model, f"sed -i s/1/one/ list; {PAUSE}", background=True).job
    go = await_pause(gateway)
    owner("sed -i s/9/nine/ list")
    go()

    assert master.result(job).state == "done"
    assert owner("xargs < list") == "one 2 3 4 5 6 7 8 nine\n"


def test_searches_see_a_jobs_changes_only_within_it(gateway, model, master, owner):
    owner("echo 'def walrus(): pass' > old.py")
    gateway.configure(slaves={"coder": {"tools": ["@files", "locate"]}})
    asked, answered = threading.Event(), threading.Event()
    model.play(
        calls("write", path="new/zoo.py", content="def giraffe(): pass\n"),
        calls("edit", path="old.py", old="walrus", new="otter"),
        calls("grep", pattern="giraffe|walrus|otter"),
        calls("locate", question="giraffe"),
        lambda _: asked.set() or says("Done.").after(answered),
    )
    job = master.call(
        "delegate_to_slave", task="add an animal", slave_type="coder", background=True
    ).job
    assert asked.wait(30)
    outside = [
        Master(gateway, "default").call("locate", question=word).text
        for word in ["giraffe", "walrus"]
    ]
    answered.set()

    found = model.last_message(3)
    assert "giraffe()" in found and "otter()" in found and "walrus()" not in found
    assert "new/zoo.py:1" in model.last_message(4)
    assert "zoo.py" not in outside[0] and "old.py:1" in outside[1]
    assert master.result(job).state == "done"


def test_a_mount_within_the_root_is_seen(gateway, model, master, owner, kind):
    owner("mkdir disk")
    gateway.configure(sandbox={"workspace": "auto" if kind == "copy" else kind})
    start_with_small_disk(gateway, gateway.root / "disk")
    result = fix(master, model, "test -e disk/mounted")

    if kind == "overlay":
        assert "set 'sandbox.workspace' to \"auto\"" in result.text
    else:
        assert result.state == "done", result.text


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_a_file_of_another_group_can_be_written(gateway, model, master, owner, kind):
    gateway.configure(sandbox={"workspace": "auto" if kind == "overlay" else kind})
    owner("touch log")
    subprocess.run(["chgrp", "4242", gateway.root / "log"], check=True)

    assert fix(master, model, "echo x >> log").state == "done"


def test_what_a_crash_left_of_a_workspace_is_swept(gateway, owner):
    owner(
        """mkdir -m 700 ../state; cd ../state; mkdir -p workspaces/lostjob1.0/layer/work/work
        chmod 0 workspaces/lostjob1.0/layer/work/work"""
    )
    gateway.start()
    until(lambda: not list(gateway.state.glob("workspaces/*")))


def test_a_name_that_is_not_utf_8_is_kept(gateway, model, master, owner):
    before = snapshot(gateway.root)
    result = operate(master, model, r"echo 1 > $'caf\xe9'; echo 2 > $'two\nlines'", apply=False)
    gateway.stop()
    assert not master.control(result.job, "apply").is_error
    assert sorted(os.listdir(os.fsencode(gateway.root))) == [b"caf\xe9", b"f", b"two\nlines"]
    assert not master.control(result.job, "undo").is_error
    assert snapshot(gateway.root) == before


def test_a_command_that_changes_too_much_keeps_nothing(gateway, master, model):
    gateway.configure(sandbox={"stash_bytes": 1000})
    model.play(calls("shell", command="echo new > f; seq 1000 > g"), says("Done."))
    master.call("delegate_to_slave", task="count", slave_type="operator")
    assert "1000 bytes (sandbox.stash_bytes)" in model.last_message(1)
    assert (gateway.root / "f").read_text() == "old\n" and not (gateway.root / "g").exists()
