"""Scores given CDS features, called or not, by the posteriors of the likely exons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from guiapp.analysis.gene_analysis import GeneScores
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH
from guiapp.genes.eukaryote.decoding import Decoder
from guiapp.genes.eukaryote.exons import INTERGENIC
from guiapp.genes.eukaryote.lattice import Coverage, get_frames
from guiapp.genes.eukaryote.lengths import MIN_NONCODING_LENGTH
from guiapp.genes.eukaryote.mea_decoding import combine_confidence
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, START
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array
from guiapp.runtime.jobs import parallel_map


def score_spliced_genes(decoder: Decoder, genes: Sequence[Feature]) -> list[GeneScores | None]:
    groups = defaultdict[tuple[str, int], list[int]](list)
    for index, gene in enumerate(genes):
        if gene.strand:
            groups[gene.seqid, gene.start // TILE_LENGTH].append(index)

    def score_tile(indices: list[int]) -> dict[int, GeneScores]:
        start, end = min(genes[index].start for index in indices), max(genes[index].end for index in indices)
        locus = Locus(genes[indices[0]].seqid, start, end)
        is_reversed = decoder.contigs.signs[decoder.contigs.indices[locus.seqid]] < 0
        posteriors = _ArcPosteriors(*decoder.get_locus_arcs(locus), is_reversed)
        return {index: posteriors.score_gene(genes[index]) for index in indices}

    scores = {index: score for part in parallel_map(score_tile, groups.values()) for index, score in part.items()}
    return [scores.get(index) for index in range(len(genes))]


class _ArcPosteriors:
    """Sums the posteriors of the exons that share a site."""

    def __init__(self, exons: Array, introns: Array, is_reversed: bool) -> None:
        """`is_reversed` is set if the sequence lies on the axis as its reverse complement."""
        self._arcs = defaultdict[tuple[int, int, int], float](float)  # Exons and introns by start, end and strand.
        for arcs in (exons, introns):
            for start, end, strand, posterior in arcs[["start", "end", "strand", "posterior"]].tolist():
                self._arcs[start, end, strand] += posterior
        # An intron that ends beyond its tile's margin is known only by its first position on the axis, and its strand.
        rows, self._is_reversed = (exons["right_states"] > INTERGENIC) & (exons["p_beyond"] > 0), is_reversed
        keys = exons[rows][["start" if is_reversed else "end", "strand"]].tolist()
        self._open_introns = dict[tuple[int, int], float](zip(keys, exons["p_beyond"][rows].tolist(), strict=True))
        self._coverage = Coverage(exons)
        self._sites = defaultdict[tuple[int, int, int], float](float)  # By site type, strand and position.
        self._starts = defaultdict[tuple[int, int], dict[int, float]](dict)  # By frame and the exon's 3' boundary.
        is_forward = exons["strand"] > 0
        heads, tails = (np.where(is_forward, exons[a], exons[b]) for a, b in (("start", "end"), ("end", "start")))
        columns = heads, tails, get_frames(exons), *(exons[name] for name in ("strand", "site5", "site3", "posterior"))
        for head, tail, frame, strand, site5, site3, posterior in zip(*(c.tolist() for c in columns), strict=True):
            self._sites[site5, strand, head] += posterior
            self._sites[site3, strand, tail] += posterior
            if site5 == START:
                self._starts[frame, tail][head] = posterior

    def _get_arc_posterior(self, start: int, end: int, strand: int) -> float:
        p_beyond = self._open_introns.get((end if self._is_reversed else start, strand), 0.0)
        return self._arcs.get((start, end, strand)) or p_beyond

    def score_gene(self, gene: Feature) -> GeneScores:
        strand, frames = gene.strand, list(_iter_frames(gene))
        ranges = np.array([piece[:2] for piece in gene.pieces])
        coding_bases = np.diff(self._coverage.count_before(np.array(frames)[:, None], ranges)).sum()
        exons = ranges[:, ::strand].tolist()
        site_probabilities = [
            min(self._sites.get((DONOR, strand, donor), 0.0), self._sites.get((ACCEPTOR, strand, acceptor), 0.0))
            for (_, donor), (acceptor, _) in pairwise(exons)
            if abs(acceptor - donor) >= MIN_NONCODING_LENGTH  # A shorter gap is a frameshift.
        ]
        weakest = min(self._get_arc_posterior(a, b, strand) for a, b in pairwise(np.sort(ranges, axis=None).tolist()))
        confidence = float(combine_confidence(max(float(coding_bases), 0) / max(gene.size, 1), min(weakest, 1)))
        scores = GeneScores(confidence, site_probability=min(site_probabilities, default=None))
        if gene.partial5:
            return scores
        head, tail = exons[0]
        starts = self._starts.get((frames[0], tail), {})
        # Not normalised over `starts`, because the model may prefer a start in another exon.
        scores = scores._replace(start_probability=min(self._sites.get((START, strand, head), 0.0), 1.0))
        best = max(starts, key=starts.__getitem__, default=head)
        if (best_probability := self._sites.get((START, strand, best), 0.0)) <= (scores.start_probability or 0):
            return scores
        first_exon = Piece(min(best, tail), max(best, tail), strand)
        best_gene = replace(gene, pieces=(first_exon, *gene.pieces[1:]), phase=0)
        return scores._replace(best_start_gene=best_gene, best_start_probability=min(best_probability, 1.0))


def _iter_frames(gene: Feature) -> Iterator[int]:
    """Yield the frame of each piece, as `get_frames` numbers them."""
    phase = gene.phase
    for start, end, strand in gene.pieces:
        yield (end - phase) % 3 + 3 if strand < 0 else (start + phase) % 3
        phase -= end - start
