"""What a workload is made of.

A contender is a function at the top level of a module (or a functools.partial of one). It is called a few times in a
process of its own, each time with a new Trial. It sets up, does the work inside `trial.timed()` or by `trial.serac()`,
and returns a function that gives its answer. All contenders of a workload must give equal answers.
"""

import contextlib
import functools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from support import peers
from support.command import Serac
from support.spark import catalog_settings, sqlite_catalog
from support.spark_server import start_spark

Answer = Callable[[], object]


@dataclass(frozen=True)
class Limit:
    """A part of the work that no engine can leave out, and a function that gives its seconds (see limits.py)."""

    part: str
    measure: Callable[["Trial"], float]


@dataclass(frozen=True)
class Workload:
    name: str
    work: str
    # By name. "serac" is the one that is compared, other names that start so are shown beside it, and the rest are peers.
    contenders: Mapping[str, Callable[["Trial"], Answer]]
    # Functions that build the cached inputs; called first, in a process that is not measured.
    inputs: Sequence[Callable[[], object]] = ()
    limit: Limit | None = None


def _own_processes() -> list[int]:
    """This process, and the JVM when it runs Spark."""
    return [os.getpid(), *([_spark().sparkContext._gateway.proc.pid] if _spark.cache_info().currsize else [])]


def peak_memory(process: int) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM:"))


@functools.cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="serac-spark-")


@functools.cache
def _spark() -> Any:
    threads = str(len(os.sched_getaffinity(0)))
    settings = {"spark.master": "local[*]", "spark.driver.memory": "8g", "spark.sql.shuffle.partitions": threads}
    return start_spark(_scratch().name, settings)


@dataclass
class Trial:
    """One run of one contender. `folder` is empty at first and deleted afterwards."""

    folder: Path
    seconds: float = 0
    peak_bytes: int = 0
    # More figures to print beside the time, such as requests or bytes written.
    notes: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def runner(self) -> Serac:
        """Runs serac untimed, to set up and to check. Its warehouse is `folder`/warehouse."""
        return Serac(self.folder)

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        """Adds the block's time, and takes the peak memory of this process during it."""
        for process in _own_processes():
            Path(f"/proc/{process}/clear_refs").write_text("5")
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started
        self.peak_bytes = max(self.peak_bytes, sum(map(peak_memory, _own_processes())))

    def serac(self, *arguments: object, stdin: Path | None = None, stdout: Path | None = None) -> None:
        """Adds the time of a whole serac process, and takes its peak memory."""
        # A child of this large process would count our memory as its own; a child of `time` does not.
        usage = self.folder / "peak-memory"
        command = ["time", "--format=%M", f"--output={usage}", *self.runner.command(*arguments)]
        with open(stdin or os.devnull, "rb") as source, open(stdout or os.devnull, "wb") as sink:
            started = time.perf_counter()
            result = subprocess.run(
                command, cwd=self.folder, env=self.runner.environment, stdin=source, stdout=sink, stderr=subprocess.PIPE
            )
            self.seconds += time.perf_counter() - started
        if result.returncode:
            raise RuntimeError(f"serac failed: {result.stderr.decode()}")
        self.peak_bytes = max(self.peak_bytes, int(usage.read_text()) * 1024)

    def pyiceberg(self) -> Any:
        """PyIceberg's catalog on the runner's warehouse."""
        return peers.pyiceberg_catalog(self.runner.warehouse)

    def spark(self, catalog: dict[str, str] | None = None) -> Any:
        """A SparkSession on the runner's warehouse, or on the catalog with these properties."""
        return spark_session(catalog or sqlite_catalog(self.runner.warehouse))


def spark_session(catalog: dict[str, str]) -> Any:
    """A new session in this process's one JVM. Contenders named "Spark" share a process, so that it stays warm."""
    session = _spark().newSession()
    session._jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(session._jsparkSession)
    for key, value in catalog_settings(catalog).items():
        session.conf.set(key, value)
    return session


duckdb = functools.cache(peers.duckdb_connection)


def fingerprint_of(relation: str, **tables: Any) -> tuple[int, int]:
    """The number of rows in a DuckDB relation, and a sum of their hashes, which their order does not change."""
    with duckdb().cursor() as cursor:
        for name, table in tables.items():
            cursor.register(name, table)
        count, total = cursor.execute(f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {relation}").fetchone()
    return count, total


def fingerprint(rows: Any) -> tuple[int, int]:
    """The same for a pyarrow table or reader."""
    return fingerprint_of("given", given=rows)


def table_fingerprint(metadata_location: str) -> tuple[int, int]:
    """The same for an Iceberg table, as DuckDB reads it."""
    return fingerprint_of(f"iceberg_scan('{metadata_location}')")


def command_fingerprint(runner: Serac, *arguments: object) -> tuple[int, int]:
    """The same for the rows of a serac command."""
    with runner.start(*arguments, "--format", "arrow", "--quiet", stderr=None) as process:
        answer = fingerprint(pa.ipc.open_stream(process.stdout))
    if process.returncode:
        raise RuntimeError(f"serac exited with {process.returncode}")
    return answer
