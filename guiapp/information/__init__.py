"""Entropies, mutual information, correlations, spectra and decision rules."""
