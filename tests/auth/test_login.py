"""The way into the dashboard: the log-in, its cookie, forged requests and the security policy."""

import os
import socket
from urllib.parse import urlsplit

import pytest
from test_access import NOBODY, socket_of

from support.model import says
from support.remote import Entrance, bearer, change_keys, make_token, remote_entrance


@pytest.fixture
def entrance(gateway):
    return remote_entrance(gateway)


def is_let_in(entrance, headers, **options):
    return entrance.fetch("GET", "/", headers, **options).status != 401


def test_a_token_becomes_a_cookie(gateway, entrance):
    token = make_token(gateway, "browser", "--dashboard")
    page = entrance.fetch("GET", "/")
    assert page.status == 401 and "geselle token login" in page.text
    assert entrance.submit("/", token=make_token(gateway, "client")).status == 403
    assert entrance.submit("/", {"Origin": "https://other.test"}, token=token).status == 403

    reply = entrance.submit("/", {"Origin": entrance.site}, token=f" {token}\r\n")
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert (reply.status, reply.headers["Location"]) == (303, "/")
    assert cookie.startswith("__Host-") and token not in cookie
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/"} <= set(attributes)
    assert is_let_in(entrance, {"Cookie": f"theme=dark; {cookie}"})
    assert not is_let_in(entrance, {"Cookie": cookie, "Host": f"localhost:{entrance.port}"})

    second, third = entrance.log_in(token), entrance.log_in(token)
    assert entrance.fetch("POST", "/logout", second).status == 204
    assert not is_let_in(entrance, second) and is_let_in(entrance, third)
    gateway.cli("token", "revoke", "browser")
    assert not is_let_in(entrance, third)


def test_a_link_works_once_and_not_for_long(gateway, entrance):
    def make_link():
        links = gateway.cli("token", "login").stdout.split()
        assert [urlsplit(link).scheme for link in links] == ["http", "https"]
        return links[1].split("link=")[1]

    link = make_link()
    assert link in entrance.fetch("GET", f"/login?link={link}").text
    headers = entrance.log_in(link)
    assert is_let_in(entrance, headers) and entrance.submit("/login", token=link).status == 401
    late = make_link()
    change_keys(gateway, "UPDATE keys SET expires = expires - 601")
    assert entrance.submit("/login", token=late).status == 401 and is_let_in(entrance, headers)
    assert gateway.cli("token", "list").stdout.count("login-") == 1
    change_keys(gateway, "UPDATE keys SET expires = expires - 30 * 86400")
    assert not is_let_in(entrance, headers)
    assert "<b>" not in entrance.fetch("GET", "/login?link=%22%3E%3Cb%3E%ff").text


@pytest.mark.parametrize("logged_in", [False, True])
def test_forged_changes(gateway, logged_in):
    friend = "https://app.test"
    entrance = Entrance(gateway.configure(allowed_origins=[friend]))
    headers = entrance.log_in(make_token(gateway, "t", "--dashboard")) if logged_in else {}
    headers.pop("X-Geselle", None)
    marked = headers | {"X-Geselle": "1"}
    for path in ("/api/jobs", "/logout"):
        assert entrance.fetch("POST", path, headers | {"Origin": entrance.site}).status == 403
        for origin in (friend, "null", f"http://localhost:{entrance.port}", "http://127.0.0.1:1"):
            assert entrance.fetch("POST", path, marked | {"Origin": origin}).status == 403
            assert entrance.fetch("GET", path, marked | {"Origin": origin}).status == 403
        assert entrance.fetch("POST", path, marked | {"Origin": entrance.site}).status != 403


def test_every_page_has_the_policy(gateway, entrance):
    headers = bearer(make_token(gateway, "browser", "--dashboard"))
    for path, shown in [("/", {}), ("/", headers), ("/login", {}), ("/oauth/authorize", {})]:
        reply = entrance.fetch("GET", path, shown)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's socket")
def test_a_cookie_is_no_use_to_another_unix_user(gateway):
    entrance = Entrance(gateway.configure(access={"trust_same_user": False}))
    headers = entrance.log_in(make_token(gateway, "browser", "--dashboard"))
    other = Entrance(gateway, make_socket=lambda: socket_of(NOBODY, socket.AF_INET))
    assert is_let_in(entrance, headers) and not is_let_in(other, headers)


def act(entrance, headers, tool, endpoint=None, **arguments):
    body = {"tool": tool, "arguments": arguments} | ({"endpoint": endpoint} if endpoint else {})
    return entrance.fetch("POST", "/api/call", headers | {"X-Geselle": "1"}, body)


@pytest.mark.parametrize("right", [{"network": True}, {"secrets": ["KEY"]}, {"ssh_hosts": ["*"]}])
def test_only_a_log_in_steers_a_job_with_more_rights(gateway, model, right):
    model.play(says("Done."), says("Done."))
    gateway.set_secrets(KEY="a-secret-value")
    entrance = Entrance(gateway.configure(endpoints={"delegate": right}))
    client = bearer(make_token(gateway, "client", "--endpoint=default,delegate", "--user=ann"))
    ordinary, mighty = (
        entrance.call(client, "delegate_to_slave", path, task=path).job
        for path in ("/mcp", "/mcp/delegate")
    )
    visitors = {
        user: entrance.log_in(make_token(gateway, user, "--dashboard", f"--user={user}"))
        for user in ("owner", "ann", "bob")
    }

    def steers(headers, job):
        record = {"job_id": job, "action": "record", "text": "decision: keep it"}
        return act(entrance, headers, "job_control", **record).status == 200

    for name, headers, expected in [
        ("not logged in", {}, [True, False]),
        ("owner", visitors["owner"], [True, True]),
        ("ann", visitors["ann"], [True, True]),
        ("bob", visitors["bob"], [False, False]),
    ]:
        assert [steers(headers, job) for job in (ordinary, mighty)] == expected, name
        assert (mighty in entrance.fetch("GET", "/api/jobs", headers).text) == (name != "bob")
        counted = 'tool="delegate_to_slave"' in entrance.fetch("GET", "/metrics", headers).text
        assert counted == (name != "bob")


def test_the_dashboard_opens_no_endpoint_beyond_the_token(gateway, model):
    model.play(says("Done."))
    entrance = Entrance(gateway)
    options = ("--dashboard", "--user=ann", "--endpoint=delegate")
    ann = entrance.log_in(make_token(gateway, "ann", *options))
    for headers, endpoint in [(ann, "operator"), (ann, "terminal"), (ann, None), ({}, "terminal")]:
        assert act(entrance, headers, "delegate_to_slave", endpoint, task="x").status >= 400, (
            endpoint
        )
    assert act(entrance, ann, "delegate_to_slave", "delegate", task="x").status == 200
    assert entrance.fetch("GET", "/api/settings", ann).status == 403
