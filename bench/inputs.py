"""Inputs that several workloads share. Each is built once, under $SERAC_DEPS/bench, and must not be changed."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from support import peers, tools
from support.command import Serac, local_path

LINEITEM = "tpch.lineitem"


def cached(name: str, fill: Callable[[Path], object], version: int = 1) -> Path:
    """A folder that `fill` fills on first use. Raise `version` when what it writes changes."""
    return tools.provide(f"bench/{name}", str(version), fill)


def tpch_folder() -> Path:
    """TPC-H at scale factor 1, as TABLE.parquet."""
    generator = Path(sys.executable).with_name("tpchgen-cli")
    return cached("tpch", lambda folder: subprocess.run([generator, "parquet", "-s", "1", "-o", folder], check=True))


def lineitem_file() -> Path:
    """lineitem with a unique `id` in front, as one zstd Parquet file."""

    def fill(folder: Path) -> None:
        rows = pq.read_table(tpch_folder() / "lineitem.parquet")
        rows = rows.add_column(0, "id", pa.arange(0, len(rows)))
        plain = [
            (column.name, pa.string() if column.type == pa.string_view() else column.type) for column in rows.schema
        ]
        pq.write_table(rows.cast(pa.schema(plain)), folder / "lineitem.parquet", compression="zstd")

    return cached("lineitem", fill) / "lineitem.parquet"


def lineitem_table() -> str:
    """The metadata file of those rows in 12 files that PyIceberg wrote, unpartitioned."""

    def fill(folder: Path) -> None:
        rows = pq.read_table(lineitem_file())
        catalog = peers.pyiceberg_catalog(folder / "warehouse")
        catalog.create_namespace("tpch")
        step = -(-len(rows) // 12)
        with catalog.create_table(LINEITEM, rows.schema).transaction() as transaction:
            for start in range(0, len(rows), step):
                transaction.append(rows.slice(start, step))

    return Serac(cached("lineitem_table", fill)).metadata_location(LINEITEM)


def data_files(metadata_location: str) -> list[Path]:
    """The Parquet files in a table's folder."""
    return sorted(local_path(metadata_location).parents[1].glob("data/**/*.parquet"))


def writable_copy(name: str, fill: Callable[[Path], object], version: int = 1) -> Path:
    """Like cached(), for a workload that changes its input. Each call puts the folder back as `fill` left it, at the
    same path, since tables hold absolute locations."""
    working = tools.DEPS / "bench" / f"{name}.working"

    def fill_and_keep(folder: Path) -> None:
        shutil.rmtree(working, ignore_errors=True)
        working.mkdir()
        fill(working)
        shutil.copytree(working, folder, dirs_exist_ok=True)

    kept = cached(name, fill_and_keep, version)
    shutil.rmtree(working, ignore_errors=True)
    shutil.copytree(kept, working)
    subprocess.run(["sync", "--file-system", working], check=True)
    return working
