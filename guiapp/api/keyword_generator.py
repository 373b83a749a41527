"""Writes `keywords.py` from the parameters of the built-in analyses: python -m guiapp.api.keyword_generator"""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import AUTOMATIC, Parameter
from guiapp.analysis.results import Result
from guiapp.plugins.registry import get_registry

KEYWORDS_PATH = Path(__file__).with_name("keywords.py")
_HEADER = '''"""The parameters as typed keywords, each with its default, for editors and type checkers.

Generated from their declarations by `python -m guiapp.api.keyword_generator`. Do not edit.
"""
# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Literal, TypedDict

type _Path = str | PathLike[str]
'''


def build_source() -> str:
    """Each class inherits from the earlier classes whose parameters it has, and declares the others."""
    blocks, names_by_class = [_HEADER], dict[str, set[str]]()
    for class_name, names in _group_parameter_names().items():
        subsets = {base: inherited for base, inherited in names_by_class.items() if inherited < names}
        bases = [base for base, inherited in subsets.items() if not any(inherited < s for s in subsets.values())]
        own_names = names.difference(*subsets.values())
        parameters = (parameter for name, parameter in get_registry().parameters.items() if name in own_names)
        lines = [line for parameter in parameters for line in _format_item(parameter)]
        blocks.append(
            "\n".join(
                [f"class {class_name}({', '.join(bases) or 'TypedDict'}, total=False):", *(lines or ["    pass"]), ""]
            )
        )
        names_by_class[class_name] = names
    return "\n\n".join(blocks)


def _group_parameter_names() -> dict[str, set[str]]:
    registry = get_registry()
    analyses = [analysis for name, analysis in registry.analyses.items() if name not in registry.external_names]
    completing = [analysis for analysis in analyses if analysis.completes_annotation]
    return {
        "CurveKeywords": _collect_names(analysis for analysis in analyses if analysis.draws == "curve"),
        "SegmentKeywords": _collect_names([registry["segments"]]),
        "RegionKeywords": _collect_names([registry["regions"]]),
        # `find_genes` declares `model` itself, because it also takes a trained model.
        "GeneKeywords": _collect_names([registry["genes"]]) - {"model"},
        "AnnotationKeywords": _collect_names([registry["genes"], *completing]),
        "AnalysisKeywords": _collect_names(analyses),
    }


def _collect_names(analyses: Iterable[Analysis[Result]]) -> set[str]:
    return {parameter.name for analysis in analyses for parameter in analysis.parameters}


def _format_item(parameter: Parameter) -> Iterator[str]:
    yield f"    {parameter.name}: Annotated[{_format_type(parameter)}, {parameter.default!r}]"
    default = f"Default: {parameter.default} {parameter.unit}".strip() + "." if parameter.default != "" else ""
    text = f"{parameter.help} {default}".strip().replace("\\", "\\\\")
    yield textwrap.fill(f'"""{text}"""', 120, initial_indent="    ", subsequent_indent="    ")


def _format_type(parameter: Parameter) -> str:
    if parameter.is_file:
        return "_Path | Sequence[_Path]" if parameter.repeats else "_Path"
    if parameter.has_automatic:
        return f"float | Literal[{AUTOMATIC!r}]"
    if not parameter.choices:
        return parameter.value_type.__name__
    if parameter.name == "measure":  # Plugins add choices.
        return "str"
    numbers = [choice for choice in parameter.choices if choice.isdigit()]
    return f"Literal[{', '.join([*map(repr, parameter.choices), *numbers])}]"


if __name__ == "__main__":
    KEYWORDS_PATH.write_text(build_source(), encoding="utf-8")
