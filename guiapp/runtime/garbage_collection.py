"""Makes garbage collections rarer during work that creates many long-lived objects."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Allocations between collections. With the default, traversing live features takes up to half of an export.
# Disabling the collector instead would let the reference cycles of a streamed export fill the memory.
BULK_THRESHOLD = 100_000

_lock = threading.Lock()
_saved_thresholds: list[int] = []  # One for each active block. Blocks on different threads may end in any order.


@contextmanager
def defer_garbage_collection() -> Iterator[None]:
    """Raise the threshold of the whole process to `BULK_THRESHOLD`, until the last active block ends."""
    with _lock:
        _saved_thresholds.append(threshold := gc.get_threshold()[0])
        gc.set_threshold(threshold and max(threshold, BULK_THRESHOLD))  # 0 means that collection is disabled.
    try:
        yield
    finally:
        with _lock:
            gc.set_threshold(_saved_thresholds.pop())
