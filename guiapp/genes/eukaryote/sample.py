"""The bounded part of a genome that training reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from guiapp.genes.eukaryote.mea_decoding import compute_coding_lengths
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.region_reader import RegionReader
from guiapp.genes.eukaryote.strand import compute_gc_bin_edges
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.jobs import parallel_map

_MIN_REPEAT_COPIES = 3
_MAX_REPEAT_FRACTION = 0.3  # Of an example gene's coding bases.


@dataclass(frozen=True, eq=False)
class Sample:
    regions: list[Region]  # Any prefix is spread over the genome.

    @classmethod
    def from_reader(cls, reader: RegionReader, base_count: int) -> Self:
        """Regions that are mostly gaps come last, because models are compared on the first ones."""
        regions = parallel_map(lambda ends: reader.read(*ends), reader.contigs.sample_intervals(base_count))
        return cls(sorted(regions, key=lambda region: bool(np.mean(region.strands[0].codes == AMBIGUOUS) > 0.5)))

    @cached_property
    def gc_bin_edges(self) -> Floats:
        return compute_gc_bin_edges([region.strands[0] for region in self.regions])

    def take_regions(self, base_count: float) -> list[Region]:
        """Return the first regions, up to the one that reaches `base_count` bases in total."""
        totals = np.cumsum([len(region.strands[0].bases) for region in self.regions])
        return self.regions[: np.searchsorted(totals, base_count) + 1]


def drop_repeats(chain: Array, region: Region) -> Array:
    """Remove genes in transposons, satellites and large families, which would be overrepresented in training."""
    records = region.repeats[region.repeats["copy_count"] >= _MIN_REPEAT_COPIES]
    counts = IntervalSet(records["start"], records["end"]).count_within(chain["start"], chain["end"])
    is_unique = np.bincount(chain["gene"], counts) < _MAX_REPEAT_FRACTION * compute_coding_lengths(chain)
    return chain[is_unique[chain["gene"]]]
