"""The suggested pseudogenes, frameshifts and recoded stop codons that the user has neither accepted nor rejected."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from guiapp.analysis.suggestions import is_suggestion
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.locus import get_feature_locus
from guiapp.project.review_rows import ReviewRow
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import MAX_IMPLICIT_PREDICTION_BASES, FeatureSource, TrackSource
from guiapp.project.whole_annotation import find_fragments
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import checkpoint

# A suggestion shares its stop codon with a fragment, so its reviewed mark is stored at this offset into its start
# codon. No stop codon of the same strand can end there.
_MARK_OFFSET = 2


def flag_pending_suggestions(source: TrackSource[Any], features: Features) -> BoolArray:
    """Flag the unedited suggestions among `features` of `source`. A note in any other track is only a note."""
    is_pending = np.zeros(len(features), bool)
    if _can_suggest(source):
        edited = {edit.new for edit in source.edits}
        for row in np.flatnonzero(features.kind.is_in("CDS")).tolist():
            is_pending[row] = is_suggestion(cds := features[row]) and cds not in edited
    return is_pending


def list_suggestion_sources(snapshot: Snapshot, reviewed_source: FeatureSource) -> tuple[FeatureSource, ...]:
    """Return the visible tracks whose suggestions join the review queue of `reviewed_source`."""
    if _can_suggest(reviewed_source) or snapshot.genome.length > MAX_IMPLICIT_PREDICTION_BASES:
        return ()
    return tuple(
        source for source in snapshot.list_sources(FeatureSource) if source.track.visible and _can_suggest(source)
    )


def build_suggestion_rows(sources: Sequence[FeatureSource], reviewed_source: FeatureSource) -> list[ReviewRow]:
    """Return a row for each pending suggestion of `sources` that would change a gene of `reviewed_source`."""
    rows = []
    for source in sources:
        with suppress(InputError):  # The suggesting track reports its own error.
            features = source.query()
            pending = features.take(flag_pending_suggestions(source, features))
            rows += [
                _build_row(cds, source.track.id) for cds in pending if _has_unjoined_fragments(reviewed_source, cds)
            ]
    return rows


def _can_suggest(source: TrackSource[Any]) -> bool:
    return bool(source.analysis and source.analysis.completes_annotation)


def _has_unjoined_fragments(source: FeatureSource, suggestion: Feature) -> bool:
    checkpoint()
    nearby = source.query(get_feature_locus(suggestion))
    fragments = nearby.take(
        np.array(find_fragments(nearby, suggestion, source.genome[suggestion.seqid].circular_length), int)
    )
    return bool(fragments) and not any(
        cds.is_pseudo or len(cds.pieces) > 1 or cds.get("transl_except") for cds in fragments
    )


def _build_row(cds: Feature, track_id: str) -> ReviewRow:
    key = cds.seqid, cds.strand, cds.end - _MARK_OFFSET if cds.strand < 0 else cds.start + _MARK_OFFSET
    return ReviewRow(cds, cds.start, cds.end, key, None, (), is_pseudogene=False, suggesting_track_id=track_id)
