"""The Hive Metastore's lock, against a mock that speaks the Thrift binary protocol of hive_metastore.thrift."""

import socketserver
import struct
import threading

import pyarrow as pa
import pytest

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


EXCEPTION = STRUCT, encode({1: (STRING, b"\0\0\0\4gone")})


class Metastore(socketserver.StreamRequestHandler):
    """It has one table. The first heartbeat finds that its lock has expired."""

    def answer(self, method, arguments):
        server = self.server
        server.calls.append(method)
        match method:
            case "get_database":
                return {0: (STRUCT, encode({}))}
            case "get_table_req":
                return {0: (STRUCT, encode({1: server.table}))} if server.table else {2: EXCEPTION}
            case "lock":
                return {0: (STRUCT, encode({1: (I64, LOCK_ID), 2: (I32, struct.pack(">i", 1))}))}
            case "heartbeat" if server.calls.count(method) == 1 or arguments[1][1] != encode({1: (I64, LOCK_ID)}):
                return {1: EXCEPTION}
            case "create_table":
                server.table = arguments[1]
            case "alter_table_with_environment_context":
                server.table = arguments[3]
        return {}

    def handle(self):
        while self.rfile.read(4):
            name = read_encoded(self.rfile, STRING)
            sequence = self.rfile.read(4)
            result = self.answer(name[4:].decode(), read_fields(self.rfile))
            self.wfile.write(b"\x80\x01\x00\x02" + name + sequence + encode(result))


@pytest.mark.sanitize
def test_a_commit_whose_lock_expired_changes_nothing_and_locks_again(serac):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Metastore) as server:
        server.calls, server.table = [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            serac.options += ["--catalog", f"thrift://127.0.0.1:{server.server_address[1]}", "--warehouse", "lake"]
            serac.sql("CREATE TABLE db.t (id bigint)")
            server.calls.clear()
            serac.load("db.t", pa.table({"id": [1]}))
            assert serac.scan("db.t")["id"].to_pylist() == [1]
        finally:
            server.shutdown()
    changes = [call.split("_")[0] for call in server.calls if not call.startswith("get_")]
    assert changes == ["lock", "heartbeat", "unlock", "lock", "heartbeat", "alter", "unlock"]
