"""Changes to a table's schema and partitioning, gathered and then committed as one."""

from collections.abc import Callable
from typing import TypeVar

from serac._arguments import Identifier, literal, quoted

_Self = TypeVar("_Self", bound="_Update")


class _Update:
    """Commits at the end of a `with` block that raised nothing, or at commit()."""

    def __init__(self, alter: Callable[[list[str]], None]) -> None:
        self._alter = alter
        self._clauses: list[str] = []

    def _add(self: _Self, clause: str) -> _Self:
        self._clauses.append(clause)
        return self

    def commit(self) -> None:
        clauses, self._clauses = self._clauses, []
        self._alter(clauses)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.commit()


class UpdateSchema(_Update):
    """A path is "address.city" or ("address", "city"). A type is SQL, such as "decimal(12, 2)"."""

    def add_column(
        self,
        path: Identifier,
        field_type: str,
        doc: str | None = None,
        required: bool = False,
        default_value: object = None,
    ) -> "UpdateSchema":
        clause = f"ADD COLUMN {quoted(path)} {field_type}"
        clause += " NOT NULL" if required else ""
        clause += "" if default_value is None else f" DEFAULT {literal(default_value)}"
        return self._add(clause + ("" if doc is None else f" COMMENT {literal(doc)}"))

    def delete_column(self, path: Identifier) -> "UpdateSchema":
        return self._add(f"DROP COLUMN {quoted(path)}")

    def rename_column(self, path_from: Identifier, new_name: str) -> "UpdateSchema":
        return self._add(f"RENAME COLUMN {quoted(path_from)} TO {quoted((new_name,))}")

    def update_column(
        self, path: Identifier, field_type: str | None = None, required: bool | None = None, doc: str | None = None
    ) -> "UpdateSchema":
        column = f"ALTER COLUMN {quoted(path)}"
        if field_type is not None:
            self._add(f"{column} TYPE {field_type}")
        if required is not None:
            self._add(f"{column} {'SET' if required else 'DROP'} NOT NULL")
        return self if doc is None else self._add(f"{column} COMMENT {literal(doc)}")

    def move_first(self, path: Identifier) -> "UpdateSchema":
        return self._add(f"ALTER COLUMN {quoted(path)} FIRST")

    def move_after(self, path: Identifier, after_name: str) -> "UpdateSchema":
        return self._add(f"ALTER COLUMN {quoted(path)} AFTER {quoted((after_name,))}")


class UpdateSpec(_Update):
    def add_field(
        self, source_column_name: Identifier, transform: object = "identity", partition_field_name: str | None = None
    ) -> "UpdateSpec":
        """`transform` is spelled as in the specification, such as "month" or "bucket[8]", or is one of PyIceberg's."""
        name, _, width = str(transform).removesuffix("]").partition("[")
        source = quoted(source_column_name)
        term = source if name == "identity" else f"{name}({int(width)}, {source})" if width else f"{name}({source})"
        alias = "" if partition_field_name is None else f" AS {quoted((partition_field_name,))}"
        return self._add(f"ADD PARTITION FIELD {term}{alias}")

    def remove_field(self, name: str) -> "UpdateSpec":
        return self._add(f"DROP PARTITION FIELD {quoted((name,))}")
