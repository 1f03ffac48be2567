"""Asking the gateway for what a real server behind it offers."""

import json
import re

from support.gateway import until


def until_listed(gateway, name):
    """The tools by name. On a loaded machine a server may start too slowly for the first list."""

    def look():
        tools = {tool["name"]: tool for tool in gateway.rpc("tools/list")["result"]["tools"]}
        return name in tools and tools

    return until(look, 60)


def with_progress(gateway, tool, **arguments):
    """The progress notifications of a call, and its result."""
    params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": "mine"}}
    body = gateway.send("tools/call", params).getresponse().read().decode()
    *notices, reply = map(json.loads, re.findall(r"^(?:data: ?)?(\{.+)$", body, re.MULTILINE))
    steps = [notice["params"] for notice in notices if notice["method"].endswith("progress")]
    assert all(step["progressToken"] == "mine" for step in steps)
    return [(step["progress"], step["total"]) for step in steps if "total" in step], reply["result"]
