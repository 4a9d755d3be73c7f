"""load: one Parquet file into a new table that is partitioned by month."""

from pathlib import Path

import pyarrow.parquet as pq

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, duckdb, fingerprint_of, table_fingerprint
from bench.inputs import LINEITEM, lineitem_file

LARGEST_OUTPUT = 1.1


def _note_size(trial: Trial, folder: Path) -> float:
    share = sum(path.stat().st_size for path in folder.rglob("*.parquet")) / lineitem_file().stat().st_size
    trial.notes["output"] = f"{share:.0%} of the input"
    return share


def serac(trial: Trial) -> Answer:
    trial.serac("load", LINEITEM, lineitem_file(), "--partition-by", "month(l_shipdate)")
    if _note_size(trial, trial.folder) > LARGEST_OUTPUT:
        raise RuntimeError(f"the output is {trial.notes['output']}")
    return lambda: table_fingerprint(trial.runner.metadata_location(LINEITEM))


def pyiceberg(trial: Trial) -> Answer:
    from pyiceberg.transforms import MonthTransform

    source = lineitem_file()
    catalog = trial.pyiceberg()
    catalog.create_namespace("tpch")
    with trial.timed():
        rows = pq.read_table(source)
        table = catalog.create_table(LINEITEM, rows.schema)
        with table.update_spec() as spec:
            spec.add_field("l_shipdate", MonthTransform())
        table.append(rows)
    _note_size(trial, trial.folder)
    return lambda: table_fingerprint(table.metadata_location)


def raw(trial: Trial) -> Answer:
    rows = f"SELECT *, year(l_shipdate) * 12 + month(l_shipdate) AS month FROM '{lineitem_file()}'"
    connection = duckdb()
    connection.execute("SET preserve_insertion_order = false")
    with trial.timed():
        connection.execute(
            f"COPY ({rows}) TO '{trial.folder}/raw' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY month)"
        )
    _note_size(trial, trial.folder)
    return lambda: fingerprint_of(f"read_parquet('{trial.folder}/raw/*/*.parquet', hive_partitioning = false)")


def _codec(trial: Trial) -> float:
    serac(trial)
    return limits.rewriting(limits.whole([lineitem_file()]), trial.folder.rglob("*.parquet"))


WORKLOADS = [
    Workload(
        "load",
        "One Parquet file of 6 million rows into 84 monthly partitions",
        {"serac": serac, "PyIceberg": pyiceberg, "raw DuckDB": raw},
        [lineitem_file],
        Limit("zstd on the pages read and written", _codec),
    )
]
