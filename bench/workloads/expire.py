"""expire: 1,000 snapshots down to one, and then the removal of orphans.

Every tenth commit overwrites the table, so data files expire too. The orphans are 1,000 stray files and the metadata
files that have left the log.
"""

import os
import time
from pathlib import Path

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, spark_session
from bench.inputs import writable_copy
from support.command import Serac
from support.spark import sqlite_catalog

SNAPSHOTS = 1000
STRAY_FILES = 1000
STATEMENTS = [
    "CALL system.expire_snapshots('db.t', TIMESTAMP '2200-01-01 00:00:00', 1)",
    "CALL system.remove_orphan_files('db.t')",
]


def writes(count: int) -> list[str]:
    return [f"INSERT {'INTO' if number % 10 else 'OVERWRITE'} db.t VALUES ({number});" for number in range(count)]


def _write_table(folder: Path) -> None:
    Serac(folder).run(stdin="CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT);" + "\n".join(writes(SNAPSHOTS)))


def aged_with_strays(runner: Serac, count: int) -> Serac:
    """The strays are made last, since a file that is older than its table is no orphan."""
    for number in range(count):
        (runner.warehouse / f"db/t/data/stray-{number}.parquet").write_text("stray")
    last_week = time.time() - 7 * 86400
    for path in runner.files():
        os.utime(path, (last_week, last_week))
    return runner


def aged_table() -> Serac:
    return aged_with_strays(Serac(writable_copy("many_snapshots", _write_table, version=2)), STRAY_FILES)


def _what_is_left(runner: Serac) -> tuple[int, list[str], list[int]]:
    files = [path.name for path in runner.files() if path.suffix in (".parquet", ".avro")]
    return len(runner.metadata("db.t")["snapshots"]), sorted(files), sorted(runner.scan("db.t")["id"].to_pylist())


def serac(trial: Trial) -> Answer:
    runner = aged_table()
    trial.serac("--warehouse", runner.warehouse, "sql", ";".join(STATEMENTS))
    return lambda: _what_is_left(runner)


def spark(trial: Trial) -> Answer:
    runner = aged_table()
    session = spark_session(sqlite_catalog(runner.warehouse))
    with trial.timed():
        for statement in STATEMENTS:
            session.sql(statement).collect()
    return lambda: _what_is_left(runner)


def _unlinks(trial: Trial) -> float:
    runner = aged_table()
    before = runner.files()
    runner.sql(";".join(STATEMENTS))
    deleted = sorted(before - runner.files())
    aged_table()
    return limits.unlinks(deleted)


WORKLOADS = [
    Workload(
        "expire",
        "1,000 snapshots down to 1, then orphan removal",
        {"serac": serac, "Spark": spark},
        [aged_table],
        Limit("the unlinks", _unlinks),
    )
]
