"""An OAuth authorisation server that guards one upstream, and the owner who logs in to it."""

import base64
import hashlib
import http.client
import itertools
import json
import re
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.gateway import BINARY
from support.other_server import Handler

METADATA = "/.well-known/oauth-authorization-server"


class Documents(Handler):
    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        url, body = urlsplit(self.path), self.rfile.read(length).decode()
        self.server.owner.requests.append((url.path, body, self.headers))
        page = self.server.owner.pages.get(url.path, (404, {}))
        status, content, *more = page(url.query or body) if callable(page) else page
        self.answer(status, content if isinstance(content, str) else json.dumps(content), *more)

    do_POST = do_GET


class Publisher:
    """Serves `pages`: by path, a status, a body and perhaps headers, or a function for those."""

    def __init__(self, certificate=None, key=None):
        self.pages, self.requests = {}, []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Documents)
        self.server.owner, self.port = self, self.server.server_port
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def got(self, path):
        return [body for asked, body, _ in self.requests if asked == path]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Authority(Publisher):
    """Its refresh tokens are good once. `valid` holds the access tokens that are good now."""

    def __init__(self, upstream):
        super().__init__()
        self.numbers, self.valid, self.refresh_token = itertools.count(1), set(), None
        self.asked, self.lifetime = {}, 3600
        self.resource = {"resource": upstream.url, "authorization_servers": [self.url]}
        self.metadata = {"issuer": self.url, "code_challenge_methods_supported": ["S256"]}
        self.pages = {"/resource": (200, self.resource), METADATA: (200, self.metadata)}
        for name in ["registration", "authorization", "token", "revocation"]:
            self.metadata[f"{name}_endpoint"] = f"{self.url}/{name}"
            self.pages[f"/{name}"] = getattr(self, name)
        upstream.gate = self.guard

    def guard(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        challenge = f'Bearer realm="a, scope=\\"no\\"", resource_metadata="{self.url}/resource"'
        if token not in self.valid:
            return 401, f"bad token {token}", {"WWW-Authenticate": f"{challenge}, scope=read"}
        return None

    def registration(self, _):
        return 201, {"client_id": "registered"}

    def authorization(self, query):
        self.asked = dict(parse_qsl(query))
        answer = urlencode({"code": "a code&more", "state": self.asked["state"]})
        return 302, "", {"Location": f"{self.asked['redirect_uri']}?{answer}"}

    def is_granted(self, form):
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == self.refresh_token
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        expected = ("a code&more", self.asked["code_challenge"], self.asked["redirect_uri"])
        return (form["code"], proof, form["redirect_uri"]) == expected

    def token(self, body):
        form = dict(parse_qsl(body))
        if not self.is_granted(form) or form["resource"] != self.resource["resource"]:
            return 400, {"error": "invalid_grant"}
        number = next(self.numbers)
        self.valid, self.refresh_token = {f"access/token-{number}"}, f"refresh-token-{number}"
        tokens = {"access_token": min(self.valid), "refresh_token": self.refresh_token}
        return 200, tokens | {"token_type": "Bearer", "expires_in": self.lifetime}

    def revocation(self, body):
        if dict(parse_qsl(body))["token"] == self.refresh_token:
            self.valid, self.refresh_token = set(), None
        return 200, ""


def visit(address):
    """The status, and the address that a browser is sent on to."""
    url = urlsplit(address)
    with closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
        connection.request("GET", f"{url.path}?{url.query}")
        response = connection.getresponse()
        return response.status, response.getheader("Location")


class Terminal:
    """A running `geselle login`. Its `address` is None if it ended without showing one."""

    def __init__(self, process):
        self.process = process
        found = (re.match(r"https?://\S+", line) for line in process.stdout)
        self.address = next((match[0] for match in found if match), None)

    def paste(self, line):
        print(line, file=self.process.stdin, flush=True)

    def end(self):
        """The exit status, and all that it has printed since the address."""
        said = self.process.stdout.read() + self.process.stderr.read()
        return self.process.wait(), said


@contextmanager
def begin_login(gateway, *arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [BINARY, "login", *arguments]
    with subprocess.Popen(command, env=gateway.env, cwd=gateway.root, text=True, **pipes) as login:
        try:
            yield Terminal(login)
        finally:
            login.kill()


def log_in(gateway, name="up"):
    """Logs in with a browser on this machine, at a server that asks nothing."""
    gateway.url()
    with begin_login(gateway, name) as terminal:
        if terminal.address:
            visit(visit(terminal.address)[1])
        return terminal.end()
