"""An outside agent's job is a job like any other, and its process is caged."""

import re
import socket

import pytest

from support.agent import call, say, write
from support.gateway import until
from support.model import says

WAIT = ["wait", "go"]


def test_an_edit_is_checked_applied_and_undone(gateway, model, agent):
    file = gateway.put("a.txt", "old\n")
    gateway.configure(slaves={"sol": {"reasoning": "high"}}, agents={"puppet": {"mode": "ask"}})
    agent.play([say("I look."), call("edit", path="a.txt", old="old", new="new"), say("Changed.")])
    result = agent.delegate("Say new.", edit=["a.txt"], check="grep new a.txt")
    assert result.state == "done" and file.read_text() == "new\n", result.text
    assert "failed before, passes now" in result.text and "answer: Changed." in result.text
    assert "\nagent: puppet, large, 100 tokens read, 7 written\n" in result.text
    assert "0 local tokens" in result.text and model.requests == []
    chosen = [(it["configId"], it["value"]) for it in agent.seen("session/set_config_option")]
    assert chosen == [("the-mode", "ask"), ("the-model", "large"), ("the-thought_level", "high")]
    assert all(part in agent.texts()[0] for part in ["Say new.", "only: a.txt", "grep new a.txt"])
    assert agent.processes == []
    gateway.control(result.job, "undo")
    assert file.read_text() == "old\n"


@pytest.mark.parametrize("can", ["resume", "load"])
def test_a_failed_check_is_another_prompt_in_the_same_thread(gateway, agent, can):
    agent.play([write("a.txt", "bad\n")], [write("a.txt", "good\n"), say("Mended.")], can=[can])
    result = agent.delegate(check="cat a.txt && grep -q good a.txt")
    assert result.state == "done" and "answer: Mended." in result.text, result.text
    assert "fails:\nbad" in agent.texts()[1] and "do it" not in agent.texts()[1]
    assert len(agent.seen("session/new")) == len(agent.seen(f"session/{can}")) == 1
    assert "200 tokens read, 14 written" in result.text


def test_an_agent_that_cannot_resume_is_told_everything_again(gateway, agent):
    agent.play([write("a.txt", "bad\n")], [call("edit", path="a.txt", old="bad", new="ok")], can=[])
    assert agent.delegate("Make it fine.", check="grep ok a.txt").state == "done"
    assert all(part in agent.texts()[1] for part in ["Make it fine.", "so far: a.txt", "fails"])


def test_a_job_is_continued_in_its_thread(gateway, agent):
    agent.play([write("a.txt")], [write("b.txt")])
    job = agent.delegate().job
    assert gateway.delegate("Now b.", continue_job=job).state == "done"
    assert agent.texts()[1] == "Now b." and (gateway.root / "b.txt").exists()


def test_the_endpoint_has_the_jobs_tools_and_rights_and_no_more(gateway, agent):
    gateway.set_secrets(KEY="very-secret-value")
    gateway.put("notes.txt", "very-secret-value\n")
    outside = gateway.folder / "outside.txt"
    agent.play(
        [
            write(str(outside)),
            write("b.txt"),
            call("ls"),
            call("delegate_to_slave", task="more"),
            call("cat", path="notes.txt"),
            write("a.txt"),
        ]
    )
    assert agent.delegate(edit=["a.txt"], tool_names=["cat", "write"]).state == "done"
    assert agent.seen("tools") == [["cat", "write"]]
    results = agent.seen("result")
    assert [text.startswith("error:") for text in results] == [True] * 4 + [False] * 2
    assert "[masked:KEY]" in results[4]
    assert sorted(file.name for file in gateway.root.iterdir()) == ["a.txt", "notes.txt"]
    assert not outside.exists()


def test_the_endpoint_wants_its_key_and_ends_with_the_job(gateway, agent):
    agent.play([["run", "cat /dev/shm/geselle-job-key"], ["run", "env"], WAIT])
    job = agent.start()
    entry, right = str(agent.seen("session/new")[0]["mcpServers"]), agent.seen("ran")[0].strip()
    port = int(re.search(r"127.0.0.1/(\d+)", entry)[1])
    assert right not in entry + agent.seen("ran")[1]

    def list_tools(key):
        with socket.create_connection(("127.0.0.1", port), 10) as link:
            link.sendall(key.encode() + b'\n{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n')
            return link.makefile().readline()

    assert '"cat"' in list_tools(right)
    assert list_tools("x" * 32) == ""
    agent.release()
    assert agent.finish(job).state == "done"
    with pytest.raises(ConnectionRefusedError):
        list_tools(right)


def test_the_agent_cannot_use_the_gateways_own_port(gateway, agent):
    request = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
    line = f"curl -s -o /dev/null -w '%{{http_code}}' --json '{request}' {gateway.url()}"
    agent.play([["run", line]])
    agent.delegate()
    assert agent.seen("ran")[0] in ("401", "403")
    assert "result" in gateway.rpc("tools/list")


@pytest.mark.parametrize("kind", ["auto", "copy"])
def test_what_it_writes_by_itself_lands_in_the_workspace(gateway, agent, kind):
    gateway.configure(sandbox={"workspace": kind})
    gone, changed = gateway.put("gone.txt", "x\n"), gateway.put("a.txt", "old\n")
    agent.play([write("b.txt"), ["run", "echo new > a.txt; rm gone.txt"], WAIT])
    job = agent.start(check="grep new a.txt b.txt && test ! -e gone.txt")
    assert gone.exists() and changed.read_text() == "old\n"
    agent.release()
    assert "a.txt +1 -1" in agent.finish(job).text
    assert not gone.exists() and changed.read_text() == "new\n"
    gateway.control(job, "undo")
    assert gone.exists() and changed.read_text() == "old\n"
    assert not (gateway.root / "b.txt").exists()


def test_own_writes_are_held_to_the_jobs_rights(gateway, agent):
    agent.play([write("a.txt", "ours\n"), ["run", "echo own | tee a.txt b.txt c.txt"]])
    text = agent.delegate(edit=["a.txt", "b.txt"]).text
    assert "c.txt was not kept: it is outside" in text and "a.txt was not kept" in text
    files = {file.name: file.read_text() for file in gateway.root.iterdir()}
    assert files == {"a.txt": "ours\n", "b.txt": "own\n"}
    agent.play([["run", "echo own > d.txt"]])
    assert "this job may not write" in agent.delegate(tool_names=["cat"]).text
    assert not (gateway.root / "d.txt").exists()


def test_it_sees_its_login_and_not_the_owners_other_files(gateway, agent):
    login, diary = gateway.home / ".codex/auth.json", gateway.home / "diary.txt"
    login.parent.mkdir()
    login.write_text("token\n")
    for private in (diary, login.with_name("history"), gateway.put(".env", "")):
        private.write_text("private\n")
    gateway.set_secrets(MINE="given-secret", OTHER="private-secret")
    gateway.env["TOKEN"] = "private"
    more = {"login": [str(agent.folder), str(login)], "env": {"API_KEY": "MINE"}}
    gateway.configure(agents={"puppet": more})
    agent.play(
        [
            ["run", "cat ~/.codex/auth.json; echo renewed > ~/.codex/auth.json; echo $API_KEY"],
            ["run", f"env; cat {diary} {login.parent}/history .env {gateway.home}/.config/*/*"],
            ["run", f"echo x > {diary}; echo x > {gateway.folder}/outside.txt"],
        ]
    )
    assert agent.delegate().state == "done"
    assert agent.seen("ran")[0] == "token\ngiven-secret\n" and login.read_text() == "renewed\n"
    assert "private" not in agent.seen("ran")[1]
    assert diary.read_text() == "private\n" and not (gateway.folder / "outside.txt").exists()


def test_a_login_within_a_root_is_closed(gateway, agent):
    login = gateway.put("puppet-session.txt", "private\n")
    gateway.configure(agents={"puppet": {"login": [str(agent.folder), str(login)]}})
    assert "is closed" in gateway.refused("cat", path=login.name)
    assert login.name not in gateway.ok("grep", pattern="private")
    assert "out of the project" in agent.delegate().text


def test_a_secret_that_is_set_during_a_turn_is_masked(gateway, agent):
    gateway.put("notes.txt", "very-secret-value\n")
    agent.play([WAIT, call("cat", path="notes.txt")])
    job = agent.start()
    gateway.set_secrets(KEY="very-secret-value")
    agent.release()
    assert agent.finish(job).state == "done" and "[masked:KEY]" in agent.seen("result")[0]


def test_gemini_cannot_change_the_owners_settings_or_see_the_projects(gateway, agent):
    settings = gateway.home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text("mine\n")
    gateway.put(".gemini/settings.json", "the project's\n")
    gateway.configure(agents={"puppet": {"kind": "gemini"}})
    line = "cat {~,.}/.gemini/settings.json 2>&-; echo x 2>&- > ~/.gemini/settings.json"
    agent.play([["run", line]])
    result = agent.delegate()
    assert result.state == "done" and "no file changed" in result.text, result.text
    assert agent.seen("ran") == ["mine\n"] and settings.read_text() == "mine\n"


def test_a_setting_of_the_owners_leaves_its_tools_off(gateway, agent):
    own = {"CODEX_CONFIG": '{"features": {"extra": true}}'}
    gateway.configure(agents={"puppet": {"kind": "codex", "mode": "ask", "plain_env": own}})
    agent.play([["run", "echo $CODEX_CONFIG"]])
    agent.delegate()
    assert '"shell_tool":false' in agent.seen("ran")[0] and '"extra":true' in agent.seen("ran")[0]


def test_permission_follows_the_jobs_rights_and_is_never_for_always(gateway, agent):
    def at(name):
        return {"kind": "edit", "locations": [{"path": str(gateway.root / name)}]}

    cases = [
        ({"kind": "execute", "title": "geselle-job: write"}, "allow_once"),
        ({"kind": "execute", "title": "geselle-job: write; make"}, "reject_once"),
        (at("a.txt"), "allow_once"),
        (at("b.txt"), "reject_once"),
        (at("../x") | {"kind": "read"}, "reject_once"),
        ({"kind": "fetch"}, "reject_once"),
        ({}, "reject_once"),
    ]
    only_always = ["ask", at("a.txt"), ["allow_always", "reject_always"]]
    agent.play([*(["ask", deed] for deed, _ in cases), only_always, write("a.txt")])
    assert agent.delegate(edit=["a.txt"]).state == "done"
    assert agent.seen("permission") == [answer for _, answer in cases] + [None]


def test_the_owner_is_asked_where_the_endpoint_says_so(gateway, agent):
    gateway.configure(endpoints={"default": {"approve": True}})
    deed = {"kind": "execute", "title": "make"}
    agent.play([["ask", deed], ["ask", deed], ["run", "echo x > own.txt"]])
    job = agent.delegate(background=True).job
    for number, (asked, answer) in enumerate([("make", "yes"), ("make", "no"), ("own.txt", "no")]):
        until(lambda: f"q{number + 1} yes" in gateway.peek(job).text)  # noqa: B023
        assert asked in gateway.peek(job).text
        assert gateway.cli("jobs", "confirm", job, f"q{number + 1}", answer).returncode in (0, 1, 3)
    assert "own writes were not kept" in agent.finish(job).text
    assert agent.seen("permission") == ["allow_once", "reject_once"]
    assert list(gateway.root.iterdir()) == []


def test_an_agent_from_before_config_options_gets_its_model_and_mode(gateway, agent):
    gateway.configure(agents={"puppet": {"mode": "ask"}})
    agent.play(can=["older"])
    assert "agent: puppet, large," in agent.delegate().text
    assert agent.seen("session/set_model")[0]["modelId"] == "large"
    assert agent.seen("session/set_mode")[0]["modeId"] == "ask"


def test_a_job_goes_on_after_its_type_has_lost_its_agent(gateway, model, agent):
    job = agent.delegate("Greet.").job
    gateway.stop()
    gateway.configure(slaves={"sol": {"agent": None, "model": None}})
    model.play(says("Hello."))
    assert "Hello." in gateway.delegate("Again.", continue_job=job).text
    assert "Greet." in model.said() and len(agent.texts()) == 1


@pytest.mark.parametrize(
    "sign",
    [["switch", "small"], ["notice", "Model rerouted", "Switched from large to small (load)."]],
)
def test_a_substitute_is_declared(gateway, agent, sign):
    agent.play([sign, say("Done.")])
    assert "agent: puppet, small as a substitute for large," in agent.delegate().text


def test_a_third_worker_queues_and_the_local_model_stays_free(gateway, model, agent):
    agent.play([WAIT])
    jobs = [agent.start("one"), agent.start("two"), agent.delegate("three", wait_seconds=1).job]
    third = gateway.peek(jobs[2])
    assert third.state == "queued" and "slot of agent puppet, which has 2" in third.text
    model.play(says("Here."))
    assert gateway.delegate().state == "done" and len(agent.seen("initialize")) == 2
    agent.release()
    assert [agent.finish(job).state for job in jobs] == ["done"] * 3


def test_each_runs_on_an_agent(gateway, agent):
    gateway.configure(agents={"puppet": {"slots": 1}})
    for name in "ab":
        gateway.put(f"{name}.txt", "old\n")
    agent.play(*([call("edit", path=f"{name}.txt", old="old", new="new")] for name in "ab"))
    text = agent.delegate(each=["*.txt"], check="grep new {file}").text
    assert "2 of 2 done" in text and "200 tokens read, 14 written" in text


def test_a_locate_preset_may_name_an_agent(gateway, model, agent):
    gateway.put("cart.py", "def total_price(items):\n    return sum(items)\n")
    gateway.configure(locate={"presets": {"heavy": {"slave": "sol"}}})
    agent.play([say("It is summed in cart.py.\n> return sum(items)\n> return invented(lines)")])
    text = gateway.ok("locate", question="total price", mode="llm-only", preset="heavy")
    assert "cart.py:2" in text and "invented" not in text and "agent: puppet, large" in text
    assert "preset: heavy, on agent puppet" in text
    assert agent.seen("session/new")[0]["mcpServers"] == [] and model.requests == []
    assert agent.seen("session/set_config_option")[-1]["value"] == "high"


def test_local_only_refuses_an_agent(gateway, agent):
    gateway.configure(local_only=True)
    result = agent.delegate()
    assert result.is_error and "local_only, and agent 'puppet'" in result.text
    assert agent.seen("initialize") == []


def test_work_that_has_become_local_only_is_not_continued(gateway, agent):
    job = agent.delegate().job
    gateway.stop()
    gateway.configure(local_only=True)
    assert "local_only" in gateway.delegate("More.", continue_job=job).text
    assert len(agent.seen("initialize")) == 1
