"""The button that starts parameter tuning, shows its progress and cancels it."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QPushButton

from guiapp.api.evaluation import list_coding_measures
from guiapp.evaluation.track_accuracy import draw_track_sample
from guiapp.evaluation.tuning import Tuning, tune_settings
from guiapp.plugins.registry import get_registry
from guiapp.project.parameter_effects import show_track
from guiapp.project.project import Project, Track
from guiapp.ui.panels.accuracy.evaluation_request import EvaluationRequest
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import set_accessible_text

_JOB_KEY = "tune"
_HELP = "Search for this track's best method and parameters, and test them on other parts of the genome."


class TuneButton(QPushButton):
    tuned = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__("Tune")
        set_accessible_text(self, "tune", f"{_HELP} Undo brings the old ones back.")
        self._session = session
        self._progress_timer = QTimer(self, interval=100)
        self._progress_timer.timeout.connect(self._show_progress)
        session.genome_changed.connect(self._cancel)

    def toggle_tuning(self, request: EvaluationRequest, track: Track) -> None:
        if self._progress_timer.isActive():
            self._cancel()
            return

        def run_tuning() -> Tuning:
            analysis = get_registry()[track.source_name]
            sample = draw_track_sample(request.genome, request.require_reference(), request.scope, analysis)
            return tune_settings(sample, analysis, request.project.get_track_settings(track), list_coding_measures())

        self._session.worker.submit(_JOB_KEY, run_tuning, partial(self._apply_tuning, track), title="Tuning")
        self._progress_timer.start()
        self.setText("Cancel")

    def _apply_tuning(self, track: Track, tuning: Tuning) -> None:
        """A parameter that the track overrides is updated in the override, and not in the shared settings."""
        self._reset()
        project = self._session.project
        if not any(current.id == track.id for current in project.tracks):  # It was removed during the search.
            return
        if tuning.changes:
            overrides = project.get_track(track.id).overrides
            overrides = {name: tuning.settings.get(name, value) for name, value in overrides.items()}
            shared = {name: value for name, value in tuning.settings.items() if name not in overrides}
            project = project.with_settings(shared).with_track(track.id, overrides=overrides)
        self._session.change(_show_chosen_tracks(project, project.get_track(track.id), tuning), "tune")
        self.tuned.emit(tuning)

    def _show_progress(self) -> None:
        task = next((task for task in self._session.worker.active if task.key == _JOB_KEY), None)
        if task is None:  # The job failed, or was cancelled from the status bar.
            self._cancel()
        elif task.message.startswith("Tuning"):
            self.setText(f"Cancel ({task.fraction or 0:.0%})")

    def _cancel(self) -> None:
        self._session.worker.cancel(_JOB_KEY)
        self._reset()

    def _reset(self) -> None:
        self._progress_timer.stop()
        self.setText("Tune")


def _show_chosen_tracks(project: Project, track: Track, tuning: Tuning) -> Project:
    """Show the tuned `track` and, with the same values, the analysis that its calls come from."""
    project, index = project.with_track(track.id, visible=True), project.tracks.index(track) + 1
    if not (source := get_registry()[track.source_name].get_input_analysis(tuning.settings)):
        return project
    expected = source.resolve_settings(tuning.settings)
    for other in sorted(project.tracks, key=lambda other: not other.visible):
        is_source = (other.kind, other.source_name) == ("analysis", source.name)
        if is_source and source.resolve_settings(project.get_track_settings(other)) == expected:
            return show_track(project, other, index)
    overrides = {name: value for name, value in track.overrides.items() if name in expected}
    return show_track(project, Track(source.name, "analysis", source.name, overrides=overrides), index)
