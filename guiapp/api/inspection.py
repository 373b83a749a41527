"""The inspector for scripts."""

from guiapp.api.arguments import LocusArgument, check_genome, resolve_locus_argument
from guiapp.api.results import resolve_features
from guiapp.api.sources import Source
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.inspection.inspection import Inspection
from guiapp.inspection.views import CLASSES


def inspect(genome: Genome, locus: LocusArgument = "genome", features: Source | None = None) -> Inspection:
    """Inspect `locus`, which is a range, a feature, or one of the classes "genome", "coding" and "noncoding".

    `features` holds the genes. By default, they come from the annotation of `genome`.
    """
    check_genome(genome)
    subject = locus if isinstance(locus, Feature) or locus in tuple(CLASSES) else resolve_locus_argument(locus, genome)
    return Inspection(genome, subject or "genome", None if features is None else resolve_features(genome, features))
