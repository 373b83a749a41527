"""Shrinks a model that was fitted to few genes towards the pretrained model that training started from."""

from dataclasses import replace

import numpy as np

from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.sites import ACCEPTOR, STOP, BranchModel
from guiapp.genes.eukaryote.training_counts import INTRONIC, NONCODING, TrainingCounts
from guiapp.runtime.arrays import Floats, Ints

# The amount of training data at which the fitted and the pretrained parameters have equal weight.
_CODING_BASES, _FLANK_BASES, _SITE_COUNT, _GENE_COUNT = 60_000, 20_000, 100, 30


def blend_models(fitted: Model, prior: Model, counts: TrainingCounts) -> Model:
    """Average the scores of the two models. `counts` is the data of `fitted`, whose weight grows with it."""
    coding, flanks = blend_markov_scores(fitted.coding, fitted.flanks, counts.kmers, fitted.gc_bin_edges, prior)
    gene_ratio, site_ratios = len(counts.sites[STOP]) / _GENE_COUNT, [len(rows) / _SITE_COUNT for rows in counts.sites]

    def blend_probabilities(name: str) -> Floats:
        return np.log(_blend(np.exp(getattr(fitted, name)), np.exp(getattr(prior, name)), gene_ratio))

    return replace(
        fitted,
        coding=coding,
        flanks=flanks,
        exon_lengths=blend_probabilities("exon_lengths"),
        transitions=_blend(fitted.transitions, prior.transitions, gene_ratio),
        noncoding_lengths=blend_probabilities("noncoding_lengths"),
        noncoding_density=_blend(fitted.noncoding_density, prior.noncoding_density, gene_ratio),
        branch=BranchModel(
            _blend(fitted.branch.log_odds, prior.branch.log_odds, site_ratios[ACCEPTOR]),
            _blend(fitted.branch.spacing, prior.branch.spacing, site_ratios[ACCEPTOR]),
        ),
        sites=tuple(
            replace(site, log_odds=_blend(site.log_odds, prior_site.log_odds, ratio))
            for site, prior_site, ratio in zip(fitted.sites, prior.sites, site_ratios, strict=True)
        ),
    )


def blend_markov_scores(
    coding: Floats, flanks: Floats, kmer_counts: Ints, gc_bin_edges: Floats, prior: Model
) -> tuple[Floats, Floats]:
    bins = np.searchsorted(prior.gc_bin_edges, _get_bin_centres(gc_bin_edges))
    flank_bases = kmer_counts[INTRONIC:NONCODING].sum(axis=(1, 2))[:, None, None]
    return (
        _blend(coding, prior.coding[:, bins], kmer_counts[:INTRONIC].sum() / _CODING_BASES),
        _blend(flanks, prior.flanks[:, bins], flank_bases / _FLANK_BASES),
    )


def _blend(fitted: Floats, prior: Floats, ratio: Floats | float) -> Floats:
    """`ratio` is the weight of `fitted` relative to that of `prior`."""
    return (ratio * fitted + prior) / (ratio + 1)


def _get_bin_centres(edges: Floats) -> Floats:
    """`edges` are the inner edges of equally wide bins."""
    half_width = (edges[1] - edges[0]) / 2
    return np.append(edges - half_width, edges[-1] + half_width)
