"""Lists a track's features in a table, beside the qualifiers of the selected feature."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QWidget

from guiapp.genome.feature import ORF_KIND
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.search.hits import Hits
from guiapp.genome.search.listing import select_table_rows
from guiapp.project.track_sources import MAX_IMPLICIT_PREDICTION_BASES, FeatureSource
from guiapp.ui.editing.qualifiers import QualifierEditor
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.context_entry import Target, set_context_entry
from guiapp.ui.widgets.controls import (
    KeyedComboBox,
    add_toolbar_layout,
    make_line_edit,
    make_status_label,
    set_accessible_text,
)
from guiapp.ui.widgets.layouts import add_splitter
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.widgets.tables import FeatureRowModel, RowTableView

_QUALIFIER_BY_COLUMN = {"Name": "gene", "Locus tag": "locus_tag", "Product": "product"}
_REGION_KINDS = {ORF_KIND, "biological_region"}
_MIN_EDITOR_WIDTH = 250  # In pixels. It leaves room to type a product.


class _TaggedRowModel(FeatureRowModel):
    columns: ClassVar = {"Name": 100, "Locus tag": 110} | FeatureRowModel.columns

    def get_cells(self, row: int) -> Sequence[str]:
        name, *others = super().get_cells(row)
        return name, self.get_entry(row)[1].get("locus_tag"), *others


class FeaturesPanel(Panel):
    title = "Features"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._track_box = KeyedComboBox("feature_lane", "The track to list.")
        set_properties(self._track_box, minimumContentsLength=10, accessibleName="feature track")
        self._kind_box = KeyedComboBox("feature_kind", "List one kind of feature.")
        self._kind_box.setMinimumContentsLength(6)
        filter_help = "List features with all these words in their qualifiers."
        self._filter = make_line_edit("feature_filter", "Filter", filter_help)
        self._in_view = QCheckBox("In view")
        set_accessible_text(self._in_view, "features_in_view", "List only what the tracks show.")
        self._status = make_status_label("feature_count")
        self._model = _TaggedRowModel(self)
        self.table = RowTableView(self._model, "feature_table", sortable=True)
        self.editor = set_properties(QualifierEditor(session), minimumWidth=_MIN_EDITOR_WIDTH)
        self._request_key: object = None
        self._cache: tuple[object, Features] | None = None  # Filtering and sorting need no new query.
        self._pending_track_id = ""
        table_pane = QWidget()
        controls = self._track_box, self._kind_box, self._in_view, self._filter, self._status
        add_toolbar_layout(table_pane, controls, self.table)
        add_splitter(self, {table_pane: 700, self.editor: 300})

        self.table.row_selected.connect(lambda row: session.reveal(self._model.get_selection(row)))
        self.table.doubleClicked.connect(self._edit_cell)
        session.genome_changed.connect(self._reset)
        session.selection_changed.connect(self._handle_selection_change)
        session.view.changed.connect(self._handle_view_change)
        self.refresh_on_signals(session.project_changed, self.table.sort_changed, self._in_view.toggled)
        self.refresh_on_signals(self._track_box.currentIndexChanged, self._kind_box.currentIndexChanged)
        self.refresh_on_signals(self._filter.textChanged)

    def get_menu_actions(self) -> dict[str, list[QAction]]:
        return {"Edit": [self.editor.edit_action]}

    def get_selection_actions(self) -> list[QAction]:
        return [set_context_entry(self.editor.edit_action, Target.FEATURE, "Edit &Qualifiers of {}")]

    def refresh(self) -> None:
        session, cache = self.session, self._cache
        genome, all_sources = session.genome, session.snapshot.list_sources(FeatureSource)
        sources = {s.track.id: s for s in all_sources if s.track.visible or not s.analysis}
        self._track_box.set_entries({track_id: source.title for track_id, source in sources.items()})
        if track_id := self._pending_track_id:
            self._pending_track_id = ""
            self._track_box.setCurrentIndex(max(self._track_box.findData(track_id), 0))
        self.editor.refresh()
        source = sources.get(self._track_box.key)
        scope = session.view.locus if source and self._is_limited_to_view(source) else None
        if not source or (scope and _is_too_long(source, scope.length)):
            self._clear("Zoom in to list this track." if source else "There is no track to list.")
            return
        query_key = genome, source.track.id, source.version, scope
        criteria = self._filter.text(), self._kind_box.key, *self.table.sort_order
        if (query_key, criteria) == self._request_key:
            self.table.show_row(self._model.find_row(session.selection))
            return
        self._request_key = query_key, criteria

        def list_features() -> tuple[Hits, list[str]]:
            features = cache[1] if cache and cache[0] == query_key else source.query(scope)
            hits = Hits(source.track.id, features, select_table_rows(features, *criteria))
            return hits, sorted(features.kind.count_rows())

        on_result = partial(self._show_rows, genome, query_key, scope is not None, bool(source.analysis))
        session.worker.submit(self, list_features, on_result, on_error=self._clear)

    def _edit_cell(self, index: QModelIndex) -> None:
        if key := _QUALIFIER_BY_COLUMN.get(list(self._model.columns)[index.column()]):
            self.session.select(self._model.get_selection(index.row()))
            self.editor.edit_value(key)

    def _is_limited_to_view(self, source: FeatureSource) -> bool:
        return _is_too_long(source, self.session.genome.length) or self._in_view.isChecked()

    def _show_rows(
        self, genome: Genome, key: object, in_view: bool, is_prediction: bool, result: tuple[Hits, list[str]]
    ) -> None:
        (hits, kinds), selected_kind = result, self._kind_box.key
        self._cache = key, hits.features
        kinds = [*kinds, selected_kind] if in_view else kinds
        self._kind_box.set_entries({"": "All kinds"} | {kind: kind for kind in kinds if kind})
        if self._kind_box.key != selected_kind:
            self.invalidate()
        has_same_rows = bool(self._model.groups) and np.array_equal(self._model.groups[0].rows, hits.rows)
        scroll_position = self.table.verticalScrollBar().value() if has_same_rows else 0
        self._model.show(genome, [hits])
        has_only_regions = bool(kinds) and _REGION_KINDS.issuperset(kinds) and is_prediction
        for column, title in enumerate(self._model.columns):  # Regions have no names, so their location comes first.
            self.table.setColumnHidden(column, has_only_regions and title in _QUALIFIER_BY_COLUMN)
        self.table.verticalScrollBar().setValue(scroll_position)
        self.table.show_row(self._model.find_row(self.session.selection))
        self.table.set_placeholder("")
        total = f" of {len(hits.features):,}" if len(hits.rows) != len(hits.features) else ""
        self._status.setText(f"{len(hits.rows):,}{total} {'in view' if in_view else 'listed'}")

    def _clear(self, message: str) -> None:
        self.session.worker.cancel(self)
        self._request_key = self._cache = None
        self._model.show(self.session.genome, [])
        self._status.clear()
        self.table.set_placeholder(message)

    def _reset(self) -> None:
        self._clear("")
        self._track_box.set_entries({})

    def _handle_selection_change(self) -> None:
        selection = self.session.selection
        self._pending_track_id = selection.track_id if selection and selection.feature else ""
        self.invalidate()

    def _handle_view_change(self) -> None:
        for source in self.session.snapshot.list_sources(FeatureSource):
            if source.track.id == self._track_box.key and self._is_limited_to_view(source):
                self.invalidate()


def _is_too_long(source: FeatureSource, base_count: int) -> bool:
    return bool(source.analysis) and base_count > (source.max_view_length or MAX_IMPLICIT_PREDICTION_BASES)
