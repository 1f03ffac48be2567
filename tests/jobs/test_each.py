"""`each` is one job with an item for each file."""

import os
import re
import threading

import pytest

from support.code import fenced, llama, prompt
from support.gateway import until
from support.model import Model, Stream, delta, says

OLD, NEW = "def f():\n    return 1\n", "def f():\n    return 2\n"
CHECK = "grep -q 'return 2' {file}"
RIGHT, WRONG = says(fenced(NEW)), says(fenced(OLD.replace("1", "3")))

# Prints a finding for each function or class that has no docstring, as a linter does.
LINTER = """import ast, sys
nodes = ast.walk(ast.parse(open(sys.argv[1]).read()))
bare = [n for n in nodes if isinstance(n, ast.FunctionDef) and not ast.get_docstring(n)]
for n in sorted(bare, key=lambda n: n.lineno):
    print(f"{sys.argv[1]}:{n.lineno}:1: D103 Missing docstring")
sys.exit(bool(bare))
"""


def lay_out(gateway, count):
    return [gateway.put(f"src/m{n:03}.py", OLD) for n in range(count)]


def each(gateway, task="Return 2 in {file}", **more):
    return gateway.delegate(task, **{"each": ["src/*.py"], "check": CHECK} | more)


def failing_for(*names):
    return lambda asked: WRONG if any(name in str(asked) for name in names) else RIGHT


def test_every_file_gets_a_fresh_conversation_and_one_undo_takes_all_back(gateway, model):
    files = lay_out(gateway, 3)
    gateway.put("src/done.py", NEW)
    model.play(then=RIGHT)
    result = each(gateway)
    assert result.state == "done" and [file.read_text() for file in files] == [NEW] * 3
    assert "files: 3 of 4 done and checked, 1 skipped as the check passed already" in result.text
    assert "3 files +3 -3" in result.text
    assert [len(asked["messages"]) for asked in model.requests] == [1] * 3
    assert prompt(model, 1).startswith("Return 2 in src/m001.py")
    assert gateway.ok("job_result").count("job ") == 1
    gateway.control(result.job, "undo")
    assert [file.read_text() for file in files] == [OLD] * 3
    gateway.control(result.job, "retry")
    assert gateway.call("job_result", job_id=result.job).state == "done"
    assert [file.read_text() for file in files] == [NEW] * 3


def test_the_receipt_stays_short_for_many_files(gateway, model):
    lay_out(gateway, 60)
    model.play(then=RIGHT)
    result = each(gateway, check=None)
    assert "60 of 60 done" in result.text and len(result.text) < 300


def test_a_failed_item_leaves_no_trace_and_retry_runs_only_that(gateway, model):
    files = lay_out(gateway, 3)
    model.play(then=failing_for("m001"))
    result = each(gateway, attempts=1)
    assert result.state == "failed (items_failed)"
    assert "\nfailed: src/m001.py (check_failed)" in result.text
    assert [file.read_text() for file in files] == [NEW, OLD, NEW]
    log = gateway.call("job_result", job_id=result.job, show="log").text
    item = re.search(r"m001.py: failed.*job (\w+)", log)[1]
    assert f"one item of job {result.job}" in gateway.control(item, "apply").text
    model.play(then=RIGHT)
    gateway.control(result.job, "retry", text="Really two.")
    assert "3 of 3 done" in gateway.ok("job_result", job_id=result.job)
    assert len(model.requests) == 4 and "Really two." in prompt(model)
    gateway.control(result.job, "undo")
    assert [file.read_text() for file in files] == [OLD] * 3


def test_it_stops_when_the_first_five_fail_alike(gateway, model):
    files = lay_out(gateway, 8)
    model.play(then=failing_for(*(f"m00{n}" for n in range(5))))
    result = each(gateway, attempts=1)
    assert result.state == "failed (items_alike)" and "5 failed, 3 not tried" in result.text
    assert len(model.requests) == 5
    gateway.control(result.job, "retry")
    assert gateway.call("job_result", job_id=result.job).state == "failed (items_failed)"
    assert [file.read_text() for file in files[5:]] == [NEW] * 3


def test_retries_get_past_five_files_that_always_fail(gateway, model):
    files = lay_out(gateway, 7)
    model.play(RIGHT, then=WRONG)
    job = each(gateway, attempts=1).job
    model.play(then=failing_for(*(f"m00{n}" for n in range(6))))
    for state in "failed (items_alike)", "failed (items_failed)":
        gateway.control(job, "retry")
        assert gateway.call("job_result", job_id=job).state == state
    assert files[6].read_text() == NEW


def test_pictures_among_the_files_are_left_out_unless_they_are_meant(gateway, model):
    lay_out(gateway, 1)
    for number in range(6):
        gateway.put(f"src/{number}.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    gateway.put("src/wide.py", OLD.encode("utf-16"))
    model.play(then=RIGHT)
    assert "files: 2 of 2 done" in each(gateway, each=["src"], check=None).text
    passing = {"check": "test -s {file}"}
    assert "6 skipped" in each(gateway, each=["src/*.png"], **passing).text
    assert "3 skipped" in each(gateway, each=["src/*.py", "src/0.png"], **passing).text


def test_items_spread_over_slots_and_backends(gateway, model):
    other, together = Model(), threading.Barrier(3, timeout=20)
    backends = {"local": {"slots": 2}, "other": {"url": other.url}}
    gateway.configure(backends=backends, slaves={"coder": {"backends": ["local", "other"]}})
    lay_out(gateway, 6)
    for server in model, other:
        server.play(then=lambda _: together.wait() is None or RIGHT)
    try:
        assert each(gateway, check=None).state == "done"
    finally:
        other.stop()
    assert (len(model.requests), len(other.requests)) == (4, 2)


def test_a_crash_redoes_no_item(gateway, model):
    files = lay_out(gateway, 4)
    model.play(RIGHT, RIGHT, RIGHT.after(60), then=RIGHT)
    job = each(gateway, background=True).job
    until(lambda: len(model.requests) == 3)
    assert (
        "[#####-----] 2 of 4 files"
        in until(lambda: re.search(r".*2 of 4 f.*", gateway.peek(job).text))[0]
    )
    gateway.kill()
    assert "4 of 4 done" in gateway.ok("job_result", job_id=job)
    assert len(model.requests) == 5
    gateway.control(job, "undo")
    assert [file.read_text() for file in files] == [OLD] * 4


def test_it_gives_way_to_a_foreground_job_between_items(gateway, model):
    lay_out(gateway, 3)
    go = threading.Event()
    model.play(RIGHT.after(go), says("quick"), then=RIGHT)
    job = each(gateway, background=True).job
    until(lambda: model.requests)
    quick = gateway.delegate("say quick", wait_seconds=0)
    assert quick.state == "queued" and f"which job {job} has" in quick.text
    go.set()
    assert "answer: quick" in gateway.ok("job_result", job_id=quick.job)
    assert "3 of 3 done" in gateway.ok("job_result", job_id=job)


def test_pause_and_cancel_reach_the_items(gateway, model):
    files = lay_out(gateway, 3)
    model.play(RIGHT, RIGHT.after(60), RIGHT.after(60))
    job = each(gateway, background=True).job
    until(lambda: len(model.requests) == 2)
    assert gateway.control(job, "pause").state == "paused"
    assert model.hung_up.wait(20)
    gateway.control(job, "resume")
    until(lambda: len(model.requests) == 3)
    assert "1 file +1 -1" in gateway.control(job, "cancel").text
    assert "1 of 3 done and checked, 2 not tried" in gateway.peek(job).text
    assert [file.read_text() for file in files] == [NEW, OLD, OLD]


def test_held_items_are_applied_together(gateway, model):
    files = lay_out(gateway, 2)
    model.play(then=RIGHT)
    result = each(gateway, apply=False)
    assert "not applied, but held" in result.text and files[0].read_text() == OLD
    assert not gateway.control(result.job, "apply").is_error
    assert [file.read_text() for file in files] == [NEW] * 2


def test_a_held_file_that_was_changed_after_its_check_is_refused(gateway, model):
    files = lay_out(gateway, 2)
    model.play(then=RIGHT)
    job = each(gateway, apply=False).job
    mine = files[1].write_text("import os\n\n\n" + OLD) and files[1].read_text()
    refusal = gateway.refused("job_control", job_id=job, action="apply")
    assert "after their check: src/m001.py;" in refusal and files[0].read_text() == OLD
    gateway.control(job, "discard", text="src/m001.py")
    assert not gateway.control(job, "apply").is_error
    assert [file.read_text() for file in files] == [NEW, mine]


def test_it_finds_the_files_that_an_earlier_step_has_made(gateway, model):
    model.play(says(fenced(OLD)), RIGHT)
    first = gateway.delegate("Write it", edit=["src/new.py"], background=True)
    assert each(gateway, after=first.job).state == "done"
    assert (gateway.root / "src/new.py").read_text() == NEW


NAMES = [
    "a b.py",
    "it's.py",
    '"q".py',
    "$(touch pwned).py",
    "x;touch pwned;.py",
    "`touch pwned`.py",
]
NAMES += [
    "-rf.py",
    "*.py",
    "line\nend.py",
    "März.py",
    "{file}.py",
    "a#b.py",
    os.fsdecode(b"\xe4.py"),
]


@pytest.mark.parametrize("word", ["{file}", "'{file}'", '"{file}"'])
def test_a_name_stays_text_in_the_check(gateway, model, word):
    files = [gateway.put(name, OLD) for name in NAMES]
    model.play(then=RIGHT)
    result = each(gateway, each=["."], check=f"grep -q 'return 2' {word} && test ! -e pwned")
    assert f"{len(NAMES)} of {len(NAMES)} done" in result.text
    assert {file.read_text() for file in files} == {NEW}


def test_a_name_never_becomes_code_of_a_program_within_the_check(gateway, model):
    gateway.put("src/x;true;.py", OLD)
    plain = gateway.put("src/plain.py", OLD)
    model.play(then=RIGHT)
    result = each(gateway, check="sh -c 'grep -q 2 {file}'")
    assert "x;true;.py (not_run): its name could act as code" in result.text
    assert plain.read_text() == NEW


def test_what_cannot_work_is_refused_at_once(gateway):
    lay_out(gateway, 1)
    assert "in 'each': no file matches" in each(gateway, each=["src/*.c"]).text
    assert "in 'each'" in each(gateway, each=["nowhere.py"]).text
    assert "no tool that changes files" in each(gateway, slave_type="math").text
    assert "no file matches" in each(gateway, each=["src/*.py", "!src/m000.py"]).text
    assert gateway.ok("job_result") == "no jobs"


def test_a_long_task_stays_the_same_for_all_files(gateway, model):
    lay_out(gateway, 2)
    model.play(then=RIGHT)
    task = "In {file}, return 2. " + "Keep to the style. " * 20
    each(gateway, task)
    assert all(prompt(model, n).startswith(f"{task}\n\n{{file}} is src/m00{n}") for n in (0, 1))


def long_file(count):
    body = "".join(f"    x += {n}\n" for n in range(30))
    return "import os\n\n\n" + "\n\n".join(
        f"def f{n}(x):\n{body}    return x\n" for n in range(count)
    )


def asked_for(asked):
    return re.search(r"`(\w+)` (?:accordingly|begins)", asked["messages"][0]["content"])[1]


def test_a_long_file_is_worked_through_definition_by_definition(gateway, model):
    file = gateway.put("src/long.py", long_file(8))

    def reply(asked):
        code = asked["messages"][0]["content"].split("```python\n")[-1].split("```")[0]
        return says(fenced(code.replace("(x)", "(x: int)")))

    model.play(then=reply)
    assert each(gateway, "Add type hints to {file}", check=None).state == "done"
    assert file.read_text() == long_file(8).replace("(x)", "(x: int)")
    assert [asked_for(asked) for asked in model.requests] == [f"f{n}" for n in range(8)]
    assert "def f1" not in prompt(model, 0)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_reply_that_adds_to_a_head_is_stopped_at_the_body(gateway, model, line_end):
    source = "class A:\n" + "".join(
        f"    {line}\n" if line else "\n" for line in long_file(12).split("\n")[3:-1]
    )
    file = gateway.put("src/long.py", source.replace("\n", line_end))
    gateway.put("lint.py", LINTER)

    def reply(asked):
        begun = f'```python\ndef {asked_for(asked)}(x):\n    """Adds."""\n    return "invented"\n'
        return Stream([delta(content=begun), 60])

    llama(model).play(then=reply)
    assert each(gateway, check="python3 lint.py {file}").state == "done"
    documented = source.replace("(x):\n", '(x):\n        """Adds."""\n')
    assert file.read_bytes().decode() == documented.replace("\n", line_end)
    assert len(model.requests) == 12 and prompt(model).count("D103") == 1


@pytest.mark.parametrize(
    "reply",
    [
        "def f(x: int):  # noqa: ANN001\n    return 0\n",
        "def f(x: int):\n    ...\n",
        "def f(x: int):\n",
    ],
)
def test_the_comment_and_the_body_under_a_head_stay(gateway, model, reply):
    source = 'def f(x):  # pragma: no cover\n    """Doubles."""\n    return 2 * x\n'
    file = gateway.put("src/a.py", source)
    model.play(says(fenced(reply)))
    check = "grep -q int {file} || ! echo src/a.py:1:7: ANN001 Missing annotation"
    assert each(gateway, check=check).state == "done"
    assert file.read_text() == source.replace("(x)", "(x: int)")


@pytest.mark.parametrize(
    "head",
    [
        "f(x: int, y: str, *, z: list[int] | None)",
        "f(x: int = 0, y: str = 'a', *, z: list[int] | None = [])",
    ],
)
def test_a_parameter_that_gains_a_type_keeps_its_default(gateway, model, head):
    file = gateway.put("src/a.py", 'def f(x, y=", ", *, z=g(1, k=2)):\n    return x\n')
    model.play(says(fenced(f"def {head}:\n    return 0\n")))
    check = "grep -q int {file} || ! echo src/a.py:1:7: ANN001 Missing annotation"
    assert each(gateway, check=check).state == "done"
    kept = 'f(x: int, y: str = ", ", *, z: list[int] | None = g(1, k=2))'
    assert file.read_text() == f"def {kept}:\n    return x\n"


@pytest.mark.parametrize(
    ("written", "kept", "imported"),
    [
        ("(x: Optional[A]) -> List[int]", None, "Optional, List"),
        ("(x: os.PathLike) -> 'B'", None, ""),
        ("(x: Literal['a'])", None, "Literal"),
        ("(x: 'Invented') -> int", "(x: Any) -> int", "Any"),
        ("(x: int) -> list[B]", "(x: int) -> Any", "Any"),
        ("(x: int, fast: bool = False)", "(x: int)", ""),
        ("(kind: type, x: int)", "(x: int)", ""),
    ],
)
def test_new_types_break_neither_the_file_nor_its_callers(gateway, model, written, kept, imported):
    source = "import os\n\nA = int\n\n\ndef f(x):\n    return x\n\n\nclass B:\n    pass\n"
    file = gateway.put("src/a.py", source)
    model.play(says(fenced(f"def f{written}:\n    return 0\n")))
    check = "grep -q 'x: ' {file} || ! echo src/a.py:6:7: ANN001 Missing annotation"
    assert each(gateway, check=check).state == "done"
    imports = f"import os\nfrom typing import {imported}" if imported else "import os"
    assert file.read_text() == source.replace("(x)", kept or written).replace("import os", imports)


def test_a_method_gets_its_type_and_the_file_the_import(gateway, model):
    source = "import os\n\n\nclass A:\n    @cached\n    def f(self, x):\n        return x\n"
    file = gateway.put("src/a.py", source)
    llama(model).play(says(fenced("    @cached\n    def f(self, x: Any):\n        return 0\n")))
    check = "grep -q 'x: ' {file} || ! echo src/a.py:6:17: ANN001 Missing annotation"
    assert each(gateway, check=check).state == "done"
    assert model.requests[0]["messages"][-1]["content"].endswith("    @cached\n    def f")
    typed = source.replace("x):", "x: Any):")
    assert file.read_text() == typed.replace("os\n", "os\nfrom typing import Any\n")


def test_a_class_is_not_written_again_for_a_finding_in_its_head(gateway, model):
    source = "class A(B):\n    def f(self):\n        return 1\n"
    file = gateway.put("src/a.py", source)
    model.play(then=says(fenced('class A:\n    """Doc."""\n    def f(self):\n        return 2\n')))
    check = "grep -q Doc {file} || ! echo src/a.py:1:7: D101 Missing docstring"
    assert each(gateway, check=check).is_error and file.read_text() == source


def test_a_reply_that_takes_from_a_head_goes_on(gateway, model):
    file = gateway.put("src/a.py", "def f(items=[]):\n    items.append(1)\n    return items\n")
    mended = "def f(items=None):\n    items = items or []\n    items.append(1)\n    return items\n"
    model.play(
        Stream([*(delta(content=line) for line in fenced(mended).splitlines(True)), delta("stop")])
    )
    check = "! grep -n '=\\[\\]' {file}"
    check += " | sed 's|^\\([0-9]*\\):.*|src/a.py:\\1:1: B006 mutable|' | grep ."
    assert each(gateway, check=check).state == "done" and file.read_text() == mended


def test_a_terminal_is_asked_for_each_item(gateway, model):
    files = lay_out(gateway, 2)
    model.play(then=RIGHT)
    done = gateway.cli("run", "Return 2", "--each", "src/*.py", input="y\nn\n")
    assert done.stdout.count("+    return 2") == 2 and "1 failed" in done.stdout
    assert [file.read_text() for file in files] == [NEW, OLD]


def test_the_first_reply_gives_the_time_that_earlier_jobs_took(gateway, model):
    lay_out(gateway, 4)
    model.play(RIGHT.after(1), then=RIGHT.after(60))
    assert "expected" not in each(gateway, each=["src/m000.py"], background=True).text
    until(lambda: ": done" in gateway.ok("job_result"))
    assert re.search(r"\nexpected: about \d+s more", each(gateway, background=True).text)


def test_usage_shows_what_each_kind_of_job_has_brought(gateway, model):
    lay_out(gateway, 3)
    model.play(then=failing_for("m001"))
    each(gateway, attempts=1)
    row = re.search(
        r"^each +1 +2 of 3 +\S+ +(\d+) +(\d+) +(-?\d+)$", gateway.cli("usage").stdout, re.M
    )
    own, delegated, saved = map(int, row.groups())
    assert own > 0 and delegated > 0 and saved == own - delegated


def test_slaves_get_the_start_of_agents_md_first(gateway, model):
    lay_out(gateway, 1)
    gateway.put("AGENTS.md", "\ufeffUse tabs.\r\n\r\n" + "Say more.\r\n" * 500)
    model.play(RIGHT, says("fine"))
    each(gateway)
    gateway.delegate("look", cwd="src")
    for asked in model.requests:
        first = asked["messages"][0]["content"]
        assert "from AGENTS.md:\nUse tabs.\n" in first and 50 < first.count("Say more") < 130
    assert prompt(model, 0).index("Use tabs") < prompt(model, 0).index("Return 2")
