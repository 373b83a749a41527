"""Finds the first examples of coding DNA without training: long ORFs with a period of three."""

import numpy as np

from guiapp.coding.measures import compute_pearson_statistic
from guiapp.genes.eukaryote.exons import EXON
from guiapp.genes.eukaryote.sites import EDGE
from guiapp.genes.eukaryote.strand import Strand, StrandPair
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genetic_code import GeneticCode
from guiapp.genome.orfs import find_orfs
from guiapp.runtime.arrays import Array

_MIN_ORF_LENGTH = 450
_TRIM_LENGTH = 30  # At each end, because an exon rarely fills its ORF.
_MIN_PERIODICITY = 16.8  # Pearson's statistic at p = 0.01.
_MIN_DISTINCT_CODONS = 28  # Tandem repeats are periodic too, but use few codons.


def find_seed_exons(strands: StrandPair, code: GeneticCode) -> Array:
    """Return disjoint exons, sorted by start. Of overlapping ORFs the longest is kept; the others are its shadows."""
    exons = np.concatenate([_find_periodic_orfs(strand, code) for strand in strands])
    exons = exons[np.argsort(exons["start"] - exons["end"], kind="stable")]
    is_covered, rows = np.zeros(len(strands[0].codes), bool), []
    for row, (start, end) in enumerate(zip(*strands[0].to_local_ranges(exons), strict=True)):
        if not is_covered[start:end].any():
            is_covered[start:end] = True
            rows.append(row)
    exons = np.sort(exons[rows], order="start")
    exons["gene"] = np.arange(len(exons))
    return exons


def _find_periodic_orfs(strand: Strand, code: GeneticCode) -> Array:
    orfs = find_orfs(strand.classify_codons(code), _MIN_ORF_LENGTH)
    starts, ends = orfs.start + _TRIM_LENGTH, orfs.end - _TRIM_LENGTH
    positions, rows = expand_ranges(starts, ends), np.repeat(np.arange(len(starts)), ends - starts)
    cells = 15 * rows + 3 * strand.codes[positions] + positions % 3
    base_counts = np.bincount(cells, minlength=15 * len(starts)).reshape(-1, 5, 3)[:, :4]
    is_masked = np.bincount(rows, strand.is_masked[positions], len(starts)) > (ends - starts) / 2
    codon_counts = np.bincount(65 * rows[::3] + strand.triplets[positions[2::3]], minlength=65 * len(starts))
    is_diverse = np.count_nonzero(codon_counts.reshape(-1, 65), axis=1) >= _MIN_DISTINCT_CODONS
    is_seed = (compute_pearson_statistic(base_counts) > _MIN_PERIODICITY) & is_diverse & ~is_masked
    exons = np.zeros(np.count_nonzero(is_seed), EXON)
    exons["start"], exons["end"] = strand.to_forward_ranges(starts[is_seed], ends[is_seed])
    exons["strand"], exons["site5"], exons["site3"], exons["posterior"] = strand.sign, EDGE, EDGE, 1
    return exons
