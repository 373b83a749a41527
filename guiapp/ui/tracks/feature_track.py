"""Draws a feature track: arrows packed in rows, or their density when zoomed far out."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from guiapp.editing.consistency import without_qualifiers
from guiapp.genome.feature import Feature
from guiapp.genome.locus import get_feature_locus
from guiapp.project.feature_display import RowLayout
from guiapp.project.project import Track
from guiapp.project.track_sources import FeatureSource, PredictionSource
from guiapp.ui.state.session import Session, make_selection
from guiapp.ui.tracks.boundary_editor import BoundaryEditor, GlyphCopy
from guiapp.ui.tracks.density import Density
from guiapp.ui.tracks.drawing import Canvas, fill_boxes
from guiapp.ui.tracks.edit_marks import draw_edit_dots, draw_fault_mark, draw_rejected, iter_rejected
from guiapp.ui.tracks.feature_gutter import TOGGLE_BOX, FeatureGutter, make_legend_entries, select_gutter_entries
from guiapp.ui.tracks.feature_styles import KeyEntry, get_palette
from guiapp.ui.tracks.glyph_edits import iter_lineage
from guiapp.ui.tracks.glyph_labels import paint_labels
from guiapp.ui.tracks.glyph_names import GlyphNames
from guiapp.ui.tracks.glyph_picture import GlyphPicture
from guiapp.ui.tracks.glyph_shapes import paint_glyphs
from guiapp.ui.tracks.glyphs import Glyphs, lay_out_glyphs
from guiapp.ui.tracks.row_geometry import get_full_height
from guiapp.ui.tracks.row_layout import MIN_GROWTH_LIMIT, FittedHeight, toggle_row_layout
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import DragHandler, Fetch
from guiapp.ui.tracks.view_features import to_sequence_coordinates
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import get_theme

_MAX_EXPANDED_HEIGHT = 3000


class FeatureTrackView(TrackView):
    help = (
        "Features from the file, pointing along their strand; a ragged end is partial. Coding parts take the colour of "
        "their frame and, zoomed in, show their amino acids. RNA genes are hollow, pseudogenes hatched, repeats "
        "striped and suggestions dashed. Far out, the bars show how much of each strand is covered."
    )
    data: Glyphs | Density | None
    fitted_height_changed = Signal()

    def __init__(self, session: Session, track: Track) -> None:
        super().__init__(session, track)
        self.default_height = 68 if not self.analysis else 26 if track.source_name == "regions" else 48
        if self.analysis and self.analysis.is_sparse:
            self.default_height = 18  # It grows when a feature comes into view.
        self._picture: GlyphPicture | None = None
        self._drawn_picture: GlyphPicture | None = None  # During a gesture, that of the buffer.
        self._gutter: tuple[object, FeatureGutter] | None = None
        self._fitted_height, self._growth_limit = FittedHeight(), MIN_GROWTH_LIMIT
        self.boundary_editor = BoundaryEditor(self, self._find_glyph_copies)
        self._tagged_version: object = None  # The last version whose locus tags became known after it was fetched.
        session.worker.idle.connect(self._fetch_locus_tags)

    @property
    def picture(self) -> GlyphPicture | None:
        """The glyphs as they are on the screen."""
        return self._get_picture(self.data, self.canvas) if isinstance(self.data, Glyphs) else None

    def plan_query(self) -> Fetch:
        source, window = self.source, self.get_fetch_window()
        assert isinstance(source, FeatureSource)
        key = window, source.version, self.track.display, self._tagged_version
        return key, partial(lay_out_glyphs, source, *window)

    def _fetch_locus_tags(self) -> None:
        """Fetch untagged genes again once another job, such as a list of all genes, has numbered them."""
        if not (isinstance(self.data, Glyphs) and self.data.features and self.track in self.session.project.tracks):
            return
        source = self.source
        is_numbered = isinstance(source, PredictionSource) and source.has_locus_tags and source.has_cached_stop_keys
        if is_numbered and not self.data.features[0].get("locus_tag"):
            self._tagged_version = source.version
            self.sync()

    def set_track(self, track: Track) -> None:
        if track.display != self.track.display or track.height != self.track.height:
            self._fitted_height.allow_shrinking()
        super().set_track(track)

    def set_growth_limit(self, height: int) -> None:
        if height != self._growth_limit:
            self._growth_limit = height
            self.set_track(self.track)

    def compute_growth(self, growth_limit: int) -> int:
        """Return how much the height would change with `growth_limit`."""
        return self._compute_height(growth_limit) - self._compute_height(self._growth_limit)

    def set_data(self, data: object) -> None:
        super().set_data(data)
        self._fit_height(is_new_data=True)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self._compute_height(self._growth_limit))

    def get_legend_entries(self) -> list[LegendEntry]:
        picture = self.picture
        return make_legend_entries(self.track, picture.key if picture else self.data.key if self.data else [])

    def get_gutter_state(self, canvas: Canvas) -> object:
        return self._get_gutter(), self._get_link_text(), canvas.height

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        gutter = self._get_gutter()
        gutter.paint(painter, self.accessibleName(), canvas.height)
        if painter.device() is self.image.pixmap:  # A figure has no controls.
            gutter.paint_controls(painter, self._get_link_text(), canvas.height)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        data, palette, self._drawn_picture = self.data, get_palette(self.track, get_theme()), None
        if isinstance(data, Density):
            data.draw(painter, canvas, *(palette[entry.colour] for entry in data.key))
        elif isinstance(data, Glyphs):
            # The canvas of a gesture buffer exceeds the view, whose glyphs decide the rows.
            is_wider = canvas.span > self.session.view.span
            self._drawn_picture = self._get_picture(data, self.canvas if is_wider else canvas)
            paint_glyphs(painter, self._drawn_picture.with_canvas(canvas), palette)

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        if not self._drawn_picture:
            return
        glyphs = self._drawn_picture.glyphs
        if glyphs.has_labels or glyphs.edited.any() or self._drawn_picture.overflow_count:
            picture = self._drawn_picture.with_canvas(canvas)
            paint_labels(painter, picture, get_palette(self.track, get_theme()))
            for glyph in filter(picture.visible.__getitem__, glyphs.faults):
                draw_fault_mark(painter, picture.get_box(glyph))
            if (is_edited := picture.visible & glyphs.edited).any():
                draw_edit_dots(painter, picture.left[is_edited], picture.top[is_edited])
        draw_rejected(painter, canvas, glyphs.rejected, self.session.view.sequence)

    def can_buffer_area(self) -> bool:
        return True

    def draw_overlay(self, painter: QPainter, canvas: Canvas) -> None:
        super().draw_overlay(painter, canvas)
        selection = self.session.selection
        if not (selection and selection.feature and selection.track_id == self.track.id):
            return
        for box, _ in self._find_glyph_copies(selection.feature) if not self.boundary_editor.drag else ():
            painter.setPen(QPen(QColor(get_theme().text), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box.adjusted(-1, -1, 0, 0))
            self._draw_caret(painter, canvas, box)
        self.boundary_editor.draw(painter, canvas)

    def sync(self) -> None:
        super().sync()
        self.boundary_editor.sync_targets()
        if self.session.is_open:
            self._fitted_height.follow_view(self.session.view)
            self._fit_height(is_new_data=False)

    def discard(self) -> None:
        self.boundary_editor.discard()
        super().discard()

    def begin_drag(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> DragHandler | None:
        if layout := self._find_layout_control(point):
            toggle_row_layout(self.session, self.track, layout)
            return None
        return self.boundary_editor.begin_drag(point, modifiers) or super().begin_drag(point, modifiers)

    def get_cursor_shape(self, point: QPointF) -> Qt.CursorShape:
        if self._find_layout_control(point):
            return Qt.CursorShape.PointingHandCursor
        is_on_handle = self.boundary_editor.find_handle(point)
        return Qt.CursorShape.SizeHorCursor if is_on_handle else super().get_cursor_shape(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._find_layout_control(self.to_canvas_point(event.position())):
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.boundary_editor.commit_drag()
        super().mouseReleaseEvent(event)

    def find_feature(self, point: QPointF) -> Feature | None:
        """Return the feature or the rejected prediction at `point`."""
        if not (picture := self.picture):
            return None
        if (index := picture.find_glyph(point)) is not None:
            return self._get_feature(picture.glyphs, index)
        boxes = iter_rejected(picture.canvas, picture.glyphs.rejected, self.session.view.sequence)
        return next((old for old, box in boxes if box.contains(point)), None)

    def describe_feature(self, feature: Feature) -> tuple[str, bool]:
        """Return the name of `feature`, which may be that of its gene, and whether the user has edited it."""
        if isinstance(glyphs := self.data, Glyphs):
            for index in self._find_glyphs(glyphs, feature):
                name = GlyphNames(glyphs.features, "").get_name(glyphs.rows[index], glyphs.outline[index])
                return name, bool(glyphs.edited[index])
        return feature.label, any(feature in edit.features for edit in self.source.edits)

    def handle_click(self, point: QPointF) -> None:
        session, picture, feature, position = self.session, self.picture, self.find_feature(point), None
        if picture and (index := picture.find_glyph(point)) is not None:
            # A click just outside the glyph also selects it, so the base is clamped.
            base = math.floor(picture.canvas.to_position(point.x()))
            base = min(max(base, picture.glyphs.start[index]), picture.glyphs.end[index] - 1)
            position = int(base) % session.view.sequence.length
        session.select(make_selection(feature, self.track.id) if feature else None)
        session.clicked_position = position
        self.update()
        session.track_clicked.emit()

    def get_tooltip(self, point: QPointF) -> str:
        glyphs = self.data
        if not isinstance(glyphs, Glyphs) or self.boundary_editor.drag:
            return ""
        if (index := self._get_picture(glyphs, self.canvas).find_glyph(point)) is None:
            return ""
        feature = self._get_feature(glyphs, index)
        tags = (row.get("locus_tag") for row in iter_lineage(glyphs.features, glyphs.rows[index]))
        tag = next(filter(None, tags), "")
        location = get_feature_locus(feature).format(self.session.view.sequence)
        lines = (
            f"{feature.kind} {feature.label[:200]}",
            f"Isoform {isoform_id}" if (isoform_id := glyphs.isoform_ids.get(index)) else "",
            f"Locus tag {tag[:200]}" if tag and tag != feature.label else "",
            feature.get("product")[:400],
            location + {1: ", forward", -1: ", reverse", 0: ""}[feature.strand],
            "" if feature.score is None else f"Score {feature.score:.3g}",
            *(f"Fault: the CDS {fault}." for fault in glyphs.faults.get(index, ())),
        )
        return "\n".join(filter(None, lines))

    def _compute_height(self, growth_limit: int) -> int:
        """Return the height that the track would have with `growth_limit`."""
        height, layout = self.track.height or self.default_height, self.track.display.layout
        if self.track.height:
            return height
        max_height = growth_limit if layout == "fitted" else _MAX_EXPANDED_HEIGHT
        min_height = min(height, get_full_height(1, True) + 1) if layout == "collapsed" else height
        return max(min(self._fitted_height.value, max_height), min_height)

    def _fit_height(self, is_new_data: bool) -> None:
        if self.data is None or self.boundary_editor.drag:
            return
        picture, display = self.picture, self.track.display
        has_gutter_priority = display.layout != "collapsed" or display.colour_mode != "auto" or display.hidden_types
        required_height = max(
            picture.full_height if picture else 0, self._get_gutter().height * bool(has_gutter_priority)
        )
        previous_height = self._fitted_height.value
        self._fitted_height.update(required_height + 1, is_new_data)  # The border takes one pixel.
        if self._fitted_height.value != previous_height:
            self.set_track(self.track)
            self.fitted_height_changed.emit()

    def _get_gutter_key(self) -> list[KeyEntry]:
        """Most tracks have no entry for the gutter, which spares them the search for those in view."""
        key = select_gutter_entries(self.track, self.data.key if self.data else [])
        return select_gutter_entries(self.track, picture.key) if key and (picture := self.picture) else key

    def _get_gutter(self) -> FeatureGutter:
        key, is_density = self._get_gutter_key(), isinstance(self.data, Density)
        dependencies = self.track, key, is_density, get_theme()
        if not self._gutter or self._gutter[0] != dependencies:
            self._gutter = dependencies, FeatureGutter(self.track, key, is_density)
        return self._gutter[1]

    def _get_link_text(self) -> str:
        """Return the text of the gutter's link, which is shown while the rows are compressed or expanded."""
        if not (picture := self.picture) or picture.glyphs.is_collapsed:
            return ""
        if self.track.display.layout == "expanded" and not self.track.height:
            return "Fit to the window" if self.height() > self._growth_limit else ""
        is_compressed = picture.full_height > picture.canvas.height and picture.level_count > 1
        return f"Expand {picture.level_count:,} rows" if is_compressed else ""

    def _find_layout_control(self, point: QPointF) -> RowLayout | None:
        """Return the layout that a click at `point` toggles."""
        if point.x() >= 0:
            return None
        point = point + QPointF(GUTTER_WIDTH, 0)
        if TOGGLE_BOX.contains(point):
            return "collapsed"
        is_on_link = self._get_link_text() and self._get_gutter().get_link_box(self.canvas.height).contains(point)
        return "expanded" if is_on_link else None

    def _draw_caret(self, painter: QPainter, canvas: Canvas, box: QRectF) -> None:
        if (position := self.session.clicked_position) is not None:
            for offset in self.session.view.sequence.wrap_offsets:
                if box.left() - 1 <= (x := canvas.to_x(position + offset + 0.5)) <= box.right() + 1:
                    fill_boxes(painter, get_theme().text, x, x, box.top() - 3, box.height() + 6)

    def _find_glyph_copies(self, feature: Feature) -> list[GlyphCopy]:
        """Return the visible glyphs of `feature`. A circular sequence can show it on both sides of the origin."""
        if not (picture := self.picture):
            return []
        glyphs = picture.glyphs
        return [
            GlyphCopy(picture.get_box(index), int(glyphs.features.start[glyphs.rows[index]] - feature.start))
            for index in self._find_glyphs(glyphs, feature)
            if picture.visible[index]
        ]

    def _find_glyphs(self, glyphs: Glyphs, feature: Feature) -> list[int]:
        sequence = self.session.view.sequence
        has_same_start = (glyphs.features.start[glyphs.rows] - feature.start) % sequence.length == 0
        candidates = np.flatnonzero(has_same_start & (glyphs.features.size[glyphs.rows] == feature.size)).tolist()
        return [index for index in candidates if self._is_glyph_of(glyphs, index, feature)]

    def _is_glyph_of(self, glyphs: Glyphs, index: int, feature: Feature) -> bool:
        """An unedited prediction matches under any locus tag, because a slider renumbers tags that are not stored."""
        ignored_keys = ["locus_tag", "ID", "Parent", "gene_id"] if self.analysis and not glyphs.edited[index] else []
        drawn = self._get_feature(glyphs, index)
        return without_qualifiers(drawn, *ignored_keys) == without_qualifiers(feature, *ignored_keys)

    def _get_picture(self, glyphs: Glyphs, canvas: Canvas) -> GlyphPicture:
        """Cached, because every pointer move needs it."""
        if not (self._picture and self._picture.glyphs is glyphs and self._picture.canvas == canvas):
            self._picture = GlyphPicture(glyphs, canvas)
        return self._picture

    def _get_feature(self, glyphs: Glyphs, index: int) -> Feature:
        return to_sequence_coordinates(glyphs.features[glyphs.rows[index]], self.session.view.sequence.length)
