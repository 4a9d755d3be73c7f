"""What a commit writes besides its rows."""

import pytest

from support.avro_files import manifest_list
from table.maintenance.histories import ids

pytestmark = pytest.mark.sanitize


def create(serac, properties, partitioning="PARTITIONED BY (part)"):
    serac.sql(
        f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, part STRING) {partitioning} TBLPROPERTIES ({properties})"
    )


def partition_summaries(serac):
    summary = serac.metadata("db.t")["snapshots"][-1]["summary"]
    return {
        key: dict(pair.split("=") for pair in summary[key].split(","))
        for key in summary
        if key.startswith("partitions.")
    }


def test_partitions_are_summarised_up_to_the_tables_limit(serac):
    create(serac, "'write.summary.partition-limit' = '2'")
    serac.sql("INSERT INTO db.t VALUES (1, 'a'), (2, 'a'), (3, 'b c')")
    records = {key: counts["added-records"] for key, counts in partition_summaries(serac).items()}
    assert records == {"partitions.part=a": "2", "partitions.part=b+c": "1"}
    serac.sql("DELETE FROM db.t WHERE part = 'a'")
    assert partition_summaries(serac)["partitions.part=a"]["deleted-records"] == "2"
    serac.sql("INSERT INTO db.t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    assert partition_summaries(serac) == {}


def test_a_table_without_partitions_has_no_summary_of_them(serac):
    create(serac, "'write.summary.partition-limit' = '2'", partitioning="")
    serac.sql("INSERT INTO db.t VALUES (1, 'a')")
    assert partition_summaries(serac) == {}


def test_manifests_are_merged_into_bins_of_the_target_size(serac):
    create(serac, "'commit.manifest-merge.enabled' = 'false', 'commit.manifest.min-count-to-merge' = '3'")
    serac.sql("".join(f"INSERT INTO db.t VALUES ({number}, 'a');" for number in range(4)))
    size = manifest_list(serac, "db.t").records[0]["manifest_length"]
    serac.sql(f"""ALTER TABLE db.t SET TBLPROPERTIES ('commit.manifest-merge.enabled' = 'true',
        'commit.manifest.target-size-bytes' = '{size * 5 // 2}'); INSERT INTO db.t VALUES (4, 'a')""")
    listed = manifest_list(serac, "db.t").records
    assert [manifest["added_files_count"] + manifest["existing_files_count"] for manifest in listed] == [1, 2, 2]
    assert ids(serac) == list(range(5))
