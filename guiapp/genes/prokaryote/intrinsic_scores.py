"""Filters a block's candidates to the plausible ones, and scores their codons and start signals."""

from dataclasses import dataclass

import numpy as np

from guiapp.genes.prokaryote.adaptation import adapt_tables
from guiapp.genes.prokaryote.calls import GeneCalls, call_genes, score_coding
from guiapp.genes.prokaryote.candidates import Candidates
from guiapp.genes.prokaryote.coding import compute_coding_scores
from guiapp.genes.prokaryote.model import Profile
from guiapp.genes.prokaryote.neighbours import MAX_DISTANCE, Neighbours, select_initial_genes
from guiapp.genes.prokaryote.signals import SignalScores
from guiapp.runtime.arrays import BoolArray, Floats, Ints

MAX_CODING_DEFICIT = 25.0  # Nats below the best start of its ORF at which a start is still considered.
_MIN_CODING_SCORE = -3.0
_MIN_INITIAL_SCORE = -4.5
_MIN_INTERGENIC_LENGTH = 90


@dataclass(frozen=True, eq=False)
class IntrinsicScores:
    """Arrays have one row per start of `candidates`, unless noted."""

    profile: Profile
    candidates: Candidates
    tables: Floats  # The coding tables that produced `species`.
    table_indices: Ints
    species: Floats  # Coding scores under the species' tables.
    generic: Floats  # Coding scores under the generic tables.
    signals: SignalScores
    next_start_distance: Ints
    neighbours: Neighbours
    initial_genes: Ints  # The rows that are called without the networks.


def estimate_start_score(species: Floats, generic: Floats, signal: Floats) -> Floats:
    """Return approximate log-odds among the starts of one ORF, from two coding scores and the signal score."""
    return 0.2 * species + 0.1 * generic + signal


def estimate_gene_score(species: Floats, generic: Floats, signal: Floats, length: Ints) -> Floats:
    """Return the approximate log-odds that an ORF is a gene."""
    return 0.25 * (species + generic) + 0.6 * signal + np.float32(0.002) * length.astype(np.float32) - 4


def compute_intrinsic_scores(
    profile: Profile, candidates: Candidates, kept_orf_ends: Ints | int = -1
) -> IntrinsicScores:
    """The ORFs that end at `kept_orf_ends` keep all their starts, whatever their scores."""
    is_exempt = np.zeros(len(candidates.orfs), bool)
    if profile.is_generic:
        calls = call_genes(candidates, profile.generic.coding)
        generic, (tables, table_indices) = calls.coding_scores, adapt_tables(profile.generic, calls)
        if profile.keeps_intergenic_orfs:  # The codons of short phage genes are often atypical.
            is_exempt = _flag_intergenic_orfs(calls)
    else:
        generic = score_coding(candidates, profile.generic.coding)
        tables, table_indices = profile.species_coding_tables, candidates.gc_level
    species = compute_coding_scores(candidates, tables, table_indices)
    species_best, generic_best = candidates.select_best(species), candidates.select_best(generic)
    last_rows = candidates.find_last_above(species, species[species_best] - MAX_CODING_DEFICIT)
    last_rows = np.maximum(np.maximum(species_best, generic_best) + 2, last_rows)
    last_rows[(np.maximum(species[species_best], generic[generic_best]) < _MIN_CODING_SCORE) & ~is_exempt] = -1
    last_rows[np.isin(candidates.orfs.end, kept_orf_ends)] = len(species)
    filtered, rows = candidates.truncate(last_rows)

    signals = profile.signals.score(filtered)
    best = filtered.select_best(estimate_start_score(species[rows], generic[rows], signals.total))
    scores = estimate_gene_score(species[rows[best]], generic[rows[best]], signals.total[best], filtered.length[best])
    genes = select_initial_genes(filtered, best, scores)
    is_plausible = (scores > _MIN_INITIAL_SCORE) | np.isin(filtered.orfs.end, kept_orf_ends)
    is_plausible |= is_exempt[candidates.orf_index[rows[best]]]
    plausible, kept_rows = filtered.truncate(np.where(is_plausible, len(rows), -1))

    rows = rows[kept_rows]
    distances = np.minimum(candidates.start.take(rows + 1, mode="clip") - plausible.start, MAX_DISTANCE)
    has_next_start = rows + 1 < candidates.offsets[candidates.orf_index[rows] + 1]
    return IntrinsicScores(
        profile=profile,
        candidates=plausible,
        tables=tables,
        table_indices=table_indices[candidates.orf_index[rows]],
        species=species[rows],
        generic=generic[rows],
        signals=SignalScores(*(column.take(kept_rows, axis=-1) for column in signals)),
        next_start_distance=np.where(has_next_start, distances, MAX_DISTANCE),
        neighbours=Neighbours.from_genes(filtered, genes),
        initial_genes=np.searchsorted(kept_rows, genes),
    )


def _flag_intergenic_orfs(calls: GeneCalls) -> BoolArray:
    """Flag the ORFs of at least _MIN_INTERGENIC_LENGTH bases whose shortest such gene has no call at its middle."""
    candidates, chunks = calls.candidates, calls.candidates.chunks
    low, high = map(np.sort, chunks.to_forward(candidates.start[calls.genes], candidates.end[calls.genes]))
    middle = candidates.orfs.end - _MIN_INTERGENIC_LENGTH // 2
    middle = chunks.to_forward(middle, middle + 1)[0]
    is_uncovered = np.searchsorted(low, middle, "right") == np.searchsorted(high, middle, "right")
    return is_uncovered & (candidates.length[candidates.offsets[:-1]] >= _MIN_INTERGENIC_LENGTH)
