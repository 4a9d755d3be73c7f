"""`serac ingest` of JSON lines on stdin."""

import datetime
import functools
import json
import random
import signal
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import local_path
from support.peers import duckdb_connection
from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_missing_table_takes_its_columns_from_the_first_records(serac, pyiceberg):
    text = '\ufeff{"id": 1, "price": 2, "tags": [], "note": null}\r\n\r\n'
    text += lines({"ID": 2, "price": 2.5, "tags": ["a"], "note": 'é\n"🧊', "box": {"size": 3}})
    assert "Committed 2 records" in serac.run("ingest", "db.t", stdin=text).stderr
    expected = [(1, 2.0, [], None, None), (2, 2.5, ["a"], 'é\n"🧊', {"size": 3})]
    assert tuples(pyiceberg.load_table("db.t").scan().to_arrow()) == expected


def test_values_take_the_types_of_their_columns_exactly(serac):
    serac.sql(
        "CREATE TABLE t (price DECIMAL(30, 2), day DATE, seen TIMESTAMPTZ, raw BINARY, sizes MAP<INT, FLOAT>, body STRING)"
    )
    text = """{"price": 123456789012345678901234.56, "day": "2024-02-29", "seen": "2024-01-01T01:00:00+01:00"}
        {"price": "0.10", "day": 1, "seen": 1500, "raw": "AP8=", "sizes": {"7": 0.5}, "body": {"a": [1, 2]}}"""
    serac.run("ingest", "t", "--epoch-unit", "ms", stdin=text)
    epoch = datetime.datetime.fromtimestamp
    assert tuples(serac.scan("t")) == [
        (
            Decimal("123456789012345678901234.56"),
            datetime.date(2024, 2, 29),
            epoch(1704067200, datetime.UTC),
            *[None] * 3,
        ),
        (Decimal("0.10"), datetime.date(1970, 1, 2), epoch(1.5, datetime.UTC), b"\0\xff", [(7, 0.5)], '{"a": [1, 2]}'),
    ]


def test_random_numbers_are_read_as_python_reads_them(serac):
    pick = random.Random(1)
    texts = [f"{pick.uniform(-1e6, 1e6):.{pick.randrange(14)}{pick.choice('fe')}}" for _ in range(5000)] + [
        "-0.0",
        "NaN",
    ]
    serac.run("ingest", "t", stdin="".join(f'{{"x": {text}}}\n' for text in texts))
    assert_same_rows(serac.scan("t"), [(float(text),) for text in texts], ordered=True)


def random_json(pick, depth=0):
    text = "".join(pick.choices('ab \\"/\n\x7fé🧊', k=pick.randrange(20)))
    whole = pick.randrange(-(10 ** pick.randrange(1, 25)), 10 ** pick.randrange(1, 25))
    scalars = [
        None,
        True,
        False,
        text,
        whole,
        round(pick.uniform(-1e9, 1e9), pick.randrange(1, 9)),
        pick.uniform(1e20, 1e30),
    ]
    if depth == 3 or pick.random() < 0.5:
        return pick.choice(scalars)
    items = [random_json(pick, depth + 1) for _ in range(pick.randrange(5))]
    return pick.choice([items, {f"{text}{n}": item for n, item in enumerate(reversed(items))}])


def test_a_variant_column_holds_any_json_however_it_is_spaced_and_escaped(serac):
    serac.sql("CREATE TABLE db.t (id LONG, v VARIANT) TBLPROPERTIES ('format-version' = '3')")
    pick = random.Random(3)
    values = [random_json(pick) for _ in range(2000)] + [{f"key {n}": n for n in range(300)}]
    text = ""
    for n, item in enumerate(values):
        separators = pick.choice([(",", ":"), (", ", ": "), ("\t,  ", " \r:")])
        text += json.dumps({"id": n, "v": item}, separators=separators, ensure_ascii=n % 2 == 0) + "\n"
    serac.run("ingest", "db.t", stdin=text)
    scanned = serac.run("scan", "db.t", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["v"] for line in scanned] == values
    query = f"SELECT v::JSON FROM iceberg_scan('{serac.metadata_location('db.t')}') WHERE v IS NOT NULL ORDER BY id"
    by_duckdb = [json.loads(row[0]) for row in duckdb_connection().execute(query).fetchall()]
    assert by_duckdb == [item for item in values if item is not None]
    assert "the key a is given twice" in serac.fails("ingest", "db.t", stdin='{"v": {"a": 1, "b": 2, "a": 3}}')


BAD_RECORDS = {
    '{"id": 2,}': "invalid JSON at byte 10",
    '{"id": 2.}': "invalid JSON at byte 10",
    '{"id": 2e+}': "invalid JSON at byte 11",
    '{"id": -}': "invalid JSON at byte 8",
    '{"id" 2}': "invalid JSON at byte 7",
    '{"id\t": 2}': "invalid JSON at byte 5",
    '{"id\\': "invalid JSON at byte 6",
    '{"id": 2}\0': "invalid JSON at byte 10",
    '{"id": 2': "invalid JSON at byte 9",
    '{"id": 2} x': "invalid JSON at byte 11",
    "[2]": "must be a JSON object",
    '{"id": 2147483648}': "column id: 2147483648 does not fit in int",
    '{"id": "two"}': "column id: 'two' is not a valid int",
    '{"id": null}': "column id is required",
    '{"id": 2, "Id": 3}': "column id is given twice",
    '{"id": 2, "seen": 1700000000}': "--epoch-unit",
    '{"id": 2, "extra": 1}': "column extra is not in the table",
    '{"op": "d", "before": {"id": 1}}': "needs --key",
    "[" * 100_000: "nested deeper than the limit",
}


def test_a_bad_record_stops_the_ingest_at_its_line_after_committing_those_before(serac):
    serac.sql("CREATE TABLE t (id INT NOT NULL, seen TIMESTAMP_NTZ)")
    for record, reason in BAD_RECORDS.items():
        message = serac.fails("ingest", "t", stdin=f'{{"id": 1}}\n\n{record}\n{{"id": 3}}\n')
        assert "line 3: " in message and reason in message
    assert serac.scan("t")["id"].to_pylist() == [1] * len(BAD_RECORDS)


def test_bad_records_go_to_the_dead_letter_table_with_their_reasons(serac):
    serac.sql("CREATE TABLE t (id INT NOT NULL, seen TIMESTAMP_NTZ)")
    text = "\n".join([*BAD_RECORDS, '{"id": 1}']).encode() + b"\n\xff"
    serac.run("ingest", "t", "--dead-letter", "db.rejects", stdin=text)
    assert tuples(serac.scan("t")) == [(1, None)]
    *rejects, last = serac.scan("db.rejects").to_pylist()
    assert [(row["offset"], row["record"]) for row in rejects] == list(enumerate(BAD_RECORDS, 1))
    assert all(BAD_RECORDS[row["record"]] in row["reason"] for row in rejects)
    assert (last["record"], last["record_bytes"]) == (None, b"\xff")


def test_evolve_adds_fields_at_any_depth_and_changes_no_type(serac):
    serac.sql("CREATE TABLE t (id INT, box STRUCT<a: FLOAT>)")
    serac.run("ingest", "t", "--evolve", stdin=lines({"id": 1}, {"id": 2, "box": {"a": 1, "b": "x"}, "new": [1, 1.5]}))
    rows = serac.scan("t")
    assert sorted(tuples(rows)) == [(1, None, None), (2, {"a": 1.0, "b": "x"}, [1.0, 1.5])]
    assert str(rows.schema.field("id").type) == "int32"


@pytest.mark.parametrize("version", [2, 3])
def test_change_events_agree_with_a_model_and_write_no_equality_deletes(serac, pyiceberg, version):
    serac.sql(f"CREATE TABLE db.t (id LONG, part LONG, n LONG) TBLPROPERTIES ('format-version' = '{version}')")
    pick = random.Random(version)
    model, events = {}, []
    for n in range(3000):
        key = (pick.randrange(40), pick.randrange(3))
        before, after = model.pop(key, None), {"id": pick.choice([key[0], 100 + n]), "part": key[1], "n": n}
        operation = pick.choice("ud") if before else "c"
        if operation != "d":
            model[after["id"], after["part"]] = after
        event = {"before": before, "after": None if operation == "d" else after, "op": operation}
        events.append({"schema": {}, "payload": event} if n % 2 else event)
    serac.run("ingest", "db.t", "--key", "id,part", "--commit-size", "20KB", stdin=lines(*events))
    assert_same_rows(serac.scan("db.t"), list(model.values()))
    assert_same_rows(pyiceberg.load_table("db.t").scan().to_arrow(), list(model.values()))
    assert set(serac.sql("SELECT content FROM db.t.all_files")[0].to_pylist()) == {0, 1}


def commit_each(serac, records, *options):
    with serac.start("ingest", "t", "--interval", "1ms", *options) as process:
        for record in records:
            if callable(record):
                record()
                continue
            process.stdin.write(lines(record).encode())
            process.stdin.flush()
            assert b"Committed 1 record" in process.stderr.readline()
        process.stdin.close()
        assert process.wait() == 0, process.stderr.read()


AGE = "'history.expire.max-snapshot-age-ms' = '1'"


@pytest.mark.parametrize(
    ("settings", "expires"), [("'owner' = 'me'", False), (AGE, True), (AGE + ", 'gc.enabled' = 'false'", False)]
)
def test_it_compacts_as_it_goes_and_expires_snapshots_when_the_table_says(serac, settings, expires):
    serac.sql(f"CREATE TABLE t (id LONG) TBLPROPERTIES ({settings})")
    commit_each(serac, ({"id": number} for number in range(50)))
    assert sorted(serac.scan("t")["id"].to_pylist()) == list(range(50))
    assert len(serac.plan("t")) <= 5
    snapshots, files = len(serac.sql("SELECT * FROM t.snapshots")), len(list(serac.warehouse.rglob("*.parquet")))
    assert (snapshots <= 5 and files <= 21) if expires else (snapshots, files) == (53, 53)


def test_its_merges_copy_long_row_groups_and_join_short_ones(serac):
    for _ in range(2):
        serac.load("t", pa.table({"id": [0] * 70_000}))
    commit_each(serac, ({"id": 1} for _ in range(16)))
    (location,) = serac.plan("t")["file_path"].to_pylist()
    merged = pq.ParquetFile(local_path(location))
    assert sorted(len(merged.read_row_group(group)) for group in range(merged.num_row_groups)) == [16, 70_000, 70_000]
    assert sum(merged.read()["id"].to_pylist()) == 16


def test_a_column_that_someone_adds_is_taken_after_the_next_commit(serac):
    serac.sql("CREATE TABLE t (id LONG)")
    change = functools.partial(serac.sql, "ALTER TABLE t ADD COLUMN note STRING")
    commit_each(serac, [{"id": 1}, change, {"id": 2}, {"id": 3, "note": "new"}])
    assert_same_rows(serac.scan("t"), [(1, None), (2, None), (3, "new")])


def test_a_key_column_that_moves_under_a_delete_stops_the_ingest_and_deletes_no_other_row(serac):
    serac.sql("CREATE TABLE t (id LONG, n LONG)")
    with serac.start("ingest", "t", "--interval", "1ms", "--key", "id") as process:
        process.stdin.write(lines({"id": 1, "n": 2}).encode())
        process.stdin.flush()
        assert b"Committed 1 record" in process.stderr.readline()
        serac.sql("ALTER TABLE t ALTER COLUMN n FIRST")
        _, message = process.communicate(lines({"op": "d", "before": {"id": 7, "n": 1}}).encode())
    assert b"the key column id was moved" in message
    assert tuples(serac.scan("t")) == [(2, 1)]


@pytest.mark.parametrize("threads", [1, 4])
def test_nothing_is_committed_after_a_commit_that_failed(serac, threads):
    serac.sql("CREATE TABLE t (id LONG) TBLPROPERTIES ('write.format.default' = 'orc')")
    serac.sql("ALTER TABLE t ADD COLUMN seen TIMESTAMP")
    records = [{"id": number, "seen": "1969-12-31 23:59:59.5" if number == 3000 else None} for number in range(9000)]
    message = serac.fails("ingest", "t", "--commit-size", "4KB", "--threads", threads, stdin=lines(*records))
    assert "ORC cannot store" in message
    kept = sorted(serac.scan("t")["id"].to_pylist())
    assert 2000 < len(kept) <= 3000 and kept == list(range(len(kept)))


def test_a_signal_during_a_commit_loses_and_repeats_nothing(serac):
    serac.sql("CREATE TABLE t (id LONG)")
    with serac.start("ingest", "t", "--commit-size", "64KB") as process:
        process.stdin.write(b"".join(b'{"id": %d}\n' % number for number in range(100_000)))
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    kept = sorted(serac.scan("t")["id"].to_pylist())
    assert len(kept) > 50_000 and kept == list(range(len(kept)))


def test_a_signal_commits_what_was_read(serac):
    serac.sql("CREATE TABLE t (id LONG)")
    with serac.start("ingest", "t", "--interval", "1h") as process:
        # The pipe takes this much only once the record before it has been read.
        process.stdin.write(b'{"id": 1}\n' + b"\n" * 3_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    assert tuples(serac.scan("t")) == [(1,)]
