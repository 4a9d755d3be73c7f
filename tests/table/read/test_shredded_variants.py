"""Every shredded variant of the corpus reads as the variant that it holds."""

import json

import pyarrow as pa
import pytest

from table.read.variants import decode_variant, split_variant

pytestmark = pytest.mark.sanitize


def test_every_shredded_variant_is_put_together(serac, corpus):
    folder = corpus / "parquet" / "shredded_variant"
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
