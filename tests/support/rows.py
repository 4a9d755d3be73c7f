"""Compares rows from different engines, whatever Arrow types each chose for the same values."""

import datetime
import math
import uuid
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class _Exact:
    """A value that Python's own types would round, overflow or compare wrongly."""

    kind: str
    value: object


def _literal(value: Any) -> Any:
    """A Python value in the form that `_cells` gives. A dict is a struct; a map is a list of pairs."""
    if isinstance(value, float) and (math.isnan(value) or (value == 0 and math.copysign(1, value) < 0)):
        return _Exact("float", repr(value))
    if isinstance(value, datetime.datetime):
        epoch = _EPOCH.replace(tzinfo=datetime.timezone.utc) if value.tzinfo else _EPOCH
        return _Exact("timestamp", (value - epoch) // _MICROSECOND * 1000 + getattr(value, "nanosecond", 0))
    if isinstance(value, datetime.date):
        return _Exact("date", (value - _EPOCH.date()).days)
    if isinstance(value, datetime.time):
        return _Exact("time", (datetime.datetime.combine(_EPOCH, value) - _EPOCH) // _MICROSECOND * 1000)
    if isinstance(value, uuid.UUID):
        return value.bytes
    if isinstance(value, dict):
        return tuple(sorted((name, _literal(item)) for name, item in value.items()))
    if isinstance(value, list | tuple):
        return tuple(_literal(item) for item in value)
    return value


def _temporal_cells(array: Any, kind: str, scale: int) -> list[Any]:
    numbers = array.view(pa.int64() if array.type.bit_width == 64 else pa.int32()).to_pylist()
    return [None if number is None else _Exact(kind, number * scale) for number in numbers]


def _cells(array: Any) -> list[Any]:
    kind = array.type
    if isinstance(array, pa.ChunkedArray):
        return [cell for chunk in array.chunks for cell in _cells(chunk)]
    if isinstance(kind, pa.BaseExtensionType):
        return _cells(array.storage)
    if pa.types.is_dictionary(kind):
        return _cells(array.dictionary_decode())
    if pa.types.is_timestamp(kind):
        return _temporal_cells(array, "timestamp", _NANOSECONDS[kind.unit])
    if pa.types.is_time(kind):
        return _temporal_cells(array, "time", _NANOSECONDS[kind.unit])
    if pa.types.is_date(kind):
        return _temporal_cells(array.cast(pa.date32()), "date", 1)
    if not pa.types.is_nested(kind):
        values: list[Any] = array.to_pylist()
        return [_literal(value) for value in values] if pa.types.is_floating(kind) else values

    valid = array.is_valid().to_pylist()
    if pa.types.is_struct(kind):
        fields = sorted((field.name, _cells(array.field(index))) for index, field in enumerate(kind))
        return [tuple((name, cells[row]) for name, cells in fields) if ok else None for row, ok in enumerate(valid)]
    if pa.types.is_fixed_size_list(kind):
        return _cells(array.cast(pa.list_(kind.value_type)))
    if pa.types.is_map(kind):
        items = list(zip(_cells(array.values.field(0)), _cells(array.values.field(1))))
    else:
        items = _cells(array.values)
    offsets = array.offsets.to_pylist()
    return [tuple(items[offsets[row] : offsets[row + 1]]) if ok else None for row, ok in enumerate(valid)]


def _comparable(rows: Any, names: list[str]) -> list[tuple[Any, ...]]:
    if isinstance(rows, pa.Table):
        return list(zip(*(_cells(column) for column in rows.columns)))
    return [_literal([row[name] for name in names] if isinstance(row, dict) else row) for row in rows]


def assert_same_rows(actual: Any, expected: Any, ordered: bool = False) -> None:
    """Each is a pyarrow table, a list of tuples or a list of dicts. NaN equals NaN, and -0.0 differs from 0.0."""
    tables = [rows for rows in (actual, expected) if isinstance(rows, pa.Table)]
    names = tables[0].column_names if tables else sorted(actual[0]) if actual and isinstance(actual[0], dict) else []
    assert all(table.column_names == names for table in tables), f"columns {names}, not {tables[-1].column_names}"
    got, wanted = _comparable(actual, names), _comparable(expected, names)
    extra, missing = Counter(got) - Counter(wanted), Counter(wanted) - Counter(got)
    assert not extra and not missing, (
        f"{len(got)} rows where {len(wanted)} were expected; columns {names}\n"
        f"unexpected ({extra.total()}): {list(extra)[:3]}\nmissing ({missing.total()}): {list(missing)[:3]}"
    )
    assert not ordered or got == wanted, f"the rows are in another order: {got[:10]}, not {wanted[:10]}"


def tuples(table: Any) -> list[tuple[Any, ...]]:
    """A table's rows as plain Python values."""
    return list(zip(*(column.to_pylist() for column in table.columns)))


def to_ipc(table: Any) -> bytes:
    """A table as an Arrow IPC stream."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_ipc(stream: bytes) -> Any:
    table = pa.ipc.open_stream(stream).read_all()
    table.validate(full=True)
    return table
