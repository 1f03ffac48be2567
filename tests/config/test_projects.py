"""projects/NAME.json: how a project is chosen, what it may set, and local_only."""

import contextlib
import json
import sqlite3
import threading

import pytest

from support.gateway import Result, until
from support.model import Model, calls, says
from support.shell import Master
from support.site import Site
from support.telegram import CHAT, TOKEN, Bot


def add_project(gateway, name, **keys):
    """A project in the folder `name` of the root, which is returned."""
    folder = gateway.root / name
    folder.mkdir(exist_ok=True)
    save(gateway, f"{folder.name}.json", json.dumps({"root": str(folder)} | keys))
    return folder


def save(gateway, name, text):
    file = gateway.config_file.parent / "projects" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return file


def call_in(gateway, folder, tool, /, **arguments):
    gateway.url()
    done = gateway.cli("call", tool, json.dumps(arguments), cwd=folder)
    return Result(done.stdout + done.stderr, done.returncode != 0)


def tokens(gateway, *words, **options):
    return gateway.cli("config", "get", "limits.max_tokens", *words, **options).stdout


def test_a_project_is_chosen_by_root_or_name(gateway):
    gateway.configure(limits={"max_tokens": 100, "max_rounds": 7})
    app = add_project(gateway, "app", limits={"max_tokens": 200})
    inner = add_project(gateway, "app/inner", limits={"max_tokens": 300})
    for name in ("app/src", "app2"):
        (gateway.root / name).mkdir()
    (gateway.root / "link").symlink_to(app)
    for folder, value in [(".", 100), ("app2", 100), ("app/src", 200), ("link", 200), (inner, 300)]:
        assert tokens(gateway, "--value", cwd=gateway.root / folder) == f"{value}\n"
    assert "= 200 (project" in tokens(gateway, "--project", "app", cwd=inner)
    shown = call_in(gateway, app, "config_get", key="limits").text
    assert "\nproject app\n" in shown and "limits.max_rounds = 7 (central)" in shown
    assert "did you mean 'app'?" in gateway.refused("config_get", endpoint="team", project="apq")


def test_a_job_gets_the_settings_of_its_folder_or_endpoint(gateway, model):
    app = add_project(gateway, "app", slaves={"coder": {"temperature": 0.25, "tools": ["ls"]}})
    gateway.configure(
        slaves={"coder": {"temperature": 1.5}},
        endpoints={"named": {"tools": ["@delegation"], "project": "app"}},
    )
    model.play(then=says("OK"))
    gateway.delegate("elsewhere")
    job = gateway.delegate("by cwd", cwd="app").job
    assert model.offered() == ["ls"]
    gateway.delegate("continued", continue_job=job)
    call_in(gateway, app, "delegate_to_slave", task="by directory")
    gateway.delegate("by name", endpoint="named")
    assert [request["temperature"] for request in model.requests] == [1.5] + [0.25] * 4


def test_a_job_keeps_its_project_over_a_restart(gateway, model):
    add_project(gateway, "app", slaves={"coder": {"temperature": 0.25}})
    model.play(says("never").after(threading.Event()), says("OK"))
    job = gateway.delegate(cwd="app", background=True).job
    until(lambda: model.requests)
    gateway.kill()
    (gateway.config_file.parent / "projects/app.json").unlink()
    assert gateway.call("job_result", job_id=job).state == "done"
    assert [request["temperature"] for request in model.requests] == [0.25, 0.25]


def test_a_stored_source_is_not_held_to_younger_checks(gateway, model):
    model.play(says("never").after(threading.Event()), says("OK"))
    job = gateway.delegate(background=True).job
    until(lambda: model.requests)
    gateway.kill()
    loose = ', "wiki": {"dirs": ["$HOME/wiki", "C:/wiki"]}, "web": {"brave_key_secret": "a key"}'
    loose += ', "slaves": {}, "slaves": {"coder": {"temperature": [0.25, "warm"]}}} // old'
    with contextlib.closing(sqlite3.connect(gateway.state / "jobs.db")) as store, store:
        source = "\ufeff" + gateway.config_file.read_text()[:-1] + loose
        store.execute("UPDATE configs SET source = ?", [source])
    assert gateway.call("job_result", job_id=job).state == "done"
    assert model.requests[1]["temperature"] == 0.25


def test_a_change_goes_to_the_named_file(gateway):
    gateway.configure(limits={"max_tokens": [100, 200]})
    central = gateway.config_file.read_text()
    change = ["config", "set", "--project", "app"]
    assert "by setting its 'root'" in gateway.cli(*change, "limits.max_tokens", "200").stderr
    assert "name is up to" in gateway.cli(*change[:3], "../x", "root", "/x").stderr
    assert gateway.cli(*change, "root", ".").returncode == 0
    head = gateway.ok("config_get", endpoint="team", key="listen").split()[1]
    order = {"key": "limits.max_tokens", "value": 200, "project": "app", "revision": head}
    shown = gateway.ok("config_set", endpoint="team", **order)
    assert "= 200 (project, tunable; alternatives: 100)" in shown
    assert gateway.config_file.read_text() == central
    shown = gateway.cli("config", "set", "limits.max_tokens", "50").stdout
    assert "= 50 (central" in shown and "here 200 holds, from project 'app'" in shown


def test_faults_of_a_project_are_named(gateway):
    add_project(gateway, "app")
    for name, text, words in [
        ("b.json", '{\n"limit": {}}', "line 2: unknown key 'limit'; did you mean 'limits'?"),
        ("b.json", '{"slaves": {"coder": {"tools": ["cta"]}}}', "did you mean 'cat'?"),
        ("b.json", '{\n"listen": "127.0.0.1:0"}', "line 2: 'listen' holds for all projects"),
        ("b.json", '{"endpoints": {}}', "'endpoints' holds for all projects"),
        ("b.json", '{"limits": {"request_bytes": 1000}}', "'limits.request_bytes' holds for all"),
        ("b.json", json.dumps({"root": f"{gateway.root}/app/"}), "also the root of project 'app'"),
        ("b.json", '{"local_only": true}', "would guard nothing"),
        ("b.json", "", "is empty"),
        ("b.json.txt", "{}", "rename it"),
        ("b.JSON", "{}", "rename it"),
    ]:
        file = save(gateway, name, text)
        message = gateway.cli("config", "check").stderr
        assert words in message and str(file) in message
        assert words in gateway.cli("serve").stderr
        file.unlink()
    for dropping in [
        ".#app.json",
        "._app.json",
        "app.json~",
        "#app.json#",
        ".app.json.swp",
        "x.md",
    ]:
        save(gateway, dropping, "\0")
    assert gateway.cli("config", "check").stdout.endswith("is valid\nproject app is valid\n")


def test_no_tool_reaches_what_is_read_beside_the_file(gateway):
    gateway.config_file = gateway.root / "own/geselle.json"
    gateway.config_file.parent.mkdir()
    gateway.configure()
    save(gateway, "x.md", "").with_name("app.json").symlink_to(gateway.put("linked.json", "{}"))
    gateway.start("--config", str(gateway.config_file))
    for path in ["own/projects/new.json", "own/modules/new.json", "linked.json"]:
        assert "belongs to the gateway" in gateway.refused("write", path=path, content="{}")
    gateway.ok("write", path="own/notes.json", content="{}")


@pytest.fixture
def cloud(gateway, model):
    """The first backend, which counts as remote. `private` is local_only, `open` is not."""
    server = Model()
    gateway.config["backends"] = {}
    gateway.configure(
        backends={"cloud": {"url": server.url, "location": "remote"}, "local": {"url": model.url}}
    )
    add_project(gateway, "private", local_only=True)
    add_project(gateway, "open")
    gateway.put("private/diary.md", "# Classified\nthe classified total")
    gateway.put("open/notes.md", "# Notes\nthe published total")
    model.play(then=says("OK"))
    server.play(then=says("OK"))
    yield server
    server.stop()


def test_local_only_work_stays_on_a_local_backend(gateway, model, cloud):
    gateway.configure(endpoints={"pinned": {"tools": ["@delegation"], "roots": ["~/one"]}})
    (gateway.home / "one").symlink_to(gateway.root / "private")
    add_project(gateway, "private/inner", local_only=False)
    first = gateway.delegate("by cwd", cwd="private").job
    results = [
        gateway.delegate("continued", continue_job=first),
        gateway.delegate("after it", cwd="open", after=first),
        gateway.delegate("nested", cwd="private/inner"),
        gateway.delegate("by the only root", endpoint="pinned"),
        call_in(gateway, gateway.root / "private", "delegate_to_slave", task="out", cwd="../open"),
    ]
    assert [result.state for result in results] == ["done"] * 5
    gateway.ok("locate", question="total", path="private", mode="llm-only")
    assert (len(model.requests), cloud.requests) == (7, [])
    assert gateway.delegate("open", cwd="open").state == "done"
    assert len(cloud.requests) == 1


def test_local_only_refuses_a_slave_that_has_no_local_backend(gateway, model, cloud):
    gateway.configure(
        backends={"lan": {"url": "http://models.invalid/v1"}},
        slaves={"coder": {"backend": "cloud"}, "math": {"backend": "lan"}},
    )
    for slave, backend in [("coder", "cloud"), ("math", "lan")]:
        result = gateway.delegate(cwd="private", slave_type=slave)
        assert result.is_error and f"backend '{backend}' is remote" in result.text
    model.routes["/v1/models"]["data"] = [{"id": "big:120b-cloud"}]
    assert "runs in a cloud" in gateway.delegate(cwd="private", slave_type="general").text
    assert cloud.requests == model.requests == []
    gateway.configure(backends={"cloud": {"location": "local"}})
    assert gateway.delegate(cwd="private").state == "done"


def test_a_job_that_starts_elsewhere_sees_nothing_of_it(gateway, cloud):
    gateway.configure(wiki={"dirs": [str(gateway.root)]})
    assert "Classified" in gateway.ok("wiki_uebersicht")
    assert "classified" in gateway.ok("locate", question="total")
    refused = gateway.delegate(files=["private/diary.md"])
    assert refused.is_error and "local_only project" in refused.text
    cloud.play(
        calls("cat", path="private/diary.md"),
        calls("grep", pattern="total"),
        calls("wiki_uebersicht"),
        calls("wiki_suche", query="total"),
    )
    gateway.delegate(slave_type="general", check="cat */*.md; false")
    gateway.ok("locate", question="total", mode="llm-only")
    assert "published" in cloud.said()
    sent = b"".join(cloud.bodies).lower()
    assert b"local_only project" in sent and b"classified" not in sent


def test_local_only_has_no_web(gateway, model, cloud):
    with Site() as site:
        gateway.configure(web={"allow_hosts": [site.host], "searxng_url": site.url})
        page = site.put("/", "page")
        for tool, arguments in [("web_fetch", {"url": page}), ("web_search", {"query": "x"})]:
            result = call_in(gateway, gateway.root / "private", tool, **arguments)
            assert result.is_error and "local_only" in result.text
        gateway.configure(slaves={"researcher": {"tools": ["web_fetch", "ls"]}})
        model.play(calls("web_fetch", url=page))
        gateway.delegate(slave_type="researcher", cwd="private")
        assert model.offered(0) == ["ls"] and not site.requests
        assert call_in(gateway, gateway.root / "open", "web_fetch", url=page).text == "page\n"


@pytest.mark.parametrize("right", ["network", "host"])
def test_local_only_commands_stay_offline(gateway, model, cloud, right):
    gateway.configure(endpoints={name: {right: True} for name in ["operator", "terminal"]})
    with Site() as site:
        site.put("/", "page")
        port = site.url.rstrip("/").rpartition(":")[2]
        dial = f"(: </dev/tcp/127.0.0.1/{port}) 2>/dev/null"
        assert not Master(gateway).shell(dial, cwd="open").is_error
        assert "local_only" in Master(gateway).shell(dial, cwd="private").text
        assert call_in(gateway, gateway.root / "private", "shell", command=dial).is_error
        model.play(calls("shell", command=f"{dial} || echo off$((1+1))"))
        assert Master(gateway).operate(cwd="private", check=f"! {dial}").state == "done"
        assert "off2" in model.last_message()
    refusal = Master(gateway).shell("true", cwd="private", revert="touch reverted")
    assert refusal.is_error and "local_only" in refusal.text


@pytest.mark.parametrize("rest", ["", '{"ro'])
def test_a_project_file_that_is_cut_short_opens_nothing(gateway, model, rest):
    gateway.put("diary/a", "classified")
    gateway.set_project("diary", root=str(gateway.root / "diary"), local_only=True)
    assert "local_only" in gateway.delegate(files=["diary/a"]).text
    (gateway.config_file.with_name("projects") / "diary.json").write_text(rest)
    assert "local_only" in gateway.delegate(files=["diary/a"]).text


def test_local_only_has_no_ssh(gateway, model, cloud):
    gateway.configure(
        shell={"hosts": {"box": {"address": "127.0.0.1", "port": model.port}}},
        endpoints={name: {"ssh_hosts": ["box"]} for name in ["operator", "terminal"]},
    )
    result = call_in(gateway, gateway.root / "private", "shell", command="true", host="box")
    assert result.is_error and "local_only" in result.text
    model.play(calls("shell", command="true", host="box"))
    Master(gateway).operate(cwd="private")
    assert "local_only" in model.last_message()


def test_a_job_of_another_folder_is_refused_by_that_folder(gateway, model):
    gateway.configure(roots=[])
    one, other = add_project(gateway, "one"), add_project(gateway, "other")
    model.play(says("OK"))

    def ask(folder, tool, **arguments):
        gateway.url()
        words = ["call", "--endpoint", "default", tool, json.dumps(arguments)]
        done = gateway.cli(*words, cwd=folder)
        return Result(done.stdout + done.stderr, done.returncode != 0)

    job = ask(one, "delegate_to_slave", task="look").job
    assert f"the folder '{one}'" in ask(other, "job_result", job_id=job).text
    assert ask(one, "job_result", job_id=job).state == "done"


def test_local_only_sends_no_notification(gateway, cloud):
    with contextlib.closing(Bot()) as bot:
        gateway.set_secrets(BOT=TOKEN)
        gateway.configure(telegram={"token_secret": "BOT", "chat_id": CHAT, "url": bot.url})
        inside = gateway.delegate("inside", cwd="private").job
        follower = gateway.delegate("follower", cwd="open", after=inside).job
        for job in (inside, follower):
            gateway.ok("job_control", job_id=job, action="record", text="release: 1")
        told = gateway.delegate("outside", cwd="open").job
        until(lambda: bot.sent)
        gateway.stop()
    assert [text.splitlines()[0] for text in bot.texts] == [f"job {told}: done"]


def test_no_project_lifts_a_central_local_only(gateway):
    gateway.configure(local_only=True)
    add_project(gateway, "app")
    assert gateway.cli("config", "get", "local_only", "--project", "app", "--value").stdout == (
        "true\n"
    )
    add_project(gateway, "app", local_only=False)
    assert "is set for all projects" in gateway.cli("config", "check").stderr
