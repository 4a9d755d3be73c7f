"""A predicate picks the same rows in SELECT, DELETE, UPDATE, REPLACE WHERE, --where and Python.

A literal of the column's own type must be accepted everywhere and give the rows of a model. A literal of another type
means what the SQL dialect says, so there a place may refuse it, but all that accept it must agree.
"""

import datetime
import math
import operator
import random
import struct
import uuid
from dataclasses import dataclass
from decimal import Decimal

import pytest

from serac.exceptions import SeracError
from support.rows import from_ipc

ROW_COUNT = 60
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass
class Column:
    name: str
    type: str
    values: dict  # from a literal of the column's type to its place in the order of values
    foreign: list  # literals of other types


def numbers(texts):
    return {text: Decimal(text) for text in texts.split()}


def typed(word, texts, read):
    return {f"{word} '{text}'": read(text) for text in texts}


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def reals(texts):
    """NaN is greater than every number."""
    values = {f"{float(text):.17e}": (0, float(text)) for text in texts}
    return values | {"'Infinity'": (0, math.inf), "'NaN'": (1, 0.0)}


def strings(texts):
    return {f"'{text}'": text.encode() for text in texts}


def blobs(texts):
    return {f"X'{text}'": bytes.fromhex(text) for text in texts}


TIMES = ["1969-12-31 23:59:59.999999", "2024-01-01 00:00:00", "2024-01-01 12:00:00", "2024-03-10 02:30:00"]
NANOS = [*TIMES, "2024-01-01 00:00:00.000000001"]
OTHER_TIMES = [
    *(f"'{text}'" for text in [*NANOS, "2024-01-01", "2024-01-01T14:00:00+02:00", "2024-01-01 23:00:00-05:00"]),
    *["DATE '2024-01-01'", "DATE '1970-01-01'", "TIMESTAMP '2024-01-01 12:00:00'", "'2024-01-01 00:00:00Z'"],
    *["TIMESTAMP '2024-01-01 14:00:00+02:00'", "TIMESTAMP_NTZ '2024-03-10 02:30:00'", "'9999-12-31'", "20240101"],
    "TIMESTAMPTZ '2024-03-10 03:30:00'",
]
OTHER_NUMBERS = """2.754 2.75 2.5 -0.5 3 0.1 16777217 3000000000 -99999999999999999999 0.30000000000000004 2.75e0 1e-1 3e0
    1e30 9007199254740992e0 9007199254740993 '2.754' '2.75' '2.6' '3' '0.1' '3000000000' '1e2' '-0' 'three'""".split()
UUIDS = [str(uuid.UUID(int=number)) for number in (0, 2**127 - 1, 2**127, 2**128 - 1)]
WORDS = ["", "a", "keep_a", "keepxa", "keep", "100%", "é", "🧊", "2.75"]

COLUMNS = [
    Column("b", "BOOLEAN", {"false": 0, "true": 1}, ["'true'", "1"]),
    Column("i", "INT", numbers("-2147483648 -1 0 2 3 100 2147483647"), OTHER_NUMBERS),
    Column("l", "BIGINT", numbers("-1 3 3000000000 9007199254740992 9007199254740993"), OTHER_NUMBERS),
    Column("f", "FLOAT", reals([-0.0, 0.0, single(0.1), 2.75, 3, 16777216]), OTHER_NUMBERS),
    Column("x", "DOUBLE", reals([-0.0, 0.1, 0.3, 0.30000000000000004, 2.754, 2**53]), OTHER_NUMBERS),
    Column("d", "DECIMAL(10, 2)", numbers("-0.50 0.10 2.75 2.76 3.00 99999999.99"), OTHER_NUMBERS),
    Column("w", "DECIMAL(38, 10)", numbers("-0.5 0.1 2.754 3 9007199254740992.0000000001"), OTHER_NUMBERS),
    Column("day", "DATE", typed("DATE", ["1969-12-31", "2024-01-01", "2024-01-02", "2024-03-10"], str), OTHER_TIMES),
    Column(
        "at_time", "TIME", typed("TIME", ["00:00:00", "12:00:00.000001"], str), ["'12:00:00'", "'00:00:00.0000001'"]
    ),
    Column("ts", "TIMESTAMP_NTZ", typed("TIMESTAMP_NTZ", TIMES, str), OTHER_TIMES),
    Column(
        "tz",
        "TIMESTAMPTZ",
        typed("TIMESTAMP", [f"{text}+00:00" for text in TIMES], datetime.datetime.fromisoformat),
        OTHER_TIMES,
    ),
    Column("ns", "TIMESTAMP_NS", {f"'{text}'": text for text in NANOS}, OTHER_TIMES),
    Column("tzns", "TIMESTAMPTZ_NS", {f"'{text}+00:00'": text for text in NANOS}, OTHER_TIMES),
    Column("s", "STRING", strings(WORDS), ["2.75", "X'61'", "DATE '2024-01-01'", f"UUID '{UUIDS[0]}'"]),
    Column("u", "UUID", typed("UUID", UUIDS, str), [f"'{UUIDS[2]}'", f"'{UUIDS[3].upper()}'"]),
    Column("fx", "FIXED(2)", blobs(["0000", "6162", "FF00"]), ["'ab'", "X'61'"]),
    Column("bin", "BINARY", blobs(["", "00", "61", "6162", "C3A9", "FF"]), ["'a'", "'é'"]),
    Column("p.n", "DECIMAL(5, 2)", numbers("0.10 2.75 3.00"), OTHER_NUMBERS),
]
PATTERNS = {
    "keep%": lambda text: text.startswith(b"keep"),
    r"keep\_%": lambda text: text.startswith(b"keep_"),
    r"100\%": lambda text: text == b"100%",
    "%": lambda _: True,
}


# A drawn predicate is its text and its model: a function from a row to True, False or None. The model is None when the
# predicate has a foreign literal.


def both(a, b):
    return False if False in (a, b) else None if None in (a, b) else True


def negation(a):
    return None if a is None else not a


def either(a, b):
    return negation(both(negation(a), negation(b)))


def draw_test(pick, foreign):
    column = pick.choice(COLUMNS)
    name = column.name
    first, second = pick.choices([*column.foreign] if foreign else [*column.values, "NULL"], k=2)
    symbol = pick.choice(list(OPERATORS))
    compare = OPERATORS[symbol]

    def holds(test, literal):
        def model(row):
            stored, given = column.values.get(row[name]), column.values.get(literal)
            return None if stored is None or given is None else test(stored, given)

        return model

    def joined(join, a, b):
        return lambda row: join(a(row), b(row))

    forms = [
        (f"{name} {symbol} {first}", holds(compare, first)),
        (f"{first} {symbol} {name}", holds(lambda a, b: compare(b, a), first)),
        (f"{name} IN ({first}, {second})", joined(either, holds(operator.eq, first), holds(operator.eq, second))),
        (f"{name} NOT IN ({first}, {second})", joined(both, holds(operator.ne, first), holds(operator.ne, second))),
        (f"{name} BETWEEN {first} AND {second}", joined(both, holds(operator.ge, first), holds(operator.le, second))),
        (f"({name} <=> {first})", lambda row: column.values.get(row[name]) == column.values.get(first)),
    ]
    if foreign:
        return pick.choice(forms)[0], None
    forms.append((f"{name} IS NULL", lambda row: row[name] == "NULL"))
    if name == "s":
        pattern, matches = pick.choice(list(PATTERNS.items()))
        forms += [(f"s LIKE '{pattern}'", holds(lambda text, _: matches(text), "''"))] * 6
    return pick.choice(forms)


def draw_predicate(pick, foreign, depth=0):
    shape = pick.random() if depth < 2 else 1
    if shape > 0.45:
        return draw_test(pick, foreign)
    left, a = draw_predicate(pick, foreign, depth + 1)
    if shape < 0.15:
        return f"NOT ({left})", a and (lambda row: negation(a(row)))
    right, b = draw_predicate(pick, False, depth + 1)
    word, join = pick.choice([("AND", both), ("OR", either)])
    return f"({left} {word} {right})", a and (lambda row: join(a(row), b(row)))


def create_table(catalog, pick):
    """Some files hold one row, so that metadata alone decides on them, and some hold many."""
    plain = COLUMNS[:-1]
    catalog.sql(f"""CREATE TABLE t (id INT, marked BOOLEAN, {", ".join(f"{c.name} {c.type}" for c in plain)},
        p STRUCT<n: {COLUMNS[-1].type}>) PARTITIONED BY (b)
        TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')""")
    rows = [{c.name: pick.choice([*c.values, "NULL"]) for c in COLUMNS} for _ in range(ROW_COUNT)]
    texts = [
        f"({n}, false, {', '.join(row[c.name] for c in plain)}, named_struct('n', {row['p.n']}))"
        for n, row in enumerate(rows)
    ]
    for part in (texts[:1], texts[1:2], texts[2:]):
        catalog.sql(f"INSERT INTO t VALUES {', '.join(part)}")
    return rows


def picks(catalog, runner, predicate, in_utc):
    """The rows that each place picks, or its refusal."""
    every = set(range(ROW_COUNT))

    def query(text):
        return {row[0] for row in catalog.sql(text)}

    def changed(statement):
        catalog.sql("BEGIN")
        try:
            catalog.sql(statement)
            return every - query("SELECT id FROM t WHERE NOT marked")
        finally:
            catalog.sql("ROLLBACK")

    def scanned():
        result = runner.run("scan", "t", "--where", predicate, "--select", "id", "--format", "arrow", status=None)
        assert result.status in (0, 1), result.stderr
        return set(from_ipc(result.output)["id"].to_pylist()) if result.status == 0 else result.stderr

    places = {
        "SELECT": lambda: query(f"SELECT id FROM t WHERE {predicate}"),
        "DELETE": lambda: changed(f"DELETE FROM t WHERE {predicate}"),
        "UPDATE": lambda: changed(f"UPDATE t SET marked = true WHERE {predicate}"),
        "REPLACE WHERE": lambda: changed(f"INSERT INTO t REPLACE WHERE {predicate} SELECT * FROM t LIMIT 0"),
    }
    if in_utc:
        places["--where"] = scanned
        places["Python"] = lambda: set(catalog.load_table("t").scan(predicate, ["id"]).to_arrow()["id"].to_pylist())
    found = {}
    for place, run in places.items():
        try:
            found[place] = run()
        except SeracError as error:
            found[place] = str(error)
    return found


def test_literals_of_the_columns_type_pick_the_models_rows_everywhere(catalog, runner, soak):
    pick = random.Random(soak)
    rows = create_table(catalog, pick)
    for _ in range(70 * soak):
        predicate, model = draw_predicate(pick, foreign=False)
        expected = {n for n, row in enumerate(rows) if model(row)}
        found = picks(catalog, runner, predicate, in_utc=True)
        assert found == dict.fromkeys(found, expected), predicate


@pytest.mark.parametrize(("zone", "count"), [("UTC", 100), ("America/Los_Angeles", 30)])
def test_literals_of_other_types_pick_the_same_rows_everywhere(catalog, runner, soak, zone, count):
    pick = random.Random(soak)
    create_table(catalog, pick)
    catalog.sql(f"SET TIME ZONE '{zone}'")
    accepted = 0
    disagreements = {}
    for _ in range(count * soak):
        predicate, _ = draw_predicate(pick, foreign=True)
        found = picks(catalog, runner, predicate, in_utc=zone == "UTC")
        answers = [rows for rows in found.values() if isinstance(rows, set)]
        accepted += len(answers) == len(found)
        if any(rows != answers[0] for rows in answers):
            disagreements[predicate] = found
    assert not disagreements, "\n".join(disagreements)
    assert accepted > count * soak / 2
