"""Finding a server on the usual ports. Each scene runs in a network namespace of its own."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support.gateway import Gateway
from support.model import Model, says

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
UNSHARE = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)


def serve(port):
    return Model(port).play(then=says(f"Port {port}."))


def prefers_a_loaded_model(gateway):
    assert "no model server was found" in gateway.cli("doctor").stdout
    idle, _ = serve(1234), serve(11434)
    idle.routes["/api/v1/models"] = {"models": [{"key": "idle", "loaded_instances": []}]}
    serve(8080).routes.clear()
    assert "Port 11434." in gateway.delegate().text


def shuns_another_users_port(gateway):
    stranger = serve(1234)
    os.fchown(stranger.server.fileno(), 4242, -1)
    assert "port 1234 belongs to another user" in gateway.cli("doctor").stdout
    os.fchown(serve(9931).server.fileno(), 998, -1)
    assert "Port 9931." in gateway.delegate().text
    assert not stranger.requests


def gives_its_slot_to_no_job_without_a_model(gateway):
    Model(8080).play(then=says("```\nnew\n```"))
    file = gateway.put("a.txt", "old\n")
    gateway.ok("shell", endpoint="operator", command="sleep 600", wait_seconds=0)
    assert gateway.delegate(wait_seconds=60).state == "done"
    assert gateway.delegate(each=["*.txt"], wait_seconds=60).state == "done"
    assert file.read_text() == "new\n"


@pytest.mark.parametrize(
    "scene",
    [prefers_a_loaded_model, shuns_another_users_port, gives_its_slot_to_no_job_without_a_model],
)
def test_discovery(gateway, scene):
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not available")
    if scene is shuns_another_users_port and os.geteuid() != 0:
        pytest.skip("only root can give a socket to another user")
    command = [*UNSHARE, sys.executable, __file__, scene.__name__, gateway.folder / "inner"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    assert not any(
        line.split()[3] == "0A" for line in Path("/proc/net/tcp").read_text().splitlines()
    )
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
    installation = Gateway(Path(sys.argv[2]), None).configure(backends=None)
    try:
        globals()[sys.argv[1]](installation.start())
    finally:
        installation.stop()
