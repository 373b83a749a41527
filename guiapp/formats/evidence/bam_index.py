"""Finds the parts of a BAM file that hold a range, from its BAI or CSI index.

oxbow would parse the whole index for each query, which is quadratic for an assembly of many contigs.
"""

import gzip
import struct

import numpy as np

from guiapp.runtime.jobs import checkpoint

type Chunk = tuple[int, int]  # Virtual offsets: that of a BGZF block, shifted by 16 bits, plus that within the block.

_BAI_MIN_SHIFT, _BAI_DEPTH = 14, 5


class BamIndex:
    """Raises ValueError, struct.error, EOFError or OSError if `data` is not a complete index."""

    def __init__(self, data: bytes) -> None:
        self._data = data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        self._is_csi = data.startswith(b"CSI\x01")
        if self._is_csi:
            self._min_shift, self._depth, auxiliary_size = struct.unpack_from("<3I", data, 4)
            offset = 16 + auxiliary_size
        elif data.startswith(b"BAI\x01"):
            self._min_shift, self._depth, offset = _BAI_MIN_SHIFT, _BAI_DEPTH, 4
        else:
            raise ValueError("expected the signature of BAI or CSI")
        self._bins: list[dict[int, int]] = []  # For each reference, the offset of each bin's chunk count.
        self._linear_offsets: list[int] = []
        reference_count, offset = self._read_count(offset), offset + 4
        for _ in range(reference_count):
            checkpoint()
            offset = self._add_reference(offset)
        if offset > len(data) or self._depth > 10 or self._min_shift > 32:
            raise ValueError("the index is truncated or has an invalid depth")

    def __len__(self) -> int:
        return len(self._bins)

    def has_reads(self, reference: int) -> bool:
        return bool(self._bins[reference])

    def find_chunks(self, reference: int, start: int, end: int) -> list[Chunk]:
        """Return sorted, disjoint chunks that include every read that overlaps the range."""
        bins, chunks = self._bins[reference], list[Chunk]()
        for level in range(self._depth + 1):
            first_bin, shift = (8**level - 1) // 7, self._min_shift + 3 * (self._depth - level)
            for position in range(start >> shift, min(((end - 1) >> shift) + 1, 8**level)):
                if offset := bins.get(first_bin + position):
                    pairs = np.frombuffer(self._data, "<u8", 2 * self._read_count(offset), offset + 4)
                    chunks += map(tuple, pairs.reshape(-1, 2).tolist())
        merged, min_offset = list[Chunk](), self._find_min_offset(reference, start)
        for first, last in sorted(chunk for chunk in chunks if chunk[1] > min_offset):
            if merged and first >> 16 <= merged[-1][1] >> 16:  # Each BGZF block is then decompressed once.
                merged[-1] = merged[-1][0], max(last, merged[-1][1])
            else:
                merged.append((first, last))
        return merged

    def _find_min_offset(self, reference: int, start: int) -> int:
        """Return a virtual offset before which no read reaches `start`."""
        window = start >> self._min_shift
        if self._is_csi:
            offset = self._bins[reference].get((8**self._depth - 1) // 7 + window)
            return struct.unpack_from("<Q", self._data, offset - 8)[0] if offset else 0
        offset = self._linear_offsets[reference]
        window = min(window, self._read_count(offset) - 1)
        return struct.unpack_from("<Q", self._data, offset + 4 + 8 * window)[0] if window >= 0 else 0

    def _add_reference(self, offset: int) -> int:
        """Record the bins at `offset`, and return the offset of the next reference."""
        bins, bin_count, offset = {}, self._read_count(offset), offset + 4
        for _ in range(bin_count):
            count_offset = offset + (12 if self._is_csi else 4)
            bins[self._read_count(offset)] = count_offset
            offset = count_offset + 4 + 16 * self._read_count(count_offset)
        self._bins.append(bins)
        self._linear_offsets.append(offset)
        return offset if self._is_csi else offset + 4 + 8 * self._read_count(offset)

    def _read_count(self, offset: int) -> int:
        return struct.unpack_from("<I", self._data, offset)[0]
