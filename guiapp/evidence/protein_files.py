"""Reads known proteins from protein FASTA, or from the CDS features of an annotated genome."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from string import ascii_letters

from guiapp.evidence.protein_titles import build_record, parse_title
from guiapp.evidence.proteins import ProteinRecord, ProteinSequences, ProteinSet
from guiapp.formats.detect import FileSample, is_fasta, is_hit_table, is_protein_fasta
from guiapp.formats.io.input_stream import InputStream, get_stem, open_input
from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.loading.load import build_genome
from guiapp.formats.registry import read_stream
from guiapp.genome.genome import Genome
from guiapp.genome.protein import translate_feature
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

MAX_RESIDUE_COUNT = 250_000_000  # Swiss-Prot has about 210 million.
MAX_PROTEIN_COUNT = 1_000_000
_MAX_PROTEIN_LENGTH = 100_000  # Twice the longest known.
_NOT_RESIDUES = bytes(set(range(256)) - set(f"{ascii_letters}*".encode()))
_PROTEIN_RECORD = re.compile(rb"LOCUS .* aa\b|ID   .* AA\.")
_RECODED_RESIDUE = re.compile(rb"[UOuo]")
_REMEDY = "Give a protein FASTA file, or a GenBank or EMBL file with CDS features."

type _Entry = tuple[ProteinRecord, bytes]


def read_protein_files(paths: Sequence[str | Path]) -> ProteinSet:
    """Return the proteins of all `paths`, in order. Raises InputError for a file that has none."""
    parts: list[ProteinSet] = []
    for path in paths:
        with open_input(Path(path).expanduser()) as source:
            parts.append(_collect_entries(source, _iter_entries(source), parts))
    return ProteinSet.concatenate(parts)


def _iter_entries(source: InputStream) -> Iterator[_Entry]:
    sample = FileSample(source.name, source.head)
    if not sample.lines:
        raise source.make_error(None, f"it is empty. {_REMEDY}")
    if is_protein_fasta(sample):
        return _iter_fasta_entries(source)
    if is_hit_table(sample):
        raise source.make_error(
            None, "it is a table of hits, not proteins. Give it to --hits or to Predict > Import Hits."
        )
    if is_fasta(sample):
        has_sequence = any(not line.startswith(b">") for line in sample.lines)
        raise source.make_error(
            None, f"it holds {'DNA, not' if has_sequence else 'titles, but no'} proteins. {_REMEDY}"
        )
    if _PROTEIN_RECORD.match(sample.text):
        raise source.make_error(None, "it is a GenPept or UniProt text file. Download these proteins as FASTA instead.")
    try:
        parsed = read_stream(source)
    except InputError as error:
        if re.match(rb"LOCUS|ID   ", sample.text):
            raise
        raise source.make_error(None, f"it is not a file of proteins. {_REMEDY}") from error
    return _iter_cds_entries(build_genome([(source.name, parsed)], allow_missing_sequence=True))


def _iter_fasta_entries(source: InputStream) -> Iterator[_Entry]:
    title, lines = None, list[bytes]()
    for _, line in source.iter_lines():
        if line.startswith(b">"):
            if title is not None:
                yield _build_fasta_entry(title, lines)
            title, lines = line[1:], []
        elif not line.startswith((b";", b"#")):
            lines.append(line)
    if title is not None:
        yield _build_fasta_entry(title, lines)


def _build_fasta_entry(title: bytes, lines: list[bytes]) -> _Entry:
    return parse_title(title.decode(errors="replace")), b"".join(lines).translate(None, _NOT_RESIDUES).rstrip(b"*")


def _iter_cds_entries(genome: Genome) -> Iterator[_Entry]:
    for annotation in genome.annotations:
        for cds in annotation.features.select_kind("CDS"):
            checkpoint()
            residues, sequence = cds.get("translation"), genome[cds.seqid]
            if not residues and has_bases(sequence):
                residues = translate_feature(cds, sequence)
            if not cds.is_pseudo:
                name = cds.get("protein_id") or cds.get("locus_tag") or f"{cds.seqid}_{cds.start + 1}"
                ec_text = " ".join(value for key, value in cds.qualifiers if key.lower() == "ec_number")
                record = build_record(name, cds.get("product"), cds.get("gene"), ec_text, cds.partial5 or cds.partial3)
                yield record, residues.encode().translate(None, _NOT_RESIDUES)


def _collect_entries(source: InputStream, entries: Iterable[_Entry], earlier: Sequence[ProteinSet]) -> ProteinSet:
    """Encode `entries` one at a time. The limits apply to them and the `earlier` sets together."""
    records, file_stem = list[ProteinRecord](), get_stem(Path(source.name).name)

    def iter_residues() -> Iterator[bytes]:
        residue_count = sum(part.sequences.residue_count for part in earlier)
        max_record_count = MAX_PROTEIN_COUNT - sum(map(len, earlier))
        for record, residues in entries:
            residue_count += len(residues)
            if len(residues) > _MAX_PROTEIN_LENGTH:
                raise source.make_error(None, f"{record.identifier} has {len(residues):,} residues: not a protein.")
            if residue_count > MAX_RESIDUE_COUNT or len(records) >= max_record_count:
                limits = f"{MAX_PROTEIN_COUNT:,} proteins or {MAX_RESIDUE_COUNT:,} residues"
                remedy = "Search it with DIAMOND and import the table, or give the proteins of a few relatives."
                raise source.make_error(None, f"the proteins exceed the limit of {limits}. {remedy}")
            if matches := list(_RECODED_RESIDUE.finditer(residues)):
                record = record._replace(recoded_residues=tuple((m.start(), m[0].decode().upper()) for m in matches))
            if residues:
                records.append(record if record.database else record._replace(database=file_stem))
                yield residues

    sequences = ProteinSequences.from_texts(iter_residues())
    if not records:
        raise source.make_error(None, f"it holds no proteins. {_REMEDY}")
    return ProteinSet(sequences, records)
