"""Entropies under a Dirichlet posterior (Grosse 2000, chapters 7 and 8, and appendix F).

The last axis of `alphas` holds the posterior parameters, count plus pseudocount, of all states, observed or not.
`multiplicities` is the number of states with each parameter.
"""

import numpy as np

from guiapp.information.special import LN2, digamma, log_rising, trigamma
from guiapp.runtime.arrays import Floats


def compute_shannon_moments(alphas: Floats, multiplicities: Floats) -> tuple[Floats, Floats]:
    """Return the posterior mean and variance of the Shannon entropy, in bits."""
    alpha_sum = alphas @ multiplicities
    weights = alphas * multiplicities / alpha_sum[..., None]
    psi = digamma(alphas + 1)
    mean_psi = np.vecdot(weights, psi)
    dispersion = np.vecdot(weights, (psi - mean_psi[..., None]) ** 2 + (alphas + 1) * trigamma(alphas + 1))
    variance = dispersion / (alpha_sum + 1) - trigamma(alpha_sum + 1)
    return (digamma(alpha_sum + 1) - mean_psi) / LN2, np.maximum(variance, 0) / LN2**2


def compute_partition_moments(alphas: Floats, multiplicities: Floats, q: float) -> tuple[Floats, Floats]:
    """Return the posterior mean and variance of sum(p**q). They require q and 2 q, in turn, > -min(alphas)."""
    alpha_sum = (alphas @ multiplicities)[..., None]
    log_terms, log_scale = log_rising(alphas, q), log_rising(alpha_sum, q)
    terms = np.exp(log_terms - log_scale)
    mean = terms @ multiplicities
    if 2 * q <= -alphas.min():
        return mean, np.full_like(mean, np.nan)
    # E[p_i**q p_j**q] = E[p_i**q] E[p_j**q] exp(log_cross), with another factor exp(log_diagonal) if i = j.
    log_cross = (2 * log_scale - log_rising(alpha_sum, 2 * q))[..., 0]
    log_diagonal = log_rising(alphas, 2 * q) - 2 * log_terms
    diagonal_sum = (terms**2 * np.expm1(log_diagonal)) @ multiplicities
    return mean, np.maximum(mean**2 * np.expm1(log_cross) + np.exp(log_cross) * diagonal_sum, 0)
