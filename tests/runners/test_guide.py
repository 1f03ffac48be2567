"""A model that talks instead of acting, or repeats itself, is led; others are left alone."""

import json

import pytest

from support.model import Stream, calls, delta, says


def bare(tool, **arguments):
    """A call in the form that the grammar allows."""
    return says(json.dumps({"name": tool, "arguments": arguments}))


def grammar(model, request=-1):
    return model.requests[request].get("grammar", "").replace('\\"', "'")


@pytest.fixture(autouse=True)
def llama_server(model):
    model.routes["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    model.routes["/v1/models"]["data"][0]["owned_by"] = "llamacpp"


@pytest.fixture
def guided(gateway, model):
    model.play(*[calls("ls")] * 3, says("Nothing there."))
    result = gateway.delegate("earlier")
    assert [bool(grammar(model, i)) for i in range(4)] == [False, False, False, True]
    assert "was made to answer" in result.text
    model.requests.clear()


def test_a_model_without_lapses_is_free(gateway, model):
    gateway.put("a.txt", "1")
    model.play(calls("cat", path="a.txt"), says("1"))
    gateway.delegate("Read a.txt")
    assert not any("grammar" in request or "tool_choice" in request for request in model.requests)
    assert model.last_message() == "1"


def test_a_model_that_reasons_is_free(gateway, model):
    model.play(then=Stream([delta(reasoning_content="Hm."), *calls("ls").chunks]))
    assert gateway.delegate().state == "failed (stalled)"
    assert not grammar(model)


def test_the_first_call_is_the_one_that_the_task_suggests(gateway, model, guided):
    gateway.put("conf/a.ini", "size = 3\n")
    model.play(bare("cat", path="a.ini"), bare("cat", path="conf/a.ini"), says("3"))
    assert gateway.delegate("Read a.ini and tell me the size.").text.endswith("answer: 3")
    assert "'name': 'cat'" in grammar(model, 0) and "'name': 'cat'" in grammar(model, 1)
    assert "write" not in grammar(model, 0) and "offset" not in grammar(model, 0)
    assert not grammar(model, 2) and "say the answer" in model.last_message()
    assert model.requests[0]["tools"] == model.requests[2]["tools"]


def test_a_change_is_demanded_of_the_named_file_and_never_of_a_test(gateway, model, guided):
    gateway.put("value", "bad\n")
    gateway.put("test.sh", "grep -q good value\n")
    model.play(bare("write", path="value", content="good\n"), says("Done."))
    result = gateway.delegate("Fix value.", files=["value", "test.sh"], check="sh test.sh")
    assert result.state == "done" and "The check passes" in model.last_message()
    assert "'name': 'write'" in grammar(model, 0)
    assert "value" in grammar(model, 0) and "test.sh" not in grammar(model, 0)


@pytest.mark.parametrize("task", ["Explain how add() works.", "Write a summary.", "What to fix?"])
def test_a_question_about_a_file_demands_no_change(gateway, model, guided, task):
    gateway.put("a.py", "def add(): ...\n")
    model.play(says("It adds."))
    gateway.delegate(task, files=["a.py"])
    assert not grammar(model)


def test_good_jobs_end_the_guidance(gateway, model, guided):
    model.play(then=says("It is 1."))
    for _ in range(12):
        gateway.delegate("Read a.ini")
    assert [bool(grammar(model, i)) for i in range(12)] == [True] * 11 + [False]


def test_showing_code_in_place_of_writing_it_starts_the_guidance_at_once(gateway, model):
    gateway.put("value", "bad\n")
    model.play(says("It should be:\n```\ngood\n```"))
    order = {"files": ["value"], "check": "grep -q good value"}
    assert gateway.delegate("Fix it.", **order).state == "failed (backend)"
    gateway.delegate("Fix it now.", **order)
    assert ["'name': 'write'" in grammar(model, i) for i in range(3)] == [False, True, True]


@pytest.mark.parametrize(
    ("task", "content", "kept"),
    [
        ("Change b to 3.", "b = 3\n", True),
        ("Change b to 3.", "a = 1\nb = 3\n", False),
        ("Add c to f.ini.", "a = 1\nc = 3\n", True),
        ("Add c to f.ini.", "a = 1\nb = 2\nc = 3\n", False),
        ("Remove a.", "b = 2\n", False),
    ],
)
def test_a_demanded_write_may_not_drop_lines(gateway, model, guided, task, content, kept):
    file = gateway.put("f.ini", "a = 1\nb = 2\n")
    model.play(bare("write", path="f.ini", content=content), says("OK"))
    gateway.delegate(task, files=["f.ini"])
    assert file.read_text() == ("a = 1\nb = 2\n" if kept else content)
    assert ("would lose the line" in model.last_message()) == kept


def test_each_suggested_look_is_demanded_with_no_room_to_invent_a_path(gateway, model, guided):
    gateway.put("docs/notes.txt", "hello\n")
    model.play(bare("ls"), bare("cat", path="docs/notes.txt"), says("hello"))
    gateway.delegate("List this folder and show docs/notes.txt.")
    assert "'name': 'ls'" in grammar(model, 0) and "cat" not in grammar(model, 0)
    assert "'name': 'cat'" in grammar(model, 1) and "docs/notes.txt" in grammar(model, 1)
    assert grammar(model, 2) and "name" not in grammar(model, 2)


def test_repeating_a_failure_is_a_stall_and_no_answer(gateway, model, guided):
    model.play(then=bare("cat", path="absent.txt"))
    assert gateway.delegate("Read absent.txt").state == "failed (stalled)"
    assert not grammar(model)
