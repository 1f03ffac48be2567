"""The dashboard's door: the log-in, its cookie, forged requests and the security policy."""

import os
import socket
from urllib.parse import urlsplit

import pytest

from support.remote import Door, bearer, change_keys, make_certificate, make_token
from test_access import NOBODY, socket_of


@pytest.fixture
def door(gateway):
    listener = {"address": "127.0.0.1:0"} | make_certificate(gateway.folder)
    gateway.configure(listeners={"safe": listener}, access={"trust_same_user": False})
    return Door(gateway, "safe")


def is_let_in(door, headers, **options):
    return door.fetch("GET", "/", headers, **options).status != 401


def test_a_token_becomes_a_cookie(gateway, door):
    token = make_token(gateway, "browser", "--dashboard")
    page = door.fetch("GET", "/")
    assert page.status == 401 and "geselle token login" in page.text
    assert door.submit("/", token=make_token(gateway, "client")).status == 403
    assert door.submit("/", {"Origin": "https://other.test"}, token=token).status == 403

    reply = door.submit("/", {"Origin": door.site}, token=f" {token}\r\n")
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert (reply.status, reply.headers["Location"]) == (303, "/")
    assert cookie.startswith("__Host-") and token not in cookie
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/"} <= set(attributes)
    assert is_let_in(door, {"Cookie": f"theme=dark; {cookie}"})
    assert not is_let_in(door, {"Cookie": cookie, "Host": f"localhost:{door.port}"})

    second, third = door.log_in(token), door.log_in(token)
    assert door.fetch("POST", "/logout", second).status == 204
    assert not is_let_in(door, second) and is_let_in(door, third)
    gateway.cli("token", "revoke", "browser")
    assert not is_let_in(door, third)


def test_a_link_works_once_and_not_for_long(gateway, door):
    def make_link():
        links = gateway.cli("token", "login").stdout.split()
        assert [urlsplit(link).scheme for link in links] == ["http", "https"]
        return links[1].split("link=")[1]

    link = make_link()
    assert link in door.fetch("GET", f"/login?link={link}").text
    headers = door.log_in(link)
    assert is_let_in(door, headers) and door.submit("/login", token=link).status == 401
    late = make_link()
    change_keys(gateway, "UPDATE keys SET expires = expires - 601")
    assert door.submit("/login", token=late).status == 401 and is_let_in(door, headers)
    assert gateway.cli("token", "list").stdout.count("login-") == 1
    change_keys(gateway, "UPDATE keys SET expires = expires - 30 * 86400")
    assert not is_let_in(door, headers)
    assert "<b>" not in door.fetch("GET", "/login?link=%22%3E%3Cb%3E%ff").text


@pytest.mark.parametrize("logged_in", [False, True])
def test_forged_changes(gateway, logged_in):
    friend = "https://app.test"
    door = Door(gateway.configure(allowed_origins=[friend]))
    headers = door.log_in(make_token(gateway, "t", "--dashboard")) if logged_in else {}
    headers.pop("X-Geselle", None)
    marked = headers | {"X-Geselle": "1"}
    for path in ("/api/jobs", "/logout"):
        assert door.fetch("POST", path, headers | {"Origin": door.site}).status == 403
        for origin in (friend, "null", f"http://localhost:{door.port}", "http://127.0.0.1:1"):
            assert door.fetch("POST", path, marked | {"Origin": origin}).status == 403
            assert door.fetch("GET", path, marked | {"Origin": origin}).status == 403
        assert door.fetch("POST", path, marked | {"Origin": door.site}).status != 403


def test_every_page_has_the_policy(gateway, door):
    headers = bearer(make_token(gateway, "browser", "--dashboard"))
    for path, shown in [("/", {}), ("/", headers), ("/login", {}), ("/oauth/authorize", {})]:
        reply = door.fetch("GET", path, shown)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's socket")
def test_a_cookie_is_no_use_to_another_unix_user(gateway):
    door = Door(gateway.configure(access={"trust_same_user": False}))
    headers = door.log_in(make_token(gateway, "browser", "--dashboard"))
    other = Door(gateway, make_socket=lambda: socket_of(NOBODY, socket.AF_INET))
    assert is_let_in(door, headers) and not is_let_in(other, headers)
