"""Finds 5S, 16S and 23S rRNA genes on one strand."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from guiapp.genes.rna.candidate import MIN_LOG_ODDS, RnaCandidate
from guiapp.genes.rna.model import RRNA_PROFILES, RnaModel
from guiapp.genes.rna.seeds import Chain, align_chain
from guiapp.genes.rna.strand import Strand, score_composition
from guiapp.genome.feature import Piece
from guiapp.runtime.arrays import Ints

_MIN_CHAIN_SCORES = {"5S": 0, "16S": 15, "23S": 15}
_PRIOR = -18.0
_MAX_SHORT_INSERTION = 200  # In bases. A longer one may be an intron that encodes a homing endonuclease.
_MAX_MISSING_FRACTION = 0.1  # At an end that is inside a segment. A gene that lacks more columns is partial.


def find_rrnas(strand: Strand, chains: list[Chain], model: RnaModel) -> Iterator[RnaCandidate]:
    """Yield the alignment of each of `chains` that has more support than the other domain's chain."""
    for size, min_score in _MIN_CHAIN_SCORES.items():
        indices = [index for index, (profile_size, _) in enumerate(RRNA_PROFILES) if profile_size == size]
        selected = [chain for chain in chains if chain.profile_index in indices and chain.score >= min_score]
        for chain in _drop_dominated_chains(selected):
            if (candidate := _align_rrna(strand, chain, model)).log_odds >= MIN_LOG_ODDS:
                yield candidate


def _drop_dominated_chains(chains: list[Chain]) -> list[Chain]:
    """Drop each chain that overlaps one with more than twice its score. `chains` are sorted by start."""
    dominated = set()
    for index, chain in enumerate(chains):
        for other in map(chains.__getitem__, range(index + 1, len(chains))):
            if other.positions[0] > chain.positions[-1]:
                break
            weaker, stronger = (chain, other) if chain.score < other.score else (other, chain)
            if stronger.score > 2 * weaker.score:
                dominated.add(weaker)
    return [chain for chain in chains if chain not in dominated]


def _align_rrna(strand: Strand, chain: Chain, model: RnaModel) -> RnaCandidate:
    profile, (size, domain) = model.rrna_profiles[chain.profile_index], RRNA_PROFILES[chain.profile_index]
    origin, segment = strand.get_segment(chain.segment_start)
    score, positions, start, end, first_column, end_column = align_chain(profile, segment, chain)
    parts = {f"{domain.title()} {size} profile": score, "Base composition": score_composition(segment, start, end)}
    parts["Prior"] = _PRIOR - model.min_rrna_column_score * (end_column - first_column) * (size != "5S")
    qualifiers = (("product", f"{size} ribosomal RNA"),)
    tolerance = _MAX_MISSING_FRACTION * len(profile)
    partial5 = first_column > (tolerance if start else 0)
    partial3 = len(profile) - end_column > (tolerance if end < len(segment) else 0)
    motifs = _split_at_insertions(origin + positions[positions >= 0])
    # The gene is a join around its long insertions, because NCBI rejects a CDS inside an rRNA.
    starts, ends = (origin + start, *(m.start for m in motifs[1:])), (*(m.end for m in motifs[:-1]), origin + end)
    candidate = RnaCandidate.from_spans("rRNA", zip(starts, ends, strict=True), parts, qualifiers)
    return replace(candidate, feature=replace(candidate.feature, partial5=partial5, partial3=partial3), motifs=motifs)


def _split_at_insertions(positions: Ints) -> tuple[Piece, ...]:
    """`positions` are those of the bases that match a column of the profile."""
    parts = np.split(positions, np.flatnonzero(np.diff(positions) > _MAX_SHORT_INSERTION) + 1)
    return tuple(Piece(int(part[0]), int(part[-1]) + 1, 1) for part in parts)
