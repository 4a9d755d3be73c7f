"""Gives a table the past that another writer would have left, by editing its newest files in place. Needs no JVM."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from support.avro_files import AvroFile, manifest_list
from support.command import Serac, local_path

EQUALITY_DELETES = 2


@contextmanager
def edited_metadata(serac: Serac, table: str) -> Iterator[Any]:
    metadata = serac.metadata(table)
    yield metadata
    local_path(serac.metadata_location(table)).write_text(json.dumps(metadata))


def delete_by_equality(serac: Serac, table: str, rows: Any, key_ids: list[int], id_type: str = "int") -> None:
    """Commits a pyarrow table as equality deletes under the current spec: an append whose entries are then changed."""
    serac.load(table, rows)
    with edited_metadata(serac, table) as metadata:
        metadata["snapshots"][-1]["summary"] = {"operation": "delete"}
    listing = manifest_list(serac, table)
    (listed,) = [one for one in listing.records if one["added_snapshot_id"] == metadata["current-snapshot-id"]]
    manifest = AvroFile.read(listed["manifest_path"])
    manifest.metadata["content"] = "deletes"
    manifest.field("data_file", "equality_ids")["type"][1]["items"] = id_type
    for entry in manifest.records:
        entry["data_file"] |= {"content": EQUALITY_DELETES, "equality_ids": key_ids}
    listed |= {"content": 1, "manifest_length": manifest.write()}
    listing.write()
