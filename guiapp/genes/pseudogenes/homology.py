"""Tests whether the alignment of a fragment with a known protein continues through the break."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guiapp.evidence.extension import align_from_anchor
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.evidence.protein_hits import ProteinHits
from guiapp.evidence.protein_search import build_profile
from guiapp.evidence.proteins import AMINO_ACIDS, ProteinSequences
from guiapp.evidence.scoring import compute_bit_scores, get_score_matrix
from guiapp.genes.pseudogenes.block import CalledBlock
from guiapp.genes.pseudogenes.extension import FragmentPairs, SiteLimits
from guiapp.genes.pseudogenes.recoding import RECODED_RESIDUES
from guiapp.runtime.arrays import Codes, Floats
from guiapp.runtime.jobs import checkpoint

_X_DROP = 80
_HIT_END_SLACK = 18  # Bases by which chance matches extend a hit past a break.
_MAX_HITS = 2  # Of each fragment.
_MAX_COMPLETE_RESIDUES = 5  # A hit that ends this near to the known protein's end is complete on that side.
# The log-odds of a break by the gain in bits, and for a complete hit. Chosen on seeded breaks in six genomes.
_GAIN_BITS, _GAIN_LOG_ODDS = (0, 2, 4, 7, 12, 40), (-0.9, 0.5, 2, 4, 5.5, 7)
_COMPLETE_LOG_ODDS = -3.5
_DECISIVE_GAIN_BITS = 8
_MIN_CLOSE_IDENTITY = 0.6
_MIN_RESIDUE_GAIN_BITS = 3  # An alignment that gains less may end before the stop codon.
_MIN_ALIGNED_SCORE = -8.0  # Hardly any true break has a lower output of the network.


class JoinedHit(NamedTuple):
    """The known protein that best matches a pair of fragments."""

    identifier: str
    # The score of the joined fragments, minus the best score of either ORF alone. None if one fragment already
    # reaches the known protein's end on the side of the break.
    gain_bits: float | None
    log_odds: float
    residue: str = ""  # What aligns with an in-frame stop codon, if it is C or the U or O that the codon can encode.
    is_conclusive: bool = False  # Whether it confirms a mutation even in a genome with few breaks.

    @property
    def is_decisive(self) -> bool:
        return (self.gain_bits or 0) >= _DECISIVE_GAIN_BITS

    @property
    def penalty(self) -> float:
        """The log-odds against a mutation. They do not count against slippage, whose first ORF is a protein too."""
        return max(-self.log_odds, 0)

    @property
    def has_recoded_residue(self) -> bool:
        return self.residue in ("U", "O")


class _Seed(NamedTuple):
    """An aligned pair of residues at the end of a fragment's hit that is farther from the break."""

    bit_score: float
    missing_count: int  # Residues of the known protein beyond the other end of the hit.
    subject: int
    subject_position: int
    codon: int  # A text position.
    is_first: bool
    identity: float


def search_called_genes(block: CalledBlock, known: KnownProteins) -> ProteinHits:
    """Translate as the gene track does, so that `known` searches each protein once."""
    columns = block.start.tolist(), block.end.tolist(), block.genes.partial5.tolist()
    proteins = (
        block.translate(start, end) if is_partial else "M" + block.translate(start + 3, end)
        for start, end, is_partial in zip(*columns, strict=True)
    )
    return known.search([protein.removesuffix("*") for protein in proteins])


def find_hit_limits(block: CalledBlock, hits: ProteinHits) -> SiteLimits:
    """Restrict each gene's breaks to where its best hit ends, because that marks a break better than codons do."""
    best = hits.take(hits.rank == 0)
    starts, limits = block.start[best.query], SiteLimits(block.end.copy(), *np.zeros((2, len(block.end)), np.int64))
    hit_ends = starts + 3 * best.query_end
    limits.min_downstream[best.query] = np.maximum(hit_ends - _HIT_END_SLACK, starts + _HIT_END_SLACK)
    limits.max_downstream[best.query] = np.minimum(hit_ends, block.end[best.query] - 3)
    limits.max_upstream[best.query] = starts + 3 * best.query_start + _HIT_END_SLACK
    return limits


def align_pairs(
    block: CalledBlock, pairs: FragmentPairs, scores: Floats, hits: ProteinHits, known: KnownProteins
) -> dict[int, JoinedHit]:
    """Map the rows of the pairs with a fragment that has one of `hits`. `scores` are the outputs of the network."""
    rows, results = np.flatnonzero(scores > _MIN_ALIGNED_SCORE), {}
    table = np.column_stack([block.find_genes(pairs.first_end), block.find_genes(pairs.end), *pairs])[rows]
    for row, (first, second, *pair) in zip(rows.tolist(), table.tolist(), strict=True):
        checkpoint()
        seeds = [*_iter_seeds(block, hits, first, is_first=True), *_iter_seeds(block, hits, second, is_first=False)]
        if not seeds:
            continue
        if (best := max(seeds)).missing_count <= _MAX_COMPLETE_RESIDUES:
            results[row] = JoinedHit(known.proteins.records[best.subject].identifier, None, _COMPLETE_LOG_ODDS)
            continue
        subject, gain_bits = _align_pair(block, pair, second, seeds, known)
        log_odds, residue = float(np.interp(gain_bits, _GAIN_BITS, _GAIN_LOG_ODDS)), ""
        if gain_bits >= _MIN_RESIDUE_GAIN_BITS and not pairs.shift[row]:
            subject, residue = _find_aligned_residue(block, pair, seeds, known) or (subject, "")
        hit = JoinedHit(known.proteins.records[subject].identifier, gain_bits, log_odds, residue)
        # A clear gain overrides poor codons, unless both fragments are genes: the relative may have them fused.
        if hit.has_recoded_residue or (hit.is_decisive and min(first, second) < 0):
            hit = hit._replace(log_odds=log_odds - min(float(scores[row]), 0))
        # Two genes are often fused in a distant species, and a phage's annotation keeps the parts of a split gene.
        is_fusion_unlikely = min(first, second) < 0 or best.identity >= _MIN_CLOSE_IDENTITY
        results[row] = hit._replace(
            is_conclusive=hit.is_decisive and is_fusion_unlikely and not block.profile.is_generic
        )
    return results


def _iter_seeds(block: CalledBlock, hits: ProteinHits, gene: int, is_first: bool) -> Iterator[_Seed]:
    for row in hits.get_rows(gene)[:_MAX_HITS] if gene >= 0 else ():
        start, end = int(hits.subject_start[row]), int(hits.subject_end[row])
        missing_count, position = (int(hits.subject_length[row]) - end, start) if is_first else (start, end - 1)
        codon = int(block.start[gene] + 3 * (hits.query_start[row] if is_first else hits.query_end[row] - 1))
        yield _Seed(
            float(hits.bit_score[row]),
            missing_count,
            int(hits.subject[row]),
            position,
            codon,
            is_first,
            float(hits.identity[row]),
        )


def _align_pair(
    block: CalledBlock, pair: list[int], second: int, seeds: list[_Seed], known: KnownProteins
) -> tuple[int, float]:
    """Return the known protein that best matches the joined fragments, and the gain in bits."""
    start, site, first_end, end, shift, _ = pair
    joined, best_seed = block.translate(start, site) + block.translate(site + shift, end), max(seeds)
    best_score, baseline, subject = best_seed.bit_score, best_seed.bit_score, best_seed.subject
    for seed, position in _locate_seeds(pair, seeds):
        if (score := _align_seed(joined, position, seed, known)) > best_score:
            best_score, subject = score, seed.subject
            # The whole ORF may align as well, if the fragment's called start is wrong.
            orf_start, orf_end = (start, first_end) if seed.is_first else (int(block.orf_start[second]), end)
            orf = block.translate(orf_start, orf_end)
            baseline = max(baseline, _align_seed(orf, (seed.codon - orf_start) // 3, seed, known))
    return subject, max(best_score - baseline, 0)


def _locate_seeds(pair: list[int], seeds: list[_Seed]) -> Iterator[tuple[_Seed, int]]:
    """Yield the seeds that lie in the joined fragments, each with its index in their translation."""
    start, site, _, _, shift, _ = pair
    for seed in seeds:
        if start <= seed.codon < site if seed.is_first else seed.codon >= site + shift:
            yield seed, (seed.codon - start - shift * (not seed.is_first)) // 3


def _find_aligned_residue(
    block: CalledBlock, pair: list[int], seeds: list[_Seed], known: KnownProteins
) -> tuple[int, str] | None:
    """Return a known protein whose U or O, or else whose C, aligns with the in-frame stop codon, and that residue."""
    start, site, _, end, _, _ = pair
    if not (recoded := RECODED_RESIDUES.get(block.get_codon(site))):
        return None
    joined, matches = block.translate(start, end), []
    for seed, position in _locate_seeds(pair, seeds):
        # U is encoded as C, so the record overrides the codes.
        cysteines = np.flatnonzero(_get_residues(known, seed.subject) == AMINO_ACIDS.index("C")).tolist()
        residues = dict.fromkeys(cysteines, "C") | dict(known.proteins.records[seed.subject].recoded_residues)
        best_score = _align_seed(joined, position, seed, known)
        # A pair of residues is in the best alignment if the alignment through it scores as much.
        matches += [
            (seed.subject, residue)
            for index, residue in residues.items()
            if residue in ("C", recoded[0])
            and _align_seed(joined, (site - start) // 3, seed._replace(subject_position=index), known) >= best_score
        ]
    return min(matches, key=lambda match: match[1] == "C", default=None)


def _get_residues(known: KnownProteins, subject: int) -> Codes:
    sequences = known.proteins.sequences
    return sequences.residues[sequences.offsets[subject] : sequences.offsets[subject + 1] - 1]


def _align_seed(protein: str, position: int, seed: _Seed, known: KnownProteins) -> float:
    """Return the bit score of the alignment that pairs `position` of `protein` with the seed's residue."""
    query = ProteinSequences.from_texts([protein.removesuffix("*")]).residues[1:-1]
    subject = _get_residues(known, seed.subject)
    profile = build_profile(query, get_score_matrix())[1:]
    score = align_from_anchor(query, profile, subject, position, seed.subject_position, _X_DROP)[0]
    return float(compute_bit_scores(np.array(score)))
