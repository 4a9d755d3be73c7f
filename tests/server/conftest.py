import pytest

from server.running import serve


@pytest.fixture
def server(serac):
    """A server on the default catalog, which has the namespace db."""
    with serve(serac) as running:
        running.create_namespace("db")
        yield running
