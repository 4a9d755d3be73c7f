"""The SQLite catalog's database, and the metadata files that it points at."""

import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from support.command import local_path

pytestmark = pytest.mark.sanitize
ROWS = pa.table({"id": [1]})


def query(serac, sql):
    with closing(sqlite3.connect(serac.warehouse / "catalog.db")) as database, database:
        return database.execute(sql).fetchall()


def test_reading_makes_no_warehouse(serac):
    assert "db.t does not exist" in serac.fails("scan", "db.t")
    assert not serac.warehouse.exists()


def test_the_older_layout_is_upgraded_by_the_first_view_alone(serac):
    serac.load("db.t", ROWS)
    query(serac, "ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    serac.load("db.t", ROWS)
    serac.load("db.u", ROWS)
    assert len(query(serac, "SELECT * FROM iceberg_tables")[0]) == 5
    serac.sql("CREATE VIEW db.v AS SELECT * FROM db.t")
    assert query(serac, "SELECT iceberg_type FROM iceberg_tables ORDER BY table_name") == [(None,), (None,), ("VIEW",)]
    serac.load("db.t", ROWS)
    assert len(serac.sql("SELECT * FROM db.v")) == 3


def test_metadata_is_gzipped_moved_and_trimmed_as_the_table_asks(serac, pyiceberg):
    folder = serac.folder / "elsewhere"
    serac.sql(
        f"CREATE TABLE t (id long) TBLPROPERTIES ('write.metadata.path' = 'file://{folder}', "
        "'write.metadata.compression-codec' = 'gzip', 'write.metadata.previous-versions-max' = '1', "
        "'write.metadata.delete-after-commit.enabled' = 'true');" + "INSERT INTO t VALUES (1);" * 3
    )
    assert sorted(path.name[:5] for path in folder.glob("*.gz.metadata.json")) == ["00002", "00003"]
    assert len(pyiceberg.load_table("default.t").scan().to_arrow()) == 3


def test_no_name_leaves_the_warehouse_or_shares_a_folder(serac):
    serac.load("`x/y`.`..`", ROWS)
    assert (serac.warehouse / "x%2Fy/%2E%2E/metadata").is_dir()
    serac.sql("CREATE TABLE t (id long); ALTER TABLE t RENAME TO u; CREATE TABLE t (id long)")
    assert serac.metadata("default.t")["location"] != serac.metadata("default.u")["location"]


def test_a_table_whose_metadata_is_gone_is_not_made_anew(serac):
    serac.load("db.t", ROWS)
    location = serac.metadata_location("db.t")
    local_path(location).unlink()
    assert location.rsplit("/", 1)[1] in serac.fails("load", "db.t", serac.parquet("rows.parquet", ROWS))
    assert serac.metadata_location("db.t") == location


def test_a_file_that_is_no_database_is_named(serac):
    serac.warehouse.mkdir()
    (serac.warehouse / "catalog.db").write_text("These are not the bytes of a database.")
    assert "catalog.db: file is not a database" in serac.fails("scan", "db.t")
