import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.avro_files import edit_manifests, manifest_list, manifests
from support.command import local_path
from table.maintenance.histories import EXPIRE_ALL, ids, load_batches, snapshot_ids

pytestmark = pytest.mark.sanitize


@pytest.fixture
def newest(serac):
    """The manifest of the last of three appends, which holds the ids 4 and 5 in two partitions."""
    load_batches(serac, 3, "db.t", "--partition-by", "part")
    return manifests(serac, "db.t")[0]


def problems(serac, *options, status=1):
    result = serac.run("check", *(options or ["db.t"]), status=status)
    return list(csv.DictReader(result.stdout.splitlines())), result.stderr


def file_of(manifest, part):
    return next(
        local_path(one["data_file"]["file_path"])
        for one in manifest.records
        if one["data_file"]["partition"] == {"part": part}
    )


def test_a_missing_file_is_named_with_the_newest_whole_snapshot_and_repaired_on_confirmation(serac, newest, pyiceberg):
    file_of(newest, 0).unlink()
    (found,), verdict = problems(serac)
    assert (found["problem"], local_path(found["file"])) == ("missing", file_of(newest, 0))
    assert f"the newest whole snapshot is {snapshot_ids(serac)[1]}" in verdict

    for refusal in ["", "n\n"]:
        assert "nothing was repaired" in serac.fails("check", "db.t", "--repair", stdin=refusal)
    assert len(snapshot_ids(serac)) == 3
    serac.run("check", "db.t", "--repair", stdin="y\n")
    assert sorted(pyiceberg.load_table("db.t").scan().to_arrow()["id"].to_pylist()) == [0, 1, 2, 3, 5]
    serac.sql(EXPIRE_ALL)
    assert problems(serac, status=0)[0] == []


def test_a_doubled_file_is_kept_once_and_survives_expiry(serac, newest, pyiceberg):
    pyiceberg.load_table("db.t").add_files([f"file://{serac.parquet('plain', pa.table({'id': [9], 'part': [0]}))}"])
    pyiceberg.load_table("db.t").add_files([f"file://{serac.folder}/plain"], check_duplicate_files=False)
    assert [found["problem"] for found in problems(serac)[0]] == ["doubled"]
    serac.run("check", "db.t", "--repair", "--yes")
    serac.sql(EXPIRE_ALL)
    assert ids(serac) == [0, 1, 2, 3, 4, 5, 9]
    serac.run("check", "db.t", "--deep")


def test_an_unreadable_manifest_is_dropped_by_a_repair(serac, newest):
    newest.path.write_bytes(b"damaged")
    assert [found["problem"] for found in problems(serac)[0]] == ["unreadable"]
    assert "serac check db.t" in serac.run("describe", "db.t").stdout
    serac.run("check", "db.t", "--repair", "--yes")
    assert ids(serac) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"added_rows_count": 3}, "added rows"),
        ({"manifest_length": 1}, "1 are recorded"),
        ({"sequence_number": 9}, "above its snapshot's"),
        ({"min_sequence_number": 4}, "below its manifest's least"),
        (
            {"partitions": [{"contains_null": False, "lower_bound": (1).to_bytes(8, "little")}]},
            "outside its manifest's summary",
        ),
    ],
)
def test_a_list_that_disagrees_with_its_manifest_is_found(serac, newest, change, words):
    listing = manifest_list(serac, "db.t")
    listing.records[0] |= change
    listing.write()
    assert any(words in found["detail"] for found in problems(serac)[0])


def test_a_list_that_lost_a_manifest_is_found(serac, newest):
    listing = manifest_list(serac, "db.t")
    listing.records.pop()
    listing.write()
    assert "total-data-files is 6" in problems(serac)[0][0]["detail"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"id": [3], "part": [0]}, "below its lower bound"),
        ({"id": [4, 4], "part": [0, 0]}, "it has 2 rows"),
        ({"id": pa.array([None], pa.int64()), "part": [0]}, "id has 1 nulls"),
        ({"id": [4], "part": [1]}, "in the partition part=0"),
    ],
)
def test_only_a_deep_check_finds_rows_that_differ_from_their_entry(serac, rows, words):
    serac.load("db.t", pa.table({"id": [4], "part": [0]}), "--partition-by", "part")
    path = file_of(manifests(serac, "db.t")[0], 0)
    pq.write_table(pa.table(rows).cast(pq.read_schema(path)), path)
    edit_manifests(
        serac, "db.t", lambda one: one.records[0]["data_file"].update(file_size_in_bytes=path.stat().st_size)
    )
    serac.run("check", "db.t")
    assert words in problems(serac, "db.t", "--deep")[0][0]["detail"]
