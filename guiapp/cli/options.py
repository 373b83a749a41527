"""Decorators for the options that commands share. The options of an analysis come from its parameters."""

from collections.abc import Callable, Iterable
from functools import reduce

import click

from guiapp.analysis.parameter import Parameter
from guiapp.plugins.registry import get_registry
lazy from guiapp.formats.registry import register_plugin_formats

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _compose_decorators(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


add_input_options = _compose_decorators(
    click.argument("files", nargs=-1, metavar="FILE..."),
    click.option("--example", is_flag=True, help="Use the bundled Chlamydia trachomatis genome."),
    click.option("--circular", is_flag=True, help="Treat every sequence as circular."),
)
add_threads_option: Decorator = click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="Threads to use.  [default: all cores]"
)
add_preset_and_threads = _compose_decorators(
    click.option("--preset", metavar="NAME", help="Start from a saved preset, or a preset's .json file."),
    add_threads_option,
)
# The options that `run.open_inputs` takes, except for parameters.
add_computation_options = _compose_decorators(
    add_input_options,
    click.option("--locus", metavar="L", help="Only this sequence, range (chr:1-14,400) or gene."),
    add_preset_and_threads,
)
add_reference_option: Decorator = click.option(
    "--reference", metavar="R", help="The reference annotation.  [default: the first in FILE... with CDS]"
)
add_hits_option: Decorator = click.option(
    "--hits", "hit_paths", multiple=True, metavar="PATH",
    help="A BLAST, DIAMOND or HMMER table, whose hits name the genes with those locus tags or protein IDs. May repeat.",
)  # fmt: skip
add_prefix_option: Decorator = click.option(
    "--locus-tag-prefix", default="", metavar="TEXT",
    help="Tag the genes that have no locus tag TEXT_00001 onwards.  [default: the project's, or FS]",
)  # fmt: skip


def add_output_option(help: str, required: bool = False) -> Decorator:
    """Add a repeatable -o, whose paths the command receives as `targets`."""
    return click.option("-o", "--output", "targets", multiple=True, required=required, metavar="PATH", help=help)


def add_format_outputs(extensions: Iterable[str]) -> Decorator:
    """Add a -o that lists `extensions`. The first extension is the format of standard output."""
    register_plugin_formats()
    names = list(extensions)
    fallback = f"Without it, {names[0]} goes to standard output."
    return add_output_option(f"Write here: .{', .'.join(names)}. May repeat. {fallback}")


def add_analysis_option(help: str) -> Decorator:
    choice = click.Choice(list(get_registry().analyses))
    return click.option("--analysis", default="regions", show_default=True, type=choice, metavar="NAME", help=help)


def add_parameters(parameters: Iterable[Parameter]) -> Decorator:
    """Add an option for each of `parameters`. The value of an omitted option is None."""
    return _compose_decorators(*map(_build_option, dict.fromkeys(parameters)))


def add_analysis_parameters(name: str) -> Decorator:
    """Add the parameters of the analysis `name`, or none if its plugin is disabled."""
    analysis = get_registry().analyses.get(name)
    return add_parameters(analysis.parameters if analysis else ())


def format_flag(parameter_name: str) -> str:
    return f"--{parameter_name.replace('_', '-')}"


def _build_option(parameter: Parameter) -> Decorator:
    flag, default = format_flag(parameter.name), f"{parameter.default} {parameter.unit}".strip()
    text = f"{parameter.help}  [default: {default}]" if default else parameter.help
    if parameter.repeats:
        return click.option(
            flag, parameter.name, multiple=True, metavar="PATH", help=f"{text} May repeat.",
            callback=lambda context, option, paths: paths or None,
        )  # fmt: skip
    if parameter.value_type is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", parameter.name, default=None, help=text)
    metavar = "|".join(parameter.choices) or {str: "TEXT", int: "N", float: "X"}[parameter.value_type]
    return click.option(flag, parameter.name, metavar=metavar, help=text)
