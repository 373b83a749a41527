import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox, QTableView, QWidget

import guiapp
from guiapp.evaluation.trial import Trial
from guiapp.genome.feature import Piece
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.project.project import Project, Track
from guiapp.project.storage.presets import list_preset_names, load_preset
from guiapp.project.track_sources import AnalysisSource
from guiapp.runtime.files import example_path
from guiapp.ui.charts.plot import Plot
from guiapp.ui.panels.accuracy.accuracy_panel import AccuracyPanel
from guiapp.ui.panels.accuracy.compare_dialog import CompareDialog
from guiapp.ui.panels.accuracy.disagreements_panel import DisagreementsPanel
from guiapp.ui.panels.accuracy.threshold_plot import ThresholdPlot
from guiapp.ui.panels.accuracy.tuning_panel import TuningPanel
from guiapp.ui.state.session import Session
from tests.evaluation.annotated import make_annotated_genome, with_features
from tests.project.edits import record_edit

GENOME = make_annotated_genome(60)
GENES = GENOME.annotations[0].features
MISSED_INDICES = [10, 20, 30]
PREDICTIONS = Annotation(
    "calls", GENES.from_features([cds for index, cds in enumerate(GENES) if index not in MISSED_INDICES])
)
GENOME_WITH_PREDICTIONS = Genome("both", GENOME.sequences, (*GENOME.annotations, PREDICTIONS))
SETTINGS = {"measure": "ami", "window": 150, "threshold": 0.05}
POOR_SETTINGS = {"measure": "ami", "window": 3000, "threshold": 1e-9}
LEFT_BUTTON = Qt.MouseButton.LeftButton


class PanelDriver:
    """Operates one panel that has a separate session. `driver[name]` is the widget with that object name."""

    def __init__(self, qtbot, panel_type, genome, settings):
        self.qtbot, self.session, self.problems = qtbot, Session(), []
        self.session.problem.connect(self.problems.append)
        self.panel = panel_type(self.session)
        qtbot.addWidget(self.panel)
        self.panel.resize(*((320, 300) if panel_type.dock_area == "side" else (1000, 240)))
        self.panel.show()
        self.session.set_genome(genome, Project(settings, (Track("regions", "analysis", "regions"),)))

    def __getitem__(self, name):
        return self.panel.findChild(QWidget, name)

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()) and not self.session.worker.busy, timeout=60_000)

    def wait_for_value(self, name, value):
        self.wait_until(lambda: self[name].isVisible() and self[name].text().rstrip("%") == f"{value:.1f}")

    def select_item(self, name, text):
        self.qtbot.keyClicks(self[name], text)

    def click(self, name):
        self.qtbot.mouseClick(self[name], LEFT_BUTTON)


@pytest.fixture
def make_driver(qtbot):
    drivers = []

    def make_driver(panel_type, genome=GENOME, settings=SETTINGS):
        drivers.append(PanelDriver(qtbot, panel_type, genome, settings))
        return drivers[-1]

    yield make_driver
    for driver in drivers:
        driver.session.worker.close()
        assert not driver.problems


def test_scores_match_api_and_update_with_parameters_and_scope(make_driver):
    driver = make_driver(AccuracyPanel)
    driver.wait_for_value("accuracy", guiapp.evaluate(GENOME, **SETTINGS)["accuracy"])
    driver.session.set_values({"window": 900})
    driver.wait_for_value("sensitivity", guiapp.evaluate(GENOME, **SETTINGS | {"window": 900})["sensitivity"])
    driver.select_item("scope", "View")
    driver.session.go_to(Locus("chr1", 5000, 15_000))
    expected = guiapp.evaluate(GENOME, locus=driver.session.view.locus, **SETTINGS | {"window": 900})
    driver.wait_for_value("specificity", expected["specificity"])
    assert "10,000 bp" in driver["accuracy_note"].text() and driver.panel.minimumSizeHint().width() <= 320


def test_histogram_drag_changes_threshold_in_one_undo_step(make_driver, qtbot):
    driver = make_driver(AccuracyPanel)
    plot = driver.panel.findChild(ThresholdPlot)
    driver.wait_until(lambda: plot.chart.layers)
    initial_x, centre = plot.chart.layers[-1].x, plot.rect().center()
    qtbot.mousePress(plot, LEFT_BUTTON, pos=centre)
    qtbot.mouseMove(plot, centre + QPoint(70, 0))
    qtbot.mouseRelease(plot, LEFT_BUTTON, pos=centre + QPoint(70, 0))
    driver.wait_until(lambda: plot.chart.layers[-1].x > 2 * initial_x)
    assert driver.session.get_value("threshold") < 0.01
    driver.session.undo_stack.undo()
    assert driver.session.get_value("threshold") == 0.05


def test_gene_track_shows_gene_scores_and_marks_until_panel_is_hidden(make_driver):
    driver = make_driver(AccuracyPanel, GENOME_WITH_PREDICTIONS)
    driver.wait_until(lambda: driver["scored_lane"].count())
    driver.select_item("scored_lane", "calls")
    driver.wait_for_value("stop_f1", 200 * 57 / 117)
    missed, extra = driver.session.marks["Accuracy"]
    assert missed.start.tolist() == GENES.start[MISSED_INDICES].tolist() and not len(extra.start)
    assert missed.track_id == "annotation:calls" and not driver["tune"].isEnabled()
    driver.panel.hide()
    assert not driver.session.marks["Accuracy"]


def test_scores_include_edits_to_reference_and_predictions(make_driver):
    driver = make_driver(AccuracyPanel, GENOME_WITH_PREDICTIONS)
    driver.wait_until(lambda: driver["accuracy"].isVisible())
    full_length_region = replace(GENES[0], pieces=(Piece(0, GENOME.length, 0),), kind="biological_region")
    session = driver.session
    session.change(record_edit(session.project, session.project.get_track("regions"), None, full_length_region), "add")
    driver.wait_for_value("sensitivity", 100)
    driver.select_item("scored_lane", "calls")
    reference_track = session.project.get_track("annotation:truth")
    session.change(record_edit(session.project, reference_track, GENES[10], None), "delete")
    driver.wait_for_value("stop_f1", 200 * 57 / 116)


def test_mismatched_assembly_shows_message_instead_of_score(make_driver):
    driver = make_driver(AccuracyPanel)
    driver.wait_until(lambda: driver["accuracy"].isVisible())
    driver.session.set_genome(with_features(make_annotated_genome(70, seed=5), GENES), driver.session.project)
    driver.wait_until(lambda: "another assembly" in driver.panel.findChild(ThresholdPlot).chart.note)
    assert not driver["accuracy"].isVisible()


def test_threshold_is_set_by_false_discovery_rate_without_annotation(make_driver):
    driver = make_driver(AccuracyPanel, Genome("bare", GENOME.sequences))
    driver.wait_until(lambda: driver["set_by_fdr"].isVisible())
    driver.click("set_by_fdr")
    driver.wait_for_value("false_discovery_rate", 5)
    assert driver.session.get_value("threshold") < 0.05 and not driver["tune"].isVisible()


def test_tuning_result_is_applied_reported_and_undoable(make_driver):
    driver = make_driver(AccuracyPanel, settings=POOR_SETTINGS)
    driver.wait_until(lambda: driver["accuracy"].isVisible())
    driver.click("tune")
    driver.wait_until(lambda: "Held-out" in driver["accuracy_note"].text() and float(driver["accuracy"].text()) > 90)
    driver.session.undo_stack.undo()
    driver.wait_until(lambda: "Held-out" not in driver["accuracy_note"].text())
    assert driver.session.project.settings == POOR_SETTINGS


def test_tuning_lists_methods_and_shows_chosen_track(make_driver):
    driver = make_driver(AccuracyPanel, settings=POOR_SETTINGS)
    driver.wait_until(lambda: driver["accuracy"].isVisible())
    driver.click("tune")
    driver.wait_until(lambda: driver["tuned_methods"].isVisible())
    table, (regions, chosen) = driver["tuned_methods"], driver.session.snapshot.list_sources(AnalysisSource)
    assert chosen.track.visible and chosen.title in table.topLevelItem(0).text(0) and table.topLevelItemCount() > 3
    assert chosen.analysis.name == regions.analysis.get_input_analysis(regions.settings).name
    assert f"Chose {table.topLevelItem(0).text(0)}." in driver["accuracy_note"].text()
    driver.session.undo_stack.undo()
    driver.wait_until(lambda: not table.isVisible())
    assert len(driver.session.snapshot.list_sources(AnalysisSource)) == 1


def test_window_histogram_is_shown_only_for_track_that_uses_windows(make_driver):
    driver = make_driver(AccuracyPanel, GENOME_WITH_PREDICTIONS)
    histogram, lengths = driver.panel.findChild(ThresholdPlot), driver["call_lengths"]
    driver.wait_until(lambda: driver["show_roc"].isVisible())
    assert histogram.isVisible() and not lengths.isVisible()
    driver.session.set_values({"method": "segments"})
    driver.wait_until(lambda: lengths.chart.layers)
    assert lengths.isVisible() and not (histogram.isVisible() or driver["show_roc"].isVisible())
    driver.session.set_values({"method": "windows"})
    driver.wait_until(histogram.isVisible)
    driver.select_item("scored_lane", "calls")
    driver.wait_until(lambda: driver["stop_f1"].isVisible())
    assert [layer.y.sum() for layer in lengths.chart.layers] == [0, 57]
    assert not (histogram.isVisible() or driver["show_roc"].isVisible())


def test_call_rates_of_windows_are_not_shown_for_other_method(make_driver):
    driver = make_driver(AccuracyPanel, Genome("bare", GENOME.sequences))
    driver.wait_until(lambda: driver["called"].isVisible())
    driver.session.set_values({"method": "segments"})
    driver.wait_until(lambda: "Open an annotation" in driver["accuracy_note"].text())
    assert not (driver["called"].isVisible() or driver["set_by_fdr"].isVisible())


def test_cancelled_tuning_preserves_settings(make_driver, monkeypatch):
    release, prepare = threading.Event(), Trial.prepare
    monkeypatch.setattr(Trial, "prepare", lambda *arguments: release.wait() and prepare(*arguments))
    driver = make_driver(AccuracyPanel, settings=POOR_SETTINGS)
    driver.wait_until(lambda: driver["accuracy"].isVisible())
    driver.click("tune")
    assert driver["tune"].text().startswith("Cancel")
    driver.click("tune")
    release.set()
    driver.wait_until(lambda: driver["tune"].text() == "Tune")
    assert driver.session.project.settings == POOR_SETTINGS


def test_presets_are_saved_applied_and_overwritten_only_after_confirmation(make_driver, qtbot):
    driver = make_driver(AccuracyPanel)

    def trigger_preset_action(text):
        driver["presets"].menu().aboutToShow.emit()
        next(action for action in driver["presets"].menu().actions() if action.text() == text).trigger()

    def save_preset():
        trigger_preset_action("Save As…")
        dialog = next(filter(QInputDialog.isVisible, driver.panel.findChildren(QInputDialog)))
        qtbot.keyClick(dialog, Qt.Key.Key_Return)

    save_preset()
    trigger_preset_action("Defaults")
    assert list_preset_names() == ["genome"] and not driver.session.project.settings
    save_preset()
    qtbot.keyClick(driver.panel.findChild(QMessageBox), Qt.Key.Key_Escape)
    assert load_preset("genome")["window"] == 150
    trigger_preset_action("genome")
    assert driver.session.get_value("window") == 150


def test_heat_map_click_applies_cell_settings(make_driver, qtbot):
    driver = make_driver(TuningPanel)
    plot = driver.panel.findChild(Plot)
    driver.wait_until(lambda: driver["swept_analysis"].count())
    driver.select_item("swept_analysis", "Position information")
    driver.wait_until(lambda: driver["swept_up"].count() > 1)
    driver.select_item("swept_up", "Order q")
    driver.wait_until(lambda: plot.chart.y.ticks)
    qtbot.mouseClick(plot, LEFT_BUTTON, pos=plot.rect().center())
    driver.wait_until(lambda: driver.session.get_value("measure") == "iq" and plot.chart.layers[-1].x.is_integer())
    marker = plot.chart.layers[-1]
    assert 7 <= marker.x <= 12 and 7 <= marker.y <= 12
    assert f"{driver.session.get_value('q'):g}" == plot.chart.y.ticks[int(marker.y)]


def test_decision_rule_button_sets_threshold(make_driver):
    driver = make_driver(TuningPanel)
    driver.wait_until(lambda: driver["rule_minimax"].isEnabled())
    driver.click("rule_minimax")
    expected = guiapp.evaluate(GENOME, **SETTINGS)["windows"]["rules"]["minimax"]["threshold"]
    assert driver.session.get_value("threshold") == expected


def test_keys_step_through_disagreements_starting_at_view(make_driver, qtbot):
    driver = make_driver(DisagreementsPanel, GENOME_WITH_PREDICTIONS)
    driver.wait_until(lambda: "3 missed" in driver["disagreement_counts"].text())
    driver.session.go_to(Locus("chr1", int(GENES.start[15]), int(GENES.end[16])))
    with qtbot.waitActive(driver.panel):
        driver.panel.activateWindow()
    table = driver.panel.findChild(QTableView)
    shift, no_modifier = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.NoModifier
    steps = (
        (Qt.Key.Key_D, no_modifier, 20),
        (Qt.Key.Key_Down, no_modifier, 30),
        (Qt.Key.Key_D, no_modifier, 10),
        (Qt.Key.Key_D, shift, 30),
    )
    for key, modifier, gene_index in steps:
        qtbot.keyClick(table, key, modifier)
        assert driver.session.selection.feature == GENES[gene_index]
        assert driver.session.view.start <= GENES.start[gene_index] < driver.session.view.end
    driver.select_item("kind", "Extra")
    assert table.model().rowCount() == 0


def test_added_genome_appears_in_comparison(make_driver):
    driver = make_driver(AccuracyPanel, make_annotated_genome(100))
    driver.panel.get_menu_actions()["Predict"][1].trigger()
    driver.wait_until(lambda: driver["at_dependence"].rowCount() == 2)
    driver.panel.findChild(CompareDialog).add_files([str(example_path())])
    driver.wait_until(lambda: driver["species_dependence"].rowCount() == 1)
    assert float(driver["species_dependence"].item(0, 3).text()) > 0
    assert driver["at_dependence"].rowCount() == 4
