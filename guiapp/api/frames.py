"""Reads a script's data frame of features or segments, and warns of the mistakes that give valid but wrong genes."""

from collections.abc import Iterator
from typing import Any

from guiapp.analysis.results import Boundaries
from guiapp.api.log import log_warnings
from guiapp.genome.data_frames import FrameReader
from guiapp.genome.features import Features

_SEGMENT_COLUMNS = "seqid", "start", "end", "coding", "score"


def convert_frame(frame: Any) -> Any:
    """Return `Features` if `frame` has a `kind`, `Boundaries` if it has their columns, and otherwise `frame`."""
    reader = FrameReader(frame)
    if reader.find_column("kind"):
        features = Features.from_columns(reader)
        log_warnings(_iter_cds_warnings(features))
        return features
    has_segments = all(map(reader.find_column, _SEGMENT_COLUMNS)) and not reader.list_other_columns(_SEGMENT_COLUMNS)
    return Boundaries.from_columns(reader) if has_segments and len(set(reader.read_strings("seqid"))) == 1 else frame


def _iter_cds_warnings(features: Features) -> Iterator[str]:
    is_cds = features.kind.is_in("CDS")
    if unstranded_count := (is_cds & (features.strand == 0)).sum():
        yield (
            f"{unstranded_count:,} of the frame's {is_cds.sum():,} CDS rows have no strand, and are read on the "
            "forward strand. Set the column strand to 1 or -1."
        )
    sizes = (features.size - features.phase)[is_cds & ~features.partial5 & ~features.partial3]
    if 2 * (short_count := (sizes % 3 == 2).sum()) > len(sizes):
        yield (
            f"{short_count:,} of the frame's {is_cds.sum():,} CDS rows are one base short of whole codons. "
            "If start counts from 1, as in GFF3, subtract 1 from it."
        )
