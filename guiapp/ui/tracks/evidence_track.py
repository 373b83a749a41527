"""The track of one file of evidence: coverage, junction arcs, protein hints and, when zoomed in, alignments."""

from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from guiapp.formats.io.text import format_quantity
from guiapp.genome.hints import CDS_PART, EXON_PART, INTRON, PROTEIN, START_CODON, STOP_CODON
from guiapp.project.evidence_summary import EvidenceSummary, is_too_large
from guiapp.project.project import Track
from guiapp.project.track_sources import EvidenceSource
from guiapp.runtime.arrays import Array
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.tracks import evidence_bands
from guiapp.ui.tracks.drawing import Canvas, draw_tag
from guiapp.ui.tracks.evidence_bands import Band
from guiapp.ui.tracks.junction_arcs import JunctionArcs, get_strand_colour
from guiapp.ui.tracks.track_view import TrackView
from guiapp.ui.tracks.track_widget import Fetch
from guiapp.ui.widgets.legend import LegendEntry
from guiapp.ui.widgets.theme import get_theme, with_opacity

type BandName = Literal["coverage", "junctions", "proteins", "alignments"]

MAX_ALIGNMENT_SPAN = 15_000  # In bases.
_BAND_HEIGHTS: dict[BandName, int] = {"coverage": 32, "junctions": 44, "proteins": 14, "alignments": 32}
_READ_BAND_HEIGHTS = {"tune": 44, "annotate": 74}  # By workspace.
_MIN_HEIGHT = 26
_KIND_NAMES = {INTRON: "Intron", START_CODON: "Start codon", STOP_CODON: "Stop codon", CDS_PART: "Coding part"}
_STRAND_NAMES = {1: "forward strand", -1: "reverse strand", 0: "unknown strand"}
_HIT_TOLERANCE = 3


class Content(NamedTuple):
    """What a file holds anywhere, so that its track keeps its layout while panning."""

    bands: tuple[BandName, ...] = ()
    has_reads: bool = False
    is_feature_file: bool = False
    warnings: tuple[str, ...] = ()


class EvidenceTrackView(TrackView):
    help = (
        "Aligned RNA or proteins: their depth, their introns as arcs that grow with their counts (forward strand "
        "above, reverse below) and, when zoomed in, the alignments. Dragged boundaries of genes snap to them."
    )
    data: EvidenceSummary | None

    def __init__(self, session: Session, track: Track) -> None:
        super().__init__(session, track)
        self.content = Content()

    @property
    def source(self) -> EvidenceSource:
        source = super().source
        assert isinstance(source, EvidenceSource)
        return source

    def set_track(self, track: Track) -> None:
        self.default_height = max(sum(self._get_natural_heights().values()) + 1, _MIN_HEIGHT)
        super().set_track(track)

    def plan_query(self) -> Fetch:
        (locus, bases_per_pixel), source, is_zoomed_in = self.get_fetch_window(), self.source, self._is_zoomed_in

        def query_summary() -> tuple[Content, EvidenceSummary | str]:
            evidence = source.get_evidence()
            (file,), kinds = evidence.files, evidence.files[0].hint_kinds
            has_band: dict[BandName, object] = {
                "coverage": file.has_coverage or EXON_PART in kinds,
                "junctions": INTRON in kinds,
                "proteins": kinds & {START_CODON, STOP_CODON, CDS_PART},
                "alignments": file.has_reads or file.has_transcripts,
            }
            bands = tuple(name for name in has_band if has_band[name])
            content = Content(bands, file.has_reads, file.is_feature_file, tuple(file.warnings))
            if is_too_large(evidence, locus):
                return content, "Zoom in to see the reads"
            return content, source.query(locus, bases_per_pixel, is_zoomed_in)

        return (locus, bases_per_pixel, is_zoomed_in, source.version), query_summary

    def set_data(self, data: object) -> None:
        if isinstance(data, tuple):
            content, data = data
            is_on_screen = not self.window().testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            if content.warnings and content.warnings != self.content.warnings and is_on_screen:
                self.session.problem.emit("\n".join(content.warnings[:2]))
            self.content = content
        super().set_data(data)
        self.set_track(self.track)

    def draw(self, painter: QPainter, canvas: Canvas) -> None:
        if not (summary := self.data):
            return
        for name, band in self.layout_bands(canvas.height).items():
            if name == "coverage":
                colour, is_log = self.track.colour or get_theme().neutral, self.track.scale == "log"
                evidence_bands.draw_coverage(painter, canvas, band, summary, colour, is_log)
            elif name == "proteins":
                evidence_bands.draw_coding_hints(painter, canvas, band, summary.coding_hints)
            elif name == "alignments":
                evidence_bands.draw_alignments(painter, canvas, band, summary)
            else:
                (arcs := JunctionArcs.from_introns(summary.introns, canvas, *band)).draw(painter, canvas)
                if arcs.omitted_count:
                    point, text = QPointF(canvas.width - 2, band.top + 7), f"{arcs.omitted_count:,} more not drawn"
                    draw_tag(painter, text, point, get_theme().muted, leftward=True)

    def layout_bands(self, height: int) -> dict[BandName, Band]:
        """Extra height goes to the alignments if they are shown. Otherwise all bands are scaled."""
        heights = self._get_natural_heights()
        if "alignments" in heights:
            heights["alignments"] += max(height - sum(heights.values()), 0)
        edges = np.cumsum([0, *heights.values()]) * height // max(sum(heights.values()), 1)
        return {name: Band(int(edges[i]), int(edges[i + 1] - edges[i])) for i, name in enumerate(heights)}

    def get_legend_entries(self) -> list[LegendEntry]:
        if not (summary := self.data):
            return []
        theme, kinds = get_theme(), set(summary.coding_hints["kind"].tolist())
        entries = [LegendEntry("Depth", self.track.colour or theme.neutral)] * (summary.depth is not None)
        for strand in sorted(set(summary.introns["strand"].tolist()), reverse=True):
            entries.append(LegendEntry(f"Intron, {_STRAND_NAMES[strand]}", get_strand_colour(strand), "line"))
        parts = summary.coding_hints[summary.coding_hints["kind"] == CDS_PART]
        for strand in sorted(set(parts["strand"].tolist()), reverse=True):
            colour = with_opacity(get_strand_colour(strand), evidence_bands.CDS_OPACITY)
            entries.append(LegendEntry(f"Coding part, {_STRAND_NAMES[strand]}", colour))
        codon_colours = {START_CODON: evidence_bands.get_start_colour(), STOP_CODON: theme.text}
        return entries + [
            LegendEntry(_KIND_NAMES[k], colour, "tick") for k, colour in codon_colours.items() if k in kinds
        ]

    def format_value(self, position: float) -> str:
        summary = self.data
        if not summary or summary.depth is None:
            return ""
        index = int((position - summary.start) // summary.bin_size)
        return f"depth {round(float(summary.depth[index]), 1):,g}" if 0 <= index < len(summary.depth) else ""

    def get_tooltip(self, point: QPointF) -> str:
        if self._find_band(point) == "coverage":
            return self.format_value(self.canvas.to_position(point.x())).capitalize()
        if not (item := self._find_item(point)):
            return ""
        title, start, end, strand = item
        locus = self.to_locus(start, end)
        return f"{title}\n{locus.format(self.session.view.sequence)}\n{end - start:,} bp, {_STRAND_NAMES[strand]}"

    def handle_click(self, point: QPointF) -> None:
        item = self._find_item(point)
        self.session.select(Selection(self.to_locus(*item[1:3])) if item else None)

    @property
    def _is_zoomed_in(self) -> bool:
        return self.session.view.span <= MAX_ALIGNMENT_SPAN

    def _get_natural_heights(self) -> dict[BandName, int]:
        heights = {
            name: _BAND_HEIGHTS[name] for name in self.content.bands if name != "alignments" or self._is_zoomed_in
        }
        if "alignments" in heights and self.content.has_reads:
            heights["alignments"] = _READ_BAND_HEIGHTS[self.session.workspace]
        return heights

    def _find_band(self, point: QPointF) -> BandName | None:
        bands = self.layout_bands(self.canvas.height).items()
        return next((name for name, band in bands if 0 <= point.y() - band.top < band.height), None)

    def _find_item(self, point: QPointF) -> tuple[str, int, int, int] | None:
        """Return the title, start, end and strand of the hint or alignment at `point`."""
        summary, name, canvas = self.data, self._find_band(point), self.canvas
        if not summary or not name:
            return None
        band, position = self.layout_bands(canvas.height)[name], canvas.to_position(point.x())
        margin = _HIT_TOLERANCE / canvas.pixels_per_base
        if name == "junctions":
            return _describe_hint(JunctionArcs.from_introns(summary.introns, canvas, *band).find_intron(point))
        if name == "proteins":
            hints = summary.coding_hints
            hints = hints[(hints["start"] - margin <= position) & (position < hints["end"] + margin)]
            return _describe_hint(hints[hints["kind"].argmin()] if len(hints) else None)  # Codons come first.
        if name == "alignments":
            reads, row = summary.alignments, (point.y() - band.top - 2) // evidence_bands.fit_row_height(band, summary)
            for index in np.flatnonzero((summary.rows == row) & (reads.start <= position) & (position < reads.end)):
                introns = format_quantity(int(reads.block_count[index]) - 1, "intron")
                title = "Read" if self.content.has_reads else format_quantity(round(reads.count[index]), "alignment")
                return (
                    f"{title} with {introns}",
                    int(reads.start[index]),
                    int(reads.end[index]),
                    int(reads.strand[index]),
                )
        return None


def _describe_hint(hint: Array | None) -> tuple[str, int, int, int] | None:
    if hint is None:
        return None
    support = format_quantity(round(float(hint["count"])), "protein" if hint["source"] == PROTEIN else "read")
    title = f"{_KIND_NAMES[int(hint['kind'])]}: {support}{', high confidence' * bool(hint['is_high_confidence'])}"
    return title, int(hint["start"]), int(hint["end"]), int(hint["strand"])
