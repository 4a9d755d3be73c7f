"""replicate: copies a PostgreSQL table, and applies a backlog of changes to it.

The peers only drain the same bytes from the server, so theirs is the time that no mirror can beat.
"""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq

from bench.harness import Answer, Trial, Workload
from bench.inputs import cached, lineitem_file
from support.postgres import postgres, program

ROWS = 3_000_000
CHANGES = 1_000_000
TRANSACTION_ROWS = 1000
COLUMNS = {
    "id": "bigint PRIMARY KEY",
    "l_partkey": "bigint",
    "l_quantity": "numeric(15, 2)",
    "l_extendedprice": "numeric(15, 2)",
    "l_shipdate": "date",
    "l_shipmode": "text",
    "l_comment": "text",
}
# In each round, three transactions update, insert and delete rows in the ratio 2:1:1.
BACKLOG = f"""DO $$ BEGIN FOR low IN 0..{CHANGES // 4 - 1} BY {TRANSACTION_ROWS} LOOP
    UPDATE t SET l_quantity = l_quantity + 1
        WHERE id IN (SELECT n::bigint * 7919 % {ROWS // 2} FROM generate_series(2 * low, 2 * low + {2 * TRANSACTION_ROWS - 1}) n);
    COMMIT;
    INSERT INTO t SELECT id + {ROWS}, {", ".join(list(COLUMNS)[1:])} FROM t
        WHERE id >= low AND id < low + {TRANSACTION_ROWS};
    COMMIT;
    DELETE FROM t WHERE id >= {ROWS // 2} + low AND id < {ROWS // 2} + low + {TRANSACTION_ROWS};
    COMMIT;
END LOOP; END $$"""
SUMMARY = "SELECT count(*), sum(id), sum(l_quantity) FROM {}"


def rows_file() -> Path:
    def fill(folder: Path) -> None:
        pyarrow.csv.write_csv(pq.read_table(lineitem_file(), columns=list(COLUMNS)).slice(0, ROWS), folder / "rows.csv")

    return cached("replicate", fill) / "rows.csv"


def _psql(uri: str, statement: str) -> str:
    return subprocess.check_output([program("psql"), "-qXAtF,", "-c", statement, uri], text=True).strip()


@contextlib.contextmanager
def _source() -> Iterator[str]:
    with postgres(
        wal_level="logical", fsync="off", autovacuum="off", shared_buffers="1GB", max_wal_size="8GB"
    ) as server:
        uri = server.uri("postgres")
        _psql(uri, f"CREATE TABLE t ({', '.join(f'{name} {kind}' for name, kind in COLUMNS.items())})")
        _psql(uri, f"\\copy t FROM '{rows_file()}' (FORMAT csv, HEADER)")
        _psql(uri, "VACUUM ANALYZE t")
        yield uri


def _command(uri: str) -> list[str]:
    return ["replicate", uri, "--into", "db", "--stop-at-end", "--memory", "512MB"]


def _mirror_summary(trial: Trial) -> Answer:
    return lambda: trial.runner.run("sql", SUMMARY.format("db.t"), "--format", "csv").stdout.split()[-1]


def _source_summary(uri: str) -> Answer:
    summary = _psql(uri, SUMMARY.format("t"))
    return lambda: summary


def serac_copy(trial: Trial) -> Answer:
    with _source() as uri:
        trial.serac(*_command(uri))
    return _mirror_summary(trial)


def psql_copy(trial: Trial) -> Answer:
    with _source() as uri:
        with trial.timed():
            _psql(uri, f"\\copy t TO '{os.devnull}' (FORMAT binary)")
        return _source_summary(uri)


def serac_changes(trial: Trial) -> Answer:
    with _source() as uri:
        trial.runner.run(*_command(uri))
        _psql(uri, BACKLOG)
        trial.serac(*_command(uri))
    return _mirror_summary(trial)


def pg_recvlogical(trial: Trial) -> Answer:
    with _source() as uri:
        _psql(uri, "CREATE PUBLICATION drain FOR TABLE t")
        _psql(uri, "SELECT pg_create_logical_replication_slot('drain', 'pgoutput')")
        _psql(uri, BACKLOG)
        end = _psql(uri, "SELECT pg_current_wal_lsn()")
        options = ["-o", "proto_version=1", "-o", "publication_names=drain", "--fsync-interval=0", "--file", os.devnull]
        with trial.timed():
            subprocess.run(
                [program("pg_recvlogical"), "-d", uri, "-Sdrain", "--start", "-E", end, *options], check=True
            )
        return _source_summary(uri)


WORKLOADS = [
    Workload(
        "replicate_copy",
        "Copy a PostgreSQL table of 3 million rows",
        {"serac": serac_copy, "psql, only draining": psql_copy},
        [rows_file],
    ),
    Workload(
        "replicate_changes",
        "Apply a backlog of 1 million changes to that table",
        {"serac": serac_changes, "pg_recvlogical, only draining": pg_recvlogical},
        [rows_file],
    ),
]
