"""Lists the installed plugins, which register in the entry point group `framescope.plugins`."""

import os
from functools import cache
from importlib.metadata import EntryPoint, entry_points

_GROUP = "framescope.plugins"
_DISABLED_PLUGINS_VARIABLE = "FRAMESCOPE_DISABLED_PLUGINS"
# In the order of menus and options.
_BUILT_IN_PLUGINS = "measures", "genes", "homology", "rna", "pseudogenes", "repeats", "regions"


def is_built_in(entry: EntryPoint) -> bool:
    return entry.module.startswith("guiapp.")


@cache
def list_entry_points() -> list[EntryPoint]:
    """Return the entry points that the user has not disabled, the built-in ones first."""
    disabled_names = os.environ.get(_DISABLED_PLUGINS_VARIABLE, "").replace(",", " ").split()
    disabled_names += ["homology", "pseudogenes"] * ("genes" in disabled_names)  # They use the gene finder.
    return sorted(
        (entry for entry in entry_points(group=_GROUP) if entry.name not in disabled_names),
        key=lambda entry: _BUILT_IN_PLUGINS.index(entry.name) if is_built_in(entry) else len(_BUILT_IN_PLUGINS),
    )
