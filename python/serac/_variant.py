"""One value of a variant column."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from serac import _native


class Variant(Mapping[str, bytes]):
    """It prints as JSON, and is a read-only mapping of "metadata" and "value" to their bytes."""

    def __init__(self, metadata: bytes, value: bytes) -> None:
        self._parts = {"metadata": metadata, "value": value}

    def to_json(self) -> str:
        """As SQL's to_json() gives it in UTC."""
        return _native.variant_json(self["metadata"], self["value"])

    def to_python(self) -> Any:
        return json.loads(self.to_json())

    def __getitem__(self, key: str) -> bytes:
        return self._parts[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __str__(self) -> str:
        return self.to_json()

    def __repr__(self) -> str:
        return f"<serac.Variant {self}>"
