"""A remote file is read in few requests, and only where rows are wanted."""

import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from table.read.tables import append_file, create_table, with_ids, write_file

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
        if self.server.together:
            self.server.together.wait()
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        if self.server.cuts and len(part) > 1_000_000:
            part, self.close_connection = part[: self.server.cuts.pop()], True
        step = self.server.step
        for start in range(0, len(part), step):
            self.wfile.write(part[start : start + step])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves `folder`, and records the size of each reply in `sizes`. It writes `step` bytes at a time, and ends a long
    reply after each of `cuts` bytes. Each request waits at the barrier `together`, if there is one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.folder, server.sizes = tmp_path / "remote", []
        server.step, server.cuts, server.together = 1 << 30, [], None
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


@pytest.fixture
def scan_with_offsets(serac, server, rows):
    """The same, for a file whose manifest entry says where its row groups start."""
    serac.load("db.t", rows)
    (data_file,) = serac.warehouse.glob("**/*.parquet")
    server.folder = data_file.parent
    relocate = f"{data_file.parent}=http://127.0.0.1:{server.server_port}"
    return partial(serac.scan, serac.metadata_location("db.t"), "--relocate", f"file://{relocate}")


def test_the_first_splits_are_requested_beside_their_footers(scan_with_offsets, server, rows):
    server.together = threading.Barrier(2, timeout=60)
    assert scan_with_offsets("--ordered").cast(rows.schema).equals(rows)
    assert len(server.sizes) == 2


@pytest.mark.parametrize("options", [("--select", "key"), ("--where", "key = 5"), ("--select", "key", "--limit", 1)])
def test_a_split_is_not_requested_whole_for_some_of_its_columns_or_rows(scan_with_offsets, server, options):
    assert len(scan_with_offsets(*options)) > 0
    assert 0 < sum(server.sizes) < 3_000_000


def test_a_file_shorter_than_its_manifest_says_is_still_read(scan_with_offsets, server, rows):
    (data_file,) = server.folder.iterdir()
    pq.write_table(pq.read_table(data_file).slice(0, 10), data_file)
    assert scan_with_offsets("--ordered").cast(rows.schema).equals(rows.slice(0, 10))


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


@pytest.fixture
def unindexed(serac, pyiceberg, server, rows):
    """Rows, a function that writes them with no page index, and one that gives the arguments to scan for some."""
    rows = rows.append_column("note", pa.array([f"n{row % 900}" if row % 7 else None for row in range(ROWS)]))
    rows = rows.append_column("inner", pc.make_struct(rows["key"], field_names=["copy"]))
    table = create_table(pyiceberg, rows.schema)
    relocate = f"{server.folder}=http://127.0.0.1:{server.server_port}"

    def write(**options):
        append_file(table, write_file(server.folder, with_ids(table, rows), max_rows_per_page=2000, **options))
        return next(server.folder.iterdir())

    def arguments(positions):
        keys = ", ".join(map(str, rows["key"].take(positions).to_pylist()))
        return "scan", table.metadata_location, "--relocate", relocate, "--where", f"key IN ({keys})"

    return rows, write, arguments


@pytest.mark.parametrize("options", [{}, {"data_page_version": "2.0", "compression": "zstd", "row_group_size": 60_000}])
def test_without_a_page_index_a_few_rows_take_each_chunk_once(serac, server, unindexed, options):
    rows, write, arguments = unindexed
    size = write(**options).stat().st_size
    for positions in [0], [ROWS - 1], [1999, 2000, 2001], [3, 3999, 30_000, 61_234, 98_000]:
        server.sizes.clear()
        assert serac.rows(*arguments(positions), "--ordered").cast(rows.schema).equals(rows.take(positions))
        assert sum(server.sizes) < 1.2 * size and len(server.sizes) <= 10


def test_pages_are_found_in_replies_that_trickle_or_break_off(serac, server, unindexed):
    rows, write, arguments = unindexed
    write()
    server.step, server.cuts = 1021, [900_001, 5, 333_333]
    positions = [7, 12_000, 77_777]
    assert serac.rows(*arguments(positions)).cast(rows.schema).equals(rows.take(positions))
    assert not server.cuts


def test_a_damaged_page_header_before_the_wanted_row_is_reported(serac, unindexed):
    _, write, arguments = unindexed
    path = write()
    with open(path, "r+b") as file:
        file.seek(pq.read_metadata(path).row_group(0).column(1).data_page_offset)
        file.write(b"\xff" * 16)
    assert "page header" in serac.fails(*arguments([50_000]))
