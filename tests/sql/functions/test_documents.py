"""The functions on JSON, variants, CSV and XML give Spark's values, types, names and errors."""

import pytest

from support.answers import assert_same_as_spark
from support.value_grid import assert_grid_as_spark, strings, typed

SCALARS = [
    *("null", "true", "1", "-0", "200", "3000000000", "12345678901234567890123", "1.50", "100.0", "0.01", "1e2", "1e999", "NaN", "-INF", "01", "1."),
    *('""', '"a"', '"1"', '"1,000.55"', '"NaN"', '"YQ=="', '"2020-01-02"', '"2020-01-02 03:04:05.678"', '"2020-07-02T03:04:05+01:00"', "'b\\''"),
    *('"\\u00e9\\ud83d\\ude00\\n\\u001f/"', '"\t"', '"\\x"', "[]", "[1, null, 2.5]", '[1, "a"]', "{}", '{"b": 1, "a": {"c": [{}]}}', "tru"),
]  # fmt: skip
POOLS = {
    "scalar": strings(*SCALARS),
    "member": strings(*(f'{{"a": {scalar}, "b": 2}}' for scalar in SCALARS)),
    "json": strings(
        *("", " ", "1 2", "[1,", '{"a":1} x', '{"a":null,"a":2,"b c":"x"}', '[[1,[2]],["😀"],[],3]', '[{"a":[1,2]},{"a":[3]},{"b":null},{"a":"x"}]'),
        *('{"a":[{"a":"b"}]}', "null", '{"a":1,}', "{a:1/**/}", '[{"a":1},null]'),
    ),
    "path": strings("$", "$.a", "$['b c']", '$["a"]', "$[0]", "$[1][0]", "$[*]", "$[*].a", "$[*][*]", "$[0][*]", "$[*].a[*]", "$.a[*].a", "$.*", "a", "$.", "$[ 0]", "$[9]"),
    "csv": strings(
        *("", "1,a", "1", "1,a,b", " 1, a ", ",", '"1",""', 'x,"a,b"', '1,"a\\"b"', '1,"a""b"', '1,"a" ', '1,"a', '1,a"b', "1;N", '1,"a\\\\"', "1,a\nb"),
    ),
    "field": strings("1", "+1", "1.5", "1e3", "1d", "Inf", "inf", "NaN", "TRUE", "t", '"1,000"', "2020-01-02", "2020-1-2 3:04", "2020-01-02T03:04Z", " 1", "99999999999"),
    "xml": strings(
        *("", "<a/>", "<a>", '<a x="1" y="b"><b>1</b><b x="2">2.5</b><!--c--><c> t  u <b>3</b></c>v</a>', '<n:a xmlns:n="u"><n:b>x</n:b></n:a>'),
        *("<p><a> 1 </a><b>2</b></p>", "<p><a/><b>2</b></p>", "<p><a>x</a><b>2</b></p>", "<p><b>2</b><A>1.5</A></p>", "<p><a>true</a></p>"),
        *('<p><a x="1"><k>1</k><l>2</l></a><a>2020-01-02</a></p>', "<p><a>1,000</a></p>", "<p><a>+1</a>t</p>", '<p x="x"><b>2</b></p>', "<p><a>1d</a></p>"),
    ),
    "text": strings("", " a ", "a,b", 'a"\\', "#a", "é\n😀"),
    "real": typed("DOUBLE", 0, 1e10, "'NaN'"),
    "decimal": typed("DECIMAL(20,9)", 0, 1.5, 1e-8),
    "ts": typed("TIMESTAMP", "'2020-01-02 03:04:05.6789'", "'1800-07-01'"),
}  # fmt: skip

TYPES = [
    "boolean",
    "tinyint",
    "int",
    "float",
    "decimal(6,1)",
    "string",
    "date",
    "timestamp",
    "timestamp_ntz",
    "array<double>",
    "map<string,string>",
]
RECORD = "struct({text} s, {real} r, {decimal} d, {ts} t, date({ts}), array({text}), map(1, {real}), binary({text}))"

JSON = [
    *("get_json_object({json}, {path})", "get_json_object({member}, '$.a')", "get_json_object({member}, '$')", "json_array_length({json})"),
    *(f"get_json_object({{json}}, '$[*]{rest}')" for rest in ("", ".a", "[*]", ".a[*]", "[0]")),
    *("json_object_keys({json})", "hex(from_json(replace({member}, '\\t'), 'a binary').a)", "from_json({member}, 'a variant')"),
    *(f"from_json({{member}}, 'a {kind}, b int')" for kind in TYPES),
    *(f"from_json({{json}}, '{schema}')" for schema in ("a int, _corrupt_record string", "array<struct<a:array<int>>>")),
    "from_json({json}, 'a int', map('mode', 'FAILFAST', 'allowComments', 'true', 'allowUnquotedFieldNames', 'true'))",
    "from_json({member}, 'a timestamp', map('timestampFormat', 'yyyy-MM-dd', 'timeZone', 'Asia/Tokyo'))",
    *(f"to_json({RECORD})", f"to_json({RECORD}, map('pretty', 'true', 'ignoreNullFields', 'false', 'timestampFormat', 'HH'))"),
]  # fmt: skip

VARIANTS = [
    *("to_json(parse_json({scalar}))", "to_json(try_parse_json({json}))", "schema_of_variant(try_parse_json({member}))"),
    *("is_variant_null(try_parse_json({scalar}))", "variant_get(try_parse_json({json}), {path})", "try_parse_json({member}):a::string"),
    *(f"try_variant_get(try_parse_json({{scalar}}), '$', '{kind}')" for kind in [*TYPES, "b int, a string"]),
    *("CAST(try_parse_json({scalar}) AS ARRAY<INT>)", "to_json(CAST(array({decimal}) AS VARIANT))", "year(CAST(CAST({ts} AS VARIANT) AS DATE))"),
    "to_json(to_variant_object(struct({text} s, float({real}), {ts} t, timestamp_ntz'2020-01-01', binary({text}), map('k', try_parse_json({json})))))",
]  # fmt: skip

CSV = [
    *("from_csv({csv}, 'a int, b string')", "from_csv({csv}, 'a int, _corrupt_record string, b string')"),
    "from_csv({csv}, 'a int, b string', map('mode', 'FAILFAST'))",
    "from_csv({csv}, 'a string, b string', map('sep', ';', 'nullValue', 'N'))",
    "from_csv({csv}, 'a int, b string', map('escape', '\"', 'ignoreLeadingWhiteSpace', 'true', 'ignoreTrailingWhiteSpace', 'true'))",
    *(f"from_csv({{field}}, 'a {kind}')" for kind in TYPES[:-2]),
    *(f"to_csv({RECORD})", f"to_csv({RECORD}, map('nullValue', 'N', 'sep', ';'))", "to_csv(struct({text}, {text}), map('quoteAll', 'true'))"),
]  # fmt: skip

PATHS = [
    *("a/b", "//b[last()]", "(//b)[3]/ancestor::*[1]", "/a/b[@x = 2]/preceding-sibling::b", "name(//b[2]/following::*)", "count(//node() | //@*)"),
    *("sum(//b) div 3 mod -2", "//b > 2 and not(//z) or . = 1", "normalize-space(//c)", "translate(substring(/, 1.5, 4), '12', 'x')"),
    *("concat(local-name(*), string-length(), round(-2.5), 1 div 0)", "substring-after(//c, 't')", "//*[starts-with(., '2')][position() = 1]/../@y"),
]  # fmt: skip
XML = [
    *(f'xpath_string({{xml}}, "{path}")' for path in PATHS),
    *("xpath({xml}, '//@x | //b | //text() | //comment()')", "xpath_boolean({xml}, '//b')", "xpath_int({xml}, '//b[2]')", "xpath_float({xml}, '//b')"),
    *(f"from_xml({{xml}}, 'a {kind}, b int, _x int')" for kind in [*TYPES[:-1], "struct<_x:int,k:int,_VALUE:string>"]),
    "from_xml({xml}, '_VALUE string, c string, _corrupt_record string')",
    "to_xml(named_struct('a', {text}, '_b', {text}, 'c', array(array({real})), 'd', map('_k', {decimal}, '_VALUE', 1), 'e', {ts}))",
    "to_xml(named_struct('a', {text} || '>]>', '_b', {text}), map('nullValue', 'N', 'rowTag', 'r', 'indent', ''))",
]  # fmt: skip


@pytest.mark.parametrize("forms", [JSON, VARIANTS, CSV, XML], ids=["json", "variants", "csv", "xml"])
def test_functions(spark, soak, forms):
    assert_grid_as_spark(spark, forms, POOLS, "America/Los_Angeles", soak)


def test_inferred_schemas(spark):
    valid = [
        scalar
        for scalar in SCALARS
        if scalar not in ("01", "1.", '"\t"', '"\\x"', "tru", "1e2", "1e999", "NaN", "-INF")
    ]
    document = strings(
        "{" + ", ".join(f'"k {i}": {scalar}, "m{i}": [{scalar}, 1.5]' for i, scalar in enumerate(valid)) + "}"
    )[0]
    options = ["primitivesAsString", "prefersDecimal", "inferTimestamp", "dropFieldIfAllNull"]
    queries = [f"SELECT schema_of_json({document}, map('{option}', 'true')) AS found" for option in ["none", *options]]
    queries.append(
        f"SELECT {', '.join(f'schema_of_csv({field}) AS c{i}' for i, field in enumerate(POOLS['field'][:-1]))}"
    )
    queries.append(
        """SELECT schema_of_variant_agg(parse_json(j)) FROM VALUES ('{"a": 1}'), (NULL), ('{"a": 1.5, "b": [null]}') t(j)"""
    )
    assert_same_as_spark(spark, queries)


def test_csv_is_quoted_for_the_white_space_that_ends_a_field(spark):
    assert_same_as_spark(spark, [r"SELECT to_csv(struct('a\tb\n', '\na', '\n', ' #a ')) AS line"])


def test_generators(spark):
    source = f"VALUES {', '.join(POOLS['json'])} t(j)"
    queries = [
        f"SELECT j, json_tuple(j, 'a', 'b c', string(NULL), 'a') FROM {source}",
        f"SELECT j, v.* FROM {source}, LATERAL variant_explode(try_parse_json(j)) v",
        f"SELECT j, v.* FROM {source}, LATERAL variant_explode_outer(try_parse_json(j)) v",
    ]
    assert_same_as_spark(spark, queries)


def test_parse_json_keeps_every_digit(serac):
    numbers = "[1234567890123456.78,12345678901234567890123]"
    serac.sql(
        f"CREATE TABLE db.t (v VARIANT) TBLPROPERTIES ('format-version' = '3'); INSERT INTO db.t VALUES (parse_json('{numbers}'))",
        "--dialect",
        "spark",
    )
    assert serac.run("scan", "db.t", "--format", "jsonl").stdout.strip() == f'{{"v":{numbers}}}'


def test_what_spark_rejects(spark):
    expressions = [
        *("parse_json(1)", "get_json_object(1, '$')", "json_tuple('{}', 1)", "from_json('1', 'int')", "from_json('{}', 1)", "from_json('{}', 'a b c')"),
        *("from_json('{}', 'map<int,int>')", "from_json('{}', 'a int', map('mode', 'DROPMALFORMED'))", "from_json('{}', 'a int', map('a', 1))"),
        *("to_json(1)", "to_json(struct(1), struct(1))", "schema_of_json(NULL)", "schema_of_json(string(id))", "schema_of_json('{')"),
        *("variant_get('1', '$')", "variant_get(parse_json('1'), '$', 'interval day')", "CAST(struct(1) AS VARIANT)", "to_variant_object(1)"),
        *("to_variant_object(map(1, 2))", "from_csv('1', 'array<int>')", "from_csv('1', 'a array<int>')", "to_csv(1)", "schema_of_csv(NULL)"),
        *("xpath('<a/>', '1')", "xpath('<a/>', 'a[')", "xpath('<a/>', string(id))", "to_xml(array(1))", "to_xml(named_struct('a b', 1))"),
    ]  # fmt: skip
    assert_same_as_spark(spark, [f"SELECT {expression} FROM range(1)" for expression in expressions], fail=True)
