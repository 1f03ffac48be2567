"""Who may test a connection, store a secret and remove a project."""

import json

import pytest

from support.dashboard import Visitor


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("test", {"kind": "backends", "name": "local"}),
        ("secret", {"name": "KEY", "value": "a-long-value"}),
        ("remove-project", {"project": "diary"}),
    ],
)
def test_it_takes_the_owners_log_in(gateway, route, body):
    gateway.set_project("diary", root=str(gateway.root))
    owner, files = Visitor(gateway, "me"), gateway.config_file.parent
    body = body | {"revision": owner.get("settings")["revision"]}
    before = sorted(files.rglob("*"))
    for visitor in [Visitor(gateway), Visitor(gateway, "ann", "--user", "ann")]:
        assert visitor.ask(f"settings/{route}", body)[0] == 403
    assert sorted(files.rglob("*")) == before
    assert owner.ask(f"settings/{route}", {})[0] in (400, 404)
    assert owner.ask(f"settings/{route}", body)[0] == 200


def test_a_secret_is_replaced_only_on_request(gateway):
    gateway.set_secrets(KEY="the-first-value")
    owner, body = Visitor(gateway, "me"), {"name": "KEY", "value": "the-second-value"}
    assert owner.ask("settings/secret", body)[0] == 409
    assert "first" in gateway.config_file.with_name("secrets.json").read_text()
    assert owner.ask("settings/secret", body | {"replace": True})[0] == 200
    assert "-value" not in json.dumps(owner.get("settings"))


def test_only_a_log_in_shows_the_addresses_in_a_prompt(gateway):
    gateway.set_secrets(KEY="a-secret-value")
    prompt = "See https://example.org/?page=two and a-secret-value"
    gateway.configure(slaves={"coder": {"system_prompt": prompt}})
    plain, whole = (
        json.dumps(visitor.get("settings"))
        for visitor in [Visitor(gateway), Visitor(gateway, "me")]
    )
    assert "page=two" in whole and "page=two" not in plain
    assert "a-secret-value" not in plain + whole
