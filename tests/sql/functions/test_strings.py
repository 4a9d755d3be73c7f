"""The functions on strings and binaries give Spark's values, types, names and errors."""

import pytest

from support.answers import assert_same_as_spark, empty_catalog
from support.value_grid import assert_grid_as_spark, strings, typed

POOLS = {
    "text": strings("", "a", "abcabc", " a b  ", "é😀aé", "aaa", "a,b,,c", "\ta\0b", "it's"),
    "part": strings("", "a", "bc", " ", "é", "aa", ",", "😀a"),
    "int": typed("INT", 0, 1, 2, 3, 7, -1, -2, -9),
    "far": typed("INT", 0, 2, -3, 2**31 - 1, -(2**31)),
    "bytes": typed("BINARY", "X''", "X'00'", "X'C3A9FF61'", "X'61'", "X'FEFF0061'", "X'FFFE3DD800DE'", "X'0001F600'", "repeat('xy', 60)"),
    "cased": strings("ßa ǆa ΑΣ ΑΣ.Α Σ", "ﬁx İİ ᾲa ŉa ᾳ ᾼ ΐ", "hello wORLD\tx", "ẞ ſ ǅ և ა 𐐨𐐀", ""),
    "like": strings("", "%", "_", "a%", "%c", "%b%", "a_c%", "%a%c", "_%é", "\\%", "a\\", "\\a", "%\\_%", "abcabc", "%%a", "A%", "/%%"),
    "liked": strings("", "a", "abcabc", "%", "a_c", "é😀é", "a\nc", "Abc"),
    "charset": strings("utf-8", "US-ASCII", "iso-8859-1", "UTF-16", "UTF-16BE", "utf-16le", "UTF-32", "utf8"),
    "coded": strings("", "a", "YQ", "YQ==", "YQ=", "YWI=", "YWI==", "YQ== ", "YQ==YQ", "Y Q\n", "=", "Y!Q", "YWJj=", "abc", "1f2E", "é1", "YQ==="),
    "name": strings("Robert", "Ashcraft", "Tymczak", "pfister", "é", "a1b-b", "", "kitten", "sitting", "79927398713", "٠", "18"),
    "url": strings(
        *("http://u:p@spark.apache.org:80/a/b?x=1&y=%20&z#f", "https://[::1]:8/?x", "http://a_b.com/p", "mailto:a@b", "/p?x=2", "", "//h", "http://"),
        *("file:///a", "http://1.2.3.4", "http://1.2.3.400/", "http://h/é?é#é", "http://h/a b", "http://h/%zz", ":a", "a:", "http://h:x/", "http://h.?[]#"),
        *("http://a@b@c/", "http://-a/", "http://[x]/", "a+b%41%C3%A9%ff*~", "1a://h", "http://h#a#b", "http://h:99999999999", "?"),
    ),
    "url_part": strings("HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO", "host"),
    "key": strings("x", "y", "z", "[xy]", ""),
    "long": typed("BIGINT", 0, 65, 233, 256, -1, 2**63 - 1),
    "real": typed("DOUBLE", 0, "-0D", 1.5, "'NaN'", "'-inf'", 0.125, 0.15, 1e10, -1234567.895, 999.9996, 1e-5, 1e23),
    "decimal": typed("DECIMAL(9,3)", 0, 1, -1, 0.5, -0.125, 12454.8, 454, 78.12),
    "wide": typed("DECIMAL(38,2)", 0, -1.28, "'999999999999999999999999999999999999.99'"),
    "number": strings("454", "-454", "+4", "$78.12", "12,454.8-", "<12>", "<12", " 1 2", ".5", "1.", "", "1,2", "004", "$", "1.234", "-1-", ",454"),
    "pattern": strings("#.#", "#,##0.00", "", "0000", "#.", ".##", "#%", "a'#'#;(#)", "¤#,#", "#.0#", "abc"),
    "specifier": strings(
        *("%s|%S", "%5s|%-5s|", "%2$s %s %<s", "%d", "%,d", "%+05d", "%(d", "%x %<#o", "%08X", "%c", "%b%%%n", "%.1s", "%s %s %s", "%", "%z", "%0$s"),
        *("%f", "%.2f", "%,.1f", "%e", "%10.0E", "%g", "%.3g", "%(010.1f", "% f", "%#.0f", "%-d", "%.2d", "%5%"),
    ),
}  # fmt: skip

PARTS = [
    *("length({text})", "length({bytes})", "bit_length({text})", "octet_length({text})", "substr({text}, {int})", "substring({text}, {far}, {far})"),
    *("substring({text}, {int}, {int})", "substring({text}, 2, 2)", "substr({text}, 3)", "hex(substr({bytes}, {int}, {int}))", "left({text}, {int})"),
    *("right({text}, {far})", "overlay({text}, {part}, {int}, {int})", "overlay({text} PLACING {part} FROM {far})", "lpad({text}, {int}, {part})"),
    *("rpad({text}, {int})", "hex(rpad({bytes}, {int}))", "hex(lpad({bytes}, {int}, {bytes}))", "trim({text})", "ltrim({part}, {text})"),
    *("TRIM(TRAILING {part} FROM {text})", "btrim({text}, {part})", "contains({text}, {part})", "startswith({text}, {part})"),
    *("endswith({text}, {part})", "endswith({bytes}, {bytes})", "locate({part}, {text}, {int})", "position({part} IN {text})", "instr({text}, {part})"),
    *("substring_index({text}, {part}, {int})", "split_part({text}, {part}, {int})", "find_in_set({part}, {text})"),
]  # fmt: skip

BUILDERS = [
    *("{text} || {part}", "concat({text}, {int}, {part})", "hex(concat({bytes}, {bytes}))", "concat_ws({part}, {text}, array({part}, {int}))"),
    *("elt({int}, {text}, 1)", "repeat({text}, {int})", "space({int})", "replace({text}, {part}, {part})", "replace({text}, {part})"),
    *("quote({text})", "translate({text}, {part}, {text})", "reverse({text})", "mask({cased})", "mask({text}, NULL, 'é', '1', '*')", "ascii({cased})"),
    *("chr({long})", "upper({cased})", "lower({cased})", "initcap({cased})", "levenshtein({name}, {name})", "levenshtein({text}, {text}, nvl({int}, 1))"),
    *("soundex({name})", "luhn_check({name})", "decode({int}, 1, {text}, NULL, 'none')"),
    *("{liked} LIKE {like}", "{liked} ILIKE {like} ESCAPE '/'", "{liked} LIKE ANY ({like}, 'a%')", "{liked} NOT LIKE ALL ('_', '%c')"),
    *(f"{{liked}} LIKE '{pattern}'" for pattern in ("", "%", "a%", "%c", "%b%", "_%é", "a_c", "a\\\\_%", "%\\\\_%c")),
]  # fmt: skip

CODES = [
    *("hex({long})", "hex({text})", "hex(unhex({coded}))", "base64({bytes})", "hex(unbase64({coded}))", "hex(to_binary({coded}))"),
    *("hex(try_to_binary({coded}, 'base64'))", "hex(encode({text}, {charset}))", "decode({bytes}, {charset})", "is_valid_utf8({bytes})"),
    *("make_valid_utf8({bytes})", "try_validate_utf8(string({bytes}))", "url_encode({url})", "url_decode({url})", "try_url_decode({url})"),
    *(f"try_parse_url({{url}}, '{part}')" for part in ("HOST", "FILE", "AUTHORITY")),
    *("parse_url({url}, {url_part})", "parse_url({url}, 'QUERY', {key})", "md5({text})", "sha1({bytes})", "sha2({text}, 256)", "crc32({bytes})"),
    "sha2({text}, 32 * {int} + 160)",
    *(f"{name}({arguments})" for name in ("hash", "xxhash64") for arguments in (
        "{text}, {bytes}, {long}", "{real}, float({real}), {decimal}, {wide}", "array({int}, {far}), struct(tinyint({int}), {int} > 0)",
        "date_from_unix_date({int}), timestamp_seconds({int}), make_ym_interval({int}), make_dt_interval({int})",
    )),
    *(f"hex(aes_encrypt({{text}}, '0123456789abcdef', {rest}))" for rest in ("'ecb'", "'CBC', 'PKCS', repeat('v', 16)", "'GCM', 'NONE', repeat('v', 12), {part}")),
    "hex(try_aes_decrypt(substr(aes_encrypt({text}, repeat('k', 24)), {int}), repeat('k', 24)))",
    "hex(aes_decrypt(aes_encrypt({bytes}, repeat('k', 32), 'cbc'), repeat('k', 32), 'cbc'))",
]  # fmt: skip

TEMPLATES = ["999", "000.00", "99G999D9S", "$99.99", "S0,999", "999PR", "mi9,000.9", "9.999", "99.MI", "S9MI"]
FORMATS = [
    *(f"to_char({{decimal}}, '{template}')" for template in TEMPLATES),
    *(f"try_to_number({{number}}, '{template}')" for template in TEMPLATES),
    *("to_char({decimal}, 'S.999')", "to_number({number}, '999')", "format_number({real}, {int})", "format_number({wide}, {int})", "format_number({long}, {pattern})"),
    *("format_number({real}, {pattern})", "format_number({decimal}, {pattern})", "format_string({specifier}, {real}, {decimal})"),
    *("printf({specifier}, {far}, {text})", "printf('%,.2f %<e %<g %x', {real}, tinyint({int}))"),
]  # fmt: skip


@pytest.mark.parametrize("forms", [PARTS, BUILDERS, CODES, FORMATS], ids=["parts", "builders", "codes", "formats"])
def test_functions(spark, soak, forms):
    assert_grid_as_spark(spark, forms, POOLS, "UTC", soak)


def test_every_letter_changes_case_as_in_spark(spark):
    """Up to the blocks to which Unicode still adds letters, since its version differs between machines."""
    letters = " ".join(
        chr(c)
        for c in [
            *range(0xA1, 0x19B),
            *range(0x19C, 0x264),
            *range(0x265, 0x1C89),
            *range(0x1D00, 0x2E00),
            *range(0xFB00, 0xFF60),
        ]
    )
    items = ", ".join(f"split({name}('{letters}'), ' ') AS {name}" for name in ("upper", "lower", "initcap"))
    assert_same_as_spark(spark, [f"SELECT inline(arrays_zip(upper, lower, initcap)) FROM (SELECT {items})"])


def test_functions_of_the_session(spark):
    queries = [
        "SELECT randstr(9, 4), length(uuid()), current_user() = user(), collation('a' COLLATE utf8_binary)",
        "SELECT typeof(sum(id)), count(*) FROM range(3)",
        "SELECT monotonically_increasing_id(), spark_partition_id(), if(id < 5, id, raise_error('no')) AS n, assert_true(id < 5, 'no') FROM range(3)",
    ]
    assert_same_as_spark(spark, queries)


def test_what_spark_rejects(spark):
    expressions = [
        *("raise_error('no')", "if(id = 0, raise_error('no'), 1)", "assert_true(id > 0)", "assert_true('true')", "mask(1)", "mask('a', 'bc')"),
        *("mask('a', string(id))", "hash(map(1, 2))", "md5(1)", "to_binary('a', 'x')", "to_char(1, string(id))", "to_char(X'00', 'x')"),
        *(f"to_number('1', '{template}')" for template in ("", "S", "9$", "9,,9", "9,", ",9", "9.9,9", "9.9.9", "S9S", "9PRS", "9x")),
        *(f'format_number(1, "{pattern}")' for pattern in ("0#", "#.#0", "#,", "#'")),
        *("format_number('1', 1)", "format_number(1, 1L)", "concat('a', array(1))", "concat_ws()", "elt(1)", "randstr(-1)", "like('a', 'a', 'ab')"),
        *("aes_encrypt('a', 'short')", "aes_encrypt('a', repeat('k', 16), 'ECB', 'NONE')", "aes_decrypt('a', repeat('k', 16))", "collation(1)"),
    ]  # fmt: skip
    assert_same_as_spark(spark, [f"SELECT {expression} FROM range(1)" for expression in expressions], fail=True)


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("'a' COLLATE UTF8_LCASE", "UTF8_LCASE"),
        ("format_string('%tY', 1L)", "%t"),
        ("format_number(1, '0E0')", "exponent"),
        ("'a' RLIKE '\\\\p{InGreek}'", "InGreek"),
        ("reflect('java.util.UUID', 'randomUUID')", "reflect"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(expression, named):
    from serac.exceptions import UnsupportedError

    with empty_catalog() as catalog, pytest.raises(UnsupportedError, match=named):
        catalog.sql(f"SELECT {expression}").to_arrow()


def test_a_constant_like_pattern_prunes_files():
    with empty_catalog() as catalog:
        catalog.sql("CREATE TABLE db.t AS SELECT 'pear' AS s")
        for pattern in ("a%", "a\\\\_%", "apple"):
            plan = catalog.sql(f"EXPLAIN SELECT * FROM db.t WHERE s LIKE '{pattern}'").to_pylist()
            assert "0 read, 1 skipped" in str(plan)
