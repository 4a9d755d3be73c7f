"""Tables whose rows Spark and Java Iceberg deleted read as they do in Spark."""

import itertools

import pyarrow as pa
import pytest

from support.delete_files import COMMIT_DELETES, POSITIONS, delete_file, field
from support.rows import assert_same_rows, tuples


def create(spark, version, columns, partitioning=""):
    modes = ", ".join(f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update", "merge"))
    spark.sql(
        "CREATE NAMESPACE db",
        f"CREATE TABLE db.t ({columns}) {partitioning} TBLPROPERTIES ('format-version' = {version}, {modes})",
    )


@pytest.fixture
def commit_deletes(spark, tmp_path):
    numbers = itertools.count()

    def commit(rows, *arguments, **options):
        file = delete_file(tmp_path / f"deletes-{next(numbers)}.parquet", rows, *arguments, **options)
        spark.python(COMMIT_DELETES, name="db.t", files=[file])

    return commit


def assert_reads_as_spark(serac, spark, columns="*", where="true"):
    expected = spark.sql(f"SELECT {columns} FROM db.t WHERE {where}")
    assert len(expected) > 0
    assert_same_rows(serac.scan("db.t", "--select", columns, "--where", where), expected)


@pytest.mark.parametrize("version", [2, 3])
def test_position_deletes_and_deletion_vectors(serac, spark, version):
    create(spark, version, "id long, part int, note string", "PARTITIONED BY (part)")
    spark.sql(
        "ALTER TABLE db.t SET TBLPROPERTIES ('write.parquet.row-group-size-bytes' = 9000, "
        "'write.parquet.page-row-limit' = 500, 'write.delete.granularity' = 'partition')",
        "INSERT INTO db.t SELECT id, id % 2, 'note ' || id FROM range(20000)",
        "DELETE FROM db.t WHERE id % 7 = 0 OR id BETWEEN 100 AND 9000",
        "UPDATE db.t SET note = 'changed' WHERE id % 1000 = 1",
    )
    lineage = ", _row_id, _last_updated_sequence_number" if version == 3 else ""
    assert_reads_as_spark(serac, spark, "id, note, _file, _pos, _spec_id, _partition" + lineage)
    assert_reads_as_spark(serac, spark, "id, _pos, _deleted", "id BETWEEN 15000 AND 15100")
    assert len(serac.scan("db.t", "--where", "id >= 100", "--limit", 50)) == 50
    assert_same_rows(serac.sql("SELECT * FROM db.t.position_deletes"), spark.scan("db.t.position_deletes"))


def test_a_position_delete_file_may_cover_several_data_files_and_overlap_another(serac, spark, commit_deletes):
    create(spark, 2, "id long")
    spark.sql(*(f"INSERT INTO db.t SELECT id FROM range({start}, {start + 5}, 1, 1)" for start in (0, 10)))
    first, second = sorted(serac.plan("db.t")["file_path"].to_pylist())
    commit_deletes(pa.table([[first, first, second, second + "x"], [0, 4, 1, 2]], POSITIONS))
    commit_deletes(pa.table([[first, second], [4, 99]], POSITIONS))
    assert len(serac.scan("db.t")) == 7
    assert_reads_as_spark(serac, spark)


def test_equality_deletes_match_nulls_nested_keys_and_only_older_rows(serac, spark, commit_deletes):
    create(spark, 2, "id int, tag string, at struct<x: double, y: long>")
    insert = (
        "INSERT INTO db.t VALUES (1, 'a', named_struct('x', 1D, 'y', 1)), (2, NULL, named_struct('x', 2D, 'y', 2)), "
        "(2, '', named_struct('x', 3D, 'y', 3)), (NULL, 'a', named_struct('x', 4D, 'y', 4)), (0, 'z', NULL), "
        "(5, 'e', named_struct('x', 5D, 'y', 5))"
    )
    id, tag = field("id", pa.int32(), 1), field("tag", pa.string(), 2)
    spark.sql(insert)
    commit_deletes(pa.table([[2, 1], [None, "b"]], pa.schema([id, tag])), (1, 2))
    commit_deletes(pa.table([[None]], pa.schema([id])), (1,))
    spark.sql(insert)
    commit_deletes(pa.table([[1], ["not a key"]], pa.schema([id, tag])), (1,))
    assert len(serac.scan("db.t")) == 8
    assert_reads_as_spark(serac, spark)
    commit_deletes(pa.table([[{"y": 5}]], pa.schema([field("at", pa.struct([field("y", pa.int64(), 5)]), 3)])), (5,))
    expected = [(0,), (0,), (2,), (2,), (2,), (None,)]
    assert_same_rows(serac.scan("db.t", "--select", "id"), expected)

    # Keys go on deleting after they were widened or dropped.
    spark.sql("ALTER TABLE db.t ALTER COLUMN id TYPE long", "ALTER TABLE db.t DROP COLUMNS (tag, at)")
    assert_same_rows(serac.scan("db.t"), expected)


def test_an_equality_delete_reaches_its_own_partition_or_without_a_spec_all(serac, spark, commit_deletes):
    create(spark, 2, "id long, part string")
    rows = "VALUES (1, 'a'), (2, 'a'), (1, 'b'), (2, 'b'), (3, 'b')"
    spark.sql(f"INSERT INTO db.t {rows}", "ALTER TABLE db.t ADD PARTITION FIELD part", f"INSERT INTO db.t {rows}")
    keys = pa.schema([field("id", pa.int64(), 1)])
    commit_deletes(pa.table([[1]], keys), (1,), partition="part=a")
    commit_deletes(pa.table([[3]], keys), (1,), partition="part=b")
    commit_deletes(pa.table([[2]], keys), (1,), spec_id=0)
    rows = sorted(tuples(serac.scan("db.t", "--select", "_spec_id, id, part")))
    assert rows == [(0, 1, "a"), (0, 1, "b"), (0, 3, "b"), (1, 1, "b")]
    assert_reads_as_spark(serac, spark, "id, _partition")


def test_equality_deletes_past_the_memory_budget_are_joined_through_a_spill_file(serac, spark, commit_deletes):
    def insert(start, end):
        serac.sql(f"INSERT INTO db.t SELECT id, nullif(concat('k', id % 7), 'k0') FROM range({start}, {end})")

    create(spark, 2, "id long, tag string")
    insert(0, 30_000)
    ids = range(0, 60_000, 2)
    schema = pa.schema([field("id", pa.int64(), 1), field("tag", pa.string(), 2)])
    commit_deletes(pa.table([ids, [f"k{id % 7}" if id % 7 else None for id in ids]], schema), (1, 2))
    insert(20_000, 50_000)
    commit_deletes(pa.table([[25_001, 40_000, 7], ["k4", "other", None]], schema), (1, 2))
    commit_deletes(pa.table([range(0, 90_000, 3)], pa.schema([schema[0]])), (1,))
    left = [id for id in [*range(1, 30_000, 2), *range(20_000, 50_000)] if id % 3 and id not in (25_001, 7)]
    for memory in ("1MB", "1GB"):
        assert sorted(serac.scan("db.t", "--memory", memory)["id"].to_pylist()) == sorted(left)
