"""Sizes that users really bring work, and input past a stated limit is refused within a small memory cap."""

import json
import resource

import pyarrow as pa
import pytest

from support.command import local_path
from support.rows import tuples

DEEP = 100_000


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def refusal(serac, *arguments, stdin=""):
    return serac.run(*arguments, stdin=stdin, status=1, preexec_fn=cap_memory).stderr


def test_an_in_list_of_100000_values_works(serac):
    serac.load("db.t", pa.table({"id": range(0, 300_000, 3)}))
    values = ",".join(map(str, range(100_000)))
    script = f"SELECT count(*) FROM db.t WHERE id IN ({values}); DELETE FROM db.t WHERE id IN ({values});"
    assert "33334" in serac.run(stdin=script).stdout
    assert len(serac.scan("db.t")) == 66_666


def test_10000_columns_work(serac):
    rows = pa.table({f"c{number}": [number, None] for number in range(10_000)})
    serac.load("db.t", serac.parquet("wide.parquet", rows))
    serac.sql("ALTER TABLE db.t RENAME COLUMN c9999 TO last")
    assert serac.scan("db.t").columns == rows.columns
    assert tuples(serac.sql("SELECT last FROM db.t WHERE c5000 = 5000")) == [(9999,)]


def test_100000_snapshots_work(serac):
    serac.load("db.t", pa.table({"id": [1]}))
    metadata = serac.metadata("db.t")
    (first,) = metadata["snapshots"]
    for number in range(2, 100_001):
        parent = metadata["snapshots"][-1]["snapshot-id"]
        later = {"snapshot-id": number, "parent-snapshot-id": parent, "sequence-number": number}
        metadata["snapshots"].append(first | later)
        metadata["snapshot-log"].append({"snapshot-id": number, "timestamp-ms": first["timestamp-ms"]})
    metadata["current-snapshot-id"] = metadata["last-sequence-number"] = metadata["refs"]["main"]["snapshot-id"] = (
        100_000
    )
    local_path(serac.metadata_location("db.t")).write_text(json.dumps(metadata))

    serac.sql("INSERT INTO db.t VALUES (2); CALL system.expire_snapshots('db.t', TIMESTAMP '2200-01-01 00:00:00', 2)")
    assert len(serac.metadata("db.t")["snapshots"]) == 2
    assert sorted(tuples(serac.scan("db.t"))) == [(1,), (2,)]


@pytest.mark.parametrize(
    "statement",
    [
        f"DELETE FROM db.t WHERE {'(' * DEEP}id = 1{')' * DEEP}",
        f"SELECT * FROM db.t WHERE {'NOT (' * DEEP}id = 1{')' * DEEP}",
        f"CREATE TABLE deep (a {'ARRAY<' * DEEP}INT{'>' * DEEP})",
        f"INSERT INTO db.t VALUES ({'array(' * DEEP}1{')' * DEEP})",
    ],
    ids=["delete", "select", "type", "literal"],
)
def test_sql_nested_100000_deep_is_refused(serac, statement):
    serac.load("db.t", pa.table({"id": [1]}))
    message = refusal(serac, stdin=statement)
    assert "nest" in message and len(message) < 3000


def test_a_filter_and_a_metadata_file_nested_too_deep_are_refused(serac):
    serac.load("db.t", pa.table({"id": [1]}))
    where = f"{'(' * 50_000}id = 1{')' * 50_000}"
    assert "nest" in serac.run("scan", "db.t", "--where", where, status=None, preexec_fn=cap_memory).stderr
    (serac.folder / "deep.metadata.json").write_text('{"schema":' * DEEP)
    assert "deep.metadata.json" in refusal(serac, "scan", "deep.metadata.json")


def test_an_avro_block_that_claims_100_gigabytes_is_refused(serac):
    schema = b'{"type":"record","name":"r","fields":[{"name":"a","type":"int"}]}'
    header = b"Obj\1\2\x16avro.schema" + bytes([len(schema) * 2 & 127 | 128, 1]) + schema + b"\0" + b"s" * 16
    (serac.folder / "huge.avro").write_bytes(header + b"\2\x80\xa0\xb7\x87\xe9\x05" + b"\0" * 100)
    message = refusal(serac, "load", "db.t", "huge.avro")
    assert "huge.avro" in message and "100000000000" in message


def many(pattern, count):
    return ", ".join(pattern.format(number) for number in range(1, count + 1))


PAST_A_LIMIT = {
    "38": "CREATE TABLE wide (a DECIMAL(39, 0))",
    "256 levels": f"CREATE TABLE deep (a {'ARRAY<' * 257}INT{'>' * 257})",
    "1000 levels": f"SELECT {'(' * 1001}1{')' * 1001}",
    "spec has more than 1000": f"CREATE TABLE wide ({many('c{} INT', 1001)}) PARTITIONED BY ({many('c{}', 1001)})",
    "order has more than 1000": f"ALTER TABLE db.t WRITE ORDERED BY {many('truncate({}, id)', 1001)}",
    "25000 properties": "ALTER TABLE db.t SET TBLPROPERTIES (" + many("'k{}' = ''", 25_001) + ")",
}


@pytest.mark.parametrize("words", PAST_A_LIMIT)
def test_a_statement_just_past_a_limit_is_refused_and_changes_nothing(serac, words):
    serac.load("db.t", pa.table({"id": [1]}))
    before = serac.files()
    assert words in refusal(serac, stdin=PAST_A_LIMIT[words])
    assert serac.files() == before


def test_views_over_views_end_at_64_levels(serac):
    views = "".join(f"CREATE VIEW v{level + 1} AS SELECT * FROM v{level};" for level in range(66))
    message = serac.fails("sql", f"CREATE VIEW v0 AS SELECT 1 AS id; {views} SELECT * FROM v66")
    assert "64 levels" in message
    assert tuples(serac.sql("SELECT * FROM v60")) == [(1,)]


def test_too_many_threads_columns_of_text_and_bytes_of_a_record_are_refused(serac):
    serac.load("db.t", pa.table({"id": [1]}))
    assert "1024" in serac.run("scan", "db.t", "--threads", 1025, status=None).stderr
    (serac.folder / "wide.csv").write_text(("a," * 100_001 + "a\n") * 2)
    assert "100000 columns" in serac.fails("load", "db.wide", "wide.csv")
    assert str(64 << 20) in refusal(serac, "ingest", "db.t", stdin='{"id": "' + "1" * (65 << 20) + '"}')
    assert tuples(serac.scan("db.t")) == [(1,)]


@pytest.mark.parametrize(
    ("command", "name", "end"),
    [
        (["scan"], "huge.metadata.json", b"}"),
        (["load", "db.t"], "huge.parquet", (3 << 30).to_bytes(4, "little") + b"PAR1"),
    ],
    ids=["metadata", "footer"],
)
def test_a_metadata_file_or_a_footer_of_3_gigabytes_is_refused(serac, command, name, end):
    with open(serac.folder / name, "wb") as sparse:
        sparse.write(b"PAR1")
        sparse.seek((3 << 30) + 100)
        sparse.write(end)
    message = refusal(serac, *command, name)
    assert name in message and "limit" in message


# The start of a page's header in Thrift's compact protocol: its kind, and then its size or a field of unknown bytes.
@pytest.mark.parametrize(
    "header",
    [b"\x15\x00\x15\x80\xa0\xb7\x87\xe9\x05", b"\x15\x00\xf8\x80\x80\x80\x21"],
    ids=["page of 100 GB", "header of 66 MiB"],
)
def test_a_parquet_page_that_claims_too_much_is_refused(serac, header):
    rows = pa.table({"text": [b"x" * (70 << 20)]})
    path = serac.parquet("huge.parquet", rows, compression="none", use_dictionary=False, write_statistics=False)
    with open(path, "r+b") as file:
        file.seek(len("PAR1"))
        file.write(header)
    message = refusal(serac, "load", "db.t", path)
    assert path.name in message and "page" in message
