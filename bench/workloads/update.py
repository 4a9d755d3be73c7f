"""update: a copy-on-write UPDATE of one column, in a few rows of every file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.events import events
from bench.harness import Answer, Trial, Workload, duckdb, fingerprint_of, table_fingerprint
from bench.inputs import cached, data_files
from support.command import Serac

EVENT_COUNT = 4_000_000
TABLE = "db.events"
CHOSEN = "key % 1000 = 0"
UPDATE = f"UPDATE {TABLE} SET amount = amount + 1 WHERE {CHOSEN}"


def event_table() -> str:
    def fill(folder: Path) -> None:
        rows = events(EVENT_COUNT).rename_columns({"at": "ts"})
        Serac(folder).load(TABLE, rows, "--partition-by", "day(ts)")

    return Serac(cached(f"update_events-{EVENT_COUNT}", fill)).metadata_location(TABLE)


def _register(trial: Trial) -> Answer:
    """Gives the trial a table of the shared files, which writes its own files in the trial's folder."""
    trial.runner.sql(f"""
        CREATE NAMESPACE db;
        CALL system.register_table('{TABLE}', '{event_table()}');
        ALTER TABLE {TABLE} SET TBLPROPERTIES (
            'write.data.path' = 'file://{trial.folder}/data', 'write.metadata.path' = 'file://{trial.folder}/metadata')""")
    return lambda: table_fingerprint(trial.runner.metadata_location(TABLE))


def serac(trial: Trial) -> Answer:
    answer = _register(trial)
    trial.serac("sql", UPDATE)
    return answer


def spark(trial: Trial) -> Answer:
    answer = _register(trial)
    session = trial.spark()
    with trial.timed():
        session.sql(UPDATE)
    return answer


def raw(trial: Trial) -> Answer:
    """DuckDB's Iceberg extension has no copy-on-write, so this writes each file again with its new values."""
    connection, files = duckdb(), data_files(event_table())
    changed = f"SELECT * REPLACE (CASE WHEN {CHOSEN} THEN amount + 1 ELSE amount END AS amount)"

    def rewrite(path: Path) -> None:
        rows = f"{changed} FROM read_parquet('{path}', hive_partitioning = false)"
        with connection.cursor() as cursor:
            cursor.execute(f"COPY ({rows}) TO '{trial.folder / path.name}' (COMPRESSION zstd)")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads, trial.timed():
        list(threads.map(rewrite, files))
    return lambda: fingerprint_of(f"'{trial.folder}/*.parquet'")


WORKLOADS = [
    Workload(
        "update",
        "Copy-on-write UPDATE of one column in 0.1% of 4 million events, which lie in all 80 files",
        {"serac": serac, "Spark": spark, "raw DuckDB": raw},
        [event_table],
    )
]
