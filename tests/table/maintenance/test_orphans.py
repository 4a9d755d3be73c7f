import pytest

from support.avro_files import edit_manifests, manifests
from support.command import Serac, local_path
from table.maintenance.histories import FAR_FUTURE, REMOVE_ORPHANS, age_all, ids, load_batches, plant

pytestmark = pytest.mark.sanitize


@pytest.fixture
def folder(serac):
    load_batches(serac, 2, "db.t", "--partition-by", "part")
    return serac.warehouse / "db/t"


def removed(serac, arguments=""):
    result = serac.sql(f"CALL system.remove_orphan_files('db.t'{arguments})")
    return {local_path(location) for location in result["orphan_file_location"].to_pylist()}


def test_only_old_files_that_nothing_reaches_are_removed(serac, folder):
    serac.sql("CALL system.compute_table_stats('db.t'); CALL system.compute_partition_stats('db.t')")
    plant(folder / "metadata/version-hint.text")
    plant(serac.warehouse / "db/t2/data/file")
    age_all(serac.warehouse)
    plant(folder / "data/young", days=2)
    before = serac.files()
    orphans = {plant(folder / name) for name in ["data/part=0/a", "data/_p=1/b", "metadata/00009-torn.metadata.json"]}
    assert removed(serac, ", dry_run => true") == orphans
    assert serac.files() == before | orphans
    assert removed(serac) == orphans
    assert serac.files() == before


def test_less_than_a_day_must_be_forced(serac, folder):
    young = plant(folder / "data/young", days=0)
    assert "force => true" in serac.fails("sql", f"CALL system.remove_orphan_files('db.t', {FAR_FUTURE})")
    assert removed(serac, f", {FAR_FUTURE}, force => true") == {young}
    assert ids(serac) == [0, 1, 2, 3]


def test_a_location_narrows_the_search_and_must_be_the_tables(serac, folder):
    inside, outside = plant(folder / "data/a"), plant(serac.folder / "elsewhere/b")
    plant(folder / "metadata/c")
    assert removed(serac, f", location => '{folder}/data/'") == {inside}
    call = f"CALL system.remove_orphan_files('db.t', location => '{outside.parent}')"
    assert "allow_outside" in serac.fails("sql", call)
    assert removed(serac, f", location => '{outside.parent}', allow_outside => true") == {outside}


def test_a_folder_reached_through_a_link_is_the_same_folder(serac, folder):
    (serac.folder / "link").symlink_to(folder)
    age_all(serac.warehouse)
    assert removed(serac, f", location => '{serac.folder}/link'") == set()


def test_nothing_is_removed_when_a_manifest_cannot_be_read(serac, folder):
    manifest = manifests(serac, "db.t")[0].path
    manifest.write_bytes(b"damaged")
    plant(folder / "data/a")
    age_all(serac.warehouse)
    before = serac.files()
    assert manifest.name in serac.fails("sql", REMOVE_ORPHANS)
    assert serac.files() == before


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("", None),
        (", prefix_mismatch_mode => 'ignore'", 0),
        (", prefix_mismatch_mode => 'DELETE'", 4),
        (", equal_schemes => map('other,disk', 'file')", 0),
    ],
)
def test_a_file_named_under_another_scheme_stops_the_removal(serac, folder, arguments, count):
    def change_scheme(manifest):
        for entry in manifest.records:
            entry["data_file"]["file_path"] = entry["data_file"]["file_path"].replace("file:", "disk:")

    edit_manifests(serac, "db.t", change_scheme)
    age_all(serac.warehouse)
    if count is None:
        assert "equal_schemes" in serac.fails("sql", REMOVE_ORPHANS)
    else:
        assert len(removed(serac, arguments)) == count


@pytest.mark.parametrize("place", ["", "/data/nested"])
@pytest.mark.parametrize("same_catalog", [True, False])
def test_a_table_that_shares_or_nests_in_the_location_is_left(serac, folder, place, same_catalog):
    other = serac if same_catalog else Serac(serac.folder, "--warehouse", serac.folder / "other")
    other.sql(f"CREATE TABLE neighbour (id BIGINT) LOCATION '{folder}{place}'; INSERT INTO neighbour VALUES (7)")
    other.sql("INSERT INTO neighbour VALUES (8)")
    age_all(serac.warehouse)
    orphan = plant(folder / "data/a")
    assert removed(serac, f", location => '{folder}/data', dry_run => true") == {orphan}
    assert removed(serac) == {orphan}
    assert ids(other, "neighbour") == [7, 8]


def test_tables_that_only_the_catalog_shows_to_be_there_are_left(serac, folder):
    serac.sql(f"""CALL system.register_table('db.twin', '{serac.metadata_location("db.t")}');
        INSERT INTO db.twin VALUES (9, 0);
        CREATE TABLE guest (id BIGINT) TBLPROPERTIES ('write.data.path' = '{folder}/data'); INSERT INTO guest VALUES (7)""")
    age_all(serac.warehouse)
    assert removed(serac) == set()


def test_the_catalogs_own_file_is_left(serac):
    serac.sql(f"CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT) LOCATION '{serac.warehouse}'")
    age_all(serac.warehouse)
    orphan = plant(serac.warehouse / "stray")
    assert removed(serac) == {orphan}
    assert ids(serac) == []


def test_hidden_files_and_folders_are_left(serac, folder):
    for name in ["data/_SUCCESS", "data/.a.crc", "_temporary/a"]:
        plant(folder / name)
    assert removed(serac) == set()


def test_a_view_in_the_location_is_left_and_a_broken_table_elsewhere_stops_nothing(serac, folder):
    serac.sql(f"""CREATE VIEW db.v TBLPROPERTIES ('write.metadata.path' = '{folder}/metadata') AS SELECT 1 AS id;
        CREATE TABLE db.broken (id INT)""")
    local_path(serac.metadata_location("db.broken")).write_text("{")
    torn = plant(folder / "metadata/00009-torn.metadata.json")
    torn.write_text(" " * 5000)
    age_all(serac.warehouse)
    assert removed(serac) == {torn}
    assert len(serac.sql("SELECT * FROM db.v")) == 1


def test_an_empty_location_is_refused(serac, folder):
    assert "empty" in serac.fails("sql", "CALL system.remove_orphan_files('db.t', location => '')")
