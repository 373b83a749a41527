"""Makes one feature acceptable to INSDC: only the qualifiers that its key allows, and all that it requires."""

import re
from dataclasses import replace
from functools import lru_cache

from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.insdc.qualifiers import (
    MANDATORY_QUALIFIERS,
    find_export_error,
    get_legal_qualifiers,
    is_flag,
    is_single_valued,
    normalise_name,
    normalise_value,
)
from guiapp.formats.insdc.rna_names import with_standard_product
from guiapp.genome.feature import Feature

_SYNONYMS = {
    "gene_name": "gene", "gene_symbol": "gene", "synonym": "gene_synonym", "description": "note", "comment": "note",
    "ec": "EC_number", "dbxref": "db_xref", "ontology_term": "db_xref", "country": "geo_loc_name",
    "substrain": "sub_strain",
}  # fmt: skip
# The location and the order of the features already state these.
_STRUCTURAL_NAMES = frozenset({"Parent", "parent_id", "Derives_from", "partial", "start_range", "end_range"})
_IDENTIFIER_NAMES = frozenset({"ID", "Name", "gene_id", "transcript_id"})
_EXCEPTION_FLAGS = {"ribosomal slippage": "ribosomal_slippage", "trans-splicing": "trans_splicing"}
_FALSE_VALUES = "false", "no", "0"
_ENZYME_NUMBER = re.compile(r"(?:EC[: ]?)?(\d(?:\.[-n\d]+){0,3})")  # Programs omit the levels that are unknown.
_LINKED_GAP_TYPES = "within scaffold", "repeat within scaffold", "contamination"  # These need `linkage_evidence`.
_DEFAULT_VALUES = {
    "gap_type": "unknown",
    "mod_base": "OTHER",
    "mol_type": "genomic DNA",
    "ncRNA_class": "other",
    "organism": "unidentified",  # A taxon of NCBI's taxonomy.
    "regulatory_class": "other",
}


def make_legal(feature: Feature, extra_names: frozenset[str] = frozenset()) -> Feature:
    """Rename or move to a note each illegal qualifier. `feature.kind` is a current feature key.

    A feature becomes a misc_feature if it lacks a mandatory qualifier for which no default exists.
    """
    key, legal_names = feature.kind, get_legal_qualifiers(feature.kind)
    names: set[str] = set()
    kept: list[tuple[str, str]] = []
    moved: list[tuple[str, str]] = []
    for original_name, text in with_standard_product(feature).qualifiers:
        is_enzyme = key == "CDS" and text[:3] == "EC:" and to_qualifier_name(original_name) == "db_xref"
        pair, is_valid = _convert_qualifier("EC_number" if is_enzyme else original_name, text)
        if not pair:
            continue
        if (name := pair[0]) in names:
            if pair in kept:
                continue
            is_valid = is_valid and not is_single_valued(name)
        if (is_valid and (name in legal_names or name == LOCATION_KEY)) or name in extra_names:
            kept.append(pair)
            names.add(name)
        else:
            moved.append((original_name, text))
    for name in MANDATORY_QUALIFIERS.get(key, ()):
        if name in names:
            continue
        if not (value := _get_default_value(feature, name)):
            qualifiers = ("note", key), *feature.qualifiers
            return make_legal(replace(feature, kind="misc_feature", qualifiers=qualifiers), extra_names)
        kept.append((name, value))
    if key == "assembly_gap":  # It allows no note.
        if "linkage_evidence" not in names and dict(kept)["gap_type"] in _LINKED_GAP_TYPES:
            kept.append(("linkage_evidence", "unspecified"))
    elif moved and (note := _format_note(moved, {value for _, value in kept})):
        kept.append(("note", note))
    elif "note" not in names and _needs_note(key, kept):
        kept.append(("note", key))
    qualifiers = tuple(kept)
    return feature if qualifiers == feature.qualifiers else feature.with_qualifiers(qualifiers)


@lru_cache(1024)
def to_qualifier_name(attribute: str) -> str:
    """Return INSDC's spelling of `attribute`, if it has one."""
    return _SYNONYMS.get(attribute.lower()) or normalise_name(attribute)


@lru_cache(1024)  # A gene, its mRNA and its CDS share most values.
def _convert_qualifier(name: str, text: str) -> tuple[tuple[str, str] | None, bool]:
    """Return the qualifier in INSDC's spelling, or None if it states nothing, and whether its value is valid."""
    name = to_qualifier_name(name)
    if name == "exception":
        name = _EXCEPTION_FLAGS.get(text, name)
    elif name == "EC_number" and (match := _ENZYME_NUMBER.fullmatch(text)):
        text = match[1] + ".-" * (3 - match[1].count("."))
    has_value = not is_flag(name)
    if name in _STRUCTURAL_NAMES or (not has_value and text.lower() in _FALSE_VALUES):
        return None, False
    value = normalise_value(name, text) if has_value else "true"
    return (name, value), name == LOCATION_KEY or not find_export_error(name, value)


def _needs_note(key: str, qualifiers: list[tuple[str, str]]) -> bool:
    """Whether the key and the qualifiers leave open what the feature is."""
    if key in ("ncRNA", "regulatory"):
        return (f"{key}_class", "other") in qualifiers
    return key == "misc_feature" or (key == "repeat_region" and not qualifiers)


def _get_default_value(feature: Feature, name: str) -> str:
    match name:
        case "estimated_length":
            return str(feature.size)
        case "mobile_element_type":
            return f"other:{feature.label or 'unspecified'}"
        case "operon":
            return feature.label
    return _DEFAULT_VALUES.get(name, "")


def _format_note(pairs: list[tuple[str, str]], written_values: set[str]) -> str:
    """Join `pairs` as text, without the identifiers that repeat another value."""
    texts = []
    for name, value in pairs:
        if name in _IDENTIFIER_NAMES:
            value = value.removeprefix("gene:").removeprefix("transcript:")
            if value in written_values:
                continue
            written_values.add(value)
        texts.append(name if value == "true" else f"{name}={value}")
    return "; ".join(dict.fromkeys(texts))
