"""Wrong arguments, closed objects, Ctrl-C, threads and forks."""

import gc
import inspect
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException

from serac import exceptions, load_catalog
from support.command import PROGRAM
from support.rows import assert_same_rows

ROWS = pa.table({"id": [1, 2, 3]})


def start_python(runner, script):
    environment = runner.environment | {"PYTHONPATH": str(PROGRAM.parent / "python")}
    return subprocess.Popen(
        [sys.executable, "-c", script], cwd=runner.folder, env=environment, stdout=subprocess.PIPE, text=True
    )


class Liar:
    def __init__(self, answer):
        self.__arrow_c_stream__ = self.__arrow_c_schema__ = lambda *_: answer


def test_no_wrong_argument_crashes(catalog, runner, monkeypatch):
    monkeypatch.chdir(runner.folder)
    table = catalog.load("db.t", ROWS)
    used = ROWS.__arrow_c_stream__()
    pa.table(Liar(used))
    wrong = [None, -1, 2**80, "", "a\0b", "\ud800", b"x", [None], {1: None}, (), object()]
    wrong += [Liar(None), Liar(used), Liar(pa.int8().__arrow_c_schema__()), pa.array([1]), pa.chunked_array([[1]])]
    refused = 0
    for target in (catalog, table):
        for name, method in inspect.getmembers(target, inspect.ismethod):
            arity = 0 if name.startswith("_") else len(inspect.signature(method).parameters)
            for good in ([], ["db.other"], [ROWS])[: 3 * bool(arity)]:
                for value in wrong:
                    try:
                        repr(method(*good, value))
                    except (TypeError, ValueError, OverflowError, exceptions.SeracError):
                        refused += 1
    assert refused > 800
    assert set(runner.scan("db.t")["id"].to_pylist()) == {1, 2, 3}


def test_closed_objects_refuse_and_streams_outlive_them(runner):
    catalog = load_catalog(warehouse=runner.warehouse)
    rows = pa.table({"id": range(200_000)})
    table = catalog.load("db.t", rows)
    scan = table.scan()
    reader = scan.to_arrow_batch_reader()
    result = catalog.sql("SELECT max(id) FROM db.t")
    table.close()
    catalog.close()
    for action in (
        scan.to_arrow,
        table.refresh,
        lambda: table.append(ROWS),
        catalog.list_namespaces,
        lambda: catalog.sql("SELECT 1"),
    ):
        with pytest.raises(exceptions.ValidationError, match="is closed"):
            action()
    catalog = table = scan = action = None
    gc.collect()
    assert reader.read_all().to_pydict() == rows.to_pydict()
    assert list(result) == [(199_999,)]


def test_a_failing_generator_commits_nothing(catalog):
    table = catalog.load("db.t", ROWS)

    def batches():
        yield from ROWS.to_batches()
        raise RuntimeError("the source broke")

    with pytest.raises(exceptions.SeracError, match="the source broke"):
        table.append(pa.RecordBatchReader.from_batches(ROWS.schema, batches()))
    assert_same_rows(table.refresh().scan().to_arrow(), ROWS)


def test_ctrl_c_leaves_the_calls_of_other_threads_alone(runner):
    """The other thread's append is under way from before the signal until after it, on the same catalog."""
    script = """
import signal, threading, time, pyarrow as pa, serac
catalog = serac.load_catalog()
catalog.sql("CREATE TABLE db.t (id BIGINT); CREATE TABLE db.u (id BIGINT)")
batch = pa.record_batch({"id": [1]})
signalled, appended = threading.Event(), threading.Event()
def rows(before):
    yield batch
    before()
    yield batch
def append():
    try:
        catalog.load_table("db.t").append(pa.RecordBatchReader.from_batches(batch.schema, rows(signalled.wait)))
    finally:
        appended.set()
def interrupt():
    signal.raise_signal(signal.SIGINT)
    signalled.set()
    appended.wait()
signal.signal(signal.SIGINT, lambda *_: None)
threading.Thread(target=append).start()
try:
    catalog.load_table("db.u").append(pa.RecordBatchReader.from_batches(batch.schema, rows(interrupt)))
except serac.exceptions.SeracError as error:
    print(error)
print(list(catalog.sql("SELECT (SELECT count(*) FROM db.t), (SELECT count(*) FROM db.u)")))
"""
    with start_python(runner, script) as process:
        assert process.communicate(timeout=60)[0] == "cancelled\n[(2, 0)]\n"


def test_ctrl_c_stops_a_statement_while_other_threads_run(runner):
    """The thread can report only if the GIL is released, and it waits until the statement is using the processor."""
    script = """
import signal, threading, time, serac
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
catalog = serac.load_catalog()
catalog.sql("CREATE NAMESPACE db; SELECT 1")
def report(start):
    while time.process_time() < start + 0.3:
        time.sleep(0.02)
    print("running", flush=True)
try:
    threading.Thread(target=report, args=[time.process_time()]).start()
    catalog.sql("CREATE TABLE db.t AS SELECT max(hash(n) % 7)::int AS m FROM range(1000000000000000) AS numbers(n)")
except KeyboardInterrupt:
    print(catalog.table_exists("db.t"), list(catalog.sql("SELECT 42")))
"""
    with start_python(runner, script) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "False [(42,)]\n"
        finally:
            process.kill()


def test_a_forked_pool_uses_the_parent_s_catalog_beside_duckdb(runner):
    script = """
import multiprocessing, duckdb, pyarrow as pa, serac
catalog = serac.load_catalog()
table = catalog.load("db.t", pa.table({"id": range(100_000)}))
catalog.sql("SELECT count(*) FROM db.t")
def work(number):
    table.append(pa.table({"id": [-number]}))
    return list(catalog.sql("SELECT count(*) FROM db.t WHERE id >= 0"))[0][0] + len(table.scan("id = 5").collect())
with multiprocessing.get_context("fork").Pool(3) as pool:
    print(set(pool.map_async(work, range(1, 7)).get(60)))
rows = table.refresh().scan()
print(duckdb.sql("SELECT count(*) FROM rows").fetchone()[0], list(catalog.sql("SELECT min(id) FROM db.t")))
"""
    with start_python(runner, script) as process:
        assert process.communicate()[0] == "{100001}\n100006 [(-6,)]\n"
    assert process.returncode == 0


def test_pyiceberg_commits_to_the_same_catalog_from_another_thread(catalog, pyiceberg):
    table = catalog.load("db.t", pa.table({"id": [0]}), properties={"commit.retry.num-retries": 20})

    def append_with_pyiceberg(number):
        while True:
            with suppress(CommitFailedException):
                return pyiceberg.load_table("db.t").append(pa.table({"id": [number]}))

    with ThreadPoolExecutor(1) as other:
        appends = [other.submit(append_with_pyiceberg, -number) for number in range(1, 11)]
        for number, pending in enumerate(appends, 1):
            table.append(pa.table({"id": [number]}))
            pending.result()
    assert_same_rows(table.refresh().scan().to_arrow(), [(number,) for number in range(-10, 11)])
