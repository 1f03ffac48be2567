"""The operator's reach: SSH, the lock-out guard, reverts, the example and the drill.

Commands that could do harm are stand-ins, named by their whole path, that only note their call.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.gateway import PROJECT, until
from support.model import calls, says
from support.shell import Master, alive, hold
from support.sshd import Sshd

TOKEN = "it's a $ecret \\ value"


@pytest.fixture
def fake(gateway):
    """A folder with a stand-in for systemctl, which appends its arguments to `calls` there."""
    folder = gateway.folder / "fake"
    folder.mkdir()
    (folder / "systemctl").write_text(f'#!/bin/sh\necho "$*" >> {folder}/calls\n')
    (folder / "systemctl").chmod(0o755)
    (folder / "calls").touch()
    gateway.env["PATH"] = f"{folder}:{gateway.env['PATH']}"
    return folder


@pytest.fixture
def sshd(gateway, fake):
    server = Sshd(gateway.folder / "far", f"{fake}:/usr/bin:/bin")
    gateway.configure(
        shell={"hosts": {"box": server.host, "other": server.host}},
        endpoints={"operator": {"ssh_hosts": ["b*"]}},
    )
    yield server
    server.stop()


@pytest.fixture(params=["host", "ssh"])
def place(request, gateway, fake):
    """The arguments by which a command runs outside the cage."""
    if request.param == "host":
        gateway.configure(endpoints={"operator": {"host": True}})
        return {}
    request.getfixturevalue("sshd")
    return {"host": "box"}


@pytest.fixture
def master(gateway):
    return Master(gateway)


def noted(fake):
    return (fake / "calls").read_text().splitlines()


def test_a_command_runs_on_a_granted_ssh_system(gateway, sshd, master):
    (sshd.home / "it's here").mkdir()
    result = master.shell('echo "$SSH_CONNECTION $PWD"; exit 7', host="box", cwd="~/it's here")
    assert "\nexit 7" in result.text and f"{sshd.port} {sshd.home}/it's here\n" in result.text
    assert master.shell("touch ran", host="box", cwd="/no/such").is_error
    assert "choose from: box" in master.shell("touch ran", host="other").text
    tokenless = gateway.refused("shell", endpoint="operator", command="touch ran", host="box")
    assert "no SSH system" in tokenless
    (sshd.folder / "known hosts").write_text("")
    assert "ssh did not get through" in master.shell("touch ran", host="box").text
    assert not (sshd.home / "ran").exists()


def test_secrets_travel_over_ssh_in_nobodys_arguments(gateway, sshd, master):
    gateway.set_secrets(TOKEN=TOKEN)
    gateway.configure(endpoints={"operator": {"secrets": ["TOKEN"]}})
    listed = 'grep -lsaFf <(echo "$TOKEN"; echo "$KEY") /proc/[0-9]*/cmdline'
    command = f'echo "$TOKEN" | tee got; echo "$KEY"; {listed}; true'
    result = master.shell(command, host="box", secrets=["TOKEN"], new_secrets=["KEY"])
    assert result.text.endswith("output:\n[masked:TOKEN]\n[masked:KEY]")
    assert (sshd.home / "got").read_text() == TOKEN + "\n"


def test_cancelling_ends_the_command_over_there(sshd, master):
    job = master.shell("flock lock sleep 100", host="box", wait_seconds=0).job
    until(lambda: alive(sshd.home / "lock"))
    assert master.control(job, "cancel").state == "cancelled"
    until(lambda: not alive(sshd.home / "lock"))


def test_what_could_lock_the_owner_out_is_refused(gateway, fake, place, master):
    gateway.configure(shell={"guarded": ["@default", "systemctl stop pihole"]})
    for unit in "ssh", "pihole":
        refusal = master.shell(f"true && {fake}/systemctl stop {unit}", **place)
        assert refusal.is_error and "pass 'revert'" in refusal.text
    assert master.shell(f"{fake}/systemctl stop nginx", **place).state == "done"
    gateway.stop()
    gateway.configure(shell={"guarded": []})
    assert master.shell(f"{fake}/systemctl stop ssh", **place).state == "done"
    assert noted(fake) == ["stop nginx", "stop ssh"]


def change(master, fake, **more):
    return master.shell(f"{fake}/systemctl stop ssh", revert=f"{fake}/systemctl start ssh", **more)


def test_a_revert_runs_by_itself_though_the_gateway_has_died(gateway, fake, place, master):
    gateway.configure(shell={"revert_seconds": 2})
    result = change(master, fake, **place)
    assert result.state == "done" and "\nrevert: " in result.text
    gateway.kill()
    until(lambda: noted(fake) == ["stop ssh", "start ssh"])
    late = master.control(result.job, "confirm")
    assert late.is_error and "too late" in late.text
    assert "not confirmed in time" in master.result(result.job).text


def timers(gateway):
    return {file.suffix for file in gateway.folder.rglob("reverts/*")}


def test_a_confirmed_change_stays(gateway, fake, place, master):
    result = change(master, fake, **place)
    assert "unless job_control confirm" in result.text and timers(gateway) == {""}
    gateway.kill()
    assert "confirmed; the change stays" in master.control(result.job, "confirm").text
    assert timers(gateway) == {".kept"}
    until(lambda: not waiting_timer(result.job))
    assert noted(fake) == ["stop ssh"]


def waiting_timer(job):
    """The ids of the processes of the job's timer."""
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"/reverts/{job}-1\0".encode() in file.read_bytes():
                found.append(int(file.parent.name))
    return found


def lose_timer(job):
    """What a reboot does to it."""
    while timer := waiting_timer(job):
        with suppress(ProcessLookupError):
            os.kill(timer[0], signal.SIGKILL)


def test_a_revert_whose_timer_was_lost_runs_at_the_next_start(gateway, fake, place, master):
    revert = f'{fake}/systemctl start "${{PWD##*/}}" ${{#KEY}}'
    result = master.shell("true", revert=revert, cwd=str(fake), new_secrets=["KEY"], **place)
    gateway.kill()
    lose_timer(result.job)
    gateway.start()
    until(lambda: "it ran, with exit status 0" in master.result(result.job).text)
    assert "too late" in master.control(result.job, "confirm").text
    assert noted(fake) == ["start fake 64"]


def test_a_lost_revert_waits_for_its_machine(gateway, fake, sshd, master):
    gateway.configure(shell={"revert_seconds": 3})
    job = change(master, fake, host="box").job
    lose_timer(job)
    sshd.stop()
    until(lambda: "cannot look after the revert" in gateway.log)
    sshd.start()
    until(lambda: noted(fake) == ["stop ssh", "start ssh"])


def test_without_an_armed_revert_the_change_is_refused(gateway, fake, place, master):
    broken = master.shell(f"{fake}/systemctl stop ssh", revert="if then", **place)
    assert broken.state == "failed (not_run)" and "could not be armed" in broken.text
    for folder in gateway.state, gateway.folder / "far/home/.local/state/geselle":
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "reverts").touch()
    assert "could not be armed" in change(master, fake, **place).text
    assert noted(fake) == []


def test_a_confirmation_must_reach_the_machine(fake, sshd, master):
    job = change(master, fake, host="box").job
    sshd.stop()
    assert "stays armed" in master.control(job, "confirm").text
    assert "could not be armed" in change(master, fake, host="box").text
    sshd.start()
    assert "the change stays" in master.control(job, "confirm").text
    assert noted(fake) == ["stop ssh"]


def test_a_yes_to_the_command_does_not_also_confirm_it(gateway, fake, master):
    gateway.configure(endpoints={"operator": {"host": True, "approve": True}})
    job = change(master, fake).job
    assert "revert: " + str(fake) in gateway.cli("jobs", "show", job).stdout
    gateway.cli("jobs", "confirm", job, "yes")
    assert master.result(job).state == "done"
    assert gateway.cli("jobs", "confirm", job, "yes").returncode == 1 and timers(gateway) == {""}
    assert "the change stays" in gateway.cli("jobs", "confirm", job, "keep").stdout


def test_a_slaves_change_can_be_confirmed_after_a_crash_cut_it_off(gateway, model, master):
    gateway.configure(endpoints={"operator": {"host": True}})
    model.play(
        calls("shell", command=f"touch changed; {hold('go')}", revert="true"),
        calls("shell", command=f"touch resumed; {hold('go')}"),
        says("I changed it."),
    )
    job = master.operate(background=True).job
    until((gateway.root / "changed").exists)
    gateway.kill()
    gateway.start()
    until((gateway.root / "resumed").exists)
    assert "the change stays" in master.control(job, "confirm").text
    gateway.put("go", "")


def test_the_master_hears_of_a_slaves_revert_at_once(gateway, model, fake, master):
    gateway.configure(endpoints={"operator": {"host": True}})
    stop = f"{fake}/systemctl stop ssh"
    model.play(
        calls("shell", command=stop),
        calls("shell", command=stop, revert=f"{fake}/systemctl start ssh"),
        calls("shell", command=hold("go")),
        says("I changed the service."),
    )
    result = master.operate()
    assert result.state == "running" and "revert: armed" in result.text
    assert "the change stays" in master.control(result.job, "confirm").text
    gateway.put("go", "")
    receipt = master.result(result.job).text
    assert "the change stays" in receipt and "is not tracked" in receipt
    assert "warning" not in receipt and "pass 'revert'" in model.last_message(1)
    assert noted(fake) == ["stop ssh"]


def test_the_home_server_example_does_what_it_says(gateway, fake):
    for folder in "server", "downloads":
        (gateway.home / folder).mkdir()
    example = (PROJECT / "examples/home-server.json").read_text()
    own = f'{{"listen": "127.0.0.1:0", "state_dir": "{gateway.state}",\n'
    gateway.config_file.write_text(example.replace("\n{\n", "\n" + own, 1))
    gateway.set_secrets(CLOUDFLARE_API_TOKEN=TOKEN)
    assert gateway.cli("config", "check").returncode == 0
    operator, workshop = Master(gateway), Master(gateway, "workshop")

    asked = operator.shell('echo "$CLOUDFLARE_API_TOKEN" > ~/got', secrets=["CLOUDFLARE_API_TOKEN"])
    assert asked.state == "paused" and "on the host?" in asked.text
    gateway.cli("jobs", "confirm", asked.job, "yes")
    assert operator.result(asked.job).state == "done"
    assert (gateway.home / "got").read_text() == TOKEN + "\n"
    assert "pass 'revert'" in operator.shell(f"{fake}/docker compose stop pihole").text
    assert "choose from: nas, vps" in operator.shell("true", host="elsewhere").text

    caged = workshop.shell("touch made; ! test -e ~/got", cwd="~/downloads")
    assert caged.state == "done" and (gateway.home / "downloads/made").exists()
    assert "has no secret" in workshop.shell("true", secrets=["CLOUDFLARE_API_TOKEN"]).text


def test_the_slave_brings_a_crashed_service_up_without_seeing_its_key(gateway, model):
    def add_key(request):
        assert "FATAL: no SECRET_KEY" in request["messages"][-1]["content"]
        command = 'echo "SECRET_KEY=$SECRET_KEY" >> notes.conf'
        return calls("shell", command=command, new_secrets=["SECRET_KEY"])

    model.play(
        calls("shell", command="./service status; tail notes.log"),
        add_key,
        calls("cat", path="notes.conf"),
        calls("shell", command="./service restart"),
        calls("shell", command="until ./service status; do sleep 0.2; done"),
        says("SECRET_KEY was missing. I added one, and notes is running."),
    )
    command = [sys.executable, "-m", "bench.drill", model.url, "--keep", gateway.root]
    drill = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False)
    assert drill.returncode == 0, drill.stdout + drill.stderr
    key = json.loads((gateway.root / "config/secrets.json").read_text())["SECRET_KEY"]
    assert "SECRET_KEY=[masked:SECRET_KEY]" in model.last_message(3)
    assert not any(key.encode() in body for body in model.bodies)
