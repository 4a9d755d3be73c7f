"""orc: every column of a table of ORC files. pyarrow reads the same files, with no Iceberg metadata."""

from pathlib import Path

import pyarrow.dataset
import pyarrow.orc
import pyarrow.parquet

from bench.harness import Answer, Trial, Workload, command_fingerprint, fingerprint
from bench.inputs import LINEITEM, cached, lineitem_file
from support.command import Serac


def orc_table() -> Path:
    """lineitem in 12 files that pyarrow wrote, added to a table where they lie."""

    def fill(folder: Path) -> None:
        rows = pyarrow.parquet.read_table(lineitem_file())
        (folder / "files").mkdir()
        step = -(-len(rows) // 12)
        for start in range(0, len(rows), step):
            part = rows.slice(start, step)
            pyarrow.orc.write_table(
                part, folder / f"files/{start}.orc", compression="zstd", dictionary_key_size_threshold=0.8
            )
        serac = Serac(folder)
        serac.load(LINEITEM, rows.slice(0, 0))
        serac.sql(f"CALL system.add_files('{LINEITEM}', '`orc`.`{folder / 'files'}`')")

    return cached("orc", fill)


def serac(trial: Trial) -> Answer:
    location = Serac(orc_table()).metadata_location(LINEITEM)
    trial.serac("scan", location, "--format", "arrow")
    return lambda: command_fingerprint(trial.runner, "scan", location)


def arrow(trial: Trial) -> Answer:
    files = pyarrow.dataset.dataset(orc_table() / "files", format="orc")
    with trial.timed():
        rows = files.to_table()
    return lambda: fingerprint(rows)


WORKLOADS = [
    Workload("orc", "Every column of 6 million rows in 12 ORC files", {"serac": serac, "pyarrow": arrow}, [orc_table])
]
