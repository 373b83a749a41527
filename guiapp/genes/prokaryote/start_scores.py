"""Looks up the scores of many given genes in a table of each block's starts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from guiapp.analysis.gene_analysis import GeneScores
from guiapp.genes.prokaryote.blocks import BlockIndex
from guiapp.genes.prokaryote.candidates import Candidates
from guiapp.genes.prokaryote.motifs import MotifModel, describe_site
from guiapp.genes.prokaryote.selection import CandidateGenes, CandidateScores, build_genes
from guiapp.genome.feature import Feature, Piece
from guiapp.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class StartTable:
    """One row per scored start in a block's cores, sorted by `stop_ids`."""

    stop_ids: Ints
    genes: CandidateGenes
    sites: Ints | None  # The upstream motif of each start, as `MotifModel.find_best_sites` encodes it.

    @classmethod
    def from_scores(cls, scores: CandidateScores, index: BlockIndex, motifs: MotifModel | None = None) -> Self:
        candidates = scores.candidates
        genes = build_genes(scores, np.arange(len(candidates.start)), index)
        stop_ids = _compute_stop_ids(index, genes.sequence_index, genes.start, genes.end, genes.strand)
        rows = np.flatnonzero(genes.is_in_core & (genes.high - genes.low <= index.lengths[genes.sequence_index]))
        rows = rows[np.argsort(stop_ids[rows], kind="stable")]
        sites = motifs.find_best_sites(candidates.kmers, candidates.start[rows]) if motifs else None
        return cls(stop_ids[rows], genes.take(rows), sites)

    def score_genes(self, genes: Sequence[Feature], index: BlockIndex) -> list[GeneScores | None]:
        """A gene whose stop is absent gets None. One whose start is absent gets a `start_probability` of 0."""
        stop_ids, table = _compute_feature_stop_ids(genes, index), self.genes
        first_rows, end_rows = (self.stop_ids.searchsorted(stop_ids, side).tolist() for side in ("left", "right"))
        lengths, confidences = table.high - table.low, table.confidence

        def score_gene(gene: Feature, first: int, end: int) -> GeneScores:
            orf_lengths, probabilities = lengths[first:end].tolist(), table.start_probability[first:end].tolist()
            best = probabilities.index(max(probabilities))
            scores = GeneScores(float(confidences[first]), start_probability=0.0)
            current = orf_lengths.index(gene.size) if gene.size in orf_lengths else -1
            if current >= 0:
                rbs = None
                if self.sites is not None and not table.partial5[first + current]:
                    site = describe_site(int(self.sites[first + current]))
                    rbs = f"{site.bases}, {site.spacer_length} bp" if site and site.is_rbs else "none"
                scores = scores._replace(start_probability=probabilities[current], rbs=rbs)
            if best == current:
                return scores
            start, row = int(table.start[first + best]), first + best
            pieces = (Piece(start, start + orf_lengths[best], gene.strand),)
            best_gene = replace(gene, pieces=pieces, phase=int(table.phase[row]), partial5=bool(table.partial5[row]))
            return scores._replace(best_start_gene=best_gene, best_start_probability=probabilities[best])

        ranges = zip(genes, first_rows, end_rows, strict=True)
        return [score_gene(gene, first, end) if first < end else None for gene, first, end in ranges]


def group_by_block(genes: Sequence[Feature], index: BlockIndex) -> dict[int, list[int]]:
    """Return the indices of the unspliced `genes`, by the block whose core holds their last base."""
    last_bases = _compute_feature_stop_ids(genes, index) // 2
    cores = np.searchsorted(index.starts[index.core_sequence] + index.core_start, last_bases, "right") - 1
    groups = defaultdict[int, list[int]](list)
    for gene_index, block in enumerate((np.searchsorted(index.core_offsets, cores, "right") - 1).tolist()):
        if len(genes[gene_index].pieces) == 1 and genes[gene_index].strand:
            groups[block].append(gene_index)
    return groups


def find_orf_ends(candidates: Candidates, genes: Sequence[Feature], index: BlockIndex) -> Ints:
    """Return the text ends of the ORFs that have the stop codon of any of `genes`."""
    chunks, ends = candidates.chunks, candidates.orfs.end
    chunk, last_bases = chunks.locate(ends - 1)
    strands = np.where(candidates.orfs.start < chunks.strand_length, 1, -1)
    stop_ids = _compute_stop_ids(index, chunks.sequence_index[chunk], last_bases, last_bases + 1, strands)
    return ends[np.isin(stop_ids, _compute_feature_stop_ids(genes, index))]


def _compute_feature_stop_ids(genes: Sequence[Feature], index: BlockIndex) -> Ints:
    columns = np.array([(index.indices[gene.seqid], *gene.pieces[-1]) for gene in genes], np.int64).reshape(-1, 4)
    return _compute_stop_ids(index, *columns.T)


def _compute_stop_ids(index: BlockIndex, sequence_index: Ints, start: Ints, end: Ints, strand: Ints) -> Ints:
    """Return twice the axis position of each range's 3' base, plus 1 on the reverse strand."""
    last_bases = np.where(strand < 0, start, end - 1) % index.lengths[sequence_index]
    return 2 * (index.starts[sequence_index] + last_bases) + (strand < 0)
