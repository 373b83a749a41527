"""Finds names, products, motifs and peptides, and steps through the hits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from PySide6.QtGui import QAction, QKeySequence

from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.search.hits import Hits, get_identifier
from guiapp.genome.search.names import find_names, get_gene_extent
from guiapp.genome.search.peptide import PEPTIDE_PREFIX, find_in_six_frames, list_peptide_hits, parse_peptide
from guiapp.genome.search.queries import find_sites, infer_motif, infer_peptide, rank_hits
from guiapp.genome.search.scan import MAX_SITE_COUNT
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import (
    MAX_IMPLICIT_PREDICTION_BASES,
    AnnotationSource,
    FeatureSource,
    PredictionSource,
)
from guiapp.runtime.errors import InputError
from guiapp.ui.state.session import Marks, Session
from guiapp.ui.widgets.controls import add_toolbar_layout, make_button, make_line_edit, make_status_label
from guiapp.ui.widgets.panel import Panel
from guiapp.ui.widgets.tables import FeatureRowModel, RowTableView

_Key = QKeySequence.StandardKey
_QUERY_HELP = (
    "Words in any qualifier, an IUPAC motif on both strands, or a peptide in six frames and in spliced CDS, "
    f"with X for any residue. Text that is valid DNA is read as DNA, unless it starts with {PEPTIDE_PREFIX}"
)
_GENE_MARGIN = 0.1  # On either side of a gene with several transcripts, as a fraction of its length.


class _Result(NamedTuple):
    groups: list[Hits]
    reading: str = ""  # "DNA" or "a peptide", if the query was searched as a sequence.
    is_final: bool = False


def _iter_results(query: str, snapshot: Snapshot, view: Locus) -> Iterator[_Result]:
    """Yield the hits so far. Annotations go first, as motifs, peptides and predictions are slow."""
    genome, is_large = snapshot.genome, snapshot.genome.length > MAX_IMPLICIT_PREDICTION_BASES
    annotations = {source.track.id: source.query() for source in snapshot.list_sources(AnnotationSource)}
    name_hits = find_names(query, annotations)
    if is_large and name_hits and name_hits[0].exact and not query.isupper():
        yield _Result(name_hits)
    if peptide := infer_peptide(query, name_hits):
        frame_sites = find_in_six_frames(genome, peptide)
        yield _Result(name_hits + list_peptide_hits(genome, peptide, annotations, frame_sites), "a peptide")
        predictions = _query_predictions(snapshot, view if is_large else None)
        peptide_hits = list_peptide_hits(genome, peptide, annotations | predictions, frame_sites)
        yield _Result(name_hits + find_names(query, predictions) + peptide_hits, "a peptide", is_final=True)
        return
    site_hits, reading = find_sites(query, genome, name_hits), "DNA" if infer_motif(query, name_hits) else ""
    yield _Result(rank_hits(query, name_hits, site_hits), reading)
    name_hits += find_names(query, _query_predictions(snapshot, None))
    yield _Result(rank_hits(query, name_hits, site_hits), reading, is_final=True)


def _query_predictions(snapshot: Snapshot, locus: Locus | None) -> dict[str, Features]:
    """Return the visible predictions in `locus`. Of a hidden track, or too long a range, only the edited ones."""
    predictions = {}
    for source in snapshot.list_sources(PredictionSource):
        predictions[source.track.id] = Features.from_features(edit.new for edit in source.edits if edit.new)
        max_length = (locus and source.max_view_length) or MAX_IMPLICIT_PREDICTION_BASES
        if source.track.visible and (locus or snapshot.genome).length <= max_length:
            with suppress(InputError):  # The track itself shows the error.
                predictions[source.track.id] = source.query(locus)
    return predictions


class _HitRowModel(FeatureRowModel):
    columns: ClassVar = {"Track": 130, "ID": 120, **FeatureRowModel.columns}
    track_titles: dict[str, str]

    def get_cells(self, row: int) -> Sequence[str]:
        hits, feature = self.get_hits(row), self.get_entry(row)[1]
        track_title = self.track_titles.get(hits.track_id or hits.cds_track_id, "Sequence")
        return track_title, get_identifier(feature), *super().get_cells(row)


class SearchPanel(Panel):
    title = "Search"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._query_edit = make_line_edit("search", "Name, product, motif or peptide", _QUERY_HELP)
        self._status = make_status_label("search_count")
        self._model = _HitRowModel(self)
        self.table = RowTableView(self._model, "search_table")
        self._query, self._row, self._is_step_pending = "", -1, False
        self._reading, self._is_running = "", False
        self._should_zoom = False  # A search from the locus box also zooms to its hit.
        self._track_versions: object = None
        previous_button = make_button("\u2191", "previous_hit", "Previous hit")
        next_button = make_button("\u2193", "next_hit", "Next hit")
        self._peptide_button = make_button("Search as Peptide", "search_as_peptide", "Read the text as amino acids")
        self._peptide_button.clicked.connect(lambda: self._search_and_zoom(PEPTIDE_PREFIX + self._query))
        controls = [self._query_edit, previous_button, next_button, self._peptide_button, self._status]
        add_toolbar_layout(self, controls, self.table)
        self._peptide_button.hide()
        self._actions = [QAction(text, self) for text in ("&Find\u2026", "Find &Next", "Find Pre&vious")]
        for action, key in zip(self._actions, (_Key.Find, _Key.FindNext, _Key.FindPrevious), strict=True):
            action.setShortcuts(key)
        self._actions[0].triggered.connect(self._focus_query)
        for signal in (self._actions[1].triggered, next_button.clicked, self._query_edit.returnPressed):
            signal.connect(lambda: self._step_hit(1))
        for signal in (self._actions[2].triggered, previous_button.clicked):
            signal.connect(lambda: self._step_hit(-1))
        self.table.row_selected.connect(self._go_to_hit)
        session.search_requested.connect(self._search_and_zoom)
        session.genome_changed.connect(self._reset)
        session.worker.idle.connect(self._report_cancellation)
        session.selection_changed.connect(lambda: session.set_marks(self.title, ()))
        self.refresh_on_signals(session.project_changed)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"Edit": self._actions}

    def refresh(self) -> None:
        if self._query and self._track_versions != self._get_track_versions():
            self._start_search(self._query, step=0)

    def _get_track_versions(self) -> object:
        sources = self.session.snapshot.list_sources(FeatureSource)
        return [(source.track.id, source.version) for source in sources]

    def _focus_query(self) -> None:
        if self.session.is_open:
            self.session.panel_requested.emit(self.title)
            self._query_edit.setFocus()
            self._query_edit.selectAll()

    def _search_and_zoom(self, query: str) -> None:
        self._query_edit.setText(query)
        self._should_zoom = True
        self._step_hit(1)

    def _step_hit(self, step: int) -> None:
        if not (query := self._query_edit.text().strip()):
            self._focus_query()
        elif query != self._query or not self._model.count:
            self._row = -1
            self._model.show(self.session.genome, [])
            self._start_search(query, step)
        elif self._track_versions != self._get_track_versions():
            self._start_search(query, step)
        else:
            self._go_to_hit((self._row + step) % self._model.count)

    def _start_search(self, query: str, step: int) -> None:
        """Search in the background, and move by `step` rows when the first hits arrive."""
        genome, snapshot = self.session.genome, self.session.snapshot
        self._query, self._track_versions = query, self._get_track_versions()
        self._is_step_pending = bool(step)
        self._model.track_titles = {s.track.id: s.title for s in snapshot.list_sources(FeatureSource)}
        self._status.setText("Searching\u2026")
        self.session.worker.cancel(self)
        self._peptide_button.hide()
        self._is_running = True
        work = partial(_iter_results, query, snapshot, self.session.view.locus)
        on_result, title = partial(self._show_hits, genome, step), "Searching" if step else ""
        self.session.worker.submit(self, work, on_result, on_error=self._show_error, title=title)

    def _show_error(self, message: str) -> None:
        self._reset()
        self.session.problem.emit(message)

    def _report_cancellation(self) -> None:
        """If the worker is idle before the final hits arrive, the user has cancelled the search."""
        if self._is_running:
            self._is_running, self._track_versions = False, None  # Enter then repeats the search.
            self._status.setText(f"Cancelled, {self._model.count:,} found")

    def _show_hits(self, genome: Genome, step: int, result: _Result) -> None:
        groups, self._reading, is_final = result
        self._is_running = not is_final
        is_peptide_too = self._reading != "a peptide" and self._query.isupper() and bool(parse_peptide(self._query))
        self._peptide_button.setVisible(is_peptide_too)
        current_hit = self._model.get_selection(self._row) if 0 <= self._row < self._model.count else None
        self._model.show(genome, groups)
        count, row = self._model.count, self._model.find_row(current_hit)
        self._row = row if row >= 0 else min(self._row, count - 1)
        self.table.show_row(row)
        self._update_status()
        if count and self._is_step_pending:
            self._is_step_pending = False
            if count > 1:
                self.session.panel_requested.emit(self.title)
            if self._row < 0:
                self._go_to_first_hit()
            else:
                self._go_to_hit((self._row + step) % count)
        elif is_final and self._is_step_pending and not self._query_edit.hasFocus():
            message = f"Nothing matches {self._query!r}. Give a range, a name, an IUPAC motif or {PEPTIDE_PREFIX}MKV."
            self.session.problem.emit(message)

    def _find_first_row(self) -> int:
        """Return the row of the best name hit, or of the first motif site from the start of the view."""
        hits, view = self._model.groups[0], self.session.view
        if hits.track_id or not hits.features.get_sequence_rows(view.sequence.name):
            return 0
        return hits.features.find_rows_by_start(view.sequence.name, int(view.start)).start % len(hits.rows)

    def _go_to_first_hit(self) -> None:
        """Go to the first hit or, if it is one of several transcripts, select the longest and show the whole gene."""
        hits, row = self._model.groups[0], self._find_first_row()
        selection = self._model.get_selection(row)
        extent = get_gene_extent(hits, selection.feature) if selection.feature else selection.locus
        if extent.length == selection.locus.length:
            self._go_to_hit(row)
            return
        features = hits.features
        indices = np.flatnonzero(np.isin(hits.rows, features.find_overlapping(extent.seqid, extent.start, extent.end)))
        self._row = int(indices[(features.end - features.start)[hits.rows[indices]].argmax()])
        self._should_zoom = False
        self.table.show_row(self._row)
        self.session.select(self._model.get_selection(self._row))
        self.session.go_to(extent, _GENE_MARGIN)
        self._update_status()

    def _go_to_hit(self, row: int) -> None:
        self._row = row
        self.table.show_row(row)
        self.session.reveal(self._model.get_selection(row), self._should_zoom)
        self._should_zoom = False
        if track_id := self._model.get_hits(row).cds_track_id:  # The selection includes introns, and marks do not.
            site = self._model.get_entry(row)[1]
            start, end, _ = np.array(site.pieces).T
            self.session.set_marks(self.title, (Marks(track_id, site.seqid, start, end, "accent"),))
        self._update_status()

    def _update_status(self) -> None:
        count = self._model.count
        is_capped = any(not hits.track_id and len(hits.rows) >= MAX_SITE_COUNT for hits in self._model.groups)
        text = f"{self._row + 1:,} of {count:,}" if self._row >= 0 else f"{count:,} found"
        if not count:
            text = "Searching\u2026" if self._is_running else "Nothing matches"
        reading = f", read as {self._reading}" if self._reading and (count or not self._is_running) else ""
        self._status.setText(text + reading + "; later sites are left out" * is_capped)

    def _reset(self) -> None:
        self.session.worker.cancel(self)
        self._query, self._row, self._is_running = "", -1, False
        self._model.show(self.session.genome, [])
        self._status.clear()
        self._peptide_button.hide()
