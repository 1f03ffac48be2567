"""Checks that a folder of src/ includes only itself and folders from the rows below its own."""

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
    "jobs": ["direct", ""],
    "cli": ["commands", "client", ""],
    "config": ["", "schema", "disk"],
    "upstream": ["", "catalog", "link", "oauth"],
}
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


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parent.parent / "src")) or None)
