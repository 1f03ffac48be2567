import pytest

from scripts.localsite import wordpress as localsite
from support.wordpress import Master, Person


@pytest.fixture(scope="session")
def wordpress():
    """One real site for all tests, each of which makes the content that it needs."""
    with localsite.serve() as site:
        yield site


@pytest.fixture
def person(wordpress):
    return Person(wordpress)


@pytest.fixture
def master(gateway, wordpress):
    return Master(gateway, wordpress)


@pytest.fixture
def plugin(wordpress):
    """Takes PHP statements, which the site runs as a plugin until the test ends."""
    file = wordpress.folder / "wp-content/mu-plugins/test.php"
    file.parent.mkdir(exist_ok=True)
    yield lambda code, start="": file.write_text(f"{start}<?php {code}")
    file.unlink(missing_ok=True)
