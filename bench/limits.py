"""The least that a workload could take here: its codec, or its calls to the disk, with nothing around them."""

import os
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq

from support.command import PROGRAM

DISK_THREADS = 32
# An offset, a size and a file.
Extent = tuple[int, int, Path]


def whole(files: Iterable[Path]) -> list[Extent]:
    return [(0, path.stat().st_size, path) for path in files]


def chunks(files: Iterable[Path], columns: Collection[str]) -> list[Extent]:
    """Where those columns lie in Parquet files."""
    return [
        (chunk["dictionary_page_offset"] or chunk["data_page_offset"], chunk["total_compressed_size"], path)
        for path in files
        for group in pq.read_metadata(path).to_dict()["row_groups"]
        for chunk in group["columns"]
        if chunk["path_in_schema"] in columns
    ]


def codec(action: str, extents: list[Extent]) -> float:
    """The seconds of an action of codec_alone.c, if it were spread evenly over every core."""
    lines = "".join(f"{offset} {size} {path}\n" for offset, size, path in extents)
    seconds = float(subprocess.check_output([PROGRAM.with_name("serac_codec_alone"), action], input=lines, text=True))
    if not seconds:
        raise RuntimeError(f"there was nothing to {action}")
    return seconds / len(os.sched_getaffinity(0))


def rewriting(read: list[Extent], written: Iterable[Path]) -> float:
    return codec("decompress", read) + codec("compress", whole(written))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def _on_many_threads(call: Callable[[Path], None], rounds: Iterable[list[Path]]) -> float:
    seconds = 0.0
    with ThreadPoolExecutor(DISK_THREADS) as pool:
        for paths in rounds:
            shares = [paths[first::DISK_THREADS] for first in range(min(len(paths), DISK_THREADS))]
            started = time.perf_counter()
            list(pool.map(lambda share: list(map(call, share)), shares))
            seconds += time.perf_counter() - started
    return seconds


def syncs(folder: Path, commits: list[list[Path]]) -> float:
    """Copies each commit's files and syncs them together with their folder, and then one page for the catalog."""

    def rounds() -> Iterable[list[Path]]:
        with open(folder / "catalog", "wb", buffering=0) as catalog:
            for files in commits:
                for path in files:
                    (folder / path.name).write_bytes(path.read_bytes())
                yield [folder, *(folder / path.name for path in files)]
                catalog.write(bytes(4096))
                yield [folder / "catalog"]

    return _on_many_threads(_sync, rounds())


def unlinks(files: list[Path]) -> float:
    return _on_many_threads(Path.unlink, [files])
