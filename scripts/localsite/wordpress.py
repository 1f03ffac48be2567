"""Runs Debian's WordPress, with MariaDB and PHP's own web server, for a `with` block.

All of it lives in a scratch folder and listens on loopback alone. PHP runs without its process
functions, as it does on shared hosting, and WordPress may reach no other host.
"""

import contextlib
import getpass
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..localmodel.cache import SetupError
from ..localmodel.server import free_port, running

SOURCE = Path(__file__).resolve().parents[2] / ".wordpress/usr/share/wordpress"
ROLES = ["administrator", "editor", "author", "contributor", "subscriber"]
DEFAULT_THEME = "twentytwentyone"
START_SECONDS = 120
PROCESS_FUNCTIONS = "exec,passthru,shell_exec,system,proc_open,popen,pcntl_exec,pcntl_fork"
SEARCH_PATH = os.environ.get("PATH", "") + ":/usr/sbin"


@dataclass(frozen=True)
class WordPress:
    """A running site. Each of ROLES has one user, who is named like the role."""

    url: str
    folder: Path
    login_password: str  # of every user, at wp-login.php
    passwords: dict[str, str]  # each role's application password

    def sites(self, roles: Sequence[str] = ROLES) -> dict[str, dict[str, Any]]:
        """Geselle's `sites` setting, with an entry for each role."""
        return {
            role: {"url": self.url, "user": role, "password_secret": f"WP_{role.upper()}"}
            for role in roles
        }

    def secrets(self) -> dict[str, str]:
        """The secrets that `sites()` names."""
        return {f"WP_{role.upper()}": password for role, password in self.passwords.items()}

    def php(self, code: str) -> str:
        """Runs PHP statements with WordPress loaded, and returns what they print."""
        return _run([_find("php"), "-r", f"require 'wp-load.php'; {code}"], self.folder)


def _find(program: str) -> str:
    path = shutil.which(program, path=SEARCH_PATH)
    if not path or not SOURCE.exists():
        missing = SOURCE if path else program
        raise SetupError(f"'{missing}' is missing; run scripts/install-deps sites")
    return path


def _run(command: Sequence[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(f"'{command[0]}' failed:\n{(done.stdout + done.stderr)[-1500:]}")
    return done.stdout


def _await(family: socket.AddressFamily, address: Any, process: Any, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket(family) as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.05)
    raise SetupError(f"'{process.args[0]}' did not start:\n{log.read_text()[-1500:]}")


@contextlib.contextmanager
def _database(scratch: Path) -> Iterator[Path]:
    """Yields the socket. It lies in a folder that only this user may enter."""
    address, log = scratch / "mariadb.sock", scratch / "mariadb.log"
    options = [
        "--no-defaults",
        f"--datadir={scratch}/database",
        f"--user={getpass.getuser()}",
        "--innodb-log-file-size=8M",
        "--innodb-flush-log-at-trx-commit=0",
    ]
    _run(
        [_find("mariadb-install-db"), *options, "--auth-root-authentication-method=normal"], scratch
    )
    with running(
        [_find("mariadbd"), *options, "--skip-networking", f"--socket={address}"], log
    ) as db:
        _await(socket.AF_UNIX, str(address), db, log)
        yield address


def _lay_out(folder: Path, url: str, database: Path, add_ons: dict[str, Sequence[Path]]) -> None:
    # Debian's wp-config.php and .htaccess lead to the settings in /etc.
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns("wp-config.php", ".htaccess"))
    for kind, paths in add_ons.items():
        for path in paths:
            (folder / "wp-content" / kind / path.name).symlink_to(path.resolve())
    constants = {
        "DB_NAME": "wordpress",
        "DB_USER": "root",
        "DB_PASSWORD": "",
        "DB_HOST": f"localhost:{database}",
        "DB_CHARSET": "utf8mb4",
        "WP_HOME": url,
        "WP_SITEURL": url,
        "WP_ENVIRONMENT_TYPE": "local",  # allows application passwords without HTTPS
        "WP_DEFAULT_THEME": DEFAULT_THEME,
        "WP_HTTP_BLOCK_EXTERNAL": True,
        "DISABLE_WP_CRON": True,
    }
    (folder.parent / "constants.json").write_text(json.dumps(constants))
    shutil.copy(Path(__file__).with_name("wp-config.php"), folder)


@contextlib.contextmanager
def _web_server(folder: Path, port: int) -> Iterator[None]:
    log = folder.parent / "php.log"
    settings = [f"disable_functions={PROCESS_FUNCTIONS}", "upload_max_filesize=64M"]
    settings += ["post_max_size=64M", "opcache.revalidate_freq=0"]
    command: list[str | Path] = [_find("php"), *(f"-d{line}" for line in settings)]
    command += ["-S", f"127.0.0.1:{port}", "-t", folder]
    workers = os.environ | {"PHP_CLI_SERVER_WORKERS": "3"}
    with running(command, log, env=workers, start_new_session=True) as server:
        try:
            _await(socket.AF_INET, ("127.0.0.1", port), server, log)
            yield
        finally:
            # The workers would outlive their parent.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)


@contextlib.contextmanager
def serve(
    plugins: Sequence[Path] = (), themes: Sequence[Path] = (), port: int = 0
) -> Iterator[WordPress]:
    """Installs and serves a new site, in which Akismet is active as an ordinary plugin.

    `plugins` and `themes` are folders, which are linked, so that edits show at once. All of the
    plugins are activated, and so is the last of the themes.
    """
    _find("php")
    port = port or free_port()
    url, password = f"http://127.0.0.1:{port}", secrets.token_urlsafe(12)
    wishes = {
        "roles": ROLES,
        "password": password,
        "theme": themes[-1].name if themes else DEFAULT_THEME,
    }
    with tempfile.TemporaryDirectory(prefix="wordpress-") as name, _database(Path(name)) as address:
        folder = Path(name, "site")
        _lay_out(folder, url, address, {"plugins": plugins, "themes": themes})
        Path(name, "wishes.json").write_text(json.dumps(wishes))
        installer = [_find("php"), str(Path(__file__).with_name("install.php"))]
        _run([*installer, "database"], folder)
        passwords = json.loads(_run([*installer, "content"], folder))
        with _web_server(folder, port):
            yield WordPress(url, folder, password, passwords)
