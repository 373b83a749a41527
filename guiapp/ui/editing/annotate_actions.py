"""The actions of the Annotate menu, which edit the features of any track without a gene finder."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from guiapp.editing import gene_operations, qualifier_operations, structure
from guiapp.editing.gene import Gene
from guiapp.genome.feature import Feature
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS
from guiapp.project import editor
from guiapp.project.editor import EditResult
from guiapp.project.gene_neighbours import find_adjacent_gene
from guiapp.project.snapshot import Snapshot
from guiapp.runtime.scheduler import Priority
from guiapp.ui.editing.edit_forms import EditForms, bind_operation
from guiapp.ui.editing.edit_request import EditRequest, FeatureEdit
from guiapp.ui.editing.selection_history import SelectionHistory
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks.working_track import get_working_track_id
from guiapp.ui.widgets.context_entry import Target, set_context_entry
from guiapp.ui.widgets.controls import make_action

type _Condition = Callable[[Gene], object]
type _Handler = Callable[[Selection], object]


class AnnotateActions(QObject):
    """The gene of the selection is read on the worker. Until it arrives, the core refuses what cannot apply."""

    def __init__(self, session: Session, window: QWidget, menu: QMenu) -> None:
        super().__init__(window)
        self._session, self._menu, self._forms = session, menu, EditForms(session, window)
        self._history = SelectionHistory.from_session(session)
        self._conditions: dict[QAction, _Condition] = {}
        self._range_actions: list[QAction] = []  # With a range selected, they apply to the feature selected last.
        self._gene: Gene | None = None
        self._is_missing = False  # Whether the track no longer holds the feature.
        self._new_action = make_action(
            self,
            "&New Feature\u2026",
            "Add a feature to the working annotation.",
            self._forms.prompt_new_feature,
            "Ctrl+N",
        )
        menu.setToolTipsVisible(True)
        menu.addAction(set_context_entry(self._new_action, Target.RANGE))
        for add_section in (self._add_feature_actions, self._add_exon_actions, self._add_gene_actions):
            add_section()
            menu.addSeparator()
        self._copy_actions = self._add_copy_actions()
        self._history.changed.connect(self._load_gene)
        session.project_changed.connect(self._handle_project_change)
        self._update_enabled()

    def _add_feature_actions(self) -> None:
        add, edit, forms = self._add_action, self._make_handler, self._forms
        add("Set &Location\u2026", "L", "Type an INSDC location.", self._prompt_location, _has_one_location)
        add("Change &Type\u2026", "T", "Give the feature another INSDC or Sequence Ontology type.", forms.prompt_type)
        duplicate = edit("duplicate feature", editor.duplicate_feature)
        add("D&uplicate", "Ctrl+Shift+D", "Add a copy with its own locus tag.", duplicate, _has_one_location)
        delete = edit("delete feature", bind_operation(gene_operations.delete_feature))
        add("&Delete", "Del", "Delete the feature. The last transcript takes its gene with it.", delete)

    def _add_exon_actions(self) -> None:
        by_range, by_base = self._forms.prompt_range, self._forms.prompt_position
        for text, key, tooltip, prompt, operation, condition in (
            ("Add &Exon", "E", "Add a range as an exon.", by_range, structure.add_exon, _has_transcript),
            ("Delete E&xon", "", "Delete the exon at a base.", by_base, structure.delete_exon, _has_intron),
            ("Add &Intron", "I", "Cut a range out of an exon.", by_range, structure.add_intron, _has_transcript),
            ("Delete Int&ron", "", "Join the exons around a base.", by_base, structure.delete_intron, _has_intron),
            ("&Move Intron", "", "Give an intron a new range.", by_range, structure.move_intron, _has_intron),
            ("&Add UTR", "", "Add an untranslated range.", by_range, structure.add_utr, _has_cds),
        ):
            handler = partial(prompt, text.replace("&", ""), operation)  # type: ignore[arg-type]
            self._range_actions.append(self._add_action(f"{text}\u2026", key, tooltip, handler, condition))

    def _add_gene_actions(self) -> None:
        add, edit, forms = self._add_action, self._make_handler, self._forms
        isoform = edit("add isoform", bind_operation(gene_operations.add_isoform))
        add("Add I&soform", "", "Add a copy of the transcript to its gene.", isoform, _has_transcript)
        tooltip = "Make two genes of one."
        split = add("Split &Gene\u2026", "Shift+B", tooltip, forms.prompt_split, lambda gene: gene.transcripts)
        for text, key, side, direction in (
            ("Merge wit&h Next Gene", "H", "right", 1),
            ("Merge with Pre&vious Gene", "Shift+H", "left", -1),
        ):
            merge = edit("merge genes", partial(self._merge_with_neighbour, direction))
            add(text, key, f"Join the nearest gene to the {side} on the same strand.", merge, _has_transcript)
        orf = edit("set longest ORF", bind_operation(structure.set_longest_orf))
        add("Set Longest &ORF", "O", "Make the CDS the longest ORF of the spliced transcript.", orf, _can_have_orf)
        tooltip, toggle = "Mark the gene as a pseudogene, or remove the mark.", self._toggle_pseudogene
        self._pseudogene_action = add("&Pseudogene", "P", tooltip, toggle, lambda gene: gene.row or gene.transcripts)
        self._pseudogene_action.setCheckable(True)
        tooltip = "Let the ribosome slip by one base."
        frameshift = add("Programmed &Frameshift\u2026", "Shift+F", tooltip, forms.prompt_frameshift, _has_cds)
        self._range_actions += [split, frameshift]

    def _add_copy_actions(self) -> list[QAction]:
        add, edit = self._add_action, self._make_handler
        copy_gene = edit("copy to working annotation", partial(_copy_to_working_track, False))
        copy_start = edit("copy start to working annotation", partial(_copy_to_working_track, True))
        gene_tooltip = "Give the working annotation's gene this structure, or add the feature to it."
        start_tooltip = "Give the working annotation's gene this start."
        return [
            add("Copy to &Working Annotation", "W", gene_tooltip, copy_gene, _has_one_location),
            add("&Copy Start to Working Annotation", "Shift+W", start_tooltip, copy_start, _has_cds),
        ]

    def _add_action(
        self, text: str, key: str, tooltip: str, handler: _Handler, condition: _Condition = lambda gene: True
    ) -> QAction:
        action = make_action(self, text, tooltip, partial(self._run_handler, handler), key)
        self._menu.addAction(action)
        self._conditions[action] = condition
        return action

    def _make_handler(self, text: str, function: FeatureEdit) -> _Handler:
        return lambda target: EditRequest(self._session, text, target, function).submit()

    def _run_handler(self, handler: _Handler) -> None:
        if target := self._get_target():
            handler(target)
        self._update_enabled()  # A check mark follows the feature, not the click.

    def _get_target(self) -> Selection | None:
        """Return the selected feature or, if a range is selected, the last feature on the same sequence."""
        selection, target = self._session.selection, self._history.last_feature
        if not (selection and target and selection.locus.seqid == target.locus.seqid):
            return None
        return target if any(track.id == target.track_id for track in self._session.project.tracks) else None

    def _prompt_location(self, target: Selection) -> None:
        if self._gene:
            self._forms.prompt_location(target, self._gene)
            return
        work = partial(_read_gene, self._session.snapshot, target)
        on_result = partial(self._forms.prompt_location, target)
        self._session.worker.submit((self, "location"), work, on_result, priority=Priority.CURVES)

    def _merge_with_neighbour(self, direction: int, snapshot: Snapshot, track_id: str, feature: Feature) -> EditResult:
        source, step = editor.get_feature_source(snapshot, track_id), direction * self._session.view.direction
        return editor.merge_genes(snapshot, track_id, feature, find_adjacent_gene(source, feature, step))

    def _toggle_pseudogene(self, target: Selection) -> None:
        text = "remove pseudogene mark" if target.feature and target.feature.is_pseudo else "mark as pseudogene"
        EditRequest(self._session, text, target, bind_operation(qualifier_operations.toggle_pseudogene)).submit()

    def _handle_project_change(self) -> None:
        if self._is_missing:  # A parameter change may have restored the prediction.
            self._load_gene()
        else:
            self._update_enabled()

    def _load_gene(self) -> None:
        worker, snapshot = self._session.worker, self._session.snapshot
        self._gene, self._is_missing = None, False
        for key in (self, (self, "location")):
            worker.cancel(key)
        if target := self._get_target():
            work = partial(_read_gene, snapshot, target)
            worker.submit(self, work, self._set_gene, on_error=lambda message: self._set_gene(None))
        self._update_enabled()

    def _set_gene(self, gene: Gene | None) -> None:
        self._gene, self._is_missing = gene, gene is None
        self._update_enabled()

    def _update_enabled(self) -> None:
        session, target = self._session, None if self._is_missing else self._get_target()
        working_id = get_working_track_id(session)
        self._new_action.setEnabled(bool(working_id))
        for action, condition in self._conditions.items():
            is_enabled = bool(target) and (target == session.selection or action in self._range_actions)
            if target and action in self._copy_actions:
                is_enabled &= working_id not in ("", target.track_id)
            action.setEnabled(is_enabled and (not self._gene or bool(condition(self._gene))))
        self._pseudogene_action.setChecked(bool(target and target.feature and target.feature.is_pseudo))


def _read_gene(snapshot: Snapshot, target: Selection) -> Gene:
    assert target.feature
    return editor.get_feature_source(snapshot, target.track_id).get_gene(target.feature)


def _copy_to_working_track(only_start: bool, snapshot: Snapshot, track_id: str, feature: Feature) -> EditResult:
    return editor.copy_to_track(snapshot, track_id, feature, editor.get_working_source(snapshot).track.id, only_start)


def _has_transcript(gene: Gene) -> bool:
    return gene.transcript is not None


def _has_one_location(gene: Gene) -> bool:
    """False only for the gene row of several isoforms."""
    return not (gene.row and gene.row.id == gene.selected.id and len(gene.transcripts) > 1)


def _has_cds(gene: Gene) -> bool:
    return bool(gene.transcript and gene.transcript.cds)


def _has_intron(gene: Gene) -> bool:
    return bool(gene.transcript and len(gene.transcript.exons) > 1)


def _can_have_orf(gene: Gene) -> bool:
    return bool(gene.transcript and gene.transcript.main.kind in ("CDS", *CODING_TRANSCRIPTS))
