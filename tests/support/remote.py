"""Tokens, certificates and listeners, and a bare HTTP client for each."""

import http.client
import json
import re
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing, suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from support.gateway import Result, until
from support.wire import encoded, request, tool_call

PING = request(1, "ping")


def make_token(gateway, name, *options):
    made = gateway.cli("token", "create", name, *options)
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def make_certificate(folder, name="tls"):
    """A self-signed one for loopback, as the keys of a listener."""
    files = {"certificate": str(folder / f"{name}.crt"), "key": str(folder / f"{name}.private")}
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={name}", "-keyout", files["key"]]
    command += ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:192.0.2.1"]
    subprocess.run([*command, "-out", files["certificate"]], check=True, capture_output=True)
    return files


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        events = re.findall(r"^data: (.+)$", self.text, re.MULTILINE)
        return json.loads(events[-1] if events else self.text)


class Entrance:
    """One listener of a gateway; without a name, that of `listen`."""

    def __init__(self, gateway, name=None, host="127.0.0.1", make_socket=socket.socket):
        gateway.url()
        self.host, self.port, self.make_socket = host, gateway.port, make_socket
        self.certificate = None
        if name:
            pattern = rf"listener '{name}' is at \S+:(\d+)"
            self.port = int(until(lambda: re.findall(pattern, gateway.log))[-1])
            self.certificate = gateway.config["listeners"][name].get("certificate")
        self.site = f"http{'s' if self.certificate else ''}://{host}:{self.port}"

    def connect(self, source=None):
        peer = self.make_socket()
        peer.settimeout(30)
        if source:
            peer.bind((source, 0))
        peer.connect((self.host, self.port))
        if not self.certificate:
            return peer
        context = ssl.create_default_context(cafile=self.certificate)
        return context.wrap_socket(peer, server_hostname=self.host)

    def open(self, method, path, headers=None, body=None, peer=None):
        """The unread response."""
        connection = http.client.HTTPConnection(self.host, self.port)
        connection.sock = peer or self.connect()
        connection.request(method, path, encoded(body), {"Connection": "close"} | (headers or {}))
        return connection.getresponse()

    def fetch(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            endless = arguments[0] == "GET" and "event-stream" in str(response.headers)
            text = "" if endless else response.read().decode()
        return Reply(response.status, response.headers, text)

    def ping(self, headers=None, path="/mcp"):
        return self.fetch("POST", path, headers, PING).status

    def submit(self, path, headers=None, **fields):
        form = {"Content-Type": "application/x-www-form-urlencoded"} | (headers or {})
        return self.fetch("POST", path, form, urlencode(fields))

    def call(self, headers, tool, path="/mcp", /, **arguments):
        result = self.fetch("POST", path, headers, tool_call(1, tool, **arguments)).json["result"]
        return Result(result["content"][0]["text"], result["isError"])

    def log_in(self, token):
        """The headers of a browser that has logged in."""
        reply = self.submit("/login", token=token)
        assert reply.status == 303, reply.text
        return {"Cookie": reply.headers["Set-Cookie"].split(";")[0], "X-Geselle": "1"}


def remote_entrance(gateway):
    """A listener with TLS, at which everybody needs a token."""
    listener = {"address": "127.0.0.1:0"} | make_certificate(gateway.folder)
    gateway.configure(listeners={"safe": listener}, access={"trust_same_user": False})
    return Entrance(gateway, "safe")


def change_keys(gateway, statement):
    """Moves the keyring's times, in place of waiting for them."""
    with closing(sqlite3.connect(gateway.state / "access.db")) as database, database:
        database.execute(statement)
    with (gateway.state / "access.changes").open("a") as tally:
        tally.write(".")


def read_to_end(response):
    """What a stream still sends before the gateway breaks it off."""
    with response, suppress(ConnectionError):
        try:
            return response.read()
        except http.client.IncompleteRead as cut:
            return cut.partial
    return b""
