"""Reads a track as the window and the commands do."""

from guiapp.project.snapshot import resolve_project


def get_track_source(genome, project, track):
    return resolve_project(genome, project).get_source(track)


def query_track(genome, project, track, locus=None):
    return get_track_source(genome, project, track).query(locus)
