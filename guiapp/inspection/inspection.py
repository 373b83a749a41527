"""The result of `guiapp.inspect`: a target's statistics, with their charts, summary and simulation."""

from collections.abc import Callable
from typing import Any

from guiapp.analysis.chart import Chart
from guiapp.analysis.parameter import resolve_values
from guiapp.genome.genome import Genome
from guiapp.inspection.target_statistics import TargetStatistics
from guiapp.inspection.views import PARAMETERS, PLOTS, VIEWS
from guiapp.runtime.errors import InputError
from guiapp.runtime.reprs import format_repr
lazy from guiapp.inspection import frame_charts, kmer_charts, pair_charts
lazy from guiapp.inspection.summary import build_summary

# One function per key of VIEWS, called with the statistics and the view's parameters. The lambdas defer the imports.
_PLOTTERS: dict[str, Callable[[], Callable[..., tuple[Chart, ...]]]] = {
    "information": lambda: pair_charts.plot_information,
    "correlation": lambda: pair_charts.plot_correlation,
    "dependence": lambda: pair_charts.plot_dependence,
    "period": lambda: pair_charts.plot_period,
    "spectrum": lambda: frame_charts.plot_spectrum,
    "frames": lambda: frame_charts.plot_codons,
    "profile": lambda: frame_charts.plot_profile,
    "entropy": lambda: kmer_charts.plot_entropies,
    "kullback": lambda: kmer_charts.plot_kullback,
}


class Inspection(TargetStatistics):
    """Inspects a locus, a feature, or one of the classes "genome", "coding" and "noncoding"."""

    def __repr__(self) -> str:
        return format_repr(self, self.genome.name, subject=self.subject)

    def simulate(self, length: int | None = None, seed: int = 0) -> Genome:
        """Return an annotated pseudo-chromosome with the target's codon usage, exon lengths and gene density."""
        if self.unavailable_reason or not self.genes:
            no_genes = "A simulation needs gene statistics. Choose a region with annotated CDS."
            raise InputError(self.unavailable_reason or no_genes)
        return self.genes.simulate(self.sample.length if length is None else length, seed)

    def chart(self, plot: str = "information", **settings: Any) -> Chart:
        """Return the chart for `plot`, a key of PLOTS. If it has no layers, its note gives the reason."""
        if plot not in PLOTS:
            raise InputError(f"There is no plot named {plot!r}. Use one of {', '.join(PLOTS)}.")
        view, index = PLOTS[plot]
        return self.charts(view, **settings)[: index + 1][-1]

    def charts(self, view: str = "information", **settings: Any) -> tuple[Chart, ...]:
        """Return the charts of `view`, a key of VIEWS. Settings that belong to other views are ignored."""
        if view not in VIEWS:
            raise InputError(f"There is no view named {view!r}. Use one of {', '.join(VIEWS)}.")
        values = resolve_values(VIEWS[view].parameters, _check_names(settings))
        if self.unavailable_reason:
            return (Chart(note=self.unavailable_reason),)
        return _PLOTTERS[view]()(self, **values)

    def summary(self, **settings: Any) -> dict[str, Any]:
        """Return the statistics of all views as a JSON-serialisable dictionary."""
        return build_summary(self, _check_names(settings))


def _check_names(settings: dict[str, Any]) -> dict[str, Any]:
    if unknown := settings.keys() - PARAMETERS.keys():
        raise InputError(f"There is no parameter named {min(unknown)!r}. Use one of {', '.join(PARAMETERS)}.")
    return settings
