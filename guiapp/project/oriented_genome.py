"""A genome whose sequences are rotated or reversed, as a lazy view of the loaded one."""

from collections.abc import Hashable, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property

from guiapp.formats.io.placeholder import has_bases
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.orientation import Orientation, OrientedBases
from guiapp.genome.sequence import Sequence
lazy from guiapp.editing.oriented_features import orient_features
lazy from guiapp.formats.signal.oriented_signal import OrientedSignal


class OrientedAnnotation(Annotation):
    """Constructing one is cheap, so the UI thread can do it for a million features."""

    def __init__(self, original: Annotation, orientations: Mapping[str, Orientation], lengths: Mapping[str, int]):
        object.__setattr__(self, "name", original.name)
        self.original, self._orientations, self._lengths = original, orientations, lengths

    @cached_property
    def features(self) -> Features:
        return orient_features(self.original.features, self._orientations, self._lengths)

    @property
    def version(self) -> Hashable:
        return self.original.version, frozenset(self._orientations.items())


def orient_genome(genome: Genome, orientations: Mapping[str, Orientation]) -> Genome:
    """Apply `orientations` to the sequences, annotations and signals. Names that `genome` lacks are ignored."""
    lengths = {name: genome[name].length for name in orientations if name in genome.sequences and genome[name].length}
    if not lengths:
        return genome
    # An offset exceeds the length if the sequence file has become shorter.
    valid = {name: orientations[name]._replace(offset=orientations[name].offset % lengths[name]) for name in lengths}
    return replace(
        genome,
        sequences={**genome.sequences, **{name: orient_sequence(genome[name], valid[name]) for name in valid}},
        annotations=tuple(OrientedAnnotation(annotation, valid, lengths) for annotation in genome.annotations),
        signals=tuple(OrientedSignal(signal.name, {}, {}, signal, valid, lengths) for signal in genome.signals),
        cache=copy(genome.cache),  # A copy is empty, and has the same capacity.
    )


def orient_sequence(sequence: Sequence, orientation: Orientation) -> Sequence:
    if not has_bases(sequence):
        return sequence
    return replace(sequence, source=OrientedBases(replace(sequence, circular=True), orientation))
