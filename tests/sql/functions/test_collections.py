"""Arrays, maps, structs, lambdas and generators give Spark's values, types, names and errors."""

import pytest

from support.answers import assert_same_as_spark
from support.value_grid import assert_grid_as_spark, strings, typed

NAN = "double('NaN')"
MANY = f"array({', '.join(str(n * 37 % 50) for n in range(70))})"
POOLS = {
    "ints": typed("ARRAY<INT>", "array()", "array(1)", "array(3, 1, 2, 1)", "array(1, NULL)", "array(NULL, -5, NULL, 0)", MANY),
    "reals": typed("ARRAY<DOUBLE>", "array(0D, -0D)", "array(-0D, 1)", f"array({NAN}, 1, {NAN}, NULL)", "array()"),
    "texts": typed("ARRAY<STRING>", "array()", "array('b', 'a', 'é', 'b')", "array('', NULL, 'z')", "array(NULL)"),
    "nested": typed("ARRAY<ARRAY<INT>>", "array(array(1), array(), array(1))", "array(array(1, NULL), array(1, 0), array(NULL))", "array(NULL, array(2))"),
    "pairs": typed("ARRAY<STRUCT<a:INT,b:STRING>>", "array((2, 'x'), (1, NULL))", "array((1, 'x'), (1, 'x'))", "array((NULL, 'x'))", "array(NULL)", "array()"),
    "map": typed("MAP<INT,STRING>", "map()", "map(1, 'a', 2, NULL)", "map(3, 'c', 1, 'z')", "map(0, '')"),
    "real_map": typed("MAP<DOUBLE,INT>", "map(0D, 1)", f"map({NAN}, 2, 1, 3)"),
    "array_map": typed("MAP<ARRAY<INT>,INT>", "map(array(1), 1, array(1, NULL), 2)"),
    "int": typed("INT", 0, 1, 2, 5, -1, -2, -5, 100),
    "long": typed("BIGINT", 0, 1, 3, -1, 2**32 + 1),
    "real": typed("DOUBLE", "0D", "-0D", 1, NAN),
    "text": strings("a", "", "é"),
    "flag": typed("BOOLEAN", "true", "false"),
    "date": typed("DATE", "'2024-01-31'", "'2024-03-09'", "'2024-03-12'"),
    "ts": typed("TIMESTAMP", "'2024-03-09 02:30:00'", "'2024-03-11 02:30:00'", "'2024-01-31'"),
    "dt": typed("INTERVAL HOUR", 24, 36, -48, 23, 0),
    "ym": typed("INTERVAL MONTH", 1, -1),
}  # fmt: skip

ARRAYS = ["ints", "reals", "nested", "pairs"]

ELEMENTS = [
    *("array({int}, {long})", "named_struct('a', {int}, 'A b', {ints})", "map(nvl({int}, 3), {text}, 7L, 'x')", "map(nvl({real}, 2), 1)"),
    *("{ints}[{int}]", "{ints}[{long}]", "{pairs}[0]", "get({texts}, {int})", "element_at({ints}, {int})", "try_element_at({ints}, {int})"),
    *("try_element_at({nested}, -2)", "{map}[string({int})]", "{real_map}[{real}]", "{array_map}[{ints}]", "element_at({map}, {long})"),
    *("size({map})", "cardinality({ints})", "array_size({pairs})", "concat({ints}, {reals})", "flatten({nested})", "reverse({texts})"),
    *("array_append({ints}, {long})", "array_prepend({texts}, {text})", "array_insert({texts}, {int}, {text})"),
    *("slice({ints}, {int}, {int})", "array_repeat({text}, {int})", "array_join({texts}, {text})", "array_join({ints}, ',', {text})"),
    *("arrays_zip({ints}, {pairs}.b, reverse({texts}))", "sort_array(shuffle({ints}))", "array_compact({pairs})"),
    *("array_contains({ints}, {int})", "array_contains({nested}, {ints})", "array_position({reals}, {real})", "array_remove({ints}, {int})"),
    *(f"{name}({{{kind}}})" for name in ("array_max", "array_distinct", "array_sort") for kind in ARRAYS),
    *(f"{name}({{{kind}}}, {{{kind}}})" for name in ("array_union", "array_intersect", "array_except", "arrays_overlap") for kind in ARRAYS[:3]),
    *("array_min({texts})", "sort_array({nested}, false)", "sort_array({reals})", "map_keys({map})", "map_values({map})", "map_entries({map})"),
    *("map_from_arrays(array(1, 2), array_repeat({text}, 2))", "map_from_entries(map_entries({map}))", "map_concat({map}, map(9L, {text}))", "map_contains_key({map}, {real})"),
    *("sequence({int}, {int})", "sequence({int}, {int}, {int})", "sequence({date}, {date})", "sequence({date}, {date}, {ym})"),
    *("sequence({date}, {date}, {dt})", "sequence({ts}, {ts}, {dt})", "sequence({ts}, {ts}, make_interval(0, 0, 1, {int}, 1))"),
]  # fmt: skip

LAMBDAS = [
    *("transform({ints}, x -> x + {int})", "transform({texts}, (x, i) -> (x, i))", "transform({nested}, x -> transform(x, x -> -x))"),
    *( "filter({ints}, x -> x > {int})", "filter({pairs}, (p, i) -> i = 0 OR p.b IS NULL)"),
    *("exists({ints}, x -> x > {int})", "forall({ints}, x -> x > {int})", "exists({ints}, x -> 6 / (x - 2) > {int})"),
    *("aggregate({ints}, {int}, (sum, x) -> sum + x)", "reduce({texts}, {text}, (all, x) -> concat_ws('-', all, x), all -> length(all))"),
    "aggregate({ints}, named_struct('sum', 0, 'n', 0), (s, x) -> (s.sum + nvl(x, 0), s.n + 1), s -> try_divide(s.sum, s.n))",
    *("aggregate({nested}, array(0), (all, x) -> array_union(all, x))", "zip_with({ints}, {texts}, (a, b) -> concat(b, a))"),
    *("array_sort({ints}, (a, b) -> b - a)", "array_sort({texts}, (a, b) -> if(length(a) < length(b), -1, 1))"),
    *("array_sort({ints}, (a, b) -> nvl(a, 0) % 7 - nvl(b, 0) % 7)", "map_filter({map}, (k, v) -> k > {int} OR v = 'a')"),
    *("transform_keys({map}, (k, v) -> k + nvl({int}, 0))", "transform_values({map}, (k, v) -> array(k, length(v)))"),
    *("map_zip_with({map}, {real_map}, (k, a, b) -> (k, a, b))", "map_zip_with({map}, {map}, (k, a, b) -> coalesce(a, b))"),
]  # fmt: skip


@pytest.mark.parametrize("forms", [ELEMENTS, LAMBDAS], ids=["elements", "lambdas"])
def test_functions(spark, soak, forms):
    assert_grid_as_spark(spark, forms, POOLS, "America/Los_Angeles", soak)


def test_generators(spark):
    source = "VALUES (1, array(4, NULL), map('a', 1), array((1, 'x'), NULL)), (2, array(), map(), array()), (3, NULL, NULL, NULL) t(id, a, m, s)"
    calls = [
        f"{name}{outer}({column})"
        for name, column in [
            ("explode", "a"),
            ("explode", "m"),
            ("posexplode", "a"),
            ("posexplode", "m"),
            ("inline", "s"),
        ]
        for outer in ("", "_outer")
    ]
    queries = [f"SELECT id, {call} FROM {source}" for call in [*calls, "stack(2, id, NULL, 7, 8, 'x')"]]
    assert_same_as_spark(
        spark, [*queries, "SELECT * FROM stack(3, 1, 2)", "SELECT * FROM explode(collection => array(1, 2))"]
    )


def test_iceberg_transforms(spark):
    source = "VALUES (-128Y, 34L, 10.65, 'iceberg', X'000102', DATE '1969-12-31', TIMESTAMP '2017-11-16 22:31:08') t(y, n, d, s, b, day, ts)"
    calls = [f"bucket(16, {column})" for column in ("y", "n", "d", "s", "b", "day", "ts", "34")]
    calls += [f"truncate(10, {column})" for column in "yndsb"] + ["years(day)", "months(ts)", "days(ts)", "hours(ts)"]
    items = ", ".join(f"system.{call} AS c{i}" for i, call in enumerate(calls))
    assert_same_as_spark(spark, [f"SELECT {items} FROM {source}"])


def test_what_spark_rejects(spark):
    expressions = [
        *("named_struct('a')", "named_struct(1, 2)", "map(1)", "map(map(), 1)", "map(NULL, 1)", "array(1, array())", "array(1)['0']"),
        *("element_at(array(1), 1L)", "array_contains(array(1), NULL)", "array_contains(array(1), '1')", "array_append(array(1), 1.5)"),
        *("array_union(array(1), array('1'))", "array_distinct(array(map()))", "flatten(array(1))", "map_concat(map(), NULL)"),
        *("sequence(1.5, 2)", "sequence(current_date, current_date, 1)", "transform(NULL, x -> x)", "filter(array(1), x -> 1)"),
        *("transform(array(1), (a, b, c) -> a)", "aggregate(array(1L), 0, (a, x) -> a + x)", "array_sort(array(map()))"),
        *("map(0D, 1, -0D, 2)", "map_concat(map(1, 2), map(1, 3))", "map_from_arrays(array(1), array())", "transform_keys(map(1, 2), (k, v) -> NULL)"),
        *("explode(NULL)", "inline(array(1))", "stack(0, 1)", "stack(2, 1, 2L)", "system.hours(current_date)", "system.bucket(4, 1D)"),
    ]  # fmt: skip
    assert_same_as_spark(spark, [f"SELECT {expression}" for expression in expressions], fail=True)
