"""Charts of the dependence between two bases as a function of their distance."""

from collections.abc import Iterator

import numpy as np

from guiapp.analysis.chart import Axis, Band, Chart, HeatMap, Layer, Series, Style
from guiapp.genome.bases import BASES
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.information import fits
from guiapp.information.correlation import CORRELATION_BASIS, PairStatistics, compute_running_mean
from guiapp.information.pseudo import predict_exon_information, resample_synonymous_codons
from guiapp.inspection.target_statistics import TargetStatistics
from guiapp.runtime.arrays import Floats

NULL_BAND_LABEL = "Independent bases, 95%"
_DISTANCE_AXIS = Axis("Distance k (bp)")
_LOG_DISTANCE_AXIS = Axis(_DISTANCE_AXIS.label, log=True)
_COVARIANCE_AXIS = Axis("Covariance")
_MAX_PERIOD_DISTANCE = 130


def plot_information(
    statistics: TargetStatistics, max_distance: int, smoothing: int, log_axes: bool
) -> tuple[Chart, ...]:
    pairs = statistics.pairs(max_distance)
    if smoothing > len(pairs.distances):
        return (_report_too_few_pairs(smoothing),)
    k, bits = (compute_running_mean(pairs.distances, smoothing), compute_running_mean(pairs.corrected, smoothing))
    sd = _smooth_sd(pairs.sd, smoothing)
    low, high = pairs.compute_null_band(smoothing)
    # Without smoothing, period 3 splits the curve in two, and a single line through both would hide them.
    masks = {"": k > 0} if smoothing > 1 else {", in frame": k % 3 == 0, ", out of frame": k % 3 > 0}
    layers: list[Layer] = [Band(NULL_BAND_LABEL, k, low, high)]
    for index, (suffix, mask) in enumerate(masks.items()):
        style: Style = "points" if suffix else "line"
        layers.append(Series(f"I(k){suffix}", k[mask], bits[mask], colour=index, style=style, error=sd[mask]))
    for name, predicted, colour in _iter_predictions(statistics, pairs):
        smoothed = compute_running_mean(predicted, smoothing)
        style = "dashed" if name == "Pseudo-exon" else "line"
        for suffix, mask in masks.items():
            layers.append(Series(name + suffix, k[mask], smoothed[mask], colour, style, group=name))
    limits = None
    if log_axes and np.any(high > 0):
        # Noise has no lower bound on a log axis, so the axis ends below the null band and each curve's peak.
        peaks = [float(np.nanmax(layer.y, initial=0)) for layer in layers if isinstance(layer, Series)]
        noise = float(np.nanmin(high))
        limits = max(min(noise / 10, min(peaks) / 3), noise / 300), max(*peaks, float(np.nanmax(high))) * 2
    axes = Axis(_DISTANCE_AXIS.label, log=log_axes), Axis("Bits", log=log_axes, limits=limits)
    return (Chart("Mutual information, bias-corrected", *axes, tuple(layers)),)


def plot_correlation(
    statistics: TargetStatistics, first: str, second: str, max_distance: int, smoothing: int
) -> tuple[Chart, ...]:
    pairs, name = statistics.pairs(max_distance), _format_name(first, second)
    values = pairs.correlation(first, second)
    if smoothing > len(values):
        return (_report_too_few_pairs(smoothing),)
    sd = _smooth_sd(pairs.compute_correlation_sd(first, second), smoothing)
    curve = Series(
        name, compute_running_mean(pairs.distances, smoothing), compute_running_mean(values, smoothing), error=sd
    )
    layers = (_build_null_band(pairs, first, second, smoothing), curve)
    chart = Chart("Correlation function", _DISTANCE_AXIS, _COVARIANCE_AXIS, layers)
    return chart, _plot_decay(pairs, first, second)


def plot_dependence(
    statistics: TargetStatistics, distance: int, max_distance: int, smoothing: int
) -> tuple[Chart, ...]:
    matrix, pairs = _plot_matrix(statistics.pairs(distance), distance), statistics.pairs(max_distance)
    if smoothing > len(pairs.distances):
        return matrix, _report_too_few_pairs(smoothing)
    k = compute_running_mean(pairs.distances, smoothing)
    lines = tuple(
        Series(_format_name(i, j), k, compute_running_mean(y, smoothing), index % 6, "line" if i == j else "dashed")
        for index, ((i, j), y) in enumerate(zip(CORRELATION_BASIS, pairs.compute_basis().values(), strict=True))
    )
    return matrix, Chart("Complete basis", _LOG_DISTANCE_AXIS, _COVARIANCE_AXIS, lines)


def _plot_matrix(pairs: PairStatistics, distance: int) -> Chart:
    if distance > len(pairs.distances) or np.isnan(pairs.totals[-1]):
        return Chart(note=f"Too few pairs of bases in the selection are {distance:,} bp apart.")
    cells = 1000 * pairs.dependence[-1]
    sd = max(pairs.compute_correlation_null(i, j)[1][-1] for i in BASES for j in BASES)
    return Chart(
        title=f"Dependence at k = {distance:,}",
        x=Axis("Second base", ticks=tuple(BASES)),
        y=Axis("First base", ticks=tuple(BASES), downward=True),
        layers=(HeatMap("Excess per thousand pairs", cells, diverging=True, text=np.char.mod("%+.1f", cells)),),
        note=f"Per 1,000 pairs. Chance: ±{2000 * sd:.2g} (2 sd).",
    )


def plot_period(statistics: TargetStatistics, first: str, second: str) -> tuple[Chart, ...]:
    pairs, sequence = statistics.pairs(_MAX_PERIOD_DISTANCE), statistics.sequence
    if len(pairs.distances) < 6:
        return (_report_too_few_pairs(6),)
    k = compute_running_mean(pairs.distances, 3)

    def build_curve(name: str, source: PairStatistics, colour: int) -> Series:
        values = compute_running_mean(source.correlation(first, second), 3)
        return Series(name, k[2:], values[2:], colour)  # The shortest distances would dominate the scale.

    band = _build_null_band(pairs, first, second, smoothing=3)
    layers: list[Layer] = [band, build_curve(_format_name(first, second), pairs, colour=0)]
    if sequence.is_coding:
        recoded = resample_synonymous_codons(sequence.sample, get_genetic_code(sequence.code_number))
        control = PairStatistics.from_sample(recoded, len(pairs.distances))
        layers.append(build_curve("Same proteins, random synonymous codons", control, colour=1))
    fit_range = f"k = {fits.HELICAL_DISTANCES[0]} to {fits.HELICAL_DISTANCES[-1]}"
    note = f"No period from 9 to 13 bp stands out from the noise at {fit_range}."
    if fit := estimate_helical_period(pairs, first, second):
        x, y = compute_running_mean(fit.distances, 3), compute_running_mean(fit.fitted, 3)
        layers.append(Series("Fitted wave", x, y, colour=4, style="dashed"))
        note = f"Period {fit.period:.2f} ± {fit.sd:.2f} bp, fitted at {fit_range}."
    title = "Correlation, mean of three distances"
    return (Chart(title, _DISTANCE_AXIS, _COVARIANCE_AXIS, tuple(layers), note),)


def estimate_helical_period(pairs: PairStatistics, first: str, second: str) -> fits.PeriodFit | None:
    return fits.fit_helical_period(pairs.correlation(first, second), pairs.compute_correlation_null(first, second)[1])


def bin_correlation(pairs: PairStatistics, first: str, second: str) -> fits.BinnedSeries:
    bias, sd = pairs.compute_correlation_null(first, second)
    return fits.average_log_bins(pairs.correlation(first, second) - bias, sd)


def fit_information_decay(pairs: PairStatistics) -> fits.PowerLaw | None:
    """Fit a power law to I(k). I(k) is quadratic in the correlations, so its exponent is twice theirs."""
    return fits.fit_power_law(fits.average_log_bins(pairs.corrected, pairs.null_sd))


def _plot_decay(pairs: PairStatistics, first: str, second: str) -> Chart:
    binned, name = bin_correlation(pairs, first, second), _format_name(first, second)
    if not np.any(binned.values > 0):
        return Chart(note=f"{name} has no positive mean beyond k = 10, so there is no decay to fit.")
    layers: list[Layer] = [Series(f"{name}, binned", binned.distances, binned.values, 0, "points", binned.sd)]
    note = "Too little stands above the noise to fit a power law."
    if fit := fits.fit_power_law(binned):
        k = binned.distances[binned.distances <= fit.last]
        layers.append(Series("Power law", k, fit.evaluate(k), colour=4, style="dashed"))
        note = f"Exponent {fit.exponent:.2f} ± {fit.sd:.2f} for k = {fit.first:,.0f} to {fit.last:,.0f}."
        if information_fit := fit_information_decay(pairs):
            note += f" I(k) implies {information_fit.exponent / 2:.2f} ± {information_fit.sd / 2:.2f}."
    return Chart("Decay", _LOG_DISTANCE_AXIS, Axis("Covariance", log=True), tuple(layers), note)


def _iter_predictions(statistics: TargetStatistics, pairs: PairStatistics) -> Iterator[tuple[str, Floats, int | None]]:
    """Yield the name, predicted I(k) and colour of each model that applies to the target."""
    genes, k = statistics.genes, pairs.distances
    table = genes.table if genes else statistics.sample.frame_table
    # Without genes, a contiguous region can still be modelled as a single exon.
    if genes or (len(statistics.sample.starts) == 1 and table.sum(axis=0).all()):
        bits = np.where(k % 3 == 0, *predict_exon_information(table))
        yield "Pseudo-exon", np.where(k < 3, np.nan, bits), None
    if genes and not statistics.sequence.is_coding:
        yield "Pseudo-chromosome", genes.predict_information(k), 4


def _build_null_band(pairs: PairStatistics, first: str, second: str, smoothing: int) -> Band:
    bias, sd = pairs.compute_correlation_null(first, second)
    centre, margin = compute_running_mean(bias, smoothing), 1.96 * _smooth_sd(sd, smoothing)
    return Band(NULL_BAND_LABEL, compute_running_mean(pairs.distances, smoothing), centre - margin, centre + margin)


def _smooth_sd(sd: Floats, smoothing: int) -> Floats:
    return np.sqrt(compute_running_mean(sd**2, smoothing) / smoothing)


def _format_name(first: str, second: str) -> str:
    return f"C({first.strip().upper()}, {second.strip().upper()})"


def _report_too_few_pairs(min_count: int) -> Chart:
    if min_count == 1:
        return Chart(note="Too few pairs of known bases are close enough to measure.")
    return Chart(note=f"This plot needs pairs at {min_count:,} distances. Select more bases, or smooth less.")
