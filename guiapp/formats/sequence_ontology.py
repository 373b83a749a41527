"""Feature keys and qualifiers of the INSDC feature table, and their counterparts in GFF3."""

from functools import lru_cache

from guiapp.genome.feature import Feature, Qualifiers
from guiapp.genome.hierarchy import is_transcript

_SHARED_NAMES = "CDS centromere exon gap gene iDNA intron mRNA ncRNA operon oriT polyA_site propeptide"
_SHARED_NAMES += " repeat_region rRNA stem_loop STS telomere tmRNA tRNA N_region S_region V_region"
_SHARED_NAMES += " attenuator enhancer promoter terminator repeat_unit scRNA snRNA snoRNA"
# The Sequence Ontology term of each feature key. A term that two keys share maps back to the first.
_TERMS = {key: key for key in _SHARED_NAMES.split()} | {
    "misc_feature": "sequence_feature", "source": "region", "assembly_gap": "gap",
    "5'UTR": "five_prime_UTR", "3'UTR": "three_prime_UTR", "5'clip": "five_prime_clip",
    "3'clip": "three_prime_clip", "misc_RNA": "transcript", "prim_transcript": "primary_transcript",
    "precursor_RNA": "primary_transcript", "mat_peptide": "mature_protein_region",
    "sig_peptide": "signal_peptide", "transit_peptide": "transit_peptide", "rep_origin": "origin_of_replication",
    "mobile_element": "mobile_genetic_element", "variation": "sequence_alteration",
    "mutation": "sequence_alteration", "allele": "sequence_alteration", "misc_difference": "sequence_difference",
    "old_sequence": "sequence_difference", "conflict": "sequence_conflict", "unsure": "sequence_uncertainty",
    "misc_binding": "binding_site", "protein_bind": "protein_binding_site", "primer_bind": "primer_binding_site",
    "misc_recomb": "recombination_feature", "misc_structure": "sequence_secondary_structure", "D-loop": "D_loop",
    "regulatory": "regulatory_region", "misc_signal": "regulatory_region", "modified_base": "modified_DNA_base",
    "polyA_signal": "polyA_signal_sequence", "LTR": "long_terminal_repeat", "RBS": "ribosome_entry_site",
    "-10_signal": "minus_10_signal", "-35_signal": "minus_35_signal", "TATA_signal": "TATA_box",
    "CAAT_signal": "CAAT_signal", "GC_signal": "GC_rich_promoter_region", "satellite": "satellite_DNA",
    "C_region": "C_gene_segment", "D_segment": "D_gene_segment", "J_segment": "J_gene_segment",
    "V_segment": "V_gene_segment",
}  # fmt: skip
_FEATURE_KEYS = {term: key for key, term in reversed(_TERMS.items())}
_GTF_TERMS = {
    "5UTR": "five_prime_UTR", "five_prime_utr": "five_prime_UTR", "3UTR": "three_prime_UTR",
    "three_prime_utr": "three_prime_UTR", "Selenocysteine": "stop_codon_redefined_as_selenocysteine",
}  # fmt: skip

FLAG_QUALIFIERS = frozenset({
    "circular_RNA", "environmental_sample", "focus", "germline", "macronuclear", "partial", "proviral", "pseudo",
    "rearranged", "ribosomal_slippage", "trans_splicing", "transgenic", "virion",
})  # fmt: skip
_RESERVED_ATTRIBUTES = frozenset({
    "ID", "Name", "Alias", "Parent", "Target", "Gap", "Derives_from", "Note", "Dbxref", "Ontology_term", "Is_circular",
})  # fmt: skip
_ATTRIBUTES = {
    "note": "Note", "db_xref": "Dbxref", "EC_number": "ec_number", "PCR_primers": "pcr_primers",
    "PCR_conditions": "pcr_conditions",
}  # fmt: skip
_QUALIFIERS = {attribute: key for key, attribute in _ATTRIBUTES.items()}
_ESCAPE_PREFIX = "x_"  # GFF3 reserves the names that start with an upper-case letter.
_EMPTY_VALUE = '""'  # GFF3 has no empty value.


def list_feature_types() -> list[str]:
    """Return the INSDC feature keys and their Sequence Ontology terms."""
    return sorted({*_TERMS, *_TERMS.values(), "pseudogene"}, key=str.lower)


def get_term(kind: str) -> str:
    """Return the Sequence Ontology term for the type column of GFF3."""
    return _TERMS.get(kind) or _GTF_TERMS.get(kind, kind)


def to_gff_attributes(feature: Feature) -> list[tuple[str, str]]:
    attributes = [
        (_to_attribute(key), value if value.strip() else _EMPTY_VALUE) for key, value in feature.qualifiers if key
    ]
    term = _TERMS.get(feature.kind)
    if term and (_FEATURE_KEYS[term] != feature.kind or term == "region"):
        attributes.append(("gbkey", feature.kind))
    return attributes


@lru_cache(1024)
def _to_attribute(key: str) -> str:
    if key in _ATTRIBUTES:
        return _ATTRIBUTES[key]
    return _ESCAPE_PREFIX + key if key[0].isupper() and key not in _RESERVED_ATTRIBUTES else key


def to_insdc_entry(feature: Feature, length: int) -> tuple[str, Qualifiers]:
    """Undo `get_term` and `to_gff_attributes` on a sequence of `length` bases. A type without a key is unchanged."""
    kind, gbkey = _GTF_TERMS.get(feature.kind, feature.kind), feature.get("gbkey")
    dropped_keys = ("gbkey", "Is_circular", "", "partial" * (feature.partial5 or feature.partial3))
    qualifiers = [
        (_to_qualifier(key), "" if value == _EMPTY_VALUE else value)
        for key, value in feature.qualifiers
        if key not in dropped_keys and not (key in ("ID", "Parent") and _is_implied_link(key, value, kind))
    ]
    if _TERMS.get(gbkey) == kind:
        return gbkey, tuple(qualifiers)
    has_key = kind not in _TERMS and kind in _FEATURE_KEYS and (kind != "region" or feature.size == length)
    return _FEATURE_KEYS[kind] if has_key else kind, tuple(qualifiers)


@lru_cache(1024)
def _to_qualifier(attribute: str) -> str:
    unescaped = attribute.removeprefix(_ESCAPE_PREFIX)
    return _QUALIFIERS.get(attribute) or (unescaped if unescaped[:1].isupper() else attribute)


@lru_cache(1024)
def get_id_prefix(kind: str) -> str:
    term = _TERMS.get(kind, kind)
    return "rna-" if is_transcript(term) else f"{term.lower()}-"


def _is_implied_link(key: str, value: str, kind: str) -> bool:
    """Whether an `ID` or `Parent` has the style of NCBI and `NodeIdAllocator`, and so only repeats the locus tags."""
    if key == "ID":
        return value.startswith(get_id_prefix(kind))
    return value.startswith(("gene-", "rna-"))
