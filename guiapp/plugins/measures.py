"""The built-in window measures. The lambdas defer importing numba until a value is needed."""

import numpy as np

from guiapp.analysis.measure import NullDistribution
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.plugin import Plugin
from guiapp.coding import composition
from guiapp.genome.genome import Genome
from guiapp.plugins.cumulative_skew import CumulativeGcSkew
from guiapp.plugins.information import INFORMATION_MEASURES, Q
from guiapp.plugins.window_measure import WindowMeasure
from guiapp.runtime.arrays import Floats, Ints
lazy from guiapp.coding import integrated_likelihood, measures, phase
lazy from guiapp.coding.null import AmiNull

P = Parameter(
    "p", default=1.6, minimum=0.01, maximum=20, slider=(0.1, 6), label="Exponent p",
    help="The exponent of D_p. Larger exponents give the largest differences between frames more weight.",
)  # fmt: skip
FRAME = Parameter(
    "frame", default="all", choices=("all", "1", "2", "3"), label="GC frame",
    help="The frame whose G+C fraction is reported. With all, exports give the maximum minus the minimum.",
)  # fmt: skip


class _AmiMeasure(WindowMeasure):
    def null(self, genome: Genome, settings: Settings) -> NullDistribution:
        return AmiNull(settings["window"])


class _PhaseMeasure(WindowMeasure):
    def null(self, genome: Genome, settings: Settings) -> None:  # type: ignore[override]
        return None


class _FourierMeasure(WindowMeasure):
    """Implements `PhasedMeasure`."""

    phase_measure = _PhaseMeasure(
        "fourier-phase", "Fourier phase", "", lambda counts: phase.compute_frame_weights(counts), coding=False
    )


def _compute_frame_gc(counts: Ints, frame: str) -> Floats:
    gc = composition.compute_gc_by_frame(counts)
    return np.vstack([np.ptp(gc, axis=0), gc]) if frame == "all" else gc[int(frame) - 1]


AMI = _AmiMeasure(
    "ami", "AMI",
    "Average mutual information between bases in different codons. It is high in genes of any species, in "
    "any frame and on either strand.",
    lambda counts: measures.compute_ami(counts), unit="bits", axis_power=0.25,
)  # fmt: skip

MEASURES = (
    AMI,
    WindowMeasure(
        "iq", "Position info",
        "I_q is how much a base tells about its codon position, by Renyi entropies of order q. It is high "
        "in genes.",
        lambda counts, q: measures.compute_position_information(counts, q), [Q], unit="bits", axis_power=0.5,
    ),
    _FourierMeasure(
        "fourier", "Fourier",
        "The spectrum at period 3 over the spectrum's mean: about 1 in random sequence, and more in genes. The colour "
        "is the frame that its phase indicates, and the bar is at the top for the forward strand.",
        lambda counts: measures.compute_fourier_snr(counts), unit="signal to noise", axis_power=0.5,
    ),
    WindowMeasure(
        "fourier-power", "Fourier power",
        "The spectrum of the four base indicators at period 3. It is high in genes.",
        lambda counts: measures.compute_fourier_power(counts), axis_power=0.5,
    ),
    WindowMeasure(
        "dp", "Frame deviation",
        "D_p sums how far each frame's composition lies from the mean, to the power p. It is high in genes.",
        lambda counts, p: measures.compute_deviation(counts, p), [P], axis_power=0.5,
    ),
    WindowMeasure(
        "testcode", "TestCode asymmetry",
        "For each base, its maximum count in a frame over its minimum, summed. It is high in genes.",
        lambda counts: measures.compute_asymmetry(counts), axis_power=0.5,
    ),
    WindowMeasure(
        "integrated", "Integrated likelihood",
        "The log odds that each frame has a composition of its own, with the unknown compositions integrated out. "
        "Above 0 the data favour coding, whatever the window.",
        lambda counts: integrated_likelihood.compute_log_odds(counts), unit="nats",
    ),
    WindowMeasure(
        "gc", "GC content",
        "The fraction of G and C. Islands, prophages and RNA genes often stand out from the genome's usual level.",
        composition.compute_gc_content, coding=False,
    ),
    WindowMeasure(
        "gc-skew", "GC skew",
        "(G - C) / (G + C). In bacteria its sign changes at the origin and the terminus of replication.",
        composition.compute_gc_skew, coding=False,
    ),
    WindowMeasure(
        "gc-frame", "GC by frame",
        "The fraction of G and C in each of the three frames. In GC-rich genomes the highest line marks a gene's "
        "third codon position.",
        _compute_frame_gc, [FRAME], coding=False,
    ),
)  # fmt: skip

PLUGIN = Plugin(analyses=(*MEASURES, *INFORMATION_MEASURES, CumulativeGcSkew()))
