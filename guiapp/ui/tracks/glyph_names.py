"""Chooses the text of glyph labels."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.genome.feature import get_label, unpack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.isoform_names import EVENT_KEY, READ_COUNT_KEY, parse_provisional_name
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.ui.tracks.feature_filter import GENE_KINDS, get_linked_parent_rows

_MAX_LABEL_LENGTH = 120
_ISOFORM_KEYS = "transcript_name", "Name", "transcript_id", "protein_id", "ID"
_FALLBACK_KEYS = "standard_name", "rpt_family", "mobile_element_type", "regulatory_class"
# These repeat their gene's name, which would label a domain or a site as a second copy of the gene.
_GENE_PART_KINDS = frozenset({
    "misc_feature", "misc_binding", "mat_peptide", "sig_peptide", "transit_peptide", "propeptide", "variation",
    "protein_bind", "regulatory", "stem_loop", "sequence_feature", "sequence_alteration", "signal_peptide",
    "mature_protein_region_of_CDS", "signal_peptide_region_of_CDS",
})  # fmt: skip
_GENE_NAME_KEYS = "gene", "locus_tag"
_PART_NAME_KEYS = "product", "standard_name", "bound_moiety", "regulatory_class", "note", "Note"


class GlyphTexts(NamedTuple):
    labels: list[str]
    name_lengths: Ints  # 0 where the label is only the feature's type or description.
    isoform_ids: dict[int, str]


def format_labels(
    source: FeatureSource,
    features: Features,
    rows: Ints,
    outline: Ints,
    is_labelled: BoolArray,
    has_isoforms: BoolArray,
    is_edited: BoolArray,
) -> GlyphTexts:
    """Label the glyphs `is_labelled`. By default, a predicted gene's label ends with its confidence."""
    qualifier, is_gene_finder = source.track.display.label_qualifier or "", isinstance(source.analysis, GeneAnalysis)
    names, texts = GlyphNames(features, qualifier), GlyphTexts([""] * len(rows), np.zeros(len(rows), np.int64), {})
    for glyph in np.flatnonzero(is_labelled).tolist():
        row, outline_row = int(rows[glyph]), int(outline[glyph])
        name = names.get_name(row, outline_row)
        if is_gene_finder and not qualifier and parse_provisional_name(name):
            name = ""  # As for any prediction that has no locus tag yet.
        is_predicted_cds = is_gene_finder or (source.analysis and features.kind[row] == "CDS")
        if qualifier:
            label = name
        elif is_gene_finder and is_edited[glyph]:
            label = name or ("edited" if features.kind[row] == "CDS" else features.kind[row])
        elif is_predicted_cds and not np.isnan(features.score[row]):
            label = f"{name} {features.score[row]:.0%}".strip()
        elif features.kind[row] in _GENE_PART_KINDS and (part := _describe_part(features.attributes[row])) is not None:
            label, name = part or features.kind[row], ""
        else:
            label = name or features.kind[row]
        texts.labels[glyph], texts.name_lengths[glyph] = label, len(name)
        if has_isoforms[glyph] and is_gene_finder and not qualifier:
            texts.isoform_ids[glyph] = _describe_support(features.attributes[outline_row])
        elif has_isoforms[glyph] and not qualifier:
            texts.isoform_ids[glyph] = names.get_isoform_id(outline_row, name)
    return texts


class GlyphNames:
    """A glyph is a feature `row` within an `outline` row, which is its transcript or the same row."""

    def __init__(self, features: Features, label_qualifier: str) -> None:
        self._features, self._label_qualifier = features, label_qualifier

    @cached_property
    def _gene_by_range(self) -> dict[tuple[int, ...], int]:
        features = self._features
        genes = np.flatnonzero(features.kind.is_in(*GENE_KINDS))
        ranges = (column[genes].tolist() for column in (features.start, features.end, features.strand))
        return dict(zip(zip(*ranges, strict=True), genes.tolist(), strict=True))

    def get_name(self, row: int, outline: int) -> str:
        """Return the value of the chosen qualifier, for which the feature precedes its gene, or else the name."""
        lineage = dict.fromkeys((self._find_gene(outline), outline, row))
        texts = [self._features.attributes[member] for member in lineage]
        if not self._label_qualifier:
            return _parse_name(";".join(texts))
        values = ([v for key, v in unpack_qualifiers(text) if key == self._label_qualifier] for text in reversed(texts))
        return ", ".join(next(filter(None, values), []))[:_MAX_LABEL_LENGTH]

    def get_isoform_id(self, outline: int, gene_name: str) -> str:
        qualifiers = dict(unpack_qualifiers(self._features.attributes[outline]))
        values = (qualifiers.get(key, gene_name) for key in _ISOFORM_KEYS)
        return next((value[:_MAX_LABEL_LENGTH] for value in values if value != gene_name), "")

    def _find_gene(self, row: int) -> int:
        """Return the gene with the range of `row`, or else its parent gene, or else `row`."""
        features = self._features
        if not self._gene_by_range:
            return row
        gene = self._gene_by_range.get((features.start[row], features.end[row], features.strand[row]))
        if gene is not None and len({_parse_tag(features.attributes[member]) for member in (row, gene)} - {""}) > 1:
            gene = None  # It belongs to a duplicate of the feature.
        if gene is None and (parent := self._parents[row]) >= 0 and features.kind[parent] in GENE_KINDS:
            return parent
        return row if gene is None else gene

    @cached_property
    def _parents(self) -> list[int]:
        return list(get_linked_parent_rows(self._features).tolist())


@lru_cache(2048)
def _describe_support(attributes: str) -> str:
    """Return the event and the reads of a predicted alternative isoform, and "" for any other."""
    values = dict(unpack_qualifiers(attributes))
    return f"({values[EVENT_KEY]}, {values.get(READ_COUNT_KEY, 0)} reads)" if EVENT_KEY in values else ""


@lru_cache(2048)
def _describe_part(attributes: str) -> str | None:
    """Return the first clause of a feature's description, or None if its label is not merely its gene's name."""
    qualifiers = unpack_qualifiers(attributes)
    values = dict(reversed(qualifiers))
    if get_label(qualifiers) not in map(values.get, _GENE_NAME_KEYS):
        return None
    return next(filter(None, map(values.get, _PART_NAME_KEYS)), "").partition(";")[0][:_MAX_LABEL_LENGTH]


@lru_cache(2048)
def _parse_tag(attributes: str) -> str:
    return dict(unpack_qualifiers(attributes)).get("locus_tag", "")


@lru_cache(2048)
def _parse_name(attributes: str) -> str:
    """Cached, because panning and editing lay out the same features again."""
    qualifiers = unpack_qualifiers(attributes)
    # The name follows a colon in values such as "insertion sequence:IS1".
    fallbacks = (value.rpartition(":")[2] for key, value in qualifiers if key in _FALLBACK_KEYS)
    return (get_label(qualifiers) or next(fallbacks, ""))[:_MAX_LABEL_LENGTH]
