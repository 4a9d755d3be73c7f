"""Compares expressions with Spark's over many combinations of values: each gives the same value, or an error in both.

A form such as "date_add({date}, {int})" names pools of literals. They are given as columns, which DuckDB or a kernel
computes, and a few as constants, which are folded.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from support.answers import empty_catalog
from support.spark import Spark

if TYPE_CHECKING:
    from serac import Catalog

Pools = Mapping[str, Sequence[str]]

_PLACE = re.compile(r"\{(\w+)\}")

# TryEval gives null for a row that fails, so one query answers for all the rows and expressions.
_ASK_SPARK = """
from pyspark.sql.classic.column import Column
parse = spark._jsparkSession.sessionState().sqlParser().parseExpression
try_eval = jvm.org.apache.spark.sql.catalyst.expressions.TryEval
column_of = jvm.org.apache.spark.sql.classic.ExpressionUtils.column
rows = spark.sql(source)
columns = [(column.name, column.dataType.simpleString()) for column in rows.selectExpr(*expressions).schema]
tried = [Column(column_of(try_eval(parse(text)))).alias(f"c{i}") for i, text in enumerate(texts)]
result = list(zip(columns, zip(*rows.select(*tried).collect())))
"""


def typed(kind: str, *literals: object) -> list[str]:
    """A pool of one type, with its null."""
    return [f"CAST({literal} AS {kind})" for literal in (*literals, "NULL")]


def strings(*texts: str) -> list[str]:
    return typed(
        "STRING",
        *("'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\0", "\\u0000") + "'" for text in texts),
    )


def _as_text(expression: str) -> str:
    return f"coalesce(string({expression}), '<null>')"


def _fill(form: str, values: Iterable[str]) -> str:
    rest = iter(values)
    return _PLACE.sub(lambda _: next(rest), form)


def _columns_of(form: str) -> Iterator[str]:
    """The first use of the pool `date` is the column date_1, and the second is date_2."""
    uses: Counter[str] = Counter()
    for pool in _PLACE.findall(form):
        uses[pool] += 1
        yield f"{pool}_{uses[pool]}"


class _Grid:
    """Rows in which each column goes through the whole of its pool, in a random order."""

    def __init__(self, forms: Sequence[str], pools: Pools, rng: random.Random, size: int) -> None:
        self.pools = {name: pools[name.rpartition("_")[0]] for form in forms for name in _columns_of(form)}
        self.picks = {name: rng.sample([n % len(pool) for n in range(size)], size) for name, pool in self.pools.items()}

    def whole(self) -> str:
        items = ", ".join(f"array({', '.join(pool)})[{name}] AS {name}" for name, pool in self.pools.items())
        rows = ", ".join(f"({', '.join(map(str, row))})" for row in zip(*self.picks.values(), strict=True))
        return f"SELECT {items} FROM VALUES {rows} AS t({', '.join(self.pools)})"

    def row(self, form: str, number: int) -> list[str]:
        return [self.pools[name][self.picks[name][number]] for name in _columns_of(form)]

    def part(self, form: str, numbers: Iterable[int]) -> str:
        rows = ", ".join(f"({n}, {', '.join(self.row(form, n))})" for n in numbers)
        return f"VALUES {rows} AS t(n, {', '.join(_columns_of(form))}) ORDER BY n"


def _fails(catalog: "Catalog", query: str) -> bool:
    from serac.exceptions import SeracError

    try:
        catalog.sql(query).to_arrow()
    except SeracError:
        return True
    return False


def _differences(
    catalog: "Catalog", grid: _Grid, form: str, answer: Any, sample: Callable[[list[int]], list[int]]
) -> Iterator[str]:
    column, values = answer
    expression = _fill(form, _columns_of(form))
    good = [n for n, value in enumerate(values) if value is not None]
    assert good, f"Spark fails for every row of {form}"
    items = f"{expression}, typeof({expression}), {_as_text(expression)}"
    table = catalog.sql(f"SELECT {items} FROM {grid.part(form, good)}").to_arrow()
    if (found := (table.column_names[0], table.column(1)[0].as_py())) != column:
        yield f"Spark: {column}; serac: {found}"
    for n, value in zip(good, table.column(2).to_pylist(), strict=True):
        if value != values[n]:
            yield f"{grid.row(form, n)}: Spark: {values[n]}; serac: {value}"
    for n in sample([n for n, value in enumerate(values) if value is None]):
        if not _fails(catalog, f"SELECT {_as_text(expression)} FROM {grid.part(form, [n])}"):
            yield f"{grid.row(form, n)}: only Spark fails"
    for n in sample(good):
        value = catalog.sql(f"SELECT {_as_text(_fill(form, grid.row(form, n)))}").to_arrow().column(0)[0].as_py()
        if value != values[n]:
            yield f"the constants {grid.row(form, n)}: Spark: {values[n]}; serac: {value}"


def grid_queries(form: str, pools: Pools, soak: int) -> list[str]:
    """The form on each value of its pools: over all the rows, over a few since a bad one ends a query, and folded."""
    rows = range(soak * max(6, *(len(pools[name]) for name in _PLACE.findall(form))))
    grid = _Grid([form], pools, random.Random(form), len(rows))
    item = _as_text(_fill(form, _columns_of(form)))
    on_columns = [f"SELECT {item} FROM {grid.part(form, part)}" for part in (rows, rows[:2], rows[2:4])]
    return on_columns + [f"SELECT {_as_text(_fill(form, grid.row(form, n)))}" for n in rows]


def assert_grid_as_spark(
    spark: Spark, forms: Sequence[str], pools: Pools, zone: str, soak: int, rows: int = 120
) -> None:
    from serac.exceptions import SeracError

    rng = random.Random(f"{zone} {soak}")
    grid = _Grid(forms, pools, rng, rows * soak)
    expressions = [_fill(form, _columns_of(form)) for form in forms]
    spark.sql(f"SET TIME ZONE '{zone}'", "SET spark.sql.timeType.enabled = true")
    texts = list(map(_as_text, expressions))
    answers = spark.python(_ASK_SPARK, source=grid.whole(), expressions=expressions, texts=texts)

    def sample(numbers: list[int]) -> list[int]:
        return rng.sample(numbers, min(len(numbers), 4 * soak * soak))

    problems = []
    with empty_catalog() as catalog:
        catalog.sql(f"SET TIME ZONE '{zone}'")
        for form, answer in zip(forms, answers, strict=True):
            try:
                problems += [f"{form}: {found}" for found in _differences(catalog, grid, form, answer, sample)][:5]
            except SeracError as error:
                problems.append(f"{form}: {error}")
    assert not problems, "\n".join(problems)
