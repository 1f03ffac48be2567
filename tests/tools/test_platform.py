"""platform_info and `geselle doctor`. Every backend is configured, so no usual port is probed."""

import os
import re
import shutil
import signal
import socket

import pytest

import support.gateway
from support.model import says
from support.setup import Systemd, free_port
from support.site import Site

KEY = "fake-key-" + "0123456789"


@pytest.fixture
def healthy(gateway):
    return gateway.configure(backends={"local": {"context_tokens": 16384}})


def broken(gateway):
    """The doctor's findings of what is broken, which its exit status must agree with."""
    done = gateway.cli("doctor")
    lines = re.findall(r"^BROKEN (.*)", done.stdout, re.MULTILINE)
    assert (done.returncode, done.stderr) == (1 if lines else 0, "")
    return lines


def restart(gateway):
    """The doctor's last word."""
    return gateway.cli("doctor").stdout.splitlines()[-1].split("restart: ")[1]


def test_platform_info_describes_the_installation(healthy, model):
    text = healthy.ok("platform_info")
    assert f"backend local: up at {model.url}, model scripted, context 16384 tokens" in text
    assert re.search(rf"^root {healthy.root}: [\d.]+\s\w+ free$", text, re.MULTILINE)
    assert re.search(r"host: \d+ cores, load [\d.]+ .* memory [\d.]+\s.B free of", text)
    assert "\n- web: web_fetch\n" in text
    assert "\n- researcher: web_fetch\n" in text
    assert "- terminal" not in text
    assert "edits ~/.config/geselle/config.json" in text
    assert "BROKEN" not in text
    assert len(text) < 2500
    assert not model.requests


def test_platform_info_shows_the_roots_of_the_caller(healthy):
    own = healthy.folder / "own"
    own.mkdir()
    healthy.configure(endpoints={"knowledge": {"roots": [str(own)]}})
    text = healthy.ok("platform_info", endpoint="knowledge")
    assert f"root {own}:" in text
    assert str(healthy.root) not in text


def test_a_hanging_backend_hides_neither_the_others_nor_a_password(healthy):
    healthy.set_secrets(KEY=KEY)
    with Site() as site:
        site.put("/v1/models", site.drip)
        slow = {"url": f"http://me:hunter2@{site.host}/v1", "api_key_secret": "KEY"}
        locked = {"url": f"http://me:hunter2@{site.host}/locked/v1", "api_key_secret": "KEY"}
        site.put("/locked/v1/models", {"error": f"bad key {KEY}"}, status=401)
        healthy.configure(backends={"slow": slow, "locked": locked})
        text = healthy.ok("platform_info")
    assert f"BROKEN: backend slow: no answer from {site.url}/v1 within" in text
    assert "BROKEN: backend locked" in text
    assert "model scripted" in text
    assert "hunter2" not in text and KEY not in text


def test_the_owners_page(healthy):
    article = healthy.put("wiki/Changes.md", "# Changes\n\nAsk on the mailing list first.\n")
    healthy.configure(wiki={"dirs": [str(article.parent)], "platform_article": "changes"})
    assert "Ask on the mailing list first." in healthy.ok("platform_info")
    article.unlink()
    assert "BROKEN: wiki.platform_article" in healthy.ok("platform_info")


def test_doctor_on_a_sound_installation(healthy):
    done = healthy.cli("doctor")
    assert done.returncode == 0, done.stdout
    for topic in ["configuration", "state", "root", "file cage", "backend", "command sandbox"]:
        assert re.search(rf"^ok +{topic}", done.stdout, re.MULTILINE)
    assert "model scripted, context 16384 tokens" in done.stdout
    assert re.search(r"^note +web_search: off; .*searxng_url.*brave_key", done.stdout, re.MULTILINE)
    assert re.search(r"^ok +disk: .* of 5.0.GB, .* free$", done.stdout, re.MULTILINE)
    assert "gateway: not running" in done.stdout and "restart: not needed" in done.stdout
    assert not any(file.is_socket() for file in healthy.state.glob("*"))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"rots": []}, "did you mean 'roots'"),
        ({"roots": ["absent"]}, "absent: No such file or directory; create the folder"),
        ({"endpoints": {"web": {"read_roots": ["config.json"]}}}, "Not a directory"),
        ({"wiki": {"dirs": ["absent"]}}, "wiki ~/.config/geselle/absent"),
        ({"web": {"brave_key_secret": "BRAVE"}}, "geselle secret set BRAVE"),
        ({"telegram": {"token_secret": "BOT", "chat_id": 1}}, "geselle secret set BOT"),
        ({"web": {"allow_hosts": ["wiki.lan", "10.0.0.*"]}}, "entry 2"),
        ({"upstreams": {"notes": {"command": ["/absent"]}}}, "upstream notes: "),
        ({"listeners": {"a": {"address": "127.0.0.1:0", "certificate": "c", "key": "k"}}}, "cert"),
        ({"slaves": {"coder": {"model": "absent"}}}, "backend local for coder: "),
    ],
)
def test_doctor_names_what_is_broken(healthy, keys, expected):
    [line] = broken(healthy.configure(**keys))
    assert expected in line
    assert restart(healthy).startswith("would not help")


def test_doctor_on_a_stopped_backend(healthy, model):
    model.stop()
    [line] = broken(healthy)
    assert "start the model server" in line


def test_doctor_on_an_unusable_state_directory(healthy):
    assert "set state_dir" in broken(healthy.configure(state_dir="config.json/state"))[0]


def test_doctor_asks_a_backend_only_for_the_models_of_its_slaves(healthy):
    with Site() as site:
        site.put("/v1/models", {"data": [{"id": "other"}]})
        healthy.configure(backends={"spare": {"url": site.url + "/v1"}})
        assert not broken(healthy.configure(slaves={"coder": {"model": "scripted"}}))
        [line] = broken(healthy.configure(slaves={"coder": {"backend": "spare"}}))
    assert line.startswith("backend spare for coder: ")


def test_both_name_the_model_that_a_job_would_take(gateway, model):
    def offer(*instances):
        entry = {"key": "scripted", "type": "llm", "loaded_instances": instances}
        model.routes["/api/v1/models"] = {"models": [entry]}

    offer()
    assert "no chat model is loaded" in broken(gateway)[0]
    offer({"id": "scripted", "config": {"context_length": 16384}})
    model.play(says("Done."))
    assert gateway.delegate().state == "done"
    [line] = broken(gateway.configure(backends={"local": {"context_tokens": 32768}}))
    assert "context 16384 tokens, but backends.local.context_tokens says 32768" in line
    offer()
    expected = "model scripted (loads on first use)"
    assert expected in gateway.ok("platform_info")
    assert expected in gateway.cli("doctor").stdout
    gateway.stop()
    assert expected in gateway.cli("doctor").stdout


@pytest.mark.parametrize("running", [False, True])
def test_upstreams_and_modules(healthy, running):
    inner = healthy.folder / "inner.json"
    inner.write_text('{"state_dir": "inner", "limits": {"idle_exit_seconds": 1}}')
    command = [
        str(support.gateway.BINARY),
        "stdio",
        "--config",
        str(inner),
        "--endpoint",
        "delegate",
    ]
    down = f"http://127.0.0.1:{free_port()}/mcp"
    healthy.configure(upstreams={"good": {"command": command}, "down": {"url": down}})
    modules = healthy.config_file.with_name("modules")
    modules.mkdir()
    (modules / "torn.json").write_text('{"tools": ')
    if running:
        healthy.start()
    text = healthy.cli("doctor").stdout
    assert re.search(r"^ok +upstream good: ready, 5 tools$", text, re.MULTILINE)
    assert re.findall(r"^BROKEN (\w+ \w+):", text, re.MULTILINE) == ["module torn", "upstream down"]
    assert "BROKEN: module torn" in healthy.ok("platform_info")
    assert "upstream good: " in healthy.ok("platform_info")


def test_a_taken_port_is_told_from_the_gateways_own(healthy):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        [line] = broken(healthy.configure(listen=address))
        assert line.startswith(f"port {address}: taken by another program")
    assert f"port {address}: free" in healthy.cli("doctor").stdout
    text = healthy.start().cli("doctor").stdout
    assert f"port {address}: the gateway listens" in text and "BROKEN" not in text
    assert f"gateway: process {healthy.process.pid}, serving" in text


def test_a_restart_helps_after_the_address_has_changed(healthy):
    healthy.start().configure(listen=f"127.0.0.1:{free_port()}")
    assert "does not listen there" in broken(healthy)[0]
    assert re.match(rf"would help.*kill {healthy.process.pid}", restart(healthy))
    healthy.stop()
    assert restart(healthy.start()) == "not needed"


def test_a_restart_helps_after_an_upgrade(healthy, monkeypatch):
    old = shutil.copy(support.gateway.BINARY, healthy.folder)
    with monkeypatch.context() as patch:
        patch.setattr(support.gateway, "BINARY", old)
        healthy.start()
    assert restart(healthy) == "not needed"
    os.unlink(old)
    assert restart(healthy).startswith("would help, since the program has changed")


def test_a_restart_helps_a_gateway_that_lacks_a_variable(healthy):
    healthy.configure(web={"brave_key_secret": "BRAVE"}).start()
    assert restart(healthy).startswith("would not help")
    healthy.env["BRAVE"] = KEY
    assert restart(healthy).startswith("would help, since the gateway lacks a variable")


def test_a_restart_helps_a_gateway_that_hangs(healthy):
    healthy.start().process.send_signal(signal.SIGSTOP)
    try:
        done = healthy.cli("doctor")
    finally:
        healthy.process.send_signal(signal.SIGCONT)
    assert done.returncode == 1 and "restart: would help, since the gateway hangs" in done.stdout


def test_the_service_and_lingering(healthy):
    systemd = Systemd(healthy)
    assert "service: not installed" in healthy.cli("doctor").stdout and not systemd.calls()
    assert healthy.cli("service", "install").returncode == 0
    assert not broken(healthy)
    systemd.answer("loginctl", "echo Linger=no")
    systemd.answer("systemctl", "echo failed; exit 3")
    service, lingering = broken(healthy)
    assert "failed" in service and "journalctl" in service
    assert "loginctl enable-linger" in lingering


def test_a_full_budget(healthy):
    healthy.state.mkdir()
    (healthy.state / "large").write_bytes(os.urandom(9_500_000))
    assert not broken(healthy)
    shares = {f"{name}_megabytes": 1 for name in ("undo", "restore", "scratch", "diagnostics")}
    [line] = broken(healthy.configure(storage={"total_megabytes": 10, **shares}))
    assert "raise storage.total_megabytes" in line


def test_a_remote_backend_is_not_asked_under_local_only(healthy):
    with Site() as site:
        site.put("/v1/models", {"data": [{"id": "far"}]})
        healthy.configure(backends={"cloud": {"url": site.url + "/v1", "location": "remote"}})
        assert "model far" in healthy.ok("platform_info")
        site.requests.clear()
        assert "local_only bars it" in healthy.configure(local_only=True).ok("platform_info")
        assert not broken(healthy)
        assert "a local one" in broken(healthy.configure(slaves={"coder": {"backend": "cloud"}}))[0]
        assert not site.requests


def test_no_restart_helps_a_listener_that_cannot_open(healthy):
    listener = {"address": f"127.0.0.1:{free_port()}", "certificate": "absent", "key": "absent"}
    [line] = broken(healthy.start().configure(listeners={"lan": listener}))
    assert line.startswith("certificate of lan") and restart(healthy).startswith("would not help")
