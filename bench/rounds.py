"""The gateway's own time per model round, storing included, from round 1 to 100.

A model that answers at once reads a new file each round. Timed is the gap from its reply until the
whole of the next request has arrived: decoding, the tool call, two commits and the new request.
"""

import argparse
import json
import socket
import statistics
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import ClassVar

from .session import session

ROUNDS = 100


def reply(number: int, request_bytes: int) -> bytes:
    function = {"name": "cat", "arguments": json.dumps({"path": f"file{number}.py"})}
    call = {"index": 0, "id": f"call_{number}", "function": function}
    calls = [call] if number < ROUNDS else []
    delta = {"content": f"Now file {number}." if calls else "All read.", "tool_calls": calls}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": request_bytes // 3, "completion_tokens": 20}
    return f"data: {json.dumps({'choices': [choice], 'usage': usage})}\n\ndata: [DONE]\n\n".encode()


def clocks(process: int) -> tuple[float, float]:
    """The time, and the processor time of all threads of `process`, in milliseconds."""
    cpu_clock = ~process << 3 | 2  # as clock_getcpuclockid() makes it
    return time.perf_counter() * 1000, time.clock_gettime(cpu_clock) * 1000


class Model(BaseHTTPRequestHandler):
    gateway = 0  # its process id
    replied: tuple[float, float] | None = None
    gaps: ClassVar[list[tuple[float, float]]] = []

    def log_message(self, format: str, *args: object) -> None:
        pass

    def send(self, status: int, kind: str, body: bytes) -> None:
        head = f"HTTP/1.0 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.wfile.write(head.encode() + body)

    def do_GET(self) -> None:
        status = 200 if self.path == "/v1/models" else 404
        self.send(status, "application/json", b'{"data": [{"id": "instant"}]}')

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if Model.replied:
            wall, cpu = clocks(Model.gateway)
            Model.gaps.append((wall - Model.replied[0], cpu - Model.replied[1]))
        body = reply(len(Model.gaps), len(request))
        Model.replied = clocks(Model.gateway)
        self.send(200, "text/event-stream", body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10)
    parser.add_argument("--file-bytes", type=int, default=1000)
    options = parser.parse_args()
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    jobs = []
    with tempfile.TemporaryDirectory(prefix="geselle-") as name:
        root = Path(name, "work")
        root.mkdir()
        for number in range(ROUNDS):
            line = f"total_{number} = price * count  # a line of code\n"
            (root / f"file{number}.py").write_text(line * (options.file_bytes // len(line)))
        url = f"http://127.0.0.1:{server.server_port}/v1"
        with session(
            Path(name),
            roots=[str(root)],
            backends={"local": {"url": url, "context_tokens": 1000000}},
            slaves={"coder": {"max_calls": 2 * ROUNDS, "max_calls_per_tool": 2 * ROUNDS}},
            limits={"max_rounds": 2 * ROUNDS},
        ) as gateway:
            Model.gateway = gateway.gateway
            for job in range(options.jobs):
                Model.replied, Model.gaps = None, []
                gateway.call("delegate_to_slave", task=f"Read all files ({job}).", wait_seconds=600)
                assert len(Model.gaps) == ROUNDS
                jobs.append(Model.gaps)
    print("| Rounds | Median ms | Of that, on the processor |\n| --- | --- | --- |")
    for first in 0, ROUNDS // 2 - 5, ROUNDS - 10:
        gaps = [gap for job in jobs for gap in job[first : first + 10]]
        wall, cpu = (statistics.median(column) for column in zip(*gaps, strict=True))
        print(f"| {first + 1} to {first + 10} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()
