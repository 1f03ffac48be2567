"""Downloads and programs, kept under XDG_CACHE_HOME. Whatever has its final name is complete."""

import contextlib
import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

MICROMAMBA = "https://github.com/mamba-org/micromamba-releases/releases/latest/download"
CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
CURL_HTTP_ERROR = 22


class SetupError(Exception):
    """Something that the user can mend; the message says how."""


class RefusedError(SetupError):
    """The server answered, but would not hand over the file."""


def say(text: str) -> None:
    print(text, flush=True)


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "geselle"
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def run(*command: str | Path) -> None:
    """Runs a step of the set-up, whose output matters only if it fails."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        output = done.stdout.decode(errors="replace")[-2000:]
        raise SetupError(f"'{' '.join(map(str, command))}' failed:\n{output}")


def unfinished(file: Path) -> Path:
    return file.with_name(file.name + ".part")


def download(url: str, file: Path) -> Path:
    """Fetches `url` unless `file` exists, and carries on where an earlier attempt broke off."""
    if file.exists():
        return file
    file.parent.mkdir(parents=True, exist_ok=True)
    progress = ["--progress-bar"] if os.isatty(2) else ["--silent", "--show-error"]
    options = ["--fail", "--location", "--retry", "3", "--continue-at", "-", *progress]
    status = subprocess.run(["curl", *options, "--output", unfinished(file), url]).returncode
    if status == CURL_HTTP_ERROR:
        raise RefusedError(f"'{url}' is not available")
    if status:
        raise SetupError(f"cannot download '{url}'; check the network and run this again to resume")
    return unfinished(file).replace(file)


def micromamba() -> Path:
    if found := shutil.which("micromamba"):
        return Path(found)
    if platform.machine() not in CONDA_PLATFORMS:
        raise SetupError(f"no micromamba for '{platform.machine()}'; put one on PATH")
    file = folder() / "micromamba"
    if not file.exists():
        say("Downloading micromamba (about 20 MB) from its release page on GitHub.")
        download(f"{MICROMAMBA}/micromamba-{CONDA_PLATFORMS[platform.machine()]}", file)
    file.chmod(0o755)
    return file


def environment(name: str, about: str, packages: list[str]) -> Path:
    """The bin folder of a private Python 3.12 from conda-forge, with `packages` from pip."""
    prefix = folder() / name
    # An environment cannot be renamed into place, so a stamp marks it complete.
    stamp, contents = prefix / ".complete", " ".join(packages)
    if not stamp.exists() or stamp.read_text() != contents:
        say(f"Installing {about} into {prefix}.")
        shutil.rmtree(prefix, ignore_errors=True)
        where = ["--root-prefix", str(folder() / "mamba"), "--prefix", str(prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(micromamba(), "create", "--yes", *where, *channel, "python=3.12", "pip")
        run(prefix / "bin/python", "-m", "pip", "install", *packages)
        stamp.write_text(contents)
    return prefix / "bin"


def python() -> Path:
    """The Python that fetches source packages and converts models."""
    about = "Python and the model converter's packages (about 80 MB to download)"
    return environment("python", about, ["gguf<1", "numpy<3"]) / "python"


def unpack(archive: Path, sha256: str, target: Path) -> None:
    """Unpacks an archive without its top folder, if it is the one that was pinned."""
    if hashlib.sha256(archive.read_bytes()).hexdigest() != sha256:
        raise SetupError(f"'{archive.name}' is not the file that was pinned; check your mirror")
    target.mkdir(parents=True, exist_ok=True)
    run("tar", "-xf", archive, "-C", target, "--strip-components=1", "--no-same-owner")


def source_package(name: str, version: str, sha256: str, target: Path) -> None:
    """Unpacks a source package from the index that pip is set up to use."""
    with tempfile.TemporaryDirectory(dir=folder()) as scratch:
        # pip runs a package's build script to learn its name, so pip has to check the hash first.
        pinned = Path(scratch, "requirements.txt")
        pinned.write_text(f"{name}=={version} --hash=sha256:{sha256}\n")
        options = ["--no-deps", "--no-binary", name, "--dest", scratch, "--requirement"]
        run(python(), "-m", "pip", "download", *options, pinned)
        unpack(next(Path(scratch).glob("*.tar.gz")), sha256, target)


@contextlib.contextmanager
def locked(part: str) -> Iterator[None]:
    """Keeps two runs from filling a part of the cache at once."""
    with (folder() / f"{part}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
