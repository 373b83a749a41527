"""The actions of a random walk that open, add, remove and export files."""

from contextlib import suppress

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

import guiapp
from guiapp.runtime.errors import InputError
from guiapp.ui.tracks.evidence_track import EvidenceTrackView
from guiapp.ui.tracks.menu import fill_track_menu
from tests.ui.annotation_helpers import drop_files
from tests.ui.helpers import LEFT_BUTTON, trigger_action

GENOME_WEIGHTS = {"spliced": 4, "unannotated": 3, "contigs": 2, "circular": 3, "example": 0.3}


def open_genome(user):
    user.window.opener.open(user.inputs.genomes[user.pick_by_weight(GENOME_WEIGHTS)])


def add_evidence(user):
    if user.random.random() < 0.5:
        user.invoke_menu_action("File", "Add Evidence")
    else:
        drop_files(user.window, user.random.choice(user.inputs.evidence))


def remove_evidence(user):
    if view := user.pick_view(EvidenceTrackView):
        fill_track_menu(menu := QMenu(), view)
        trigger_action(menu, "Remove")


def add_file(user):
    user.invoke_menu_action("File", "Open")


def save_project(user):
    user.invoke_menu_action("File", "Save Project", "Save Project As")


def save_project_elsewhere(user):
    """Change the project file from a script, so that the window's next save conflicts with it."""
    if user.project_path.exists():
        project = guiapp.open_project(user.project_path)
        seqid = next(iter(project.genome.sequences))
        with suppress(InputError):  # The project may have no track to add a feature to.
            project.add_feature("misc_feature", f"1..{user.random.randint(2, 500)}", seqid=seqid)
            project.save(user.project_path)


def answer_recovery_prompt(user):
    if button := user.pick_widget(QPushButton, user.window.recovery_bar):
        QTest.mouseClick(button, LEFT_BUTTON)


def export_file(user):
    user.invoke_menu_action("File", user.pick_by_weight({"Export": 5, "Export Submission": 1, "Export Figure": 1}))


def close_windows():
    for window in QApplication.topLevelWidgets():
        if isinstance(window, guiapp.Browser):
            window.close()
            window.deleteLater()


def replace_window(user):
    close_windows()
    user.window = guiapp.view(*user.inputs.genomes["spliced"][:2], evidence=user.inputs.evidence, block=False)
    user.window.resize(1280, 720)
    user.session.problem.connect(user.faults.record_problem)
    user.wait_until_idle()


ACTION_WEIGHTS = {
    open_genome: 0.4,
    add_evidence: 0.8,
    remove_evidence: 0.5,
    add_file: 0.2,
    save_project: 0.3,
    save_project_elsewhere: 0.15,
    answer_recovery_prompt: 1,
    export_file: 1,
    replace_window: 0.04,
}
