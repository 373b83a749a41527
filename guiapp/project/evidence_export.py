"""Writes the junctions or the coverage of evidence, in files that give the same evidence when they are read."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from guiapp.formats.io.output import Target, open_output
from guiapp.formats.io.text import to_single_token
from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS
from guiapp.formats.signal_intervals import Intervals
from guiapp.genome.feature import STRAND_SYMBOLS
from guiapp.genome.genome import Genome
from guiapp.genome.hints import INTRON
from guiapp.genome.locus import Locus, split_locus
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress
lazy from guiapp.evidence.gene_evidence import GeneEvidence
lazy from guiapp.formats.export import check_target

EVIDENCE_FORMATS = {
    "bed": replace(FEATURE_FORMATS["bed"], title="Junctions as BED"),
    "bw": replace(CURVE_FORMATS["bw"], title="Coverage as bigWig"),
    "bedgraph": replace(CURVE_FORMATS["bedgraph"], title="Coverage as bedGraph"),
}
_CHUNK_LENGTH = 1 << 20


def write_evidence(
    target: Target, genome: Genome, evidence: GeneEvidence, locus: Locus | None = None, format: str | None = None
) -> None:
    """The extension selects junctions or coverage. The junctions of a `locus` are those that start in it."""
    key, chunks = check_target(target, EVIDENCE_FORMATS, format), _iter_chunks(genome, locus)
    if key == "bed":
        _write_junctions(target, evidence, chunks)
        return
    if not evidence.has_coverage:
        raise InputError(f"{evidence.files[0].name} holds no coverage. Export its junctions as .bed.")
    with CURVE_FORMATS[key].write(target, genome, ()) as sink:
        for seqid, start, end in chunks:
            depth = evidence.compute_mean_coverage(seqid, start, end, 1).astype(np.float64)
            edges = np.append(np.flatnonzero(np.diff(depth, prepend=np.nan)), len(depth))
            runs = Intervals(seqid, start + edges[:-1], start + edges[1:], depth[edges[:-1]])
            sink(runs.select_rows(runs.value != 0))


def _write_junctions(target: Target, evidence: GeneEvidence, chunks: Iterator[tuple[str, int, int]]) -> None:
    junction_count = 0
    with open_output(target) as stream:
        for seqid, start, end in chunks:
            hints, name = evidence.get_hints(seqid, start, end), to_single_token(seqid)
            introns = hints[(hints["kind"] == INTRON) & (hints["start"] >= start)]
            for first, last, count, strand in introns[["start", "end", "count", "strand"]].tolist():
                junction_count += 1
                cells = name, first, last, f"JUNC{junction_count:08}", f"{count:.9g}", STRAND_SYMBOLS[strand]
                stream.write(("\t".join(map(str, cells)) + "\n").encode(errors="replace"))


def _iter_chunks(genome: Genome, locus: Locus | None) -> Iterator[tuple[str, int, int]]:
    parts = sorted(split_locus(genome, locus)) if locus else split_locus(genome, None)
    total_length, done_length = sum(part.length for part in parts), 0
    for part in parts:
        for start in range(part.start, part.end, _CHUNK_LENGTH):
            report_progress("Writing evidence", (done_length + start - part.start) / total_length)
            yield part.seqid, start, min(start + _CHUNK_LENGTH, part.end)
        done_length += part.length
