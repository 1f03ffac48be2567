"""The model's context is never overrun, and its cache is kept."""

import json

from support.model import Status, Stream, calls, says, usage

OVERFLOW = Status(400, {"error": {"type": "exceed_context_size_error", "message": "too long"}})


def prose(seed, size):
    return "".join(f"{seed} line of ordinary words, number {n}\n" for n in range(size // 38))


def counted(reply, bytes_per_token=3):
    """The reply, with the usage of a server whose tokens are that long."""
    return lambda request: Stream([*reply.chunks, usage(tokens(request, bytes_per_token), 20)])


def tokens(request, bytes_per_token=3):
    return len(json.dumps([request["messages"], request.get("tools")])) // bytes_per_token


def test_each_request_extends_the_last_byte_for_byte(gateway, model):
    gateway.put("f", "text\n")
    model.play(calls("ls"), calls("ls"), calls("cat", path="f"), says("I'll edit it now."))
    model.play(says("OK"), says("OK"))
    gateway.delegate("one")
    for before, after in zip(model.requests, model.requests[1:], strict=False):
        assert after["messages"][: len(before["messages"])] == before["messages"]
        assert json.dumps(after["tools"]) == json.dumps(before["tools"])
    gateway.delegate("two")
    first, other = model.requests[0], model.requests[-1]
    assert (first["messages"][0], first["tools"]) == (other["messages"][0], other["tools"])
    fixed = first["messages"][0]["content"] + json.dumps(first["tools"], separators=(",", ":"))
    assert len(fixed.encode()) < 3000


def test_files_come_with_the_first_message_and_count_as_seen(gateway, model):
    gateway.put("a.txt", "all of a\n")
    gateway.put("b.txt", "one\ntwo\nthree\nfour\n")
    model.play(
        calls("write", path="a.txt", content="new"), calls("write", path="b.txt", content="")
    )
    model.play(says("OK"))
    gateway.delegate(files=["a.txt", "b.txt:2-3"])
    first = model.last_message(0)
    assert "all of a\n" in first and "two\nthree\n" in first and "four" not in first
    assert (gateway.root / "a.txt").read_text() == "new"
    assert (gateway.root / "b.txt").read_text().startswith("one")


def test_files_that_do_not_fit_are_cut_and_that_is_said(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 4096}})
    original = gateway.put("big", prose("big", 9000)).read_text()
    model.play(calls("write", path="big", content="gone"), says("OK"))
    assert "did not hold all of big" in gateway.delegate(files=["big"]).text
    assert tokens(model.requests[0]) < 4096
    assert (gateway.root / "big").read_text() == original


def test_a_task_that_cannot_fit_costs_no_token(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 2048}})
    assert "2048" in gateway.refused("delegate_to_slave", task=prose("task", 9000))
    assert not model.requests


def test_old_output_is_condensed_before_the_window_fills(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 8192}})
    for n in range(10):
        gateway.put(f"f{n}", prose(f"file{n}", 4000))
        model.play(counted(calls("cat", path=f"f{n}", text="Reading.")))
    model.play(says("OK"))
    assert gateway.delegate("the very task").state == "done"
    for request in model.requests[1:]:
        assert tokens(request) + request["max_tokens"] <= 8192
        assert request["messages"][1]["content"] == "the very task"
    results = [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "tool"]
    assert "removed to save room" in results[0] and len(results[-1]) > 3900
    pairs = zip(model.requests, model.requests[1:], strict=False)
    breaks = sum(b["messages"][: len(a["messages"])] != a["messages"] for a, b in pairs)
    assert 1 <= breaks < len(model.requests) / 2


def test_a_handover_keeps_the_task_and_the_facts(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 4096}})
    for n in range(5):
        model.play(counted(calls("write", path=f"f{n}", content=prose(f"file{n}", 2500))))
    model.play(says("OK"))
    result = gateway.delegate("the very task")
    assert result.state == "done" and "f4 +65 -0" in result.text
    fresh = [r["messages"][1]["content"] for r in model.requests[1:] if len(r["messages"]) == 2]
    assert fresh[0].startswith("the very task") and "Files changed so far: f0, f1" in fresh[0]
    assert all(tokens(r) + r["max_tokens"] <= 4096 for r in model.requests[1:])


def test_an_overflow_error_condenses_and_retries(gateway, model):
    gateway.put("f", prose("f", 6000))
    model.play(calls("cat", path="f"), calls("ls"), OVERFLOW, says("OK"))
    assert gateway.delegate().state == "done"
    assert len(model.bodies[3]) < len(model.bodies[2]) - 5000


def test_overflow_without_end_is_reported(gateway, model):
    model.play(then=OVERFLOW)
    assert gateway.delegate().state == "failed (context)"
    assert len(model.requests) <= 4


def test_a_correction_s_files_are_fitted_to_the_real_context(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 100000}})
    gateway.put("big", "some words on a line\n" * 1500 + "THE END\n")
    model.play(then=says("OK"))
    gateway.delegate("look", continue_job=gateway.delegate().job, files=["big"])
    assert "THE END" in model.last_message()


def test_a_correction_s_files_do_not_overflow_a_small_context(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 4096}})
    gateway.put("big", "some words on a line\n" * 900)
    model.play(then=says("OK"))
    result = gateway.delegate("look", continue_job=gateway.delegate().job, files=["big"])
    assert "did not hold all of big" in result.text


def test_a_correction_s_files_arrive_when_no_round_was_finished(gateway, model):
    gateway.put("f", "NEEDLE\n")
    job = gateway.delegate().job
    model.play(says("OK"))
    gateway.delegate("look", continue_job=job, files=["f"])
    assert "NEEDLE" in model.said()


def test_a_retry_forgets_a_context_that_has_been_enlarged(gateway, model):
    error = {"message": "exceeds the available context size", "n_ctx": 512}
    model.play(Status(400, {"error": error | {"type": "exceed_context_size_error"}}))
    model.play(then=says("OK"))
    first = gateway.delegate()
    assert first.state == "failed (context)"
    gateway.control(first.job, "retry")
    assert gateway.call("job_result", job_id=first.job).state == "done"


def test_output_that_was_fitted_reaches_the_model(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 4096}})
    gateway.put("data.csv", "".join(f"{i},alpha,{i * 7},beta\n" for i in range(2000)))
    model.play(calls("cat", path="data.csv"), says("OK"))
    gateway.delegate()
    assert model.requests[1]["messages"][-1]["role"] == "tool"


def test_a_hand_over_does_not_hide_a_stall(gateway, model):
    gateway.configure(backends={"local": {"context_tokens": 4096}})
    gateway.put("data.csv", "".join(f"{i},alpha,{i * 7},beta\n" for i in range(2000)))
    model.play(then=calls("cat", text="Reading.", path="data.csv"))
    assert (gateway.delegate().state, len(model.requests) <= 8) == ("failed (stalled)", True)
