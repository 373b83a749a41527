"""Checks INSDC's conventions: qualifiers, partial marks and locus tags.

Exports repair the first two in every row that did not come from a flat file, so there they are only warnings.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from guiapp.editing.gene_operations import needs_locus_tag
from guiapp.editing.validation.issues import Fault, Severity, describe_feature
from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.formats.sequence_ontology import to_insdc_entry
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import PART, get_rank, is_gene, is_transcript
from guiapp.genome.isoform_names import SUPPORT_KEYS
from guiapp.genome.qualifier_search import hash_values
from guiapp.genome.sequence import Sequence
lazy from guiapp.formats.insdc.feature_keys import choose_feature_key
lazy from guiapp.formats.insdc.legal_qualifiers import to_qualifier_name
lazy from guiapp.formats.insdc.qualifiers import MANDATORY_QUALIFIERS, find_qualifier_error, get_legal_qualifiers

# Links, and qualifiers that NCBI's own records have beyond INSDC's list.
TOLERATED_NAMES = frozenset({
    "ID", "Name", "Parent", "Derives_from", "gene_id", "transcript_id", LOCATION_KEY, "citation", "country",
    "GO_component", "GO_function", "GO_process", "nomenclature", "protein_id",
})  # fmt: skip


def find_qualifier_faults(feature: Feature, sequence: Sequence, is_flat_file_row: bool) -> Iterator[Fault]:
    """Yield faults whose phrases do not depend on the feature, unless a value is wrong."""
    kind, qualifiers = to_insdc_entry(feature, sequence.length)
    key = choose_feature_key(kind)[0]
    yield from [fault for name, value in qualifiers if (fault := _check_qualifier(key, name, value, is_flat_file_row))]
    for name in MANDATORY_QUALIFIERS.get(kind, ()) if is_flat_file_row else ():
        if not feature.get(name):
            yield Fault("missing_qualifier", f"lacks /{name}, which INSDC requires on {key}")


@lru_cache(1024)  # Most features repeat many qualifiers of their neighbours.
def _check_qualifier(key: str, name: str, value: str, is_flat_file_row: bool) -> Fault | None:
    severity: Severity = "error" if is_flat_file_row else "warning"
    name = name if is_flat_file_row else to_qualifier_name(name)
    if name == "partial":
        is_flagged = value.lower() in ("true", "yes")
        return (
            Fault("partial_marks", "is flagged as partial, but neither of its ends is", severity)
            if is_flagged
            else None
        )
    if name in TOLERATED_NAMES or (name in SUPPORT_KEYS and not is_flat_file_row):  # The writers make a note of it.
        return None
    if name not in get_legal_qualifiers(key):
        return Fault("illegal_qualifier", f"has /{name[:80]}, which INSDC does not allow on {key}", severity)
    if error := find_qualifier_error(key, name, value):
        # The lists of databases and of evidence types grow, so a flat file may be more recent than they are.
        return Fault("illegal_qualifier", f"has an invalid value: {error.removesuffix('.')}", "warning")
    return None


def find_partial_faults(child: Feature, parent: Feature, is_flat_file_row: bool) -> Iterator[Fault]:
    """A gene or transcript must be partial where it ends with a partial child."""
    has_same_left, has_same_right = child.start <= parent.start, child.end >= parent.end
    has_same5, has_same3 = (has_same_right, has_same_left) if child.strand < 0 else (has_same_left, has_same_right)
    ends = ["5'"] * (child.partial5 and has_same5 and not parent.partial5)
    ends += ["3'"] * (child.partial3 and has_same3 and not parent.partial3)
    if ends and get_rank(parent.kind) < PART and (child.kind == "CDS" or is_transcript(child.kind)):
        phrase = f"is partial at its {' and '.join(ends)} end, but its {parent.kind} is not"
        yield Fault("partial_marks", phrase, "error" if is_flat_file_row else "warning")


def find_duplicate_tags(features: Features) -> Iterator[tuple[Feature, Feature]]:
    """Yield each gene whose locus tag an earlier, separate gene has, with that gene. `features` are linked."""
    kinds = filter(needs_locus_tag, features.kind.names)
    rows = np.flatnonzero(features.kind.is_in(*kinds) & (features.parent < 0))
    tags = hash_values(features.attributes.take(rows), "locus_tag")
    _, first, inverse = np.unique(tags, return_index=True, return_inverse=True)
    is_repeat = (tags != 0) & (first[inverse] != np.arange(len(rows)))
    for gene, other in zip(features.take(rows[is_repeat]), features.take(rows[first[inverse]][is_repeat]), strict=True):
        overlaps = gene.seqid == other.seqid and gene.start < other.end and other.start < gene.end
        # Rows that overlap are isoforms, or a CDS that extends beyond its gene.
        is_one_gene = overlaps and not (is_gene(gene.kind) and is_gene(other.kind))
        if not (is_one_gene or gene.get("trans_splicing") or gene.get("part")):
            yield gene, other


def describe_duplicate_tag(other: Feature, sequence: Sequence) -> Fault:
    return Fault(
        "duplicate_tag", f"has the locus tag {other.get('locus_tag')[:80]}, as has {describe_feature(other, sequence)}"
    )
