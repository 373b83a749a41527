"""Finds tRNA genes on one strand."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from guiapp.genes.rna.candidate import MIN_LOG_ODDS, Anticodon, RnaCandidate, resolve_overlaps
from guiapp.genes.rna.cloverleaf import Cloverleaf, CloverleafScores
from guiapp.genes.rna.forms import ARM_NAMES, Form, get_mitochondrial_form, get_selenocysteine_form, get_standard_form
from guiapp.genes.rna.kmer_filter import KmerHits
from guiapp.genes.rna.model import ISOTYPES, RnaModel
from guiapp.genes.rna.strand import Strand, score_composition
from guiapp.genes.rna.trna_search import Matches, SearchLimits, find_t_arms, match_cloverleaves, select_local_maxima
from guiapp.genome.bases import decode_bases
from guiapp.runtime.arrays import Floats

STANDARD_LIMITS = SearchLimits(58, 98, 5.0, allows_introns=True)
SELENOCYSTEINE_LIMITS = SearchLimits(82, 102, 9.0)
MITOCHONDRIAL_LIMITS = SearchLimits(48, 78, 1.0)
# The prior log-odds of a tRNA at one position.
_STANDARD_PRIOR, _SELENOCYSTEINE_PRIOR, _MITOCHONDRIAL_PRIOR = -17.0, -22.0, -4.0
_CLUSTER_RADIUS, _CLUSTER_SCORE, _MIN_NEIGHBOUR_LOG_ODDS = 1000, 4.5, 5.0
_FRAGMENT_SCORE = -10.0
_MIN_SELENOCYSTEINE_LENGTH = 84  # Implies a long variable arm.
_METHIONINE_ISOTYPES = "Met", "fMet", "Ile2"


def find_trnas(strand: Strand, hits: KmerHits, model: RnaModel, is_mitochondrial: bool) -> list[RnaCandidate]:
    """`is_mitochondrial` adds the forms of animal mitochondria."""
    candidates = resolve_overlaps(_iter_candidates(strand, hits, model, is_mitochondrial))
    if not is_mitochondrial:
        candidates = list(_reward_clusters(strand, list(map(_penalise_fragment, candidates))))
    return [candidate for candidate in candidates if candidate.log_odds >= MIN_LOG_ODDS]


def _penalise_fragment(candidate: RnaCandidate) -> RnaCandidate:
    """An integrated element often duplicates the 3' half of a tRNA gene, which scores well by itself."""
    parts = candidate.score_parts
    is_fragment = parts["D arm"] + (0 if "Intron" in parts else parts["Acceptor stem"]) < 0
    return candidate.add_score("No 5' half", _FRAGMENT_SCORE) if is_fragment else candidate


def _reward_clusters(strand: Strand, candidates: list[RnaCandidate]) -> Iterator[RnaCandidate]:
    """Raise the prior of each candidate near a confident one, because tRNA genes cluster."""
    starts = np.array([candidate.feature.start for candidate in candidates], np.int64)
    is_confident = np.array([candidate.log_odds >= _MIN_NEIGHBOUR_LOG_ODDS for candidate in candidates], bool)
    segment_starts, segment_ends = strand.get_segment_bounds(starts)
    firsts = starts[is_confident].searchsorted(np.maximum(starts - _CLUSTER_RADIUS, segment_starts))
    lasts = starts[is_confident].searchsorted(np.minimum(starts + _CLUSTER_RADIUS, segment_ends))
    for candidate, has_neighbour in zip(candidates, lasts - firsts > is_confident, strict=True):
        yield candidate.add_score("Nearby tRNA gene", _CLUSTER_SCORE) if has_neighbour else candidate


def _iter_candidates(strand: Strand, hits: KmerHits, model: RnaModel, is_mitochondrial: bool) -> Iterator[RnaCandidate]:
    form, scores = get_standard_form(), model.standard_trna
    t_arms = find_t_arms(strand, hits, form, scores, model.t_motif_scores)
    matches = match_cloverleaves(strand, *t_arms, form, scores, STANDARD_LIMITS)
    isotype_tables = None if is_mitochondrial else model.isotype_tables
    yield from _build_candidates(strand, matches, form, scores, _STANDARD_PRIOR, isotype_tables)

    form, scores = get_selenocysteine_form(), model.selenocysteine_trna
    matches = match_cloverleaves(strand, *t_arms, form, scores, SELENOCYSTEINE_LIMITS)
    for candidate in _build_candidates(strand, matches, form, scores, _SELENOCYSTEINE_PRIOR):
        if candidate.anticodon and candidate.anticodon.isotype == "Sec":
            yield candidate

    if is_mitochondrial and len(strand.segment_starts):  # The T arm may be missing, so every position is tried.
        form, scores = get_mitochondrial_form(), model.mitochondrial_trna
        t_ends = np.arange(strand.segment_starts[0], strand.segment_ends[-1])
        matches = match_cloverleaves(strand, t_ends, np.zeros(len(t_ends), "f4"), form, scores, MITOCHONDRIAL_LIMITS)
        yield from _build_candidates(strand, matches, form, scores, _MITOCHONDRIAL_PRIOR)


def get_exons(matches: Matches, row: int, end: int) -> list[tuple[int, int]]:
    """Return the spans of a match that is extended to `end`."""
    start, intron_start, intron_length = matches.start[row], matches.intron_start[row], matches.intron_length[row]
    return [(start, intron_start), (intron_start + intron_length, end)] if intron_length else [(start, end)]


def build_cloverleaf(strand: Strand, matches: Matches, row: int, form: Form) -> Cloverleaf:
    exons = get_exons(matches, row, matches.end[row] + 3)
    return Cloverleaf(form, np.concatenate([strand.bases[a:b] for a, b in exons]), matches.shape_indices[row])


def _build_candidates(
    strand: Strand,
    matches: Matches,
    form: Form,
    scores: CloverleafScores,
    prior: float,
    isotype_tables: Floats | None = None,
) -> Iterator[RnaCandidate]:
    rows = np.flatnonzero(matches.score + prior >= MIN_LOG_ODDS)
    for row in rows[select_local_maxima(matches.end[rows], matches.score[rows], 1.0)].tolist():
        end = int(matches.end[row]) + 1
        origin, segment = strand.get_segment(matches.start[row])
        composition = sum(score_composition(segment, a - origin, b - origin) for a, b in get_exons(matches, row, end))
        if matches.score[row] + prior + composition < MIN_LOG_ODDS:
            continue
        cloverleaf = build_cloverleaf(strand, matches, row, form)
        if matches.intron_length[row] and cloverleaf.anticodon_offset is None:
            continue
        part_scores = cloverleaf.score_parts(scores)
        parts = dict(zip(("Acceptor stem", *ARM_NAMES), part_scores.tolist(), strict=True))
        if matches.intron_length[row]:
            parts["Intron"] = matches.score[row] - part_scores.sum()
        parts |= {"Base composition": composition, "Prior": prior}

        tail_length = 3 * (decode_bases(strand.bases[end : end + 3]) == b"CCA")
        yield replace(
            RnaCandidate.from_spans("tRNA", get_exons(matches, row, end + tail_length), parts),
            structure=cloverleaf.structure + "." * tail_length,
            anticodon=_read_anticodon(cloverleaf, isotype_tables),
        )


def _read_anticodon(cloverleaf: Cloverleaf, isotype_tables: Floats | None) -> Anticodon | None:
    if (offset := cloverleaf.anticodon_offset) is None:
        return None
    bases = decode_bases(cloverleaf.bases[offset : offset + 3]).decode()
    # The selenocysteine tRNAs of archaea and eukaryotes are found with the standard form too.
    if bases == "TCA" and len(cloverleaf.bases) >= _MIN_SELENOCYSTEINE_LENGTH:
        return Anticodon(offset, bases, "Sec")
    if isotype_tables is None:
        return Anticodon(offset, bases, "")
    scores = dict(zip(ISOTYPES, isotype_tables[:, *cloverleaf.observations].sum(axis=1).tolist(), strict=True))
    return Anticodon(offset, bases, max(_METHIONINE_ISOTYPES if bases == "CAT" else ISOTYPES, key=scores.__getitem__))
