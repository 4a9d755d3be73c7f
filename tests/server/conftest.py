import pytest

from server.running import serve
from support import minio


@pytest.fixture
def server(serac):
    """A server on the default catalog, which has the namespace db."""
    with serve(serac) as running:
        running.create_namespace("db")
        yield running


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with minio.minio(tmp_path_factory.mktemp("minio")) as running:
        yield running
