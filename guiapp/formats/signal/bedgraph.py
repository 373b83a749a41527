"""Reads and writes bedGraph and the table of windows, which has a header and overlapping rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.output import Target, open_output
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import Table
from guiapp.formats.io.text import escape_tsv_cell, format_comments, to_single_token
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal.text_signal import SignalBuilder, TrackBuilders
from guiapp.formats.signal_intervals import Batcher, Intervals
from guiapp.genome.genome import Genome
lazy from guiapp.formats.signal.bedgraph_rows import format_bedgraph_rows  # Only writing needs its kernels.

type Sink = Callable[[Intervals], object]


def read_bedgraph(stream: InputStream) -> ParsedFile:
    log, tracks = RowLog(stream), TrackBuilders()
    for line, block in tracks.iter_blocks(stream):
        add_bedgraph_rows(Table(log, line, block, 4, 5, allow_header=line == 1), tracks.current)
    return tracks.finish("bedGraph", log)


def add_bedgraph_rows(table: Table, builder: SignalBuilder) -> None:
    start, end = table.parse_ranges(1, origin=0)
    builder.add_rows(table.list_cells(0), start, end, table.parse_floats(3, is_required=True))


@contextmanager
def _open_sink(target: Target, header: str, format_seqid: Callable[[str], str]) -> Iterator[Sink]:
    with open_output(target) as stream:
        stream.write(header.encode())
        batcher = Batcher(lambda parts: stream.write(format_bedgraph_rows(parts, format_seqid)))
        yield batcher.add
        batcher.flush()


def open_writer(target: Target, genome: Genome, comments: Sequence[str]) -> AbstractContextManager[Sink]:
    return _open_sink(target, format_comments(comments), to_single_token)


def open_tsv_writer(target: Target, genome: Genome, comments: Sequence[str]) -> AbstractContextManager[Sink]:
    return _open_sink(target, format_comments(comments) + "seqid\tstart\tend\tvalue\n", escape_tsv_cell)
