"""Adapts the generic model to each contig's codon usage, for input that is too short to train on."""

import numpy as np

from guiapp.genes.prokaryote.calls import GeneCalls
from guiapp.genes.prokaryote.gc_levels import get_gc_level
from guiapp.genes.prokaryote.model import GenericModel
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.runtime.arrays import Floats, Ints

# Pseudocounts of the generic model, in codons. Species differ more in synonymous codons than in amino acids.
_SYNONYM_PRIOR = 400.0
_AMINO_ACID_PRIOR = 3000.0


def adapt_tables(generic: GenericModel, calls: GeneCalls) -> tuple[Floats, Ints]:
    """Return coding tables and each ORF's table index. A region without confident genes keeps the generic tables."""
    candidates, genes, is_sense = calls.candidates, calls.confident_genes, ~get_genetic_code().stops
    orfs, codon_counts = candidates.orf_index[genes], candidates.length[genes] // 3 - 2
    regions, gene_regions = np.unique(candidates.region_index[orfs], return_inverse=True)
    positions = 3 * expand_ranges(0 * codon_counts, codon_counts)
    positions += np.repeat(candidates.start[genes] + 8, codon_counts)
    cells = np.repeat(gene_regions, codon_counts) * 65 + (candidates.kmers[positions] >> 6)
    counts = np.bincount(cells, minlength=65 * len(regions)).reshape(-1, 65)[:, :64] * is_sense
    gc_sums = np.bincount(gene_regions, candidates.gc[orfs, 1] * codon_counts)
    levels = get_gc_level(gc_sums / np.bincount(gene_regions, codon_counts))

    expected = generic.codon_usage[levels]
    scaled_counts = _sum_synonyms(counts) / _sum_synonyms(expected)
    synonym_ratio = (counts / expected + _SYNONYM_PRIOR) / (scaled_counts + _SYNONYM_PRIOR)
    residue_ratio = (scaled_counts + _AMINO_ACID_PRIOR) / (counts.sum(axis=1)[:, None] + _AMINO_ACID_PRIOR)
    adjustments = np.log(synonym_ratio * residue_ratio, dtype=np.float32) * is_sense
    tables, generic_count = np.concatenate([generic.coding, generic.coding[levels]]), len(generic.coding)
    tables[generic_count:, :-1] += np.tile(adjustments, 64)

    table_indices, is_adapted = get_gc_level(candidates.gc[:, 1]), np.isin(candidates.region_index, regions)
    table_indices[is_adapted] = generic_count + np.searchsorted(regions, candidates.region_index[is_adapted])
    return tables, table_indices


def _sum_synonyms(values: Floats | Ints) -> Floats:
    """Replace each codon's column by the sum over all codons of its amino acid."""
    _, residues = np.unique(list(get_genetic_code().amino_acids), return_inverse=True)
    sums = np.zeros((residues.max() + 1, len(values)))
    np.add.at(sums, residues, values.T)
    return sums[residues].T
