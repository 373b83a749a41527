"""A placeholder for a sequence that an annotation names, so that the annotation can be converted alone."""

from dataclasses import dataclass

from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError


@dataclass(frozen=True)
class PlaceholderSequence:
    name: str
    length: int
    is_length_exact: bool  # Otherwise `length` is only the maximum end of the features.

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> bytes:
        raise InputError(f"This format needs the bases of {self.name}. Give its sequence file too.")


def has_bases(sequence: Sequence) -> bool:
    return not isinstance(sequence.source, PlaceholderSequence)


def has_exact_length(sequence: Sequence) -> bool:
    return not isinstance(sequence.source, PlaceholderSequence) or sequence.source.is_length_exact
