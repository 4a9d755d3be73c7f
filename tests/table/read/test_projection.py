"""Columns are found by field id, whatever became of the schema after a file was written."""

import datetime
import decimal

import pyarrow as pa
import pytest
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import DecimalType, DoubleType, LongType, StringType

from support.command import local_path
from support.rows import assert_same_rows, tuples
from table.read.tables import append_file, create_table, with_ids, write_file

pytestmark = pytest.mark.sanitize


def table_with(catalog, rows):
    table = create_table(catalog, rows.schema)
    append_file(table, write_file(local_path(table.location()), with_ids(table, rows)))
    return table


def test_a_column_that_was_dropped_and_added_again_is_null_in_old_files(serac, pyiceberg):
    table = table_with(pyiceberg, pa.table({"id": [1], "note": ["old"]}))
    table.update_schema().delete_column("note").commit()
    table.update_schema().add_column("note", StringType()).commit()
    assert tuples(serac.scan("db.t")) == [(1, None)]
    assert len(serac.scan("db.t", "--where", "note = 'old'")) == 0
    assert len(serac.scan("db.t", "--where", "note IS NULL")) == 1


def test_filters_follow_columns_that_swapped_names(serac, pyiceberg):
    table = table_with(pyiceberg, pa.table({"a": [1, 2], "b": [20, 10]}))
    for old, new in ("ax", "ba", "xb"):
        table.update_schema().rename_column(old, new).commit()
    assert serac.scan("db.t", "--where", "a = 10").to_pylist() == [{"b": 2, "a": 10}]


def test_promoted_columns_are_widened_and_still_filtered(serac, pyiceberg, tmp_path):
    cents = decimal.Decimal("-5.00")
    types = {"i": pa.int32(), "f": pa.float32(), "d": pa.decimal128(5, 2)}
    rows = pa.table({"i": [-7, 9], "f": [1.5, 0.1], "d": [cents, -cents]}, pa.schema(types))
    table = create_table(pyiceberg, rows.schema)
    blooms = {name: {"ndv": 9} for name in types}
    append_file(table, write_file(tmp_path, with_ids(table, rows), row_group_size=1, bloom_filter_options=blooms))
    with table.update_schema() as update:
        update.update_column("i", LongType()).update_column("f", DoubleType()).update_column("d", DecimalType(30, 2))
    for where in ("i = -7", "f = 1.5", "d = -5", "i IN (-7, 4294967305)"):
        found = serac.scan("db.t", "--where", where)
        assert found.schema.types == [pa.int64(), pa.float64(), pa.decimal128(30, 2)]
        assert tuples(found) == [(-7, 1.5, cents)]


def test_fields_evolve_inside_structs_lists_and_maps(serac, pyiceberg):
    point = pa.struct({"x": pa.int32(), "gone": pa.string()})
    schema = pa.schema({"s": point, "l": pa.list_(point), "m": pa.map_(pa.string(), point)})
    one = {"x": 1, "gone": "a"}
    table = table_with(
        pyiceberg, pa.table({"s": [one, None], "l": [[one, None], []], "m": [[("k", one)], None]}, schema)
    )
    with table.update_schema() as update:
        update.delete_column("s.gone").delete_column("l.element.gone").delete_column("m.value.gone")
        update.update_column("l.element.x", LongType()).rename_column("m.value.x", "y")
        update.add_column(("s", "new"), StringType())
    table.update_schema().delete_column("s.x").commit()
    expected = [({"new": None}, [{"x": 1}, None], [("k", {"y": 1})]), (None, [], None)]
    assert tuples(serac.scan("db.t")) == expected


def test_a_nested_field_is_selected_as_a_column_of_its_own(serac, pyiceberg):
    table_with(pyiceberg, pa.table({"s": [{"a": 1, "b": "x"}, None, {"a": 3, "b": "z"}]}))
    rows = serac.scan("db.t", "--select", "s.b, s", "--where", "s.a != 3 OR s.a IS NULL")
    assert rows.to_pylist() == [{"s.b": "x", "s": {"a": 1, "b": "x"}}, {"s.b": None, "s": None}]


def test_a_missing_field_takes_its_partition_value_then_the_mapped_column_then_its_default(serac, pyiceberg, tmp_path):
    table = create_table(pyiceberg, pa.schema({"id": pa.int64(), "region": pa.string()}))
    table.update_spec().add_field("region", IdentityTransform()).commit()
    table.transaction().set_properties(
        {"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()}
    ).commit_transaction()
    append_file(table, write_file(tmp_path, pa.table({"id": [1]})), ["EU"])
    append_file(table, write_file(tmp_path, pa.table({"region": ["stale"], "id": [2]})), ["US"])
    with table.update_schema() as update:
        update.add_column("size", LongType(), default_value=7).rename_column("id", "key")
    assert_same_rows(serac.scan("db.t"), [(1, "EU", 7), (2, "US", 7)])
    assert tuples(serac.scan("db.t", "--where", "size = 7 AND region = 'US' OR key = 0")) == [(2, "US", 7)]
    assert len(serac.scan("db.t", "--where", "size IS NULL OR size > 7")) == 0


@pytest.mark.parametrize("options", [{"coerce_timestamps": "ms"}, {"use_deprecated_int96_timestamps": True}])
def test_imported_timestamps_are_scaled_with_their_statistics(serac, pyiceberg, tmp_path, options):
    times = [datetime.datetime(year, 1, 1, 0, 0, 0, 5000, datetime.timezone.utc) for year in (1969, 2024)]
    rows = pa.table({"at": times})
    table = create_table(pyiceberg, rows.schema)
    append_file(table, write_file(tmp_path, with_ids(table, rows), row_group_size=1, **options))
    for time in times:
        assert tuples(serac.scan("db.t", "--where", f"at = '{time}'")) == [(time,)]


def test_unsigned_integers_become_longs_and_keep_their_order(serac):
    rows = pa.table({"n": pa.array([1, 2**32 - 1], pa.uint32()), "small": pa.array([0, 255], pa.uint8())})
    serac.load("db.t", serac.parquet("unsigned.parquet", rows))
    assert tuples(serac.scan("db.t", "--where", "n > 5")) == [(2**32 - 1, 255)]


def test_a_column_of_another_type_is_an_error_that_names_it(serac, pyiceberg, tmp_path):
    table = create_table(pyiceberg, pa.schema({"amount": pa.int64()}))
    schema = pa.schema([pa.field("amount", pa.string(), metadata={"PARQUET:field_id": "1"})])
    path = write_file(tmp_path, pa.table({"amount": ["5"]}, schema))
    append_file(table, path)
    message = serac.fails("scan", "db.t")
    assert path.name in message and "amount is stored as string" in message


def test_time_travel_reads_with_the_schema_that_spark_would_use(serac, pyiceberg):
    table = table_with(pyiceberg, pa.table({"old": [1]}))
    first = table.current_snapshot()
    table.manage_snapshots().create_tag(first.snapshot_id, "tagged").create_branch(first.snapshot_id, "side").commit()
    table.update_schema().rename_column("old", "new").commit()
    table.append(pa.table({"new": [2]}))
    then = datetime.datetime.fromtimestamp(first.timestamp_ms / 1000, datetime.timezone.utc)
    for version in (first.snapshot_id, "tagged", then.isoformat()):
        assert serac.scan("db.t", "--as-of", version).to_pylist() == [{"old": 1}]
    assert serac.scan("db.t", "--as-of", "side").to_pylist() == [{"new": 1}]
    assert len(serac.scan("db.t", "--as-of", "main")) == 2
    assert "no snapshot as old as 2001-01-01" in serac.fails("scan", "db.t", "--as-of", "2001-01-01")
    assert "no snapshot 12" in serac.fails("scan", "db.t", "--as-of", "12")
    assert "nightly is not a snapshot id" in serac.fails("scan", "db.t", "--as-of", "nightly")


@pytest.mark.parametrize("threads", [1, 4])
def test_an_ordered_scan_keeps_the_order_of_files_within_a_small_budget(serac, pyiceberg, tmp_path, threads):
    table = create_table(pyiceberg, pa.schema({"x": pa.int64()}))
    for start in reversed(range(0, 2_400_000, 800_000)):
        rows = with_ids(table, pa.table({"x": pa.arange(start, start + 800_000)}))
        append_file(table, write_file(tmp_path, rows, row_group_size=100_000, compression="none"))
    options = ["--threads", threads, "--memory", "32MB"]
    assert serac.scan("db.t", "--ordered", *options)["x"].equals(pa.chunked_array([pa.arange(0, 2_400_000)]))
    assert serac.scan("db.t", "--limit", 900_001, *options)["x"].equals(pa.chunked_array([pa.arange(0, 900_001)]))
    assert len(serac.scan("db.t", "--limit", 0, *options)) == 0
