"""The posterior probability of coding in each reading frame, and the regions that follow from it."""

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.results import Curve
from guiapp.genome.contig_batches import ContigBatch
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.scored_intervals import ScoredIntervals
lazy from guiapp.genes.frame_hmm import decoding

DECODING = Parameter(
    "decoding", "posterior",
    "Call each base by its own probability, or follow the single likeliest path, which ignores the cut-off.",
    choices=("posterior", "viterbi"),
)  # fmt: skip
POSTERIOR = Parameter(
    "posterior", 0.5, "The probability above which a base counts as coding. Higher values call less.",
    minimum=0.01, maximum=0.99, scale="logit", label="Minimum posterior",
)  # fmt: skip


class FramePosterior(Analysis[Curve]):
    name = "frame-hmm"
    title = "Frame posterior"
    help = (
        "The probability that DNA is coding in each of the six frames, by a hidden Markov model that trains "
        "itself on this genome. A gene is a plateau in one frame; a change of frame is an intron or a frameshift."
    )
    draws = "curve"
    max_view_length = 15_000_000

    def prepare(self, genome: Genome, settings: Settings) -> None:
        decoding.get_trained_hmm(genome)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Curve:
        return decoding.compute_frame_curve(genome, locus)


class HmmRegions:
    """Implements `CodingSource`."""

    analysis = FramePosterior()
    parameters = (DECODING, POSTERIOR)

    def find_coding_intervals(self, genome: Genome, locus: Locus, settings: Settings) -> ScoredIntervals:
        return decoding.find_coding_intervals(genome, locus, _get_threshold(settings))

    def find_batch_intervals(self, genome: Genome, batch: ContigBatch, settings: Settings) -> ScoredIntervals:
        return decoding.find_batch_intervals(genome, batch, _get_threshold(settings))


def _get_threshold(settings: Settings) -> float | None:
    """Return the posterior threshold, or None for Viterbi decoding."""
    return None if settings["decoding"] == "viterbi" else settings["posterior"]
