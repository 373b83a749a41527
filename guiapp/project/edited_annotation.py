"""An annotation with the user's edits, which are applied when its features are first read."""

from collections.abc import Hashable
from functools import cached_property

from guiapp.editing.edits import Edit
from guiapp.editing.overlay import apply_edits
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome


class EditedAnnotation(Annotation):
    """Constructing one is cheap, so the UI thread can do it for a million features."""

    def __init__(self, genome: Genome, original: Annotation, edits: tuple[Edit, ...]) -> None:
        object.__setattr__(self, "name", original.name)
        self._genome, self.original, self.edits = genome, original, edits

    @cached_property
    def features(self) -> Features:
        genome, original = self._genome, self.original
        row_cache = genome.cache.get(("edited rows", original.version), dict[Edit, list[int]])
        return apply_edits(genome, original.features, self.edits, is_predicted=False, row_cache=row_cache)

    @property
    def version(self) -> Hashable:
        """Equal edits give equal versions, so that undo finds the earlier results in the cache."""
        return self.original.version, self.edits


def get_unedited(annotation: Annotation) -> Annotation:
    return annotation.original if isinstance(annotation, EditedAnnotation) else annotation
