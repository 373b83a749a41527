"""Fits cloverleaf scores to unaligned tRNA genes by Viterbi training: parse, count, and repeat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from guiapp.genes.rna.cloverleaf import PAIR_ODDS, Cloverleaf, CloverleafScores
from guiapp.genes.rna.forms import Form, list_columns
from guiapp.genes.rna.model import ISOTYPES
from guiapp.genes.rna.strand import PADDING, Strand
from guiapp.genes.rna.trna import build_cloverleaf
from guiapp.genes.rna.trna_search import SearchLimits, match_cloverleaves
from guiapp.genome.bases import AMBIGUOUS, BASES, MIN_GAP_LENGTH, decode_bases
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Floats, Ints

FLANK = 3  # Bases on each side of an example, because annotated ends are inexact.
_MAX_TAIL_LENGTH = 6 + FLANK  # From the discriminator to the end of an example.
_ITERATION_COUNT = 4
_PSEUDOCOUNT, _SHAPE_PSEUDOCOUNT, _ISOTYPE_PSEUDOCOUNT = 6.0, 0.3, 3.0
_AMBIGUOUS_SCORE = -1.0
# The conserved bases that anchor the first parse.
_CONSENSUS = {
    "8": "T", "14": "A", "18": "G", "19": "G", "21": "A", "32": "CT", "33": "T", "37": "AG",
    "54": "T", "55": "T", "56": "C", "57": "AG", "58": "A",
}  # fmt: skip
_ANTICODON_LABELS = "34", "35", "36"


class TrnaExample(NamedTuple):
    bases: Codes  # Spliced, with `FLANK` bases on each side.
    amino_acid: str
    weight: float = 1.0


def fit_cloverleaf(examples: Sequence[TrnaExample], form: Form, limits: SearchLimits) -> CloverleafScores:
    prior = _build_prior(form)
    scores = _estimate_scores(form, [], [], prior)
    for _ in range(_ITERATION_COUNT):
        parses = parse_examples(examples, form, scores, limits)
        weights = [examples[index].weight for index in parses]
        scores = _estimate_scores(form, list(parses.values()), weights, prior)
    return scores


def fit_isotype_tables(
    examples: Sequence[TrnaExample], form: Form, scores: CloverleafScores, limits: SearchLimits
) -> Floats:
    """Return the log-odds of each isotype against all tRNAs, for a naive Bayes classifier."""
    parses = parse_examples(examples, form, scores, limits)
    isotypes = {index: _get_isotype(examples[index].amino_acid, parse) for index, parse in parses.items()}
    pooled = _normalise_counts(_count_bases(form, list(parses.values())), _build_prior(form), _PSEUDOCOUNT)
    tables = np.zeros((len(ISOTYPES), len(form.labels), 5, 5), np.float32)
    for table, isotype in zip(tables, ISOTYPES, strict=True):
        counts = _count_bases(form, [parse for index, parse in parses.items() if isotypes[index] == isotype])
        table[:, :4, :4] = np.log((_normalise_counts(counts, pooled, _ISOTYPE_PSEUDOCOUNT) + 1e-9) / (pooled + 1e-9))
    tables[:, [form.labels[label] for label in (*_ANTICODON_LABELS, "tail")]] = 0
    return tables


def parse_examples(
    examples: Sequence[TrnaExample], form: Form, scores: CloverleafScores, limits: SearchLimits
) -> dict[int, Cloverleaf]:
    """Return the best parse of each example, by index, unless it has none with a positive score."""
    gap = np.full(MIN_GAP_LENGTH, AMBIGUOUS, np.uint8)
    strand = Strand.from_bases(np.concatenate([gap, *(part for bases, *_ in examples for part in (bases, gap))]))
    starts = PADDING + len(gap) + compute_offsets(np.array([len(example.bases) + len(gap) for example in examples]))
    ends = (starts[1:, None] - len(gap) - np.arange(_MAX_TAIL_LENGTH, 1, -1)).ravel()
    limits = limits._replace(min_acceptor_score=-5.0, allows_introns=False)
    matches = match_cloverleaves(strand, ends - form.acceptor_length, np.zeros(len(ends), "f4"), form, scores, limits)
    indices = starts.searchsorted(matches.end) - 1
    is_valid = (matches.score > 0) & (matches.start <= starts[indices] + 2 * FLANK)
    best_rows = {int(indices[row]): row for row in np.argsort(matches.score).tolist() if is_valid[row]}
    return {index: build_cloverleaf(strand, matches, row, form) for index, row in sorted(best_rows.items())}


def _get_isotype(amino_acid: str, parse: Cloverleaf) -> str:
    """Annotations do not mark initiators, so these are labelled by G29 G30 G31 and a weak first acceptor pair."""
    offset, bases = parse.anticodon_offset, decode_bases(parse.bases).decode()
    if offset is None or bases[offset : offset + 3] != "CAT":
        return amino_acid
    is_initiator = bases[offset - 4 : offset - 2] == "GG" and bases[0] + bases[-4] not in ("GC", "CG", "GT")
    return "fMet" if is_initiator else "Ile2" if amino_acid == "Ile" else amino_acid


def _build_prior(form: Form) -> Floats:
    """Return the prior probabilities of shape (labels, 4, 4)."""
    prior = np.tile(np.eye(4), (len(form.labels), 1, 1))
    prior[: form.acceptor_length], prior[form.labels["tail"]] = PAIR_ODDS, 1
    for shape in form.shapes:
        for (first, second), label in zip(list_columns(shape.structure), shape.labels, strict=True):
            if first != second:
                prior[form.labels[label]] = PAIR_ODDS
            elif label in _CONSENSUS:
                prior[form.labels[label]] = np.diag([8 if base in _CONSENSUS[label] else 1 for base in BASES])
    return prior / prior.sum(axis=(1, 2), keepdims=True)


def _count_bases(form: Form, parses: Sequence[Cloverleaf], weights: Sequence[float] | None = None) -> Floats:
    counts = np.zeros((len(form.labels), 5, 5))
    for parse, weight in zip(parses, weights or [1.0] * len(parses), strict=True):
        np.add.at(counts, parse.observations, weight)
    return counts[:, :4, :4]


def _normalise_counts(counts: Floats, prior: Floats, pseudocount: float) -> Floats:
    return (counts + pseudocount * prior) / (counts.sum(axis=(1, 2), keepdims=True) + pseudocount)


def _estimate_scores(
    form: Form, parses: Sequence[Cloverleaf], weights: Sequence[float], prior: Floats
) -> CloverleafScores:
    probabilities = _normalise_counts(_count_bases(form, parses, weights), prior, _PSEUDOCOUNT)
    outcome_counts = np.count_nonzero(prior, axis=(1, 2))[:, None, None]
    tables = np.full((len(form.labels), 5, 5), _AMBIGUOUS_SCORE, np.float32)
    tables[:, :4, :4] = np.log(np.where(prior > 0, probabilities * outcome_counts, 1))
    shape_indices: Ints = np.array([parse.shape_indices for parse in parses], np.int64)
    shape_counts = np.bincount(shape_indices.ravel(), np.repeat(weights, 4), len(form.shapes)) + _SHAPE_PSEUDOCOUNT
    arm_counts = np.split(shape_counts, form.arrays.arm_offsets[1:-1])
    return CloverleafScores(tables, np.log(np.concatenate([c / c.sum() for c in arm_counts])).astype(np.float32))
