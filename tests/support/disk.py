"""Small disks for the gateway, and pictures of a tree."""

import os
import stat
import subprocess
from pathlib import Path


def on_small_disk(gateway, folder):
    """Starts the gateway with 2 MB at `folder`, and returns that folder as it sees it."""
    folder.mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size=2m,mode=700 none {folder} && exec "$@"'
    gateway.start(
        wrapper=["unshare", "--map-current-user", "--keep-caps", "-m", "sh", "-c", mount, "-"]
    )
    return Path(f"/proc/{gateway.process.pid}/root{folder}")


def fill(folder):
    subprocess.run(["dd", "if=/dev/zero", f"of={folder}/ballast", "bs=4k"], capture_output=True)


def texts(folder):
    """The text of every file beneath `folder`, and "-> TARGET" for a link, by relative path."""
    return {
        str(path.relative_to(folder)): f"-> {os.readlink(path)}"
        if path.is_symlink()
        else path.read_text()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def picture(folder):
    """All that an undo must restore: those texts, and every name's type and permissions."""
    modes = {
        str(path.relative_to(folder)): stat.filemode(path.lstat().st_mode)
        for path in folder.rglob("*")
    }
    return texts(folder), modes
