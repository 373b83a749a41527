"""Pins the present parameter values, so that the results of later values can be compared with theirs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from guiapp.analysis.parameter import Value
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Pin, Project, select_valid_settings
from guiapp.project.track_sources import TrackSource, create_source


def pin_settings(project: Project) -> Project:
    overrides = {track.id: _select_pinnable(track.overrides) for track in project.tracks if track.kind == "analysis"}
    return replace(project, pin=Pin(_select_pinnable(project.settings), overrides))


def restore_pinned_settings(project: Project) -> Project:
    """Return `project` with the values of its pin. A track that was added since keeps its overrides."""
    if not (pin := project.pin):
        return project
    tracks = tuple(
        replace(track, overrides=_restore_values(track.overrides, pin.overrides[track.id]))
        if track.id in pin.overrides
        else track
        for track in project.tracks
    )
    return replace(project, settings=_restore_values(project.settings, pin.settings), tracks=tracks)


def create_pinned_source(source: TrackSource[Any]) -> TrackSource[Any] | None:
    """Return the same track with the pinned values, or None if nothing is pinned or it is not an analysis."""
    if not (source.project.pin and source.analysis):
        return None
    project = restore_pinned_settings(replace(source.project, tracks=(source.track,)))
    return create_source(source.genome, project, project.tracks[0])


def _is_pinnable(name: str) -> bool:
    """Both sides of a comparison share the inputs."""
    parameter = get_registry().parameters.get(name)
    return parameter is not None and not parameter.is_input


def _select_pinnable(values: Mapping[str, Value]) -> dict[str, Value]:
    return select_valid_settings({name: values[name] for name in filter(_is_pinnable, values)})


def _restore_values(current: Mapping[str, Value], pinned: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in current.items() if not _is_pinnable(name)} | _select_pinnable(pinned)
