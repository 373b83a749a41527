"""Lists ORFs together with their starts in one pass. The ORFs are those of `genome.orfs.find_orfs`."""

import numpy as np

from guiapp.genome.bases import complement
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.orfs import GAP, SENSE, START, STOP, Orfs, classify_codons
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.runtime.kernel import kernel


def list_codons(
    codes: Codes, hexamers: Ints, code: GeneticCode, starts: BoolArray, forward_text: bytes
) -> tuple[Ints, Codes]:
    """Return positions and their kinds by `classify_codons`. Most positions of SENSE codons are omitted.

    `codes` are both strands of `forward_text`, which must begin and end with a gap. `hexamers` are their k-mers.
    """
    table = np.append(np.tile(np.where(code.stops, STOP, starts * START), 64), GAP).astype(np.uint8)
    entries = np.empty(len(codes), np.int32)
    entries = entries[: _list_codons(hexamers[2:], table, entries)]
    positions, kinds = entries >> 2, (entries & 3).astype(np.uint8)
    # So far, every codon that ends an unknown hexamer is a GAP. `classify_codons` decides on each run of them.
    rows = np.flatnonzero(kinds == GAP)
    ambiguous = positions[rows].astype(np.int64)
    is_run_start = np.diff(ambiguous, prepend=-2) > 1
    covered = expand_ranges(ambiguous[is_run_start], ambiguous[np.roll(is_run_start, -1)] + 3)
    text, is_forward = np.frombuffer(forward_text, np.uint8), covered < len(forward_text)
    covered_text = text[covered[is_forward]].tobytes() + complement(
        text[len(codes) - 1 - covered[~is_forward]].tobytes()
    )
    covered_kinds = classify_codons(codes[covered], code, starts, covered_text)
    kinds[rows] = covered_kinds[np.arange(len(rows)) + 2 * (np.cumsum(is_run_start) - 1)]  # Runs cover 2 more bases.
    return positions, kinds


def find_orfs_with_starts(positions: Ints, kinds: Codes, min_length: int) -> tuple[Orfs, Ints, Ints]:
    """Return the ORFs that have a start at least `min_length` bases before their end, in the order of their ends.

    Also return `offsets` and `starts`: ORF i has `starts[offsets[i]:offsets[i + 1]]`, longest first. The first base
    of an ORF that follows a gap is a start too. `positions` and `kinds` are from `list_codons`.
    """
    pending_starts, starts = np.empty((3, len(positions) + 1), np.int64), np.empty(len(positions) + 3, np.int64)
    table = np.empty((5, len(positions) + 1), np.int64)
    orf_count = _list_orfs(positions, kinds, min_length, pending_starts, table, starts)
    first_bases, ends, partial5, partial3, end_offsets = table[:, :orf_count]
    orfs = Orfs(first_bases.copy(), ends.copy(), partial5.astype(bool), partial3.astype(bool))
    offsets = np.append(0, end_offsets)
    return orfs, offsets, starts[: offsets[-1]].copy()


@kernel
def _list_codons(hexamers: Ints, table: Codes, entries: Ints) -> int:
    """An entry is `4 * position + kind`. The loop has no branch, because it would be unpredictable."""
    count = 0
    for position in range(len(hexamers)):
        kind = table[hexamers[position]]
        entries[np.uint64(count)] = 4 * position + kind
        count += kind != SENSE
    return count


@kernel
def _list_orfs(positions: Ints, kinds: Codes, min_length: int, pending_starts: Ints, table: Ints, starts: Ints) -> int:
    """Fill a column of `table` for each ORF, and return their number."""
    first_bases, pending_counts, follows_gap = np.arange(3), np.ones(3, np.int64), np.ones(3, np.int64)
    pending_starts[0, 0], pending_starts[1, 0], pending_starts[2, 0] = 0, 1, 2
    orf_count = start_count = 0
    for row in range(len(positions)):
        position, frame, kind = positions[row], np.uint64(positions[row]) % np.uint64(3), kinds[row]
        if kind == SENSE:
            continue
        is_start, is_gap, count = kind == START, kind == GAP, pending_counts[frame]
        end = position + 3 * (not is_gap)
        pending_starts[frame, np.uint64(count)] = position
        # Starts and stop codons share a branch, because they alternate unpredictably.
        if (not is_start) & (pending_starts[frame, 0] + min_length <= end):
            for index in range(count):
                starts[np.uint64(start_count)] = pending_starts[frame, index]
                start_count += pending_starts[frame, index] + min_length <= end
            table[0, orf_count], table[1, orf_count] = first_bases[frame], end
            table[2, orf_count], table[3, orf_count], table[4, orf_count] = follows_gap[frame], is_gap, start_count
            orf_count += 1
        if is_gap:
            pending_starts[frame, 0] = position + 3
        pending_counts[frame] = (count + 1) * is_start + is_gap
        first_bases[frame] += (position + 3 - first_bases[frame]) * (not is_start)
        follows_gap[frame] = follows_gap[frame] * is_start + is_gap
    return orf_count
