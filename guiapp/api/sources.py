"""Flattens what a script passes as sources or results into single items."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from io import IOBase
from numbers import Number
from os import PathLike
from typing import Any

lazy import pandas as pd
lazy import polars as pl
lazy from Bio.Seq import Seq
lazy from Bio.SeqRecord import SeqRecord

from guiapp.analysis.results import Result
from guiapp.api.frames import convert_frame
from guiapp.formats.loading.biopython import is_record
from guiapp.formats.loading.load import Loadable, is_pasted
from guiapp.formats.loading.objects import is_result
from guiapp.genome.data_frames import is_data_frame
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.sequence import Sequence
from guiapp.project.inputs import InputFile
from guiapp.project.storage.project_format import is_project
from guiapp.runtime.errors import InputError

type ResultLike = Result | Feature | Annotation | pd.DataFrame | pl.DataFrame
type Source = Loadable | Genome | Sequence | GenomeProvider | ResultLike | Iterable[Any]

_MISSING_IDS = None, "", "<unknown id>"  # The last is Biopython's default.


class GenomeProvider(ABC):
    """A source that stands for a genome, as an open project does."""

    @abstractmethod
    def build_genome(self) -> Genome: ...


def flatten_sources(sources: Iterable[object]) -> list[InputFile | Loadable | Genome]:
    """Return one item for each file, genome, result or group of records. A genome comes first."""
    items = [item for source in sources for item in _flatten_source(source)]
    if sequences := [item for item in items if isinstance(item, Sequence)]:
        items = [Genome.from_sequences(*sequences), *(item for item in items if not isinstance(item, Sequence))]
    if len(unnamed := list(filter(_is_unnamed_sequence, items))) > 1:  # As records of one source, they are numbered.
        items = [tuple(map(_to_record, unnamed)), *(item for item in items if not _is_unnamed_sequence(item))]
    if sum(isinstance(item, Genome) for item in items) > 1:
        raise InputError("Several sources are genomes or open projects. Give one, and the `features` of the others.")
    return sorted(items, key=lambda item: not isinstance(item, Genome))


def _flatten_source(source: Any) -> Iterator[Any]:
    if isinstance(source, GenomeProvider):
        yield source.build_genome()
    elif isinstance(source, IOBase | bytes | bytearray):
        raise InputError(f"Cannot open a {type(source).__name__}. Give the file's path, or its content as str.")
    elif isinstance(source, Feature):
        yield Features.from_features([source])
    elif isinstance(source, Annotation):
        yield InputFile(source.name, in_memory=source.features)
    elif is_data_frame(source):
        yield convert_frame(source)
    elif isinstance(source, str | PathLike | InputFile | Genome | Sequence) or is_result(source) or _is_record(source):
        yield source
    elif isinstance(source, Mapping) and source:
        yield from _flatten_mapping(source)
    elif isinstance(source, Iterable):
        yield from _flatten_collection(source)
    else:
        raise _make_type_error(source)


def _flatten_mapping(mapping: Mapping[object, Any]) -> Iterator[Any]:
    """Each key names a track, or a sequence that has no name of its own."""
    if "start" in mapping and "end" in mapping:
        raise InputError("Cannot open a dict of columns or of one row. Make a pandas or polars DataFrame of it.")
    records, items = list[Any](), list[Any]()
    for key, value in mapping.items():
        if _is_unnamed_sequence(value):
            records.append(_to_record(value, str(key)))
        elif _is_record(value):
            records.append(value)
        else:
            items += (_set_track_name(item, str(key)) for item in _flatten_source(value))
    yield from [tuple(records), *items] if records else items


def _flatten_collection(collection: Iterable[Any]) -> Iterator[Any]:
    """The records of one collection are one source, like those of one file, and so are its single features."""
    if not (items := list(collection)):
        hint = " An iterator can be read only once." * isinstance(collection, Iterator)
        raise InputError(f"The {type(collection).__name__} has nothing to open.{hint}")
    if any(isinstance(item, Number) for item in items):  # Such as a row of a frame, or the positions of a SeqFeature.
        raise _make_type_error(collection)
    if all(isinstance(item, Feature) for item in items):
        yield Features.from_features(items)
        return
    if records := tuple(filter(_is_record, items)):
        yield records
    yield from (part for item in items if not _is_record(item) for part in _flatten_source(item))


def _set_track_name(item: Any, name: str) -> Any:
    if isinstance(item, Genome | Sequence) or is_project(item):
        return item
    return replace(InputFile.from_loadable(item), name=name)


def _is_record(source: object) -> bool:
    """Like `is_record`, but the usual sources do not import Biopython."""
    return isinstance(source, Iterable) and not isinstance(source, str) and not is_result(source) and is_record(source)


def _is_unnamed_sequence(source: object) -> bool:
    if isinstance(source, str):
        return source.isalpha() and is_pasted(source)
    return _is_record(source) and getattr(source, "id", None) in _MISSING_IDS


def _to_record(source: Any, name: str = "") -> SeqRecord:
    record = copy(source) if isinstance(source, SeqRecord) else SeqRecord(Seq(source))
    record.id = name
    return record


def _make_type_error(source: object) -> InputError:
    return InputError(
        f"Cannot use {' '.join(repr(source).split()):.60} ({type(source).__name__}). Give a path, DNA as text, "
        "Biopython records, a project, features, a curve, or a pandas or polars DataFrame."
    )
