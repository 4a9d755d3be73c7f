"""Dates, times, timestamps and intervals give Spark's values, types, names and errors, in several zones."""

import random

import pytest

from support.answers import assert_same_as_spark
from support.value_grid import assert_grid_as_spark, strings, typed

# Clocks that change by an hour, by half an hour, at midnight and by a whole day.
ZONES = ["UTC", "America/Los_Angeles", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"]

DAYS = ["1970-01-01", "1969-12-31", "2024-02-29", "2023-01-31", "2021-01-03", "2018-11-04", "2011-12-30", "2024-03-09"]
DAYS += ["1582-10-10", "0001-01-01", "-0044-03-15", "9999-12-31", "+12345-06-30", "2150-07-01", "2019-12-30"]
MOMENTS = [
    *("2024-03-10 02:30:00", "2024-03-09 02:30:00", "2023-11-05 01:30:00.123456", "2023-11-04 01:30:00"),
    *("2023-11-05 09:30:00Z", "2024-04-07 01:45:00", "2024-04-06 15:15:00Z", "2023-10-01 02:15:00"),
    *("2018-11-04 12:00:00", "2018-02-18 02:30:00Z", "2011-12-29 23:59:59", "1969-12-31 23:59:59.999999Z"),
    *("1883-11-18 12:03:00", "1500-01-31 12:00:00.5", "-0001-12-31 00:00:01", "2024-02-29 00:00:00", "2200-03-31 13:14:15"),
]  # fmt: skip

POOLS = {
    "date": typed("DATE", *(f"'{day}'" for day in DAYS)),
    "ts": typed("TIMESTAMP", *(f"'{moment}'" for moment in MOMENTS)),
    "ntz": typed("TIMESTAMP_NTZ", *(f"'{moment}'" for moment in MOMENTS)),
    "time": typed("TIME", "'00:00:00'", "'12:30:45.678'", "'23:59:59.999999'", "'01:02:03'"),
    "int": typed("INT", 0, 1, -1, 2, 12, -13, 31, 59, 60, 365, 100000),
    "small": typed("INT", 1, 2, 3, 11, 12),
    "year": typed("INT", 2024, 1900, -5, 0, 300000),
    "long": typed("BIGINT", 0, -1, 1699176600, -62135596801, 2**31, 2**63 - 1, -(2**63), 1234567890123456),
    "double": typed("DOUBLE", 0, 0.5, -1.5, 2.5, 1e-7, 1699176600.123456, "1E300", "'NaN'", "'inf'"),
    "decimal": typed("DECIMAL(20,7)", 0, 1.5, -2.5, 59.999999, 60, 60.5, "0.0000005", 1699176600.25),
    "wide": typed("DECIMAL(38,30)", "0.333333333333333333333333333333", "-2.500000000000000000000000000001", 7),
    "ym": typed("INTERVAL YEAR TO MONTH", 0, 1, -1, 14, -25, 2**31 - 1, -(2**31)),
    "days": typed("INTERVAL DAY", 0, 1, -1, 45, 106751991),
    "dt": [
        *typed("INTERVAL DAY TO SECOND", 0, 1.5, 3600, -86400, 86400, 90061.000001, -129600),
        "INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND",
    ],
    "calendar": [f"make_interval({parts})" for parts in ("0", "0, 1", "-1, -2, 0, -3", "0, 1, 1, 1, 25, 1, 1.5", "0, 0, 0, 0, -49, 0, -0.5", "NULL")],
    "zone": strings(
        *("UTC", "Z", "Europe/London", "Asia/Kathmandu", "America/St_Johns", "PST", "EST", "+1", "-08:00", "+1:30", "+01:5"),
        *("GMT+8", "UTC-03:30", "UT+0100", "+010203", "+18:01", "+123", "Etc/GMT+5", "utc", "Mars/Olympus", "", "localtime"),
    ),
    "unit": strings(
        *("year", "YYYY", "yy", "quarter", "mon", "MM", "month", "week", "day", "dd", "hour", "minute", "second"),
        *("millisecond", "microsecond", "decade"),
    ),
    "weekday": strings("MO", "tue", "Sunday", "sat", "th", "Wednes", "F", ""),
    "moment_text": strings(
        *("2024", "2024-3", "2024-3-9", " 2024-03-09 ", "2024-03-09T", "2024-03-09 x", "2024-03-09T1", "2024-03-10 02:30"),
        *("2024-03-09 1:2:3.", "2024-03-09 01:02:03.1234567891", "2024-03-09 01:02:03 Asia/Tokyo", "2024-03-09 01:02Z"),
        *("2024-03-09 01:02:03+1:0", "2024-03-09 01:02:03.5-08", "2024-03-09 01:02:03 x", "2024-03-09  01:02:03", "24-03-09"),
        *("2024-02-30", "2024-13", "2024-03 ", "2024-03T01", "+2024-03-09", "-0001-01-01", "1234567-01-01", "294247-01-11"),
        *("2024-03-09 24:00:00", "2024-03-09 23:59:60", "2024/03/09", "20240309", "", "\t2024-03-09\n", "2024-003-09"),
        *("2024-03-09 01:02:003", "2024-03-09 01:", "2024-03-", "0002024-03-09", "12:30:45.5", "T12", "1:2", "12:30 PM", "0:30 am"),
    ),
    "interval_text": strings(
        *("1", "-1", "+25", "1-2", "-1-11", "1-12", "1 2", "1 24", "1 02:03", "-1 2:3:4.5", "1:2", "100:59", "1:60", "1:2:3"),
        *("1:2.123456789", "1.5", "1.", " 7 ", "3000000000", "INTERVAL '1-2' YEAR TO MONTH", "interval -'-3' day", "1  2"),
        *("INTERVAL '1' MONTH", "INTERVAL '1 2:3:4' DAY TO SECOND", "1 day", "interval 1 year -2 Months 3 weeks", "- 1.5 seconds"),
        *(".5 second", "1.5 days", "1day", "1 dayss", "1 millisecond 2 microseconds", "interval", "", "3000000000 days"),
    ),
}  # fmt: skip

PARTS = [
    "year",
    "quarter",
    "month",
    "weekofyear",
    "day",
    "dayofyear",
    "dayofweek",
    "weekday",
    "hour",
    "minute",
    "second",
]

IN_ANY_ZONE = [
    *(f"{part}({{{kind}}})" for part in PARTS for kind in ("date", "ts")),
    *(f"timestampadd({unit}, {{int}}, {{ts}})" for unit in ("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "MILLISECOND")),
    *(f"timestampdiff({unit}, {{ts}}, {{ts}})" for unit in ("QUARTER", "MONTH", "DAY", "MINUTE", "MICROSECOND")),
    *("year({ntz})", "hour({ntz})", "dayofweek({ntz})"),
    *("CAST({date} AS TIMESTAMP)", "CAST({ts} AS DATE)", "CAST({ts} AS TIMESTAMP_NTZ)", "unix_micros(timestamp({ntz}))"),
    *("unix_micros({ts} + {dt})", "unix_micros({ts} - {ym})", "unix_micros({ts} + {calendar})", "{date} - {dt}"),
    *("{ts} - {ts}", "{ntz} - {ts}", "unix_micros(date_trunc({unit}, {ts}))", "months_between({ts}, {ts})"),
    *("unix_micros(CAST({moment_text} AS TIMESTAMP))", "unix_timestamp({date})", "unix_timestamp({ts})"),
    *("date_format({ts}, 'yyyy-MM-dd HH:mm:ss.SSS VV O OOOO X XX XXX XXXX XXXXX x xx xxx Z ZZZZ ZZZZZ')", "from_unixtime({long})"),
    *("convert_timezone({zone}, {ntz})", "to_timestamp({date}, 'y')", "to_timestamp_ntz({date}, 'y')", "to_date({ntz}, 'y')"),
]  # fmt: skip

IN_ONE_ZONE = [
    *(f"extract({part} FROM {{ts}})" for part in ("yearofweek", "dow_iso", "dow", "doy", "secs", "w", "qtr")),
    *(f"date_part('{part}', {{calendar}})" for part in ("y", "mon", "d", "h", "m", "s")),
    *(f"extract({part} FROM {{dt}})" for part in ("day", "hour", "minute", "second")),
    *("extract(month FROM {ym})", "extract(second FROM {time})", "hour({time})", "year({moment_text})"),
    *("dayname({date})", "monthname({ts})", "last_day({date})"),
    *("{date} + {int}", "{int} + {date}", "{date} - {int}", "{date} - {date}", "{date} + {days}", "{date} - {ym}"),
    *("{calendar} + {date}", "{ntz} - {calendar}", "{ntz} + {dt}", "{ntz} - {date}", "{moment_text} - {date}"),
    *("string({date}) - {dt}", "{time} + {dt}", "{time} - {time}", "{ym} + {ym}", "{dt} - {days}", "{calendar} - {calendar}"),
    *("-{ym}", "abs({dt})", "-{calendar}", "{ym} div {ym}", "{dt} div {days}", "{calendar} * {double}", "{calendar} / {int}"),
    *(f"{{{kind}}} {sign} {{{number}}}" for kind in ("ym", "dt") for sign in "*/" for number in ("long", "double", "wide")),
    *("try_add({ym}, {ym})", "try_subtract({ts}, {dt})", "try_multiply({dt}, {int})", "try_divide({ym}, {int})"),
    *(f"CAST({{moment_text}} AS {kind})" for kind in ("DATE", "TIMESTAMP_NTZ", "TIME")),
    *(f"CAST({{interval_text}} AS INTERVAL {units})" for units in ("", "YEAR", "MONTH", "YEAR TO MONTH", "DAY", "DAY TO HOUR")),
    *(f"CAST({{interval_text}} AS INTERVAL {units})" for units in ("DAY TO SECOND", "HOUR TO MINUTE", "MINUTE TO SECOND", "SECOND")),
    *(f"CAST({{ts}} AS {kind})" for kind in ("INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(18,4)")),
    *(f"CAST({{{kind}}} AS TIMESTAMP)" for kind in ("long", "double", "decimal")),
    *("CAST({dt} AS SMALLINT)", "CAST({dt} AS DECIMAL(12,1))", "CAST({ym} AS DECIMAL(5,1))", "CAST({time} AS DECIMAL(9,2))"),
    *("CAST({dt} AS INTERVAL HOUR TO MINUTE)", "CAST({ym} AS INTERVAL YEAR)", "CAST({long} AS INTERVAL MINUTE)"),
    *("CAST({decimal} AS INTERVAL SECOND)", "CAST({wide} AS INTERVAL YEAR)", "CAST({ntz} AS DATE)", "TRY_CAST({moment_text} AS DATE)"),
    *("trunc({date}, {unit})", "add_months({date}, {int})", "next_day({date}, {weekday})", "datediff({ts}, {date})"),
    *("months_between({date}, {ts}, false)", "timestampadd(HOUR, {long}, {ntz})", "time_trunc({unit}, {time})"),
    *("time_diff({unit}, {time}, {time})", "from_utc_timestamp({ts}, {zone})", "to_utc_timestamp({ts}, {zone})"),
    *("convert_timezone({zone}, 'Asia/Tokyo', {ntz})", "make_date({year}, {int}, {int})", "make_time({int}, {int}, {decimal})"),
    *("make_timestamp({year}, {small}, {small}, {small}, 59, {decimal})", "make_timestamp({date}, {time}, {zone})"),
    *("try_make_timestamp_ltz(2024, 3, 10, {int}, 0, 0, {zone})", "make_timestamp_ntz({date}, {time})"),
    *("make_interval({year}, {int}, {int}, {int}, {int}, {int}, {decimal})", "make_dt_interval({int}, {int}, {int}, {decimal})"),
    *("make_ym_interval({long}, {int})", "unix_date({date})", "date_from_unix_date({int})", "unix_seconds({ts})", "unix_millis({ts})"),
    *(f"timestamp_seconds({{{kind}}})" for kind in ("long", "double", "decimal")),
    *("timestamp_millis({long})", "timestamp_micros({long})", "try_to_timestamp({moment_text})", "to_unix_timestamp({ntz})"),
]  # fmt: skip


@pytest.mark.parametrize("zone", ZONES)
def test_what_depends_on_the_zone(spark, soak, zone):
    assert_grid_as_spark(spark, IN_ANY_ZONE, POOLS, zone, soak)


def test_arithmetic_casts_and_functions(spark, soak):
    assert_grid_as_spark(spark, IN_ONE_ZONE, POOLS, "America/Los_Angeles", soak)


PIECES = [
    *("y", "yy", "yyyy", "yyyyy", "G", "GGGG", "M", "MM", "MMM", "LLLL", "d", "dd", "D", "DD", "DDD", "H", "HH", "h", "hh", "K", "kk"),
    *("a", "m", "mm", "s", "ss", "S", "SSS", "SSSSSSSSS", "X", "XXX", "xx", "Z", "O", "OOOO", "VV", "[ss]", "[.SS", "'T'", "''", "'o''c'"),
]  # fmt: skip
ONLY_TO_FORMAT = ["E", "EEEE", "F", "Q", "QQ", "qqq", "QQQQ", "g", "ddd", "u", "w", "B", "b", "#", "]", "'", "MMMMM", "V", "é"]  # fmt: skip
USUAL = ["yyyy-MM-dd HH:mm:ss", "yyyyMMdd", "yyMMddHHmmss", "dd/MM/yy h:mm a", "yyyy-MM-dd'T'HH:mm:ss[.SSSSSS][XXX]", "MMM d, y G"]  # fmt: skip


def random_patterns(rng, pieces, count):
    return [
        "".join(rng.choice(pieces) + rng.choice(["", "-", " ", " ", ":"]) for _ in range(rng.randint(1, 5)))
        for _ in range(count)
    ]


def test_formatting_by_pattern(spark, soak):
    patterns = random_patterns(random.Random(soak), PIECES + ONLY_TO_FORMAT, 200 * soak)
    pools = POOLS | {"pattern": strings(*USUAL, *patterns), "recent": POOLS["ts"][:8]}
    forms = ["date_format({ts}, {pattern})", "date_format({recent}, 'z zzzz')"]
    assert_grid_as_spark(spark, forms, pools, "America/Los_Angeles", soak, rows=300)


def test_parsing_what_a_pattern_wrote_and_what_is_near_it(spark, soak):
    rng = random.Random(soak)
    pools = POOLS | {
        "pattern": strings(*USUAL, *random_patterns(rng, PIECES, 200 * soak)),
        "digit": strings(*"012"),
        "other": strings("", "0", "3", "9", "+", "-1", "00"),
    }
    read = "transform(array({pattern}), p -> try_to_timestamp(%s, p))"
    texts = ["date_format({ts}, p)", "lower(date_format({ts}, replace(p, 'VV', 'X')))", "replace(date_format({ts}, p), {digit}, {other})"]  # fmt: skip
    assert_grid_as_spark(spark, [read % text for text in texts], pools, "America/Los_Angeles", soak, rows=300)


def test_literals(spark):
    literals = [
        "DATE '2024-3', DATE 'epoch', TIMESTAMP '2024-01-01 00:00:00 +01:00', TIMESTAMP_NTZ 'epoch', X'a', X''",
        "CAST('epoch' AS TIMESTAMP), DATE 'tomorrow' - DATE 'yesterday', current_date = date('today')",
        "INTERVAL 1 DAY 2 HOURS, INTERVAL 1 WEEK, INTERVAL -1 MILLISECOND, INTERVAL '1 year 2 months'",
        "INTERVAL -'1-2' YEAR TO MONTH, INTERVAL '1 2:3:4.123456789' DAY TO SECOND, INTERVAL '-0:1.5' MINUTE TO SECOND",
        "DATE '2024-01-01' + NULL, NULL - DATE '2024-01-01', INTERVAL 1 DAY - NULL, '2' * INTERVAL 1 YEAR",
    ]
    assert_same_as_spark(spark, [f"SELECT {items}" for items in literals])


def test_windows_of_time(spark):
    source = "VALUES (1, TIMESTAMP '2024-01-01 01:30:00'), (1, TIMESTAMP '1969-12-31 23:59:00'), (2, NULL) t(k, ts)"
    queries = [
        f"SELECT *, window(ts, '1 hour'), window(ts, '1 hour').start FROM {source}",
        f"SELECT k, window.end, count(*) FROM {source} GROUP BY k, window(ts, '1 hour', '25 minutes', '-1 minute')",
        f"SELECT window_time(window) FROM (SELECT window(date(ts), '7 days') FROM {source} GROUP BY 1)",
    ]
    assert_same_as_spark(spark, queries)


def test_what_spark_rejects(spark):
    expressions = [
        *("DATE '2024-02-30'", "TIMESTAMP 'now UTC'", "X'g'", "INTERVAL 1 MONTH 1 DAY", "INTERVAL '1 day' HOUR"),
        *("INTERVAL '1' HOUR TO DAY", "INTERVAL 1.5 DAYS", "current_date + 1L", "current_date + '1'", "now() + 1"),
        *("'2024-01-01' + INTERVAL 1 MONTH", "INTERVAL 1 DAY + INTERVAL 1 MONTH", "INTERVAL 1 DAY / INTERVAL 1 DAY"),
        *("CAST(current_date AS INT)", "CAST(localtimestamp() AS BIGINT)", "CAST(1D AS INTERVAL DAY)", "unix_date(now())"),
        *("extract(second FROM INTERVAL 1 DAY)", "extract(era FROM now())", "timestamp_seconds('1')"),
        *("try_to_timestamp('1', 'E')", "date_format(now(), 'YYYY')", "timestampadd(DECADE, 1, now())"),
    ]  # fmt: skip
    assert_same_as_spark(spark, [f"SELECT {expression}" for expression in expressions], fail=True)
