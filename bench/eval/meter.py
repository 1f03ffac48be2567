"""The proxy in front of llama-server at which every arm is measured and capped.

It always streams from the server, with timings on every token, so that a reply which the arm or
the cap cuts short is paid for too. A caller that did not ask for a stream gets it reassembled.
"""

import contextlib
import json
import math
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scripts.localmodel.server import direct

SPENT = {"code": 400, "type": "invalid_request_error", "message": "the task's budget is spent"}


@dataclass
class Round:
    request: dict[str, Any]
    reply: dict[str, Any] = field(default_factory=lambda: {"role": "assistant", "content": ""})
    timings: dict[str, float] = field(default_factory=dict)
    usage: Any = None
    finish: str | None = None
    error: Any = None

    def absorb(self, chunk: dict[str, Any]) -> None:
        if progress := chunk.get("prompt_progress"):
            # Until the first token, the timings in a chunk are those of the slot's last request.
            read = progress["processed"] - progress["cache"]
            self.timings = {"prompt_n": read, "prompt_ms": progress["time_ms"]}
        else:
            self.timings = chunk.get("timings", self.timings)
        self.usage = chunk.get("usage", self.usage)
        self.error = chunk.get("error", self.error)
        for choice in chunk.get("choices", []):
            self.finish = choice.get("finish_reason") or self.finish
            for key in ("content", "reasoning_content"):
                if text := choice["delta"].get(key):
                    self.reply[key] = self.reply.get(key, "") + text
            for piece in choice["delta"].get("tool_calls", []):
                self.absorb_call(piece)

    def absorb_call(self, piece: dict[str, Any]) -> None:
        calls = self.reply.setdefault("tool_calls", [])
        if piece["index"] == len(calls):
            function = {"name": "", "arguments": ""}
            calls.append({"id": piece["id"], "type": "function", "function": function})
        for key, text in piece["function"].items():
            calls[piece["index"]]["function"][key] += text

    def completion(self) -> dict[str, Any]:
        choice = {"index": 0, "message": self.reply, "finish_reason": self.finish}
        return {"object": "chat.completion", "choices": [choice], "usage": self.usage}


@dataclass
class Account:
    """What one arm spends on one task."""

    slot: int
    seed: int
    cap_seconds: float
    cap_tokens: float = math.inf
    rounds: list[Round] = field(default_factory=list)

    def total(self, timing: str) -> float:
        return sum(each.timings.get(timing, 0) for each in self.rounds)

    @property
    def seconds(self) -> float:
        return (self.total("prompt_ms") + self.total("predicted_ms")) / 1000

    @property
    def is_spent(self) -> bool:
        # The first prompt counts as a cost but not against the cap, or a task would fail for
        # happening to be the one that fills the cache.
        first = self.rounds[0].timings.get("prompt_ms", 0) / 1000 if self.rounds else 0
        late = self.seconds - first >= self.cap_seconds
        return late or self.total("predicted_n") >= self.cap_tokens


class Meter(ThreadingHTTPServer):
    def __init__(self, url: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = url.rstrip("/").removesuffix("/v1")
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.account = Account(0, 0, 0)
        self.generating = threading.Lock()

    @contextlib.contextmanager
    def charging(self, account: Account) -> Iterator[None]:
        self.account = account
        yield
        with self.generating:  # a stream that the arm abandoned may not have ended yet
            self.account = Account(0, 0, 0)


class Handler(BaseHTTPRequestHandler):
    server: Meter

    def log_message(self, *_: Any) -> None:
        pass

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def answer(self, status: int, body: Any) -> None:
        self.begin(status, "application/json")
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def forward(self, body: bytes | None) -> Any:
        headers = {"Content-Type": "application/json"}
        try:
            return direct.open(
                urllib.request.Request(self.server.upstream + self.path, body, headers)
            )
        except urllib.error.HTTPError as response:
            return response

    def do_GET(self, body: bytes | None = None) -> None:
        with self.forward(body) as response:
            self.answer(response.status, response.read())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in ("/tokenize", "/apply-template"):
            self.do_GET(body)
        elif self.path != "/v1/chat/completions":
            self.answer(404, {"error": {"code": 404, "message": "only chat is metered"}})
        else:
            with self.server.generating, contextlib.suppress(ConnectionError):
                self.generate(json.loads(body), self.server.account)

    def generate(self, request: dict[str, Any], account: Account) -> None:
        if account.is_spent:
            return self.answer(400, {"error": SPENT})
        account.rounds.append(this := Round(request))
        metered = {"stream": True, "timings_per_token": True, "id_slot": account.slot}
        metered["seed"] = 1000 * account.seed + len(account.rounds)
        usage = {} if request.get("stream") else {"stream_options": {"include_usage": True}}
        with self.forward(json.dumps(request | metered | usage).encode()) as response:
            if response.status != 200:
                this.absorb(refusal := json.load(response))
                return self.answer(response.status, refusal)
            if request.get("stream"):
                self.begin(200, "text/event-stream")
                for line in metered_lines(response, account):
                    self.wfile.write(line)
                return
            for _ in metered_lines(response, account):
                pass
        if this.error:
            return self.answer(this.error.get("code", 500), {"error": this.error})
        self.answer(200, this.completion())


def metered_lines(response: Any, account: Account) -> Iterator[bytes]:
    """The lines of an event stream, booked to the account's last round and ended at the cap."""
    this = account.rounds[-1]
    for line in response:
        if line.startswith(b"data: {"):
            this.absorb(json.loads(line.removeprefix(b"data: ")))
        yield line
        if line == b"\n" and account.is_spent and not this.finish:
            this.error = SPENT
            yield f"data: {json.dumps({'error': SPENT})}\n\n".encode()
            return


@contextlib.contextmanager
def metering(url: str) -> Iterator[Meter]:
    with Meter(url) as meter:
        threading.Thread(target=meter.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield meter
        finally:
            meter.shutdown()
