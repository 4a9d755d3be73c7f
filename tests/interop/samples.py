"""Rows of every type, with the values at which implementations tend to differ, and specs with every transform."""

import uuid
from decimal import Decimal

import pyarrow as pa

MICROS = [0, -1, 1_718_454_896_789_012, -86_400_000_001, 4_102_444_799_999_999, None]
NANOS = [0, -1, 1_718_454_896_789_012_345, -86_400_000_000_001, 4_102_444_799_999_999_999, None]


def decimals(precision, scale):
    widest = "9" * (precision - scale) + "." + "9" * scale
    texts = ["0", "-0.05", "10.65", "-5.00", widest]
    return pa.array([*map(Decimal, texts), None], pa.decimal128(precision, scale))


PRIMITIVES = {
    "c_boolean": pa.array([True, False, True, True, False, None]),
    "c_int": pa.array([0, -1, 34, -(2**31) + 8, 2**31 - 1, None], pa.int32()),
    "c_long": pa.array([0, -1, 34, -(2**63) + 8, 2**63 - 1, None]),
    "c_float": pa.array([0.0, -1.5, 0.25, float("inf"), float("nan"), None], pa.float32()),
    "c_double": pa.array([0.1, -1e300, 0.25, float("-inf"), float("nan"), None]),
    "c_decimal_9": decimals(9, 2),
    "c_decimal_18": decimals(18, 4),
    "c_decimal_38": decimals(38, 10),
    "c_date": pa.array([0, -1, 19889, -25567, 47481, None], pa.date32()),
    "c_time": pa.array([0, 1, 45_296_789_012, 3_600_000_000, 86_399_999_999, None], pa.time64("us")),
    "c_timestamp": pa.array(MICROS, pa.timestamp("us")),
    "c_timestamptz": pa.array(MICROS, pa.timestamp("us", "UTC")),
    "c_string": pa.array(["", "a/b=c%", "iceberg", "氷山の一角 🧊", "longer than the sixteen of a bound", None]),
    "c_uuid": pa.array([*(uuid.UUID(int=n).bytes for n in (0, 1, 2**127, 2**128 - 1, 7**45)), None], pa.uuid()),
    "c_fixed": pa.array([b"\0\0\0", b"abc", b"\xff\xff\xff", b"\x80\0\1", b"xyz", None], pa.binary(3)),
    "c_binary": pa.array([b"", b"\0\1\2\3", b"\xff" * 20, b"\x80", b"abc", None]),
}

NESTED = {
    "c_struct": pa.array(
        [{"a": 1, "b": {"c": "x"}}, {"a": None, "b": None}, {"a": 3, "b": {"c": None}}, None] + [None] * 2
    ),
    "c_list": pa.array([[1, None, 3], [], None, [4], [5, 6], None]),
    "c_map": pa.array(
        [[("a", 1), ("b", None)], [], None, [("c", 3)], [("", 0)], None], pa.map_(pa.string(), pa.int32())
    ),
    "c_deep": pa.array(
        [[[(1, {"x": [1.5, None]}), (2, None)], [], None], [], None, [[(3, {"x": None})]], [[(4, {"x": []})]], None],
        pa.list_(pa.map_(pa.int32(), pa.struct([("x", pa.list_(pa.float64()))]))),
    ),
}

VERSION_3 = {
    "c_timestamp_ns": pa.array(NANOS, pa.timestamp("ns")),
    "c_timestamptz_ns": pa.array(NANOS, pa.timestamp("ns", "UTC")),
    "c_unknown": pa.nulls(6),
}

_HASHED = [name for name in PRIMITIVES if name not in ("c_boolean", "c_float", "c_double")]
_NANOSECONDS = ["c_timestamp_ns", "c_timestamptz_ns"]
_TIMESTAMPS = ["c_timestamp", "c_timestamptz", *_NANOSECONDS]

# The columns that each transform is tried on.
TRANSFORMS = {
    "identity": [*PRIMITIVES, *_NANOSECONDS],
    "bucket[16]": [*_HASHED, *_NANOSECONDS],
    "truncate[4]": ["c_int", "c_long", "c_decimal_9", "c_decimal_18", "c_decimal_38", "c_string", "c_binary"],
    "year": ["c_date", *_TIMESTAMPS],
    "month": ["c_date", *_TIMESTAMPS],
    "day": ["c_date", *_TIMESTAMPS],
    "hour": _TIMESTAMPS,
}


def sample(version, without=()):
    """Six rows of each type that the format version has, but for the columns named."""
    columns = {"id": pa.array(range(6)), **PRIMITIVES, **NESTED, **(VERSION_3 if version == 3 else {})}
    return pa.table({name: column for name, column in columns.items() if name not in without})


def partitioned_sample(version, without=()):
    """Rows with one column for each transform and type, named as in bucket_int, and the spec as (transform, column)."""
    source = sample(version, without)
    columns, spec = {"id": source["id"]}, []
    for transform, names in TRANSFORMS.items():
        for name in names:
            column = transform.partition("[")[0] + name[1:]
            if name in source.column_names and column not in without:
                columns[column] = source[name]
                spec.append((transform, column))
    return pa.table(columns), spec


def spec_text(spec):
    """A spec as --partition-by and Spark spell it."""

    def term(transform, column):
        name, _, parameter = transform.rstrip("]").partition("[")
        return column if name == "identity" else f"{name}({parameter}, {column})" if parameter else f"{name}({column})"

    return ", ".join(term(*field) for field in spec)


def load(serac, table, rows, version, spec=()):
    partitioning = ["--partition-by", spec_text(spec)] if spec else []
    serac.load(table, rows, "--property", f"format-version={version}", *partitioning)
