"""A filter on a function that rises with a date or a timestamp skips files, and keeps the rows that the function picks."""

import itertools
from pathlib import Path

import pytest

from support.answers import empty_catalog

# Every ten minutes around three changes of the clocks. St John's set them back from 00:01 to 23:01 in 2010.
FILL = """
INSERT INTO db.t SELECT ts, CAST(ts AS TIMESTAMP_NTZ), date(ts) FROM (
    SELECT timestampadd(MINUTE, id * 10, start) AS ts
    FROM range(500), VALUES (TIMESTAMP '2010-11-05'), (TIMESTAMP '2010-03-12'), (TIMESTAMP '1969-12-30'), (NULL) s(start))
"""
COMPARED = [
    ("CAST(ts AS DATE)", "DATE '2010-11-07'"),
    ("year(ts)", "1970"),
    ("date_trunc('hour', ts)", "TIMESTAMP '2010-11-07 01:00:00'"),
    ("date_trunc('month', local)", "TIMESTAMP '2010-03-01'"),
    ("CAST(local AS TIMESTAMP)", "TIMESTAMP '2010-03-14 03:30:00'"),
    ("CAST(ts AS TIMESTAMP_NTZ)", "TIMESTAMP_NTZ '2010-11-07 01:30:00'"),
    ("trunc(date(local), 'week')", "DATE '2010-03-08'"),
    ("day + INTERVAL 1 MONTH", "DATE '2010-04-13'"),
    ("unix_seconds(ts)", "-600"),
    ("system.days(ts)", "DATE '1969-12-31'"),
]


@pytest.fixture
def catalog():
    with empty_catalog() as opened:
        opened.sql("CREATE NAMESPACE db")
        opened.sql("CREATE TABLE db.t (ts TIMESTAMP, local TIMESTAMP_NTZ, day DATE) PARTITIONED BY (months(ts))")
        opened.sql(FILL)
        yield opened


def cell(catalog, query):
    return catalog.sql(query).to_arrow().column(0)[0].as_py()


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "America/St_Johns"])
def test_the_same_rows_are_kept(catalog, zone):
    catalog.sql(f"SET TIME ZONE '{zone}'")
    for (operand, constant), test in itertools.product(COMPARED, ["= #", "<> #", "< #", ">= #", "> #", "IN (#, #)"]):
        condition = f"{operand} {test.replace('#', constant)}"
        computed = cell(catalog, f"SELECT count_if({condition}) FROM db.t")
        assert cell(catalog, f"SELECT count(*) FROM db.t WHERE {condition}") == computed, condition


def test_other_files_are_not_read(catalog):
    from serac.exceptions import SeracError

    catalog.sql("SET TIME ZONE 'America/Los_Angeles'")
    conditions = ["to_date(ts) = '2010-03-14'", "year(ts) IN (2010, 2011)", "date_trunc('month', local) > '2010-10-01'"]
    counts = [cell(catalog, f"SELECT count_if({condition}) FROM db.t") for condition in conditions]
    Path(cell(catalog, "SELECT _file FROM db.t WHERE day = '1969-12-30'").removeprefix("file://")).unlink()
    assert [cell(catalog, f"SELECT count(day) FROM db.t WHERE {condition}") for condition in conditions] == counts
    with pytest.raises(SeracError):
        cell(catalog, "SELECT count(day) FROM db.t WHERE month(ts) = 12")
