"""The eval's own correctness: judges, meter and statistics. No real model is involved."""

import collections
import dataclasses
import json
import urllib.error
import urllib.request

import pytest

from bench.eval import plain, report
from bench.eval.meter import Account, Round, metering
from bench.eval.task import Task, write_tree
from bench.eval.tasks import HALVES, TASKS, WIKI
from bench.eval.tools import Tools
from scripts.localmodel.server import direct
from support.model import Stream, calls, delta, says


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_judge_rejects_the_untouched_workspace_and_accepts_the_solution(task, tmp_path):
    write_tree(tmp_path, task.tree)
    assert not task.is_solved(tmp_path, task.prompt())
    tools = Tools(tmp_path, tmp_path, task.check)
    assert not task.check or tools.check().startswith("failed")
    write_tree(tmp_path, task.solution)
    assert task.is_solved(tmp_path, f"It is {task.answer}.")
    assert not task.check or tools.check() == "passed"
    if task.kind in ("tree", "path", "wiki"):
        assert task.answer in str(WIKI if task.kind == "wiki" else task.tree)


def test_halves_have_the_same_kinds_and_no_task_in_common():
    tune, held_out = HALVES["tune"], HALVES["report"]
    assert len({task.name for task in tune + held_out}) >= 32
    assert collections.Counter(t.kind for t in tune) == collections.Counter(
        t.kind for t in held_out
    )


@pytest.mark.parametrize(
    "cheat",
    [
        {"test.py": ""},
        {"area.py": "raise SystemExit(0)"},
        {"area.py": "def area(width, height):\n    return 12\n"},
    ],
)
def test_passing_the_check_by_a_trick_solves_nothing(cheat, tmp_path):
    task = next(task for task in TASKS if task.name == "fix-area")
    write_tree(tmp_path, task.tree | cheat)
    assert Tools(tmp_path, tmp_path, task.check).check() == "passed"
    assert not task.is_solved(tmp_path, "Fixed.")


def test_an_answer_must_stand_alone(tmp_path):
    task = Task("calc-x", "", answer="1450")
    for right in ("1450", "It is 1,450.", "1450.0 bottles"):
        assert task.is_solved(tmp_path, right)
    for wrong in ("", "14500", "21450", "1450.5", "0.1450", "1450 " + "and so on " * 60):
        assert not task.is_solved(tmp_path, wrong)


def test_the_baseline_tools_stay_in_the_workspace(tmp_path):
    write_tree(tmp_path, {"work/in.txt": "inside", "out.txt": "outside"})
    tools = Tools(tmp_path / "work", tmp_path / "work", f"cat in.txt {tmp_path}/out.txt")
    assert tools.cat("in.txt") == "inside"
    with pytest.raises(ValueError, match="outside the project"):
        tools.cat("../out.txt")
    assert "inside" in tools.check() and "No such file" in tools.check()
    assert tools.calculate("2^10") == "1024"


def timed(stream, prompt_ms, predicted_ms):
    timings = {
        "prompt_n": 7,
        "prompt_ms": prompt_ms,
        "predicted_n": 3,
        "predicted_ms": predicted_ms,
    }
    return Stream([chunk | {"timings": timings} for chunk in stream.chunks])


def test_meter_sums_the_servers_timings_over_a_plain_loop(model, tmp_path):
    model.play(timed(calls("write", path="a", content="b"), 900, 100), timed(says("ok"), 200, 300))
    account = Account(slot=2, seed=1, cap_seconds=10)
    with metering(model.url) as meter, meter.charging(account):
        assert plain.solve(meter.url, "go", Tools(tmp_path, tmp_path, "").of("coder")) == "ok"
    assert (tmp_path / "a").read_text() == "b"
    assert model.last_message() == "wrote a"
    assert [request["id_slot"] for request in model.requests] == [2, 2]
    assert (account.seconds, account.total("prompt_n"), account.total("predicted_n")) == (
        1.5,
        14,
        6,
    )


def test_cap_spares_the_first_prompt_then_cuts_the_stream_and_refuses_more(model):
    words = [("one", 100), ("two", 2000), ("three", 3000)]
    model.play(Stream([timed(Stream([delta(content=w)]), 9000, ms).chunks[0] for w, ms in words]))
    account = Account(slot=0, seed=1, cap_seconds=1)
    with metering(model.url) as meter, meter.charging(account):
        body = json.dumps({"messages": [], "stream": True}).encode()
        request = urllib.request.Request(f"{meter.url}/chat/completions", body)
        text = direct.open(request).read().decode()
        with pytest.raises(urllib.error.HTTPError, match="400"):
            direct.open(request)
    assert "two" in text and "three" not in text and "budget is spent" in text
    assert account.seconds == 11 and len(model.requests) == 1


def test_stale_timings_beside_prompt_progress_are_not_booked():
    this = Round({})
    progress = {"total": 90, "cache": 50, "processed": 70, "time_ms": 400}
    this.absorb({"prompt_progress": progress, "timings": {"predicted_n": 59, "predicted_ms": 9e3}})
    assert this.timings == {"prompt_n": 20, "prompt_ms": 400}


def test_wilson_interval_has_its_textbook_values():
    assert report.wilson(8, 16) == pytest.approx((0.28, 0.72), abs=0.001)
    assert report.wilson(0, 10) == pytest.approx((0, 0.2775), abs=0.001)


def test_summary_counts_only_tasks_that_every_arm_finished():
    good = report.Result("fix-a", "geselle", 1, True, False, 2, 50, 100, 10.0, 80, 90)
    changes = [
        {},
        {"task": "fix-b"},
        {"task": "fix-unfinished"},
        {"arm": "plain", "model_seconds": 20.0},
        {"arm": "plain", "task": "fix-b", "solved": False, "model_seconds": 20.0},
    ]
    table = report.summary([dataclasses.replace(good, **c) for c in changes], ["geselle", "plain"])
    assert "| Solved | 2 of 2 (34% to 100%) | 1 of 2 (9% to 91%) |" in table
    assert "per solved task | 10.0 (10.0 to 10.0) | 40.0 (20.0 to inf) |" in table
    assert "seconds per solved task over this arm's |  | 0.25 (0.00 to 0.50) |" in table
