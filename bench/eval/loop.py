"""The short loop: no tools and no system prompt, one function a try, each try from the start."""

import itertools
import json
import re
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripts.localmodel.server import direct

from . import sandbox, source
from .task import Task

FENCE = "\n```"

# From a question, the start of its answer and further parameters, to the whole answer.
Ask = Callable[[str, str, dict[str, Any]], str]


def asker(url: str, prompt: str, temperature: float) -> Ask:
    def ask(question: str, start: str, parameters: dict[str, Any]) -> str:
        messages = [{"role": "user", "content": f"{prompt}\n\n{question}"}]
        messages += [{"role": "assistant", "content": start}] if start else []
        body = {"messages": messages, "temperature": temperature} | parameters
        body["chat_template_kwargs"] = {"enable_thinking": False}
        request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode())
        with direct.open(request) as response:
            # llama-server's reply includes the start that it was given.
            return str(json.load(response)["choices"][0]["message"]["content"])

    return ask


def new_file(ask: Ask, path: str) -> tuple[str, str]:
    start = f"```{source.language(path)}\n"
    return path, ask(f"Write {path}.", start, {"stop": [FENCE]}).partition(start)[2] + "\n"


def choose(ask: Ask, task: Task, texts: dict[str, str]) -> tuple[str, source.Function]:
    """The one function that the task names, or else the one that the model picks."""
    places = {f.name: (path, f) for path in texts for f in source.functions(path, texts[path])}
    named = [name for name in places if re.search(rf"`{name}`|(?<![\w.]){name}\(\)", task.text)]
    if len(named) == 1:
        return places[named[0]]
    grammar = "root ::= " + " | ".join(map(json.dumps, places))
    name = ask("Which function has to change? Give only its name.", "", {"grammar": grammar})
    return places.get(name.strip(), next(iter(places.values())))  # the budget may end a name early


def new_function(ask: Ask, task: Task, texts: dict[str, str]) -> tuple[str, str]:
    path, function = choose(ask, task, texts)
    text, indent, language = texts[path], function.indent, source.language(path)
    if language == "python":
        ends, closing = [f"\n{indent}def ", f"\n{indent}@", "\ndef ", "\nclass ", "\nif "], "\n"
    else:
        ends, closing = (
            [f"\n{indent}}}"],
            text[text.rindex("\n", 0, function.end - 1) : function.end],
        )
    fence = f"```{language}\n"
    start = fence + text[function.start : function.body]
    reply = ask(f"Write the new version of `{function.name}`.", start, {"stop": [FENCE, *ends]})
    code = reply.partition(fence)[2].rstrip() + closing
    return path, text[: function.start] + code + text[function.end :]


def solve(url: str, task: Task, workspace: Path) -> bool:
    """Tries until the check passes or the meter refuses."""
    prompt = task.listing(workspace) + task.briefing(workspace)
    files = {path: workspace / path for path in task.writable}
    texts = {path: file.read_text() for path, file in files.items() if file.exists()}
    for temperature in itertools.chain([0.0], itertools.repeat(0.9)):
        ask = asker(url, prompt, temperature)
        try:
            path, text = new_function(ask, task, texts) if texts else new_file(ask, *files)
        except urllib.error.HTTPError:
            break
        files[path].write_text(text)
        if not sandbox.run(task.check, workspace).status:
            return True
        if texts:
            files[path].write_text(texts[path])
        else:
            files[path].unlink()
    return False
