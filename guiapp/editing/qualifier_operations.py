"""Operations that change qualifiers, and keep the other rows of the gene in agreement."""

from dataclasses import replace

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import GENE_KEYS, LINK_KEYS, build_changes, with_qualifier, without_qualifiers
from guiapp.editing.gene import Gene
from guiapp.formats.sequence_ontology import FLAG_QUALIFIERS
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature, Qualifiers
from guiapp.genome.genetic_code import CODE_NUMBERS

_PSEUDO_KEYS = "pseudo", "pseudogene"


def set_qualifier(gene: Gene, key: str, value: str | None) -> ChangeSet:
    """Set the only value of `key` on the selected row. None removes it, and a flag such as `pseudo` needs no text."""
    return set_qualifiers(gene, with_qualifier(gene.selected, key, value).qualifiers)


def set_qualifiers(gene: Gene, qualifiers: Qualifiers) -> ChangeSet:
    """Give the selected row these qualifiers. A name, locus tag or pseudogene mark goes to the whole gene."""
    old = gene.selected
    new = replace(old, qualifiers=tuple((k, "true" if k in FLAG_QUALIFIERS else v) for k, v in qualifiers))
    changed_keys = {key for key, _ in set(old.qualifiers) ^ set(new.qualifiers)}
    if link_keys := changed_keys.intersection(LINK_KEYS):
        raise EditError(f"{min(link_keys)} links the rows of a gene, and cannot be edited.")
    if old.kind == "CDS":
        new = _apply_coding_qualifiers(new, changed_keys)
    changed = gene.map_rows(lambda row: new if row.id == old.id else row)
    if gene.row or gene.transcripts:
        for key in changed_keys.intersection(GENE_KEYS):
            changed = _rename_gene(changed, key, gene.get_qualifier(key), new.get(key) or None)
        if changed_keys.intersection(_PSEUDO_KEYS):
            changed = _spread_pseudo_marks(changed, new)
    return build_changes([gene], [changed])


def toggle_pseudogene(gene: Gene) -> ChangeSet:
    """Mark the selected gene or transcript as a pseudogene, or remove that mark."""
    if not (gene.row or gene.transcripts):
        raise EditError(f"A {gene.selected.kind} cannot be a pseudogene.")
    if gene.selected.is_pseudo:
        return set_qualifiers(gene, without_qualifiers(gene.selected, *_PSEUDO_KEYS).qualifiers)
    return set_qualifier(gene, "pseudo", "true")


def _apply_coding_qualifiers(cds: Feature, changed_keys: set[str]) -> Feature:
    if "transl_table" in changed_keys and (code := cds.get("transl_table")) and code not in map(str, CODE_NUMBERS):
        raise EditError(f"transl_table must be the number of an NCBI genetic code, such as 1, 4 or 11, not {code!r}.")
    if "translation" in changed_keys and cds.get("translation") and not cds.get("exception"):
        raise EditError("The translation follows from the bases. Use transl_except, or add an exception first.")
    if "codon_start" not in changed_keys:
        return cds
    if (text := cds.get("codon_start", "1")) not in ("1", "2", "3"):
        raise EditError(f"codon_start must be 1, 2 or 3, not {text!r}.")
    return replace(cds, phase=int(text) - 1)


def _rename_gene(gene: Gene, key: str, old: str, new: str | None) -> Gene:
    """Rows of exons and the like change only if they have `key`. A `Name` that repeated the old value follows."""
    old_tag = gene.get_qualifier("locus_tag")

    def rename_row(row: Feature) -> Feature:
        if row.kind in TRANSCRIPT_PARTS and not row.get(key) and row.get("Parent"):
            return row
        is_default_name = key == "gene" and not old and gene.row and row.id == gene.row.id
        for name_key in ("Name", "gene_name"):
            if (name := row.get(name_key)) and name == (old_tag if is_default_name else old):
                row = with_qualifier(row, name_key, new)
        return with_qualifier(row, key, new)

    return gene.map_rows(rename_row)


def _spread_pseudo_marks(gene: Gene, marked: Feature) -> Gene:
    """Copy the marks to the other rows of the transcript, and to the gene row unless another isoform is intact."""
    transcripts = [transcript] if (transcript := gene.transcript) else gene.transcripts
    ids = {row.id for transcript in transcripts for row in (transcript.row, transcript.cds) if row}
    is_whole_gene = all(t.main.id in ids or t.main.is_pseudo for t in gene.transcripts)
    if gene.row and (is_whole_gene or not marked.is_pseudo):
        ids.add(gene.row.id)

    def mark_row(row: Feature) -> Feature:
        for key in _PSEUDO_KEYS if row.id in ids else ():
            row = with_qualifier(row, key, marked.get(key) or None)
        return row

    return gene.map_rows(mark_row)
