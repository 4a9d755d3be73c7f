"""Seeded rows of every type, and ways to look at the files that a table holds."""

import datetime
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from support.command import local_path

WORDS = ["", "a", "a\x00b", "iceberg", "größe", "日本語", "\U0010ffff" * 20, "x" * 100]
REALS = [0.0, -0.0, 1.5, -2.25, float("inf"), float("-inf"), float("nan")]


def _decimal(digits, scale):
    return lambda r: Decimal(f"{r.randint(-(10**digits) + 1, 10**digits - 1)}e-{scale}")


def _maybe(r, value):
    return None if r.random() < 0.2 else value


PRIMITIVES = {
    "boolean": (pa.bool_(), lambda r: r.random() < 0.5),
    "int": (pa.int32(), lambda r: r.choice([-(2**31), 2**31 - 1, r.randint(-50, 50)])),
    "long": (pa.int64(), lambda r: r.randint(-(2**63), 2**63 - 1)),
    "float": (pa.float32(), lambda r: r.choice(REALS)),
    "double": (pa.float64(), lambda r: r.uniform(-1e9, 1e9)),
    "decimal_9": (pa.decimal128(9, 2), _decimal(3, 2)),
    "decimal_18": (pa.decimal128(18, 4), _decimal(18, 4)),
    "decimal_25": (pa.decimal128(25, 0), _decimal(2, 0)),
    "decimal_38": (pa.decimal128(38, 10), _decimal(38, 10)),
    "date": (pa.date32(), lambda r: datetime.date(1969, 11, 1) + datetime.timedelta(r.randint(0, 120))),
    "time": (pa.time64("us"), lambda r: r.randrange(86_400_000_000)),
    "timestamp": (pa.timestamp("us"), lambda r: r.randint(-(10**10), 10**10)),
    "timestamptz": (pa.timestamp("us", "UTC"), lambda r: r.randint(-(10**14), 10**14)),
    "word": (pa.string(), lambda r: r.choice(WORDS)),
    "text": (pa.string(), lambda r: r.randbytes(r.randint(0, 40)).hex()),
    "uuid": (pa.uuid(), lambda r: uuid.UUID(int=r.getrandbits(128)).bytes),
    "fixed": (pa.binary(3), lambda r: bytes([r.choice([0, 255]), 1, r.randrange(3)])),
    "binary": (pa.binary(), lambda r: r.randbytes(r.randint(0, 30))),
}

NESTED = {
    "list": (pa.list_(pa.int32()), lambda r: [_maybe(r, r.randint(0, 9)) for _ in range(r.randint(0, 3))]),
    "map": (
        pa.map_(pa.string(), pa.list_(pa.string())),
        lambda r: [(key, _maybe(r, r.sample(WORDS, r.randint(0, 2)))) for key in r.sample(WORDS, r.randint(0, 3))],
    ),
    "struct": (
        pa.struct([("x", pa.float64()), ("inner", pa.list_(pa.struct([("on", pa.bool_())])))]),
        lambda r: {
            "x": _maybe(r, r.random()),
            "inner": _maybe(r, [_maybe(r, {"on": _maybe(r, r.random() < 0.5)}) for _ in range(r.randint(0, 2))]),
        },
    ),
}


def every_type(count, seed=1, without=()):
    """An `id` from 0, and a column with nulls for each type."""
    r = random.Random(seed)
    columns = {"id": pa.array(range(count), pa.int64())}
    for name, (kind, draw) in (PRIMITIVES | NESTED).items():
        if name not in without:
            columns[name] = pa.array([_maybe(r, draw(r)) for _ in range(count)], kind)
    return pa.table(columns)


def properties(settings):
    """Arguments of `serac load` that give a new table these properties."""
    return [word for key, value in settings.items() for word in ("--property", f"{key}={value}")]


def data_files(serac, table="db.t"):
    return [local_path(location) for location in serac.plan(table)["file_path"].to_pylist()]


def only_file(serac, table="db.t"):
    (path,) = data_files(serac, table)
    return pq.ParquetFile(path, page_checksum_verification=True)
