"""plan: find the few files that hold some ids, among 200,000 whose manifests PyIceberg wrote.

Only the matching files exist. DuckDB has no way to plan alone, so it also reads those, which hold 30 rows each.
"""

import csv
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, duckdb
from bench.inputs import cached, lineitem_file
from support import peers
from support.command import Serac, local_path

MANIFESTS = 200
FILES_PER_MANIFEST = 1000
ROWS_PER_FILE = 30
MATCHING_FILES = range(123_450, 123_460)
FIRST_ID, END_ID = MATCHING_FILES.start * ROWS_PER_FILE, MATCHING_FILES.stop * ROWS_PER_FILE
FILTER = f"id >= {FIRST_ID} AND id < {END_ID}"
TABLE = "tpch.many_files"
SNAPSHOT_ID = 1


def _sample_rows() -> Any:
    """Rows of 16 columns, from which each file's bounds are drawn."""
    return pa.table(next(pq.ParquetFile(lineitem_file()).iter_batches(2000))).drop_columns("l_comment")


def _write_manifest(folder: Path, number: int) -> Any:
    from pyiceberg.conversions import to_bytes
    from pyiceberg.manifest import DataFile, FileFormat, ManifestEntry, ManifestEntryStatus, write_manifest
    from pyiceberg.typedef import Record

    table = peers.pyiceberg_catalog(folder / "warehouse").load_table(TABLE)
    sample, chance = _sample_rows(), random.Random(number)
    bounds = {
        column.field_id: [to_bytes(column.field_type, value) for value in sorted(sample[column.name].to_pylist())]
        for column in table.schema().fields
    }
    id_column = table.schema().find_field("id")
    output = table.io.new_output(f"{table.location()}/metadata/manifest-{number}.avro")
    with write_manifest(2, table.spec(), table.schema(), output, SNAPSHOT_ID, "deflate") as manifest:
        for index in range(number * FILES_PER_MANIFEST, (number + 1) * FILES_PER_MANIFEST):
            path, first_id = folder / f"{index:06}-{chance.getrandbits(128):032x}.parquet", index * ROWS_PER_FILE
            if index in MATCHING_FILES:
                rows = sample.slice(0, ROWS_PER_FILE).set_column(0, "id", pa.arange(first_id, first_id + ROWS_PER_FILE))
                pq.write_table(rows.cast(table.schema().as_arrow()), path)
            lower = {column: values[chance.randrange(100)] for column, values in bounds.items()}
            upper = {column: values[-1 - chance.randrange(100)] for column, values in bounds.items()}
            lower[id_column.field_id] = to_bytes(id_column.field_type, first_id)
            upper[id_column.field_id] = to_bytes(id_column.field_type, first_id + ROWS_PER_FILE - 1)
            file = DataFile.from_args(
                content=0,
                file_path=f"file://{path}",
                file_format=FileFormat.PARQUET,
                partition=Record(264 + number % 84),
                record_count=ROWS_PER_FILE,
                file_size_in_bytes=path.stat().st_size if index in MATCHING_FILES else chance.randrange(8000, 9000),
                column_sizes={column: chance.randrange(100, 400) for column in bounds},
                value_counts=dict.fromkeys(bounds, ROWS_PER_FILE),
                null_value_counts=dict.fromkeys(bounds, 0),
                lower_bounds=lower,
                upper_bounds=upper,
                split_offsets=[4],
            )
            manifest.add(
                ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, snapshot_id=SNAPSHOT_ID, data_file=file)
            )
    return manifest.to_manifest_file()


def _write_table(folder: Path) -> None:
    from pyiceberg.manifest import write_manifest_list
    from pyiceberg.table.snapshots import Operation, Snapshot, Summary
    from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
    from pyiceberg.transforms import MonthTransform

    catalog = peers.pyiceberg_catalog(folder / "warehouse")
    catalog.create_namespace("tpch")
    table = catalog.create_table(TABLE, _sample_rows().schema)
    with table.update_spec() as spec:
        spec.add_field("l_shipdate", MonthTransform())
    with ProcessPoolExecutor() as pool:
        manifests = list(pool.map(partial(_write_manifest, folder), range(MANIFESTS)))
    location = f"{table.location()}/metadata/snap-{SNAPSHOT_ID}.avro"
    with write_manifest_list(2, table.io.new_output(location), SNAPSHOT_ID, None, 1, "deflate") as manifest_list:
        manifest_list.add_manifests(manifests)
    snapshot = Snapshot(
        snapshot_id=SNAPSHOT_ID,
        sequence_number=1,
        manifest_list=location,
        summary=Summary(Operation.APPEND),
        schema_id=0,
    )
    main = SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=SNAPSHOT_ID)
    catalog.commit_table(table, (), (AddSnapshotUpdate(snapshot=snapshot), main))


def many_files() -> str:
    return Serac(cached("many_files", _write_table)).metadata_location(TABLE)


def _names(paths: list[str]) -> list[str]:
    assert len(paths) == len(MATCHING_FILES), f"{len(paths)} files were planned"
    return sorted(Path(path).name for path in paths)


def serac(trial: Trial) -> Answer:
    output = trial.folder / "plan.csv"
    trial.serac("plan", many_files(), "--where", FILTER, stdout=output)
    return lambda: _names([row["file_path"] for row in csv.DictReader(output.read_text().splitlines())])


def pyiceberg(trial: Trial) -> Answer:
    from pyiceberg.table import StaticTable

    location = many_files()
    with trial.timed():
        tasks = list(StaticTable.from_metadata(location).scan(FILTER).plan_files())
    return lambda: _names([task.file.file_path for task in tasks])


def duck(trial: Trial) -> Answer:
    query = f"SELECT DISTINCT filename FROM iceberg_scan('{many_files()}') WHERE {FILTER}"
    connection = duckdb()
    with trial.timed():
        rows = connection.execute(query).fetchall()
    return lambda: _names([path for (path,) in rows])


def spark(trial: Trial) -> Answer:
    location, session = many_files(), trial.spark()
    iceberg = session._jvm.org.apache.iceberg
    expressions = iceberg.expressions.Expressions
    with trial.timed():
        table = iceberg.hadoop.HadoopTables(session._jsc.hadoopConfiguration()).load(location)
        scan = table.newScan().filter(expressions.greaterThanOrEqual("id", FIRST_ID))
        tasks = scan.filter(expressions.lessThan("id", END_ID)).planFiles()
        paths = [
            task.file().location() for task in iceberg.relocated.com.google.common.collect.Lists.newArrayList(tasks)
        ]
    return lambda: _names(paths)


def _inflate(trial: Trial) -> float:
    return limits.codec("inflate", limits.whole(local_path(many_files()).parent.glob("manifest-*.avro")))


WORKLOADS = [
    Workload(
        "plan",
        "200,000 files in 200 manifests, filtered by the statistics of one of 16 columns",
        {"serac": serac, "PyIceberg": pyiceberg, "DuckDB": duck, "Spark": spark},
        [many_files],
        Limit("inflating the manifests", _inflate),
    )
]
