"""The base classes through which the window, the commands and the API run any analysis."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.analysis.parameter import Parameter, Settings, Value, resolve_values, split_paths
from guiapp.analysis.results import Boundaries, Curve, Result
from guiapp.genome.contig_batches import ContigBatch, map_genome
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, split_locus
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress
from guiapp.runtime.reprs import format_repr


def get_file_version(path: str) -> Hashable:
    """Return a value that changes when the file does. A missing file is left for its reader to report."""
    file = Path(path).expanduser()
    status = file.stat() if file.is_file() else None
    return path, status and (status.st_mtime_ns, status.st_size)


class Analysis[ResultT: Result](ABC):
    """Computes a result for a locus. It keeps its state in `genome.cache` and imports numba lazily."""

    name: str
    title: str
    help: str  # Two sentences: what the track shows, and how to read it.
    draws: Literal["curve", "boundaries", "features"]
    parameters: tuple[Parameter, ...] = ()
    max_view_length: int | None = None  # In bases. The window computes a longer view only on request.
    has_wide_density = False  # Whether a longer view shows the results' density, computed in the background.
    required_parameter: str = ""  # A project has this analysis's track while that parameter is set.
    default_formats: tuple[str, ...] = ()  # The extensions that a batch writes, if not bed or bedgraph.
    completes_annotation = False  # Whether `annotate` and a submission add its features to the predicted genes.
    is_sparse: bool = False  # Most views have none of its features, so its track starts at the minimum height.
    explained_kinds: tuple[str, ...] = ()  # The kinds of other tracks' features that `explain_feature` also takes.

    def __repr__(self) -> str:
        return format_repr(self, getattr(self, "name", ""), title=getattr(self, "title", None))

    def resolve_settings(self, requested: Settings) -> dict[str, Value]:
        """Return the validated values that this analysis uses. `compute` takes them and exports record them."""
        return resolve_values(self.parameters, requested)

    def resolve_automatic(self, genome: Genome, settings: Settings) -> dict[str, Value]:
        """Return `settings` with each automatic value replaced by the number chosen for `genome`. May be slow."""
        return dict(settings)

    def prepare(self, genome: Genome, settings: Settings) -> None:  # noqa: B027 (optional hook)
        """Precompute whole-genome data in a job that view changes do not cancel. `compute` must not require it."""

    @abstractmethod
    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> ResultT:
        """Return the part of the whole sequence's result that overlaps `locus`. Values must not depend on `locus`."""

    def is_default_for(self, genome: Genome, organisms: Collection[str]) -> bool:
        """Return whether a new project of `genome` gets this analysis's default track, if it has one. Must be fast.

        `organisms` is empty at first, and later the result of `GeneAnalysis.detect_organisms`.
        """
        return True

    def uses_annotation(self, settings: Settings) -> bool:
        """Return whether the result depends on `genome.annotations`, and so must follow the user's edits."""
        return False

    def finds_orfs(self, settings: Settings) -> bool:
        """Return whether the features are ORFs, which can be exported as proteins although they are not genes."""
        return False

    def get_input_version(self, genome: Genome, settings: Settings) -> Hashable:
        """Return a cache key for the declared inputs besides the bases: the annotations and the parameters' files."""
        paths = [path for p in self.parameters if p.is_file for path in split_paths(settings.get(p.name) or "")]
        annotations = genome.annotations if self.uses_annotation(settings) else ()
        file_versions = map(get_file_version, paths)
        return *file_versions, *(annotation.version for annotation in annotations)

    def build_summary(self, genome: Genome, settings: Settings) -> str:
        """Return one line for exports about what was selected or trained for `genome`. May be slow."""
        return ""

    def build_warning(self, genome: Genome, settings: Settings) -> str:
        """Return a finding about `genome` that the window announces after `prepare`, or "". May be slow."""
        return ""

    def find_unused_parameters(self, genome: Genome, settings: Settings) -> tuple[Parameter, ...]:
        """Return the parameters that have no effect on `genome`, which the window hides. May be slow."""
        return ()

    def explain_feature(self, genome: Genome, feature: Feature, settings: Settings) -> FeatureExplanation | None:
        """Return what the Gene panel shows for a selected feature, or None to leave it to the gene finder."""
        return None

    def classify_features(self, features: Features) -> dict[str, Features]:
        """Return the features of each type that this analysis finds, of its own result or of an annotation.

        If there are any types, its accuracy is the recall and precision of each, and not that of coding bases.
        """
        return {}

    def get_input_analysis(self, settings: Settings) -> Analysis[Any] | None:
        """Return the analysis from whose result this one derives its own, for the resolved `settings`."""
        return None

    def compute_frame_posteriors(
        self, genome: Genome, locus: Locus, bin_count: int, settings: Settings
    ) -> tuple[Floats, int] | None:
        """Return each frame's coding probability, of shape (6, bin_count), and the genetic code's number."""
        return None

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        """Return the result as features. `locus` may cross the origin, and None means the whole genome."""
        parts = []
        for index, part in enumerate(loci := split_locus(genome, locus)):
            report_progress(self.title, index / len(loci) if len(loci) > 1 else None)
            result = self.compute(genome, part, settings)
            if isinstance(result, Curve):
                raise InputError(f"{self.name} gives a curve, not features.")
            parts.append(result.as_features() if isinstance(result, Boundaries) else result)
        features = Features.concatenate(parts)
        return features.deduplicate() if locus and len(parts) > 1 else features

    def compute_boundaries(self, genome: Genome, locus: Locus, settings: Settings) -> Boundaries:
        """Return the result of an analysis that draws boundaries. `locus` may cross the origin."""
        columns = []
        for part, offset in locus.split_at_origin(genome[locus.seqid]):
            segments = self.compute(genome, part, settings)
            assert isinstance(segments, Boundaries)
            columns.append((segments.start + offset, segments.end + offset, segments.coding, segments.score))
        return Boundaries(locus.seqid, *map(np.concatenate, zip(*columns, strict=True)))

    def iter_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Iterator[Features]:
        """Yield the result of `compute_features` in chunks of whole sequences, to bound the memory of an export."""
        yield self.compute_features(genome, locus, settings)


class PackedAnalysis[ResultT: Result](Analysis[ResultT]):
    """An analysis that computes many short contigs in one call, and processes a genome in bounded memory."""

    @abstractmethod
    def compute_batch(self, genome: Genome, batch: ContigBatch, settings: Settings) -> Features:
        """Return exactly the features that `compute_features` returns for each contig of `batch`."""

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        if locus:
            return super().compute_features(genome, locus, settings)
        return Features.concatenate(list(self.iter_features(genome, None, settings)))

    def iter_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Iterator[Features]:
        if locus:
            return super().iter_features(genome, locus, settings)
        return map_genome(
            genome,
            self.title,
            lambda batch: [self.compute_batch(genome, batch, settings)],
            lambda sequence: [self.compute_features(genome, Locus.from_sequence(sequence), settings)],
        )
