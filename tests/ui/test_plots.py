import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QToolTip

from guiapp.analysis.chart import Axis, Band, Chart, HeatMap, Mark, Series
from guiapp.runtime.errors import InputError
from guiapp.ui.charts.plot import Plot, save_chart
from guiapp.ui.widgets.theme import DARK, LIGHT, set_theme
from tests.ui.helpers import mock_file_dialogs

X = np.arange(1.0, 101)
LINE = Chart("A line", Axis("k"), Axis("Bits"), (Series("=rising", X, X / 100),), "A note.")
LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def plot(qtbot):
    set_theme("light")
    widget = Plot()
    qtbot.addWidget(widget)
    widget.resize(600, 300)
    widget.show()
    widget.show_chart(LINE)
    yield widget
    set_theme("system")


def find_pixels(source, colour):
    """Return the rows and columns of the pixels of `colour` below the legend."""
    image = source if isinstance(source, QImage) else source.grab().toImage()
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    values = np.array(image.constBits()).view(np.uint32).reshape(image.height(), -1)
    return np.nonzero(values[24:] == QColor(colour).rgb())


def trigger_menu_action(plot, text):
    next(action for action in plot.make_menu().actions() if action.text().startswith(text)).trigger()


def click_plot(qtbot, plot, x, y):
    with qtbot.waitSignal(plot.clicked) as signal:
        qtbot.mouseClick(plot, LEFT, pos=QPoint(x, y))
    return signal.args


def test_click_on_line_emits_data_coordinates(qtbot, plot):
    rows, columns = find_pixels(plot, LIGHT.series[0])
    x, y = click_plot(qtbot, plot, columns[len(rows) // 2], rows[len(rows) // 2] + 24)
    assert 10 < x < 90 and y == pytest.approx(x / 100, abs=0.01)


def test_plot_repaints_after_theme_change(plot):
    set_theme("dark")
    assert len(find_pixels(plot, DARK.canvas)[0]) > 100_000 and len(find_pixels(plot, DARK.series[0])[0]) > 50


def test_zoom_pan_and_reset(qtbot, plot):
    point = QPointF(300, 150)
    under_pointer = click_plot(qtbot, plot, 300, 150)[0]
    wheel_event = QWheelEvent(
        point, point, QPoint(), QPoint(0, 600), Qt.MouseButton.NoButton, CONTROL, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(plot, wheel_event)
    low, high = plot.displayed_chart.x.limits
    assert high - low < 40 and click_plot(qtbot, plot, 300, 150)[0] == pytest.approx(under_pointer)
    qtbot.mousePress(plot, LEFT, pos=QPoint(300, 150))
    qtbot.mouseMove(plot, QPoint(200, 150))
    qtbot.mouseRelease(plot, LEFT, pos=QPoint(200, 150))
    assert click_plot(qtbot, plot, 200, 150)[0] == pytest.approx(under_pointer)
    qtbot.mouseDClick(plot, LEFT, pos=QPoint(300, 150))
    assert plot.displayed_chart.x.limits is None


def test_tooltip_shows_nearest_values(qtbot, plot):
    x = round(click_plot(qtbot, plot, 300, 150)[0])
    QApplication.sendEvent(plot, QHelpEvent(QEvent.Type.ToolTip, QPoint(300, 150), QPoint()))
    assert f"k: {x}\n=rising: {x / 100}" in QToolTip.text()
    QToolTip.hideText()


def test_menu_enables_logarithmic_axis(qtbot, plot):
    trigger_menu_action(plot, "Logarithmic x")
    assert click_plot(qtbot, plot, 320, 150)[0] == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("style", ["line", "dashed", "points", "hollow", "joined", "bars", "area"])
def test_degenerate_data_render_without_errors(plot, style, log):
    for y in ([], [np.nan], [0], [5, 5], [-1, np.inf, np.nan, 1e-300], np.sin(np.arange(5000.0))):
        y = np.array(y, float)
        x = np.arange(len(y))
        layers = (Series("s", x, y, None, style, np.ones(len(y))), Band("b", x, y, y + 1), Mark("m", 1), Mark("", y=0))
        plot.show_chart(Chart("", Axis(log=log), Axis(log=log), layers))
        assert not plot.grab().isNull()


def test_heat_map_cells_match_click_coordinates(qtbot, plot):
    heat = HeatMap("v", np.array([[0, 0, 1], [0, np.nan, 0]]), text=np.full((2, 3), "x"))
    plot.show_chart(Chart("", Axis("c", ticks=tuple("abc")), Axis("r", ticks=tuple("de"), downward=True), (heat,)))
    rows, columns = find_pixels(plot, LIGHT.series[0])
    point = click_plot(qtbot, plot, int(columns.mean()), int(rows.mean()) + 24)
    assert point == pytest.approx([2, 0], abs=0.05)
    assert plot.chart.format_readout(*point) == "r: d\nc: c\nv: 1"


def test_menu_saves_and_copies_table(plot, tmp_path, monkeypatch):
    plot.show_chart(LINE, "chr:1-100")
    mock_file_dialogs(monkeypatch, tmp_path / "line.tsv")
    trigger_menu_action(plot, "Save Table")
    lines = (tmp_path / "line.tsv").read_text().splitlines()
    assert lines[:5] == ["# chr:1-100", "# A line", "# A note.", "k\t'=rising", "1\t0.01"]
    trigger_menu_action(plot, "Copy Table")
    assert QApplication.clipboard().text().splitlines() == lines[3:]


def test_failed_save_shows_error(plot, tmp_path, monkeypatch):
    mock_file_dialogs(monkeypatch, tmp_path / "missing" / "line.png")
    trigger_menu_action(plot, "Save Figure")
    assert "Cannot write" in plot.findChild(QMessageBox).text()


def test_save_chart_writes_png_svg_and_pdf(plot, tmp_path):
    for extension in ("png", "svg", "pdf"):
        save_chart(LINE, tmp_path / f"line.{extension}", (500, 250))
    image = QImage(tmp_path / "line.png")
    assert image.size().toTuple() == (1000, 500)
    rows, columns = find_pixels(image, LIGHT.series[0])
    assert 900 < columns.max() < 990 and 300 < rows.max() < 420
    drawing = ElementTree.parse(tmp_path / "line.svg").getroot()
    assert {"A line", "=rising", "Bits", "100"} <= {text.strip() for text in drawing.itertext()}
    assert drawing.findall(".//{*}clipPath") and not drawing.findall(".//{*}image")
    assert (tmp_path / "line.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="End its name"):
        save_chart(LINE, tmp_path / "line.jpg")


def test_save_chart_needs_no_display(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    script = "import sys; from guiapp.ui.charts.plot import Chart, save_chart; save_chart(Chart(note='x'), sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, tmp_path / "note.png"], env=environment, check=True)
    assert (tmp_path / "note.png").stat().st_size
