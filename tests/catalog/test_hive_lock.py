"""The Hive Metastore's lock and commits, against a mock that speaks the Thrift binary protocol of hive_metastore.thrift."""

import io
import socketserver
import struct
import threading

import pyarrow as pa
import pytest

pytestmark = pytest.mark.sanitize

BOOL, I32, I64, STRING, STRUCT, MAP, LIST = 2, 8, 10, 11, 12, 13, 15
WIDTHS = {BOOL: 1, I32: 4, I64: 8}
LOCK_ID = struct.pack(">q", 7)


def read_fields(stream):
    fields = {}
    while kind := stream.read(1)[0]:
        number = int.from_bytes(stream.read(2))
        fields[number] = kind, read_encoded(stream, kind)
    return fields


def encode(fields):
    return b"".join(struct.pack(">bh", kind, number) + body for number, (kind, body) in fields.items()) + b"\0"


def read_encoded(stream, kind):
    """The bytes of one value."""
    if kind == STRUCT:
        return encode(read_fields(stream))
    if kind in WIDTHS:
        return stream.read(WIDTHS[kind])
    kinds = stream.read({STRING: 0, LIST: 1, MAP: 2}[kind])
    size = stream.read(4)
    count = int.from_bytes(size)
    body = b"".join(read_encoded(stream, part) for _ in range(count) for part in kinds) if kinds else stream.read(count)
    return kinds + size + body


def text(string):
    return STRING, struct.pack(">i", len(string)) + string.encode()


def fields_of(value):
    return read_fields(io.BytesIO(value[1]))


EXCEPTION = STRUCT, encode({1: text("gone")})
GRANT = STRUCT, encode({1: (I64, LOCK_ID), 2: (I32, struct.pack(">i", 1))})


class Metastore(socketserver.StreamRequestHandler):
    """It has one table. The first call of the method `server.failing` fails, each in its own way."""

    def answer(self, method, arguments):
        server = self.server
        server.calls.append(method)
        fails = method == server.failing and server.calls.count(method) == 1
        match method:
            case "get_database":
                return {0: (STRUCT, encode({}))}
            case "get_table_req":
                return {0: (STRUCT, encode({1: server.table}))} if server.table else {2: EXCEPTION}
            case "lock":
                server.agent = fields_of(arguments[1])[5]
                return None if fails else {0: GRANT}
            case "show_locks":
                locks = encode({1: (I64, bytes(8)), 13: text("rival")}) + encode({1: (I64, LOCK_ID), 13: server.agent})
                return {0: (STRUCT, encode({1: (LIST, struct.pack(">bi", STRUCT, 2) + locks)}))}
            case "heartbeat" | "check_lock" if fails or arguments[1][1] != encode({1: (I64, LOCK_ID)}):
                return {1: EXCEPTION}
            case "check_lock":
                return {0: GRANT}
            case "create_table":
                server.table = arguments[1]
                return {3: EXCEPTION} if fails else {}
            case "alter_table_with_environment_context":
                server.table = arguments[3]
        return {}

    def handle(self):
        while self.rfile.read(4):
            name = read_encoded(self.rfile, STRING)
            sequence = self.rfile.read(4)
            result = self.answer(name[4:].decode(), read_fields(self.rfile))
            if result is None:
                return
            self.wfile.write(b"\x80\x01\x00\x02" + name + sequence + encode(result))


@pytest.fixture
def metastore(serac):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Metastore) as server:
        server.calls, server.table, server.failing = [], None, None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        serac.options += ["--catalog", f"thrift://127.0.0.1:{server.server_address[1]}", "--warehouse", "lake"]
        yield server
        server.shutdown()


def changes_of_a_load(serac, metastore, failing):
    serac.sql("CREATE TABLE db.t (id bigint)")
    metastore.calls, metastore.failing = [], failing
    serac.load("db.t", pa.table({"id": [1]}))
    assert serac.scan("db.t")["id"].to_pylist() == [1]
    return " ".join(call.split("_")[0] for call in metastore.calls if not call.startswith("get_"))


def test_a_commit_whose_lock_expired_changes_nothing_and_locks_again(serac, metastore):
    assert changes_of_a_load(serac, metastore, "heartbeat") == "lock heartbeat unlock lock heartbeat alter unlock"


def test_a_lock_whose_grant_was_lost_is_found_and_used(serac, metastore):
    assert changes_of_a_load(serac, metastore, "lock") == "lock show check heartbeat alter unlock"


def test_a_table_that_was_stored_before_an_exception_keeps_its_files(serac, metastore):
    metastore.failing = "create_table"
    serac.load("db.t", pa.table({"id": [1]}))
    assert serac.scan("db.t")["id"].to_pylist() == [1]


def test_a_commit_removes_the_statistics_of_the_version_before(serac, metastore):
    serac.sql("CREATE TABLE db.t (id bigint)")
    table = fields_of(metastore.table)
    kinds, count, pairs = table[9][1][:2], int.from_bytes(table[9][1][2:6]), table[9][1][6:]
    added = b"".join(text(word)[1] for word in ("numRows", "0", "COLUMN_STATS_ACCURATE", "true", "team", "sales"))
    metastore.table = STRUCT, encode(table | {9: (MAP, kinds + struct.pack(">i", count + 3) + pairs + added)})
    serac.load("db.t", pa.table({"id": [1]}))
    assert [key for key in (b"numRows", b"COLUMN_STATS_ACCURATE", b"team") if key in metastore.table[1]] == [b"team"]
