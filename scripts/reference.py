"""Prints docs/reference/tools.md from the built program. Usage: reference.py BINARY"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HEAD = """# Tools

Made from the tools' rows by `make reference`. `?` marks an optional parameter. Every tool also runs
as `geselle call TOOL JSON`."""


def list_tools(binary: str) -> list[Any]:
    """Under a configuration in which every tool is available."""
    with tempfile.TemporaryDirectory(prefix="geselle-") as folder:
        config = {
            "state_dir": "state",
            "wiki": {"dirs": [folder]},
            "web": {"searxng_url": "http://searxng.invalid"},
            "sites": {"a": {"url": "https://site.invalid", "user": "a", "password_secret": "A"}},
            "endpoints": {"all": {"tools": ["*"], "sites": ["*"]}},
            "limits": {"idle_exit_seconds": 1},
        }
        file = Path(folder, "config.json")
        file.write_text(json.dumps(config))
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        command = [binary, "stdio", "--config", str(file), "--endpoint", "all"]
        reply = subprocess.check_output(command, input=request + "\n", text=True, cwd=folder)
        return list(json.loads(reply)["result"]["tools"])


def describe(tool: Any) -> str:
    schema = tool["inputSchema"]
    rows = []
    for name, param in schema["properties"].items():
        mark = "" if name in schema.get("required", []) else "?"
        kind = ", ".join(f"`{choice}`" for choice in param.get("enum", [])) or param["type"]
        meaning = param.get("description", "").replace("|", "\\|")
        rows.append(f"| `{name}{mark}` | {kind} | {meaning} |")
    table = ["", "| Parameter | Type | Meaning |", "| --- | --- | --- |", *rows] if rows else []
    return "\n".join([f"## `{tool['name']}`", "", tool["description"], *table])


if __name__ == "__main__":
    print("\n\n".join([HEAD, *map(describe, list_tools(sys.argv[1]))]))
