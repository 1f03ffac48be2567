"""The dashboard's routes, without a browser. tests/browser/ has the pages."""

import json
import re
import threading

import pytest

from support.dashboard import Visitor
from support.gateway import PROJECT, until
from support.model import Stream, calls, delta, says, usage

SECRET = "correct horse <battery> staple"


@pytest.fixture
def owner(gateway):
    return Visitor(gateway)


def until_news(news, wanted):
    """The events up to and with the first for which `wanted` holds."""
    seen = [next(news)]
    while not wanted(seen[-1]):
        seen.append(next(news))
    return seen


def streamed(events, part):
    return "".join(event["text"] for event in events if event.get("part") == part)


def start(visitor, task, **more):
    status, reply = visitor.call("delegate_to_slave", "default", task=task, background=True, **more)
    assert status == 200, reply
    return reply["job"]


def until_ended(visitor, job):
    return until(lambda: (j := visitor.get(f"jobs/{job}"))["state"] in ("done", "failed") and j)


def test_the_page_is_served_from_the_binary_under_a_strict_policy(owner):
    with owner.open("/") as page:
        assert page.status == 200 and b"assets/main.js" in page.read()
        assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    with owner.open("/assets/main.js") as script:
        assert script.getheader("Content-Type").startswith("text/javascript")
        tag = script.getheader("ETag")
    with owner.open("/assets/main.js", **{"If-None-Match": tag}) as again:
        assert again.status == 304
    for path in ["/assets/", "/assets/../package.json", "/package.json", "/api/nothing"]:
        with owner.open(path) as missing:
            assert missing.status == 404, path


def test_a_job_tells_its_rounds_its_context_and_the_model_that_really_ran(gateway, model, owner):
    gateway.configure(backends={"local": {"context_tokens": 16000}})
    gateway.put("a.txt", "one\n")
    answer = Stream([delta(content="Done.") | {"model": "other"}, delta("stop"), usage(900, 7)])
    model.play(calls("edit", path="a.txt", old="one", new="two"), answer)
    job = gateway.delegate(files=["a.txt"]).job
    shown = owner.get(f"jobs/{job}")
    last = shown["messages"][-1]["round"]
    assert (shown["model"], shown["changes"], shown["answer"]) == ("other", 1, "Done.")
    assert [last[key] for key in ("number", "read", "written", "context")] == [2, 900, 7, 16000]
    assert "round" not in json.dumps(model.requests[-1]["messages"][-2])
    (file,) = owner.get(f"jobs/{job}?part=diff")["files"]
    assert (file["path"], file["added"], file["removed"]) == ("a.txt", 1, 1)
    assert "round 2" in owner.get(f"jobs/{job}?part=log")["text"]
    assert owner.ask(f"jobs/{job}?part=else")[0] == owner.ask("jobs/none")[0] == 404


def test_looking_at_a_job_does_not_take_its_receipt_from_the_master(gateway, model, owner):
    model.play(then=says("fine"))
    job = gateway.delegate(background=True).job
    until_ended(owner, job)
    assert gateway.delegate(background=True).job == job


def test_a_person_who_starts_a_task_again_gets_a_new_job(model, owner):
    go = threading.Event()
    model.play(says("fine").after(go), then=says("fine"))
    first = start(owner, "again")
    _, again = owner.call("delegate_to_slave", "default", task="again", background=True)
    assert (again["job"], again["repeat"]) == (first, True)
    go.set()
    until_ended(owner, first)
    assert start(owner, "again") != first


def test_jobs_come_a_page_at_a_time_by_state_and_by_words(gateway, model, owner):
    model.play(then=says("fine"))
    ids = [gateway.delegate(f"Task 100%_{n}").job for n in range(52)]
    first = owner.get("jobs")
    second = owner.get(f"jobs?before={first['next']}")
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == ids[::-1]
    assert first["counts"] == {"done": 52} and "next" not in second
    assert [job["id"] for job in owner.get("jobs?words=task+100%25_51")["jobs"]] == [ids[51]]
    assert [job["id"] for job in owner.get(f"jobs?words={ids[3]}")["jobs"]] == [ids[3]]
    assert owner.get("jobs?state=failed")["jobs"] == owner.get("jobs?words='%22")["jobs"] == []


def test_a_refusal_comes_in_parts_and_a_master_gets_it_whole(gateway, owner):
    status, reply = owner.call("delegate_to_slave", "default", task="x", files=["zzzz"])
    parts = {"message": "'zzzz' does not exist", "advice": "check_path", "parameter": "files"}
    assert (status, reply["error"]) == (400, parts)
    whole = "in 'files': 'zzzz' does not exist; ls shows what does"
    assert gateway.delegate(files=["zzzz"]).text == whole


def test_the_page_has_words_for_every_advice_and_for_no_other():
    sources = "".join(file.read_text() for file in (PROJECT / "src").rglob("*.[ch]"))
    table = (PROJECT / "web/assets/lib/refusal.js").read_text().split("};")[0]
    named = set(re.findall(r'ADVICE\([\s\\]*"(\w+)"', sources))
    assert named and named == set(re.findall(r"^  (\w+):", table, re.MULTILINE))


def test_a_check_of_blanks_is_no_check(gateway, model, owner):
    model.play(says("fine"))
    assert "check" not in owner.get(f"jobs/{gateway.delegate(check='  ').job}")


def test_a_streamed_secret_is_masked_wherever_it_is_split(gateway, model, owner):
    gateway.set_secrets(PASS=SECRET)
    gates = [threading.Event() for _ in range(4)]

    def call(arguments, **more):
        return delta(tool_calls=[{"index": 0, "function": {"arguments": arguments, **more}}])

    escaped = json.dumps(SECRET).replace("<", "\\u003c")
    chunks = [delta(reasoning_content="It is " + SECRET[:16]), gates[0]]
    chunks += [delta(reasoning_content=SECRET[16:] + " indeed. "), gates[1]]
    chunks += [call('{"pattern": ' + escaped[:18], name="grep"), gates[2]]
    chunks += [call(escaped[18:] + ', "path": '), gates[3]]
    model.play(Stream(chunks))
    with owner.news() as news:
        start(owner, "look")
        seen = []
        for gate, sign in zip(gates[:3], ["It is ", "indeed", "pattern"], strict=True):
            seen += until_news(news, lambda event, sign=sign: sign in event.get("text", ""))
            gate.set()
        seen += until_news(news, lambda event: "path" in event.get("text", ""))
    assert streamed(seen, "reasoning") == "It is [masked:PASS] indeed. "
    assert streamed(seen, "call") == 'grep {"pattern": "[masked:PASS]", "path": '


def test_whoever_comes_in_the_middle_of_a_reply_gets_its_start(model, owner):
    go = threading.Event()
    model.play(Stream([delta(content="<think>So far </think>good "), go, delta("stop")]))
    with owner.news() as early:
        job = start(owner, "think")
        until_news(early, lambda event: event.get("part") == "content")
    with owner.news() as late:
        seen = until_news(late, lambda event: event["kind"] == "board")
        assert (streamed(seen, "reasoning"), streamed(seen, "content")) == ("So far ", "good ")
        assert [(j["id"], j["backend"]) for j in seen[-1]["jobs"]] == [(job, "local")]
        go.set()
        until_news(late, lambda event: event["kind"] == "stream" and "text" not in event)


def test_a_secret_that_is_set_later_is_masked_in_an_old_job(gateway, model, owner):
    model.play(says(f"it is {SECRET}"))
    job = gateway.delegate(f"is it {SECRET}?").job
    assert SECRET in owner.get(f"jobs/{job}")["answer"]
    gateway.set_secrets(PASS=SECRET)
    until(lambda: "masked:PASS" in owner.get(f"jobs/{job}")["answer"])
    for route in ["jobs", f"jobs/{job}", f"jobs/{job}?part=log"]:
        assert "horse" not in json.dumps(owner.get(route))


def test_another_user_sees_and_steers_only_their_own(gateway, model, owner):
    ann = Visitor(gateway, "ann", "--user", "ann", "--endpoint", "default")
    model.play(then=Stream([delta(content="so far "), threading.Event()]))
    gateway.configure(backends={"local": {"slots": 2}})
    with ann.news() as news, owner.news() as all_news:
        mine = start(owner, "the owner's")
        until_news(all_news, lambda event: "text" in event)
        hers = start(ann, "Ann's")
        seen = until_news(news, lambda event: "text" in event)
    with ann.news() as news:
        seen += until_news(news, lambda event: event["kind"] == "board")
    seen += [ann.get(route) for route in ["jobs", "queue", "errors", f"jobs?words={mine}"]]
    assert hers in json.dumps(seen) and mine not in json.dumps(seen)
    assert ann.get("jobs")["counts"] == {"open": 1} and owner.get("jobs")["counts"] == {"open": 2}
    for route in [f"jobs/{mine}", f"jobs/{mine}?part=log", "settings", "tools", "backends"]:
        assert (ann.ask(route)[0], owner.ask(route)[0]) == (403, 200), route
    assert ann.call("job_control", job_id=mine, action="cancel")[0] == 400
    assert ann.call("delegate_to_slave", "operator", task="x")[0] == 403
    assert (ann.call("reload_modules")[0], owner.call("reload_modules")[0]) == (403, 200)
    assert "cancelled" in ann.call("job_control", job_id=hers, action="cancel")[1]["text"]


def test_only_the_dashboards_own_actions_can_be_called(gateway):
    owner = Visitor(gateway, "me")
    gateway.put("a.txt", "one")
    for body in [{"tool": "cat", "arguments": {"path": "a.txt"}}, {"tool": 7}, {}, []]:
        assert owner.ask("call", body)[0] == 404
    assert owner.call("reload_modules")[0] == 200
    assert "job_id" in owner.ask("call", {"tool": "job_control"})[1]["error"]["message"]


def test_the_terminals_rights_want_a_log_in(gateway, model, owner):
    model.play(then=says("fine"))
    task = {"task": "x", "background": True}
    assert owner.call("delegate_to_slave", "terminal", **task)[0] == 404
    assert owner.call("delegate_to_slave", **task)[0] == 400
    assert Visitor(gateway, "me").call("delegate_to_slave", "terminal", **task)[0] == 200


def test_an_outage_and_a_dropped_reply_are_accounted_for(gateway, model, owner):
    model.play(Stream([delta(content="a few words ")] * 5, done=False), says("fine"))
    assert gateway.delegate().state == "done"
    assert owner.get("usage")["all"]["written"] > 5
    for starts in "2,1", "1,1", "today", "-5", ",".join(map(str, range(101))):
        status, reply = owner.ask(f"usage?starts={starts}")
        assert status == 400 and "rising Unix times" in reply["error"]["message"]
    assert "local" in [error["source"] for error in owner.get("errors")]


def test_only_a_log_in_changes_more_than_tunable_settings(gateway, owner):
    def change(visitor, key, value, **more):
        edit = {"key": key, "value": value, "revision": owner.get("settings")["revision"]}
        return visitor.ask("settings", edit | more)[0]

    assert change(Visitor(gateway, "ann", "--user", "ann"), "limits.max_tokens", "99") == 403
    assert change(owner, "limits.max_tokens", "99", revision="stale") == 409
    assert change(owner, "limits.max_tokens", "99", revision=None) == 400
    assert change(owner, "limits.max_tokens", "99") == 200
    assert change(owner, "read_roots", "/usr") == 403
    assert change(Visitor(gateway, "me"), "read_roots", "/usr") == 200
