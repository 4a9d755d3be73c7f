"""compact: 2 million rows in 2,000 files, bin-packed; and again, sorted."""

from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, duckdb, fingerprint_of, table_fingerprint
from bench.inputs import LINEITEM, lineitem_file, writable_copy
from support import peers
from support.command import Serac
from support.spark import sqlite_catalog

FILES = 2000
FILE_ROWS = 1000
SORTED_BY = ["l_shipdate", "l_partkey"]


def _fill(folder: Path) -> None:
    from pyiceberg.io.pyarrow import _dataframe_to_data_files

    rows = pq.read_table(lineitem_file()).slice(0, FILES * FILE_ROWS)
    catalog = peers.pyiceberg_catalog(folder / "warehouse")
    catalog.create_namespace("tpch")
    table = catalog.create_table(LINEITEM, rows.schema)
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for start in range(0, len(rows), FILE_ROWS):
            for file in _dataframe_to_data_files(table.metadata, rows.slice(start, FILE_ROWS), table.io):
                append.append_data_file(file)


def small_files() -> Serac:
    return Serac(writable_copy("small_files", _fill))


def call(order: list[str]) -> str:
    sorting = f", strategy => 'sort', sort_order => '{', '.join(order)}'" if order else ""
    return f"CALL system.rewrite_data_files(table => '{LINEITEM}'{sorting})"


def serac(order: list[str], trial: Trial) -> Answer:
    runner = small_files()
    trial.serac("--warehouse", runner.warehouse, "sql", call(order))
    return lambda: table_fingerprint(runner.metadata_location(LINEITEM))


def spark(order: list[str], trial: Trial) -> Answer:
    runner = small_files()
    session = trial.spark(sqlite_catalog(runner.warehouse))
    with trial.timed():
        session.sql(call(order)).collect()
    return lambda: table_fingerprint(runner.metadata_location(LINEITEM))


def pyiceberg(order: list[str], trial: Trial) -> Answer:
    """PyIceberg has no compaction, so it overwrites the table with its own rows."""
    catalog = peers.pyiceberg_catalog(small_files().warehouse)
    with trial.timed():
        table = catalog.load_table(LINEITEM)
        rows = table.scan().to_arrow()
        table.overwrite(rows.sort_by([(name, "ascending") for name in order]) if order else rows)
    return lambda: table_fingerprint(table.metadata_location)


def raw(order: list[str], trial: Trial) -> Answer:
    rows = f"FROM '{small_files().warehouse}/tpch/lineitem/data/*.parquet'"
    sorting = f"ORDER BY {', '.join(order)}" if order else ""
    connection = duckdb()
    connection.execute("SET preserve_insertion_order = false")
    with trial.timed():
        connection.execute(f"COPY ({rows} {sorting}) TO '{trial.folder}/raw.parquet' (COMPRESSION zstd)")
    return lambda: fingerprint_of(f"'{trial.folder}/raw.parquet'")


def _codec(order: list[str], trial: Trial) -> float:
    data = small_files().warehouse / "tpch/lineitem/data"
    small = set(data.iterdir())
    serac(order, trial)
    return limits.rewriting(limits.whole(small), set(data.iterdir()) - small)


def _workload(name: str, work: str, order: list[str]) -> Workload:
    engines = {"serac": serac, "Spark": spark, "PyIceberg": pyiceberg, "raw DuckDB": raw}
    limit = Limit("zstd on the pages read and written", partial(_codec, order))
    return Workload(name, work, {who: partial(run, order) for who, run in engines.items()}, [small_files], limit)


WORKLOADS = [
    _workload("compact", "2 million rows in 2,000 files, bin-packed", []),
    _workload("compact-sorted", "The same files, sorted by two columns", SORTED_BY),
]
