"""Converts genes to sets, for comparison."""


def get_intervals(genes):
    return {(gene.start, gene.end, gene.strand) for gene in genes}


def get_stops(genes):
    return {(gene.end if gene.strand > 0 else gene.start, gene.strand) for gene in genes}


def compute_f1(actual, expected):
    return 2 * len(actual & expected) / (len(actual) + len(expected))
