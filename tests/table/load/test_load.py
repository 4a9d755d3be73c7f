"""What `serac load` does to a table, and what it leaves when it fails."""

import datetime
import resource
import signal
from decimal import Decimal

import pyarrow as pa
import pytest

from support.rows import assert_same_rows
from table.load.samples import every_type

pytestmark = pytest.mark.sanitize

FIRST = pa.table({"id": pa.array([1, 2], pa.int32()), "name": ["a", "b"]})


def test_the_table_and_all_files_arrive_in_one_commit(serac):
    serac.run("load", "new.t", serac.parquet("a.parquet", FIRST), serac.parquet("b.parquet", FIRST))
    metadata = serac.metadata("new.t")
    assert (len(metadata["snapshots"]), metadata["format-version"], metadata.get("metadata-log", [])) == (1, 2, [])
    assert_same_rows(serac.scan("new.t"), pa.concat_tables([FIRST, FIRST]), ordered=True)


def test_columns_match_by_name(serac):
    serac.load("db.t", FIRST)
    serac.load("db.t", serac.parquet("in.parquet", pa.table({"NAME": ["c"], "id": [3]})))
    serac.load("db.t", pa.table({"id": [4]}))
    assert_same_rows(serac.scan("db.t"), [(1, "a"), (2, "b"), (3, "c"), (4, None)])


def test_overwrite_replaces_every_partition(serac):
    serac.load("db.t", FIRST, "--partition-by", "name")
    serac.load("db.t", FIRST.slice(1), "--overwrite")
    assert_same_rows(serac.scan("db.t"), [(2, "b")])
    assert serac.metadata("db.t")["snapshots"][-1]["summary"]["operation"] == "overwrite"


def test_evolve_adds_columns_and_widens_types(serac):
    serac.load("db.t", FIRST)
    wider = serac.parquet("wider.parquet", pa.table({"id": [2**40], "score": [0.5]}))
    message = serac.fails("load", "db.t", wider)
    assert "wider.parquet" in message and "score" in message
    serac.load("db.t", wider, "--evolve")
    assert_same_rows(serac.scan("db.t"), [(1, "a", None), (2, "b", None), (2**40, None, 0.5)])


def test_folders_and_patterns_skip_hidden_files_and_keep_folder_values(serac):
    for folder in ["day=2024-01-02/code=007", "day=__HIVE_DEFAULT_PARTITION__/code=a%2Fb", "_temporary/0"]:
        (serac.folder / "in" / folder).mkdir(parents=True)
        serac.parquet(f"in/{folder}/part.parquet", FIRST.slice(0, 1))
    (serac.folder / "in/_SUCCESS").touch()
    (serac.folder / "in/.part.crc").touch()
    expected = [(1, "a", datetime.date(2024, 1, 2), "007"), (1, "a", None, "a/b")]
    for table, source in [("db.folder", "in"), ("db.stars", "in/*/*/*.parquet"), ("db.deep", "in/**/*.parquet")]:
        serac.load(table, source)
        assert_same_rows(serac.scan(table), expected)


def test_links_to_folders_are_followed_and_each_file_counts_once(serac):
    for number, folder in enumerate(["in/own", "outside/deep", "further"]):
        (serac.folder / folder).mkdir(parents=True)
        serac.parquet(f"{folder}/part.parquet", pa.table({"id": [number]}))
    links = {"in/linked": "../outside", "in/latest": "own", "in/up": "..", "outside/on": "../further"}
    for link, target in (links | {"further/back": "../outside"}).items():
        (serac.folder / link).symlink_to(target)
    for table, source in [("folder", "in"), ("pattern", "in/**/*.parquet")]:
        serac.load(table, source)
        assert_same_rows(serac.scan(table), [(0,), (1,), (2,)])
    (serac.folder / "in/broken").symlink_to("unmounted")
    assert "in/broken" in serac.fails("load", "folder", "in")


@pytest.mark.parametrize("name", ["part.parquet", "part.csv"])
def test_a_path_under_a_partition_folder_keeps_its_value(serac, name):
    folder = serac.folder / "env=prod/in/dt=2024-01-02"
    folder.mkdir(parents=True)
    if name.endswith("csv"):
        (folder / name).write_text("id\n1\n")
    else:
        serac.parquet(folder / name, pa.table({"id": [1]}))
    serac.load("t", folder, "--partition-by", "dt")
    serac.load("t", folder / name)
    serac.load("t", folder / "part.*")
    serac.load("t", folder / "../../in/dt=2024-01-02")
    assert_same_rows(serac.scan("t"), [(1, datetime.date(2024, 1, 2))] * 4)


def test_numbers_are_not_rounded_into_a_narrower_column(serac):
    serac.sql("CREATE TABLE t (f FLOAT, d DOUBLE)")
    serac.load("t", pa.table({"f": [0.5, float("inf")], "d": [Decimal("0.1"), None]}))
    assert "column f, row 2" in serac.fails("load", "t", serac.parquet("f.parquet", pa.table({"f": [1.0, 16777217.0]})))
    long = serac.parquet("d.parquet", pa.table({"d": [Decimal("1234567890123456.78")]}))
    assert "without losing digits" in serac.fails("load", "t", long)
    serac.load("t", "f.parquet", "--evolve")
    assert_same_rows(serac.scan("t"), [(0.5, 0.1), (float("inf"), None), (1.0, None), (16777217.0, None)])


def test_properties_are_set_on_an_existing_table_with_its_rows(serac):
    serac.load("db.t", FIRST)
    before = serac.files()
    serac.load("db.t", FIRST, "--property", "write.format.default=orc", "--property", "format-version=3")
    metadata = serac.metadata("db.t")
    assert (metadata["properties"]["write.format.default"], metadata["format-version"]) == ("orc", 3)
    assert len(metadata["metadata-log"]) == 1 and ".orc" in {path.suffix for path in serac.files() - before}
    serac.fails("load", "db.t", serac.parquet("bad.parquet", pa.table({"id": [2**40]})), "--property", "owner=me")
    assert "owner" not in serac.metadata("db.t")["properties"]


def test_unsigned_longs_of_a_parquet_file_keep_their_values(serac):
    serac.load("t", serac.parquet("in.parquet", pa.table({"n": pa.array([5, None, 2**64 - 1], pa.uint64())})))
    assert serac.scan("t")["n"].to_pylist() == [5, None, 2**64 - 1]


def test_a_column_of_nulls_fits_a_column_of_any_type(serac):
    serac.sql("CREATE TABLE t (id INT, day DATE, tags ARRAY<STRING>)")
    nulls = pa.array([None], pa.float64())
    serac.load("t", serac.parquet("nulls.parquet", pa.table({"id": [1], "day": nulls, "tags": nulls})))
    assert_same_rows(serac.scan("t"), [(1, None, None)])
    assert "column day is double" in serac.fails("load", "t", serac.parquet("in.parquet", pa.table({"day": [1.0]})))


def test_another_partitioning_is_refused(serac):
    source = serac.parquet("in.parquet", FIRST)
    serac.load("db.t", source, "--partition-by", "bucket(4, id)")
    serac.load("db.t", source, "--partition-by", "bucket(id, 4)")
    assert "partitioned by (bucket(4, id))" in serac.fails("load", "db.t", source, "--partition-by", "name")


def test_bad_input_is_named_and_changes_nothing(serac):
    required = pa.schema([pa.field("id", pa.int32(), nullable=False), ("name", pa.string())])
    good = serac.parquet("good.parquet", FIRST.cast(required))
    serac.load("db.t", good, "--partition-by", "name")
    before = serac.files()
    (serac.folder / "cut.parquet").write_bytes(good.read_bytes()[:-20])
    serac.parquet("null.parquet", pa.table({"id": [1, 2, None]}), row_group_size=2)
    serac.parquet("large.parquet", pa.table({"id": [2**40]}))
    serac.parquet("list.parquet", pa.table({"id": [[1]]}))
    for name, words in [("missing", ""), ("cut", ""), ("null", "row 3"), ("large", "id"), ("list", "id")]:
        message = serac.fails("load", "db.t", good, f"{name}.parquet")
        assert f"{name}.parquet" in message and words in message
    assert serac.files() == before


def test_a_full_disk_leaves_neither_files_nor_a_namespace(serac, pyiceberg):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    rows = every_type(3000)
    source = serac.parquet("in.parquet", rows.append_column("p", pa.array([min(i, 5) for i in range(3000)])))
    result = serac.run("load", "new.t", source, "--partition-by", "p", status=1, preexec_fn=limit_file_size)
    assert ".parquet" in result.stderr
    assert not serac.files() and not pyiceberg.list_namespaces()


def test_loads_that_race_to_create_a_table_all_land(serac):
    source = serac.parquet("in.parquet", FIRST)
    loads = [serac.start("load", "db.t", source) for _ in range(6)]
    outcomes = [(load.communicate()[1], load.returncode) for load in loads]
    assert all(status == 0 for _, status in outcomes), outcomes
    assert serac.scan("db.t").num_rows == 12


@pytest.mark.parametrize("distinct", [1, 64, 65])
def test_a_column_of_a_few_alike_strings_keeps_each_of_them(serac, pyiceberg, distinct):
    words = ["", "a", "a\0", "12345678", "12345678\0", *(f"same start {number:02}" for number in range(60))][:distinct]
    ids = range(40_000)
    texts = [words[row * 7 % distinct] if row % 11 else None for row in ids]
    rows = pa.table({"id": list(ids), "text": texts, "list": [[text] * (row % 3) for row, text in enumerate(texts)]})
    serac.load("db.t", rows, "--partition-by", "bucket(3, id)")
    assert pyiceberg.load_table("db.t").scan().to_arrow().sort_by("id").to_pydict() == rows.to_pydict()
