"""Each rewrite, run by serac and by Spark on tables with the same history."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import local_path
from support.delete_files import COMMIT_DELETES, delete_file, field
from support.rows import assert_same_rows, tuples
from table.load.samples import properties

ALL = "options => map('rewrite-all', 'true')"


def build(serac, table, version, upgrade=False):
    settings = {"format-version": version, "write.delete.mode": "merge-on-read"}
    for turn in range(5):
        ids = range(turn * 20, turn * 20 + 20)
        rows = pa.table({"id": ids, "p": [i % 2 for i in ids], "name": [f"n{i * 7 % 13}" for i in ids]})
        serac.load(table, rows, "--partition-by", "p", *properties(settings))
    serac.sql("; ".join(f"DELETE FROM {table} WHERE id IN ({i}, {i + 21})" for i in range(6)))
    if upgrade:
        serac.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")


@pytest.mark.parametrize(
    ("version", "upgrade", "call"),
    [
        (2, False, "rewrite_data_files('{}', where => 'p = 1')"),
        (3, False, "rewrite_data_files('{}', 'sort', 'name DESC NULLS LAST, id')"),
        (2, False, f"rewrite_data_files('{{}}', 'sort', 'zorder(id, name)', {ALL})"),
        (2, False, f"rewrite_position_delete_files('{{}}', {ALL})"),
        (2, True, f"rewrite_position_delete_files('{{}}', {ALL})"),
    ],
)
def test_both_engines_leave_the_same_rows_and_snapshots(serac, spark, version, upgrade, call):
    for table in ("db.ours", "db.theirs"):
        build(serac, table, version, upgrade)
    before = serac.scan("db.ours")
    ours = serac.sql(f"CALL system.{call.format('db.ours')}")
    theirs = spark.sql(f"CALL system.{call.format('db.theirs')}")
    assert ours.schema.names == theirs.schema.names and ours.schema.types == theirs.schema.types
    assert tuples(ours)[0][:2] == tuples(theirs)[0][:2] and ours[0][0].as_py() > 0
    assert len(serac.metadata("db.ours")["snapshots"]) == len(serac.metadata("db.theirs")["snapshots"])
    assert_same_rows(spark.scan("db.ours"), before)
    assert_same_rows(serac.scan("db.theirs"), before)


def add_equality_deletes(serac, spark, ids, partition):
    rows = pa.table({"id": ids}, pa.schema([field("id", pa.int64(), 1)]))
    file = delete_file(serac.folder / f"deletes-{ids[0]}.parquet", rows, (1,), f"p={partition}")
    spark.python(COMMIT_DELETES, name="db.t", files=[file])


def delete_contents(serac):
    return sorted(serac.sql("SELECT content FROM db.t.delete_files")["content"].to_pylist())


@pytest.mark.parametrize("version", [2, 3])
def test_equality_deletes_become_positions(serac, spark, pyiceberg, version):
    build(serac, "db.t", version)
    add_equality_deletes(serac, spark, [6, 8, 90, 91], 0)
    add_equality_deletes(serac, spark, [999], 1)
    serac.load("db.t", pa.table({"id": [90], "p": [0], "name": ["again"]}))
    before, files = serac.scan("db.t"), serac.plan("db.t")["file_path"]
    assert before.num_rows == 100 - 12 - 3 + 1
    assert tuples(serac.sql("CALL system.convert_equality_deletes('db.t')"))[0][0] == 2
    assert set(delete_contents(serac)) == {1} and serac.plan("db.t")["file_path"] == files
    assert_same_rows(spark.scan("db.t"), before)
    assert_same_rows(pyiceberg.load_table("db.t").scan().to_arrow(), before)


def test_dangling_deletes_go_when_asked_and_live_ones_stay(serac, spark):
    build(serac, "db.t", 2)
    add_equality_deletes(serac, spark, [90], 0)
    add_equality_deletes(serac, spark, [91], 1)
    before = serac.scan("db.t")
    serac.sql(
        "CALL system.rewrite_data_files('db.t', where => 'p = 0', options => map('remove-dangling-deletes', 'true'))"
    )
    assert delete_contents(serac).count(2) == 1
    assert_same_rows(serac.scan("db.t"), before)


@pytest.mark.sanitize
def test_position_deletes_merge_by_partition_sorted_and_with_whole_path_bounds(serac, pyiceberg):
    build(serac, "db.t", 2)
    before = serac.scan("db.t")
    serac.sql("ALTER TABLE db.t SET TBLPROPERTIES ('write.delete.granularity' = 'partition')")
    call = f"CALL system.rewrite_position_delete_files('db.t', {ALL}, where => 'p = 0 AND id < 5')"
    assert tuples(serac.sql(call))[0][1] == 1
    scan = pyiceberg.load_table("db.t").scan()
    (merged,) = {file for task in scan.filter("p = 0").plan_files() for file in task.delete_files}
    rows = tuples(pq.ParquetFile(local_path(merged.file_path)).read())
    assert rows == sorted(rows) and len(rows) == 6 and rows[0][0] != rows[-1][0]
    assert merged.upper_bounds[2147483546].decode() == rows[-1][0]
    assert_same_rows(scan.to_arrow(), before)
