"""An MCP server of either era and any transport, which misbehaves on request.

Run as a program, it speaks on stdio and takes its options as one JSON argument. It appends all that
it receives to the file that the option `journal` names.
"""

import contextlib
import itertools
import json
import os
import queue
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STATELESS = "2026-07-28"
PREFIX = "io.modelcontextprotocol/"
OBJECT = {"type": "object"}
TOOLS = ["echo", "about", "hang", "steps", "ask", "grow", "touch", "raw", "die", "freeze", "flood"]
QUESTION = {"message": "name?", "requestedSchema": {"type": "object", "properties": {}}}


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def notice(method, **params):
    return json.dumps({"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params})


class Refusal(Exception):
    pass


class Brain:
    """The protocol, less the transport. `send` takes a message's text."""

    def __init__(self, era="handshake", tools=None, page=100, journal=None, **quirks):
        self.era, self.page, self.journal, self.quirks = era, page, journal, quirks
        self.tools = tools or [{"name": name, "inputSchema": OBJECT} for name in TOOLS]
        self.received, self.answers, self.ids = [], {}, itertools.count(1)
        self.broadcast, self.subscribed, self.calls = lambda _: None, set(), 0

    def take(self, line, send):
        message = json.loads(line)
        self.received.append(message)
        if self.journal:
            with open(self.journal, "a") as file:
                print(json.dumps(message | {"pid": os.getpid()}), file=file)
        if "method" not in message:
            self.answers[message["id"]].put(message)
        elif "id" in message:
            self.reply(message, line, send)

    def reply(self, message, line, send):
        head = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            result = self.answer(message["method"], message | {"line": line}, send)
        except Refusal:
            send(json.dumps(head | {"error": {"code": -32601, "message": "no such thing"}}))
            return
        if isinstance(result, str):
            send(f'{json.dumps(head)[:-1]},"result":{result}}}')
        elif result is not None:
            kind = {"resultType": "complete"} if self.era == "stateless" else {}
            send(json.dumps(head | {"result": kind | result}))

    def answer(self, method, message, send):
        params = message.get("params", {})
        changing = {"listChanged": True, "subscribe": True}
        offer = {"capabilities": {"tools": changing, "resources": changing, "logging": {}}}
        if method in self.quirks.get("ignores", []):
            return None
        if method in self.quirks.get("dies_of", []):
            os._exit(9)
        if (self.era == "stateless") != (PREFIX + "protocolVersion" in params.get("_meta", {})):
            raise Refusal
        match method:
            case "initialize":
                return offer | {"protocolVersion": self.quirks.get("version", "2025-06-18")}
            case "server/discover":
                return offer | {"supportedVersions": [STATELESS]}
            case "subscriptions/listen":
                self.subscribed = set(params["notifications"].get("resourceSubscriptions", []))
                self.broadcast = send
                tag = {PREFIX + "subscriptionId": message["id"]}
                send(notice("subscriptions/acknowledged", _meta=tag))
                return None
            case "resources/subscribe":
                self.subscribed.add(params["uri"])
                return {}
            case "ping" | "logging/setLevel":
                return {}
            case "resources/list":
                return {"resources": [{"uri": "note://a", "name": "a"}]}
            case "tools/list":
                start = int(params.get("cursor", 0))
                end = start + self.page
                more = {"nextCursor": str(end)} if end < len(self.tools) else {}
                return {"tools": self.tools[start:end]} | more
            case "tools/call":
                return self.call(params["name"], params, message["line"], send)
        raise Refusal

    def call(self, tool, params, line, send):
        arguments = params.get("arguments", {})
        self.calls += 1
        match tool:
            case "about":
                about = {"pid": os.getpid(), "env": dict(os.environ), "cwd": os.getcwd()}
                return text(json.dumps(about))
            case "hang":
                return None
            case "steps":
                for step in range(1, arguments["count"] + 1):
                    token = params["_meta"]["progressToken"]
                    send(notice("progress", progressToken=token, progress=step))
                    time.sleep(arguments.get("pause", 0))
            case "ask":
                return self.ask(params, send)
            case "grow":
                self.tools.append({"name": "grown", "inputSchema": OBJECT})
                self.broadcast(notice("tools/list_changed"))
            case "touch":
                for uri in self.subscribed:
                    self.broadcast(notice("resources/updated", uri=uri))
            case "raw":
                return arguments["result"] * arguments.get("times", 1)
            case "die":
                print("last words", file=sys.stderr, flush=True)
                os._exit(3)
            case "freeze":
                return os.kill(os.getpid(), signal.SIGSTOP)
            case "flood":
                while True:
                    send(arguments["line"] * 1000)
        return text(line if tool == "echo" else f"{tool} done")

    def ask(self, params, send):
        """Asks once the server has had `after` calls."""
        while self.calls < params["arguments"].get("after", 0):
            time.sleep(0.01)
        question = {"method": "elicitation/create", "params": QUESTION}
        if self.era == "stateless":
            if "inputResponses" in params:
                return text(json.dumps(params["inputResponses"]["q"]))
            return {"resultType": "input_required", "inputRequests": {"q": question}}
        number = next(self.ids)
        self.answers[number] = queue.Queue()
        send(json.dumps({"jsonrpc": "2.0", "id": number} | question))
        answer = self.answers[number].get(timeout=60)
        return text(json.dumps(answer.get("result") or answer["error"]))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def answer(self, status, body="", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body.encode())} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def open_stream(self, headers=None):
        self.send_response(200)
        usual = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()

    def chunk(self, text):
        with contextlib.suppress(OSError):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def event(self, message):
        self.chunk(f"event: message\r\ndata: {message}\r\n\r\n")

    def linger(self):
        """Until the other side hangs up. That is a reset if it has not read all that we sent."""
        self.close_connection = True
        with contextlib.suppress(ConnectionResetError):
            self.rfile.read(1)
        self.server.owner.hang_ups += 1

    def is_turned_away(self):
        owner = self.server.owner
        owner.requests.append((self.command, self.path, self.headers, self.client_address))
        known = self.headers.get("Mcp-Session-Id") in (None, owner.session)
        verdict = owner.gate(self) or (None if known else (404, "no such session"))
        if verdict == "drop":
            self.close_connection = True
        elif verdict:
            self.answer(*verdict)
        return verdict

    def do_GET(self):
        owner = self.server.owner
        if self.is_turned_away():
            return
        self.open_stream()
        owner.brain.broadcast = self.event
        if owner.transport == "sse":
            self.chunk(f"event: endpoint\ndata: {owner.endpoint}\n\n")
        self.linger()

    def do_DELETE(self):
        if not self.is_turned_away():
            self.answer(200)

    def do_POST(self):
        owner, brain = self.server.owner, self.server.owner.brain
        self.line = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.is_turned_away():
            return
        message = json.loads(self.line)
        session = {"Mcp-Session-Id": owner.session} if message.get("method") == "initialize" else {}
        if owner.transport == "sse" and self.path != owner.endpoint:
            self.answer(405)
        elif owner.transport == "sse" or "id" not in message or "method" not in message:
            self.answer(202, "Accepted")
            threading.Thread(target=brain.take, args=(self.line, brain.broadcast)).start()
        elif message["method"].endswith("/list"):
            brain.take(
                self.line, lambda body: self.answer(200, json.dumps(json.loads(body), indent=1))
            )
        else:
            self.open_stream(session)
            sent = []
            brain.take(self.line, lambda body: (sent.append(body), self.event(body)))
            if sent and '"method"' not in sent[-1][:40]:
                self.chunk("")
            else:
                self.linger()


class HttpServer:
    """`gate` sees each request first, and may return a status, body and headers, or "drop"."""

    def __init__(self, transport="http", **options):
        self.brain, self.transport = Brain(**options), transport
        self.session, self.endpoint, self.gate = "first", "/messages?id=1", lambda _: None
        self.requests, self.hang_ups = [], 0
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.owner = self
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.host}/mcp"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class Others:
    """Makes servers for one test, and gives the configuration entry for each."""

    def __init__(self, folder):
        self.journal, self.servers = folder / "journal.jsonl", []

    def entry(self, transport="stdio", **options):
        options["journal"] = str(self.journal)
        if transport == "stdio":
            return {"command": [sys.executable, "-S", __file__, json.dumps(options)]}
        self.servers.append(HttpServer(transport, **options))
        return {"url": self.last.url}

    @property
    def last(self):
        return self.servers[-1]

    def got(self, method):
        """The messages with this method that any of them has received."""
        lines = self.journal.read_text().split("\n")[:-1] if self.journal.exists() else []
        return [message for message in map(json.loads, lines) if message.get("method") == method]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers:
            server.stop()


def serve_stdio(options):
    brain, lock = Brain(**options), threading.Lock()

    def send(message):
        with lock:
            print(options.get("chatter", "") + message, flush=True)

    if options.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    brain.broadcast = send
    send("a banner, which is no JSON")
    for line in sys.stdin:
        if '"tools/call"' in line:
            threading.Thread(target=brain.take, args=(line.strip(), send), daemon=True).start()
        else:
            brain.take(line, send)
    time.sleep(600 if options.get("stubborn") else 0)


if __name__ == "__main__":
    serve_stdio(json.loads(sys.argv[1]))
