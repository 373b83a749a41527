"""The inspector's tracks: k-mer entropy, I(k), and variants of the coding measures for short windows."""

import math
from dataclasses import dataclass

import numpy as np

from guiapp.analysis.measure import STEP, WINDOW, Measure, NullDistribution
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.genome.genome import Genome
from guiapp.information.parameters import DISTANCE, ESTIMATOR, KMER_LENGTH, PRIOR
from guiapp.plugins.window_measure import WindowMeasure
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.errors import InputError
lazy from guiapp.coding import short_windows
lazy from guiapp.information.chi_square import compute_critical_values, compute_p_values
lazy from guiapp.information.sliding import compute_sliding_entropy, compute_sliding_information

_DF = 9  # The degrees of freedom of a 4x4 table with fixed margins.

Q = Parameter(
    "q", default=1.4, minimum=-1e6, maximum=1e6, slider=(-2, 6), label="Order q",
    help="The Renyi order of I_q. 1 is Shannon's; larger orders give the most frequent bases more weight.",
)  # fmt: skip


class Entropy(Measure):
    name = "entropy"
    title = "K-mer entropy"
    help = (
        "The Shannon entropy of the k-mers in each window, which is low in repeats and simple sequence. NSB "
        "leaves a gap where no k-mer occurs twice, because it needs a repeat."
    )
    unit = "bits per k-mer"
    parameters = (WINDOW, STEP, KMER_LENGTH, ESTIMATOR, PRIOR)

    def values(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        window, k = settings["window"], settings["word"]
        _check_window_length(window, k, f"A k-mer of {k:,} bp")
        return compute_sliding_entropy(codes, starts, window, k, settings["estimator"], settings["prior"])


@dataclass(frozen=True)
class _PairNull:
    """For N pairs, 2 N ln 2 times the uncorrected I(k) follows a chi-square distribution."""

    pair_count: int

    def level(self, p_value: float) -> float:
        return (float(compute_critical_values(p_value, _DF)) - _DF) / (2 * self.pair_count * math.log(2))

    def p_values(self, values: Floats) -> Floats:
        return compute_p_values(np.multiply(values, 2 * self.pair_count * math.log(2)) + _DF, _DF)


class PairInformation(Measure):
    name = "mi"
    title = "Pair information"
    help = (
        "The mutual information of bases a chosen distance apart, minus the bias of a short window. It peaks "
        "in tandem repeats whose unit divides that distance."
    )
    unit = "bits"
    parameters = (WINDOW, STEP, DISTANCE)

    def values(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        window, distance = settings["window"], settings["distance"]
        _check_window_length(window, distance + 1, f"A distance of {distance:,} bp")
        return compute_sliding_information(codes, starts, window, distance)

    def null(self, genome: Genome, settings: Settings) -> NullDistribution:
        return _PairNull(max(settings["window"] - settings["distance"], 1))


def _check_window_length(window: int, min_length: int, subject: str) -> None:
    if window < min_length:
        raise InputError(f"{subject} does not fit in a window of {window:,} bp. Use a longer window.")


INFORMATION_MEASURES = (
    Entropy(),
    PairInformation(),
    WindowMeasure(
        "ami-corrected", "AMI, corrected",
        "AMI minus its bias. Random sequence averages 0 at any window length.",
        lambda counts: short_windows.compute_corrected_ami(counts), unit="bits", axis_power=0.5,
    ),
    WindowMeasure(
        "ami-bayes", "AMI, Bayes",
        "AMI after adding a pseudocount to each base in each frame. It damps the noise of rare bases.",
        lambda counts, prior: short_windows.compute_bayes_ami(counts, prior), [PRIOR], unit="bits", axis_power=0.25,
    ),
    WindowMeasure(
        "iq-corrected", "I_q, corrected",
        "I_q from bias-corrected entropies. Random sequence averages about 0 at any window length.",
        lambda counts, q: short_windows.compute_corrected_position_information(counts, q), [Q], unit="bits",
    ),
    WindowMeasure(
        "iq-bayes", "I_q, Bayes",
        "I_q from Bayes entropies. It damps the noise of rare bases.",
        lambda counts, q, prior: short_windows.compute_bayes_position_information(counts, q, prior),
        [Q, PRIOR], unit="bits", axis_power=0.5,
    ),
    WindowMeasure(
        "fourier-power-corrected", "Power, corrected",
        "The spectrum at period 3 minus its bias. Random sequence averages 0 at any window length.",
        lambda counts: short_windows.compute_corrected_fourier_power(counts),
    ),
)  # fmt: skip
