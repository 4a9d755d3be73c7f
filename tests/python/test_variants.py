"""A variant's cells in pyarrow."""

import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import serac

JSON = '{"a":[1,"é"],"b":12345678901234567890123.5}'


@pytest.fixture
def result(catalog):
    catalog.sql("SET dialect = 'spark'")
    items = "v, array(named_struct('in', v)) AS nested, map('k', v) AS entries"
    return catalog.sql(
        f"SELECT {items} FROM (SELECT parse_json(j) AS v FROM VALUES (1, '{JSON}'), (2, NULL) t(n, j) ORDER BY n)"
    )


def test_cells_print_as_json_and_equal_their_bytes(result):
    rows = result.to_arrow().to_pylist()
    assert rows == pa.table(result).to_pylist()
    for cell in (rows[0]["v"], rows[0]["nested"][0]["in"], rows[0]["entries"][0][1]):
        assert str(cell) == JSON
        assert cell.to_python()["a"] == [1, "é"]
    assert rows[1]["v"] is None


def test_the_table_can_be_loaded_pickled_and_written_to_parquet(catalog, result, tmp_path):
    table = result.to_arrow()
    catalog.load("db.t", table, properties={"format-version": "3"})
    assert catalog.sql("SELECT to_json(nested[0].in) FROM db.t WHERE v IS NOT NULL").to_arrow()[0].to_pylist() == [JSON]
    assert pickle.loads(pickle.dumps(table)) == table
    pq.write_table(table, tmp_path / "t.parquet")
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == table.to_pylist()


def test_malformed_bytes_raise():
    with pytest.raises(serac.exceptions.CorruptError):
        serac.Variant(b"\x01\x00\x00", b"\x02").to_json()
