"""A job that says what to change gets no tools: code is shown, and code comes back."""

import sys

import pytest

from support.code import BROKEN, CHECK, MENDED, fenced, lay_out, llama, prompt, returning
from support.model import calls, says


@pytest.fixture(autouse=True)
def cart(gateway):
    return lay_out(gateway)


@pytest.mark.parametrize(
    "order",
    [
        {"edit": ["cart.py"]},
        {"edit": ["*.py"]},
        {"edit": ["."]},
        {"files": ["cart.py", "test_cart.py"]},
        {},
    ],
)
def test_the_failing_test_leads_to_the_function(gateway, model, cart, order):
    before = cart.read_text()
    model.play(says(f"Sure!\n{fenced(MENDED)}\nUse it so:\n{fenced('print(total([1]))')}"))
    result = gateway.delegate("Der Test schlägt fehl.", check=CHECK, **order)
    assert result.text.splitlines()[1:3] == [
        f"check: `{CHECK}` failed before, passes now",
        f"changed in {gateway.root}: cart.py +1 -1",
    ]
    assert cart.read_text() == before.replace(BROKEN, MENDED)
    assert len(model.requests) == 1 and not model.offered()
    assert BROKEN in prompt(model) and "assert total(" in prompt(model)
    assert "filler_3" in prompt(model) and "* 3\n" not in prompt(model)


def test_a_traceback_leads_past_the_function_that_the_test_calls(gateway, model, cart):
    gateway.put("lib/money.py", "def rounded(amount):\n    return rnd(amount)\n")
    cart.write_text(
        "from lib.money import rounded\n\n\ndef total(p):\n    return rounded(sum(p))\n"
    )
    model.play(then=says(fenced("def rounded(amount):\n    return round(amount)\n")))
    assert gateway.delegate(check=CHECK).state == "done"
    assert "round(amount)" in (gateway.root / "lib/money.py").read_text()


def test_the_reply_is_begun_where_the_server_allows(gateway, model, cart):
    llama(model).play(says("    return sum(prices)\n```\nThis works because"))
    assert gateway.delegate(edit=["cart.py"], check=CHECK).state == "done"
    opening = model.requests[0]["messages"][-1]
    assert opening["role"] == "assistant"
    assert opening["content"] == '```python\ndef total(prices):\n    """Adds them up."""\n'
    assert model.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert MENDED in cart.read_text()


def test_a_model_that_stops_at_a_line_end_gets_the_indentation_too(gateway, model, cart):
    def reply(request):
        is_indented = request["messages"][-1]["content"].endswith('"""\n   ')
        return says(" return sum(prices)\n```\n" if is_indented else "```\n")

    llama(model).play(then=reply)
    assert gateway.delegate(edit=["cart.py"], check=CHECK, attempts=1).state != "done"
    assert gateway.delegate(edit=["cart.py"], check=CHECK, attempts=1).state == "done"
    assert MENDED in cart.read_text()


@pytest.mark.parametrize(
    "reply",
    [
        says(
            "<<<<<<< SEARCH\n    return max(prices)\n=======\n"
            "    return sum(prices)\n>>>>>>> REPLACE"
        ),
        says(MENDED),
        calls("edit", path="cart.py", old="max(", new="sum("),
    ],
)
def test_any_form_is_taken(gateway, model, cart, reply):
    model.play(reply)
    assert gateway.delegate(edit=["cart.py"], check=CHECK).state == "done"
    assert MENDED in cart.read_text()


def test_bytes_around_the_change_stay(gateway, model, cart):
    before = b"\xef\xbb\xbf" + cart.read_bytes().replace(b"\n", b"\r\n").rstrip()
    cart.write_bytes(before)
    model.play(says(fenced(MENDED)))
    assert gateway.delegate(edit=["cart.py"], check=CHECK).state == "done"
    assert cart.read_bytes() == before.replace(b"max(", b"sum(")


def test_a_named_definition_is_shown_without_a_check(gateway, model, cart):
    model.play(says(fenced("def filler_7(x):\n    return x * 70\n")))
    assert gateway.delegate("Tenfold.", edit=["cart.py#filler_7"]).state == "done"
    assert "x * 7\n" in prompt(model) and "x * 8\n" not in prompt(model)
    assert "x * 70\n" in cart.read_text()
    assert "did you mean 'total'" in gateway.refused(
        "delegate_to_slave", task="t", files=["cart.py#totl"]
    )


def test_tests_go_into_the_new_file_and_the_module_stays(gateway, model, cart):
    before, tests = cart.read_text(), "from cart import filler_2\n\nassert filler_2(2) == 4\n"
    model.play(says(fenced(tests)))
    result = gateway.delegate(
        "Add tests for filler_2() of cart.py in a new file, z.B. mit assert",
        edit=["tests/test_new.py"],
        files=["cart.py"],
    )
    assert result.state == "done" and "x * 2\n" in prompt(model)
    assert (gateway.root / "tests/test_new.py").read_text() == tests
    assert cart.read_text() == before


@pytest.mark.parametrize(
    ("module", "new", "line"),
    [
        ("src/shop/tax.py", "tests/test_tax.py", "from shop.tax import rate"),
        ("lib/tax.js", "test/tax.js", "const tax = require('../lib/tax.js')"),
        ("lib/tax.js", "lib/tax.test.mjs", "import … from './tax.js'"),
    ],
)
def test_a_new_file_is_told_how_to_import(gateway, model, module, new, line):
    gateway.put("src/shop/__init__.py", "")
    gateway.put("src/shop/tax.py", "def rate():\n    return 19\n")
    gateway.put("lib/tax.js", "exports.rate = function () {\n  return 19;\n};\n")
    model.play(says("No."))
    gateway.delegate("Test rate().", edit=[new], files=[module])
    assert f"`{line}`" in prompt(model)


@pytest.mark.parametrize(
    ("name", "start", "test", "end"),
    [
        ("test_a.py", "", "def test_{}():\n    assert 2 > {}\n", ""),
        (
            "a.test.js",
            "describe('a', () => {\n",
            "  it('{}', () => {{\n    assert(2 > {});\n  }});\n",
            "});\n",
        ),
    ],
)
def test_new_tests_end_where_they_begin_to_repeat(gateway, model, name, start, test, end):
    tests = [test.format(n, n % 2) for n in range(9)]
    model.play(says("```\n" + start + "".join(tests)))
    result = gateway.delegate("Write tests.", edit=[name])
    assert result.state == "done" and "began to repeat" in result.text
    assert (gateway.root / name).read_text() == start + tests[0] + tests[1] + end


@pytest.mark.parametrize(
    "test",
    [
        "@case({0})\ndef test_{0}(n):\n    assert n > {1}\n",
        "def test_{0}():\n    pytest.skip('this one is yet to be written')\n",
    ],
)
def test_other_data_and_placeholders_are_no_repeats(gateway, model, test):
    tests = "import pytest\n" + "".join(test.format(n, n % 2) for n in range(6))
    model.play(says(fenced(tests)))
    assert gateway.delegate("Write tests.", edit=["test_a.py"]).state == "done"
    assert (gateway.root / "test_a.py").read_text() == tests


@pytest.mark.parametrize(
    ("body", "imports"),
    [
        ("math.floor(math.fsum(prices))", ["import math"]),
        ("functools.reduce(operator.add, prices)", ["import functools", "import operator"]),
        ("sum(string.real for string in prices)", []),
        ("sum(prices) or glob('*') or unknown.total()", []),
    ],
)
def test_a_forgotten_import_is_added(gateway, model, cart, body, imports):
    model.play(returning(body))
    assert gateway.delegate(edit=["cart.py"], check=CHECK, attempts=1).state == "done"
    assert [line for line in cart.read_text().split("\n") if "import" in line] == imports


def test_a_new_test_gets_what_it_forgot_from_the_module_that_it_tests(gateway, model):
    gateway.put(
        "a.py", "def one():\n    return 1\n\n\ndef two():\n    return 2\n\n\ndef len():\n    pass\n"
    )
    model.play(says(fenced("from a import one\n\nassert one() + two() == len('abc')\n")))
    result = gateway.delegate(edit=["test_a.py"], files=["a.py"], check="python3 test_a.py")
    assert result.state == "done" and len(model.requests) == 1
    assert "from a import two\n" in (gateway.root / "test_a.py").read_text()


def test_a_line_that_never_ends_is_stopped_soon(gateway, model):
    model.play(then=says("```python\nDATE = '2023" + "-01" * 300))
    assert gateway.delegate("Write it.", edit=["a.py"]).state == "failed (stalled)"


def test_a_failure_that_points_nowhere_still_shows_what_is_asked_for(gateway, model, cart):
    model.play(says("No."))
    gateway.delegate("Mend the prices.", edit=["cart.py"], check="false", attempts=1)
    assert BROKEN in prompt(model) and "Change `total`" in prompt(model)


def test_a_named_file_gets_its_round_although_the_test_does_not_reach_it(gateway, model, cart):
    spares = "".join(f"def spare_{n}(x):\n    return x\n\n" for n in range(90))
    other = gateway.put("other.py", spares)
    model.play(says(fenced(MENDED)), says(fenced("def show():\n    return 'Summe'\n")))
    task = "Mend cart.py, and add a label to other.py."
    assert gateway.delegate(task, edit=["cart.py", "other.py"], check=CHECK).state == "done"
    assert "Summe" in other.read_text()


def test_a_diagnostic_is_mended_in_its_own_lines(gateway, model, cart):
    cart.write_text("import os\nimport sys\n" + cart.read_text())
    model.play(says(fenced("import sys\n")))
    check = "! grep -n 'import os' cart.py /dev/null"
    assert gateway.delegate("Fix the lint.", edit=["cart.py"], check=check).state == "done"
    assert cart.read_text().startswith("import sys\ndef") and "os" not in cart.read_text()


@pytest.mark.parametrize(
    "said",
    [
        "cart.py:{}:5: Say why",
        "cart.py({},5): Say why",
        "Say why\\n  --> cart.py:{}:5",
        "cart.py\\n  {}:5  Say why",
    ],
)
def test_a_finding_is_tried_where_it_stands_and_not_in_callees(gateway, model, cart, said):
    cart.write_text(cart.read_text() + "\n\ndef last(x):\n    return filler_1(x)\n")
    check = f"printf '{said.format(len(cart.read_text().splitlines()))}\\n'; false"
    model.play(then=says(fenced("    return filler_1(x) + 0\n")))
    gateway.delegate("Fix the lint.", edit=["cart.py"], check=check, attempts=3)
    asked = [request["messages"][0]["content"] for request in model.requests]
    assert len(asked) >= 3 and all("\nThe check says: Say why\n" in text for text in asked)
    assert not any("def filler_1" in text for text in asked)


INNER_HEADS = {
    "a.js": (
        "function make(n) {\n  return {\n    has: function (x) {\n      return x < n;\n    },\n"
        "  };\n}\n",
        "    has: function (x) {\n",
        "    has(x) {\n",
    ),
    "b.js": (
        "function make(n) {\n  var has = function (x) {\n    return x < n;\n  };\n"
        "  return has;\n}\n",
        "  var has = function (x) {\n",
        "  const has = function (x) {\n",
    ),
    "c.py": (
        "def make(n):\n    def has(x):\n        return x < n\n\n    return has\n",
        "    def has(x):\n",
        "    def has(x: int) -> bool:\n",
    ),
}


@pytest.mark.parametrize("name", INNER_HEADS)
def test_a_finding_in_the_head_of_an_inner_function_keeps_its_body(gateway, model, name):
    code, old, new = INNER_HEADS[name]
    path = gateway.put(name, code)
    model.play(then=says(f"```\n{new}```"))
    check = f"! grep -nF '{old.strip()}' {name} /dev/null"
    receipt = gateway.delegate("Fix the lint.", edit=[name], check=check, attempts=1)
    assert receipt.state == "done", receipt.text
    assert path.read_text() == code.replace(old, new)


def test_a_head_that_a_search_objects_to_may_get_another_name(gateway, model):
    path = gateway.put("a.py", "def old(n):\n    return n + 1\n")
    llama(model).play(says("def new(n):\n```"))
    check = "! grep -nw old a.py /dev/null"
    result = gateway.delegate("Call it `new`.", edit=["a.py"], check=check, attempts=1)
    assert model.requests[0]["messages"][-1]["content"] == "```python\n"
    assert result.state == "done" and path.read_text() == "def new(n):\n    return n + 1\n"


def test_a_lone_head_does_not_take_the_place_of_a_condition(gateway, model):
    code = "def make(n):\n    if n == None:\n        return 0\n    return n\n"
    path = gateway.put("a.py", code)
    model.play(then=says(fenced("def make(n):\n")))
    check = "! grep -n '== None' a.py /dev/null"
    assert gateway.delegate("Fix the lint.", edit=["a.py"], check=check, attempts=1).state != "done"
    assert path.read_text() == code


def test_a_draft_that_only_fails_less_is_also_tried_anew(gateway, model, cart):
    cart.write_text(cart.read_text() + "\n\ndef half(x):\n    raise NotImplementedError\n")
    tests = "".join(f"def test_{n}():\n    assert half({n}) == {n // 2}\n\n" for n in (0, 8))
    gateway.put("test_half.py", "from cart import half\n\n" + tests)
    draft = says(fenced("def half(x):\n    return x * 70\n"))

    def reply(request):
        is_shown = "x * 70" in request["messages"][0]["content"]
        return draft if is_shown else says(fenced("def half(x):\n    return x // 2\n"))

    model.play(draft, then=reply)
    check = f"{sys.executable} -m pytest -q test_half.py"
    gateway.configure(sandbox={"read_paths": [sys.prefix, sys.base_prefix]})
    result = gateway.delegate("Write half().", edit=["cart.py"], check=check, attempts=3)
    assert result.state == "done" and "x // 2" in cart.read_text()


def test_a_stub_is_shown_with_the_types_of_its_head(gateway, model):
    types = "".join(f"struct {name} {{\n\tint {name}_size;\n}};\n\n" for name in ("pool", "other"))
    fillers = "".join(f"int f{n}(int x)\n{{\n\treturn x * {n};\n}}\n\n" for n in range(80))
    gateway.put("a.c", types + fillers + "int take(struct pool *p)\n{\n\treturn 0;\n}\n")
    model.play(then=says("No."))
    gateway.delegate("Write it.", edit=["a.c#take"])
    assert "pool_size" in prompt(model) and "other_size" not in prompt(model)


def test_each_file_that_the_task_is_about_gets_a_round(gateway, model, cart):
    user = gateway.put("shop.py", "import cart\n\n\ndef pay(p):\n    return cart.total(p)\n")
    model.play(says(fenced(BROKEN.replace("(prices):", "(prices, tax):"))))
    model.play(says(fenced("def pay(p):\n    return cart.total(p, 0)\n")))
    result = gateway.delegate("Give total() a tax.", edit=["cart.py", "shop.py"])
    assert "cart.py +1 -1, shop.py +1 -1" in result.text and "total(p, 0)" in user.read_text()


def test_other_text_is_changed_by_search_and_replace(gateway, model):
    notes = gateway.put("notes.md", "".join(f"Punkt {n} der Liste.\n\n" for n in range(300)))
    model.play(says("<<<<<<< SEARCH\nPunkt 7 der Liste.\n=======\nSieben.\n>>>>>>> REPLACE"))
    assert "notes.md +1 -1" in gateway.delegate("Kürze Punkt 7.", edit=["notes.md"]).text
    assert "Sieben.\n\nPunkt 8" in notes.read_text()


@pytest.mark.parametrize(
    "words", ["Die Datei wurde geändert.", "I changed the file.", fenced(BROKEN)]
)
def test_a_claim_without_a_change_is_no_success(gateway, model, words):
    model.play(then=says(words))
    result = gateway.delegate(edit=["cart.py"])
    assert result.state == "failed (no_change)" and "\nno file changed" in result.text


def test_code_that_does_not_parse_is_asked_for_again_and_never_written(gateway, model, cart):
    before = cart.read_text()
    model.play(then=says(fenced("def total(prices):\n    return sum prices\n")))
    result = gateway.delegate(edit=["cart.py#total"])
    assert result.state == "failed (no_change)" and "would not parse" in result.text
    assert len(model.requests) == 3 and "would not parse" in model.said()
    assert cart.read_text() == before


def test_the_tool_loop_may_not_leave_a_file_broken(gateway, model, cart):
    before = cart.read_text()
    model.play(calls("edit", path="cart.py", old="max(prices)", new="max(prices"), then=says("OK"))
    result = gateway.delegate()
    assert result.state == "failed (syntax)" and "does not parse" in model.said()
    assert cart.read_text() == before


@pytest.mark.parametrize("tools", [None, ["write", "rechnen"]])
def test_edit_binds_every_runner(gateway, model, tools):
    model.play(calls("write", path="other.py", content="x = 1\n"), then=says("OK"))
    result = gateway.delegate(edit=["cart.py"], tool_names=tools)
    assert result.state == "failed (no_change)" and not (gateway.root / "other.py").exists()
    assert "may not be changed in this job; change only: cart.py" in model.said(1)


def test_edit_binds_a_slaves_commands(gateway, model, cart):
    gateway.configure(slaves={"coder": {"tools": ["shell"]}})
    model.play(calls("shell", command="echo '# x' >> cart.py; touch other"), says("OK"))
    result = gateway.delegate(edit=["cart.py"])
    assert "cart.py +1 -0" in result.text and "outside `edit`: other" in result.text
    assert not (gateway.root / "other").exists()


@pytest.mark.parametrize("path", ["../elsewhere.py", ".git/config", ".env", "", "../*.py"])
def test_what_nobody_may_write_is_refused_at_once(gateway, model, path):
    assert "in 'edit'" in gateway.refused("delegate_to_slave", task="t", edit=[path, "cart.py"])
    assert not model.requests


def test_a_secret_in_the_code_reaches_no_model_and_stays(gateway, model, cart):
    gateway.set_secrets(KEY="hunter2hunter2")
    cart.write_text(cart.read_text().replace("Adds them up.", "hunter2hunter2"))
    model.play(lambda _: says(fenced("def total(prices):\n    return sum(prices)\n")))
    assert gateway.delegate(edit=["cart.py"], check=CHECK).state == "done"
    assert "hunter2" not in model.said() and "hunter2hunter2" in cart.read_text()


def test_with_nothing_to_go_by_each_of_a_few_files_gets_a_round(gateway, model):
    files = [gateway.put(f"lib/{name}.py", "def f(x):\n    return x\n") for name in "ab"]
    model.play(then=says(fenced("def f(x: int) -> int:\n    return x\n")))
    assert gateway.delegate("Add type hints.", edit=["lib/*.py"]).state == "done"
    assert all("-> int" in file.read_text() for file in files)


def test_with_nothing_to_go_by_many_files_get_the_tools(gateway, model):
    for n in range(20):
        gateway.put(f"lib/m{n}.py", "def f(x):\n    return x\n")
    model.play(then=says("No."))
    assert gateway.delegate("Add type hints.", edit=["lib/*.py"]).state == "failed (no_change)"
    assert "edit" in model.offered(0)
