"""Checks the shape of src/: folders include only those below them, and files form no circle."""

import graphlib
import re
import sys
from pathlib import Path

ROWS = [
    ["cli"],
    ["setup"],
    ["server"],
    ["dashboard"],
    ["transport"],
    ["dispatch", "auth"],
    ["gateway"],
    ["tools"],
    ["knowledge", "calc", "team", "upstream", "modules"],
    ["web"],
    ["jobs"],
    ["runners", "board"],
    ["proof"],
    ["commands", "code"],
    ["workspace"],
    ["sites"],
    ["toolbox", "model"],
    ["files", "sandbox", "search"],
    ["mcp", "cage", "usage"],
    ["store"],
    ["config"],
    ["json"],
    ["base"],
]
# Within these, a subfolder includes only those after it. "" is the rest of the folder.
SUBFOLDERS = {
    "cage": ["write", ""],
    "calc": ["", "integral", "algebra", "expression", "number"],
    "cli": ["commands", "client", ""],
    "code": ["", "merge", "source"],
    "config": ["", "schema", "disk"],
    "jobs": ["direct", "", "attempt", "worker", "receipt", "record"],
    "model": ["ask", "wire", "calls", "server", ""],
    "sandbox": ["", "guard", "toolchains", "mounts", "system"],
    "upstream": ["", "catalog", "link", "oauth"],
}
NOT_CODE = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
# A function or a constant that other files can use.
PUBLIC = re.compile(
    r"^(?!static|typedef)[A-Za-z][^\n=(]*[ *](\w+_\w+)(?:\(|(?:\[\])? =)", re.MULTILINE
)
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}


def leads_upward(own: Path, header: Path) -> bool:
    top = own.parts[0]
    if header.parts[0] != top:
        return DEPTH.get(header.parts[0], -1) <= DEPTH[top]
    order = SUBFOLDERS.get(top)
    if not order:
        return False
    parts = (path.parts[1] if path.parts[1] in order else "" for path in (own, header))
    here, there = map(order.index, parts)
    return there < here


def faults(source: Path) -> list[str]:
    found = []
    for path in sorted(source.rglob("*.[ch]")):
        own = path.relative_to(source).parts[0]
        if own not in DEPTH:
            found.append(f"{path}: folder '{own}' has no row")
            continue
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
            if leads_upward(path.relative_to(source), Path(header)):
                found.append(f"{path}: may not include {header}")
    return found


def names_from_elsewhere(text: str) -> set[str]:
    private = re.findall(r"^static [^\n=(]*?(\w+)\(", text, re.MULTILINE)
    return set(re.findall(r"(?<![.>\w])\w+", text)) - set(private)


def circles(source: Path) -> list[str]:
    """The first circle of files that use each other's functions, whatever headers they share."""
    code = {path: NOT_CODE.sub("", path.read_text()) for path in sorted(source.rglob("*.c"))}
    home = {name: path for path, text in code.items() for name in PUBLIC.findall(text)}
    uses = {
        path: {home[name] for name in home.keys() & names_from_elsewhere(text)} - {path}
        for path, text in code.items()
    }
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return ["a circle: " + " is used by ".join(map(str, error.args[1]))]
    return []


if __name__ == "__main__":
    src = Path(__file__).parent.parent / "src"
    sys.exit("\n".join(faults(src) + circles(src)) or None)
