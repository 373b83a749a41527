"""Fills the menu bar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu

from guiapp.plugins.registry import get_registry
from guiapp.project.export import get_working_track_id
from guiapp.runtime.files import example_path
from guiapp.ui.circular.map_dock import MapDock
from guiapp.ui.editing import clipboard
from guiapp.ui.editing.annotate_actions import AnnotateActions
from guiapp.ui.editing.clipboard import PasteDialog
from guiapp.ui.persistence.autosave import AutosaveController
from guiapp.ui.persistence.export_dialog import ExportDialog
from guiapp.ui.persistence.recent import fill_menu, iter_unsaved_entries, list_recent_entries
from guiapp.ui.persistence.submission_dialog import SubmissionDialog
from guiapp.ui.tracks.menu import fill_track_menu, fill_tracks_menu, toggle_active_layout
from guiapp.ui.tracks.stack import TrackStack
from guiapp.ui.tracks.stepping import step_feature
from guiapp.ui.widgets.context_entry import Target, set_context_entry
from guiapp.ui.widgets.controls import escape_mnemonics
from guiapp.ui.widgets.panel import Panel, set_properties
from guiapp.ui.widgets.theme import theme_manager
from guiapp.ui.window import help
from guiapp.ui.window.figure_export import export_figure
from guiapp.ui.window.layout import set_preferred_theme
from guiapp.ui.window.navigation import NavigationBar
from guiapp.ui.window.view_controls import FLIP_KEY, WORKSPACE_KEY

Key = QKeySequence.StandardKey


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        menus: dict[str, QMenu],
        autosave: AutosaveController,
        stack: TrackStack,
        navigation: NavigationBar,
        panels: list[Panel],
        side_dock: QDockWidget,
    ) -> None:
        self._window, self._autosave, self._session = window, autosave, autosave.session
        self._stack, self._navigation, self._panels, self._side_dock = stack, navigation, panels, side_dock
        self._genome_actions: list[QAction | QMenu] = []  # Disabled while no genome is open.
        self._menus = menus  # By title.
        self._fill_file_menu()
        self._fill_edit_menu()
        self._fill_view_menu()
        self._fill_help_menu()
        AnnotateActions(self._session, window, self._menus["Annotate"])
        annotate = set_context_entry(
            self._menus["Annotate"].menuAction(), Target.RANGE | Target.FEATURE, "&Annotate {}"
        )
        self._stack.selection_actions.insert(0, annotate)
        for panel in self._panels:
            for title, actions in panel.get_menu_actions().items():
                self._menus[title].addSeparator()
                self._menus[title].addActions(actions)
            self._stack.selection_actions += panel.get_selection_actions()
        self._menus["File"].addSeparator()
        self._add("File", "&Quit", window.close, "Ctrl+Q", always=True)
        self._menus["Predict"].menuAction().setVisible(not self._menus["Predict"].isEmpty())
        self._menus["Tracks"].aboutToShow.connect(self._fill_tracks_menu)
        self._genome_actions += [self._menus[title].menuAction() for title in ("Tracks", "Annotate", "Predict")]
        for action in (action for menu in self._menus.values() for action in menu.actions()):
            key = action.shortcut().toString().removeprefix("Shift+")
            is_single_key = len(key) == 1 or key == "Del"
            # Typing in a table or list must not trigger single-key shortcuts.
            # An embedded window handles its shortcuts only while it has the focus.
            if is_single_key or not window.isWindow():
                action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            (self._stack if is_single_key else window).addAction(action)
        self._session.genome_changed.connect(self._update_enabled)
        self._session.export_requested.connect(self._open_export_dialog)
        self._update_enabled()

    def _add(
        self, menu: str, text: str, slot: Callable[[], object], key: Key | str = "", always: bool = False
    ) -> QAction:
        """Add an action to the menu with the title `menu`. With `always`, it needs no open genome."""
        action = self._menus[menu].addAction(text)
        action.triggered.connect(lambda: slot())
        action.setShortcut(QKeySequence(key))
        if not always:
            self._genome_actions.append(action)
        return action

    def _open_export_dialog(self, track_id: str) -> None:
        dialog = ExportDialog(self._session, self._window)
        dialog.export_box.setCurrentIndex(dialog.export_box.findData(track_id))
        dialog.open()

    def _update_enabled(self) -> None:
        for action in self._genome_actions:
            action.setEnabled(self._session.is_open)

    def _fill_file_menu(self) -> None:
        window, autosave, menu = self._window, self._autosave, self._menus["File"]
        self._add("File", "&Open\u2026", autosave.loader.prompt_and_add_files, Key.Open, always=True)
        self._add("File", "Add E&vidence\u2026", autosave.loader.prompt_and_add_evidence)
        self._add("File", "Open the E&xample", lambda: autosave.loader.open([example_path()]), always=True)
        recent, unsaved = menu.addMenu("Open &Recent"), menu.addMenu("Recover &Unsaved Work")
        recent.aboutToShow.connect(partial(fill_menu, recent, partial(list_recent_entries, autosave)))
        unsaved.aboutToShow.connect(partial(fill_menu, unsaved, partial(iter_unsaved_entries, autosave)))
        menu.addSeparator()
        self._add("File", "&Save Project", autosave.save, Key.Save)
        self._add("File", "Save Project &As\u2026", autosave.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        self._add("File", "&Export\u2026", lambda: ExportDialog(self._session, window).open(), "Ctrl+E")
        self._add("File", "Export Su&bmission\u2026", self._open_submission_dialog)
        self._add("File", "Export &Figure\u2026", partial(export_figure, window, self._session), "Ctrl+Shift+E")

    def _reset_parameters(self) -> None:
        session, parameters = self._session, get_registry().parameters.values()
        session.set_values({p.name: p.default for p in parameters if not p.is_input}, "reset parameters")
        kept = ", ".join(p.title for p in parameters if session.get_value(p.name) != p.default)
        session.notice.emit("Reset the parameters." + f" Kept: {kept}." * bool(kept))

    def _fill_edit_menu(self) -> None:
        session, window, loader = self._session, self._window, self._autosave.loader
        undo, redo = session.undo_stack.createUndoAction(window), session.undo_stack.createRedoAction(window)
        undo.setShortcuts(Key.Undo)
        redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])  # Qt binds only one of them on Linux.
        self._menus["Edit"].addActions([undo, redo])
        self._add("Edit", "Reset &Parameters", self._reset_parameters)
        self._menus["Edit"].addSeparator()
        for text, extract, key in (
            ("&Copy Bases", clipboard.extract_bases, "Ctrl+C"),
            ("Copy Pro&tein", clipboard.extract_protein, "Ctrl+Shift+C"),
            ("Copy Reverse C&omplement", clipboard.extract_reverse_complement, ""),
        ):
            copy = self._add("Edit", text, partial(clipboard.copy_selection, session, extract), key)
            kind = Target.CDS if extract is clipboard.extract_protein else Target.FEATURE
            self._stack.selection_actions.append(set_context_entry(copy, Target.RANGE | kind, f"{text} of {{}}"))
        self._add("Edit", "Paste &Sequence\u2026", lambda: PasteDialog(loader).open(), Key.Paste, always=True)

    def _fill_view_menu(self) -> None:
        menu = self._menus["View"]
        self._add("View", "&Go to Locus", self._navigation.locus_box.take_focus, "Ctrl+L")
        self._add("View", "&Back", self._session.view.go_back, "Alt+Left")
        self._add("View", "&Forward", self._session.view.go_forward, "Alt+Right")
        self._add("View", "&Next Feature\tF", partial(step_feature, self._session, 1))
        self._add("View", "&Previous Feature\tB", partial(step_feature, self._session, -1))
        menu.addSeparator()
        self._add("View", "Zoom &In", partial(self._stack.zoom, 0.5), Key.ZoomIn)
        self._add("View", "Zoom &Out", partial(self._stack.zoom, 2), Key.ZoomOut)
        self._add("View", "&Whole Sequence", self._navigation.show_whole_sequence, "Ctrl+0")
        zoom = self._add("View", "Zoom to &Selection", self._zoom_to_selection, "Ctrl+1")
        self._stack.selection_actions.append(set_context_entry(zoom, Target.RANGE | Target.FEATURE, "&Zoom to {}"))
        self._add("View", "&Collapse Feature Track", partial(toggle_active_layout, self._session, "collapsed"), "Z")
        self._add("View", "&Expand Feature Track", partial(toggle_active_layout, self._session, "expanded"), "Shift+Z")
        menu.addSeparator()
        flip = self._add("View", "Flip to the &Minus Strand", self._session.view.flip, FLIP_KEY)
        set_properties(flip, checkable=True, checked=self._session.view.is_flipped)
        self._session.view.flipped.connect(flip.setChecked)
        self._add("View", "Switch Wor&kspace", self._switch_workspace, WORKSPACE_KEY)
        menu.addSeparator()
        self.map_dock = MapDock(self._window, self._session)
        map_action = self.map_dock.action
        menu.addAction(map_action)
        self._navigation.addAction(map_action)
        self._genome_actions.append(map_action)
        panels = menu.addMenu("P&anels")
        self._genome_actions.append(panels)
        panels.addAction(self._side_dock.toggleViewAction())
        for panel in self._panels:
            panels.addAction(panel.title, partial(self._session.panel_requested.emit, panel.title))
        themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
        for name in ("system", "light", "dark"):
            action = themes.addAction(f"&{name.capitalize()}", partial(set_preferred_theme, name))
            group.addAction(action).setCheckable(True)
            action.setChecked(name == (theme_manager.chosen.name if theme_manager.chosen else "system"))

    def _fill_tracks_menu(self) -> None:
        menu = self._menus["Tracks"]
        for submenu in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            submenu.deleteLater()
        menu.clear()
        fill_tracks_menu(menu, self._session)
        menu.addSeparator()
        options = menu.addMenu("&Options")
        for view in self._stack.views.values():
            fill_track_menu(options.addMenu(escape_mnemonics(view.accessibleName())), view)

    def _fill_help_menu(self) -> None:
        for text, show_page, key in (
            ("The &Tracks", help.show_tracks_help, Key.HelpContents),
            ("&Keys and Gestures", help.show_shortcuts, ""),
            ("&About Framescope", help.show_about, ""),
        ):
            self._add("Help", text, partial(show_page, self._window), key, always=True)

    def _open_submission_dialog(self) -> None:
        if get_working_track_id(self._session.snapshot):
            SubmissionDialog(self._session, self._window).open()
        else:
            self._session.problem.emit("There is nothing to submit. Open an annotation, or add the predicted genes.")

    def _switch_workspace(self) -> None:
        self._session.set_workspace("annotate" if self._session.workspace == "tune" else "tune")

    def _zoom_to_selection(self) -> None:
        if selection := self._session.selection:
            self._session.go_to(selection.locus, margin=0.05)
