"""Loads the plugins, built-in or not, from the entry point group `framescope.plugins`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any
lazy from difflib import get_close_matches

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Parameter, Settings, Value
from guiapp.analysis.results import Result
from guiapp.plugins.contract import check_analysis, check_plugin, check_result
from guiapp.plugins.window_measure import WindowMeasure
from guiapp.runtime.entry_points import is_built_in, list_entry_points
from guiapp.runtime.errors import InputError
from guiapp.runtime.plugin_errors import PluginContractError, attribute_errors, describe_plugin_error
lazy from guiapp.formats.plugin_formats import guard_format
lazy from guiapp.formats.registry import register_format

# Parameters become command options and API keywords, so they must not collide with these.
RESERVED_NAMES = frozenset({
    "against", "analyses", "analysis", "as_json", "bases", "block", "circular", "coding_prior", "disagreements",
    "example", "executor", "fdr", "files", "force", "format", "formats", "genome", "help", "json", "locus",
    "locus_tag_prefix", "measures", "methods", "names", "on_outcome", "output", "p_value", "paths", "points",
    "predicted", "preset", "reference", "sample", "save", "size", "sources", "starts", "sweep", "targets", "theme",
    "threads", "track_id", "circular_map", "dpi", "flip", "legend", "workspace", "hits", "hit_paths",
    "is_one_pass", "source", "source_values", "unit",
})  # fmt: skip
# The methods that a plugin may override, each with `settings` as its last argument.
_HOOKS = (
    Analysis.prepare, Analysis.compute, Analysis.build_summary, Analysis.find_unused_parameters,
    Analysis.compute_frame_posteriors, Measure.values, Measure.null, WindowMeasure.of_counts,
    Analysis.build_warning, Analysis.explain_feature, Analysis.uses_annotation, Analysis.get_input_analysis,
)  # fmt: skip


@dataclass
class Registry:
    analyses: dict[str, Analysis[Result]] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    panels: list[str] = field(default_factory=list)  # As "module:Class".
    external_names: set[str] = field(default_factory=set)  # Of the analyses from other packages.
    failures: list[str] = field(default_factory=list)  # A sentence for each plugin that failed to load.

    @property
    def measures(self) -> dict[str, Measure]:
        return {name: analysis for name, analysis in self.analyses.items() if isinstance(analysis, Measure)}

    def __getitem__(self, name: str) -> Analysis[Result]:
        if name not in self.analyses:
            raise self.make_name_error("analysis", name, self.analyses)
        return self.analyses[name]

    def check_settings(self, settings: Settings) -> dict[str, Value]:
        """Return the validated values. Raises InputError for a name that no analysis declares."""
        if unknown := settings.keys() - self.parameters.keys():
            raise self.make_name_error("parameter", min(unknown), self.parameters)
        return {name: self.parameters[name].check(value) for name, value in settings.items()}

    def make_name_error(self, noun: str, name: str, valid_names: Collection[str]) -> InputError:
        """The message includes `failures`, because `name` may belong to a plugin that failed to load."""
        similar = get_close_matches(str(name), valid_names, 1, 0.8)
        remedy = f"Did you mean {similar[0]}?" if similar else f"Use one of {', '.join(valid_names)}."
        return InputError(" ".join([f"There is no {noun} named {name!r}.", remedy, *self.failures]))

    def list_file_parameters(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.is_file]

    def check_declaration(self, analysis: Analysis[Result]) -> None:
        """Raise PluginContractError if `analysis` cannot be added."""
        check_analysis(analysis)
        if analysis.name in self.analyses:
            raise PluginContractError(f"there is already an analysis named {analysis.name!r}")
        for parameter in analysis.parameters:
            if parameter.name in RESERVED_NAMES or not parameter.name.isidentifier():
                raise PluginContractError(f"{parameter.name!r} cannot name a parameter")

    def add(self, analysis: Analysis[Result], is_external: bool = False) -> None:
        """Register `analysis`. A parameter that another analysis declares differently gets a name prefix."""
        self.check_declaration(analysis)
        scoped_names = {
            parameter.name: f"{analysis.name.replace('-', '_')}_{parameter.name}"
            for parameter in analysis.parameters
            if self.parameters.get(parameter.name, parameter) != parameter
        }
        if is_external or scoped_names:
            _wrap_hooks(analysis, scoped_names)
            self.external_names.add(analysis.name)
        self.analyses[analysis.name] = analysis
        self.parameters |= {parameter.name: parameter for parameter in analysis.parameters}


def _wrap_hooks(analysis: Analysis[Result], scoped_names: Mapping[str, str]) -> None:
    """Pass scoped parameters under their declared names, and turn errors into messages that name the plugin."""

    def call_hook(hook_name: str, hook: Callable[..., object], *arguments: Any) -> object:
        *inputs, settings = arguments
        unscoped = {name: settings[scoped] for name, scoped in scoped_names.items() if scoped in settings}
        with attribute_errors(f"The plugin {analysis.name}"):
            result = hook(*inputs, {**settings, **unscoped})
            check_result(analysis, hook_name, inputs, result)
            return result

    parameters = (replace(p, name=scoped_names.get(p.name, p.name)) for p in analysis.parameters)
    object.__setattr__(analysis, "parameters", tuple(parameters))
    for name in (hook.__name__ for hook in _HOOKS):
        if hasattr(analysis, name):
            object.__setattr__(analysis, name, partial(call_hook, name, getattr(analysis, name)))


@cache
def get_registry() -> Registry:
    """Return the registry of this process, loading the plugins on the first call."""
    plugins, builders = Registry(), {}
    for entry in list_entry_points():
        try:
            plugin = check_plugin(entry.load())
            for analysis in plugin.analyses:  # First, so that a plugin with a mistake adds nothing.
                plugins.check_declaration(analysis)
            for file_format in plugin.formats:
                register_format(guard_format(file_format))
            for analysis in plugin.analyses:
                plugins.add(analysis, is_external=not is_built_in(entry))
            plugins.panels += plugin.panels
            if plugin.derive_analysis:
                # Built now to reserve its names, and again once all measures are known.
                plugins.add(analysis := plugin.derive_analysis(list(plugins.measures.values())))
                builders[analysis.name] = plugin.derive_analysis
        except (Exception, SystemExit) as error:
            plugins.failures.append(f"The plugin {entry.name} was switched off: {describe_plugin_error(error)}.")
    for name, build_analysis in builders.items():
        plugins.analyses[name] = analysis = build_analysis(list(plugins.measures.values()))
        plugins.parameters |= {parameter.name: parameter for parameter in analysis.parameters}
    return plugins
