"""Rollbacks, branches and write-audit-publish."""

import datetime

import pytest

from support.rows import tuples

TABLE = "db.t"


@pytest.fixture
def ids(serac):
    """The snapshots of three inserts."""
    serac.sql("""
        CREATE NAMESPACE db;
        CREATE TABLE db.t (id INT, part INT) PARTITIONED BY (part) TBLPROPERTIES ('write.wap.enabled' = 'true');
        INSERT INTO db.t VALUES (1, 0); INSERT INTO db.t VALUES (2, 1); INSERT INTO db.t VALUES (3, 0)""")
    return [snapshot["snapshot-id"] for snapshot in serac.metadata(TABLE)["snapshots"]]


def call(serac, procedure, arguments=""):
    return tuples(serac.sql(f"CALL system.{procedure}('db.t'{arguments and ', '}{arguments})"))


def refused(serac, procedure, arguments, status=1):
    before = serac.metadata_location(TABLE)
    message = serac.fails("sql", f"CALL system.{procedure}('db.t', {arguments})", status=status)
    assert serac.metadata_location(TABLE) == before
    return message


def rows(engine):
    return [row[0] for row in tuples(engine.sql("SELECT id FROM db.t ORDER BY id"))]


def stage(serac, wap_id, statement):
    serac.sql(f"SET spark.sql.sources.partitionOverwriteMode = dynamic; SET spark.wap.id = {wap_id}; {statement}")
    return serac.metadata(TABLE)["snapshots"][-1]["snapshot-id"]


@pytest.mark.sanitize
def test_a_rollback_goes_to_ancestors_only(serac, ids):
    assert call(serac, "rollback_to_snapshot", str(ids[1])) == [(ids[2], ids[1])]
    assert [row[0] for row in call(serac, "ancestors_of")] == [ids[1], ids[0]]
    assert "not an ancestor" in refused(serac, "rollback_to_snapshot", ids[2])
    assert "no snapshot 7" in refused(serac, "set_current_snapshot", 7)
    assert call(serac, "set_current_snapshot", str(ids[2])) == [(ids[1], ids[2])]

    last = datetime.datetime.fromtimestamp(call(serac, "ancestors_of")[0][1] / 1000, datetime.timezone.utc)
    assert call(serac, "rollback_to_timestamp", f"TIMESTAMP '{last:%Y-%m-%d %H:%M:%S.%f}'")[0][1] in ids[:2]
    assert "older" in refused(serac, "rollback_to_timestamp", "TIMESTAMP '1986-10-26 01:21:00'")


@pytest.mark.sanitize
def test_a_branch_is_fast_forwarded_only_along_its_own_history(serac, ids):
    serac.sql("ALTER TABLE db.t CREATE BRANCH b RETAIN 7 DAYS; INSERT INTO db.t.branch_b VALUES (4, 0)")
    branch = serac.metadata(TABLE)["refs"]["b"]
    assert branch["max-ref-age-ms"] == 7 * 86_400_000 and rows(serac) == [1, 2, 3]
    assert call(serac, "fast_forward", "'main', 'b'") == [("main", ids[2], branch["snapshot-id"])]
    serac.sql("INSERT INTO db.t VALUES (5, 0); INSERT INTO db.t.branch_b VALUES (6, 0); ALTER TABLE db.t CREATE TAG v")
    assert "not an ancestor" in refused(serac, "fast_forward", "'main', 'b'")
    assert "tag" in refused(serac, "fast_forward", "'v', 'main'")
    assert rows(serac) == [1, 2, 3, 4, 5]


def test_staged_writes_are_published_once(serac, spark, ids):
    first = stage(serac, "one", "INSERT INTO db.t VALUES (4, 0)")
    second = stage(serac, "two", "INSERT INTO db.t VALUES (5, 0)")
    stage(serac, "three", "INSERT INTO db.t VALUES (6, 0)")
    assert rows(serac) == [1, 2, 3]
    assert call(serac, "publish_changes", "'one'") == [(first, first)]
    assert call(serac, "publish_changes", "'two'")[0][1] != second
    spark.sql("CALL system.publish_changes('db.t', 'three')")
    for wap_id in ("'one'", "'two'", "'three'"):
        assert "already" in refused(serac, "publish_changes", wap_id)
    assert rows(serac) == rows(spark) == [1, 2, 3, 4, 5, 6]


@pytest.mark.sanitize
def test_an_overwrite_is_picked_only_while_its_partitions_are_unchanged(serac, ids):
    untouched = stage(serac, "one", "INSERT OVERWRITE db.t VALUES (4, 1)")
    overtaken = stage(serac, "two", "INSERT OVERWRITE db.t VALUES (5, 0)")
    deletion = stage(serac, "three", "DELETE FROM db.t WHERE id = 1")
    serac.sql("INSERT INTO db.t VALUES (6, 0)")
    call(serac, "cherrypick_snapshot", str(untouched))
    assert "concurrent snapshot" in refused(serac, "cherrypick_snapshot", overtaken, status=3)
    assert "not an append" in refused(serac, "cherrypick_snapshot", deletion)
    assert rows(serac) == [1, 3, 4, 6]


def test_summaries_agree_with_sparks(serac, spark):
    script = [
        """CREATE TABLE db.{} (id INT, part INT) USING iceberg PARTITIONED BY (part)
           TBLPROPERTIES ('write.summary.partition-limit' = '5', 'write.update.mode' = 'merge-on-read')""",
        "INSERT INTO db.{} VALUES (1, 0), (2, 0), (3, 1), (4, 2), (5, 2)",
        "DELETE FROM db.{} WHERE part = 1",
        "DELETE FROM db.{} WHERE id = 1",
        "UPDATE db.{} SET id = 9 WHERE id = 4",
        "INSERT OVERWRITE db.{} VALUES (7, 0)",
    ]
    serac.sql("; ".join(["CREATE NAMESPACE db", *(statement.format("ours") for statement in script)]))
    spark.sql(*(statement.format("theirs") for statement in script))

    def counts(table):
        kept = ("operation", "added-", "deleted-", "removed-", "total-", "changed-", "partition")
        return [
            {
                key: key.startswith("partitions.") or text
                for key, text in snapshot["summary"].items()
                if key.startswith(kept) and "size" not in key
            }
            for snapshot in serac.metadata(table)["snapshots"]
        ]

    assert counts("db.ours") == counts("db.theirs")
