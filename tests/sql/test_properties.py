"""Seeded random histories against a model, and random filters against their evaluation above the scan."""

import json
import random

import pytest

from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize

TRANSFORMS = {"INT": ["{}", "bucket(3, {})", "truncate(10, {})"], "STRING": ["{}", "truncate({}, 1)"]}


class Model:
    """A table as columns, which have identities that a rename keeps, and rows that map identities to values."""

    def __init__(self, chance):
        self.chance = chance
        self.columns = {"a": (0, "INT"), "b": (1, "STRING")}
        self.next_identity = 2
        self.partitioned = set()
        self.rows = []
        self.ancestors = []
        self.tags = {}

    def free_name(self):
        return self.chance.choice(sorted(set("abcdefghijklmnop") - set(self.columns)))

    def add(self):
        name, kind = self.free_name(), self.chance.choice(["INT", "STRING"])
        self.columns = {name: (self.next_identity, kind), **self.columns}
        self.next_identity += 1
        return f"ALTER TABLE t ADD COLUMN {name} {kind} FIRST"

    def drop(self):
        names = sorted(name for name, (identity, _) in self.columns.items() if identity not in self.partitioned)
        if len(self.columns) < 2 or not names:
            return self.add()
        name = self.chance.choice(names)
        del self.columns[name]
        return f"ALTER TABLE t DROP COLUMN {name}"

    def rename(self):
        old, new = self.chance.choice(sorted(self.columns)), self.free_name()
        self.columns = {new if name == old else name: column for name, column in self.columns.items()}
        return f"ALTER TABLE t RENAME COLUMN {old} TO {new}"

    def widen(self):
        names = [name for name, (_, kind) in self.columns.items() if kind == "INT"]
        return f"ALTER TABLE t ALTER COLUMN {self.chance.choice(names)} TYPE BIGINT" if names else self.add()

    def partition(self):
        names = self.chance.sample(sorted(self.columns), self.chance.randint(0, min(2, len(self.columns))))
        self.partitioned = {self.columns[name][0] for name in names}
        terms = []
        for name in names:
            identity, kind = self.columns[name]
            number = self.chance.randrange(len(TRANSFORMS[kind]))
            terms.append(f"{TRANSFORMS[kind][number].format(name)} AS p{identity}_{number}")
        return f"ALTER TABLE t SET PARTITION SPEC ({', '.join(terms)})"

    def insert(self):
        choices = {"INT": [None, -11, 0, 7, 25], "STRING": [None, "", "ab", "ac", "é"]}
        added = [
            {identity: self.chance.choice(choices[kind]) for identity, kind in self.columns.values()}
            for _ in range(self.chance.randint(1, 4))
        ]
        self.rows = self.rows + added
        tag = f"s{len(self.tags)}"
        self.ancestors = [*self.ancestors, tag]
        self.tags[tag] = (dict(self.columns), self.rows, self.ancestors)
        rows = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in added)
        return f"INSERT INTO t VALUES {rows}; ALTER TABLE t CREATE TAG {tag}"

    def roll_back(self):
        if not self.ancestors:
            return self.insert()
        tag = self.chance.choice(self.ancestors)
        _, self.rows, self.ancestors = self.tags[tag]
        return f"CALL system.rollback_to_snapshot('t', (SELECT snapshot_id FROM t.refs WHERE name = '{tag}'))"

    def step(self):
        steps = [self.add, self.drop, self.drop, self.rename, self.widen, self.partition, self.roll_back]
        return self.chance.choice(steps + [self.insert] * 3)()


def literal(value):
    return "NULL" if value is None else repr(value)


def project(columns, rows):
    return [{name: row.get(identity) for name, (identity, _) in columns.items()} for row in rows]


def test_every_snapshot_of_a_random_history_agrees_with_a_model(serac, soak):
    for seed in range(4 * soak):
        model = Model(random.Random(seed))
        script = ["DROP TABLE IF EXISTS t", "CREATE TABLE t (a INT, b STRING)", *(model.step() for _ in range(30))]
        serac.sql(";\n".join(script))

        expected, queries = [], []
        versions = {"t": (model.columns, model.rows)}
        versions |= {f"t VERSION AS OF '{tag}'": state[:2] for tag, state in model.tags.items()}
        for source, (columns, rows) in versions.items():
            name = model.chance.choice(sorted(columns))
            visible = project(columns, rows)
            wanted = model.chance.choice(visible)[name] if visible else None
            condition = f"{name} IS NULL" if wanted is None else f"{name} = {literal(wanted)}"
            queries += [f"FROM {source}", f"FROM {source} WHERE {condition}"]
            expected += [visible, [row for row in visible if row[name] == wanted]]
        text = ";".join(f"SELECT collect_list(struct(*)) AS rows FROM ({query}) q" for query in queries)
        lines = serac.run("sql", text, "--format", "jsonl").stdout.splitlines()
        for query, line, rows in zip(queries, lines, expected, strict=True):
            actual = json.loads(line)["rows"]
            assert sorted(map(json.dumps, actual)) == sorted(map(json.dumps, rows)), (seed, query, script)


REALS = ["'NaN'", "'-0.0'", "'0.0'", "'0.1'", "'-1.5'", "'5'", "'Infinity'"]
DOMAINS = {
    "i INT": ["-11", "0", "1", "7", "2147483647"],
    "f FLOAT": [f"{text}::FLOAT" for text in REALS],
    "d DOUBLE": [f"{text}::DOUBLE" for text in REALS],
    "m DECIMAL(5, 2)": ["-1.50", "0", "0.10", "7"],
    "s STRING": ["''", "'a'", "'ab'", "'abc'", "'b'", "'é'"],
    "day DATE": ["DATE '1969-12-31'", "DATE '1970-01-01'", "DATE '2024-06-15'"],
    "at TIMESTAMP": ["TIMESTAMP '1969-12-31 23:59:59'", "TIMESTAMP '2024-06-15'", "TIMESTAMP '2024-06-15 10:00:00'"],
    "flag BOOLEAN": ["true", "false"],
}
VALUES = {column.split()[0]: values for column, values in DOMAINS.items()}
NUMBERS = [*VALUES["i"], *VALUES["d"], *VALUES["m"], "2.5", "5000000000"]
MOMENTS = [*VALUES["day"], *VALUES["at"], "'2024-06-15'", "TIMESTAMPTZ '2024-06-15 10:00:00'"]
OPERANDS = {
    **dict.fromkeys(["i", "f", "d", "m", "p.x", "i::BIGINT"], NUMBERS),
    **dict.fromkeys(["day", "at", "at::DATE"], MOMENTS),
    "s": VALUES["s"],
}


def random_filter(chance, depth):
    if depth and chance.random() < 0.6:
        left, right = random_filter(chance, depth - 1), random_filter(chance, depth - 1)
        return chance.choice([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"])
    column = chance.choice(sorted(OPERANDS))
    one, other = (chance.choice([*OPERANDS[column] * 3, "NULL"]) for _ in range(2))
    operator = chance.choice(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])
    negation = chance.choice(["", "NOT "])
    return chance.choice(
        [
            *[f"({column} {operator} {one})"] * 3,
            f"({one} {operator} {column})",
            f"{column} > {one} AND {column} < {other}",
            f"{column} {negation}BETWEEN {one} AND {other}",
            f"{column} {negation}IN ({one}, {other})",
            f"({column} IS {negation}NULL)",
            chance.choice([f"s {negation}LIKE 'a%'", "isnan(d)", "flag", "(p IS NULL)"]),
        ]
    )


@pytest.mark.parametrize("dialect", ["spark", "duckdb"])
def test_pushdown_never_changes_the_rows_of_a_query(serac, soak, dialect):
    serac.environment["SERAC_DIALECT"] = dialect
    ids = {"spark": "nullif(sort_array(collect_list(id) {}), array())", "duckdb": "list(id ORDER BY id) {}"}[dialect]
    rows_of = {"spark": "explode", "duckdb": "unnest"}[dialect]
    for seed in range(soak):
        chance = random.Random(seed)
        script = [f"CREATE OR REPLACE TABLE t (id INT, {', '.join(DOMAINS)}, p STRUCT<x: DOUBLE>)", "BEGIN"]
        specs = ["", "d, truncate(2, s)", "day(at), bucket(2, i)", "month(day), truncate(10, i), flag", "", "f"]
        for number, spec in enumerate(specs):
            rows = []
            for row in range(5):
                cells = [chance.choice([*values, "NULL"]) for values in VALUES.values()]
                point = chance.choice([f"struct({chance.choice(VALUES['d'])})", "NULL"])
                rows.append(f"({number * 5 + row}, {', '.join(cells)}, {point})")
            script += [f"ALTER TABLE t SET PARTITION SPEC ({spec})", f"INSERT INTO t VALUES {', '.join(rows)}"]
        serac.sql(";".join([*script, "COMMIT"]))

        filters = [random_filter(chance, 2) for _ in range(150)]
        # As an aggregate's FILTER, a condition is not pushed down.
        unpushed = ", ".join(ids.format(f"FILTER (WHERE {condition})") for condition in filters)
        expected = serac.sql(f"SELECT {rows_of}([{unpushed}]) AS ids FROM t")["ids"].to_pylist()
        text = ";".join(f"SELECT {ids.format('')} AS ids FROM t WHERE {condition}" for condition in filters)
        actual = [json.loads(line)["ids"] for line in serac.run("sql", text, "--format", "jsonl").stdout.splitlines()]
        assert_same_rows(list(zip(filters, actual, strict=True)), list(zip(filters, expected, strict=True)))
        assert len(set(map(str, expected))) > 50
