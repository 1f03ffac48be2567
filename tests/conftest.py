import shutil
import tempfile
from pathlib import Path

import pytest

from support.gateway import Gateway
from support.model import Model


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
