"""Runs the jobs of `each` and the readings. It resumes, as the eval of single jobs does."""

import argparse
import fnmatch
import json
import os
import sys
from pathlib import Path

from scripts.localmodel import cache, server

from ..__main__ import add_run_options, claim, metered_server, record_conditions
from ..arms import Setting, eval_gateway
from ..meter import Account, Meter
from ..result import show_rounds
from . import each, questions
from .master import Master
from .reading import Question
from .summary import summary

Work = each.Batch | Question
HALVES: dict[str, list[Work]] = {
    "tune": [*questions.TUNE, *each.TUNE],
    "report": [*questions.REPORT, *each.REPORT],
}
UNBOUNDED = 10**6


def attempt(work: Work, master: Master, meter: Meter, file: Path) -> None:
    account = Account(UNBOUNDED)
    with meter.charging(account):
        result = work.run(master)
    if not meter.server_is_up():
        raise cache.SetupError(f"the model's server broke down during '{work.name}'")
    result |= {"name": work.name, "seconds": round(account.seconds, 1)}
    result |= {"read": account.total("prompt_n"), "generated": account.total("predicted_n")}
    result["reading_share"] = account.total("prompt_ms") / max(
        account.total("prompt_ms") + account.total("predicted_ms"), 1
    )
    receipt = result.pop("receipt")
    text = "\n".join([json.dumps(result), receipt, *show_rounds(account.rounds), ""])
    file.with_suffix(".txt").write_text(text, errors="replace")
    file.write_text(json.dumps(result))
    cache.say(json.dumps(result))


def run(options: argparse.Namespace, chosen: dict[Path, Work]) -> None:
    (logs := options.out / "logs").mkdir(parents=True, exist_ok=True)
    with metered_server(options, logs) as meter:
        record_conditions(options, meter.upstream)
        setting = Setting(meter.url, logs / f"geselle.{os.getpid()}.log", options.config)
        with eval_gateway(setting) as gateway:
            for file, work in chosen.items():
                with claim(file) as ours:
                    if ours:
                        attempt(work, Master(meter.url, gateway), meter, file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.eval.savings", description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="report", help="default: report")
    add_run_options(parser, Path("build/eval-savings"))
    options = parser.parse_args(namespace=argparse.Namespace(budget=UNBOUNDED))
    chosen = {
        options.out / f"{work.name}.json": work
        for work in HALVES[options.half]
        if any(fnmatch.fnmatch(work.name, pattern) for pattern in options.tasks)
    }
    server.unwind_on_signals()
    try:
        if not options.summary and not all(file.exists() for file in chosen):
            run(options, chosen)
    except cache.SetupError as error:
        sys.exit(f"eval: {error}")
    print(f"\n{summary([json.loads(file.read_text()) for file in chosen if file.exists()])}")


if __name__ == "__main__":
    main()
