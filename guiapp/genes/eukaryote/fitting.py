"""Estimates a model from example genes, whether annotated or predicted."""

import numpy as np

from guiapp.genes.common.context_trees import fit_trees
from guiapp.genes.common.markov import estimate_conditionals
from guiapp.genes.eukaryote.lengths import fit_lengths
from guiapp.genes.eukaryote.model import CONVERGENT, DIVERGENT, INTRON, TANDEM, Model, get_exon_types
from guiapp.genes.eukaryote.sites import EDGE, SITE_TYPES, SiteModel, fit_branch_model
from guiapp.genes.eukaryote.strand import MARKOV_ORDER
from guiapp.genes.eukaryote.training_counts import INTRONIC, NONCODING, TrainingCounts
from guiapp.genome.bases import IUPAC, encode_bases
from guiapp.genome.genetic_code import GeneticCode
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.jobs import checkpoint

# Neighbouring bases are less independent than the models assume, so their log-odds overstate the evidence.
CODING_WEIGHT = 0.58  # Of the frame-dependent score.
COMPOSITION_WEIGHT = 0.5  # Of the frame-independent score.
ORF_WEIGHT = 0.45
FLANK_WEIGHTS = np.array([0.4, 0.4])
SITE_WEIGHTS = (0.8, 0.9, 1.0, 1.0)
PSEUDOCOUNTS = 150.0
FLANK_ORDER = 4
ADJACENT_BIN_WEIGHT = 0.4  # Of the counts of the next GC bin.
# The median length and the standard deviation of its logarithm, by type of exon or noncoding region.
_EXON_PRIORS = ((1000, 0.8), (130, 1.3), (220, 1.2), (150, 0.9))
_NONCODING_PRIORS = ((700, 1.4), (700, 1.4), (700, 1.4), (100, 1.0))
# The spliceosomal consensus before and after each site's position. Upper case bases are invariant.
_CONSENSUS = (("ann", "ATG"), ("yyyynyAG", "r"), ("ag", "GTragt"), ("", ""))
_CONSENSUS_PROBABILITY = 0.55


def estimate_model(
    counts: TrainingCounts, chain: Array, boundaries: Ints, code: GeneticCode, gc_bin_edges: Floats
) -> Model:
    """Lengths come from `chain`. No intergenic length is measured across one of the sorted `boundaries`."""
    chain = chain[(chain["site5"] != EDGE) | (chain["site3"] != EDGE)]  # A seed's gene has unknown ends.
    complete = chain[(chain["site5"] != EDGE) & (chain["site3"] != EDGE)]
    types, lengths = get_exon_types(complete), complete["end"] - complete["start"]
    exon_lengths = [lengths[types == index] for index in range(4)]
    noncoding_lengths = _measure_noncoding_lengths(chain, boundaries)
    total_length = lengths.sum() + sum(map(np.sum, noncoding_lengths)) + 4000
    coding, flanks = fit_markov_scores(counts.kmers, code)
    return Model(
        code=code.number,
        gc_bin_edges=gc_bin_edges,
        background=np.log(estimate_conditionals(counts.kmers[NONCODING])),
        coding=coding,
        flanks=flanks,
        exon_lengths=np.array(list(map(fit_lengths, exon_lengths, _EXON_PRIORS, strict=True))),
        transitions=_fit_transitions(types, complete["phase"], (lengths - complete["phase"]) % 3),
        noncoding_lengths=np.array(list(map(fit_lengths, noncoding_lengths, _NONCODING_PRIORS, strict=True))),
        noncoding_density=np.array([len(group) + 1 for group in noncoding_lengths]) / total_length,
        branch=fit_branch_model(counts.branch_windows),
        sites=tuple(_fit_site_model(counts, site) for site in range(len(SITE_TYPES))),
    )


def fit_markov_scores(kmer_counts: Ints, code: GeneticCode) -> tuple[Floats, Floats]:
    """Return the log-odds of k-mers in exons and in their flanks. Each GC bin also uses its neighbours' counts."""

    def fit_chain(counts: Floats, order: int = MARKOV_ORDER) -> Floats:
        counts = counts.reshape(*counts.shape[:-1], -1, 4 ** (order + 1)).sum(axis=-2)
        return np.tile(np.log(estimate_conditionals(counts, PSEUDOCOUNTS)), 4 ** (MARKOV_ORDER - order))

    bins = np.arange(kmer_counts.shape[1])
    counts = ADJACENT_BIN_WEIGHT ** np.abs(bins[:, None] - bins) ** 1.5 @ kmer_counts
    frameless = fit_chain(counts[:INTRONIC].sum(axis=0))
    coding = CODING_WEIGHT * (fit_chain(counts[:INTRONIC]) - frameless)
    coding += COMPOSITION_WEIGHT * (frameless - fit_chain(counts[NONCODING]))
    # The absence of stop codons counts less where genes are sparse, since most ORFs are then pseudogenes or repeats.
    density = 2 * counts[:INTRONIC].sum() / max(counts.sum() + counts[:INTRONIC].sum(), 1)
    triplets = counts[NONCODING].reshape(len(bins), -1, 64).sum(axis=1) + 1
    log_no_stop = np.log1p(-triplets @ code.stops / triplets.sum(axis=1))[:, None] / 3
    coding -= ORF_WEIGHT * min(density / 0.2, 1) * log_no_stop
    flanks = fit_chain(counts[INTRONIC:NONCODING], FLANK_ORDER) - fit_chain(counts[NONCODING], FLANK_ORDER)
    flank_totals = kmer_counts[INTRONIC:NONCODING].sum(axis=(1, 2))
    return coding, flanks * (FLANK_WEIGHTS * flank_totals / (flank_totals + 5000))[:, None, None]


def _fit_site_model(counts: TrainingCounts, site: int) -> SiteModel:
    """Fit context trees to true sites and to decoys. Synthetic consensus sites are added while true ones are few."""
    checkpoint()
    site_type, random, (prefix, suffix) = SITE_TYPES[site], np.random.default_rng(site), _CONSENSUS[site]
    unknown_row = np.full((1, site_type.before + site_type.after), 4, np.uint8)
    sites, decoys = np.unique(counts.sites[site], axis=0), np.concatenate((counts.decoys[site], unknown_row))
    synthetic = decoys[random.integers(len(decoys), size=max(20, 1000 - 10 * len(sites)))]
    for column, symbol in enumerate(prefix + suffix, site_type.before - len(prefix)):
        if symbol != "n":
            rows = random.random(len(synthetic)) < (1 if symbol.isupper() else _CONSENSUS_PROBABILITY)
            synthetic[rows, column] = random.choice(encode_bases(IUPAC[symbol.upper()].encode()), rows.sum())
    trees = fit_trees(np.concatenate((sites, synthetic)))
    odds = trees.probabilities / fit_trees(decoys).probabilities
    log_odds = np.log(odds).reshape(len(odds), -1) * SITE_WEIGHTS[site]
    frequency = counts.candidate_counts[site] / max(counts.base_count, 1)
    log_odds[site_type.before + site_type.anchor] -= np.log(max(frequency, 1e-3))
    return SiteModel(log_odds, trees)


def _measure_noncoding_lengths(chain: Array, boundaries: Ints) -> list[Ints]:
    """Return the lengths of the regions between consecutive exons, by type of region."""
    left, right = chain[:-1], chain[1:]
    lengths = right["start"] - left["end"]
    types = np.where(left["strand"] > 0, CONVERGENT, DIVERGENT)
    types[left["strand"] == right["strand"]] = TANDEM
    types[left["gene"] == right["gene"]] = INTRON
    is_usable = (lengths > 0) & (np.diff(np.searchsorted(boundaries, chain["start"], "right")) == 0)
    return [lengths[is_usable & (types == index)] for index in range(4)]


def _fit_transitions(exon_types: Ints, phases_in: Ints, phases_out: Ints) -> Floats:
    counts = np.zeros((2, 2, 3, 3))  # Shape (intron before, intron after, phase in, phase out).
    counts[:, 0, :, 0], counts[:, 1] = 5, 3
    np.add.at(counts.reshape(4, 3, 3), (exon_types, phases_in, phases_out), 1)
    return np.log(np.maximum(counts / counts.sum(axis=(1, 3), keepdims=True), 1e-9)).reshape(4, 3, 3)
