"""The user's rotation and reverse complement of a sequence."""

from dataclasses import dataclass
from typing import NamedTuple

from guiapp.genome.bases import reverse_complement
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence


class Orientation(NamedTuple):
    """The file's sequence is first rotated so that it starts at `offset`, and then reversed if `is_reversed`."""

    offset: int = 0
    is_reversed: bool = False

    @property
    def sign(self) -> int:
        return -1 if self.is_reversed else 1

    def compose(self, step: Orientation, length: int) -> Orientation:
        """Return the orientation that results from applying `step` after this one."""
        return Orientation((self.offset + self.sign * step.offset) % length, self.is_reversed != step.is_reversed)

    def compute_step(self, target: Orientation, length: int) -> Orientation:
        """Return the step for which `compose` gives `target`."""
        return Orientation(self.sign * (target.offset - self.offset) % length, self.is_reversed != target.is_reversed)

    def map_range(self, start: int, end: int, length: int) -> tuple[int, int]:
        """Return the range of the same bases. Across the new origin, its end exceeds `length`."""
        new_start = (self.offset - end if self.is_reversed else start - self.offset) % length
        return new_start, new_start + end - start

    def map_locus(self, locus: Locus, length: int) -> Locus:
        return Locus(locus.seqid, *self.map_range(locus.start, locus.end, length), self.sign * locus.strand)


FILE_ORIENTATION = Orientation()


@dataclass(frozen=True, eq=False)
class OrientedBases:
    """A `BaseSource` that reads `original` in another orientation, without copying it."""

    original: Sequence  # Circular, so that a range may cross its origin.
    orientation: Orientation

    def __len__(self) -> int:
        return self.original.length

    def __getitem__(self, span: slice) -> bytes:
        length, (offset, is_reversed) = len(self), self.orientation
        start, end, _ = span.indices(length)
        first = (offset - end if is_reversed else offset + start) % length
        bases = self.original.get_bases(first, first + end - start)
        return reverse_complement(bases) if is_reversed else bases
