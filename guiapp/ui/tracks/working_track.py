"""Reads and sets the working annotation: the track that receives new and copied features."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from guiapp.project import export
from guiapp.project.editor import get_working_source
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import set_properties


def get_working_track_id(session: Session) -> str:
    """Return "" if no genome is open or no track can be edited."""
    return export.get_working_track_id(session.snapshot) if session.is_open else ""


def add_working_track_action(menu: QMenu, text: str, session: Session, track_id: str) -> None:
    action = menu.addAction(text, partial(_set_working_track, session, track_id))
    set_properties(action, checkable=True, checked=track_id == get_working_track_id(session))


def _set_working_track(session: Session, track_id: str) -> None:
    session.change(replace(session.project, working_track_id=track_id), "choose working annotation")
    session.notice.emit(f"New and copied features go to {get_working_source(session.snapshot).title}.")
