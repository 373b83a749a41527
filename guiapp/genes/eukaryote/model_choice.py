"""Compares models by their likelihood on regions that they were not fitted to."""

from collections.abc import Mapping

import numpy as np

from guiapp.genes.common.markov import estimate_conditionals
from guiapp.genes.eukaryote.lattice import find_likely_exons
from guiapp.genes.eukaryote.model import Model, get_exon_types
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.sample import Sample
from guiapp.genes.eukaryote.strand import KMER_COUNT
from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import parallel_map

# In nats. A model with too many introns loses them in training, but one with too few never finds the others.
_SPLICED_EXON_CREDIT = 5.0


def score_adapted_model(model: Model, regions: list[Region]) -> float:
    """Return the log-odds of all gene structures against noncoding DNA, plus a credit for confident spliced exons.

    This compares models that have the same background, whose fit would otherwise hide the differences in their genes.
    """

    def score_region(region: Region) -> float:
        exons, log_odds = find_likely_exons(region, model)
        return log_odds + _SPLICED_EXON_CREDIT * float((exons["posterior"][get_exon_types(exons) > 0] ** 2).sum())

    return sum(parallel_map(score_region, regions))


def compute_log_likelihood(model: Model, regions: list[Region]) -> float:
    background = float((_count_kmers(model, regions) * model.background).sum()) / 2
    return background + sum(parallel_map(lambda region: find_likely_exons(region, model)[1], regions))


def rank_models(models: Mapping[str, Model], regions: list[Region]) -> list[str]:
    """Return the names of `models` by descending likelihood."""
    likelihoods = parallel_map(lambda model: compute_log_likelihood(model, regions), models.values())
    return [name for _, name in sorted(zip(likelihoods, models, strict=True), reverse=True)]


def measure_background_loss(model: Model, sample: Sample) -> float:
    """Return the nats per base that `model.background` loses to a chain fitted on `sample`, on held-out regions."""
    regions = sample.take_regions(2_000_000)
    if len(regions) < 8:
        return 0.0
    training, held_out = (_count_kmers(model, regions[half::2]) for half in range(2))
    log_ratios = np.log(estimate_conditionals(training, 300)) - model.background
    return float((held_out * log_ratios).sum() / max(int(held_out.sum()), 1))


def _count_kmers(model: Model, regions: list[Region]) -> Ints:
    kmers = np.concatenate([s.get_binned_kmers(model.gc_bin_edges) for region in regions for s in region.strands])
    return np.bincount(kmers, minlength=len(model.background) * KMER_COUNT).reshape(-1, KMER_COUNT)[:, :-1]
