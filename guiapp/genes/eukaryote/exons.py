"""Enumerates and scores the candidate exons of one strand."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from guiapp.genes.common.markov import accumulate_scores
from guiapp.genes.eukaryote.lengths import FLANK_LENGTH
from guiapp.genes.eukaryote.model import INTRON, MAX_EXON_LENGTH, Model
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, EDGE, SITE_TYPES, START, STOP, score_sites
from guiapp.genes.eukaryote.strand import UNKNOWN_KMER, Strand
from guiapp.genome import orfs
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.runtime.arrays import Array, BoolArray, Codes, Floats, Ints
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.kernel import kernel

EXON = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("score", np.float64),
        ("left_states", np.int32),  # The states that may lie on either side, as bit sets.
        ("right_states", np.int32),
        ("posterior", np.float32),  # Of exactly this exon.
        ("coding_posterior", np.float32),  # That a base is coding in this frame, averaged over the exon.
        ("p_leftmost", np.float32),  # That its gene is truncated on the left, given that it is an exon.
        ("p_rightmost", np.float32),
        ("p_beyond", np.float32),  # That the intron on its right ends beyond the region, given that it is an exon.
        ("coding_score", np.float32),  # The log-odds of its codons alone.
        ("hint_score", np.float32),  # The bonus for sites that evidence supports. It is not part of "score".
        ("network_score", np.float32),  # The corrections of "score" in the splice graph.
        ("evidence_score", np.float32),
        ("intron_posterior", np.float32),  # In a chain, of the intron on its left, or 1 if there is none.
        ("gene", np.int32),
        ("is_low_confidence", np.bool_),  # As a training example.
        ("strand", np.int8),
        ("phase", np.int8),  # Bases to skip at the 5' end.
        ("site5", np.int8),  # START, ACCEPTOR or EDGE.
        ("site3", np.int8),  # DONOR, STOP or EDGE.
    ],
    align=True,
)
# States 0 to 3 are intergenic: 2 if the left gene is reverse, plus 1 if the right one is. Intron states follow.
INTERGENIC = 0b1111
GENE_END_STATES = {1: (0b0101, 0b0011), -1: (0b1010, 0b1100)}  # By strand, the states left and right of a gene.
# By site type, the exon's bases that the site model scores in place of the coding model.
SITE_OVERLAPS = np.array([SITE_TYPES[START].after, SITE_TYPES[ACCEPTOR].after, SITE_TYPES[DONOR].before, 3, 0])
_ACCEPTOR_BASES, _DONOR_BASES = (
    SITE_TYPES[ACCEPTOR].before,
    SITE_TYPES[DONOR].after,
)  # Of an intron, in its sites' windows.
_LATER_START_PENALTY = 2.5  # For a start codon after the first of its ORF, where a ribosome would have begun.
_EDGE_SCORE, _TRUNCATED_LENGTH_SCORE = -3.0, -5.0  # For an exon that reaches the end of its segment.
_MIN_STOP_SCORE = -5.0  # Any stop codon must be able to end a gene.
_MIN_SITE_SCORE, _MIN_EXON_SCORE = -0.5, -2.0
_BEAM = 20.0  # The nats by which a 5' end may score below the best of its frame.
_DONOR_BEAM = 6.0  # The same at a donor that scores 0. A better donor widens the beam.
# An acceptor above this score, or with a hint, ranks as the best of its frame. Otherwise the beam would remove it after
# an intron that the preceding exon's frame reads through.
_STRONG_ACCEPTOR_SCORE = 6.0
_MAX_OPEN_ENDS = 24  # 5' ends kept for each frame. The bound keeps the cost linear in repeats.
_HINT_BONUS_RANGE = 4.0, 12.0

type HintedSites = tuple[Ints, Ints]  # Site types and local positions.


class Candidates(NamedTuple):
    exons: Array
    # Contributions to adjacent introns, of shape (left or right, short or long intron, exon). A long intron scores
    # only its flanks.
    flanks: Floats

    def take(self, rows: Ints) -> Candidates:
        return Candidates(self.exons.take(rows), self.flanks.take(rows, axis=-1))


@dataclass(frozen=True, eq=False)
class StrandScores:
    """A model's scores at every position of one strand."""

    strand: Strand
    codon_kinds: Codes
    orf_breaks: list[Ints]  # By frame, the positions of the codons that end an ORF.
    sites: Floats  # Shape (site type, position); -inf where there is no site.
    coding: Floats  # Prefix sums, shape (frame, position).
    intron: Floats  # Prefix sums.

    @classmethod
    def from_strand(cls, strand: Strand, model: Model) -> Self:
        kmers, code = strand.get_binned_kmers(model.gc_bin_edges), get_genetic_code(model.code)
        coding = accumulate_scores(np.where(strand.is_masked, UNKNOWN_KMER, kmers), model.coding_table)
        intron, leader = (accumulate_scores(kmers, table)[0] for table in model.flank_tables)
        sites, kinds = score_sites(strand, model.sites, model.branch, code), strand.classify_codons(code)
        starts = np.flatnonzero(sites[START] > -np.inf)
        sites[START, starts] += leader[starts - SITE_TYPES[START].before] - leader[starts - FLANK_LENGTH]
        orf_breaks: list[Ints] = [frame + 3 * np.flatnonzero(kinds[frame::3] >= orfs.STOP) for frame in range(3)]
        for frame, breaks in enumerate(orf_breaks):
            in_frame = starts[starts % 3 == frame]
            sites[START, in_frame[1:][np.diff(np.searchsorted(breaks, in_frame)) == 0]] -= _LATER_START_PENALTY
        return cls(strand, kinds, orf_breaks, sites, coding, intron)


def find_candidate_exons(scores: StrandScores, model: Model, hinted_sites: HintedSites | None) -> Candidates:
    """Return the exons in forward coordinates. A hinted site gets a bonus, so that even a weak one is a candidate."""
    strand, sites = scores.strand, scores.sites
    if hinted_sites:
        sites = sites.copy()
        sites[hinted_sites] = np.clip(1 - sites[hinted_sites], *_HINT_BONUS_RANGE) + sites[hinted_sites]
    # Where introns are rare, a splice site needs a higher score.
    min_splice_score = max(_MIN_SITE_SCORE, -float(np.log(model.noncoding_density[INTRON])) - 9.5)
    is_strong = sites[ACCEPTOR] > np.minimum(scores.sites[ACCEPTOR], _STRONG_ACCEPTOR_SCORE)
    inputs = scores.codon_kinds, sites, is_strong, scores.coding, *strand.segments
    exons = np.zeros(len(strand.codes) // 4, EXON)
    while True:
        checkpoint()
        count = _fill_exons(*inputs, model.exon_length_table, model.transitions, min_splice_score, exons)
        if count <= len(exons):
            break
        exons = np.zeros(count, EXON)
    checkpoint()
    exons = exons[:count]
    if hinted_sites:
        for site, position in ((exons["site5"], exons["start"]), (exons["site3"], exons["end"])):
            rows = np.flatnonzero(site != EDGE)
            cells = site[rows], position[rows]
            exons["hint_score"][rows] += sites[cells] - scores.sites[cells]
        exons["score"] -= exons["hint_score"]
    leaving, entering, class_count = build_intron_states(get_genetic_code(model.code))
    shift, (at_start, at_stop) = 4 + class_count * (strand.sign < 0), GENE_END_STATES[strand.sign][:: strand.sign]
    states, flanks = np.zeros((2, count), np.int32), np.zeros((2, 2, count))
    _fill_sides(
        exons,
        strand.triplets,
        scores.coding,
        scores.intron,
        entering << shift,
        leaving << shift,
        at_start,
        at_stop,
        states,
        flanks,
    )
    exons["left_states"], exons["right_states"] = states[:: strand.sign]
    exons["start"], exons["end"] = strand.to_forward_ranges(exons["start"], exons["end"])
    exons["strand"] = strand.sign
    return Candidates(exons, np.ascontiguousarray(flanks[:: strand.sign]))


@cache
def build_intron_states(code: GeneticCode) -> tuple[Ints, Ints, int]:
    """Classify introns by the first bases of the split codon, so that no stop codon forms across an intron.

    Returns the class after (leftover bases, last triplet) and the classes allowed before (phase, first triplet), as
    bit sets, and the number of classes. No intron may adjoin an unknown triplet.
    """
    leaving, entering = np.zeros((2, 3, 65), np.int32)
    classes: dict[tuple[int, bytes], int] = {}
    triplets = np.arange(64)
    for leftover in range(3):
        stops = code.stops.reshape(4**leftover, -1) & (leftover > 0)
        for prefix, completes_stop in enumerate(stops):
            bit = 1 << classes.setdefault((leftover, completes_stop.tobytes()), len(classes))
            leaving[leftover, :64][triplets % 4**leftover == prefix] = bit
            entering[-leftover % 3, :64][~completes_stop[triplets >> 2 * leftover]] |= bit
    return leaving, entering, len(classes)


@kernel
def _fill_sides(
    exons: Array, triplets: Ints, coding: Floats, intron: Floats, entering: Ints, leaving: Ints, at_start: int,
    at_stop: int, states: Ints, flanks: Floats,
) -> None:  # fmt: skip
    """Write each exon's coding score, and the `states` and `flanks` of its 5' and 3' sides. An EDGE has none."""
    for row in range(len(exons)):
        exon = exons[row]
        start, end, phase = exon.start, exon.end, exon.phase
        exon.coding_score = coding[(start + phase) % 3, end - 3] - coding[(start + phase) % 3, start]
        if exon.site5 == START:
            states[0, row] = at_start
        elif exon.site5 == ACCEPTOR:
            states[0, row], total = entering[phase, triplets[start + 2]], intron[start - _ACCEPTOR_BASES]
            flanks[0, 0, row], flanks[0, 1, row] = total, total - intron[start - FLANK_LENGTH]
        if exon.site3 == STOP:
            states[1, row] = at_stop
        elif exon.site3 == DONOR:
            states[1, row], total = leaving[(end - start - phase) % 3, triplets[end - 1]], intron[end + _DONOR_BASES]
            flanks[1, 0, row], flanks[1, 1, row] = -total, intron[end + FLANK_LENGTH] - total
        if (exon.site5 == ACCEPTOR and states[0, row] == 0) or (exon.site3 == DONOR and states[1, row] == 0):
            exon.score = -1e4  # Unknown bases adjoin the intron.


@kernel
def _fill_exons(
    codon_kinds: Codes, sites: Floats, is_strong: BoolArray, coding: Floats, starts: Ints, ends: Ints,
    length_table: Floats, transitions: Floats, min_splice_score: float, exons: Array,
) -> int:  # fmt: skip
    """Scan each segment with a beam of open 5' ends per frame. The returned count may exceed `len(exons)`."""
    open_starts = np.empty((3, _MAX_OPEN_ENDS), np.int64)
    open_sites = np.empty((3, _MAX_OPEN_ENDS), np.int64)
    open_scores = np.empty((3, _MAX_OPEN_ENDS))
    open_ranks = np.empty((3, _MAX_OPEN_ENDS))  # The scores that the beam compares.
    open_counts, best = np.empty(3, np.int64), np.empty(3)
    count = 0
    for segment in range(len(starts)):
        low, high = starts[segment], ends[segment]
        for frame in range(3):
            open_counts[frame], best[frame] = 1, -np.inf
            open_starts[frame, 0], open_sites[frame, 0] = low, EDGE
            open_scores[frame, 0] = open_ranks[frame, 0] = _EDGE_SCORE - coding[frame, low]
        for position in range(low, high + 1):
            is_after_stop = codon_kinds[position - 3] == orfs.STOP
            if is_after_stop or sites[DONOR, position] > min_splice_score or position == high:
                for frame in range(3):
                    if is_after_stop and position % 3 == frame:
                        site3, site_score = STOP, max(sites[STOP, position], _MIN_STOP_SCORE)
                    elif position == high:
                        site3, site_score = EDGE, _EDGE_SCORE
                    elif sites[DONOR, position] > min_splice_score:
                        site3, site_score = DONOR, sites[DONOR, position]
                    else:
                        continue
                    beam = min(_BEAM, _DONOR_BEAM + 2 * site_score if site3 == DONOR else _BEAM)
                    kept_count, min_score = 0, best[frame] - beam
                    for slot in range(open_counts[frame]):
                        start, site5 = open_starts[frame, slot], open_sites[frame, slot]
                        if position - start < 3:
                            if site3 == STOP:  # This 5' end lies inside the stop codon, so it stays open.
                                open_starts[frame, kept_count], open_sites[frame, kept_count] = start, site5
                                open_scores[frame, kept_count] = open_scores[frame, slot]
                                open_ranks[frame, kept_count] = open_ranks[frame, slot]
                                kept_count += 1
                            continue
                        if open_ranks[frame, slot] < min_score:
                            continue
                        phase = (frame - start) % 3
                        coding_end = max(position - SITE_OVERLAPS[site3], start + SITE_OVERLAPS[site5])
                        score = open_scores[frame, slot] + site_score + coding[frame, coding_end]
                        if site5 == EDGE or site3 == EDGE:
                            score += _TRUNCATED_LENGTH_SCORE
                        else:
                            exon_type = 2 * (site5 == ACCEPTOR) + (site3 == DONOR)
                            score += length_table[exon_type, min(position - start, MAX_EXON_LENGTH)]
                            score += transitions[exon_type, phase, (position - frame) % 3]
                        if score > _MIN_EXON_SCORE:
                            if count < len(exons):
                                exon = exons[count]
                                exon.start, exon.end, exon.score = start, position, score
                                exon.phase, exon.site5, exon.site3 = phase, site5, site3
                            count += 1
                    if site3 == STOP:
                        open_counts[frame], best[frame] = kept_count, -np.inf
            if sites[START, position] > _MIN_SITE_SCORE or sites[ACCEPTOR, position] > min_splice_score:
                for site5, threshold in ((START, _MIN_SITE_SCORE), (ACCEPTOR, min_splice_score)):
                    for frame in range(3):
                        if sites[site5, position] <= threshold or (site5 == START and position % 3 != frame):
                            continue
                        score = sites[site5, position] - coding[frame, position + SITE_OVERLAPS[site5]]
                        rank = max(score, best[frame]) if site5 == ACCEPTOR and is_strong[position] else score
                        if rank < best[frame] - _BEAM:
                            continue
                        best[frame] = max(best[frame], score)
                        slot, worst = open_counts[frame], 0
                        for other in range(slot):
                            if open_ranks[frame, other] < open_ranks[frame, worst]:
                                worst = other
                        if slot < _MAX_OPEN_ENDS:
                            open_counts[frame] += 1
                        elif rank > open_ranks[frame, worst]:
                            slot = worst
                        else:
                            continue
                        open_starts[frame, slot], open_sites[frame, slot] = position, site5
                        open_scores[frame, slot], open_ranks[frame, slot] = score, rank
    return count
