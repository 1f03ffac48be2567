"""The judges of the eval of savings."""

import pytest

from bench.eval.savings.each import keeps_the_rest
from bench.eval.savings.reading import count_invented

BEFORE = "import os\ndef f(x):\n    try:\n        return x\n    except E:\n        raise F()\n"
CHANGES = {
    "docstrings": ("(x):\n", '(x):\n    """Doc."""\n'),
    "hints": ("def f(x):", "from typing import Any\ndef f(x: Any) -> int:"),
    "lint": ("E:\n        raise F()", "E as e:\n        raise F() from e"),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_only_the_change_that_was_asked_for_is_right(kind):
    for other, change in CHANGES.items():
        assert keeps_the_rest(kind, BEFORE, BEFORE.replace(*change)) == (other == kind)
    after = BEFORE.replace(*CHANGES[kind])
    assert not keeps_the_rest(kind, BEFORE, after.replace("return x", "return 1"))
    assert not keeps_the_rest(kind, BEFORE, after.replace("import os\n", ""))


def test_a_quotation_at_another_line_is_invented(tmp_path):
    (tmp_path / "a.log").write_text("one\n  two  words\n")
    assert count_invented("answer: So.\na.log:2 > two words [like this: 3 times]", tmp_path) == 0
    assert count_invented("answer: a.log:1 > two words", tmp_path) == 1
