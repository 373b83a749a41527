"""Draws the six-frame track: three forward frames, the two strands, and three reverse frames."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from guiapp.genome.bases import complement
from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.project import Track
from guiapp.project.track_sources import AnnotationSource
from guiapp.runtime.arrays import Floats
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks.drawing import RIGHT, Canvas, draw_text, fill_boxes, fill_columns
from guiapp.ui.tracks.frames_data import (
    MAX_CODON_BASES_PER_PIXEL,
    Codons,
    FrameData,
    FramePosteriors,
    compute_posteriors,
    get_model_versions,
    read_frame_data,
)
from guiapp.ui.tracks.symbols import draw_symbols
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import Fetch
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import get_theme, with_opacity

# The minimum pixels per base at which each element is drawn.
_MIN_BASE_ZOOM = 7
_MIN_RESIDUE_ZOOM = 3
_MIN_START_CODON_ZOOM = 0.15
_STOP = ord("*")
_START_STYLES = {2: ("ATG", 1.0), 1: ("Other start codon", 0.4)}  # Label and opacity, by `Codons.starts` value.


class FrameTrackView(TrackView):
    default_height = 99
    max_expanded_height = 230
    help = (
        "Each line is a reading frame: tall ticks are stops, short ones are starts, a bar marks an annotated gene and "
        "shading is the gene model's probability of coding. The middle band shows gaps and soft masking and, "
        "zoomed in, both strands."
    )
    data: FrameData | None

    def __init__(self, session: Session, track: Track) -> None:
        super().__init__(session, track)
        self.posteriors: FramePosteriors | None = None
        self._model_key: object = None
        self._posterior_window: object = None

    def set_track(self, track: Track) -> None:
        self.is_expanding = self.session.workspace == "annotate"
        super().set_track(track)

    def get_legend_entries(self) -> list[LegendEntry]:
        theme, data, zoom = get_theme(), self.data, self.canvas.pixels_per_base
        entries = [LegendEntry(f"Frame {name}", colour) for name, colour in zip(FRAME_NAMES, theme.frames, strict=True)]
        if data and data.codons:
            entries.append(LegendEntry("Stop codon", _get_stop_colour(zoom), "tick" if zoom < 1 else "box"))
            if zoom >= _MIN_START_CODON_ZOOM:
                entries += [
                    LegendEntry(label, with_opacity(theme.accent, opacity), "tick" if zoom < 1 else "line")
                    for label, opacity in _START_STYLES.values()
                ]
            if self.posteriors:
                entries.append(LegendEntry("Height of shading: probability of coding", with_opacity(theme.muted, 0.25)))
        if data and data.masked.size:
            entries.append(LegendEntry("Soft-masked", theme.neutral))
        if data and data.gaps.size:
            entries.append(LegendEntry("Assembly gap", theme.missed))
        return entries

    def sync(self) -> None:
        if self.session.is_open and self.isVisible():
            self._sync_posteriors()
        super().sync()

    def discard(self) -> None:
        self.session.worker.cancel((self, "posteriors"))
        super().discard()

    def _sync_posteriors(self) -> None:
        """Fetch the posteriors in a separate job, so that the codons never wait for a model to train."""
        session, job_key, window = self.session, (self, "posteriors"), self.get_fetch_window()
        model_key = session.genome, session.view.sequence, get_model_versions(session.snapshot)
        if model_key != self._model_key:
            session.worker.cancel(job_key)
            self._model_key, self._posterior_window, self.posteriors = model_key, None, None
            self.redraw()
        if window != self._posterior_window and window[1] <= MAX_CODON_BASES_PER_PIXEL:
            self._posterior_window = window
            work = partial(compute_posteriors, session.snapshot, *window)
            # The model's track gets the same error, and reports it.
            session.worker.submit(job_key, work, self._set_posteriors, on_error=lambda message: None)

    def _set_posteriors(self, posteriors: FramePosteriors | None) -> None:
        self.posteriors = posteriors
        self.sync()
        self.redraw_data()

    def plan_query(self) -> Fetch:
        sources, window = self.session.snapshot.list_sources(AnnotationSource), self.get_fetch_window()
        annotation = next((source for source in sources if source.track.visible), None)
        posteriors = self.posteriors
        code = (posteriors.code_segments or posteriors.code) if posteriors else self.session.view.sequence.reading_code
        version = window, code, annotation and annotation.version
        return version, partial(read_frame_data, self.source, annotation, code, *window)

    def get_gutter_state(self, canvas: Canvas) -> object:
        return canvas.pixels_per_base >= _MIN_BASE_ZOOM

    def can_buffer_area(self) -> bool:
        return True

    def draw_gutter(self, painter: QPainter, canvas: Canvas) -> None:
        super().draw_gutter(painter, canvas)
        tops, height = self._compute_rows(canvas)
        for name, colour, top in zip(FRAME_NAMES, get_theme().frames, tops.tolist(), strict=True):
            fill_boxes(painter, colour, GUTTER_WIDTH - 5, GUTTER_WIDTH - 2, top, height - 1)
            if height >= 9:
                box = QRectF(GUTTER_WIDTH - 40, top, 32, height)
                draw_text(painter, name, box, get_theme().muted, RIGHT, size=10)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        theme, data = get_theme(), self.data
        tops, height = self._compute_rows(canvas)
        fill_boxes(painter, theme.panel, 0, canvas.width, tops, height - 1)
        if data is None:
            return
        if posteriors := self.posteriors if data.codons else None:
            self._draw_posteriors(painter, canvas, posteriors)
        opacity, bar_height = (1.0, max(2, height // 5)) if posteriors else (0.6, height - 1)
        for frame, top in enumerate(tops.tolist()):
            in_frame = data.cds_frame == frame
            left, right = map(canvas.to_clipped_x, (data.cds_start[in_frame], data.cds_end[in_frame]))
            fill_boxes(painter, with_opacity(theme.frames[frame], opacity), left, right, top, bar_height)
        upper_row, lower_row = np.sort(tops)[2:4]
        band_top, band_height = upper_row + height, lower_row - upper_row - height - 1
        has_text = canvas.pixels_per_base >= _MIN_BASE_ZOOM
        fill_boxes(painter, theme.line, 0, canvas.width, band_top + band_height // 2, 1)
        for (start, end), colour, top, box_height in (
            (data.masked, with_opacity(theme.neutral, 0.35 if has_text else 0.9), band_top, band_height),
            (data.gaps, with_opacity(theme.missed, 0.2), 0, canvas.height),
            (data.gaps, with_opacity(theme.missed, 0.3 if has_text else 1), band_top, band_height),
        ):
            fill_boxes(painter, colour, canvas.to_clipped_x(start), canvas.to_clipped_x(end), top, box_height)
        if data.codons:
            self._draw_codons(painter, canvas, data.codons)

    def draw_labels(self, painter: QPainter, canvas: Canvas) -> None:
        if self.data and not (self.data.codons or len(self.data.cds_start)):
            tops, height = self._compute_rows(canvas)
            box = QRectF(0, float(tops.min()), canvas.width, 3 * height)
            draw_text(painter, "Zoom in for stop codons", box, get_theme().muted)

    def handle_click(self, point: QPointF) -> None:
        tops, height = self._compute_rows(self.canvas)
        position = math.floor(self.canvas.to_position(point.x()))
        if frames := np.flatnonzero((tops <= point.y()) & (point.y() < tops + height)).tolist():
            start = position - (position - frames[0]) % 3
            codon_locus = self.to_locus(start, start + 3, strand=-1 if frames[0] > 2 else 1)
            self.session.select(Selection(codon_locus, None, self.track.id))
            self.session.track_clicked.emit()
        else:
            self.session.select(Selection(self.to_locus(position, position + 1)))

    def _compute_rows(self, canvas: Canvas) -> tuple[Floats, int]:
        """Return the top of each frame's row and the row height. The strand that reads rightwards is on top."""
        has_text = canvas.pixels_per_base >= _MIN_BASE_ZOOM
        height = max(2, (canvas.height - 2) // 8 if has_text else (canvas.height - 10) // 6)
        offsets = height * np.arange(3.0)
        strands = [2 + offsets, canvas.height - 1 - 3 * height + offsets]
        return np.concatenate(strands[:: self.session.view.direction]), height

    def _draw_posteriors(self, painter: QPainter, canvas: Canvas, posteriors: FramePosteriors) -> None:
        tops, height = self._compute_rows(canvas)
        locus, bin_count = posteriors.locus, posteriors.coding.shape[1]
        bins = np.floor((canvas.column_positions - locus.start) * bin_count / locus.length)
        values = posteriors.coding[:, bins.clip(0, bin_count - 1).astype(int)]
        for frame, heights in enumerate(np.round(values * ((bins >= 0) & (bins < bin_count)) * (height - 1))):
            fill_columns(painter, with_opacity(get_theme().frames[frame], 0.45), heights, tops[frame] + height - 1)

    def _draw_codons(self, painter: QPainter, canvas: Canvas, codons: Codons) -> None:
        theme, zoom = get_theme(), canvas.pixels_per_base
        tops, height = self._compute_rows(canvas)
        begin = max(math.floor(canvas.start) - 2 - codons.position, 0)
        end = max(math.ceil(canvas.start + canvas.span) - codons.position, begin)
        has_text = zoom >= _MIN_RESIDUE_ZOOM and height >= 9
        stop_colour = _get_stop_colour(zoom)
        width = 3 * zoom if zoom >= 0.5 else 0
        tick_height = 2 if has_text else height // 3
        for frame, top in enumerate(tops.tolist()):
            offset = begin + (frame - codons.position - begin) % 3
            residues, starts = (array[frame // 3, offset:end:3] for array in (codons.residues, codons.starts))
            x = canvas.to_x(codons.position + offset + 3 * np.arange(len(residues)))
            stop_x = x[residues == _STOP] if width else np.unique(np.round(x[residues == _STOP]))
            fill_boxes(painter, stop_colour, stop_x, stop_x + width, top, height - 1)
            for start_type, (_, opacity) in _START_STYLES.items() if zoom >= _MIN_START_CODON_ZOOM else ():
                left, colour = x[starts == start_type], with_opacity(theme.accent, opacity)
                fill_boxes(painter, colour, left, left + width, top + height - 1 - tick_height, tick_height)
            if has_text:
                draw_symbols(painter, theme.text, residues, x + 1.5 * zoom, top, height, 3 * zoom)
        if zoom >= _MIN_BASE_ZOOM and height >= 9:
            forward = codons.bases[begin:end]
            x = canvas.to_x(codons.position + begin + 0.5 + np.arange(len(forward)))
            upper_row, lower_row = np.sort(tops)[2:4]
            strands = (forward, complement(forward))[:: self.session.view.direction]
            for bases, top in zip(strands, (upper_row + height, lower_row - height), strict=True):
                draw_symbols(painter, theme.text, np.frombuffer(bases, np.uint8), x, top, height, zoom)


def _get_stop_colour(pixels_per_base: float) -> QColor:
    """Dense stops are fainter, so that ORFs remain visible as empty intervals. So are stops behind text."""
    opacity = 0.25 if pixels_per_base >= _MIN_RESIDUE_ZOOM else min(0.8, 0.06 + 1.5 * math.sqrt(pixels_per_base))
    return with_opacity(get_theme().text, opacity)
