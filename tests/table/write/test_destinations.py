"""A name such as db.t.branch_x means the same to every writer as it does to a reader."""

import pyarrow as pa
import pytest

from ingest.kafka import MockCluster
from server.running import serve
from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize


@pytest.fixture
def branched(serac):
    serac.sql("""CREATE TABLE db.t (id BIGINT); INSERT INTO db.t VALUES (1);
        ALTER TABLE db.t CREATE BRANCH x; ALTER TABLE db.t CREATE TAG v""")
    return serac


def test_every_way_to_load_writes_to_the_branch(branched, pyiceberg):
    (branched.folder / "3.csv").write_text("id\n3\n")
    branched.load("db.t.branch_x", pa.table({"id": [2]}))
    branched.load("db.t.branch_x", "3.csv")
    branched.load("db.t$branch_x", branched.parquet("4.parquet", pa.table({"id": [4]})))
    branched.run("ingest", "db.t.branch_x", "--dead-letter", "db.bad", stdin='{"id": 5}\n{"id": "six"}\n')
    branched.load("db.t.branch_new", pa.table({"id": [7]}), "--overwrite")

    assert_same_rows(branched.scan("db.t"), [(1,)])
    assert branched.scan("db.bad").num_rows == 1
    table = pyiceberg.load_table("db.t")
    for branch, ids in {"x": [1, 2, 3, 4, 5], "new": [7]}.items():
        assert_same_rows(table.scan(snapshot_id=table.refs()[branch].snapshot_id).to_arrow(), [(n,) for n in ids])
    assert sorted(pyiceberg.list_tables("db")) == [("db", "bad"), ("db", "t")]
    assert pyiceberg.list_namespaces("db") == []


def test_a_long_ingest_upserts_and_compacts_on_the_branch_alone(branched):
    before = branched.metadata("db.t")["current-snapshot-id"]
    lines = "".join(f'{{"id": {n % 20}}}\n' for n in range(40))
    branched.run("ingest", "db.t.branch_x", "--key", "id", "--commit-size", "1", stdin=lines)
    assert_same_rows(branched.scan("db.t", "--as-of", "x"), [(n,) for n in range(20)])
    metadata = branched.metadata("db.t")
    assert metadata["current-snapshot-id"] == before
    assert "replace" in {snapshot["summary"]["operation"] for snapshot in metadata["snapshots"]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("db.t.tag_v", "reads a version of the table db.t"),
        ("db.t.snapshot_id_1", "reads a version of the table db.t"),
        ("db.t.files", "reads a metadata table of the table db.t"),
        ("db.typo.branch_x", "db.typo, which does not exist"),
    ],
)
def test_no_writer_creates_a_table_that_would_hide_a_part_of_another(branched, name, message):
    source = branched.parquet("2.parquet", pa.table({"id": [2]}))
    files = branched.files()
    assert message in branched.fails("load", name, source)
    assert message in branched.fails("ingest", name, stdin='{"id": 2}')
    if name != "db.t.files":
        assert message in branched.fails("sql", f"CREATE TABLE {name} (id INT)")
        assert message in branched.fails("sql", f"CREATE VIEW {name} AS SELECT 1 AS id")
        assert message in branched.fails("sql", f"ALTER TABLE db.t RENAME TO {name}")
    assert branched.files() == files


def test_a_tag_takes_no_rows_and_a_branch_no_topic(branched):
    assert "tag" in branched.fails("ingest", "db.t.branch_v", stdin='{"id": 2}')
    assert "tag" in branched.fails("load", "db.t.branch_v", branched.parquet("2.parquet", pa.table({"id": [2]})))
    kafka = MockCluster()
    topic = ["--kafka", kafka.address, "--topic", kafka.topic(1), "--stop-at-end"]
    assert "offsets for main only" in branched.fails("ingest", "db.t.branch_x", *topic)


def test_a_table_may_be_called_like_a_branch_where_it_hides_none(serac):
    serac.sql("CREATE NAMESPACE bank.eu")
    for name in ("bank.branch_offices", "bank.eu.branch_offices", "bank.files"):
        serac.load(name, pa.table({"id": [1]}))
        assert_same_rows(serac.scan(name), [(1,)])


def test_a_caller_with_one_grant_loads_branches_and_tables_that_are_called_like_them(branched):
    with serve(branched) as server:
        remote = ["--catalog", server.url, "--set", f"token={server.caller('etl', ('write', 'db')).token}"]
        for name in ("db.t.branch_x", "db.branch_offices", "db.history"):
            branched.load(name, pa.table({"id": [2]}), *remote)
    assert_same_rows(branched.scan("db.t", "--as-of", "x"), [(1,), (2,)])
    assert_same_rows(branched.scan("db.history"), [(2,)])
