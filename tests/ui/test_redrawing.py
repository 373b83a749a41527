"""What the tracks reuse between frames, and what they show beyond their widest query."""

from unittest.mock import Mock

import numpy as np
import pytest

from guiapp.plugins.registry import get_registry
from guiapp.ui.state.automatic_threshold import AutomaticThreshold
from guiapp.ui.window.application import wait_until_idle
from tests.ui.helpers import enter_text


def grab_pixels(widget):
    image = widget.grab().toImage()
    return np.array(image.constBits(), int)


def test_reused_gutters_equal_a_full_redraw(browser):
    view = browser.session.view
    for factor in (0.9, 0.004, 1.1, 900, 0.9, 40):
        view.pan(view.span / 7)
        view.zoom(factor)
        for widget in browser.stack.track_widgets:
            widget.image._finish_gesture()
        for _ in range(2):  # With the data of the previous view, and then with its own.
            image = browser.stack.grab().toImage()
            for widget in browser.stack.track_widgets:
                widget.redraw()
            assert browser.stack.grab().toImage() == image
            wait_until_idle(browser.session)


def test_view_beyond_the_query_limit_shows_density_that_follows_the_sliders(browser, monkeypatch):
    views = browser.stack.views
    enter_text(browser, "locus", "1-1,000,000")
    expected = views["genes"].data
    for name in ("genes", "regions", "segments"):
        monkeypatch.setattr(get_registry()[name], "max_view_length", 900_000)
    browser.session.view.pan(1)
    wait_until_idle(browser.session)
    genes, regions = views["genes"].data, views["regions"].data
    assert genes is not expected and genes.is_pending is None and views["segments"].data.density.forward.any()
    np.testing.assert_allclose([genes.forward, genes.reverse], [expected.forward, expected.reverse])
    enter_text(browser, "threshold", "1e-9")
    assert views["genes"].data is genes and views["regions"].data.forward.sum() < regions.forward.sum()
    assert not browser.grab().isNull() and not browser.banner.isVisible()


@pytest.mark.parametrize(("track_id", "is_flipped"), [("frames", False), ("frames", True), ("genes", True)])
def test_frames_of_a_continuous_pan_match_a_full_redraw(browser, track_id, is_flipped):
    view, track = browser.session.view, browser.stack.views[track_id]
    view.jump(view.sequence, 8192, track.canvas.width * 7)  # An odd scale, so that no base lies at half a pixel.
    if is_flipped:
        view.flip()
    wait_until_idle(browser.session)
    for _ in range(4):
        view.pan(7 * 23)  # Whole pixels, so that the copy is exact.
        image = track.grab().toImage()
    assert track.image.is_in_gesture
    track.image._finish_gesture()  # As its timer would, but before a new fetch can change the data.
    expected = track.grab().toImage()
    assert np.mean(np.array(image.constBits()) != np.array(expected.constBits())) < 0.001


@pytest.mark.parametrize(("track_id", "is_flipped"), [("ami", False), ("genes", False), ("genes", True)])
def test_continuous_zoom_scales_one_drawing_and_ends_with_an_exact_one(browser, monkeypatch, track_id, is_flipped):
    view, track = browser.session.view, browser.stack.views[track_id]
    view.jump(view.sequence, 8192, 11_000)
    if is_flipped:
        view.flip()
    wait_until_idle(browser.session)
    monkeypatch.setattr(track, "draw", draw := Mock(wraps=track.draw))
    view.pan(1)
    for _ in range(4):
        view.zoom(0.96, anchor=0.2)
        scaled = grab_pixels(track)
    assert draw.call_count == 1
    track.image._finish_gesture()
    expected = grab_pixels(track)
    assert draw.call_count == 2 and np.mean(abs(scaled - expected) > 60) < 0.03


def test_step_slider_refetches_only_the_tracks_that_depend_on_it(browser, monkeypatch):
    wait_until_idle(browser.session)
    monkeypatch.setattr(browser.session.worker, "submit", submit := Mock())
    browser.session.set_values({"step": 21})
    keys = [call.args[0] for call in submit.call_args_list]
    assert {name for name, view in browser.stack.views.items() if view in keys} == {"ami", "iq", "fourier", "regions"}
    assert not any(isinstance(key, AutomaticThreshold) for key in keys)


def begin_gesture(browser, track):
    """Pan for two frames, so that `track` has a buffer. The gesture lasts until the test finishes it."""
    view = browser.session.view
    view.jump(view.sequence, 8192, 11_000)
    wait_until_idle(browser.session)
    track.image._gesture_timer.setInterval(60_000)
    for _ in range(2):
        view.pan(1)
        track.grab()
    assert track.image.buffer


def test_buffer_is_renewed_between_frames_before_a_frame_needs_it(browser, monkeypatch, qtbot):
    view, track = browser.session.view, browser.stack.views["genes"]
    begin_gesture(browser, track)
    monkeypatch.setattr(track, "draw", draw := Mock(wraps=track.draw))
    for _ in range(4):
        view.zoom(0.96)
        track.grab()
    assert draw.call_count == 0 and track.image.buffer.is_expiring(track.canvas)
    qtbot.waitUntil(lambda: draw.call_count > 0)
    assert not track.image.buffer.is_expiring(track.canvas)


def test_gesture_shows_new_data_even_if_the_view_stands_still(browser):
    track = browser.stack.views["ami"]
    begin_gesture(browser, track)
    previous_pixels = grab_pixels(track)
    browser.session.set_values({"window": 900})
    wait_until_idle(browser.session)
    pixels = grab_pixels(track)
    assert track.image.is_in_gesture
    track.image._finish_gesture()
    expected = grab_pixels(track)
    assert np.mean(abs(pixels - expected) > 60) < np.mean(abs(previous_pixels - expected) > 60) / 5  # Dashes shift.


def test_gesture_ends_with_the_data_that_a_jump_would_fetch(browser):
    view, track = browser.session.view, browser.stack.views["genes"]
    begin_gesture(browser, track)
    keys = []
    for _ in range(12):
        view.zoom(0.98, anchor=0)
        keys.append(track._fetch_key)
    assert keys[0] == keys[-1] and keys[-1][2] != track.plan_fetch()[0]
    track.image._finish_gesture()
    assert track._fetch_key[2] == track.plan_fetch()[0]


def test_slider_computes_only_the_view_and_a_pan_adds_the_margins(browser):
    view, track = browser.session.view, browser.stack.views["ami"]
    view.jump(view.sequence, 400_000, 300_000)
    browser.session.set_values({"window": 333})
    wait_until_idle(browser.session)
    x, image = track.data.points.x, track.grab().toImage()
    assert x[0] < view.start and view.end < x[-1]
    view.pan(100_000)
    view.pan(-100_000)
    wait_until_idle(browser.session)
    assert len(track.data.points.x) > len(x) and track.grab().toImage() == image


def test_curves_without_overrides_share_one_threshold_job(browser, monkeypatch):
    monkeypatch.setattr(browser.session.worker, "submit", submit := Mock())
    browser.session.set_values({"window": 333})
    keys = [call.args[0] for call in submit.call_args_list if isinstance(call.args[0], AutomaticThreshold)]
    assert keys.count(AutomaticThreshold.from_session(browser.session)) == 1
    assert not any(key.parent() in browser.stack.views.values() for key in keys)
