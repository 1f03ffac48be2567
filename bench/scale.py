"""Times every tool and subcommand on a usual installation and on one ten times larger.

All grows together: files, articles, jobs, sessions, modules, settings and the arguments. The
dashboard's routes are in bench/dashboard.py.
"""

import argparse
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.gateway import Gateway
from tests.support.model import Model, calls, says
from tests.support.site import Site

from .gateway import print_head, print_row, source_text

GROWTH, SUSPECT_GROWTH = 10, 15
Work = Callable[[], object]


def play(asked: dict[str, Any]) -> object:
    return says("Seen.") if asked["messages"][-1]["role"] == "tool" else calls("ls", path="src/0")


def prose(seed: int, words: int) -> str:
    return " ".join(f"word{(seed * 31 + n * n) % 5000}" for n in range(words))


class Installation:
    def __init__(self, folder: Path, model: Any, site: Any, size: int) -> None:
        self.gateway: Any = Gateway(folder, model.url)
        self.size, self.site, self.fresh = size, site, itertools.count()
        del self.gateway.env["G_SLICE"]
        self.write_files(folder)
        self.configure(folder)
        self.job = [self.gateway.delegate(f"look {n}").job for n in range(30 * size)][-1]
        for n in range(20 * size):
            self.call("session_open", name=f"s{n}")
            self.call("message_send", session="s0", to=f"s{n % 2}", text=prose(n, 20))
        for n in range(2 * size):
            self.cli("token", "create", f"t{n}")

    def write_files(self, folder: Path) -> None:
        code = source_text(8000)
        for n in range(200 * self.size):
            self.gateway.put(f"src/{n % (10 * self.size)}/f{n}.c", f"int find_{n}(void);\n{code}")
        self.gateway.put("long.c", source_text(50_000 * self.size) + "\nint last = 0;\n")
        (folder / "wiki").mkdir()
        for n in range(200 * self.size):
            text = f"# Page {n}\n\n{prose(n, 300)}\n\n[next](p{n + 1}.md)\n"
            (folder / f"wiki/p{n}.md").write_text(text)

    def configure(self, folder: Path) -> None:
        gateway, many = self.gateway, range(5 * self.size)
        modules = gateway.config_file.with_name("modules")
        modules.mkdir()
        for n in many:
            tool = {"description": "Counts.", "command": ["wc", "long.c"]}
            (modules / f"m{n}.json").write_text(json.dumps({"tools": {f"count{n}": tool}}))
            gateway.set_project(f"p{n}", root=str(folder / f"p{n}"), limits={"max_rounds": 9})
        gateway.set_secrets(**{f"KEY{n}": f"value-of-key-{n:04}" for n in many})
        gateway.configure(
            wiki={"dirs": [str(folder / "wiki")]},
            web={"searxng_url": self.site.url, "allow_hosts": [self.site.host]},
            slaves={f"type{n}": {"tools": ["cat"]} for n in many},
            endpoints={"all": {"tools": ["*"]}},
        )

    def call(self, tool: str, /, **arguments: object) -> str:
        return str(self.gateway.ok(tool, endpoint="all", **arguments))

    def cli(self, *arguments: str) -> None:
        done = self.gateway.cli(*arguments)
        assert done.returncode == 0 or arguments == ("doctor",), done

    def edit(self) -> None:
        self.call(
            "edit", path="long.c", old="int last =", new=f"int last = {next(self.fresh) + 1} +"
        )

    def fetch(self) -> None:
        page = "".join(f"<p>{prose(n, 60)}</p>" for n in range(60 * self.size))
        self.call("web_fetch", url=self.site.put(f"/{self.size}/{next(self.fresh)}", page))

    def search(self) -> None:
        found = [{"url": f"http://a.test/{n}", "title": "T"} for n in range(10 * self.size)]
        self.site.put("/search", {"results": found})
        self.call("web_search", query=f"word{next(self.fresh)}")

    def set_key(self) -> None:
        revision = self.call("config_get", key="limits.max_tokens").split()[1]
        value = str(1000 + next(self.fresh))
        self.call("config_set", key="limits.max_tokens", value=value, revision=revision)

    def finish_message(self) -> None:
        sent = self.call("message_send", session="s0", to="s2", text=prose(0, 50 * self.size))
        self.call("message_done", session="s2", message_id=sent.split()[1].rstrip(":"))

    def tools(self) -> dict[str, Work]:
        size, job = self.size, self.job
        terms = " + ".join(f"{n}*x^{n}" for n in range(1, 4 * size))
        plain: dict[str, dict[str, object]] = {
            "ls": {"path": "src"},
            "cat": {"path": "long.c", "offset": -20},
            "grep": {"pattern": r"find_7\b"},
            "filesystem_info": {},
            "write": {"path": "new.c", "content": source_text(20_000 * size), "overwrite": True},
            "rechnen": {"expression": " + ".join(f"1/{n}" for n in range(1, 20 * size))},
            "statistik": {"values": [n * n % 101 for n in range(100 * size)]},
            "differenziere": {"expression": terms},
            "integriere": {"expression": terms, "from": 0, "to": 1},
            "umrechnen": {"value": 3, "from": "km/h", "to": "m/s"},
            "wiki_suche": {"query": "word31 word47"},
            "wiki_lesen": {"article": "p7"},
            "wiki_uebersicht": {},
            "locate": {"question": "where is find_7 declared", "mode": "fast-local"},
            "platform_info": {},
            "shell": {"command": f"seq {1000 * size}"},
            "count0": {},
            "reload_modules": {},
            "job_result": {},
            "job_control": {"job_id": job, "action": "record", "text": prose(0, 20 * size)},
            "session_open": {},
            "session_list": {},
            "message_inbox": {"session": "s1"},
            "upstream": {"session": "s0", "action": "list"},
            "config_get": {},
        }
        return {name: partial(self.call, name, **given) for name, given in plain.items()} | {
            "edit": self.edit,
            "web_fetch": self.fetch,
            "web_search": self.search,
            "config_set": self.set_key,
            "message_send and _done": self.finish_message,
            "delegate_to_slave": lambda: self.call("delegate_to_slave", task="look"),
            "the same with a check": lambda: self.gateway.delegate("look", check="true"),
            "tools/list": lambda: self.gateway.rpc("tools/list"),
        }

    def commands(self) -> dict[str, Work]:
        lines = ["call ls", "run look --yes", "jobs", f"jobs log {self.job}", "connect opencode"]
        lines += ["doctor", "config get", "config check", "secret list", "token list", "message"]
        lines += ["message list", "usage", "usage calls", "usage storage"]
        return {
            f"geselle {line.replace(self.job, 'JOB')}": partial(self.cli, *line.split())
            for line in lines
        }


def milliseconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def measure(size: int, runs: int) -> dict[str, float]:
    """The first run of each, which fills caches and indexes, is left out."""
    model = Model().play(then=play)
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder, Site() as site:
        installation = Installation(Path(folder).resolve(), model, site, size)
        try:
            return {
                name: statistics.median([milliseconds(work) for _ in range(runs + 1)][1:])
                for name, work in (installation.tools() | installation.commands()).items()
            }
        finally:
            installation.gateway.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="runs of which the median counts")
    runs = parser.parse_args().runs
    usual, larger = measure(1, runs), measure(GROWTH, runs)
    print_head("Median ms", ["Usual", f"{GROWTH} times larger", "Growth"])
    for name, ms in usual.items():
        growth = larger[name] / ms
        mark = " TOO MUCH" if growth > SUSPECT_GROWTH else ""
        print_row(name, [f"{ms:.1f}", f"{larger[name]:.1f}", f"{growth:.1f}x{mark}"])


if __name__ == "__main__":
    main()
