"""All that the finder reads from a range of the axis: bases, repeats and evidence."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from guiapp.coding.repeats.chains import REPEAT
from guiapp.genes.eukaryote.exons import HintedSites, StrandScores
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, START, STOP
from guiapp.genes.eukaryote.strand import PADDING, StrandPair
from guiapp.genome import hints
from guiapp.runtime.arrays import Array, Floats

# The type of hint that supports each site type, and whether the site lies at the hint's 5' end.
_SITE_HINTS = {
    START: (hints.START_CODON, True),
    ACCEPTOR: (hints.INTRON, False),
    DONOR: (hints.INTRON, True),
    STOP: (hints.STOP_CODON, False),
}


@dataclass(frozen=True, eq=False)
class Region:
    """Records are in forward coordinates, sorted by start."""

    strands: StrandPair
    repeats: Array = field(default_factory=lambda: np.empty(0, REPEAT))
    hints: Array = field(default_factory=hints.create_hints)
    depth: Floats | None = None  # Of the RNA reads, indexed like the bases of the forward strand.

    @cached_property
    def bounds(self) -> tuple[int, int]:
        forward = self.strands[0]
        return forward.origin + PADDING, forward.origin + len(forward.bases) - PADDING

    @property
    def has_evidence(self) -> bool:
        return len(self.hints) > 0 or (self.depth is not None and bool(self.depth.any()))

    def get_strand_hints(self, sign: int) -> Array:
        return self.hints[self.hints["strand"] != -sign]

    def find_hinted_sites(self, scores: StrandScores) -> HintedSites | None:
        """Return the sites of one strand that a hint supports and that have their type's invariant bases."""
        if not len(self.hints):
            return None
        records = self.get_strand_hints(scores.strand.sign)
        heads, tails = scores.strand.to_local_ranges(records)
        parts = [(heads if is_head else tails)[records["kind"] == kind] for kind, is_head in _SITE_HINTS.values()]
        sites, positions = np.repeat(list(_SITE_HINTS), list(map(len, parts))), np.concatenate(parts)
        positions = np.clip(positions, 0, len(scores.strand.bases) - 1)  # The padding has no sites.
        is_valid = scores.sites[sites, positions] > -np.inf
        return sites[is_valid], positions[is_valid]
