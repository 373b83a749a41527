"""Checks the declarations and the results of plugins, so that a mistake is named instead of failing elsewhere."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.analysis.measure import STEP, WINDOW, Measure
from guiapp.analysis.parameter import Parameter
from guiapp.analysis.plugin import Plugin
from guiapp.analysis.results import Boundaries, Curve
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.errors import InputError
from guiapp.runtime.plugin_errors import PluginContractError
lazy from guiapp.formats.registry import Format

_RESULT_TYPES = {"curve": Curve, "boundaries": Boundaries, "features": Features}
_SCALES = "linear", "log", "logit"


def _require(condition: object, mistake: str) -> None:
    if not condition:
        raise PluginContractError(mistake)


def _describe_value(value: object) -> str:
    return f"the class {value.__name__}" if isinstance(value, type) else f"{value!r:.60}"


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def check_plugin(target: object) -> Plugin:
    """Return the object that an entry point names as a `Plugin`, whose lists hold the right types."""
    if not isinstance(target, Plugin):
        expected = "a Plugin or an instance of an Analysis"
        _require(isinstance(target, Analysis), f"its entry point must name {expected}, not {_describe_value(target)}")
        return Plugin(analyses=[target])  # type: ignore[list-item]
    for name in ("analyses", "formats", "panels"):
        _require(_is_list(items := getattr(target, name)), f"{name} must be a list, not {_describe_value(items)}")
    for item in target.formats:
        _require(isinstance(item, Format), f"each of formats must be a Format, not {_describe_value(item)}")
    for item in target.panels:
        is_name = isinstance(item, str) and ":" in item
        _require(is_name, f"each of panels must be text such as 'module:Class', not {_describe_value(item)}")
    return target


def check_analysis(analysis: Any) -> None:
    _require(isinstance(analysis, Analysis), f"expected an instance of an Analysis, not {_describe_value(analysis)}")
    for name in ("name", "title", "help", "draws"):
        _require(hasattr(analysis, name), f"{type(analysis).__name__} has no {name}")
        _require(isinstance(value := getattr(analysis, name), str), f"{name} must be text, not {value!r:.60}")
    name, draws, parameters = analysis.name, analysis.draws, analysis.parameters
    _require(name.split() == [name] and "/" not in name, f"name must have no spaces or slashes, not {name!r}")
    _require(draws in _RESULT_TYPES, f"draws must be 'curve', 'boundaries' or 'features', not {draws!r}")
    if not _is_list(parameters):  # Not `_require`: formatting every parameter would slow each start.
        raise PluginContractError(f"parameters must be a tuple, such as (PARAMETER,), not {parameters!r:.60}")
    for parameter in parameters:
        if not isinstance(parameter, Parameter):
            raise PluginContractError(f"each of parameters must be a Parameter, not {parameter!r:.60}")
        _check_parameter(parameter)
    names = [parameter.name for parameter in parameters]
    _require(len(set(names)) == len(names), f"parameters repeats a name: {', '.join(names)}")
    if isinstance(analysis, Measure):
        _require(draws == "curve", f"draws must be 'curve' for a Measure, not {draws!r}")
        mistake = "the parameters of a Measure must include window and step, as in (*Measure.parameters, PARAMETER)"
        _require({WINDOW.name, STEP.name} <= set(names), mistake)


def _check_parameter(parameter: Parameter) -> None:
    name, default, scale = parameter.name, parameter.default, parameter.scale
    mistake = f"the default of {name} must be a bool, an int, a float or a str, not {default!r:.60}"
    _require(type(default) in (bool, int, float, str), mistake)
    _require(_is_list(parameter.choices), f"the choices of {name} must be a tuple, not {parameter.choices!r:.60}")
    _require(all(isinstance(choice, str) for choice in parameter.choices), f"the choices of {name} must be text")
    _require(scale in _SCALES, f"the scale of {name} must be one of {', '.join(_SCALES)}, not {scale!r}")
    try:
        parameter.check(default)
    except InputError as error:
        raise PluginContractError(f"the default is invalid: {str(error).removesuffix('.')}") from None
    low, high = parameter.slider_range
    if math.isfinite(low) and math.isfinite(high):
        is_valid = low < high and (scale == "linear" or low > 0) and (scale != "logit" or high < 1)
        _require(is_valid, f"the slider of {name} cannot run from {low:g} to {high:g} on a {scale} scale")


def check_result(analysis: Analysis[Any], hook_name: str, inputs: Sequence[Any], result: Any) -> None:
    """Check what the method `hook_name` returned. `inputs` are its arguments before `settings`."""
    if hook_name == "compute":
        _check_computed(analysis.draws, result, *inputs)
    elif hook_name == "values":
        shape, count = np.shape(result), len(inputs[1])
        is_valid = shape in ((count,), (1, count), (4, count), (7, count))
        _require(is_valid, f"values must return one number for each of {count:,} starts, not the shape {shape}")
    elif hook_name == "explain_feature":
        is_valid = isinstance(result, FeatureExplanation | None)
        _require(is_valid, f"explain_feature must return a FeatureExplanation or None, not {type(result).__name__}")
    elif hook_name in ("build_summary", "build_warning"):
        _require(isinstance(result, str), f"{hook_name} must return str, not {type(result).__name__}")


def _check_computed(draws: str, result: Any, genome: Genome, locus: Locus) -> None:
    expected, actual = _RESULT_TYPES[draws], type(result).__name__
    _require(
        isinstance(result, expected), f"draws is {draws!r}, so compute must return {expected.__name__}, not {actual}"
    )
    seqids = set(result.seqid.count_rows() if isinstance(result, Features) else [result.seqid]) - {locus.seqid}
    _require(not seqids, f"compute returned a result on {min(seqids, default='')!r} for a locus on {locus.seqid!r}")
    if isinstance(result, Curve):
        _check_arrays(result, "values")
        _require(min(result.step, result.window) >= 1, "the step and the window of a Curve must be 1 or more")
        return
    if isinstance(result, Boundaries):
        _check_arrays(result, "start", "end", "coding", "score")
        _require(result.coding.dtype == bool, f"Boundaries.coding must hold bool, not {result.coding.dtype}")
    sequence = genome[locus.seqid]
    is_invalid = (result.start < 0) | (result.end < result.start)
    if (is_invalid := is_invalid | (result.end > sequence.length + sequence.circular_length)).any():
        start, end = result.start[is_invalid][0], result.end[is_invalid][0]
        raise PluginContractError(
            f"compute returned start={start} and end={end}, which is no range of the {sequence.length:,} bases of "
            f"{sequence.name}"
        )


def _check_arrays(result: Curve | Boundaries, *names: str) -> None:
    for name in names:
        array, title = getattr(result, name), f"{type(result).__name__}.{name}"
        _require(isinstance(array, np.ndarray) and array.ndim == 1, f"{title} must be a one-dimensional NumPy array")
        _require(len(array) == len(result), f"{title} has {len(array):,} values, but {names[0]} has {len(result):,}")
