"""The tables of a run."""

from typing import Any

from ..summary import share, table

Results = list[dict[str, Any]]
SIZES = {"Under 100 KB": 10**5, "100 KB to 1 MB": 10**6, "Over 1 MB": 10**9}


def total(results: Results, field: str) -> float:
    return float(sum(result[field] for result in results))


def batches(results: Results) -> list[list[str]]:
    head = ["`each`", "Right", "Applied, but wrong", "Master's tokens", "Doing it itself", "Share"]
    rows = [
        [
            r["name"].split("-")[1],
            share(r["right"], r["items"]),
            str(len(r["wrong"])),
            f"{r['paid']:,}",
            f"{r['own']:,}",
            f"{r['paid'] / r['own']:.0%}",
            f"{r['seconds'] / r['items']:.0f}",
        ]
        for r in results
    ]
    return [[*head, "Model seconds a file"], *rows]


def reading_row(title: str, results: Results, rate: float) -> list[str]:
    means = {f: total(results, f) / len(results) for f in ("paid", "own", "tokens", "seconds")}
    return [
        title,
        share(int(total(results, "right")), len(results)),
        f"{total(results, 'invented'):.0f}",
        *(f"{means[field]:,.0f}" for field in ("paid", "own", "tokens", "seconds")),
        f"{means['tokens'] / rate:,.0f}",
    ]


def readings(results: Results) -> list[list[str]]:
    """Reading everything is not run. Its time follows from the rate at which these were read."""
    rate = total(results, "read") / sum(r["seconds"] * r["reading_share"] for r in results)
    head = ["Readings", "Right", "Invented quotations", "Master's tokens", "With `grep`"]
    rows, least = [[*head, "Reading all", "Model seconds", "For reading all"]], 0
    for title, bound in SIZES.items():
        if some := [r for r in results if least <= r["bytes"] < bound]:
            rows.append(reading_row(title, some, rate))
        least = bound
    return [*rows, reading_row("All", results, rate)]


def summary(results: Results) -> str:
    kinds = {"each-": batches, "reading-": readings}
    own = {kind: [r for r in results if r["name"].startswith(kind)] for kind in kinds}
    return "\n\n".join(table(kinds[kind](own[kind])) for kind in kinds if own[kind])
