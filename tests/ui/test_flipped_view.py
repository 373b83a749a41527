"""The view that shows the minus strand from left to right."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QStaticText
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guiapp.genome.bases import reverse_complement
from guiapp.ui.tracks.drawing import LEFT
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.widgets.theme import get_font
from guiapp.ui.widgets.upright_painter import UprightTextPainter, mirror_x_axis
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna, make_genome
from tests.phage import write_phage
from tests.ui.annotation_helpers import CONTROL, SHIFT, click_button, write_small_genome
from tests.ui.gene_helpers import click_frame, click_gene, list_genes
from tests.ui.helpers import (
    LEFT_BUTTON,
    click_base,
    drag_mouse,
    find_widget,
    get_point,
    make_zoom_wheel_event,
    press_key,
)

Key = Qt.Key


@pytest.fixture
def window(open_window, tmp_path):
    return open_window(write_phage(tmp_path), locus="2001-8000", flip=True)


def to_array(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[:, :, :3].astype(int)


def grab_drawing_area(track_widget):
    return to_array(track_widget.grab().toImage())[:, GUTTER_WIDTH:]


def test_key_and_button_flip_and_keep_the_coordinates(open_window, tmp_path):
    window = open_window(*write_small_genome(tmp_path), locus="chr1:501-3500")
    press_key(window, Key.Key_R, CONTROL)
    assert window.session.view.is_flipped and find_widget(window, "flip_view").isChecked()
    assert find_widget(window, "locus").text() == "chr1:501-3,500"
    click_button(window, "flip_view")
    assert not window.session.view.is_flipped and not find_widget(window, "flip_view").isChecked()


def test_track_is_mirrored(window):
    segments = window.stack.views["segments"]
    flipped = grab_drawing_area(segments)
    press_key(window, Key.Key_R, CONTROL)
    unflipped = grab_drawing_area(segments)
    assert (flipped != unflipped).any() and (flipped[:, ::-1] == unflipped).all()


def test_top_strand_reads_as_the_reverse_complement(open_window):
    bases, strands = generate_dna(60), []
    for genome, flip in ((make_genome(bases), True), (make_genome(reverse_complement(bases)), False)):
        frames = open_window(genome, flip=flip).stack.views["frames"]
        tops, height = frames._compute_rows(frames.canvas)
        top = int(np.sort(tops)[2]) + height
        ink = grab_drawing_area(frames)[top : top + height, :, 0] < 160
        # Compare the height profile of each letter, because its position is rounded.
        edges = np.linspace(0, ink.shape[1], len(bases), endpoint=False).round().astype(int)
        strands.append(np.add.reduceat(ink, edges, axis=1, dtype=int).T.tolist())
    assert strands[0] == strands[1] and len({tuple(letter) for letter in strands[0]}) == 4


@pytest.mark.parametrize(
    "draw",
    [
        lambda painter: painter.drawText(QRectF(10, 0, 150, 30), LEFT, "RF7"),
        lambda painter: painter.drawText(10, 0, 150, 30, LEFT, "RF7"),
        lambda painter: painter.drawText(QRectF(10, 0, 150, 30), "RF7"),
        lambda painter: painter.drawText(QPointF(10, 20), "RF7"),
        lambda painter: painter.drawText(10, 20, "RF7"),
        lambda painter: painter.drawStaticText(10, 5, QStaticText("RF7")),
    ],
)
def test_text_is_upright_at_the_mirrored_position(qapp, draw):
    shapes, centres = [], []
    for is_mirrored in (False, True):
        image = QImage(200, 30, QImage.Format.Format_RGB32)
        image.fill(Qt.GlobalColor.white)
        with UprightTextPainter(image) as painter:
            painter.setFont(get_font(14))
            if is_mirrored:
                mirror_x_axis(painter, 200)
            draw(painter)
        ink = to_array(image)[:, :, 1] < 128
        columns = np.flatnonzero(ink.any(axis=0))
        shapes.append(ink[:, columns[0] : columns[-1] + 1].tolist())
        centres.append((columns[0] + columns[-1]) / 2)
    assert shapes[0] == shapes[1] and centres[1] == pytest.approx(199 - centres[0], abs=2.5)


def test_dragging_keeps_the_base_under_the_pointer(window):
    frames = window.stack.views["frames"]
    start = get_point(frames, 5000)
    drag_mouse(frames, start, end := start + QPoint(120, 0))
    assert window.session.view.start > 2000 and get_point(frames, 5000) == end


def test_wheel_zooms_about_the_pointer_and_pans_with_the_screen(window):
    frames, view = window.stack.views["frames"], window.session.view
    point = get_point(frames, 3000)
    QApplication.sendEvent(frames, make_zoom_wheel_event(point, 240))
    assert view.span < 6000 and get_point(frames, 3000).x() == pytest.approx(point.x(), abs=1)
    QApplication.sendEvent(frames, make_zoom_wheel_event(point, -120, SHIFT))
    assert get_point(frames, 3000).x() < point.x() - 10


def test_keys_follow_the_screen(window):
    view = window.session.view
    press_key(window, Key.Key_Right)
    assert view.start == 1400
    press_key(window, Key.Key_Home)
    assert view.end == view.sequence.length
    press_key(window, Key.Key_End)
    assert view.start == 0


def test_next_feature_is_on_the_right(window):
    genes = list_genes(window)
    index = next(index for index, gene in enumerate(genes) if gene.start > 4000)
    click_gene(window, genes[index])
    assert window.session.selection.feature == genes[index]
    press_key(window, Key.Key_F)
    assert window.session.selection.feature == genes[index - 1]


def test_bracket_moves_the_start_towards_that_side_of_the_screen(window):
    gene = next(gene for gene in list_genes(window) if gene.start > 2500 and gene.strand > 0)
    click_gene(window, gene)
    press_key(window, Key.Key_BracketLeft)
    assert window.session.selection.feature.start > gene.start


def test_selection_dragged_into_the_gutter_ends_at_the_highest_coordinate(window):
    ruler = window.stack.ruler
    drag_mouse(ruler, get_point(ruler, 5000), QPoint(20, 10))
    locus = window.session.selection.locus
    assert (locus.start, locus.end) == (pytest.approx(5000, abs=7), 8000)


def test_click_on_the_top_frame_selects_a_reverse_codon(open_window):
    window = open_window(make_genome(generate_dna(90)), flip=True)
    click_base(window.stack.views["frames"], 31.5, y=6)
    assert window.session.selection.locus[1:] == (30, 33, -1)
    click_frame(window, 31.5, frame=1)
    assert window.session.selection.locus[1:] == (31, 34, 1)


def test_boundary_follows_the_pointer(open_window, tmp_path):
    window = open_window(*write_small_genome(tmp_path), locus="chr1:2961-3140", flip=True)
    view = next(iter(window.stack.views.values()))
    click_base(view, 3040, y=12)
    drag_mouse(view, get_point(view, 3080, 12), get_point(view, 3100, 12), Qt.KeyboardModifier.AltModifier)
    wait_until_idle(window.session)
    assert window.session.selection.locus[1:3] == (3000, 3100)


def test_pointer_readout_names_the_base_under_the_pointer(open_window):
    window = open_window(make_genome(generate_dna(90)), flip=True)
    QTest.mouseClick(window.stack.ruler, LEFT_BUTTON, pos=QPoint(GUTTER_WIDTH + 3, 10))
    QTest.mouseMove(window.stack.ruler, QPoint(GUTTER_WIDTH + 4, 10))
    assert find_widget(window, "readout").text().startswith("chr:90")


def test_project_stores_the_flip(open_window, tmp_path):
    window = open_window(write_phage(tmp_path), locus="1001-6000")
    window.autosave.save_to(tmp_path / "forward.framescope")
    click_button(window, "flip_view")
    window.autosave.save_to(tmp_path / "flipped.framescope")
    for name in ("forward", "flipped"):
        window.opener.open([tmp_path / f"{name}.framescope"])
        wait_until_idle(window.session)
        assert find_widget(window, "flip_view").isChecked() == window.session.view.is_flipped == (name == "flipped")
        assert window.session.view.locus[1:] == (1000, 6000, 0)
    assert open_window(tmp_path / "forward.framescope", flip=True).session.view.is_flipped
