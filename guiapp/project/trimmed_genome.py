"""A genome in which sequences with repeated ends have lost the last copy of the repeat."""

from collections.abc import Hashable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property

from guiapp.editing.row_links import merge_rows, renumber_rows
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import has_terminal_repeat, move_to_circle, trim_to_circle


class TrimmedAnnotation(Annotation):
    """Constructing one is cheap, so the UI thread can do it."""

    def __init__(self, original: Annotation, genome: Genome, repeat_lengths: Mapping[str, int]) -> None:
        object.__setattr__(self, "name", original.name)
        self.original, self._genome, self._repeat_lengths = original, genome, repeat_lengths

    @cached_property
    def features(self) -> Features:
        features = self.original.features
        for seqid, repeat_length in self._repeat_lengths.items():
            features = _trim_features(features, self._genome[seqid], repeat_length)
        return features

    @property
    def version(self) -> Hashable:
        return self.original.version, frozenset(self._repeat_lengths.items())


def trim_genome(genome: Genome, repeat_lengths: Mapping[str, int]) -> Genome:
    """A sequence that `genome` lacks, or whose file no longer has the repeat, is not trimmed."""
    valid = {
        name: length
        for name, length in repeat_lengths.items()
        if name in genome.sequences and has_terminal_repeat(genome[name], length)
    }
    if not valid:
        return genome
    return replace(
        genome,
        sequences={**genome.sequences, **{name: trim_to_circle(genome[name], valid[name]) for name in valid}},
        annotations=tuple(TrimmedAnnotation(annotation, genome, valid) for annotation in genome.annotations),
        cache=copy(genome.cache),  # A copy is empty, and has the same capacity.
    )


def _trim_features(features: Features, sequence: Sequence, repeat_length: int) -> Features:
    """Move the rows that reach the last copy of the repeat, and drop those that the first copy has too."""
    numbered, is_on_sequence = renumber_rows(features), features.seqid.is_in(sequence.name)
    is_moved = is_on_sequence & (features.end > sequence.length - repeat_length)
    first_copies = set(map(_get_location_key, features.take(is_on_sequence & (features.end <= repeat_length))))
    moved_rows = (move_to_circle(row, sequence, repeat_length) for row in numbered.take(is_moved))
    moved = Features.from_features(row for row in moved_rows if _get_location_key(row) not in first_copies)
    return merge_rows([numbered.take(~is_moved), moved])


def _get_location_key(feature: Feature) -> Hashable:
    return feature.kind, feature.pieces
