"""Chooses the standard tracks that suit a genome."""

from collections.abc import Collection, Set

from guiapp.genome.genome import Genome
from guiapp.plugins.registry import get_registry
from guiapp.project.project import STANDARD_TRACKS, Project, Track
from guiapp.project.track_sources import select_available_tracks


def select_default_ids(genome: Genome, organisms: Collection[str] = ()) -> frozenset[str]:
    """Return the ids of the standard tracks that suit `genome`. `organisms` are those that the gene finder detected."""

    def is_default(track: Track) -> bool:
        return track.kind != "analysis" or get_registry()[track.source_name].is_default_for(genome, organisms)

    return frozenset(track.id for track in select_available_tracks(STANDARD_TRACKS) if is_default(track))


def adapt_default_tracks(project: Project, default_ids: Set[str], previous_ids: Set[str]) -> Project:
    """Add or remove each standard track whose id is in only one of the sets. A track with edits is kept."""
    for position, track in enumerate(STANDARD_TRACKS):
        ids = [other.id for other in project.tracks]
        if track.id in previous_ids - default_ids and not project.get_track_edits(track):
            project = project.without_track(track.id)
        elif track.id in default_ids - previous_ids and track.id not in ids:
            above_ids = (above.id for above in STANDARD_TRACKS[:position] if above.id in ids)
            index = max((ids.index(above_id) + 1 for above_id in above_ids), default=0)
            while index < len(ids) and project.tracks[index].kind == "evidence":  # It stays below the predicted genes.
                index += 1
            project = project.with_new_track(track, index)
    return project
