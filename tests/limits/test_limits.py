"""Sizes that users really bring work, and input past a stated limit is refused within a small memory cap."""

import json

import pyarrow as pa
import pytest

from limits.refusals import CASES, prepare
from support.command import local_path
from support.rows import tuples


def test_an_in_list_of_100000_values_works(serac):
    serac.load("db.t", pa.table({"id": range(0, 300_000, 3)}))
    values = ",".join(map(str, range(100_000)))
    script = f"SELECT count(*) FROM db.t WHERE id IN ({values}); DELETE FROM db.t WHERE id IN ({values});"
    assert "33334" in serac.run(stdin=script).stdout
    assert len(serac.scan("db.t")) == 66_666


def test_10000_columns_work(serac):
    rows = pa.table({f"c{number}": [number, None] for number in range(10_000)})
    serac.load("db.t", serac.parquet("wide.parquet", rows))
    serac.sql("ALTER TABLE db.t RENAME COLUMN c9999 TO last")
    assert serac.scan("db.t").columns == rows.columns
    assert tuples(serac.sql("SELECT last FROM db.t WHERE c5000 = 5000")) == [(9999,)]


def test_100000_snapshots_work(serac):
    serac.load("db.t", pa.table({"id": [1]}))
    metadata = serac.metadata("db.t")
    (first,) = metadata["snapshots"]
    for number in range(2, 100_001):
        parent = metadata["snapshots"][-1]["snapshot-id"]
        later = {"snapshot-id": number, "parent-snapshot-id": parent, "sequence-number": number}
        metadata["snapshots"].append(first | later)
        metadata["snapshot-log"].append({"snapshot-id": number, "timestamp-ms": first["timestamp-ms"]})
    metadata["current-snapshot-id"] = metadata["last-sequence-number"] = metadata["refs"]["main"]["snapshot-id"] = (
        100_000
    )
    local_path(serac.metadata_location("db.t")).write_text(json.dumps(metadata))

    serac.sql("INSERT INTO db.t VALUES (2); CALL system.expire_snapshots('db.t', TIMESTAMP '2200-01-01 00:00:00', 2)")
    assert len(serac.metadata("db.t")["snapshots"]) == 2
    assert sorted(tuples(serac.scan("db.t"))) == [(1,), (2,)]


def test_64_levels_of_views_work(serac):
    views = "".join(f"CREATE VIEW v{level + 1} AS SELECT * FROM v{level};" for level in range(63))
    assert tuples(serac.sql(f"CREATE VIEW v0 AS SELECT 1 AS id; {views} SELECT * FROM v63")) == [(1,)]


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_and_changes_nothing(serac, name):
    refusal = prepare(name, serac)
    before = serac.files()
    message = refusal.run(serac).stderr
    assert all(words in message for words in refusal.words) and len(message) < 3000
    assert serac.files() == before
