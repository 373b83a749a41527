"""Scores sites directly with context trees. The finder uses precomputed tables instead."""

import numpy as np

from guiapp.genes.common.context_trees import _encode_site_kmers


def compute_log_likelihoods(trees, sites):
    """Return one value per row of `sites`. A position whose k-mer contains an unknown base is skipped."""
    kmers, is_known = _encode_site_kmers(sites, trees.order)
    table = np.log(trees.probabilities).reshape(len(trees.leaf_indices), -1)
    return (table[np.arange(len(table)), kmers] * is_known).sum(axis=1)
