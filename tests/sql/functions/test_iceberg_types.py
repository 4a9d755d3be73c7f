"""The types that Iceberg has and Spark lacks convert as strings, binary and timestamps do, and still filter scans."""

import pytest

ONE = "123e4567-e89b-12d3-a456-426614174000"


@pytest.fixture
def ask(serac):
    serac.sql(f"""
        CREATE NAMESPACE db;
        CREATE TABLE db.t (id int, u uuid, f fixed(2), n timestamp_ns, r float, d decimal(9, 2))
        TBLPROPERTIES ('format-version' = '3');
        INSERT INTO db.t VALUES (1, '{ONE}', X'6162', '2020-01-01 00:00:00.123456789', 1.5, 2.5);
        INSERT INTO db.t VALUES (5, '{ONE.replace("1", "f")}', X'6163', '2021-01-01', 7.5, 9.5)""")
    return lambda query: list(serac.sql(query).to_pylist()[0].values())


def test_they_convert(ask):
    items = (
        "upper(u), coalesce(u, 'none'), string(f), string(n), n < DATE'9999-12-31', n > '2020-01-01 00:00:00.123456'"
    )
    assert ask(f"SELECT {items} FROM db.t WHERE id = 1") == [
        ONE.upper(),
        ONE,
        "ab",
        "2020-01-01 00:00:00.123456789",
        True,
        True,
    ]


@pytest.mark.parametrize(
    "condition",
    [f"u = '{ONE}'", "f = X'6162'", "n < '2020-06-01'", "id < 2.5", "id IN ('1', '2')", "r = 1.5", "d IN (2.5, 3)"],
)
def test_a_constant_of_another_type_skips_files(ask, condition):
    assert ask(f"SELECT sum(id) FROM db.t WHERE {condition}") == [1]
    assert "data files: 1 read, 1 skipped" in ask(f"EXPLAIN SELECT id FROM db.t WHERE {condition}")[0]
