"""Accuracy, sweeps and tuning of any analysis."""
