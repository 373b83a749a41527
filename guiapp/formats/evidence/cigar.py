"""Converts CIGAR strings to the blocks that introns separate."""

import numpy as np

from guiapp.genome.alignments import Alignments
from guiapp.genome.hints import EXON_PART, create_hints
from guiapp.runtime.arrays import Codes, Ints
from guiapp.runtime.kernel import kernel

_NEWLINE, _ZERO, _NINE = b"\n09"
_SKIP, _MATCH, _DELETION, _EQUAL, _MISMATCH = b"NMD=X"


def parse_cigars(cigars: list[str], starts: Ints, strands: Ints) -> Alignments:
    """A deletion is a part of its block. A read that aligns no base is left out."""
    text = "\n".join([*cigars, ""]).encode()
    buffer = np.frombuffer(bytearray(text), np.uint8)
    read, start, end = _find_blocks(buffer, starts.astype(np.int64), len(cigars) + text.count(b"N"))
    blocks = create_hints(start, end, kind=EXON_PART, strand=strands[read])
    return Alignments(blocks, np.append(np.flatnonzero(np.diff(read, prepend=-1)), len(read)))


@kernel
def _find_blocks(text: Codes, starts: Ints, capacity: int) -> Ints:
    """Return the read, the start and the end of each block, as three rows. A newline ends each CIGAR."""
    blocks = np.empty((3, capacity), np.int64)
    block_count = read = length = start = end = 0  # `start` and `end` are relative to the read's start.
    for byte in text:
        if _ZERO <= byte <= _NINE:
            length = 10 * length + int(byte - _ZERO)
            continue
        if byte in (_MATCH, _DELETION, _EQUAL, _MISMATCH):
            end += length
        elif byte == _NEWLINE or (byte == _SKIP and length):
            if end > start:
                blocks[0, block_count] = read
                blocks[1, block_count] = starts[read] + start
                blocks[2, block_count] = starts[read] + end
                block_count += 1
            start = end = end + length if byte == _SKIP else 0
            read += byte == _NEWLINE
        length = 0
    return blocks[:, :block_count]
