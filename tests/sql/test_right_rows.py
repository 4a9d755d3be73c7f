"""Statements that once picked or wrote other rows than they were asked to."""

import resource
import signal

import pytest

from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize


def ids(serac, script):
    return [row[0] for row in tuples(serac.sql(f"{script}; SELECT id FROM t ORDER BY id"))]


@pytest.mark.parametrize(
    ("condition", "picked"),
    [
        (r"s NOT LIKE 'keep\_%'", [2, 3]),
        (r"s LIKE 'keep\_' || '%' OR length(s) = 0", [1]),
        (r"s LIKE '%\%'", [3]),
        ("s LIKE 'keep!_%' ESCAPE '!'", [1]),
        ("d = '2.754'", []),
        ("'2.754' > t.d", [1, 3]),
        ("d IN ('2.754', '-1.50') OR (length(s) = 0 AND NOT d BETWEEN '1' AND '2.749')", [3]),
        ("NOT (d >= '2.754' OR length(s) = 0)", [1, 3]),
        ("x = 0.30000000000000004", [2]),
        ("x = 123456.78901234567", [3]),
        ("day < '2024-01-01 12:00:00'", [3]),
        ("day < TIMESTAMP '2024-01-01 12:00:00'", [1, 3]),
    ],
)
def test_a_condition_picks_the_same_rows_in_every_statement(serac, condition, picked):
    serac.sql("""CREATE TABLE t (id INT, s STRING, d DECIMAL(10, 2), x DOUBLE, day DATE);
        INSERT INTO t VALUES (1, 'keep_a', 2.75, 0.3, DATE '2024-01-01'),
          (2, 'keepxa', 2.76, 0.30000000000000004, DATE '2024-01-02'),
          (3, '100%', -1.5, 123456.78901234567, DATE '2023-12-31')""")
    others = [n for n in (1, 2, 3) if n not in picked]
    assert serac.sql(f"SELECT id FROM t WHERE {condition} ORDER BY id")["id"].to_pylist() == picked
    for statement in (
        f"DELETE FROM t WHERE {condition}",
        f"INSERT INTO t REPLACE WHERE {condition} SELECT * FROM t LIMIT 0",
        f"UPDATE t SET id = 0 WHERE {condition}",
        f"MERGE INTO t USING (SELECT 1 AS one) u ON true WHEN MATCHED AND ({condition}) THEN DELETE",
    ):
        left = serac.sql(f"BEGIN; {statement}; SELECT id FROM t WHERE id > 0 ORDER BY id; ROLLBACK")
        assert left["id"].to_pylist() == others, statement


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
@pytest.mark.parametrize("midnight", ["'2024-01-02'", "TIMESTAMPTZ '2024-01-02 00:00:00'", "DATE '2024-01-02'"])
def test_replace_where_and_compaction_read_times_in_the_sessions_zone(serac, zone, midnight):
    setting = f"SET TIME ZONE '{zone}'"
    serac.sql(f"""{setting}; CREATE TABLE t (id INT, ts TIMESTAMPTZ);
        INSERT INTO t VALUES (1, '2024-01-01 20:00:00'); INSERT INTO t VALUES (2, '2024-01-02 01:00:00');
        INSERT INTO t VALUES (3, '2024-01-02 02:00:00')""")
    where = f"ts >= {midnight}".replace("'", "''")
    compaction = f"CALL system.rewrite_data_files('t', where => '{where}', options => map('rewrite-all', 'true'))"
    assert tuples(serac.sql(f"{setting}; {compaction}"))[0][0] == 2
    replacement = f"INSERT INTO t REPLACE WHERE ts >= {midnight} SELECT 9, TIMESTAMPTZ '2024-01-02 15:00:00'"
    assert ids(serac, f"{setting}; {replacement}") == [1, 9]


def test_replace_where_takes_any_condition_and_makes_one_snapshot(serac):
    serac.sql("CREATE TABLE t AS SELECT n AS id FROM range(6) r(n)")
    assert ids(serac, "INSERT INTO t REPLACE WHERE id % 2 = 0 SELECT id + 10 FROM t WHERE id < 2") == [1, 3, 5, 10, 11]
    assert len(serac.metadata("default.t")["snapshots"]) == 2


@pytest.mark.parametrize("coin", ["random() < 0.5", "(SELECT random() + 0 * s.id) < 0.5"])
def test_a_merge_draws_each_condition_once_for_a_row(serac, coin):
    serac.sql(f"""CREATE TABLE t AS SELECT n AS id, 'old' AS a, 'old' AS b FROM range(2000) r(n);
        MERGE INTO t USING (SELECT n AS id, 'star' AS a, 'star' AS b FROM range(1000, 3000) r(n)) s ON t.id = s.id
        WHEN MATCHED AND {coin} THEN UPDATE SET a = 'set', b = 'set'
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED AND {coin} THEN INSERT (id, a, b) VALUES (s.id, 'new', 'new')
        WHEN NOT MATCHED THEN INSERT *
        WHEN NOT MATCHED BY SOURCE AND random() < 0.5 THEN UPDATE SET a = 'lone', b = 'lone'""")
    rows = tuples(serac.scan("t"))
    assert sorted(row[0] for row in rows) == list(range(3000))
    outcomes = [(0, "old"), (0, "lone"), (1, "set"), (1, "star"), (2, "new"), (2, "star")]
    assert {(n // 1000, a, b) for n, a, b in rows} == {(part, word, word) for part, word in outcomes}


def test_a_merge_that_draws_once_still_refuses_a_second_match(serac):
    serac.sql("CREATE TABLE t AS SELECT 1 AS id")
    merge = "MERGE INTO t USING (VALUES (1), (1)) s(id) ON t.id = s.id WHEN MATCHED AND random() < 0 THEN DELETE"
    assert "more than one source row" in serac.fails("sql", merge)


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("t x(a, b) WHERE a = 1", 1),
        ("t AS x(q, p) WHERE q = 1", 1),
        ("t WHERE #1 = 2", 2),
        ("t WHERE COLUMNS(*) > 1", 2),
        ("t x WHERE CAST(x AS STRING) LIKE '%true%'", 0),
    ],
)
def test_a_count_sees_only_the_tables_own_columns(serac, rest, count):
    serac.sql("CREATE TABLE t (p INT, q INT); INSERT INTO t VALUES (1, 5), (2, 5), (2, 5)")
    assert_same_rows(serac.sql(f"SELECT count(*) FROM {rest}", "--dialect", "duckdb"), [(count,)])


@pytest.mark.parametrize("value", ["INTERVAL 1 DAY", "array(INTERVAL 1 DAY)", "named_struct('gap', INTERVAL 1 DAY)"])
def test_an_interval_is_not_stored_as_a_string(serac, value):
    serac.sql("CREATE TABLE t AS SELECT 1 AS id")
    source = f"SELECT 1 AS id, {value} AS wait"
    merge = f"MERGE WITH SCHEMA EVOLUTION INTO t USING ({source}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"
    for statement in (f"CREATE TABLE u AS {source}", merge):
        message = serac.fails("sql", statement)
        assert "column wait" in message
        assert "INTERVAL" in message


def test_a_copy_whose_write_fails_ends_and_leaves_no_file(serac, soak):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    # The hang was a race with DuckDB's background writers.
    assert tuples(serac.sql("SELECT CAST(current_setting('async_threads') AS INT)")) == [(0,)]
    serac.sql("CREATE TABLE t AS SELECT n, CAST(n AS STRING) AS s FROM range(300000) r(n)")
    for _ in range(3 * soak):
        copy = serac.run("sql", "COPY t TO 'out.csv'", "--threads", 4, status=1, preexec_fn=limit_file_size)
        assert "too large" in copy.stderr
        assert list(serac.folder.glob("*.csv")) == []


def test_an_alias_that_hides_a_column_is_compared_by_its_own_type(serac):
    serac.sql("CREATE TABLE t AS SELECT DATE '2024-01-01' + CAST(n * 366 AS INT) AS day FROM range(2) r(n)")
    years = "SELECT date_format(day, 'yyyy') AS day FROM t GROUP BY 1 HAVING day = '2024'"
    assert tuples(serac.sql(years)) == [("2024",)]
