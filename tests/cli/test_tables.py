"""load, scan, plan and describe."""

import datetime

import pyarrow as pa
import pytest

from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize

DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(90)]
ORDERS = pa.table({"id": range(90), "shipped": DAYS, "region": ["EU", "US", None] * 30})


@pytest.fixture
def orders(serac):
    serac.load("db.orders", serac.parquet("orders.parquet", ORDERS), "--partition-by", "month(shipped)")
    return "db.orders"


def test_load_creates_the_table_and_commits_all_files_as_one_snapshot(serac):
    files = [serac.parquet(f"{start}.parquet", ORDERS.slice(start, 30)) for start in (0, 30, 60)]
    result = serac.run("load", "db.orders", *files)
    assert result.stdout == ""
    assert "Created db.orders." in result.stderr and "Loaded 90 rows" in result.stderr
    metadata = serac.metadata("db.orders")
    assert (metadata["format-version"], len(metadata["snapshots"])) == (2, 1)
    assert metadata["location"].endswith(f"{serac.warehouse}/db/orders")
    assert_same_rows(serac.scan("db.orders"), ORDERS)


def test_load_says_why_it_chose_version_3(serac):
    note = serac.load("t", pa.table({"seen": pa.array([1], pa.timestamp("ns"))})).stderr
    assert "format version 3" in note and "seen" in note


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_load_takes_arrow_as_it_is_commonly_saved(serac, writer, compression):
    rows = ORDERS.set_column(2, "region", ORDERS["region"].dictionary_encode())
    sink = pa.BufferOutputStream()
    with writer(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as stream:
        stream.write_table(rows, max_chunksize=40)
    serac.run("load", "t", stdin=bytes(sink.getvalue()))
    assert_same_rows(serac.scan("t"), ORDERS)


def test_overwrite_replaces_rows_and_the_past_stays_readable(serac, orders):
    first = serac.metadata(orders)["current-snapshot-id"]
    serac.load(orders, ORDERS.slice(0, 2), "--overwrite")
    assert_same_rows(serac.scan(orders), ORDERS.slice(0, 2))
    assert_same_rows(serac.scan(orders, "--as-of", first), ORDERS)


def test_evolve_adds_columns(serac, orders):
    serac.load(orders, pa.table({"note": ["new"], "id": [90]}), "--evolve")
    assert_same_rows(serac.scan(orders, "--where", "id >= 89", "--select", "id, note"), [(89, None), (90, "new")])


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("id < 2 OR id >= 89", [0, 1, 89]),
        ("id IN (3, 70) AND NOT region = 'US'", [3]),
        ("shipped BETWEEN '2024-01-31' AND DATE '2024-02-01'", [30, 31]),
        ("region IS NULL AND id <= 5", [2, 5]),
        ("region LIKE 'E%' AND id <> 0 AND id < 7", [3, 6]),
    ],
)
def test_where_takes_sql_predicates(serac, orders, where, ids):
    assert sorted(serac.scan(orders, "--where", where)["id"].to_pylist()) == ids


@pytest.mark.parametrize("limit", [0, 1, 45, 1000])
def test_limit_counts_matching_rows(serac, orders, limit):
    assert len(serac.scan(orders, "--where", "region IS NOT NULL", "--limit", limit)) == min(limit, 60)


def test_plan_lists_files_and_the_summary_says_what_was_pruned(serac, orders):
    where = "shipped >= '2024-02-01' AND id < 50"
    assert serac.plan(orders, "--where", where)["record_count"].to_pylist() == [29]
    summary = serac.run("scan", orders, "--where", where).stderr
    assert "Read 19 rows from 1 of 3 files" in summary
    assert "Pruned 1 file by partition, 1 file by statistics" in summary
    assert serac.run("scan", orders, "--quiet").stderr == ""


def test_a_copied_table_is_read_by_its_metadata_file(serac, orders):
    name = serac.metadata_location(orders).rpartition("/")[2]
    location = serac.metadata(orders)["location"]
    (serac.warehouse / "db/orders").rename(serac.folder / "copy")
    assert_same_rows(serac.scan(f"copy/metadata/{name}", "--relocate", f"{location}=copy"), ORDERS)


def test_describe_gives_schema_partitioning_and_size(serac, orders):
    facts = tuples(serac.rows("describe", orders))
    assert ("table", "partitioned by", "month(shipped)") in facts
    assert ("columns", "shipped", "date") in facts
    assert ("size", "records", "90") in facts
    page = serac.run("describe", orders, "--format", "table").stdout
    assert "month(shipped)" in page and str(serac.metadata(orders)["current-snapshot-id"]) in page
