"""Fits the generic profile of the prokaryote finder: codon tables for each GC level, and start signals."""

from functools import cache

import numpy as np

from guiapp.genes.common.markov import count_kmers
from guiapp.genes.pretraining.prokaryote_data import (
    UNRELIABLE_STARTS,
    Reference,
)
from guiapp.genes.pretraining.prokaryote_examples import get_intact_blocks
from guiapp.genes.prokaryote.blocks import SPACER_LENGTH
from guiapp.genes.prokaryote.calls import GeneCalls
from guiapp.genes.prokaryote.candidates import ORDER, UNKNOWN_KMER
from guiapp.genes.prokaryote.coding import count_dicodons, estimate_log_odds
from guiapp.genes.prokaryote.gc_levels import GC_LEVELS
from guiapp.genes.prokaryote.learning import list_start_priors
from guiapp.genes.prokaryote.model import GenericModel, Profile
from guiapp.genes.prokaryote.reference import match_genes
from guiapp.genes.prokaryote.signals import SignalModel, StartExamples
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.runtime.arrays import Floats, Ints


@cache
def _get_annotated_calls(reference: Reference) -> list[GeneCalls]:
    return [
        GeneCalls(candidates, np.flatnonzero(match_genes(candidates, index, reference.genes)[1]), np.empty(0))
        for _, index, candidates, _ in get_intact_blocks(reference)
    ]


@cache
def _count_dicodons_by_gc(reference: Reference) -> Floats:
    """Return shape (4, GC levels, dicodons).

    The rows count in genes, in the other frames and flanks of genes, in their first codons, and upstream of them.
    """
    counts = np.zeros((4, len(GC_LEVELS), UNKNOWN_KMER))
    for candidates, genes, _ in _get_annotated_calls(reference):
        kmers, levels = candidates.kmers, candidates.gc_level[candidates.orf_index[genes]]
        for level in np.unique(levels):
            starts, ends = candidates.start[genes[levels == level]], candidates.end[genes[levels == level]]
            coding = count_dicodons(kmers, starts, ends)
            counts[:2, level] += (
                coding,
                _count_both_strands(kmers, starts - SPACER_LENGTH, ends + SPACER_LENGTH) - coding,
            )
            if reference.name not in UNRELIABLE_STARTS:
                starts = starts[(ends - starts > 200) & (starts > 111)]
                counts[2, level] += count_dicodons(kmers, starts, starts + 123)
                counts[3, level] += count_dicodons(kmers, starts - 111, starts + 3)
    return counts * (3e5 / counts[0].sum()) ** 0.7


def _count_both_strands(kmers: Ints, starts: Ints, ends: Ints) -> Ints:
    """Count the k-mers in intervals of a block's text and in their reverse complements."""
    length = len(kmers)
    return count_kmers(kmers, ORDER, np.append(starts, length - ends), np.append(ends, length - starts))[0]


def fit_generic_model(references: list[Reference]) -> GenericModel:
    smoothing = np.exp(-0.5 * ((GC_LEVELS[:, None] - GC_LEVELS) / 0.035) ** 2) + 1e-9
    coding, background, first_codons, upstream = smoothing @ sum(map(_count_dicodons_by_gc, references))
    # Candidates contain no in-frame stop codon, so its absence is no evidence for one start against another.
    upstream[:, np.tile(get_genetic_code().stops, 64)] = 0
    usage = coding.reshape(-1, 64, 64).sum(axis=1) + 1
    pairs = (coding, background), (first_codons, upstream)
    tables = (np.array(list(map(estimate_log_odds, *pair, strict=True))) for pair in pairs)
    # Rounding to 1/32 nat improves compression, and the counts support no higher precision.
    coding_tables, start_tables = (np.round(table * 32) / 32 for table in tables)
    return GenericModel(coding_tables, start_tables, (usage / usage.sum(axis=1, keepdims=True)).astype(np.float32))


def fit_generic_profile(references: list[Reference], phages: list[Reference]) -> Profile:
    """Fit the tables on `references`, and the start signals on `phages` too."""
    reliable = [reference for reference in references + phages if reference.name not in UNRELIABLE_STARTS]
    pairs = [list_start_priors(calls, None) for reference in reliable for calls in _get_annotated_calls(reference)[:2]]
    examples = [StartExamples(starts, starts.compute_probabilities(priors)) for starts, priors in pairs]
    signals = SignalModel.create_untrained().fit(examples, step_count=8)
    no_species_table = np.empty((0, UNKNOWN_KMER + 1), np.float32)
    return Profile(fit_generic_model(references), no_species_table, signals, np.zeros(4), keeps_intergenic_orfs=True)
