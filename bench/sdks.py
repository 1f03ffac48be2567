"""Builds the servers that Geselle is measured beside: one on each official SDK."""

import shutil
import subprocess
import sys
from pathlib import Path

from .session import BUILD

PROJECT = Path(__file__).resolve().parents[1]
SOURCES, CLIENTS = PROJECT / "bench/peers", PROJECT / "tests/clients"
NODE = shutil.which("node", path=CLIENTS / ".node/bin") or "node"
FILESYSTEM = [NODE, str(CLIENTS / "node_modules/.bin/mcp-server-filesystem")]

COMPILED = {
    "Go": ("go", ["go", "build", "-mod=mod", "-o", "peer"], "peer"),
    "Rust": ("rust", ["cargo", "build", "--quiet", "--release"], "target/release/peer"),
}


def build() -> dict[str, list[str]]:
    """The command of each, which takes ROOT, a transport and a catalogue."""
    commands = {
        "TypeScript": [NODE, str(CLIENTS / "peer.mjs")],
        "Python": [sys.executable, str(SOURCES / "peer.py")],
    }
    for name, (source, command, program) in COMPILED.items():
        if not shutil.which(command[0]):
            print(f"LEFT OUT: the {name} SDK, since '{command[0]}' is not installed")
            continue
        folder = BUILD.resolve() / "peers" / source
        shutil.copytree(SOURCES / source, folder, dirs_exist_ok=True)
        subprocess.run(command, cwd=folder, check=True)
        commands[name] = [str(folder / program)]
    return commands
