"""Reads and rewrites a table's manifests with fastavro, to look at what serac wrote and to mimic other writers."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fastavro

from support.command import Serac, local_path


@dataclass
class AvroFile:
    path: Path
    schema: Any
    metadata: dict[str, str]
    records: list[Any]

    @classmethod
    def read(cls, location: str) -> "AvroFile":
        with open(local_path(location), "rb") as file:
            reader = fastavro.reader(file)
            metadata = {key: text for key, text in reader.metadata.items() if not key.startswith("avro.")}
            return cls(local_path(location), json.loads(reader.metadata["avro.schema"]), metadata, list(reader))

    def write(self, **options: Any) -> int:
        """Gives the new size."""
        with open(self.path, "wb") as file:
            fastavro.writer(file, self.schema, self.records, metadata=dict(self.metadata), **options)
        return self.path.stat().st_size

    def field(self, *names: str) -> Any:
        """The JSON of a field, through records."""
        found = {"type": self.schema}
        for name in names:
            found = next(field for field in found["type"]["fields"] if field["name"] == name)
        return found


def manifest_list(serac: Serac, table: str) -> AvroFile:
    metadata = serac.metadata(table)
    current = next(one for one in metadata["snapshots"] if one["snapshot-id"] == metadata["current-snapshot-id"])
    return AvroFile.read(current["manifest-list"])


def manifests(serac: Serac, table: str) -> list[AvroFile]:
    return [AvroFile.read(listed["manifest_path"]) for listed in manifest_list(serac, table).records]


def edit_manifests(serac: Serac, table: str, edit: Callable[[AvroFile], object], **options: Any) -> None:
    """Changes each manifest of the current snapshot in place, and records its new length in that snapshot's list."""
    listing = manifest_list(serac, table)
    for listed in listing.records:
        manifest = AvroFile.read(listed["manifest_path"])
        edit(manifest)
        listed["manifest_length"] = manifest.write(**options)
    listing.write(**options)
