import pytest

from replicate.source import LOGICAL, Source
from support.postgres import postgres


@pytest.fixture(scope="session")
def logical_server():
    with postgres(**LOGICAL) as server:
        yield server


@pytest.fixture
def source(logical_server):
    return Source(logical_server)


@pytest.fixture
def replicate(serac, source):
    """Brings the mirrors in the namespace `db` up to date, and gives what serac reported."""

    def run(*options, status=0, uri=source.uri):
        return serac.run("replicate", uri, "--into", "db", "--stop-at-end", *options, status=status).stderr

    return run
