"""The same scripts through serac and through Spark, and each engine on the other's tables."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest

from support.command import Serac
from support.rows import assert_same_rows, tuples
from support.spark import sqlite_catalog

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.sql"))
GIVES_ROWS = re.compile(r"(SELECT|SHOW|DESCRIBE|WITH(?!.*INSERT))", re.DOTALL)
KEEPS_STATE = re.compile(r"(SET|RESET|USE|CREATE TEMPORARY)")
METADATA_TABLES = """history metadata_log_entries snapshots entries files data_files delete_files manifests partitions refs
    all_data_files all_delete_files all_files all_entries all_manifests""".split()


def statements(script):
    text = re.sub(r"^--.*\n", "", script.read_text(), flags=re.MULTILINE)
    return [statement.strip() for statement in text.split(";\n") if statement.strip()]


def shape(kind):
    """A type without what the two engines' Arrow exports choose differently: nullability and the names of items."""
    if pa.types.is_map(kind):
        return ("map", shape(kind.key_type), shape(kind.item_type))
    if pa.types.is_list(kind):
        return ("list", shape(kind.value_type))
    if pa.types.is_struct(kind):
        return [(field.name, shape(field.type)) for field in kind]
    return ("timestamp", bool(kind.tz)) if pa.types.is_timestamp(kind) else str(kind)


def assert_same_result(ours, theirs, what):
    assert shape(pa.struct(ours.schema)) == shape(pa.struct(theirs.schema)), what
    try:
        assert_same_rows(ours, theirs)
    except AssertionError as failure:
        raise AssertionError(f"{what}\n{failure}") from None


def definition(metadata):
    current = ("schemas", "schema-id", "current-schema-id"), ("partition-specs", "spec-id", "default-spec-id")
    current += (("sort-orders", "order-id", "default-sort-order-id"),)
    parts = [next(each for each in metadata[key] if each[id] == metadata[chosen]) for key, id, chosen in current]
    return (
        [(part["fields"], part.get("identifier-field-ids", [])) for part in parts],
        metadata["format-version"],
        metadata["properties"].get("write.distribution-mode"),
    )


def entries(runner):
    with closing(sqlite3.connect(runner.warehouse / "catalog.db")) as catalog:
        query = "SELECT table_namespace || '.' || table_name, iceberg_type = 'VIEW' FROM iceberg_tables ORDER BY 1"
        return [
            (name, bool(is_view)) for name, is_view in catalog.execute(query.replace("iceberg_type", kind(catalog)))
        ]


def kind(catalog):
    columns = [row[1] for row in catalog.execute("PRAGMA table_info(iceberg_tables)")]
    return "iceberg_type" if "iceberg_type" in columns else "NULL"


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_script_gives_the_same_rows_schemas_and_tables(script, serac, spark, spark_catalog, tmp_path):
    theirs = Serac(tmp_path / "spark")
    with closing(spark_catalog(sqlite_catalog(theirs.warehouse))) as reference:
        state = []
        for statement in ["CREATE NAMESPACE db", *statements(script)]:
            expected = reference.sql(statement)
            actual = serac.sql(";\n".join([*state, statement]))
            if KEEPS_STATE.match(statement):
                state.append(statement)
            elif GIVES_ROWS.match(statement):
                assert_same_result(actual, expected, statement)

        assert entries(serac) == entries(theirs)
        for name, is_view in entries(serac):
            expected = reference.scan(name)
            assert_same_result(theirs.sql(f"FROM {name}"), expected, f"serac reads Spark's {name}")
            assert_same_result(spark.scan(name), expected, f"Spark reads serac's {name}")
            assert is_view or definition(serac.metadata(name)) == definition(theirs.metadata(name))


def test_metadata_tables_agree_on_one_table(serac, spark):
    serac.sql(
        """CREATE TABLE db.t (id BIGINT, name STRING, at TIMESTAMPTZ, d DOUBLE) PARTITIONED BY (day(at))
             TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
           INSERT INTO db.t VALUES (1, 'a', '2024-06-15', 0.5), (2, 'b', '2024-06-15', 'NaN'), (3, NULL, NULL, NULL);
           ALTER TABLE db.t CREATE TAG first;
           ALTER TABLE db.t ADD PARTITION FIELD truncate(name, 1)"""
    )
    spark.sql("INSERT INTO db.t VALUES (4, 'dd', NULL, 1)", "DELETE FROM db.t WHERE id = 1")
    for name in METADATA_TABLES:
        ours, theirs = serac.sql(f'FROM db."t${name}"'), spark.scan(f"db.t.{name}")
        assert shape(pa.struct(ours.schema)) == shape(pa.struct(theirs.schema)), name
        # The entries of a map come in no order.
        assert_same_rows(ours.to_pylist(maps_as_pydicts="strict"), theirs.to_pylist(maps_as_pydicts="strict"))
    for query in ("SELECT file_path FROM db.t.files VERSION AS OF 'first'", "SELECT id, _file, _pos FROM db.t"):
        assert_same_result(serac.sql(query), spark.sql(query), query)


def test_time_travel_reads_the_snapshot_and_the_schema_that_spark_does(serac, spark):
    serac.sql(
        """CREATE TABLE db.t (id INT); INSERT INTO db.t VALUES (1); ALTER TABLE db.t ADD COLUMN name STRING;
           INSERT INTO db.t VALUES (2, 'b'); ALTER TABLE db.t DROP COLUMN id"""
    )
    time, first = tuples(serac.sql("SELECT made_current_at, snapshot_id FROM db.t.history ORDER BY 1"))[0]
    text = time.strftime("%Y-%m-%d %H:%M:%S.%f")
    for travel in (
        f" VERSION AS OF {first}",
        f" FOR SYSTEM_VERSION AS OF '{first}'",
        f" TIMESTAMP AS OF '{text}'",
        " FOR SYSTEM_TIME AS OF '2999-01-01 00:00:00'",
        " FOR TIMESTAMP AS OF 32000000000",
        " TIMESTAMP AS OF current_timestamp() + INTERVAL 1 DAY",
        f".snapshot_id_{first}",
        f".at_timestamp_{round(time.timestamp() * 1000)}",
    ):
        assert_same_result(serac.sql(f"SELECT * FROM db.t{travel}"), spark.scan(f"db.t{travel}"), travel)


def test_spark_reads_what_statements_that_it_lacks_have_made(serac, spark):
    serac.sql(
        """BEGIN;
           CREATE TABLE db.t (id INT, d DATE, region STRING DEFAULT 'eu') TBLPROPERTIES ('format-version' = '3');
           INSERT INTO db.t (id, d) VALUES (1, '2024-06-15');
           ALTER TABLE db.t SET PARTITION SPEC (day(d), identity(region), bucket(16, id));
           ALTER TABLE db.t ADD COLUMN score INT NOT NULL DEFAULT 7;
           ALTER TABLE db.t ALTER COLUMN score SET DEFAULT 8;
           INSERT INTO db.t VALUES (2, NULL, DEFAULT, DEFAULT);
           ALTER TABLE db.t SET PARTITION SPEC ();
           INSERT INTO db.t VALUES (3, NULL, 'us', 9);
           COMMIT"""
    )
    rows = spark.sql("SELECT id, region, score FROM db.t")
    assert_same_rows(rows, [(1, "eu", 7), (2, "eu", 8), (3, "us", 9)])
    assert_same_rows(spark.sql("SELECT count(*) FROM db.t.metadata_log_entries"), [(1,)])
