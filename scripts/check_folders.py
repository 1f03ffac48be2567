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
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}


def faults(source: Path) -> list[str]:
    found = []
    for path in sorted(source.rglob("*.[ch]")):
        own = path.relative_to(source).parts[0]
        if own not in DEPTH:
            found.append(f"{path}: folder '{own}' has no row")
            continue
        for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
            other = header.split("/")[0]
            if other != own and DEPTH.get(other, -1) <= DEPTH[own]:
                found.append(f"{path}: {own}/ may not include {header}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parent.parent / "src")) or None)
