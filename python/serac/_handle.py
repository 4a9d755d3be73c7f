"""One thread at a time on a native object, and a clean error once it is closed."""

import contextlib
import threading
from collections.abc import Iterator

from serac.exceptions import ValidationError


class Handle:
    """Closing drops the capsule. What it holds is freed when no call and no stream uses it any more."""

    def __init__(self, capsule: object, noun: str) -> None:
        self._capsule = capsule
        self._noun = noun
        self._lock = threading.RLock()
        self._in_call = False

    def close(self) -> None:
        self._capsule = None

    def shared(self) -> object:
        """The capsule, for an object that threads may share."""
        capsule = self._capsule
        if capsule is None:
            raise ValidationError(f"the {self._noun} is closed")
        return capsule

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[object]:
        with self._lock:
            # As when the generator that feeds an append uses the same table.
            if self._in_call:
                raise ValidationError(f"the {self._noun} is in use by a call that has not returned")
            try:
                self._in_call = True
                yield self.shared()
            finally:
                self._in_call = False

    def reserved(self) -> contextlib.AbstractContextManager[object]:
        """Keeps other threads out over several calls."""
        return self._lock
