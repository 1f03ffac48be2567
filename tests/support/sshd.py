"""OpenSSH's server on a loopback port, with keys and a home of its own."""

import getpass
import os
import socket
import subprocess
from pathlib import Path

from support.gateway import until


class Sshd:
    """`host` is its entry for `shell.hosts`. Its sessions find programs in `path` first."""

    def __init__(self, folder, path):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir(parents=True)
        for key in "host", "client":
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            self.port = spare.getsockname()[1]
        public = (folder / "host.pub").read_text()
        (folder / "known hosts").write_text(f"[127.0.0.1]:{self.port} {public}")
        (folder / "config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/client.pub
            PasswordAuthentication no
            KexAlgorithms curve25519-sha256
            StrictModes no
            PidFile none
            SetEnv HOME={self.home} PATH={path}
        """)
        self.host = {
            "address": "127.0.0.1",
            "port": self.port,
            "user": getpass.getuser(),
            "identity_file": str(folder / "client"),
            "known_hosts_file": str(folder / "known hosts"),
        }
        self.process = None
        self.start()

    def start(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # only root's sshd needs it
        log = self.folder / "log"
        log.write_text("")
        self.process = subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-f", self.folder / "config", "-E", log]
        )
        until(lambda: "listening" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait()
