"""add_files and snapshot, from folders of files in Hive's layout."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.rows import assert_same_rows, tuples

NOON = datetime.datetime(2024, 6, 1, 12)
CREATE = """
CREATE NAMESPACE db;
CREATE TABLE db.t (id LONG NOT NULL, seen TIMESTAMPTZ, point STRUCT<x: INT>, region STRING, day DATE)
PARTITIONED BY (day, region)
"""
DAY = datetime.date(2024, 1, 2)
EXPECTED = [
    (1, NOON, {"x": 5}, "a/b", DAY),
    (2, NOON, {"x": 6}, None, DAY),
    (3, NOON, {"x": 7}, "007", datetime.date(2024, 1, 3)),
]


def put(serac, path, rows, **options):
    (serac.folder / "in" / path).parent.mkdir(parents=True, exist_ok=True)
    return serac.parquet(f"in/{path}", rows, **options)


def fill_folder(serac):
    put(
        serac,
        "region=a%2Fb/day=2024-01-02/000000_0",
        pa.table(
            {
                "ID": pa.array([1], pa.int32()),
                "Seen": [NOON],
                "dropped": [0],
                "point": pa.array([{"X": 5}], pa.struct([("X", pa.int32())])),
            }
        ),
        use_deprecated_int96_timestamps=True,
    )
    for path, number, unit in [
        ("region=__HIVE_DEFAULT_PARTITION__/day=2024-01-02", 2, "ms"),
        ("region=007/day=2024-01-03", 3, "us"),
    ]:
        point = pa.array([{"x": number + 4}], pa.struct([("x", pa.int32())]))
        seen = pa.array([NOON], pa.timestamp(unit, "UTC"))
        put(serac, f"{path}/part.parquet", pa.table({"id": [number], "seen": seen, "point": point}))
    for ignored in ["_SUCCESS", "region=007/day=2024-01-03/.part.crc", "region=007/day=2024-01-03/empty"]:
        (serac.folder / "in" / ignored).touch()


def add_files(arguments=""):
    return f"CALL system.add_files(table => 'db.t', source_table => '`parquet`.`in`'{arguments})"


def test_every_engine_reads_added_files(serac, spark, pyiceberg):
    fill_folder(serac)
    serac.sql(CREATE)
    assert tuples(serac.sql(add_files())) == [(3, 3)]
    assert len(serac.metadata("db.t")["metadata-log"]) == 1
    assert not [path for path in serac.files() if path.suffix == ".parquet"]
    assert_same_rows(serac.scan("db.t"), EXPECTED)
    assert_same_rows(spark.scan("db.t"), EXPECTED)
    assert_same_rows(pyiceberg.load_table("db.t").scan("id > 1").to_arrow(), EXPECTED[1:])
    for where, file_count in [("id = 2", 1), ("region = 'a/b'", 1), ("seen > '2024-06-01 12:00:00'", 1)]:
        assert serac.plan("db.t", "--where", where).num_rows == file_count


@pytest.mark.sanitize
def test_a_file_is_not_added_twice_unless_asked(serac):
    fill_folder(serac)
    serac.sql(CREATE)
    assert tuples(serac.sql(add_files(", partition_filter => map('day', '2024-01-03')"))) == [(1, 1)]
    assert "day=2024-01-03/part.parquet is in the table already" in serac.fails("sql", add_files())
    assert "matches" in serac.fails("sql", add_files(", partition_filter => map('day', '1999-01-01')"))
    serac.sql(add_files(", check_duplicate_files => false"))
    assert serac.scan("db.t").num_rows == 4


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("folder", "rows", "words"),
    [
        ("region=x/day=2024-01-02", pa.table({"id": ["one"]}), "column id is string"),
        ("region=x/day=2024-01-02", pa.table({"seen": [NOON]}), "required column id"),
        ("region=x/day=2024-01-02", pa.table({"id": [1, None]}), "nulls"),
        ("region=x/day=2024-01-02", pa.table({"id": [1], "seen": pa.array([1], pa.timestamp("ns"))}), "timestamp_ns"),
        (
            "region=x/day=2024-01-02",
            pa.table([[1]], pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "2"})])),
            "field id",
        ),
        ("region=x/day=someday", pa.table({"id": [1]}), "someday"),
        ("region=x", pa.table({"id": [1]}), "different keys"),
    ],
)
def test_one_unfit_file_fails_all_and_is_named(serac, folder, rows, words):
    fill_folder(serac)
    put(serac, f"{folder}/unfit.parquet", rows)
    serac.sql(CREATE)
    before = serac.files()
    message = serac.fails("sql", add_files())
    assert "unfit.parquet" in message and words in message
    assert serac.files() == before and (serac.folder / "in" / folder / "unfit.parquet").exists()


@pytest.mark.sanitize
def test_other_partitioning_is_refused(serac):
    fill_folder(serac)
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id LONG, day DATE) PARTITIONED BY (month(day))")
    assert "by (region, day), but the table by (month(day))" in serac.fails("sql", add_files())


@pytest.mark.sanitize
def test_nothing_done_to_a_snapshot_deletes_the_source(serac):
    rows = pa.table({"id": [1, 2, 3], "year": pa.array([2023, 2024, 2024], pa.int32())})
    pq.write_to_dataset(rows, serac.folder / "in", partition_cols=["year"])
    sources = set((serac.folder / "in").rglob("*"))
    serac.sql("CREATE NAMESPACE db")
    assert "overlaps" in serac.fails("sql", "CALL system.snapshot('`parquet`.`in`', 'db.t', 'in/t')")
    assert tuples(serac.sql("CALL system.snapshot('`parquet`.`in`', 'db.t')")) == [(2,)]
    assert_same_rows(serac.scan("db.t"), rows)
    serac.sql(
        "DELETE FROM db.t WHERE id = 2; CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"
    )
    assert serac.scan("db.t").num_rows == 2
    serac.run("sql", "CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01 00:00:00')", status=None)
    serac.run("sql", "DROP TABLE db.t PURGE", status=None)
    assert set((serac.folder / "in").rglob("*")) == sources
