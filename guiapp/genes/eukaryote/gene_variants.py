"""Scores a gene by the components of the model, and its variants that have one boundary moved."""

from dataclasses import replace

import numpy as np

from guiapp.analysis.gene_analysis import Alternative
from guiapp.genes.eukaryote.decoding import Decoder
from guiapp.genes.eukaryote.exons import SITE_OVERLAPS, StrandScores, build_intron_states
from guiapp.genes.eukaryote.lengths import FLANK_LENGTH, HEAD_LENGTH, MIN_NONCODING_LENGTH, score_lengths
from guiapp.genes.eukaryote.mea_decoding import lookup_arcs
from guiapp.genes.eukaryote.model import INTRON, MAX_EXON_LENGTH, get_exon_types
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, EDGE, SITE_TYPES, START, STOP
from guiapp.genes.eukaryote.splice_graph import TEMPERATURE
from guiapp.genes.eukaryote.strand import GC_RADIUS, PADDING
from guiapp.genome.bases import decode_bases
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.runtime.arrays import Array, BoolArray, Floats, Ints

_MAX_SHIFT = 1500  # Bases by which a boundary may move.
_MAX_ALTERNATIVES = 6  # For each boundary.
_MIN_SITE_SCORES = {START: -np.inf, ACCEPTOR: -3.0, DONOR: -3.0}
_SITE_PART_NAMES = ("Start site", "Acceptor sites", "Donor sites", "Stop site")
_CORRECTION_FIELDS = {"Neural network": "network_score", "Evidence": "evidence_score"}


class GeneScorer:
    """Scores variants of one gene: rows of exon `starts` and `ends`, 5' to 3', local to the gene's strand."""

    def __init__(self, decoder: Decoder, gene: Array) -> None:
        sign, margin = int(gene["strand"][0]), _MAX_SHIFT + GC_RADIUS
        start, end = int(gene["start"][0]) - margin, int(gene["end"][-1]) + margin
        self.model, self.exons = decoder.tiles.model, gene[::sign]
        row = decoder.contigs.locate_positions(gene["start"])[0]
        self.circular_length = decoder.contigs.sequences[row].circular_length
        self.strand = decoder.tiles.reader.read(start, end).strands[sign < 0]
        self.likely_arcs = [arcs[arcs["strand"] == sign] for arcs in decoder.get_likely_arcs(start, end)[:2]]
        self.scores = StrandScores.from_strand(self.strand, self.model)
        self.starts, self.ends = self.strand.to_local_ranges(self.exons)
        self.frames = (self.starts + self.exons["phase"]) % 3

    def compute_score_parts(self, starts: Ints, ends: Ints) -> dict[str, Floats]:
        """Return the log-odds of each variant, by component of the model."""
        site5, site3, scores, model = self.exons["site5"], self.exons["site3"], self.scores, self.model
        coding_starts = starts + SITE_OVERLAPS[site5]
        coding_ends = np.maximum(ends - SITE_OVERLAPS[site3], coding_starts)
        coding = scores.coding[self.frames, coding_ends] - scores.coding[self.frames, coding_starts]
        parts = {"Coding": coding.sum(axis=1)}
        for site, name in enumerate(_SITE_PART_NAMES):
            positions = starts[:, site5 == site] if site in (START, ACCEPTOR) else ends[:, site3 == site]
            parts[name] = np.nan_to_num(scores.sites[site, positions], neginf=0).sum(axis=1)
        donors, acceptors, sums = ends[:, :-1], starts[:, 1:], scores.intron
        whole = sums[acceptors - SITE_TYPES[ACCEPTOR].before] - sums[donors + SITE_TYPES[DONOR].after]
        middle = sums[acceptors - FLANK_LENGTH] - sums[donors + FLANK_LENGTH]
        parts["Intron composition"] = (whole - middle * (acceptors - donors >= HEAD_LENGTH)).sum(axis=1)
        types, is_complete = get_exon_types(self.exons), (site5 != EDGE) & (site3 != EDGE)
        exon_scores = model.exon_length_table[types, np.minimum(ends - starts, MAX_EXON_LENGTH)]
        exon_scores = exon_scores + model.transitions[types, self.exons["phase"], (ends - self.frames) % 3]
        intron_scores = score_lengths(model.noncoding_lengths[INTRON], acceptors - donors)
        parts["Lengths"] = exon_scores[:, is_complete].sum(axis=1) + intron_scores.sum(axis=1)
        for name, field in _CORRECTION_FIELDS.items():
            parts[name] = self._sum_corrections(field, starts, ends)
        return parts

    def _sum_corrections(self, field: str, starts: Ints, ends: Ints) -> Floats:
        """An exon or intron that is too unlikely to have a correction gets that of the gene's own, if negative."""
        starts, ends = np.vstack((self.starts, starts)), np.vstack((self.ends, ends))
        totals = np.zeros(len(starts))
        for arcs, ranges in zip(self.likely_arcs, ((starts, ends), (ends[:, :-1], starts[:, 1:])), strict=True):
            scores = lookup_arcs(arcs, field, *self.strand.to_forward_ranges(*ranges))
            totals += np.where(np.isnan(scores), np.fmin(scores[0], 0), scores).sum(axis=1)
        return totals[1:]

    def list_alternatives(self, gene: Feature) -> tuple[Alternative, ...]:
        alternatives: list[Alternative] = []
        for index, exon in enumerate(self.exons):
            for site in (int(exon["site5"]), int(exon["site3"])):
                if site not in (STOP, EDGE):
                    alternatives += self._list_site_alternatives(gene, index, site)
        return tuple(alternatives)

    def _list_site_alternatives(self, gene: Feature, index: int, site: int) -> list[Alternative]:
        """Return the current and the best other positions for one site of exon `index`."""
        strand, current = self.strand, (self.ends if site == DONOR else self.starts)[index]
        positions = current + np.arange(-_MAX_SHIFT, _MAX_SHIFT + 1, 3)
        positions = positions[(positions >= PADDING) & (positions <= len(strand.codes) - PADDING)]
        site_scores = self.scores.sites[site]
        positions = positions[(site_scores[positions] > _MIN_SITE_SCORES[site]) | (positions == current)]
        starts, ends = np.tile(self.starts, (len(positions), 1)), np.tile(self.ends, (len(positions), 1))
        (ends if site == DONOR else starts)[:, index] = positions
        is_allowed = self._is_valid(starts, ends, index) | (positions == current)
        positions, starts, ends = positions[is_allowed], starts[is_allowed], ends[is_allowed]
        totals = np.sum(list(self.compute_score_parts(starts, ends).values()), axis=0)
        probabilities = np.exp(totals / TEMPERATURE - np.logaddexp.reduce(totals / TEMPERATURE))
        origin = gene.pieces[0].start - self.starts[0] if gene.strand > 0 else gene.pieces[0].end + self.starts[0]
        alternatives = []
        for row in np.sort(np.argsort(np.where(positions == current, -np.inf, -totals))[:_MAX_ALTERNATIVES]):
            ranges = np.sort(origin + gene.strand * np.column_stack((starts[row], ends[row])))
            shift = int(ranges.min() % self.circular_length - ranges.min()) if self.circular_length else 0
            pieces = tuple(Piece(start, end, gene.strand) for start, end in (ranges + shift).tolist())
            bases = decode_bases(strand.get_windows(positions[row : row + 1], 6, 6)[0]).decode()
            details = {
                "Exon": str(index + 1),
                "Sequence": bases[:6] + bases[6:].lower() if site == DONOR else bases[:6].lower() + bases[6:],
                "Signal": f"{site_scores[positions[row]]:.1f}",
                "Probability": f"{probabilities[row]:.0%}",
            }
            position = int(origin + shift + gene.strand * positions[row])
            variant, score = replace(gene, pieces=pieces), float(totals[row])
            alternatives.append(Alternative(variant, SITE_TYPES[site].name, position, score, details))
        return alternatives

    def _is_valid(self, starts: Ints, ends: Ints, index: int) -> BoolArray:
        """Flag the variants of exon `index` with no internal stop codon, no gap, and no part that is too short."""
        breaks, gaps = self.scores.orf_breaks[self.frames[index]], self.strand.segments[1]
        last_codon = ends[:, index] - 3 * (1 + (self.exons["site3"][index] == STOP))
        is_valid = np.searchsorted(breaks, starts[:, index]) >= np.searchsorted(breaks, last_codon, "right")
        is_valid &= np.searchsorted(gaps, starts[:, 0], "right") == np.searchsorted(gaps, ends[:, -1])
        donors, acceptors = ends[:, :-1], starts[:, 1:]
        is_valid &= (ends - starts >= 3).all(axis=1)
        is_valid &= (acceptors - donors >= MIN_NONCODING_LENGTH).all(axis=1)
        leaving, entering, _ = build_intron_states(get_genetic_code(self.model.code))
        phases, triplets = self.exons["phase"][1:], self.strand.triplets
        shared_states = leaving[-phases % 3, triplets[donors - 1]] & entering[phases, triplets[acceptors + 2]]
        return is_valid & shared_states.all(axis=1)
