"""What Spark and serac each answer to a query, in a form that can be compared: names, types, and values as strings."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from support.command import PROGRAM
from support.spark import Spark

if TYPE_CHECKING:
    from serac import Catalog

# Functions import the package as they run: this file is also collected for the builds with sanitizers, which lack it.
sys.path.insert(0, str(PROGRAM.parent / "python"))

_NUMBER = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")

# Rows that need no table are computed while Spark plans the query, which is ten times as quick as a job. Each call of
# Java is a round trip, so a row comes back as one string.
_ASK_SPARK = """
import json
from pyspark.sql.types import StructType

session = spark._jsparkSession
result = []
for query in queries:
    try:
        schema = StructType.fromJson(json.loads(session.sql(query).schema().json()))
        types = [column.dataType.simpleString() for column in schema]
        shown = ", ".join(f"hex(c{i})" if kind == "binary" else f"string(c{i})" for i, kind in enumerate(types))
        source = f"({query}) AS answer({', '.join(f'c{i}' for i in range(len(types)))})"
        # The query comes first: after the word array, Spark does not read >> as an operator.
        run = session.sql(f"FROM {source} SELECT to_json(array({shown}))").queryExecution()
        plan = run.optimizedPlan()
        if plan.nodeName() == "LocalRelation":
            rows = [plan.data().apply(i) for i in range(plan.data().size())]
        else:
            rows = run.executedPlan().executeCollect()
        result.append((schema.names, types, [json.loads(row.getString(0)) for row in rows]))
    except Exception as error:
        result.append(str(error)[:200])
"""


@dataclass
class Answer:
    names: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    rows: list[list[str | None]] = field(default_factory=list)
    error: str | None = None
    is_refusal: bool = False


def spark_answers(spark: Spark, queries: Iterable[str]) -> list[Answer]:
    answers = spark.python(_ASK_SPARK, queries=list(queries))
    return [Answer(error=found) if isinstance(found, str) else Answer(*found) for found in answers]


def open_catalog(warehouse: Path) -> "Catalog":
    from serac import load_catalog

    return load_catalog(warehouse=warehouse)


@contextmanager
def empty_catalog() -> Iterator["Catalog"]:
    with TemporaryDirectory() as home, open_catalog(Path(home)) as catalog:
        yield catalog


def serac_answer(catalog: "Catalog", query: str) -> Answer:
    from serac.exceptions import SeracError, UnsupportedError

    try:
        names = catalog.sql(query).to_arrow().column_names
        columns = [f"c{i}" for i in range(len(names))]
        source = f"({query}) AS answer({', '.join(columns)})"
        types = _rows(catalog, [f"typeof({c})" for c in columns], f"(SELECT 1) LEFT JOIN {source} ON true LIMIT 1")[0]
        shown = [f"hex({c})" if kind == "binary" else f"string({c})" for c, kind in zip(columns, types, strict=True)]
        return Answer(names, types, _rows(catalog, shown, source))
    except SeracError as error:
        return Answer(error=str(error), is_refusal=isinstance(error, UnsupportedError))


def _rows(catalog: "Catalog", items: list[str], source: str) -> list[list[Any]]:
    table = catalog.sql(f"SELECT {', '.join(items)} FROM {source}").to_arrow()
    return [list(row) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]


def _is_same_value(kind: str, wanted: str | None, found: str | None) -> bool:
    """The last digits of a double depend on the order of a sum, and on the library that computes a sine."""
    if wanted == found or wanted is None or found is None or "double" not in kind:
        return wanted == found
    left, right = _NUMBER.split(wanted), _NUMBER.split(found)
    return left[::2] == right[::2] and all(
        float(a) != float(b) and math.isclose(float(a), float(b), rel_tol=1e-12) or a == b
        for a, b in zip(left[1::2], right[1::2], strict=True)
    )


def difference(wanted: Answer, found: Answer) -> str | None:
    """How serac's answer differs from Spark's, or None. Rows may come in any order, and any error equals another."""
    if wanted.error or found.error:
        if wanted.error and found.error:
            return None
        return f"Spark: {wanted.error or wanted.rows[:3]}\n  serac: {found.error or found.rows[:3]}"
    if len(wanted.names) != len(found.names) or len(wanted.rows) != len(found.rows):
        return f"Spark: {wanted}\n  serac: {found}"
    expected, actual = (sorted(answer.rows, key=repr) for answer in (wanted, found))
    problems = []
    for i, (name, kind) in enumerate(zip(wanted.names, wanted.types, strict=True)):
        pairs = [(a[i], b[i]) for a, b in zip(expected, actual, strict=True) if not _is_same_value(kind, a[i], b[i])]
        if (name, kind) != (found.names[i], found.types[i]) or pairs:
            problems.append(f"Spark: {name} {kind}; serac: {found.names[i]} {found.types[i]}; values {pairs[:5]}")
    return "\n  ".join(problems) or None


def assert_same_as_spark(spark: Spark, queries: Iterable[str], fail: bool = False) -> None:
    """Each query gives Spark's answer. With `fail`, that is an error for each, and otherwise for none."""
    queries = list(queries)
    with empty_catalog() as catalog:
        problems = []
        for query, wanted in zip(queries, spark_answers(spark, queries), strict=True):
            problem = difference(wanted, serac_answer(catalog, query))
            if problem or bool(wanted.error) != fail:
                problems.append(f"{query[:300]}\n  {problem or wanted.error or 'Spark accepts it'}")
    assert not problems, "\n".join(problems)
