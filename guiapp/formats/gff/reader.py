"""Reads GFF3, GTF and GFF2. One file may mix their attribute syntaxes, as AUGUSTUS's output with hints does."""

from itertools import chain

from guiapp.formats.fasta import fasta
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.io.row_log import RowLog
from guiapp.formats.io.table import Table
from guiapp.formats.parsed_file import ParsedFile
from guiapp.genome.features import Features
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.formats.gff import cds_ends, gtf
lazy from guiapp.formats.gff.build import build_features
lazy from guiapp.formats.gff.exons import add_implied_exons, clip_terminal_introns, select_pieces
lazy from guiapp.formats.gff.gff3 import Gff3Parser
lazy from guiapp.formats.gff.grouping import disambiguate_parents, find_leaders
lazy from guiapp.formats.gff.rows import RowBuilder, Rows


def read_gff(source: InputStream) -> ParsedFile:
    """The rows of one CDS become one feature, and a transcript has its exons as pieces."""
    parsed, builder, log = ParsedFile("GFF3", features=Features.from_features()), RowBuilder(), RowLog(source)
    parser, blocks = Gff3Parser(parsed, builder), source.iter_blocks()
    converter = gtf.GtfConverter()
    for line, block in blocks:
        text = block[: (fasta_start := fasta.find_embedded_fasta(block))]
        parser.parse_directives(text)
        table = Table(log, line, text, 8, 9)
        start, end = table.parse_ranges(3, 1, strand_column=6)
        attributes, is_gtf = converter.convert_attributes(table, start, end)
        parser.add_rows(table, attributes, start=start, end=end, is_gtf=is_gtf)
        if fasta_start is not None:
            chunks = chain([block[fasta_start:]], (block for _, block in blocks))
            parsed.sequences = fasta.read_embedded_fasta(source, chunks, line + text.count(b"\n"))
            break
    parsed.warnings += log.finish()
    if builder.row_count:
        del converter
        rows = _complete_gene_models(builder.finish(), parsed, parser.has_exon_phases)
        leader = find_leaders(rows, parsed.circular)
        checkpoint()
        pieces, leaders = select_pieces(rows, leader)
        del leader
        if len(pieces):
            rows, pieces, leaders = add_implied_exons(rows, pieces, leaders)
            parsed.features, parsed.cds_ambiguities = build_features(rows, pieces, leaders, parsed.circular)
    return parsed


def _complete_gene_models(rows: Rows, parsed: ParsedFile, has_exon_phases: bool) -> Rows:
    """State what the file only implies: the CDS rows, their partial ends and stop codons, and the transcripts."""
    disambiguate_parents(rows)
    cds_ends.inherit_partial_tags(rows)
    cds_ends.flag_missing_codons(rows)
    rows = cds_ends.convert_coding_exons(rows)
    if gtf.is_mostly_gtf(rows):
        parsed.format, parsed.may_lack_stops = "GTF", "stop_codon" not in rows.kind.names
    clip_terminal_introns(rows)
    if has_exon_phases:
        cds_ends.flag_missing_utrs(rows)
    checkpoint()
    return gtf.resolve_missing_transcripts(cds_ends.merge_codon_rows(rows))
