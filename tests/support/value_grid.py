"""Compares an expression with Spark's over many combinations of values, and finds for each the same value or an error.

A form such as "date_add({date}, {int})" names pools of literals. They are given as columns, which DuckDB or a kernel
computes, and a few as constants, which are folded.
"""

import math
import random
import re
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import serac

_PLACE = re.compile(r"\{(\w+)\}")
_FAILS = "<an error>"

# TryEval gives null for a row that fails, so one query answers for all the rows.
_ASK_SPARK = """
catalyst = jvm.org.apache.spark.sql.catalyst
parser = spark._jsparkSession.sessionState().sqlParser()
result = []
for expression, source in questions:
    try:
        rows = spark.sql(f"SELECT * FROM {source}")
        column = rows.selectExpr(expression).schema[0]
        tried = catalyst.expressions.TryEval(parser.parseExpression(f"coalesce(string({expression}), '<null>')"))
        shown = jvm.org.apache.spark.sql.classic.ExpressionUtils.column(tried)
        frame = type(rows)(rows._jdf.withColumn("shown", shown), spark).select("shown")
        result.append((column.name, column.dataType.simpleString(), [row[0] or fails if row[0] != "" else "" for row in frame.collect()]))
    except Exception as error:
        result.append(str(error)[:300])
"""


class Question:
    def __init__(self, form, pools, rng, most):
        self.form = form
        columns = [pools[name] for name in _PLACE.findall(form)]
        total = math.prod(map(len, columns))
        self.rows = []
        for number in rng.sample(range(total), min(total, most)):
            row = []
            for pool in columns:
                number, place = divmod(number, len(pool))
                row.append(pool[place])
            self.rows.append(row)
        self.first = [pool[0] for pool in columns]
        self.expression = self.filled([f"x{i}" for i in range(len(columns))])

    def filled(self, values):
        rest = iter(values)
        return _PLACE.sub(lambda _: next(rest), self.form)

    def source(self, numbers):
        rows = ", ".join(f"({', '.join([str(n), *self.rows[n]])})" for n in numbers)
        return f"VALUES {rows} AS t({', '.join(['n', *(f'x{i}' for i in range(len(self.first)))])})"


def _shown(catalog, expression, source):
    try:
        query = f"SELECT coalesce(string({expression}), '<null>') FROM {source} ORDER BY n"
        return catalog.sql(query).to_arrow().column(0).to_pylist()
    except serac.exceptions.SeracError as error:
        return str(error)


def _differences(catalog, question, answer, rng, singles):
    if isinstance(answer, str):
        yield f"Spark fails: {answer}"
        return
    name, kind, values = answer
    good = [n for n, value in enumerate(values) if value != _FAILS]
    if not good:
        yield "Spark fails for every row"
        return
    try:
        table = catalog.sql(f"SELECT {question.expression}, typeof({question.expression}) FROM {question.source(good[:1])}").to_arrow()
        if (table.column_names[0], table.column(1)[0].as_py()) != (name, kind):
            yield f"Spark: {name} {kind}; serac: {table.column_names[0]} {table.column(1)[0]}"
    except serac.exceptions.SeracError as error:
        yield str(error)
    found = _shown(catalog, question.expression, question.source(good))
    if isinstance(found, str):
        yield found
    else:
        for n, value in zip(good, found, strict=True):
            if value != values[n]:
                yield f"{question.rows[n]}: Spark: {values[n]}; serac: {value}"
    bad = [n for n, value in enumerate(values) if value == _FAILS]
    for n in rng.sample(bad, min(len(bad), singles)):
        if not isinstance(found := _shown(catalog, question.expression, question.source([n])), str):
            yield f"{question.rows[n]}: Spark fails; serac: {found[0]}"
    chosen = rng.sample(good, min(len(good), singles))
    constants = ", ".join(f"coalesce(string({question.filled(question.rows[n])}), '<null>')" for n in chosen)
    found = _shown(catalog, f"concat_ws('|', {constants})", "VALUES (0) AS t(n)")
    if found != ["|".join(values[n] for n in chosen)]:
        yield f"as constants {[question.rows[n] for n in chosen]}: Spark: {[values[n] for n in chosen]}; serac: {found}"


@contextmanager
def _session(spark, zone):
    spark.sql(f"SET TIME ZONE '{zone}'", "SET spark.sql.timeType.enabled = true")
    with TemporaryDirectory() as home, serac.load_catalog(warehouse=home, dialect="spark") as catalog:
        catalog.sql(f"SET TIME ZONE '{zone}'")
        yield catalog


def typed(kind, *literals):
    """A pool of one type, with its null."""
    return [f"CAST({literal} AS {kind})" for literal in (*literals, "NULL")]


def strings(*texts):
    return typed("STRING", *("'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for text in texts))


def assert_grid_as_spark(spark, forms, pools, zone="UTC", soak=1, rows=60):
    rng = random.Random(f"{zone} {soak}")
    questions = [Question(form, pools, rng, rows * soak) for form in forms]
    with _session(spark, zone) as catalog:
        asked = [(question.expression, question.source(range(len(question.rows)))) for question in questions]
        problems = [
            f"{question.form}: {difference[:600]}"
            for question, answer in zip(questions, spark.python(_ASK_SPARK, questions=asked, fails=_FAILS), strict=True)
            for difference in list(_differences(catalog, question, answer, rng, 3 * soak))[:6]
        ]
    assert not problems, "\n".join(problems)
