import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QMenu

import guiapp
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from guiapp.project.curve_summary import summarise_curve
from guiapp.project.project import Project, Track
from guiapp.ui.state.session import Session
from guiapp.ui.tracks.density import Density
from guiapp.ui.tracks.glyph_labels import shorten_label
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.tracks.value_axis import ValueAxis
from guiapp.ui.widgets.figure import Figure, save_figure
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna, generate_gene, make_genome
from tests.ui.helpers import click_base, drag_mouse, enter_text, trigger_action


def open_context_menu(window, track_id):
    window.stack.views[track_id].customContextMenuRequested.emit(QPoint(20, 10))
    return window.stack.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)[-1]


def trigger_context_action(window, track_id, text):
    menu = open_context_menu(window, track_id)
    trigger_action(menu, text)
    menu.close()
    wait_until_idle(window.session)


def make_genome_with_features(bases, *features, circular=False):
    annotation = Annotation("genes", Features.from_features(features))
    return replace(make_genome(bases, circular), annotations=(annotation,))


@pytest.mark.parametrize("length", [2_000_000, 9_000_000])
def test_summary_yields_preview_first_and_exact_result_last(length):
    genome, ami = make_genome(generate_dna(length)), get_registry()["ami"]
    settings = {"window": 300, "step": 12}
    first, *_, last = summarise_curve(genome, ami, settings, Locus("chr", 0, length), length / 1000)
    values, size = guiapp.track(genome, **settings).values, int(last.spacing) // 12
    bins = values[: len(values) // size * size].reshape(-1, size)
    assert (first.is_preview, last.is_preview) == (True, False)
    np.testing.assert_allclose(last.points.mean[0, : len(bins)], bins.mean(axis=1))
    expected_band = np.quantile(bins, [0.1, 0.9], axis=1)
    np.testing.assert_allclose(last.points.band[:, : len(bins)], expected_band, rtol=0.05)
    assert first.points.mean.mean() == pytest.approx(values.mean(), rel=0.1)


def test_preview_reuses_cached_exact_values():
    genome, ami = make_genome(generate_dna(6_000_000)), get_registry()["ami"]
    settings = {"window": 300, "step": 12}
    *_, middle = summarise_curve(genome, ami, settings, Locus("chr", 2_500_000, 3_000_000), 6000)
    mixed = next(summarise_curve(genome, ami, settings, Locus("chr", 0, 6_000_000), 6000))
    x, is_exact = mixed.points.x, np.isin(mixed.points.x, middle.points.x)
    assert mixed.is_preview and x[0] < 20_000 and x[-1] > 5_980_000
    assert np.diff(x).min() > 0 and np.diff(x).max() < 2 * mixed.spacing
    np.testing.assert_array_equal(mixed.points.mean[:, is_exact], middle.points.mean)


def test_duplicated_track_can_override_window(browser):
    trigger_context_action(browser, "ami", "Duplicate")
    enter_text(browser, "own window", "900")
    original, duplicate = (browser.stack.views[name].data.points.mean for name in ("ami", "ami 2"))
    assert browser.session.project.get_track("ami 2").overrides == {"window": 900}
    assert duplicate.mean() < original.mean()


def test_tracks_can_be_hidden_moved_resized_and_rescaled(browser):
    trigger_context_action(browser, "iq", "Hide")
    ami, fourier = browser.stack.views["ami"], browser.stack.views["fourier"]
    drag_mouse(fourier, QPoint(30, 10), fourier.mapFromGlobal(ami.mapToGlobal(QPoint(30, 5))), step_count=1)
    wait_until_idle(browser.session)
    assert list(browser.stack.views)[-2:] == ["fourier", "ami"]
    drag_mouse(fourier, QPoint(400, fourier.height() - 2), QPoint(400, 40))
    wait_until_idle(browser.session)
    assert fourier.height() == 40
    images = [ami.grab().toImage()]
    for scale in ("Linear", "Log", "Significance"):
        trigger_context_action(browser, "ami", scale)
        assert ami.grab().toImage() not in images
        images.append(ami.grab().toImage())


def test_feature_track_shows_density_when_zoomed_out(browser):
    track_view = next(iter(browser.stack.views.values()))
    assert "gatA" in track_view.data.labels
    enter_text(browser, "locus", "CG0037")
    assert isinstance(track_view.data, Density)


def test_gene_transcript_exons_and_cds_form_one_glyph(open_window):
    exons = Piece(100, 500, 1), Piece(900, 1500, 1)
    cds = Feature("chr", "CDS", (Piece(300, 500, 1), Piece(900, 1300, 1)))
    gene = Feature("chr", "gene", (Piece(100, 1500, 1),), qualifiers=(("gene", "<b>HBB"),))
    parts = [Feature("chr", "exon", (exon,)) for exon in exons]
    window = open_window(
        make_genome_with_features(generate_dna(2000), gene, Feature("chr", "mRNA", exons), cds, *parts)
    )
    track_view = window.stack.views["annotation:genes"]
    assert track_view.data.labels == ["<b>HBB"]
    assert track_view.data.pieces.is_thin.tolist() == [True, True, False, False]
    click_base(track_view, 700, 12)
    assert window.session.selection.feature == cds


def test_feature_across_origin_is_selectable_at_both_ends(open_window):
    feature = Feature("chr", "CDS", (Piece(4700, 5300, -1),))
    window = open_window(make_genome_with_features(generate_dna(5000), feature, circular=True))
    for position in (100, 4900):
        window.session.select(None)
        click_base(window.stack.views["annotation:genes"], position, 12)
        assert window.session.selection.feature == feature


def test_frames_track_uses_genetic_code_of_sequence_and_shows_gaps_and_masking(open_window):
    bases = b"ATGTGATAA" + b"N" * 30 + b"acgt" * 10 + b"TTACAT"
    window = open_window(Genome.from_sequences(Sequence("chr", bases, genetic_code=4)))
    data = window.stack.views["frames"].data
    assert data.codons.residues[0, :9:3].tobytes() == b"MW*"
    assert data.codons.residues[1, -4::3].tobytes() == b"*M"
    assert (np.ravel(data.gaps).tolist(), np.ravel(data.masked).tolist()) == ([9, 39], [39, 79])


@pytest.mark.parametrize("bases", [b"A", b"N" * 5000, b"A" * 5000])
def test_degenerate_sequences_draw_without_error(open_window, bases):
    window = open_window(make_genome(bases))
    assert not window.grab().isNull()
    assert [widget.failure for widget in window.stack.track_widgets if widget.failure] == []


class _RepeatedBases:
    """A source of 250 Mb that repeats a unit of 1,000 bases without storing the whole sequence."""

    unit = generate_gene(333) + b"A"

    def __len__(self):
        return 250_000_000

    def __getitem__(self, span):
        offset, length = span.start % 1000, span.stop - span.start
        return (self.unit * (length // 1000 + 2))[offset : offset + length]


def test_svg_matches_png_at_base_zoom_and_large_coordinates(qapp, tmp_path):
    session = Session()
    stack = TrackStack(session)
    tracks = Track("frames", "frames"), Track("ami", "analysis", "ami")
    genome = Genome.from_sequences(Sequence("chr", _RepeatedBases()))
    session.set_genome(genome, Project(tracks=tracks), Locus("chr", 249_000_000, 249_000_080))
    stack.resize(1000, 400)
    stack.show()
    wait_until_idle(session)
    for name in ("x.png", "x.svg"):
        save_figure(tmp_path / name, Figure(stack.paint_figure), FigureOptions(1000, 400))
    session.worker.close()
    stack.close()
    png = QImage(str(tmp_path / "x.png"))
    svg = png.copy()
    svg.fill(0)
    with QPainter(svg) as painter:
        QSvgRenderer(str(tmp_path / "x.svg")).render(painter)
    png_pixels, svg_pixels = (np.array(image.constBits(), np.int16) for image in (png, svg))
    assert np.mean(abs(png_pixels - svg_pixels) > 12) < 0.04 < np.mean(png_pixels < 240)
    assert "<image" not in (text := (tmp_path / "x.svg").read_text())
    assert re.search(r"249,000,0\d0", text)


def test_genes_are_laid_out_in_top_row_before_other_features(open_window):
    rows = ("variation", 100, 2500), ("CDS", 300, 900), ("tRNA", 1000, 1100), ("repeat_region", 1050, 1500)
    features = (Feature("chr", kind, (Piece(start, end, 1),)) for kind, start, end in rows)
    window = open_window(make_genome_with_features(generate_dna(3000), *features))
    track_view = next(view for view in window.stack.views.values() if view.track.kind == "annotation")
    assert track_view.data.level.tolist() == [1, 0, 0, 2]


@pytest.mark.parametrize("height", [62, 92, 200])
def test_value_axis_has_at_least_two_ticks_for_any_maximum(height):
    for maximum in np.geomspace(1e-4, 100, 200):
        axis = ValueAxis("auto", 0.5, None).fit_limits(np.array([0, maximum]), from_zero=True)
        assert len(axis.compute_ticks(height)) >= 2


def test_narrow_prediction_shows_its_confidence_instead_of_a_truncated_tag(qapp):
    assert [shorten_label("FS_00003 97%", 11, width) for width in (500, 50)] == ["FS_00003 97%", "97%"]
    assert shorten_label("gapA 97%", 11, 30) == "gapA"
    assert shorten_label("ribosomal protein", 11, 50) == "ribosomal protein"


def test_duplicate_with_same_range_keeps_its_own_label(open_window):
    rows = ("CDS", "X_1"), ("gene", "X_2"), ("CDS", "X_2")
    features = (Feature("chr", kind, (Piece(100, 1300, 1),), qualifiers=(("locus_tag", tag),)) for kind, tag in rows)
    window = open_window(make_genome_with_features(generate_dna(2000), *features))
    assert sorted(window.stack.views["annotation:genes"].data.labels) == ["X_1", "X_2"]
