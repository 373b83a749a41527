"""Converts a gene's transcripts to linked gene, mRNA, CDS and UTR rows. The pieces of an mRNA are its exons."""

from collections.abc import Iterator, Sequence

from guiapp.genes.isoforms.region import Intervals, move_intervals
from guiapp.genes.isoforms.transcripts import Transcript
from guiapp.genome.feature import Feature, Piece, Qualifiers
from guiapp.genome.isoform_names import (
    EVENT_KEY,
    READ_COUNT_KEY,
    SUPPORT_KEY,
    UTR_SOURCE_KEY,
    format_provisional_name,
)
from guiapp.genome.locus import Locus


def iter_gene_rows(cds: Feature, locus: Locus, transcripts: Sequence[Transcript]) -> Iterator[Feature]:
    """`transcripts` are in the coordinates of the region `locus`. Every CDS row inherits the qualifiers of `cds`."""
    name, strand = format_provisional_name(cds), locus.strand
    shared = ("gene_id", name), *(pair for pair in cds.qualifiers if pair[0] == "gene")
    coding = tuple(pair for pair in cds.qualifiers if pair[0] != "gene")

    def build_row(
        kind: str, intervals: Intervals, qualifiers: Qualifiers, partials: tuple[bool, bool] = (False, False)
    ) -> Feature:
        moved = move_intervals(intervals, locus.end if strand < 0 else locus.start, strand < 0)[::strand]
        pieces, phase = tuple([Piece(start, end, strand) for start, end in moved]), cds.phase * (kind == "CDS")
        score = None if kind.endswith("UTR") else cds.score
        return Feature(cds.seqid, kind, pieces, phase, *partials, score, (*shared, *qualifiers), cds.source)

    first, last = transcripts[0].start, max((t.end for t in transcripts), key=lambda end: end.position)
    span, partials = ((first.position, last.position),), (first.is_partial, last.is_partial)
    yield build_row("gene", span, (("ID", f"gene-{name}"),), partials)
    for number, transcript in enumerate(transcripts, 1):
        isoform_name, exons = f"{name}-{number}" if number > 1 else name, transcript.exons
        links = ("ID", f"rna-{isoform_name}"), ("Parent", f"gene-{name}")
        partials, parent = (transcript.start.is_partial, transcript.end.is_partial), ("Parent", links[0][1])
        yield build_row("mRNA", exons, (*links, *_describe_support(transcript)), partials)
        qualifiers = ("ID", f"cds-{isoform_name}"), parent, *coding
        yield build_row("CDS", transcript.cds, qualifiers, (cds.partial5, cds.partial3))
        cds_start, cds_end = transcript.cds[0][0], transcript.cds[-1][1]
        for start, end in exons:
            if start < cds_start:
                yield build_row("five_prime_UTR", ((start, min(end, cds_start)),), (parent,))
            if end > cds_end:
                yield build_row("three_prime_UTR", ((max(start, cds_end), end),), (parent,))


def _describe_support(transcript: Transcript) -> Iterator[tuple[str, str]]:
    if event := transcript.event:
        yield EVENT_KEY, event.name
        yield READ_COUNT_KEY, f"{event.read_count:.0f}"
        yield SUPPORT_KEY, f"{event.support:.2f}"
    if sources := dict.fromkeys(filter(None, (transcript.start.source, transcript.end.source))):
        yield UTR_SOURCE_KEY, " and ".join(sources)
