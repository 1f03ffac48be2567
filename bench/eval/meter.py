"""The proxy in front of llama-server at which every arm is measured and held to its budget.

A request goes on as it came, with two exceptions. Its token limit is lowered to what is left of the
budget. And a stream is asked for timings on every token, so that a reply which the arm abandons is
paid for too.
"""

import contextlib
import json
import threading
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scripts.localmodel.server import direct

SPENT = {"code": 400, "type": "invalid_request_error", "message": "the task's budget is spent"}
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "n_predict")


@dataclass
class Round:
    request: dict[str, Any]
    reply: dict[str, Any] = field(default_factory=lambda: {"role": "assistant", "content": ""})
    timings: dict[str, float] = field(default_factory=dict)
    seconds: float = 0
    finish: str | None = None
    error: Any = None

    def absorb(self, chunk: dict[str, Any]) -> None:
        """Takes in a piece of a stream, or a whole response."""
        if progress := chunk.get("prompt_progress"):
            # Until the first token, the timings in a chunk are those of the slot's last request.
            read = progress["processed"] - progress["cache"]
            self.timings = {"prompt_n": read, "prompt_ms": progress["time_ms"]}
        else:
            self.timings = chunk.get("timings", self.timings)
        self.error = chunk.get("error", self.error)
        for choice in chunk.get("choices", []):
            self.finish = choice.get("finish_reason") or self.finish
            self.reply = choice.get("message", self.reply)
            delta = choice.get("delta", {})
            for key in ("content", "reasoning_content"):
                if text := delta.get(key):
                    self.reply[key] = self.reply.get(key, "") + text
            for piece in delta.get("tool_calls", []):
                self.absorb_call(piece)

    def absorb_call(self, piece: dict[str, Any]) -> None:
        calls = self.reply.setdefault("tool_calls", [])
        if piece["index"] == len(calls):
            calls.append({"function": {"name": "", "arguments": ""}})
        for key, text in piece["function"].items():
            calls[piece["index"]]["function"][key] += text

    def reported_seconds(self) -> float:
        return (self.timings.get("prompt_ms", 0) + self.timings.get("predicted_ms", 0)) / 1000


@dataclass
class Account:
    """What one arm spends on one task."""

    budget: int
    rounds: list[Round] = field(default_factory=list)

    def total(self, timing: str) -> int:
        return int(sum(each.timings.get(timing, 0) for each in self.rounds))

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.rounds)

    @property
    def left(self) -> int:
        return max(0, self.budget - self.total("predicted_n"))


class Meter(ThreadingHTTPServer):
    """`clock` tells how long the server has worked so far. Without it, its timings are believed."""

    def __init__(self, url: str, clock: Callable[[], float] | None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = url.rstrip("/").removesuffix("/v1")
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.clock = clock
        self.account = Account(0)
        self.generating = threading.Lock()

    def server_is_up(self) -> bool:
        with contextlib.suppress(OSError), direct.open(f"{self.upstream}/health"):
            return True
        return False

    @contextlib.contextmanager
    def charging(self, account: Account) -> Iterator[None]:
        self.account = account
        try:
            yield
        finally:
            self.account = Account(0)
        with self.generating:  # a stream that the arm abandoned may not have ended yet
            pass


def within(request: dict[str, Any], tokens: int) -> dict[str, Any]:
    limits = {key: request[key] for key in TOKEN_LIMITS if request.get(key) is not None}
    lowered = {key: limit if 0 <= limit < tokens else tokens for key, limit in limits.items()}
    return request | (lowered or {"max_tokens": tokens})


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
        with contextlib.suppress(ConnectionError), self.forward(body) as response:
            self.answer(response.status, response.read())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in ("/tokenize", "/detokenize", "/apply-template"):
            self.do_GET(body)
        elif self.path != "/v1/chat/completions":
            self.answer(404, {"error": {"code": 404, "message": "only chat is metered"}})
        else:
            with self.server.generating, contextlib.suppress(ConnectionError):
                self.generate(json.loads(body), self.server.account)

    def generate(self, request: dict[str, Any], account: Account) -> None:
        if not account.left:
            return self.answer(400, {"error": SPENT})
        sent = within(request, account.left)
        if request.get("stream"):
            sent["timings_per_token"] = True
        account.rounds.append(this := Round(request))
        clock = self.server.clock or this.reported_seconds
        start = clock()
        try:
            self.relay(sent, this)
        finally:
            this.seconds = clock() - start

    def relay(self, request: dict[str, Any], this: Round) -> None:
        with self.forward(json.dumps(request).encode()) as response:
            if response.status != 200 or not request.get("stream"):
                this.absorb(json.loads(body := response.read()))
                return self.answer(response.status, body)
            self.begin(200, "text/event-stream")
            for line in response:
                if line.startswith(b"data: {"):
                    this.absorb(json.loads(line.removeprefix(b"data: ")))
                self.wfile.write(line)


@contextlib.contextmanager
def metering(url: str, clock: Callable[[], float] | None = None) -> Iterator[Meter]:
    with Meter(url, clock) as meter:
        threading.Thread(target=meter.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield meter
        finally:
            meter.shutdown()
