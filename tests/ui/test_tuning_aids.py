"""The sliders' captions, pinned settings and the Fourier track's colours, in the main window."""

import numpy as np
import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from guiapp.genome.bases import reverse_complement
from guiapp.project.project import Track
from guiapp.runtime.files import example_path
from guiapp.ui.tracks.track_surface import GUTTER_WIDTH
from guiapp.ui.widgets.theme import get_theme
from guiapp.ui.window.application import snapshot, wait_until_idle
from tests.dna import generate_gene, make_genome
from tests.ui.helpers import LEFT_BUTTON, click_base, enter_text, find_widget, get_point, trigger_action


def get_effect(window, name):
    """Return the full caption of the parameter `name`, and whether its control is dimmed."""
    editor = find_widget(window, name)
    assert find_widget(window, f"{name}_effect").isVisible() and editor.isEnabled()
    return editor.accessibleDescription(), editor.parent().graphicsEffect().isEnabled()


def test_captions_follow_settings_visibility_and_overrides(browser):
    session = browser.session
    assert get_effect(browser, "q") == ("Moves Position info; Coding regions use AMI", False)
    session.change(session.project.with_track("iq", overrides={"q": 2.0}), "override")
    assert get_effect(browser, "q") == ("No effect: Coding regions use AMI; Position info has its own value", True)
    session.change(session.project.with_track("iq", overrides={}, visible=False), "hide")
    assert get_effect(browser, "q") == ("No effect: Position info is not shown; Coding regions use AMI", True)
    session.set_values({"measure": "iq"})
    assert get_effect(browser, "q") == ("Moves Coding regions", False)


def test_dimmed_slider_shows_its_track_when_used(browser):
    assert get_effect(browser, "p")[1]
    enter_text(browser, "p", "2")
    assert "dp" in browser.stack.views and not get_effect(browser, "p")[1]


def test_pinned_results_stay_beside_live_ones_until_unpinned(browser):
    session, curve, regions = browser.session, browser.stack.views["ami"], browser.stack.views["regions"]
    values, starts, height = curve.data.points.mean, regions.data.start, regions.height()
    accuracy, change = find_widget(browser, "accuracy"), find_widget(browser, "accuracy_change")
    pinned_accuracy = float(accuracy.text())
    QTest.mouseClick(find_widget(browser, "pin"), LEFT_BUTTON)
    wait_until_idle(session)
    assert change.isVisible() and change.text() == "\u00b10"

    session.set_values({"window": 3000, "threshold": 1e-40})
    wait_until_idle(session)
    np.testing.assert_array_equal(curve.pinned.data.points.mean, values)
    assert sorted(regions.pinned.data[0]) == sorted(starts) and regions.height() > height
    point = get_point(regions, np.mean(regions.pinned.data, axis=0)[len(starts) // 2], regions.height() - 8)
    assert regions.grab().toImage().pixelColor(point) == QColor(get_theme().neutral)
    expected = float(accuracy.text()) - pinned_accuracy
    assert expected < -1 and float(change.text().replace("\u2212", "-")) == pytest.approx(expected, abs=0.11)

    trigger_action(browser, "Unpin Settings")
    wait_until_idle(session)
    assert curve.pinned.data is None and regions.height() == height and not change.isVisible()
    session.undo_stack.undo()
    trigger_action(browser, "Go Back to Pinned Settings")
    wait_until_idle(session)
    assert find_widget(browser, "window").value() == 270 and float(accuracy.text()) == pinned_accuracy


def test_pin_is_undoable(browser):
    trigger_action(browser, "Pin Settings")
    assert find_widget(browser, "pin").menu()
    browser.session.undo_stack.undo()
    assert browser.session.project.pin is None and not find_widget(browser, "pin").menu()


def test_fourier_track_has_colour_of_each_frame(open_window):
    gene = generate_gene(1000)
    bases = b"".join((gene if frame < 3 else reverse_complement(gene)) + b"A" for frame in range(6))
    view = open_window(make_genome(bases)).stack.views["fourier"]
    image, palette = view.grab().toImage(), np.array([QColor(colour).getRgb() for colour in get_theme().frames])
    for frame in range(6):
        positions = range(3001 * frame + 500, 3001 * frame + 2500, 50)
        pixels = [image.pixelColor(get_point(view, x, view.height() - 7)).getRgb() for x in positions]
        assert abs(palette - np.median(pixels, axis=0)).sum(axis=1).argmin() == frame
    assert any(view.format_value(x).endswith("frame +2") for x in (4000, 4500, 5000))
    key_colours = {image.pixelColor(x, y).name() for x in range(GUTTER_WIDTH // 2) for y in range(view.height())}
    assert set(get_theme().frames) <= key_colours


def test_zoomed_out_fourier_track_shows_strand(open_window):
    gene = generate_gene(300) + b"A"
    view = open_window(make_genome(gene * 500 + reverse_complement(gene) * 500)).stack.views["fourier"]
    assert view.format_value(200_000).endswith("forward strand")
    assert view.format_value(700_000).endswith("reverse strand")


def test_phase_colours_are_shapes_in_svg(qtbot, tmp_path):
    snapshot(example_path(), paths=[tmp_path / "figure.svg"], locus="1-20000")
    text = (tmp_path / "figure.svg").read_text()
    assert "<image" not in text and f'fill="{get_theme().frames[0]}" fill-opacity="0.85' in text


def test_captions_omit_tracks_that_do_not_show_parameter(browser):
    session, skew = browser.session, Track("skew", "analysis", "cumulative-gc-skew")
    session.change(session.project.with_new_track(skew, 0), "add track")
    assert "skew" not in get_effect(browser, "step")[0] and "AMI" in get_effect(browser, "threshold")[0]
    session.set_workspace("annotate")
    assert find_widget(browser, "threshold").accessibleDescription() == "Moves Coding regions"


def test_overlay_draws_pinned_curves(browser):
    session, overlay = browser.session, browser.stack.overlay
    trigger_action(browser, "Pin Settings")
    session.set_workspace("annotate")
    wait_until_idle(session)
    expected = overlay.data["ami"].significance
    session.set_values({"window": 900})
    wait_until_idle(session)
    np.testing.assert_array_equal(overlay.pinned[browser.stack.views["ami"]].data.significance, expected)
    assert overlay.get_legend_entries()[-1].label == "Pinned"
    trigger_action(browser, "Unpin Settings")
    assert not any(pinned.data for pinned in overlay.pinned.values())


def test_copied_region_becomes_gene(open_window, tmp_path):
    spacer = b"TTAATTAATTAA" * 20
    (tmp_path / "c.fna").write_bytes(b">c\n%b\n" % (spacer + generate_gene(600) + spacer))
    (tmp_path / "rna.gff3").write_text("##gff-version 3\nc\tt\ttRNA\t1\t70\t.\t+\t.\tID=r\n")
    window = open_window(tmp_path / "c.fna", tmp_path / "rna.gff3")
    click_base(window.stack.views["regions"], 1000, 10)
    region = window.session.selection.feature
    trigger_action(window, "Copy to Working Annotation")
    wait_until_idle(window.session)
    rows = {row.kind: row for edit in window.session.project.edits for row in edit.features}
    assert rows.keys() == {"gene", "CDS"} and rows["CDS"].pieces == region.pieces and not rows["CDS"].get("frame")
