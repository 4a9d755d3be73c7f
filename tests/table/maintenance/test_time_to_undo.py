"""maintain counts a snapshot's age from when it was replaced."""

import json

import pytest

from support.command import local_path
from table.maintenance.histories import ids, load_batches, snapshot_ids

MONTH_MS = 30 * 86_400_000


def let_a_month_pass(serac):
    metadata = serac.metadata("db.t")
    for entry in metadata["snapshots"] + metadata["snapshot-log"] + metadata["metadata-log"]:
        entry["timestamp-ms"] -= MONTH_MS
    metadata["last-updated-ms"] -= MONTH_MS
    local_path(serac.metadata_location("db.t")).write_text(json.dumps(metadata))


@pytest.mark.parametrize(
    "mistake",
    [
        "TRUNCATE TABLE db.t",
        "TRUNCATE TABLE db.t; INSERT INTO db.t VALUES (9, 9)",
        "CALL system.rollback_to_snapshot('db.t', {first})",
        "CREATE OR REPLACE TABLE db.t (id BIGINT, part BIGINT)",
        "CREATE OR REPLACE TABLE db.t AS SELECT * FROM db.t WHERE id = 0",
    ],
)
def test_a_snapshot_that_was_current_until_a_mistake_outlives_maintain(serac, mistake):
    load_batches(serac, 3)
    first, second, last = snapshot_ids(serac)
    let_a_month_pass(serac)
    serac.sql(mistake.format(first=first))
    serac.run("maintain")
    assert second not in snapshot_ids(serac)
    assert sorted(serac.scan("db.t", "--as-of", last)["id"].to_pylist()) == list(range(6))
    let_a_month_pass(serac)
    serac.run("maintain")
    assert last not in snapshot_ids(serac)


@pytest.mark.parametrize(
    "mistake",
    ["DELETE FROM db.t.branch_side", "ALTER TABLE db.t DROP BRANCH side", "ALTER TABLE db.t REPLACE BRANCH side"],
)
def test_so_does_the_last_head_of_a_branch(serac, mistake):
    load_batches(serac, 1)
    serac.sql("ALTER TABLE db.t CREATE BRANCH side; INSERT INTO db.t.branch_side VALUES (7, 7)")
    head = snapshot_ids(serac)[-1]
    let_a_month_pass(serac)
    serac.sql(mistake)
    serac.run("maintain")
    assert head in snapshot_ids(serac) and ids(serac) == [0, 1]
    let_a_month_pass(serac)
    serac.run("maintain")
    assert head not in snapshot_ids(serac)
