"""Creates the panels that plugins declare."""

from collections.abc import Iterator
from pkgutil import resolve_name

from guiapp.plugins.registry import get_registry
from guiapp.runtime.plugin_errors import PluginContractError, describe_plugin_error
from guiapp.ui.state.session import Session
from guiapp.ui.widgets.panel import Panel


def create_plugin_panels(session: Session) -> Iterator[Panel]:
    """Yield each panel. One that cannot be created is omitted, and added to the registry's failures."""
    registry = get_registry()
    for name in registry.panels:
        try:
            panel = _create_panel(name, session)
        except (Exception, SystemExit) as error:
            message = f"The panel {name} was switched off: {describe_plugin_error(error)}."
            registry.failures += [] if message in registry.failures else [message]
        else:
            yield panel


def _create_panel(name: str, session: Session) -> Panel:
    panel_class = resolve_name(name)
    if not (isinstance(panel_class, type) and issubclass(panel_class, Panel)):
        raise PluginContractError("it must be a subclass of guiapp.Panel")
    if not isinstance(getattr(panel_class, "title", None), str):
        raise PluginContractError("it has no title")
    if panel_class.dock_area not in ("side", "bottom", "detail"):
        raise PluginContractError(f"dock_area must be 'side', 'bottom' or 'detail', not {panel_class.dock_area!r}")
    if not hasattr(panel := panel_class(session), "session"):
        raise PluginContractError("its __init__ must call super().__init__(session)")
    return panel
