"""Files that other implementations wrote. They are kept beside the checkout, in ../shared/corpus."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from support.tools import CHECKOUT

CORPUS = CHECKOUT.parent / "shared" / "corpus"
assert CORPUS.is_dir(), f"the corpus is missing from {CORPUS}"


@dataclass(frozen=True)
class CorpusTable:
    name: str
    metadata: Path
    location: str
    features: frozenset[str]
    row_count: int
    expected: Path | None

    @property
    def arguments(self) -> list[str]:
        """What names the table to a command. It always relocates: the recorded location may name a host."""
        return [str(self.metadata), "--relocate", f"{self.location}={CORPUS / 'tables' / self.name}"]

    def expected_rows(self) -> Any:
        return pq.read_table(self.expected)


def corpus_tables() -> list[CorpusTable]:
    folder = CORPUS / "tables"
    return [
        CorpusTable(
            name=entry["name"],
            metadata=folder / entry["metadata"],
            location=entry["location"],
            features=frozenset(entry["features"]),
            row_count=entry["rows"],
            expected=folder / entry["expected"] if entry.get("expected") else None,
        )
        for entry in json.loads((folder / "index.json").read_text())
    ]
