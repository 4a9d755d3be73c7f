"""Each type of PostgreSQL, through the binary of the first copy and through the text of the log."""

import datetime
import json
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize

UUID = uuid.UUID(int=2**127 + 5)
# For each type, values as PostgreSQL reads them and as the mirror must hold them.
VALUES = {
    "boolean": {"true": True, "false": False},
    "smallint": {"-32768": -32768},
    "integer": {"2147483647": 2**31 - 1},
    "bigint": {"-9223372036854775808": -(2**63)},
    "oid": {"4294967295": 2**32 - 1},
    "real": {"0.1": 0.10000000149011612, "-0": -0.0, "NaN": float("nan"), "-Infinity": float("-inf")},
    "float8": {"0.1": 0.1, "5e-324": 5e-324, "Infinity": float("inf")},
    "numeric(38, 3)": {text: Decimal(text) for text in ["-" + "9" * 35 + ".999", "0.001", "0", "10000"]},
    "numeric": {text: text for text in ["1.50", "NaN", "-Infinity", "1" + "0" * 50]},
    "numeric(50, 1)": {"1": "1.0"},
    "numeric(3, -2)": {"1234": "1200"},
    "text": {"": "", 'é"\\\n🧊': 'é"\\\n🧊'},
    "char(3)": {"a": "a  "},
    "bytea": {"\\x00ff": b"\0\xff", "": b""},
    "uuid": {str(UUID): UUID},
    "json": {'{"a":  1}': '{"a":  1}'},
    "jsonb": {'{"a":  1.10}': '{"a": 1.10}'},
    "date": {"2024-02-29": datetime.date(2024, 2, 29), "0001-01-01": datetime.date(1, 1, 1)},
    "timestamp": {"1969-12-31 23:59:59.05": datetime.datetime(1969, 12, 31, 23, 59, 59, 50000)},
    "timestamptz": {"1900-01-01 05:30:00.000001+05:30": datetime.datetime(1900, 1, 1, 0, 0, 0, 1, datetime.UTC)},
    "time": {"24:00": "24:00:00"},
    "timetz": {"01:02:03+04": "01:02:03+04"},
    "interval": {"1 month -2 days 3 s": "1 mon -2 days +00:00:03"},
    "inet": {"10.0.0.1": "10.0.0.1"},
    "int4range": {"[1,3]": "[1,4)"},
    "mood": {"sad": "sad"},
    "pair": {"(,)": "(,)"},
    "price": {"1.5": Decimal("1.50")},
    "prices": {"{1.5,NULL}": [Decimal("1.50"), None]},
    "text[]": {'{"a,b","NULL",NULL,"\\"\\\\{",""}': ["a,b", "NULL", None, '"\\{', ""], "{}": [], "[0:0]={x}": ["x"]},
    "int[][]": {"{{1,2},{3,NULL}}": [[1, 2], [3, None]], "{}": []},
    "mood[]": {"{sad}": ["sad"]},
    "bytea[]": {'{"\\\\x01"}': [b"\1"]},
    "timestamp[]": {'{"2000-01-01 00:00:01"}': [datetime.datetime(2000, 1, 1, 0, 0, 1)]},
    "box[]": {"{(1,1),(0,0);(2,2),(0,0)}": "{(1,1),(0,0);(2,2),(0,0)}"},
}


def mirror_both_ways(source, replicate, columns, rows):
    """The same rows go to db.copied before the first run, and to db.logged after it."""
    definition = ", ".join(f"c{n} {kind}" for n, kind in enumerate(columns))
    for table in ("copied", "logged"):
        source.run(f"CREATE TABLE {table} ({definition})", f"ALTER TABLE {table} REPLICA IDENTITY FULL")
    with source.cursor() as cursor:
        cursor.executemany(f"INSERT INTO copied VALUES ({', '.join(['%s'] * len(columns))})", rows)
    replicate()
    source.run("INSERT INTO logged SELECT * FROM copied")
    assert "Copying" not in replicate()
    return ["db.copied", "db.logged"]


def test_every_type_arrives_exactly_whatever_the_database_sets(serac, source, replicate, pyiceberg):
    source.run(
        "CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE pair AS (a int, b int);"
        "CREATE DOMAIN price AS numeric(5, 2); CREATE DOMAIN prices AS price[]",
        *(
            f"ALTER DATABASE {source.name} SET {setting}"
            for setting in ["DateStyle = German", "TimeZone = 'Asia/Tokyo'", "bytea_output = escape"]
        ),
    )
    columns = [[*values.items(), *[(None, None)] * (5 - len(values))] for values in VALUES.values()]
    given, expected = ([tuple(cell[side] for cell in row) for row in zip(*columns)] for side in (0, 1))
    for table in mirror_both_ways(source, replicate, VALUES, given):
        assert_same_rows(serac.scan(table), expected)
        assert_same_rows(pyiceberg.load_table(table).scan().to_arrow(), expected)
    source.run("DELETE FROM copied")
    replicate()
    assert len(serac.scan("db.copied")) == 0


def test_infinities_and_distant_dates_keep_their_order(serac, source, replicate):
    texts = ["-infinity", "4713-01-01 BC", "0001-12-31 BC", "20000-01-01", "infinity"]
    days = [-(2**31) + 1, -2440550, -719163, 10957 + 45 * 146097, 2**31 - 1]
    micros = [-(2**63) + 1, *(count * 86400 * 10**6 for count in days[1:-1]), 2**63 - 1]
    for table in mirror_both_ways(source, replicate, ["date", "timestamp", "timestamptz"], [[t] * 3 for t in texts]):
        rows = serac.scan(table)
        assert sorted(rows[0].cast(pa.int32()).to_pylist()) == days
        assert [sorted(rows[column].cast(pa.int64()).to_pylist()) for column in (1, 2)] == [micros, micros]


def test_random_decimals_keep_every_digit(serac, source, replicate):
    pick = random.Random(1)
    shapes = [(precision, pick.randint(0, precision)) for precision in range(1, 39)]
    rows = [
        [f"{pick.choice('+-')}{pick.randrange(10 ** pick.randint(0, p))}e-{s}" for p, s in shapes] for _ in range(100)
    ]
    for table in mirror_both_ways(source, replicate, [f"numeric{shape}" for shape in shapes], rows):
        assert_same_rows(serac.scan(table), [tuple(map(Decimal, row)) for row in rows])


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [("numeric(5, 2)", "NaN", "NaN"), ("int[]", "{{1}}", "dimensions"), ("timestamp", "294276-01-01", "294")],
)
def test_a_value_that_iceberg_cannot_hold_stops_with_its_column(serac, source, replicate, kind, text, reason):
    source.run(f"CREATE TABLE t (id int PRIMARY KEY, odd {kind})")
    replicate()
    source.run(f"INSERT INTO t VALUES (1, '{text}')")
    message = replicate(status=1)
    assert "column odd" in message and reason in message and "drop or rename" in message
    serac.sql("DROP TABLE db.t")
    assert "column odd" in replicate(status=1)
    assert source.slots() == []
    source.run("UPDATE t SET odd = NULL")
    replicate()
    assert json.loads(serac.run("scan", "db.t", "--format", "jsonl").stdout) == {"id": 1, "odd": None}
