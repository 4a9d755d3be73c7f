"""Stored views mean the same to serac and to Spark, whichever of the two wrote them."""

import json
from pathlib import Path

import pytest

from support.answers import open_catalog
from support.rows import assert_same_rows, tuples
from support.spark import SparkError

QUERIES = (Path(__file__).parent / "views.sql").read_text().splitlines()
TABLES = """
    CREATE TABLE db.orders (id INT, name STRING, region STRING, amount DECIMAL(9, 2), score DOUBLE, paid BOOLEAN,
        day DATE, at TIMESTAMP, tags ARRAY<STRING>, extra MAP<STRING, INT>, address STRUCT<city: STRING, zip: INT>);
    INSERT INTO db.orders VALUES
        (1, 'Ada Lane', 'EU', 2.75, 2.5, true, '2024-01-31', '2024-01-31 23:30:00', array('a', 'b'), map('x', 1),
            struct('Oslo', 150)),
        (2, 'Chloé', 'US', 10.05, -0.5, false, '2024-06-16', '2024-06-16 08:00:00.5', array(), map(), struct(NULL, 9)),
        (3, 'bo-bette', 'EU', 99.99, 1e7, NULL, '2023-12-31', '1969-12-31 12:00:00', array('c', NULL), map('y', 2), NULL),
        (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (5, '42', 'APAC', -7.50, 3.5, true, '2024-02-29', '2024-02-29 00:00:00', array('a'), map('x', NULL), NULL);
    CREATE TABLE db.regions (region STRING, boss STRING);
    INSERT INTO db.regions VALUES ('EU', 'Eve'), ('US', NULL), ('LATAM', 'Luz')"""


@pytest.fixture
def catalog(serac):
    with open_catalog(serac.warehouse) as opened:
        yield opened


def test_varied_views_give_the_same_rows_both_ways(catalog, spark):
    """The views lie in other namespaces than their tables, so each must keep the namespace that was current."""
    assert len(QUERIES) >= 60
    catalog.sql(f"{TABLES}; CREATE NAMESPACE theirs; USE db")
    spark.sql("USE db")
    for number, query in enumerate(QUERIES):
        catalog.sql(f"CREATE VIEW ours.v{number} AS {query.replace('FROM v1', 'FROM ours.v1')}")
        spark.sql(f"CREATE VIEW theirs.v{number} AS {query.replace('FROM v1', 'FROM theirs.v1')}")
    catalog.sql("USE theirs")
    spark.sql("USE theirs")
    differences = []
    for number, query in enumerate(QUERIES):
        expected = spark.scan(f"theirs.v{number}")
        readings = {
            "serac reads Spark's": catalog.sql(f"FROM theirs.v{number}").to_arrow(),
            "serac reads its own": catalog.sql(f"FROM ours.v{number}").to_arrow(),
            "Spark reads serac's": spark.scan(f"ours.v{number}"),
        }
        for reading, rows in readings.items():
            try:
                assert_same_rows(rows, expected)
            except AssertionError as failure:
                differences.append(f"{reading}: {query}\n{failure}")
    assert not differences, "\n".join(differences)


def test_spark_refuses_a_view_in_duckdbs_dialect_until_it_is_replaced(serac, spark):
    serac.sql("CREATE VIEW db.v AS SELECT array(10, 20)[1] AS x", "--dialect", "duckdb")
    assert tuples(serac.sql("FROM db.v")) == [(10,)]
    for query in ("SELECT * FROM db.v", "SELECT count(*) FROM db.v"):
        with pytest.raises(SparkError, match="in the dialect of DuckDB"):
            spark.sql(query)

    serac.sql("DROP VIEW db.v;" + tuples(serac.sql("SHOW CREATE VIEW db.v"))[0][0])
    assert tuples(serac.sql("FROM db.v")) == [(10,)]

    serac.sql("CREATE OR REPLACE VIEW db.v AS SELECT array(10, 20)[1] AS x")
    assert tuples(serac.sql("FROM db.v")) == tuples(spark.scan("db.v")) == [(20,)]
    assert tuples(serac.sql("FROM db.v", "--dialect", "duckdb")) == [(20,)]
    assert "drop-dialect" not in json.dumps(serac.metadata("db.v"))
    refusal = serac.run("sql", "--dialect", "duckdb", "CREATE OR REPLACE VIEW db.v AS SELECT 1 AS x", status=1)
    assert "would lose its spark dialect" in refusal.stderr


def test_spark_refuses_a_view_that_uses_what_it_lacks(serac, spark):
    created = serac.run("sql", "CREATE VIEW db.v AS SELECT strftime(DATE '2024-06-15', '%Y') AS year")
    assert "Spark cannot read it, since it uses strftime" in created.stderr
    assert tuples(serac.sql("FROM db.v")) == [("2024",)]
    with pytest.raises(SparkError, match="strftime"):
        spark.scan("db.v")
