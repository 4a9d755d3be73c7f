"""What SQL does that Spark cannot confirm: transactions, errors, pruning, and the casts of INSERT."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from support.command import Serac
from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize

SETUP = """
    CREATE TABLE db.orders (id BIGINT NOT NULL, amount DECIMAL(5, 2), order_date TIMESTAMP, point STRUCT<x: INT>)
      PARTITIONED BY (day(order_date));
    INSERT INTO db.orders VALUES (1, 1.5, '2024-06-14', NULL), (2, 2.5, '2024-06-15', NULL);
    INSERT INTO db.orders VALUES (3, 3.5, '2024-06-16', named_struct('x', 1));
    CREATE VIEW db.v AS SELECT id FROM db.orders;
"""


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    """Shared by the tests that must not change it."""
    runner = Serac(tmp_path_factory.mktemp("orders"))
    runner.sql(SETUP)
    return runner


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELCT 1", "did you mean SELECT?\nline 1: SELCT 1\n        ^"),
        ("SELECT 'é',\n  idd FROM db.orders", "\nline 2:   idd FROM db.orders\n          ^"),
        ("SELECT * FROM db.orders WHERE WHERE", "WHERE WHERE\n" + " " * 38 + "^"),
        ("SELECT 'open", "this quote is never closed"),
        ("SELECT * FROM db.order", "did you mean db.orders?"),
        ("SELECT * FROM bd.orders", "namespace bd does not exist; did you mean db?"),
        ("SELECT * FROM db.orders.snapshot", "did you mean snapshots?"),
        ("SELECT * FROM db.orders VERSION AS OF 12", "12"),
        ("SELECT * FROM db.orders TIMESTAMP AS OF '1986-10-26 01:21:00'", "1986-10-26"),
        ("SELECT * FROM db.v VERSION AS OF 1", "a view has no versions"),
        ("SELECT * FROM serac_scan(1)", "for serac's own use"),
        ("SELECT " + "(" * 2000 + "1" + ")" * 2000, "1000 levels"),
        ("CREATE TABLE db.t (a " + "ARRAY<" * 300 + "INT" + ">" * 300 + ")", "256 levels"),
        ("CREATE TABLE db.t (a STRNG)", "did you mean string?"),
        ("CREATE TABLE db.t (a TIMESTAMP DEFAULT now())", "a default must be a constant"),
        ("CREATE TABLE db.t (a ARRAY<INT> DEFAULT array(1))", "a list cannot have a default"),
        ("CREATE TABLE db.t (a STRUCT<x: INT> DEFAULT struct(1))", "a struct cannot have a default"),
        ("CREATE TABLE db.orders (a INT)", "already exists"),
        ("CREATE TABLE fresh.t AS SELECT error('stop') :: INT AS a", "stop"),
        ("REPLACE TABLE db.orders AS SELECT (i || 'x') :: INT AS a FROM range(3) t(i)", "cannot cast '0x' to INT"),
        ("CREATE OR REPLACE VIEW db.v AS SELECT * FROM db.v", "cannot read itself"),
        ("CREATE TEMP VIEW mine AS SELECT 1; CREATE VIEW db.w AS FROM mine", "cannot read the temporary view mine"),
        ("ALTER TABLE db.orders ALTER COLUMN id TYPE INT", "id"),
        ("ALTER TABLE db.orders DROP COLUMN amont", "did you mean"),
        ("ALTER TABLE db.orders ADD COLUMNS (a INT, id INT)", "id"),
        ("ALTER TABLE db.orders ADD COLUMN a INT oops", "expected the end of the statement, found oops"),
        ("DROP TABLE db.v", "db.v is a view, not a table"),
        ("DROP NAMESPACE db", "db"),
        ("INSERT INTO db.orders VALUES (1)", "row 1 has 1 value for 4 columns"),
        ("INSERT INTO db.orders (id, amount) VALUES (4, 1), (5, 1000)", "row 2, column amount: cannot cast 1000"),
        ("INSERT INTO db.orders (id) VALUES (4), (NULL)", "column id is required, but row 2"),
        ("INSERT INTO db.orders (id, amount) SELECT i, i / 5 FROM range(9999) t(i)", "row 5001, column amount"),
        ("INSERT INTO db.orders (id, point) SELECT 1, {'x': 1, 'y': 2}", "column point: the fields of"),
        ("INSERT INTO db.orders (id, point) SELECT 1, {'x': 'one'}", "row 1, column point"),
        ("INSERT INTO db.orders BY NAME SELECT 1 AS id, 2 AS amout", "did you mean"),
        ("INSERT INTO db.orders PARTITION (id = 1) SELECT 1", "partitions the table"),
        ("CALL system.rollback_to_snapsot('db.orders', 1)", "did you mean rollback_to_snapshot?"),
        ("CALL system.rollback_to_snapshot('db.orders', snapshot => 1)", "table string, snapshot_id bigint"),
        ("CALL system.rollback_to_snapshot('db.orders')", "missing argument snapshot_id"),
        ("SET spark.wap.brunch = x", "did you mean spark.wap.branch?"),
        ("SET TIME ZONE 'Mars/Olympus'", "Mars/Olympus"),
        ("COMMIT", "no transaction is open"),
        ("BEGIN; INSERT INTO db.orders (id) VALUES (4); DROP TABLE db.orders", "cannot be part of a transaction"),
        ("BEGIN; INSERT INTO db.orders (id) VALUES (4)", "without COMMIT"),
    ],
    ids=lambda text: text[:40],
)
def test_a_failed_statement_names_its_cause_and_changes_nothing(orders, statement, message):
    before = orders.files(), orders.run("sql", "SHOW NAMESPACES").stdout
    assert message in orders.fails("sql", statement)
    assert (orders.files(), orders.run("sql", "SHOW NAMESPACES").stdout) == before


@pytest.mark.parametrize(
    ("condition", "counts"),
    [
        ("order_date = '2024-06-15'", ["manifests: 1 read, 1 skipped", "data files: 1 read, 2 skipped"]),
        ("order_date >= '2024-06-15' AND order_date < '2024-06-16'", ["data files: 1 read, 2 skipped"]),
        ("CAST(order_date AS DATE) > DATE '2024-06-15'", ["data files: 1 read, 2 skipped"]),
        ("amount > 2.555 AND order_date < current_timestamp()", ["data files: 1 read, 2 skipped"]),
        ("point.x = 1 AND id % 2 = 1", ["(0 by partition, 2 by statistics)"]),
    ],
)
def test_explain_shows_what_a_filter_skips(orders, condition, counts):
    plan = orders.run("sql", f"EXPLAIN SELECT * FROM db.orders WHERE {condition}", "--format", "table").stdout
    assert all(count in plan for count in counts), plan


def test_counts_need_no_data_file(serac):
    serac.sql(SETUP)
    for path in serac.warehouse.rglob("*.parquet"):
        path.unlink()
    assert tuples(serac.sql("SELECT count(*) FROM db.orders")) == [(3,)]
    assert tuples(serac.sql("SELECT count(*) FROM db.orders WHERE order_date >= '2024-06-15'")) == [(2,)]
    day = "order_date >= '2024-06-15' AND order_date < '2024-06-16'"
    assert tuples(serac.sql(f"SELECT count(*) FROM db.orders WHERE {day}")) == [(1,)]
    assert ".parquet" in serac.fails("sql", "SELECT sum(id) FROM db.orders")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("WITH orders AS (SELECT id + 1 AS id FROM orders) SELECT max(id) FROM orders", [(4,)]),
        (
            "WITH RECURSIVE orders(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM orders WHERE n < 2) FROM orders",
            [(1,), (2,)],
        ),
        ("SELECT extract(day FROM order_date) FROM orders WHERE id IS DISTINCT FROM amount AND id = 1", [(14,)]),
        (
            "SELECT count(*) FROM (orders a JOIN v ON a.id = v.id), o: orders, LATERAL (FROM v WHERE v.id = o.id)",
            [(9,)],
        ),
        ("SELECT * EXCEPT (amount, order_date, point), _pos FROM orders WHERE _spec_id = 0 AND id = 1", [(1, 0)]),
        ("SELECT * FROM (SELECT _pos FROM orders WHERE id = 1)", [(0,)]),
        ("SELECT 'FROM orders' /* FROM absent */ -- FROM absent", [("FROM orders",)]),
        ("TABLE v EXCEPT FROM v WHERE id > 1", [(1,)]),
        ("PIVOT (FROM v WHERE id < 3) ON id USING count(*)", [(1, 1)]),
        ("SELECT key FROM orders.properties WHERE value = 'zstd'", [("write.parquet.compression-codec",)]),
        (
            "WITH c AS NOT MATERIALIZED (FROM orders WHERE id < 3) "
            "SELECT id FROM c WHERE id = 1 UNION ALL SELECT id FROM c WHERE id > 1",
            [(1,), (2,)],
        ),
        ("SET TIME ZONE '+05:30'; SELECT epoch(TIMESTAMPTZ '1970-01-01 05:30:00')", [(0.0,)]),
    ],
    ids=lambda text: str(text)[:40],
)
def test_tables_are_found_wherever_duckdb_allows_them(orders, query, rows):
    assert_same_rows(orders.sql(f"USE db; {query}", "--dialect", "duckdb"), rows)


LITERALS = {
    "INT": ["1", "-2147483648", "1.0", "2.5", "1e2", "'7'", "true"],
    "FLOAT": ["0.1", "16777217", "0.30000001192092896", "1.00000005960464478", "1e-3", "'NaN'", "-0e0"],
    "DOUBLE": ["0.1", "9007199254740993", "123456789.123456789123456789", "1.5F", "'-Infinity'"],
    "DECIMAL(6, 2)": ["1", "-0.5", "1.005", "1.5e0", "'2.5'"],
    "STRING": ["'it''s'", "1.50", "DATE '2024-06-15'", "true", r"'a\n'"],
    "BINARY": ["X'0a'", "X''", "'text'"],
    "DATE": ["'2024-06-15'", "'2024-6-5'", "TIMESTAMP '2024-06-15 10:00:00'"],
    "TIME": ["'10:00:00.5'", "TIME '23:59:59'"],
    "TIMESTAMP": [
        "'2024-06-15'",
        "'2024-06-15T10:00:00+02:00'",
        "DATE '1969-12-31'",
        "TIMESTAMPTZ '2024-06-15 01:00:00'",
    ],
    "TIMESTAMPTZ": ["'2024-06-15 10:00:00'", "'2024-06-15 10:00:00Z'", "TIMESTAMP '2024-01-15 10:00:00'"],
    "UUID": ["'f79c3e09-677c-4bbd-a479-3f349cb785e7'"],
    "ARRAY<FLOAT>": ["array(0.1, 1.00000005960464478, NULL)", "[]"],
    "MAP<STRING, LONG>": ["map('a', 1, 'b', NULL)", "map()"],
    "STRUCT<a: LONG, b: DATE>": ["named_struct('a', 1, 'b', '2024-06-15')", "struct(1, NULL)"],
}


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize(("dialect", "numbers"), [("spark", [2, 100, 7, 1]), ("duckdb", [3, 100, 7, 1])])
def test_a_literal_is_stored_as_a_query_would_store_it(serac, zone, dialect, numbers):
    # Spark stores no boolean in an int.
    literals = LITERALS | ({"INT": LITERALS["INT"][:-1]} if dialect == "spark" else {})
    rows = [[values[row % len(values)] for values in literals.values()] for row in range(7)]
    columns = ", ".join(f"c{index} {name}" for index, name in enumerate(LITERALS))
    script = [f"SET TIME ZONE '{zone}'", f"CREATE TABLE a ({columns})", f"CREATE TABLE b ({columns})", "BEGIN"]
    script += [f"INSERT INTO a VALUES ({', '.join(row)})" for row in rows]
    script += [f"INSERT INTO b SELECT {', '.join(row)}" for row in rows]
    serac.sql(";".join([*script, "COMMIT"]), "--dialect", dialect)
    assert_same_rows(serac.scan("a"), serac.scan("b"))
    assert sorted(serac.scan("a")["c0"].to_pylist()) == sorted([1, -(2**31), 1, *numbers])


@pytest.mark.parametrize(
    "query", ["(SUMMARIZE db.t)", "(DESCRIBE db.t)", "(SUMMARIZE TABLE db.t)", "(SUMMARIZE SELECT id FROM db.t)"]
)
def test_duckdbs_summaries_take_a_table_or_a_query(serac, query):
    script = f"CREATE TABLE db.t (id INT); SELECT column_name FROM {query}"
    assert_same_rows(serac.sql(script, "--dialect", "duckdb"), [("id",)])


def test_ddl_literals_and_calls_need_no_duckdb(serac):
    serac.environment["LD_DEBUG"] = "files"
    script = (
        f"{SETUP.partition('CREATE VIEW')[0]} CALL system.ancestors_of('db.orders');"
        "INSERT INTO db.orders (id, amount) VALUES (2 + 2, round(1.25, 1)); DELETE FROM db.orders WHERE id = 3 - 2; SELECT count(*) FROM db.orders;"
        "SELECT id FROM db.orders"
    )
    assert "libduckdb" not in serac.run("sql", script).stderr
    assert "libduckdb" in serac.run("sql", "SELECT id FROM db.orders ORDER BY id").stderr


def test_a_transaction_is_one_commit_of_each_table_or_none(serac):
    serac.sql("CREATE TABLE a (id INT); CREATE TABLE b (id INT)")
    work = "BEGIN; INSERT INTO a VALUES (1); INSERT INTO a SELECT id + 1 FROM a; INSERT INTO b FROM a;"
    before = serac.files()
    assert tuples(serac.sql(f"{work} ROLLBACK; SELECT count(*) FROM a")) == [(0,)]
    assert serac.files() == before
    serac.sql(f"{work} COMMIT")
    assert_same_rows(serac.scan("b"), [(1,), (2,)])
    assert [len(serac.metadata(f"default.{name}")["metadata-log"]) for name in "ab"] == [1, 1]


def test_any_text_stays_text_as_a_name_or_a_value(serac):
    name = "a\"b'c); DROP -- `"
    quoted = "`" + name.replace("`", "``") + "`"
    rows = serac.sql(
        f"""CREATE TABLE {quoted} ({quoted} STRING, s STRUCT<{quoted}: INT>);
            INSERT INTO {quoted} SELECT $${name}$$, struct(1L);
            CREATE VIEW v AS FROM {quoted};
            SELECT * FROM v WHERE {quoted} = $${name}$$ AND s.{quoted} = 1"""
    )
    assert rows.to_pylist() == [{name: name, "s": {name: 1}}]


def test_show_create_table_makes_the_same_table_again(serac):
    serac.sql(
        """CREATE TABLE t (id LONG NOT NULL COMMENT 'it''s', `a b` STRING DEFAULT 'x\\\\', d DATE DEFAULT '2024-06-15',
             s STRUCT<x: ARRAY<DECIMAL(4, 1)> NOT NULL COMMENT 'deep'>, f FIXED(2) DEFAULT X'0102',
             a TIMESTAMP DEFAULT '2024-06-15 10:00:00', b TIMESTAMP_NTZ)
           PARTITIONED BY (bucket(4, id), days(d)) COMMENT 'mine' TBLPROPERTIES ('format-version' = '3', a.b-c = 1);
           ALTER TABLE t WRITE ORDERED BY `a b` DESC; ALTER TABLE t SET IDENTIFIER FIELDS id"""
    )
    before = serac.metadata("default.t")
    ((text,),) = tuples(serac.sql("SHOW CREATE TABLE t"))
    serac.sql(f"DROP TABLE t PURGE; {text}")
    after = serac.metadata("default.t")
    assert all(before[key] == after[key] for key in ("schemas", "partition-specs", "sort-orders", "properties"))


def test_a_configured_catalog_wins_then_a_table_then_a_metadata_table(serac):
    serac.environment["SERAC_CATALOG__PROD__URI"] = f"sqlite:///{serac.folder}/prod.db"
    serac.environment["SERAC_CATALOG__PROD__WAREHOUSE"] = f"{serac.folder}/prod"
    serac.sql("CREATE TABLE prod.db.table AS SELECT 1 AS a; CREATE TABLE default.prod.db.table AS SELECT 2 AS a")
    assert tuples(serac.sql("SELECT table.a FROM prod.db.table")) == [(1,)]
    assert tuples(serac.sql("SELECT is_current_ancestor FROM prod.db.table.history")) == [(True,)]
    serac.sql("CREATE TABLE prod.db.table.history AS SELECT 3 AS a")
    assert tuples(serac.sql("FROM prod.db.table.history")) == [(3,)]
    assert tuples(serac.sql("USE prod.db; INSERT INTO table VALUES (4); SELECT sum(a) FROM table")) == [(5,)]


def test_views_are_altered_and_upgrade_an_older_catalog(serac):
    serac.sql("CREATE TABLE db.t AS SELECT 1 AS a")
    with closing(sqlite3.connect(serac.warehouse / "catalog.db")) as catalog:
        if "iceberg_type" in [row[1] for row in catalog.execute("PRAGMA table_info(iceberg_tables)")]:
            catalog.execute("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    serac.sql(
        """USE db; CREATE VIEW v TBLPROPERTIES ('k' = 'v') AS FROM t; ALTER VIEW v AS SELECT a + 1 AS b FROM t;
           ALTER VIEW v SET TBLPROPERTIES ('l' = 'w'); ALTER VIEW v UNSET TBLPROPERTIES ('k'); ALTER VIEW v RENAME TO w"""
    )
    assert serac.sql("FROM db.w").to_pylist() == [{"b": 2}]
    assert tuples(serac.sql("SHOW TBLPROPERTIES db.w")) == [("l", "w")]
    assert tuples(serac.sql("SHOW VIEWS IN db")) == [("db", "w", False)]
    assert serac.metadata("db.w")["versions"][-1]["representations"][0]["dialect"] == "spark"
    assert tuples(serac.sql("DROP NAMESPACE db CASCADE; SHOW NAMESPACES")) == []


def test_descriptions_show_the_definition(orders):
    def lines(statement):
        return [tuple(row) for row in csv.reader(io.StringIO(orders.run("sql", statement).stdout))][1:]

    assert ("Part 0", "day(order_date)", "") in lines("DESCRIBE TABLE EXTENDED db.orders")
    assert ("View Text", "SELECT id FROM db.orders", "") in lines("DESC EXTENDED db.v")
    assert lines("DESCRIBE SELECT 1.5 AS a") == [("a", "decimal(2,1)", "")]
    assert ("snapshot_id",) in lines("SHOW COLUMNS IN db.orders.history")
    assert ("Namespace Name", "db") in lines("DESCRIBE NAMESPACE db")
    assert lines("USE db; SHOW CURRENT NAMESPACE") == [("default", "db")]


def test_version_3_types_pass_through_queries(serac):
    serac.sql(
        """CREATE TABLE t (v VARIANT, u UNKNOWN, f FIXED(2), z TIMESTAMPTZ_NS) TBLPROPERTIES ('format-version' = '3');
           INSERT INTO t VALUES (parse_json('{"a": [1, "x"]}'), NULL, X'0102', '2024-01-01 00:00:00.123456789');
           INSERT INTO t FROM t"""
    )
    line = '{"v":{"a":[1,"x"]},"u":null,"f":"0102","z":"2024-01-01T00:00:00.123456789+00:00"}\n'
    assert serac.run("sql", "FROM t WHERE v:a[0]::INT = 1", "--format", "jsonl").stdout == line * 2


def test_an_options_map_past_the_limit_is_refused(serac):
    serac.sql("CREATE TABLE t (id INT)")
    entries = ", ".join(f"'{i}', ''" for i in range(25_001))
    script = f"CALL system.rewrite_data_files('t', options => map({entries}))"
    assert "at most 25000 entries" in serac.fails("sql", stdin=script.encode())


@pytest.mark.parametrize(
    ("statement", "column", "expected"),
    [
        ("SHOW TABLES IN db LIKE 'x|ord*'", "tableName", ["orders"]),
        ("SHOW TABLES IN db LIKE '*x'", "tableName", []),
        ("SHOW VIEWS IN db", "viewName", ["v"]),
        ("SHOW NAMESPACES LIKE 'd*b'", "namespace", ["db"]),
        ("USE db; SHOW CURRENT NAMESPACE", "namespace", ["db"]),
        ("SHOW TBLPROPERTIES db.orders ('format-version')", "value", ["2"]),
        ("SHOW COLUMNS IN db.v", "col_name", ["id"]),
        ("SELECT date_format(DATE '2024-06-05', 'dd/MM/yyyy') AS x", "x", ["05/06/2024"]),
        ("SELECT to_date('5.6.2024', 'd.M.yyyy')::STRING AS x", "x", ["2024-06-05"]),
        ("SELECT NULL <=> NULL AS x", "x", [True]),
    ],
    ids=lambda item: str(item)[:40],
)
def test_sparks_statements_and_functions_answer(orders, statement, column, expected):
    assert orders.sql(statement)[column].to_pylist() == expected


def test_an_overwrite_replaces_what_it_names(serac):
    serac.sql("CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    serac.sql("""
        INSERT OVERWRITE t PARTITION (p = 'a') VALUES (4);
        INSERT INTO t REPLACE WHERE p = 'b' SELECT 5, 'b';
        SET spark.sql.sources.partitionOverwriteMode = dynamic;
        INSERT OVERWRITE t VALUES (6, 'd')""")
    assert tuples(serac.sql("FROM t ORDER BY id")) == [(3, "c"), (4, "a"), (5, "b"), (6, "d")]
