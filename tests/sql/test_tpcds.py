"""TPC-DS's queries in Spark's text give Spark's rows, types and column names."""

import math
from contextlib import closing

import pytest

from support import tpcds
from support.command import Serac
from support.rows import tuples
from support.spark import SparkError, sqlite_catalog

pytestmark = [pytest.mark.engines, pytest.mark.timeout(3000)]

SCALE = 0.2


def same_cell(ours, theirs):
    """Sums of doubles depend on the order in which they are added."""
    return (
        math.isclose(ours, theirs, rel_tol=1e-9) if isinstance(ours, float) and theirs is not None else ours == theirs
    )


def in_any_order(table):
    return sorted(
        tuples(table), key=lambda row: [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row]
    )


def difference(ours, theirs):
    columns = [[(field.name, str(field.type)) for field in table.schema] for table in (ours, theirs)]
    if columns[0] != columns[1]:
        return f"columns {columns[0]}, not {columns[1]}"
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, not {len(theirs)}"
    pairs = zip(in_any_order(ours), in_any_order(theirs))
    return next((f"{a}, not {b}" for a, b in pairs if not all(map(same_cell, a, b))), None)


def test_every_query_agrees_with_spark(tmp_path, spark_catalog):
    serac = Serac(tmp_path)
    for file in tpcds.parquet_folder(SCALE).glob("*.parquet"):
        serac.load(f"tpcds.{file.stem}", file)
    queries, differences, answered = tpcds.queries(), {}, 0
    assert len(queries) == 103
    with closing(spark_catalog(sqlite_catalog(serac.warehouse))) as spark:
        spark.sql("USE tpcds", "SET spark.sql.codegen.wholeStage = true")
        for name, text in queries.items():
            try:
                theirs = spark.sql(text)
            except SparkError as error:  # At this scale one query divides by a count of no rows.
                assert "try_divide" in str(error)
                assert "division by zero" in serac.fails("sql", f"USE tpcds; {text}")
                continue
            answered += len(theirs) > 0
            if found := difference(serac.sql(f"USE tpcds; {text}"), theirs):
                differences[name] = found
    assert not differences
    assert answered > 80
