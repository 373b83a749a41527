"""Maps sequence names to indices, and to positions on one axis along which the sequences are concatenated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guiapp.genome.features import Features
from guiapp.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class ContigIndex:
    """One row per sequence. Each finder chooses the spacing of `starts`."""

    names: tuple[str, ...]
    lengths: Ints
    starts: Ints  # Ascending axis positions of the sequences' first bases.

    @cached_property
    def ends(self) -> Ints:
        return self.starts + self.lengths

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def get_start(self, name: str) -> int:
        return int(self.starts[self.indices[name]])

    def locate_positions(self, positions: Ints) -> Ints:
        """Return the index of the last sequence that starts at or before each axis position."""
        return np.searchsorted(self.starts, positions, "right") - 1

    def locate_features(self, features: Features) -> Ints:
        """Return the sequence index of each feature, or -1 if its sequence is not in the index."""
        indices = [self.indices.get(name, -1) for name in features.seqid.names]
        return np.array(indices, np.int64)[features.seqid.index]
