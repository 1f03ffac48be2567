"""What the tests of setting up share."""

import socket
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Systemd:
    """Stands in for systemctl and loginctl, at the front of an installation's PATH."""

    def __init__(self, gateway):
        self.folder = gateway.folder / "bin"
        self.folder.mkdir()
        self.unit = Path(gateway.home, ".config/systemd/user/geselle.service")
        gateway.env["PATH"] = f"{self.folder}:{gateway.env['PATH']}"
        self.answer("systemctl", "")
        self.answer("loginctl", "echo Linger=yes")

    def answer(self, program, script):
        file = self.folder / program
        file.write_text(f'#!/bin/sh\necho "$*" >> "$0.calls"\n{script}\n')
        file.chmod(0o755)

    def calls(self):
        """What systemctl was asked since the last look."""
        file = self.folder / "systemctl.calls"
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines
