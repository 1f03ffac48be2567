"""MCP's OAuth flow, message by message. tests/clients runs it with the official SDKs."""

import base64
import hashlib
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from support.authority import METADATA, Publisher
from support.remote import PING, Entrance, bearer, change_keys, make_certificate, remote_entrance

CALLBACK = "https://chat.test/callback?tenant=1"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]


class Client:
    def __init__(self, gateway, entrance, redirect=CALLBACK, name="Chat"):
        self.gateway, self.entrance, self.redirect = gateway, entrance, redirect
        self.id = register(entrance, redirect, client_name=name).json["client_id"]

    def authorize(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": self.redirect,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{self.entrance.site}/mcp/delegate",
            "state": "a b&c",
        }
        return self.entrance.fetch("GET", f"/oauth/authorize?{urlencode(query | changes)}")

    def phrase(self, **changes):
        return re.search(r"geselle token approve ([^<]+)", self.authorize(**changes).text)[
            1
        ].split()

    def get_code(self, *options):
        approval = self.gateway.cli("token", "approve", *self.phrase(), *options)
        assert approval.returncode == 0, approval.stderr
        location = self.authorize().headers["Location"]
        answer = dict(parse_qsl(urlsplit(location).query))
        assert location.startswith(self.redirect)
        assert (answer["state"], answer["iss"]) == ("a b&c", self.entrance.site)
        return answer["code"]

    def redeem(self, code, **changes):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        fields |= {"client_id": self.id, "redirect_uri": self.redirect}
        return self.entrance.submit("/oauth/token", **fields | changes)

    def refresh(self, tokens, **changes):
        fields = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.entrance.submit("/oauth/token", **fields | {"client_id": self.id} | changes)

    def ping(self, tokens):
        return self.entrance.ping(bearer(tokens["access_token"]), "/mcp/delegate")


def register(entrance, *redirects, **more):
    return entrance.fetch("POST", "/oauth/register", body={"redirect_uris": redirects} | more)


@pytest.fixture
def entrance(gateway):
    return remote_entrance(gateway)


@pytest.fixture
def client(gateway, entrance):
    return Client(gateway, entrance)


def test_discovery(gateway, entrance):
    challenge = entrance.fetch("POST", "/mcp/web", body=PING).headers["WWW-Authenticate"]
    path = re.fullmatch(f'Bearer resource_metadata="{entrance.site}(.*)"', challenge)[1]
    resource = entrance.fetch("GET", path).json
    assert resource["resource"] == f"{entrance.site}/mcp/web"
    server = entrance.fetch("GET", "/.well-known/oauth-authorization-server").json
    assert resource["authorization_servers"] == [server["issuer"]] == [entrance.site]
    assert server["code_challenge_methods_supported"] == ["S256"]

    assert Entrance(gateway).fetch("GET", path).status == 200
    gateway.configure(access={"trust_same_user": True})
    assert Entrance(gateway).fetch("GET", path).status == 404


def test_nothing_is_given_or_stored_without_approval(gateway, entrance, client):
    host, endpoint, code = client.phrase()
    assert (host, endpoint) == ("chat.test", "delegate")
    for words in (("other.test", endpoint, code), (host, "web", code), (host, endpoint, code[:-1])):
        assert "does not fit" in gateway.cli("token", "approve", *words).stderr
    assert client.authorize().status == 200 and not (gateway.state / "access.changes").exists()

    gateway.cli("token", "approve", host, endpoint, code)
    twin = Client(gateway, entrance, "https://chat.test/elsewhere")
    assert twin.authorize().status == client.authorize(code_challenge="x" * 43).status == 200
    assert client.authorize(resource=f"{entrance.site}/mcp/operator").status == 200
    assert [client.authorize().status for _ in range(2)] == [303, 200]


def test_the_code_is_bound_and_good_once(gateway, entrance, client):
    code = client.get_code("--user=ann", "--name=chat")
    for changes, error in [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_grant"),
        ({"client_id": Client(gateway, entrance, name="Twin").id}, "invalid_grant"),
        ({"redirect_uri": "https://chat.test/elsewhere"}, "invalid_grant"),
        ({"resource": f"{entrance.site}/mcp/operator"}, "invalid_target"),
        ({"resource": "https://other.test/mcp/delegate"}, "invalid_target"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
        ({"grant_type": "refresh_token", "refresh_token": code}, "invalid_grant"),
        ({"client_id": ""}, "invalid_request"),
    ]:
        reply = client.redeem(code, **changes)
        assert (reply.status, reply.json["error"]) == (400, error), changes
    assert client.ping({"access_token": code}) == 401
    reply = client.redeem(code, resource=f"{entrance.site}/mcp/delegate")
    assert reply.headers["Cache-Control"] == "no-store" and client.ping(reply.json) == 200
    assert client.redeem(code).status == 400
    assert re.search(r"chat +ann .* delegate", gateway.cli("token", "list").stdout)
    gateway.cli("token", "revoke", "chat")
    assert (client.ping(reply.json), client.refresh(reply.json).status) == (401, 400)


def test_audience(gateway, entrance, client):
    tokens = client.redeem(client.get_code()).json
    headers = bearer(tokens["access_token"])
    assert entrance.ping(headers, "/mcp/delegate") == 200
    assert entrance.ping(headers) == Entrance(gateway).ping(headers, "/mcp/delegate") == 401
    assert entrance.fetch("GET", "/api/jobs", headers).status == 401
    assert entrance.submit("/login", token=tokens["access_token"]).status == 401
    assert client.ping({"access_token": tokens["refresh_token"]}) == 401
    gateway.configure(access={"oauth": False})
    assert client.ping(tokens) == 401
    assert {client.refresh(tokens).status, client.authorize().status} == {404}


def test_refresh_rotates_and_a_late_replay_revokes(gateway, entrance, client):
    first = client.redeem(client.get_code()).json
    change_keys(gateway, "UPDATE keys SET expires = expires - 3601")
    assert client.ping(first) == 401
    assert client.refresh(first, client_id=Client(gateway, entrance, name="Twin").id).status == 400
    second = client.refresh(first).json
    assert client.refresh(first).status == 400 and client.ping(second) == 200
    change_keys(gateway, "UPDATE keys SET spent = spent - 61 WHERE spent")
    assert client.refresh(first).status == 400
    assert (client.ping(second), client.refresh(second).status) == (401, 400)
    assert "had been used before" in gateway.log


def test_redirect_addresses(gateway, entrance, client):
    for address in [
        "http://chat.test/",
        "http://localhost.other.test/",
        "https://chat.test@other.test/",
        "https://chat.test\\.other.test/",
        "https://chat.test/#x",
        "https://chat.test/\nhttps://other.test/",
        "https://$(id).test/",
        "javascript:1",
        "https://chat.test/" + "x" * 2000,
    ]:
        assert register(entrance, CALLBACK, address).status == 400, address
    assert (
        register(entrance).status
        == entrance.fetch("POST", "/oauth/register", body=b"[").status
        == 400
    )
    for changes in [
        {"redirect_uri": "https://other.test/"},
        {"redirect_uri": "https://chat.test:444/callback?tenant=1"},
        {"client_id": "unknown"},
        {"client_id": ""},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"resource": f"{entrance.site}0/mcp"},
        {"resource": f"{entrance.site}/mcp/a;id"},
    ]:
        reply = client.authorize(**changes)
        assert reply.status == 400 and "Location" not in reply.headers, changes

    native = Client(gateway, entrance, "http://127.0.0.1:1/back", "<script>x</script>")
    native.redirect = "http://127.0.0.1:2/back"
    assert "&lt;script&gt;" in native.authorize().text and native.phrase()[0] == "localhost"
    assert native.ping(native.redeem(native.get_code()).json) == 200


class DescribedClient(Client):
    """Its id is the address of its metadata document."""

    def __init__(self, gateway, entrance, publisher):
        self.gateway, self.entrance, self.redirect = gateway, entrance, CALLBACK
        self.publisher, self.id = publisher, f"{publisher.url}/client.json"
        self.publish()

    def publish(self, **changes):
        document = {"client_id": self.id, "client_name": "<b>Chat", "redirect_uris": [CALLBACK]}
        self.publisher.pages["/client.json"] = (200, document | changes)


@pytest.fixture
def described(gateway):
    files = make_certificate(gateway.folder, "publisher")
    gateway.env["SSL_CERT_FILE"] = files["certificate"]
    with Publisher(**files) as publisher:
        gateway.configure(web={"allow_hosts": [publisher.url]})
        yield DescribedClient(gateway, remote_entrance(gateway), publisher)


def test_a_client_with_a_metadata_document(described):
    server = described.entrance.fetch("GET", METADATA).json
    assert server["client_id_metadata_document_supported"]
    page = described.authorize().text
    assert "&lt;b&gt;Chat" in page and "Described by</dt><dd>127.0.0.1<" in page
    code = described.get_code()
    described.publisher.pages.clear()
    assert described.redeem(code, redirect_uri="https://chat.test/elsewhere").status == 400
    assert described.redeem(code, client_id=f"{described.id}5").status == 400
    tokens = described.refresh(described.redeem(code).json).json
    assert described.ping(tokens) == 200


def test_unfit_metadata_documents(gateway, described):
    for changes, cause in [
        ({"client_id": f"{described.id}5"}, "cannot be used"),
        ({"client_name": "x" * 20_000}, "cannot be used"),
        ({"redirect_uris": ["https://chat.test/other"]}, "not one that the client registered"),
        ({"redirect_uris": 5}, "not one that the client registered"),
        ({"token_endpoint_auth_method": "client_secret_basic"}, "token_endpoint_auth_method"),
    ]:
        described.publish(**changes)
        reply = described.authorize()
        assert reply.status == 400 and cause in reply.text
    described.publish(redirect_uris=["http://chat.test/"])
    assert "must be https" in described.authorize(redirect_uri="http://chat.test/").text
    described.publisher.pages["/client.json"] = (302, "", {"Location": "/moved.json"})
    assert described.authorize().status == 400 and "HTTP 302" in gateway.log
    site = described.publisher.url
    for address in [site, f"{site}/a/../client.json", f"{described.id}#a"]:
        assert "plain https address" in described.authorize(client_id=address).text
    assert {path for path, *_ in described.publisher.requests} == {"/client.json"}


def test_where_and_how_often_documents_are_fetched(gateway, described):
    gateway.configure(web={"allow_hosts": []})
    assert described.authorize().status == 400 and "not allowed" in gateway.log
    gateway.configure(web={"allow_hosts": [described.publisher.url]}, local_only=True)
    assert "local_only" in described.authorize().text
    assert not described.entrance.fetch("GET", METADATA).json[
        "client_id_metadata_document_supported"
    ]
    assert not described.publisher.requests
    gateway.configure(local_only=False)
    statuses = [described.authorize().status for _ in range(20)]
    assert set(statuses) == {200, 429} and len(described.publisher.requests) == statuses.count(200)
