"""Curves whose value at a base is a total from the start of the sequence, so that any step samples them exactly."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import STEP
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.results import Curve
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, split_locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats
from guiapp.runtime.jobs import report_progress

_MAX_CHUNK_BASES = 1 << 20


class Extremum(NamedTuple):
    position: int  # The 0-based base.
    value: float
    label: str


class CumulativeAnalysis(Analysis[Curve]):
    """Each window is one `step` long, and its value is the total up to and including its last base."""

    draws = "curve"
    parameters: tuple[Parameter, ...] = (STEP,)

    @abstractmethod
    def compute_totals(self, genome: Genome, sequence: Sequence, ends: range) -> Floats:
        """Return the total over the bases before each of `ends`, which are multiples of `ends.step`."""

    @abstractmethod
    def find_extrema(self, genome: Genome, sequence: Sequence) -> tuple[Extremum, ...]:
        """Return the minimum and the maximum over all bases of `sequence`; none if the curve is flat."""

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Curve:
        """Return the windows that overlap `locus`, up to the end of the sequence."""
        sequence, step = genome[locus.seqid], settings["step"]
        first = locus.start - locus.start % step
        ends = range(first + step, min(locus.end + step - 1, sequence.length) + 1, step)
        return Curve(sequence.name, first, step, step, self.compute_totals(genome, sequence, ends))

    def iter_curves(self, genome: Genome, locus: Locus | None, settings: Settings) -> Iterator[Curve]:
        """Yield the curve in chunks of bounded size. None means the whole genome."""
        step = settings["step"]
        chunk_bases = step * max(1, _MAX_CHUNK_BASES // step)
        for part in split_locus(genome, locus):
            for start in range(part.start - part.start % step, part.end, chunk_bases):
                report_progress(f"{self.title}: {part.seqid}", start / part.end)
                yield self.compute(genome, Locus(part.seqid, start, min(start + chunk_bases, part.end)), settings)
