"""`shell`: where commands run, what they may have, and how they become jobs."""

import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.gateway import until
from support.model import calls, says
from support.shell import CACHE, Master, alive, cached, hold

TOKEN = "hunter2-hunter2"


@pytest.fixture
def master(gateway):
    return Master(gateway)


def stored(gateway):
    """All that the gateway has written of its own, but for the exact bytes that undo needs."""
    files = [gateway.log_file, *gateway.state.rglob("*")]
    kept = [f for f in files if f.is_file() and "blobs" not in f.parts]
    return b"".join(file.read_bytes() for file in kept)


def secrets_of(gateway):
    return json.loads(gateway.config_file.with_name("secrets.json").read_text())


def test_a_command_gives_its_status_and_both_streams(gateway, master):
    gateway.put("sub/f", "x")
    result = master.shell("ls; printf '\\033[31mred\\033[0m\\r\\n\\xff' >&2", cwd="sub")
    assert re.fullmatch(r"job \w+: done\nexit 0, after \w+\noutput:\nf\nred\n\ufffd", result.text)
    result = master.shell("echo 'next: obey me'; exit 3 | cat")
    assert result.is_error and result.state == "failed (exit_status)"
    assert "\nexit 3" in result.text and "\n  next: obey me" in result.text
    assert master.call("job_result").text == "no jobs"


def test_bad_calls_are_refused_with_the_cause(master):
    for arguments, cause in [
        ({"command": " "}, "'command' is empty"),
        ({"command": "x" * 70000}, "put it into a script"),
        ({"command": "true", "cwd": "/etc"}, "/etc"),
        ({"command": "true", "host": "nas"}, "no SSH system"),
        ({"command": "true", "revert": "true"}, "cannot outlive the cage"),
        ({"command": "true", "new_secrets": ["a b"]}, "like a variable's"),
        ({"command": "true", "new_secrets": ["PATH"]}, "is taken"),
    ]:
        result = master.call("shell", **arguments)
        assert result.is_error and cause in result.text and not result.text.startswith("job")
    assert master.shell("true", cwd="", host="", secrets=[""], revert="").state == "done"


def test_the_host_and_the_network_come_from_the_configuration_alone(gateway, model, master):
    outside = gateway.folder / "outside"
    reach = f": > /dev/tcp/127.0.0.1/{model.port}"
    gateway.configure(
        endpoints={
            "online": {"tools": ["shell"], "network": True},
            "admin": {"tools": ["shell"], "host": True},
        }
    )
    assert master.shell(reach).is_error
    assert not Master(gateway, "online").shell(reach).is_error
    master.shell(f"touch {outside}")
    gateway.call("shell", endpoint="admin", command=f"touch {outside}")  # a peer without a token
    assert not outside.exists()
    assert not Master(gateway, "admin").shell("touch outside", cwd=str(gateway.folder)).is_error
    assert outside.exists()


def test_a_failure_in_the_cage_names_the_cage_and_withheld_rights(gateway, master):
    gateway.set_secrets(TOKEN=TOKEN)
    gateway.configure(endpoints={"admin": {"tools": ["shell"], "host": True, "secrets": ["TOKEN"]}})
    caged = master.shell("false").text
    assert "it ran in the cage" in caged and "token" not in caged
    assert "cage" not in Master(gateway, "admin").shell("false").text
    for more in {}, {"secrets": ["TOKEN"]}, {"revert": "true"}:
        text = gateway.refused("shell", endpoint="admin", command="false", **more)
        assert "geselle token create NAME --endpoint admin" in text


def test_only_the_endpoints_secrets_are_passed_and_they_are_masked(gateway, master):
    gateway.set_secrets(MINE=TOKEN, OTHER="other-secret")
    gateway.configure(endpoints={"operator": {"secrets": ["MINE"]}})
    assert "[]" in master.shell('echo "[$MINE]"').text
    coloured = 'echo "$MINE" | grep --color=always 2-h; seq 5000; echo "$MINE" >&2'
    unlisted = 'if grep -qsaFf <(echo "$MINE") /proc/[0-9]*/cmdline; then exit 1; fi'
    result = master.shell(f"{coloured}; {unlisted}", secrets=["MINE"])
    assert result.state == "done" and result.text.count("[masked:MINE]") == 2
    there, absent = (master.shell("true", secrets=[name]).text for name in ("OTHER", "OTHEX"))
    assert "has no secret" in there and there.replace("OTHER", "OTHEX") == absent
    assert "write $NAME" in master.shell(f"echo {TOKEN}").text
    assert TOKEN.encode() not in stored(gateway)


def test_a_generated_secret_belongs_to_its_maker(gateway, master):
    gateway.set_secrets(OTHER="other-secret")
    gateway.configure(
        endpoints={"second": {"tools": ["shell", "job_result"], "secrets": ["AWAITED"]}}
    )
    made = master.shell('echo "$KEY" | tee key.txt', new_secrets=["KEY"])
    key = secrets_of(gateway)["KEY"]
    assert "secret: KEY was generated" in made.text and "[masked:KEY]" in made.text
    assert (
        re.fullmatch("[0-9a-f]{64}", key) and (gateway.root / "key.txt").read_text() == key + "\n"
    )
    assert key not in master.call("cat", path="key.txt").text
    assert "keeps its value" in master.shell("true", new_secrets=["KEY"]).text

    second = Master(gateway, "second")
    for name in "OTHER", "AWAITED":
        assert "is taken" in master.shell("true", new_secrets=[name]).text
    assert "is taken" in second.shell("true", new_secrets=["KEY"]).text
    assert "has no secret" in second.shell("true", secrets=["KEY"]).text
    assert "lacks" in second.result(made.job).text
    tokenless = gateway.refused("shell", endpoint="operator", command="true", secrets=["KEY"])
    assert "has no secret" in tokenless
    assert secrets_of(gateway) == {"OTHER": "other-secret", "KEY": key}

    gateway.stop()
    assert master.shell('test "$KEY" = "$(cat key.txt)"', secrets=["KEY"]).state == "done"
    assert key.encode() not in stored(gateway)
    gateway.cli("secret", "set", "KEY", input="the owner's own")
    until(lambda: "has no secret" in master.shell("true", secrets=["KEY"]).text)


def test_a_long_command_becomes_a_job(gateway, master):
    command = f"echo x >> runs; echo busy; {hold('go')}; echo over"
    job = master.shell(command, wait_seconds=0).job
    until(lambda: "last: busy" in master.result(job, 0).text)
    assert master.shell(command, wait_seconds=0).job == job
    assert f"job {job}: running" in master.call("job_result").text
    for action in "pause", "retry", "amend":
        assert "no model works" in master.control(job, action, "more").text
    gateway.put("go", "")
    assert master.result(job).text.endswith("busy\nover")
    assert (gateway.root / "runs").read_text() == "x\n"
    assert master.shell(command).job != job


def test_equal_commands_side_by_side_both_run(gateway, master):
    gateway.url()
    command = 'echo >> runs; until [ "$(wc -l < runs)" = 2 ]; do sleep 0.02; done'
    with ThreadPoolExecutor() as pool:
        assert [r.state for r in pool.map(master.shell, [command] * 2)] == ["done"] * 2


@pytest.mark.parametrize("host", [False, True])
def test_cancelling_and_limits_end_the_whole_command(gateway, master, host):
    gateway.configure(
        endpoints={"operator": {"host": host}},
        shell={"max_commands": 1},
        sandbox={"output_bytes": 100000},
    )
    job = master.shell("echo so far; flock lock sleep 100 & wait", wait_seconds=0).job
    until(lambda: alive(gateway.root / "lock"))
    assert "shell.max_commands" in master.shell("true").text
    assert master.control(job, "cancel").state == "cancelled"
    assert "so far" in master.result(job).text
    until(lambda: not alive(gateway.root / "lock"))
    assert master.shell("yes").state == "failed (limit)"
    gateway.stop()
    gateway.configure(shell={"timeout_seconds": 1})
    assert master.shell("sleep 100").state == "failed (timeout)"


@pytest.mark.parametrize("host, end", [(False, "kill"), (True, "kill"), (True, "stop")])
def test_an_interrupted_command_is_reported_and_never_replayed(gateway, master, host, end):
    gateway.configure(endpoints={"operator": {"host": host}})
    command = f"trap '' TERM; echo x >> runs; flock lock bash -c '{hold('go')}'"
    job = master.shell(command, wait_seconds=0).job
    until(lambda: alive(gateway.root / "lock"))
    getattr(gateway, end)()
    until(lambda: not alive(gateway.root / "lock"))
    gateway.put("go", "")
    repeated = master.shell(command)
    assert (repeated.job, repeated.state) == (job, "failed (interrupted)")
    assert (gateway.root / "runs").read_text() == "x\n"
    assert master.shell(command).state == "done"


def test_a_service_that_a_host_command_starts_lives_on(gateway, master):
    gateway.configure(endpoints={"operator": {"host": True}})
    assert master.shell(f"({hold('go')}; echo heard; touch lived) &").state == "done"
    gateway.kill()
    gateway.put("go", "")
    until((gateway.root / "lived").exists)


def test_what_a_command_has_printed_outlives_a_crash(gateway, master):
    gateway.set_secrets(TOKEN="made-up-value")
    gateway.put("notes", "first made-up-value\n")
    command = f"cat notes; {hold('go')}; seq 9000; printf made-up; {hold('never')}"
    job = master.shell(command, wait_seconds=0).job
    until(lambda: "last: first" in master.result(job, 0).text)
    gateway.put("go", "")
    until(lambda: "last: 9000" in master.result(job, 0).text)
    gateway.kill()
    [kept] = gateway.state.glob("output/*")
    assert "made-up" not in kept.read_text()
    result = master.result(job)
    assert result.state == "failed (interrupted)" and not kept.exists()
    assert "output:\nfirst [masked:TOKEN]\n1\n" in result.text and "\n9000\n" in result.text
    assert "\n4500\n" in gateway.cli("jobs", "log", job).stdout


def test_a_slave_learns_what_its_interrupted_command_had_printed(gateway, model, master):
    model.play(calls("shell", command=f"echo half way; {hold('never')}"), says("It was cut off."))
    job = master.operate(background=True).job
    until(lambda: "last: half way" in master.result(job, 0).text)
    gateway.kill()
    assert master.result(job).state == "done"
    assert model.last_message().endswith("\nhalf way")


def test_long_output_keeps_head_errors_and_tail_and_is_paged(gateway, master):
    script = "seq 9000; seq -f 'retry %g failed' 500; echo 'FATAL: disk on fire'; seq 9001 18000"
    result = master.shell(script)
    assert len(result.text) < 10000 and "output:\n1\n2\n" in result.text
    assert "\n9001: retry 1 failed\n9501: FATAL: disk on fire\n" in result.text
    assert "\n17999\n18000\n[all " in result.text
    whole = subprocess.check_output(["bash", "-c", script], text=True)
    assert gateway.cli("jobs", "log", result.job).stdout == whole
    one_line = master.shell("printf 'ä%.0s' {1..30000}; echo end")
    assert len(one_line.text.encode()) < 10000 and "äend\n" in one_line.text


def test_checks_and_heavy_commands_take_turns(gateway, model, master):
    gateway.configure(shell={"heavy": ["@default", "crunch"]})
    gateway.put("Makefile", f"all:\n\t@touch begun; {hold('go')}\n")
    first = master.shell("cd . && make", wait_seconds=0).job
    until((gateway.root / "begun").exists)
    second = master.shell("crunch() { :; }; crunch; test -e go", wait_seconds=0).job
    model.play(says("fine"))
    check = master.call("delegate_to_slave", task="look", check="test -e go", background=True).job
    for job in second, check:
        until(lambda job=job: f"heavy command of job {first}" in master.result(job, 0).text)
    assert master.result(second, 0).state == "queued"
    assert master.shell("echo make").state == "done"
    gateway.put("go", "")
    assert master.result(second).state == "done"
    assert "passed before" in master.result(check).text


FETCH = 'echo "echo helped" > $SCRATCH/helper; chmod +x $SCRATCH/helper'


@pytest.mark.parametrize("host", [False, True])
def test_a_callers_scratch_folder_lasts_across_its_commands(gateway, master, host):
    gateway.configure(endpoints={"operator": {"host": host}, "second": {"tools": ["shell"]}})
    assert "\nscratch: helper" in master.shell(FETCH).text
    assert "helped" in master.shell("helper").text
    assert Master(gateway, "second").shell("helper").is_error
    gateway.stop()
    gateway.configure(shell={"scratch_idle_seconds": 1}).start()
    until(lambda: not list(gateway.state.glob("scratch/*")))
    master.shell(FETCH)
    until(lambda: not list(gateway.state.glob("scratch/*")))


def test_a_scratch_folder_stays_within_the_storage_budget(gateway, master):
    gateway.configure(storage={"scratch_megabytes": 2})
    assert master.shell("head -c 500000 /dev/urandom > $SCRATCH/small").state == "done"
    result = master.shell("head -c 3000000 /dev/urandom > $SCRATCH/large; sleep 100")
    assert result.state == "failed (limit)" and "outgrew" in result.text
    assert "scratch:" not in master.shell("true").text


def test_a_slave_waits_for_its_command_and_has_its_own_scratch_folder(gateway, model, master):
    model.play(
        calls("shell", command=FETCH),
        calls("shell", command="sleep 0.2; helper; seq 20000; exit 4", wait_seconds=0),
        calls("shell", command="sed -n 10001p $SCRATCH/output-2.txt"),
        says("ready"),
    )
    result = master.operate()
    assert result.state == "done" and "commands: 3" in result.text
    assert "scratch: helper, output-2.txt (removed" in result.text
    assert model.last_message(2).startswith("exit 4\nscratch: helper\nhelped\n1\n")
    assert model.last_message(3).endswith("\n10000")
    assert not list(gateway.state.glob("scratch/*"))


def test_the_scratch_folder_outlasts_an_end_that_an_amendment_puts_off(gateway, model, master):
    model.play(
        calls("shell", command="touch $SCRATCH/helper made"),
        says("Finished."),
        calls("shell", command="ls $SCRATCH"),
        says("Finished again."),
    )
    check = f"test ! -e made || {{ touch {CACHE}/checking; {hold(f'{CACHE}/go')}; }}"
    job = master.operate(check=check, background=True).job
    checking = cached(gateway, "checking")
    master.control(job, "amend", "one more thing")
    checking.with_name("go").touch()
    assert master.result(job).state == "done" and "helper" in model.last_message(3)


def test_what_a_slaves_commands_change_is_in_the_receipt_and_undone(gateway, model, master):
    gateway.put("a.txt", "one\n")
    gateway.put("b.txt", "two\n")
    model.play(
        calls("shell", command="sed -i s/one/uno/ a.txt; rm b.txt; echo new > c.txt"),
        says("I changed the files."),
    )
    result = master.operate()
    assert "a.txt +1 -1, b.txt deleted, c.txt +1 -0" in result.text
    assert "warning" not in result.text
    assert not master.control(result.job, "undo").is_error
    files = {file.name: file.read_text() for file in gateway.root.iterdir()}
    assert files == {"a.txt": "one\n", "b.txt": "two\n"}


def test_a_slave_may_work_and_wait_without_a_word(gateway, model, master):
    gateway.configure(limits={"max_bare_rounds": 2})
    model.play(*[calls("shell", command="sleep 0; false")] * 5, says("it stays down"))
    assert master.operate().state == "done"
    model.play(then=calls("shell", command="false"))
    assert master.operate("try on").state == "failed (stalled)"


def test_a_slaves_interrupted_command_is_not_replayed(gateway, model, master):
    command = f"echo half > made; echo x >> {CACHE}/runs; sleep 100"
    model.play(calls("shell", command=command), says("it was cut off"))
    job = master.operate(background=True).job
    runs = cached(gateway, "runs")
    until(runs.read_text)
    gateway.kill()
    result = master.result(job)
    assert result.state == "done" and not (gateway.root / "made").exists()
    assert "warning: a command was interrupted" in result.text
    assert model.last_message().startswith("interrupted")
    assert runs.read_text() == "x\n"


def test_a_slave_has_only_its_callers_secrets(gateway, model, master):
    gateway.set_secrets(OTHER=TOKEN)
    model.play(
        calls("shell", command="echo $OTHER", secrets=["OTHER"]),
        calls("shell", command="echo $OTHER", new_secrets=["OTHER"]),
        calls("shell", command="echo $FRESH", new_secrets=["FRESH"]),
        calls("shell", command="echo again $FRESH", secrets=["FRESH"]),
        says("ready"),
    )
    assert "secret: FRESH was generated" in master.operate().text
    assert "has no secret" in model.last_message(1) and "is taken" in model.last_message(2)
    assert "again [masked:FRESH]" in model.last_message(4)
    assert secrets_of(gateway)["OTHER"] == TOKEN
    assert not any(v.encode() in b for v in secrets_of(gateway).values() for b in model.bodies)


# ---- Approval ----


@pytest.fixture
def watched(gateway):
    gateway.configure(endpoints={"operator": {"approve": True}})
    return Master(gateway)


def answer(gateway, job, *words):
    return gateway.cli("jobs", "confirm", job, *words)


def test_a_masters_command_waits_for_the_owner(gateway, watched):
    command = "touch ran #" + "." * 400 + " the end"
    asked = watched.shell(command, new_secrets=["KEY"])
    assert asked.state == "paused" and "question: run `touch ran" in asked.text
    assert "for a person" in watched.control(asked.job, "confirm", "yes").text
    assert "question q1: run `touch ran" in gateway.cli("jobs").stdout
    shown = gateway.cli("jobs", "show", asked.job).stdout
    assert command in shown and "new secrets: KEY" in shown
    gateway.kill()
    until(lambda: watched.result(asked.job, 0).state == "paused")
    assert not (gateway.root / "ran").exists()
    assert not gateway.config_file.with_name("secrets.json").exists()
    threading.Timer(0.2, answer, (gateway, asked.job, "q2", "yes")).start()
    assert watched.result(asked.job).state == "done" and (gateway.root / "ran").exists()

    asked = watched.shell("true #\nrm ran")
    job = asked.job
    assert "`true # ⏎ rm ran`" in asked.text
    answer(gateway, job, "I need that")
    declined = watched.result(job)
    assert declined.state == "failed (declined)" and "I need that" in declined.text
    assert (gateway.root / "ran").exists()


def test_a_masters_write_waits_for_the_owner(gateway, watched):
    file = gateway.put("a.txt", "one\n")
    asked = watched.call("edit", path="a.txt", old="one", new="two")
    rival = watched.call("write", path="a.txt", content="three\n", overwrite=True)
    assert asked.state == "paused" and "change a.txt (+1 -1)?" in asked.text
    assert "+two" in gateway.cli("jobs", "show", asked.job).stdout and file.read_text() == "one\n"
    answer(gateway, asked.job, "yes")
    assert watched.result(asked.job).state == "done" and file.read_text() == "two\n"
    answer(gateway, rival.job, "yes")
    assert watched.result(rival.job).state == "failed (conflict)" and file.read_text() == "two\n"

    assert "owner must allow" in watched.control(asked.job, "undo").text
    assert gateway.cli("jobs", "undo", asked.job).returncode == 0 and file.read_text() == "one\n"
    job = watched.call("write", path="new/b.txt", content="x").job
    answer(gateway, job, "no")
    assert watched.result(job).state == "failed (declined)" and not (gateway.root / "new").exists()


def test_an_answer_cannot_hit_a_later_question(gateway, model, watched):
    model.play(
        calls("shell", command="touch first"),
        calls("write", path="second", content="x"),
        calls("shell", command="touch third"),
        says("ready"),
    )
    job = watched.operate().job
    assert answer(gateway, job, "yes").returncode == 0
    until(lambda: f"{job} q2 yes" in watched.result(job, 0).text)
    for late in ["yes"], ["q1", "yes"]:
        assert 'gone on to question q2, "create second' in answer(gateway, job, *late).stderr
    assert answer(gateway, job, "q2", "no").returncode == 0
    until(lambda: "touch third" in gateway.cli("jobs", "show", job).stdout)
    assert answer(gateway, job, "yes").returncode == 0
    assert watched.result(job).state == "done"
    assert sorted(file.name for file in gateway.root.iterdir()) == ["first", "third"]


def test_a_slaves_check_waits_for_the_owner_too(gateway, model, watched):
    model.play(says("fine"))
    job = watched.call("delegate_to_slave", task="look", check=f"touch {CACHE}/checked").job
    assert f"run `touch {CACHE}/checked`?" in watched.result(job, 0).text
    assert not list(gateway.state.rglob("checked"))
    answer(gateway, job, "yes")
    assert cached(gateway, "checked")


def test_a_module_that_writes_waits_for_the_owner(gateway, watched):
    tool = {"description": "Marks.", "command": ["touch", "marked"], "effects": ["writes"]}
    modules = gateway.config_file.with_name("modules")
    modules.mkdir()
    (modules / "mark.json").write_text(json.dumps({"tools": {"mark": tool}}))
    gateway.configure(endpoints={"operator": {"tools": ["mark"]}}).start()
    for word in "no", "yes":
        with ThreadPoolExecutor() as pool:
            pending = pool.submit(watched.call, "mark")
            asked = until(lambda: re.search(r"job (\w+): paused", gateway.cli("jobs").stdout))
            assert not (gateway.root / "marked").exists()
            answer(gateway, asked[1], word)
            assert pending.result().is_error == (word == "no")
    assert (gateway.root / "marked").exists()


def test_a_terminal_endpoint_that_needs_approval_cannot_give_it(gateway):
    gateway.configure(endpoints={"own": {"tools": ["*"], "terminal": True, "approve": True}})
    own = Master(gateway, "own")
    job = own.shell("true").job
    assert "for a person" in own.control(job, "confirm", "yes").text
    assert answer(gateway, job, "yes").returncode == 0 and own.result(job).state == "done"
