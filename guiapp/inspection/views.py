"""The inspector's views, which define its menu, controls and command-line options. Imports no numba."""

from typing import NamedTuple

from guiapp.analysis.parameter import Parameter
from guiapp.information import parameters
from guiapp.plugins.segments import ALPHABET, SIGNIFICANCE

CLASSES = {"genome": "Whole genome", "coding": "All CDS", "noncoding": "All noncoding"}

LOG_AXES = Parameter("log_axes", True, "Show both axes on a logarithmic scale, which hides values below 0.")
_BASE_SETS = parameters.FIRST_BASES, parameters.SECOND_BASES
_DISTANCE_AXIS = parameters.MAX_DISTANCE, parameters.SMOOTHING
_ESTIMATION = parameters.ESTIMATOR, parameters.PRIOR


class View(NamedTuple):
    title: str
    help: str
    parameters: tuple[Parameter, ...] = ()
    extra_plots: tuple[str, ...] = ()  # Names of the plots after the first, which has the view's key.


VIEWS = {
    "information": View(
        "Mutual information", "The information shared by bases k apart, and what the genes alone predict.",
        parameters=(*_DISTANCE_AXIS, LOG_AXES),
    ),
    "correlation": View(
        "Correlation", "The covariance of two sets of bases by distance, and its power-law decay.",
        parameters=(*_BASE_SETS, *_DISTANCE_AXIS), extra_plots=("decay",),
    ),
    "dependence": View(
        "Dependence matrix", "All 16 pairs at one distance, and nine functions that determine them at every distance.",
        parameters=(parameters.DISTANCE, *_DISTANCE_AXIS), extra_plots=("basis",),
    ),
    "period": View("Helical period", "The 10 to 11 bp periodicity of the double helix.", parameters=_BASE_SETS),
    "spectrum": View("Spectrum", "Power by frequency. Genes peak at period 3."),
    "frames": View(
        "Codons", "Bases by codon position, and codon usage, counted from the first base.", extra_plots=("codons",),
    ),
    "profile": View(
        "Best cut", "The Jensen-Shannon divergence between the two sides of every possible cut.",
        parameters=(ALPHABET, SIGNIFICANCE),
    ),
    "entropy": View(
        "Entropy", "Block and conditional entropies of k-mers of 1 to 12 bases.",
        parameters=(parameters.FAMILY, parameters.ORDER, *_ESTIMATION), extra_plots=("conditional",),
    ),
    "kullback": View("Kullback", "The divergence of k-mer frequencies from the genome's.", parameters=_ESTIMATION),
}  # fmt: skip

PLOTS = {plot: (key, i) for key, view in VIEWS.items() for i, plot in enumerate((key, *view.extra_plots))}
PARAMETERS = {parameter.name: parameter for view in VIEWS.values() for parameter in view.parameters}
