"""Casts, operators and functions of numbers give Spark's answers."""

import random
import struct

import pytest

from support.answers import assert_same_as_spark


def over(rows, *items):
    """Queries of `items` over the columns a and b."""
    return [f"SELECT a, b, {item} FROM VALUES {', '.join(f'({a}, {b})' for a, b in rows)} AS t(a, b)" for item in items]


def test_doubles_and_floats_print_as_in_java(spark, soak):
    numbers = random.Random(1)

    def bits(code):
        return struct.unpack(code, numbers.randbytes(struct.calcsize(code)))[0]

    makers = [
        lambda: bits("d"),
        lambda: bits("f"),
        lambda: numbers.randrange(1000) * 10.0 ** numbers.randint(-30, 30),
        lambda: 2.0 ** numbers.randint(-1074, 1023),
        lambda: 2.0 ** numbers.randint(-149, 127),
        lambda: float(numbers.getrandbits(numbers.randint(1, 90))),
        lambda: round(numbers.uniform(-1000, 1000), numbers.randint(0, 6)),
    ]
    items = (
        "s, string(double(s)), string(float(s)), try_cast(double(s) AS decimal(38, 10)), string(round(double(s), 2))"
        ", try_cast(double(s) AS decimal(9, 2)), string(bround(float(s), 1))"
    )
    texts = (" ".join(repr(make()) for make in makers for _ in range(100)) for _ in range(2 * soak))
    assert_same_as_spark(spark, (f"SELECT {items} FROM (SELECT explode(split('{text}', ' ')) AS s)" for text in texts))


def test_decimal_arithmetic_is_exact_to_38_digits(spark, soak):
    numbers = random.Random(2)

    def column():
        precision = numbers.choice([3, 9, 15, 18, 19, 28, 37, 38, 38])
        scale = numbers.randint(0, precision)
        sizes = [precision, precision, 1, *(numbers.randint(1, precision) for _ in range(9))]
        digits = [numbers.choice([1, -1]) * numbers.choice([10**n - 1, numbers.randrange(1, 10**n)]) for n in sizes]
        return [f"CAST('{number}e-{scale}' AS decimal({precision}, {scale}))" for number in numbers.sample(digits, 12)]

    tried = ", ".join(f"try_{name}(a, b)" for name in ("add", "subtract", "multiply", "divide"))
    # Spark fails on a remainder whose quotient has more than 39 digits.
    tried += ", if(abs(double(a) / b) < 1e38, a % b, NULL)"
    others = "a < b, string(double(a)), string(float(b)), try_cast(a AS decimal(20, 4)), try_cast(b AS int)"
    tables = (list(zip(column(), column(), strict=True)) for _ in range(15 * soak))
    assert_same_as_spark(spark, (query for rows in tables for query in over(rows, f"{tried}, {others}")))


def test_products_past_64_bits(spark):
    rows = [("9999999999999.99", "-9999999999999.99"), ("1.25", "0.07"), ("NULL", "1"), ("-0.01", "NULL")]
    assert_same_as_spark(spark, over(rows, "a * b, a * (1 - b) * 1000.5, a * b + a, a * b - a * a, a / b, pmod(a, b)"))


def test_signs_of_zero_and_large_areas(spark):
    assert_same_as_spark(
        spark, over([("-0.0D", "1E200D")], "least(b, a, a), -a, asinh(-b), acosh(b), (a = 0) IS NOT UNKNOWN")
    )


def test_strings_convert_as_in_java(spark):
    texts = """1 +1 -0 1. .5 1.5 1e2 1E+2 1e 1e-400 1e400 0x1p3 0x10 1d 1f 1L inf -Infinity nan -NaN +nan 127 128 1_0 --1
               9223372036854775807 9223372036854775808 -9223372036854775808 99.995 0e99 ١٢.٥ ７ 𝟏 é t YES n off \\t7\\n 1\\u007f"""
    types = ["boolean", "tinyint", "int", "bigint", "float", "double", "decimal(4,2)", "decimal(38,0)"]
    items = ", ".join(f"string(try_cast(a AS {kind}))" for kind in types)
    assert_same_as_spark(spark, over([(f"'{text}'", 0) for text in ["", " ", *texts.split()]], items))


def test_names_and_types_of_constants(spark):
    queries = [
        "1Y, 1S, 1, 2147483648, -2147483648, 9223372036854775808, 1L, 1.0, .5, 0.00, 1e2, 1E-10BD, 1e2BD, 1.5F, 2D",
        "1 + 1Y, 1.5 * 1Y, 1.5 * 2, 1 / 2, 7 div 2, 7 % -2, pmod(-7, 3), -(1), +1, negative(1), '1' + 1, '1' / 2, 1F + 1",
        "NULL + NULL, -NULL, NULL div NULL, 1.5 / NULL, NULL / 1.5, NULL & NULL, NULL = NULL, NOT NULL, if(NULL, 1, 2)",
        "true AND true AND false, 1 IN (2, NULL), 1 BETWEEN 0 AND 2, 1 <=> NULL, 1 != 2, 1 > 0.5, 1.5 <= 2",
        "round(1.25, 1), bround(2.5D), round(15, -1), round(99.9, -1), round(1.5, NULL), ceil(1.5), floor(-1.55, 1)",
        "sqrt(4), log(2), log(2, 8), ln(0), pow(2, 3), power(1, double('nan')), e(), pi(), signum(-2), factorial(20)",
        "1 << 33, -1 >>> 1, shiftright(-8L, 1), bit_count(-1Y), getbit(5, 2), bin(-1), conv('-ff', 16, -10), ~0",
        "int('1'), decimal(1.5), string(1), width_bucket(5.3, 0.2, 10.6, 5), bitmap_bit_position(-5), bitmap_count(X'0F')",
        "rand(1), randn(7L), rand(NULL), uniform(0, 10, 1), uniform(0.0, 10.0, 1), uniform(-10F, 0, 2)",
        "array(1, NULL) < array(1, 0), struct(1, NULL) = struct(1, NULL), try_cast(array('1', 'a') AS array<int>)",
        "string(struct(NULL, map(1, array(1.50)))), CAST(struct(1, '2') AS struct<x: string, y: int>)",
    ]
    assert_same_as_spark(spark, (f"SELECT {items}" for items in queries))


@pytest.mark.parametrize(
    ("a", "b", "items"),
    [
        (
            "2147483647",
            "0",
            "a + 1; -a - 2; a * 2; a / b; a % b; a div b; pmod(a, b); tinyint(a); round(a, -1); a = true",
        ),
        ("127Y", "-128Y", "a + 1Y; -b; abs(b); getbit(a, 8); CASE WHEN NULL THEN a END; greatest(a, '1')"),
        ("'1.5'", "1E30D", "a = 1; a + a; int(a); bigint(b); decimal(b); b / 0; b div 1; boolean(a); binary(b)"),
        (
            "9" * 38,
            "0.0",
            "a + 1; a * a; a / b; a / 0.1; round(a, -1); bigint(a); array(a) = array(b); map(a, b) = map(a, b)",
        ),
    ],
    ids=["int", "tinyint", "string and double", "decimal"],
)
def test_what_spark_rejects_is_an_error(spark, a, b, items):
    assert_same_as_spark(spark, over([(a, b)], *items.split(";")), fail=True)


def test_a_guard_keeps_a_bad_row_from_its_error(spark):
    rows = [("1", "0"), ("6", "3")]
    guarded = [
        "CASE WHEN b <> 0 THEN a / b END",
        "if(b = 0, 0, a div b), coalesce(a, 1 / 0)",
        "b = 0 OR a % b = 0, a > 0 AND b > 0 AND a / b > 1",
    ]
    filtered = [f"{over(rows, 0)[0]} WHERE {test}" for test in ("b <> 0 AND a / b > 1", "b + a = 1 OR a / b > 1")]
    guarded.append("coalesce(nullif(a, 6), a div b), nvl(nullif(a, 6), a div b)")
    aggregated = over(rows, "sum(a div b) FILTER (WHERE b <> 0)")[0] + " GROUP BY a, b"
    assert_same_as_spark(spark, [*over(rows, *guarded), *filtered, "SELECT if(true, 1, 1 / 0)", aggregated])
