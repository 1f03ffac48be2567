import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.gateway import BINARY, Gateway
from support.model import Model

AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


def pytest_collection_modifyitems(items):
    if "--overlay" in subprocess.check_output(["bwrap", "--help"], text=True):
        return
    for item in items:
        if hasattr(item, "callspec") and "overlay" in item.callspec.params.values():
            item.add_marker(pytest.mark.skip(reason="an overlay needs bubblewrap 0.11"))


@pytest.fixture
def model():
    server = Model()
    yield server
    server.stop()


@pytest.fixture
def gateway(model):
    """An installation whose gateway starts with the first request, so configure it before."""
    # pytest's own temporary paths are too long for a Unix socket.
    folder = Path(tempfile.mkdtemp(prefix="geselle-")).resolve()
    installation = Gateway(folder, model.url)
    try:
        yield installation
        installation.stop()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(params=["ourselves", "an ordinary user"])
def owner(request, gateway, monkeypatch):
    """Runs a line in the root as the user to whom the gateway and the project belong."""
    become = ""
    if request.param != "ourselves":
        if os.geteuid() != 0:
            pytest.skip("only root can become another user")
        become = f"{AS_NOBODY} env HOME={gateway.home}"
        program, starter = shutil.copy(BINARY, gateway.folder), gateway.folder / "start"
        starter.write_text(f'#!/bin/sh\nexec {become} {program} "$@"\n')
        starter.chmod(0o755)
        subprocess.run(["chown", "-R", "65534:65534", gateway.folder], check=True)
        for module in ["gateway", "shell"]:
            monkeypatch.setattr(f"support.{module}.BINARY", starter)
    return lambda line: subprocess.check_output(
        [*shlex.split(become), "bash", "-ec", line], cwd=gateway.root, text=True
    )
