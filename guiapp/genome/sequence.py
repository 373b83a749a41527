"""A DNA sequence that is read by range, from memory or from a file."""

from dataclasses import dataclass
from typing import Protocol

from guiapp.genome.bases import encode_bases
from guiapp.runtime.arrays import Codes
from guiapp.runtime.reprs import format_repr


class BaseSource(Protocol):
    """IUPAC bases, lower case where soft-masked: `bytes` or a picklable view of a file."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...


@dataclass(frozen=True, eq=False, slots=True)
class Sequence:
    name: str
    source: BaseSource
    circular: bool = False
    genetic_code: int | None = None  # The NCBI number, if a file stated it.
    description: str = ""
    header: str = ""  # The lines of a GenBank record before its features.
    implied_code: int | None = None  # Inferred from an annotation's CDS. The gene finders ignore it.

    def __repr__(self) -> str:
        return format_repr(self, self.name, length=self.length, circular=self.circular, genetic_code=self.genetic_code)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Several times faster than the dataclass default, which matters with 100,000 contigs.
        metadata = self.circular, self.genetic_code, self.description, self.header, self.implied_code
        return Sequence, (self.name, self.source, *metadata)

    @property
    def length(self) -> int:
        return len(self.source)

    @property
    def reading_code(self) -> int | None:
        """The number of the genetic code for translation: the stated one, or else the inferred one."""
        return self.genetic_code or self.implied_code

    @property
    def circular_length(self) -> int:
        """The length of a circular sequence; 0 for a linear one."""
        return self.length if self.circular else 0

    @property
    def wrap_offsets(self) -> tuple[int, ...]:
        """The offsets that map a position to itself: 0 and, if circular, plus and minus the length."""
        return (-self.length, 0, self.length) if self.circular_length else (0,)

    def get_bases(self, start: int = 0, end: int | None = None) -> bytes:
        """Return exactly `end - start` bases. Past either end, a circular sequence wraps and a linear one is N."""
        length = self.length
        end = length if end is None else end
        if end <= start:
            return b""
        if start >= 0 and end <= length:
            return self.source[start:end]
        if self.circular and length:
            shifts = range(start - start % length, end, length)
            return b"".join(self.source[max(start - shift, 0) : min(end - shift, length)] for shift in shifts)
        inside = self.source[min(max(start, 0), length) : min(max(end, 0), length)]
        return (b"N" * (min(end, 0) - start) + inside).ljust(end - start, b"N")

    def get_encoded_bases(self, start: int = 0, end: int | None = None) -> Codes:
        """Return the encoded bases of the range in a new array."""
        return encode_bases(self.get_bases(start, end))
