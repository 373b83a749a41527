"""The record that a package registers under the entry point group `framescope.plugins`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import Measure
from guiapp.analysis.results import Result
from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """Groups the `analyses`, `formats` and `panels` that are enabled and disabled together.

    `formats` holds `guiapp.Format` records. `panels` names `guiapp.Panel` subclasses as "module:Class", so
    that commands never import Qt. `derive_analysis` builds one more analysis from the measures of all plugins.
    """

    analyses: Sequence[Analysis[Result]] = ()
    formats: Sequence[Any] = ()
    panels: Sequence[str] = ()
    derive_analysis: Callable[[Sequence[Measure]], Analysis[Result]] | None = None

    def __repr__(self) -> str:
        return format_repr(self, analyses=len(self.analyses), formats=len(self.formats), panels=len(self.panels))
