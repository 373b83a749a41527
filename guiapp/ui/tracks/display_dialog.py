"""The dialog that filters, labels and colours a feature track."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from guiapp.formats.loading.placement import drop_landmarks
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.project.feature_display import FeatureDisplay
from guiapp.project.track_sources import MAX_IMPLICIT_PREDICTION_BASES, FeatureSource
from guiapp.runtime.jobs import checkpoint
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.feature_filter import flag_principal, get_display_types
from guiapp.ui.tracks.feature_styles import CATEGORY_COLOURS, make_qualifier_reader
from guiapp.ui.widgets.controls import KeyedComboBox, set_accessible_text
from guiapp.ui.widgets.panel import set_properties

_MAX_SAMPLED_FEATURES = 20_000  # Of each type.
_QUALIFIER_PREFIX = "/"  # Tells a qualifier from the fixed entries of a combo box, as in INSDC files.
_LABEL_MODES = {"name": "Name", "none": "No labels"}
_COLOUR_MODES = {"auto": "Automatic", "type": "Type", "strand": "Strand", "frame": "Frame"}
_TYPE_ROLE = Qt.ItemDataRole.UserRole


class TrackSummary(NamedTuple):
    type_counts: Counter[str]
    value_counts: dict[str, Counter[str]]  # By qualifier key.


def summarise_track(source: FeatureSource, view: Locus) -> TrackSummary:
    """Count the types and qualifier values of the drawn features. Of a slow prediction, only `view` is read."""
    is_slow = source.analysis and (source.max_view_length or source.genome.length > MAX_IMPLICIT_PREDICTION_BASES)
    end = min(view.end, view.start + (source.max_view_length or view.length))
    features = source.query(view._replace(end=end) if is_slow else None)
    type_counts, value_counts = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for part in _split_by_sequence(features, source):
        types, is_principal = get_display_types(part), flag_principal(part)
        read_qualifiers = make_qualifier_reader(part)
        for row in np.flatnonzero(is_principal).tolist():
            checkpoint()
            type_counts[name := types[row]] += 1
            if type_counts[name] <= _MAX_SAMPLED_FEATURES:
                for key, value in read_qualifiers(row).items():
                    value_counts[key][value] += 1
    value_counts.pop("translation", None)
    return TrackSummary(type_counts, dict(value_counts))


def _split_by_sequence(features: Features, source: FeatureSource) -> Iterator[Features]:
    for seqid in features.seqid.count_rows():
        if (sequence := source.genome.sequences.get(seqid)) is not None:
            yield drop_landmarks(features.take(np.array(features.get_sequence_rows(seqid))), sequence.length)


class DisplayDialog(QDialog):
    """Each change applies at once, as one undo step."""

    def __init__(self, parent: QWidget, session: Session, source: FeatureSource) -> None:
        super().__init__(parent)
        self._session, self._track_id, self._summary = session, source.track.id, TrackSummary(Counter(), {})
        set_properties(self, windowTitle=f"Display of {source.title}", minimumWidth=380)
        self._type_list = set_accessible_text(QListWidget(), "shown_types", "Clear a box to hide that type.")
        self._label_box = KeyedComboBox("label_by", "The text on each feature. A qualifier of its gene counts too.")
        help = f"The {len(CATEGORY_COLOURS)} commonest types or values get a colour. The key is under the track's name."
        self._colour_box = KeyedComboBox("colour_by", help)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        for text, slot in (("Show &All", self._show_all_types), ("&Hide All", self._hide_all_types)):
            buttons.addButton(text, QDialogButtonBox.ButtonRole.ResetRole).clicked.connect(slot)
        form = QFormLayout(self)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("&Label", self._label_box)
        form.addRow("C&olour by", self._colour_box)
        form.addRow("&Types", self._type_list)
        form.addRow(buttons)
        buttons.button(QDialogButtonBox.StandardButton.Close).setDefault(True)

        buttons.rejected.connect(self.reject)
        self._label_box.activated.connect(self._apply_label)
        self._colour_box.activated.connect(self._apply_colour)
        self._type_list.itemChanged.connect(self._apply_type)
        session.project_changed.connect(self._update_controls)
        session.genome_changed.connect(self.reject)
        self.finished.connect(self._discard)
        work = partial(summarise_track, source, session.view.locus)
        session.worker.submit(self, work, self._set_summary, title=f"Reading {source.title}")
        self._update_controls()

    @property
    def _display(self) -> FeatureDisplay:
        return self._session.project.get_track(self._track_id).display

    def _discard(self) -> None:
        self._session.worker.cancel(self)
        self.deleteLater()

    def _set_summary(self, summary: TrackSummary) -> None:
        self._summary = summary
        self._type_list.clear()
        self._update_controls()

    def _update_controls(self) -> None:
        if all(track.id != self._track_id for track in self._session.project.tracks):
            self.reject()
            return
        display, label = self._display, self._display.label_qualifier
        keys = sorted({*self._summary.value_counts, label or "", display.colour_qualifier} - {""}, key=str.casefold)
        qualifiers = {_QUALIFIER_PREFIX + key: _QUALIFIER_PREFIX + key for key in keys}
        label_key = _QUALIFIER_PREFIX + label if label else "none" if label is None else "name"
        is_by_qualifier = display.colour_mode == "qualifier"
        colour_key = _QUALIFIER_PREFIX + display.colour_qualifier if is_by_qualifier else display.colour_mode
        for box, modes, key in (
            (self._label_box, _LABEL_MODES, label_key),
            (self._colour_box, _COLOUR_MODES, colour_key),
        ):
            box.set_entries(modes | qualifiers)
            box.setCurrentIndex(box.findData(key))
        self._update_type_list(display.hidden_types)

    def _update_type_list(self, hidden_types: frozenset[str]) -> None:
        type_list, counts = self._type_list, self._summary.type_counts
        type_list.blockSignals(True)
        items = {(item := type_list.item(row)).data(_TYPE_ROLE): item for row in range(type_list.count())}
        for name in dict.fromkeys([*items, *dict(counts.most_common()), *sorted(hidden_types)]):
            item = items.get(name) or QListWidgetItem(f"{name} ({counts[name]:,})", type_list)
            item.setData(_TYPE_ROLE, name)
            item.setCheckState(Qt.CheckState.Unchecked if name in hidden_types else Qt.CheckState.Checked)
        type_list.blockSignals(False)

    def _change_display(self, undo_text: str, **fields: Any) -> None:
        project = self._session.project.with_track(self._track_id, display=replace(self._display, **fields))
        self._session.change(project, undo_text)

    def _apply_label(self) -> None:
        key = self._label_box.key
        self._change_display("change labels", label_qualifier={"name": "", "none": None}.get(key, key[1:]))

    def _apply_colour(self) -> None:
        key, summary = self._colour_box.key, self._summary
        mode, qualifier = (key, "") if key in _COLOUR_MODES else ("qualifier", key[1:])
        counts = summary.type_counts if mode == "type" else summary.value_counts.get(qualifier, Counter())
        values = tuple(value for value, _ in counts.most_common(len(CATEGORY_COLOURS)))
        self._change_display("recolour track", colour_mode=mode, colour_qualifier=qualifier, colour_values=values)

    def _apply_type(self, item: QListWidgetItem) -> None:
        self._change_display("filter track", hidden_types=self._display.hidden_types ^ {item.data(_TYPE_ROLE)})

    def _show_all_types(self) -> None:
        self._change_display("filter track", hidden_types=frozenset())

    def _hide_all_types(self) -> None:
        self._change_display("filter track", hidden_types=self._display.hidden_types | set(self._summary.type_counts))
