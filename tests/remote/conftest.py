"""The stores and catalogs, each as the properties that reach a fresh part of it."""

import json
import uuid
from contextlib import ExitStack

import pytest

from remote import gcs_mock
from server.running import serve
from support import azurite, glue, hadoop, java_rest, minio, postgres, web
from support.command import Serac


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with minio.minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with glue.moto(tmp_path_factory.mktemp("moto")) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def azure(tmp_path_factory):
    with azurite.azurite(tmp_path_factory.mktemp("azurite")) as properties:
        yield properties


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    with hadoop.hdfs(tmp_path_factory.mktemp("hdfs")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def metastore(tmp_path_factory):
    with hadoop.hive_metastore(tmp_path_factory.mktemp("hive")) as uri:
        yield uri


@pytest.fixture
def configure(serac):
    """Makes a catalog the default one, in the file that serac reads. JSON is YAML."""

    def write(*parts):
        properties = {key: value for part in parts for key, value in part.items()}
        (serac.folder / ".serac.yaml").write_text(json.dumps({"catalog": {"default": properties}}))

    return write


# ---- Stores: a warehouse, and what reaches it.


@pytest.fixture
def s3_store(s3):
    return {"warehouse": f"s3://{minio.BUCKET}/{uuid.uuid4()}"} | s3.properties


@pytest.fixture
def azure_store(azure):
    return {"warehouse": f"abfss://{azurite.CONTAINER}@{azurite.ACCOUNT}.dfs.core.windows.net/{uuid.uuid4()}"} | azure


@pytest.fixture
def gcs_store():
    with web.serving(gcs_mock.Gcs()) as url:
        yield {"warehouse": "gs://lake/warehouse", "gcs.service.host": url, "gcs.oauth2.token": gcs_mock.TOKEN}


@pytest.fixture
def hdfs_store(hdfs):
    return {"warehouse": f"{hdfs[0]}/{uuid.uuid4()}"} | hdfs[1]


# ---- Catalogs, with their tables on local disk.


@pytest.fixture
def local(serac):
    return {"warehouse": f"file://{serac.warehouse}"}


@pytest.fixture
def filesystem_catalog(local):
    return local | {"type": "hadoop"}


@pytest.fixture
def postgres_catalog(postgres_server, local):
    return local | {"uri": postgres_server.uri(postgres_server.new_database())}


@pytest.fixture
def glue_catalog(moto, local):
    web.forward(moto, web.Request("POST", "/moto-api/reset", {}, b""))
    return local | glue.glue_properties(moto)


@pytest.fixture
def hive_catalog(metastore, local):
    return local | {"type": "hive", "uri": metastore}


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts `serac serve` in a folder of its own, and gives its URL."""
    with ExitStack() as servers:
        yield lambda *options: servers.enter_context(serve(Serac(tmp_path_factory.mktemp("server")), *options)).url


@pytest.fixture
def rest_catalog(start_server):
    return {"type": "rest", "uri": start_server()}


@pytest.fixture(scope="session")
def java_rest_catalog(tmp_path_factory):
    with java_rest.java_rest_catalog(tmp_path_factory.mktemp("java-rest")) as uri:
        yield {"type": "rest", "uri": uri, "view-endpoints-supported": "true", "rest-page-size": "1"}
