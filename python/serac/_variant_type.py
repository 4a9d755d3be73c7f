"""The pyarrow type that makes a variant's cells serac.Variant. This module needs pyarrow.

The type cannot have Arrow's own name, arrow.parquet.variant: pyarrow's Parquet writer takes any type of that name for
its C++ class, and crashes on one that is defined in Python.
"""

from typing import Any

from serac._rows import optional
from serac._variant import Variant

pa = optional("pyarrow")


class VariantScalar(pa.ExtensionScalar):  # type: ignore[name-defined, misc]
    def as_py(self, **_: object) -> Variant | None:
        parts = self.value.as_py() if self.is_valid else None
        return parts and Variant(**parts)


class VariantType(pa.ExtensionType):  # type: ignore[name-defined, misc]
    def __init__(self, storage: Any) -> None:
        super().__init__(storage, "serac.variant")

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: Any, _: bytes) -> "VariantType":
        return cls(storage)

    def __arrow_ext_scalar_class__(self) -> type:
        return VariantScalar


def _typed(field: Any) -> Any:
    kind, metadata = field.type, field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"arrow.parquet.variant":
        others = {key: text for key, text in metadata.items() if not key.startswith(b"ARROW:extension:")}
        return field.with_type(VariantType(kind)).with_metadata(others)
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_typed, kind)))
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(kind.key_field, _typed(kind.item_field)))
    return field.with_type(pa.list_(_typed(kind.value_field))) if pa.types.is_list(kind) else field


def _as_type(array: Any, kind: Any) -> Any:
    """A cast would refuse the nulls that the parts of a null variant have."""
    if isinstance(kind, VariantType):
        return pa.ExtensionArray.from_storage(kind, array)
    if kind == array.type:
        return array
    if pa.types.is_struct(kind):
        children = [_as_type(array.field(i), field.type) for i, field in enumerate(kind)]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=array.is_null())
    items = _as_type(array.values, kind.field(0).type)
    return pa.Array.from_buffers(kind, len(array), array.buffers()[:2], offset=array.offset, children=[items])


def with_variants(table: Any) -> Any:
    """Gives each variant, at any depth, that type. No values are copied."""
    schema = pa.schema(map(_typed, table.schema), table.schema.metadata)
    columns = [
        pa.chunked_array([_as_type(chunk, kind) for chunk in column.chunks], kind)
        for column, kind in zip(table.columns, schema.types)
    ]
    return pa.table(columns, schema)
