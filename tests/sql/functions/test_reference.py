"""The examples of Spark's function reference, read from the installed Spark, give Spark's answers or are refused."""

import re
import runpy
from dataclasses import replace

import pytest

from support.answers import Answer, difference, empty_catalog, serac_answer, spark_answers
from support.command import PROGRAM
from support.spark import sqlite_catalog
from support.tools import CHECKOUT

PAGE = runpy.run_path(CHECKOUT / "scripts/function_page.py")

DESCRIBE_ALL = """
names = [row[0] for row in spark.sql("SHOW SYSTEM FUNCTIONS").collect() if "." not in row[0]]
session = spark._jsparkSession
result = {name: session.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collectAsList().toString() for name in names}
"""

# Their values depend on the moment, the session or chance, so only their names and types are compared.
UNREPEATABLE = re.compile(
    r"\b(current_(date|time|timestamp|database|schema)|curdate|localtimestamp|now|shuffle|uuid|version)\b"
    r"|\b(rand|randn|random|unix_timestamp)\(\)|mode\(col, false\)|aes_encrypt\([^)]*'(GCM|DEFAULT|0000111122223333)'\)",
    re.IGNORECASE,
)
NOT_ONE_ROW = re.compile(
    r"\b(from\s+(values|\(|range)|from \w+\(|\w*explode|inline|stack|json_tuple|raise_error)", re.IGNORECASE
)
BATCH = 25


@pytest.fixture(scope="module")
def reference(spark_catalog, tmp_path_factory):
    """A Spark session, and what it says of each of its functions."""
    spark = spark_catalog(sqlite_catalog(tmp_path_factory.mktemp("reference")))
    spark.sql("SET spark.sql.timeType.enabled = true")
    return spark, spark.python(DESCRIBE_ALL)


def ask_together(spark, queries):
    """Spark's answers to queries of one row, asked as one query in which a column parts each from the next."""
    if len(queries) == 1:
        return spark_answers(spark, queries)
    [whole] = spark_answers(
        spark, ["SELECT " + "".join(f"{query[len('SELECT') :]}, 0 AS boundary, " for query in queries)[:-2]]
    )
    if whole.error or len(whole.rows) != 1:
        middle = len(queries) // 2
        return ask_together(spark, queries[:middle]) + ask_together(spark, queries[middle:])
    ends = [i for i, name in enumerate(whole.names) if name == "boundary"]
    parts = [slice(start + 1, end) for start, end in zip([-1, *ends], ends, strict=False)]
    return [Answer(whole.names[part], whole.types[part], [whole.rows[0][part]]) for part in parts]


def test_examples(reference):
    spark, descriptions = reference
    found = (re.findall(r"(?s)> (SELECT\b.*?);\s*\n", text) for text in descriptions.values())
    examples = list(dict.fromkeys(query for queries in found for query in queries))
    alone = [query for query in examples if NOT_ONE_ROW.search(query)]
    together = [query for query in examples if query not in alone]
    answers = dict(zip(alone, spark_answers(spark, alone), strict=True))
    for start in range(0, len(together), BATCH):
        batch = together[start : start + BATCH]
        answers.update(zip(batch, ask_together(spark, batch), strict=True))

    refused, different = [], []
    with empty_catalog() as catalog:
        for query in examples:
            wanted, given = answers[query], serac_answer(catalog, query)
            if UNREPEATABLE.search(query):
                wanted, given = replace(wanted, rows=[]), replace(given, rows=[])
            if problem := difference(wanted, given):
                (refused if given.is_refusal else different).append(f"{query}\n  {problem[:600]}")
    print(f"{len(examples)} examples: {len(refused)} refused, {len(different)} different", *refused, sep="\n")
    assert len(examples) > 900
    assert not different, "\n".join(different)
    assert len(refused) <= len(examples) / 10


def test_each_of_sparks_functions_is_defined_or_refused_by_name(reference):
    supported, missing = PAGE["supported_names"](PROGRAM), PAGE["missing_names"]()
    assert missing == {name for name in reference[1] if name.isidentifier()} - supported
    with empty_catalog() as catalog:
        for name in missing:
            answer = serac_answer(catalog, f"SELECT {name}(1)")
            assert answer.is_refusal and name in answer.error


def test_the_page_of_functions_is_current():
    assert PAGE["PAGE"].read_text() == PAGE["page"](PROGRAM), "run scripts/function_page.py"
