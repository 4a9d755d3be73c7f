"""Work that keeps many threads busy at once, for the build with ThreadSanitizer, whose findings fail the command."""

import json
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from server.running import Client, serve, set_property, table_path
from support.command import Serac
from table.maintenance.histories import EXPIRE_ALL, REMOVE_ORPHANS, delete_by_equality, ids

pytestmark = pytest.mark.races

ROWS = 40_000
CLIENTS = 6


@pytest.fixture
def serac(tmp_path):
    return Serac(tmp_path, "--threads", 4)


@pytest.fixture
def source(serac):
    numbers = pa.arange(0, ROWS)
    rows = pa.table({"id": numbers, "part": pc.bit_wise_and(numbers, 3), "name": numbers.cast(pa.string())})
    return serac.parquet("rows.parquet", rows, row_group_size=ROWS // 8)


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_partitioned_writes_and_scans(serac, source, file_format):
    serac.load("db.t", source, "--partition-by", "part", "--property", f"write.format.default={file_format}")
    serac.load("db.t", serac.scan("db.t", "--where", "id < 100"))
    assert ids(serac) == sorted([*range(ROWS), *range(100)])
    assert len(serac.scan("db.t", "--where", "name LIKE '7%'", "--limit", 50)) == 50


@pytest.mark.parametrize("version", [2, 3])
def test_deletes_compaction_and_clean_up(serac, source, version):
    layout = [
        f"format-version={version}",
        "write.delete.mode=merge-on-read",
        "write.parquet.row-group-size-bytes=20000",
    ]
    serac.load("db.t", source, "--partition-by", "part", *(f"--property={pair}" for pair in layout))
    if version == 2:
        delete_by_equality(serac, "id", 5)
    serac.sql("DELETE FROM db.t WHERE id < 10")
    changes = "\n".join(json.dumps({"id": number, "part": number % 4, "name": "new"}) for number in range(10, 20))
    serac.run("ingest", "db.t", "--key", "id,part", stdin=changes)
    assert ids(serac) == list(range(10, ROWS))
    serac.run("check", "db.t", "--deep")
    serac.sql(f"""CALL system.convert_equality_deletes('db.t'); CALL system.compute_table_stats('db.t');
        CALL system.rewrite_data_files('db.t', 'sort', 'name', map('rewrite-all', 'true'));
        CALL system.rewrite_manifests('db.t'); {EXPIRE_ALL}; {REMOVE_ORPHANS}""")
    assert ids(serac) == list(range(10, ROWS))


def test_the_server_under_many_clients(serac, soak):
    turns = 5 * soak
    with serve(serac) as server:
        server.create_namespace("db")
        serac.load("db.shared", pa.table({"id": [1, 2]}), "--partition-by", "id")
        shared = table_path("db.shared")

        def work(number):
            client = Client(server.url)
            for turn in range(turns):
                own = f"db.t{number}_{turn}"
                client.create_table(own)
                client.call("POST", shared, set_property(f"k{number}_{turn}", "v"))
                assert len(client.call("POST", shared + "/plan", {})["file-scan-tasks"]) == 2
                for path in (shared, table_path(own), "/v1/namespaces/db/tables", "/v1/config", "/metrics"):
                    assert client.send("GET", path).ok
                client.call("DELETE", table_path(own))

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(work, range(CLIENTS)))
        properties = server.call("GET", shared)["metadata"]["properties"]
        assert sum(key.startswith("k") for key in properties) == CLIENTS * turns
