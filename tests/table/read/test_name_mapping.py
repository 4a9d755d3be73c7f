"""A name mapping gives ids to files that have none, and to no others."""

import json

import pyarrow as pa
import pytest

from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize


def test_a_mapping_is_ignored_in_files_with_ids_and_follows_a_rename_in_the_rest(serac):
    serac.load("db.t", pa.table({"id": [1], "note": ["dropped"]}))
    serac.sql("ALTER TABLE db.t DROP COLUMN note; ALTER TABLE db.t ADD COLUMN note STRING")
    (serac.folder / "files").mkdir()
    serac.parquet("files/a.parquet", pa.table({"note": ["mapped"], "id": [2]}))
    serac.sql(f"CALL system.add_files('db.t', '`parquet`.`{serac.folder}/files`')")
    serac.sql("ALTER TABLE db.t RENAME COLUMN note TO remark")

    mapping = json.loads(serac.metadata("db.t")["properties"]["schema.name-mapping.default"])
    assert {entry["field-id"]: set(entry["names"]) for entry in mapping} == {1: {"id"}, 3: {"note", "remark"}}
    assert_same_rows(serac.scan("db.t"), [(1, None), (2, "mapped")])
    assert_same_rows(serac.scan("db.t", "--where", "remark IS NOT NULL"), [(2, "mapped")])
