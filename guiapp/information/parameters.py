"""The parameters of the inspector and its tracks. This module must not import numba."""

from guiapp.analysis.parameter import Parameter

MAX_KMER_LENGTH = 12

# fmt: off
ESTIMATOR = Parameter(
    "estimator", default="auto", choices=("auto", "plug-in", "corrected", "bayes", "grassberger", "nsb"),
    help="The entropy estimator. Auto selects NSB for small samples and the bias correction for large ones.",
)
FAMILY = Parameter(
    "family", default="shannon", choices=("shannon", "renyi", "tsallis"), label="Entropy",
    help="The entropy family. Renyi and Tsallis entropies have an order.",
)
ORDER = Parameter(
    "order", default=2.0, minimum=0, maximum=10, slider=(0, 5),
    help="The q of Renyi and Tsallis entropies. Higher orders give frequent k-mers more weight.",
)
PRIOR = Parameter(
    "prior", default=1.0, minimum=1e-9, maximum=1e6, slider=(0.001, 100), scale="log",
    help="The Bayes estimator's pseudocount for each state. Larger values shrink towards a uniform distribution.",
)
KMER_LENGTH = Parameter(
    "word", default=3, minimum=1, maximum=MAX_KMER_LENGTH, slider=(1, 8), unit="bp", label="K-mer length",
    help="The k-mer length. Longer k-mers detect longer patterns but need longer windows.",
)
DISTANCE = Parameter(
    "distance", default=3, minimum=1, maximum=100_000, slider=(1, 1000), scale="log", unit="bp",
    help="The distance between the two bases of a pair.",
)
MAX_DISTANCE = Parameter(
    "max_distance", default=1000, minimum=1, maximum=100_000, slider=(10, 10_000), scale="log", unit="bp",
    label="Up to", help="The maximum distance between the two bases of a pair.",
)
SMOOTHING = Parameter(
    "smoothing", default=1, minimum=1, maximum=9999, slider=(1, 99), scale="log", unit="bp", label="Smooth",
    help="The number of distances in each running mean. 3 removes period 3; 99 leaves the envelope.",
)
FIRST_BASES = Parameter(
    "first", default="W", label="First bases",
    help="The base set at the first position of a pair, as bases or IUPAC codes, such as AT or W.",
)
SECOND_BASES = Parameter(
    "second", default="W", label="Second bases",
    help="The base set at the second position of a pair, as bases or IUPAC codes.",
)
