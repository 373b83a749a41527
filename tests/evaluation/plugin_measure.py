"""A measure defined outside the package, with a known optimal parameter value."""

from guiapp.analysis.parameter import Parameter
from guiapp.plugins.window_measure import WindowMeasure


def compute_noisy_periodicity(counts, blend):
    """Return periodicity plus G+C noise. The noise dominates unless `blend` is near 3."""
    frequencies = counts / counts.sum(axis=(1, 2), keepdims=True)
    noise = abs(blend - 3) * frequencies[:, 1:3].sum(axis=(1, 2)) % 0.1 * abs(blend - 3)
    return frequencies.std(axis=2).sum(axis=1) + noise


PLUGIN_MEASURE = WindowMeasure("plugin", "Plugin", "", compute_noisy_periodicity, [Parameter("blend", 8.0, "", 0, 10)])
