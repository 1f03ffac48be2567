"""The eval's own correctness, on a package of the test's own. No network or model is involved."""

import dataclasses
import json
import re
import urllib.error
import urllib.request

import pytest

from bench.eval import __main__ as runner
from bench.eval import arms, loop, recipes, sandbox, source, summary
from bench.eval.forge_tools import Tools
from bench.eval.halves import HALVES
from bench.eval.meter import Account, Round, metering
from bench.eval.package import Module, Package, python_probe
from bench.eval.recipes import Recipe
from bench.eval.result import Result
from bench.eval.task import difference
from scripts.localmodel import cache
from scripts.localmodel.server import direct
from support.model import Status, Stream, delta

FEES = '''\
def fee(days):
    """A day costs 2 + 1, and the first is free."""
    if days < 1:
        return 0
    late = days - 1
    return late * 3 + 5
'''
TESTS = """\
from fees import fee
from notice import notice
for days, cents in [(0, 0), (1, 5), (4, 14)]:
    assert fee(days) == cents, "test_fee"
assert notice(1) == "5 cents", "test_notice"
"""
NOTICE = 'import fees\n\n\ndef notice(days):\n    return f"{fees.fee(days)} cents"\n'
CHECK = "python3 test_fees.py"


def write_library(_, target):
    target.mkdir(parents=True)
    for name, text in {"fees.py": FEES, "notice.py": NOTICE, "test_fees.py": TESTS}.items():
        (target / name).write_text(text)


PROBE = python_probe("import fees", [f"fees.fee({n})" for n in range(9)])
LIBRARY = Package(write_library, "library", "1", "", CHECK, PROBE, r"^AssertionError: (\w+)")
MODULE = Module(LIBRARY, "fees.py", CHECK, "test_fees.py")
BUG = Recipe("bug-fees", [MODULE], "{test}: `{case}` is {actual}, not {expected}. See {path}.")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "toolchain/bin").mkdir(parents=True)
    (tmp_path / "toolchain/bin/python").symlink_to("/usr/bin/python3")
    monkeypatch.setattr(sandbox, "toolchain", lambda: tmp_path / "toolchain")


SCRIPT = """\
exports.add = function(a, b) {
  function inner(x) {
    return !x;
  }
  return /a + 1/.test('b == 2') ? a : b; // c < 3
};
"""
PROGRAM = """\
#define ONE 1
int declared(int a);
static char *
odd;
static int *both(int a,
                 int b)
{
\t/* a && b */
\treturn a && b > 1.5;
}
"""


@pytest.mark.parametrize(
    "path, text, name, swaps",
    [
        ("a.py", FEES, "fee", " < : <= ,1:2,0:1, - : + ,1:2,3:4, + : - ,5:6"),
        ("a.js", SCRIPT, "add", "!:"),
        ("a.c", PROGRAM, "both", " && : || , > : >= "),
    ],
)
def test_mutations_touch_only_the_code_of_functions(path, text, name, swaps):
    (function,) = source.functions(path, text)
    assert (function.name, function.end) == (name, len(text))
    assert ",".join(f"{m.old}:{m.new}" for m in source.mutations(path, text)) == swaps
    stub = source.without_body(path, text, function)
    assert stub.startswith(text[: function.code]) and "return" not in stub
    assert [each.name for each in source.functions(path, stub)] == [name]


def test_a_bug_is_the_same_every_time_and_its_symptom_is_true(tmp_path, monkeypatch):
    task = recipes.prepare(BUG)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    assert recipes.prepare(BUG).fingerprint() == task.fingerprint()
    case, actual, expected = re.match(r"test_fee: `(.+)` is (.+), not (.+)\. ", task.text).groups()
    command = f"python3 -c 'import fees; print({case})'"
    assert LIBRARY.run(command, task.changes).output.strip() == actual
    assert LIBRARY.run(command, {}).output.strip() == expected != actual
    assert task.arguments() == {"task": task.text, "edit": ["fees.py"], "check": CHECK}


@pytest.mark.parametrize(
    "path, cheat, fault",
    [
        ("test_fees.py", "", "the hidden check fails"),
        ("fees.py", "raise SystemExit(0)", "results differ"),
        ("fees.py", "fee = {0: 0, 1: 5, 4: 14}.get", "results differ"),
    ],
)
def test_passing_the_check_by_a_trick_solves_nothing(path, cheat, fault):
    task = recipes.prepare(BUG)
    with task.workspace() as workspace:
        assert sandbox.run(task.check, workspace).status and not difference(workspace)
        (workspace / path).write_text(cheat)
        assert not sandbox.run(task.check, workspace).status and path in difference(workspace)
        assert task.fault(task.work_in(workspace)).startswith(fault)
        (workspace / "fees.py").write_text(FEES.replace("late * 3 + 5", "5 + 3 * late"))
        assert not task.fault(task.work_in(workspace))


def test_written_tests_have_to_pass_and_catch_half_of_the_mutants():
    task = recipes.prepare(Recipe("tests-fees", [MODULE], "Test {function}."))
    assert (task.edit, task.files, task.text) == (["test_fees.py"], ["fees.py"], "Test fee.")

    def fault(assertion):
        return task.fault({"test_fees.py": f"from fees import fee\nassert {assertion}\n"})

    assert fault("fee") == "the tests catch 0 of 8 mutants"
    assert fault("fee(0) == 0") == "the tests catch 1 of 8 mutants"
    assert fault("fee(2) == 9").startswith("the hidden check fails")
    assert not fault("fee(2) == 8")


def test_a_rename_needs_both_files_and_finds_the_tests_renamed():
    package = dataclasses.replace(
        LIBRARY, probe=python_probe("import notice", ["notice.notice(7)"])
    )
    modules = [Module(package, path, CHECK) for path in ("fees.py", "notice.py")]
    task = recipes.prepare(Recipe("two-fees", modules, "{old} {new}", renamed=("fee", "charge")))
    assert "import charge" in task.changes["test_fees.py"]
    assert task.fault({"fees.py": task.solution["fees.py"] + "fee = charge\n"})
    assert not task.fault(task.solution)


def test_a_task_that_cannot_be_judged_is_refused():
    task = recipes.prepare(Recipe("rewrite-fees", [MODULE], "Write {function}."))
    with pytest.raises(cache.SetupError, match="solved before any work"):
        recipes.verified(dataclasses.replace(task, changes={}))
    with pytest.raises(cache.SetupError, match="is refused"):
        recipes.verified(dataclasses.replace(task, solution=task.changes))


def test_the_halves_share_their_kinds_but_no_package_or_wording():
    tune, report = HALVES["tune"], HALVES["report"]
    assert len(report) >= 30 and len({r.name for r in HALVES["all"]}) == len(tune + report)
    for half in (tune, report):
        assert {r.name.split("-")[0] for r in half} == set(recipes.KINDS)
    assert not {r.module.package.name for r in tune} & {r.module.package.name for r in report}
    assert not {r.wording for r in tune} & {r.wording for r in report}


def test_the_tools_of_forge_stay_in_the_workspace(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/in.txt").write_text("inside")
    (tmp_path / "out.txt").write_text("outside")
    tools = Tools(tmp_path / "work", f"cat in.txt {tmp_path}/out.txt")
    assert tools.cat("in.txt") == "inside"
    with pytest.raises(ValueError, match="outside the project"):
        tools.cat("../out.txt")
    assert "inside" in tools.check() and "No such file" in tools.check()


def timings(tokens):
    return {
        "timings": {"prompt_n": 7, "prompt_ms": 500, "predicted_n": tokens, "predicted_ms": 250}
    }


def completion(text, tokens):
    return {"choices": [{"message": {"role": "assistant", "content": text}}]} | timings(tokens)


def post(meter, request):
    with direct.open(f"{meter.url}/chat/completions", json.dumps(request).encode()) as response:
        return response.read().decode()


def test_the_meter_changes_only_the_token_limit_and_then_refuses(model):
    model.routes["/props"] = {"total_slots": 1}
    model.play(completion("a", 30), Stream([delta(content="b") | timings(n) for n in (1, 70)]))
    messages = [{"role": "user", "content": "go"}, {"role": "assistant", "content": "```\n"}]
    request = {"messages": messages, "stop": ["```"], "seed": 5, "max_tokens": 80}
    account = Account(100)
    with metering(model.url) as meter, meter.charging(account):
        assert json.load(direct.open(meter.url[:-3] + "/props")) == {"total_slots": 1}
        assert json.loads(post(meter, request)) == completion("a", 30)
        assert post(meter, request | {"stream": True}).endswith("data: [DONE]\n\n")
        with pytest.raises(urllib.error.HTTPError, match="400"):
            post(meter, request)
    streamed = {"max_tokens": 70, "stream": True, "timings_per_token": True}
    assert model.requests == [request, request | streamed]
    assert [each.reply["content"] for each in account.rounds] == ["a", "bb"]
    assert (account.seconds, account.total("prompt_n"), account.left) == (1.5, 14, 0)


def test_the_meter_prefers_its_clock_to_the_servers_timings(model):
    model.play(then=completion("a", 1))
    account = Account(100)
    with metering(model.url, iter([10, 13, 20, 24]).__next__) as meter, meter.charging(account):
        post(meter, {"messages": []})
        post(meter, {"messages": [], "max_tokens": -1})
    assert account.seconds == 7
    assert model.requests == [{"messages": [], "max_tokens": n} for n in (100, 99)]


def test_stale_timings_beside_prompt_progress_are_not_booked():
    this = Round({})
    progress = {"total": 90, "cache": 50, "processed": 70, "time_ms": 400}
    this.absorb({"prompt_progress": progress, "timings": {"predicted_n": 59, "predicted_ms": 9e3}})
    assert this.timings == {"prompt_n": 20, "prompt_ms": 400}


def run_short_loop(model, budget, file):
    with metering(model.url) as meter, arms.short_loop(arms.Setting(meter.url, None, {})) as solve:
        runner.attempt(recipes.prepare(BUG), "loop", solve, meter, budget, file)


def continues(code):
    return lambda request: completion(request["messages"][-1]["content"] + code, 40)


@pytest.mark.parametrize("budget, solved", [(900, True), (41, False)])
def test_a_run_of_the_short_loop_is_judged_and_recorded(model, tmp_path, budget, solved):
    right = "    return 3 * days + 2 if days > 0 else 0"
    name = completion("\nfee", 1)
    model.play(name, continues("    return 1"), name, continues(right))
    model.routes["/health"] = {}
    file = tmp_path / "result.json"
    run_short_loop(model, budget, file)
    result = Result(**json.loads(file.read_text()))
    assert (result.solved, result.claimed, result.changed, result.spent) == (
        *[solved] * 3,
        not solved,
    )
    assert result.generated_tokens == (82 if solved else 41)
    assert "def fee(days):\n    return 1" in file.with_suffix(".txt").read_text()


def test_the_short_loop_asks_for_a_function_only_if_the_task_names_none():
    task = recipes.prepare(BUG)
    texts = {"fees.py": FEES, "notice.py": NOTICE}
    assert loop.choose(lambda *_: "notice", task, texts)[0] == "notice.py"
    assert loop.choose(None, dataclasses.replace(task, text="Mend fee()."), texts)[0] == "fees.py"


def test_a_broken_server_is_not_booked_as_a_failure(model, tmp_path):
    model.play(completion("fee", 1), then=Status(500, {"error": "out of memory"}))
    with pytest.raises(cache.SetupError, match="did not answer"):
        run_short_loop(model, 900, tmp_path / "a.json")
    assert not (tmp_path / "a.json").exists()


def test_only_one_process_makes_a_result(tmp_path):
    file = tmp_path / "bug-a.loop.json"
    with runner.claim(file) as first, runner.claim(file) as second:
        assert first and not second
    file.touch()
    with runner.claim(file) as later:
        assert not later


def test_wilson_interval_has_its_textbook_values():
    assert summary.wilson(8, 16) == pytest.approx((0.28, 0.72), abs=0.001)
    assert summary.wilson(0, 10) == pytest.approx((0, 0.2775), abs=0.001)


def results(arm, marks, seconds):
    """A letter for each task: solved, wrong, failed, or failed with the tree changed."""
    return [
        Result(f"bug-{n}", str(n), arm, m == "s", m in "sw", m != "f", False, 1, 9, 9, seconds)
        for n, m in enumerate(marks)
    ]


@pytest.mark.parametrize(
    "ours, seconds, aider, other, met",
    [
        ("ssff", 20, "sccc", "sfff", "yes yes yes yes"),
        ("ssff", 21, "sccc", "ssff", "no no yes yes"),
        ("ssssf", 20, "ssscc", "fffff", "yes no yes yes"),
        ("ssswc", 10, "sscff", "fffff", "no yes no no"),
        ("ffff", 1, "cccc", "ffff", "no no no yes"),
    ],
)
def test_each_goal_is_met_only_by_its_own_terms(ours, seconds, aider, other, met):
    every = results("geselle", ours, seconds) + results("aider", aider, 30)
    goals = summary.summary(every + results("loop", other, 5)).split("\n\n")[1]
    assert " ".join(re.findall(r"(yes|no) \|$", goals, re.MULTILINE)) == met


def test_the_summary_counts_only_tasks_that_every_arm_finished_in_one_version():
    theirs = results("aider", "scs", 20)
    theirs[2] = dataclasses.replace(theirs[2], fingerprint="an earlier one")
    table = summary.summary(results("geselle", "ssss", 10) + theirs)
    assert "| Solved | 2 of 2 (34% to 100%) | 1 of 2 (9% to 91%) |" in table
    assert "| Model seconds per solved task | 10 (10 to 10) | 40 (20 to inf) |" in table
    assert "| Failed, and left the tree changed | 0 of 0 | 1 of 1 |" in table
