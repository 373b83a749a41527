"""Writes FASTA: whole sequences, or the bases or proteins of features."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product, tee

from guiapp.formats.insdc.location import format_location
from guiapp.formats.io.text import to_single_line, to_single_token
from guiapp.formats.write_request import WriteRequest
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.isoform_names import get_isoform_suffix
from guiapp.genome.protein import get_feature_code, translate_features
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

_LINE_WIDTH = 60
_CHUNK_BASES = _LINE_WIDTH << 15
_NAME_KEYS = ("locus_tag", "protein_id", "transcript_id", "ID", "gene")
_HEADER_KEYS = ("gene", "Name", "product")


def write_sequences(request: WriteRequest) -> Iterator[str]:
    for sequence in request.genome.sequences.values():
        yield _format_title(sequence)
        yield from iter_sequence_lines(sequence)


def write_masked_sequences(request: WriteRequest) -> Iterator[str]:
    """Write every sequence with the bases of the features in lower case, and all others in upper case."""
    ranges = defaultdict[str, list[tuple[int, int]]](list)
    for feature in request:
        ranges[feature.seqid] += [(piece.start, piece.end) for piece in feature.pieces]
    for sequence in request.genome.sequences.values():
        bases = bytearray(sequence.get_bases().upper())
        for (start, end), offset in product(ranges[sequence.name], sequence.wrap_offsets):
            span = slice(max(start + offset, 0), max(end + offset, 0))
            bases[span] = bases[span].lower()
        yield _format_title(sequence)
        yield from iter_sequence_lines(replace(sequence, source=bytes(bases)))


def _format_title(sequence: Sequence) -> str:
    title = to_single_line(f"{sequence.name} {sequence.description}").strip()
    needs_topology = sequence.circular and "topology=circular" not in sequence.description
    code = sequence.genetic_code if sequence.genetic_code != DEFAULT_CODE and "gcode=" not in title else None
    return f">{title}{' [topology=circular]' * needs_topology}{f' [gcode={code}]' if code else ''}\n"


def iter_sequence_lines(sequence: Sequence) -> Iterator[str]:
    for start in range(0, sequence.length, _CHUNK_BASES):
        checkpoint()
        yield _wrap_lines(sequence.get_bases(start, min(start + _CHUNK_BASES, sequence.length)).decode())


def write_bases(request: WriteRequest, kind: str = "") -> Iterator[str]:
    """Write the features of `kind`, or all."""
    for header, feature in _iter_headers(request, kind):
        yield f"{header}\n{_wrap_lines(feature.get_bases(request.genome[feature.seqid]).decode())}"


def write_coding_bases(request: WriteRequest) -> Iterator[str]:
    """Write the CDS features, or all features if there is no CDS."""
    return write_bases(request, "CDS" if request.has_cds() else "")


def write_proteins(request: WriteRequest) -> Iterator[str]:
    entries, sources = tee(_iter_headers(request, request.get_translated_kind() or "CDS"))
    proteins = translate_features((feature for _, feature in sources), request.genome.sequences)
    for (header, feature), residues in zip(entries, proteins, strict=True):
        code = get_feature_code(feature, request.genome[feature.seqid]).number
        yield f"{header} [transl_table={code}]\n{_wrap_lines(residues)}"


def _wrap_lines(text: str) -> str:
    return "\n".join([text[start : start + _LINE_WIDTH] for start in range(0, len(text), _LINE_WIDTH)]) + "\n"


def iter_named_features(request: WriteRequest, kind: str = "") -> Iterator[tuple[str, Feature]]:
    """Yield each feature of `kind`, or all, with a unique name."""
    name_counts: dict[str, int] = {}
    for feature in request.iter_features(kind):
        identifier = next(filter(None, map(feature.get, _NAME_KEYS)), "") + get_isoform_suffix(feature)
        name = stem = to_single_token(identifier) or f"{feature.seqid}:{feature.start + 1}-{feature.end}"
        while name in name_counts:
            name_counts[stem] += 1
            name = f"{stem}_{name_counts[stem]}"
        name_counts[name] = 1
        yield name, feature


def _iter_headers(request: WriteRequest, kind: str = "") -> Iterator[tuple[str, Feature]]:
    for name, feature in iter_named_features(request, kind):
        fields = [f"[{key}={value}]" for key in _HEADER_KEYS if (value := feature.get(key))]
        fields += ["[pseudo=true]"] * feature.is_pseudo
        location = format_location(feature, request.genome[feature.seqid].circular_length)
        header = " ".join([f">{name}", *fields, f"[location={feature.seqid}:{location}]"])
        yield to_single_line(header), feature
