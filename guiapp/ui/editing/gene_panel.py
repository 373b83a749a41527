"""Explains the selected gene or ORF, and holds the buttons that edit it."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QHideEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from guiapp.analysis.gene_analysis import Homology
from guiapp.editing.intervals import merge_intervals, to_intervals
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.project.feature_explanations import ExplainedFeature, explain_feature
from guiapp.project.gene_candidates import START_TITLE
from guiapp.project.gene_edit_context import GeneEditContext, describe_state, get_gene_source
from guiapp.project.gene_target import find_target_source
from guiapp.runtime.errors import InputError
from guiapp.ui.editing.boundary_candidates import BoundaryCandidateList, make_exon_marks
from guiapp.ui.editing.feature_explanation_view import FeatureExplanationView, make_selectable_label
from guiapp.ui.editing.gene_edit_controller import GeneEditController
from guiapp.ui.editing.homologue_list import HomologueList, describe_names
from guiapp.ui.editing.model_actions import ModelActions
from guiapp.ui.editing.protein_actions import ProteinActions
from guiapp.ui.editing.score_bars import ScoreBars
from guiapp.ui.state.session import Session, make_selection
from guiapp.ui.widgets.context_entry import Target, set_context_entry
from guiapp.ui.widgets.controls import KeyedComboBox, set_accessible_text
from guiapp.ui.widgets.layouts import fill_layout
from guiapp.ui.widgets.panel import Panel, format_tooltip, set_properties
from guiapp.ui.widgets.tables import format_range
from guiapp.ui.widgets.theme import get_theme, theme_manager

_HINT = "Click a gene of any track, or an ORF on the six frames, to see what the model makes of it."
_NO_TRACK_MESSAGE = "Genes are not being predicted. Choose Predict Genes in the Predict menu."
_MAX_LISTED_EXONS = 30
_MIN_WIDE_WIDTH, _MIN_SINGLE_ROW_WIDTH = 950, 540  # In pixels.


def _make_button(text: str, name: str, tooltip: str) -> QPushButton:
    button = set_properties(QPushButton(text), styleSheet="QPushButton { padding: 4px 6px }")  # Widens the heading.
    return set_accessible_text(button, f"gene_{name}", tooltip)


def _make_action_button(text: str, action: QAction, name_prefix: str = "") -> QPushButton:
    button = _make_button(text, name_prefix + text.lower().replace(" ", "_"), action.toolTip())
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the tracks keep the keyboard focus.
    button.clicked.connect(action.trigger)
    return button


def _describe_isoform(context: GeneEditContext) -> str:
    gene = context.target.gene
    if not (gene and gene.transcript and len(gene.transcripts) > 1):
        return ""
    return f" ({gene.transcripts.index(gene.transcript) + 1} of {len(gene.transcripts)})"


class GenePanel(Panel):
    title = "Gene"
    dock_area = "detail"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.controller = controller = GeneEditController(session, self)
        self._model_actions, actions = ModelActions(session, self), controller.actions
        self._protein_actions = ProteinActions(session, self)
        self.context: GeneEditContext | None = None
        self._request_key: object = None
        self._was_raised = False
        self._heading = make_selectable_label("gene_heading", wrap=True)
        self._reason = make_selectable_label("gene_verdict", wrap=True)
        self._heading.setStyleSheet("font-weight: 600")
        self._heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._heading.setMaximumHeight(2 * self._heading.fontMetrics().lineSpacing())
        self._issues = make_selectable_label("gene_faults", wrap=True)
        self._summary = make_selectable_label("gene_model", "muted", wrap=True)
        self._hint = make_selectable_label("gene_hint", "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        keys = {"Accept": "A", "Create": "C", "Reject": "R", "Revert": "U", "Start Here": "S"}
        self._buttons = {text: _make_action_button(text, actions[key]) for text, key in keys.items()}
        tooltip = "Select the called gene that excludes this one."
        self._conflict_button = _make_button("Show Conflict", "rival", tooltip)
        tooltip = "Move the boundary to the chosen candidate. Keys: [ and ]"
        self._use_button = _make_button("Use Candidate", "use", tooltip)
        tooltip = "The boundary whose candidates are listed, and that [ and ] move. Key: N"
        self._boundary_box = set_properties(KeyedComboBox("gene_border", tooltip), minimumContentsLength=10)
        self.score_bars, self.candidate_list = ScoreBars(), BoundaryCandidateList(controller)
        self.homologue_list, self._names = HomologueList(), make_selectable_label("gene_names", wrap=True)
        self._details = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._body, self._footer, self._boundary_controls = QWidget(), QWidget(), QWidget()
        self._top_row, self._candidate_column = QHBoxLayout(), QVBoxLayout()
        keys = {"Copy": "C", "Reject": "R", "Revert": "U"}
        self._feature_buttons = {t: _make_action_button(t, actions[key], "feature_") for t, key in keys.items()}
        self.feature_view = FeatureExplanationView(self._feature_buttons.values())
        self._build_layout()
        # These shortcuts also work while the panel has the focus. The others need it on the tracks.
        self.addActions([actions["["], actions["]"], actions["N"], controller.validate_action])

        self._conflict_button.clicked.connect(self._reveal_conflict)
        self._use_button.clicked.connect(self.candidate_list.apply_selected)
        self.candidate_list.itemSelectionChanged.connect(self._update_use_button)
        self._boundary_box.activated.connect(lambda: controller.set_active_boundary(self._boundary_box.key))
        self._boundary_box.activated.connect(lambda: self.candidate_list.setFocus())
        controller.boundary_changed.connect(self._show_boundaries)
        session.track_clicked.connect(self._raise_once)
        session.genome_changed.connect(self._reset)
        theme_manager.changed.connect(self._apply_theme)
        self.refresh_on_signals(session.selection_changed, session.project_changed, session.view.changed)
        self._apply_theme()
        self._show_context(None)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        first, second, third = (set_properties(QAction(self), separator=True) for _ in range(3))
        edits = *self.controller.actions.values(), self.controller.validate_action
        predict, model_actions = self._model_actions.predict_action, self._model_actions.actions
        return {"Predict": [predict, first, *edits, second, *self._protein_actions.actions, third, *model_actions]}

    def get_selection_actions(self) -> list[QAction]:
        actions = self.controller.actions
        return [
            set_context_entry(actions["A"], Target.UNEDITED_GENE, "Acc&ept {}"),
            set_context_entry(actions["R"], Target.PREDICTED_GENE, "&Reject {}"),
            set_context_entry(actions["U"], Target.EDITED, "Re&vert {}"),
            set_context_entry(actions["C"], Target.RANGE),
        ]

    def refresh(self) -> None:
        session = self.session
        snapshot, selection = session.snapshot, session.selection
        track_id = selection.track_id if selection else ""
        model = get_gene_source(snapshot, track_id)
        is_needed = bool(selection) or bool(model and session.view.span <= (model.max_view_length or 0))
        sources = model, *(find_target_source(snapshot, key) for key in (track_id, "") if selection)
        request_key = session.genome, selection, is_needed, [s and (s.track.id, s.version) for s in sources]
        if request_key == self._request_key:
            return
        self._request_key = request_key
        if not is_needed:
            session.worker.cancel(self)
            self._show_hint("Zoom in and click a gene to explain it." if model else _NO_TRACK_MESSAGE)
            return

        def explain_selection() -> tuple[GeneEditContext | ExplainedFeature | None, str]:
            feature = selection.feature if selection else None
            if feature and (explained := explain_feature(snapshot, track_id, feature)):
                return explained, ""
            context = self.controller.build_context(snapshot, selection) if selection else None
            try:
                return context, model.analysis.build_summary(model.genome, model.settings) if model else ""
            except InputError as error:
                if not context:
                    raise
                return context, str(error)

        session.worker.submit(self, explain_selection, lambda pair: self._show_result(*pair), on_error=self._show_hint)

    def hideEvent(self, event: QHideEvent) -> None:
        self._update_marks()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the known proteins beside the scores and candidates or, in a narrow panel, below them."""
        is_wide, directions = self.width() >= _MIN_WIDE_WIDTH, QBoxLayout.Direction
        self._details.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)
        self._details.setStretchFactor(self.homologue_list, int(is_wide))
        self._move_boundary_controls()

    def _move_boundary_controls(self) -> None:
        """Put them in the top row if that leaves the heading enough width, and otherwise above the candidates."""
        is_spliced = not self._boundary_box.isHidden()
        fits_top_row = self.width() >= (_MIN_WIDE_WIDTH if is_spliced else _MIN_SINGLE_ROW_WIDTH)
        layout, index = (self._top_row, -1) if fits_top_row else (self._candidate_column, 0)
        if layout.indexOf(self._boundary_controls) < 0:
            layout.insertWidget(index, self._boundary_controls)

    def _build_layout(self) -> None:
        tooltip = "Retrain, save, load or look at the model."
        model_button = set_accessible_text(QPushButton("Model"), "gene_model_menu", tooltip)
        menu = set_properties(QMenu(model_button), toolTipsVisible=True)
        menu.addActions(self._model_actions.actions)
        model_button.setMenu(menu)
        self._top_row.addWidget(self._heading, 1, Qt.AlignmentFlag.AlignVCenter)
        top = fill_layout(self._top_row, self._conflict_button, *self._buttons.values())
        controls = QHBoxLayout(self._boundary_controls)
        fill_layout(controls, (self._boundary_box, 1), self._use_button, margins=(0, 0, 0, 0), spacing=4)
        fill_layout(self._candidate_column, self._boundary_controls, (self.candidate_list, 1), spacing=2)
        middle = fill_layout(QHBoxLayout(), (self.score_bars, 2), (self._candidate_column, 4))
        fill_layout(self._details, (middle, 2), self.homologue_list)
        fill_layout(QHBoxLayout(self._footer), (self._summary, 1), model_button, margins=(0, 0, 0, 0), spacing=4)
        labels = self._reason, self._names, self._issues
        fill_layout(QVBoxLayout(self._body), top, *labels, (self._details, 1), margins=(0, 0, 0, 0), spacing=4)
        pages = [(page, 1) for page in (self._body, self.feature_view, self._hint)]
        fill_layout(QVBoxLayout(self), *pages, self._footer, margins=(8, 4, 8, 4), spacing=4)

    def _update_use_button(self) -> None:
        self._use_button.setEnabled(self.candidate_list.selected is not None)

    def _apply_theme(self) -> None:
        self._issues.setStyleSheet(f"color: {get_theme().missed}")

    def _raise_once(self) -> None:
        """Raise this tab at the first click on a predicted gene or a frame, and never again."""
        selection = None if self._was_raised else self.session.selection
        source = selection and get_gene_source(self.session.snapshot, selection.track_id)
        if selection and source and selection.track_id in (source.track.id, "frames"):
            self._was_raised = True
            self.session.panel_requested.emit(self.title)

    def _reset(self) -> None:
        self.session.worker.cancel(self)
        self._request_key = None
        self._show_context(None)

    def _show_hint(self, message: str) -> None:
        self._show_context(None)
        self._hint.setText(message)

    def _show_result(self, result: GeneEditContext | ExplainedFeature | None, summary: str) -> None:
        if not isinstance(result, ExplainedFeature):
            self._show_context(result, summary)
            return
        self._show_context(None)
        self._hint.hide()
        self._footer.hide()
        target, buttons, destination = result.target, self._feature_buttons, result.copy_source
        state_text = describe_state(target, None) if target and target.edit else ""
        self.feature_view.show_explanation(result.explanation, self._describe_location(result.feature), state_text)
        buttons["Copy"].setVisible(bool(destination))
        buttons["Copy"].setToolTip(format_tooltip(f"Copy it to {destination.title}. Key: C") if destination else "")
        buttons["Reject"].setEnabled(bool(target and target.gene))
        buttons["Revert"].setEnabled(bool(target and target.edit))
        self.feature_view.show()

    def _show_context(self, context: GeneEditContext | None, summary: str = "") -> None:
        self.context = context
        self.feature_view.hide()
        self._summary.setText(summary)
        self._hint.setText(_HINT)
        self._hint.setVisible(context is None)
        self._footer.setVisible(context is None)  # A short panel cannot fit both the footer and the body.
        self._body.setVisible(context is not None)
        self._show_boundaries()
        self._update_marks()
        if context is None:
            return
        explanation, gene = context.explanation, context.gene
        conflict = explanation.rival if explanation else None
        self._heading.setText(self._describe_gene(gene, _describe_isoform(context)))
        self._heading.setToolTip(format_tooltip(f"{self._heading.text()}\n{self._describe_exons(gene)}{summary}"))
        conflict_text = f" It conflicts with {self._describe_gene(conflict)}." if conflict else ""
        self._reason.setText(context.status_text + conflict_text)
        self._issues.setText(f"It {'; it '.join(context.issues)}." if context.issues else "")
        self._issues.setVisible(bool(context.issues))
        scored = explanation.gene if explanation else gene
        caption = f"Scores of the model's version ({scored.size:,} bp)" * (scored.pieces != gene.pieces)
        self.score_bars.show_parts(explanation.score_parts if explanation else {}, caption)
        self._conflict_button.setVisible(conflict is not None)
        self._update_buttons(context)
        self._show_homology(context.homology, gene)

    def _show_homology(self, homology: Homology | None, gene: Feature) -> None:
        self.homologue_list.show_homologues(homology.homologues if homology else ())
        self.homologue_list.setVisible(homology is not None)
        self._names.setText(describe_names(homology, gene) if homology else "")
        self._names.setVisible(bool(self._names.text()))

    def _update_buttons(self, context: GeneEditContext) -> None:
        target, buttons, destination = context.target, self._buttons, context.copy_source
        is_in_track, is_predicted = context.is_in_track, target.is_predicted
        set_properties(buttons["Accept"], visible=is_in_track and is_predicted, enabled=not target.edit)
        tooltip = f"Copy this gene to {destination.title}." if destination else f"Add it to {target.source.title}."
        set_properties(buttons["Create"], text="Copy" if destination else "Create")
        buttons["Create"].setToolTip(format_tooltip(f"{tooltip} Key: C"))
        buttons["Create"].setVisible(bool(destination) or not is_in_track)
        buttons["Reject"].setText("Reject" if is_predicted else "Delete")
        buttons["Reject"].setEnabled(is_in_track or (is_predicted and not target.is_removed))
        buttons["Revert"].setEnabled(context.is_edited)
        buttons["Start Here"].setVisible(target.codon is not None)

    def _update_marks(self) -> None:
        """Underline the explained CDS on the six frames, where the selection is only the clicked codon."""
        context, selection = self.context, self.session.selection
        track_id = selection.track_id if selection and context and context.target.codon and self.isVisible() else ""
        marks = (make_exon_marks(context.gene, track_id),) if context and track_id else ()
        self.session.set_marks("gene", marks)

    def _show_boundaries(self) -> None:
        titles = list(self.context.candidates) if self.context else []
        self._boundary_box.set_entries({title: title for title in titles})
        self._boundary_box.setVisible(titles not in ([], [START_TITLE]))
        self._move_boundary_controls()
        if self.context and titles:
            self._boundary_box.setCurrentIndex(titles.index(self.context.get_boundary(self.controller.boundary)))
        self.candidate_list.show_context(self.context)

    def _format_range(self, gene: Feature) -> str:
        return format_range(get_feature_locus(gene), self.session.genome)

    def _describe_location(self, feature: Feature) -> str:
        strand = ("", "forward, ", "reverse, ")[feature.strand]
        return f"{self._format_range(feature)}, {strand}{feature.size:,} bp"

    def _describe_exons(self, gene: Feature) -> str:
        ranges = [self._format_range(replace(gene, pieces=(piece,))) for piece in gene.pieces[:_MAX_LISTED_EXONS]]
        ellipsis = ", \u2026" * (len(gene.pieces) > _MAX_LISTED_EXONS)
        return f"Coding ranges: {', '.join(ranges)}{ellipsis}\n" if len(ranges) > 1 else ""

    def _describe_gene(self, gene: Feature, isoform: str = "") -> str:
        exon_count = len(merge_intervals(to_intervals(gene), MAX_SLIPPAGE_BASES))
        name = f"{gene.label[:30]}{isoform} {self._format_range(gene)}".strip()
        parts = [name, "reverse" if gene.strand < 0 else "forward"]
        parts += [f"{gene.size:,} bp", f"{exon_count} exons" * (exon_count > 1)]
        parts += ["frameshift" * (exon_count < len(gene.pieces))]
        parts += ["partial" * (gene.partial5 or gene.partial3)]
        return ", ".join(filter(None, parts))

    def _reveal_conflict(self) -> None:
        if self.context and self.context.explanation and self.context.explanation.rival:
            self.session.reveal(make_selection(self.context.explanation.rival, self.context.model_track_id))
