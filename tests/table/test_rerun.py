"""Work that loses a conflict is done again on the table's new state."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from support.rows import tuples

CONFLICT = 3


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_four_processes_update_the_same_rows_beside_maintain(serac, mode):
    serac.sql(f"""CREATE TABLE t (id BIGINT, total BIGINT) TBLPROPERTIES ('write.update.mode' = '{mode}',
            'serac.maintain.compact.min-input-files' = '2', 'serac.maintain.spare-manifests' = '0');
        INSERT INTO t VALUES (1, 0), (2, 0); INSERT INTO t VALUES (3, 0), (4, 0)""")
    script = "UPDATE t SET total = total + 1 WHERE id IN (1, 3);" * 50
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(serac.run, "--threads", "1", "sql", script) for _ in range(4)]
        while not all(writer.done() for writer in writers):
            serac.run("maintain")
    assert [writer.result().status for writer in writers] == [0] * 4
    assert sorted(tuples(serac.scan("t"))) == [(1, 200), (2, 0), (3, 200), (4, 0)]


def test_loads_that_create_and_evolve_one_table_at_once_all_land(serac):
    def load(writer):
        for turn in range(4):
            serac.load("db.t", pa.table({"id": [writer], f"c{writer}_{turn}": [f"{writer}/{turn}"]}), "--evolve")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(load, range(4)))
    rows = [{name: cell for name, cell in row.items() if cell is not None} for row in serac.scan("db.t").to_pylist()]
    expected = [{"id": writer, f"c{writer}_{turn}": f"{writer}/{turn}"} for writer in range(4) for turn in range(4)]
    assert sorted(rows, key=str) == sorted(expected, key=str)
    assert len([path for path in serac.files() if path.suffix == ".parquet"]) == 16


def test_a_load_from_a_pipe_lands_after_a_rival_took_its_field_ids(serac):
    serac.load("db.t", pa.table({"id": [1], "gone": [1]}))
    rows = pa.table({"id": [2], "mine": ["a"]})
    with serac.start("load", "db.t", "-", "--evolve") as loading:
        with pa.ipc.new_stream(loading.stdin, rows.schema) as stream:
            # More than a pipe holds, so the load has read the table by the time that this returns.
            for _ in range(3):
                stream.write_table(pa.table({"id": [2] * 200_000, "mine": ["a"] * 200_000}))
            serac.sql("ALTER TABLE db.t ADD COLUMN theirs DOUBLE; ALTER TABLE db.t DROP COLUMN gone")
        assert loading.communicate()[1] and loading.returncode == 0
    counts = serac.sql("SELECT id, theirs, mine, count(*) FROM db.t GROUP BY id, theirs, mine ORDER BY id")
    assert tuples(counts) == [(1, None, None, 1), (2, None, "a", 600_000)]


def test_a_statement_that_read_a_pipe_is_not_run_again(serac):
    serac.sql("CREATE TABLE t (id BIGINT, total BIGINT); INSERT INTO t VALUES (1, 0)")
    os.mkfifo(serac.folder / "pipe")
    merge = """MERGE INTO t USING read_csv('pipe', header = false, auto_detect = false, columns = {'id': 'BIGINT'}) s
        ON t.id = s.id WHEN MATCHED THEN UPDATE SET total = 5 WHEN NOT MATCHED BY SOURCE THEN DELETE"""
    with serac.start("sql", merge, stdout=subprocess.DEVNULL) as merging:
        try:
            with open(serac.folder / "pipe", "w") as pipe:
                serac.sql("UPDATE t SET total = 1")
                pipe.write("1\n")
            assert merging.wait(timeout=60) == CONFLICT
        finally:
            merging.kill()
    assert tuples(serac.scan("t")) == [(1, 1)]


def test_a_commit_lock_that_cannot_be_taken_fails_the_commit(serac):
    serac.sql("CREATE TABLE t (id BIGINT); INSERT INTO t VALUES (1)")
    before = serac.files()
    (serac.warehouse / "catalog.db.lock").unlink()
    (serac.warehouse / "catalog.db.lock").mkdir()
    assert "commit lock" in serac.fails("sql", "INSERT INTO t VALUES (2)")
    assert (tuples(serac.scan("t")), serac.files()) == ([(1,)], before)
