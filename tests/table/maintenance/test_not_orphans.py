"""Files that look unreachable, and are not."""

import pytest

from support.avro_files import edit_manifests
from table.maintenance.histories import EXPIRE_ALL, REMOVE_ORPHANS, age_all, ids, load_batches

pytestmark = pytest.mark.sanitize


@pytest.mark.parametrize("prefix", ["file:/", "/"])
def test_a_local_file_is_live_under_any_spelling(serac, prefix):
    def respell(manifest):
        for entry in manifest.records:
            entry["data_file"]["file_path"] = prefix + entry["data_file"]["file_path"].removeprefix("file:///")

    load_batches(serac, 1)
    edit_manifests(serac, "db.t", respell)
    age_all(serac.warehouse)
    assert len(serac.sql(REMOVE_ORPHANS)) == 0
    assert ids(serac) == [0, 1]


def test_a_puffin_file_is_live_while_one_of_its_vectors_is(serac):
    serac.sql("""
        CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT, part INT) PARTITIONED BY (part)
        TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO db.t SELECT id, id % 2 FROM range(8); DELETE FROM db.t WHERE id IN (2, 3)""")
    (shared,) = serac.warehouse.rglob("*.puffin")
    serac.sql(f"DELETE FROM db.t WHERE id = 4; {EXPIRE_ALL}")
    age_all(serac.warehouse)
    serac.sql(REMOVE_ORPHANS)
    assert shared.exists() and ids(serac) == [0, 1, 5, 6, 7]
