"""Each kind of model server: what is learnt from it, what is sent to it, and calibration."""

import json
import threading

import pytest

from support.gateway import until
from support.model import Status, Stream, calls, delta, says, thinks, usage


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
    assert [request["model"] for request in model.requests if "tools" in request] == ["chat"] * 2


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


def test_text_that_comes_while_the_prompt_is_read_is_not_the_first_token(gateway, model):
    def read(count):
        return {"prompt_progress": {"total": 500, "cache": 0, "processed": count}}

    start = [delta(content="\n") | read(0), 0.25, delta() | read(500)]
    model.play(then=Stream([*start, delta(content="1,"), delta("stop"), usage(500, 9)]))
    report = gateway.start().cli("calibrate").stdout
    assert 0 < float(report.split("prompt: ")[1].split()[0]) <= 500 / 0.25


def lmstudio_with(key, instance, config=None, others=(), **fields):
    """An LM Studio that has `key` loaded under the name `instance`."""
    instances = [{"id": instance, "config": {"context_length": 16384} | (config or {})}]
    entry = {"key": key, "type": "llm", "loaded_instances": instances} | fields
    return {"/v1/models": listing(instance), "/api/v1/models": {"models": [entry, *others]}}


def llama_with(name="chat", **props):
    return {"/v1/models": listing(name, owned_by="llamacpp"), "/props": PROPS | props}


def picking(request):
    """Says nothing while it is free to, names a tool where the API puts reasoning, then answers."""
    if "response_format" in request:
        return thinks('"ls"')
    if request["messages"][-1]["role"] == "tool":
        return says("Nothing.")
    return calls("ls") if len(request.get("tools", [])) == 1 else says("")


def test_a_choice_that_lands_in_the_reasoning_counts(gateway, model):
    model.routes = lmstudio()
    model.play(then=picking)
    answers(gateway)
    assert model.offered(2) == ["ls"]


@pytest.mark.parametrize("demand", ["tool_choice", "response_format"])
def test_a_demand_that_empties_the_reply_is_dropped(gateway, model, demand):
    def reply(request):
        if demand in request:
            return says("")
        return picking(request) if "tools" in request else says("ls")

    model.routes = lmstudio()
    model.play(then=reply)
    answers(gateway)
    at = next(i for i, request in enumerate(model.requests) if demand in request)
    demanding, relaxed = model.requests[at : at + 2]
    assert relaxed == {key: value for key, value in demanding.items() if key != demand}


UNREADABLE = "The model produced output that does not match the expected peg-native format"


@pytest.mark.parametrize(
    "failure",
    [
        Status(500, {"error": {"code": 500, "message": UNREADABLE}}),
        Status(500, {"error": "error parsing tool call: raw='the context length', err=bad"}),
        Status(500, {"error": {"message": "XML syntax error on line 7: unexpected EOF"}}),
        Stream([delta(reasoning_content="Hm."), {"error": {"message": UNREADABLE}}], done=False),
    ],
)
def test_a_call_that_the_server_cannot_read_is_corrected_not_retried(gateway, model, failure):
    model.play(failure, calls("ls"), says("Nothing."))
    answers(gateway)
    first, second = (request["messages"] for request in model.requests[:2])
    assert second[: len(first)] == first and second[-1]["role"] == "user" and second != first


@pytest.mark.parametrize("name, has_grammar", [("chat", True), ("muse-glimmer", False)])
def test_no_grammar_for_a_model_whose_messages_have_headers(gateway, model, name, has_grammar):
    model.routes = llama_with(name)
    model.play(says(""), says("ls"), calls("ls"), says("Nothing."))
    answers(gateway)
    assert ("grammar" in model.requests[1]) == has_grammar
    assert ("response_format" in model.requests[1]) != has_grammar


@pytest.mark.parametrize(
    "server, sent",
    [
        ("lmstudio", {"repeat_penalty": 1}),
        ("llama-server", {"reasoning_budget_tokens": 700}),
        ("vllm", {"thinking_token_budget": 700}),
        ("ollama", {}),
        ("other", {}),
    ],
)
def test_fields_that_only_one_server_takes(gateway, model, server, sent):
    model.routes = SERVERS[server]
    model.play(says("Nothing."))
    answers(gateway.configure(limits={"max_reasoning_tokens": 800}))
    keys = ("repeat_penalty", "reasoning_budget_tokens", "thinking_token_budget")
    assert {key: value for key, value in model.requests[0].items() if key in keys} == sent


def test_a_small_budget_leaves_room_for_the_words_that_end_the_reasoning(gateway, model):
    def reply(request):
        words = [f"w{i} " for i in range(request["reasoning_budget_tokens"] + 12)]
        return Stream([*(delta(reasoning_content=word) for word in words), *says("No.").chunks])

    model.routes = LLAMA
    model.play(reply)
    answers(gateway.configure(limits={"max_reasoning_tokens": 32}))


def test_a_field_that_is_refused_inside_the_stream_is_left_out(gateway, model):
    error = {"error": {"message": "thinking_token_budget is set but there is no reasoning_config"}}
    model.routes = SERVERS["vllm"]
    model.play(then=lambda r: Stream([error]) if "thinking_token_budget" in r else says("Nothing."))
    answers(gateway)
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "idle, loaded, configured",
    [
        (lmstudio(loaded=None), lmstudio(), {}),
        (ollama() | {"/api/show": {}}, ollama("chat"), {"context_tokens": 32768}),
    ],
)
@pytest.mark.parametrize("fits", [True, False])
def test_a_model_is_loaded_before_it_gets_a_prompt_that_may_be_cut(
    gateway, model, idle, loaded, configured, fits
):
    def load(_request):
        model.routes = loaded
        return says("Hi")

    model.routes = idle
    model.play(load, then=says("Nothing."))
    gateway.configure(backends={"local": configured}, slaves={"coder": {"model": "chat"}})
    result = gateway.delegate("What is in the notes? " * (1 if fits else 1200))
    assert model.requests[0]["max_tokens"] == 1 and "notes" not in model.said(0)
    if fits:
        assert result.state == "done" and model.requests[1]["max_tokens"] < 6001
    else:
        assert result.state != "done" and "context" in result.text and len(model.requests) == 1


@pytest.mark.parametrize(
    "routes",
    [
        lmstudio_with("meta/muse-glimmer", "coder"),
        lmstudio_with("mine", "coder", architecture="muse-glimmer"),
        llama_with("coder", model_path="/models/Muse-Glimmer-Q4_K_M.gguf"),
        ollama("coder") | {"/api/show": {"details": {"family": "glimmer"}}},
        {"/v1/models": listing("coder", max_model_len=6001, root="meta/Muse-Glimmer")},
    ],
)
def test_a_model_is_known_under_any_name(gateway, model, routes):
    model.routes = routes
    model.play(says("Nothing."))
    answers(gateway)
    assert model.requests[0]["model"] == "coder" and "Reasoning strength: low." in model.said()


@pytest.mark.parametrize("name", ["/home/me/" + "models/" * 12 + "Tiny-3B.gguf", "Tiny-3B:latest"])
def test_a_receipt_names_the_model_as_people_do(gateway, model, name):
    model.routes = llama_with(name)
    model.play(says("Nothing."))
    assert "s, Tiny-3B\n" in answers(gateway).text
    assert model.requests[0]["model"] == name


@pytest.mark.parametrize("levels, effort", [(["low", "high"], "low"), (["off", "on"], "none")])
def test_off_is_the_lowest_level_that_the_server_offers(gateway, model, levels, effort):
    capabilities = {"reasoning": {"allowed_options": levels}}
    model.routes = lmstudio_with("chat", "chat", capabilities=capabilities)
    model.play(says("Nothing."))
    answers(gateway.configure(slaves={"coder": {"reasoning": "off"}}))
    assert model.requests[0]["reasoning_effort"] == effort


@pytest.mark.parametrize(
    "shown, refusal",
    [
        ({"remote_host": "https://models.invalid"}, "runs in a cloud; choose another"),
        (Status(500, {"error": "busy"}), "did not say whether"),
        ({}, None),
    ],
)
def test_local_only_asks_ollama_where_a_model_runs(gateway, model, shown, refusal):
    model.routes = ollama() | {"/api/show": shown}
    model.play(says("Nothing."))
    gateway.configure(local_only=True, slaves={"coder": {"model": "chat"}})
    result = gateway.delegate()
    if refusal:
        assert result.is_error and refusal in result.text and not model.requests
        assert refusal in gateway.cli("doctor").stdout
    else:
        assert result.state == "done"


@pytest.mark.parametrize("rendered", [True, False])
def test_calls_go_into_the_content_where_the_template_drops_them(gateway, model, rendered):
    model.routes = llama_with(chat_template_caps={"supports_tool_calls": rendered})
    model.play(calls("ls", text="Look.", path="."), says("Nothing."))
    answers(gateway)
    own = model.requests[1]["messages"][2]
    spelt = '\n<tool_call>\n{"name": "ls", "arguments": {"path":"."}}\n</tool_call>'
    assert own["content"] == "Look." + ("" if rendered else spelt)
    assert ("tool_calls" in own) == rendered


def test_pings_of_llama_server_are_no_sign_of_work(gateway, model):
    model.routes = LLAMA | {"/slots": [{"is_processing": False}]}
    model.play(Stream([*[":\n\n", 0.1] * 100, *says("Never.").chunks]), says("Nothing."))
    assert "Nothing." in answers(gateway.configure(limits={"silence_seconds": 1})).text


@pytest.mark.parametrize("status", ["sleeping", "loading", "loaded"])
def test_a_router_s_model_is_taken_with_the_context_that_it_runs_with(gateway, model, status):
    data = [
        {"id": name, "owned_by": "llamacpp", "status": {"value": value}, "context_length": 131072}
        for name, value in [("idle", "unloaded"), ("chat", status)]
    ]
    model.routes = SERVERS["router"] | {"/v1/models": {"data": data}}
    model.play(says("Nothing."))
    answers(gateway)
    assert model.requests[0]["model"] == "chat" and model.requests[0]["max_tokens"] < 6001


def test_a_loop_in_an_argument_is_stopped_unless_it_copies_a_file(gateway, model):
    text = "def helper(value):\n    result = transform(value)\n    return result\n\n" * 80
    arguments = json.dumps({"path": "copy.py", "content": text})
    pieces = [{"name": "write", "arguments": arguments[at : at + 50]} for at in range(0, 9999, 50)]
    write = Stream([*(delta(tool_calls=[{"function": piece}]) for piece in pieces), delta("stop")])
    gateway.put("many.py", text)
    model.play(write, calls("cat", path="many.py"), write, then=says("Copied."))
    gateway.delegate()
    assert "repeating" in model.last_message(1)
    assert model.requests[3]["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize("form", ["call", "text"])
def test_a_loop_that_reaches_max_tokens_is_not_cured_by_more(gateway, model, form):
    def cut(content):
        arguments = '{"path": "a", "content": "' + content
        if form == "text":
            return delta("length", content='<tool_call>{"name": "write", "arguments": ' + arguments)
        return delta("length", tool_calls=[{"function": {"name": "write", "arguments": arguments}}])

    model.play(then=Stream([cut("again and " * 80)]))
    looping = gateway.delegate("one", attempts=1)
    assert looping.state == "failed (stalled)" and "max_tokens" not in looping.text
    model.play(then=Stream([cut(" ".join(map(str, range(400))))]))
    assert gateway.delegate("two", attempts=1).state == "failed (truncated)"


def slots(drafts, kinds="none"):
    return {"/slots": [{"speculative": drafts, "params": {"speculative.types": kinds}}]}


def on_gpu(share):
    entry = {"name": "chat", "context_length": 6001, "size": 100, "size_vram": share}
    return ollama() | {"/api/ps": {"models": [entry]}}


BIG = {"architecture": "qwen3", "size_bytes": 9000}
SMALL = [
    {"key": key, "type": "llm", "architecture": architecture, "size_bytes": size}
    for key, architecture, size in [("alien", "llama", 100), ("tiny", "qwen3", 500)]
]
ADVICE = [
    (LLAMA | slots(False), "--spec-type ngram-simple"),
    (LLAMA | slots(True), None),
    (LLAMA, None),
    (llama_with(is_sleeping=True) | slots(False), None),
    (llama_with(model_ftype="F16") | slots(True), "4-bit"),
    (llama_with("glimmer") | slots(True, "none,ngram-simple"), "draft-dflash -md"),
    (llama_with("glimmer") | slots(True, "none,draft-dflash"), None),
    (lmstudio_with("big", "chat", others=SMALL, **BIG), "'tiny'"),
    (lmstudio_with("muse-glimmer", "chat"), "DFlash Sidecar"),
    (lmstudio_with("big", "chat", {"speculative_draft_mtp": True}, SMALL, **BIG), None),
    (on_gpu(60), "60% of it is on the GPU"),
    (on_gpu(100), None),
    (SERVERS["vllm"] | {"/metrics": "vllm:num_requests_running 0"}, "ngram"),
    (SERVERS["vllm"] | {"/metrics": "vllm:spec_decode_num_drafts_total 0"}, None),
]


def test_doctor_says_what_would_speed_up_a_slow_server(gateway, model):
    def advice():
        return [line for line in gateway.cli("doctor").stdout.splitlines() if "a second" in line]

    def measure(tokens):
        counted = Stream([delta(content="1,"), 0.15, delta("stop", content="2"), usage(9, tokens)])
        model.play(says("Hi"), counted, then=limited_model)
        assert gateway.cli("calibrate").returncode == 0

    gateway.start()
    model.routes = ADVICE[0][0]
    assert not advice()
    measure(tokens=5000)
    assert not advice()
    for name in ("chat", "glimmer"):
        model.routes = llama_with(name)
        measure(tokens=2)
    for routes, expected in ADVICE:
        model.routes = routes
        assert [expected in line for line in advice()] == ([True] if expected else []), routes
