"""The sequences, annotations and quantitative data that were loaded from a set of files."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Protocol, Self

from guiapp.genome.corrections import Corrections
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError
from guiapp.runtime.lru_cache import LruCache
from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True, eq=False)
class Annotation:
    """The features of one file that are on a loaded sequence. Its name is unique within the genome."""

    name: str
    features: Features

    def __repr__(self) -> str:
        return format_repr(self, self.name, features=len(self.features))

    @property
    def version(self) -> Hashable:
        """A cache key that changes whenever the features do."""
        return self


class QuantitativeData(Protocol):
    """Values along the sequences that were read from a file, such as a bigWig."""

    @property
    def name(self) -> str: ...

    def compute_means(self, seqid: str, start: int, end: int, bins: int) -> Floats:
        """Return the mean in each of `bins` equal parts of the range; NaN where the file has no value."""
        ...


@dataclass(frozen=True)
class LoadReport:
    read: tuple[str, ...] = ()  # A summary line for each file.
    renamed: Mapping[str, str] = field(default_factory=dict)  # Name in a file -> matched sequence.
    unplaced: Mapping[str, int] = field(default_factory=dict)  # Unmatched name -> feature count.
    warnings: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()  # Track names in use, even by a file that matched no sequence.
    paths: tuple[Path, ...] = ()  # Resolved paths of the files that were read.
    sequence_paths: tuple[Path, ...] = ()  # The subset of `paths` that contain sequences.
    track_paths: Mapping[str, Path] = field(default_factory=dict)  # By track name, of the files without sequences.

    def __repr__(self) -> str:
        return format_repr(self, read=len(self.read), warnings=len(self.warnings), unplaced=len(self.unplaced))


@dataclass(frozen=True, eq=False)
class Genome:
    """Sequences by name, with the annotations and quantitative data that were loaded with them."""

    name: str
    sequences: Mapping[str, Sequence]
    annotations: tuple[Annotation, ...] = ()
    signals: tuple[QuantitativeData, ...] = ()
    report: LoadReport = field(default_factory=LoadReport)
    cache: LruCache = field(default_factory=LruCache)  # For slow intermediate results of analyses.
    corrections: Corrections = frozenset()  # Set by a project's snapshot, from its edits.

    @classmethod
    def from_sequences(cls, *sequences: Sequence, name: str = "genome") -> Self:
        return cls(name, {sequence.name: sequence for sequence in sequences})

    def __repr__(self) -> str:
        return format_repr(
            self,
            self.name,
            sequences=len(self.sequences),
            length=self.length,
            features=sum(len(annotation.features) for annotation in self.annotations),
            signals=len(self.signals) or None,
            warnings=len(self.report.warnings) or None,
        )

    @cached_property
    def features(self) -> Features:
        """The features of all `annotations`."""
        return Features.concatenate([annotation.features for annotation in self.annotations])

    @property
    def length(self) -> int:
        return self.cache.get("length", lambda: sum(sequence.length for sequence in self.sequences.values()))

    @property
    def first(self) -> Sequence:
        return next(iter(self.sequences.values()))

    def __getitem__(self, seqid: str) -> Sequence:
        if seqid not in self.sequences:
            names = get_close_matches(seqid, islice(self.sequences, 1000)) or list(islice(self.sequences, 3))
            raise InputError(f"There is no sequence named {seqid!r}. Try {', '.join(names)}.")
        return self.sequences[seqid]

    def select_sequences(self, names: Collection[str]) -> Genome:
        """Return a genome of the named sequences, without annotations. Equal selections share a cache."""
        if len(names) == len(self.sequences):
            return self
        sequences = {name: self.sequences[name] for name in names}
        return Genome(self.name, sequences, cache=self.cache.get_namespace((hash(tuple(names)), len(names))))

    def with_topology(self, circular: Mapping[str, bool]) -> Self:
        """Return the genome with each sequence named in `circular` made circular or linear."""
        changed = {
            name: replace(self[name], circular=value)
            for name, value in circular.items()
            if self[name].circular != value
        }
        return replace(self, sequences={**self.sequences, **changed}, cache=LruCache()) if changed else self
