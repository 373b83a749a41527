"""Converts genomes and features to and from Biopython's Seq and SeqRecord objects."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

lazy from Bio.Seq import MutableSeq, Seq
lazy from Bio.SeqFeature import AfterPosition, BeforePosition, CompoundLocation, SeqFeature, SimpleLocation
lazy from Bio.SeqRecord import SeqRecord

from guiapp.formats.insdc.header import get_organism
from guiapp.formats.insdc.location import parse_phase, split_at_origin
from guiapp.formats.io.iupac import InvalidDnaError, normalize_bases
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.sequence_ontology import FLAG_QUALIFIERS
from guiapp.genome.feature import Feature, Piece, mark_outer_ends
from guiapp.genome.features import Features
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError

_HEADER_KEY, _CODE_KEY = "genbank_header", "genetic_code"  # In `SeqRecord.annotations`.


class _FieldValue(str):
    """A qualifier value that stands for a field which SeqFeature lacks. Loading restores the field from it."""

    __slots__ = ()


def is_record(source: object) -> bool:
    return isinstance(source, Seq | MutableSeq | SeqRecord)


def read_records(sources: Iterable[Any]) -> tuple[str, ParsedFile]:
    """Return a name and the content of Seq and SeqRecord objects, as if they were the records of one file."""
    parsed, features, names = ParsedFile("Biopython record"), list[Feature](), list[str]()
    for number, source in enumerate(sources, 1):
        record = source if isinstance(source, SeqRecord) else SeqRecord(source)
        default_name = f"sequence_{number}" if number > 1 else "sequence"
        names.append(name := record.id if record.id and record.id != "<unknown id>" else default_name)
        _add_sequence(parsed, name, record)
        features += filter(None, (_read_feature(name, item) for item in record.features))
    parsed.features = Features.from_features(features) or None
    return names[0] if len(names) == 1 else "records", parsed


def _add_sequence(parsed: ParsedFile, name: str, record: Any) -> None:
    is_circular, header = record.annotations.get("topology") == "circular", record.annotations.get(_HEADER_KEY, "")
    if code := record.annotations.get(_CODE_KEY):
        parsed.genetic_codes[name] = code
    if record.seq is None or not record.seq.defined:  # Another source may have the bases.
        parsed.lengths |= {name: len(record.seq)} if record.seq is not None else {}
        parsed.circular |= {name} if is_circular else set()
        return
    try:
        bases = normalize_bases(bytes(record.seq))
    except InvalidDnaError as error:
        raise InputError(f"{name}: {error}") from None
    description = record.description.removeprefix("<unknown description>").removeprefix(name).strip()
    parsed.sequences.append(Sequence(name, bases, is_circular, description=description, header=header))


def _read_feature(seqid: str, item: Any) -> Feature | None:
    """Convert a SeqFeature without the parts that refer to other records. Return None if no part remains."""
    parts = [part for part in item.location.parts if not part.ref] if item.location is not None else []
    if not parts:
        return None
    qualifiers, fields = list[tuple[str, str]](), dict[str, str]()
    for key, values in item.qualifiers.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, _FieldValue):
                fields[key] = str(value)
            else:
                qualifiers.append((key, "true" if value in ("", None) else str(value)))
    first, last = parts[0], parts[-1]
    starts_remotely, ends_remotely = (bool(item.location.parts[index].ref) for index in (0, -1))
    remote_offset = sum(map(len, takewhile(lambda part: part.ref, item.location.parts))) if item.type == "CDS" else 0
    return Feature(
        seqid=seqid,
        kind=item.type,
        pieces=tuple(Piece(int(part.start), int(part.end), part.strand or 0) for part in parts),
        phase=parse_phase((dict(qualifiers) | fields).get("codon_start", ""), remote_offset),
        partial5=starts_remotely or _is_fuzzy(first.end if first.strand == -1 else first.start),
        partial3=ends_remotely or _is_fuzzy(last.start if last.strand == -1 else last.end),
        score=float(fields["score"]) if "score" in fields else None,
        qualifiers=tuple(qualifiers),
        source=fields.get("source", ""),
    )


def _is_fuzzy(position: object) -> bool:
    return type(position) in (BeforePosition, AfterPosition)


def build_record(sequence: Sequence) -> SeqRecord:
    """Return a record that Biopython can write as GenBank or EMBL."""
    annotations: dict[str, Any] = {"molecule_type": "DNA", "topology": "circular" if sequence.circular else "linear"}
    optional = {"organism": get_organism(sequence.header), _CODE_KEY: sequence.genetic_code}
    annotations |= {key: value for key, value in (optional | {_HEADER_KEY: sequence.header}).items() if value}
    return SeqRecord(
        Seq(sequence.get_bases()) if has_bases(sequence) else Seq(None, sequence.length),
        id=sequence.name,
        name=sequence.name,
        description=sequence.description,
        annotations=annotations,
    )


def build_feature(feature: Feature, sequence: Sequence) -> SeqFeature:
    """Return a SeqFeature that Biopython can extract and translate. It is split at the origin."""
    qualifiers: dict[str, list[str]] = {key: [] for key, _ in feature.qualifiers}
    for key, value in _iter_field_values(feature, sequence):
        qualifiers[key] = [_FieldValue(value)]  # Biopython reads the first value.
    for key, value in feature.qualifiers:
        qualifiers[key].append("" if value == "true" and key in FLAG_QUALIFIERS else value)
    return SeqFeature(_build_location(feature, sequence), feature.kind, qualifiers=qualifiers)


def _iter_field_values(feature: Feature, sequence: Sequence) -> Iterator[tuple[str, str]]:
    if feature.phase != parse_phase(feature.get("codon_start"), 0):
        yield "codon_start", str(feature.phase + 1)
    if feature.kind == "CDS" and not feature.get("transl_table"):
        yield "transl_table", str(get_feature_code(feature, sequence).number)
    if feature.score is not None:
        yield "score", repr(feature.score)
    if feature.source:
        yield "source", feature.source


def _build_location(feature: Feature, sequence: Sequence) -> SimpleLocation | CompoundLocation:
    pieces, parts = split_at_origin(feature.pieces, sequence.circular_length), []
    for (start, end, strand), *partials in mark_outer_ends(pieces, feature.partial5, feature.partial3):
        is_left_open, is_right_open = partials[:: strand or 1]
        bounds = BeforePosition(start) if is_left_open else start, AfterPosition(end) if is_right_open else end
        parts.append(SimpleLocation(*bounds, strand or None))
    return CompoundLocation(parts) if len(parts) > 1 else parts[0]
