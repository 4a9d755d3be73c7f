"""Spark skips through serac's ORC files by their row indexes, and still finds every row."""

import datetime
import math

import pyarrow as pa
import pyarrow.orc as orc
import pytest

from interop.test_formats import data_files, load_as, random_rows
from support.rows import assert_same_rows

COUNT = 65_000
OLD_DAY = datetime.date(1000, 1, 1)


def indexed_rows():
    """Beside random columns, some that differ from one row group to the next."""
    numbers = range(COUNT)
    columns = {
        "word": [f"word {n // 10_000}.{n % 7}" if n >= 10_000 else None for n in numbers],
        "name": [f"name {n:020}" for n in numbers],
        "raw": [b"%d" % n if n < 20_003 else None for n in numbers],
        "blank": ["" if n % 3 else None for n in numbers],
        "nothing": pa.nulls(COUNT, pa.string()),
        "early": [n % 5 == 0 if n < 16_000 else None for n in numbers],
        "real": [math.nan if n == 45_000 else n / 4 for n in numbers],
        "day": [OLD_DAY + datetime.timedelta(n // 10_000 * 60_000 + n % 3) for n in numbers],
        "moment": pa.array([n * 1_000_001 for n in numbers], pa.timestamp("us", "UTC")),
    }
    rows = random_rows(COUNT)
    for name, values in columns.items():
        rows = rows.append_column(name, [values])
    return rows


SCANNED_ROWS = """
    frame = spark.sql(query)
    frame.collect()
    scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
    result = scan.metrics().apply("numOutputRows").value()
"""

# Each filter, and the most rows that may be read for it.
FILTERS = {
    "id BETWEEN 29990 AND 30010 OR id >= 64990": 25_000,
    "word = 'word 4.3' AND id % 100 = 0": 10_000,
    "word IS NULL AND id % 100 = 0": 10_000,
    "name = 'name 00000000000000059999'": 10_000,
    "real = 11249.5": 10_000,
    "day = DATE '1000-01-01' AND id < 100": 10_000,
    "day = DATE '1164-04-13' AND id % 100 = 0": 40_000,
    "moment = TIMESTAMP '1970-01-01 08:19:59.029999+00:00'": 20_000,
    "flag AND price > 1200000000000000000000": COUNT,
}


@pytest.mark.parametrize("codec", ["zlib", "none"])
def test_spark_reads_only_the_row_groups_that_a_filter_needs(serac, spark, codec):
    rows = indexed_rows()
    load_as(serac, "orc", rows, f"write.orc.compression-codec={codec}")
    assert orc.read_table(*data_files(serac)).select(["word", "name"]).equals(rows.select(["word", "name"]))
    for condition, most in FILTERS.items():
        query = f"SELECT * FROM db.t WHERE {condition}"
        expected = serac.sql(query)
        assert len(expected) > 0, condition
        assert_same_rows(spark.sql(query), expected)
        assert codec == "none" or spark.python(SCANNED_ROWS, query=query) <= most, condition


@pytest.mark.sanitize
def test_strings_that_repeat_take_a_dictionary(serac):
    rows = pa.table({"text": [f"{n % 50:0100}" for n in range(30_000)]})
    load_as(serac, "orc", rows, "write.orc.compression-codec=none")
    (path,) = data_files(serac)
    assert path.stat().st_size < 50_000
    assert orc.read_table(path).cast(rows.schema).equals(rows)
    assert_same_rows(serac.scan("db.t"), rows)
