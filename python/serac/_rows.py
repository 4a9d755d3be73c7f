"""Rows on their way out: to Arrow libraries, to Python values, and to the screen."""

import datetime
import decimal
import html
import importlib
import json
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from serac import _native

PREVIEW_ROWS = 10
_CELL_WIDTH = 60


def _microseconds(text: str) -> str:
    """Python 3.10 reads a fraction of exactly six digits, and no version holds more."""
    return re.sub(r"\.(\d+)", lambda match: "." + match[1].ljust(6, "0")[:6], text)


_PARSERS: dict[str, Callable[[Any], object]] = {
    "decimal": decimal.Decimal,
    "date": datetime.date.fromisoformat,
    "time": lambda text: datetime.time.fromisoformat(_microseconds(text)),
    "duration": lambda micros: datetime.timedelta(microseconds=micros),
    "uuid": uuid.UUID,
    "variant": json.loads,
    "map": lambda items: list(zip(items[::2], items[1::2])),
}


def _parse(kind: str, text: Any) -> object:
    return _PARSERS[kind](text) if kind in _PARSERS else datetime.datetime.fromisoformat(_microseconds(text))


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {module}; install it with: pip install {module}", name=module) from error


class Result:
    """Rows in memory. They can be read any number of times, and Arrow libraries take them without a copy."""

    def __init__(self, rows: object) -> None:
        self._rows = rows
        self._length, self._columns = (0, []) if rows is None else _native.rows_shape(rows)

    @property
    def column_names(self) -> list[str]:
        return [name for name, _ in self._columns]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(tuple, _native.rows_values(self._rows, self._length, _parse) if self._length else [])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._rows is None:
            raise TypeError("the statement gave no rows")
        return _native.rows_stream(self._rows)

    def to_pylist(self) -> list[dict[str, Any]]:
        """One dict for each row. A map is a list of pairs, and nanoseconds are cut to microseconds."""
        names = self.column_names
        return [dict(zip(names, row)) for row in self]

    def to_arrow(self) -> Any:
        """The cells of a variant are serac.Variant."""
        table = optional("pyarrow").table(self)
        if not _native.rows_hold_variant(self._rows):
            return table
        return importlib.import_module("serac._variant_type").with_variants(table)

    def to_pandas(self) -> Any:
        optional("pandas")
        return optional("pyarrow").table(self).to_pandas()

    def to_polars(self) -> Any:
        return optional("polars").DataFrame(self)

    def _preview(self) -> list[list[str]]:
        """The names, the types and the first rows."""
        rows = _native.rows_values(self._rows, PREVIEW_ROWS) if self._length else []
        lines = [*zip(*self._columns), *(["NULL" if cell is None else cell for cell in row] for row in rows)]
        shown = [
            ["".join(c if c.isprintable() else repr(c)[1:-1] for c in cell[: _CELL_WIDTH + 1]) for cell in line]
            for line in lines
        ]
        return [
            [cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 1] + "…" for cell in line] for line in shown
        ]

    def _caption(self) -> str:
        return f"{self._length:,} row{'' if self._length == 1 else 's'}"

    def _as_text(self, caption: str) -> str:
        lines = self._preview()
        widths = [max(map(len, column)) for column in zip(*lines)]
        text = [" │ ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        rule = ["─┼─".join("─" * width for width in widths)] if lines else []
        return "\n".join([*text[:2], *rule, *text[2:], f"({caption})"])

    def _as_html(self, caption: str) -> str:
        def section(name: str, tag: str, lines: list[list[str]]) -> str:
            rows = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) for line in lines)
            return f"<{name}>{''.join(f'<tr>{row}</tr>' for row in rows)}</{name}>"

        lines = self._preview()
        table = section("thead", "th", lines[:2]) + section("tbody", "td", lines[2:])
        return f"<table>{table}</table><small>{html.escape(caption)}</small>"

    def __repr__(self) -> str:
        return self._as_text(self._caption())

    def _repr_html_(self) -> str:
        return self._as_html(self._caption())
