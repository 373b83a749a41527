"""Null models of DNA with only codon usage and gene lengths (Grosse 2000, chapters 13 and 14).

A pseudo-exon is a run of independent codons. A pseudo-chromosome embeds pseudo-exons in independent bases.
Correlations of real DNA in excess of these models have another cause.
"""

from dataclasses import dataclass

import numpy as np

from guiapp.genome.bases import decode_bases
from guiapp.genome.columns import StringColumn, expand_ranges
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import CODONS, GeneticCode, get_genetic_code
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.sequence import Sequence
from guiapp.information.correlation import compute_mutual_information, count_contained_pairs
from guiapp.information.sample import Sample, count_by_codon_position
from guiapp.runtime.arrays import Array, Codes, Floats, Ints
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

_MAX_LENGTH = 100_000_000
_CODON_BASES = (np.arange(64)[:, None] >> np.array([4, 2, 0]) & 3).astype(np.uint8)


def predict_exon_pairs(table: Array) -> Floats:
    """Return a pseudo-exon's pair probabilities by k % 3, for k >= 3. `table` is base by codon position."""
    frequencies = table / table.sum(axis=0)
    return np.stack([frequencies @ np.roll(frequencies, -shift, axis=1).T / 3 for shift in range(3)])


def predict_exon_information(table: Array) -> tuple[float, float]:
    """Return a pseudo-exon's I(k), in bits, for k % 3 == 0 and for other k."""
    in_frame, out_of_frame, _ = compute_mutual_information(predict_exon_pairs(table))
    return float(in_frame), float(out_of_frame)


@dataclass(frozen=True, eq=False)
class GeneStatistics:
    """The codon usage, exon lengths and strand bias of a region's genes."""

    codon_counts: Array
    exon_lengths: Ints  # The lengths of the contiguous coding intervals.
    region_lengths: Ints  # The lengths of the fragments that contain them.
    forward_fraction: float = 0.5  # The fraction of coding bases on the forward strand.
    code: int | None = None  # The NCBI genetic code.

    @property
    def table(self) -> Array:
        return count_by_codon_position(self.codon_counts.reshape(4, 4, 4))

    @property
    def coding_fraction(self) -> float:
        return min(1.0, float(self.exon_lengths.sum() / self.region_lengths.sum()))

    def predict_coding_pairs(self) -> Floats:
        """Average `predict_exon_pairs` over both strands. Flipping both axes reverse-complements a table."""
        forward, reverse = predict_exon_pairs(self.table), predict_exon_pairs(self.table[::-1, ::-1])
        return self.forward_fraction * forward + (1 - self.forward_fraction) * reverse

    def compute_same_exon_fraction(self, distances: Ints) -> Floats:
        """Return w(k), the fraction of pairs with both bases in one exon."""
        pair_totals = np.maximum(count_contained_pairs(self.region_lengths, distances), 1)
        return np.minimum(count_contained_pairs(self.exon_lengths, distances) / pair_totals, 1)

    def predict_information(self, distances: Ints) -> Floats:
        """Return the pseudo-chromosome's I(k) without sampling bias; NaN for k < 3, where pairs share a codon."""
        coding = self.predict_coding_pairs()
        composition = coding[0].sum(axis=1)
        w = self.compute_same_exon_fraction(distances)[:, None, None]
        joint = (1 - w) * np.outer(composition, composition) + w * coding[distances % 3]
        return np.where(distances >= 3, compute_mutual_information(joint), np.nan)

    def simulate(self, length: int | None = None, seed: int = 0) -> Genome:
        """Return an annotated pseudo-chromosome. Each gene is ATG, independent sense codons and a stop codon."""
        length = int(self.region_lengths.sum()) if length is None else length
        if not 1 <= length <= _MAX_LENGTH:
            raise InputError(f"The simulation length must be from 1 to {_MAX_LENGTH:,} bp, not {length:,}.")
        rng = np.random.default_rng(seed)
        starts, sizes = self._sample_intervals(length, rng)
        strands = np.where(rng.random(len(sizes)) < self.forward_fraction, 1, -1)
        codes = _sample_indices(self.predict_coding_pairs()[0].sum(axis=1), length, rng)
        for batch in np.array_split(np.arange(len(sizes)), 1 + length // 1_000_000):
            bases = _CODON_BASES[self._sample_codons(sizes[batch] // 3, rng)].ravel()
            positions = expand_ranges(starts[batch], starts[batch] + sizes[batch])
            is_reverse = np.repeat(strands[batch] < 0, sizes[batch])
            mirrored = np.repeat(2 * starts[batch] + sizes[batch] - 1, sizes[batch]) - positions
            codes[np.where(is_reverse, mirrored, positions)] = np.where(is_reverse, 3 - bases, bases)
        name = "pseudo-chromosome"
        qualifier = f";transl_table={self.code}" if self.code else ""
        attributes = StringColumn.from_strings(f"Name=gene{number}{qualifier}" for number in range(1, len(sizes) + 1))
        genes = Features.from_arrays(name, "CDS", starts, starts + sizes, strands, attributes=attributes)
        sequence = Sequence(name, decode_bases(codes), False, self.code, f"simulated with seed {seed}")
        return Genome(name, {name: sequence}, (Annotation("simulated genes", genes),))

    def _sample_intervals(self, length: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return gene starts and sizes. The sizes are repeated permutations of the observed exon lengths."""
        observed = np.maximum(self.exon_lengths // 3, 3) * 3
        target = round(self.coding_fraction * length)
        sizes = np.concatenate([rng.permutation(observed) for _ in range(target // int(observed.sum()) + 1)])
        sizes = sizes[np.cumsum(sizes) <= target]
        spacing = np.sort(rng.integers(0, length - sizes.sum() + 1, len(sizes)))
        return spacing + np.cumsum(sizes) - sizes, sizes

    def _sample_codons(self, sizes: Ints, rng: np.random.Generator) -> Codes:
        """Return the concatenated codon indices of genes with `sizes` codons."""
        stops = get_genetic_code(self.code).stops
        if not np.any(self.codon_counts * ~stops):
            raise InputError("These genes have no sense codon to sample. Select a region with real genes.")
        codons = _sample_indices(self.codon_counts * ~stops, int(sizes.sum()), rng)
        ends = np.cumsum(sizes)
        codons[ends - sizes] = CODONS.index("ATG")
        codons[ends - 1] = _sample_indices((self.codon_counts + 0.5) * stops, len(sizes), rng)
        return codons


def resample_synonymous_codons(sample: Sample, code: GeneticCode, seed: int = 0) -> Sample:
    """Back-translate `sample` with uniformly drawn synonymous codons. Any remaining signal is due to the proteins."""
    rng = np.random.default_rng(seed)
    residues = np.frombuffer(code.amino_acids.encode(), np.uint8)
    # 840 is divisible by every number of synonyms up to 8, so a uniform column index gives a uniform synonym.
    synonyms = np.array([np.resize(np.flatnonzero(residues == residue), 840) for residue in residues])
    resampled = Sample(sample.codes.copy(), sample.starts, sample.ends)
    for block in resampled.iter_blocks():
        triplets = block.reshape(-1, 3)
        is_known = (triplets[:, 0] | triplets[:, 1] | triplets[:, 2]) < 4
        codons = (16 * triplets[:, 0] + 4 * triplets[:, 1] + triplets[:, 2])[is_known]
        triplets[is_known] = _CODON_BASES[synonyms[codons, rng.integers(0, 840, len(codons))]]
    return resampled


def _sample_indices(weights: Array, count: int, rng: np.random.Generator) -> Codes:
    indices = np.empty(count, np.uint8)
    for chunk in np.array_split(indices, 1 + count // 1_000_000):
        checkpoint()
        chunk[:] = rng.choice(len(weights), len(chunk), p=weights / weights.sum())
    return indices
