"""Where the job's state leaves no doubt that a call is next, the server is made to enforce one."""

import json
import re

import pytest

from support.model import Stream, calls, delta, says

TEXT = "".join(f"setting{n} = bad\n" for n in range(30))
ORDER = {"check": "grep -q good value", "tool_names": ["ls", "cat", "write", "edit"]}


def bare(tool, **arguments):
    """A call in the form that the grammar allows."""
    return says(json.dumps({"name": tool, "arguments": arguments}))


def forced(model):
    """For each request, the tools that its grammar allows."""
    grammars = [request.get("grammar", "").replace('\\"', "'") for request in model.requests]
    return [re.findall(r"'name': '(\w+)'", grammar) for grammar in grammars]


@pytest.fixture(autouse=True)
def llama_server(model):
    model.routes["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    model.routes["/v1/models"]["data"][0]["owned_by"] = "llamacpp"


@pytest.mark.parametrize("task", ["Add tests for a.py in a new file.", "Lies z.B. a.py."])
def test_no_task_forces_a_call(gateway, model, task):
    gateway.put("a.py", "1")
    model.play(calls("ls"), calls("ls"), calls("cat", path="a.py"), says("1"))
    gateway.delegate(task)
    assert not any("grammar" in request or "tool_choice" in request for request in model.requests)


def test_a_change_that_is_due_allows_reading_until_that_brings_nothing(gateway, model):
    gateway.put("value", "bad\n")
    model.play(says("It should be good."), bare("cat", path="value"), calls("cat", path="value"))
    model.play(bare("write", path="value", content="good\n"), says("OK"))
    result = gateway.delegate(**ORDER)
    assert result.state == "done"
    assert forced(model) == [[], ORDER["tool_names"], [], ["write", "edit"], []]
    assert all(request["tools"] == model.requests[0]["tools"] for request in model.requests)
    log = gateway.ok("job_result", job_id=result.job, show="log")
    assert "forced: a call of write, edit\n" in log


def test_repeating_a_read_in_place_of_the_change_that_the_check_needs(gateway, model):
    gateway.put("value", "bad\n")
    model.play(*[calls("cat", path="value")] * 2, bare("write", path="value", content="good\n"))
    model.play(says("OK"))
    assert gateway.delegate(**ORDER).state == "done"
    assert forced(model)[:3] == [[], [], ["write", "edit"]]


def test_bad_arguments_are_followed_by_a_call_in_due_form(gateway, model):
    model.play(calls("cat", file_to_read="a", how="all"), bare("ls"), says("OK"))
    assert gateway.delegate(tool_names=["ls", "cat"]).state == "done"
    assert forced(model) == [[], ["ls", "cat"], []]


def test_a_model_that_reasons_stays_free_to(gateway, model):
    model.play(Stream([delta(reasoning_content="Hm."), *calls("cat").chunks]), calls("ls"))
    model.play(says("OK"))
    gateway.delegate()
    assert "grammar" not in model.requests[1] and model.requests[1]["tool_choice"] == "required"


def test_a_file_that_came_with_the_task_is_not_sent_again(gateway, model):
    file = gateway.put("value", TEXT)

    def change_it_meanwhile(_):
        file.write_text(TEXT + "new\n")
        return calls("cat", path="value")

    model.play(calls("cat", path="value"), change_it_meanwhile, says("OK"))
    gateway.delegate(files=["value"])
    assert "value is unchanged" in model.last_message(1)
    assert model.last_message(2).startswith(TEXT + "new")
