"""A remote file is read in few requests, and only where rows are wanted."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from read.tables import append_file, create_table, with_ids, write_file

pytestmark = pytest.mark.sanitize

ROWS = 100_000


class RangeHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        data = Path(self.server.folder, self.path.lstrip("/")).read_bytes()
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(len(data) - int(last), 0)
        part = data[start : int(last) + 1 if first and last else None]
        self.server.sizes.append(len(part))
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves `folder`, and records the size of each reply in `sizes`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.folder, server.sizes = tmp_path / "remote", []
        server.folder.mkdir()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def rows():
    random = Random(1)
    keys = random.sample(range(ROWS), ROWS)
    blobs = [random.randbytes(50) for _ in range(ROWS)]
    return pa.table({"key": keys, "blob": blobs, "items": [[key] * (key % 3) for key in keys]})


@pytest.fixture
def scan(serac, pyiceberg, server, rows):
    """Scans a table whose one data file, of 7 MB, is on the server."""
    table = create_table(pyiceberg, rows.schema)
    options = {"max_rows_per_page": 2000, "write_page_index": True, "use_dictionary": False}
    append_file(table, write_file(server.folder, with_ids(table, rows), **options))
    relocate = f"{server.folder}=http://127.0.0.1:{server.server_port}"
    return lambda *options: serac.scan(table.metadata_location, "--relocate", relocate, "--ordered", *options)


def test_a_whole_file_takes_one_request_for_its_footer_and_one_for_its_columns(scan, server, rows):
    assert scan().cast(rows.schema).equals(rows)
    assert len(server.sizes) == 2


def test_a_needle_fetches_the_filter_column_and_then_only_the_pages_of_its_rows(scan, server, rows):
    assert scan("--where", "key = 50000").cast(rows.schema).equals(rows.filter(pc.field("key") == 50000))
    assert len(server.sizes) <= 4 and sum(server.sizes) < 1_000_000


@pytest.mark.parametrize("memory", ["8MB", "4GB"])
def test_rows_are_the_same_whether_or_not_the_budget_lets_pages_be_fetched_ahead(scan, rows, memory):
    found = scan("--where", "key < 30000", "--memory", memory)
    assert found.cast(rows.schema).equals(rows.filter(pc.field("key") < 30000))


def test_a_column_that_only_later_batches_test_is_whole_in_the_earlier_ones(serac, pyiceberg, server):
    """Every row of the first batches passes `late = 0`, so only the others come to test `key`."""
    rows = pa.table({"late": [int(row >= 20_000) for row in range(ROWS)], "key": [row % 5000 for row in range(ROWS)]})
    rows = rows.append_column("row", pa.array(range(ROWS)))
    table = create_table(pyiceberg, rows.schema)
    append_file(table, write_file(server.folder, with_ids(table, rows), write_statistics=False))
    expected = rows.filter((pc.field("late") == 0) | (pc.field("key") == 0))
    for flags in [], ["--relocate", f"{server.folder}=http://127.0.0.1:{server.server_port}"]:
        found = serac.scan(table.metadata_location, *flags, "--ordered", "--where", "late = 0 OR key = 0")
        assert found.cast(rows.schema).equals(expected)


def test_a_few_rows_from_many_batches_keep_their_positions(scan, rows):
    found = scan("--where", "key IN (1, 20, 300, 4000, 50000, 99999)", "--select", "_pos,key,items")
    expected = rows.take(found["_pos"]).select(["key", "items"])
    assert len(found) == 6 and found.select(["key", "items"]).cast(expected.schema).equals(expected)
