import json

import pyarrow as pa
import pytest

from support.avro_files import edit_manifests, manifest_list, manifests
from support.command import local_path
from support.rows import tuples
from table.maintenance.histories import EXPIRE_ALL, FAR_FUTURE, delete_by_equality, ids, load_batches, snapshot_ids

pytestmark = pytest.mark.sanitize


def overwrite(serac, *numbers):
    for number in numbers:
        serac.load("db.t", pa.table({"id": [number]}), "--overwrite")


def data_files(serac):
    return {path for path in serac.files() if path.suffix == ".parquet"}


def test_by_default_young_snapshots_stay_and_the_properties_set_the_policy(serac):
    overwrite(serac, 1, 2, 3, 4)
    assert tuples(serac.sql("CALL system.expire_snapshots('db.t')")) == [(0,) * 6]
    serac.sql("""ALTER TABLE db.t SET TBLPROPERTIES (
        'history.expire.max-snapshot-age-ms' = '1', 'history.expire.min-snapshots-to-keep' = '3')""")
    serac.sql("CALL system.expire_snapshots('db.t')")
    assert (len(snapshot_ids(serac)), len(data_files(serac))) == (3, 3)


def test_tags_and_branches_keep_their_files_until_they_age_out(serac):
    overwrite(serac, 1)
    serac.sql("ALTER TABLE db.t CREATE TAG first")
    overwrite(serac, 2, 3, 4)
    serac.sql("ALTER TABLE db.t CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS")
    overwrite(serac, 5, 6)
    assert serac.sql(EXPIRE_ALL)["deleted_data_files_count"].to_pylist() == [2]
    kept = [tuples(serac.scan("db.t", "--as-of", snapshot)) for snapshot in snapshot_ids(serac)]
    assert kept == [[(1,)], [(3,)], [(4,)], [(6,)]]

    serac.sql("ALTER TABLE db.t SET TBLPROPERTIES ('history.expire.max-ref-age-ms' = '1')")
    serac.sql(EXPIRE_ALL)
    assert (list(serac.metadata("db.t")["refs"]), len(data_files(serac))) == (["main"], 1)


def test_a_deleted_entry_does_not_prove_a_file_dead(serac):
    overwrite(serac, 1, 2)
    first, second = snapshot_ids(serac)
    serac.sql(f"CALL system.rollback_to_snapshot('db.t', {first})")
    assert "main" in serac.fails("sql", f"CALL system.expire_snapshots('db.t', snapshot_ids => array({first}))")
    serac.sql(f"CALL system.expire_snapshots('db.t', snapshot_ids => array({second}))")
    assert (ids(serac), len(data_files(serac))) == ([1], 1)
    serac.run("check", "db.t")


def test_a_puffin_file_stays_while_one_of_its_vectors_is_live(serac):
    serac.sql("""CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT, part INT) PARTITIONED BY (part)
        TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO db.t SELECT id, id % 2 FROM range(8);
        DELETE FROM db.t WHERE id IN (2, 3); DELETE FROM db.t WHERE id = 4""")
    serac.sql(EXPIRE_ALL)
    assert ids(serac) == [0, 1, 5, 6, 7]
    serac.run("check", "db.t", "--deep")


def test_statistics_go_with_their_snapshot(serac):
    load_batches(serac, 1, "db.t", "--partition-by", "part")
    serac.sql("CALL system.compute_table_stats('db.t'); CALL system.compute_partition_stats('db.t')")
    load_batches(serac, 1)
    assert serac.sql(EXPIRE_ALL)["deleted_statistics_files_count"].to_pylist() == [2]
    assert not [path for path in serac.files() if "stats" in path.name]


@pytest.mark.parametrize("of_current", [False, True])
@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_nothing_changes_when_a_manifest_cannot_be_read(serac, of_current, damage):
    overwrite(serac, 1)
    old = manifests(serac, "db.t")[0].path
    overwrite(serac, 2)
    path = manifests(serac, "db.t")[0].path if of_current else old
    path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[:-20])
    before = serac.files()
    assert path.name in serac.fails("sql", EXPIRE_ALL)
    assert serac.files() == before

    serac.sql(f"CALL system.expire_snapshots('db.t', {FAR_FUTURE}, keep_files => true)")
    assert len(snapshot_ids(serac)) == 1
    assert serac.files() > before


def name_instead(serac, location):
    edit_manifests(serac, "db.t", lambda manifest: manifest.records[0]["data_file"].update(file_path=location))


@pytest.mark.parametrize("statement", [EXPIRE_ALL, "DROP TABLE db.t PURGE"])
@pytest.mark.parametrize("path", ["db/t2/precious", "db/t/../t2/precious", "db/t/link/precious", "catalog.db"])
def test_a_file_outside_the_table_is_never_deleted_unasked(serac, statement, path):
    overwrite(serac, 1)
    (serac.warehouse / "db/t2").mkdir()
    (serac.warehouse / "db/t2/precious").write_text("precious")
    (serac.warehouse / "db/t/link").symlink_to("../t2")
    name_instead(serac, f"file://{serac.warehouse}/{path}")
    overwrite(serac, 2)
    serac.sql(statement)
    assert (serac.warehouse / path).exists()


@pytest.mark.parametrize("statement", [EXPIRE_ALL, "DROP TABLE db.t PURGE", "INSERT INTO db.t VALUES (3)"])
@pytest.mark.parametrize("folder", ["db/t2", "db/t/../t2", "db/t/link"])
def test_nor_is_a_manifest_list_a_statistics_file_or_an_old_version_outside_it(serac, statement, folder):
    overwrite(serac, 1)
    serac.sql("""CALL system.compute_table_stats('db.t'); ALTER TABLE db.t SET TBLPROPERTIES (
        'write.metadata.previous-versions-max' = '1', 'write.metadata.delete-after-commit.enabled' = 'true')""")
    overwrite(serac, 2)
    metadata = serac.metadata("db.t")
    (serac.warehouse / "db/t2").mkdir()
    (serac.warehouse / "db/t/link").symlink_to("../t2")
    members = {"snapshots": "manifest-list", "statistics": "statistics-path", "metadata-log": "metadata-file"}
    for member, key in members.items():
        file = local_path(metadata[member][0][key])
        metadata[member][0][key] = f"file://{file.rename(serac.warehouse / folder / file.name)}"
    local_path(serac.metadata_location("db.t")).write_text(json.dumps(metadata))
    serac.sql(statement)
    assert len(list((serac.warehouse / "db/t2").iterdir())) == len(members)


def test_the_root_folder_is_no_tables_own(serac):
    overwrite(serac, 1)
    (serac.folder / "precious").touch()
    name_instead(serac, f"file://{serac.folder}/precious")
    overwrite(serac, 2)
    serac.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ('write.data.path' = '/'); {EXPIRE_ALL}")
    assert (serac.folder / "precious").exists()


@pytest.mark.parametrize(("path", "deleted"), [("outside", True), ("catalog.db", False)])
def test_allow_outside_deletes_any_file_but_the_catalogs(serac, path, deleted):
    overwrite(serac, 1)
    (serac.warehouse / "outside").touch()
    name_instead(serac, f"file://{serac.warehouse}/{path}")
    overwrite(serac, 2)
    serac.sql(f"CALL system.expire_snapshots('db.t', {FAR_FUTURE}, allow_outside => true)")
    assert (serac.warehouse / path).exists() != deleted


def test_another_spelling_of_a_live_file_is_the_same_file(serac):
    overwrite(serac, 1)
    (file,) = data_files(serac)
    overwrite(serac, 2)

    def respell(manifest):
        if manifest.records[0]["status"] == 1:
            manifest.records[0]["data_file"]["file_path"] = f"file:{file.parent}//{file.name}"

    edit_manifests(serac, "db.t", respell)
    serac.sql(EXPIRE_ALL)
    assert ids(serac) == [1]


def test_unused_schemas_and_specs_go_on_request(serac):
    load_batches(serac, 1)
    serac.sql("""ALTER TABLE db.t ADD COLUMN extra INT; ALTER TABLE db.t ADD PARTITION FIELD part;
        INSERT OVERWRITE db.t VALUES (1, 1, 1); INSERT INTO db.t VALUES (2, 2, 2)""")
    serac.sql(f"CALL system.expire_snapshots('db.t', {FAR_FUTURE}, clean_expired_metadata => true)")
    metadata = serac.metadata("db.t")
    assert (len(metadata["schemas"]), len(metadata["partition-specs"]), ids(serac)) == (1, 1, [1, 2])


@pytest.mark.parametrize(("use", "schemas"), [("nothing", 1), ("a partition", 2), ("a key", 2)])
def test_a_schema_stays_while_only_it_knows_a_dropped_column_in_use(serac, use, schemas):
    load_batches(serac, 1, "db.t", *(["--partition-by", "part"] if use == "a partition" else []))
    if use == "a partition":
        serac.sql("ALTER TABLE db.t DROP PARTITION FIELD part")
    if use == "a key":
        serac.sql("INSERT OVERWRITE db.t VALUES (0, 0), (1, 1), (7, 7)")
        delete_by_equality(serac, "part", 7)
    serac.sql(f"""ALTER TABLE db.t DROP COLUMN part; INSERT INTO db.t VALUES (2);
        CALL system.expire_snapshots('db.t', {FAR_FUTURE}, clean_expired_metadata => true)""")
    assert (len(serac.metadata("db.t")["schemas"]), ids(serac)) == (schemas, [0, 1, 2])


@pytest.mark.parametrize("statement", [EXPIRE_ALL, "CALL system.remove_orphan_files('db.t')", "DROP TABLE db.t PURGE"])
def test_gc_enabled_false_forbids_deleting(serac, statement):
    overwrite(serac, 1, 2)
    serac.sql("ALTER TABLE db.t SET TBLPROPERTIES ('gc.enabled' = 'false')")
    before = serac.files()
    assert "gc.enabled" in serac.fails("sql", statement)
    assert serac.files() == before


def test_purge_deletes_every_file_even_past_a_missing_list(serac):
    overwrite(serac, 1, 2)
    lost = manifest_list(serac, "db.t").path
    load_batches(serac, 1, "db.t", "--evolve")
    lost.unlink()
    serac.sql("CALL system.compute_table_stats('db.t'); DROP TABLE db.t PURGE")
    # Only the lost list named the manifest that records the overwritten file as deleted.
    assert [path.suffix for path in serac.files()] == [".avro"]


def test_purge_spares_what_another_table_of_the_catalog_reaches(serac):
    overwrite(serac, 1)
    serac.sql(f"CALL system.register_table('db.twin', '{serac.metadata_location('db.t')}')")
    overwrite(serac, 2)
    last = local_path(serac.metadata_location("db.t"))
    serac.sql("DROP TABLE db.t PURGE")
    assert (ids(serac, "db.twin"), last.exists()) == ([1], False)


@pytest.mark.parametrize(
    ("arguments", "words"), [("retain_last => 0", "at least 1"), ("older => 1", "older_than"), ("'soon'", "soon")]
)
def test_bad_arguments_are_refused(serac, arguments, words):
    overwrite(serac, 1)
    assert words in serac.fails("sql", f"CALL system.expire_snapshots('db.t', {arguments})")
