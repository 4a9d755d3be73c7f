"""Several writers on one table in one catalog."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from support.rows import assert_same_rows


def batch(number):
    return pa.table({"id": [number * 10, number * 10 + 1], "region": ["EU", f"region {number % 3}"]})


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("creator", ["serac", "PyIceberg"])
def test_serac_and_pyiceberg_take_turns_appending(serac, request, creator, version):
    if creator == "serac":
        serac.load("db.t", batch(0), "--partition-by", "region", "--property", f"format-version={version}")
    pyiceberg = request.getfixturevalue("pyiceberg")
    if creator == "PyIceberg":
        pyiceberg.create_namespace("db")
        table = pyiceberg.create_table("db.t", batch(0).schema, properties={"format-version": str(version)})
        table.update_spec().add_identity("region").commit()
        table.append(batch(0))
    for number in (1, 3, 5):
        serac.load("db.t", batch(number))
        pyiceberg.load_table("db.t").append(batch(number + 1))

    expected = pa.concat_tables(map(batch, range(7)))
    table = pyiceberg.load_table("db.t")
    assert_same_rows(table.scan().to_arrow(), expected)
    assert_same_rows(serac.scan("db.t"), expected)
    assert len(table.snapshots()) == 7
    assert table.current_snapshot().summary["total-records"] == "14"


def test_eight_processes_append_at_once_and_none_fails_or_is_lost(serac, request):
    files = [serac.parquet(f"{number}.parquet", batch(number)) for number in range(8 * 50)]

    def append_all(writer):
        for file in files[writer::8]:
            serac.load("db.t", file)

    # Not even the catalog exists yet: they race to create that too.
    with ThreadPoolExecutor(8) as writers:
        list(writers.map(append_all, range(8)))

    expected = pa.concat_tables(map(batch, range(len(files))))
    assert_same_rows(serac.scan("db.t"), expected)
    table = request.getfixturevalue("pyiceberg").load_table("db.t")
    assert len(table.snapshots()) == len(files)
    assert_same_rows(table.scan().to_arrow(), expected)
