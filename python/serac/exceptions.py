"""What serac raises. Where PyIceberg has an exception for the same thing, the name is the same."""

from typing import NoReturn

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "CommitFailedException",
    "CommitStateUnknownException",
    "CorruptError",
    "ForbiddenError",
    "LimitError",
    "NamespaceAlreadyExistsError",
    "NamespaceNotEmptyError",
    "NoSuchNamespaceError",
    "NoSuchTableError",
    "NotFoundError",
    "SeracError",
    "StorageError",
    "TableAlreadyExistsError",
    "UnsupportedError",
    "ValidationError",
]


class SeracError(Exception):
    """The base of all the others."""


class ValidationError(SeracError, ValueError):
    """A wrong name, type, value or statement, or the use of a closed object."""


class NotFoundError(SeracError, LookupError):
    """No such file, namespace, table, view or snapshot."""


class NoSuchTableError(NotFoundError):
    """From Catalog.load_table() and drop_table()."""


class NoSuchNamespaceError(NotFoundError):
    """From the methods of Catalog that need a namespace."""


class AlreadyExistsError(SeracError):
    """The file, namespace, table or view is already there."""


class TableAlreadyExistsError(AlreadyExistsError):
    """From Catalog.create_table(), rename_table() and register_table()."""


class NamespaceAlreadyExistsError(AlreadyExistsError):
    """From Catalog.create_namespace()."""


class NamespaceNotEmptyError(SeracError):
    """The namespace still holds something."""


class CorruptError(SeracError):
    """Stored bytes break their format."""


class UnsupportedError(SeracError, NotImplementedError):
    """A feature that serac refuses, or a missing optional library."""


class StorageError(SeracError, OSError):
    """The disk, the network or a service failed."""


class LimitError(SeracError):
    """Input is past a stated limit."""


class ForbiddenError(SeracError):
    """Credentials are missing, wrong or insufficient."""


class CancelledError(SeracError):
    """Ctrl-C stopped the catalog's work, and this thread is not the one that gets KeyboardInterrupt."""


class CommitFailedException(SeracError):
    """A concurrent commit won, and nothing was committed."""


class CommitStateUnknownException(SeracError):
    """The commit may or may not have happened. Look at the table before trying again."""


# By the values of serac_status.
_BY_STATUS: dict[int, type[Exception]] = {
    1: ValidationError,
    2: NotFoundError,
    3: AlreadyExistsError,
    4: CorruptError,
    5: UnsupportedError,
    6: StorageError,
    7: MemoryError,
    8: LimitError,
    9: ForbiddenError,
    10: CancelledError,
    11: CommitFailedException,
    12: CommitStateUnknownException,
    13: NamespaceNotEmptyError,
}


def _raise(status: int, message: bytes) -> NoReturn:
    raise _BY_STATUS.get(status, SeracError)(message.decode(errors="replace"))
