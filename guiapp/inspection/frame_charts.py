"""Charts of 3-periodicity: the power spectrum, the frame table, codon usage and the change point profile."""

import numpy as np

from guiapp.analysis.chart import Axis, Band, Chart, HeatMap, Layer, Mark, Series
from guiapp.coding.measures import compute_pearson_statistic
from guiapp.genome.bases import BASES
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.information import chi_square
from guiapp.information.spectrum import SEGMENT_LENGTH
from guiapp.inspection.change_point_profile import compute_profile
from guiapp.inspection.pair_charts import NULL_BAND_LABEL
from guiapp.inspection.target_statistics import TargetStatistics


def plot_spectrum(statistics: TargetStatistics) -> tuple[Chart, ...]:
    spectrum = statistics.spectrum()
    if spectrum is None:
        return (Chart(note="The selection contains only one kind of base, so it has no spectrum."),)
    low, high = (np.full(len(spectrum.power), limit) for limit in spectrum.null_band)
    layers = (
        Band(NULL_BAND_LABEL, spectrum.frequencies, low, high),
        Mark("Period 3", x=1 / 3),
        Series("Power", spectrum.frequencies, spectrum.power),
        Mark(f"{spectrum.period_three:.3g}", 1 / 3, spectrum.period_three, colour=4),
    )
    note = f"Mean of {spectrum.segments:,} segments of {SEGMENT_LENGTH:,} bp." if spectrum.segments > 1 else ""
    return (Chart("Power spectrum", Axis("Cycles per base"), Axis("Power over its mean"), layers, note),)


def plot_codons(statistics: TargetStatistics) -> tuple[Chart, ...]:
    sequence = statistics.sequence
    table, counts = sequence.sample.frame_table, sequence.sample.codon_counts
    if not counts.any():
        return (Chart(note="No codon in the selection has three known bases."),)
    percentages = 100 * table / table.sum(axis=0)
    degrees_of_freedom = 2 * int(np.count_nonzero(table.sum(axis=1))) - 2
    p_value = (
        float(chi_square.compute_p_values(compute_pearson_statistic(table[None])[0], degrees_of_freedom))
        if degrees_of_freedom
        else 1
    )
    frame_chart = Chart(
        title="Bases by codon position (%)",
        x=Axis("Position", ticks=("1", "2", "3")),
        y=Axis("Base", ticks=tuple(BASES), downward=True),
        layers=(HeatMap("Percent", percentages, text=np.char.mod("%.1f", percentages)),),
        note=f"The positions differ with {_format_p_value(p_value)}.",
    )
    usage, residues = 1000 * counts / counts.sum(), get_genetic_code(sequence.code_number).amino_acids
    text = np.array([f"{residue}\n{value:.0f}" for residue, value in zip(residues, usage, strict=True)])
    return frame_chart, Chart(
        title="Codon usage, per thousand",
        x=Axis("Second and third base", ticks=tuple(codon[1:] for codon in CODONS[:16])),
        y=Axis("First base", ticks=tuple(BASES), downward=True),
        layers=(HeatMap("Per thousand", usage.reshape(4, 16), text=text.reshape(4, 16)),),
        note=f"{counts.sum():,} codons" + ("." if sequence.is_coding else ", counted from the first base."),
    )


def plot_profile(statistics: TargetStatistics, alphabet: str, significance: float) -> tuple[Chart, ...]:
    profile = compute_profile(statistics.sequence, int(alphabet))
    if isinstance(profile, str):
        return (Chart(note=profile),)
    level, best, x = profile.compute_critical_value(significance), profile.bits.argmax(), profile.positions
    layers: tuple[Layer, ...] = (
        Series("Divergence", x, profile.bits),
        Series(f"Significance {significance:g}", x[[0, -1]], np.full(2, level), colour=4, style="dashed"),
        Mark(f"{int(x[best]):,}", int(x[best]), float(profile.bits[best]), colour=4),
    )
    verb = "is" if profile.bits[best] > level else "is not"
    note = f"The best cut {verb} significant, with {_format_p_value(profile.p_value)}."
    return (Chart("Jensen-Shannon divergence", Axis(profile.axis_label), Axis("Bits"), layers, note),)


def _format_p_value(p_value: float) -> str:
    return "p < 1e-100" if p_value < 1e-100 else f"p = {p_value:.2g}"
