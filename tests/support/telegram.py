"""A stand-in for Telegram's Bot API on loopback, as strict as its documentation."""

import contextlib
import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "123456:stand-in_token"
CHAT = 7_000_000_001


def refusal(code, description, **parameters):
    more = {"parameters": parameters} if parameters else {}
    return {"ok": False, "error_code": code, "description": description} | more


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        params = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.bot.answer(self.path, params)
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.get("error_code", 200))
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())


class Bot:
    """`refusals` answer the next sends; while `down`, every request fails.

    A message that was sent can be read at once, and is confirmed `lag` seconds later.
    """

    def __init__(self):
        self.sent, self.attempts, self.updates, self.refusals = [], [], [], []
        self.down, self.forgetful, self.closed, self.polls = False, False, False, 0
        self.message_ids, self.update_ids = itertools.count(1), itertools.count(500)
        self.changed, self.lag = threading.Condition(), 0
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.bot, self.url = self, f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path, params):
        if self.down:
            return refusal(502, "Bad Gateway")
        if path == f"/bot{TOKEN}/sendMessage":
            return self.take(params)
        if path == f"/bot{TOKEN}/getUpdates":
            return self.poll(params)
        return refusal(401, "Unauthorized")

    def take(self, params):
        self.attempts.append(time.monotonic())
        if self.refusals:
            return self.refusals.pop(0)
        if params["chat_id"] != CHAT:
            return refusal(400, "Bad Request: chat not found")
        if not 0 < len(params["text"].encode("utf-16-le")) // 2 <= 4096:
            return refusal(400, "Bad Request: message is too long")
        message = params | {"message_id": next(self.message_ids), "chat": {"id": CHAT}}
        self.sent.append(message)
        time.sleep(self.lag)
        return {"ok": True, "result": message}

    def poll(self, params):
        """A forgetful one never takes an offset, as if the gateway had died before sending it."""
        with self.changed:
            self.polls += 1
            if not self.forgetful:
                offset = params.get("offset", 0)
                self.updates = [each for each in self.updates if each["update_id"] >= offset]
            self.changed.wait_for(lambda: self.updates or self.closed, params["timeout"])
            return {"ok": True, "result": list(self.updates)}

    def write(self, text, reply_to=None, chat=CHAT):
        """A person writes to the bot."""
        message = {"message_id": next(self.message_ids), "chat": {"id": chat}, "text": text}
        message |= {"reply_to_message": reply_to} if reply_to else {}
        with self.changed:
            self.updates.append({"update_id": next(self.update_ids), "message": message})
            self.changed.notify_all()

    @property
    def texts(self):
        return [message["text"] for message in self.sent]
