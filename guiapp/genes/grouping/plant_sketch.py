"""Recognises the DNA of plant plastids and mitochondria by a sketch of the 20-mers in their genes.

These genomes evolve so slowly that distant flowering plants share many 20-mers, in introns and RNA genes too. A
fragment therefore needs none of the marker proteins.
"""

from functools import cache
from typing import Literal

import numpy as np

from guiapp.genome.bases import AMBIGUOUS, encode_bases, pack_kmers, reverse_complement
from guiapp.genome.columns import compute_offsets
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Ints
from guiapp.runtime.files import get_resource_path
from guiapp.runtime.jobs import checkpoint

type OrganelleKind = Literal["plastid", "mitochondrion"]

SKETCH_FILE = "organelle_sketch.npz"
KINDS: tuple[OrganelleKind, ...] = "plastid", "mitochondrion"
_MAX_ORGANELLE_LENGTH = 3_000_000
_MAX_SEQUENCE_COUNT, _MAX_TOTAL_BASES, _MAX_SAMPLE_BASES = 2000, 12_000_000, 100_000
_KMER_LENGTH = 20
_MIN_GC_COUNT, _MAX_GC_COUNT = 6, 14  # Other k-mers match by chance in genomes of extreme composition.
_HASH_MULTIPLIER, _KEPT_HASH_LIMIT = np.uint64(0x9E3779B97F4A7C15), np.uint64(2**64 // 4)
_WINDOW_LENGTH = 1000
_MIN_WINDOW_HITS = 3
# Nuclear DNA has copies of organelle DNA, but these are short and far apart.
_MIN_WINDOW_COUNT, _MIN_WINDOW_FRACTION = 2, 0.12


def find_plant_organelles(sequences: list[Sequence]) -> dict[str, OrganelleKind]:
    """Return the kind of each sequence that matches. The cost is bounded, so only the first thousands are examined."""
    examined = [sequence for sequence in sequences if sequence.length <= _MAX_ORGANELLE_LENGTH][:_MAX_SEQUENCE_COUNT]
    sample_bases = min(_MAX_TOTAL_BASES // max(len(examined), 1), _MAX_SAMPLE_BASES)
    return {sequence.name: kind for sequence in examined if (kind := _match_sketches(sequence, sample_bases))}


def _match_sketches(sequence: Sequence, sample_bases: int) -> OrganelleKind | None:
    """Return the organelle whose k-mers occur throughout evenly spaced windows of `sequence`, if there is one."""
    window_count = min(sequence.length, sample_bases) // _WINDOW_LENGTH
    if window_count < _MIN_WINDOW_COUNT:
        return None
    checkpoint()
    starts = np.linspace(0, sequence.length - _WINDOW_LENGTH, window_count).astype(np.int64).tolist()
    kmers, positions = sample_kmers(b"".join(sequence.get_bases(start, start + _WINDOW_LENGTH) for start in starts))
    counts = {}
    for kind, sketch in load_sketches().items():
        is_hit = np.searchsorted(sketch, kmers, "right") > np.searchsorted(sketch, kmers)
        counts[kind] = np.count_nonzero(np.bincount(positions[is_hit] // _WINDOW_LENGTH) >= _MIN_WINDOW_HITS)
    kind = max(counts, key=counts.__getitem__)
    is_match = counts[kind] >= max(_MIN_WINDOW_COUNT, _MIN_WINDOW_FRACTION * window_count)
    return kind if is_match else None


def sample_kmers(bases: bytes) -> tuple[Array, Ints]:
    """Return a quarter of the canonical k-mers, chosen by their hash, and their positions."""
    encoded = encode_bases(bases)
    kmers = np.minimum(pack_kmers(bases, _KMER_LENGTH), pack_kmers(reverse_complement(bases), _KMER_LENGTH)[::-1])
    gc_counts, unknown_counts = (
        sums[_KMER_LENGTH:] - sums[:-_KMER_LENGTH]
        for sums in map(compute_offsets, ((encoded == 1) | (encoded == 2), encoded == AMBIGUOUS))
    )
    is_kept = (kmers * _HASH_MULTIPLIER < _KEPT_HASH_LIMIT) & (unknown_counts == 0)
    positions = np.flatnonzero(is_kept & (gc_counts >= _MIN_GC_COUNT) & (gc_counts <= _MAX_GC_COUNT))
    return kmers[positions], positions


@cache
def load_sketches() -> dict[OrganelleKind, Array]:
    """Return the sorted k-mers of each organelle. The file has their differences, which compress better."""
    with np.load(get_resource_path(SKETCH_FILE)) as arrays:
        return {kind: np.cumsum(arrays[kind], dtype=np.uint64) for kind in KINDS}
