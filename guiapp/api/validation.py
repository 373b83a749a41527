"""The validator for scripts."""

from guiapp.api.arguments import check_genome
from guiapp.api.results import resolve_features
from guiapp.api.sources import Source
from guiapp.editing.validation import validator
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError


def check_genes(genome: Genome, features: Source | None = None, *, conventions: bool = True) -> list[ValidationIssue]:
    """Return the errors and warnings of `features`, by default the first annotation, in order along the genome.

    Pseudogenes and stated exceptions are exempt from the checks of codons, splice sites and overlaps. Without
    `conventions`, qualifiers and partial marks are not checked. A qualifier that many features have is one issue.
    """
    check_genome(genome)
    if features is None and not genome.annotations:
        raise InputError(f"{genome.name} has no annotation to check. Give features, such as those of find_genes.")
    rows = resolve_features(genome, genome.annotations[0] if features is None else features)
    return validator.check_genes(genome, rows, conventions=conventions)
