"""Metadata tables and transform functions beside PyIceberg's, which needs no JVM."""

import datetime
import decimal

import pytest
from pyiceberg import transforms, types

from support.rows import tuples

pytestmark = pytest.mark.sanitize

HISTORY = """
    CREATE TABLE db.t (id INT, region STRING) PARTITIONED BY (region) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
    INSERT INTO db.t VALUES (1, 'EU'), (2, 'EU'), (3, 'US'), (4, NULL);
    ALTER TABLE db.t CREATE TAG first RETAIN 9 DAYS;
    ALTER TABLE db.t CREATE BRANCH trial WITH SNAPSHOT RETENTION 3 SNAPSHOTS 7 DAYS;
    INSERT INTO db.t VALUES (5, 'US'), (6, 'US');
    DELETE FROM db.t WHERE id IN (2, 5);
"""


def test_metadata_tables_hold_pyicebergs_rows(serac, pyiceberg):
    serac.sql(HISTORY)
    inspect = pyiceberg.load_table("db.t").inspect
    manifests = "path length partition_spec_id added_snapshot_id added_data_files_count partition_summaries"
    for name, columns in {
        "manifests": manifests,
        "all_manifests": manifests + " reference_snapshot_id",
        "partitions": "partition record_count file_count total_data_file_size_in_bytes position_delete_record_count",
        "refs": "name type snapshot_id max_reference_age_in_ms min_snapshots_to_keep max_snapshot_age_in_ms",
    }.items():
        ours, theirs = serac.sql(f"FROM db.t.{name}"), getattr(inspect, name)()
        ours, theirs = (sorted(rows.select(columns.split()).to_pylist(), key=repr) for rows in (ours, theirs))
        assert ours == theirs, name


@pytest.mark.parametrize("version", [2, 3])
def test_position_deletes_name_the_rows_that_went(serac, version):
    serac.sql(HISTORY.replace("TBLPROPERTIES (", f"TBLPROPERTIES ('format-version' = '{version}', "))
    gone = serac.sql("""
        SELECT id, d.partition.region FROM db.t.position_deletes d
        JOIN (SELECT id, _file, _pos FROM db.t VERSION AS OF 'first') ON file_path = _file AND pos = _pos""")
    assert tuples(gone) == [(2, "EU")]
    assert serac.sql("FROM db.t.position_deletes").num_rows == 2


MOMENT = "TIMESTAMP '1969-12-31 23:59:59'", types.TimestampType(), datetime.datetime(1969, 12, 31, 23, 59, 59)
NUMBER = "-34", types.IntegerType(), -34
MONEY = "CAST(-10.65 AS DECIMAL(9, 2))", types.DecimalType(9, 2), decimal.Decimal("-10.65")
TEXT = "'héllo'", types.StringType(), "héllo"


def test_transform_functions_give_pyicebergs_values(serac):
    cases = [("bucket(97, {})", transforms.BucketTransform(97), given) for given in (MOMENT, NUMBER, MONEY, TEXT)]
    cases += [("truncate(3, {})", transforms.TruncateTransform(3), given) for given in (NUMBER, MONEY, TEXT)]
    cases += [
        ("years({})", transforms.YearTransform(), MOMENT),
        ("months({})", transforms.MonthTransform(), MOMENT),
        ("hours({})", transforms.HourTransform(), MOMENT),
    ]
    calls = ", ".join(f"system.{call.format(text)} AS c{i}" for i, (call, _, (text, _, _)) in enumerate(cases))
    expected = tuple(transform.transform(kind)(item) for _, transform, (_, kind, item) in cases)
    assert tuples(serac.sql(f"SELECT {calls}")) == [expected]
