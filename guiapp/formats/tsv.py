"""Writes features as TSV, for spreadsheets. Positions are 1-based and inclusive, as in the window."""

from collections.abc import Iterator

from guiapp.formats.insdc.location import format_location
from guiapp.formats.io.text import escape_tsv_cell, format_comments
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import pack_qualifiers

_COLUMNS = "seqid kind first last strand length name locus_tag product score location source qualifiers"
_STRANDS = ("", "forward", "reverse")  # A spreadsheet interprets + and - as the start of a formula.


def write_tsv(request: WriteRequest) -> Iterator[str]:
    yield format_comments(request.comments) + _COLUMNS.replace(" ", "\t") + "\n"
    for feature in request:
        circular_length = request.get_circular_length(feature.seqid)
        cells = (
            escape_tsv_cell(feature.seqid),
            escape_tsv_cell(feature.kind),
            str(feature.start + 1),
            str(feature.end - circular_length if feature.end > circular_length else feature.end),
            _STRANDS[feature.strand],
            str(feature.size),
            *map(escape_tsv_cell, (feature.label, feature.get("locus_tag"), feature.get("product"))),
            "" if feature.score is None else f"{feature.score:.6g}",
            escape_tsv_cell(format_location(feature, circular_length)),
            escape_tsv_cell(feature.source),
            escape_tsv_cell(pack_qualifiers(pair for pair in feature.qualifiers if pair[0] != "translation")),
        )
        yield "\t".join(cells) + "\n"
