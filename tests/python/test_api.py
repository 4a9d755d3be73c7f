"""What the Python package does."""

import datetime
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import serac
from interop.samples import sample
from serac import exceptions
from support.rows import assert_same_rows

ROWS = pa.table({"id": [1, 2, 3], "region": ["EU", "US", None]})


@pytest.fixture
def table(catalog):
    return catalog.load("db.t", ROWS, partition_by="region")


class OnlyAnArray:
    def __arrow_c_array__(self, requested_schema=None):
        return ROWS.to_batches()[0].__arrow_c_array__()


@pytest.mark.parametrize(
    "rows",
    [ROWS.to_reader, lambda: pl.from_arrow(ROWS), ROWS.to_pandas, lambda: duckdb.from_arrow(ROWS), OnlyAnArray],
    ids=["pyarrow", "Polars", "pandas", "DuckDB", "array"],
)
def test_anything_arrow_goes_in(table, pyiceberg, rows):
    table.append(rows(), {"job": "nightly"})
    seen = pyiceberg.load_table("db.t")
    assert_same_rows(seen.scan().to_arrow(), pa.concat_tables([ROWS] * 2))
    assert seen.current_snapshot().summary["job"] == "nightly"


@pytest.mark.parametrize(
    "make", [lambda table: table.scan(), lambda table: table.scan().collect()], ids=["scan", "result"]
)
def test_rows_come_out_to_every_library(table, make):
    rows = make(table)
    assert_same_rows(rows.to_arrow(), ROWS)
    assert_same_rows(rows.to_polars().to_arrow(), ROWS)
    assert_same_rows(rows.to_pylist(), ROWS)
    assert_same_rows(duckdb.sql("FROM rows").to_arrow_table(), ROWS)
    assert isinstance(rows.to_pandas(), pd.DataFrame) and len(rows.to_pandas()) == 3


def test_load_takes_files_of_any_format(catalog, runner):
    (runner.folder / "rows.csv").write_text("id,region\n1,EU\n2,US\n3,\n")
    catalog.load("t", [runner.parquet("rows.parquet", ROWS)])
    assert_same_rows(catalog.load("t", runner.folder / "rows.csv").scan().to_arrow(), pa.concat_tables([ROWS] * 2))


def test_arrow_results_share_their_memory(table):
    result = table.scan("id = 1").collect()
    first, second = (result.to_arrow()["id"].chunks[0].buffers()[1] for _ in range(2))
    assert first.address == second.address


def test_python_values_equal_pyarrow_s(catalog):
    assert_same_rows(catalog.load("t", sample(2)).scan().to_pylist(), sample(2))


def test_scan_filters_selects_limits_and_travels(table):
    first = table.metadata["current-snapshot-id"]
    table.delete("id = 2")
    assert list(table.scan("id > 1", ["id"]).collect()) == [(3,)]
    assert len(table.scan(snapshot_id=first).collect()) == 3
    assert len(table.scan(limit=1).collect()) == 1
    assert len(table.scan("region = 'EU'").plan_files()) == 1


def test_overwrite_delete_and_upsert(table, runner):
    table.overwrite(pa.table({"id": [10], "region": ["EU"]}), "region = 'EU'")
    table.dynamic_partition_overwrite(pa.table({"id": [20], "region": ["US"]}))
    table.upsert(pa.table({"id": [10, 30], "region": ["APAC", "EU"]}), ["id"])
    table.delete("region IS NULL")
    assert_same_rows(runner.scan("db.t"), [(10, "APAC"), (20, "US"), (30, "EU")])


def test_a_table_can_be_fed_its_own_scan(table):
    table.append(table.scan())
    assert len(table.scan().collect()) == 6


def test_a_transaction_is_one_commit_or_none(table, runner):
    with pytest.raises(KeyError), table.transaction():
        table.delete("true")
        raise KeyError
    with table.transaction():
        table.delete("id > 1")
        table.append(pa.table({"id": [4]}))
        assert_same_rows(runner.scan("db.t"), ROWS)
    assert_same_rows(runner.scan("db.t"), [(1, "EU"), (4, None)])


def test_evolution_is_one_commit(table, pyiceberg):
    before = len(table.metadata.get("metadata-log", []))
    with table.update_schema() as update:
        update.add_column("it's `odd`", "int", doc="a 'doc'").rename_column("region", "area")
    assert len(table.metadata["metadata-log"]) == before + 1
    table.update_schema().update_column("it's `odd`", "bigint").move_first("area").commit()
    table.update_spec().add_field("id", "bucket[4]", "shard").commit()
    table.set_properties({"owner's": True})

    seen = pyiceberg.load_table("db.t")
    assert [(field.name, str(field.field_type), field.doc) for field in seen.schema().fields] == [
        ("area", "string", None),
        ("id", "long", None),
        ("it's `odd`", "long", "a 'doc'"),
    ]
    assert (seen.spec().fields[1].name, str(seen.spec().fields[1].transform)) == ("shard", "bucket[4]")
    assert seen.properties["owner's"] == table.properties["owner's"] == "true"
    assert pa.schema(table).names == ["area", "id", "it's `odd`"]


def test_maintenance(table):
    table.append(ROWS)
    assert table.rewrite_data_files(options={"min-input-files": 2}).to_pylist()[0]["rewritten_data_files_count"] == 6
    table.expire_snapshots(older_than=datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(1))
    assert len(table.metadata["snapshots"]) == 1
    assert_same_rows(table.scan().to_arrow(), pa.concat_tables([ROWS] * 2))


VALUES = [
    None,
    True,
    -(2**63),
    0.1,
    float("-inf"),
    "'; DROP TABLE db.t; -- 🧊",
    b"\0\xff",
    Decimal("-0.050"),
    datetime.date(1969, 12, 31),
    datetime.time(1, 2, 3, 400),
    datetime.datetime(2024, 6, 15, 1, 2, 3, 500_000),
    datetime.datetime(2024, 6, 15, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    uuid.UUID(int=7**45),
]


def test_parameters_keep_their_values(catalog):
    assert list(catalog.sql("SELECT " + ", ".join(f"? AS c{n}" for n in range(len(VALUES))), VALUES)) == [tuple(VALUES)]
    assert catalog.sql("SELECT $a + $b AS total", {"b": 1, "a": 2}).to_pylist() == [{"total": 3}]


def test_sql_merges_registered_rows(catalog, table):
    catalog.register("changes", pa.table({"id": [3, 4], "region": ["EU", "US"]}))
    catalog.sql(
        "MERGE INTO db.t t USING changes c ON t.id = c.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    assert_same_rows(table.refresh().scan().to_arrow(), [(1, "EU"), (2, "US"), (3, "EU"), (4, "US")])


def test_catalog_operations_raise_specific_exceptions(catalog, tmp_path):
    catalog.create_namespace("db")
    location = catalog.create_table(("db", "a.b"), ROWS.schema, properties={"format-version": 3}).metadata_location
    catalog.rename_table(("db", "a.b"), "db.t")
    assert (catalog.list_namespaces(), catalog.list_tables("db")) == (["db"], ["db.t"])
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 and then no more than this")
    for kind, action in [
        (exceptions.NamespaceAlreadyExistsError, lambda: catalog.create_namespace("db")),
        (exceptions.NamespaceNotEmptyError, lambda: catalog.drop_namespace("db")),
        (exceptions.NoSuchNamespaceError, lambda: catalog.list_tables("absent")),
        (exceptions.NoSuchTableError, lambda: catalog.load_table("db.absent")),
        (exceptions.TableAlreadyExistsError, lambda: catalog.create_table("db.t", ROWS.schema)),
        (exceptions.ValidationError, lambda: catalog.load_table("db.t").scan("absent = 1").to_arrow()),
        (exceptions.CorruptError, lambda: catalog.load("db.t", tmp_path / "bad.parquet")),
    ]:
        with pytest.raises(kind):
            action()
    catalog.drop_table("db.t")
    assert not catalog.table_exists("db.t")
    assert catalog.register_table("db.t", location).metadata["format-version"] == 3


def test_notebooks_show_text_as_text(catalog):
    table = catalog.load("t", pa.table({"<b>": ["<script>\x1b", None] * 10}))
    for shown in (table, table.scan(), table.scan().collect()):
        page = shown._repr_html_()
        assert "<th>&lt;b&gt;</th>" in page and "<td>&lt;script&gt;\\x1b</td>" in page and page.count("<td>") == 10
    assert repr(table.scan(limit=2).collect()) == "<b>\nstring\n────────────\n<script>\\x1b\nNULL\n(2 rows)"


def test_version_is_the_command_line_s(runner):
    assert runner.run("--version").stdout == f"serac {serac.__version__}\n"


def test_types_that_iceberg_lacks_arrive_as_arrow_has_them_or_as_text(catalog):
    result = catalog.sql(
        "SELECT -1Y AS a, array(-300S, NULL) AS b, INTERVAL 90 MINUTE AS c, struct(INTERVAL 14 MONTH AS m) AS d"
    )
    row = (-1, [-300, None], datetime.timedelta(minutes=90), {"m": "INTERVAL '14' MONTH"})
    assert list(result) == [row]
    table = result.to_arrow()
    assert table.schema.types[:3] == [pa.int8(), pa.list_(pa.field("element", pa.int16())), pa.duration("us")]
    assert table.to_pylist() == [dict(zip("abcd", row, strict=True))]
