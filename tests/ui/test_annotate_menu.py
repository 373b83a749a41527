"""Each operation of the Annotate menu, through real keys and dialogs."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from guiapp.formats.insdc.location import format_location
from guiapp.project.editor import get_feature_source
from guiapp.ui.editing.edit_dialog import EditDialog
from guiapp.ui.tracks.menu import fill_track_menu
from guiapp.ui.window.application import wait_until_idle
from tests.ui.annotation_helpers import CONTROL, SHIFT, drop_files
from tests.ui.gene_helpers import run_action
from tests.ui.helpers import click_base, drag_mouse, enter_text, find_widget, get_point, press_key, trigger_action

Key = Qt.Key
TRACK_ID = "annotation:genes"
SPLICED_CDS = "join(1001..1060,1201..1260,1401..1460)"
GFF3 = """##gff-version 3
c\tt\tgene\t101\t400\t.\t+\t.\tID=g1;locus_tag=T_1
c\tt\tCDS\t101\t400\t.\t+\t0\tID=c1;Parent=g1;locus_tag=T_1;product=first
c\tt\tgene\t501\t800\t.\t+\t.\tID=g2;locus_tag=T_2
c\tt\tCDS\t501\t800\t.\t+\t0\tID=c2;Parent=g2;locus_tag=T_2;product=second
c\tt\tCDS\t421\t480\t.\t-\t0\tID=c4;product=antisense
c\tt\tgene\t951\t1500\t.\t+\t.\tID=g3;locus_tag=T_3
c\tt\tmRNA\t951\t1500\t.\t+\t.\tID=t3;Parent=g3
c\tt\texon\t951\t1060\t.\t+\t.\tParent=t3
c\tt\texon\t1201\t1260\t.\t+\t.\tParent=t3
c\tt\texon\t1401\t1500\t.\t+\t.\tParent=t3
c\tt\tCDS\t1001\t1060\t.\t+\t0\tID=c3;Parent=t3;product=spliced
c\tt\tCDS\t1201\t1260\t.\t+\t0\tID=c3;Parent=t3;product=spliced
c\tt\tCDS\t1401\t1460\t.\t+\t0\tID=c3;Parent=t3;product=spliced
"""


@pytest.fixture
def window(open_window, tmp_path):
    """The main window on a poly-C sequence whose only start and stop codons are those placed here."""
    bases = bytearray(b"C" * 2000)
    for codon, positions in ((b"ATG", (100, 130, 280, 500, 1000)), (b"TAA", (397, 450, 797, 1457))):
        for position in positions:
            bases[position : position + 3] = codon
    (tmp_path / "c.fna").write_bytes(b">c\n%b\n" % bases)
    (tmp_path / "genes.gff3").write_text(GFF3)
    return open_window(tmp_path / "c.fna", tmp_path / "genes.gff3")


def list_locations(window, kind="CDS", track_id=TRACK_ID):
    features = get_feature_source(window.session.snapshot, track_id).query().select_kind(kind)
    return [format_location(feature) for feature in features if feature.get("product") != "antisense"]


def select_feature(window, product):
    enter_text(window, "locus", product)
    assert window.session.selection.feature.get("product") == product
    window.stack.setFocus()


def get_open_dialog(window):
    return next((dialog for dialog in window.findChildren(EditDialog) if dialog.isVisible()), None)


def submit_dialog(window, **texts):
    """Type each text into the field with its name, and press Enter."""
    dialog = get_open_dialog(window)
    for name, text in texts.items():
        field = find_widget(dialog, f"edit_{name}")
        field.selectAll()
        QTest.keyClicks(field, text)
    QTest.keyClick(QApplication.activePopupWidget() or dialog.focusWidget(), Key.Key_Return)
    wait_until_idle(window.session)
    if not get_open_dialog(window):
        window.activateWindow()  # The offscreen platform has no window manager to do it.
        wait_until_idle(window.session)


def list_enabled_actions(window):
    actions = window.stack.selection_actions[0].menu().actions()
    return {action.text().replace("&", "").rstrip("\u2026") for action in actions if action.isEnabled()} - {""}


def test_new_feature_takes_selected_range_and_strand_and_follows_undo(window):
    session = window.session
    enter_text(window, "locus", "c")
    drag_mouse(window.stack.ruler, get_point(window.stack.ruler, 1600), get_point(window.stack.ruler, 1700))
    selected_range = session.selection
    press_key(window, Key.Key_N, CONTROL)
    QTest.keyClick(find_widget(get_open_dialog(window), "edit_strand"), Key.Key_Down)
    submit_dialog(window, product="tRNA-Ala", type="trna")
    expected = f"complement({selected_range.locus.start + 1}..{selected_range.locus.end})"
    assert list_locations(window, "tRNA") == [expected]
    created = session.selection
    assert created.feature.get("product") == "tRNA-Ala" and created.feature.get("locus_tag")
    press_key(window, Key.Key_Z, CONTROL)
    assert (session.selection, session.project.edits) == (selected_range, ())
    session.undo_stack.redo()
    assert session.selection == created


def test_refusal_is_shown_in_open_dialog(window):
    select_feature(window, "first")
    press_key(window, Key.Key_I)
    for text, reason in (("many", "not a range"), ("1-9,999", "from 1 to 2,000"), ("50-150", "inside one exon")):
        submit_dialog(window, range=text)
        assert reason in find_widget(get_open_dialog(window), "edit_refusal").text()
    assert window.session.project.edits == () and not window.banner.isVisible()
    submit_dialog(window, range="201-210")
    assert get_open_dialog(window) is None and list_locations(window)[0] == "join(101..200,211..400)"
    assert "not a whole number of codons" in window.statusBar().currentMessage()


def test_set_location_changes_cds_and_transcript_in_one_step(window):
    select_feature(window, "spliced")
    press_key(window, Key.Key_L)
    assert find_widget(get_open_dialog(window), "edit_location").text() == SPLICED_CDS
    cds, transcript = "join(1004..1060,1401..1460)", "join(901..1060,1401..1600)"
    submit_dialog(window, location=cds, transcript=transcript)
    assert (list_locations(window)[-1], list_locations(window, "mRNA")) == (cds, [transcript])
    assert format_location(window.session.selection.feature) == cds
    press_key(window, Key.Key_Z, CONTROL)
    assert format_location(window.session.selection.feature) == SPLICED_CDS and window.session.project.edits == ()


def test_change_type_duplicate_and_delete(window):
    select_feature(window, "first")
    press_key(window, Key.Key_D, CONTROL | SHIFT)
    assert list_locations(window).count("101..400") == 2
    press_key(window, Key.Key_T)
    submit_dialog(window, type="ncRNA")
    assert list_locations(window, "ncRNA") == ["101..400"] and list_locations(window).count("101..400") == 1
    press_key(window, Key.Key_Delete)
    assert (window.session.project.edits, window.session.selection) == ((), None)
    press_key(window, Key.Key_Z, CONTROL)
    assert window.session.selection.feature.kind == "ncRNA"


def test_exon_and_intron_operations(window):
    select_feature(window, "spliced")
    enter_text(window, "locus", "1301-1330")
    drag_mouse(window.stack.ruler, get_point(window.stack.ruler, 1305.5), get_point(window.stack.ruler, 1319.5))
    assert "Delete" not in list_enabled_actions(window)
    window.stack.setFocus()
    press_key(window, Key.Key_E)
    submit_dialog(window)
    assert list_locations(window)[-1] == "join(1001..1060,1201..1260,1306..1320,1401..1460)"
    for action, fields, expected in (
        ("Delete Exon", {"position": "1,201"}, "join(1001..1060,1306..1320,1401..1460)"),
        ("Delete Intron", {"position": "1321"}, "join(1001..1060,1306..1460)"),
        ("Move Intron", {"range": "1,051-1,310"}, "join(1001..1050,1311..1460)"),
        ("Add UTR", {"range": "1601..1700"}, "join(1001..1050,1311..1460)"),
    ):
        run_action(window, action)
        submit_dialog(window, **fields)
        assert list_locations(window)[-1] == expected
    run_action(window, "Add Isoform")
    assert list_locations(window, "mRNA") == ["join(951..1050,1311..1500,1601..1700)"] * 2


def test_split_at_clicked_base_and_merge_on_same_strand(window):
    enter_text(window, "locus", "c:1-900")
    click_base(window.stack.views[TRACK_ID], 250.5, 12)
    window.session.clicked_position = 250
    window.stack.setFocus()
    press_key(window, Key.Key_B, SHIFT)
    assert find_widget(get_open_dialog(window), "edit_position").text() == "251"
    submit_dialog(window, position="250")
    assert "281..400" in list_locations(window) and len(list_locations(window)) == 4
    press_key(window, Key.Key_Z, CONTROL)
    press_key(window, Key.Key_H, SHIFT)
    assert "no CDS on this strand to the left" in window.banner.message.text()
    press_key(window, Key.Key_H)
    assert list_locations(window) == ["join(101..397,501..800)", SPLICED_CDS]


def test_longest_orf_pseudogene_and_frameshift(window):
    select_feature(window, "first")
    press_key(window, Key.Key_L)
    submit_dialog(window, location="134..400")
    assert "It has no start codon" in window.statusBar().currentMessage()
    press_key(window, Key.Key_O)
    assert list_locations(window)[0] == "101..400"
    for expected in ("true", ""):
        press_key(window, Key.Key_P)
        assert window.session.selection.feature.get("pseudo") == expected
    press_key(window, Key.Key_F, SHIFT)
    submit_dialog(window, position="250")
    assert list_locations(window)[0] == "join(101..250,250..453)"


def test_copy_to_working_annotation_and_choice_of_track(window, tmp_path):
    rows = ((131, 400, "shorter"), (1601, 1660, "novel"))
    lines = [f"c\tt\tCDS\t{start}\t{end}\t.\t+\t0\tID={name};product={name}\n" for start, end, name in rows]
    (tmp_path / "calls.gff3").write_text("##gff-version 3\n" + "".join(lines))
    drop_files(window, tmp_path / "calls.gff3")
    select_feature(window, "shorter")
    press_key(window, Key.Key_W, SHIFT)
    assert list_locations(window)[0] == "131..400" and window.session.selection.feature.get("product") == "first"
    select_feature(window, "novel")
    press_key(window, Key.Key_W)
    assert list_locations(window)[-1] == "1601..1660"
    fill_track_menu(menu := QMenu(), window.stack.views["annotation:calls"])
    trigger_action(menu, "Use as Working Annotation")
    select_feature(window, "second")
    press_key(window, Key.Key_W)
    assert "501..800" in list_locations(window, track_id="annotation:calls")


def test_inapplicable_actions_are_disabled(window):
    assert list_enabled_actions(window) == {"New Feature"}
    select_feature(window, "first")
    unspliced = list_enabled_actions(window)
    select_feature(window, "spliced")
    assert list_enabled_actions(window) - unspliced == {"Delete Exon", "Delete Intron", "Move Intron"}
    assert "Copy to Working Annotation" not in unspliced


def test_context_menus_of_track_and_ruler_offer_annotate(window):
    select_feature(window, "first")
    for widget in (window.stack.views[TRACK_ID], window.stack.ruler):
        point = get_point(widget, 250, 12)
        QApplication.sendEvent(widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point))
        menu = QApplication.activePopupWidget()
        assert "&Annotate T_1" in [action.text() for action in menu.actions()]
        menu.close()
