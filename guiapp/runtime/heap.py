"""Avoids the page faults of temporary arrays, which would take a tenth of a short run."""

import numpy as np


def reserve_heap() -> None:
    """Extend the heap without touching its pages. This has an effect only with glibc's allocator."""
    np.empty(30_000_000, np.uint8)  # Freeing a large block raises the mmap threshold, so later arrays reuse the heap.
    blocks = [np.empty(28_000_000, np.uint8) for _ in range(2)]  # NumPy requests huge pages for their addresses.
    del blocks
