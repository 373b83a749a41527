"""The statistics of one inspection target. The charts and the summary are built from them."""

import numpy as np

from guiapp.genome.features import Features, has_cds
from guiapp.genome.genome import Genome
from guiapp.information.correlation import PairStatistics
from guiapp.information.count_histogram import CountHistogram
from guiapp.information.entropy import entropy
from guiapp.information.kmer_entropy import (
    KmerDivergence,
    KmerEntropy,
    estimate_kmer_divergence,
    estimate_kmer_entropies,
)
from guiapp.information.kmers import build_kmer_tables, iter_kmer_counts
from guiapp.information.parameters import MAX_DISTANCE
from guiapp.information.pseudo import GeneStatistics
from guiapp.information.sample import Sample
from guiapp.information.spectrum import Spectrum, compute_spectrum
from guiapp.inspection.target import (
    InspectedSequence,
    InspectionTarget,
    find_first_with_cds,
    fit_gene_model,
    read_target,
)
from guiapp.runtime.arrays import Ints
from guiapp.runtime.lru_cache import LruCache

_MIN_KNOWN_BASES = 20
_MIN_PAIR_COUNT = 16  # One pair per cell of the 4x4 table.


class TargetStatistics:
    """Computes each statistic on first use. `features` supplies the genes and defaults to the annotation."""

    def __init__(self, genome: Genome, subject: InspectionTarget = "genome", features: Features | None = None) -> None:
        self.genome, self.subject = genome, subject
        annotations = (annotation.features for annotation in genome.annotations)
        self.features = find_first_with_cds(annotations) if features is None else features
        self._cache = LruCache()

    @property
    def sequence(self) -> InspectedSequence:
        return self._cache.get("sequence", lambda: read_target(self.genome, self.subject, self.features))

    @property
    def sample(self) -> Sample:
        return self.sequence.sample

    @property
    def description(self) -> str:
        sequence, sample = self.sequence, self.sample
        text = f"{sequence.title}: {sample.length:,} bp"
        if len(sample.starts) > 1:
            text += f" in {len(sample.starts):,} pieces"
        if sequence.full_length:
            text += f", spread evenly over its {sequence.full_length:,} bp"
        if unknown_count := sample.length - sample.known_bases:
            text += f", {unknown_count:,} of them unknown"
        return text

    @property
    def unavailable_reason(self) -> str:
        """A message that explains why no statistics are available, or "" if they are."""
        if not self.sample.length:
            if self.subject in ("coding", "noncoding") and not has_cds(self.features):
                return "No CDS is annotated, so there is no such class. Open an annotation too."
            return "There are no bases here to inspect."
        if not (count := self.sample.known_bases):
            return "Every base here is unknown (N), so there is nothing to measure."
        if count < _MIN_KNOWN_BASES:
            return f"Too few known bases to measure: {count}. Select at least {_MIN_KNOWN_BASES}."
        return ""

    @property
    def genes(self) -> GeneStatistics | None:
        """The statistics of the annotated genes in the target, or None if it has none."""
        return self._cache.get("genes", lambda: fit_gene_model(self.genome, self.subject, self.sequence, self.features))

    def pairs(self, max_distance: int = 1000) -> PairStatistics:
        """Count pairs of bases at distances up to `max_distance`, or up to the last with enough pairs."""
        limit = int(MAX_DISTANCE.check(max_distance))
        # Rounding up to a power of 2 lets the slider move without a recount.
        rounded_limit = 1 << (max(limit, 1000) - 1).bit_length()
        pairs = self._cache.get(
            ("pairs", rounded_limit), lambda: PairStatistics.from_sample(self.sample, rounded_limit)
        )
        valid = np.flatnonzero(pairs.totals[:limit] >= _MIN_PAIR_COUNT)
        return PairStatistics(pairs.counts[: valid.max(initial=-1) + 1], pairs.lengths)

    def spectrum(self) -> Spectrum | None:
        return self._cache.get("spectrum", lambda: compute_spectrum(self.sample))

    def entropies(
        self, estimator: str = "auto", family: str = "shannon", order: float = 2.0, prior: float = 1.0
    ) -> list[KmerEntropy]:
        """Estimate the k-mer entropy for each k from 1 to 12 at which any k-mer occurs."""

        def build_histograms() -> list[CountHistogram]:
            return [
                CountHistogram.from_counts(kmers.counts, 4**k)
                for k, kmers in enumerate(iter_kmer_counts(self.sample), 1)
            ]

        histograms = self._cache.get("histograms", build_histograms)
        return estimate_kmer_entropies(histograms, estimator, family, order, prior)

    def kullback(self, estimator: str = "auto", prior: float = 1.0) -> list[KmerDivergence]:
        """Estimate the k-mer divergence from both strands of the genome, for each k with enough data."""

        def count_genome_kmers() -> list[Ints]:
            return build_kmer_tables(read_target(self.genome, "genome", self.features).sample, both_strands=True)

        background = self.genome.cache.get("k-mer tables", count_genome_kmers)
        rows = []
        for k, kmers in enumerate(iter_kmer_counts(self.sample), 1):
            histogram = CountHistogram.from_counts(kmers.counts, 4**k)
            estimate = entropy(histogram, estimator, prior=prior)
            if (row := estimate_kmer_divergence(kmers, histogram, background[k - 1], estimate)) is None:
                break
            rows.append(row)
        return rows
