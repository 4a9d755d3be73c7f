"""python: the scan and load workloads through the Python package, beside the command line."""

import sys
from typing import Any

import pyarrow.parquet as pq

from bench.harness import Answer, Trial, Workload, fingerprint, table_fingerprint
from bench.inputs import LINEITEM, lineitem_file, lineitem_table
from bench.workloads import load, scan
from support.command import PROGRAM


def _catalog(trial: Trial) -> Any:
    sys.path.insert(0, str(PROGRAM.parent / "python"))
    import serac

    return serac.load_catalog(warehouse=trial.runner.warehouse)


def scan_by_command(trial: Trial) -> Answer:
    return scan.serac(lineitem_table, None, trial)


def scan_from_python(trial: Trial) -> Answer:
    catalog = _catalog(trial)
    catalog.create_namespace("tpch")
    table = catalog.register_table(LINEITEM, lineitem_table())
    with trial.timed():
        for _ in table.scan(ordered=False).to_arrow_batch_reader():
            pass
    return lambda: fingerprint(table.scan().to_arrow_batch_reader())


def append_from_python(trial: Trial) -> Answer:
    rows, catalog = pq.read_table(lineitem_file()), _catalog(trial)
    catalog.create_namespace("tpch")
    with trial.timed():
        table = catalog.create_table(LINEITEM, rows.schema, partition_by="month(l_shipdate)")
        table.append(rows)
    return lambda: table_fingerprint(table.metadata_location)


WORKLOADS = [
    Workload(
        "python_scan",
        "scan, from Python",
        {"serac": scan_by_command, "serac in Python": scan_from_python},
        [lineitem_table],
    ),
    Workload(
        "python_append",
        "load, from a pyarrow table in Python",
        {"serac": load.serac, "serac in Python": append_from_python},
        [lineitem_file],
    ),
]
