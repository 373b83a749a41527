"""Writes the two files of a submission to NCBI: the five-column feature table, and FASTA with source modifiers."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from guiapp.formats.fasta.fasta_writer import iter_sequence_lines
from guiapp.formats.insdc.location import LOCATION_KEY, format_location, is_site, list_marked_pieces
from guiapp.formats.io.text import format_quantity, to_ascii, to_single_line, to_single_token
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.declarations import MITOCHONDRIAL_CODES, is_nuclear
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence
lazy from guiapp.formats.insdc.anticodon_exceptions import add_anticodon_exceptions
lazy from guiapp.formats.insdc.legal_qualifiers import to_qualifier_name
lazy from guiapp.formats.insdc.ncbi_rules import apply_ncbi_rules
lazy from guiapp.formats.insdc.qualifiers import find_qualifier_error, is_flag
lazy from guiapp.formats.insdc.records import iter_records
lazy from guiapp.formats.insdc.source_data import MODIFIER, build_source, find_source_rows, to_source_qualifier
lazy from guiapp.formats.insdc.submission_limits import choose_submitted_code, restate_entries

_MIN_SEQUENCE_BASES = 200
_MAX_NAME_LENGTH = 50
_EMPTY_VALUE = '""'
_GENERATED_MODIFIERS = frozenset({"topology", "gcode", "mgcode", "pgcode", "transl_table"})
_BRACKETS = str.maketrans("[]", "()")  # A square bracket would end the modifier.
_MODIFIER_NAMES = {"plasmid": "plasmid-name", "geo_loc_name": "country", "organelle": "location"}
# NCBI derives these from the organism, or has no modifier for them.
_UNSUBMITTED_QUALIFIERS = frozenset({"db_xref", "mol_type", "submitter_seqid", "type_material"})


def write_feature_table(request: WriteRequest) -> Iterator[str]:
    for sequence, entries in iter_records(request, "submission"):
        entries = [entry for entry in entries if entry.kind != "source"]  # The FASTA title states the source.
        entries = restate_entries(apply_ncbi_rules(entries, sequence), sequence)
        if entries := add_anticodon_exceptions(entries, sequence):
            yield f">Feature {to_single_token(sequence.name)}\n"
            yield from (_format_entry(entry, sequence) for entry in entries)


def write_submission_fasta(request: WriteRequest) -> Iterator[str]:
    genome, code_counts = request.genome, defaultdict[str, Counter[int]](Counter)
    for cds in (cds for part in request.parts for cds in part.select_kind("CDS")):
        code_counts[cds.seqid][get_feature_code(cds, genome[cds.seqid]).number] += 1
    codes = {seqid: choose_submitted_code(counts) for seqid, counts in code_counts.items()}
    default_code = next((code for code, _ in Counter(codes.values()).most_common(1)), DEFAULT_CODE)
    source_rows = find_source_rows(genome, request.parts)
    for name, sequence in genome.sequences.items():
        source = build_source(sequence, source_rows.get(name))
        modifiers = _list_modifiers(sequence, source, codes.get(name) or sequence.reading_code or default_code)
        yield (
            " ".join([f">{to_single_token(name)}", *(to_ascii(f"[{key}={value}]") for key, value in modifiers)]) + "\n"
        )
        yield from iter_sequence_lines(sequence)


def list_sequence_issues(genome: Genome) -> list[str]:
    """Return a message for each of NCBI's rules that the sequences break. The writers cannot repair these."""
    names_by_issue = defaultdict[str, list[str]](list)
    for name, sequence in genome.sequences.items():
        if sequence.length < _MIN_SEQUENCE_BASES:
            names_by_issue[f"fewer than {_MIN_SEQUENCE_BASES} bases"].append(name)
        if len(name) > _MAX_NAME_LENGTH:
            names_by_issue[f"a name of more than {_MAX_NAME_LENGTH} characters"].append(name)
        if b"N" in (sequence.get_bases(0, 1) + sequence.get_bases(sequence.length - 1, sequence.length)).upper():
            names_by_issue["N at an end"].append(name)
    return [
        f"NCBI rejects a sequence with {issue}: {format_quantity(len(names), 'sequence')}, such as {names[0]}."
        for issue, names in names_by_issue.items()
    ]


def _list_modifiers(sequence: Sequence, source: Feature, code: int) -> list[tuple[str, str]]:
    """Return the modifiers of a title. Those of the original title are kept unless they are restated."""
    modifiers = []
    for name, value in ((to_qualifier_name(name), value) for name, value in source.qualifiers):
        if name not in _UNSUBMITTED_QUALIFIERS and not find_qualifier_error("source", name, value):
            value = value.rpartition(":")[2] if name == "organelle" else to_single_line(value).translate(_BRACKETS)
            modifiers.append((_MODIFIER_NAMES.get(name, name.replace("_", "-")), value))
    modifiers += [("molecule", "rna")] if "RNA" in source.get("mol_type") else []
    modifiers += [("moltype", "mRNA")] if source.get("mol_type") == "mRNA" else []
    location = dict(modifiers).get("location") or "mitochondrion" * (code in MITOCHONDRIAL_CODES)
    modifiers += [("location", location)] if location and not source.get("organelle") else []
    modifiers += [("topology", "circular" if sequence.circular else "linear"), ("gcode", str(code))]
    modifiers += [("mgcode", str(code))] if location in ("mitochondrion", "kinetoplast") else []
    # Without a lookup in the taxonomy, NCBI's checker applies the rules for bacteria unless it is told otherwise.
    modifiers += [("lineage", "Eukaryota")] if is_nuclear(sequence, code) and not location else []
    restated = _GENERATED_MODIFIERS | dict(modifiers).keys()
    originals = MODIFIER.findall(to_single_line(sequence.description))
    return modifiers + [
        pair for pair in originals if pair[0].lower() not in restated and not to_source_qualifier(pair[0])
    ]


def _format_entry(entry: Feature, sequence: Sequence) -> str:
    location = format_location(entry, sequence.circular_length) if entry.get(LOCATION_KEY) else ""
    lines, is_between_bases = [], location and is_site(entry)
    for (start, end, strand), partial5, partial3 in list_marked_pieces(entry, sequence.circular_length):
        first, last = (end, start + 1) if strand < 0 else (start + 1, end)
        span = f"{'<' * partial5}{first}\t{'>' * partial3}{last}"
        lines.append(f"{first}^\t{first % sequence.length + 1}" if is_between_bases else span)
    lines[0] += f"\t{entry.kind}"
    lines += ["\t\t\torder"] if "order(" in location else []
    lines += [f"\t\t\tnote\tthe whole location is {location}"] if ":" in location else []
    for name, value in entry.qualifiers:
        if name != LOCATION_KEY:
            lines.append(f"\t\t\t{name}" if is_flag(name) else f"\t\t\t{name}\t{to_single_line(value) or _EMPTY_VALUE}")
    return to_ascii("\n".join(lines)) + "\n"
