"""Reads the objects that a script passes instead of files: results, data frames and Biopython records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from guiapp.analysis.results import Boundaries, Curve
from guiapp.formats.loading import biopython
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal.text_signal import SignalBuilder
from guiapp.formats.signal_intervals import Intervals, WindowBinner
from guiapp.genome.data_frames import FrameReader, is_data_frame
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError


def is_result(value: object) -> bool:
    return isinstance(value, Features | Curve | Boundaries) or is_data_frame(value)


def convert_result(result: object) -> Features | list[Curve]:
    """Return the features of `result`, or its curve on each sequence. A frame of curves has a `value` and no `kind`."""
    if isinstance(result, Features):
        return result
    if isinstance(result, Boundaries):
        return result.as_features()
    if isinstance(result, Curve):
        return [result]
    if not _has_curve_columns(reader := FrameReader(result)):
        return Features.from_columns(reader)
    reader.read_ranges()  # Here an error has the row number in the whole frame.
    rows_by_seqid = defaultdict[str, list[int]](list)
    for row, seqid in enumerate(reader.read_strings("seqid")):
        rows_by_seqid[seqid].append(row)
    frame: Any = getattr(result, "iloc", result)
    return [Curve.from_columns(FrameReader(frame[rows])) for rows in rows_by_seqid.values()]


def read_object(source: object) -> tuple[str, ParsedFile]:
    """Return the name and the content of a result, a data frame, a Biopython record or a tuple of records."""
    if is_data_frame(source) and _has_curve_columns(reader := FrameReader(source)):
        start, end = reader.read_ranges()
        if len(np.unique(end - start)) > 1:  # Not windows, but intervals as in a bedGraph.
            builder = SignalBuilder()
            builder.add_rows(
                list(map(str.encode, reader.read_strings("seqid"))), start, end, reader.read_floats("value")
            )
            return "curve", _add_signal(ParsedFile("Curve"), builder)
    if is_result(source):
        if isinstance(result := convert_result(source), Features):
            return "segments" if isinstance(source, Boundaries) else "features", ParsedFile("Features", features=result)
        return "".join(curve.name for curve in result) or "curve", ParsedFile("Curve", curves=result)
    records = source if isinstance(source, tuple) else (source,)
    if not all(map(biopython.is_record, records)):
        raise InputError(
            f"Cannot open a {type(source).__name__}. Give a path, DNA as text, Biopython records, a project, "
            "features, a curve or a data frame."
        )
    return biopython.read_records(records)


def bin_curves(file: ParsedFile, sequences: Mapping[str, Sequence]) -> ParsedFile:
    """Return `file` with its `curves` as a signal, binned as in a bedGraph export. That needs the topology."""
    if not file.curves:
        return file
    builder = SignalBuilder()
    for seqid, start, end, value in iter_bins(Genome("", sequences), file.curves):
        builder.add_rows([seqid.encode()], start, end, value)
    return _add_signal(replace(file, curves=[]), builder)


def iter_bins(genome: Genome, curves: Iterable[Curve]) -> Iterator[Intervals]:
    """Yield a bin of one step at the centre of each window that has a value."""
    binner = WindowBinner(genome)
    with closing(binner.spool):
        for curve in curves:
            yield from binner.add(curve)
        yield from binner.spool.drain()


def _has_curve_columns(reader: FrameReader) -> bool:
    return bool(reader.find_column("value")) and not reader.find_column("kind")


def _add_signal(file: ParsedFile, builder: SignalBuilder) -> ParsedFile:
    signal = builder.finish("", file.warnings)
    return replace(file, signals=[signal] if signal else [])
