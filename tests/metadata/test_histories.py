"""Commits on top of metadata that another writer, with another clock, left."""

import pyarrow as pa
import pytest

from support.history import edited_metadata
from support.rows import tuples

pytestmark = pytest.mark.sanitize

ROW = pa.table({"id": [1]})
HOUR_MS = 3_600_000


def test_no_log_runs_back_after_a_writer_whose_clock_was_ahead(serac):
    serac.load("db.t", ROW)
    with edited_metadata(serac, "db.t") as metadata:
        metadata["last-updated-ms"] += HOUR_MS
        for entry in metadata["snapshots"] + metadata["snapshot-log"]:
            entry["timestamp-ms"] += HOUR_MS
    first = metadata["current-snapshot-id"]
    serac.sql(f"""
        INSERT INTO db.t VALUES (2); ALTER TABLE db.t ADD COLUMN n INT;
        CALL system.rollback_to_snapshot('db.t', {first}); INSERT INTO db.t VALUES (3, 3)""")
    metadata = serac.metadata("db.t")
    for log in ("snapshot-log", "metadata-log"):
        times = [entry["timestamp-ms"] for entry in metadata[log]] + [metadata["last-updated-ms"]]
        assert times == sorted(times) and len(times) == 5


def test_a_current_snapshot_of_minus_one_is_none_and_summaries_hold_strings(serac):
    serac.sql("CREATE TABLE t (id BIGINT)")
    with edited_metadata(serac, "default.t") as metadata:
        metadata["current-snapshot-id"] = -1
    assert len(serac.scan("t")) == 0
    serac.load("t", ROW)
    (snapshot,) = serac.metadata("default.t")["snapshots"]
    assert "parent-snapshot-id" not in snapshot
    assert {type(value) for value in snapshot["summary"].values()} == {str}


@pytest.mark.parametrize("snapshot_id", [2**63 - 1, -(2**63) + 1])
def test_a_snapshot_id_keeps_all_of_its_bits(serac, snapshot_id):
    serac.load("db.t", ROW)
    with edited_metadata(serac, "db.t") as metadata:
        for holder in (*metadata["snapshots"], *metadata["snapshot-log"], metadata["refs"]["main"]):
            holder["snapshot-id"] = metadata["current-snapshot-id"] = snapshot_id
    serac.load("db.t", ROW)
    assert serac.metadata("db.t")["snapshots"][-1]["parent-snapshot-id"] == snapshot_id
    assert len(serac.scan("db.t", f"--as-of={snapshot_id}")) == 1
    assert tuples(serac.sql(f"SELECT count(*) FROM db.t VERSION AS OF {snapshot_id}")) == [(1,)]
    assert tuples(serac.sql(f"CALL system.rollback_to_snapshot('db.t', {snapshot_id})"))[0][1] == snapshot_id
