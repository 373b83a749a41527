"""Learns a genome's profile from its sequence alone, or from annotated genes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from guiapp.coding.counts import compute_count_tables
from guiapp.coding.measures import compute_pearson_statistic
from guiapp.genes.common.markov import add_reverse_complements, count_kmers
from guiapp.genes.prokaryote.calls import GeneCalls, call_genes, score_coding
from guiapp.genes.prokaryote.candidates import ATG, ORDER, Candidates
from guiapp.genes.prokaryote.coding import compute_relative_scores, count_dicodons, estimate_log_odds
from guiapp.genes.prokaryote.model import GenericModel, Profile
from guiapp.genes.prokaryote.neighbours import Neighbours, select_initial_genes
from guiapp.genes.prokaryote.signals import SignalModel, StartExamples
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.jobs import parallel_map

_SEED_LENGTH = 450
_MIN_SEED_CHI_SQUARE = 16.8  # p = 0.01 with 6 degrees of freedom.
_SEED_BLOCK_COUNT = 3
_DOWNSTREAM_START_COUNT = 8
_START_ITERATIONS = 3


def _call_seeds(candidates: Candidates) -> GeneCalls:
    """Call long ORFs whose base frequencies depend on the codon position, as they do in genes of any species."""
    rows = candidates.offsets[:-1][candidates.length[candidates.offsets[:-1]] >= _SEED_LENGTH]
    codes = candidates.kmers[candidates.end[rows, None] + np.arange(-_SEED_LENGTH, 0)].astype(np.uint8) & 3
    tables = compute_count_tables(codes.ravel(), np.arange(len(rows)) * _SEED_LENGTH, _SEED_LENGTH)
    rows = rows[compute_pearson_statistic(tables) > _MIN_SEED_CHI_SQUARE]
    # The statistic cannot distinguish a gene from ORFs in its other frames, but the gene is usually the longest.
    genes = select_initial_genes(candidates, rows, candidates.length[rows] - 0.9 * _SEED_LENGTH)
    return GeneCalls(candidates, genes, np.empty(0))


def train_unsupervised(blocks: Sequence[Candidates]) -> tuple[Floats, list[GeneCalls]]:
    """Return the species' coding table and the genes that it was estimated from."""
    seed_blocks, background = blocks[:: -(-len(blocks) // _SEED_BLOCK_COUNT)], count_background(blocks)
    calls = list(parallel_map(_call_seeds, seed_blocks))
    for sample in (seed_blocks, blocks):
        calls = list(parallel_map(partial(call_genes, tables=fit_coding_table(calls, background)), sample))
    return fit_coding_table(calls, background), calls


def train_supervised(blocks: Sequence[Candidates], genes: Sequence[Ints]) -> tuple[Floats, list[GeneCalls]]:
    """Return the same as `train_unsupervised`. `genes` has the rows of each block's annotated starts."""
    calls = [GeneCalls(block, rows, np.empty(0)) for block, rows in zip(blocks, genes, strict=True)]
    table = fit_coding_table(calls, count_background(blocks))
    return table, [block._replace(coding_scores=score_coding(block.candidates, table)) for block in calls]


def count_background(blocks: Sequence[Candidates]) -> Ints:
    """Count the k-mers of both strands."""

    def count_forward(block: Candidates) -> Ints:
        return count_kmers(block.kmers, ORDER, np.array([0]), np.array([block.chunks.strand_length]))[0]

    return add_reverse_complements(np.sum(list(parallel_map(count_forward, blocks)), axis=0), ORDER)


def fit_coding_table(calls: Sequence[GeneCalls], background: Ints) -> Floats:
    """Return one table: the dicodon log-odds of confident genes against all other frames and positions."""

    def count_block(block: GeneCalls) -> Ints:
        candidates, genes = block.candidates, block.confident_genes
        return count_dicodons(candidates.kmers, candidates.start[genes], candidates.end[genes])

    counts = np.sum(list(parallel_map(count_block, calls)), axis=0)
    fraction = min(sum(len(block.candidates.kmers) for block in calls) / max(int(background.sum()), 1), 1)
    return estimate_log_odds(counts, np.maximum(background * fraction - counts, 0))[None]


def list_start_priors(calls: GeneCalls, generic: GenericModel | None) -> tuple[Candidates, Floats]:
    """Return the plausible starts of the confident genes, and their log-odds without the start signals.

    If `generic` is None, the called starts are taken as true.
    """
    candidates, genes = calls.candidates, calls.confident_genes
    genes = genes[~candidates.orfs.partial5[candidates.orf_index[genes]]]
    last_rows = np.full(len(candidates.orfs), -1)
    last_rows[candidates.orf_index[genes]] = genes + _DOWNSTREAM_START_COUNT
    starts, rows = candidates.truncate(last_rows)
    if generic is None:
        return starts, np.where(np.isin(rows, genes), 0.0, -50.0)
    gap = Neighbours.from_genes(candidates, calls.genes).measure_upstream_gap(starts.axis_start)
    # Many genes of an operon overlap the preceding stop codon by 1 or 4 bases.
    spacing_scores = 2 * (gap == -4) + 1.5 * (gap == -1) + 0.04 * np.minimum(gap + 8, 0)
    start_region_scores = compute_relative_scores(starts, generic.start_region)
    return starts, 0.15 * calls.coding_scores[rows] + 0.25 * start_region_scores + spacing_scores


def learn_profile(
    generic: GenericModel, species_table: Floats, calls: Sequence[GeneCalls], is_annotated: bool = False
) -> Profile:
    """With `is_annotated`, the starts of `calls` are taken as true instead of being re-estimated."""
    priors = list(parallel_map(partial(list_start_priors, generic=None if is_annotated else generic), calls))
    signals = SignalModel.create_untrained()
    for iteration in range(_START_ITERATIONS):
        # Until the genome's start codon usage is estimated, assume the preference of most genomes for ATG.
        estimate = partial(_estimate_start_probabilities, signals=signals, atg_bonus=float(iteration == 0))
        examples = list(parallel_map(estimate, priors))
        signals = signals.fit(examples)
    return Profile(generic, species_table, signals, _compute_genome_statistics(calls, examples, signals))


def _estimate_start_probabilities(
    priors: tuple[Candidates, Floats], signals: SignalModel, atg_bonus: float
) -> StartExamples:
    starts, log_odds = priors
    log_odds = log_odds + signals.score(starts).total + atg_bonus * (starts.start_codon == ATG)
    return StartExamples(starts, starts.compute_probabilities(log_odds))


def _compute_genome_statistics(
    calls: Sequence[GeneCalls], examples: Sequence[StartExamples], signals: SignalModel
) -> Floats:
    gene_count = max(sum(len(starts.orfs) for starts, _ in examples), 1)
    gc_sum = sum(starts.gc[:, 0].sum() for starts, _ in examples)
    atg_count = sum(probabilities[starts.start_codon == ATG].sum() for starts, probabilities in examples)
    codon_count = max(sum(block.candidates.length[block.genes].sum() for block in calls) / 3, 1)
    mean_score = sum(block.coding_scores[block.genes].sum() for block in calls) / codon_count
    return np.array([gc_sum / gene_count, mean_score, atg_count / gene_count, signals.motifs.rbs_fraction])
