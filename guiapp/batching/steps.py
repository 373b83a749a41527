"""Validates a batch's analyses, formats and settings before any genome is read."""

import json
from collections.abc import Sequence
from pathlib import Path

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.parameter import Settings, Value, join_paths, split_paths, to_absolute_paths
from guiapp.analysis.results import Result
from guiapp.batching.task import WHOLE_ANNOTATION, Step, hash_file
from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS, get_format_key
from guiapp.plugins.registry import get_registry
from guiapp.project.export import get_formats
from guiapp.runtime.errors import InputError
from guiapp.runtime.version import __version__
lazy from guiapp.project.whole_annotation import list_annotation_analyses

_GENE_FORMATS = ("faa", "ffn", "tbl")


def plan_steps(names: Sequence[str], formats: Sequence[str], settings: Settings, circular: bool) -> tuple[Step, ...]:
    """Return a step for each analysis in `names`, with those of `formats` that it supports or else its defaults."""
    analyses = {name: get_main_analysis(name) for name in names}
    if not analyses:
        raise InputError("There is nothing to run. Name an analysis, such as genes.")
    keys = list(dict.fromkeys(map(get_format_key, formats)))
    supported = dict.fromkeys(key for analysis in analyses.values() for key in _list_formats(analysis, settings))
    for key in keys:
        if key not in supported:
            is_known = key in FEATURE_FORMATS | CURVE_FORMATS
            cause = "suits none of these analyses" if is_known else "is not a format"
            raise InputError(f"{key!r} {cause}. Use one of {', '.join(supported)}.")
    settings = get_registry().check_settings(settings)
    return tuple(_plan_step(name, keys, settings, circular) for name in analyses)


def get_main_analysis(step_name: str) -> Analysis[Result]:
    return get_registry()["genes" if step_name == WHOLE_ANNOTATION else step_name]


def resolve_step_settings(step_name: str, requested: Settings) -> dict[str, Value]:
    analyses = list_annotation_analyses() if step_name == WHOLE_ANNOTATION else [get_registry()[step_name]]
    return {name: value for analysis in analyses for name, value in analysis.resolve_settings(requested).items()}


def _list_formats(analysis: Analysis[Result], requested: Settings) -> list[str]:
    if isinstance(analysis, GeneAnalysis):
        return list(get_formats(analysis.draws))
    excluded = ("tbl",) if analysis.finds_orfs(analysis.resolve_settings(requested)) else _GENE_FORMATS
    return [key for key in get_formats(analysis.draws) if key not in excluded]


def _plan_step(step_name: str, keys: list[str], requested: Settings, circular: bool) -> Step:
    analysis = get_main_analysis(step_name)
    defaults = analysis.default_formats or ("bedgraph" if analysis.draws == "curve" else "bed",)
    formats = tuple(key for key in keys if key in _list_formats(analysis, requested)) or defaults
    settings, digests = resolve_step_settings(step_name, requested), {}
    for name in filter(settings.get, get_registry().list_file_parameters()):
        paths = list(map(Path, to_absolute_paths(split_paths(settings[name]))))
        if missing_paths := [path for path in paths if not path.is_file()]:
            raise InputError(f"There is no file {missing_paths[0]}, which {name} names. Check the path.")
        settings[name], digests[name] = join_paths(paths), " ".join(map(hash_file, paths))
    cache_key = json.dumps([__version__, circular, settings | digests], sort_keys=True)
    return Step(analysis=step_name, settings=settings, formats=formats, cache_key=cache_key)
