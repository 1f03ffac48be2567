"""`geselle login`, and the tokens that it leaves with the gateway."""

import base64
import json
import re
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.authority import METADATA, Authority, Publisher, begin_login, log_in, visit
from support.gateway import Gateway
from support.other_server import Others
from support.remote import change_keys, remote_entrance

AGAIN = "log in again: geselle login up"
OWN = "a-sessions-own-token"


@pytest.fixture
def others(gateway):
    with Others(gateway.folder) as made:
        yield made
        gateway.stop()


@pytest.fixture
def authority(request, gateway, others):
    transport, era = getattr(request, "param", ("http", "handshake"))
    gateway.configure(upstreams={"up": others.entry(transport, era=era)})
    with Authority(others.last) as made:
        yield made
        gateway.stop()


def file_of(gateway):
    return gateway.config_file.with_name("logins") / "up.json"


def succeed(gateway):
    status, said = log_in(gateway)
    assert status == 0 and "upstream up: ready, 11 tools" in said, said


def why_unknown(gateway):
    return gateway.rpc("tools/call", {"name": "up__echo"})["error"]["message"]


def refreshes(authority):
    return sum("grant_type=refresh_token" in form for form in authority.got("/token"))


@pytest.mark.parametrize(
    "authority", [("http", "handshake"), ("http", "stateless"), ("sse", "handshake")], indirect=True
)
def test_a_log_in_is_used_refreshed_and_kept(gateway, authority):
    assert "geselle login up" in why_unknown(gateway)
    assert not authority.requests
    succeed(gateway)
    assert authority.asked["scope"] == "read" and authority.asked["client_id"] == "registered"
    assert gateway.ok("up__echo") and refreshes(authority) == 0

    authority.valid.clear()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: gateway.ok("up__echo"), range(8)))
    assert refreshes(authority) == 1

    gateway.stop()
    authority.valid.clear()
    assert gateway.ok("up__echo") and refreshes(authority) == 2


def test_a_token_that_is_due_is_never_shown(gateway, authority, others):
    succeed(gateway)
    gateway.stop()
    login = json.loads(file_of(gateway).read_text())
    file_of(gateway).write_text(json.dumps(login | {"renew_at": 1}))
    others.last.requests.clear()
    assert gateway.ok("up__echo")
    assert {sent[2]["Authorization"] for sent in others.last.requests} == {"Bearer access/token-2"}


def test_tokens_are_kept_like_secrets(gateway, authority, others):
    gateway.configure(read_roots=[str(gateway.folder)])
    succeed(gateway)
    assert stat.S_IMODE(file_of(gateway).stat().st_mode) == 0o600
    assert "token-1" not in gateway.refused("cat", path=str(file_of(gateway)))
    gateway.put("leak.txt", "access/token-1 refresh-token-1")
    assert "[masked:up.token] [masked:up.refresh]" in gateway.ok("cat", path="leak.txt")

    # The very call that refreshes has a server repeat the new token.
    authority.valid.clear()
    result = json.dumps({"content": [{"type": "text", "text": "access/token-2"}]})
    assert gateway.ok("up__raw", result=result.replace("/", "\\/")) == "[masked:up.token]"
    gateway.put("leak.txt", "refresh-token-2")
    assert "[masked:up.refresh]" in gateway.ok("cat", path="leak.txt")

    others.last.gate = lambda asked: (401, asked.headers["Authorization"])
    refusal = gateway.refused("up__echo")
    assert AGAIN in refusal and refreshes(authority) == 2
    assert "token-" not in refusal + gateway.log


def test_a_refused_refresh_says_to_log_in_again(gateway, authority):
    succeed(gateway)
    authority.valid, authority.refresh_token = set(), None
    refusal = gateway.refused("up__echo")
    assert "invalid_grant" in refusal and AGAIN in refusal
    assert AGAIN in gateway.refused("up__echo") and refreshes(authority) == 1
    assert AGAIN in gateway.cli("doctor").stdout
    succeed(gateway)
    assert gateway.ok("up__echo")


@pytest.mark.parametrize("page", [(503, {"error": "busy"}), (403, "<html>"), (200, {})])
def test_an_outage_does_not_cost_the_log_in(gateway, authority, page):
    succeed(gateway)
    authority.valid.clear()
    authority.pages["/token"] = page
    assert "try later" in gateway.refused("up__echo")
    authority.pages["/token"] = authority.token
    assert gateway.ok("up__echo")


def test_the_next_log_in_asks_for_a_missing_scope(gateway, authority, others):
    succeed(gateway)
    challenge = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="write"'}
    others.last.gate = lambda _: (403, "", challenge)
    assert AGAIN in gateway.refused("up__echo") and refreshes(authority) == 0
    others.last.gate = authority.guard
    succeed(gateway)
    assert authority.asked["scope"] == "read write"


def test_the_token_goes_to_no_other_address_and_no_session(gateway, authority, others):
    succeed(gateway)
    gateway.configure(web={"allow_hosts": [others.last.host]})
    session = gateway.ok("session_open", endpoint="team").split()[1]
    add = {"endpoint": "team", "session": session, "action": "add", "name": "up"}
    assert "valid 'token'" in gateway.refused("upstream", url=others.last.url, **add)
    gateway.configure(upstreams={"up": others.entry("http")})
    assert gateway.ok("up__echo")
    assert not any(sent[2]["Authorization"] for sent in others.last.requests)


def test_without_a_browser_the_answer_is_pasted(gateway, authority):
    gateway.url()
    with begin_login(gateway, "up", "--no-browser") as terminal:
        answer = visit(terminal.address)[1]
        forged = answer.replace("state=", "state=x")
        with socket.create_connection(("127.0.0.1", urlsplit(answer).port)):
            assert visit(forged)[0] == 400
            for line in ["nonsense", "http://x/?%zz", forged, f" {answer}\r"]:
                terminal.paste(line)
            status, said = terminal.end()
    assert status == 0 and said.count("not the answer") == 3
    assert gateway.ok("up__echo")


def test_the_browser_is_opened(gateway, authority):
    browser = gateway.folder / "browser"
    script = "import sys, urllib.request as r; r.urlopen(sys.argv[1])"
    browser.write_text(f"#!{sys.executable}\n{script}")
    browser.chmod(0o755)
    gateway.url()
    done = gateway.cli("login", "up", input="", env=gateway.env | {"BROWSER": str(browser)})
    assert done.returncode == 0 and "Logged in" in done.stdout


def test_a_refusal_leaves_the_earlier_log_in(gateway, authority):
    succeed(gateway)
    before = file_of(gateway).read_text()
    with begin_login(gateway, "up") as terminal:
        terminal.paste(visit(terminal.address)[1] + "&error=access_denied%1b[2J")
        status, said = terminal.end()
    assert status == 1 and "access_denied" in said and "\x1b" not in said
    assert file_of(gateway).read_text() == before


def test_an_app_that_the_owner_registered(gateway, authority):
    del authority.metadata["registration_endpoint"]
    assert "oauth.client_id" in log_in(gateway)[1]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        oauth = {"client_id": "my app", "client_secret": "APP", "port": port, "scopes": ["mail"]}
        oauth["parameters"] = {"token_access_type": "offline"}
        gateway.configure(upstreams={"up": {"oauth": oauth}})
        assert "oauth.port" in log_in(gateway)[1]
    assert "geselle secret set APP" in log_in(gateway)[1]
    gateway.set_secrets(APP="app:secret")
    succeed(gateway)
    assert authority.asked["redirect_uri"] == f"http://127.0.0.1:{port}/callback"
    assert (authority.asked["scope"], authority.asked["token_access_type"]) == ("mail", "offline")
    shown = authority.requests[-1][2]["Authorization"].removeprefix("Basic ")
    assert base64.b64decode(shown) == b"my%20app:app%3Asecret"


def test_a_metadata_document_is_used_where_it_is_taken(gateway, authority):
    document = f"https://127.0.0.1:{authority.port}/geselle.json"
    gateway.configure(upstreams={"up": {"oauth": {"client_document": document}}})
    succeed(gateway)
    assert authority.asked["client_id"] == "registered"
    authority.metadata["client_id_metadata_document_supported"] = True
    succeed(gateway)
    assert authority.asked["client_id"] == document and len(authority.got("/registration")) == 1


def test_unfit_servers_get_no_log_in(gateway, authority, others):
    def refusal(document, **changes):
        before = dict(document)
        document.update(changes)
        status, said = log_in(gateway)
        document.update(before)
        assert status == 1 and not file_of(gateway).exists()
        return said

    for resource in [f"{authority.url}/mcp", others.last.url[:-1], f"{others.last.url}/more"]:
        assert "another server" in refusal(authority.resource, resource=resource)
    assert "no authorisation server" in refusal(authority.resource, authorization_servers=[])
    assert "passes itself off" in refusal(authority.metadata, issuer=others.last.url)
    assert "PKCE" in refusal(authority.metadata, code_challenge_methods_supported=["plain"])
    assert "not an http" in refusal(authority.metadata, authorization_endpoint="file:///x")
    assert "no OAuth" in refusal(authority.pages, **{METADATA: (200, "<html>")})
    assert "more than" in refusal(authority.pages, **{METADATA: (200, " " * 300_000)})
    assert "HTTP 403" in refusal(authority.pages, **{"/registration": (403, "")})
    broken = (200, {"access_token": "two\nlines"})
    assert "usable token" in refusal(authority.pages, **{"/token": broken})
    with Publisher() as elsewhere:
        # This spelling leads to loopback without being known as it, like a host name might.
        hidden = f"127.1:{elsewhere.port}/token"
        assert "takes https" in refusal(authority.metadata, token_endpoint=f"http://{hidden}")
        assert "allow_hosts" in refusal(authority.metadata, token_endpoint=f"https://{hidden}")
        moved = (307, "", {"Location": f"{elsewhere.url}/token"})
        assert "HTTP 307" in refusal(authority.pages, **{"/token": moved})
        assert not elsewhere.requests


def test_what_cannot_be_logged_in_to(gateway, others):
    assert "config set" in gateway.cli("login", "up").stderr
    keyed = others.entry("http") | {"plain_headers": {"authorization": "x"}}
    plain = {"url": others.last.url.replace("127.0.0.1", "127.1")}
    gateway.configure(upstreams={"child": others.entry(), "keyed": keyed, "plain": plain})
    causes = {"chidl": "'child'", "child": "command", "keyed": "remove", "plain": "takes https"}
    for name, cause in (causes | {"../up": "cannot name"}).items():
        done = gateway.cli("login", name)
        assert done.returncode == 1 and cause in done.stderr
    assert "local_only" in gateway.configure(local_only=True).cli("login", "plain").stderr
    assert not others.last.requests


def test_logging_out(gateway, authority):
    assert "no log-in" in gateway.cli("login", "--remove", "up").stderr
    succeed(gateway)
    assert "revoked" in gateway.cli("login", "--remove", "up").stdout
    assert not authority.valid and not file_of(gateway).exists()
    assert "must run 'geselle login up'" in why_unknown(gateway)


def test_a_file_that_was_meddled_with(gateway, authority):
    succeed(gateway)
    text = file_of(gateway).read_text()
    gateway.stop()
    file_of(gateway).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert gateway.ok("up__echo")
    file_of(gateway).write_text(text[:-20])
    assert "damaged" in why_unknown(gateway) and gateway.ok("ls")
    file_of(gateway).chmod(0o644)
    gateway.ok("reload_modules")
    assert "chmod 600" in why_unknown(gateway)
    succeed(gateway)


def test_a_sessions_token_is_its_own(gateway, others):
    url = others.entry("http")["url"]
    gateway.set_secrets(MINE="the-owners-secret")
    gateway.configure(web={"allow_hosts": [others.last.host]})
    mine, yours = (gateway.ok("session_open", endpoint="team").split()[1] for _ in range(2))

    def ask(session, action, name="x", **more):
        order = {"session": session, "action": action, "name": name}
        return gateway.call("upstream", endpoint="team", **order | more).text

    def guard(asked):
        shown = asked.headers["X-Api-Key"] or asked.headers["Authorization"]
        return shown not in (OWN, f"Bearer {OWN}") and (401, f"bad key {shown}")

    others.last.gate = guard
    assert "added x" in ask(mine, "add", url=url, token=OWN)
    assert "added y" in ask(mine, "add", "y", url=url, token=OWN, token_header="X-Api-Key")
    assert "tools/call" in ask(mine, "call", tool="echo")
    assert "no connection 'x'" in ask(yours, "call", tool="echo")
    assert "valid 'token'" in ask(yours, "add", url=url)
    assert "bad key Bearer [masked:x.token]" in ask(yours, "add", url=url, token="wrong-token")
    assert "secret 'MINE'" in ask(yours, "add", url=url, token="the-owners-secret")
    assert "line end" in ask(yours, "add", url=url, token="a\r\nHost: b")
    assert "cannot carry" in ask(yours, "add", url=url, token=OWN, token_header="HOST")
    assert "unencrypted" in ask(yours, "add", url=url.replace("127.0.0.1", "127.1"), token=OWN)
    gateway.stop()
    for file in [gateway.log_file, *gateway.state.rglob("*"), *gateway.home.rglob("*")]:
        if file.is_file() and file != others.journal:
            assert not re.search(f"{OWN}|wrong-token".encode(), file.read_bytes()), file


@pytest.fixture
def far(gateway, model):
    other = Gateway(gateway.folder / "far", model.url)
    yield other
    gateway.stop()
    other.stop()


def test_another_gateway_over_tls(gateway, far):
    entrance = remote_entrance(far)
    gateway.configure(upstreams={"far": {"url": f"{entrance.site}/mcp"}})
    assert "certificate" in gateway.cli("login", "far").stderr
    gateway.env["SSL_CERT_FILE"] = entrance.certificate
    gateway.url()
    with begin_login(gateway, "far") as terminal:
        path = terminal.address.removeprefix(entrance.site)
        far.cli(
            *re.search(r"geselle (token approve [^<]+)", entrance.fetch("GET", path).text)[
                1
            ].split()
        )
        answer = entrance.fetch("GET", path).headers["Location"]
        assert dict(parse_qsl(urlsplit(answer).query))["iss"] == entrance.site
        assert visit(answer)[0] == 200
        status, said = terminal.end()
    assert status == 0 and "upstream far: ready" in said
    assert gateway.ok("far__rechnen", expression="6*7").startswith("42")
    change_keys(far, "UPDATE keys SET expires = expires - 3601")
    assert gateway.ok("far__rechnen", expression="6*8").startswith("48")
    far.cli("token", "revoke", far.cli("token", "list").stdout.splitlines()[1].split()[0])
    assert "log in again: geselle login far" in gateway.refused("far__rechnen", expression="1")
