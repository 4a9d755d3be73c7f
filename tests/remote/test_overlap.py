"""Many requests are in flight whatever the number of threads."""

import threading

import pyarrow as pa
import pytest

from support import minio, web
from support.rows import tuples

pytestmark = [pytest.mark.sanitize, pytest.mark.races]

FILES = 40
ENOUGH = 6


class Gate:
    """Holds each request for a data file for a while, until enough have been there at once. It refuses one by number."""

    def __init__(self, url):
        self.url, self.changed = url, threading.Condition()
        self.reset()

    def reset(self, refused=None):
        self.count = self.inside = self.most = 0
        self.refused = refused

    def __call__(self, request):
        if not request.path.endswith(".parquet") or request.method not in ("GET", "PUT"):
            return web.forward(self.url, request)
        with self.changed:
            self.count += 1
            if self.count == self.refused:
                return web.Reply(403)
            self.inside += 1
            self.most = max(self.most, self.inside)
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.most >= ENOUGH, timeout=0.5)
            self.inside -= 1
        return web.forward(self.url, request)


@pytest.fixture
def gate(serac, configure, s3_store):
    """Stands before the store of a table that has a file for each id."""
    gate = Gate(s3_store["s3.endpoint"])
    with web.serving(gate) as url:
        configure(s3_store, {"uri": "sqlite:///catalog.db"}, {"s3.endpoint": url})
        serac.options += ["--threads", 1]
        serac.load("db.t", pa.table({"id": range(FILES), "v": range(FILES)}), "--partition-by", "id")
        yield gate


def test_small_files_are_uploaded_together_and_a_query_reads_them_together(serac, gate):
    assert gate.most >= ENOUGH
    gate.reset()
    assert tuples(serac.sql("SELECT v FROM db.t")) == tuples(serac.scan("db.t", "--select", "v", "--ordered"))
    gate.reset()
    assert tuples(serac.sql("SELECT sum(v)::BIGINT FROM db.t")) == [(sum(range(FILES)),)]
    assert gate.most >= ENOUGH and gate.count == FILES


def test_a_query_that_wants_few_rows_opens_few_files(serac, gate):
    gate.reset()
    assert len(serac.sql("SELECT v FROM db.t LIMIT 2")) == 2
    assert gate.count < FILES / 2


@pytest.mark.parametrize("refused", [1, 20, FILES])
def test_one_refused_request_among_many_fails_the_whole_and_leaves_no_file(serac, gate, s3, s3_store, refused):
    def stored():
        prefix = s3_store["warehouse"].removeprefix(f"s3://{minio.BUCKET}/")
        return [each["Key"] for each in s3.client().list_objects_v2(Bucket=minio.BUCKET, Prefix=prefix)["Contents"]]

    before = stored()
    for statement in "INSERT INTO db.t SELECT id, 0 FROM range(40)", "SELECT sum(v) FROM db.t":
        gate.reset(refused)
        assert ".parquet" in serac.fails("sql", statement)
    assert stored() == before
