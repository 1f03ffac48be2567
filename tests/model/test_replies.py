"""Plays each case of data/replies through the gateway, and looks at what comes of it."""

import json
from pathlib import Path

import pytest

from support.model import Stream, says

CASES = {
    file.stem: json.loads(file.read_text(encoding="utf-8"))
    for file in sorted((Path(__file__).parents[1] / "data/replies").glob("*.json"))
}
NOTES = {"notes.txt": "alpha\nbeta\ngamma\n"}
SECOND_ANSWER = "That is all."


def play(gateway, model, case):
    for file in gateway.root.iterdir():
        file.unlink()
    gateway.put("notes.txt", NOTES["notes.txt"])
    model.requests.clear()
    model.play(Stream(case["chunks"], case.get("done", True)), then=says(SECOND_ANSWER))
    result = gateway.delegate("See to it.", tool_names=["ls", "cat", "grep", "write", "edit"])

    calls, final = case["expect"]["calls"], case["expect"]["final"]
    written = [call["arguments"] for call in calls if call["name"] == "write"]
    on_disk = {file.name: file.read_text() for file in gateway.root.iterdir()}
    assert on_disk == NOTES | {each["path"]: each["content"] for each in written}
    assert result.state == "done"
    assert gateway.ok("job_result", job_id=result.job, show="answer").endswith(
        final or SECOND_ANSWER
    )
    assert len(model.requests) == (1 if final else 2)
    if calls:
        results = [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "tool"]
        assert len(results) == len(calls)
        if calls[0]["name"] == "cat":
            assert [word in results[0] for word in ("alpha", "beta", "gamma")] == [0, 1, 0]


@pytest.mark.parametrize("kind", sorted({name.split("-")[0] for name in CASES}))
def test_replies(gateway, model, kind):
    for name, case in CASES.items():
        if name.startswith(f"{kind}-"):
            print(f"{name}: {case['about']}")
            play(gateway, model, case)
