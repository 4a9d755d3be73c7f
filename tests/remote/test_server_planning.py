"""Reads whose plan comes from a REST server: `serac serve`, behind a proxy that demands it and rewrites its replies."""

import json

import pyarrow as pa
import pytest

from support import web
from support.delete_files import delete_file, field

ROWS = pa.table({"id": range(12), "kind": ["a", "b", None] * 4})


class Planner:
    """Demands server-side planning, and hides the manifests so that no other kind can succeed."""

    def __init__(self, url):
        self.url = url
        self.requests = []
        self.answer = lambda request: web.forward(url, request)

    def __call__(self, request):
        if "/plan" in request.path or request.path.endswith("/tasks"):
            self.requests.append(request)
            return self.answer(request)
        reply = web.forward(self.url, request)
        if not request.path.endswith("/tables/t"):
            return reply
        table = json.loads(reply.body)
        for snapshot in table["metadata"]["snapshots"]:
            snapshot["manifest-list"] += ".hidden"
        return web.json_reply(table | {"config": table.get("config", {}) | {"scan-planning-mode": "server"}})

    def whole_plan(self):
        request = web.Request("POST", "/v1/namespaces/db/tables/t/plan", {}, b"{}")
        return json.loads(web.forward(self.url, request).body)


@pytest.fixture
def planner(rest_catalog, configure):
    configure(rest_catalog)
    proxy = Planner(rest_catalog["uri"])
    with web.serving(proxy) as url:
        proxy.option = ("--set", f"uri={url}")
        yield proxy


def ids(rows):
    return sorted(rows["id"].to_pylist())


def fill(serac, version=2):
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t (id bigint, kind string) PARTITIONED BY (kind) "
        f"TBLPROPERTIES ('format-version'='{version}', 'write.delete.mode'='merge-on-read')"
    )
    serac.load("db.t", ROWS)


@pytest.mark.sanitize
@pytest.mark.parametrize("version", [2, 3])
def test_the_server_plans_partitions_deletes_and_filters(version, serac, planner):
    fill(serac, version)
    serac.sql("DELETE FROM db.t WHERE id IN (3, 4, 5)")
    assert ids(serac.scan("db.t", *planner.option)) == [0, 1, 2, 6, 7, 8, 9, 10, 11]
    for where, expected in {"kind = 'a' AND id > 0": [6, 9], "kind <> 'a'": [1, 7, 10], "_pos = 0": [0, 1, 2]}.items():
        assert ids(serac.scan("db.t", "--where", where, *planner.option)) == expected
    files = serac.plan("db.t", "--where", "kind = 'b'", *planner.option)
    assert files.select(["partition", "delete_files"]).to_pylist() == [{"partition": "kind=b", "delete_files": 1}]
    assert ids(serac.sql("SELECT id FROM db.t WHERE kind IS NULL", *planner.option)) == [2, 8, 11]
    assert serac.sql("SELECT count(*) AS n FROM db.t", *planner.option)["n"].to_pylist() == [9]


def test_the_catalogs_own_setting_counts_and_a_filter_uses_the_snapshots_names(serac, planner, rest_catalog):
    fill(serac)
    serac.sql("ALTER TABLE db.t RENAME COLUMN kind TO sort; ALTER TABLE db.t ADD COLUMN note string")
    sent = []

    def record(request):
        if request.path.endswith("/plan"):
            sent.append(json.loads(request.body)["filter"])
        return web.forward(rest_catalog["uri"], request)

    with web.serving(record) as url:
        options = ("--set", f"uri={url}", "--set", "scan-planning-mode=server")
        assert ids(serac.scan("db.t", "--where", "sort = 'a' AND note IS NULL", *options)) == [0, 3, 6, 9]
        assert "does not give _last_updated" in serac.fails(
            "scan", "db.t", "--where", "_last_updated_sequence_number = 1", *options
        )
    assert sent == [{"type": "eq", "term": "kind", "value": "a"}]


def replying(planner, *replies):
    queue = list(replies)
    planner.answer = lambda request: web.Reply(204) if request.method == "DELETE" else web.json_reply(queue.pop(0))


def calls(planner):
    return [f"{request.method} {request.path.split('/tables/t/')[1]}" for request in planner.requests]


SUBMITTED = {"status": "submitted", "plan-id": "a/b"}


@pytest.mark.sanitize
def test_a_submitted_plan_is_polled_and_its_plan_tasks_are_fetched(serac, planner):
    fill(serac)
    tasks = planner.whole_plan()["file-scan-tasks"]
    for task in tasks:
        task["residual-filter"] = {"type": "lt", "term": "id", "value": 9}
    replying(
        planner,
        SUBMITTED,
        {"status": "submitted"},
        {"status": "completed", "file-scan-tasks": tasks[:1], "plan-tasks": ["one"]},
        {"file-scan-tasks": tasks[1:2], "plan-tasks": ["two"]},
        {"file-scan-tasks": tasks[2:]},
    )
    assert ids(serac.scan("db.t", "--where", "id > 0", *planner.option)) == list(range(1, 9))
    assert calls(planner) == ["POST plan", "GET plan/a%2Fb", "GET plan/a%2Fb", "POST tasks", "POST tasks"]


@pytest.mark.sanitize
def test_a_plan_that_fails_says_why_and_one_that_is_given_up_is_cancelled(serac, planner):
    fill(serac)
    dangling = planner.whole_plan()["file-scan-tasks"][0] | {"delete-file-references": [0]}
    for replies, message, last in [
        ([{"status": "failed", "error": {"message": "too many files"}}], "too many files", "GET"),
        ([{"status": "cancelled"}], "'cancelled'", "GET"),
        ([SUBMITTED] * 9, "not ready within 300 ms", "DELETE"),
        ([{"status": "completed", "file-scan-tasks": [dangling]}], "not listed", "DELETE"),
        ([{"status": "completed", "plan-tasks": ["x"]}, {"plan-tasks": ["x"]}], "repeats a plan task", "DELETE"),
    ]:
        replying(planner, SUBMITTED, *replies)
        assert message in serac.fails(
            "scan", "db.t", *planner.option, "--set", "rest-scan-planning.poll-timeout-ms=300"
        )
        assert calls(planner)[-1] == f"{last} plan/a%2Fb"


def equality_deletes(path, keys):
    file = delete_file(path, pa.table([keys], pa.schema([field("id", pa.int64(), 1)])))
    kind = {"content": "equality-deletes", "file-format": "parquet", "equality-ids": [1], "spec-id": 0}
    return kind | {"file-path": file["path"], "file-size-in-bytes": file["size"], "record-count": file["rows"]}


@pytest.mark.sanitize
def test_equality_deletes_apply_to_the_tasks_that_list_them(serac, planner, tmp_path):
    serac.load("db.t", pa.table({"id": [1, 2, 3]}))
    serac.load("db.t", pa.table({"id": [1, 2, 3]}))
    first, second = planner.whole_plan()["file-scan-tasks"]
    deletes = [equality_deletes(tmp_path / f"{key}.parquet", [key]) | {"partition": []} for key in (1, 2)]
    plan = {"status": "completed", "file-scan-tasks": [first | {"delete-file-references": [0]}, second]}
    replying(planner, plan | {"delete-files": deletes[:1]})
    assert ids(serac.scan("db.t", *planner.option)) == [1, 2, 2, 3, 3]

    second["delete-file-references"] = [1]
    replying(planner, plan | {"delete-files": deletes})
    assert ids(serac.scan("db.t", *planner.option)) == [1, 2, 3, 3]


def test_the_credentials_of_a_plan_read_its_files(serac, configure, start_server, s3_store):
    settings = s3_store | {"uri": "sqlite:///catalog.db"}
    url = start_server(*(word for pair in settings.items() for word in ("--set", "=".join(pair))))
    keys = {key: value for key, value in s3_store.items() if key != "warehouse"}
    configure({"uri": url, "header.X-Iceberg-Access-Delegation": "none"}, keys)
    serac.load("db.t", ROWS)
    planner = Planner(url)
    plan = planner.whole_plan()
    replying(planner, plan, plan | {"storage-credentials": [{"prefix": "s3", "config": keys}]})
    with web.serving(planner) as proxy:
        options = ("--set", f"uri={proxy}", "--set", "s3.secret-access-key=wrong")
        assert "access denied" in serac.fails("scan", "db.t", *options)
        assert ids(serac.scan("db.t", *options)) == ids(ROWS)
