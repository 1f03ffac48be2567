"""Much at once, for ThreadSanitizer. Its report makes the gateway's exit fail the test."""

import itertools
import json
import subprocess
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.gateway import BUILD, until
from support.model import calls, says


@pytest.mark.skipif(not (BUILD / "race").exists(), reason="needs -DGESELLE_TSAN=ON")
def test_the_sanitizer_tells_a_race_from_a_lock():
    assert subprocess.run([BUILD / "race", "locked"]).returncode == 0
    raced = subprocess.run([BUILD / "race"], capture_output=True, text=True)
    assert raced.returncode == 66 and "data race" in raced.stderr


def work(request):
    task = request["messages"][1]["content"]
    if "forever" in task:
        return says("never").after(threading.Event())
    name = task.split("`")[1]
    rounds = [calls("cat", path=name), calls("edit", path=name, old="old", new="new"), says("OK")]
    return rounds[sum(message["role"] == "assistant" for message in request["messages"])]


def test_calls_jobs_reloads_and_sweeps_at_once(gateway, model):
    model.play(then=work)
    shares = {f"{share}_megabytes": 1 for share in ("restore", "scratch", "diagnostics")}
    gateway.configure(backends={"local": {"slots": 3}}, storage={"undo_megabytes": 3, **shares})
    for number in range(40):
        gateway.put(f"src/{number}.c", f"int total_{number}(void);\n" * 50)
    gateway.start()
    numbers = itertools.count()

    def read():
        assert "total_7" in gateway.ok("grep", pattern="total_7", path="src")
        assert "total_1" in gateway.ok("cat", path="src/1.c")
        assert gateway.ok("umrechnen", value=1, **{"from": "km", "to": "m"}).startswith("1000")
        gateway.refused("cat", path="absent")

    def delegate():
        name = f"file{next(numbers)}"
        file = gateway.put(name, f"old {name}\n" + "filler\n" * 20000)
        receipt = gateway.delegate(f"change `{name}`", background=True)
        assert gateway.call("job_result", job_id=receipt.job).state == "done"
        log = gateway.ok("job_result", job_id=receipt.job, show="log")
        assert file.read_text().startswith("new"), log[-600:]

    def command():
        assert "hello" in gateway.ok("shell", endpoint="operator", command="echo hello")

    def steer():
        job = gateway.delegate(f"wait forever {next(numbers)}", background=True).job
        for action in "prioritize", "pause", "resume", "cancel":
            gateway.control(job, action)
        until(lambda: gateway.peek(job).state == "cancelled")

    def reload():
        fresh = gateway.config_file.with_name("fresh")
        fresh.write_text(json.dumps(gateway.config))
        fresh.replace(gateway.config_file)
        assert gateway.rpc("tools/list")["result"]["tools"]

    def watch():
        assert b"calls_total" in urllib.request.urlopen(gateway.url("/metrics")).read()
        assert gateway.cli("usage", "storage").returncode == 0

    chores = [read, read, delegate, delegate, command, steer, reload, watch]
    with ThreadPoolExecutor(len(chores)) as pool:
        list(pool.map(lambda chore: [chore() for _ in range(8)], chores))
    assert "jobs: 16 done, 0 failed, 8 cancelled" in gateway.cli("usage").stdout
