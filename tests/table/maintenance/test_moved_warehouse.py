"""A local warehouse that is copied or moved is whole and independent."""

import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.avro_files import manifests
from support.command import Serac
from support.rows import tuples
from table.maintenance.histories import clean_up, ids, load_batches, snapshot_ids

FILESYSTEM = ["--set", "type=filesystem", "--warehouse", "warehouse"]
LEFT = [0, 3, 4, 5]


@pytest.fixture
def original(tmp_path):
    """The `serac` fixture's warehouse is the new place, where the other engines look."""
    (tmp_path / "old").mkdir()
    return Serac(tmp_path / "old")


def fill(serac, version=2, more=""):
    mode = "merge-on-read" if version > 1 else "copy-on-write"
    serac.sql(f"""CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT, part BIGINT) PARTITIONED BY (part)
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}' {more});
        INSERT INTO db.t SELECT id, id % 2 FROM range(6); ALTER TABLE db.t CREATE TAG first;
        DELETE FROM db.t WHERE id = 1; DELETE FROM db.t WHERE id = 2; CALL system.compute_table_stats('db.t')""")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def transfer(how, source, target):
    subprocess.run([*how.split(), source.warehouse, target.warehouse], check=True)


def wear_out(serac, folder):
    serac.sql("ALTER TABLE db.t DROP TAG first; INSERT OVERWRITE db.t VALUES (8, 0), (9, 1)")
    clean_up(serac, "db.t", folder)


@pytest.mark.sanitize
@pytest.mark.parametrize("how", ["cp -r", "mv"])
@pytest.mark.parametrize("kind", ["recorded", "unrecorded", "filesystem"])
def test_it_is_whole_and_never_touches_the_old_place(serac, original, kind, how):
    serac.options = original.options = FILESYSTEM if kind == "filesystem" else []
    fill(original)
    if kind == "unrecorded":
        with closing(sqlite3.connect(original.warehouse / "catalog.db")) as catalog:
            catalog.execute("DROP TABLE serac_home")
    transfer(how, original, serac)
    before = contents(original.folder)
    assert (ids(serac), serac.scan("db.t", "--as-of", "first").num_rows) == (LEFT, 6)
    serac.run("check", "db.t", "--deep")
    wear_out(serac, serac.warehouse)
    assert len(list(serac.warehouse.rglob("data/**/*.parquet"))) == 2
    serac.sql("DROP TABLE db.t PURGE")
    assert contents(original.folder) == before
    assert [path.name for path in serac.files() if not path.name.startswith(".")] == []


@pytest.mark.parametrize("version", [1, 2, 3])
def test_other_engines_read_every_snapshot_once_the_original_is_gone(serac, original, spark, pyiceberg, version):
    fill(original, version)
    rows = original.sql("SELECT * FROM db.t ORDER BY id")
    history = snapshot_ids(original)
    shutil.copytree(original.warehouse / "db", serac.warehouse / "db", dirs_exist_ok=True)
    # The other engines have the new place's database open already.
    with (
        closing(sqlite3.connect(original.warehouse / "catalog.db")) as source,
        closing(sqlite3.connect(serac.warehouse / "catalog.db")) as target,
    ):
        source.backup(target)
    serac.sql("SHOW NAMESPACES")
    shutil.rmtree(original.warehouse)
    assert snapshot_ids(serac) == history
    for snapshot, expected in zip(history, [list(range(6)), [0, 2, 3, 4, 5], LEFT], strict=True):
        assert sorted(spark.sql(f"SELECT id FROM db.t VERSION AS OF {snapshot}")["id"].to_pylist()) == expected
        read = pyiceberg.load_table("db.t").scan(snapshot_id=snapshot).to_arrow()
        assert sorted(read["id"].to_pylist()) == expected
    assert tuples(serac.sql("SELECT * FROM db.t ORDER BY id")) == tuples(rows)


@pytest.mark.sanitize
def test_views_namespaces_second_names_and_other_catalog_names_come_along(serac, original):
    fill(original)
    original.sql(f"""CREATE VIEW db.v AS SELECT id FROM db.t; CREATE NAMESPACE own LOCATION '{original.warehouse}/own';
        CALL system.register_table('db.twin', '{original.metadata_location("db.t")}')""")
    load_batches(Serac(original.folder, "--catalog", "second", "--warehouse", "warehouse"), 1, "db.second")
    transfer("mv", original, serac)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: len(serac.sql("SELECT * FROM db.v")), range(3))) == [4] * 3
    load_batches(serac, 1, "own.t")
    wear_out(serac, serac.warehouse)
    serac.sql("DROP TABLE db.t PURGE")
    assert ids(serac, "db.twin") == LEFT
    assert ids(Serac(serac.folder, "--catalog", "second", "--warehouse", "warehouse"), "db.second") == [0, 1]
    assert not original.warehouse.exists()


@pytest.mark.sanitize
@pytest.mark.parametrize("cleaner", [0, 1])
@pytest.mark.parametrize("outside", ["data path", "former data path", "location"])
def test_files_outside_the_warehouse_are_shared_with_the_original(serac, original, outside, cleaner):
    far = serac.folder / "far"
    if "data path" in outside:
        fill(original, more=f", 'write.data.path' = '{far}'")
    else:
        original.options = ["--catalog", "sqlite:///warehouse/catalog.db", "--warehouse", far]
        fill(original)
    if "former" in outside:
        original.sql("ALTER TABLE db.t UNSET TBLPROPERTIES ('write.data.path')")
    transfer("cp -r", original, serac)
    assert ids(serac) == LEFT
    one, other = (serac, original) if cleaner else (original, serac)
    if "former" in outside:
        one.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ('write.data.path' = '{far}')")
    wear_out(one, serac.folder)
    one.sql("DROP TABLE db.t PURGE")
    assert ids(other) == LEFT


@pytest.mark.sanitize
def test_a_copy_that_later_writes_into_the_originals_folder_keeps_its_files(serac, original):
    fill(original)
    transfer("cp -r", original, serac)
    serac.sql(f"""ALTER TABLE db.t SET TBLPROPERTIES ('write.data.path' = '{original.warehouse}/db/t/data');
        INSERT INTO db.t VALUES (7, 1)""")
    wear_out(original, serac.folder)
    assert ids(serac) == [*LEFT, 7]


@pytest.mark.sanitize
def test_a_copy_inside_the_original_and_a_link_to_it_are_told_apart(serac):
    fill(serac)
    location = serac.metadata_location("db.t")
    (serac.folder / "link").symlink_to(serac.warehouse)
    assert (ids(Serac(serac.folder, "--warehouse", "link")), serac.metadata_location("db.t")) == (LEFT, location)
    shutil.copytree(serac.warehouse, serac.folder / "copy")
    (serac.folder / "copy").rename(serac.warehouse / "backup")
    wear_out(Serac(serac.folder, "--warehouse", "warehouse/backup"), serac.folder)
    assert (ids(serac), serac.metadata_location("db.t")) == (LEFT, location)


@pytest.mark.sanitize
def test_damage_comes_along_and_stops_no_other_table(serac, original):
    fill(original)
    load_batches(original, 1, "db.broken")
    manifests(original, "db.broken")[0].path.unlink()
    transfer("mv", original, serac)
    assert ids(serac) == LEFT
    assert str(serac.warehouse) in serac.fails("scan", "db.broken")
