"""Base composition around starts.

Translation initiation needs unfolded mRNA, so true starts lie in GC-poor sequence (Kudla et al. 2009).
"""

from typing import NamedTuple

import numpy as np

from guiapp.genes.prokaryote.candidates import ORDER, UNKNOWN_KMER, Candidates
from guiapp.genes.prokaryote.probes import Probes
from guiapp.genome.bases import encode_bases
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Floats

_KMER_LENGTH = ORDER + 1


class Window(NamedTuple):
    bases: bytes  # The bases to count.
    offset: int  # 0 is the start codon's first base.
    kmer_count: int  # The window's length in non-overlapping k-mers.


WINDOWS = {
    "GC before": Window(b"GC", -30, 5),
    "GC after": Window(b"GC", 3, 5),
    "G around": Window(b"G", -4, 6),
    "A around": Window(b"A", -24, 8),
}


def _build_probes() -> Probes:
    rows = [
        (window.offset + _KMER_LENGTH * kmer + ORDER, index * UNKNOWN_KMER, UNKNOWN_KMER - 1)
        for index, window in enumerate(WINDOWS.values())
        for kmer in range(window.kmer_count)
    ]
    position, column, mask = np.array(rows).T.copy()
    return Probes(position, column, mask, compute_offsets([window.kmer_count for window in WINDOWS.values()]))


def _build_excess_table() -> Floats:
    """Return one row: each k-mer's contribution to each window's base fraction, less the uniform expectation."""
    bases = np.arange(UNKNOWN_KMER)[:, None] >> 2 * np.arange(_KMER_LENGTH) & 3
    excess = [
        (np.isin(bases, encode_bases(window.bases)).mean(axis=1) - len(window.bases) / 4) / window.kmer_count
        for window in WINDOWS.values()
    ]
    return np.concatenate(excess, dtype=np.float32)[None]


_PROBES, _EXCESS = _build_probes(), _build_excess_table()


def measure_composition(candidates: Candidates) -> dict[str, Floats]:
    """For each window and start, return the fraction of its bases less the one that the ORF's GC content implies."""
    table_rows = np.zeros(len(candidates.start), np.int64)
    excess = _PROBES.sum_scores(candidates, _EXCESS, table_rows)
    gc_bias = (candidates.gc[candidates.orf_index, 0] - 0.5) / 2
    return {
        name: row - gc_bias * sum(1 if base in b"GC" else -1 for base in window.bases)
        for (name, window), row in zip(WINDOWS.items(), excess, strict=True)
    }
