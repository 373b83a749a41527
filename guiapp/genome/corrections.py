"""The user's corrections of predicted RNA genes and arrays, on which the prediction of CDS depends."""

from typing import NamedTuple

from guiapp.genome.feature import Feature


class Correction(NamedTuple):
    """The predicted feature `old` now covers only the bases from `start` to `end`, which are equal if it is removed."""

    old: Feature
    start: int = 0
    end: int = 0


type Corrections = frozenset[Correction]


def get_retained_range(feature: Feature, corrections: Corrections) -> tuple[int, int]:
    """Return the start and end that the user has left to the predicted `feature`."""
    for old, start, end in corrections:
        if (old.seqid, old.kind, old.pieces) == (feature.seqid, feature.kind, feature.pieces):
            return start, end
    return feature.start, feature.end


def is_rejected(feature: Feature, corrections: Corrections) -> bool:
    start, end = get_retained_range(feature, corrections)
    return start == end
