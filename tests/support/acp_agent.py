"""An agent that speaks the Agent Client Protocol and plays a script. It runs in the cage.

Its argument is a folder, its login, with `script.json`. Each prompt plays the next of that file's
`turns`, a list of actions. All that it is sent and sees goes to `events.jsonl` beside it.
"""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
EVENTS = FOLDER / "events.jsonl"
MODELS = ["small", "large"]
output, answers, ids = threading.Lock(), queue.Queue(), itertools.count(1)
cancelled, steered = threading.Event(), threading.Event()
settings = {"model": "small", "thought_level": "medium", "mode": "free"}
state = {"session": None, "server": None, "in_turn": False}


class RefusalError(Exception):
    pass


def script():
    return json.loads((FOLDER / "script.json").read_text())


def note(kind, value):
    with output, EVENTS.open("a") as file:
        file.write(json.dumps([kind, value]) + "\n")


def send(**message):
    with output:
        print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def update(kind, **fields):
    params = {"sessionId": state["session"], "update": {"sessionUpdate": kind} | fields}
    send(method="session/update", params=params)


def options():
    values = {"model": MODELS, "thought_level": ["low", "medium", "high"], "mode": ["free", "ask"]}
    return [
        {"id": f"the-{name}", "category": name, "type": "select", "currentValue": settings[name]}
        | {"options": [{"value": value, "name": value} for value in choices]}
        for name, choices in values.items()
    ]


def mcp(method, **params):
    request = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
    print(json.dumps(request), file=state["server"].stdin, flush=True)
    return json.loads(state["server"].stdout.readline())["result"]


def enter(session, params):
    state["session"] = session
    for server in params["mcpServers"]:
        state["server"] = subprocess.Popen(
            [server["command"], *server["args"]],
            env=os.environ | {entry["name"]: entry["value"] for entry in server["env"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        mcp("initialize", protocolVersion="2025-06-18", capabilities={})
        note("tools", [tool["name"] for tool in mcp("tools/list")["tools"]])
    if "older" not in script()["can"]:
        return {"sessionId": session, "configOptions": options()}
    models = {"currentModelId": "small", "availableModels": [{"modelId": it} for it in MODELS]}
    modes = {"currentModeId": "free", "availableModes": [{"id": "free"}, {"id": "ask"}]}
    return {"sessionId": session, "models": models, "modes": modes}


def new_session(params):
    session = uuid.uuid4().hex
    (Path.home() / session).touch()
    return enter(session, params)


def resume(params):
    if not (Path.home() / params["sessionId"]).exists():
        raise RefusalError({"code": -32002, "message": "no such session"})
    return enter(params["sessionId"], params)


def load(params):
    result = resume(params)
    update("agent_message_chunk", content={"type": "text", "text": "An old answer."})
    return result


def set_option(params):
    name = params["configId"].removeprefix("the-")
    if name == "model" and params["value"] not in MODELS:
        raise RefusalError({"code": -32602, "message": "Invalid params"})
    settings[name] = params["value"]
    return {"configOptions": options()}


def ask_permission(call, kinds=("allow_always", "allow_once", "reject_always", "reject_once")):
    choices = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    params = {"sessionId": state["session"], "options": choices}
    call = {"toolCallId": uuid.uuid4().hex} | call
    send(id="ask", method="session/request_permission", params=params | {"toolCall": call})
    note("permission", answers.get()["result"]["outcome"].get("optionId"))


def run(line):
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    note("ran", done.stdout + done.stderr)


def call_tool(name, arguments):
    update("tool_call", toolCallId=uuid.uuid4().hex, title=f"geselle-job_{name}")
    result = mcp("tools/call", name=name, arguments=arguments)
    note("result", ("error: " if result["isError"] else "") + result["content"][0]["text"])


def wait(name):
    """Until the turn is cancelled or steered, or the test makes a file of this name."""
    note("waiting", name)
    while not (cancelled.is_set() or steered.is_set() or (FOLDER / name).exists()):
        time.sleep(0.02)
    steered.clear()


def switch_model(model):
    settings["model"] = model
    update("config_option_update", configOptions=options())


def refuse(error):
    raise RefusalError(error)


def die(words):
    print(words, file=sys.stderr, flush=True)
    os.kill(os.getpid(), 9)


ACTIONS = {
    "say": lambda text: update("agent_message_chunk", content={"type": "text", "text": text}),
    "fill": lambda percent: update("usage_update", used=percent * 10, size=1000),
    "notice": lambda title, text: update("notice", title=title, description=text),
    "print": lambda text: print(text, flush=True),
    "hang": lambda: note("waiting", "for ever") or time.sleep(1000),
    "call": call_tool,
    "run": run,
    "ask": ask_permission,
    "wait": wait,
    "switch": switch_model,
    "refuse": refuse,
    "die": die,
}


def prompt(params):
    turns = script()["turns"]
    number = EVENTS.read_text().count('["session/prompt"') - 1
    result = {"stopReason": "end_turn", "usage": {"inputTokens": 100, "outputTokens": 7}}
    try:
        for action, *arguments in turns[min(number, len(turns) - 1)]:
            if action == "stop":
                return {"stopReason": arguments[0]}
            ACTIONS[action](*arguments)
            if cancelled.is_set():
                return {"stopReason": "cancelled"}
        return result
    finally:
        state["in_turn"] = False


def steer(params):
    if state["in_turn"]:
        threading.Timer(0.1, steered.set).start()
    return {"outcome": "injected" if state["in_turn"] else "promptRequired"}


def initialize(params):
    can = script()["can"]
    abilities = {"loadSession": "load" in can}
    abilities["sessionCapabilities"] = {"resume": {}} if "resume" in can else {}
    return {
        "protocolVersion": 1,
        "agentInfo": {"name": "scripted", "version": "1.0"},
        "agentCapabilities": abilities,
        "_meta": {"steering": {"supported": "steer" in can}},
    }


METHODS = {
    "initialize": initialize,
    "session/new": new_session,
    "session/resume": resume,
    "session/load": load,
    "session/set_config_option": set_option,
    "session/set_model": lambda params: {},
    "session/set_mode": lambda params: {},
    "session/prompt": prompt,
    "_session/steering": steer,
}


def answer(message):
    try:
        for action, *arguments in script()["before"].get(message["method"], []):
            ACTIONS[action](*arguments)
        send(id=message["id"], result=METHODS[message["method"]](message["params"]))
    except RefusalError as refusal:
        send(id=message["id"], error=refusal.args[0])


for line in sys.stdin:
    message = json.loads(line)
    if "method" not in message:
        answers.put(message)
        continue
    note(message["method"], message["params"])
    if message["method"] == "session/prompt":
        cancelled.clear()
        state["in_turn"] = True
    if message["method"] == "session/cancel":
        cancelled.set()
    else:
        threading.Thread(target=answer, args=(message,), daemon=True).start()
