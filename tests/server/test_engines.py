"""Trino, Flink and a Spark cluster each write a table through the server, and read one that serac changed."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest
import requests

from server.running import wait_for
from support import rest_kit, tools
from support.rows import assert_same_rows
from support.services import free_port, service

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]

QUICK_JVM = "-XX:TieredStopAtLevel=1"
OPENED_TO_KRYO = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "nio", "util")]


@pytest.fixture
def trino(server, tmp_path):
    """Runs a statement, and gives its rows."""
    environment = tools.conda("trino", "trino-server=434")
    home = next(environment.glob("**/plugin/iceberg")).parent.parent
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    (tmp_path / "etc/catalog").mkdir(parents=True)
    (tmp_path / "etc/catalog/lake.properties").write_text(
        f"connector.name=iceberg\niceberg.catalog.type=rest\niceberg.rest-catalog.uri={server.url}\n"
    )
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    # Trino gives a partitioned write one bucket for each node that has the catalog. With static catalogs it learns which
    # those are from a poll every five seconds, and a statement before the first fails with "Invalid bucketCount: 0".
    # With dynamic catalogs every node has them all.
    (tmp_path / "etc/config.properties").write_text(
        f"http-server.http.port={port}\ndiscovery.uri={url}\nnode.environment=test\n"
        "node.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\ncatalog.management=dynamic\n"
    )

    def run(statement):
        reply = requests.post(f"{url}/v1/statement", statement, headers={"X-Trino-User": "test"}, timeout=300).json()
        rows = []
        while "nextUri" in reply:
            reply = requests.get(reply["nextUri"], timeout=300).json()
            rows += map(tuple, reply.get("data", []))
        assert "error" not in reply, reply["error"]["message"]
        return rows

    command = ["java", QUICK_JVM, "-Xmx2g", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
    command += ["-cp", home / "lib/*", "io.trino.server.TrinoServer"]
    log = tmp_path / "trino.log"
    with service(command, port, log, timeout=600, cwd=tmp_path) as process:
        wait_for(lambda: "SERVER STARTED" in log.read_text() or process.poll() is not None, 600)
        assert process.poll() is None, log.read_text()[-4000:]
        yield run


def test_trino(serac, trino):
    trino(
        "CREATE TABLE lake.db.t WITH (partitioning = ARRAY['bucket(id, 2)']) AS SELECT * FROM UNNEST(sequence(1, 4)) t(id)"
    )
    trino("DELETE FROM lake.db.t WHERE id = 2")
    assert_same_rows(serac.scan("db.t"), [(1,), (3,), (4,)])
    serac.sql("INSERT INTO db.t VALUES (9); DELETE FROM db.t WHERE id = 3")
    assert sorted(trino("SELECT * FROM lake.db.t")) == [(1,), (4,), (9,)]


def test_trino_reads_the_sketches_of_compute_table_stats(serac, trino):
    def distinct_counts():
        return {row[0]: row[2] for row in trino("SHOW STATS FOR lake.db.t") if row[0]}

    serac.sql("CREATE TABLE db.t AS SELECT n AS id, 'name ' || n % 70 AS name FROM range(1000) AS numbers(n)")
    assert distinct_counts() == {"id": None, "name": None}
    serac.sql("CALL system.compute_table_stats('db.t')")
    assert distinct_counts() == {"id": 1000, "name": 70}
    # Trino unites the stored sketches with those of its own rows, so a known value counts once only if the hashes agree.
    trino("INSERT INTO lake.db.t VALUES (5, 'name 5'), (6, 'name 6'), (1000, 'new')")
    assert distinct_counts() == {"id": 1001, "name": 71}


def flink(server, *statements):
    parts = (
        "clients",
        "table-api-java-bridge",
        "table-planner-loader",
        "table-runtime",
        "connector-files",
        "connector-base",
    )
    jars = tools.maven(
        "flink",
        *(f"org.apache.flink:flink-{part}:2.1.0" for part in (*parts, "metrics-dropwizard")),
        "org.apache.iceberg:iceberg-flink-runtime-2.1:1.12.0",
    )
    catalog = f"CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '{server.url}')"
    command = [
        "java",
        QUICK_JVM,
        *OPENED_TO_KRYO,
        f"-Djava.io.tmpdir={server.serac.folder}",
    ]
    command += [
        "-cp",
        ":".join(map(str, [jars / "*", *rest_kit.hadoop_jars()])),
        Path(__file__).with_name("FlinkSql.java"),
    ]
    result = subprocess.run([*command, catalog, *statements], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
    return sorted(line.removeprefix("row ") for line in result.stdout.splitlines() if line.startswith("row "))


def test_flink_streams_upserts(serac, server):
    serac.load("db.changes", pa.table({"id": [1, 2, 1, 3], "amount": [10, 20, 5, 30]}))
    serac.sql("DELETE FROM db.changes WHERE id = 3")
    read = flink(
        server,
        "CREATE TABLE lake.db.totals (id BIGINT, amount BIGINT, PRIMARY KEY (id) NOT ENFORCED) "
        "WITH ('write.upsert.enabled' = 'true')",
        "INSERT INTO lake.db.totals SELECT id, sum(amount) FROM lake.db.changes GROUP BY id",
        "INSERT INTO lake.db.totals VALUES (2, 21)",
        "SELECT * FROM lake.db.changes",
    )
    assert read == ["+I[1, 10]", "+I[1, 5]", "+I[2, 20]"]
    assert int(serac.metadata("db.totals")["snapshots"][-1]["summary"]["total-equality-deletes"]) > 0
    assert_same_rows(serac.scan("db.totals"), [(1, 15), (2, 21)])


def test_spark_streams_on_separate_executors(serac, server, tmp_path):
    serac.load("db.source", pa.table({"id": [1, 2]}))
    serac.load("db.source", pa.table({"id": [3]}))
    program = """
        import sys
        from support.spark import catalog_settings
        from support.spark_server import start_spark
        from support.tools import DEPS

        settings = catalog_settings({"type": "rest", "uri": sys.argv[1]})
        settings["spark.master"] = "local-cluster[2, 1, 1024]"
        settings["spark.executor.extraClassPath"] = f"{DEPS}/maven/spark/*"
        spark = start_spark(sys.argv[2], settings)
        spark.sql("CREATE TABLE db.sink (id BIGINT)")
        stream = spark.readStream.table("db.source").writeStream.format("iceberg").trigger(availableNow=True)
        stream.option("checkpointLocation", sys.argv[2] + "/checkpoint").toTable("db.sink").awaitTermination()
        assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() > 1
    """
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent), "SPARK_SCALA_VERSION": "2.13"}
    command = [sys.executable, "-c", textwrap.dedent(program), server.url, tmp_path]
    result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
    assert_same_rows(serac.scan("db.sink"), [(1,), (2,), (3,)])
