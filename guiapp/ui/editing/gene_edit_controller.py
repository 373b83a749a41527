"""The actions that edit the selected gene. They also work while the Gene panel is hidden."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction

from guiapp.editing.change_sets import EditError
from guiapp.editing.validation.validator import check_genes
from guiapp.genome.feature import Feature
from guiapp.project import gene_commands
from guiapp.project.editor import EditResult, get_working_source
from guiapp.project.gene_candidates import START_TITLE, BoundaryCandidate
from guiapp.project.gene_edit_context import GeneEditContext, build_edit_context, find_target
from guiapp.project.gene_target import GeneQuery, GeneTarget, resolve_noncoding_target
from guiapp.project.snapshot import Snapshot
from guiapp.ui.editing.edit_queue import EditQueue
from guiapp.ui.state.session import Selection, Session, make_selection
from guiapp.ui.widgets.controls import make_action

_NO_GENE_MESSAGE = "There is no gene or ORF in the selection."

type _Command = Callable[[Snapshot, GeneTarget], EditResult]


class GeneEditController(QObject):
    boundary_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self._queue = session, EditQueue.from_session(session)
        self.boundary = START_TITLE  # The title of the boundary that [ and ] move.
        self._last_feature: Feature | None = None  # A codon in several isoforms refers to the one selected last.
        self._cached_context: tuple[Snapshot, GeneQuery, GeneEditContext | None] | None = None
        self.actions: dict[str, QAction] = {}  # The actions that need a selection, by shortcut key.
        add, submit = self._add_action, self._submit_command
        tooltip = "Keep this predicted gene, whatever the sliders or the model."
        add("A", "&Accept Gene", tooltip, lambda: submit("accept gene", gene_commands.accept_gene))
        tooltip = "Leave this gene out of its track and every export."
        add("R", "&Reject Gene", tooltip, lambda: submit("reject gene", gene_commands.reject_gene))
        tooltip = "Add this ORF or the longest one in the selected range, or copy this gene to the other track."
        add("C", "&Create Gene", tooltip, self._create_gene)
        tooltip = "Forget your edits to this gene."
        add("U", "Re&vert Gene", tooltip, lambda: submit("revert gene", gene_commands.revert_gene))
        for key, side, direction in (("[", "Left", -1), ("]", "Right", 1)):
            tooltip = f"Move this boundary to the next candidate on its {side.lower()}."
            add(key, f"Move Start or Boundary {side}", tooltip, partial(self._shift_boundary, direction))
        tooltip = "Start the gene at the codon clicked on the six frames."
        add("S", "&Start at the Selected Codon", tooltip, lambda: submit("move start", gene_commands.start_at_codon))
        add("N", "&Next Exon Boundary", "Choose the boundary to move.", self._cycle_boundary)
        tooltip = "Find internal stops, missing starts and long overlaps in the working annotation."
        self.validate_action = make_action(self, "Go to Next &Faulty Gene", tooltip, self._reveal_issue, "X")
        session.selection_changed.connect(self._follow_selection)
        session.genome_changed.connect(self._clear_cache)
        self._follow_selection()

    def set_active_boundary(self, boundary: str) -> None:
        self.boundary = boundary
        self.boundary_changed.emit()

    def build_context(self, snapshot: Snapshot, selection: Selection) -> GeneEditContext | None:
        """Runs on the worker. An edit reuses the context that the panel shows."""
        query, cached = self._make_query(selection), self._cached_context
        if not (cached and cached[0] is snapshot and cached[1] == query):
            cached = self._cached_context = snapshot, query, build_edit_context(snapshot, query)
        return cached[2]

    def apply_candidate(self, boundary: str, candidate: BoundaryCandidate) -> None:
        def move_boundary(snapshot: Snapshot, selection: Selection) -> EditResult:
            # The gene may have changed since the candidate was listed.
            context, key = self._require_context(snapshot, selection), (candidate.position, candidate.gene.partial5)
            for other in context.candidates.get(boundary, ()):
                if (other.position, other.gene.partial5) == key:
                    return gene_commands.move_gene(snapshot, context.target, other.gene)
            raise EditError("The gene has changed. Choose the candidate again.")

        self._queue.submit(_format_move_text(boundary), move_boundary)

    def _add_action(self, key: str, text: str, tooltip: str, slot: Callable[[], None]) -> None:
        self.actions[key] = make_action(self, text, tooltip, slot, key)

    def _follow_selection(self) -> None:
        selection = self.session.selection
        if not selection or selection.feature:
            self._last_feature = selection.feature if selection else None
        for action in self.actions.values():
            action.setEnabled(selection is not None)

    def _clear_cache(self) -> None:
        self._cached_context = None

    def _make_query(self, selection: Selection) -> GeneQuery:
        return GeneQuery(
            selection.locus, selection.feature, selection.track_id, selection.feature or self._last_feature
        )

    def _require_context(self, snapshot: Snapshot, selection: Selection) -> GeneEditContext:
        if not (context := self.build_context(snapshot, selection)):
            raise EditError(_NO_GENE_MESSAGE)
        return context

    def _require_target(self, snapshot: Snapshot, selection: Selection) -> GeneTarget:
        query = self._make_query(selection)
        if not (target := resolve_noncoding_target(snapshot, query) or find_target(snapshot, query)):
            raise EditError(_NO_GENE_MESSAGE)
        return target

    def _submit_command(self, text: str, command: _Command) -> None:
        self._queue.submit(
            text, lambda snapshot, selection: command(snapshot, self._require_target(snapshot, selection))
        )

    def _create_gene(self) -> None:
        def create_gene(snapshot: Snapshot, selection: Selection) -> EditResult:
            target = self._require_target(snapshot, selection)
            return gene_commands.create_gene(snapshot, target, selection.track_id == target.source.track.id)

        self._queue.submit("create gene", create_gene)

    def _shift_boundary(self, direction: int) -> None:
        has_candidate, step = False, direction * self.session.view.direction

        def move_boundary(snapshot: Snapshot, selection: Selection) -> EditResult:
            nonlocal has_candidate
            context = self._require_context(snapshot, selection)
            candidates = context.candidates.get(context.get_boundary(self.boundary), ())[::step]
            candidate = next((candidate for candidate in candidates if candidate.shift * step > 0), None)
            has_candidate = candidate is not None
            if not candidate:
                return EditResult(snapshot.project, selection.track_id, None)
            return gene_commands.move_gene(snapshot, context.target, candidate.gene)

        def report_last_candidate() -> None:
            if not has_candidate:
                self.session.notice.emit(f"There is no candidate further {'right' if direction > 0 else 'left'}.")

        self._queue.submit(_format_move_text(self.boundary), move_boundary, on_done=report_last_candidate)

    def _cycle_boundary(self) -> None:
        """Queued like an edit, so that it keeps its order among quick presses of [ and ]."""
        next_boundary = START_TITLE

        def find_next_boundary(snapshot: Snapshot, selection: Selection) -> EditResult:
            nonlocal next_boundary
            context = self._require_context(snapshot, selection)
            if titles := list(context.candidates):
                next_boundary = titles[(titles.index(context.get_boundary(self.boundary)) + 1) % len(titles)]
            return EditResult(snapshot.project, selection.track_id, None)

        def activate_boundary() -> None:
            self.set_active_boundary(next_boundary)
            self.session.notice.emit(f"[ and ] now move the {next_boundary.lower()}.")

        self._queue.submit("", find_next_boundary, on_done=activate_boundary)

    def _reveal_issue(self) -> None:
        session = self.session
        genome, snapshot = session.genome, session.snapshot

        def find_faulty_genes() -> list[Selection]:
            source = get_working_source(snapshot)
            issues = check_genes(snapshot.genome, source.query(), conventions=False)
            genes = dict.fromkeys(issue.feature for issue in issues)
            return [make_selection(gene, source.track.id) for gene in genes]

        def reveal_next(genes: list[Selection]) -> None:
            if not genes:
                session.notice.emit("No gene has a fault in its codons, splice sites, overlaps or locus tag.")
            elif session.genome is genome:
                index = _find_next_index(genes, session.selection, list(genome.sequences))
                session.reveal(genes[index])
                session.panel_requested.emit("Gene")
                session.notice.emit(f"Faulty gene {index + 1:,} of {len(genes):,}")

        session.worker.submit((self, "check"), find_faulty_genes, reveal_next, title="Checking genes")


def _format_move_text(boundary: str) -> str:
    return "move start" if boundary == START_TITLE else "move boundary"


def _find_next_index(genes: list[Selection], current: Selection | None, seqids: list[str]) -> int:
    """Return the index of the first of `genes` after `current`, which may just have been repaired."""
    if not current:
        return 0
    if current in genes:
        return (genes.index(current) + 1) % len(genes)
    ranks = {seqid: rank for rank, seqid in enumerate(seqids)}
    position = ranks[current.locus.seqid], current.locus.start
    return next((i for i, gene in enumerate(genes) if (ranks[gene.locus.seqid], gene.locus.start) >= position), 0)
