"""A genetic code, with the reason that it was chosen."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, Self

from guiapp.genome.genome import Genome


class CodeOrigin(StrEnum):
    REQUESTED = "as asked"
    STATED = "stated in the file"
    DETECTED = "detected"
    MARKERS = "detected in conserved proteins"
    STANDARD = "standard"


class CodeChoice(NamedTuple):
    number: int
    origin: CodeOrigin

    @classmethod
    def from_nuclear_detection(cls, number: int) -> Self:
        """Code 1 is the default for nuclear genes, so only another code counts as detected."""
        return cls(number, CodeOrigin.STANDARD if number == 1 else CodeOrigin.DETECTED)

    def describe(self) -> str:
        return f"Genetic code {self.number} ({self.origin})."


def get_stated_code(genome: Genome) -> int | None:
    """Return the code stated for the most bases; None if most are in sequences that state no code."""
    base_counts: Counter[int | None] = Counter()
    for sequence in genome.sequences.values():
        base_counts[sequence.genetic_code] += sequence.length
    return max(base_counts, key=base_counts.__getitem__, default=None)


def get_explicit_code(requested_code: CodeChoice | int | None, stated_code: int | None) -> CodeChoice | None:
    """Return the requested code, else the code that the file states; None if it has to be detected."""
    if isinstance(requested_code, int):
        return CodeChoice(requested_code, CodeOrigin.REQUESTED)
    return requested_code or (CodeChoice(stated_code, CodeOrigin.STATED) if stated_code else None)


def choose_code(genome: Genome, code: CodeChoice | int | None, detect: Callable[[], CodeChoice]) -> CodeChoice:
    """Return `code` if it is set, else the code that `genome` states, else the result of `detect`."""
    return get_explicit_code(code, get_stated_code(genome) if code is None else None) or detect()
