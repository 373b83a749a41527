"""A thread-safe LRU cache that is bounded in bytes and builds each entry only once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from guiapp.runtime.jobs import checkpoint, suppress_yielding

_ENTRY_OVERHEAD_BYTES = 1000


def _count_bytes(value: object) -> int:
    """Return the bytes in the arrays that `value` holds directly, in tuples, lists or dataclass fields."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, tuple | list):
        return sum(map(_count_bytes, value))
    return sum(_count_bytes(getattr(value, name)) for name in getattr(value, "__dataclass_fields__", ()))


class LruCache:
    def __init__(self, capacity: int = 500_000_000) -> None:
        self._capacity = capacity
        self._used_bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._building: set[Hashable] = set()
        self._condition = threading.Condition()

    def __reduce__(self) -> tuple[type[LruCache], tuple[int]]:
        return LruCache, (self._capacity,)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get[Entry](self, key: Hashable, build: Callable[[], Entry]) -> Entry:
        """Return the entry for `key`, calling `build` on a miss. If that raises, the next caller builds it."""
        while True:
            with self._condition:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
                if key not in self._building:
                    self._building.add(key)
                    break
                self._condition.wait(0.05)
            checkpoint()  # It may pause, so it must not hold the lock.
        try:
            with suppress_yielding():  # The jobs that it would yield to may be waiting for this entry.
                value = build()
            self._store(key, value)
            return value
        finally:
            with self._condition:
                self._building.discard(key)
                self._condition.notify_all()

    def get_namespace(self, name: Hashable) -> LruCache:
        """Return a view with separate keys, whose entries count towards this cache's capacity."""
        return _Namespace(self, name)

    def _store(self, key: Hashable, value: object) -> None:
        size = _count_bytes(value) + _ENTRY_OVERHEAD_BYTES
        with self._condition:
            self._entries[key] = value, size
            self._used_bytes += size
            while self._used_bytes > self._capacity and len(self._entries) > 1:
                self._used_bytes -= self._entries.popitem(last=False)[1][1]


class _Namespace(LruCache):
    def __init__(self, parent: LruCache, name: Hashable) -> None:
        super().__init__(parent._capacity)
        self._parent, self._name = parent, name

    def __contains__(self, key: Hashable) -> bool:
        return (self._name, key) in self._parent

    def get[Entry](self, key: Hashable, build: Callable[[], Entry]) -> Entry:
        return self._parent.get((self._name, key), build)
