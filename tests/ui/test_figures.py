"""Sizes, resolutions and legends of figures, from the dialog, the API and the command."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

import guiapp
from guiapp.cli.main import main
from guiapp.runtime.errors import InputError
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.widgets.legend import LegendEntry, LegendLayout
from guiapp.ui.widgets.theme import set_theme
from tests.dna import generate_dna
from tests.ui.annotation_helpers import CONTROL, SHIFT
from tests.ui.helpers import LEFT_BUTTON, find_widget, mock_file_dialogs, press_key, select_item


@pytest.fixture
def fasta(qapp, tmp_path):
    (tmp_path / "c1.fna").write_bytes(b">c1\n" + generate_dna(900))
    yield tmp_path / "c1.fna"
    set_theme("system")


def read_png_format(path):
    image = QImage(str(path))
    return image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)


def list_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def run_snapshot(*arguments):
    return CliRunner().invoke(main, ["snapshot", *map(str, arguments)])


def open_dialog(window, qtbot):
    press_key(window, Qt.Key.Key_E, CONTROL | SHIFT)
    dialog = find_widget(window, "figure_dialog")
    qtbot.waitUntil(lambda: not find_widget(dialog, "figure_preview").pixmap().isNull())
    return dialog


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--size", "900x500"], (900, 500, 96)),
        (["--size", "1801x1001px", "--dpi", "300"], (1801, 1001, 300)),
        (["--size", "180x120mm"], (2126, 1417, 300)),
        (["--size", "3.5in x 3in", "--dpi", "600"], (2100, 1800, 600)),
    ],
)
def test_png_has_the_size_and_records_the_resolution(fasta, tmp_path, arguments, expected):
    result = run_snapshot(fasta, *arguments, "-o", tmp_path / "x.png")
    assert result.exit_code == 0, result.output
    assert read_png_format(tmp_path / "x.png") == expected


def test_vector_formats_have_the_printed_size(fasta, tmp_path):
    guiapp.snapshot(fasta, paths=[tmp_path / "x.svg", tmp_path / "x.pdf"], size=(7, 5), unit="in")
    svg = ElementTree.parse(tmp_path / "x.svg").getroot()
    assert (svg.get("width"), svg.get("height")) == ("177.8mm", "127mm")
    media_box = re.search(rb"/MediaBox \[(.*?)\]", (tmp_path / "x.pdf").read_bytes())[1]
    assert list(map(float, media_box.split())) == [0, 0, 504, 360]


@pytest.mark.parametrize("dpi", [150, 300, 600])
@pytest.mark.parametrize("width_mm", [85, 180])
def test_printed_text_size_is_independent_of_width_and_resolution(width_mm, dpi):
    options = FigureOptions(width_mm, 100, "mm", dpi)
    for converted in (options, options.convert_to("px"), options.convert_to("in")):
        assert 10 * 72 / converted.layout_units_per_inch == 6


def test_poster_magnifies_the_text():
    assert 10 * 72 / FigureOptions(800, 500, "mm").layout_units_per_inch > 13


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--size", "40x40mm"], "from 63.5x42.4 to 846x846 mm at 300 dpi"),
        (["--size", "0x0in"], "from 2.5x1.7"),
        (["--size", "100000x100000"], "from 300x200 to 10000x10000 px"),
        (["--size", "180mmx5in"], "not a size"),
        (["--dpi", "0"], "expected 50 to 2400 dpi"),
        (["--size", "300x200", "--legend"], "omit the legend"),
    ],
)
def test_unusable_size_is_refused(fasta, tmp_path, arguments, cause):
    result = run_snapshot(fasta, *arguments, "-o", tmp_path / "x.png")
    assert result.exit_code and cause in " ".join(result.stderr.split()) and not (tmp_path / "x.png").exists()


def test_command_chooses_legend_workspace_and_strand(fasta, tmp_path):
    run_snapshot(fasta, "-o", tmp_path / "plain.svg")
    run_snapshot(fasta, "--legend", "--workspace", "annotate", "--flip", "-o", tmp_path / "full.svg")
    expected = {"Stop codon", "Frame +1", "Coding measures", "Flipped: minus strand"}
    assert expected <= set(list_svg_texts(tmp_path / "full.svg"))
    assert expected.isdisjoint(list_svg_texts(tmp_path / "plain.svg"))


@pytest.mark.parametrize(
    ("name", "expected"), [("a%0Bb", "a\ufffdb"), ("<b>%26\"'</text>", "<b>&\"'</text>"), ("a%EF%BF%BFb", "a\ufffdb")]
)
def test_svg_is_well_formed_whatever_a_label_holds(fasta, tmp_path, name, expected):
    (gff3 := tmp_path / "a.gff3").write_text(f"##gff-version 3\nc1\tx\tCDS\t4\t21\t.\t+\t0\tID=c;Name={name}\n")
    guiapp.snapshot(fasta, gff3, paths=[tmp_path / "x.svg"], locus="1-24", legend=True)
    assert expected in list_svg_texts(tmp_path / "x.svg")


def test_legend_lists_an_entry_once_and_wraps(qapp):
    entries = [LegendEntry(f"Entry {number}", "red") for number in range(12)]
    height = LegendLayout({"first": entries}, 400).height
    assert LegendLayout({"first": entries, "second": entries, "third": []}, 400).height == height
    assert LegendLayout({}, 400).height == 0 < LegendLayout({"first": entries}, 4000).height < height


def test_dialog_saves_and_remembers_the_options(open_window, fasta, qtbot, monkeypatch, tmp_path):
    window = open_window(fasta)
    dialog = open_dialog(window, qtbot)
    select_item(dialog, "figure_unit", "in")
    assert find_widget(dialog, "figure_width").value() == 7.09
    for name, value in (("width", 6), ("height", 5), ("dpi", 200)):
        find_widget(dialog, f"figure_{name}").setValue(value)
    mock_file_dialogs(monkeypatch, path := tmp_path / "dialog.png")
    with qtbot.waitSignal(dialog.destroyed):
        QTest.mouseClick(find_widget(dialog, "figure_save"), LEFT_BUTTON)
    guiapp.snapshot(fasta, paths=[tmp_path / "api.png"], size=(6, 5), unit="in", dpi=200, legend=True)
    assert read_png_format(path) == (1200, 1000, 200)
    assert path.read_bytes() == (tmp_path / "api.png").read_bytes()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    dialog = open_dialog(window, qtbot)
    assert dialog.options == FigureOptions(6, 5, "in", 200, has_legend=True)
    dialog.reject()


def test_dialog_explains_an_unusable_size(open_window, fasta, qtbot, monkeypatch, tmp_path):
    dialog = open_dialog(open_window(fasta), qtbot)
    find_widget(dialog, "figure_width").setValue(10)
    mock_file_dialogs(monkeypatch, path := tmp_path / "x.png")
    QTest.mouseClick(find_widget(dialog, "figure_save"), LEFT_BUTTON)
    assert "must be from" in find_widget(dialog, "figure_status").text() and not path.exists()
    dialog.reject()


def test_unknown_unit_is_refused(fasta, tmp_path):
    with pytest.raises(InputError, match="expected px, mm or in"):
        guiapp.snapshot(fasta, paths=[tmp_path / "x.png"], size=(18, 12), unit="cm")


def test_control_character_in_a_name_leaves_the_svg_well_formed(qapp, tmp_path):
    cases = Path(__file__).parents[1] / "formats" / "cases"
    result = run_snapshot(cases / "c1.fna", cases / "control_character.gff3", "-o", tmp_path / "x.svg")
    assert result.exit_code == 0, result.output
    assert ElementTree.parse(tmp_path / "x.svg").getroot().tag.endswith("svg")
