"""A manifest's counts, bounds and partition values prove no more than they say."""

import datetime
import struct

import pyarrow as pa
import pytest

from support.avro_files import edit_manifests, manifest_list, manifests
from support.history import delete_by_equality, edited_metadata
from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize


def only_file(serac, table="db.t"):
    """The one entry's data_file, with its maps as dicts."""
    ((entry,),) = [manifest.records for manifest in manifests(serac, table)]
    maps = ("lower_bounds", "upper_bounds", "null_value_counts")
    return {name: {pair["key"]: pair["value"] for pair in entry["data_file"][name] or []} for name in maps}


def test_a_cut_upper_bound_carries_past_the_last_code_point_and_is_not_the_maximum(serac):
    longest = "a\U0010ffff\U0010ffffz"
    rows = pa.table({"text": [longest], "bytes": [b"\x7f\xff\xff\x01"]})
    serac.load("db.t", rows, "--property", "write.metadata.metrics.default=truncate(3)")
    assert only_file(serac)["upper_bounds"] == {1: b"b", 2: b"\x80"}
    assert tuples(serac.sql("SELECT min(text), max(text), max(bytes) FROM db.t")) == [(longest, *tuples(rows)[0])]
    assert_same_rows(serac.scan("db.t", "--where", f"text >= '{longest}'"), rows)


def test_an_added_file_has_bounds_only_where_every_row_group_has_them(serac):
    # pyarrow leaves out the bounds of a row group whose values are this long.
    rows = pa.table({"n": [5, 9, 1, None], "text": ["b", "z" * 5000, "c", None]})
    (serac.folder / "files").mkdir()
    serac.parquet("files/a.parquet", rows, row_group_size=1)
    serac.load("db.t", rows.slice(0, 0))
    serac.sql(f"CALL system.add_files('db.t', '`parquet`.`{serac.folder}/files`')")
    file = only_file(serac)
    assert (file["lower_bounds"], file["upper_bounds"]) == ({1: struct.pack("<q", 1)}, {1: struct.pack("<q", 9)})
    assert tuples(serac.scan("db.t", "--where", "text > 'x'", "--select", "n")) == [(9,)]


def test_sql_finds_nan_above_every_number_and_both_zeros_equal(serac):
    for values in ([1.0, float("nan")], [-0.0], [0.0]):
        serac.load("db.t", pa.table({"d": values}))
    assert_same_rows(serac.sql("SELECT d FROM db.t WHERE d > 5"), [(float("nan"),)])
    assert tuples(serac.sql("SELECT count(*) FROM db.t WHERE d = 0")) == [(2,)]
    serac.sql("DELETE FROM db.t WHERE d = 1")
    assert_same_rows(serac.scan("db.t"), [(float("nan"),), (-0.0,), (0.0,)])


def test_narrow_bounds_and_partition_values_still_prune_after_a_promotion(serac):
    serac.sql("""
        CREATE TABLE t (p INT, n INT, f FLOAT) PARTITIONED BY (p);
        INSERT INTO t VALUES (-1, -7, -1.5); INSERT INTO t VALUES (1, 7, 1.5);
        ALTER TABLE t ALTER COLUMN p TYPE BIGINT; ALTER TABLE t ALTER COLUMN n TYPE BIGINT;
        ALTER TABLE t ALTER COLUMN f TYPE DOUBLE""")
    for where in ("p = -1", "n < 0", "f = -1.5"):
        assert len(serac.plan("t", "--where", where)) == 1
        assert tuples(serac.scan("t", "--where", where)) == [(-1, -7, -1.5)]


def test_a_time_before_1970_is_found_in_the_partition_that_early_java_gave_it(serac):
    moment = datetime.datetime(1969, 12, 31, 12)
    serac.load("db.t", pa.table({"at": [moment]}), "--partition-by", "day(at)")
    one_too_high = {"at_day": datetime.date(1970, 1, 1)}
    edit_manifests(serac, "db.t", lambda manifest: manifest.records[0]["data_file"].update(partition=one_too_high))
    listing = manifest_list(serac, "db.t")
    listing.records[0]["partitions"][0] |= dict.fromkeys(["lower_bound", "upper_bound"], struct.pack("<i", 0))
    listing.write()

    for where in (f"at = '{moment}'", "at < '1970-01-01'", "at <= '1969-12-31 13:00:00'"):
        assert tuples(serac.scan("db.t", "--where", where)) == [(moment,)]
    assert len(serac.scan("db.t", "--where", "at >= '1970-01-01'")) == 0
    serac.sql("DELETE FROM db.t WHERE at >= '1970-01-01'")
    assert len(serac.scan("db.t")) == 1


def test_an_unknown_transform_prunes_nothing_scopes_deletes_and_forbids_writing(serac):
    serac.load("db.t", pa.table({"id": [1, 1, 2], "p": ["a", "b", "a"]}), "--partition-by", "p")
    delete_by_equality(serac, "db.t", pa.table({"id": [1], "p": ["a"]}), [1])
    with edited_metadata(serac, "db.t") as metadata:
        metadata["partition-specs"][0]["fields"][0] |= {"transform": "soundex", "name": "p_soundex"}
    assert_same_rows(serac.scan("db.t"), [(1, "b"), (2, "a")])
    assert tuples(serac.scan("db.t", "--where", "p = 'b'")) == [(1, "b")]
    assert "soundex" in serac.fails("sql", "INSERT INTO db.t VALUES (3, 'c')")


def test_files_of_a_spec_whose_column_was_dropped_are_read_changed_and_compacted(serac):
    serac.sql("""
        CREATE TABLE t (id INT, gone STRING) PARTITIONED BY (gone) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
        INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b');
        ALTER TABLE t DROP PARTITION FIELD gone; ALTER TABLE t DROP COLUMN gone;
        INSERT INTO t VALUES (4); DELETE FROM t WHERE id = 2""")
    assert_same_rows(serac.scan("t", "--where", "id > 1"), [(3,), (4,)])
    serac.sql("CALL system.rewrite_manifests('t'); CALL system.rewrite_data_files('t')")
    assert_same_rows(serac.scan("t"), [(1,), (3,), (4,)])
