"""The entries of a track's menu that concern evidence."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from guiapp.plugins.evidence import EVIDENCE, list_evidence_paths
from guiapp.plugins.registry import get_registry
from guiapp.project.evidence_tracks import remove_evidence_path
from guiapp.project.track_sources import EvidenceSource
from guiapp.ui.state.evidence_files import add_evidence
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.tracks.evidence_track import EvidenceTrackView
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.widgets.panel import set_properties


def add_evidence_actions(menu: QMenu, view: TrackView) -> None:
    session, track = view.session, view.track
    if isinstance(view, EvidenceTrackView):
        if "coverage" in view.content.bands:
            rescale = partial(view.change_track, "rescale track", scale="auto" if track.scale == "log" else "log")
            set_properties(menu.addAction("Lo&garithmic Depth", rescale), checkable=True, checked=track.scale == "log")
        menu.addAction("&Export Junctions or Coverage\u2026", partial(session.export_requested.emit, track.id))
        if view.content.is_feature_file:
            open_features = partial(FileLoader.from_session(session).add_tracks, [Path(view.source.path)])
            menu.addAction("&Open as Features", open_features)
    elif not view.analysis and (path := session.genome.report.track_paths.get(track.source_name)):
        is_used = path in (Path(other).resolve() for other in list_evidence_paths(session.project.settings))
        action = menu.addAction("Use as E&vidence", lambda: add_evidence(session, [path], hidden_track_id=track.id))
        action.setEnabled(not is_used and EVIDENCE.name in get_registry().parameters)


def remove_track(view: TrackView) -> None:
    """Removing the track of a file of evidence removes that evidence."""
    project = view.session.project.without_track(view.track.id)
    if isinstance(source := view.source, EvidenceSource):
        project = project.with_settings(remove_evidence_path(project.settings, source.path))
    view.session.change(project, "remove track")
