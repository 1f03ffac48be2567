"""The baseline: ask, run the calls, send results and errors back, until the model answers."""

import json
import urllib.error
import urllib.request
from typing import Any

from scripts.localmodel.server import direct

from .tools import SYSTEM_PROMPT, Tool, schema

MAX_ROUNDS = 10


def ask(url: str, messages: list[Any], tools: dict[str, Tool]) -> Any:
    offered = [{"type": "function", "function": schema(tool)} for tool in tools.values()]
    body = json.dumps({"messages": messages, "tools": offered}).encode()
    headers = {"Content-Type": "application/json"}
    with direct.open(urllib.request.Request(f"{url}/chat/completions", body, headers)) as response:
        return json.load(response)["choices"][0]["message"]


def run_call(call: Any, tools: dict[str, Tool]) -> str:
    if call["name"] not in tools:
        return f"error: no such tool; choose from {', '.join(tools)}"
    try:
        return tools[call["name"]](**json.loads(call["arguments"]))
    except Exception as error:
        return f"error: {error}"


def solve(url: str, prompt: str, tools: dict[str, Tool]) -> str:
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": prompt}]
    for _ in range(MAX_ROUNDS):
        try:
            reply = ask(url, messages, tools)
        except urllib.error.HTTPError:
            break
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = run_call(call["function"], tools)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return ""
