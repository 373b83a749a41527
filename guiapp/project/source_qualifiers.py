"""Reads and edits the organism, strain and other qualifiers of the `source` rows of the working annotation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import with_qualifier
from guiapp.formats.insdc.source_data import SEQUENCE_KINDS, is_source_row
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece
from guiapp.genome.features import Features
from guiapp.project.editor import EditResult, get_working_source
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnnotationSource, FeatureSource

DEFAULT_MOL_TYPE = "genomic DNA"

_QUALIFIER_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def get_source_qualifiers(snapshot: Snapshot, seqid: str) -> dict[str, str]:
    """Return the first value of each qualifier of the source row of `seqid`; empty if there is no such row."""
    row = _find_source_rows(get_working_source(snapshot)).get(seqid)
    return dict(reversed(row.qualifiers)) if row else {}


def set_source_qualifiers(snapshot: Snapshot, seqids: Iterable[str], values: Mapping[str, str | None]) -> EditResult:
    """Set `values` in the source row of each of `seqids`, which is added if it is missing.

    None or an empty value removes the qualifier. Qualifiers that are not in `values` do not change.
    """
    if invalid_keys := [key for key in values if not _QUALIFIER_NAME.fullmatch(key)]:
        raise EditError(f"{invalid_keys[0]!r} is not a qualifier name. Use one such as organism or strain.")
    single_lines = {key: " ".join((value or "").split()) or None for key, value in values.items()}
    source = get_working_source(snapshot)
    rows, removed, added = _find_source_rows(source), list[Feature](), list[Feature]()
    for index, seqid in enumerate(dict.fromkeys(seqids)):
        pieces, old = (Piece(0, snapshot.genome[seqid].length, 1),), rows.get(seqid)
        new = old or Feature(seqid, "source", pieces, source=FRAMESCOPE_SOURCE)
        for key, value in single_lines.items():
            new = new if new.get(key) == value else with_qualifier(new, key, value)
        if old and new != old:
            removed.append(replace(old, id=index))
            added.append(replace(new, id=index))
        elif not old and new.qualifiers:  # INSDC requires `mol_type` in every source row.
            added.append(with_qualifier(new, "mol_type", new.get("mol_type", DEFAULT_MOL_TYPE)))
    project = snapshot.project.apply_changes(source.track, ChangeSet(tuple(removed), tuple(added)))
    return EditResult(project, source.track.id, None)


def list_source_candidates(source: FeatureSource) -> Features:
    """Return the rows of a track that may describe a whole sequence. No finder predicts one, so this needs no model."""
    if isinstance(source, AnnotationSource):
        return source.annotation.features.select_kind(*SEQUENCE_KINDS)
    return Features.from_features(edit.new for edit in source.edits if edit.new and edit.new.kind in SEQUENCE_KINDS)


def _find_source_rows(source: FeatureSource) -> dict[str, Feature]:
    """Return, by sequence name, the first row that a GenBank export writes as `source`."""
    rows = (row for row in list_source_candidates(source) if is_source_row(row, source.genome[row.seqid]))
    return {row.seqid: row for row in reversed(list(rows))}
