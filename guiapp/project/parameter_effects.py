"""Which tracks a shared parameter changes, and why it does not change the others that declare it."""

from typing import Any, NamedTuple

from guiapp.analysis.cumulative import CumulativeAnalysis
from guiapp.analysis.measure import STEP, THRESHOLD, Measure
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Project, Track
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnalysisSource


class ParameterEffect(NamedTuple):
    affected_titles: tuple[str, ...]  # Of the visible tracks that follow the shared value.
    reasons: tuple[str, ...]  # Why it does not move other tracks. Never empty if no track is affected.

    @property
    def summary(self) -> str:
        if not self.affected_titles:
            return f"No effect: {'; '.join(self.reasons)}"
        return "; ".join([f"Moves {', '.join(self.affected_titles)}", *self.reasons])


def find_parameter_effect(snapshot: Snapshot, name: str, shows_threshold: bool = True) -> ParameterEffect:
    """`shows_threshold` says whether the curves are drawn with their threshold."""
    titles, reasons, sources = [], [], snapshot.list_sources(AnalysisSource)
    for source in (source for source in sources if source.track.visible):
        if name == THRESHOLD.name and not shows_threshold and name not in source.settings:
            continue
        if _uses_parameter(source, name) and name in source.track.overrides:
            reasons.append(f"{source.title} has its own value")
        elif _uses_parameter(source, name):
            titles.append(source.title)
        elif any(parameter.name == name for parameter in source.analysis.parameters) and (
            input_analysis := source.analysis.get_input_analysis(source.settings)
        ):
            reasons.append(f"{source.title} use {input_analysis.title}")
    if not any(source.track.visible and _uses_parameter(source, name) for source in sources):
        reasons.insert(0, f"{snapshot.get_source(_find_dependent_track(snapshot, name)).title} is not shown")
    if not titles and not reasons:
        reasons.append("only the Tune workspace draws the threshold")
    return ParameterEffect(tuple(titles), tuple(reasons))


def show_dependent_track(snapshot: Snapshot, name: str) -> Project:
    """Return the project with a visible track that depends on the parameter `name`, adding one if needed."""
    if any(source.track.visible and _uses_parameter(source, name) for source in snapshot.list_sources(AnalysisSource)):
        return snapshot.project
    return show_track(snapshot.project, _find_dependent_track(snapshot, name), len(snapshot.project.tracks))


def show_track(project: Project, track: Track, index: int) -> Project:
    """Make `track` visible. If `project` does not have it, it is inserted at `index`."""
    return (
        project.with_track(track.id, visible=True) if track in project.tracks else project.with_new_track(track, index)
    )


def _uses_parameter(source: AnalysisSource[Any], name: str) -> bool:
    """The curve of a coding measure does not depend on the threshold, but its track draws it."""
    if name == STEP.name and isinstance(source.analysis, CumulativeAnalysis):
        return False  # Its track has one point per pixel, and only its export has the step.
    is_coding_measure = isinstance(source.analysis, Measure) and source.analysis.coding
    return name in source.settings or (is_coding_measure and name == THRESHOLD.name)


def _find_dependent_track(snapshot: Snapshot, name: str) -> Track:
    """Return the first track of the project that uses the parameter `name`, or else a new one that declares it."""
    for source in snapshot.list_sources(AnalysisSource):
        if _uses_parameter(source, name):
            return source.track
    analysis = next(a.name for a in get_registry().analyses.values() if any(p.name == name for p in a.parameters))
    return Track(analysis, "analysis", analysis)
