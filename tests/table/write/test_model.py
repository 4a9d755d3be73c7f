"""Seeded sequences of statements give the same rows in serac, in a plain DuckDB table and in Spark."""

import random

import duckdb
import pytest

from support.rows import assert_same_rows, tuples
from table.write.tables import LAYOUTS, properties

PARTITION_FIELDS = ["bucket(3, id)", "truncate(10, id)", "region"]
REGIONS = ["'eu'", "'us'", "'apac'", "CAST(NULL AS STRING)"]


class Script:
    """Statements that all three engines read alike, each with the model's version where that differs."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = ["amount"]
        self.partitions = set()
        self.columns_added = 0

    @property
    def columns(self):
        return ["id", "region", *self.numbers]

    def number(self):
        return self.random.choice([*map(str, range(-2, 9)), "CAST(NULL AS INT)"])

    def values(self):
        ids = self.random.sample(range(40), self.random.randint(1, 12))
        rows = ([str(key), self.random.choice(REGIONS), *(self.number() for _ in self.numbers)] for key in ids)
        return "VALUES " + ", ".join(f"({', '.join(row)})" for row in rows)

    def condition(self, table="", depth=1):
        pick = self.random.choice
        if depth and self.random.random() < 0.5:
            left, right = self.condition(table, depth - 1), self.condition(table, depth - 1)
            return pick([f"({left} AND {right})", f"({left} AND NOT {right})", f"({left} OR {right})"])
        column, low = table + pick(self.numbers), self.random.randrange(40)
        return pick(
            [
                f"{table}id BETWEEN {low} AND {low + 9}",
                f"{table}id IN ({low}, {low + 3}, {low + 11})",
                f"{table}id % 5 = {low % 5}",
                f"{table}region = {pick(REGIONS[:3])}",
                f"{column} {pick(['<', '=', '>'])} {low % 7}",
                f"{column} IS NULL",
            ]
        )

    def assignments(self, table=""):
        column = self.random.choice(self.numbers)
        moved = f", region = {self.random.choice(REGIONS)}" if self.random.random() < 0.4 else ""
        return f"{column} = {table}{column} + 1{moved}"

    def insert(self):
        return [f"INSERT INTO t {self.values()}"] * 2

    def delete(self):
        subquery = f"id IN (SELECT id + 1 FROM t WHERE {self.condition()})"
        return [f"DELETE FROM t WHERE {self.random.choice([self.condition(), self.condition(), subquery])}"] * 2

    def update(self):
        return [f"UPDATE t SET {self.assignments()} WHERE {self.condition()}"] * 2

    def merge(self):
        clauses = [
            f"WHEN MATCHED AND {self.condition('s.')} THEN DELETE",
            f"WHEN MATCHED AND {self.condition('t.')} THEN UPDATE SET {self.assignments('s.')}",
            "WHEN MATCHED THEN UPDATE SET *",
            f"WHEN NOT MATCHED AND {self.condition('s.')} THEN INSERT (id, region) VALUES (s.id, 'new')",
            "WHEN NOT MATCHED THEN INSERT *",
            f"WHEN NOT MATCHED BY SOURCE AND {self.condition('t.', 0)} THEN DELETE",
            f"WHEN NOT MATCHED BY SOURCE AND {self.condition('t.', 0)} THEN UPDATE SET {self.assignments('t.')}",
        ]
        chosen = [clauses[i] for i in sorted(self.random.sample(range(7), self.random.randint(1, 4)))]
        source = f"(SELECT * FROM ({self.values()}) AS given({', '.join(self.columns)})) s"
        return [f"MERGE INTO t USING {source} ON t.id = s.id {' '.join(chosen)}"] * 2

    def evolve_schema(self):
        if len(self.numbers) > 1 and self.random.random() < 0.5:
            return [f"ALTER TABLE t DROP COLUMN {self.numbers.pop(self.random.randrange(len(self.numbers)))}"] * 2
        self.columns_added += 1
        self.numbers.append(f"n{self.columns_added}")
        return [f"ALTER TABLE t ADD COLUMN {self.numbers[-1]} INT"] * 2

    def evolve_partitions(self):
        field = self.random.choice(PARTITION_FIELDS)
        self.partitions ^= {field}
        return f"ALTER TABLE t {'ADD' if field in self.partitions else 'DROP'} PARTITION FIELD {field}", "SELECT 1"

    def step(self):
        kinds = [self.insert, self.delete, self.update, self.merge, self.evolve_schema, self.evolve_partitions]
        return self.random.choices(kinds, [4, 3, 3, 5, 1, 1])[0]()


def play(seed, steps):
    """The statements, and the model's rows after each."""
    script = Script(seed)
    with duckdb.connect() as model:
        model.execute("CREATE TABLE t (id BIGINT, region STRING, amount INT)")
        for step in range(steps):
            statement, modelled = script.step() if step else script.insert()
            model.execute(modelled)
            yield statement, model.execute("FROM t").fetchall()


def create(layout):
    return f"CREATE TABLE t (id BIGINT, region STRING, amount INT) USING iceberg {properties(layout)}"


def check_in_serac(serac, layout, seed, steps):
    history = list(play(seed, steps))
    folder = serac.folder / f"steps{seed}"
    folder.mkdir()
    statements = (f"{text}; COPY (FROM t) TO '{folder}/{step}.parquet'" for step, (text, _) in enumerate(history))
    serac.sql(f"DROP TABLE IF EXISTS t; {create(layout)}; {'; '.join(statements)}")
    for step, (statement, expected) in enumerate(history):
        print(seed, step, statement)
        assert_same_rows(duckdb.read_parquet(f"{folder}/{step}.parquet").fetchall(), expected)
    return history[-1][1]


@pytest.mark.parametrize("layout", LAYOUTS[1:], ids=str)
def test_serac_agrees_with_a_plain_table_and_spark_reads_the_result(serac, spark, layout, soak):
    for seed in range(soak):
        expected = check_in_serac(serac, layout, LAYOUTS.index(layout) * 1000 + seed, 30)
    serac.run("check", "t")
    assert_same_rows(tuples(spark.scan("default.default.t")), expected)


@pytest.mark.parametrize("layout", [(2, "merge-on-read"), (3, "merge-on-read"), (3, "copy-on-write")], ids=str)
def test_spark_and_serac_take_turns(serac, spark, layout, soak):
    serac.sql(create(layout))
    spark.sql("USE default.default")
    for step, (statement, expected) in enumerate(play(LAYOUTS.index(layout), 10 * soak)):
        print(step, statement)
        (spark if step // 2 % 2 else serac).sql(statement)
        assert_same_rows(tuples(serac.scan("t")), expected)
    assert_same_rows(tuples(spark.scan("t")), expected)
