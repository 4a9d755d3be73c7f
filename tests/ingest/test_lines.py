"""`serac ingest` of JSON lines on stdin."""

import datetime
import json
import random
import signal
from decimal import Decimal

import pytest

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


BAD_RECORDS = {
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
    serac.sql("CREATE TABLE t (id INT NOT NULL, seen TIMESTAMP)")
    for record, reason in BAD_RECORDS.items():
        message = serac.fails("ingest", "t", stdin=f'{{"id": 1}}\n\n{record}\n{{"id": 3}}\n')
        assert "line 3: " in message and reason in message
    assert serac.scan("t")["id"].to_pylist() == [1] * len(BAD_RECORDS)


def test_bad_records_go_to_the_dead_letter_table_with_their_reasons(serac):
    serac.sql("CREATE TABLE t (id INT NOT NULL, seen TIMESTAMP)")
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


def test_it_compacts_as_it_goes(serac):
    serac.sql("CREATE TABLE t (id LONG)")
    with serac.start("ingest", "t", "--interval", "1ms") as process:
        for number in range(50):
            process.stdin.write(lines({"id": number}).encode())
            process.stdin.flush()
            assert b"Committed 1 record" in process.stderr.readline()
    assert sorted(serac.scan("t")["id"].to_pylist()) == list(range(50))
    assert len(serac.plan("t")) <= 5


def test_a_signal_commits_what_was_read(serac):
    serac.sql("CREATE TABLE t (id LONG)")
    with serac.start("ingest", "t", "--interval", "1h") as process:
        # The pipe takes this much only once the record before it has been read.
        process.stdin.write(b'{"id": 1}\n' + b"\n" * 3_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    assert tuples(serac.scan("t")) == [(1,)]
