"""Rights where one feature meets another."""

import json

import pytest

from support.gateway import until
from support.other_server import Others
from support.remote import Entrance, bearer, make_token
from support.shell import Master, hold
from support.wire import Streamable, request

STATUS = "curl -s -o /dev/null -w 'status %{http_code}'"


def test_a_caged_command_does_not_pass_for_the_owner(gateway):
    gateway.configure(endpoints={"operator": {"network": True, "secrets": ["TOKEN"]}})
    gateway.set_secrets(TOKEN=make_token(gateway, "own"))
    master, entrance = Master(gateway), Entrance(gateway)
    for path in ("/api/jobs", "/health", "/mcp"):
        assert "status 401" in master.shell(f"{STATUS} {entrance.site}{path}").text
    shown = f'{STATUS} --oauth2-bearer "$TOKEN" {entrance.site}/health'
    assert "status 200" in master.shell(shown, secrets=["TOKEN"]).text

    job = master.shell(f"touch begun; {hold('end')}", wait_seconds=0).job
    until((gateway.root / "begun").exists)
    assert entrance.fetch("GET", "/api/jobs").status == 200
    gateway.put("end", "")
    assert not master.result(job).is_error


def test_a_command_on_the_host_is_the_owner(gateway):
    gateway.configure(endpoints={"operator": {"host": True}})
    assert "status 200" in Master(gateway).shell(f"{STATUS} {gateway.url('/health')}").text


@pytest.mark.parametrize(
    ("starter", "other", "covers"),
    [("web*", "web?", False), ("web?", "web*", True), ("web1", "web?", True), ("w*", "w*", True)],
)
def test_a_job_is_seen_only_with_all_its_ssh_systems(gateway, starter, other, covers):
    tools = {"tools": ["@shell", "@delegation"]}
    gateway.configure(
        endpoints={"one": tools | {"ssh_hosts": [starter]}, "two": tools | {"ssh_hosts": [other]}}
    )
    job = Master(gateway, "one").shell(hold("end"), wait_seconds=0).job
    assert Master(gateway, "two").result(job, 0).is_error != covers
    gateway.put("end", "")
    assert not Master(gateway, "one").result(job).is_error


def test_no_tool_reads_an_ssh_systems_key(gateway):
    key = gateway.put("deploy", "what opens the server")
    assert gateway.ok("cat", path="deploy")
    gateway.configure(shell={"hosts": {"nas": {"identity_file": str(key)}}})
    assert "opens the server" not in gateway.refused("cat", path="deploy")
    assert "opens the server" not in Master(gateway).shell("cat deploy").text


def test_only_the_owner_reloads(gateway):
    entrance = Entrance(gateway)
    ann = entrance.call(bearer(make_token(gateway, "a", "--user", "ann")), "reload_modules")
    assert ann.is_error and str(gateway.config_file) not in ann.text
    assert "reloaded" in entrance.call(bearer(make_token(gateway, "b")), "reload_modules").text


@pytest.mark.parametrize("local_only", [False, True])
def test_a_local_only_project_subscribes_at_no_remote_upstream(gateway, tmp_path, local_only):
    with Others(tmp_path) as others:
        # This machine, by an address that is not loopback's.
        url = others.entry("http")["url"].replace("127.0.0.1", "0.0.0.0")
        gateway.set_project("here", root=str(gateway.root), local_only=local_only)
        with Streamable(gateway.configure(upstreams={"far": {"url": url}}).start()) as client:
            client.greet()
            reply = client.ask(request(1, "resources/subscribe", uri="file:///private/plan"))
        assert ("error" in reply) == local_only, reply


def test_a_call_at_the_terminal_can_have_an_endpoints_rights(gateway):
    gateway.configure(endpoints={"operator": {"secrets": ["WORD"]}}).set_secrets(WORD="open-sesame")
    call = ["call", "shell", json.dumps({"command": "echo $WORD", "secrets": ["WORD"]})]
    assert gateway.cli(*call).returncode == 1
    assert "[masked:WORD]" in gateway.cli(*call, "--endpoint", "operator").stdout
    assert "did you mean 'operator'" in gateway.cli(*call, "--endpoint", "operater").stderr
