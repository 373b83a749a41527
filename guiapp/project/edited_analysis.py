"""An analysis with the user's edits, so that any settings can be scored or exported with them."""

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Settings, Value
from guiapp.analysis.results import Result
from guiapp.editing.edits import Edit, group_edits
from guiapp.editing.overlay import apply_edits
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus


class EditedAnalysis(Analysis[Result]):
    def __init__(self, analysis: Analysis[Result], edits: tuple[Edit, ...]) -> None:
        self._analysis, self._edits = analysis, edits
        self.name, self.title, self.help = analysis.name, analysis.title, analysis.help
        self.draws, self.parameters = analysis.draws, analysis.parameters

    def resolve_settings(self, requested: Settings) -> dict[str, Value]:
        return self._analysis.resolve_settings(requested)

    def resolve_automatic(self, genome: Genome, settings: Settings) -> dict[str, Value]:
        return self._analysis.resolve_automatic(genome, settings)

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        change_count = len(group_edits(self._edits))  # One for each gene, however many rows it has.
        return f"{self._analysis.build_summary(genome, settings)} Edits by hand: {change_count}.".strip()

    def classify_features(self, features: Features) -> dict[str, Features]:
        return self._analysis.classify_features(features)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        return self.compute_features(genome, locus, settings)

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        features = self._analysis.compute_features(genome, locus, settings)
        return apply_edits(genome, features, self._edits, is_predicted=True, locus=locus)
