"""Every Parquet file of the corpus loads and scans to pyarrow's rows, or is refused by name."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from read.variants import decode_variant, split_variant
from support.corpus import CORPUS
from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize

FOLDER = CORPUS / "parquet"
REFUSED = {
    "float16_nonzeros_and_nans.parquet": "float16",
    "float16_zeros_and_nans.parquet": "float16",
    "floating_orders_nan_count.parquet": "float16",
    "byte_stream_split_extended.gzip.parquet": "float16",
    "concatenated_gzip_members.parquet": "unsigned 64-bit",
    "nested_structs.rust.parquet": "unsigned 64-bit",
}
READ = sorted(
    path for path in FOLDER.rglob("*.parquet") if path.name not in REFUSED and path.parent.name != "shredded_variant"
)


@pytest.mark.parametrize("path", READ, ids=lambda path: path.name)
def test_a_file_gives_pyarrows_rows(serac, path):
    serac.load("db.t", path)
    assert_same_rows(serac.scan("db.t"), pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read())


@pytest.mark.parametrize("name", REFUSED)
def test_a_type_that_iceberg_lacks_is_refused_by_name(serac, name):
    message = serac.fails("load", "db.t", FOLDER / name)
    assert REFUSED[name] in message and name in message


def test_every_shredded_variant_is_put_together(serac):
    folder = FOLDER / "shredded_variant"
    cases = json.loads((folder / "cases.json").read_text())
    assert len(cases) > 100
    for case in cases:
        table = f"db.case{case['case_number']}"
        serac.load(table, folder / case["parquet_file"])
        rows = serac.scan(table).sort_by("id")["var"].combine_chunks()
        stored = rows.storage if isinstance(rows, pa.ExtensionArray) else rows
        actual = [row and decode_variant(row["metadata"], row["value"]) for row in stored.to_pylist()]
        names = case.get("variant_files") or [case["variant_file"]]
        expected = [name and decode_variant(*split_variant((folder / name).read_bytes())) for name in names]
        assert actual == expected, case["parquet_file"]
