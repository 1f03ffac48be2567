"""Holds 1,000 event streams open, and measures resident memory and a ping's time beside them."""

import argparse
import json
import os
import re
import resource
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from .session import BINARY

GOAL_MIB = 64
PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}'


def resident_mib(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
    )


def exchange(peer: socket.socket, line: str, token: str, body: str, expected: bytes) -> None:
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    peer.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
    reply = b""
    while expected not in reply:
        if not (more := peer.recv(4096)):
            raise RuntimeError(reply)
        reply += more


def ping_ms(connect: Callable[[], socket.socket], token: str) -> float:
    times = []
    with connect() as peer:
        for _ in range(200):
            started = time.perf_counter()
            exchange(peer, "POST /mcp", token, PING, b'"result"')
            times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def write_config(folder: Path, tls: bool) -> Path:
    listener = {"address": "127.0.0.1:0"}
    if tls:
        listener |= {"certificate": "tls.crt", "key": "tls.key"}
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += " -subj /CN=localhost -keyout tls.key -out tls.crt"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    file = folder / "config.json"
    config = {"listen": "127.0.0.1:0", "state_dir": "state", "listeners": {"bench": listener}}
    file.write_text(json.dumps(config))
    return file


def measure(count: int, tls: bool) -> float:
    """Prints a row, and returns the MiB with all streams open."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        config = ["--config", str(write_config(folder, tls))]
        create = [str(BINARY), "token", "create", "bench", *config]
        token = subprocess.run(create, check=True, capture_output=True, text=True).stdout.strip()
        gateway = subprocess.Popen([BINARY, "serve", *config], stderr=subprocess.PIPE, text=True)
        stack.enter_context(gateway)
        stack.callback(gateway.terminate)
        found = (re.search(r"is at \S+:(\d+)", line) for line in gateway.stderr or ())
        port = int(next(match for match in found if match)[1])
        context = ssl.create_default_context(cafile=folder / "tls.crt") if tls else None

        def connect() -> socket.socket:
            peer = socket.create_connection(("127.0.0.1", port), timeout=30)
            return context.wrap_socket(peer, server_hostname="localhost") if context else peer

        quiet_ms, idle = ping_ms(connect, token), resident_mib(gateway.pid)
        for _ in range(count):
            exchange(stack.enter_context(connect()), "GET /sse", token, "", b"event: endpoint")
        time.sleep(3)  # until each has sent a keep-alive
        crowded_ms, full = ping_ms(connect, token), resident_mib(gateway.pid)
    print(
        f"| {'TLS' if tls else 'plain'} | {idle:.1f} | {full:.1f} "
        f"| {(full - idle) * 1024 / count:.0f} | {quiet_ms:.3f} | {crowded_ms:.3f} |"
    )
    return full


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    count = parser.parse_args().streams
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print(f"| {count:,} streams | Idle MiB | Open MiB | KiB each | Ping ms, idle | Ping ms, open |")
    print("| --- | --- | --- | --- | --- | --- |")
    if max(measure(count, tls=False), measure(count, tls=True)) > GOAL_MIB:
        sys.exit(f"missed: the goal is {GOAL_MIB} MiB with 1,000 streams")


if __name__ == "__main__":
    main()
