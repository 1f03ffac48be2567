"""A model server on loopback that plays a script and records what it is asked."""

import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Stream:
    """One streamed round.

    A chunk that is a dict goes out as an event and a string as it is. A number waits that many
    seconds and a threading.Event until it is set; both notice a client that hangs up.
    """

    chunks: list = field(default_factory=list)
    done: bool = True

    def after(self, wait):
        return Stream([wait, *self.chunks], self.done)


@dataclass
class Status:
    """A plain JSON response in place of a stream."""

    code: int
    body: object
    headers: dict = field(default_factory=dict)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def usage(prompt, completion):
    return {"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": completion}}


def says(text):
    return Stream([delta(content=text), delta("stop")])


def thinks(text):
    return Stream([delta(reasoning_content=text), delta("stop")])


def calls_all(*pairs, text=None):
    """A round of several calls, each a pair of name and arguments."""
    entries = [
        {"index": i, "id": f"call_{i}", "function": {"name": name, "arguments": json.dumps(args)}}
        for i, (name, args) in enumerate(pairs)
    ]
    return Stream([delta(content=text, tool_calls=entries), delta("tool_calls")])


def calls(tool, /, *, text=None, **arguments):
    return calls_all((tool, arguments), text=text)


def writes(*names):
    """A round that writes each of these files, with its name as its only line."""
    return calls_all(*(("write", {"path": name, "content": f"{name}\n"}) for name in names))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_json(self, reply):
        reply = reply if isinstance(reply, Status) else Status(200, reply)
        body = json.dumps(reply.body).encode()
        self.send_response(reply.code)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_json(self.server.model.routes.get(self.path, Status(404, {"error": "not found"})))

    def do_POST(self):
        model = self.server.model
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.split("?")[0].endswith(("/chat/completions", "/responses", "/messages")):
            return self.do_GET()
        reply = model.next_reply(raw, self.headers)
        try:
            self.stream(reply) if isinstance(reply, Stream) else self.send_json(reply)
        except ConnectionError:
            model.hung_up.set()

    def stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for chunk in [*reply.chunks, "data: [DONE]\n\n" if reply.done else ""]:
            if isinstance(chunk, dict):
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            elif isinstance(chunk, str):
                self.wfile.write(chunk.encode())
            else:
                self.wait(chunk)

    def wait(self, what):
        started = time.monotonic()
        is_event = isinstance(what, threading.Event)
        while not (what.is_set() if is_event else time.monotonic() - started >= what):
            if select.select([self.connection], [], [], 0.01)[0]:
                raise ConnectionResetError


class Model:
    """`routes` answers everything but generation; `script` is played one entry a request."""

    def __init__(self, port=0):
        self.routes = {"/v1/models": {"object": "list", "data": [{"id": "scripted"}]}}
        self.script, self.otherwise = [], Status(400, {"error": {"message": "the script ran out"}})
        self.requests, self.bodies, self.headers = [], [], []
        self.hung_up, self.lock = threading.Event(), threading.Lock()
        self.port, self.server = port, None
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.model, self.port = self, self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        server, self.server = self.server, None
        if server:
            server.shutdown()
            server.server_close()

    def play(self, *replies, then=None):
        """Queues replies; `then` answers all later requests. A callable gets the request."""
        self.script += replies
        self.otherwise = then or self.otherwise
        return self

    def next_reply(self, raw, headers):
        request = json.loads(raw)
        with self.lock:
            reply = self.script.pop(0) if self.script else self.otherwise
            self.bodies.append(raw)
            self.headers.append(headers)
            self.requests.append(request)
        return reply(request) if callable(reply) else reply

    def last_message(self, request=-1):
        return self.requests[request]["messages"][-1]["content"]

    def said(self, request=-1):
        """The text of all messages of a request."""
        return "\n".join(m.get("content") or "" for m in self.requests[request]["messages"])

    def offered(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]
