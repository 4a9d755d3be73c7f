"""add_files: 10,000 Parquet files in Hive's folders become a partitioned table."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench.harness import Answer, Trial, Workload
from bench.inputs import LINEITEM, cached, lineitem_file

FILES = 10_000
FILE_ROWS = 100
FOLDERS = 100


def _fill(folder: Path) -> None:
    # PyIceberg takes partition values from a file's statistics, so the files hold the column too.
    rows = pq.read_table(lineitem_file())
    for number in range(FILES):
        part = number % FOLDERS
        own = rows.slice(number * FILE_ROWS, FILE_ROWS).append_column("part", pa.array([part] * FILE_ROWS, pa.int32()))
        path = folder / f"lineitem/part={part}/{number}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(own, path, compression="zstd")


def hive_folders() -> Path:
    return cached("hive_folders", _fill) / "lineitem"


def create(trial: Trial) -> Any:
    catalog = trial.pyiceberg()
    catalog.create_namespace("tpch")
    table = catalog.create_table(LINEITEM, pq.read_schema(hive_folders() / "part=0/0.parquet"))
    with table.update_spec() as spec:
        spec.add_identity("part")
    return table


def call(folder: Path) -> str:
    return f"CALL system.add_files(table => '{LINEITEM}', source_table => '`parquet`.`{folder}`')"


def _files(table: Any) -> Answer:
    """No row is rewritten, so the engines must agree on each file's name, partition, rows and first bound."""

    def describe() -> object:
        files = [task.file for task in table.refresh().scan().plan_files()]
        return sorted((Path(f.file_path).name, f.partition[0], f.record_count, f.lower_bounds[1]) for f in files)

    return describe


def serac(trial: Trial) -> Answer:
    table = create(trial)
    trial.serac("sql", call(hive_folders()))
    return _files(table)


def pyiceberg(trial: Trial) -> Answer:
    table = create(trial)
    folder = hive_folders()
    with trial.timed():
        table.add_files([str(path) for path in folder.glob("*/*.parquet")])
    return _files(table)


def spark(trial: Trial) -> Answer:
    table = create(trial)
    session = trial.spark()
    with trial.timed():
        session.sql(call(hive_folders())).collect()
    return _files(table)


WORKLOADS = [
    Workload(
        "add_files",
        "10,000 Parquet files in 100 Hive folders, added with their statistics",
        {"serac": serac, "PyIceberg": pyiceberg, "Spark": spark},
        [hive_folders],
    )
]
