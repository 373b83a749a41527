"""Fits profiles to unaligned sequences by iterative alignment, and lists their seeds."""

from collections.abc import Sequence

import numpy as np

from guiapp.genes.rna.profile import Profile, align_profile
from guiapp.genes.rna.seeds import SEED_LENGTH, SeedIndex, stack_profiles
from guiapp.genome.bases import AMBIGUOUS
from guiapp.runtime.arrays import Codes, Floats, Ints

_ITERATION_COUNT = 3
_BAND_RADIUS = 120
_PSEUDOCOUNT, _GAP_PSEUDOCOUNT = 2.0, 3.0
# The probabilities of what replaces a base in a distant relative. Transitions are the most common.
_SUBSTITUTIONS = np.array([[5, 1, 2, 1], [1, 5, 1, 2], [2, 1, 5, 1], [1, 2, 1, 5]]) / 9
_GAP_OPEN_PROBABILITY, _INSERT_EXTEND_PROBABILITY, _DELETE_EXTEND_PROBABILITY = 0.015, 0.85, 0.7
_AMBIGUOUS_SCORE = -0.3


def fit_profile(sequences: Sequence[Codes]) -> Profile:
    """Start from the sequence of median length. Duplicate `sequences` count once."""
    sequences = sorted({sequence.tobytes(): sequence for sequence in sequences}.values(), key=len)
    first = sequences[len(sequences) // 2]
    profile = _estimate_profile([first], np.arange(len(first))[None])
    for _ in range(_ITERATION_COUNT):
        positions = np.array([_align_sequence(profile, sequence) for sequence in sequences])
        profile = _estimate_profile(sequences, _select_columns(positions, np.array(list(map(len, sequences)))))
    return profile


def build_seed_index(profiles: Sequence[Profile], seed_counts: Sequence[int]) -> SeedIndex:
    """List the most probable pairs of a column and a k-mer for each profile, by an exact beam search."""
    parts = []
    for profile, seed_count, first_row in zip(profiles, seed_counts, stack_profiles(profiles).first_rows, strict=True):
        best_scores = profile.match_scores[:, :4].max(axis=1)
        losses = best_scores[:, None] - profile.match_scores[:, :4]
        bounds = np.convolve(best_scores, np.ones(SEED_LENGTH), "valid")  # The best score that each prefix can reach.
        columns, kmers = np.arange(len(bounds)), np.zeros(len(bounds), np.int64)
        for offset in range(SEED_LENGTH):
            extended = (bounds[:, None] - losses[columns + offset]).ravel()
            kept = np.argsort(-extended, kind="stable")[:seed_count]
            columns, kmers, bounds = columns[kept // 4], kmers[kept // 4] * 4 + kept % 4, extended[kept]
        parts.append(np.array([kmers, first_row + columns], np.int32))
    kmers, rows = np.hstack(parts)
    order = np.argsort(kmers, kind="stable")
    return SeedIndex(kmers[order], rows[order])


def _align_sequence(profile: Profile, sequence: Codes) -> Ints:
    diagonal = np.arange(len(profile) + 1) * len(sequence) // len(profile)
    radius = _BAND_RADIUS + abs(len(sequence) - len(profile))
    return align_profile(profile, sequence, diagonal - radius, diagonal + radius).positions


def _select_columns(positions: Ints, lengths: Ints) -> Ints:
    """Return the alignment with a column wherever most sequences have a base, be it matched or inserted."""
    is_matched = positions >= 0
    insert_starts = np.maximum.accumulate(np.pad(positions + 1, ((0, 0), (1, 0))), axis=1)
    next_matches = np.column_stack([np.where(is_matched, positions, lengths[:, None]), lengths])
    is_insert_site = np.column_stack([is_matched, np.ones(len(lengths), bool)])
    insert_lengths = np.where(is_insert_site, next_matches - insert_starts, 0)
    columns = []
    for column, new_count in enumerate(np.sort(insert_lengths, axis=0)[(len(lengths) - 1) // 2].tolist()):
        for offset in range(new_count):
            # Bases before the first column are right-justified.
            index = offset if column else insert_lengths[:, 0] - new_count + offset
            is_present = (index >= 0) & (index < insert_lengths[:, column])
            columns.append(np.where(is_present, insert_starts[:, column] + index, -1))
        if column < positions.shape[1] and 2 * np.count_nonzero(is_matched[:, column]) >= len(lengths):
            columns.append(positions[:, column])
    return np.column_stack(columns)


def _estimate_profile(sequences: Sequence[Codes], positions: Ints) -> Profile:
    is_matched = positions >= 0
    bases = np.array([sequence[row] for sequence, row in zip(sequences, positions, strict=True)])
    counts = (np.where(is_matched, bases, AMBIGUOUS)[:, :, None] == np.arange(4)).sum(axis=0) + 1e-6
    totals = counts.sum(axis=1, keepdims=True)
    pseudocount = _PSEUDOCOUNT + 0.05 * len(sequences)
    probabilities = (counts + pseudocount * (counts / totals) @ _SUBSTITUTIONS) / (totals + pseudocount)
    match_scores = np.column_stack([np.log(4 * probabilities), np.full(len(counts), _AMBIGUOUS_SCORE)])

    insert_lengths = np.where(is_matched[:, 1:] & is_matched[:, :-1], np.diff(positions) - 1, 0)
    insert_lengths = np.pad(insert_lengths, ((0, 0), (0, 1)))
    insert_counts = np.count_nonzero(insert_lengths, axis=0)
    follows_match = np.pad(is_matched[:, :-1], ((0, 0), (1, 0)), constant_values=True)
    gap_probabilities = (
        _smooth(insert_counts, len(sequences), _GAP_OPEN_PROBABILITY),
        _smooth(insert_lengths.sum(axis=0) - insert_counts, insert_lengths.sum(axis=0), _INSERT_EXTEND_PROBABILITY),
        _smooth((follows_match & ~is_matched).sum(axis=0), follows_match.sum(axis=0), _GAP_OPEN_PROBABILITY),
        _smooth((~follows_match & ~is_matched).sum(axis=0), (~follows_match).sum(axis=0), _DELETE_EXTEND_PROBABILITY),
    )
    gap_scores = np.log(np.column_stack(gap_probabilities))
    gap_scores[:, ::2] += np.log(1 - np.exp(gap_scores[:, 1::2]))  # Opening a gap also pays for closing it.
    return Profile(match_scores.astype(np.float32), gap_scores.astype(np.float32))


def _smooth(event_counts: Ints, trial_counts: Ints | int, prior: float) -> Floats:
    return (event_counts + _GAP_PSEUDOCOUNT * prior) / (trial_counts + _GAP_PSEUDOCOUNT)
