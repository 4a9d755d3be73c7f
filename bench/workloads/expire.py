"""expire: 1,000 snapshots down to one, and then the removal of orphans.

Every tenth commit overwrites the table, so data files expire too. The orphans are 1,000 stray files and the metadata
files that have left the log.
"""

import os
import time
from pathlib import Path

from bench.harness import Answer, Trial, Workload, spark_session
from bench.inputs import writable_copy
from support.command import Serac
from support.spark import sqlite_catalog

SNAPSHOTS = 1000
STRAY_FILES = 1000
STATEMENTS = [
    "CALL system.expire_snapshots('db.t', TIMESTAMP '2200-01-01 00:00:00', 1)",
    "CALL system.remove_orphan_files('db.t')",
]


def _write_table(folder: Path) -> None:
    writes = (f"INSERT {'INTO' if number % 10 else 'OVERWRITE'} db.t VALUES ({number});" for number in range(SNAPSHOTS))
    runner = Serac(folder)
    runner.run(stdin="CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT);" + "\n".join(writes))
    for number in range(STRAY_FILES):
        (runner.warehouse / f"db/t/data/stray-{number}.parquet").write_text("stray")


def aged_table() -> Serac:
    runner = Serac(writable_copy("many_snapshots", _write_table))
    last_week = time.time() - 7 * 86400
    for path in runner.files():
        os.utime(path, (last_week, last_week))
    return runner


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


WORKLOADS = [
    Workload("expire", "1,000 snapshots down to 1, then orphan removal", {"serac": serac, "Spark": spark}, [aged_table])
]
