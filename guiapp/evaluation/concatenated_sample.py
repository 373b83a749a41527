"""Concatenates a sample's blocks into one short sequence, so that a measure computes all its windows in one call."""

import numpy as np

from guiapp.evaluation.sample import Blocks, Sample
from guiapp.genome.columns import compute_offsets
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints
from guiapp.runtime.lru_cache import LruCache

_MIN_MARGIN_BASES = 768
_MAX_TOTAL_MARGIN_BASES = 16_000_000
_CACHE_BYTES = 5_000_000


def concatenate_sample(sample: Sample, window: int) -> Sample:
    """Each locus keeps its reading frame, and flanks that fit a `window` centred on any of its bases."""
    margin = _MIN_MARGIN_BASES << (window // (2 * _MIN_MARGIN_BASES - 30)).bit_length()
    return sample.cache.get(("concatenated", sample.blocks, margin), lambda: _join_loci(sample, margin))[0]


def _join_loci(sample: Sample, margin: int) -> tuple[Sample, memoryview]:
    """Return the concatenated sample and a view of its bases, from which the cache reads the entry's size."""
    stride = 2 * margin * len(sample.loci) // _MAX_TOTAL_MARGIN_BASES + 1
    ranges = IntervalSet(sample.blocks.intervals.start[::stride], sample.blocks.intervals.end[::stride])
    blocks, loci = sample.blocks.take(ranges.contains(sample.blocks.start)), sample.loci[::stride]
    parts = [
        sample.genome[seqid].get_bases(start - start % 3 - margin, end + -end % 3 + margin)
        for seqid, start, end, _ in loci
    ]
    shifts = compute_offsets([len(part) for part in parts])[:-1] - ranges.start
    shifts += [margin + locus.start % 3 for locus in loci]

    def shift_ranges(start: Ints, end: Ints) -> tuple[Ints, Ints]:
        shift = shifts[np.searchsorted(ranges.start, start, "right") - 1]
        return start + shift, end + shift

    coding, noncoding = (IntervalSet(*shift_ranges(s.start, s.end)) for s in (blocks.coding, blocks.noncoding))
    bases = b"".join(parts)
    genome = Genome("sample", {"sample": Sequence("sample", bases)}, cache=LruCache(_CACHE_BYTES))
    blocks = Blocks(*shift_ranges(blocks.start, blocks.end), blocks.weight, coding, noncoding)
    return Sample(genome, reference=None, scope=None, blocks=blocks), memoryview(bases)
