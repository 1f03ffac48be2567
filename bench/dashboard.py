"""Times each of the dashboard's routes with 1,000 and with 10,000 stored jobs.

    make bench BENCH=dashboard ARGS="[--runs N]"

One job of ten rounds is real, and the others are copies of it.
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support.dashboard import Visitor
from tests.support.gateway import Gateway
from tests.support.model import Model, calls, says

SIZES = [1000, 10000]
ROUNDS = 10


def run_job(gateway: Gateway, model: Model) -> str:
    writes = [calls("write", path=f"{n}.txt", content=f"{n}\n" * 200) for n in range(ROUNDS - 1)]
    model.play(*writes, says("Written."))
    job: str = gateway.delegate("Write the numbered files. " * 20).job
    return job


def copy_job(gateway: Gateway, job: str, total: int) -> None:
    """Copies the job until there are `total`, each with a message to the owner."""
    with closing(sqlite3.connect(gateway.state / "jobs.db")) as database, database:
        (count,) = database.execute("SELECT count(*) FROM jobs").fetchone()
        names = [{"id": f"copy{n}", "job": job} for n in range(count, total)]
        for statement in [
            "INSERT INTO jobs (id, created, updated, state, fingerprint, config, caller, terms,"
            " work) SELECT :id, created, updated, state, :id, config, caller, terms, work"
            " FROM jobs WHERE id = :job",
            "INSERT INTO messages SELECT :id, attempt, position, body FROM messages"
            " WHERE job = :job",
            "INSERT INTO log SELECT :id, text FROM log WHERE job = :job",
            "INSERT INTO mail (user, sender, recipient, job, text, received, done)"
            " VALUES ('owner', 'ws-bench', 'owner', :id, 'It is done.', 1, 1)",
        ]:
            database.executemany(statement, names)


def median_milliseconds(visitor: Visitor, route: str, runs: int) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        with visitor.open(f"/api/{route}") as response:
            response.read()
        times.append((time.perf_counter() - started) * 1000)
        assert response.status == 200, route
    return statistics.median(times)


def measure(gateway: Gateway, job: str, runs: int) -> dict[str, list[float]]:
    owner, other = Visitor(gateway), Visitor(gateway, "other", "--user", "other")
    routes = ["visitor", "queue", "jobs", "jobs?before=100", "jobs?state=done"]
    routes += ["jobs?state=failed", "jobs?words=nowhere", "jobs?session=nowhere"]
    routes += ["jobs/ID", "jobs/ID?part=diff", "jobs/ID?part=log", "backends", "usage"]
    routes += ["errors", "storage", "sessions", "messages", "messages?party=nobody"]
    routes += ["tools", "settings"]
    cases = {route: (owner, route.replace("ID", job)) for route in routes}
    cases["jobs, as another user"] = (other, "jobs")
    times: dict[str, list[float]] = {name: [] for name in cases}
    for size in SIZES:
        copy_job(gateway, job, size)
        for name, (visitor, route) in cases.items():
            times[name].append(median_milliseconds(visitor, route, runs))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25)
    runs = parser.parse_args().runs
    model = Model()
    with tempfile.TemporaryDirectory() as folder:
        gateway = Gateway(Path(folder), model.url)
        try:
            times = measure(gateway, run_job(gateway, model), runs)
        finally:
            gateway.stop()
    print(f"{'median ms':26}" + "".join(f"{size:>8,} jobs" for size in SIZES))
    for name, row in times.items():
        print(f"{name:26}" + "".join(f"{value:13.2f}" for value in row))


if __name__ == "__main__":
    main()
