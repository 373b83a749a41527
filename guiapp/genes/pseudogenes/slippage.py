"""Finds the sites near a change of frame at which ribosomes are known to slip."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.pseudogenes.block import CalledBlock
from guiapp.genes.pseudogenes.extension import FragmentPairs, sum_codon_scores
from guiapp.genome.genetic_code import CODONS
from guiapp.runtime.arrays import Floats, Ints

_SEARCH_OFFSETS = np.arange(-90, 91, 3)
_MIN_SECOND_LENGTH = 120
_MAX_PRFB_FIRST_LENGTH, _MIN_PRFB_SECOND_LENGTH = 150, 900  # prfB has about 365 codons, and shifts near the 25th.
_CODING_WEIGHT = 0.4  # Below 1, because codons are less independent than the coding tables assume.
# The logs of programmed frameshifts per gene, divided by the chance that a random break has such a site.
_HEPTAMER_LOG_ODDS, _PRFB_LOG_ODDS = -2.5, 2.0
_HOMOPOLYMER_LOG_ODDS = -6.0  # Such runs also attract sequencing errors, so only a repeated one is suggested.
REPEAT_LOG_ODDS = 6.0  # Added if the same break recurs: an element that lacked its transposase could not spread.
MIN_REPEAT_COUNT = 3
_CONTEXT_OFFSETS = np.arange(-19, 18, 6)
_PHAGE_LOG_ODDS = 2.5  # Added for short genomes: most tailed phages have one among about a hundred genes.


class SlipperySite(NamedTuple):
    position: int  # Past the last codon that is read in the first frame.
    log_odds: float  # Added to the score of a break, it gives the log-odds of a programmed frameshift.
    context: bytes  # Identifies the surrounding bases, which the copies of an insertion sequence share.


def find_slippery_sites(block: CalledBlock, pairs: FragmentPairs) -> dict[int, SlipperySite]:
    """Map the row of each pair that has one to its best site: X XXY YYZ for -1, or prfB's CTT TGA C for +1."""
    kmers, stop = block.kmers, pairs.first_end - 3
    is_prfb = (kmers[stop + 2] == _encode_hexamer("CTTTGA")) & (kmers[stop + 3] == _encode_hexamer("TTTGAC"))
    is_prfb &= pairs.shift == 1
    is_prfb &= (stop - pairs.start <= _MAX_PRFB_FIRST_LENGTH) & (pairs.end - stop >= _MIN_PRFB_SECOND_LENGTH)
    sites = [(_PRFB_LOG_ODDS, row, int(stop[row])) for row in np.flatnonzero(is_prfb).tolist()]

    rows = np.flatnonzero(pairs.shift == -1)
    positions = np.clip(pairs.site[rows, None] + _SEARCH_OFFSETS, pairs.start[rows, None] + 9, stop[rows, None])
    site_log_odds = _score_sites(kmers, positions)
    is_site = np.isfinite(site_log_odds) & (pairs.end[rows, None] - positions >= _MIN_SECOND_LENGTH)
    rows, positions = rows[is_site.nonzero()[0]], positions[is_site]
    log_odds = _CODING_WEIGHT * _score_moved_break(block, pairs.take(rows), positions)
    log_odds += site_log_odds[is_site] + _PHAGE_LOG_ODDS * block.profile.is_generic
    sites += zip(log_odds.tolist(), rows.tolist(), positions.tolist(), strict=True)
    return {
        row: SlipperySite(position, score, kmers[position + _CONTEXT_OFFSETS].tobytes())
        for score, row, position in sorted(sites)
        if score > -np.inf
    }


def _encode_hexamer(hexamer: str) -> int:
    return 64 * CODONS.index(hexamer[:3]) + CODONS.index(hexamer[3:])


def _score_sites(kmers: Ints, positions: Ints) -> Floats:
    """Return the log-odds of the site that ends at each of `positions`, or -inf."""
    hexamers, last_codons = kmers[positions - 2], kmers[positions - 1]
    is_heptamer = np.isin(hexamers, [_encode_hexamer(3 * x + 3 * y) for x in "ACGT" for y in "AT"])
    is_heptamer |= hexamers == _encode_hexamer("GGGGGG")
    # G GGG GAA shifts many tail assembly chaperones of phages (Xu et al. 2004).
    is_heptamer |= (hexamers == _encode_hexamer("GGGGGA")) & (last_codons == _encode_hexamer("GGGGAA"))
    # In insertion sequences, RNA polymerase slips on a run of A or T in any frame (Baranov et al. 2005).
    homopolymers = [_encode_hexamer(6 * base) for base in "AT"]
    is_homopolymer = np.isin([last_codons, kmers[positions]], homopolymers).any(axis=0)
    return np.select([is_heptamer, is_homopolymer], [_HEPTAMER_LOG_ODDS, _HOMOPOLYMER_LOG_ODDS], -np.inf)


def _score_moved_break(block: CalledBlock, pairs: FragmentPairs, positions: Ints) -> Floats:
    """Return the change in coding score if the frame shifts by -1 at `positions`; -inf if that meets a stop codon."""
    low, high = np.minimum(positions, pairs.site), np.maximum(positions, pairs.site)
    scoring = block.kmers, block.species_tables, block.table_index[pairs.anchor]
    gain = sum_codon_scores(*scoring, low, high) - sum_codon_scores(*scoring, low - 1, high - 1)
    stop_table = block.is_stop[None].astype(np.float32)
    stop_counts = sum_codon_scores(block.kmers, stop_table, np.zeros_like(low), low - 1, high - 1)
    return np.where(stop_counts > 0, -np.inf, gain * np.sign(positions - pairs.site))
