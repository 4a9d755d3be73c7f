"""A data file that is damaged or gone gives one error that names it."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from table.read.tables import append_file, create_table, with_ids, write_file

pytestmark = pytest.mark.sanitize


@pytest.fixture
def data_file(pyiceberg, tmp_path):
    rows = pa.table({"id": range(2000), "name": [f"name {row}" for row in range(2000)]})
    table = create_table(pyiceberg, rows.schema)
    path = write_file(tmp_path, with_ids(table, rows), write_page_checksum=True, compression="none")
    append_file(table, path)
    return path


def flip_a_bit_of_a_name(data):
    at = data.index(b"name 1234")
    return data[:at] + b"N" + data[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "only 0 bytes"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1", "more than the file has"),
        (lambda data: data[:-60] + b"\xff" * 52 + data[-8:], "footer is corrupt"),
        (lambda data: data[:4] + data[20_000:], "outside the file"),
        (lambda data: data[:4] + b"\xff" * 20 + data[24:], "column id: the page header at offset 4"),
        (lambda data: data[:-4] + b"PARE", "encrypted"),
        (flip_a_bit_of_a_name, "column name: the page at offset"),
    ],
)
def test_damage_is_named(serac, data_file, damage, words):
    data_file.write_bytes(damage(data_file.read_bytes()))
    message = serac.fails("scan", "db.t")
    assert str(data_file) in message and words in message
    assert message.count("\n") == 1


def test_a_missing_file_is_named(serac, data_file):
    data_file.unlink()
    assert str(data_file) in serac.fails("scan", "db.t")


def test_a_string_that_is_not_utf8_is_refused(serac):
    path = serac.parquet("latin.parquet", pa.table({"city": ["Köln"]}), compression="none", write_statistics=False)
    path.write_bytes(path.read_bytes().replace("ö".encode(), b"\xf6o"))
    assert "column city: a string is not valid UTF-8" in serac.fails("load", "db.t", path)


def test_a_footer_longer_than_the_first_read_is_read_whole(serac):
    rows = pa.table({f"c{i}": [i] for i in range(2000)})
    path = serac.parquet("wide.parquet", rows)
    assert pq.read_metadata(path).serialized_size > 100_000
    serac.load("db.t", path)
    assert serac.scan("db.t").to_pylist() == rows.to_pylist()
