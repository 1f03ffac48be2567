"""One gateway a state directory: joining, starting on demand, making way, reloading."""

import json
import os
import re
import signal
import socket
import threading

from support.gateway import Result, until
from support.model import Stream, delta, says
from support.wire import Stdio, gateway_pid, request, signal_gateway, text_of, tool_call

PING = request(1, "ping")


def test_call(gateway):
    gateway.start().put("a.txt", "text")
    done = gateway.cli("call", "cat", '{"path": "a.txt"}')
    assert (done.returncode, done.stdout) == (0, "text\n")
    assert gateway.cli("call", "cat", "-", input='\ufeff{"path": "a.txt",}\r\n').stdout == "text\n"
    failed = gateway.cli("call", "cat", '{"path": "b.txt"}')
    assert failed.returncode == 1 and "b.txt" in failed.stdout
    unknown = gateway.cli("call", "grpe")
    assert unknown.returncode == 1 and "did you mean 'grep'" in unknown.stderr
    for arguments in ([], ["cat", "a.txt"], ["cat", "[]"]):
        misused = gateway.cli("call", *arguments)
        assert misused.returncode == 2 and '{"path"' in misused.stderr


def test_working_directory_is_a_root_for_its_connection_alone(gateway):
    elsewhere = gateway.start().folder / "elsewhere"
    elsewhere.mkdir()
    for folder in (elsewhere, gateway.home):
        (folder / "a.txt").write_text("text")
    arguments = {"path": str(elsewhere / "a.txt")}
    with Stdio(gateway, cwd=elsewhere) as client:
        assert text_of(client.ask(tool_call(1, "cat", path="a.txt"))) == "text"
        gateway.refused("cat", **arguments)
        assert gateway.cli("call", "cat", json.dumps(arguments)).returncode == 1
    assert gateway.cli("call", "cat", '{"path": "~/a.txt"}', cwd=gateway.home).returncode == 1


def test_serve_grants_roots(gateway):
    gateway.configure(roots=None).put("a.txt", "text")
    assert "not a folder" in gateway.cli("serve", "--root", "a.txt").stderr
    assert gateway.start("--root", "work").ok("cat", path="a.txt") == "text"


def test_joiners_share_one_detached_gateway_without_a_port_that_ends_when_idle(gateway):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        gateway.configure(listen=f"127.0.0.1:{taken.getsockname()[1]}")
        with Stdio(gateway) as first, Stdio(gateway) as second, Stdio(gateway) as third:
            assert all("result" in client.ask(PING) for client in (first, second, third))
            pid = gateway_pid(gateway)
            assert os.getsid(pid) == pid
            refused = gateway.cli("serve")
            assert refused.returncode == 1 and "'listen'" in refused.stderr
            assert gateway_pid(gateway) == pid
    log = gateway.state / "gateway.log"
    until(lambda: "no clients and no jobs" in log.read_text())
    assert log.read_text().count("started with") == 1


def test_stdio_outlives_its_gateways(gateway):
    with Stdio(gateway) as client:
        client.ask(PING)
        pids = [gateway_pid(gateway)]
        for replace in (
            lambda: signal_gateway(gateway, signal.SIGKILL),
            gateway.start,
            gateway.stop,
        ):
            replace()
            pids.append(until(lambda: (pid := gateway_pid(gateway)) not in pids and pid))
            assert "result" in client.ask(PING)


def test_half_a_line_reaches_the_next_gateway(gateway):
    line = json.dumps(request(2, "ping")).encode()
    with Stdio(gateway.start()) as client:
        client.send(json.dumps(PING).encode() + b"\n" + line[:20], end=b"")
        assert client.response()["id"] == 1
        gateway.stop()
        assert client.ask(line[20:])["id"] == 2


def test_a_client_that_reads_nothing_holds_up_no_stop(gateway):
    gateway.configure(limits={"output_bytes": 10**6}).start().put("big.txt", "line\n" * 100_000)
    with Stdio(gateway, listening=False) as client:
        client.send(tool_call(1, "cat", path="big.txt"))
        assert client.process.stdout.peek(1)
        gateway.stop()
        assert text_of(json.loads(client.process.stdout.readline())) == "line\n" * 100_000


def test_serve_takes_over_between_rounds(gateway, model):
    release = threading.Event()
    model.play(Stream([delta(content="Slow but "), release, *says("sure.").chunks]))
    task = json.dumps({"task": "think", "background": True})
    job = Result(gateway.cli("call", "delegate_to_slave", task).stdout, False).job
    report = ("call", "job_result", json.dumps({"job_id": job, "wait_seconds": 0}))
    until(lambda: re.search(r"[1-9]\d* token", gateway.cli(*report).stdout))
    starting = threading.Thread(target=gateway.start)
    starting.start()
    until(lambda: "making way" in (gateway.state / "gateway.log").read_text())
    assert not model.hung_up.wait(0.5) and "listening" not in gateway.log
    release.set()
    starting.join()
    assert "Slow but sure." in gateway.ok("job_result", job_id=job)
    assert len(model.requests) == 1


def test_second_serve_is_refused(gateway):
    second = gateway.start().cli("serve")
    assert second.returncode == 1 and "already running" in second.stderr


def test_another_configuration_is_refused(gateway):
    other, alias = gateway.folder / "other.json", gateway.folder / "alias.json"
    other.write_text(gateway.config_file.read_text())
    alias.symlink_to(gateway.config_file)
    with Stdio(gateway) as client:
        client.ask(PING)
        for command in (["call", "ls"], ["stdio"], ["serve"]):
            refused = gateway.cli(*command, "--config", other, input="")
            assert refused.returncode == 1 and str(gateway.config_file) in refused.stderr
        assert gateway.cli("call", "ls", "--config", alias).returncode == 0


def test_a_gateway_that_cannot_start_tells_its_joiner_why(gateway):
    (gateway.state / "gateway.sock").mkdir(parents=True)
    failed = gateway.cli("call", "ls")
    assert failed.returncode == 1 and "cannot listen on" in failed.stderr


def test_reload(gateway):
    def offered():
        over_http = gateway.rpc("tools/list")["result"]
        assert client.ask(request(1, "tools/list"))["result"] == over_http
        return [tool["name"] for tool in over_http["tools"]]

    with Stdio(gateway.start()) as client:
        for tools in (["cat"], ["ls"], ["edit"], ["grep"], ["cat"]):
            gateway.configure(endpoints={"default": {"tools": tools}})
            assert offered() == tools
        gateway.put("a.txt", "an open sesame")
        gateway.set_secrets(WORD="open sesame")
        assert gateway.ok("cat", path="a.txt") == "an [masked:WORD]"
        moved = gateway.config | {"state_dir": str(gateway.root), "endpoints": {}}
        for text, reason in (('{"roots": [', "invalid JSON"), (json.dumps(moved), "a restart")):
            gateway.config_file.write_text(text)
            assert offered() == offered() == ["cat"]
            assert gateway.log.count(reason) == 1
