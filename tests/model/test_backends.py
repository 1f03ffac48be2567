"""Each kind of model server: what is learnt from it, what is sent to it, and calibration."""

import json
import threading

import pytest

from support.gateway import until
from support.model import Status, Stream, calls, delta, says, usage


def listing(*names, **fields):
    return {"object": "list", "data": [{"id": name, **fields} for name in names]}


def lmstudio(loaded="chat"):
    instances = [{"id": loaded, "config": {"context_length": 6001}}]
    models = [
        {"key": key, "type": kind, "loaded_instances": instances if key == loaded else []}
        for key, kind in [("vectors", "embedding"), ("idle", "llm"), ("chat", "llm")]
    ]
    return {
        "/v1/models": listing("vectors", "idle", "chat"),
        "/props": {"error": "Unexpected endpoint or method. Returning 200 anyway"},
        "/api/v1/models": {"models": models},
    }


def ollama(*running):
    return {
        "/v1/models": listing("idle:latest", "chat"),
        "/api/ps": {"models": [{"name": name, "context_length": 6001} for name in running]},
    }


PROPS = {"default_generation_settings": {"n_ctx": 6001}}
LLAMA = {
    "/v1/models": listing("chat", owned_by="llamacpp", meta={"n_ctx_train": 131072}),
    "/props": PROPS,
}
SERVERS = {
    "lmstudio": lmstudio(),
    "old lmstudio": {
        "/v1/models": listing("idle", "chat"),
        "/api/v0/models": {
            "data": [
                {"id": "idle", "state": "not-loaded", "max_context_length": 131072},
                {"id": "chat", "state": "loaded", "loaded_context_length": 6001},
            ]
        },
    },
    "llama-server": LLAMA,
    "router": {
        "/v1/models": {
            "data": [
                {"id": name, "owned_by": "llamacpp", "status": {"value": status}}
                for name, status in [("idle", "unloaded"), ("chat", "loaded")]
            ]
        },
        "/props?model=chat&autoload=false": PROPS,
    },
    "ollama": ollama("chat"),
    "vllm": {"/v1/models": listing("chat", max_model_len=6001)},
    "other": {"/v1/models": listing("text-embedding-3", "chat", context_length=6001)},
}


def answers(gateway, **arguments):
    result = gateway.delegate("What is in the notes?", **arguments)
    assert result.state == "done", result.text
    return result


@pytest.mark.parametrize(
    "server, fields",
    [
        ("lmstudio", {"reasoning", "reasoning_content"}),
        ("old lmstudio", {"reasoning", "reasoning_content"}),
        ("llama-server", {"reasoning_content"}),
        ("router", {"reasoning_content"}),
        ("ollama", {"reasoning"}),
        ("vllm", {"reasoning", "reasoning_content"}),
        ("other", {"reasoning_content"}),
    ],
)
def test_learns_model_and_context_and_returns_reasoning(gateway, model, server, fields):
    model.routes = SERVERS[server]
    model.play(Stream([delta(reasoning="Look first."), *calls("ls").chunks]), says("Nothing."))
    answers(gateway)
    first, second = model.requests
    assert first["model"] == "chat"
    assert 4096 < first["max_tokens"] < 6001
    assert ("return_progress" in first) == (server in ("llama-server", "router"))
    assert {key for key, value in second["messages"][2].items() if value == "Look first."} == fields
    before, after = (body[body.index(b'"messages"') :] for body in model.bodies)
    assert after.startswith(before.removesuffix(b"]}"))


@pytest.mark.parametrize("shown, context", [({}, 4096), ({"parameters": "num_ctx  6001"}, 6001)])
def test_an_unloaded_ollama_model_gets_no_more_context_than_is_sure(gateway, model, shown, context):
    model.routes = ollama() | {"/api/show": shown | {"model_info": {"context_length": 131072}}}
    model.play(says("Nothing."))
    answers(gateway.configure(slaves={"coder": {"model": "Idle"}}))
    assert model.requests[0]["model"] == "idle:latest"
    assert context - 1900 < model.requests[0]["max_tokens"] < context


def test_asks_for_the_last_used_model_once_it_is_unloaded(gateway, model):
    model.routes = lmstudio(loaded=None)
    model.play(then=says("Nothing."))
    refusal = gateway.delegate()
    assert refusal.is_error and "one of: idle, chat" in refusal.text and not model.requests
    for loaded in ("chat", None):
        model.routes = lmstudio(loaded)
        answers(gateway)
    assert [request["model"] for request in model.requests] == ["chat", "chat"]


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_takes_the_address_as_people_type_it(gateway, model, ending):
    model.play(says("Nothing."))
    answers(gateway.configure(backends={"local": {"url": model.url.removesuffix("/v1") + ending}}))


def test_sends_the_key_and_explains_a_refusal(gateway, model):
    key = "key-" + "7" * 20
    gateway.set_secrets(MODEL_KEY=key)
    gateway.configure(backends={"local": {"api_key_secret": "MODEL_KEY"}})
    model.play(says("Nothing."), Status(401, {"error": {"message": f"bad key {key}"}}))
    answers(gateway)
    assert model.headers[0]["Authorization"] == f"Bearer {key}"
    refusal = gateway.delegate()
    assert refusal.is_error and "api_key_secret" in refusal.text and key not in refusal.text


@pytest.mark.parametrize(
    "field, complaint",
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("reasoning_effort", '"chat" does not support thinking'),
        ("chat_template_kwargs", "unknown field in the request"),
        ("max_tokens", "'max_tokens' is not supported; use 'max_completion_tokens' instead"),
    ],
)
def test_does_without_a_field_that_the_server_refuses(gateway, model, field, complaint):
    model.play(then=lambda r: Status(400, {"error": complaint}) if field in r else says("Nothing."))
    answers(gateway)
    assert len(model.requests) == 2 and model.offered()


def test_other_refusals_are_reported_at_once(gateway, model):
    model.play(then=Status(400, {"error": {"message": "chat does not support tools"}}))
    refusal = gateway.delegate()
    assert refusal.is_error and "does not support tools" in refusal.text
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "name, level, effort, variables, line",
    [
        ("meta/muse-glimmer", "off", "low", {"reasoning_strength": "low"}, "strength: low."),
        ("gpt-oss-20b", "high", "high", {"reasoning_effort": "high"}, "Reasoning: high"),
        ("Qwen3-8B", "off", "none", {"enable_thinking": False}, "/no_think"),
        ("meta/muse-glimmer", "default", None, None, None),
    ],
)
def test_reasoning_switches(gateway, model, name, level, effort, variables, line):
    model.routes["/v1/models"] = listing(name)
    model.play(says("Nothing."))
    answers(gateway.configure(slaves={"coder": {"reasoning": level}}))
    request = model.requests[0]
    system = request["messages"][0]["content"]
    assert request.get("reasoning_effort") == effort
    assert request.get("chat_template_kwargs") == variables
    assert system.endswith(line) if line else "Reasoning" not in system


def test_sampling_and_extra_fields(gateway, model):
    model.play(then=says("Nothing."))
    settings = {"temperature": 0.7, "extra": {"top_k": 20, "top_p": None}}
    answers(gateway.configure(slaves={"general": settings}))
    answers(gateway, slave_type="general")
    keys = ("temperature", "top_p", "top_k")
    sent = [[request.get(key) for key in keys] for request in model.requests]
    assert sent == [[0.2, 0.95, None], [0.7, None, 20]]


@pytest.mark.parametrize("server", ["lmstudio", "ollama"])
def test_responses_api(gateway, model, server):
    model.routes = SERVERS[server]

    def event(kind, **fields):
        return {"type": f"response.{kind}", **fields}

    item = {"type": "function_call", "call_id": "c1", "name": "cat", "arguments": ""}
    end = event("completed", response={"status": "completed"})
    call = [
        event("reasoning_text.delta", output_index=0, delta="Look first."),
        event("output_item.added", output_index=1, item=item),
        event("function_call_arguments.delta", output_index=1, delta='{"path": '),
        event("function_call_arguments.delta", output_index=1, delta='"notes.txt"}'),
    ]
    answer = [event("output_text.delta", delta="Alpha.")]
    model.play(Stream([*call, end], done=False), Stream([*answer, end], done=False))
    gateway.put("notes.txt", "alpha\n")
    assert "Alpha." in answers(gateway.configure(backends={"local": {"api": "responses"}})).text
    request = model.requests[1]
    thought, made, result = request["input"][2:]
    assert "cat" in [tool["name"] for tool in request["tools"]] and request["store"] is False
    assert thought["content"][0]["text"] == "Look first."
    assert thought.get("encrypted_content") == ("Look first." if server == "ollama" else None)
    assert json.loads(made["arguments"]) == {"path": "notes.txt"}
    assert result["call_id"] == "c1" and "alpha" in result["output"]


def test_a_reply_that_the_server_ends_for_repeating_itself_is_no_answer(gateway, model):
    model.play(Stream([delta(content="It is is is"), delta("repetition")]), says("It is alpha."))
    assert "It is alpha." in answers(gateway).text


class Slots(dict):
    """Routes of a llama-server that says it is working twice, and then that it is not."""

    asked = 0

    def get(self, path, default):
        self.asked += path == "/slots"
        return (
            [{"is_processing": self.asked <= 2}] if path == "/slots" else super().get(path, default)
        )


def test_silence_is_a_hang_only_without_a_sign_of_work(gateway, model):
    model.routes = Slots(LLAMA)
    model.play(says("Never.").after(threading.Event()), says("Nothing."))
    assert "Nothing." in answers(gateway.configure(limits={"silence_seconds": 1})).text
    assert model.routes.asked == 3


def test_hangs_up_on_a_stream_that_repeats_itself(gateway, model):
    loop = [delta(reasoning_content="Let me think again. ")] * 100
    model.play(Stream([*loop, threading.Event()]), says("Nothing."))
    assert "Nothing." in answers(gateway).text
    until(model.hung_up.is_set)


def limited_model(request):
    """Obeys only the template's switch, and returns nothing with more than three tools on offer."""
    offered = [tool["function"]["name"] for tool in request.get("tools", [])]
    wanted = {"Read": "cat", "Search": "grep", "List": "ls"}.get(
        request["messages"][1]["content"].split()[0]
    )
    if offered:
        return calls(wanted or "ls") if len(offered) <= 3 else says("")
    thinks = request.get("chat_template_kwargs", {}).get("enable_thinking", True)
    thought = [delta(reasoning_content="Well now.")] if thinks else []
    return Stream([*thought, delta(content="1,"), 0.01, delta("stop", content="2"), usage(500, 9)])


def test_calibration_finds_the_switch_and_the_number_of_tools(gateway, model):
    model.play(then=limited_model)
    done = gateway.start().cli("calibrate")
    assert done.returncode == 0, done.stderr
    assert "template" in done.stdout and " 3" in done.stdout, done.stdout

    model.play(then=says("Nothing."))
    answers(gateway, tool_names=["ls"])
    assert "chat_template_kwargs" in model.requests[-1]
    assert "reasoning_effort" not in model.requests[-1]
