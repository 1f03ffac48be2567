"""Tokens: what they open, whose they are, and how they end."""

import re
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from support.gateway import until
from support.model import says
from support.remote import PING, Entrance, bearer, change_keys, make_token, read_to_end
from support.wire import encoded, notification, tool_call

# Each with the option of a token that opens it.
ROUTES = [
    ("POST", "/mcp", "--endpoint=default"),
    ("DELETE", "/mcp/delegate", "--endpoint=delegate"),
    ("GET", "/sse", "--endpoint=default"),
    ("POST", "/sse/delegate", "--endpoint=delegate"),
    ("GET", "/health", None),
    ("GET", "/metrics", "--metrics"),
    ("GET", "/", "--dashboard"),
    ("GET", "/assets/style.css", "--dashboard"),
    ("GET", "/api/jobs", "--dashboard"),
    ("GET", "/api/events", "--dashboard"),
    ("POST", "/api/jobs", "--dashboard"),
    ("POST", "/logout", "--dashboard"),
]
OPEN_ROUTES = [
    ("OPTIONS", "/mcp"),
    ("GET", "/login"),
    ("POST", "/login"),
    ("GET", "/page.css"),
    ("GET", "/.well-known/oauth-protected-resource/mcp"),
    ("GET", "/.well-known/oauth-authorization-server"),
    ("POST", "/oauth/register"),
    ("GET", "/oauth/authorize"),
    ("POST", "/oauth/token"),
]


@pytest.fixture
def entrance(gateway):
    return Entrance(gateway.configure(access={"trust_same_user": False}))


def test_every_route_rejects_each_wrong_credential_and_header(gateway, entrance):
    options = {option for *_, option in ROUTES if option} | {"--endpoint=web"}
    tokens = {option: make_token(gateway, f"t{i}", option) for i, option in enumerate(options)}
    revoked, expired = (make_token(gateway, name, *options) for name in ("revoked", "expired"))
    link = gateway.cli("token", "login").stdout.split("link=")[1].strip()
    cookie = entrance.log_in(tokens["--dashboard"])["Cookie"]
    gateway.cli("token", "revoke", "revoked")
    change_keys(gateway, "UPDATE tokens SET expires = 1 WHERE name = 'expired'")

    for number, (method, path, option) in enumerate(ROUTES):
        token = tokens[option or "--endpoint=web"]

        def status(headers, query="", route=(method, path), source=f"127.0.1.{number + 1}"):
            body = PING if route[0] == "POST" else None
            headers = {"X-Geselle": "1"} | headers
            return entrance.fetch(
                route[0], route[1] + query, headers, body, entrance.connect(source)
            ).status

        assert status(bearer(token)) not in (401, 403, 429), path
        assert status({"authorization": f"bearer  {token} "}) not in (401, 403, 429), path
        for wrong in (token[:-1], revoked, expired, link, cookie.split("=")[1], ""):
            assert status(bearer(wrong)) == 401, (path, wrong)
        for headers in ({}, {"Authorization": f"Basic {token}"}, {"Authorization": token}):
            assert status(headers) == 401, (path, headers)
        assert status({"Cookie": f"{cookie.split('=')[0]}={token}"}) == 401, path
        assert status({}, f"?access_token={token}") == 401, path
        for header in ("Host", "Origin"):
            assert status(bearer(token) | {header: "other.test"}) == 403, (path, header)
        if option:
            assert status(bearer(tokens["--endpoint=web"])) == 403, path
        opens_to_cookie = option in ("--dashboard", "--metrics")
        assert (status({"Cookie": cookie}) == 401) != opens_to_cookie, path

    for method, path in OPEN_ROUTES:
        assert entrance.fetch(method, path).status not in (401, 403), path
        for header in ("Host", "Origin"):
            assert entrance.fetch(method, path, {header: "other.test"}).status == 403, (
                path,
                header,
            )


def test_life_of_a_token(gateway):
    token = make_token(
        gateway, "laptop", "--endpoint", "web, delegate", "--user", "ann", "--days=2"
    )
    entrance = Entrance(gateway)
    assert entrance.ping(bearer(token), "/mcp/delegate") == 200
    refusal = entrance.fetch("POST", "/mcp", bearer(token), PING)
    assert refusal.status == 403 and "web, delegate" in refusal.text
    day = r"\d{4}-\d\d-\d\d +"
    row = rf"laptop +ann +{day * 3}web, delegate\n"
    until(lambda: re.search(row, gateway.cli("token", "list").stdout))

    stored = b"".join(file.read_bytes() for file in gateway.state.glob("access.*"))
    assert b"laptop" in stored and token[4:].encode() not in stored + gateway.log.encode()
    assert stat.S_IMODE((gateway.state / "access.db").stat().st_mode) == 0o600
    gateway.stop()
    entrance = Entrance(gateway)
    assert entrance.ping(bearer(token), "/mcp/delegate") == 200
    assert gateway.cli("token", "revoke", "laptop").returncode == 0
    # A bad token does not fall back on the same-user exemption, but an empty field does.
    assert entrance.ping(bearer(token), "/mcp/delegate") == 401
    assert entrance.ping(bearer("")) == 200


def test_bad_commands_make_no_token(gateway):
    make_token(gateway, "taken")
    for words, complaint in [
        ("create taken", "revoke taken"),
        ("create x --endpoint delgate", "did you mean 'delegate'"),
        ("create x --endpoint terminal", "unknown endpoint"),
        ("create x --endpoint=", "unknown endpoint"),
        ("create x --user Owner", "lower-case"),
        ("create x --days -1", "--days"),
        ("create x --days 0", "--days"),
        ("create a/b", "cannot name a token"),
        ("create", "usage"),
        ("revoke takn", "did you mean 'taken'"),
        ("approve a.test default 123 --endpoint web", "takes no --endpoint"),
    ]:
        refused = gateway.cli("token", *words.split())
        assert refused.returncode and not refused.stdout and complaint in refused.stderr, words
    assert len(gateway.cli("token", "list").stdout.splitlines()) == 2


def test_requests_do_not_read_the_database(gateway, entrance):
    headers = bearer(make_token(gateway, "laptop"))
    assert entrance.ping(headers) == 200
    until(lambda: gateway.cli("token", "list").stdout.count("never") == 1)
    gateway.stop()
    entrance = Entrance(gateway)
    assert entrance.ping(headers) == 200
    with closing(sqlite3.connect(gateway.state / "access.db")) as database, database:
        database.execute("DELETE FROM keys")
    assert entrance.ping(headers) == 200
    change_keys(gateway, "SELECT 1")
    assert entrance.ping(headers) == 401


def open_stream(entrance, headers):
    """A legacy stream, and the address for its POSTs."""
    stream = entrance.open("GET", "/sse", headers)
    stream.readline()
    return stream, stream.readline().decode().split()[1]


def next_message(stream):
    while not (line := stream.readline()).startswith(b"data: {"):
        assert line
    return line


def test_revoking_ends_streams_and_requests_under_way(gateway, entrance):
    gone, kept = (bearer(make_token(gateway, name)) for name in ("gone", "kept"))
    (doomed, address), (lasting, other) = open_stream(entrance, gone), open_stream(entrance, kept)
    with lasting, entrance.connect() as slow:
        body = encoded(tool_call(1, "write", path="late", content="x"))
        head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
        head += f"Authorization: {gone['Authorization']}\r\nExpect: 100-continue\r\n\r\n"
        slow.sendall(head.encode())
        assert b" 100 " in slow.recv(100)
        gateway.cli("token", "revoke", "gone")
        entrance.ping(kept, address)
        assert b"result" not in read_to_end(doomed)
        slow.sendall(body)
        assert b" 401 " in slow.recv(100) and not (gateway.root / "late").exists()
        assert entrance.ping(kept, other) == 202 and b"result" in next_message(lasting)


def test_the_exemption_can_be_turned_off(gateway):
    entrance = Entrance(gateway)
    stream, _ = open_stream(entrance, {})
    gateway.configure(access={"trust_same_user": False})
    assert entrance.ping() == 401
    read_to_end(stream)
    assert entrance.ping(bearer(make_token(gateway, "mine"))) == 200
    assert gateway.cli("call", "ls").returncode == 0


def test_failures_are_limited_and_lock_nobody_out(gateway, entrance):
    token, old = make_token(gateway, "mine", "--dashboard"), make_token(gateway, "old")
    change_keys(gateway, "UPDATE tokens SET expires = 1 WHERE name = 'old'")
    assert [entrance.ping(bearer("wrong")) for _ in range(10)] == [401] * 10
    limited = until(
        lambda: (reply := entrance.fetch("GET", "/health", bearer("wrong"))).status == 429 and reply
    )
    assert limited.headers["Retry-After"] and "failed log-in from 127.0.0.1" in gateway.log
    until(lambda: entrance.submit("/login", token="wrong").status == 429)
    grant = {"grant_type": "refresh_token", "client_id": "x", "refresh_token": "wrong"}
    until(lambda: entrance.submit("/oauth/token", **grant).status == 429)

    assert entrance.fetch("GET", "/health", bearer(token)).status == 200 and entrance.log_in(token)
    assert entrance.ping() == entrance.ping(bearer(old)) == 401
    assert (
        entrance.fetch("GET", "/health", bearer("x"), peer=entrance.connect("127.0.0.2")).status
        == 401
    )


def test_a_users_clients_share_jobs_and_see_nobody_elses(gateway, model):
    model.play(says("Done."))
    ann, phone = (bearer(make_token(gateway, name, "--user=ann")) for name in ("ann", "phone"))
    bob, owner = bearer(make_token(gateway, "bob", "--user=bob")), bearer(make_token(gateway, "o"))
    entrance = Entrance(gateway)
    job = entrance.call(ann, "delegate_to_slave", task="a private matter").job
    assert entrance.call(phone, "job_result", job_id=job).state == "done"
    assert job in entrance.call(phone, "job_result").text
    for other in (bob, owner, {}):
        assert job not in entrance.call(other, "job_result").text
        for tool, arguments in [
            ("job_result", {"job_id": job, "show": "log"}),
            ("job_control", {"job_id": job, "action": "retry"}),
            ("delegate_to_slave", {"task": "go on", "continue_job": job}),
            ("delegate_to_slave", {"task": "then", "after": job}),
        ]:
            refusal = entrance.call(other, tool, **arguments)
            assert refusal.is_error and "private matter" not in refusal.text, tool
    assert job in gateway.cli("jobs").stdout
    assert len(model.requests) == 1


def test_a_session_id_is_no_way_into_another_users_session(gateway, model):
    ann, bob = (bearer(make_token(gateway, name, f"--user={name}")) for name in ("ann", "bob"))
    entrance = Entrance(gateway)
    stream, address = open_stream(entrance, ann)
    ticket = address.split("session_id=")[1]
    with stream, open_stream(entrance, bob | {"Last-Event-ID": ticket})[0] as usurper:
        assert entrance.fetch("POST", address, bob, PING | {"id": "bob"}).status == 202
        assert entrance.fetch("POST", address, ann, PING | {"id": "ann"}).status == 202
        assert entrance.fetch("POST", address, bob, PING | {"id": "last"}).status == 202
        assert b'"bob"' in next_message(usurper) and b'"last"' in next_message(usurper)
        assert b'"ann"' in next_message(stream)

    release = threading.Event()
    model.play(says("Done.").after(release))
    session = {"Mcp-Session-Id": "shared"}
    with entrance.open(
        "POST", "/mcp", ann | session, tool_call(7, "delegate_to_slave", task="x")
    ) as call:
        until(lambda: model.requests)
        entrance.fetch(
            "POST", "/mcp", bob | session, notification("notifications/cancelled", requestId=7)
        )
        entrance.fetch("DELETE", "/mcp", bob | session)
        release.set()
        assert b": done" in call.read()
