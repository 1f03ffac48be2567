"""Makes the calls that create names, well and badly, in this folder, and prints each outcome.

A test runs this in the cage and outside it, and compares.
"""

import ctypes
import errno
import fcntl
import os
import pty
import socket
import stat
import subprocess
import threading
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
MAKE = os.O_WRONLY | os.O_CREAT
AT_FDCWD, NOREPLACE, EXCHANGE = -100, 1, 2


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")


def rename2(old, new, flags):
    checked(LIBC.renameat2(AT_FDCWD, old.encode(), AT_FDCWD, new.encode(), flags))


def write(path, flags=MAKE, **more):
    fd = os.open(path, flags, 0o666, **more)
    os.write(fd, b"x")
    kept = fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK)
    seen = fd, kept, os.get_inheritable(fd)
    os.close(fd)
    return seen


def through_fifo():
    late = threading.Timer(0.05, lambda: print(Path("fifo").read_bytes()))
    late.start()
    write("fifo")
    late.join()


def name_unnamed():
    fd = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o600)
    os.link(f"/proc/self/fd/{fd}", "named", src_dir_fd=folder, follow_symlinks=True)


def through_terminal():
    child, terminal = pty.fork()
    if child == 0:
        write("/dev/tty")
        os._exit(0)
    return os.read(terminal, 1), os.waitpid(child, 0)[1]


def bind(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        return server.getsockname()


def shell(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, start_new_session=True)


os.umask(0o027)
os.mkdir("d")
folder = os.open("d", os.O_RDONLY)
for step in [
    lambda: write("f"),
    lambda: write("f", MAKE | os.O_APPEND),
    lambda: write("f", MAKE | os.O_EXCL),
    lambda: write("g", os.O_RDWR | os.O_CREAT | os.O_NONBLOCK, dir_fd=folder),
    lambda: write("g", MAKE | os.O_TRUNC, dir_fd=folder),
    lambda: write("g", dir_fd=999),
    lambda: write(b"\xe4 \n"),
    *(lambda p=p: write(p) for p in ["", "d", "new/", "no/f", "f/x", "d/..", "d//./../h"]),
    lambda: write("x" * 300),
    lambda: write("d/" * 3000),
    lambda: write("/.." * 20 + os.getcwd() + "/i"),
    lambda: checked(LIBC.mkdir(None, 0)),
    lambda: os.get_inheritable(LIBC.creat(b"j", 0o600)),
    lambda: os.symlink("d/target", "dangling"),
    lambda: write("dangling", MAKE | os.O_NOFOLLOW),
    lambda: write("dangling", MAKE | os.O_EXCL),
    lambda: os.mkdir("dangling"),
    lambda: write("dangling"),
    lambda: os.symlink(Path("d").absolute(), "absolute"),
    lambda: write("absolute/k"),
    lambda: os.symlink("loop", "loop"),
    lambda: write("loop"),
    lambda: os.symlink("", "empty"),
    lambda: write(f"/proc/self/fd/{folder}/l"),
    lambda: write("/proc/thread-self/cwd/m"),
    lambda: write("/dev/null"),
    *(lambda p=p: os.mkdir(p, 0o775) for p in ["e/", "e", "/", ".", "no/e", "absolute/e"]),
    lambda: os.mkdir("locked", 0o500),
    lambda: write("locked/f"),
    lambda: os.close(os.open("sealed", MAKE, 0o400)),
    lambda: write("sealed"),
    lambda: os.mkfifo("fifo"),
    lambda: write("fifo", MAKE | os.O_NONBLOCK),
    through_fifo,
    lambda: os.mknod("device", stat.S_IFCHR, os.makedev(1, 3)),
    lambda: os.link("f", "hard"),
    lambda: os.link("loop", "hard-loop", follow_symlinks=False),
    lambda: os.link("d", "hard-folder"),
    lambda: os.link("no", "hard-no"),
    name_unnamed,
    lambda: os.rename("h", "h", dst_dir_fd=folder),
    *(lambda p=p: os.rename(*p) for p in [("no", "x"), ("f/", "x"), ("f", "d"), ("e", "d")]),
    lambda: os.rename("d", "d/e/d"),
    lambda: os.rename("e/", "e2/"),
    lambda: rename2("i", "f", NOREPLACE),
    lambda: rename2("i", "e2", EXCHANGE),
    *(lambda p=p: os.unlink(p) for p in ["m", "m", "d", "f/", "hard-loop"]),
    lambda: bind("socket"),
    lambda: bind("socket"),
    through_terminal,
    lambda: shell("echo a > /dev/stderr; echo b > /dev/stdout; echo c > >(cat); wait $!"),
    lambda: shell("echo d > /dev/tty"),
    lambda: shell("for i in {1..50}; do cp /bin/true run$i && ./run$i; done; rm run*"),
]:
    try:
        print(step())
    except OSError as error:
        print(errno.errorcode[error.errno])
for path in sorted(Path().rglob("*")):
    status = path.lstat()
    size = path.is_file() and not path.is_symlink() and status.st_size
    print(ascii(str(path)), stat.filemode(status.st_mode), size)
