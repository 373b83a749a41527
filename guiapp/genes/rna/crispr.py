"""Finds CRISPR arrays: copies of a repeat that are separated by unrelated spacers of similar length."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from guiapp.genes.rna.candidate import MIN_LOG_ODDS, RnaCandidate
from guiapp.genes.rna.strand import Strand
from guiapp.genome.bases import AMBIGUOUS, reverse_complement_encoded
from guiapp.genome.feature import Piece
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import kernel

_MIN_REPEAT_LENGTH, _MAX_REPEAT_LENGTH = 23, 50
_MIN_SPACER_LENGTH, _MAX_SPACER_LENGTH = 18, 72
_MIN_PERIOD, _MAX_PERIOD = 48, 115
_KMER_LENGTH, _MIN_MATCH_LENGTH = 8, 18
_MAX_PAIR_DISTANCE = 500  # Between the exact matches of one array.
_MIN_COPY_COUNT = 3
_MIN_COPY_IDENTITY, _MIN_COLUMN_IDENTITY = 0.75, 0.75
_MAX_SPACER_IDENTITY = 0.62
_MAX_SPACER_DEVIATION = 9  # From the median length.
_SHARED_KMER_LENGTH, _MAX_SHARED_KMER_COUNT = 8, 4


def find_crispr_arrays(strand: Strand) -> Iterator[RnaCandidate]:
    """Yield unstranded candidates. One call covers both strands."""
    pairs = np.empty((len(strand.bases), 3), np.int32)
    pairs = pairs[: _scan_repeat_pairs(strand.bases, np.full(4**_KMER_LENGTH, -_MAX_PERIOD - 1, np.int32), pairs)]
    firsts, seconds, lengths = pairs[np.argsort(pairs[:, 0], kind="stable")].T
    segment_starts = strand.get_segment_bounds(firsts)[0]
    is_separate = (firsts[1:] - (seconds + lengths)[:-1] > _MAX_PAIR_DISTANCE) | (np.diff(segment_starts) != 0)
    for rows in np.split(np.arange(len(firsts)), np.flatnonzero(is_separate) + 1):
        if len(rows) >= _MIN_COPY_COUNT - 1:
            origin, segment = strand.get_segment(firsts[rows[0]])
            start = max(firsts[rows[0]] - origin - _MAX_PAIR_DISTANCE, 0)
            region = segment[start : (seconds + lengths)[rows].max() - origin + _MAX_PAIR_DISTANCE]
            seeds = [
                strand.bases[first : first + size] for first, size in zip(firsts[rows], lengths[rows], strict=True)
            ]
            for candidate in _find_region_arrays(region, seeds):
                yield candidate.relocate("", int(origin + start))


def _find_region_arrays(region: Codes, seeds: list[Codes]) -> Iterator[RnaCandidate]:
    """`seeds` are exact matches between adjacent copies. Ties are broken in the same orientation for both strands."""
    opposite = reverse_complement_encoded(region)
    if opposite.tobytes() < region.tobytes():
        for candidate in _find_region_arrays(opposite, list(map(reverse_complement_encoded, seeds))):
            yield candidate.relocate("", len(region), -1)
        return
    padded = np.pad(region, _MAX_REPEAT_LENGTH, constant_values=AMBIGUOUS)
    seeds = sorted(seeds, key=lambda seed: (len(seed), seed.tobytes()))
    while len(seeds) >= _MIN_COPY_COUNT - 1:
        seed = seeds.pop(len(seeds) // 2)
        repeat = _build_consensus(padded, _find_copies(padded, seed), len(seed))
        if not _MIN_REPEAT_LENGTH <= len(repeat) <= _MAX_REPEAT_LENGTH:
            return
        copies = _find_copies(padded, repeat)
        # One copy may be too degenerate to be found.
        for starts in np.split(copies, np.flatnonzero(np.diff(copies) > 2 * _MAX_PERIOD) + 1):
            if len(starts) >= _MIN_COPY_COUNT:
                candidate = _build_array(padded, starts, repeat)
                if candidate.log_odds >= MIN_LOG_ODDS:
                    yield candidate.relocate("", -_MAX_REPEAT_LENGTH)
        for start in copies:
            padded[start : start + len(repeat)] = AMBIGUOUS
        remaining = padded.tobytes()
        seeds = [seed for seed in seeds if seed.tobytes() in remaining] if len(copies) else []


def _find_copies(bases: Codes, repeat: Codes) -> Ints:
    """Return the starts of the approximate copies of `repeat`. Of overlapping copies, the first is kept."""
    count = len(bases) - len(repeat) + 1
    identities = (sliding_window_view(bases, count) == repeat[:, None]).sum(axis=0, dtype=np.uint8)
    starts = np.flatnonzero(identities >= max(_MIN_COPY_IDENTITY * len(repeat), _MIN_MATCH_LENGTH - 1))
    return starts[np.diff(starts, prepend=-len(repeat)) >= len(repeat)]


def _build_consensus(bases: Codes, starts: Ints, seed_length: int) -> Codes:
    """Return the consensus of the best-conserved range of columns around the copies of a seed."""
    flank = _MAX_REPEAT_LENGTH - _MIN_MATCH_LENGTH
    columns = bases.take(starts[:, None] + np.arange(-flank, seed_length + flank), mode="clip")
    counts = (columns[:, :, None] == np.arange(AMBIGUOUS)).sum(axis=0)
    # The pseudocount keeps chance agreement among few copies from extending the repeat.
    sums = np.cumsum([0, *(counts.max(axis=1) / (len(starts) + 0.5) - _MIN_COLUMN_IDENTITY)])
    middle = flank + seed_length // 2
    consensus: Codes = counts.argmax(axis=1).astype(np.uint8)
    return consensus[sums[:middle].argmin() : middle + sums[middle:].argmax()]


def _build_array(bases: Codes, starts: Ints, repeat: Codes) -> RnaCandidate:
    identities = (bases[starts[:, None] + np.arange(len(repeat))] == repeat).mean(axis=1)
    parts, unit_start = _score_array(bases, starts, len(repeat), identities), int(starts[identities.argmax()])
    qualifiers = ("rpt_family", "CRISPR"), ("rpt_type", "direct"), ("note", f"{len(starts)} repeats")
    # A truncated copy at the end of a contig extends into the padding of `bases`.
    span = max(starts[0], _MAX_REPEAT_LENGTH), min(starts[-1] + len(repeat), len(bases) - _MAX_REPEAT_LENGTH)
    array = RnaCandidate.from_spans("repeat_region", [span], parts, qualifiers, 0)
    return replace(array, motifs=(Piece(unit_start, unit_start + len(repeat)),))


def _score_array(bases: Codes, starts: Ints, repeat_length: int, identities: Floats) -> dict[str, float]:
    """Return heuristic log-odds. Tandem repeats have similar spacers, and dispersed repeats have irregular ones."""
    spacers = [bases[start + repeat_length : end] for start, end in pairwise(starts)]
    lengths = np.diff(starts) - repeat_length
    median_length = np.sort(lengths)[len(lengths) // 2]
    is_regular = (lengths >= _MIN_SPACER_LENGTH) & (lengths <= _MAX_SPACER_LENGTH)
    is_regular &= abs(lengths - median_length) <= _MAX_SPACER_DEVIATION
    kmers = [
        {text[offset : offset + _SHARED_KMER_LENGTH] for offset in range(len(text) - _SHARED_KMER_LENGTH + 1)}
        for text in (spacer.tobytes() for spacer in spacers)
    ]
    is_similar = [
        any(len(kmers[index] & kmers[other]) > _MAX_SHARED_KMER_COUNT for other in range(max(index - 3, 0), index))
        or _compute_end_identity(spacers[index - 1], spacers[index]) > _MAX_SPACER_IDENTITY
        for index in range(1, len(spacers))
    ]
    return {
        "Conserved repeats": np.clip(2 - 20 * (1 - identities), -0.5, None).sum(),
        "Regular spacing": np.where(is_regular, 1, -4).sum(),
        "Distinct spacers": np.where(is_similar, -10, 0.5).sum(),
        "Prior": -9.0,
    }


def _compute_end_identity(first: Codes, second: Codes) -> float:
    """Return the higher identity of the two spacers when they are aligned at their starts or at their ends."""
    if not (size := min(len(first), len(second))):
        return 1.0
    return max(np.count_nonzero(first[part] == second[part]) for part in (slice(size), slice(-size, None))) / size


@kernel
def _scan_repeat_pairs(bases: Codes, last_positions: Ints, pairs: Ints) -> int:
    """Fill `pairs` with the two starts and the length of each maximal exact match that unrelated bases separate."""
    count, kmer, matched_end, matched_period = 0, np.uint64(0), 0, 0
    for last in range(np.uint64(len(bases))):
        kmer = (kmer << np.uint64(2) | np.uint64(bases[last] & 3)) & np.uint64(4**_KMER_LENGTH - 1)
        position = int(np.int64(last))
        period = position - last_positions[kmer]
        last_positions[kmer] = position
        if np.uint64(period - _MIN_PERIOD) > np.uint64(_MAX_PERIOD - _MIN_PERIOD):
            continue
        if period == matched_period and position < matched_end:
            continue
        start = end = position
        while bases[end] == bases[end - period] != AMBIGUOUS and end - position <= _MAX_PERIOD:
            end += 1
        if end == position:
            continue
        while bases[start - 1] == bases[start - 1 - period] != AMBIGUOUS and position - start <= _MAX_PERIOD:
            start -= 1
        if end - start < _MIN_MATCH_LENGTH:
            continue
        matched_end, matched_period, spacer_length = end, period, period - (end - start)
        if end - start > _MAX_REPEAT_LENGTH + 6 or spacer_length < _MIN_SPACER_LENGTH:
            continue
        # Compare the spacer between the copies with the next and with the previous one.
        next_count = previous_count = ambiguous_count = 0
        for inner in range(end - period, start):
            next_count += bases[min(inner + period, len(bases) - 1)] == bases[inner]
            previous_count += bases[max(inner - period, 0)] == bases[inner]
            ambiguous_count += bases[inner] == AMBIGUOUS
        if max(next_count, previous_count) <= _MAX_SPACER_IDENTITY * spacer_length and ambiguous_count < 10:
            pairs[count, 0], pairs[count, 1], pairs[count, 2] = start - period, start, end - start
            count += 1
    return count
