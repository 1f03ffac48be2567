"""The tables of a run: what each arm did, and whether Geselle meets its goals."""

import math
import random
from collections.abc import Callable

from .result import Result

RESAMPLES = 2000
Z = 1.96

Results = list[Result]


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a proportion."""
    centre = successes + Z * Z / 2
    half = Z * math.sqrt(successes * (trials - successes) / trials + Z * Z / 4)
    return max(0, centre - half) / (trials + Z * Z), (centre + half) / (trials + Z * Z)


def solved(results: Results) -> int:
    return sum(r.solved for r in results)


def seconds_per_solved(results: Results) -> float:
    return sum(r.model_seconds for r in results) / solved(results) if solved(results) else math.inf


def wrong_claims(results: Results) -> tuple[int, int]:
    return sum(r.claimed and not r.solved for r in results), sum(r.claimed for r in results)


def changed_failures(results: Results) -> tuple[int, int]:
    return sum(r.changed and not r.claimed for r in results), sum(not r.claimed for r in results)


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}"


def solved_cell(results: Results) -> str:
    low, high = wilson(solved(results), len(results))
    return f"{solved(results)} of {len(results)} ({low:.0%} to {high:.0%})"


def seconds_cell(results: Results) -> str:
    if not solved(results):
        return "none solved"
    chance = random.Random(0)
    samples = (chance.choices(results, k=len(results)) for _ in range(RESAMPLES))
    values = sorted(map(seconds_per_solved, samples))
    low, high = values[RESAMPLES // 40], values[-1 - RESAMPLES // 40]
    return f"{seconds_per_solved(results):.0f} ({low:.0f} to {high:.0f})"


def mean(field: str) -> Callable[[Results], str]:
    return lambda results: f"{sum(getattr(r, field) for r in results) / len(results):.0f}"


MEASURES: dict[str, Callable[[Results], str]] = {
    "Solved": solved_cell,
    "Model seconds per solved task": seconds_cell,
    "Said done, but wrong": lambda results: share(*wrong_claims(results)),
    "Failed, and left the tree changed": lambda results: share(*changed_failures(results)),
    "Spent the whole budget": lambda results: str(sum(r.spent for r in results)),
    "Model seconds per task": mean("model_seconds"),
    "Tokens generated per task": mean("generated_tokens"),
    "Tokens read per task": mean("read_tokens"),
}


def measures(by_arm: dict[str, Results]) -> list[list[str]]:
    rows = [["95% intervals in brackets", *by_arm]]
    rows += [[title, *map(cell, by_arm.values())] for title, cell in MEASURES.items()]
    for kind in dict.fromkeys(r.task.split("-")[0] for each in by_arm.values() for r in each):
        own = [[r for r in each if r.task.startswith(f"{kind}-")] for each in by_arm.values()]
        rows.append([f"Solved: {kind}", *(share(solved(each), len(each)) for each in own)])
    return rows


def goals(by_arm: dict[str, Results]) -> list[list[str]]:
    ours, aider = by_arm["geselle"], by_arm["aider"]
    others = {arm: solved(results) for arm, results in by_arm.items() if arm != "geselle"}
    count, tasks = solved(ours), len(ours)
    beats_aider = count >= 2 * solved(aider) or 2 * (tasks - count) <= tasks - solved(aider)
    seconds, theirs = seconds_per_solved(ours), seconds_per_solved(aider)
    wrong, claims = wrong_claims(ours)
    changed, failures = changed_failures(ours)
    rows = [
        (
            "Solved",
            "Twice Aider's count or half its failures, and more than every other arm",
            f"{count}; " + ", ".join(f"{arm} {number}" for arm, number in others.items()),
            beats_aider and count > max(others.values()),
        ),
        (
            "Model seconds per solved task",
            "A third of Aider's",
            f"{seconds:.0f}; aider {theirs:.0f}",
            count > 0 and 3 * seconds <= theirs,
        ),
        ("Said done, but wrong", "Under 10%", share(wrong, claims), 10 * wrong < claims),
        ("Failed, and left the tree changed", "None", share(changed, failures), not changed),
    ]
    head = [f"On {tasks} tasks", "Goal", "Geselle", "Met"]
    return [head, *([*cells, "yes" if met else "no"] for *cells, met in rows)]


def table(rows: list[list[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    )


def summary(results: Results) -> str:
    """Markdown tables of the tasks that every arm with results has finished, in one version."""
    arms = list(dict.fromkeys(r.arm for r in results))
    done = {(r.fingerprint, r.arm) for r in results}
    common = [r for r in results if all((r.fingerprint, arm) in done for arm in arms)]
    if not common:
        return "No task has been finished by all arms yet."
    by_arm = {arm: [r for r in common if r.arm == arm] for arm in arms}
    tables = [measures(by_arm), *([goals(by_arm)] if {"geselle", "aider"} <= {*arms} else [])]
    return "\n\n".join(map(table, tables))
