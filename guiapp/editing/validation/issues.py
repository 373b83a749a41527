"""What validation reports."""

from typing import Literal, NamedTuple

from guiapp.genome.feature import Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.reprs import format_repr

type Severity = Literal["error", "warning"]
type Rule = Literal[
    "missing_start", "missing_stop", "internal_stop", "incomplete_codon", "unknown_residues", "splice_site",
    "duplicate_gene", "long_overlap", "cds_over_rna", "partial_marks", "illegal_qualifier", "missing_qualifier",
    "duplicate_tag", "repeated_ends",
]  # fmt: skip


class Fault(NamedTuple):
    rule: Rule
    phrase: str  # Follows the feature's name in a sentence.
    severity: Severity = "error"


class ValidationIssue(NamedTuple):
    feature: Feature
    message: str  # Names the feature, its location and the fault.
    rule: Rule
    severity: Severity

    def __repr__(self) -> str:
        return format_repr(self, self.message, rule=self.rule, severity=self.severity)

    @classmethod
    def from_fault(cls, feature: Feature, fault: Fault, sequence: Sequence) -> ValidationIssue:
        return cls(feature, f"{describe_feature(feature, sequence)} {fault.phrase}.", fault.rule, fault.severity)


def describe_feature(feature: Feature, sequence: Sequence) -> str:
    return f"{feature.label[:40] or feature.kind} at {get_feature_locus(feature).format(sequence)}"


def is_exempt(feature: Feature) -> bool:
    """Whether `feature` declares that it breaks the usual rules of translation and splicing."""
    return feature.is_pseudo or any(key == "exception" for key, _ in feature.qualifiers)
