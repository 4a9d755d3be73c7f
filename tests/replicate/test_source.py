"""What `serac replicate` asks of PostgreSQL, and what it leaves there."""

import shutil

import pytest

from support.command import Serac
from support.postgres import PASSWORD, USER, postgres
from support.rows import tuples

pytestmark = pytest.mark.sanitize


def assert_untouched(source):
    assert source.slots() == [] and source.run("SELECT 1 FROM pg_publication") == []


def test_a_table_that_cannot_be_mirrored_is_refused_by_name_before_anything_is_published(serac, source, replicate):
    source.run("CREATE TABLE good (id int PRIMARY KEY); INSERT INTO good VALUES (1)")
    for definition, reason in {
        "TABLE odd (id int)": "has no replica identity",
        "TABLE odd (id int PRIMARY KEY DEFERRABLE)": "has no replica identity",
        "TABLE odd (id int PRIMARY KEY); ALTER TABLE odd REPLICA IDENTITY NOTHING": "has no replica identity",
        "TABLE odd (id float8 PRIMARY KEY)": "has a floating-point",
        "UNLOGGED TABLE odd (id int PRIMARY KEY)": "is unlogged",
        "TABLE odd (id int) PARTITION BY LIST (id); ALTER TABLE odd REPLICA IDENTITY FULL;"
        "CREATE TABLE part PARTITION OF odd DEFAULT": "has a partition with another",
    }.items():
        source.run(f"DROP TABLE IF EXISTS odd; CREATE {definition}")
        assert f"public.odd {reason}" in replicate(status=1)
        assert_untouched(source)
    assert "no table missing" in replicate("--tables", "good,missing", status=1)
    replicate("--tables", "good")
    assert tuples(serac.scan("db.good")) == [(1,)]


def test_a_table_that_loses_its_key_is_released_so_that_it_can_be_updated(source, replicate):
    source.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    replicate()
    source.run("ALTER TABLE t DROP CONSTRAINT t_pkey")
    assert "no longer published" in replicate(status=1)
    assert source.run("UPDATE t SET id = 2 RETURNING id") == [(2,)]


def test_each_missing_privilege_is_named_and_no_policy_hides_rows(serac, source, replicate):
    role = f"reader_{source.name}"
    source.run(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; CREATE TABLE t (id int PRIMARY KEY)")
    uri = source.uri.replace(f"//{USER}:", f"//{role}:")
    for reason, remedy in {
        "GRANT CREATE": f"GRANT CREATE ON DATABASE {source.name} TO {role}",
        "REPLICATION": f"ALTER ROLE {role} REPLICATION",
        "owns it": f"ALTER TABLE t OWNER TO {role}, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    }.items():
        assert reason in replicate(uri=uri, status=1)
        assert_untouched(source)
        source.run(remedy)
    assert "row-level security" in replicate(uri=uri, status=1)
    source.run("ALTER TABLE t DISABLE ROW LEVEL SECURITY; INSERT INTO t VALUES (1)")
    replicate(uri=uri)
    assert tuples(serac.scan("db.t")) == [(1,)]


def test_a_server_without_logical_decoding_is_told_apart(replicate):
    with postgres() as server:
        assert "wal_level must be logical" in replicate(uri=server.uri("postgres"), status=1)


def test_the_password_is_never_shown_or_stored(serac, source, replicate):
    source.run("CREATE TABLE t (id int PRIMARY KEY)")
    assert PASSWORD not in replicate()
    assert not any(PASSWORD.encode() in path.read_bytes() for path in serac.files())
    for wrong in ["hunter2", "x@hunter2", "hunter2/x", f"{source.server.port}/hunter2", "hunter2%zz"]:
        # However the URI is misread, hostaddr keeps the connection on loopback.
        uri = source.uri.replace(PASSWORD, wrong) + "?hostaddr=127.0.0.1"
        assert "hunter2" not in replicate(uri=uri, status=1)


def test_drop_leaves_nothing_in_the_source_and_a_later_run_misses_nothing(serac, source, replicate):
    source.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    replicate()
    assert "Dropped" in replicate("--drop")
    assert_untouched(source)
    assert tuples(serac.scan("db.t")) == [(1,)]
    source.run("UPDATE t SET id = 2")
    replicate()
    assert tuples(serac.scan("db.t")) == [(2,)]


def test_changes_that_another_run_consumed_are_not_missed(serac, source, replicate, tmp_path_factory):
    source.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
    replicate()
    source.run("INSERT INTO b VALUES (1)")
    replicate("--tables", "a")
    replicate()
    source.assert_equals("b", serac.scan("db.b"))
    source.run("INSERT INTO b VALUES (2)")
    Serac(tmp_path_factory.mktemp("other")).run("replicate", source.uri, "--into", "db", "--stop-at-end")
    replicate()
    source.assert_equals("b", serac.scan("db.b"))


def test_a_warehouse_restored_from_a_backup_misses_nothing(serac, source, replicate, tmp_path_factory):
    source.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
    replicate()
    backup = shutil.copytree(serac.warehouse, tmp_path_factory.mktemp("backup") / "warehouse")
    source.run("INSERT INTO b VALUES (1)")
    assert "older than the slot" not in replicate()
    shutil.rmtree(serac.warehouse)
    shutil.copytree(backup, serac.warehouse)
    source.run("INSERT INTO a VALUES (2); INSERT INTO b VALUES (3)")
    assert replicate().count("older than the slot") == 1
    for name in "ab":
        source.assert_equals(name, serac.scan(f"db.{name}"))


def test_a_table_that_is_no_mirror_is_left_alone(serac, source, replicate):
    source.run("CREATE TABLE t (id int PRIMARY KEY)")
    serac.sql("CREATE TABLE db.t (id INT); INSERT INTO db.t VALUES (7)")
    assert "db.t exists, and is no mirror" in replicate(status=1)
    assert tuples(serac.scan("db.t")) == [(7,)]
    assert_untouched(source)
