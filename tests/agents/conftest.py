import pytest

from support.agent import Agent


@pytest.fixture
def agent(gateway):
    return Agent(gateway)
