"""`geselle service`, with stand-ins for systemd's programs."""

import signal
import subprocess

import pytest

from support.gateway import BINARY, until
from support.setup import Systemd


@pytest.fixture
def systemd(gateway):
    return Systemd(gateway)


def service(gateway, *arguments):
    done = gateway.cli("service", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_install_writes_and_enables_once(gateway, systemd):
    assert "linger" not in service(gateway, "install")
    assert systemd.calls() == ["--user daemon-reload", "--user enable --now geselle.service"]
    lines = systemd.unit.read_text().splitlines()
    assert {f"ExecStart={BINARY} serve", "KillMode=process"} <= set(lines)
    assert any(line.startswith("Environment=") and str(systemd.folder) in line for line in lines)
    assert systemd.unit.read_text() == service(gateway, "print")

    systemd.answer("loginctl", "echo Linger=no")
    again = service(gateway, "install")
    assert "up to date" in again and "loginctl enable-linger" in again
    assert "--user try-restart geselle.service" not in systemd.calls()

    service(gateway, "install", "--root", ".")
    assert "--user try-restart geselle.service" in systemd.calls()
    assert f"--root {gateway.root}\n" in systemd.unit.read_text()
    assert systemd.unit.with_suffix(".service.bak").read_text().splitlines() == lines

    service(gateway, "uninstall")
    assert systemd.calls() == ["--user disable --now geselle.service", "--user daemon-reload"]
    assert not systemd.unit.exists()


def test_systemd_reads_the_unit_as_it_is_meant(gateway, systemd):
    odd = gateway.folder / 'a "b" 100%h $HOME\\ ;\nä'
    odd.mkdir()
    service(gateway, "install", "--root", odd, "--config", gateway.folder / "own.json")
    env = gateway.env | {"XDG_RUNTIME_DIR": str(gateway.folder), "LC_ALL": "C.UTF-8"}

    def verify(**more):
        command = ["systemd-analyze", "--user", "--man=no", "verify", systemd.unit]
        done = subprocess.run(command, env=env | more, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    assert "geselle" not in verify()
    # Its dump quotes as a shell would, and $$ becomes $ only when the command runs.
    shown = f'own.json --root "{gateway.folder}/a \\"b\\" 100%h \\$\\$HOME\\\\ ;\\nä"'
    assert shown in verify(SYSTEMD_LOG_LEVEL="debug")


def test_the_reload_signal_reloads(gateway):
    gateway.start()
    gateway.config_file.write_text('{"rots": []}')
    gateway.process.send_signal(signal.SIGHUP)
    until(lambda: "rots" in gateway.log)
    assert gateway.process.poll() is None


def test_without_a_user_manager(gateway, systemd):
    systemd.answer("systemctl", "echo 'Failed to connect to bus' >&2; exit 1")
    done = gateway.cli("service", "install")
    assert done.returncode == 1
    assert "Failed to connect to bus" in done.stderr and "geselle serve" in done.stderr


def test_nothing_is_installed_that_could_not_start(gateway, systemd):
    assert gateway.cli("service", "install", "--root", "absent").returncode == 2
    assert "roots" in gateway.configure(rots=[]).cli("service", "install").stderr
    assert not systemd.unit.exists() and not systemd.calls()
