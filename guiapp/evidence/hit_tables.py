"""Reads the tabular output of BLAST, DIAMOND, MMseqs2 and HMMER."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from guiapp.evidence.naming import Match
from guiapp.evidence.protein_titles import parse_title
from guiapp.evidence.proteins import ProteinRecord
from guiapp.formats.detect import FileSample, is_hit_table, is_hmmer_table
from guiapp.formats.io.input_stream import InputStream, get_stem, open_input

_DEFAULT_COLUMNS = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore".split()  # noqa: SIM905
# The headings of BLAST's format 7 and of DIAMOND's --header, in lower case.
_HEADING_PATTERNS = {
    "qseqid": r"query( id| acc\.(ver)?)|qacc(ver)?",
    "sseqid": r"subject( id| acc\.(ver)?)|sacc(ver)?",
    "stitle": r"subject titles?|salltitles",
    "pident": r"% identity|percentage of identical matches",
    "qstart": r"q\. start|start of alignment in query",
    "qend": r"q\. end|end of alignment in query",
    "sstart": r"s\. start|start of alignment in subject",
    "send": r"s\. end|end of alignment in subject",
    "qlen": r"query( sequence)? length",
    "slen": r"subject( sequence)? length",
    "evalue": r"expect(ed)? value",
    "bitscore": r"bit score",
}
_REMEDY = "Write it with -outfmt '6 std stitle' or with -outfmt 7, or use HMMER's --tblout or --domtblout."

type _Lines = Iterable[tuple[int, str]]


class TableHit(NamedTuple):
    gene_name: str
    match: Match  # Its coverage holds only what the table states.
    aligned_length: float | None = None  # Of the gene, if the table lacks the gene's length.


def read_hit_table(path: str | Path) -> list[list[TableHit]]:
    """Return each possible reading of the rows. In an HMMER table, the genes are the queries or the targets."""
    with open_input(Path(path).expanduser()) as source:
        sample = FileSample(source.name, source.head)
        if not is_hit_table(sample):
            raise source.make_error(None, f"it is {'not a table of hits' if sample.lines else 'empty'}. {_REMEDY}")
        lines = ((number, line.decode(errors="replace")) for number, line in source.iter_lines())
        return _read_hmmer(source, list(lines)) if is_hmmer_table(sample) else [list(_iter_blast_hits(source, lines))]


def _iter_blast_hits(source: InputStream, lines: _Lines) -> Iterator[TableHit]:
    columns: list[str] = []
    for number, line in lines:
        if line.startswith(("# Fields:", "qseqid\t")):
            columns = [_parse_heading(heading) for heading in re.split(r", |\t", line.removeprefix("# Fields:"))]
        elif not line.startswith("#"):
            cells = line.split("\t")
            row = dict(reversed(list(zip(columns or _DEFAULT_COLUMNS, cells, strict=False))))
            if not columns:  # Without headings, the last extra column that is text must be the title.
                texts = [cell for cell in cells[len(_DEFAULT_COLUMNS) :] if " " in cell or re.search("[a-z]{3}", cell)]
                row["stitle"] = "".join(texts[-1:])
            try:
                yield _parse_blast_row(row, get_stem(Path(source.name).name))
            except (KeyError, ValueError) as error:
                cause = f"it lacks the column {error.args[0]}" if isinstance(error, KeyError) else "a number is invalid"
                raise source.make_error(number, f"{cause}. {_REMEDY}") from error


def _parse_heading(heading: str) -> str:
    heading = heading.strip().lower()
    return next((name for name, pattern in _HEADING_PATTERNS.items() if re.fullmatch(pattern, heading)), heading)


def _parse_blast_row(row: dict[str, str], default_database: str) -> TableHit:
    def measure_span(side: str) -> float | None:
        start, end = row.get(f"{side}start"), row.get(f"{side}end")
        return abs(int(end) - int(start)) + 1 if start and end else None

    subject, title = row["sseqid"], row.get("stitle", "").removeprefix("N/A").partition("<>")[0]
    record = parse_title(title if subject in title.partition(" ")[0] else f"{subject} {title}")
    identity, evalue = float(row["pident"]) if "pident" in row else None, float(row["evalue"])
    if identity and identity > 1:  # MMseqs2 writes a fraction.
        identity /= 100
    spans = ((measure_span(side), int(row.get(f"{side}len", 0))) for side in "qs")
    coverage = min((span / length for span, length in spans if span and length), default=None)
    score = float(row["bitscore"]) if "bitscore" in row else -math.log2(max(evalue, 1e-300))
    match = Match(record._replace(database=record.database or default_database), evalue, score, identity, coverage)
    return TableHit(row["qseqid"], match, None if "qlen" in row else measure_span("q"))


def _read_hmmer(source: InputStream, lines: list[tuple[int, str]]) -> list[list[TableHit]]:
    comments = "\n".join(line for _, line in lines if line.startswith("#"))
    has_domains, is_profile = " tlen " in comments, not re.search(r"Program: +(?:phmmer|jackhmmer)", comments)
    column_count, database = 22 if has_domains else 18, get_stem(Path(source.name).name)
    as_queries, as_targets = list[TableHit](), list[TableHit]()
    for number, line in (entry for entry in lines if not entry[1].startswith("#")):
        cells = line.split(None, column_count)
        try:
            target, target_accession, description = cells[0], cells[1], cells[column_count]
            query, query_accession = cells[2 + has_domains : 4 + has_domains]
            evalue, score = map(float, cells[6:8] if has_domains else cells[4:6])
            # The model is the target of hmmscan, and the query of hmmsearch.
            coverages = [(int(cells[16]) - int(cells[15]) + 1) / int(cells[i]) if has_domains else None for i in (2, 5)]
        except (IndexError, ValueError, ZeroDivisionError) as error:
            raise source.make_error(number, f"this is not a row of a protein search by HMMER. {_REMEDY}") from error
        sides = (
            (as_queries, query, target, target_accession, description),
            (as_targets, target, query, query_accession, "-"),
        )
        for (hits, gene_name, name, accession, text), coverage in zip(sides, coverages, strict=True):
            text = "" if text == "-" else text
            record = _describe_profile(name, accession, text) if is_profile else parse_title(f"{name} {text}")
            record = record._replace(database=record.database or database)
            hits.append(
                TableHit(
                    gene_name, Match(record, evalue, score, None, coverage if is_profile else None, None, is_profile)
                )
            )
    return [as_queries, as_targets]


def _describe_profile(name: str, accession: str, description: str) -> ProteinRecord:
    """A Pfam model shows only that a protein has a domain. Any other model's description is a likely product."""
    identifier, description = name if accession == "-" else accession, re.sub(r"^\S+: ", "", description)
    if not re.match(r"PF\d{5}", identifier):
        is_accession = re.search(r"\d{4}", name)
        product = f"putative {description}" if description else "" if is_accession else f"{name} family protein"
        return ProteinRecord(identifier, product, database="TIGRFAM" * identifier.startswith("TIGR"))
    title = name if not description or re.search(r"DUF\d|UPF\d", description) else description
    if re.search(r"family$", title):
        return ProteinRecord(identifier, f"{title} protein", database="Pfam")
    return ProteinRecord(identifier, f"{title.removesuffix(' domain')} domain-containing protein", database="Pfam")
