import pytest

from scripts.localsite import wordpress as localsite


@pytest.fixture(scope="session")
def wordpress():
    """One real site for all tests, each of which makes the content that it needs."""
    with localsite.serve() as site:
        yield site
