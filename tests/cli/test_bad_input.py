"""Bad input gives one clear error that names the file or the column, exit status 1, and an unchanged table."""

import random
import resource
import signal

import pyarrow as pa
import pytest

from support.command import local_path
from support.rows import assert_same_rows, to_ipc

pytestmark = pytest.mark.sanitize

SCHEMA = pa.schema([pa.field("id", pa.int64(), nullable=False), ("name", pa.string())])
ROWS = pa.table({"id": [1, 2, 3], "name": ["a", "b", None]}, SCHEMA)
MANY = pa.table({"id": range(20_000), "name": [random.Random(n).randbytes(8).hex() for n in range(20_000)]}, SCHEMA)


@pytest.fixture
def table(serac):
    """db.t, which must be as it was when the test ends."""
    serac.load("db.t", ROWS, "--property", "comment=" + "long " * 12_000)
    files, location = serac.files(), serac.metadata_location("db.t")
    yield "db.t"
    assert serac.metadata_location("db.t") == location
    assert serac.files() == files
    assert_same_rows(serac.scan("db.t"), ROWS)


def assert_one_error(message, *words):
    assert message.startswith("serac: ") and message.count("\n") == 1, message
    for word in words:
        assert word in message


def overwrite_the_middle(content):
    return content[: len(content) // 3] + b"\xff" * (len(content) // 3) + content[len(content) // 3 * 2 :]


DAMAGE = {
    "empty": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "a byte short": lambda content: content[:-1],
    "overwritten": overwrite_the_middle,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_one_damaged_file_fails_the_whole_load(serac, table, damage):
    good, bad = serac.parquet("good.parquet", MANY), serac.parquet("bad.parquet", MANY, write_page_checksum=True)
    bad.write_bytes(DAMAGE[damage](bad.read_bytes()))
    assert_one_error(serac.fails("load", table, good, bad), "bad.parquet")


def test_missing_file_is_named(serac, table):
    assert_one_error(serac.fails("load", table, serac.parquet("good.parquet", ROWS), "gone.parquet"), "gone.parquet")


@pytest.mark.parametrize("damage", [*DAMAGE, "missing"])
@pytest.mark.parametrize("kind", ["metadata", "manifest list", "manifest", "data"])
def test_damaged_file_of_a_table_is_named(serac, kind, damage):
    serac.load("db.t", ROWS)
    manifest_list = local_path(serac.metadata("db.t")["snapshots"][0]["manifest-list"])
    path = {
        "metadata": local_path(serac.metadata_location("db.t")),
        "manifest list": manifest_list,
        "manifest": next(path for path in serac.files() if path.suffix == ".avro" and path != manifest_list),
        "data": next(path for path in serac.files() if path.suffix == ".parquet"),
    }[kind]
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(DAMAGE[damage](path.read_bytes().rstrip(b"\n")))
    assert_one_error(serac.fails("scan", "db.t"), path.name)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"id": [4], "nmae": ["x"]}, ["nmae"]),
        ({"name": ["x"]}, ["id"]),
        ({"id": [[4]], "name": ["x"]}, ["id", "long"]),
        ({"id": ["four"], "name": ["x"]}, ["id", "four"]),
        ({"id": [4.5], "name": ["x"]}, ["id", "4.5"]),
        ({"id": [*range(30_000), None], "name": ["x"] * 30_001}, ["id", "null"]),
    ],
    ids=["unknown column", "missing required column", "wrong type", "no number", "lost digits", "late null"],
)
def test_rows_that_do_not_fit_name_their_column(serac, table, columns, words):
    rows = pa.table(columns)
    assert_one_error(serac.fails("load", table, serac.parquet("rows.parquet", rows)), "rows.parquet", *words)
    assert_one_error(serac.fails("load", table, "--overwrite", stdin=to_ipc(rows)), *words)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--where", "nmae = 'a'"], "nmae"),
        (["--where", "id = 'a'"], "id"),
        (["--where", ""], "--where"),
        (["--select", "id,nmae"], "nmae"),
        (["--as-of", "12345"], "12345"),
        (["--as-of", "no_such_tag"], "no_such_tag"),
    ],
)
def test_scan_names_what_it_cannot_find(serac, table, options, word):
    assert_one_error(serac.fails("scan", table, *options), word)


def test_scan_of_a_missing_table_creates_nothing(serac):
    assert_one_error(serac.fails("scan", "db.absent"), "db.absent")
    assert not serac.warehouse.exists()


@pytest.mark.parametrize("stream", [b"", b"PAR1\x15\x04", to_ipc(MANY)[:100], to_ipc(MANY)[:-1000]], ids=len)
def test_broken_arrow_stream_loads_nothing(serac, table, stream):
    assert_one_error(serac.fails("load", table, stdin=stream), "standard input")


@pytest.mark.parametrize(
    ("name", "limit", "rows"),
    [(".parquet", 100_000, MANY), (".metadata.json", 50_000, ROWS), ("catalog.db", 2_000, ROWS)],
)
def test_full_disk_leaves_the_table_as_it_was(serac, table, name, limit, rows):
    """A limit on the size of files fails a write midway, as a full disk does, and needs no privileges."""

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    result = serac.run("load", table, stdin=to_ipc(rows), status=1, preexec_fn=limit_files)
    assert_one_error(result.stderr, str(serac.warehouse), name)


@pytest.mark.parametrize("name", ["table", "csv", "json", "jsonl", "parquet", "arrow"])
def test_full_disk_under_the_output_is_an_error(serac, table, name):
    with open("/dev/full", "wb") as full:
        result = serac.run("scan", table, "--format", name, status=1, stdout=full)
    assert_one_error(result.stderr, "No space left")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_load_commits_nothing(serac, table, number):
    with serac.start("load", table) as process:
        # More than a pipe holds, so serac is reading by the time this returns. The end of the stream never comes.
        process.stdin.write(to_ipc(pa.concat_tables([MANY] * 8))[:-8])
        process.stdin.flush()
        process.send_signal(number)
        _, message = process.communicate()
    assert process.returncode == 1
    assert_one_error(message.decode(), "cancel")
