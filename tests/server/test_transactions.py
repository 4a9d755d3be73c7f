"""SQL's BEGIN ... COMMIT over several tables, through the server."""

import pytest

from support.rows import assert_same_rows
from support.web import forward, serving

WORK = """BEGIN; INSERT INTO db.a VALUES (2); DELETE FROM db.b WHERE id = 1; CREATE TABLE db.c AS FROM db.a; COMMIT"""


@pytest.fixture
def transact(serac, server):
    """Runs WORK through a proxy, which hands each commit to `on_commit`. Gives the result and the commits' paths."""
    serac.sql("CREATE TABLE db.a AS SELECT 1 AS id; CREATE TABLE db.b AS SELECT * FROM (VALUES (1), (5)) rows(id)")

    def run(on_commit):
        commits = []

        def respond(request):
            if b'"updates"' not in request.body:
                return forward(server.url, request)
            commits.append(request.path)
            return on_commit(lambda: forward(server.url, request))

        with serving(respond) as url:
            return serac.run("sql", WORK, "--catalog", url, status=None), commits

    return run


def lose_the_reply(send):
    send()


@pytest.mark.parametrize("on_commit", [lambda send: send(), lose_the_reply], ids=["answered", "reply lost"])
def test_all_the_tables_change_once_by_one_request(serac, transact, on_commit):
    result, commits = transact(on_commit)
    assert result.status == 0, result.stderr
    assert set(commits) == {"/v1/transactions/commit"}
    for table, rows in {"a": [(1,), (2,)], "b": [(5,)], "c": [(1,), (2,)]}.items():
        assert_same_rows(serac.scan(f"db.{table}"), rows)


def test_a_conflict_on_one_table_changes_none(serac, server, transact):
    def update_first(send):
        serac.sql("UPDATE db.b SET id = 6 WHERE id = 5")
        return send()

    result, _ = transact(update_first)
    assert result.status != 0 and "db.b" in result.stderr
    assert_same_rows(serac.scan("db.a"), [(1,)])
    assert_same_rows(serac.scan("db.b"), [(1,), (6,)])
    assert [table["name"] for table in server.call("GET", "/v1/namespaces/db/tables")["identifiers"]] == ["a", "b"]
