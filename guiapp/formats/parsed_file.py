"""The value that a reader returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from guiapp.analysis.results import Curve
from guiapp.formats.file_signal import FileSignal
from guiapp.genome.columns import StringColumn
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints
from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True)
class CdsAmbiguities:
    """The rows of `ParsedFile.features` whose meaning depends on the sequence."""

    may_lack_start: Ints
    may_lack_stop: Ints
    lacks_phase: Ints
    piece_phases: dict[int, list[int]]  # By row, if they contradict the lengths of the pieces. -1 for none.
    piece_attributes: StringColumn  # Of each piece's own row, in case the pieces prove to be separate genes.


# Takes a file's features, the sequences of known length by the file's seqids, and a list to add warnings to.
type Resolver = Callable[[Features, Mapping[str, Sequence], list[str]], Features]


@dataclass
class ParsedFile:
    """The content of one file, with the file's seqids. Features are not yet unwrapped at an origin.

    The reader of a `Format` returns one, as in `ParsedFile("SAF", features=features)`.
    """

    format: str
    sequences: list[Sequence] = field(default_factory=list)
    features: Features | None = None
    resolver: Resolver | None = None  # Completes `features` where their meaning depends on the sequences.
    signals: list[FileSignal] = field(default_factory=list)  # If there are several, each has its track's name.
    curves: list[Curve] = field(default_factory=list)  # From a script. They become a signal once the bases are known.
    lengths: dict[str, int] = field(default_factory=dict)  # Declared for sequences that the file lacks.
    genetic_codes: dict[str, int] = field(default_factory=dict)  # Declared outside the features.
    circular: set[str] = field(default_factory=set)  # The seqids that are declared circular.
    headers: dict[str, str] = field(default_factory=dict)  # See `Sequence.header`.
    lacks_seqid: bool = False  # The file does not name the sequence that it annotates.
    may_lack_stops: bool = False  # CDS features may exclude their stop codon.
    cds_ambiguities: CdsAmbiguities | None = None
    has_insdc_codes: bool = False  # A CDS without `transl_table` is in the standard code.
    warnings: list[str] = field(default_factory=list)
    path: Path | None = None  # Absolute; None for pasted text and objects.

    def __repr__(self) -> str:
        return format_repr(self, self.format, sequences=len(self.sequences), features=len(self.features or ()))

    @property
    def signal_extents(self) -> dict[str, int]:
        extents = dict[str, int]()
        for signal in self.signals:
            extents |= {seqid: max(end, extents.get(seqid, 0)) for seqid, end in signal.extents.items()}
        return extents
