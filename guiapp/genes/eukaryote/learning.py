"""Self-training: alternates between fitting a model to example genes and predicting new examples with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote import mea_decoding
from guiapp.genes.eukaryote.adaptation import blend_markov_scores, blend_models
from guiapp.genes.eukaryote.fitting import estimate_model, fit_markov_scores
from guiapp.genes.eukaryote.lattice import find_likely_exons
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.sample import Sample, drop_repeats
from guiapp.genes.eukaryote.seeding import find_seed_exons
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, SITE_TYPES
from guiapp.genes.eukaryote.training_counts import TrainingCounts, count_training_examples
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.runtime.arrays import Array
from guiapp.runtime.jobs import parallel_map, report_progress

TASK = "Learning what this genome's genes look like"
_EXAMPLE_OPTIONS = PredictionOptions(min_gene_length=150)
_MIN_CODING_SCORE = 10.0  # Nats from an example gene's codons, without its sites.
_MIN_SPLICE_INFORMATION = 3.0  # Nats in a donor and an acceptor together, without their invariant bases.
_MIN_KEPT_FRACTION = 0.3  # Of the exons, however low their posteriors are.


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Example genes, as one exon chain for each of the first regions of a sample."""

    sample: Sample
    code: GeneticCode
    chains: list[Array]
    prior: Model | None = None  # Fitted models are shrunk towards it.

    @property
    def gene_count(self) -> int:
        return sum(len(np.unique(chain["gene"])) for chain in self.chains)

    @property
    def coding_fraction(self) -> float:
        """Of the bases that are known and unmasked."""
        strands = (region.strands[0] for region in self.sample.regions[: len(self.chains)])
        base_count = sum(int(np.count_nonzero((s.codes < AMBIGUOUS) & ~s.is_masked)) for s in strands)
        return sum(int((chain["end"] - chain["start"]).sum()) for chain in self.chains) / max(base_count, 1)

    @cached_property
    def counts_by_region(self) -> list[TrainingCounts]:
        code, edges, count = self.code, self.sample.gc_bin_edges, len(self.chains)
        pairs = zip((region.strands for region in self.sample.regions), self.chains, strict=False)
        return list(parallel_map(lambda pair: count_training_examples(*pair, code, edges, count), pairs))

    @cached_property
    def total_counts(self) -> TrainingCounts:
        return TrainingCounts.merge(self.counts_by_region)

    @cached_property
    def model(self) -> Model:
        strands = [region.strands[0] for region in self.sample.regions[: len(self.chains)]]
        order = np.argsort([strand.origin for strand in strands])
        chain = mea_decoding.concatenate_chains([self.chains[index] for index in order])
        boundaries = np.sort(np.concatenate([strand.forward_segments[0] for strand in strands]))
        model = estimate_model(self.total_counts, chain, boundaries, self.code, self.sample.gc_bin_edges)
        return blend_models(model, self.prior, self.total_counts) if self.prior else model


def build_seed_training_set(sample: Sample, code: GeneticCode, base_count: float) -> TrainingSet:
    chains = parallel_map(
        lambda region: drop_repeats(find_seed_exons(region.strands, code), region), sample.take_regions(base_count)
    )
    return TrainingSet(sample, code, list(chains))


def predict_training_set(sample: Sample, prior: Model, base_count: float) -> TrainingSet:
    """Return the genes that the pretrained model `prior` finds in the first `base_count` bases of `sample`."""
    chains = parallel_map(partial(_predict_examples, prior), sample.take_regions(base_count))
    return TrainingSet(sample, get_genetic_code(prior.code), list(chains), prior)


def refine_training_set(
    examples: TrainingSet, rounds: Sequence[tuple[float, float]], progress: tuple[float, float]
) -> TrainingSet:
    """Each of `rounds` has the bases to read, and the minimum mean exon posterior of a high-confidence gene.

    `progress` has the completed fractions of TASK before and after the rounds.
    """
    sizes = [len(examples.sample.take_regions(base_count)) for base_count, _ in rounds]
    done_count = 0
    for region_count, (_, min_posterior) in zip(sizes, rounds, strict=True):
        chains = []
        for chain in _predict_held_out(examples, region_count):
            report_progress(TASK, float(np.interp(done_count := done_count + 1, (0, sum(sizes)), progress)))
            chains.append(chain)
        examples = replace(examples, chains=_flag_low_confidence(chains, min_posterior))
        if _measure_splice_information(examples.total_counts) < _MIN_SPLICE_INFORMATION:
            # These introns only join adjacent genes, as happens in a genome without real introns.
            unspliced = [chain[_sum_by_gene(chain) == 1] for chain in examples.chains]
            examples = replace(examples, chains=unspliced)
    return examples


def _predict_held_out(examples: TrainingSet, region_count: int) -> Iterator[Array]:
    """Predict each region with Markov scores from the other regions, so that its errors do not reinforce themselves."""
    model = examples.model

    def predict_region(index: int) -> Array:
        region_model = model
        if index < len(examples.counts_by_region) > 1:
            other_counts = examples.total_counts.kmers - examples.counts_by_region[index].kmers
            scores = fit_markov_scores(other_counts, examples.code)
            if examples.prior:
                scores = blend_markov_scores(*scores, other_counts, model.gc_bin_edges, examples.prior)
            region_model = model.with_markov_scores(*scores)
        return _predict_examples(region_model, examples.sample.regions[index])

    return parallel_map(predict_region, range(region_count))


def _predict_examples(model: Model, region: Region) -> Array:
    exons = find_likely_exons(region, model)[0]
    chain = mea_decoding.decode_gene_structures(exons, region.strands[0].gap_starts, _EXAMPLE_OPTIONS)
    return drop_repeats(mea_decoding.select_called_genes(chain, _EXAMPLE_OPTIONS), region)


def _flag_low_confidence(chains: list[Array], min_posterior: float) -> list[Array]:
    """Flag genes whose mean exon posterior is below `min_posterior` or whose coding score is too low.

    Flagged genes are excluded from site training. Those with more than 2 exons are removed, because they bias the
    model towards chains of false exons in repeats.
    """
    means = [_sum_by_gene(chain, chain["posterior"]) / _sum_by_gene(chain) for chain in chains]
    threshold = min(min_posterior, np.quantile(np.concatenate([*means, [1]]), 1 - _MIN_KEPT_FRACTION))
    for chain, mean in zip(chains, means, strict=True):
        coding_scores = _sum_by_gene(chain, chain["coding_score"])
        chain["is_low_confidence"] = (mean < threshold) | (coding_scores < _MIN_CODING_SCORE)
    return [chain[~chain["is_low_confidence"] | (_sum_by_gene(chain) <= 2)] for chain in chains]


def _sum_by_gene(chain: Array, values: Array | None = None) -> Array:
    """Return for each exon the sum of `values` over its gene or, without `values`, the gene's exon count."""
    return np.bincount(chain["gene"], values)[chain["gene"]]


def _measure_splice_information(counts: TrainingCounts) -> float:
    """Return the Kullback-Leibler divergence of splice sites from decoys, summed over the variable positions."""
    information = 0.0
    for site in (DONOR, ACCEPTOR):
        windows = counts.sites[site], counts.decoys[site]
        base_counts = ((rows[..., None] == np.arange(4)).sum(axis=0) + 0.5 for rows in windows)
        p, q = (table / table.sum(axis=1, keepdims=True) for table in base_counts)
        anchor = SITE_TYPES[site].before + SITE_TYPES[site].anchor
        information += np.delete((p * np.log(p / q)).sum(axis=1), [anchor - 1, anchor]).sum()
    return information
