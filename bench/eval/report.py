"""Results as people read them: a transcript for each attempt, and the summary with its spread."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .arms import Outcome
from .meter import Round

RESAMPLES = 2000
Z = 1.96


@dataclass(frozen=True)
class Result:
    task: str
    arm: str
    seed: int
    solved: bool
    capped: bool
    rounds: int
    generated_tokens: int
    uncached_tokens: int
    model_seconds: float
    bytes_sent: int
    bytes_read: int

    def __str__(self) -> str:
        verdict = ("solved" if self.solved else "FAILED") + (" (capped)" if self.capped else "")
        return (
            f"{self.task:17} {self.arm:8} {verdict:16} {self.rounds:2} rounds, "
            f"{self.generated_tokens:4} generated, {self.uncached_tokens:4} uncached, "
            f"{self.model_seconds:5.1f} s"
        )


def show_message(message: dict[str, Any]) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    parts = [message.get("reasoning_content"), message.get("content")]
    parts += [f"-> {call['name']} {call['arguments']}" for call in calls]
    return f"[{message['role']}] " + "\n".join(str(part) for part in parts if part)


def transcript(result: Result, rounds: list[Round], outcome: Outcome) -> Iterator[str]:
    """Shows of each request only the messages that the one before did not have."""
    yield f"{result}\n\nThe master sends: {outcome.sent}"
    known: list[str] = []
    for number, each in enumerate(rounds, 1):
        tools = " ".join(tool["function"]["name"] for tool in each.request.get("tools", []))
        choice = each.request.get("tool_choice", "auto")
        counts = [
            f"{key} {each.timings.get(key)}" for key in ("cache_n", "prompt_n", "predicted_n")
        ]
        yield f"\n=== round {number}: {', '.join(counts)}; tools ({choice}): {tools}"
        shown = [show_message(message) for message in each.request["messages"]]
        # Spaces aside, since an arm may send a call's arguments back in another layout.
        pairs = zip(known, shown, strict=False)
        alike = [old.replace(" ", "") == new.replace(" ", "") for old, new in pairs]
        yield from shown[[*alike, False].index(False) :]
        known = [*shown, show_message(each.reply)]
        yield f"--- reply ({each.error or each.finish})\n{known[-1]}"
    yield f"\n=== The master reads:\n{outcome.read}\n"


def wilson(successes: float, trials: int) -> tuple[float, float]:
    """The 95% interval of a proportion."""
    centre = successes + Z * Z / 2
    half = Z * math.sqrt(successes * (trials - successes) / trials + Z * Z / 4)
    return max(0, centre - half) / (trials + Z * Z), (centre + half) / (trials + Z * Z)


Statistic = Callable[[list[Result]], float]


def quotient(above: float, below: float) -> float:
    if above == below:  # also where neither arm failed, or neither solved anything
        return 1
    return above / below if below else math.inf


def mean(field: str) -> Statistic:
    return lambda results: sum(getattr(r, field) for r in results) / len(results)


def failures(results: list[Result]) -> float:
    return sum(not r.solved for r in results)


def seconds_per_solved(results: list[Result]) -> float:
    solved = sum(r.solved for r in results)
    return sum(r.model_seconds for r in results) / solved if solved else math.inf


def of_arm(arm: str, statistic: Statistic) -> Statistic:
    return lambda results: statistic([r for r in results if r.arm == arm])


def against(arm: str, statistic: Statistic) -> Statistic:
    ours, theirs = of_arm("geselle", statistic), of_arm(arm, statistic)
    return lambda results: quotient(ours(results), theirs(results))


def with_spread(statistic: Statistic, results: list[Result], digits: int) -> str:
    """Resamples whole tasks, which keeps the arms paired and a task's repeats together."""
    tasks = [[r for r in results if r.task == task] for task in sorted({r.task for r in results})]
    chance = random.Random(0)
    samples = (chance.choices(tasks, k=len(tasks)) for _ in range(RESAMPLES))
    values = sorted(statistic([r for task in sample for r in task]) for sample in samples)
    low, high = values[RESAMPLES // 40], values[-1 - RESAMPLES // 40]
    return f"{statistic(results):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def solved_cell(results: list[Result]) -> str:
    # Repeats of a task are not independent trials, so only tasks narrow the interval.
    solved, tasks = sum(r.solved for r in results), len({r.task for r in results})
    low, high = wilson(solved / len(results) * tasks, tasks)
    return f"{solved} of {len(results)} ({low:.0%} to {high:.0%})"


MEASURES = {
    "Model seconds per solved task": (seconds_per_solved, 1),
    "Model seconds per task": (mean("model_seconds"), 1),
    "Tokens generated per task": (mean("generated_tokens"), 0),
    "Uncached prompt tokens per task": (mean("uncached_tokens"), 0),
    "Bytes the master sends per task": (mean("bytes_sent"), 0),
    "Bytes the master reads per task": (mean("bytes_read"), 0),
}
RATIOS = {"failures": failures, "seconds per solved task": seconds_per_solved}


def summary(results: list[Result], arms: list[str]) -> str:
    """A Markdown table of the attempts that all of `arms` have finished."""
    done = {(r.task, r.seed, r.arm) for r in results}
    results = [r for r in results if all((r.task, r.seed, arm) in done for arm in arms)]
    if not results:
        return f"No task has been tried by all of {', '.join(arms)} yet."
    own = [[r for r in results if r.arm == arm] for arm in arms]
    rows = [["95% intervals in brackets", *arms], ["---"] * (len(arms) + 1)]
    rows.append(["Solved", *map(solved_cell, own)])
    rows.append(["Stopped by the cap", *(str(sum(r.capped for r in each)) for each in own)])
    for title, (statistic, digits) in MEASURES.items():
        rows.append([title, *(with_spread(statistic, each, digits) for each in own)])
    for title, statistic in RATIOS.items() if "geselle" in arms else ():
        cells = [with_spread(against(arm, statistic), results, 2) for arm in arms]
        cells[arms.index("geselle")] = ""
        rows.append([f"Geselle's {title} over this arm's", *cells])
    for kind in dict.fromkeys(r.task.split("-")[0] for r in results):
        marks = [[r.solved for r in each if r.task.startswith(f"{kind}-")] for each in own]
        rows.append([f"Solved: {kind}", *(f"{sum(each)} of {len(each)}" for each in marks)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
