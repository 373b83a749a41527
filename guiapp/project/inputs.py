"""The files and pasted text that a genome was read from."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from guiapp.formats.loading.load import (
    PASTED_NAME,
    Loadable,
    build_genome,
    has_same_bases,
    is_pasted,
    read_pasted,
    read_source,
)
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.genome import Genome, LoadReport
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint
from guiapp.runtime.lru_cache import LruCache

_BLOCK_BYTES = 1 << 20
_MAX_HASHED_BLOCKS = 256  # A larger file is sampled at this many evenly spaced blocks.


@dataclass(frozen=True)
class InputFile:
    """A file, pasted text, or an object from a script."""

    name: str  # As first opened. Its track keeps this name even if the file is renamed.
    path: Path | None = None
    text: str = field(default="", repr=False)
    size: int = 0
    checksum: str = ""
    mtime: int = 0  # In seconds; 0 unless the checksum is sampled.
    in_memory: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def from_loadable(cls, value: Loadable | Genome | Self) -> Self:
        if isinstance(value, cls):
            return value
        if not isinstance(value, str | os.PathLike):
            return cls("", in_memory=value)
        if isinstance(value, str) and is_pasted(value):
            return cls(PASTED_NAME, text=value)
        return cls(Path(value).name, Path(os.path.abspath(value)))  # noqa: PTH100 (a symlink keeps its name)

    def with_checksum(self) -> Self:
        """Return a copy with the file's current size, checksum and modification time."""
        if not (self.path and self.path.is_file()):
            return self
        stat = self.path.stat()
        mtime = int(stat.st_mtime) if stat.st_size > _MAX_HASHED_BLOCKS * _BLOCK_BYTES else 0
        return replace(self, size=stat.st_size, checksum=hash_file(self.path), mtime=mtime)


def hash_file(path: Path) -> str:
    digest, block_count = hashlib.sha256(), -(-path.stat().st_size // _BLOCK_BYTES)
    hashed_count = min(block_count, _MAX_HASHED_BLOCKS)
    with path.open("rb") as file:
        for index in range(hashed_count):
            checkpoint()
            file.seek(index * (block_count - 1) // max(hashed_count - 1, 1) * _BLOCK_BYTES)
            digest.update(file.read(_BLOCK_BYTES))
    return f"{'sha256' if hashed_count == block_count else 'sha256-sampled'}:{digest.hexdigest()}"


@dataclass(frozen=True)
class Inputs:
    sources: tuple[InputFile, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)  # Name in a file -> sequence that the user chose.
    circular: bool = False

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources if source.path]

    @property
    def is_serialisable(self) -> bool:
        """Whether every source is a file or text, which a project file can refer to or contain."""
        return all(source.in_memory is None for source in self.sources)

    def with_checksums(self) -> Self:
        """Return a copy in which each file has a checksum. Existing checksums are not recomputed."""
        sources = (source if source.checksum else source.with_checksum() for source in self.sources)
        return replace(self, sources=tuple(sources))

    def load(self, allow_missing_sequence: bool = False) -> Genome:
        if not self.sources:
            raise InputError("There is nothing to open. Give a sequence file.")
        genome, others = self.sources[0].in_memory, self.sources[1:]
        if isinstance(genome, Genome):
            files = _parse_sources(others)
            for name, file in files:
                if any(sequence.name not in genome.sequences for sequence in file.sequences):
                    raise InputError(f"{name} has sequences that {genome.name} lacks. Load all their files together.")
            return extend_genome(genome, self._build_extension(genome, files)) if files else genome
        return build_genome(_parse_sources(self.sources), self.circular, self.names, allow_missing_sequence)

    def load_additional(self, outline: Genome, sources: Iterable[InputFile]) -> tuple[Genome, bool]:
        """Return an extension for `extend_genome` and True or, for other sequences, their own genome and False."""
        files = _parse_sources(sources)
        if all(_can_extend_genome(parsed, outline) for _, parsed in files):
            return self._build_extension(outline, files), True
        return build_genome(files), False

    def _build_extension(self, genome: Genome, files: list[tuple[str, ParsedFile]]) -> Genome:
        extension = build_genome(files, self.circular, self.names, base_genome=genome)
        changed = {
            name: replace(sequence, source=b"")
            for name, sequence in extension.sequences.items()
            if _has_new_metadata(sequence, genome) or sequence.implied_code != genome[name].implied_code
        }
        return replace(extension, sequences=changed)


def get_genome_outline(genome: Genome) -> Genome:
    """Return what `load_additional` needs of `genome`. Features are slow to send to a subprocess."""
    titles = (*genome.report.titles, *(annotation.name for annotation in genome.annotations))
    return Genome(genome.name, genome.sequences, report=LoadReport(titles=titles))


def extend_genome(genome: Genome, extension: Genome) -> Genome:
    """Add the tracks of `extension`. It holds only the sequences whose metadata changed, without their bases."""
    old, new = genome.report, extension.report
    totals = {name: count + old.unplaced.get(name, 0) for name, count in new.unplaced.items()}
    report = LoadReport(
        read=old.read + new.read,
        renamed={**old.renamed, **new.renamed},
        unplaced={**old.unplaced, **totals},
        warnings=old.warnings + new.warnings,
        titles=new.titles,
        paths=old.paths + new.paths,
        sequence_paths=old.sequence_paths + new.sequence_paths,
        track_paths={**old.track_paths, **new.track_paths},
    )
    annotations, signals = genome.annotations + extension.annotations, genome.signals + extension.signals
    if not extension.sequences:
        return replace(genome, annotations=annotations, signals=signals, report=report)
    changed = {name: replace(new, source=genome[name].source) for name, new in extension.sequences.items()}
    # No slow result depends on `implied_code`, so a change of it keeps the trained gene model.
    is_stale = any(_has_new_metadata(sequence, genome) for sequence in changed.values())
    cache = LruCache() if is_stale else genome.cache
    return Genome(genome.name, {**genome.sequences, **changed}, annotations, signals, report, cache)


def _has_new_metadata(new: Sequence, genome: Genome) -> bool:
    old = genome[new.name]
    return (new.circular, new.genetic_code, new.header) != (old.circular, old.genetic_code, old.header)


def _parse_sources(sources: Iterable[InputFile]) -> list[tuple[str, ParsedFile]]:
    files = []
    for source in sources:
        loadable = source.path or source.in_memory
        name, parsed = read_pasted(source.text) if loadable is None else read_source(loadable)
        files.append((source.name or name, parsed))
    return files


def _can_extend_genome(parsed: ParsedFile, genome: Genome) -> bool:
    if parsed.sequences and not (parsed.features or parsed.signals):
        return False
    return all(new.name in genome.sequences and has_same_bases(new, genome[new.name]) for new in parsed.sequences)
