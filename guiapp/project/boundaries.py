"""The movable boundaries of a feature, and the geometry of moving one. Nothing here reads the sequence."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from guiapp.editing.gene import Gene
from guiapp.editing.intervals import Intervals, clip_intervals, merge_intervals, to_intervals, with_ends
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature, is_collinear
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints

type BoundaryKind = Literal["start", "stop", "donor", "acceptor", "end"]  # "start" and "stop" are the ends of a CDS.


@dataclass(frozen=True)
class Boundary:
    """Positions are in the feature's coordinates, so on a circular sequence they can lie outside the sequence."""

    position: int
    kind: BoundaryKind
    is_left: bool  # Whether its exon or CDS lies to the right of it.
    min_position: int
    max_position: int

    @property
    def is_cds_end(self) -> bool:
        return self.kind in ("start", "stop")

    def clamp_position(self, position: int) -> int:
        return min(max(position, self.min_position), self.max_position)


@dataclass(frozen=True, eq=False)
class FeatureGeometry:
    sequence: Sequence
    feature: Feature  # The row that a track draws.
    exons: Intervals  # Ascending. For a feature that is not a transcript, its pieces.
    cds: Feature | None

    @classmethod
    def from_gene(cls, gene: Gene) -> Self | None:
        """Return the geometry of the selected row. None if it is trans-spliced, or a gene with several transcripts."""
        if gene.is_selection_standalone:
            geometry = cls(gene.sequence, gene.selected, to_intervals(gene.selected), None)
        elif transcript := gene.transcript:
            geometry = cls(gene.sequence, transcript.main, transcript.exons, transcript.cds)
        else:
            return None
        return geometry if is_collinear(geometry.feature.pieces) else None

    def list_boundaries(self) -> list[Boundary]:
        """Return one boundary per position, ascending. As in `move_boundary`, a CDS end overrides an exon edge."""
        sequence, cds, strand = self.sequence, self.cds, self.feature.strand
        edges = [edge for exon in self.exons for edge in exon]
        lowest = edges[-1] - sequence.length if sequence.circular else 0
        highest = edges[0] + sequence.length if sequence.circular else sequence.length
        neighbours, boundaries = [lowest - 1, *edges, highest + 1], {}
        for index, edge in enumerate(edges):
            is_left, low, high = index % 2 == 0, neighbours[index] + 1, neighbours[index + 2] - 1
            is_inner = 0 < index < len(edges) - 1
            if cds and is_inner:  # A shorter intron would be read as a frameshift.
                low, high = (low + MAX_SLIPPAGE_BASES, high) if is_left else (low, high - MAX_SLIPPAGE_BASES)
            if cds and edge < cds.end:  # An exon edge stops at the CDS end that it would otherwise cut off.
                high = min(high, cds.start if edge < cds.start else cds.end - 1)
            if cds and edge > cds.start:
                low = max(low, cds.end if edge > cds.end else cds.start + 1)
            is_splice_site = strand and is_inner
            kind: BoundaryKind = "end" if not is_splice_site else "acceptor" if is_left == (strand > 0) else "donor"
            boundaries[edge] = Boundary(edge, kind, is_left, min(low, edge), max(high, edge))
        if cds:
            start, end = cds.start, cds.end
            boundaries[start] = Boundary(start, "stop" if strand < 0 else "start", True, lowest, end - 1)
            boundaries[end] = Boundary(end, "start" if strand < 0 else "stop", False, start + 1, highest)
        return [boundaries[position] for position in sorted(boundaries)]

    def preview_move(self, boundary: Boundary, position: int) -> tuple[Intervals, Intervals]:
        """Return the exons and their coding parts, with `boundary` at `position`."""
        cds, old = self.cds, boundary.position
        if not (cds and boundary.is_cds_end):
            exons = [(position if a == old else a, position if b == old else b) for a, b in self.exons]
            return exons, clip_intervals(exons, cds.start, cds.end) if cds else []
        start, end = (position, cds.end) if boundary.is_left else (cds.start, position)
        coding, first, last = with_ends(self.exons, start, end), self.exons[0][0], self.exons[-1][1]
        left_utr = clip_intervals(self.exons, first, start) if first < cds.start else []
        right_utr = clip_intervals(self.exons, end, last) if last > cds.end else []
        return merge_intervals([*left_utr, *coding, *right_utr]), coding

    def compute_frame_offsets(self, boundary: Boundary, positions: Ints) -> Ints | None:
        """Return 0 for each position that leaves the CDS in frame, else 1 or 2. None if `boundary` is noncoding."""
        cds = self.cds
        if not (cds and cds.start <= boundary.position <= cds.end):
            return None
        added = self._count_added_bases(boundary, positions)
        if boundary.kind == "start":  # The new start has phase 0.
            return (added + (cds.phase if cds.partial3 else cds.size)) % 3
        return (added + (0 if cds.partial3 and boundary.kind != "stop" else cds.size - cds.phase)) % 3

    def to_base_number(self, boundary: Boundary, position: int) -> int:
        """Return the 1-based number of the feature's outermost base, with `boundary` at `position`."""
        return (position - (not boundary.is_left)) % self.sequence.length + 1

    def _count_added_bases(self, boundary: Boundary, positions: Ints) -> Ints:
        sign = 1 if boundary.is_left else -1  # A right boundary is mirrored into a left one.
        if not boundary.is_cds_end:
            return sign * (boundary.position - positions)
        # A CDS end skips whole introns. Within one, it extends the next exon.
        exons = sign * np.array(self.exons)[::sign, ::sign]
        points = sign * np.append(positions, boundary.position)
        intron_totals = np.append(0, np.cumsum(exons[1:, 0] - exons[:-1, 1]))
        spliced = points - intron_totals[np.minimum(exons[:, 1].searchsorted(points, "right"), len(exons) - 1)]
        added: Ints = spliced[-1] - spliced[:-1]
        return added


def make_query_locus(sequence: Sequence, start: int, end: int) -> Locus:
    """Return a valid locus for a range that may extend past either end of `sequence`."""
    if not sequence.circular:
        return Locus(sequence.name, max(start, 0), min(end, sequence.length))
    if end - start >= sequence.length:
        return Locus.from_sequence(sequence)
    return Locus(sequence.name, start % sequence.length, start % sequence.length + end - start)
