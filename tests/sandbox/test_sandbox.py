"""Checks as a master sends them. tests/unit/command.c has the rules of the sandbox one by one."""

import fcntl
import os
import subprocess
import sys

from support.gateway import until
from support.model import calls, says

# Leaves a detached process that holds a lock for as long as it lives.
LINGER = "setsid flock held sh -c 'touch started; sleep 600' & wait"


def check(gateway, model, line, **arguments):
    model.play(then=says("Finished."))
    return gateway.delegate(check=line, **arguments)


def linger(gateway, model):
    job = check(gateway, model, f"test -e started || {{ {LINGER}; }}", background=True).job
    until((gateway.root / "started").exists)
    assert not is_unlocked(gateway.root / "held")
    return job


def is_unlocked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_a_check_sees_its_root_and_toolchains_but_nothing_else_of_the_home(gateway, model):
    private = [".ssh/id_ed25519", ".npmrc", ".cargo/credentials.toml", ".m2/settings.xml", "diary"]
    public = [".cargo/registry/index", ".m2/repository/pom", "go/pkg/mod/cache"]
    for name in private + public:
        (gateway.home / name).parent.mkdir(parents=True, exist_ok=True)
        (gateway.home / name).write_text("x")
    gateway.env |= {"UNLISTED": "1", "LISTED": "1"}
    gateway.configure(sandbox={"env": ["LISTED"]})

    line = "(cd ~; find . -type f) > files; env > variables; touch ~/stray"
    assert check(gateway, model, line).state == "done"

    assert set((gateway.root / "files").read_text().split()) == {f"./{name}" for name in public}
    variables = (gateway.root / "variables").read_text().split()
    assert "LISTED=1" in variables
    assert "UNLISTED=1" not in variables
    assert not (gateway.home / "stray").exists()


def test_the_gateway_is_hidden_beneath_a_wide_root(gateway, model):
    gateway.configure(roots=[str(gateway.folder)]).set_secrets(TOKEN="made-up-value")
    line = "find state home/.config gateway.log -type f -size +0 -o -type s > work/found"
    assert check(gateway, model, line).state == "done"
    assert (gateway.root / "found").read_text() == "gateway.log\n"


def test_make_sees_each_repair(gateway, model):
    gateway.put("Makefile", "test: sum\n\t./sum\nsum: sum.c\n\tcc -o sum sum.c\n")
    gateway.put("sum.c", "int main(void) { return one; }\n")
    model.play(
        calls("edit", path="sum.c", old="one", new="1"),
        says("Finished."),
        calls("edit", path="sum.c", old="1", new="0"),
    )
    assert check(gateway, model, "make test").state == "done"
    assert "sum.c:1:25: error" in model.last_message(0)


def test_a_virtual_environment_on_the_path_works(gateway, model):
    venv = gateway.home / "venvs/app"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "installed.py").touch()
    gateway.env["PATH"] = f"{venv}/bin:/usr/bin:/bin"
    assert check(gateway, model, "python -c 'import installed'").state == "done"


def test_a_protected_name_is_not_created_and_is_reported(gateway, model):
    result = check(gateway, model, "echo '{}' > .mcp.json; true")
    assert "warning: .mcp.json is protected" in result.text
    assert os.listdir(gateway.root) == []


def test_cancelling_kills_the_tree(gateway, model):
    job = linger(gateway, model)
    gateway.call("job_control", job_id=job, action="cancel")
    result = gateway.call("job_result", job_id=job, wait_seconds=30)
    assert result.state.startswith("cancelled")
    assert is_unlocked(gateway.root / "held")


def test_the_tree_dies_with_the_gateway(gateway, model):
    linger(gateway, model)
    gateway.kill()
    until(lambda: is_unlocked(gateway.root / "held"))


def test_without_user_namespaces_nothing_runs_and_the_fix_is_named(gateway, model):
    # The limit belongs to the new namespace; the machine's own stays as it is.
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    gateway.start(wrapper=["unshare", "--map-root-user", "sh", "-c", forbid, "sh"])
    result = check(gateway, model, "touch ran")
    assert result.is_error
    assert "nothing ran" in result.text
    assert "sysctl user.max_user_namespaces" in result.text
    assert not (gateway.root / "ran").exists()
