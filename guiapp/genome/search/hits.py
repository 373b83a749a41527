"""The result of a search in one track."""

from dataclasses import dataclass

from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.runtime.arrays import Ints

_ID_KEYS = "transcript_id", "protein_id", "ID", "locus_tag", "Parent"


@dataclass(frozen=True, eq=False)
class Hits:
    """The matching rows of one feature track, or the sites of a motif or a peptide."""

    track_id: str  # Empty for sites.
    features: Features
    rows: Ints
    exact: bool = True  # Whether the query equals a whole name or product.
    cds_track_id: str = ""  # For a peptide's sites: the track whose CDS encode them.


def get_identifier(feature: Feature) -> str:
    """Return the text that distinguishes `feature` from the other isoforms of its gene, or ""."""
    return next(filter(None, map(feature.get, _ID_KEYS)), "")
