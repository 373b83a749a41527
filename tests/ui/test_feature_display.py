"""Rows, labels, filters, colours, amino acids and context menus of feature tracks, through real events."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.project.feature_display import FeatureDisplay
from guiapp.project.project import Track
from guiapp.ui.tracks.feature_gutter import TOGGLE_BOX
from guiapp.ui.tracks.feature_styles import Pattern, style_features
from guiapp.ui.tracks.glyph_labels import position_labels
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna
from tests.ui.gene_helpers import list_genes
from tests.ui.helpers import (
    LEFT_BUTTON,
    drag_mouse,
    find_widget,
    get_point,
    mock_file_dialogs,
    press_key,
    trigger_action,
)

TRACK_ID = "annotation:genes"
ISOFORM_COUNT = 18
ROWS = [
    ("CDS", 1001, 1900, "+", "gene=R&D;product=kinase"),
    ("tRNA", 2101, 2176, "-", "product=tRNA-Ala"),
    ("gene", 2501, 3100, "+", "ID=p;gene=broken;pseudo=true"),
    ("CDS", 2501, 3100, "+", "Parent=p;product=kinase"),
    ("repeat_region", 3301, 3700, ".", "rpt_family=REP"),
    ("CDS", 4001, 4600, "-", "gene=last;product=ligase;note=not a pseudogene"),
    ("gene", 20_001, 40_000, "+", "ID=g;Name=BIG"),
]
for number in range(ISOFORM_COUNT):
    ROWS.append(("mRNA", 20_001 + 300 * number, 39_900, "+", f"ID=t{number};Parent=g"))
    ROWS += [("CDS", start, start + 299, "+", f"ID=c{number};Parent=t{number}") for start in (ROWS[-1][1], 39_601)]


@pytest.fixture
def window(open_window, tmp_path):
    (tmp_path / "c.fna").write_bytes(b">c\n%b\n" % generate_dna(60_000))
    lines = (f"c\tt\t{kind}\t{start}\t{end}\t.\t{strand}\t0\t{text}\n" for kind, start, end, strand, text in ROWS)
    (tmp_path / "genes.gff3").write_text("##gff-version 3\n" + "".join(lines))
    return open_window(tmp_path / "c.fna", tmp_path / "genes.gff3", locus="1-5000")


@pytest.fixture
def view(window):
    window.stack.setFocus()
    return window.stack.views[TRACK_ID]


def show_range(view, start, end):
    view.session.go_to(Locus("c", start, end))
    wait_until_idle(view.session)


def list_labels(view):
    return sorted(label.text for label in position_labels(view.picture))


def open_menu(view, point):
    QApplication.sendEvent(view, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point))
    wait_until_idle(view.session)
    return QApplication.activePopupWidget()


def list_texts(menu):
    texts = (action.text().split("\t")[0] for action in menu.actions() if action.isVisible() and action.text())
    return [text.replace("&&", "\0").replace("&", "").replace("\0", "&").rstrip("\u2026") for text in texts]


def read_menu(view, point):
    texts = list_texts(menu := open_menu(view, point))
    menu.close()
    return texts


def open_display_dialog(view):
    trigger_action(menu := open_menu(view, QPoint(20, 10)), "Filter, Label and Colour")
    menu.close()
    wait_until_idle(view.session)


def choose_entry(window, name, text):
    combo_box = find_widget(window, name)
    combo_box.setCurrentIndex(combo_box.findText(text) - 1)
    QTest.keyClick(combo_box, Qt.Key.Key_Down)
    wait_until_idle(window.session)


def test_track_grows_for_isoforms_and_keeps_its_height_while_panning(window, view):
    initial_height = view.height()
    show_range(view, 19_000, 41_000)
    assert initial_height < view.height() <= window.stack.scroll_area.height() / 2
    assert view.picture.visible.sum() == ISOFORM_COUNT and list_labels(view) == ["BIG"]
    heights = {view.height()}
    for _ in range(4):
        press_key(window, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
        heights.add(view.height())
    assert len(heights) == 1
    show_range(view, 0, 5000)
    assert view.height() == initial_height


@pytest.mark.parametrize("interval", [(30_000, 30_100), (39_850, 45_000), (15_000, 20_100)])
def test_name_stays_while_any_part_of_the_gene_is_in_view(view, interval):
    show_range(view, *interval)
    assert any(text.startswith("BIG") for text in list_labels(view))


def test_gutter_and_keys_collapse_and_expand_as_undo_steps(window, view):
    show_range(view, 19_000, 41_000)
    fitted_height = view.height()
    QTest.mouseClick(view, LEFT_BUTTON, pos=TOGGLE_BOX.center().toPoint())
    wait_until_idle(window.session)
    assert (view.picture.level_count, list_labels(view)) == (1, ["BIG"]) and view.height() < 40
    press_key(window, Qt.Key.Key_Z)
    assert view.height() == fitted_height
    QTest.mouseClick(view, LEFT_BUTTON, pos=QPoint(30, 30))
    wait_until_idle(window.session)
    assert list_labels(view) == sorted(f"BIG t{number}" for number in range(ISOFORM_COUNT))
    press_key(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ShiftModifier)
    assert view.height() == fitted_height
    window.session.undo_stack.undo()
    assert view.track.display.layout == "expanded"


def test_features_that_do_not_fit_are_counted(window, view):
    show_range(view, 19_000, 41_000)
    drag_mouse(view, QPoint(400, view.height() - 2), QPoint(400, 60))
    wait_until_idle(window.session)
    picture = view.picture
    assert 0 < picture.overflow_count == ISOFORM_COUNT - picture.visible.sum() and list_labels(view) == ["BIG"]


@pytest.mark.parametrize("height", [None, 30, 45, 90])
def test_labels_overlap_neither_each_other_nor_other_glyphs(browser, height):
    view = next(iter(browser.stack.views.values()))
    view.change_track("resize track", height=height)
    for span in (400, 8000, 30_000, 90_000):
        browser.session.go_to(Locus(browser.session.view.sequence.name, 2000, 2000 + span))
        wait_until_idle(browser.session)
        picture = view.picture
        labels = position_labels(picture)
        assert labels or height
        assert not any(first.box.intersects(second.box) for first, second in combinations(labels, 2))
        for label in labels:
            covered = [i for i in np.flatnonzero(picture.visible) if picture.get_box(i).intersects(label.box)]
            assert covered == [label.glyph] * label.is_inside


def test_rna_genes_pseudogenes_and_repeats_have_patterns_and_a_legend(view):
    expected = [Pattern.SOLID, Pattern.HOLLOW, Pattern.HATCHED, Pattern.STRIPED, Pattern.SOLID]
    assert view.data.pattern.tolist() == expected
    assert list_labels(view) == ["R&D", "REP", "broken", "last", "tRNA-Ala"]
    symbols = {entry.label: entry.symbol for entry in view.get_legend_entries()}
    assert symbols.items() >= {"RNA": "outline", "pseudogene": "hatched", "repeat": "striped"}.items()


def test_orfs_take_the_colour_of_their_frame():
    features = Features.from_features(Feature("c", kind, (Piece(4, 34, 1),)) for kind in ("CDS", "ORF", "region"))
    styles = style_features(features, Track("regions", "analysis"))
    assert [styles.entries[index].label for index in styles.piece_entry] == ["+2", "+2", "other features"]


def test_filter_hides_types_from_the_track_and_from_stepping(window, view):
    open_display_dialog(view)
    type_list = find_widget(window, "shown_types")
    for text in ("tRNA (1)", "pseudogene (1)"):
        type_list.setCurrentItem(*type_list.findItems(text, Qt.MatchFlag.MatchExactly))
        QTest.keyClick(type_list, Qt.Key.Key_Space)
    type_list.window().close()
    wait_until_idle(window.session)
    assert list_labels(view) == ["R&D", "REP", "last"]
    starts = []
    for _ in range(3):
        trigger_action(window, "Next Feature\tF")
        wait_until_idle(window.session)
        starts.append(window.session.selection.locus.start)
    assert starts == [1000, 3300, 4000]
    window.session.undo_stack.undo()
    assert view.track.display.hidden_types == {"tRNA"}


def test_label_and_colour_follow_a_qualifier_and_are_saved(window, view, open_window, tmp_path, monkeypatch):
    open_display_dialog(view)
    choose_entry(window, "label_by", "/product")
    choose_entry(window, "colour_by", "/product")
    assert list_labels(view) == ["kinase", "kinase", "ligase", "tRNA-Ala"]
    colours = view.data.colour.tolist()
    assert colours[0] == colours[2] and len(set(colours)) == 4
    assert [entry.label for entry in view.data.key][:4] == ["kinase", "tRNA-Ala", "ligase", "other or none"]
    show_range(view, 4100, 4500)
    assert view.data.colour.tolist() == colours[-1:]
    mock_file_dialogs(monkeypatch, tmp_path / "saved.framescope")
    trigger_action(window, "Save Project As")
    wait_until_idle(window.session)
    reopened = open_window(tmp_path / "saved.framescope")
    assert reopened.session.project.get_track(TRACK_ID).display == view.track.display != FeatureDisplay()


def test_amino_acids_appear_only_near_base_zoom(view):
    assert view.picture.residues is None
    show_range(view, 1000, 1150)
    assert view.picture.residues.start[0] == 1000 and list_labels(view) == ["R&D"]
    assert not view.grab().isNull()


@pytest.mark.parametrize("is_flipped", [False, True])
def test_menu_of_a_feature_holds_only_its_applicable_commands(window, view, is_flipped):
    if is_flipped:
        window.session.view.flip()

    cds_texts, rna_texts, track_texts = (read_menu(view, get_point(view, x, 12)) for x in (1500, 2140, 500))
    assert cds_texts[0] == "CDS R&D" and all("R&D" in text for text in cds_texts)
    assert "Copy Protein of R&D" in cds_texts and not any(text.startswith(("Accept", "Revert")) for text in cds_texts)
    assert "Copy Bases of tRNA-Ala" in rna_texts and "Copy Protein of tRNA-Ala" not in rna_texts
    assert "Collapsed" in track_texts and track_texts == read_menu(view, QPoint(20, 10))


def test_annotate_submenu_omits_what_cannot_apply_and_edits_the_feature(window, view):
    menu = open_menu(view, get_point(view, 1500, 12))
    submenu = next(action.menu() for action in menu.actions() if action.menu())
    assert "Add Intron" in list_texts(submenu) and not {"Delete Intron", "New Feature"} & set(list_texts(submenu))
    trigger_action(submenu, "Delete\tDel")
    menu.close()
    wait_until_idle(window.session)
    assert "R&D" not in list_labels(view)


def test_menu_of_a_prediction_offers_accept_and_then_revert(browser):
    view, gene = browser.stack.views["genes"], list_genes(browser)[1]
    browser.stack.setFocus()
    point = get_point(view, (gene.start + gene.end) / 2, 12)
    menu = open_menu(view, point)
    assert f"Revert {gene.label}" not in list_texts(menu)
    trigger_action(menu, f"Accept {gene.label}\tA")
    menu.close()
    wait_until_idle(browser.session)
    texts = read_menu(view, point)
    assert f"Revert {gene.label}" in texts and f"Accept {gene.label}" not in texts
    press_key(browser, Qt.Key.Key_R)
    assert read_menu(view, QPoint(point.x(), view.height() - 10))[1:] == [f"Revert {gene.label}"]


def test_selected_range_has_its_own_menu(window, view):
    drag_mouse(window.stack.ruler, get_point(window.stack.ruler, 200), get_point(window.stack.ruler, 800))
    texts = read_menu(view, get_point(view, 500, 12))
    assert texts[0].startswith("Selected range") and {"Copy Bases", "Create Gene", "Track"} <= set(texts)


def test_tall_track_leaves_curves_in_sight(window, view):
    window.resize(1280, 720)
    window.docks.bottom_tabs.set_folded(True)
    show_range(view, 19_000, 41_000)
    QTest.qWait(50)
    assert view.picture.level_count == ISOFORM_COUNT and not view.picture.overflow_count
    assert window.stack.scroll_area.verticalScrollBar().maximum() == 0


def test_gutter_key_lists_only_kinds_in_view(view):
    show_range(view, 1000, 2450)
    assert len(view.data.key) > len(view.picture.key)
    assert [entry.label for entry in view._get_gutter_key()] == ["RNA"]


def test_domains_give_way_to_genes_and_do_not_repeat_their_names(open_window, tmp_path):
    (tmp_path / "c.fna").write_bytes(b">c\n%b\n" % generate_dna(3000))
    rows = [("CDS", 1, "gene=kinA"), *(("misc_feature", 10 + n, "gene=kinA;note=ATPase%3B pfam1") for n in range(30))]
    lines = (f"c\tt\t{kind}\t{start}\t2700\t.\t+\t0\t{text}\n" for kind, start, text in rows)
    (tmp_path / "genes.gff3").write_text("##gff-version 3\n" + "".join(lines))
    view = open_window(tmp_path / "c.fna", tmp_path / "genes.gff3").stack.views[TRACK_ID]
    assert view.picture.overflow_count and view.picture.height >= 10
    assert list_labels(view) == ["ATPase"] * (30 - view.picture.overflow_count) + ["kinA"]


def test_every_track_fetches_for_new_width(window):
    window.resize(1000, 900)
    QTest.qWait(50)
    wait_until_idle(window.session)
    assert [key for key, view in window.stack.views.items() if view._fetch_key[2] != view.plan_fetch()[0]] == []
