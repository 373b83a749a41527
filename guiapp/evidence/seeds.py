"""Finds the diagonals on which two proteins are similar, through an index of spaced seeds in a reduced alphabet.

Each index entry carries a fingerprint of the 16 residues around its seed. Comparing two fingerprints takes a few
instructions and no access to the proteins, and rejects nearly all chance matches.
"""

from typing import NamedTuple

import numpy as np

from guiapp.evidence.proteins import AMINO_ACIDS
from guiapp.runtime.arrays import Array, Codes, Ints
from guiapp.runtime.kernel import inline, kernel

_GROUPS = "ILMV", "FWY", "A", "C", "G", "H", "P", "ST", "DN", "EQ", "KR"
_NO_GROUP = 15
_GROUP_CODES = np.array(
    [next((code for code, group in enumerate(_GROUPS) if symbol in group), _NO_GROUP) for symbol in AMINO_ACIDS]
)
_SEED_OFFSETS = 0, 1, 3, 4
_FINGERPRINT_OFFSETS = *range(-7, 0), 2, *range(5, 13)
_PADDING = 12  # The farthest offset.
_SEED_COUNT = 16 ** len(_SEED_OFFSETS)
_MAX_MISMATCHES = 10  # Between two fingerprints.
_MAX_REPEAT_PERIOD = 3
_X_DROP = 16
_MIN_SEGMENT_SCORE = 38
_DIAGONAL_SLOTS = 1 << 10


class SeedIndex(NamedTuple):
    """The occurrences of seed s are rows `offsets[s]` to `offsets[s + 1]` of the other arrays."""

    offsets: Ints
    positions: Ints
    fingerprints: Array
    max_row_count: int  # Of one seed.


@kernel
def compute_seeds(protein: Codes) -> tuple[Ints, Array]:
    """Return the seed and the fingerprint at each position. The seed is -1 where it must not be used."""
    groups = np.full(len(protein) + 2 * _PADDING, _NO_GROUP)
    for index, residue in enumerate(protein):
        groups[_PADDING + index] = _GROUP_CODES[residue]
    seeds, fingerprints = np.empty(len(protein), np.int32), np.empty(len(protein), np.int64)
    for index in range(len(protein)):
        seed, fingerprint, is_usable = 0, 0, True
        for offset in _SEED_OFFSETS:
            group = groups[_PADDING + index + offset]
            seed = seed << 4 | group
            is_usable &= group != _NO_GROUP
        for offset in _FINGERPRINT_OFFSETS:
            fingerprint = fingerprint << 4 | groups[_PADDING + index + offset]
        for period in range(1, min(index, _MAX_REPEAT_PERIOD) + 1):  # Simple repeats would take quadratic time.
            is_usable &= fingerprint != fingerprints[index - period]
        seeds[index], fingerprints[index] = seed if is_usable else -1, fingerprint
    return seeds, fingerprints


@kernel
def build_seed_index(residues: Codes, offsets: Ints) -> tuple[Ints, Ints, Array, int]:
    """Return the fields of a `SeedIndex` for those of a `ProteinSequences`, by counting sort."""
    counts = np.zeros(_SEED_COUNT + 1, np.int64)
    for protein in range(len(offsets) - 1):
        for seed in compute_seeds(residues[offsets[protein] : offsets[protein + 1] - 1])[0]:
            counts[seed + 1] += seed >= 0
    seed_offsets = np.cumsum(counts)
    next_rows = seed_offsets.copy()
    positions, fingerprints = np.empty(seed_offsets[-1], np.int32), np.empty(seed_offsets[-1], np.int64)
    for protein in range(len(offsets) - 1):
        seeds, protein_fingerprints = compute_seeds(residues[offsets[protein] : offsets[protein + 1] - 1])
        for index, seed in enumerate(seeds):
            if seed >= 0:
                row = next_rows[seed]
                positions[row], fingerprints[row] = offsets[protein] + index, protein_fingerprints[index]
                next_rows[seed] += 1
    return seed_offsets, positions, fingerprints, counts.max()


@inline
def _count_mismatches(first: int, second: int) -> int:
    """Return the number of 4-bit groups in which two fingerprints differ."""
    bits = first ^ second
    bits |= bits >> 1
    bits = (bits | bits >> 2) & 0x1111111111111111
    bits += bits >> 32
    bits += bits >> 16
    bits += bits >> 8
    return (bits & 15) + (bits >> 4 & 15)


@inline
def _extend_ungapped(profile: Ints, row: int, residues: Codes, position: int, step: int) -> tuple[int, int]:
    """Return the best score and its length, from `row` and `position` in the direction of `step`."""
    score = best_score = length = best_length = 0
    while score > best_score - _X_DROP:
        score += profile[np.uint64(row + step * length), residues[np.uint64(position + step * length)]]
        length += 1
        best_length = length if score > best_score else best_length
        best_score = max(score, best_score)
    return best_score, best_length


@kernel
def find_segments(query: Codes, profile: Ints, residues: Codes, index: SeedIndex) -> list[tuple[int, int, int]]:
    """Return the high-scoring ungapped segments as (middle in `residues`, middle in `query`, score).

    Row i + 1 of `profile` holds the scores of `query[i]`. Its first and last rows are those of a separator.
    """
    segments = [(0, 0, 0)][:0]
    diagonals, segment_ends = np.zeros(_DIAGONAL_SLOTS, np.int64), np.zeros(_DIAGONAL_SLOTS, np.int64)
    seeds, fingerprints = compute_seeds(query)
    capacity = 8 * (index.max_row_count // 8 + 2)
    flags, rows = np.empty(capacity, np.uint8), np.empty(capacity, np.int64)
    for query_position, seed in enumerate(seeds):
        if seed < 0:
            continue
        for row in rows[: _find_similar_rows(index, seed, fingerprints[query_position], flags, rows)]:
            position = index.positions[row]
            diagonal = position - query_position
            slot = diagonal & _DIAGONAL_SLOTS - 1
            if diagonals[slot] == diagonal and query_position < segment_ends[slot]:
                continue
            right_score, right_length = _extend_ungapped(profile, query_position + 1, residues, position, 1)
            left_score, left_length = _extend_ungapped(profile, query_position, residues, position - 1, -1)
            if left_score + right_score >= _MIN_SEGMENT_SCORE:
                diagonals[slot], segment_ends[slot] = diagonal, query_position + right_length
                shift = (right_length - left_length) // 2
                segments.append((position + shift, query_position + shift, left_score + right_score))
    return segments


@inline
def _find_similar_rows(index: SeedIndex, seed: int, fingerprint: int, flags: Codes, rows: Ints) -> int:
    """Write the rows of `seed` whose fingerprint resembles `fingerprint` to `rows`, and return their number.

    The first loop is vectorised, and the second skips eight `flags` at a time.
    """
    first = index.offsets[seed]
    candidates = index.fingerprints[first : index.offsets[seed + 1]]
    for offset in range(len(candidates)):
        flags[offset] = _count_mismatches(fingerprint, candidates[offset]) <= _MAX_MISMATCHES
    flags[len(candidates) : len(candidates) + 8] = 0
    words, count = flags.view(np.int64), 0
    for word in range((len(candidates) + 7) // 8):
        if words[word]:
            for offset in range(8 * word, 8 * word + 8):
                rows[np.uint64(count)] = first + offset
                count += flags[np.uint64(offset)]
    return count
