"""Several listeners, TLS, callers off loopback, and how connections are shared out."""

import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from support.gateway import until
from support.remote import PING, Entrance, bearer, make_certificate, make_token, read_to_end

ANYWHERE = {"address": "127.0.0.1:0"}
FAR = "192.0.2.1"  # exists only in the network that a test makes


def refuses_connections(entrance):
    try:
        entrance.connect().close()
    except ConnectionError:
        return True
    return False


def test_tls_and_renewal(gateway):
    files = make_certificate(gateway.folder)
    entrance = Entrance(gateway.configure(listeners={"safe": ANYWHERE | files}), "safe")
    assert entrance.ping({"Origin": entrance.site}) == 200
    assert entrance.ping({"Origin": entrance.site.replace("https", "http")}) == 403
    assert not entrance.call({}, "write", path="large", content="x" * 2_000_000).is_error
    assert [entrance.ping({"X-Long": "x" * size}) for size in (20_000, 30_000)] == [200, 431]
    earlier = entrance.connect()

    renewed = make_certificate(gateway.folder, "renewed")
    entrance.certificate = Path(files["certificate"]).rename(gateway.folder / "old.crt")
    Path(files["certificate"]).write_bytes(Path(renewed["certificate"]).read_bytes())
    until(lambda: "do not belong together" in gateway.log)
    assert entrance.ping() == 200
    Path(renewed["key"]).rename(files["key"])
    until(lambda: "has a new certificate" in gateway.log)
    with pytest.raises(ssl.SSLCertVerificationError):
        entrance.ping()
    entrance.certificate = renewed["certificate"]
    assert entrance.ping() == entrance.fetch("POST", "/mcp", body=PING, peer=earlier).status == 200


def test_pem_files_as_people_save_them(gateway):
    files = make_certificate(gateway.folder)
    both = gateway.folder / "both"
    text = "".join(Path(file).read_text() for file in files.values())
    both.write_text(f"subject=CN = tls\n{text}", "utf-8-sig", newline="\r\n")
    gateway.configure(listeners={"safe": ANYWHERE | {"certificate": str(both), "key": str(both)}})
    entrance = Entrance(gateway, "safe")
    entrance.certificate = files["certificate"]
    assert entrance.ping() == 200
    gateway.stop()

    locked = ["openssl", "pkey", "-in", files["key"], "-aes256", "-passout", "pass:words"]
    locked_key = subprocess.run(locked, check=True, capture_output=True).stdout
    for content, complaint in [
        (text.encode("utf-16"), "UTF-16"),
        (Path(files["certificate"]).read_bytes() + locked_key, "passphrase"),
        (b"", "PEM"),
    ]:
        both.write_bytes(content)
        refused = gateway.cli("serve")
        assert refused.returncode == 1 and complaint in refused.stderr, refused.stderr
    both.unlink()
    assert f"listener 'safe': cannot read the certificate '{both}'" in gateway.cli("serve").stderr


def test_the_key_is_closed_to_tools(gateway):
    files = make_certificate(gateway.root)
    gateway.configure(listeners={"safe": ANYWHERE | files})
    assert "closed" in gateway.refused("cat", path=files["key"])
    found = gateway.ok("grep", pattern="BEGIN")
    assert "CERTIFICATE" in found and "PRIVATE" not in found


def test_unsafe_and_wrong_listeners_are_refused(gateway):
    for listener, complaint in [
        ({"address": f"{FAR}:3443"}, "plain_http"),
        ({"address": "[::]:3443"}, "plain_http"),
        ({"address": "example.test:80"}, "IP address"),
        (ANYWHERE | {"key": "k"}, "both"),
        (ANYWHERE | {"url": "https://a.test/mcp"}, "no path"),
        (ANYWHERE | {"endpoint": "delgate"}, "did you mean 'delegate'"),
    ]:
        gateway.config.pop("listeners", None)
        refused = gateway.configure(listeners={"x": listener}).cli("serve")
        assert refused.returncode == 1 and complaint in refused.stderr, refused.stderr


def test_a_listener_tied_to_an_endpoint(gateway):
    gateway.configure(listeners={"one": ANYWHERE | {"endpoint": "delegate"}})
    entrance, everything = Entrance(gateway, "one"), ("--endpoint=default,delegate", "--dashboard")
    headers = bearer(make_token(gateway, "all", *everything))
    for path in ("/mcp", "/mcp/delegate"):
        listing = entrance.fetch("POST", path, headers, PING | {"method": "tools/list"}).text
        assert '"job_result"' in listing and '"cat"' not in listing
    assert entrance.ping(headers, "/mcp/default") == entrance.ping(headers, "/sse/default") == 404
    assert {
        entrance.fetch("GET", path, headers).status for path in ("/", "/metrics", "/login")
    } == {404}
    assert entrance.ping(bearer(make_token(gateway, "other"))) == 403


def test_behind_a_proxy(gateway):
    gateway.configure(listeners={"proxied": ANYWHERE | {"url": "https://Gateway.test:443/"}})
    entrance, headers = Entrance(gateway, "proxied"), bearer(make_token(gateway, "mine"))
    public = {"Host": "gateway.test", "Origin": "https://gateway.test", "Via": "1.1 proxy"}
    assert entrance.ping(headers | public) == entrance.ping(headers) == 200
    assert entrance.ping(public) == entrance.ping() == 401
    assert Entrance(gateway).ping(headers | public) == 403


def test_listeners_follow_the_configuration(gateway):
    gateway.start()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        gateway.configure(listeners={"late": {"address": f"127.0.0.1:{taken.getsockname()[1]}"}})
        until(lambda: "listener 'late': cannot listen" in gateway.log)
    entrance = Entrance(gateway, "late")
    stream = entrance.open("GET", "/sse")
    assert stream.status == 200 and gateway.log.count("cannot listen") == 1
    gateway.configure(listeners=None)
    read_to_end(stream)
    until(lambda: refuses_connections(entrance))
    assert Entrance(gateway).ping() == 200


def start_in_own_network(gateway):
    """Starts the gateway where FAR is an address, and returns what makes sockets there."""
    script = f'ip link set lo up && ip address add {FAR}/32 dev lo && exec "$@"'
    gateway.env["PATH"] += ":/usr/sbin:/sbin"
    gateway.start(wrapper=["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh"])
    ours, theirs = socket.socketpair()
    maker = (
        "from socket import *; many = [socket() for _ in range(20)];"
        "send_fds(socket(fileno=0), [b'.'], [one.fileno() for one in many])"
    )
    enter = ["nsenter", f"--target={gateway.process.pid}", "-U", "-n", "--preserve-credentials"]
    with ours, theirs:
        subprocess.run([*enter, sys.executable, "-c", maker], stdin=theirs, check=True)
        return [socket.socket(fileno=fd) for fd in socket.recv_fds(ours, 1, 20)[1]].pop


def test_off_loopback(gateway):
    listeners = {
        "safe": {"address": "0.0.0.0:3000"} | make_certificate(gateway.folder),
        "vpn": {"address": f"{FAR}:3001", "plain_http": True},
        "down": {"address": "192.0.2.2:3001", "plain_http": True},
    }
    headers = bearer(make_token(gateway, "far"))
    sockets = start_in_own_network(gateway.configure(listen="127.0.0.1:3000", listeners=listeners))
    for name in ("safe", "vpn"):
        entrance = Entrance(gateway, name, FAR, sockets)
        assert (entrance.ping(), entrance.ping(headers)) == (401, 200), name
        assert entrance.ping(headers | {"Host": "192.0.2.9"}) == 403
        metadata = entrance.fetch("GET", "/.well-known/oauth-authorization-server")
        assert metadata.status == (200 if name == "safe" else 404)
    assert Entrance(gateway, make_socket=sockets).ping() == 200
    assert "192.0.2.2:3001, once an interface has that address" in gateway.log

    gateway.stop()
    sockets = start_in_own_network(gateway.configure(listen="0.0.0.0:3000", listeners=None))
    for method, path in (("POST", "/mcp"), ("GET", "/"), ("GET", "/login")):
        refusal = Entrance(gateway, None, FAR, sockets).fetch(method, path, headers)
        assert refusal.status == 401 and "plain_http" in refusal.text
    assert Entrance(gateway, make_socket=sockets).ping(headers) == 200


def is_closed(peer):
    with suppress(ConnectionError):
        return peer.recv(1) == b""
    return True


def test_strangers_starve_nobody(gateway):
    entrance = Entrance(gateway.configure(access={"max_connections": 8}))
    with ExitStack() as held:
        stream = held.enter_context(entrance.open("GET", "/sse"))
        hesitant = held.enter_context(entrance.connect())
        crowd = [held.enter_context(entrance.connect("127.0.0.2")) for _ in range(30)]
        crowd[-1].sendall(b"POST /mcp HTTP/1.1\r\nHo")
        assert all(is_closed(peer) for peer in crowd[:27])
        assert (
            entrance.ping()
            == entrance.fetch("POST", "/mcp", body=PING, peer=hesitant).status
            == 200
        )
        stream.readline()
        assert entrance.ping(path=stream.readline().decode().split()[1]) == 202
    assert entrance.fetch("POST", "/oauth/register", body=b" " * 20000).status == 413


def test_one_user_does_not_starve_another(gateway):
    ann, bob = (bearer(make_token(gateway, name, f"--user={name}")) for name in ("ann", "bob"))
    entrance = Entrance(gateway.configure(access={"max_connections": 4}))
    with ExitStack() as held:
        slow = held.enter_context(entrance.connect())
        head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue"
        slow.sendall(f"{head}\r\nAuthorization: {ann['Authorization']}\r\n\r\n".encode())
        assert b" 100 " in slow.recv(100)
        streams = [held.enter_context(entrance.open("GET", "/sse", ann)) for _ in range(4)]
        assert is_closed(slow) and {stream.status for stream in streams} == {200}
        refusal = entrance.fetch("POST", "/mcp", ann, PING)
        assert refusal.status == 503 and "max_connections" in refusal.text
        assert entrance.ping(bob) == 200
        read_to_end(streams[0])


def test_more_streams_than_the_usual_descriptors(gateway):
    entrance = Entrance(gateway.start(wrapper=["prlimit", "--nofile=128:4096"]))
    with ExitStack() as held:
        assert {held.enter_context(entrance.open("GET", "/sse")).status for _ in range(150)} == {
            200
        }
        assert entrance.ping() == 200
