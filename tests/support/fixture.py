"""An MCP server on stdio with all that a gateway must relay. Its argument names its era.

The `test_` tools, prompts and resources are those that the conformance suite asks for. Each tool is
written once: `ask` is a request in the era of the handshake, and a new round in the stateless one.
"""

import hashlib
import json
import os
import queue
import re
import sys
import threading
import time
import uuid

STATELESS = sys.argv[1] == "stateless"
PREFIX = "io.modelcontextprotocol/"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
IMAGE = {"type": "image", "data": PIXEL, "mimeType": "image/png"}
KEY = os.urandom(16)

tools, prompts, answers, cancels, listens, watched = {}, {}, {}, {}, {}, set()
output = threading.Lock()


class RefusalError(Exception):
    def __init__(self, code, message, **data):
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class InputNeededError(Exception):
    pass


def send(**message):
    with output:
        print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def announce(method, wish, **params):
    if not STATELESS:
        send(method=method, params=params)
    for id, wishes in list(listens.items()):
        if wishes.get(wish):
            send(method=method, params=params | {"_meta": {f"{PREFIX}subscriptionId": id}})


def seal(rounds):
    text = json.dumps(rounds)
    return hashlib.blake2s(text.encode(), key=KEY).hexdigest() + text


class Call:
    def __init__(self, id, params):
        self.id, self.params, self.meta = id, params, params.get("_meta", {})
        self.abilities = self.meta.get(f"{PREFIX}clientCapabilities", {})
        self.rounds, self.asked = [], 0
        if state := params.get("requestState"):
            if hashlib.blake2s(state[64:].encode(), key=KEY).hexdigest() != state[:64]:
                raise RefusalError(-32602, "the state was tampered with")
            self.rounds = json.loads(state[64:])

    def ask(self, **questions):
        if not STATELESS:
            return {key: self.request(**question) for key, question in questions.items()}
        if self.asked == len(self.rounds):
            given = self.params.pop("inputResponses", None)
            if not isinstance(given, dict) or not all(
                isinstance(given.get(key), dict) for key in questions
            ):
                raise InputNeededError(questions)
            self.rounds.append(given)
        self.asked += 1
        return self.rounds[self.asked - 1]

    def request(self, **question):
        inbox = answers[id := uuid.uuid4().hex] = queue.Queue()
        send(id=id, **question)
        if "error" in (reply := inbox.get()):
            raise RefusalError(-32603, reply["error"]["message"])
        return reply["result"]

    def log(self, level, data):
        if not STATELESS or f"{PREFIX}logLevel" in self.meta:
            send(method="notifications/message", params={"level": level, "data": data})


def text(words):
    return {"type": "text", "text": words if isinstance(words, str) else json.dumps(words)}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "in"}}


def form(message="Your name?", **properties):
    schema = {"type": "object", "properties": properties or {"name": {"type": "string"}}}
    params = {"message": message, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


def sample(prompt="Say hello"):
    params = {"messages": [{"role": "user", "content": text(prompt)}], "maxTokens": 50}
    return {"method": "sampling/createMessage", "params": params}


ROOTS = {"method": "roots/list", "params": {}}


def tool(function):
    tools[function.__name__] = function
    return function


@tool
def echo(call, **arguments):
    return {"content": [text(arguments)], "structuredContent": arguments}


@tool
def say(call, result):
    """Returns the result that it is given."""
    return result


@tool
def fail(call, code, message):
    raise RefusalError(code, message)


@tool
def hang(call, mark):
    """Notes in the file `mark` that it began, and that it was cancelled."""
    with open(mark, "a", buffering=1) as file:
        file.write("began\n")
        cancels[call.id].wait()
        file.write("cancelled\n")
    return []


@tool
def touch(call, uri):
    """Reports an update, and returns whether the resource has a subscriber."""
    wanted = watched.union(*(wish.get("resourceSubscriptions", []) for wish in listens.values()))
    if uri in wanted:
        announce("notifications/resources/updated", "resourceSubscriptions", uri=uri)
    return [text(uri in wanted)]


@tool
def test_tool_with_logging(call):
    for level in ("debug", "info", "notice", "warning"):
        call.log(level, f"a line of {level}")
        time.sleep(0.02)
    return [text("logged")]


@tool
def test_tool_with_progress(call):
    for done in (0, 50, 100):
        if "progressToken" in call.meta:
            params = {"progressToken": call.meta["progressToken"], "progress": done, "total": 100}
            send(method="notifications/progress", params=params)
        time.sleep(0.02)
    return [text("progressed")]


@tool
def test_missing_capability(call):
    if "sampling" not in call.abilities:
        raise RefusalError(-32021, "this takes sampling", requiredCapabilities={"sampling": {}})
    return [text("able")]


@tool
def test_elicitation_sep1034_defaults(call):
    question = form(
        name={"type": "string", "default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    )
    return [text(call.ask(defaults=question))]


@tool
def test_elicitation_sep1330_enums(call):
    plain = {"type": "string", "enum": ["a", "b"]}
    titled = [{"const": "a", "title": "A"}, {"const": "b", "title": "B"}]
    question = form(
        untitledSingle=plain,
        titledSingle={"type": "string", "oneOf": titled},
        legacyEnum=plain | {"enumNames": ["A", "B"]},
        untitledMulti={"type": "array", "items": plain},
        titledMulti={"type": "array", "items": {"anyOf": titled}},
    )
    return [text(call.ask(enums=question))]


@tool
def test_input_required_result_capabilities(call):
    questions = {"sampling": sample(), "elicitation": form(), "roots": ROOTS}
    return [text(call.ask(**{key: questions[key] for key in questions if key in call.abilities}))]


@tool
def test_trigger_tool_change(call):
    tools[f"added_{len(tools)}"] = echo
    announce("notifications/tools/list_changed", "toolsListChanged")
    return [text("changed")]


@tool
def test_trigger_prompt_change(call):
    prompts[f"added_{len(prompts)}"] = lambda call: [text("new")]
    announce("notifications/prompts/list_changed", "promptsListChanged")
    return [text("changed")]


def asking(*rounds):
    return lambda call, **_: [text(["state-ok", *(call.ask(**questions) for questions in rounds)])]


tools |= {
    "regional": echo,
    "test_simple_text": lambda call: [text("A simple text.")],
    "test_image_content": lambda call: [IMAGE],
    "test_audio_content": lambda call: [
        {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}
    ],
    "test_embedded_resource": lambda call: [embedded("test://embedded-resource")],
    "test_multiple_content_types": lambda call: [text("All:"), IMAGE, embedded("test://mixed")],
    "test_error_handling": lambda call: {"content": [text("It failed.")], "isError": True},
    "test_logging_tool": test_tool_with_logging,
    "test_sampling": lambda call, prompt: [text(call.ask(reply=sample(prompt)))],
    "test_elicitation": lambda call, message: [text(call.ask(reply=form(message)))],
    "test_streaming_elicitation": asking({"user_name": form()}),
} | {
    f"test_input_required_result_{name}": asking(*rounds)
    for name, rounds in {
        "elicitation": [{"user_name": form()}],
        "sampling": [{"capital_question": sample()}],
        "list_roots": [{"client_roots": ROOTS}],
        "request_state": [{"confirm": form(ok={"type": "boolean"})}],
        "tampered_state": [{"confirm": form(ok={"type": "boolean"})}],
        "multiple_inputs": [{"user_name": form(), "greeting": sample(), "client_roots": ROOTS}],
        "multi_round": [{"step1": form()}, {"step2": form(color={"type": "string"})}],
    }.items()
}

prompts |= {
    "test_simple_prompt": lambda call: [text("A simple prompt.")],
    "test_prompt_with_arguments": lambda call, arg1, arg2: [text(f"{arg1} and {arg2}")],
    "test_prompt_with_embedded_resource": lambda call, **given: [embedded(given["resourceUri"])],
    "test_prompt_with_image": lambda call: [IMAGE, text("What is this?")],
    "test_input_required_result_prompt": asking({"user_context": form(context={"type": "string"})}),
}

resources = {
    "test://static-text": {"mimeType": "text/plain", "text": "A static text."},
    "test://static-binary": {"mimeType": "image/png", "blob": PIXEL},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Watched."},
}


def run(table, call):
    if call.params["name"] not in table:
        raise RefusalError(-32602, "no such name")
    return table[call.params["name"]](call, **call.params.get("arguments", {}))


def call_tool(call):
    result = run(tools, call)
    return {"content": result} if isinstance(result, list) else result


def read(call):
    uri = call.params["uri"]
    if match := re.fullmatch(r"test://template/(.+)/data", uri):
        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": f"Data of {match[1]}"}]}
    if uri not in resources:
        raise RefusalError(-32602 if STATELESS else -32002, "no such resource", uri=uri)
    return {"contents": [{"uri": uri} | resources[uri]]}


def listen(call):
    listens[call.id] = wishes = call.params["notifications"]
    params = {"notifications": wishes, "_meta": {f"{PREFIX}subscriptionId": call.id}}
    send(method="notifications/subscriptions/acknowledged", params=params)
    cancels[call.id].wait()
    del listens[call.id]
    return {}


def entries(names, **more):
    return [{"name": name, "description": f"The {name}."} | more for name in list(names)]


def schemas(name):
    if name != "regional":
        return {"inputSchema": {"type": "object"}}
    marked = {"region": {"type": "string", "x-mcp-header": "Region"}}
    return {
        "inputSchema": {"type": "object", "properties": marked},
        "outputSchema": {"type": "object"},
    }


CHANGING = {"listChanged": True}
CAPABILITIES = {"tools": CHANGING, "prompts": CHANGING, "logging": {}, "completions": {}}
INTRODUCTION = {"capabilities": CAPABILITIES | {"resources": CHANGING | {"subscribe": True}}}

methods = {
    "tools/list": lambda call: {"tools": [e | schemas(e["name"]) for e in entries(tools)]},
    "tools/call": call_tool,
    "prompts/list": lambda call: {"prompts": entries(prompts)},
    "prompts/get": lambda call: {
        "messages": [{"role": "user", "content": content} for content in run(prompts, call)]
    },
    "resources/list": lambda call: {
        "resources": [entry | {"uri": entry["name"]} for entry in entries(resources)]
    },
    "resources/templates/list": lambda call: {
        "resourceTemplates": entries(["data"], uriTemplate="test://template/{id}/data")
    },
    "resources/read": read,
    "completion/complete": lambda call: {
        "completion": {"values": [call.params["ref"].get("name") or call.params["ref"]["uri"]]}
    },
}
if STATELESS:
    methods["server/discover"] = lambda call: INTRODUCTION | {"supportedVersions": ["2026-07-28"]}
    methods["subscriptions/listen"] = listen
else:
    GREETING = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "fixture", "version": "1"}}
    methods["initialize"] = lambda call: INTRODUCTION | GREETING
    methods["ping"] = methods["logging/setLevel"] = lambda call: {}
    methods["resources/subscribe"] = lambda call: watched.add(call.params["uri"]) or {}
    methods["resources/unsubscribe"] = lambda call: watched.discard(call.params["uri"]) or {}


def answer(id, method, params):
    try:
        if method not in methods:
            raise RefusalError(-32601, "no such method")
        call = Call(id, params)
        reply = {
            "result": ({"resultType": "complete"} if STATELESS else {}) | methods[method](call)
        }
    except InputNeededError as needed:
        result = {"inputRequests": needed.args[0], "requestState": seal(call.rounds)}
        reply = {"result": {"resultType": "input_required"} | result}
    except RefusalError as refusal:
        reply = {"error": refusal.error}
    if not cancels.pop(id).is_set():
        send(id=id, **reply)


for line in sys.stdin:
    message = json.loads(line)
    if "method" not in message:
        answers.pop(message["id"]).put(message)
    elif "id" in message:
        cancels[message["id"]] = threading.Event()
        request = (message["id"], message["method"], message.get("params", {}))
        threading.Thread(target=answer, args=request, daemon=True).start()
    elif message["method"] == "notifications/cancelled":
        cancels.get(message["params"]["requestId"], threading.Event()).set()
