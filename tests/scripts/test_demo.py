"""The demo and its downloads, against servers of the test's own."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from scripts.localmodel import cache, models, server
from support.gateway import BUILD, PROJECT

WEIGHTS = bytes(range(256)) * 40


class Hub(BaseHTTPRequestHandler):
    """Has only the repository 'open', and breaks off any download that starts at the beginning."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        if not self.path.startswith("/open/"):
            return self.send_error(403)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}")
        self.send_header("Content-Length", len(WEIGHTS) - start)
        self.end_headers()
        self.wfile.write(WEIGHTS[start:] if start else WEIGHTS[:1000])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(models, "HUB", f"http://127.0.0.1:{listener.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        listener.shutdown()


def test_first_model_to_be_had_is_announced_resumed_and_then_cached(hub, capsys):
    closed, available = models.Model("closed", "a.gguf", 2.5, 1), models.Model("open", "b", 1.5, 1)
    with pytest.raises(cache.SetupError, match="no model could be downloaded"):
        models.obtain([closed])
    with pytest.raises(cache.SetupError, match="again to resume"):
        models.obtain([closed, available])
    assert not available.path.exists()
    assert models.obtain([closed, available]).path.read_bytes() == WEIGHTS
    assert "Downloading open (1.5 GB)" in capsys.readouterr().out
    assert models.obtain([closed, available]) == available
    assert capsys.readouterr().out == ""


def test_only_the_pinned_archive_is_unpacked(tmp_path):
    (tmp_path / "package-1.0").mkdir()
    (tmp_path / "package-1.0/README").write_text("hello")
    archive = Path(shutil.make_archive(tmp_path / "package", "gztar", tmp_path, "package-1.0"))
    with pytest.raises(cache.SetupError, match="not the file that was pinned"):
        cache.unpack(archive, "0" * 64, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    cache.unpack(archive, hashlib.sha256(archive.read_bytes()).hexdigest(), tmp_path / "out")
    assert (tmp_path / "out/README").read_text() == "hello"


def test_a_servers_processor_time_is_what_the_kernel_counts():
    itself = server.Server("", os.getpid())
    before = sum(os.times()[:2])
    assert before - 0.001 <= itself.processor_seconds() <= sum(os.times()[:2]) + 0.001


# Stands in for llama-server: serves the scripted model on the port that it is given.
FAKE_SERVER = f"""#!{sys.executable}
import os, signal, sys
sys.path.insert(0, {str(PROJECT / "tests")!r})
from support.model import Model, calls, says
open(os.environ["PID_FILE"], "w").write(str(os.getpid()))
model = Model(int(sys.argv[sys.argv.index("--port") + 1]))
model.play(calls("edit", path="cart.py", old=") + q", new=os.environ["CURE"]), then=says("Fixed."))
model.routes["/health"] = {{}}
signal.pause()
"""


@pytest.mark.parametrize("cure, state, status", [("*", "done", 0), ("-", "failed", 1)])
def test_demo_reports_what_happened_and_stops_its_server(tmp_path, cure, state, status):
    (tmp_path / "llama-server").write_text(FAKE_SERVER)
    (tmp_path / "llama-server").chmod(0o755)
    (tmp_path / ".cache/geselle/models").mkdir(parents=True)
    (tmp_path / ".cache/geselle/models" / models.MODELS["qwen3-1.7b"].file).touch()
    env = {"HOME": tmp_path, "PATH": f"{tmp_path}:{os.environ['PATH']}", "GESELLE_BUILD": BUILD}
    env |= {"PID_FILE": tmp_path / "pid", "CURE": f") {cure} q"}
    command = [PROJECT / "scripts/demo", "--model", "qwen3-1.7b"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert f": {state}" in done.stdout
    changed = done.stdout.partition("What has changed:")[2]
    assert ("+        cents += price_of(article) * quantity" in changed) == (status == 0)
    assert json.dumps("delegate") in done.stdout
    assert not os.path.exists(f"/proc/{(tmp_path / 'pid').read_text()}")
    assert not (tmp_path / ".local").exists()
