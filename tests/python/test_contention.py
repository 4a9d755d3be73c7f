"""Calls that lose a conflict are run again."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa


def test_upserts_overwrites_and_deletes_on_one_file_all_land(catalog):
    catalog.load("db.t", pa.table({"id": range(60), "turn": [0] * 60}))

    def change(first):
        table = catalog.load_table("db.t")
        for turn in range(1, 11):
            table.upsert(pa.table({"id": [first], "turn": [turn]}).to_reader(), ["id"])
            table.overwrite(pa.table({"id": [first + 1], "turn": [turn]}), f"id = {first + 1}")
            table.delete(f"id = {first + 1 + turn}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(change, [0, 20, 40]))
    rows = catalog.load_table("db.t").scan().to_arrow().sort_by("id").to_pylist()
    assert rows == [{"id": n, "turn": 10 if n % 20 < 2 else 0} for n in range(60) if not 2 <= n % 20 < 12]
