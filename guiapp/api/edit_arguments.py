"""Converts the arguments of `OpenProject`'s edits: 1-based positions, and qualifier values."""

from collections.abc import Callable, Sequence
from operator import index

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import GENE_KEYS
from guiapp.editing.gene import Gene
from guiapp.formats.sequence_ontology import FLAG_QUALIFIERS
from guiapp.genome.feature import Feature, Qualifiers
from guiapp.genome.hierarchy import is_gene

type QualifierValue = str | int | bool | Sequence[str] | None

_GENE_ROW_KEYS = *GENE_KEYS, "gene_synonym", "old_locus_tag", "Name", "pseudo", "pseudogene"
_PRODUCT_KEYS = (
    "product", "EC_number", "protein_id", "translation", "codon_start", "transl_table", "transl_except", "exception",
    "ribosomal_slippage", "anticodon", "ncRNA_class",
)  # fmt: skip


def bind_range(operation: Callable[[Gene, int, int], ChangeSet], start: int, end: int) -> Callable[[Gene], ChangeSet]:
    """Return `operation` for the 1-based, inclusive range `start` to `end`."""

    def apply_to_range(gene: Gene) -> ChangeSet:
        first, last = convert_position(gene, start), convert_position(gene, end)
        if last < first and not gene.sequence.circular:
            raise EditError(f"start ({start:,}) must not be greater than end ({end:,}), on either strand.")
        return operation(gene, first, last + 1 + gene.sequence.length * (last < first))

    return apply_to_range


def select_qualifier_row(gene: Gene, is_whole_gene: bool, key: str) -> Feature:
    """Return the row that `key` belongs on: the selected one or, instead of a gene row, its CDS or RNA."""
    is_product_key = key in _PRODUCT_KEYS or (is_whole_gene and key not in _GENE_ROW_KEYS and gene.transcript)
    is_redirected = is_gene(gene.selected.kind) and gene.transcripts and is_product_key
    return gene.require_transcript().main if is_redirected else gene.selected


def convert_position(gene: Gene, position: int) -> int:
    """Return the 0-based index of the 1-based `position`."""
    sequence = gene.sequence
    if not 1 <= index(position) <= sequence.length:
        raise EditError(f"Position {position:,} lies outside {sequence.name}, which has {sequence.length:,} bases.")
    return index(position) - 1


def build_qualifiers(key: str, value: QualifierValue) -> Qualifiers:
    if not key or key != "".join(key.split()):
        raise EditError(f"{key!r} is not a qualifier name. Use one without spaces, such as product or note.")
    if value is None or value is False:
        return ()
    if value is True or key in FLAG_QUALIFIERS:
        return ((key, "true"),)
    return tuple((key, str(item)) for item in (value if isinstance(value, list | tuple) else [value]))
