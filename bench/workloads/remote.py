"""remote_scan and remote_needle: scan and needle on S3, with 20 ms added to each request."""

import contextlib
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from bench.harness import Answer, Trial, Workload, command_fingerprint, fingerprint
from bench.inputs import LINEITEM, cached, data_files, lineitem_table
from bench.workloads.scan import NEEDLE, limit
from support import minio, peers
from support.command import Serac
from support.services import free_port, service

Read = Callable[[str, dict[str, str], str | None, Trial], Answer]


def remote_table() -> Path:
    """A folder whose `buckets` hold the table of scan, written again by PyIceberg with locations on S3."""

    def fill(folder: Path) -> None:
        import pyarrow.parquet as pq

        files = data_files(lineitem_table())
        with minio.minio(folder) as server:
            settings = server.properties | {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}
            catalog = peers.pyiceberg_catalog(folder / "warehouse", **settings)
            catalog.create_namespace("tpch")
            schema = pq.read_schema(files[0])
            with catalog.create_table(LINEITEM, schema, f"s3://{minio.BUCKET}/lineitem").transaction() as transaction:
                for file in files:
                    transaction.append(pq.read_table(file))
            client = server.client()
            for entry in client.list_objects_v2(Bucket=minio.BUCKET)["Contents"]:
                copy = folder / "buckets" / minio.BUCKET / entry["Key"]
                copy.parent.mkdir(parents=True, exist_ok=True)
                client.download_file(minio.BUCKET, entry["Key"], str(copy))
        shutil.rmtree(folder / "objects")

    return cached("remote_table", fill)


@contextlib.contextmanager
def store(trial: Trial, buckets: Path, port: int) -> Iterator[str]:
    command = [sys.executable, Path(__file__).parents[1] / "slow_store.py", buckets, port]
    with service(command, port, trial.folder / "store.log"):
        yield f"http://127.0.0.1:{port}"


def serac(location: str, settings: dict[str, str], where: str | None, trial: Trial) -> Answer:
    flags = [word for pair in settings.items() for word in ("--set", "=".join(pair))]
    arguments = ["scan", location, *flags, *(["--where", where] if where else [])]
    trial.serac(*arguments, "--format", "arrow")
    return lambda: command_fingerprint(trial.runner, *arguments)


def polars(location: str, settings: dict[str, str], where: str | None, trial: Trial) -> Answer:
    import polars as pl

    options = {key: value for key, value in settings.items() if key != "s3.path-style-access"}
    with trial.timed():
        frame = pl.scan_iceberg(location, storage_options=options)
        rows = (frame.filter(pl.sql_expr(where)) if where else frame).collect()
    return lambda: fingerprint(rows.to_arrow())


def pyiceberg(location: str, settings: dict[str, str], where: str | None, trial: Trial) -> Answer:
    from pyiceberg.manifest import clear_manifest_cache
    from pyiceberg.table import StaticTable

    clear_manifest_cache()
    with trial.timed():
        rows = StaticTable.from_metadata(location, settings).scan(where or "true").to_arrow()
    return lambda: fingerprint(rows)


def duck(location: str, settings: dict[str, str], where: str | None, trial: Trial) -> Answer:
    # A database of its own, so that no trial is served from the cache of an earlier one.
    connection = peers.duckdb_connection()
    connection.execute(
        f"CREATE SECRET (TYPE s3, KEY_ID 'id', SECRET 'secret', URL_STYLE 'path', USE_SSL false, "
        f"ENDPOINT '{settings['s3.endpoint'].removeprefix('http://')}');"
        "SET preserve_insertion_order = false; SET streaming_buffer_size = '64MB'"
    )
    query = f"FROM iceberg_scan('{location}') WHERE {where or 'true'}"
    with trial.timed():
        for _ in connection.execute(query).to_arrow_reader(122_880):
            pass
    return lambda: fingerprint(connection.execute(query).to_arrow_reader())


def run(read: Read, where: str | None, trial: Trial) -> Answer:
    location = Serac(remote_table()).metadata_location(LINEITEM)
    port = free_port()
    with store(trial, remote_table() / "buckets", port) as url:
        answer = read(location, minio.Minio(url).properties, where, trial)
        with urlopen(f"{url}/totals") as reply:
            totals = json.load(reply)
    trial.notes |= {"requests": str(totals["requests"]), "read": f"{totals['bytes'] / 1e6:.0f} MB"}

    def answer_from_the_store() -> object:
        with store(trial, remote_table() / "buckets", port):
            return answer()

    return answer_from_the_store


def _workload(name: str, work: str, where: str | None) -> Workload:
    contenders = {"serac": serac, "Polars": polars, "PyIceberg": pyiceberg, "DuckDB": duck}
    return Workload(
        name, work, {who: partial(run, read, where) for who, read in contenders.items()}, [remote_table], limit(where)
    )


WORKLOADS = [
    _workload("remote_scan", "scan on S3, with 20 ms added to each request", None),
    _workload("remote_needle", "needle on S3, with 20 ms added to each request", NEEDLE),
]
