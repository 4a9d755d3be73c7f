"""Regular expressions mean what they mean in Java."""

import random

from support.answers import assert_same_as_spark, empty_catalog
from support.value_grid import assert_grid_as_spark, strings, typed

PIECES = [
    *("a", "b", "B", "é", "É", "1", " ", "-", "]", "}", "#", "\n", ".", ".", "^", "$", "|", "*", "+", "?", "*?", "++", "{2}", "{1,}", "{0,1}?", "{", "{2,1}"),
    *("(a)", "(b|)", "(?:a|é)", "(?<n>.)", "(?=a)", "(?!b)", "(?<=a)", "(?<!\\s)", "(?>a*)", "(", ")", "(?i)", "(?iu)", "(?m)", "(?s)", "(?d)", "(?x)"),
    *("(?U)", "(?-i)", "(?i:b)", "(?P<n>a)", "(a)\\1", "\\k<n>", "\\d", "\\D", "\\w", "\\W", "\\s", "\\S", "\\h", "\\v", "\\b", "\\B", "\\A", "\\Z", "\\z"),
    *("\\G", "\\R", "\\.", "\\", "\\y", "\\x61", "\\x{e9}", "\\u00e9", "\\0141", "\\cJ", "\\n", "\\Qa.\\E", "\\Q*", "\\pL", "\\P{Lu}", "\\p{Lower}"),
    *("\\p{Punct}", "\\p{IsAlphabetic}", "\\p{IsLatin}", "\\p{javaUpperCase}", "[ab]", "[^a]", "[a-c]", "[]a]", "[a-]", "[b-a]", "[^\\W_]", "[\\s\\d]"),
    *("[a[1é]]", "[^a[b]]", "[a-z&&[^b]]", "[\\w&&\\D&&[^a]]", "[[:alpha:]]", "[\\P{Alpha}b]", "[à-ÿ]", "[\\Q]\\E]", "[", "[\\uD800-\\uDFFF]"),
]  # fmt: skip
TEXTS = ["", "ab aB1_é-É", "aab\n", "b\r\na\u2028a.*]#\r\n", "baa} \tb"]

ASK_JAVA = """
result = []
for pattern in patterns:
    try:
        compiled = jvm.java.util.regex.Pattern.compile(pattern)
        result.append([compiled.matcher(text).replaceAll("<$0>") for text in texts])
    except Exception:
        result.append(None)
"""


def test_generated_patterns_match_what_java_matches(spark, soak):
    from serac.exceptions import SeracError

    rng = random.Random(soak)
    patterns = [*PIECES, *("".join(rng.choices(PIECES, k=rng.randint(2, 4))) for _ in range(700 * soak))]
    texts = ", ".join(strings(*TEXTS)[:-1])
    problems = []
    with empty_catalog() as catalog:
        for pattern, wanted in zip(patterns, spark.python(ASK_JAVA, patterns=patterns, texts=TEXTS), strict=True):
            try:
                query = f"SELECT transform(array({texts}), text -> regexp_replace(text, {strings(pattern)[0]}, '<$0>'))"
                found = catalog.sql(query).to_arrow().column(0)[0].as_py()
            except SeracError:
                found = None
            if found != wanted:
                problems.append(f"{pattern!r}: Java: {wanted}; serac: {found}")
    assert not problems, "\n".join(problems)


POOLS = {
    "text": strings("", "100-200, 3-4", "abéb", "a:1,b:2:3,c"),
    "pairs": strings("", "a:1,c:2:3,d", "é1"),
    "pattern": strings("", "(\\d+)-(?<n>\\d+)", "b*", "(x)?b", "^.", "(?=b)", "[,:]", "$"),
    "replacement": strings("", "x", "$0$1", "$12", "\\$\\\\", "$", "\\", "$3"),
    "int": typed("INT", 0, 1, 2, 3, -1),
}
FORMS = [
    *("{text} RLIKE {pattern}", "regexp_like({text}, {pattern})", "regexp_count({text}, {pattern})", "regexp_instr({text}, {pattern})"),
    *("regexp_substr({text}, {pattern})", "regexp_extract({text}, {pattern}, {int})", "regexp_extract_all({text}, {pattern}, {int})"),
    *("regexp_replace({text}, {pattern}, {replacement})", "regexp_replace({text}, {pattern}, 'x', 4)", "split({text}, {pattern}, {int})"),
    *("split({text}, {pattern})", "str_to_map({pairs})", "str_to_map({pairs}, ',(?=c)', '[:1]')", "regexp_replace({text}, {pattern}, '$' || '{' || 'n}')"),
]  # fmt: skip


def test_functions(spark, soak):
    assert_grid_as_spark(spark, FORMS, POOLS, "UTC", soak)


def test_long_texts_need_no_deep_stack(spark):
    assert_same_as_spark(spark, ["SELECT count_if(repeat('ab', 200 + int(id)) RLIKE '^(a|b)*$') FROM range(40)"])
    with empty_catalog() as catalog:
        rows = catalog.sql("SELECT count_if(repeat('ab', 100000 + int(id)) RLIKE '^(a|b)*$') FROM range(20)").to_arrow()
        assert rows.column(0).to_pylist() == [20]
