"""The expressions that the other files compare with Spark, run without Spark or Python, so that sanitizers see them."""

import pytest

from sql.functions import (
    test_aggregates,
    test_collections,
    test_documents,
    test_regular_expressions,
    test_strings,
    test_times,
)
from support.command import PROGRAM, Serac
from support.value_grid import grid_queries, strings, typed

pytestmark = pytest.mark.sanitize

NUMBERS = {
    "long": typed("BIGINT", 0, 7, -3, 2**63 - 1, -(2**63)),
    "int": typed("INT", 0, 2, -1, 40, 2**31 - 1, -(2**31)),
    "real": typed("DOUBLE", "-0D", 0.125, -2.5, 1e23, 5e-324, 1.7e308, "'NaN'", "'inf'"),
    "short": typed("DECIMAL(15,2)", 0, 1.25, -9999999999999.99),
    "wide": typed("DECIMAL(38,10)", 0, -0.5, 1e-10, f"'{'9' * 28}.{'9' * 10}'", f"'-{'9' * 28}.{'9' * 10}'"),
    "text": strings("", " 12 ", "-1.5e3", "1e999", "ff", "٣", "9" * 45, "-9223372036854775808", "1e-2147483649"),
}
KINDS = ["long", "real", "short", "wide"]
ARITHMETIC = [
    *(f"{{{kind}}} {sign} {{{kind}}}" for kind in KINDS for sign in "+-*/%"),
    *(f"{name}({{{kind}}}, {scale})" for kind in KINDS for name, scale in (("round", 1), ("bround", -2), ("ceil", -1))),
    *(f"try_cast({{{kind}}} AS {target})" for kind in [*KINDS, "text"] for target in ("int", "float", "decimal(20, 4)")),
    *("{long} div {long}", "pmod({wide}, {short})", "shiftleft({long}, {int})", "bit_get({long}, {int})", "factorial({int})"),
    *("conv({text}, 16, -10)", "bin({long})", "width_bucket({real}, -3, 3, {long})"),
]  # fmt: skip
PATTERNS = {
    "ts": test_times.POOLS["ts"],
    "moment": test_times.POOLS["moment_text"],
    "pattern": strings(*test_times.USUAL),
}
GRIDS = {
    "numbers": (NUMBERS, ARITHMETIC),
    "strings": (test_strings.POOLS, test_strings.PARTS + test_strings.BUILDERS + test_strings.CODES + test_strings.FORMATS),
    "regular_expressions": (test_regular_expressions.POOLS, test_regular_expressions.FORMS),
    "documents": (test_documents.POOLS, test_documents.JSON + test_documents.VARIANTS + test_documents.CSV + test_documents.XML),
    "collections": (test_collections.POOLS, test_collections.ELEMENTS + test_collections.LAMBDAS),
    "times": (test_times.POOLS, test_times.IN_ANY_ZONE + test_times.IN_ONE_ZONE),
    "patterns": (PATTERNS, ["date_format({ts}, {pattern})", "try_to_timestamp({moment}, {pattern})"]),
}  # fmt: skip


def outcomes(folder, queries):
    """For each query, "ok" or its error."""
    statements = ["SET TIME ZONE 'America/Los_Angeles'", *queries]
    runner = Serac(folder, program=[PROGRAM.parent / "tests/run_statements"])
    result = runner.run(runner.warehouse, stdin="".join(f"{text}\0" for text in statements), status=None)
    *found, _ = result.output.decode(errors="replace").split("\0")
    assert result.status == 0, f"{statements[len(found) :][:1]}\n{result.stderr}"
    return dict(zip(statements, found, strict=True))


@pytest.mark.parametrize(("pools", "forms"), GRIDS.values(), ids=GRIDS)
def test_each_form_gives_values_or_errors_cleanly(tmp_path, soak, pools, forms):
    queries = {form: grid_queries(form, pools, soak) for form in forms}
    found = outcomes(tmp_path, [query for group in queries.values() for query in group])
    assert not {form: found[group[0]] for form, group in queries.items() if all(found[q] != "ok" for q in group)}


def test_aggregates_run_cleanly(tmp_path):
    queries = [
        f"SELECT {items} FROM {test_aggregates.ROWS} GROUP BY g" for items in test_aggregates.AGGREGATES.values()
    ]
    assert set(outcomes(tmp_path, queries).values()) == {"ok"}
