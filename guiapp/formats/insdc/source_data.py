"""Collects each sequence's organism, strain and other source qualifiers, wherever the inputs state them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from guiapp.formats.insdc.header import get_organism
from guiapp.formats.insdc.qualifiers import get_legal_qualifiers, normalise_name
from guiapp.formats.sequence_ontology import to_insdc_entry
from guiapp.genome.declarations import read_declaration
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece, Qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence

MODIFIER = re.compile(r"\[\s*([\w -]+?)\s*=\s*([^\]]*?)\s*\]")  # Of a FASTA title, such as [strain=K-12].
SEQUENCE_KINDS = "source", "region", "chromosome", "contig", "supercontig", "scaffold"

_MODIFIER_SYNONYMS = {"org": "organism", "plasmid_name": "plasmid", "nat_host": "host"}


def is_source_row(feature: Feature, sequence: Sequence) -> bool:
    """Whether `feature` describes its sequence, and not a part of it."""
    if "source" in (feature.kind, feature.get("gbkey")):
        return True
    return feature.kind in SEQUENCE_KINDS and feature.end - feature.start == sequence.length


def find_source_rows(genome: Genome, parts: Iterable[Features]) -> dict[str, Feature]:
    """Return the first source row of each sequence in `parts` or, failing that, in the genome's annotations."""
    rows: dict[str, Feature] = {}
    for part in chain(parts, (annotation.features for annotation in genome.annotations)):
        for row in part.select_kind(*SEQUENCE_KINDS):
            if row.seqid in genome.sequences and is_source_row(row, genome[row.seqid]):
                rows.setdefault(row.seqid, row)
    return rows


def build_source(sequence: Sequence, row: Feature | None) -> Feature:
    """Return a source feature. The qualifiers of `row` take precedence over the title and the header."""
    kind, qualifiers = read_declaration(sequence).kind, list[tuple[str, str]]()
    inferred = (
        ("organism", get_organism(sequence.header)),
        ("organelle", kind if kind in ("mitochondrion", "plastid") else ""),
    )
    row_qualifiers = to_insdc_entry(row, sequence.length)[1] if row else ()
    for pairs in (row_qualifiers, _read_modifiers(sequence.description), inferred):
        names = {name for name, _ in qualifiers}
        qualifiers += [(name, value) for name, value in pairs if value and name not in names]
    qualifiers.sort(key=lambda pair: pair[0] != "organism")
    if row:
        return replace(row, kind="source", qualifiers=tuple(qualifiers))
    pieces = (Piece(0, sequence.length, 1),)
    return Feature(sequence.name, "source", pieces, qualifiers=tuple(qualifiers), source=FRAMESCOPE_SOURCE)


def to_source_qualifier(modifier: str) -> str:
    """Return the source qualifier that a modifier of a FASTA title stands for, or "" if there is none."""
    name = normalise_name(modifier.replace("-", "_"))
    name = _MODIFIER_SYNONYMS.get(name.lower(), name)
    return name if name in get_legal_qualifiers("source") else ""


def _read_modifiers(title: str) -> Qualifiers:
    return tuple((name, value) for key, value in MODIFIER.findall(title) if (name := to_source_qualifier(key)))
