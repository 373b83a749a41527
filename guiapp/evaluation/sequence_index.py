"""Global coordinates for all sequences of a genome, so that no computation loops over contigs."""

from dataclasses import dataclass

import numpy as np

from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Ints

SEQUENCE_STRIDE = 1 << 36  # Sequence n starts at the global coordinate n * SEQUENCE_STRIDE.


@dataclass(frozen=True, eq=False)
class SequenceIndex:
    names: tuple[str, ...]
    indices: dict[str, int]
    lengths: Ints

    @classmethod
    def from_genome(cls, genome: Genome) -> SequenceIndex:
        def build_index() -> SequenceIndex:
            names = tuple(genome.sequences)
            lengths = np.array([sequence.length for sequence in genome.sequences.values()], np.int64)
            return cls(names, {name: index for index, name in enumerate(names)}, lengths)

        return genome.cache.get("sequence index", build_index)

    def get_offset(self, seqid: str) -> int:
        return self.indices[seqid] * SEQUENCE_STRIDE

    def get_offsets(self, features: Features) -> Ints:
        """Return each feature's sequence offset. All its seqids must be indexed, as an `Annotation` ensures."""
        indices = np.array([self.indices.get(name, 0) for name in features.seqid.names], np.int64)
        return indices[features.seqid.index] * SEQUENCE_STRIDE

    def get_intervals(self, scope: Locus | None = None) -> IntervalSet:
        """Return the bases of `scope` or, if it is None, of all sequences."""
        if scope:
            offset = np.array([self.get_offset(scope.seqid)])
            return IntervalSet.from_ranges(*self._split_at_origin(offset + scope.start, offset + scope.end))
        offsets = np.arange(len(self.names)) * SEQUENCE_STRIDE
        return IntervalSet.from_ranges(offsets, offsets + self.lengths)

    def map_pieces(self, features: Features) -> tuple[Ints, Ints]:
        offsets = np.repeat(self.get_offsets(features), features.piece_count)
        return self._split_at_origin(offsets + features.piece_start, offsets + features.piece_end)

    def _split_at_origin(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Wrap the part of each range that exceeds a circular sequence's length to the sequence's start."""
        lengths = self.lengths[start // SEQUENCE_STRIDE]
        offsets = start - start % SEQUENCE_STRIDE
        limits = offsets + lengths
        starts = np.concatenate([start, np.maximum(start - lengths, offsets)])
        ends = np.concatenate([np.minimum(end, limits), np.minimum(end - lengths, limits)])
        return starts[starts < ends], ends[starts < ends]

    def to_loci(self, intervals: IntervalSet) -> list[Locus]:
        indices, starts = np.divmod(intervals.start, SEQUENCE_STRIDE)
        rows = zip(indices.tolist(), starts.tolist(), (intervals.end % SEQUENCE_STRIDE).tolist(), strict=True)
        return [Locus(self.names[index], start, end) for index, start, end in rows]
