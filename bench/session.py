"""A private gateway with one MCP client on stdio, for benchmarks of single tools."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

BUILD = Path(os.environ.get("GESELLE_BUILD", Path(__file__).parents[1] / "build"))
BINARY = BUILD.resolve() / "geselle"


@dataclass
class Session:
    gateway: int  # its process id
    requests: IO[bytes]
    replies: IO[bytes]

    def call(self, tool: str, **arguments: object) -> tuple[str, float]:
        """The text of a call that must succeed, and the milliseconds of its round trip."""
        params = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        started = time.perf_counter()
        self.requests.write(json.dumps(request).encode() + b"\n")
        self.requests.flush()
        line = self.replies.readline()
        elapsed = (time.perf_counter() - started) * 1000
        result = json.loads(line)["result"]
        if result.get("isError"):
            raise RuntimeError(result["content"][0]["text"])
        return result["content"][0]["text"], elapsed

    def resident_mib(self) -> float:
        pages = int(Path(f"/proc/{self.gateway}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 2**20


@contextmanager
def session(folder: Path, endpoint: str = "default", **config: object) -> Iterator[Session]:
    """Runs a gateway whose files are in `folder`; a second one there finds the first's state."""
    file = folder / "config/config.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"listen": "127.0.0.1:0", "state_dir": "../state"} | config))
    pipe = subprocess.PIPE
    with subprocess.Popen([BINARY, "serve", "--config", file], stderr=pipe) as gateway:
        try:
            assert gateway.stderr and any(b"listening" in line for line in gateway.stderr)
            command = [str(BINARY), "stdio", "--config", str(file), "--endpoint", endpoint]
            with subprocess.Popen(command, cwd="/", stdin=pipe, stdout=pipe) as client:
                assert client.stdin and client.stdout
                yield Session(gateway.pid, client.stdin, client.stdout)
        finally:
            gateway.terminate()
