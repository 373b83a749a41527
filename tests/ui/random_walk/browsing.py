"""The actions of a random walk that navigate, move sliders and change how tracks look."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QComboBox, QMenu, QSlider, QTabBar

from guiapp.ui.circular.map_dock import MapDock
from guiapp.ui.state.session import WORKSPACES
from guiapp.ui.tracks.display_dialog import DisplayDialog
from guiapp.ui.tracks.feature_gutter import TOGGLE_BOX
from guiapp.ui.tracks.feature_track import FeatureTrackView
from guiapp.ui.tracks.menu import fill_track_menu, fill_tracks_menu
from tests.ui.helpers import LEFT_BUTTON, drag_mouse, find_widget, get_slider_handle, make_zoom_wheel_event
from tests.ui.random_walk.user import get_label, list_enabled_actions

Key, Modifier = Qt.Key, Qt.KeyboardModifier
KEYS = [getattr(Key, f"Key_{name}") for name in ("Left", "Right", "Plus", "Plus", "Minus", "F", "B", "End", "Escape")]
LOCI = "1-30", "2000-9000", "gatA", "W_0007", "GGNNCC", "9000-50", "no such thing", "1-99Mb", "tiny", "19000-25000"
GENE_SLIDERS = "evidence_weight", "isoform_support", "confidence", "sensitivity", "min_copies", "min_repeat_length"
MAX_TRACK_COUNT = 16


def press_navigation_key(user):
    QTest.keyClick(user.window.stack, user.random.choice(KEYS))


def drag_on_track(user):
    track_widget = user.pick_track_widget()
    modifier = user.random.choice([Modifier.NoModifier] * 4 + [Modifier.ShiftModifier])
    drag_mouse(track_widget, user.pick_point(track_widget), user.pick_point(track_widget), modifier, step_count=2)


def click_track(user):
    track_widget = user.pick_track_widget()
    send_click = user.random.choice([QTest.mouseClick] * 5 + [QTest.mouseDClick])
    send_click(track_widget, LEFT_BUTTON, pos=user.pick_point(track_widget))


def open_context_menu(user):
    track_widget = user.pick_track_widget()
    point, reason = user.pick_point(track_widget), QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(track_widget, QContextMenuEvent(reason, point, track_widget.mapToGlobal(point)))


def scroll_wheel(user):
    track_widget = user.pick_track_widget()
    event = make_zoom_wheel_event(user.pick_point(track_widget), user.random.randint(-900, 900))
    QApplication.sendEvent(track_widget, event)


def drag_slider(user, slider=None):
    if slider := slider or user.pick_widget(QSlider):
        drag_mouse(slider, get_slider_handle(slider), user.pick_point(slider), step_count=3)


def drag_gene_slider(user):
    if not user.window.side_dock.isVisible():
        user.window.side_dock.toggleViewAction().trigger()
    sliders = [find_widget(user.window, f"{name}_slider") for name in GENE_SLIDERS]
    drag_slider(user, user.pick_item(filter(QSlider.isVisible, sliders)))


def type_locus(user):
    locus_box = user.window.navigation.locus_box
    locus_box.selectAll()
    QTest.keyClicks(locus_box, user.random.choice(LOCI))
    QTest.keyClick(locus_box, Key.Key_Return)


def change_combo_box(user):
    if combo_box := user.pick_widget(QComboBox):
        QTest.keyClick(combo_box, user.random.choice([Key.Key_Up, Key.Key_Down, Key.Key_Home]))


def click_button(user):
    if button := user.pick_widget(QAbstractButton):
        QTest.mouseClick(button, LEFT_BUTTON, pos=QPoint(8, button.height() // 2))


def click_row(user):
    if table := user.pick_widget(QAbstractItemView):
        QTest.mouseClick(table.viewport(), LEFT_BUTTON, pos=user.pick_point(table.viewport()))


def switch_tab(user):
    if tabs := user.pick_widget(QTabBar):
        QTest.mouseClick(tabs, LEFT_BUTTON, pos=tabs.tabRect(user.random.randrange(tabs.count())).center())


def invoke_any_menu_action(user):
    user.invoke_random_action(user.list_menu_actions(user.pick_by_weight({"Edit": 4, "View": 8, "Help": 0.2})))


def invoke_track_menu_action(user):
    menu, views = QMenu(), list(user.window.stack.views.values())
    if views and (len(user.session.project.tracks) >= MAX_TRACK_COUNT or user.random.random() < 0.6):
        fill_track_menu(menu, user.random.choice(views))
    else:
        fill_tracks_menu(menu, user.session)
    user.invoke_random_action(list_enabled_actions(menu))


def switch_workspace(user):
    QTest.mouseClick(find_widget(user.window, f"{user.random.choice(WORKSPACES)}_workspace"), LEFT_BUTTON)


def flip_view(user):
    QTest.mouseClick(find_widget(user.window, "flip_view"), LEFT_BUTTON)


def change_theme(user):
    user.invoke_menu_action("View", "System", "Light", "Dark")


def collapse_track(user):
    if view := user.pick_view(FeatureTrackView):
        QTest.mouseClick(view, LEFT_BUTTON, pos=TOGGLE_BOX.center().toPoint())


def change_display(user):
    user.wait_until_idle()  # A file that finishes opening would close the dialog.
    if not (view := user.pick_view(FeatureTrackView)):
        return
    dialog = DisplayDialog(user.window, user.session, view.source)
    dialog.show()
    user.wait_until_idle()
    for name in ("label_by", "colour_by"):
        QTest.keyClick(find_widget(dialog, name), user.random.choice([Key.Key_Down, Key.Key_End, Key.Key_Home]))
    for key in (user.random.choice([Key.Key_Home, Key.Key_End]), Key.Key_Space):
        QTest.keyClick(find_widget(dialog, "shown_types"), key)
    dialog.close()


def change_pin(user):
    actions = user.window.findChildren(QAction)
    user.invoke_random_action(action for action in actions if action.isEnabled() and "pin" in get_label(action).lower())


def use_map(user):
    dock = user.window.findChild(MapDock)
    if dock.isVisible() and user.random.random() < 0.5:
        drag_mouse(dock.map_view, user.pick_point(dock.map_view), user.pick_point(dock.map_view), step_count=2)
    else:
        dock.action.trigger()


def toggle_automatic_threshold(user):
    find_widget(user.window, "threshold_auto").click()


def toggle_snapping(user):
    QTest.keyClick(find_widget(user.window, "snap"), user.random.choice([Key.Key_Up, Key.Key_Down]))


ACTION_WEIGHTS = {
    press_navigation_key: 8,
    drag_on_track: 6,
    click_track: 6,
    open_context_menu: 2,
    scroll_wheel: 5,
    drag_slider: 5,
    drag_gene_slider: 4,
    type_locus: 2,
    change_combo_box: 2,
    click_button: 6,
    click_row: 4,
    switch_tab: 3,
    invoke_any_menu_action: 4,
    invoke_track_menu_action: 2,
    switch_workspace: 1.5,
    flip_view: 2,
    change_theme: 0.3,
    collapse_track: 1,
    change_display: 0.5,
    change_pin: 1,
    use_map: 1,
    toggle_automatic_threshold: 1,
    toggle_snapping: 1,
}
