"""The stores and catalogs, each as the properties that reach a fresh part of it."""

import json
import uuid

import pytest

from remote import gcs_mock
from support import azurite, glue, hadoop, minio, postgres, web
from support.services import free_port, service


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
    return local | {"uri": metastore}


@pytest.fixture
def rest_catalog(serac, tmp_path_factory):
    """serac's own server."""
    port = free_port()
    folder = tmp_path_factory.mktemp("server")
    command = serac.command("serve", "--listen", f"127.0.0.1:{port}")
    with service(command, port, folder / "log", cwd=folder, env=serac.environment | {"HOME": str(folder)}):
        yield {"uri": f"http://127.0.0.1:{port}"}
