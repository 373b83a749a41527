"""The log odds of each codon in a protein against noncoding DNA, from amino-acid frequencies and G+C alone."""

from functools import cache

import numpy as np

from guiapp.genome.genetic_code import CODONS, GeneticCode
from guiapp.runtime.arrays import Floats

GC_BIN_COUNT = 51  # Bin i is for a G+C fraction of i / 50.

# Percentages in Swiss-Prot.
_AMINO_ACID_FREQUENCIES = {
    "A": 8.3, "R": 5.5, "N": 4.1, "D": 5.5, "C": 1.4, "Q": 3.9, "E": 6.7, "G": 7.1, "H": 2.3, "I": 5.9,
    "L": 9.7, "K": 5.8, "M": 2.4, "F": 3.9, "P": 4.7, "S": 6.6, "T": 5.4, "W": 1.1, "Y": 2.9, "V": 6.9, "*": 0.0,
}  # fmt: skip
_GC_FRACTIONS = np.linspace(0, 1, GC_BIN_COUNT).clip(0.15, 0.8)[:, None]
_GC_COUNTS = np.array([codon.count("G") + codon.count("C") for codon in CODONS])
_BACKGROUND = (_GC_FRACTIONS / 2) ** _GC_COUNTS * ((1 - _GC_FRACTIONS) / 2) ** (3 - _GC_COUNTS)
_ENDS_IN_PYRIMIDINE = np.array([codon[2] in "CT" for codon in CODONS])
_IS_HOMOPOLYMER = np.array([len(set(codon)) == 1 for codon in CODONS])

_PYRIMIDINE_LOG_WEIGHT = 0.3  # Among synonymous codons.
_AMINO_ACID_TILT = 0.5  # G+C pressure changes the amino acids half as much as the synonymous codons.
_COMPACT_BONUS = 0.03  # Per codon, because most DNA of a compact genome is coding.
_EXON_GC_EXCESS = 0.06  # Over the surrounding DNA.
_EXON_HOMOPOLYMER_LOG_WEIGHT = -1.0  # Introns are rich in runs of one base.


@cache
def compute_protein_scores(code: GeneticCode, is_spliced: bool) -> Floats:
    """Return nats of shape (G+C bins, 64 codons) for a protein of typical composition. Stop codons score 0."""
    amino_acids = np.array(list(code.amino_acids))
    is_synonym = amino_acids[:, None] == amino_acids
    log_weights = _PYRIMIDINE_LOG_WEIGHT * _ENDS_IN_PYRIMIDINE
    log_weights += is_spliced * _EXON_HOMOPOLYMER_LOG_WEIGHT * _IS_HOMOPOLYMER
    # One codon usage for each G+C pressure, of which each bin takes the one that gives its G+C fraction.
    weights = np.exp(np.linspace(-6, 6, 241)[:, None] * _GC_COUNTS + log_weights)
    totals = weights @ is_synonym
    frequencies = np.array([_AMINO_ACID_FREQUENCIES[symbol] for symbol in code.amino_acids])
    usage = frequencies * (totals / is_synonym.sum(axis=1)) ** _AMINO_ACID_TILT * weights / totals
    usage /= usage.sum(axis=1, keepdims=True)
    rows = np.abs(usage @ _GC_COUNTS / 3 - _GC_FRACTIONS - is_spliced * _EXON_GC_EXCESS).argmin(axis=1)
    scores = np.log(np.where(code.stops, 1, usage[rows] / _BACKGROUND))
    return scores if is_spliced else scores + _COMPACT_BONUS * ~code.stops


def compute_length_scores(code: GeneticCode) -> Floats:
    """Like `compute_protein_scores`, for a protein of any composition: only the absence of stop codons counts."""
    return np.outer(-np.log1p(-_BACKGROUND @ code.stops), ~code.stops)
