"""Version 3 gives each row an id once."""

import pytest

from support.avro_files import manifests
from support.history import edited_metadata
from support.rows import tuples

pytestmark = pytest.mark.sanitize

VERSION_3 = "TBLPROPERTIES ('format-version' = '3')"
EXISTING = 0


def row_ids(serac, *options):
    return dict(tuples(serac.scan("t", "--select", "id, _row_id", *options)))


def test_branches_draw_from_the_same_counter_which_is_restored_where_a_writer_left_it_out(serac):
    serac.sql(f"""
        CREATE TABLE t (id INT) {VERSION_3}; INSERT INTO t VALUES (10); ALTER TABLE t CREATE BRANCH b;
        INSERT INTO default.t.branch_b VALUES (20), (30); INSERT INTO t VALUES (40)""")
    assert row_ids(serac, "--as-of", "b") == {10: 0, 20: 1, 30: 2}
    assert row_ids(serac) == {10: 0, 40: 3}
    with edited_metadata(serac, "default.t") as metadata:
        assert metadata.pop("next-row-id") == 4
    serac.sql("INSERT INTO t VALUES (50)")
    assert (row_ids(serac)[50], serac.metadata("default.t")["next-row-id"]) == (4, 5)


def test_the_first_commit_after_an_upgrade_numbers_old_rows_and_a_copied_entry_keeps_them(serac):
    serac.sql(f"""
        CREATE TABLE t (id INT); INSERT INTO t VALUES (10), (20); INSERT INTO t VALUES (30);
        ALTER TABLE t SET {VERSION_3}""")
    assert row_ids(serac) == {10: None, 20: None, 30: None}
    serac.sql("INSERT INTO t VALUES (40)")
    numbered = row_ids(serac)
    assert sorted(numbered.values()) == [0, 1, 2, 3]

    serac.sql("CALL system.rewrite_manifests('t')")
    (manifest,) = manifests(serac, "default.t")
    copied = {entry["data_file"]["first_row_id"] for entry in manifest.records if entry["status"] == EXISTING}
    assert copied == {numbered[first] for first in (10, 30, 40)}
    assert row_ids(serac) == numbered
