"""Who may come in over TCP and over the Unix socket."""

import os
import socket
import stat
import subprocess

import pytest

from support.remote import Entrance, bearer, make_token
from support.sshd import Sshd
from support.wire import exchange, post, request

PING = request(1, "ping")
ROUTES = [("POST", "/mcp"), ("POST", "/sse/delegate"), ("GET", "/sse"), ("GET", "/health")]
NOBODY = 65534


def statuses(gateway, headers):
    """The set of statuses over all routes."""
    found = set()
    for method, path in ROUTES:
        response = exchange(gateway, PING if method == "POST" else None, headers, path, method)
        with response, response.socket:
            found.add(response.status)
    return found


def test_host(gateway):
    gateway.configure(allowed_hosts=["Gateway.test", "*.lan:8080"]).start()
    for host in ("localhost:1", "LOCALHOST", "[::1]:3000", "gateway.test:3000", "a.lan:8080"):
        assert statuses(gateway, {"Host": host}) == {200}, host
    for host in ("other.test", "localhost.other.test", "127.0.0.1:1.other.test", "a.lan:1", ""):
        assert statuses(gateway, {"Host": host}) == {403}, host
    assert "allowed_hosts" in post(gateway, PING, {"Host": "other.test"})[1]["error"]["message"]


def test_origin(gateway):
    friend = "https://app.test"
    port = gateway.configure(allowed_origins=[f"{friend}/"]).start().port
    for origin in (f"http://127.0.0.1:{port}", f"http://localhost:{port}", friend):
        assert statuses(gateway, {"Origin": origin}) == {200}, origin
    for origin in ("null", "", "http://localhost:1", f"http://other.test:{port}", f"{friend}.x"):
        assert statuses(gateway, {"Origin": origin}) == {403}, origin
    for origin, shared_with in ((friend, friend), ("https://other.test", None)):
        response = exchange(gateway, None, {"Origin": origin}, method="OPTIONS")
        with response, response.socket:
            assert response.getheader("Access-Control-Allow-Origin") == shared_with


def test_forwarded_requests(gateway):
    for name in ("Forwarded", "x-forwarded-for", "X-Forwarded-Host", "X-Real-IP", "Via"):
        assert statuses(gateway, {name: "192.0.2.1"}) == {401}, name
    assert "proxy" in post(gateway, PING, {"Via": "1.1 x"})[1]["error"]["message"]
    assert statuses(gateway, {"X-Harmless": "192.0.2.1"}) == {200}


def ping_through(command, entrance, headers):
    """By a program that carries the connection on its standard input and output."""
    near, far = socket.socketpair()
    with near, far, subprocess.Popen(command, stdin=far, stdout=far) as tunnel:
        try:
            return entrance.fetch("POST", "/mcp", headers, PING, peer=near)
        finally:
            assert entrance.ping() == 200
            tunnel.terminate()


@pytest.mark.parametrize("program", ["socat", "ssh"])
def test_the_owners_tunnel_needs_a_token(gateway, tmp_path, request, program):
    entrance, token = Entrance(gateway), make_token(gateway, "far")
    target = f"127.0.0.1:{entrance.port}"
    command = ["socat", "STDIO", f"TCP:{target}"]
    if program == "ssh":
        sshd = Sshd(tmp_path / "sshd", os.environ["PATH"])
        request.addfinalizer(sshd.stop)
        command = ["ssh", "-F", "none", "-p", str(sshd.port), "-i", sshd.host["identity_file"]]
        command += ["-o", f'UserKnownHostsFile="{sshd.host["known_hosts_file"]}"']
        command += ["-W", target, "127.0.0.1"]
    refusal = ping_through(command, entrance, {})
    assert refusal.status == 401 and "tunnel" in refusal.text
    assert ping_through(command, entrance, bearer(token)).status == 200


def socket_of(user, family):
    own = os.geteuid()
    os.seteuid(user)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(own)


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's socket")
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_another_users_socket(gateway, host):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if family == socket.AF_INET6 and not has_ipv6():
        pytest.skip("no IPv6")
    gateway.configure(listen=f"[{host}]:0" if ":" in host else f"{host}:0").start()
    for user, status in ((0, b"200"), (NOBODY, b"401")):
        with socket_of(user, family) as peer:
            peer.connect((host, gateway.port))
            peer.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert peer.recv(4096).split()[1] == status


def test_terminal_endpoint_is_for_the_socket_alone(gateway):
    status, body = post(gateway, PING, path="/mcp/terminal")
    assert status == 404 and "default" in body["error"]["message"]
    assert gateway.cli("call", "ls").returncode == 0


def test_state_directory_is_private(gateway):
    gateway.state.mkdir()
    gateway.state.chmod(0o1777)
    shared = gateway.cli("serve")
    assert shared.returncode == 1 and "state_dir" in shared.stderr
    assert stat.S_IMODE(gateway.state.stat().st_mode) == 0o1777
    gateway.state.chmod(0o755)
    assert stat.S_IMODE(gateway.start().state.stat().st_mode) == 0o700
