"""Input past each stated limit. The tests check the refusals, and the benchmarks time them.

A case writes what it needs beside a warehouse that has the table db.t, and gives the command to run there.
"""

import resource
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from support.command import Result, Serac

DEEP = 100_000
MEMORY_CAP = 1 << 30


@dataclass
class Refusal:
    arguments: list[object]
    words: list[str]  # of the message
    stdin: str = ""
    status: int = 1

    def run(self, serac: Serac) -> Result:
        cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        return serac.run(*self.arguments, stdin=self.stdin, status=self.status, preexec_fn=cap)


def _statement(words: str, text: str) -> Callable[[Serac], Refusal]:
    return lambda _: Refusal([], [words], text)


def _many(pattern: str, count: int) -> str:
    return ", ".join(pattern.format(number) for number in range(1, count + 1))


def _file(command: list[str], name: str, content: bytes, words: str, serac: Serac) -> Refusal:
    (serac.folder / name).write_bytes(content)
    return Refusal([*command, name], [name, words])


def _file_of_3_gigabytes(command: list[str], name: str, end: bytes, serac: Serac) -> Refusal:
    with open(serac.folder / name, "wb") as sparse:
        sparse.write(b"PAR1")
        sparse.seek((3 << 30) + 100)
        sparse.write(end)
    return Refusal([*command, name], [name, "limit"])


def _page(header: bytes, serac: Serac) -> Refusal:
    """`header` starts a page's header in Thrift's compact protocol: its kind, then its size or a field of bytes."""
    rows = pa.table({"text": [b"x" * (70 << 20)]})
    path = serac.parquet("huge.parquet", rows, compression="none", use_dictionary=False, write_statistics=False)
    with open(path, "r+b") as file:
        file.seek(len("PAR1"))
        file.write(header)
    return Refusal([*LOAD, path], [path.name, "page"])


def _views(serac: Serac) -> Refusal:
    views = "".join(f"CREATE VIEW v{level + 1} AS SELECT * FROM v{level};" for level in range(64))
    serac.sql(f"CREATE VIEW v0 AS SELECT 1 AS id; {views}")
    return Refusal(["sql", "SELECT * FROM v64"], ["64 levels"])


LOAD = ["load", "db.new"]
AVRO_SCHEMA = b'{"type":"record","name":"r","fields":[{"name":"a","type":"int"}]}'
AVRO_HEADER = b"Obj\1\2\x16avro.schema" + bytes([len(AVRO_SCHEMA) * 2 & 127 | 128, 1]) + AVRO_SCHEMA + b"\0" + b"s" * 16
HUGE_AVRO = AVRO_HEADER + b"\2\x80\xa0\xb7\x87\xe9\x05" + b"\0" * 100

CASES: dict[str, Callable[[Serac], Refusal]] = {
    "deep DELETE": _statement("nest", f"DELETE FROM db.t WHERE {'(' * DEEP}id = 1{')' * DEEP}"),
    "deep SELECT": _statement("nest", f"SELECT * FROM db.t WHERE {'NOT (' * DEEP}id = 1{')' * DEEP}"),
    "deep type": _statement("nest", f"CREATE TABLE deep (a {'ARRAY<' * DEEP}INT{'>' * DEEP})"),
    "deep literal": _statement("nest", f"INSERT INTO db.t VALUES ({'array(' * DEEP}1{')' * DEEP})"),
    # Linux allows one argument 128 KiB.
    "deep filter": lambda _: Refusal(["scan", "db.t", "--where", f"{'(' * 50_000}id = 1{')' * 50_000}"], ["nest"]),
    "deep metadata": partial(_file, ["scan"], "deep.metadata.json", b'{"schema":' * DEEP, "depth"),
    "39 digits": _statement("38", "CREATE TABLE wide (a DECIMAL(39, 0))"),
    "257 levels of a type": _statement("256 levels", f"CREATE TABLE deep (a {'ARRAY<' * 257}INT{'>' * 257})"),
    "1,001 brackets": _statement("1000 levels", f"SELECT {'(' * 1001}1{')' * 1001}"),
    "65 levels of views": _views,
    "1,001 partition fields": _statement(
        "spec has more than 1000", f"CREATE TABLE wide ({_many('c{} INT', 1001)}) PARTITIONED BY ({_many('c{}', 1001)})"
    ),
    "1,001 sort fields": _statement(
        "order has more than 1000", f"ALTER TABLE db.t WRITE ORDERED BY {_many('truncate({}, id)', 1001)}"
    ),
    "25,001 properties": _statement(
        "25000 properties", "ALTER TABLE db.t SET TBLPROPERTIES (" + _many("'k{}' = ''", 25_001) + ")"
    ),
    "25,000 more properties": _statement(
        "25000 properties", "ALTER TABLE db.t SET TBLPROPERTIES (" + _many("'k{}' = ''", 25_000) + ")"
    ),
    "1,025 threads": lambda _: Refusal(["scan", "db.t", "--threads", 1025], ["1024"], status=2),
    "100,002 CSV columns": partial(_file, LOAD, "wide.csv", (b"a," * 100_001 + b"a\n") * 2, "100000 columns"),
    "record of 65 MiB": lambda _: Refusal(["ingest", "db.t"], [str(64 << 20)], '{"id": "' + "1" * (65 << 20) + '"}'),
    "Avro block of 100 GB": partial(_file, LOAD, "huge.avro", HUGE_AVRO, "100000000000"),
    "metadata of 3 GB": partial(_file_of_3_gigabytes, ["scan"], "huge.metadata.json", b"}"),
    "footer of 3 GB": partial(_file_of_3_gigabytes, LOAD, "huge.parquet", (3 << 30).to_bytes(4, "little") + b"PAR1"),
    "page of 100 GB": partial(_page, b"\x15\x00\x15\x80\xa0\xb7\x87\xe9\x05"),
    "page header of 66 MiB": partial(_page, b"\x15\x00\xf8\x80\x80\x80\x21"),
}


def prepare(name: str, serac: Serac) -> Refusal:
    serac.load("db.t", pa.table({"id": [1]}))
    return CASES[name](serac)
