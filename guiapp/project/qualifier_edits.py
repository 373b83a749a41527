"""Applies one typed change of a qualifier, after the checks that INSDC and the rest of the track require."""

import re
from collections.abc import Sequence
from dataclasses import replace

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.gene import Gene
from guiapp.editing.qualifier_operations import set_qualifiers
from guiapp.formats.insdc.qualifiers import find_value_error, is_single_valued
from guiapp.formats.sequence_ontology import to_insdc_entry
from guiapp.genome.feature import Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.genome.qualifier_search import match_text
from guiapp.project.editor import EditResult, edit_gene, prepare_source
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource

type Qualifier = tuple[str, str]

_NAME_PATTERN = re.compile(r"[A-Za-z0-9_'*.:-]{1,80}")


def to_insdc_name(feature: Feature, name: str) -> str:
    """Return the name that `name` has in a flat file, such as db_xref for Dbxref."""
    qualifiers = to_insdc_entry(replace(feature, kind="gene", qualifiers=((name, ""),)), 0)[1]
    return qualifiers[0][0] if qualifiers else name


def replace_qualifier(
    snapshot: Snapshot, track_id: str, feature: Feature, old: Qualifier | None, new: Qualifier | None
) -> EditResult:
    """Replace `old` by `new`. None for `old` appends, and None for `new` removes."""

    def change_qualifiers(gene: Gene) -> ChangeSet:
        qualifiers = list(gene.selected.qualifiers)
        index = qualifiers.index(old) if old and old in qualifiers else len(qualifiers)
        del qualifiers[index : index + 1]
        if new:
            check_qualifiers(prepare_source(snapshot, track_id), gene, [new], qualifiers)
            qualifiers.insert(index, new)
        return set_qualifiers(gene, tuple(qualifiers))

    return edit_gene(snapshot, track_id, feature, change_qualifiers)


def check_qualifiers(
    source: FeatureSource, gene: Gene, added: Sequence[Qualifier], others: Sequence[Qualifier] = ()
) -> None:
    """Raise EditError unless the selected row of `gene` may have the qualifiers `added` beside `others`."""
    for index, qualifier in enumerate(added):
        _check_qualifier(gene.selected, qualifier, [*others, *added[:index]])
        if qualifier[0] == "locus_tag" and all(qualifier not in row.qualifiers for row in gene.rows):
            _check_unused_tag(source, qualifier[1])


def _check_qualifier(feature: Feature, qualifier: Qualifier, others: list[Qualifier]) -> None:
    name, value = qualifier
    if not _NAME_PATTERN.fullmatch(name):
        raise EditError(f"{name[:80]!r} is not a qualifier name. Use letters, digits and underscores.")
    if error := find_value_error(to_insdc_name(feature, name), value):
        raise EditError(error)
    if is_single_valued(name) and name in dict(others):
        raise EditError(f"The {feature.kind} already has {name}, which can occur only once.")


def _check_unused_tag(source: FeatureSource, tag: str) -> None:
    features = source.query()
    for other in features.take(match_text(features.attributes, tag)[0]):
        if other.get("locus_tag").lower() == tag.lower():
            location = get_feature_locus(other).format(source.genome[other.seqid])
            raise EditError(f"The {other.kind} at {location} already has the locus tag {other.get('locus_tag')}.")
