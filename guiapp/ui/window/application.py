"""The entry points that open the window or render the tracks to a file. Both start Qt if necessary."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from guiapp.analysis.parameter import Settings
from guiapp.api.arguments import LocusArgument, convert_locus
from guiapp.api.keywords import AnalysisKeywords
from guiapp.api.log import log_load_warnings
from guiapp.api.signatures import expand_keywords
from guiapp.api.sources import Source, flatten_sources
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
from guiapp.ui.state.file_loader import FileLoader
from guiapp.ui.state.session import Session, Workspace
from guiapp.ui.widgets.figure_options import PRINT_DPI, SCREEN_DPI, FigureOptions, Unit
from guiapp.ui.widgets.picture import Picture
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.widgets.theme import set_theme
from guiapp.ui.window.layout import load_last_workspace
lazy from guiapp.ui.circular.map_figure import create_map_figure
lazy from guiapp.ui.circular.ring_loader import RingLoader
lazy from guiapp.ui.widgets.figure import get_figure_format, render_figure, save_figure
lazy from guiapp.ui.widgets.file_dialogs import check_output_path
lazy from guiapp.ui.window.browser import Browser, show_window
lazy from guiapp.ui.window.figure_export import FigureStack


def wait_until_idle(session: Session) -> None:
    """Process events until the worker has no jobs."""
    while True:
        for _ in range(3):  # A result can start a timer that submits another job.
            QApplication.processEvents()
        if not session.worker.busy:
            return
        loop = QEventLoop()
        session.worker.idle.connect(loop.quit)
        loop.exec()


def _create_loader(settings: Settings, threads: int | None, workspace: Workspace, flip: bool) -> FileLoader:
    session = Session()
    session.set_workspace(workspace)
    session.view.is_flipped = flip
    session.worker.threads = threads
    session.project = session.project.with_settings(settings)
    return FileLoader(session)


@expand_keywords(AnalysisKeywords)
def view(
    *sources: Source,
    locus: LocusArgument = None,
    block: bool = True,
    circular: bool = False,
    threads: int | None = None,
    workspace: Workspace | None = None,
    flip: bool = False,
    **parameters: Unpack[AnalysisKeywords],
) -> Browser:
    """Open the main window and return it. With `block`, wait until it closes; invalid input then raises.

    `sources` are as for `load`, so `view(genome, genes, curve)` shows results as tracks.
    `workspace` is "tune" or "annotate", and by default the one used last. `flip` shows the minus strand.
    """
    settings, inputs = get_registry().check_settings(parameters), flatten_sources(sources)
    app = ensure_application()
    loader = _create_loader(settings, threads, workspace or load_last_workspace(), flip)
    if sources:
        # The files load while the window is imported and built.
        loader.open(inputs, convert_locus(locus), circular, settings)
    window = show_window(loader)
    if block:
        _run_until_closed(app, window, bool(sources))
    elif shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
        shell.enable_gui("qt")
    return window


def _run_until_closed(app: QApplication, window: Browser, has_sources: bool) -> None:
    """Run the event loop until `window` closes. Raise InputError if its initial sources fail to load."""
    errors: list[str] = []
    loop = QEventLoop()
    window.closed.connect(loop.quit)
    app.aboutToQuit.connect(loop.quit)

    def handle_load_error(message: str) -> None:
        if has_sources and window.opener.request_count == 1:
            errors.append(message)
            window.close()

    window.opener.failed.connect(handle_load_error)
    # Python handles signals only between its own instructions, so Ctrl+C would wait for the next event.
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        loop.exec()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    if errors:
        raise InputError(errors[0])


@expand_keywords(AnalysisKeywords)
def snapshot(
    *sources: Source,
    paths: str | Path | Sequence[str | Path] = (),
    locus: LocusArgument = None,
    size: tuple[float, float] = (1600, 1000),
    theme: str = "",
    circular: bool = False,
    threads: int | None = None,
    unit: Unit = "px",
    dpi: int | None = None,
    legend: bool | None = None,
    workspace: Workspace = "tune",
    flip: bool = False,
    circular_map: bool = False,
    **parameters: Unpack[AnalysisKeywords],
) -> Picture:
    """Draw the tracks, and save them as PNG, SVG or PDF by the extension of each of `paths`. Needs no display.

    A notebook shows the result inline, and its attribute `png` holds the image. `sources` are as for `load`.
    `size` is in `unit`: "px", "mm" or "in". `dpi` defaults to 96 for pixels and otherwise to 300.
    `workspace` and `flip` are as for `view`. With `circular_map`, the figure is a map of the whole sequence of
    `locus`, which has a legend unless `legend` is False.
    """
    default_dpi = SCREEN_DPI if unit == "px" else PRINT_DPI
    options = FigureOptions(
        *size, unit, default_dpi if dpi is None else dpi, circular_map if legend is None else legend
    )
    options.validate()
    paths = [paths] if isinstance(paths, str | Path) else paths
    for path in paths:
        get_figure_format(path)
    settings, inputs = get_registry().check_settings(parameters), flatten_sources(sources)
    ensure_application(offscreen=True)
    if theme:
        set_theme(theme)
    loader = _create_loader(settings, threads, workspace, flip)
    session, stack = loader.session, FigureStack(loader.session)
    errors: list[str] = []
    loader.failed.connect(errors.append)
    loader.source_missing.connect(lambda message, _: errors.append(message))
    try:
        loader.open(inputs, convert_locus(locus), circular, settings)
        figure, rings = stack.figure, RingLoader(session)
        if circular_map:
            wait_until_idle(session)
            figure = create_map_figure(rings)
        figure.resize(*options.layout_size)
        wait_until_idle(session)
        errors += rings.failures.values()
        errors += [widget.failure for widget in stack.track_widgets if widget.failure]
        if errors:
            raise InputError(errors[0])
        log_load_warnings(session.genome.report.warnings, inputs)
        for path in paths:
            check_output_path(session, path)
        contents = {get_figure_format(path): save_figure(path, figure, options) for path in paths}
        return Picture(contents.get("png") or render_figure(figure, options, "png"))
    finally:
        session.worker.close()
        stack.close()
