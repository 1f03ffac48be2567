"""A pinned package of someone else's: where it comes from, and how it is tested."""

import contextlib
import json
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scripts.localmodel import cache

from . import sandbox

# Paths and their contents, with None for a file that is removed.
Changes = Mapping[str, str | None]

IGNORED = "__pycache__/\n.*_cache/\n.aider*\nnode_modules\n*.o\n"
PYTEST = "python -m pytest -q --tb=short --maxfail=2"
PYTEST_FAILURE = r"^FAILED \S+::(\w+)"

# Each prints a line 'CASE -> RESULT' for every case.
PYTHON_PROBE = """{setup}
for case in {cases}:
    try:
        print(case, "->", repr(eval(case)))
    except Exception as error:
        print(case, "->", type(error).__name__)
"""
JAVASCRIPT_PROBE = """{setup}
for (const each of {cases}) {{
  try {{ console.log(each, "->", JSON.stringify(eval(each))) }}
  catch (error) {{ console.log(each, "->", error.name) }}
}}
"""


def python_probe(setup: str, cases: list[str]) -> str:
    return "python -c " + shlex.quote(PYTHON_PROBE.format(setup=setup, cases=cases))


def javascript_probe(setup: str, cases: list[str]) -> str:
    return "node -e " + shlex.quote(JAVASCRIPT_PROBE.format(setup=setup, cases=json.dumps(cases)))


def c_probe(setup: str, cases: list[str], sources: str = "") -> str:
    """Every case is an expression of an integer type."""
    lines = [f'printf("%s -> %ld\\n", {json.dumps(case)}, (long)({case}));' for case in cases]
    program = "\n".join(["#include <stdio.h>", setup, "int main(void) {", *lines, "}"])
    compiler = f"cc -w -I. -o /tmp/probe {sources} -x c -"
    return f"printf %s {shlex.quote(program)} | {compiler} && /tmp/probe"


@dataclass(frozen=True)
class Package:
    fetch: Callable[["Package", Path], None]
    name: str
    version: str
    sha256: str
    suite: str  # runs all its tests
    probe: str  # prints results that its tests do not ask for, to be compared with the original's
    failure: str  # a pattern that finds a failed test's name in a check's output
    changes: Changes = field(default_factory=dict)  # that let its tests run offline

    @property
    def folder(self) -> Path:
        """The pristine tree, fetched when it is first needed."""
        target = cache.folder() / "eval" / f"{self.name}-{self.version}"
        with cache.locked("eval"):
            if not target.exists():
                cache.say(f"Fetching {self.name} {self.version}.")
                shutil.rmtree(cache.unfinished(target), ignore_errors=True)
                self.fetch(self, cache.unfinished(target))
                cache.unfinished(target).replace(target)
        return target

    def read(self, path: str) -> str:
        return (self.folder / path).read_text()

    @contextlib.contextmanager
    def tree(self, changes: Changes) -> Iterator[Path]:
        """A throw-away copy with `changes` made."""
        with tempfile.TemporaryDirectory(prefix="eval-") as scratch:
            tree = Path(shutil.copytree(self.folder, Path(scratch, self.name), symlinks=True))
            for path, content in {**self.changes, **changes}.items():
                if content is None:
                    (tree / path).unlink()
                else:
                    (tree / path).write_text(content, errors="surrogateescape", newline="")
            with (tree / ".gitignore").open("a") as file:
                file.write(IGNORED)
            if (tree / "package.json").exists():
                (tree / "node_modules").symlink_to(sandbox.toolchain() / "lib/node_modules")
            yield tree

    def run(self, command: str, changes: Changes) -> sandbox.Run:
        with self.tree(changes) as tree:
            return sandbox.run(command, tree)


@dataclass(frozen=True)
class Module:
    package: Package
    path: str
    check: str  # runs the tests of this file
    tests: str = ""  # where they are, if that is one file


def from_pypi(package: Package, target: Path) -> None:
    cache.source_package(package.name, package.version, package.sha256, target)


def from_npm(package: Package, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cache.run("npm", "pack", "--pack-destination", scratch, f"{package.name}@{package.version}")
        cache.unpack(next(Path(scratch).iterdir()), package.sha256, target)


def from_debian(package: Package, target: Path) -> None:
    """Takes Debian 12's copy of the makers' archive, with package lists of its own."""
    question = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(question, text=True).split()
    if not mirrors:
        raise cache.SetupError("apt knows no Debian mirror; on Debian, run 'apt-get update'")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "lists/partial").mkdir(parents=True)
        Path(scratch, "sources.list").write_text(f"deb-src {mirrors[0]} bookworm main\n")
        apt = ["apt-get", "-o", f"Dir::Etc::SourceList={scratch}/sources.list"]
        apt += ["-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={scratch}/lists"]
        apt += ["-o", f"Dir::Cache={scratch}"]
        cache.run(*apt, "update")
        # The status does not count, since it also tells of Debian's patches, which are not used.
        command = [*apt, "source", "--download-only", package.name]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if not (archives := sorted(Path(scratch).glob("*.orig.tar.*"))):
            raise cache.SetupError(f"cannot get the source of '{package.name}':\n{done.stderr}")
        cache.unpack(archives[0], package.sha256, target)
