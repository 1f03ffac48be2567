"""The record of one run of one arm on one task, and its transcript."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .meter import Round


@dataclass(frozen=True)
class Result:
    task: str
    fingerprint: str  # of the task
    arm: str
    solved: bool
    claimed: bool
    changed: bool  # the tree
    spent: bool  # the whole budget
    rounds: int
    generated_tokens: int
    read_tokens: int
    model_seconds: float

    def __str__(self) -> str:
        verdict = "solved" if self.solved else "WRONG" if self.claimed else "failed"
        return (
            f"{self.task:19} {self.arm:8} {verdict:6} {self.rounds:2} rounds, "
            f"{self.generated_tokens:4} generated, {self.read_tokens:5} read, "
            f"{self.model_seconds:5.1f} s" + (", tree changed" if self.changed else "")
        )


def show_message(message: dict[str, Any]) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    reasoning = message.get("reasoning_content")
    parts = [reasoning and f"(reasoning) {reasoning}", message.get("content")]
    parts += [f"-> {call['name']} {call['arguments']}" for call in calls]
    return f"[{message['role']}]\n" + "\n".join(str(part) for part in parts if part)


def show_rounds(rounds: list[Round]) -> Iterator[str]:
    """Shows every message in full, but those with which the round before began as well."""
    known: list[str] = []
    for number, each in enumerate(rounds, 1):
        parameters = {key: value for key, value in each.request.items() if key != "messages"}
        if tools := parameters.get("tools"):
            parameters["tools"] = [tool["function"]["name"] for tool in tools]
        counts = [each.timings.get(key, 0) for key in ("cache_n", "prompt_n", "predicted_n")]
        cost = "{} cached, {} read, {} generated".format(*counts)
        yield f"\n=== round {number}: {cost}, {each.seconds:.1f} s\n{json.dumps(parameters)}"
        shown = [show_message(message) for message in each.request["messages"]]
        same = [*(old == new for old, new in zip(known, shown, strict=False)), False].index(False)
        if same:
            yield f"[the first {same} messages as before]"
        yield from shown[same:]
        known = [*shown, show_message(each.reply)]
        yield f"--- reply ({each.error or each.finish or 'abandoned'})\n{known[-1]}"


def transcript(result: Result, rounds: list[Round], sections: dict[str, str]) -> str:
    parts = [f"\n=== {title}\n{text.rstrip()}" for title, text in sections.items() if text]
    return "\n".join([str(result), *parts, *show_rounds(rounds), ""])
