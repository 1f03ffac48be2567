"""A call that cannot be read does not take the whole ones beside it along."""

import json

import pytest

from support.model import Stream, delta, says
from support.shell import Master

BAD_GREP = ("grep", '{"pattern": r"x"}')
BAD_WRITE = ("write", '{"path": "b", "content": r"x"}')


def write(path):
    return "write", json.dumps({"path": path, "content": "x"})


def parsed_by_server(*pairs):
    entries = [
        {"index": i, "id": f"c{i}", "function": {"name": name, "arguments": arguments}}
        for i, (name, arguments) in enumerate(pairs)
    ]
    return Stream([delta(tool_calls=entries), delta("tool_calls")])


def left_in_text(*pairs):
    block = '<tool_call>\n{{"name": "{}", "arguments": {}}}\n</tool_call>\n'
    return says("".join(block.format(*pair) for pair in pairs))


@pytest.mark.parametrize("reply", [parsed_by_server, left_in_text])
@pytest.mark.parametrize(
    ("pairs", "files", "told"),
    [
        ([write("a"), BAD_GREP, write("c")], "ac", "grep did not run: the value of 'pattern'"),
        ([write("a"), BAD_WRITE, write("c")], "ac", "write did not run: the value of 'content'"),
        ([write("a"), BAD_WRITE, write("./b")], "a", "may depend on that: write."),
        ([BAD_WRITE, write("b")], "", "may depend on that: write."),
        ([BAD_GREP, write("a"), BAD_WRITE], "", "1 more could not be read"),
    ],
)
def test_whole_calls_run_unless_they_may_depend_on_it(gateway, model, reply, pairs, files, told):
    model.play(reply(*pairs), says("OK"))
    gateway.delegate()
    assert sorted(file.name for file in gateway.root.iterdir()) == list(files)
    assert told in model.last_message()
    messages = model.requests[-1]["messages"]
    assert len(messages[2].get("tool_calls", [])) == len(files)


def test_a_command_waits_for_a_malformed_change_and_a_read_does_not(gateway, model):
    gateway.put("a", "seen\n")
    later = [("shell", '{"command": "touch ran"}'), ("cat", '{"path": "a"}')]
    model.play(parsed_by_server(BAD_WRITE, *later), says("OK"), says("no"))
    Master(gateway).operate()
    assert model.last_message(1).startswith("seen") and "that: shell." in model.last_message(1)
    assert not (gateway.root / "ran").exists()
