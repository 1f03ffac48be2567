"""The round trip of a short command, caged and on the host, and the cost of output and files."""

import statistics
import tempfile
from pathlib import Path

from .session import session

COMMANDS = {
    "true": 50,
    "seq 200000": 3,
    "seq 2000000": 3,
    "mkdir new; touch new/{1..5000}; rm -r new": 3,
}


def main() -> None:
    print("| Command | Where | Median ms |\n| --- | --- | --- |")
    for host in False, True:
        with tempfile.TemporaryDirectory(prefix="geselle-") as name:
            root = Path(name, "work")
            root.mkdir()
            rights = {"operator": {"host": host}}
            with session(Path(name), "operator", roots=[str(root)], endpoints=rights) as gateway:
                for command, runs in COMMANDS.items():
                    times = [gateway.call("shell", command=command)[1] for _ in range(runs)]
                    where = "host" if host else "cage"
                    print(f"| `{command}` | {where} | {statistics.median(times):.1f} |")


if __name__ == "__main__":
    main()
