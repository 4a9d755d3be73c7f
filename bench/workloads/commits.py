"""commits: one-row inserts, each a commit of its own."""

import os

import pyarrow as pa

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, table_fingerprint

COMMITS = 300
TABLE = "db.events"
INSERTS = [f"INSERT INTO {TABLE} VALUES ({number}, 'event {number}')" for number in range(COMMITS)]


def _create(trial: Trial) -> Answer:
    trial.runner.sql(f"CREATE NAMESPACE db; CREATE TABLE {TABLE} (id BIGINT, name STRING)")
    os.sync()
    return lambda: (
        len(trial.runner.metadata(TABLE)["snapshots"]),
        table_fingerprint(trial.runner.metadata_location(TABLE)),
    )


def serac(trial: Trial) -> Answer:
    answer = _create(trial)
    trial.serac("sql", "; ".join(INSERTS))
    return answer


def pyiceberg(trial: Trial) -> Answer:
    answer = _create(trial)
    table = trial.pyiceberg().load_table(TABLE)
    with trial.timed():
        for number in range(COMMITS):
            table.append(pa.table({"id": [number], "name": [f"event {number}"]}))
    return answer


def spark(trial: Trial) -> Answer:
    answer = _create(trial)
    session = trial.spark()
    with trial.timed():
        for insert in INSERTS:
            session.sql(insert)
    return answer


def _syncs(trial: Trial) -> float:
    serac(trial)
    files = sorted(trial.runner.files(), key=lambda path: path.stat().st_mtime_ns)[1:]
    step = len(files) // COMMITS
    return limits.syncs(trial.folder, [files[start : start + step] for start in range(0, len(files), step)])


WORKLOADS = [
    Workload(
        "commits",
        "300 one-row inserts, each a commit; only serac syncs its files",
        {"serac": serac, "PyIceberg": pyiceberg, "Spark": spark},
        limit=Limit("the syncs", _syncs),
    )
]
