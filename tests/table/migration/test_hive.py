"""Tables that Spark wrote in a real Hive Metastore, before and after they migrate."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from support.hadoop import hive_metastore
from support.rows import assert_same_rows, tuples
from table.migration import hive_spark

pytestmark = pytest.mark.engines

COLUMNS = """
id BIGINT, tiny TINYINT, price DECIMAL(12, 2), name STRING, seen TIMESTAMP, born DATE, raw BINARY,
tags ARRAY<STRING>, scores MAP<STRING, DOUBLE>, point STRUCT<x: INT, y: FLOAT>
"""
ROWS = """
SELECT id, CAST(id AS TINYINT), id * 1.25, IF(id = 2, NULL, concat('n', id)), TIMESTAMP '2024-06-01 12:00:00.123',
       DATE '1969-12-31', X'00FF', array('a', NULL), map('k', id / 2), named_struct('x', 1, 'y', 0.5F),
       CASE id % 3 WHEN 0 THEN 'a/b c' WHEN 1 THEN 'EU' END, DATE '2024-01-02'
FROM range(6)
"""


@pytest.fixture(scope="module")
def metastore(tmp_path_factory):
    with hive_metastore(tmp_path_factory.mktemp("metastore")) as uri:
        yield uri


@pytest.fixture(scope="module")
def hive(metastore, tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("spark"))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda *statements: process.submit(hive_spark.run, metastore, scratch, *statements).result()


def hive_rows(table):
    """Through Hive's own readers, as for Avro, Spark shows a null partition value by its folder's name."""
    return f"SELECT * EXCEPT (region, day), nullif(region, '__HIVE_DEFAULT_PARTITION__') AS region, day FROM {table}"


@pytest.mark.parametrize("kind", ["parquet", "orc", "avro"])
def test_spark_gives_the_same_rows_before_and_after(serac, metastore, hive, kind):
    table = f"{kind}_db.orders"
    hive(
        f"CREATE DATABASE {kind}_db LOCATION '{serac.folder}/hive'",
        f"CREATE TABLE {table} ({COLUMNS}) PARTITIONED BY (region STRING, day DATE) STORED AS {kind}",
        f"ALTER TABLE {table} ADD PARTITION (region = 'EU', day = '2024-01-02') LOCATION '{serac.folder}/elsewhere'",
        f"INSERT INTO {table} {ROWS}",
    )
    before = hive(hive_rows(table))
    serac.options = ["--catalog", metastore]

    serac.sql(f"CALL system.snapshot('{table}', '{table}_trial'); DELETE FROM {table}_trial WHERE id < 2")
    assert hive(f"SELECT * FROM iceberg.{table}_trial").num_rows == 4
    assert_same_rows(hive(f"REFRESH TABLE {table}", hive_rows(table)), before)

    assert tuples(serac.sql(f"CALL system.migrate('{table}')")) == [(3,)]
    assert_same_rows(serac.scan(table), before)
    assert_same_rows(hive(f"SELECT * FROM iceberg.{table}"), before)
    assert_same_rows(hive(hive_rows(f"{table}_backup_")), before)
