"""Counting calls and tokens: `geselle usage` and /metrics."""

import json
import math
import re
import sqlite3
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.clock import Clock
from support.gateway import until
from support.model import Stream, calls, says, usage


@pytest.fixture(autouse=True)
def clock(gateway):
    return Clock(gateway)


def report(gateway, *arguments):
    done = gateway.cli("usage", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(gateway, *arguments):
    return [re.split(r"\s{2,}", line.strip()) for line in report(gateway, *arguments).splitlines()]


def totals(gateway, *arguments):
    return {row[0]: row[1:] for row in rows(gateway, *arguments)}


def metrics(gateway, **headers):
    request = urllib.request.Request(gateway.url("/metrics"), headers=headers)
    with urllib.request.urlopen(request) as response:
        assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        lines = response.read().decode().splitlines()
    pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    return {name.removeprefix("geselle_"): float(value) for name, value in pairs}


def costing(reply, read, written):
    return Stream([*reply.chunks, usage(read, written)])


def dump(gateway):
    with closing(sqlite3.connect(gateway.state / "usage.db")) as db:
        return "\n".join(db.iterdump())


def test_calls_and_errors_are_counted_across_a_restart(gateway):
    for _ in range(3):
        gateway.ok("rechnen", expression="1+1")
    gateway.stop()
    gateway.refused("cat", path="absent")
    gateway.refused("cat", path="missing")
    assert totals(gateway)["rechnen"][:2] == ["3", "0"]
    figures = metrics(gateway)
    assert figures['calls_total{tool="rechnen"}'] == 3
    assert figures['call_errors_total{tool="cat"}'] == 2
    median, p95 = (
        figures[f'call_duration_seconds{{quantile="{q}",tool="cat"}}'] for q in ("0.5", "0.95")
    )
    assert 0 < median <= p95 <= figures['call_duration_seconds_sum{tool="cat"}'] * 1.05
    listed = rows(gateway, "calls", "--tool", "cat")[3:]
    assert [row[3:6] for row in listed] == [["not_found", "owner", "default"]] * 2
    assert rows(gateway, "errors")[3][1:4] == ["2", "cat", "not_found"]
    assert "the latest 1;" in report(gateway, "calls", "--limit", "1")


def test_no_argument_prompt_or_answer_is_stored(gateway, model):
    gateway.put("confidential.txt", "confidential\n")
    gateway.ok("grep", pattern="confidential")
    gateway.refused("cat", path="/confidential/path")
    gateway.refused("rechnen", expression="confidential(1)")
    gateway.refused("edit", path="confidential.txt", old="confidential text", new="x")
    gateway.refused("job_result", job_id="confidential")
    gateway.refused("delegate_to_slave", task="x", slave_type="confidential")
    gateway.rpc("tools/call", {"name": "confidential"})
    model.play(calls("cat", path="confidential"), calls("confidential"), then=says("confidential"))
    assert gateway.delegate("confidential", check="echo confidential; false").is_error
    assert "there is no job '…'" in report(gateway, "errors")
    gateway.stop()
    assert "no_change" in dump(gateway)
    for file in gateway.state.glob("usage.db*"):
        assert b"confidential" not in file.read_bytes()


def test_the_ledger_includes_failed_jobs(gateway, model):
    go = threading.Event()
    model.play(costing(calls("ls"), 100, 10).after(go), costing(says("fine"), 200, 20))
    brief = {"task": "look around " * 50, "background": True}
    started = gateway.delegate(**brief)
    waited = gateway.peek(started.job)
    go.set()
    receipt = gateway.call("job_result", job_id=started.job)
    good = totals(gateway, "--job", started.job)
    assert good["local models read"] == ["300", "0"] and good["local models wrote"] == ["30", "0"]
    for name, texts in {
        "briefs": [json.dumps(brief)],
        "waits": [started.text, waited.text],
        "receipts": [receipt.text],
    }.items():
        assert 0 <= int(good[f"masters' {name}"][0]) - len("".join(texts)) / 4 + 2 < 20, name
    assert ["ls", "slave", started.job] in [row[1:2] + row[6::2] for row in rows(gateway, "calls")]

    model.play(then=costing(says("done, surely"), 1000, 5))
    failed = gateway.delegate("fix it", check="false")
    rounds, figures = len(model.requests) - 2, metrics(gateway)
    assert figures['jobs_total{state="done"}'] == figures['jobs_total{state="failed"}'] == 1
    assert figures['local_tokens_total{kind="read"}'] == 300 + 1000 * rounds
    assert figures['lost_tokens{side="local"}'] == 1005 * rounds
    assert figures['lost_tokens{side="master"}'] >= math.ceil(len(failed.text) / 4)
    assert "estimates" in report(gateway)
    assert ["job", "no_change", "owner", failed.job] in [r[2:6] for r in rows(gateway, "errors")]

    assert gateway.delegate("again", continue_job=failed.job, check="true").state == "done"
    assert metrics(gateway)['lost_tokens{side="local"}'] == 0


def test_a_job_counts_once_by_its_last_end(gateway, model, clock):
    model.play(then=says("done, surely"))
    job = gateway.delegate(check="false", attempts=1).job
    gateway.delegate("again", continue_job=job)
    assert "jobs: 0 done, 1 failed, 0 cancelled" in report(gateway)
    assert metrics(gateway)['jobs_total{state="failed"}'] == 2
    clock.advance(days=2)
    gateway.delegate("once more", continue_job=job, check="true")
    assert "jobs: 1 done, 0 failed, 0 cancelled" in report(gateway)

    # As the format before had it, with the endings alone.
    gateway.stop()
    with closing(sqlite3.connect(gateway.state / "usage.db")) as db:
        for end in "done", "failed", "cancelled":
            db.execute(f"ALTER TABLE accounts DROP COLUMN jobs_{end}")
        db.execute("PRAGMA user_version = 2")
    assert "jobs: 1 done, 0 failed, 0 cancelled" in report(gateway.start())
    clock.advance(days=100)
    until(lambda: job not in dump(gateway))
    assert "jobs: 1 done, 0 failed, 0 cancelled" in report(gateway, "--days", "200")


def test_what_is_cancelled_is_no_error(gateway, model):
    gateway.configure(endpoints={"careful": {"tools": ["*"], "approve": True}})
    model.play(calls("write", path="a", content="a"))
    for tool, order in [("delegate_to_slave", {"task": "x"}), ("shell", {"command": "true"})]:
        job = gateway.call(tool, endpoint="careful", wait_seconds=0, **order).job
        until(lambda job=job: gateway.peek(job).state.startswith("paused"))
        gateway.control(job, "cancel")
        assert gateway.peek(job).is_error
    assert "none" in report(gateway, "errors").split()
    assert not any(n for name, n in metrics(gateway).items() if name.startswith("call_errors"))


def test_calls_that_are_not_about_jobs_are_not_in_the_ledger(gateway):
    gateway.ok("session_open", endpoint="team")
    gateway.ok("reload_modules")
    assert not any(value for name, value in metrics(gateway).items() if "tool=" not in name)


def test_a_person_at_a_terminal_spends_no_tokens(gateway, model):
    model.play(costing(says("hello"), 70, 7))
    assert gateway.start().cli("run", "say hello", "--yes").returncode == 0
    ledger = totals(gateway)
    assert ledger["local models wrote"][0] == "7"
    assert {ledger[f"masters' {name}"][0] for name in ("briefs", "waits", "receipts")} == {"0"}


def test_jobs_without_a_model_are_not_in_the_ledger(gateway):
    gateway.configure(endpoints={"careful": {"tools": ["*"], "approve": True}})
    job = gateway.call("shell", endpoint="careful", command="true", wait_seconds=0).job
    write = {"name": "write", "arguments": {"path": "a", "content": "a"}}
    reply = gateway.rpc("tools/call", write, path="/mcp/careful?wait_seconds=0")
    for each in job, re.match(r"job (\w+)", reply["result"]["content"][0]["text"])[1]:
        gateway.control(each, "cancel", endpoint="careful")
    assert not any(value for name, value in metrics(gateway).items() if "tool=" not in name)


def test_rows_lose_their_names_after_90_days_and_totals_go_after_a_year(gateway, model, clock):
    model.play(costing(says("hello"), 70, 7))
    job = gateway.delegate().job
    gateway.refused("cat", path="absent")
    ever = "--days", "1000"
    before = totals(gateway, *ever)
    clock.advance(days=29)
    assert "not_found" in report(gateway, "errors", *ever)
    clock.advance(days=2)
    assert "not_found" not in report(gateway, "errors", *ever)
    assert "cat" not in totals(gateway)
    clock.advance(days=58)
    assert job in report(gateway, "calls", *ever)
    assert "cat" in totals(gateway, "--user", "owner", *ever)
    clock.advance(days=2)
    until(lambda: job not in dump(gateway))
    assert "cat" not in totals(gateway, "--user", "owner", *ever)
    clock.advance(days=272)
    after = totals(gateway, *ever)
    for name in "cat", "delegate_to_slave", "local models read", "masters' receipts":
        assert after[name] == before[name]
    clock.advance(days=3)
    after = totals(gateway, *ever)
    assert "cat" not in after and after["local models read"] == ["0", "0"]


def test_totals_count_all_calls_when_rows_are_capped(gateway):
    gateway.configure(storage={"usage_rows": 10}).start()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: gateway.ok("rechnen", expression="1"), range(200)))
    assert len(rows(gateway, "calls")) == 3 + 10
    assert totals(gateway)["rechnen"][0] == "200"


def test_calls_go_on_while_the_database_is_locked(gateway):
    gateway.ok("rechnen", expression="1")
    assert metrics(gateway)['calls_total{tool="rechnen"}'] == 1
    with closing(sqlite3.connect(gateway.state / "usage.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        for _ in range(20):
            gateway.ok("rechnen", expression="1")
    assert metrics(gateway)['calls_total{tool="rechnen"}'] == 21


def test_a_damaged_database_stops_nothing_else(gateway):
    gateway.state.mkdir()
    (gateway.state / "usage.db").write_text("rubbish " * 1000)
    assert gateway.ok("rechnen", expression="1") == "1"
    assert "move the file away" in gateway.cli("usage").stderr
    (gateway.state / "usage.db").unlink()
    gateway.ok("rechnen", expression="1")
    assert "rechnen" in totals(gateway)


def test_another_user_sees_only_their_own(gateway):
    made = gateway.cli(
        "token", "create", "hers", "--user", "ada", "--metrics", "--endpoint=default"
    )
    bearer = {"Authorization": f"Bearer {made.stdout.strip()}"}
    gateway.ok("ls")
    call = {"name": "rechnen", "arguments": {"expression": "1"}}
    assert "result" in gateway.rpc("tools/call", call, headers=bearer)
    hers, all_ = metrics(gateway, **bearer), metrics(gateway)
    assert hers['calls_total{tool="rechnen"}'] == all_['calls_total{tool="rechnen"}'] == 1
    assert 'calls_total{tool="ls"}' in all_.keys() - hers.keys()
    assert "ls" not in totals(gateway, "--user", "ada")
    assert "error" in gateway.rpc("tools/call", {"name": "usage"}, headers=bearer)


def test_bad_options_name_the_cause(gateway):
    gateway.start()
    for arguments, cause in {
        "erors": "errors",
        "--days 0": "days",
        "--limit many": "limit",
        "--session s": "geselle usage calls",
        "calls errors": "unexpected 'errors'",
    }.items():
        done = gateway.cli("usage", *arguments.split())
        assert done.returncode != 0 and cause in done.stderr, arguments
        assert "usage(" not in done.stderr
