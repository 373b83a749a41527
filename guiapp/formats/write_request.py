"""The argument of a writer of features or genomes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from guiapp.formats.export_hierarchy import assign_locus_tags
from guiapp.genome.feature import ORF_KIND, Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome


@dataclass(frozen=True)
class WriteRequest:
    """The data to write. Iteration yields each `Feature`, with locus tags on new genes, and may be repeated."""

    genome: Genome
    parts: Iterable[Features]  # The features as columns, without new tags. No sequence spans two parts.
    comments: Sequence[str] = ()  # Lines for the file's header, without a comment marker.
    locus_tag_prefix: str = ""

    def __iter__(self) -> Iterator[Feature]:
        return self.iter_features()

    def iter_features(self, kind: str = "") -> Iterator[Feature]:
        """Yield the features of `kind`, or all."""
        return assign_locus_tags(self.genome, self.parts, self.locus_tag_prefix, kind)

    def has_cds(self) -> bool:
        return any(part.kind.is_in("CDS").any() for part in self.parts)

    def get_translated_kind(self) -> str | None:
        """Return the kind of the features that have a protein: CDS or, if there is none, ORF."""
        kinds = "CDS", ORF_KIND
        return next((kind for kind in kinds if any(part.kind.is_in(kind).any() for part in self.parts)), None)

    def get_circular_length(self, seqid: str) -> int:
        """Return the length of the sequence `seqid` if it is circular, or 0."""
        return self.genome[seqid].circular_length
