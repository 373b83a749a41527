"""Replaces called CDS features by genes with the transcripts that RNA evidence supports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from guiapp.evidence.gene_evidence import GeneEvidence
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.isoforms.region import GeneRegion, Intervals, list_introns, move_intervals
from guiapp.genes.isoforms.rows import iter_gene_rows
from guiapp.genes.isoforms.transcripts import CalledGene, Transcript, build_transcripts
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, split_locus
from guiapp.genome.protein import get_feature_code
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import checkpoint

MAX_EXTENSION_LENGTH = 15_000  # Of a transcript beyond either end of the called CDS, with introns.
_TYPICAL_GENE_LENGTH = 10_000


class _Transcripts(list[Transcript]):
    @property
    def nbytes(self) -> int:
        """The size that the cache accounts for."""
        return sum(500 + 120 * len(transcript.cds) for transcript in self)


@dataclass(frozen=True)
class IsoformCaller:
    genome: Genome
    evidence: GeneEvidence
    options: PredictionOptions
    min_support: float  # An isoform's `adjusted_support` must exceed it, so 1 admits none.
    is_spliced: Callable[[str], bool] = lambda seqid: True  # The genes of other sequences stay as they are.

    def call_genes(self, predict_cds: Callable[[Locus | None], Features], locus: Locus | None) -> Features:
        """Return all rows of the genes that overlap `locus`, or of all genes. A gene without support stays a CDS."""
        if locus is None:
            called = predict_cds(None)
            genes = list(self._iter_genes(called, np.arange(len(called))))
        else:
            called, rows = self._predict_with_neighbours(predict_cds, locus)
            genes = [gene for gene in self._iter_genes(called, rows) if self._overlaps(gene[0], locus)]
        features = Features.from_features(row for gene in genes for row in gene)
        seqids = CategoricalColumn.concatenate([called.seqid.take(np.arange(0)), features.seqid])
        return replace(features, seqid=seqids)

    def _predict_with_neighbours(
        self, predict_cds: Callable[[Locus | None], Features], locus: Locus
    ) -> tuple[Features, Ints]:
        """Return the rows of the CDS whose transcripts may reach `locus`, among all that can limit them."""
        length = self.genome[locus.seqid].circular_length
        start, end = locus.start - MAX_EXTENSION_LENGTH, locus.end + MAX_EXTENSION_LENGTH
        margin = MAX_EXTENSION_LENGTH + _TYPICAL_GENE_LENGTH
        while True:
            parts = split_locus(self.genome, self._clip_range(locus.seqid, start - margin, end + margin))
            called = Features.concatenate(list(map(predict_cds, parts)))
            called = called.deduplicate() if len(parts) > 1 else called
            rows = called.find_overlapping(locus.seqid, start, end, length)
            overhangs = (
                called.end[rows] - called.start[rows]
                if length
                else np.maximum(start - called.start[rows], called.end[rows] - end)
            )
            if (required_margin := MAX_EXTENSION_LENGTH + int(overhangs.max(initial=0))) <= margin:
                return called, rows
            margin = required_margin

    def _clip_range(self, seqid: str, start: int, end: int) -> Locus:
        sequence = self.genome[seqid]
        if sequence.circular and end - start < sequence.length:
            return Locus(seqid, start % sequence.length, start % sequence.length + end - start)
        if sequence.circular:
            return Locus.from_sequence(sequence)
        return Locus(seqid, max(start, 0), min(end, sequence.length))

    def _overlaps(self, gene: Feature, locus: Locus) -> bool:
        offsets = self.genome[locus.seqid].wrap_offsets
        return any(gene.start + offset < locus.end and gene.end + offset > locus.start for offset in offsets)

    def _iter_genes(self, called: Features, rows: Ints) -> Iterator[list[Feature]]:
        """Yield the rows of each gene, of which the first spans the others."""
        seqid = None
        obstacles: Ints = np.empty((3, 0), np.int64)
        for cds in called.take(rows):
            checkpoint()
            if cds.kind != "CDS" or cds.is_pseudo or not self.is_spliced(cds.seqid):
                yield [cds]
                continue
            if cds.seqid != seqid:
                seqid, obstacles = cds.seqid, self._list_obstacles(called, cds.seqid)
            locus, gene = self._locate_gene(cds, obstacles)
            main, *alternatives = self._get_transcripts(locus, gene)
            alternatives = list(filter(self._is_called, alternatives))
            has_support = alternatives or main.start.source or main.end.source
            yield list(iter_gene_rows(cds, locus, [main, *alternatives])) if has_support else [cds]

    def _list_obstacles(self, called: Features, seqid: str) -> Ints:
        """Return the sorted starts, the ends and their running maximum, of the coding exons and masked ranges."""
        sequence, parts = self.genome[seqid], []
        for features in filter(None, (called, self.options.masked_regions)):
            pieces = features.get_piece_indices(np.array(features.get_sequence_rows(seqid), np.int64))
            edges = np.array([features.piece_start[pieces], features.piece_end[pieces]])
            parts += [edges + offset for offset in sequence.wrap_offsets]
        starts, ends = np.concatenate(parts, axis=1)
        order = np.argsort(starts)
        return np.array([starts[order], ends[order], np.maximum.accumulate(ends[order])])

    def _locate_gene(self, cds: Feature, obstacles: Ints) -> tuple[Locus, CalledGene]:
        """Return the range that the transcripts of `cds` may occupy, and `cds` in its coordinates."""
        sequence, start, end, strand = self.genome[cds.seqid], cds.start, cds.end, cds.strand
        starts, ends, max_ends = obstacles
        first, last = starts.searchsorted(start), starts.searchsorted(end)
        low = max(start - MAX_EXTENSION_LENGTH, min(int(max_ends[first - 1]), start) if first else 0, 0)
        # No alignment crosses the origin, so it ends the transcript of a CDS that does not cross it either.
        high = min(end + MAX_EXTENSION_LENGTH, sequence.length * (1 + (end > sequence.length)))
        high = end if max_ends[last - 1] > end else min(high, int(starts[last]) if last < len(starts) else high)
        exons = tuple(sorted([piece[:2] for piece in cds.pieces]))
        inner = slice(max_ends.searchsorted(start, "right"), last)
        others = {pair for pair in zip(starts[inner].tolist(), ends[inner].tolist(), strict=True) if pair[1] > start}

        def to_region(intervals: Intervals) -> Intervals:
            return move_intervals(intervals, high if strand < 0 else -low, strand < 0)

        code, blocked = get_feature_code(cds, sequence), to_region(tuple(sorted(others - set(exons))))
        gene = CalledGene(to_region(exons), cds.phase, cds.partial5, cds.partial3, code, blocked)
        return Locus(cds.seqid, low, high, strand), gene

    def _get_transcripts(self, locus: Locus, gene: CalledGene) -> list[Transcript]:
        def build_entry() -> _Transcripts:
            return _Transcripts(build_transcripts(GeneRegion.from_evidence(self.evidence, locus), gene))

        return self.genome.cache.get(("transcripts", self.evidence, locus, gene), build_entry)

    def _is_called(self, alternative: Transcript) -> bool:
        return (
            alternative.adjusted_support > self.min_support
            and sum(end - start for start, end in alternative.cds) >= self.options.min_gene_length
            and all(end - start <= self.options.max_intron for start, end in list_introns(alternative.cds))
        )
