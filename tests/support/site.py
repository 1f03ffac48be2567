"""A web server on loopback that serves what it is given and records what it is asked."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site, parts = self.server.site, urlsplit(self.path)
        self.query = parse_qs(parts.query)
        site.requests.append(self)
        status, headers, body = site.pages.get(parts.path, (404, {}, b""))
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body() if callable(body) else [body]:
                self.wfile.write(chunk)


class Site:
    def __init__(self):
        self.pages, self.requests, self.closing = {}, [], threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.site, self.port = self, self.server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def put(self, path, body, kind="text/html", status=200, **headers):
        """Serves text, bytes, a dict as JSON, or the chunks of a callable; returns the address."""
        if isinstance(body, dict):
            body, kind = json.dumps(body), "application/json"
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Content-Type": kind} if kind else {}
        self.pages[path] = status, headers, body.encode() if isinstance(body, str) else body
        return self.url + path

    def redirect(self, path, location):
        return self.put(path, "", status=302, Location=location)

    def drip(self):
        """A body that never ends."""
        while not self.closing.wait(0.05):
            yield b" "
