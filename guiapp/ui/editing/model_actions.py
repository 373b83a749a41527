"""The actions that retrain, save, load and show the gene model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QWidget

from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.parameter import Value
from guiapp.plugins.registry import get_registry
from guiapp.project.gene_edit_context import get_gene_source
from guiapp.project.locus_tags import list_gene_sources
from guiapp.project.project import Project, Track
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnnotationSource, PredictionSource
from guiapp.runtime.errors import InputError
from guiapp.ui.editing.logo import LogoDialog
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.controls import make_action
from guiapp.ui.widgets.file_dialogs import prompt_output_path, suggest_stem

_FORMATS = {"fsmodel": "Gene model"}

type _Callback = Callable[[Any], None]


def with_gene_track(snapshot: Snapshot) -> Project:
    """Return the project with a visible track of predicted genes. A hidden one is reused, with its edits."""
    project = snapshot.project
    if get_gene_source(snapshot):
        return project
    for source in list_gene_sources(snapshot):
        return project.with_track(source.track.id, visible=True)
    name = next(name for name, analysis in get_registry().analyses.items() if isinstance(analysis, GeneAnalysis))
    return project.with_new_track(Track(name, "analysis", name), len(snapshot.list_sources(AnnotationSource)))


class ModelActions(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.session, self._parent = session, parent
        tooltip = "Show the predicted genes and the Gene panel."
        self.predict_action = make_action(self, "&Predict Genes", tooltip, self._predict_genes, "G")
        self.actions: list[QAction] = []
        tooltip = "Let the model teach itself from the DNA alone."
        self._add_action("Retrain on the Sequence", tooltip, partial(self._retrain, "sequence"))
        tooltip = "Learn from the CDS features of the open files, with your edits."
        self._add_action("Retrain on the Annotation", tooltip, partial(self._retrain, "annotation"))
        tooltip = "Learn from the predicted track with your edits, and save the model."
        self._add_action("Retrain on the Edited Genes\u2026", tooltip, self._retrain_on_edits)
        self._add_action("Save &Model\u2026", "Keep this model, to use on related genomes.", self._save_model)
        self._add_action("&Load Model\u2026", "Predict with a saved model.", self._load_model)
        tooltip = "The logos and context trees of the sites."
        self._add_action("Show Splice Model\u2026", tooltip, self._show_logos)

    def _add_action(self, text: str, tooltip: str, slot: Callable[[], None]) -> None:
        self.actions.append(make_action(self, text, tooltip, slot))

    def _predict_genes(self) -> None:
        self.session.change(with_gene_track(self.session.snapshot), "predict genes")
        self.session.panel_requested.emit("Gene")

    def _get_gene_source(self) -> tuple[PredictionSource, GeneAnalysis]:
        """Return the gene track as it would be if it were shown, and its analysis."""
        snapshot = self.session.snapshot
        source = get_gene_source(Snapshot(snapshot.genome, with_gene_track(snapshot)))
        assert source and isinstance(source.analysis, GeneAnalysis)
        return source, source.analysis

    def _submit(self, title: str, work: Callable[[], Any], callback: _Callback, writes: bool = False) -> None:
        """Run `work` on the worker. Only `callback` changes the project, so a failure changes nothing."""
        genome = self.session.genome

        def handle_result(result: object) -> None:
            if self.session.genome is genome:
                callback(result)

        self.session.worker.submit((self, title), work, handle_result, title=title, writes_file=writes)

    def _prompt_path(self, title: str, name: str) -> Path | None:
        with self.session.report_input_errors():
            return prompt_output_path(self._parent, title, suggest_stem(self.session, name), _FORMATS)
        return None

    def _apply_settings(self, text: str, values: dict[str, Value], summary: str) -> None:
        source, _ = self._get_gene_source()
        overrides = {name: values.get(name, value) for name, value in source.track.overrides.items()}
        shared = {name: value for name, value in values.items() if name not in overrides}
        changed = {name: value for name, value in shared.items() if value != self.session.get_value(name)}
        project = source.project.with_settings(changed).with_track(source.track.id, overrides=overrides)
        self.session.change(project, text)
        self.session.notice.emit(summary)

    def _switch_model(
        self, title: str, text: str, origin: str | Path, write_model: Callable[[], None] | None = None
    ) -> None:
        """Call `write_model`, train or load the model from `origin`, and then use it as the undo step `text`."""
        source, analysis = self._get_gene_source()
        values = analysis.get_training_settings(origin)

        def prepare_model() -> str:
            if write_model:
                write_model()
            return analysis.build_summary(source.genome, source.settings | values)

        on_result = partial(self._apply_settings, text, values)
        self._submit(title, prepare_model, on_result, writes=bool(write_model))

    def _retrain(self, origin: str) -> None:
        self._switch_model("Training", "retrain", origin)

    def _retrain_on_edits(self) -> None:
        source, analysis = self._get_gene_source()
        if path := self._prompt_path("Save the Retrained Model", f"{source.genome.name}.edited"):

            def write_model() -> None:
                analysis.save_model(source.genome, source.settings, path, source.query().select_kind("CDS"))

            self._switch_model("Training", "retrain", path, write_model)

    def _save_model(self) -> None:
        source, analysis = self._get_gene_source()
        if path := self._prompt_path("Save Model", source.genome.name):
            work = partial(analysis.save_model, source.genome, source.settings, path)
            notify = self.session.notice.emit
            self._submit(f"Writing {path.name}", work, lambda _: notify(f"Wrote {path}"), writes=True)

    def _load_model(self) -> None:
        dialog = QFileDialog(self._parent, "Load Model", filter="Gene model (*.fsmodel);;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        if dialog.exec():
            self._switch_model("Reading the model", "load model", Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _show_logos(self) -> None:
        source, analysis = self._get_gene_source()

        def get_profiles() -> object:
            if profiles := analysis.get_site_profiles(source.genome, source.settings):
                return profiles
            raise InputError("A prokaryote model has no splice sites. Set Organism to eukaryote for one that has.")

        self._submit("Reading the model", get_profiles, lambda sites: LogoDialog(sites, self._parent).show())
