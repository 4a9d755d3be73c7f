"""Every type and transform, written by serac and read by each peer, and the reverse."""

import uuid

import pyarrow as pa
import pytest
from pyiceberg.expressions import EqualTo
from pyiceberg.transforms import parse_transform

from interop.samples import load, partitioned_sample, sample, spec_text
from support.peers import duckdb_scan
from support.rows import assert_same_rows

VERSIONS = [1, 2, 3]
PYICEBERG_WRITES = [1, 2]
PYICEBERG_CANNOT_READ = ["identity_timestamp_ns", "identity_timestamptz_ns"]
SPARK_LACKS = ["c_time", "c_timestamp_ns", "c_timestamptz_ns"]
DUCKDB_LACKS = ["c_timestamptz_ns", "c_unknown"]


def with_uuids_as_text(rows):
    """Spark and DuckDB show a UUID as a string."""
    for index, field in enumerate(rows.schema):
        if field.type == pa.uuid():
            texts = [value and str(uuid.UUID(str(value))) for value in rows[index].to_pylist()]
            rows = rows.set_column(index, field.name, pa.array(texts))
    return rows


@pytest.mark.sanitize
@pytest.mark.parametrize("version", VERSIONS)
def test_pyiceberg_and_duckdb_read_every_type(serac, pyiceberg, duckdb, version):
    load(serac, "db.t", sample(version), version)
    table = pyiceberg.load_table("db.t")
    assert table.format_version == version
    assert_same_rows(table.scan().to_arrow(), sample(version))
    assert_same_rows(serac.scan("db.t"), sample(version))

    rows = sample(version, DUCKDB_LACKS)
    load(serac, "db.duck", rows, version)
    assert_same_rows(duckdb_scan(duckdb, serac.metadata_location("db.duck")), with_uuids_as_text(rows))


@pytest.mark.sanitize
@pytest.mark.parametrize("version", VERSIONS)
def test_pyiceberg_and_duckdb_read_every_transform(serac, pyiceberg, duckdb, version):
    rows, spec = partitioned_sample(version, PYICEBERG_CANNOT_READ)
    load(serac, "db.t", rows, version, spec)
    table = pyiceberg.load_table("db.t")
    assert_same_rows(table.scan().to_arrow(), rows)
    assert_same_rows(serac.scan("db.t"), rows)
    # PyIceberg prunes by its own transforms, so it finds a row only in the partition where it would have put it.
    for _, column in spec:
        if not column.endswith("_ns") and column != "identity_uuid":  # It cannot filter on these.
            found = table.scan(EqualTo(column, rows[column][2].as_py()), ("id",)).to_arrow()
            assert 2 in found["id"].to_pylist(), column

    rows, spec = partitioned_sample(version, DUCKDB_LACKS)
    load(serac, "db.duck", rows, version, spec)
    assert_same_rows(duckdb_scan(duckdb, serac.metadata_location("db.duck")), with_uuids_as_text(rows))


@pytest.mark.sanitize
@pytest.mark.parametrize("version", PYICEBERG_WRITES)
def test_serac_reads_every_type_that_pyiceberg_writes(serac, pyiceberg, version):
    rows = sample(version)
    pyiceberg.create_namespace("db")
    pyiceberg.create_table("db.t", rows.schema, properties={"format-version": str(version)}).append(rows)
    assert_same_rows(serac.scan("db.t"), rows)


def assert_each_filter_finds_its_row(serac, table, spec):
    """One filter that names every source, so that a wrong transform of any of them loses the row."""
    for row in (1, 2, 3):
        header, values = serac.run("scan", table, "--where", f"id = {row}").stdout.splitlines()
        literals = dict(zip(header.split(","), values.split(",")))
        tests = [
            f"{column} = {'X' if column.endswith(('_fixed', '_binary')) else ''}'{literals[column]}'"
            for _, column in spec
        ]
        assert_same_rows(serac.scan(table, "--where", " AND ".join(tests), "--select", "id"), [(row,)])
        assert len(serac.plan(table, "--where", " AND ".join(tests))) == 1


@pytest.mark.sanitize
@pytest.mark.parametrize("version", PYICEBERG_WRITES)
def test_serac_prunes_by_every_transform_that_pyiceberg_writes(serac, pyiceberg, version):
    rows, spec = partitioned_sample(version, ["c_time", "identity_uuid", "c_float", "c_double"])
    pyiceberg.create_namespace("db")
    table = pyiceberg.create_table("db.t", rows.schema, properties={"format-version": str(version)})
    with table.update_spec() as update:
        for transform, column in spec:
            update.add_field(column, parse_transform(transform))
    table.append(rows)
    assert_same_rows(serac.scan("db.t"), rows)
    assert_each_filter_finds_its_row(serac, "db.t", spec)


@pytest.mark.parametrize("version", VERSIONS)
def test_spark_and_serac_take_turns_with_every_type(serac, spark, version):
    rows = sample(version, SPARK_LACKS)
    load(serac, "db.t", rows, version)
    assert_same_rows(spark.scan("db.t"), with_uuids_as_text(rows))

    spark.sql("INSERT INTO db.t SELECT * FROM db.t")
    assert_same_rows(serac.scan("db.t"), pa.concat_tables([rows] * 2))

    spark.sql(f"CREATE TABLE db.copy TBLPROPERTIES ('format-version' = '{version}') AS SELECT * FROM db.t")
    serac.load("db.copy", with_uuids_as_text(rows))
    assert_same_rows(serac.scan("db.copy"), with_uuids_as_text(pa.concat_tables([rows] * 3)))
    assert_same_rows(spark.scan("db.copy"), with_uuids_as_text(pa.concat_tables([rows] * 3)))


@pytest.mark.parametrize("version", VERSIONS)
def test_spark_and_serac_choose_the_same_partitions(serac, spark, version):
    rows, spec = partitioned_sample(version, [*SPARK_LACKS, "c_uuid"])
    load(serac, "db.t", rows, version, spec)
    assert_same_rows(spark.scan("db.t"), rows)

    spark.sql(
        f"CREATE TABLE db.copy PARTITIONED BY ({spec_text(spec)}) TBLPROPERTIES ('format-version' = '{version}') "
        "AS SELECT * FROM db.t"
    )
    assert_same_rows(*(spark.sql(f"SELECT partition.* FROM db.{name}.files") for name in ("t", "copy")))
    assert_same_rows(serac.scan("db.copy"), rows)
    assert_each_filter_finds_its_row(serac, "db.copy", spec)

    # The copy has binary for fixed. Java spells a fixed partition value in a way of its own.
    spark.sql("INSERT INTO db.t SELECT * FROM db.copy")
    assert_same_rows(serac.scan("db.t"), pa.concat_tables([rows] * 2))


def test_variants_pass_between_spark_and_serac(serac, spark):
    texts = ['{"a":[1,2.5,"x"],"b":{"c":null}}', "7", '"text"']
    values = ", ".join(f"({index}, parse_json('{text}'))" for index, text in enumerate(texts))
    spark.sql(
        "CREATE NAMESPACE db",
        "CREATE TABLE db.t (id int, v variant) TBLPROPERTIES ('format-version' = '3')",
        f"INSERT INTO db.t VALUES {values}, (3, NULL)",
    )
    serac.load("db.copy", serac.scan("db.t"))
    assert_same_rows(spark.sql("SELECT id, to_json(v) FROM db.copy"), [*enumerate(texts), (3, None)])
