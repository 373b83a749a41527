"""Finds an IUPAC motif on both strands."""

from collections.abc import Iterator

import numpy as np

from guiapp.genome.bases import BASES, IUPAC, reverse_complement
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.search.scan import MAX_SITE_COUNT, scan_sequences
from guiapp.runtime.arrays import Codes, Ints

_DENSE_POSITIONS = 4  # These motif positions are compared at every base; the others only at their matches.
_NO_BASE = 16
_BITS = bytes(
    sum(1 << BASES.index(base) for base in IUPAC.get(chr(byte).upper(), "")) or _NO_BASE for byte in range(256)
)


def parse_motif(text: str) -> str:
    """Return `text` as an upper-case motif, or "" if it is none. Short mixed-case text, such as dnaA, is a name."""
    bases = "".join(text.split())
    is_motif = set(bases) <= IUPAC.keys() or set(bases) <= set("acgtun")
    is_motif |= len(bases) > 5 and set(bases.upper()) <= IUPAC.keys()
    return bases.upper() if is_motif and len(bases) >= 3 and bases.upper().strip("N") else ""


def find_motif(genome: Genome, motif: str, max_count: int = MAX_SITE_COUNT) -> Features:
    """Return the first `max_count` sites. A palindrome counts once. An ambiguous base must match in full."""
    forward = motif.encode().translate(_BITS)
    reverse = reverse_complement(motif.encode()).translate(_BITS)
    patterns = {1: forward} if forward == reverse else {1: forward, -1: reverse}

    def match_strands(bases: bytes) -> Iterator[tuple[int, Ints]]:
        bits = np.frombuffer(bases.translate(_BITS), np.uint8)
        return ((strand, _match_pattern(bits, pattern)) for strand, pattern in patterns.items())

    seqids, start, strand = scan_sequences(list(genome.sequences.values()), len(motif), match_strands, max_count)
    return Features.from_arrays(seqids, "motif", start, start + len(motif), strand, attributes=f"Name={motif}")


def _match_pattern(bits: Codes, pattern: bytes) -> Ints:
    start_count = max(len(bits) - len(pattern) + 1, 0)
    order = sorted(range(len(pattern)), key=lambda index: pattern[index].bit_count())
    mismatches = np.zeros(start_count, np.uint8)
    for index in order[:_DENSE_POSITIONS]:
        mismatches |= bits[index : index + start_count] & (255 - pattern[index])
    starts = np.flatnonzero(mismatches == 0)
    for index in order[_DENSE_POSITIONS:]:
        starts = starts[bits[starts + index] & (255 - pattern[index]) == 0]
    return starts
