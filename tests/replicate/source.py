"""A PostgreSQL database to mirror, and a seeded load of transactions and schema changes for it."""

import contextlib
import random
from contextlib import closing

import psycopg2

from support.rows import assert_same_rows

LOGICAL = {"wal_level": "logical", "fsync": "off", "max_replication_slots": 100, "max_wal_senders": 20}
# About 6 KB that do not compress, so PostgreSQL stores them outside the row.
LARGE = "(SELECT string_agg(md5(n::text || '{}'), '') FROM generate_series(1, 200) n)"


class Source:
    def __init__(self, server):
        self.server = server
        self.name = server.new_database()
        self.uri = server.uri(self.name)

    @contextlib.contextmanager
    def cursor(self):
        with closing(psycopg2.connect(self.uri)) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def run(self, *transactions):
        """Gives the last one's rows."""
        with self.cursor() as cursor:
            for statements in transactions:
                cursor.execute(statements)
            return cursor.fetchall() if cursor.description else None

    def slots(self):
        query = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database() AND NOT temporary"
        return [name for (name,) in self.run(query)]

    def assert_equals(self, table, rows):
        with self.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {table}")
            assert rows.column_names == [column.name for column in cursor.description]
            assert_same_rows(rows, cursor.fetchall())


TOTAL = 100 * 1000
TABLES = ["accounts", "savings", "documents", "events"]
SETUP = f"""
    CREATE TABLE accounts (id int PRIMARY KEY, balance numeric(12, 2), seen timestamptz);
    CREATE TABLE savings (id int, part int, balance numeric(12, 2), PRIMARY KEY (part, id)) PARTITION BY LIST (part);
    CREATE TABLE savings_0 PARTITION OF savings FOR VALUES IN (0);
    CREATE TABLE savings_1 PARTITION OF savings FOR VALUES IN (1);
    CREATE TABLE documents (id bigint PRIMARY KEY, version int, body text, tags text[]);
    CREATE TABLE events (kind int, weight float8, note text);
    ALTER TABLE events REPLICA IDENTITY FULL;
    INSERT INTO accounts SELECT n, 1000, now() FROM generate_series(0, 49) n;
    INSERT INTO savings SELECT n, n % 2, 1000 FROM generate_series(0, 49) n;
    INSERT INTO documents SELECT n, 0, {LARGE.format(0)}, '{{a}}' FROM generate_series(0, 19) n"""


class Load:
    """The balances of accounts and savings always add up to TOTAL. Any transaction may be lost or repeated."""

    def __init__(self, seed):
        self.pick = random.Random(seed)
        self.count = 0

    def transaction(self):
        pick = self.pick
        self.count += 1
        amount, one, other, document = pick.randrange(10000) / 100, *(pick.randrange(size) for size in (50, 50, 30))
        free = f"NOT EXISTS (SELECT FROM documents WHERE id = {other})"
        change = pick.choices(
            [
                f"UPDATE documents SET version = version + 1 WHERE id = {document}",
                f"UPDATE documents SET id = {other} WHERE id = {document} AND {free}",
                f"UPDATE documents SET body = {LARGE.format(self.count)} WHERE id = {document}",
                f"DELETE FROM documents WHERE id = {document}",
                f"INSERT INTO documents (id, version, body, tags) VALUES ({document}, 0, {LARGE.format(one)}, "
                f"'{{b,NULL}}') ON CONFLICT DO NOTHING",
                f"UPDATE savings SET part = 1 - part WHERE id = {one}",
                f"INSERT INTO events SELECT {one % 5}, n % 2, NULL FROM generate_series(1, 4) n",
                f"DELETE FROM events WHERE ctid = (SELECT min(ctid) FROM events WHERE kind = {one % 5})",
                f"UPDATE events SET note = 'seen {one % 3}' WHERE kind = {other % 5} AND weight = 1",
                "TRUNCATE events; INSERT INTO events VALUES (1, 1, 'first')",
            ],
            [10] * 9 + [1],
        )[0]
        return (
            f"BEGIN; UPDATE accounts SET balance = balance - {amount}, seen = now() WHERE id = {one}; {change};"
            f"UPDATE savings SET balance = balance + {amount} WHERE id = {other};"
            + pick.choices(["COMMIT", "ROLLBACK"], [9, 1])[0]
        )

    def schema_change(self):
        table, column = self.pick.choice(TABLES), f"extra_{self.pick.randrange(2)}"
        add = f"ALTER TABLE {table} ADD IF NOT EXISTS {column}"
        return self.pick.choice(
            [
                f"{add} int",
                f"{add} int DEFAULT {self.count}",
                f"{add} int DEFAULT random() * 100",
                f"ALTER TABLE {table} DROP IF EXISTS {column}",
                f"{add} int; UPDATE {table} SET {column} = 1; ALTER TABLE {table} RENAME {column} TO n{self.count}",
                f"ALTER TABLE accounts ALTER balance TYPE numeric({min(12 + self.count // 30, 38)}, 2)",
                "ALTER TABLE documents ALTER version TYPE bigint USING version + 1",
                f"VACUUM FULL {table}",
            ]
        )
