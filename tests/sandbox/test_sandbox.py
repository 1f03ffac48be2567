"""Checks as a master sends them. tests/unit/command.c has the rules of the sandbox one by one."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.gateway import until
from support.model import calls, says


def check(gateway, model, line, **arguments):
    model.play(then=says("Finished."))
    return gateway.delegate(check=line, **arguments)


def linger(gateway, model):
    """Starts a check that leaves a detached process, named after the gateway's folder."""
    line = f"setsid bash -c 'exec -a {gateway.folder.name} sleep 600' & wait"
    job = check(gateway, model, line, background=True).job
    until(lambda: lingers(gateway))
    return job


def lingers(gateway):
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if file.read_bytes().startswith(gateway.folder.name.encode()):
                return True
    return False


def assert_passes(gateway, model, line):
    result = check(gateway, model, line)
    assert result.state == "done", result.text


def test_a_check_sees_its_root_and_toolchains_but_nothing_else_of_the_home(gateway, model):
    private = [".ssh/id_ed25519", ".npmrc", ".cargo/credentials.toml", ".m2/settings.xml", "diary"]
    public = [".cargo/registry/index", ".m2/repository/pom", "go/pkg/mod/cache"]
    for name in private + public:
        (gateway.home / name).parent.mkdir(parents=True, exist_ok=True)
        (gateway.home / name).write_text("x")
    gateway.env |= {"UNLISTED": "1", "LISTED": "1"}
    gateway.configure(sandbox={"env": ["LISTED"]})

    expected = " ".join(f"./{name}" for name in public)
    line = f"""set -ex; test "$(cd ~; grep -rlx x . | LC_ALL=C sort | xargs)" = '{expected}'"""
    assert_passes(gateway, model, f'{line}; test "$LISTED,$UNLISTED" = 1,; touch ~/stray')
    assert not (gateway.home / "stray").exists()


def test_the_gateway_is_hidden_beneath_a_wide_root(gateway, model):
    gateway.configure(roots=[str(gateway.folder)]).set_secrets(TOKEN="made-up-value")
    find = "find state home/.config gateway.log -type f -size +0 -o -type s"
    assert_passes(gateway, model, f'set -x; test "$({find})" = gateway.log')


def test_make_sees_each_repair(gateway, model):
    gateway.put("Makefile", "test: sum\n\t./sum\nsum: sum.c\n\tcc -o sum sum.c\n")
    gateway.put("sum.c", "int main(void) { return one; }\n")
    model.play(
        calls("edit", path="sum.c", old="one", new="1"),
        says("Finished."),
        calls("edit", path="sum.c", old="1", new="0"),
    )
    result = check(gateway, model, "make test", attempts=1)
    assert result.state == "done", result.text
    assert "sum.c:1:25: error" in model.last_message(0)


def test_a_virtual_environment_on_the_path_works(gateway, model):
    venv = gateway.home / "venvs/app"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "installed.py").touch()
    gateway.env["PATH"] = f"{venv}/bin:/usr/bin:/bin"
    assert check(gateway, model, "python -c 'import installed'").state == "done"


def test_a_protected_name_is_not_created_and_is_reported(gateway, model):
    result = check(gateway, model, "echo '{}' > .mcp.json; true")
    assert "warning: protected, so not applied: .mcp.json" in result.text
    assert os.listdir(gateway.root) == []


def test_cancelling_kills_the_tree(gateway, model):
    job = linger(gateway, model)
    gateway.call("job_control", job_id=job, action="cancel")
    result = gateway.call("job_result", job_id=job, wait_seconds=30)
    assert result.state.startswith("cancelled")
    assert not lingers(gateway)


def test_the_tree_dies_with_the_gateway(gateway, model):
    linger(gateway, model)
    gateway.kill()
    until(lambda: not lingers(gateway))


def test_without_user_namespaces_nothing_runs_and_the_fix_is_named(gateway, model):
    # The limit belongs to the new namespace; the machine's own stays as it is.
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    gateway.start(wrapper=["unshare", "--map-root-user", "sh", "-c", forbid, "sh"])
    result = check(gateway, model, "touch ran")
    assert result.is_error
    assert "nothing ran" in result.text
    assert "sysctl user.max_user_namespaces" in result.text
    assert not (gateway.root / "ran").exists()
