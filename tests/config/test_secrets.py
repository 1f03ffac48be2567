"""`geselle secret`, and the places that a secret must never reach."""

import json
import os
import pty
import signal
import subprocess
import termios
import threading

import pytest

from support.gateway import BINARY, Result, until
from support.model import calls, says
from support.shell import Master

VALUE = "made-up-" + "v4lue"
KEY = "ghp" + "_" + "aB3d" * 9


def secrets_file(gateway):
    return gateway.config_file.with_name("secrets.json")


def stored(gateway):
    return json.loads(secrets_file(gateway).read_text())


def test_set_generate_list_remove(gateway):
    runs = [
        gateway.cli("secret", "set", "TOKEN", input=VALUE),
        gateway.cli("secret", "generate", "PASSWORD"),
        gateway.cli("secret", "list"),
    ]
    values = stored(gateway)
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert runs[2].stdout == "PASSWORD\nTOKEN\n"
    assert values["TOKEN"] == VALUE
    assert len(values["PASSWORD"]) == 40
    assert not any(value in run.stdout + run.stderr for value in values.values() for run in runs)
    assert secrets_file(gateway).stat().st_mode & 0o777 == 0o600

    assert "would be lost" in gateway.cli("secret", "generate", "TOKEN").stderr
    assert gateway.cli("secret", "remove", "PASSWORD").returncode == 0
    assert gateway.cli("secret", "remove", "PASSWORD").returncode == 1
    assert stored(gateway) == {"TOKEN": VALUE}


@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", "\ufeff{}\r\n"])
def test_a_piped_value_loses_its_wrapping(gateway, form):
    gateway.cli("secret", "set", "TOKEN", input=form.format(VALUE))
    assert stored(gateway) == {"TOKEN": VALUE}


@pytest.mark.parametrize(
    ("arguments", "given", "complaint"),
    [
        (["set", "TOKEN", VALUE], "", "never an argument"),
        (["set", f"TOKEN={VALUE}"], "", "like a variable's"),
        (["set", "TOKEN"], "short", "at least 6"),
        (["set", "TOKEN"], "abc\ndef\nghi", "at least 6"),
        (["set", "TOKEN"], VALUE + "\0", "not UTF-8"),
        pytest.param(["set", "TOKEN"], "x" * 65537, "longer than", id="long"),
        (["show", "TOKEN"], "", "usage"),
    ],
)
def test_bad_input_is_refused_and_not_repeated(gateway, arguments, given, complaint):
    run = gateway.cli("secret", *arguments, input=given)
    assert run.returncode != 0
    assert complaint in run.stderr
    assert VALUE not in run.stderr
    assert not secrets_file(gateway).exists()


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_prompt_has_no_echo_and_gives_it_back(gateway, interrupted):
    keyboard, terminal = pty.openpty()
    command = [BINARY, "secret", "set", "TOKEN"]
    with subprocess.Popen(command, env=gateway.env, stdin=terminal, stderr=terminal) as process:
        assert b"Value of TOKEN" in os.read(keyboard, 100)
        assert not termios.tcgetattr(terminal)[3] & termios.ECHO
        if interrupted:
            process.send_signal(signal.SIGINT)
        else:
            os.write(keyboard, f"{VALUE}\n".encode())
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert not secrets_file(gateway).exists() if interrupted else stored(gateway)["TOKEN"] == VALUE
    os.close(keyboard)
    os.close(terminal)


def test_writers_at_once_lose_nothing(gateway):
    names = [f"S{number}" for number in range(6)]
    runs = [subprocess.Popen([BINARY, "secret", "generate", n], env=gateway.env) for n in names]
    assert [run.wait() for run in runs] == [0] * 6
    assert list(stored(gateway)) == names


def test_a_file_that_is_open_to_others_or_broken_is_left_alone(gateway):
    gateway.set_secrets(TOKEN=VALUE)
    secrets_file(gateway).chmod(0o644)
    assert "chmod 600" in gateway.cli("secret", "list").stderr
    secrets_file(gateway).chmod(0o600)
    broken = f'{{"TOKEN": {VALUE}}}'
    secrets_file(gateway).write_text(broken)
    run = gateway.cli("secret", "generate", "OTHER")
    assert "secrets.json" in run.stderr
    assert VALUE not in run.stderr
    assert secrets_file(gateway).read_text() == broken


def test_a_running_gateway_masks_a_new_secret(gateway):
    gateway.put("notes", VALUE)
    assert VALUE in gateway.ok("cat", path="notes")
    gateway.cli("secret", "set", "TOKEN", input=VALUE)
    assert "[masked:TOKEN]" in gateway.ok("cat", path="notes")


@pytest.mark.parametrize("loss", ["emptied", "removed"])
def test_a_lost_file_unmasks_nothing(gateway, model, loss):
    gateway.set_secrets(TOKEN=VALUE)
    gateway.put("notes", VALUE)
    go = threading.Event()
    model.play(calls("cat", path="notes").after(go), says("OK"))
    job = gateway.delegate(background=True).job
    if loss == "emptied":
        secrets_file(gateway).write_text("")
    else:
        secrets_file(gateway).unlink()
    go.set()
    gateway.ok("job_result", job_id=job)
    assert "[masked:TOKEN]" in model.last_message()
    assert gateway.call("shell", endpoint="operator", command=":", new_secrets=["K"]).is_error
    assert gateway.ok("cat", path="notes") == "[masked:TOKEN]"
    gateway.set_secrets()
    assert gateway.ok("cat", path="notes") == VALUE


@pytest.mark.parametrize("end", [["remove", "KEY"], ["set", "KEY"]])
def test_a_job_keeps_its_masks_when_the_secret_is_gone(gateway, model, end):
    model.play(calls("shell", command="echo key=$KEY >app.ini", new_secrets=["KEY"]), says("OK"))
    job = Master(gateway).operate().job
    value = stored(gateway)["KEY"]
    assert (gateway.root / "app.ini").read_text() == f"key={value}\n"
    assert gateway.cli("secret", *end, input="another value").returncode == 0
    for step in ["running", "restarted", "undone"]:
        if step == "restarted":
            gateway.stop()
            gateway.start()
        if step == "undone":
            assert gateway.cli("jobs", "undo", job).returncode == 0
        shown = "".join(gateway.cli("jobs", word, job).stdout for word in ["show", "diff", "log"])
        assert value not in shown
        assert step == "undone" or "+key=[masked:KEY]" in shown
    gateway.stop()
    assert not any(value.encode() in file.read_bytes() for file in gateway.state.glob("jobs.db*"))


@pytest.mark.parametrize("source", ["file", "environment"])
def test_a_secret_reaches_the_check_and_nothing_else(gateway, model, source):
    if source == "file":
        gateway.set_secrets(TOKEN=VALUE)
    else:
        gateway.env["TOKEN"] = VALUE
    gateway.configure(endpoints={"terminal": {"secrets": ["TOKEN"]}})
    settings = gateway.put("settings.ini", f"token={VALUE}\nmode=old\nkey={KEY}\n")
    model.play(
        calls("cat", path="settings.ini"),
        calls("write", path="settings.ini", content="token=[masked:TOKEN]\n"),
        calls("edit", path="settings.ini", old="mode=old", new="mode=new"),
        then=says(f"It is {VALUE}, and {KEY}."),
    )

    line = 'echo "error: got $TOKEN"; cat settings.ini; touch "$TOKEN.key"; false'
    order = {"task": f"Use {VALUE}.", "check": line, "files": ["settings.ini"]}
    gateway.start()
    result = Result(gateway.cli("call", "delegate_to_slave", json.dumps(order)).stdout, True)
    shows = ["receipt", "answer", "diff", "log"]
    texts = [
        gateway.cli("call", "job_result", json.dumps({"job_id": result.job, "show": show})).stdout
        for show in shows
    ]
    assert all(text.startswith("job ") for text in texts)
    texts.append(gateway.cli("jobs", "apply", result.job).stdout)
    gateway.stop()

    assert "error: got [masked:TOKEN]" in model.last_message(0)
    assert settings.read_text() == f"token={VALUE}\nmode=new\nkey={KEY}\n"
    places = {"results": "".join([result.text, *texts]).encode(), "log": gateway.log.encode()}
    places["requests"] = b"".join(model.bodies)
    places |= {file.name: file.read_bytes() for file in gateway.state.iterdir() if file.is_file()}
    assert any(b"[masked:TOKEN]" in data for name, data in places.items() if ".db" in name)
    for secret in VALUE, KEY:
        assert [name for name, data in places.items() if secret.encode() in data] == []


def test_an_endpoint_without_the_right_gets_no_secret(gateway, model):
    gateway.set_secrets(TOKEN=VALUE)
    model.play(says("Finished."))
    gateway.start()
    order = json.dumps({"task": "Look.", "check": 'test -z "$TOKEN"'})
    assert gateway.cli("call", "delegate_to_slave", order).returncode == 0


def test_a_secret_in_the_callers_environment_is_not_stored(gateway, model):
    value = "hunter2-very-private-value"
    gateway.set_secrets(TOKEN=value)
    gateway.configure(sandbox={"env": ["TOKEN"]}).env["TOKEN"] = value
    model.play(says("OK"))
    gateway.delegate()
    gateway.stop()
    assert not [
        file for file in gateway.state.glob("jobs.db*") if value.encode() in file.read_bytes()
    ]


def test_a_secret_that_is_set_during_a_job_is_masked(gateway, model):
    value, go = "hunter2-very-private-value", threading.Event()
    model.play(calls("cat", path="notes").after(go), says("OK"))
    job = gateway.delegate(background=True).job
    gateway.set_secrets(TOKEN=value)
    gateway.put("notes", value)
    until(lambda: value not in gateway.ok("cat", path="notes"))
    go.set()
    gateway.ok("job_result", job_id=job)
    assert value not in model.last_message()


def test_the_secrets_file_may_be_utf_16_and_never_outgrows_its_limit(gateway):
    gateway.set_secrets()
    file = gateway.config_file.with_name("secrets.json")
    entries = ",".join(f'"S{i}": "{"x" * 60000}"' for i in range(17))
    file.write_text('// mine\r\n{"KEY": "a long value",}', encoding="utf-16")
    assert gateway.cli("secret", "list").stdout.split() == ["KEY"]
    file.write_text("{" + entries + "}")
    assert "past 1 MiB" in gateway.cli("secret", "set", "MORE", input="y" * 60000).stderr
    assert gateway.cli("secret", "set", "MORE", input="a short one").returncode == 0
