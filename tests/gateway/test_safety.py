"""Faults that other gateways have had, where no page of tests has a better place for them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from support.model import calls, says
from support.shell import CACHE, cached
from support.site import Site


def test_a_nul_never_shortens_a_path_a_host_or_a_command(gateway, model):
    note = gateway.put("note", "one")
    model.play(then=says("OK"))
    with Site() as site:
        gateway.configure(web={"allow_hosts": [site.host]})
        site.put("/", "page")
        attempts = [
            ("cat", lambda end: {"path": "note" + end}),
            ("grep", lambda end: {"pattern": "one", "glob": "note" + end}),
            ("edit", lambda end: {"path": "note" + end, "old": "one", "new": "two"}),
            ("write", lambda end: {"path": "new" + end, "content": "x"}),
            ("web_fetch", lambda end: {"url": site.url + end, "endpoint": "web"}),
            ("delegate_to_slave", lambda end: {"task": "a", "check": "touch ran" + end}),
            ("delegate_to_slave", lambda end: {"task": "b", "cwd": "." + end}),
            ("delegate_to_slave", lambda end: {"task": "c", "files": ["note" + end]}),
        ]
        for tool, arguments in attempts:
            assert "NUL" in gateway.refused(tool, **arguments("\0.txt")), tool
        assert (list(gateway.root.iterdir()), note.read_text()) == ([note], "one")
        assert site.requests == model.requests == []
        for tool, arguments in attempts:
            gateway.ok(tool, **arguments(""))


def test_a_nul_from_a_slave_is_refused_too(gateway, model):
    model.play(
        calls("write", path="cut\0.txt", content="x"),
        calls("write", path="whole.txt", content="x"),
        says("OK"),
    )
    gateway.delegate()
    assert "NUL" in model.last_message(1)
    assert [file.name for file in gateway.root.iterdir()] == ["whole.txt"]


def test_no_way_of_writing_leaves_the_root(gateway, model):
    gateway.configure(read_roots=[str(gateway.folder / "shown")])
    for name in ("shown", "hidden"):
        (gateway.folder / name).mkdir()
    ways = [
        "echo x > $d/shell",
        ": $(echo x > $d/substitution)",
        "echo x | tee $d/program",
        "python3 -S -c \"open('$d/interpreter', 'w')\"",
    ]
    model.play(then=says("OK"))
    line = f"for d in ../shown ../hidden .; do {'; '.join(ways)}; done; ls > {CACHE}/made"
    assert gateway.delegate(check=line).state == "done"
    assert [*gateway.folder.glob("shown/*"), *gateway.folder.glob("hidden/*")] == []
    assert len(cached(gateway, "made").read_text().split()) == len(ways)


def test_a_working_directory_grants_nothing(gateway, model):
    outside = gateway.folder / "work2"
    outside.mkdir()
    (gateway.root / "link").symlink_to(outside)
    (gateway.root / "sub").mkdir()
    model.play(then=says("OK"))
    for cwd in [str(outside), "../work2", "link"]:
        result = gateway.delegate(cwd=cwd, check="touch ran")
        assert result.is_error and "outside the roots" in result.text
    assert not list(outside.iterdir())
    assert gateway.delegate(cwd="sub", check=f"pwd > {CACHE}/ran").state == "done"
    assert cached(gateway, "ran").read_text() == f"{gateway.root}/sub\n"


def test_the_gateway_runs_nothing_of_gits_and_a_name_is_never_an_option(gateway, model):
    """It reads ignore files and makes diffs itself, so there is no revision to abuse."""
    alarm = gateway.folder / "alarm"
    spy = gateway.folder / "bin/git"
    spy.parent.mkdir()
    spy.write_text(f"#!/bin/sh\ntouch {alarm}\n")
    spy.chmod(0o755)
    gateway.env["PATH"] = f"{spy.parent}:{gateway.env['PATH']}"
    subprocess.run(["git", "init", "-q", gateway.root], check=True)
    for key in ("core.fsmonitor", "diff.external"):
        subprocess.run(["git", "-C", gateway.root, "config", key, spy], check=True)
    file = gateway.put("--output=x", "one\n")
    model.play(calls("edit", path=file.name, old="one", new="two"), then=says("OK"))
    job = gateway.delegate(check="true").job
    assert "+two" in gateway.ok("job_result", job_id=job, show="diff")
    assert file.name in gateway.ok("grep", pattern="two")
    gateway.ok("job_control", job_id=job, action="undo")
    assert file.read_text() == "one\n"
    assert not alarm.exists() and not (gateway.root / "x").exists()
    subprocess.run(["git", "status"], env=gateway.env, check=True)
    assert alarm.exists()


def test_a_secret_is_no_argument(gateway, model):
    value = "not a real token"
    gateway.set_secrets(TOKEN=value)
    gateway.configure(endpoints={"terminal": {"secrets": ["TOKEN"]}})
    model.play(then=says("OK"))
    result = gateway.delegate(check=f"echo '{value}' > got")
    assert result.is_error and value not in result.text and not (gateway.root / "got").exists()
    line = f'cd {CACHE}; echo "$TOKEN" > got; cat /proc/[0-9]*/cmdline > arguments'
    assert gateway.cli("run", "do it", "--yes", "--check", line).returncode == 0
    assert cached(gateway, "got").read_text() == value + "\n"
    assert "got" in (arguments := cached(gateway, "arguments").read_text())
    assert value not in arguments


def test_of_rival_edits_one_lands_and_the_rest_say_so(gateway):
    file = gateway.put("f", "owner = nobody\n")
    gateway.start()

    def claim(name):
        return gateway.call("edit", path="f", old="nobody", new=name).is_error

    names = [f"rival{number}" for number in range(8)]
    with ThreadPoolExecutor(len(names)) as pool:
        refused = list(pool.map(claim, names))
    assert refused.count(False) == 1
    assert file.read_text() == f"owner = {names[refused.index(False)]}\n"
