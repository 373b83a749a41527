"""Chooses the current INSDC feature key for any feature type, with the qualifiers that preserve the type."""

from functools import lru_cache

from guiapp.formats.insdc.qualifiers import CURRENT_FEATURE_KEYS, get_vocabulary
from guiapp.formats.sequence_ontology import get_term
from guiapp.genome.feature import Qualifiers
from guiapp.genome.hierarchy import is_gene, is_transcript

# The qualifier that states the class of a generic key. Each term of its vocabulary is also a feature type.
_CLASS_QUALIFIERS = {"regulatory": "regulatory_class", "ncRNA": "ncRNA_class"}
# Other types of a generic key: its class qualifier, and the types of each class.
_TYPES_BY_CLASS = {
    ("regulatory", "regulatory_class"): {
        "ribosome_binding_site": "ribosome_entry_site Shine_Dalgarno_sequence",
        "GC_signal": "GC_rich_promoter_region",
        "terminator": "rho_independent_bacterial_terminator rho_dependent_bacterial_terminator",
    },
    ("ncRNA", "ncRNA_class"): {"lncRNA": "lnc_RNA lincRNA", "other": "sRNA small_regulatory_ncRNA"},
    ("repeat_region", "rpt_type"): {
        "long_terminal_repeat": "long_terminal_repeat",
        "tandem": "tandem_repeat satellite_DNA microsatellite minisatellite",
        "direct": "direct_repeat CRISPR",
        "inverted": "inverted_repeat terminal_inverted_repeat",
        "dispersed": "dispersed_repeat",
        "other": "repeat_unit",
    },
    ("mobile_element", "mobile_element_type"): {
        "transposon": "transposable_element DNA_transposon terminal_inverted_repeat_element helitron",
        "retrotransposon": "retrotransposon LTR_retrotransposon",
        "non-LTR retrotransposon": "non_LTR_retrotransposon",
        "insertion sequence": "insertion_sequence",
        "integron": "integron",
        "LINE": "LINE_element",
        "SINE": "SINE_element",
        "MITE": "MITE",
    },
}
_CLASSES = {
    term.lower(): (key, (name, term)) for key, name in _CLASS_QUALIFIERS.items() for term in get_vocabulary(name)[:-1]
} | {
    term.lower(): (key, (name, value))
    for (key, name), types in _TYPES_BY_CLASS.items()
    for value, terms in types.items()
    for term in terms.split()
}
_REPLACED_KEYS = {"misc_signal": "regulatory", "mutation": "variation", "allele": "variation"}
_PSEUDO_PREFIX = "pseudogenic_"


@lru_cache(1024)
def choose_feature_key(kind: str) -> tuple[str, Qualifiers]:
    """Return the key for `kind`, which is a current or retired feature key, or a type of GFF3."""
    if kind in CURRENT_FEATURE_KEYS or kind in _REPLACED_KEYS:
        return _REPLACED_KEYS.get(kind, kind), ()
    if kind == "pseudogene" or kind.startswith(_PSEUDO_PREFIX):
        key = choose_feature_key(kind.removeprefix(_PSEUDO_PREFIX).removeprefix("pseudo"))[0]
        return key, (("pseudo", "true"),)
    if entry := _CLASSES.get(get_term(kind).lower()):
        key, pair = entry
        return key, (pair,) if pair[1] != "other" else (pair, ("note", kind))
    return "gene" if is_gene(kind) else "misc_RNA" if is_transcript(kind) else "misc_feature", (("note", kind),)
