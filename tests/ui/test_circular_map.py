import math
import random
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPolygonF, QTransform
from PySide6.QtTest import QTest

from guiapp.cli.window import snapshot as snapshot_command
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.project.project import Track
from guiapp.ui.circular.dense_ring import DenseRing
from guiapp.ui.circular.feature_colours import FeatureColours
from guiapp.ui.circular.feature_ring import FeatureRing
from guiapp.ui.circular.labels import spread_positions
from guiapp.ui.circular.picture import MapContent, MapPicture
from guiapp.ui.circular.projection import Projection, to_point
from guiapp.ui.tracks.feature_styles import FORWARD_COLOUR, REVERSE_COLOUR
from guiapp.ui.widgets.theme import LIGHT, get_theme
from guiapp.ui.window.application import snapshot, wait_until_idle
from tests.project.edits import record_edit
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, enter_text, find_widget, trigger_action

LENGTH = 12_000
TRACK = Track("a", "annotation", "a")
GFF = """##gff-version 3
p\t.\tCDS\t1001\t2500\t.\t+\t0\tID=a;gene=<b>repA&
p\t.\tCDS\t6001\t7500\t.\t-\t0\tID=b;gene=bla
"""


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "p.fna").write_text(f">p\n{''.join(random.Random(2).choices('ACGT', k=LENGTH))}\n>q\n{'ACGGT' * 4}\n")
    (tmp_path / "p.gff3").write_text(GFF)
    (tmp_path / "p.bedgraph").write_text("p\t0\t3000\t5\np\t5000\t9000\t20\n")
    return [tmp_path / name for name in ("p.fna", "p.gff3", "p.bedgraph")]


@pytest.fixture
def window(open_window, paths):
    window = open_window(*paths, circular=True)
    trigger_action(window, "Circular Map")
    wait_until_idle(window.session)
    return window


def get_map_point(map_view, position, fraction=0.5):
    """Return the pixel of `position` at `fraction` of the outer ring's thickness."""
    picture = map_view.picture
    offset = to_point(picture.projection.to_angle(position), picture.bands[0].to_radius(fraction))
    return (picture.centre + offset).toPoint()


def get_rings(window):
    return {ring.track.id: ring for ring in find_widget(window, "circular_map").picture.content.rings}


def build_ring(ring_class, features, length):
    return ring_class.from_features(TRACK, "a", FeatureColours.from_features(features, TRACK), length)


def test_each_visible_track_has_ring_in_order(window):
    session = window.session
    session.change(session.project.with_track("iq", visible=False), "hide track")
    wait_until_idle(session)
    assert list(get_rings(window)) == [t.id for t in session.project.tracks if t.visible and t.kind != "frames"]


def test_strands_are_painted_on_either_side_of_ring(window):
    map_view, theme = find_widget(window, "circular_map"), get_theme()
    image = map_view.grab().toImage()
    samples = (1500, 0.75), (1500, 0.25), (7000, 0.25)
    expected = theme.frames[FORWARD_COLOUR], theme.panel, theme.frames[REVERSE_COLOUR]
    assert [image.pixelColor(get_map_point(map_view, *sample)) for sample in samples] == list(map(QColor, expected))


def test_click_selects_feature_and_drag_moves_view_across_origin(window):
    map_view, view = find_widget(window, "circular_map"), window.session.view
    QTest.mouseClick(map_view, LEFT_BUTTON, pos=get_map_point(map_view, 7000, 0.25))
    assert window.session.selection.feature.label == "bla"
    assert view.span < LENGTH and view.start + view.span / 2 == pytest.approx(7000, abs=20)
    assert "bla" in map_view.get_tooltip(QPointF(get_map_point(map_view, 7000, 0.25)))
    drag_mouse(map_view, get_map_point(map_view, 11_000), get_map_point(map_view, 100))
    assert view.start + view.span / 2 == pytest.approx(LENGTH + 100, abs=20)
    view.go_back()
    assert view.start + view.span / 2 == pytest.approx(7000, abs=20)


def test_view_is_marked_without_painting_rings_again(window):
    map_view = find_widget(window, "circular_map")
    picture, before = map_view.picture, map_view.grab().toImage()
    enter_text(window, "locus", "3001-4000")
    after, points = map_view.grab().toImage(), [get_map_point(map_view, position) for position in (3500, 4500)]
    assert [before.pixel(point) != after.pixel(point) for point in points] == [True, False]
    assert map_view.picture is picture


def test_parameter_and_edit_update_only_their_rings(window):
    session, before = window.session, get_rings(window)
    annotation = session.project.annotation_tracks[0]
    session.set_values({"q": 2.5})
    added = Feature("p", "tRNA", (Piece(9000, 9080, 1),), qualifiers=(("gene", "trnA"),))
    session.change(record_edit(session.project, annotation, None, added), "add")
    wait_until_idle(session)
    after = get_rings(window)
    assert after["iq"] is not before["iq"] and after["ami"] is before["ami"]
    assert "trnA" in [label.text for label in after[annotation.id].get_labels()]


def test_hidden_map_computes_nothing_until_shown(window):
    map_view = find_widget(window, "circular_map")
    rings = map_view.loader.rings
    QTest.mouseClick(find_widget(window, "close_map"), LEFT_BUTTON)
    enter_text(window, "locus", "q")
    assert map_view.loader.rings == rings
    trigger_action(window, "Circular Map")
    wait_until_idle(window.session)
    assert map_view.picture.content.sequence.name == "q" and not map_view.loader.list_omissions()


def test_linear_sequence_has_gap():
    for is_circular in (False, True):
        projection = Projection.from_sequence(Sequence("s", bytes(1000), is_circular))
        assert (projection.to_angle(1000) - projection.to_angle(0) == pytest.approx(math.tau)) == is_circular
        assert projection.to_position(to_point(projection.to_angle(250), 90)) == pytest.approx(250)


def test_spread_positions_moves_only_crowded_ones():
    assert spread_positions(np.array([0.0, 50, 51, 52, 99, 100]), 10, 0, 100).tolist() == [0, 41, 51, 61, 90, 100]


@pytest.mark.parametrize(("count", "max_start"), [(12, 50_000), (25, 50_000), (150, 50_000), (60, 2000), (390, 50_000)])
def test_labels_do_not_overlap(qapp, count, max_start):
    starts = random.Random(count).sample(range(max_start), count)
    features = Features.from_features(
        Feature("s", "CDS", (Piece(start, start + 90, 1),), qualifiers=(("gene", f"g{start}"),)) for start in starts
    )
    content = MapContent(Sequence("s", bytes(50_100), True), (build_ring(FeatureRing, features, 50_100),), LIGHT)
    labels = MapPicture(content, 800, 800).labels
    outlines = [
        QTransform().translate(anchor.x(), anchor.y()).rotate(rotation).map(QPolygonF(QRectF(-40 * left, -5, 40, 10)))
        for _, anchor, rotation, left in labels
    ]
    assert not any(a.intersects(b) for a, b in combinations(outlines, 2))
    assert len(labels) == count if count <= 25 else len(labels) >= 10


def test_feature_across_origin_and_nested_feature_are_found():
    outer, inner = (Feature("s", "CDS", (Piece(*span, 1),)) for span in ((900, 1200), (10, 100)))
    ring = build_ring(FeatureRing, Features.from_features([outer, inner]), 1000)
    assert [ring.find_feature(50, fraction, 0) for fraction in (0.1, 0.5, 0.9)] == [None, outer, inner]


@pytest.mark.parametrize(("size", "is_density"), [(900, False), (20, True)])
def test_tiny_features_become_density(size, is_density):
    starts = np.arange(2000) * 2500
    ring = build_ring(DenseRing, Features.from_arrays("s", "CDS", starts, starts + size, 1), 5_000_000)
    assert ring.is_density == is_density
    assert [layer.intervals.size for layer in ring.layers] == [2000 * size]


def test_snapshot_writes_map_with_literal_labels_and_legend(qapp, paths, tmp_path):
    outputs = [tmp_path / f"map.{extension}" for extension in ("svg", "png", "pdf")]
    snapshot(*paths, paths=outputs, size=(900, 900), circular_map=True)
    texts = [text.strip() for text in ElementTree.parse(outputs[0]).getroot().itertext()]
    assert {"<b>repA&", "bla", "12,000 bp, linear", "CDS, reverse"} <= set(texts)
    assert QImage(str(outputs[1])).width() == 900 and outputs[2].read_bytes().startswith(b"%PDF")


def test_command_omits_legend_on_request(qapp, paths, tmp_path):
    arguments = [*map(str, paths), "--circular-map", "--no-legend", "-o", str(tmp_path / "map.svg")]
    assert CliRunner().invoke(snapshot_command, arguments).exit_code == 0
    content = (tmp_path / "map.svg").read_text()
    assert "12,000 bp" in content and "CDS, reverse" not in content


def test_floating_map_closes_with_its_window(window):
    dock = find_widget(window, "map dock")
    QTest.mouseClick(find_widget(window, "float_map"), LEFT_BUTTON)
    wait_until_idle(window.session)
    assert dock.isFloating() and dock.isVisible()
    window.close()
    assert not dock.isVisible()
