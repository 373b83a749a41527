"""Finds where profiles may align: k-mer seeds, ungapped extension, and chains of collinear matches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genes.rna.kmer_filter import KMER_LENGTH, KmerHits
from guiapp.genes.rna.profile import Alignment, Profile, align_profile
from guiapp.genes.rna.strand import Strand
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

SEED_LENGTH = KMER_LENGTH
EXTENSION = 20  # Bases on each side of a seed.
_MIN_MATCH_SCORE = 11.0  # Plus the log of the profile's length, so that each profile has as many chance matches.
_MAX_DELETION, _MAX_INSERTION_FRACTION = 200, 0.6  # Between matches; the fraction is of the profile's length.
_MIN_BAND_RADIUS, _MAX_BAND_RADIUS = 8, 120
_SEEDS = Dimension("seeds")


@dataclass(frozen=True, eq=False)
class SeedIndex(ArrayRecord):
    """The likely k-mers of several profiles, sorted, and the row of `stack_profiles` at which each begins."""

    kmers: Annotated[Ints, Stored("kmers", (_SEEDS,), np.int32)]
    rows: Annotated[Ints, Stored("rows", (_SEEDS,), np.int32)]

    @cached_property
    def is_seed(self) -> BoolArray:
        """Indexed by k-mer."""
        is_seed = np.zeros(4**SEED_LENGTH, bool)
        is_seed[self.kmers] = True
        return is_seed


class StackedProfiles(NamedTuple):
    match_scores: Floats  # With `EXTENSION` rows of zeros around each profile.
    min_scores: Floats  # Of a match that begins at each row.
    first_rows: Ints
    lengths: list[int]


def stack_profiles(profiles: Sequence[Profile]) -> StackedProfiles:
    padding, lengths = np.zeros((EXTENSION, 5), np.float32), list(map(len, profiles))
    scores = np.vstack([padding, *(part for profile in profiles for part in (profile.match_scores, padding))])
    first_rows = np.cumsum([EXTENSION, *(length + EXTENSION for length in lengths)])
    min_scores = np.repeat(_MIN_MATCH_SCORE + np.log([1, *lengths]), np.diff(first_rows, prepend=0))
    return StackedProfiles(scores, min_scores, first_rows[:-1], lengths)


@dataclass(eq=False)
class Chain:
    """Collinear matches to one profile, in one segment."""

    profile_index: int
    segment_start: int
    score: int = 0  # The sum over its matches of their excess over the minimum score.
    columns: list[int] = field(default_factory=list)  # The first and last column of each match.
    positions: list[int] = field(default_factory=list)  # Of those columns on the strand.

    def can_append(self, column: int, position: int, profile_length: int) -> bool:
        insertion = position - self.positions[-1] - (column - self.columns[-1])
        return column > self.columns[-1] and -_MAX_DELETION <= insertion <= _MAX_INSERTION_FRACTION * profile_length


def find_chains(strand: Strand, hits: KmerHits, index: SeedIndex, profiles: StackedProfiles) -> list[Chain]:
    """`hits` must include every occurrence of a seed."""
    seed_rows = np.flatnonzero(index.is_seed[hits.kmers])
    seed_hits = hits.last_positions[seed_rows] + 1 - SEED_LENGTH, hits.kmers[seed_rows]
    matches, scoring = np.empty((len(seed_rows), 4), np.int32), (profiles.match_scores, profiles.min_scores)
    count = _extend_seeds(strand.bases, *seed_hits, index.kmers, index.rows, *scoring, matches)
    positions, rows, lengths, scores = matches[:count].T
    indices = profiles.first_rows.searchsorted(rows, "right") - 1
    segment_starts = strand.get_segment_bounds(positions + SEED_LENGTH // 2)[0]
    table = np.column_stack([indices, segment_starts, positions, rows - profiles.first_rows[indices], lengths, scores])
    chains: list[Chain] = []
    open_chains: dict[tuple[int, int], list[Chain]] = {}
    for profile_index, segment_start, position, column, length, score in table.tolist():
        key, profile_length = (profile_index, segment_start), profiles.lengths[profile_index]
        nearby = open_chains[key] = [c for c in open_chains.get(key, ()) if position - c.positions[-1] < profile_length]
        compatible = (chain for chain in nearby if chain.can_append(column, position, profile_length))
        if (chain := max(compatible, key=lambda chain: chain.score, default=None)) is None:
            chains.append(chain := Chain(*key))
            nearby.append(chain)
        chain.score += score
        chain.columns += column, column + length
        chain.positions += position, position + length
    return chains


def align_chain(profile: Profile, segment: Codes, chain: Chain) -> Alignment:
    """Align in a band that spans the diagonals of the adjacent matches, and widens with the distance from them."""
    anchors, columns = np.array(chain.columns), np.arange(len(profile) + 1)
    diagonals = np.array(chain.positions) - chain.segment_start - anchors
    following = anchors.searchsorted(columns)
    before, after = np.maximum(following - 1, 0), np.minimum(following, len(anchors) - 1)
    distances = np.minimum(abs(columns - anchors[before]), abs(columns - anchors[after]))
    radii = np.minimum(_MIN_BAND_RADIUS + distances // 2, _MAX_BAND_RADIUS)
    band_starts = columns + np.minimum(diagonals[before], diagonals[after]) - radii
    band_ends = columns + np.maximum(diagonals[before], diagonals[after]) + radii
    return align_profile(profile, segment, band_starts, band_ends)


@kernel
def _extend_seeds(
    bases: Codes, positions: Ints, hit_kmers: Ints, kmers: Ints, rows: Ints, scores: Floats, min_scores: Floats,
    matches: Ints,
) -> int:  # fmt: skip
    """Fill `matches` with a position, a row, a length and a score for each run of seeds on one diagonal."""
    count = 0
    for hit in range(len(positions)):
        position, kmer, seed, span = positions[hit], hit_kmers[hit], 0, len(kmers)
        while span > 1:  # A binary search without unpredictable branches.
            half = span >> 1
            seed += half * (kmers[np.uint64(seed + half - 1)] < kmer)
            span -= half
        best_score, best_row = 0.0, -1
        while seed < len(kmers) and kmers[seed] == kmer:
            score = _extend_seed(bases, position, scores, rows[seed]) - min_scores[rows[seed]]
            if score > best_score:
                best_score, best_row = score, rows[seed]
            seed += 1
        if best_row < 0:
            continue
        distance = position - matches[count - 1, 0] if count else 0
        if count and distance == best_row - matches[count - 1, 1] and distance < matches[count - 1, 2] + SEED_LENGTH:
            matches[count - 1, 2], matches[count - 1, 3] = distance, max(matches[count - 1, 3], int(best_score))
        else:
            matches[count, 0], matches[count, 1], matches[count, 2] = position, best_row, 0
            matches[count, 3] = int(best_score)
            count += 1
    return count


@inline
def _extend_seed(bases: Codes, position: int, scores: Floats, row: int) -> float:
    """Return the score of the seed plus that of its best ungapped extension on each side."""
    total = left = right = best_left = best_right = np.float32(0)
    for offset in range(SEED_LENGTH):
        total += scores[np.uint64(row + offset), bases[np.uint64(position + offset)]]
    for offset in range(EXTENSION):
        left += scores[np.uint64(row - 1 - offset), bases[np.uint64(position - 1 - offset)]]
        right += scores[np.uint64(row + SEED_LENGTH + offset), bases[np.uint64(position + SEED_LENGTH + offset)]]
        best_left, best_right = max(best_left, left), max(best_right, right)
    return float(total + best_left + best_right)
