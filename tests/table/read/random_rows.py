"""Seeded random columns and filters, with a plain model of what a filter keeps."""

import datetime
import decimal
import math
import operator
import uuid
from dataclasses import dataclass

import pyarrow as pa

EPOCH = datetime.datetime(1970, 1, 1)
WORDS = ["", "a", "ab", "abc", "abz", "b", "é", "ézé", "日本", "\U0010ffff", "z" * 70, "abc" * 30]


def _real(random):
    return random.choice([math.nan, math.inf, -math.inf, 0.0, -0.0]) if random.random() < 0.1 else _small(random) / 4


def _small(random):
    return random.randint(-60, 60)


def _quoted(value):
    return f"'{value}'"


@dataclass(frozen=True)
class Kind:
    type: pa.DataType
    draw: object
    literal: object
    transforms: tuple


_TIMES = ("year({})", "month({})", "day({})", "bucket(3, {})")
_CUTS = ("{}", "bucket(4, {})", "truncate(2, {})")
KINDS = [
    Kind(pa.bool_(), lambda r: r.random() < 0.5, str, ("{}",)),
    Kind(pa.int32(), _small, str, ("bucket(4, {})", "truncate(25, {})")),
    Kind(pa.int64(), lambda r: _small(r) * r.choice([1, 2**55]), str, ("bucket(4, {})",)),
    Kind(pa.float32(), _real, _quoted, ()),
    Kind(pa.float64(), _real, _quoted, ()),
    Kind(pa.decimal128(7, 2), lambda r: decimal.Decimal(_small(r) * 7).scaleb(-2), str, ("truncate(200, {})",)),
    Kind(pa.decimal128(15, 2), lambda r: decimal.Decimal(_small(r) * 10**12).scaleb(-2), str, ("bucket(3, {})",)),
    Kind(pa.decimal128(27, 1), lambda r: decimal.Decimal(_small(r) * 7**27).scaleb(-1), str, ("bucket(3, {})",)),
    Kind(pa.date32(), lambda r: EPOCH.date() + datetime.timedelta(_small(r)), _quoted, _TIMES[:2]),
    Kind(pa.time64("us"), lambda r: datetime.time(r.randrange(24), 0, 0, r.randrange(3)), _quoted, ("bucket(3, {})",)),
    Kind(pa.timestamp("us"), lambda r: EPOCH + datetime.timedelta(seconds=_small(r) * 4001), _quoted, _TIMES),
    Kind(pa.string(), lambda r: r.choice(WORDS) + r.choice(WORDS[:4]), _quoted, _CUTS[1:]),
    Kind(
        pa.binary(), lambda r: r.choice([b"", b"\0", b"\x7f", b"\xff"]) * r.randrange(20), lambda v: f"X'{v.hex()}'", ()
    ),
    Kind(pa.binary(16), lambda r: uuid.UUID(int=r.randrange(16) << 124).bytes, lambda v: f"X'{v.hex()}'", _CUTS[:2]),
]


def order(value):
    """SQL's order: NaN is the greatest, and equal to itself."""
    return (1, 0) if isinstance(value, float) and math.isnan(value) else (0, value)


def random_values(random, kind, count):
    """Sorted, clustered or scattered, with nulls in runs or at random, so that statistics have something to prune."""
    values = [kind.draw(random) for _ in range(count)]
    shape = random.choice(["sorted", "clustered", "scattered"])
    if shape == "sorted":
        values.sort(key=order)
    elif shape == "clustered":
        values = [values[row // 40 * 40 + row % 2 * (row % 40 > 0)] for row in range(count)]
    nulls, run = random.choice([0, 0, 0.1, 0.6]), random.choice([1, 50])
    is_null = [random.random() < nulls for _ in range(count)]
    return [None if is_null[row // run] else value for row, value in enumerate(values)]


def random_nested(random, depth=3):
    """A type, and a function that draws one value of it."""
    shape = random.choice(["primitive", "list", "struct", "map"]) if depth else "primitive"
    if shape == "primitive":
        kind = random.choice(KINDS)
        type, draw = kind.type, lambda: kind.draw(random)
    elif shape == "struct":
        fields = {f"f{i}": random_nested(random, depth - 1) for i in range(random.randint(1, 2))}
        type = pa.struct((name, child[0]) for name, child in fields.items())
        draw = lambda: {name: child[1]() for name, child in fields.items()}  # noqa: E731
    else:
        item_type, item = random_nested(random, depth - 1)
        type = pa.list_(item_type) if shape == "list" else pa.map_(pa.int32(), item_type)
        draw = lambda: [item() if shape == "list" else (key, item()) for key in range(random.randrange(4))]  # noqa: E731
    return type, lambda: None if random.random() < 0.15 else draw()


_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _random_predicate(random, name, kind):
    """The text, and what it gives for a value that is not null."""
    a, b = kind.draw(random), kind.draw(random)
    form = random.choice([*_COMPARISONS, "=", "IN", "BETWEEN", "LIKE"])
    if form == "LIKE" and kind.type == pa.string():
        return f"{name} LIKE '{a[:2]}%'", lambda value: value.startswith(a[:2])
    if form == "BETWEEN":
        text = f"{name} BETWEEN {kind.literal(a)} AND {kind.literal(b)}"
        return text, lambda value: order(a) <= order(value) <= order(b)
    if form in _COMPARISONS:
        return f"{name} {form} {kind.literal(a)}", lambda value: _COMPARISONS[form](order(value), order(a))
    return f"{name} IN ({kind.literal(a)}, {kind.literal(b)})", lambda value: order(value) in (order(a), order(b))


def random_filter(random, kinds, depth=2):
    """A filter on columns of `kinds`, by name, and a function that gives True, False or None for a dict of them."""
    form = random.choice(["leaf", "leaf", "AND", "OR", "NOT"]) if depth else "leaf"
    if form == "leaf":
        name = random.choice(list(kinds))
        if random.random() < 0.12:
            return f"{name} IS NULL", lambda row: row[name] is None
        text, test = _random_predicate(random, name, kinds[name])
        return text, lambda row: None if row[name] is None else test(row[name])
    left_text, left = random_filter(random, kinds, depth - 1)
    if form == "NOT":
        return f"NOT ({left_text})", lambda row: {True: False, False: True, None: None}[left(row)]
    right_text, right = random_filter(random, kinds, depth - 1)
    decisive = form == "OR"

    def combined(row):
        results = (left(row), right(row))
        return decisive if decisive in results else None if None in results else not decisive

    return f"({left_text}) {form} ({right_text})", combined
