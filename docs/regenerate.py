"""Write reference.md from the help texts and docstrings, and take the manual's screenshots of the example.

python docs/regenerate.py [--text-only]
"""

import inspect
import os
import sys
import tempfile
from annotationlib import Format
from pathlib import Path

import click
from PySide6.QtTest import QTest

import guiapp
from guiapp.cli.main import COMMANDS, main
from guiapp.plugins.registry import get_registry
from guiapp.runtime.files import example_path
from guiapp.ui.state.session import make_selection
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.widgets.theme import set_theme
from guiapp.ui.window.application import wait_until_idle
from guiapp.ui.window.help import GESTURES, get_shortcuts

DOCS_DIRECTORY = Path(__file__).resolve().parent
SHARED_OPTIONS = {"example", "circular", "locus", "preset", "threads"}


def format_table(header, rows):
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *cells))


def format_options(context, names):
    """Return a table of the command's options that are in `names`, or "" if there are none."""
    options = [p for p in context.command.params if isinstance(p, click.Option) and p.name in names]
    rows = [(f"`{flags}`", text) for flags, text in (option.get_help_record(context) for option in options)]
    return format_table(["Option", "Meaning"], rows) if rows else ""


def describe_commands():
    contexts = {name: click.Context(main.get_command(None, name), info_name=name) for name in COMMANDS}
    yield "## Commands"
    yield (
        "`framescope` without arguments opens the window. The extension of an output file selects its format, "
        "and adding `.gz` compresses it. Invalid input gives one error message and a non-zero exit status. Set "
        "`FRAMESCOPE_DEBUG=1` to see the traceback. Every command that runs an analysis accepts these options:"
    )
    yield format_options(contexts["tracks"], SHARED_OPTIONS)
    for name, context in contexts.items():
        option_names = [option.name for option in context.command.params]
        parameter_names = [option for option in option_names if option in get_registry().parameters]
        yield f"### {name}"
        yield f"`framescope {name} {' '.join(context.command.collect_usage_pieces(context))}`"
        yield inspect.cleandoc(context.command.help).replace("\b\n", "")
        yield format_options(context, set(option_names) - SHARED_OPTIONS - set(parameter_names))
        if len(parameter_names) > len(get_registry().parameters) / 2:
            yield "It also accepts the [parameters](#parameters) of the analyses that it runs."
        elif parameter_names:
            yield f"It accepts these [parameters](#parameters): `{'`, `'.join(parameter_names)}`."


def format_allowed_values(parameter):
    if parameter.value_type in (bool, str):
        return ", ".join(parameter.choices)
    step = f", in multiples of {parameter.multiple_of}" if parameter.multiple_of > 1 else ""
    return f"{parameter.minimum:,.9g} to {parameter.maximum:,.9g}{step}{', or auto' * parameter.has_automatic}"


def describe_analyses():
    yield "## Analyses"
    yield (
        "Each analysis can be shown as a track (Tracks > Add Track) and passed by name to `guiapp.export`. "
        "The name of a curve is also a value for `tracks --measure`."
    )
    rows = [(f"`{a.name}`", a.title, a.draws, a.help) for a in get_registry().analyses.values()]
    yield format_table(["Name", "Track", "Kind", "What it shows"], rows)


def describe_parameters():
    yield "## Parameters"
    yield "Each parameter is a keyword in Python and an option of the commands: `min_length` is `--min-length`."
    rows = [
        (f"`{p.name}`", f"{p.default} {p.unit}", format_allowed_values(p), p.help)
        for p in get_registry().parameters.values()
    ]
    yield format_table(["Name", "Default", "Allowed values", "Effect"], rows)


def describe_shortcuts():
    window = guiapp.view(block=False)
    yield "## Keys and gestures"
    yield "These are the keys on Linux. Help > Keys and Gestures lists those of your platform."
    yield format_table(["Key or gesture", "Action"], (GESTURES | get_shortcuts(window)).items())
    window.close()


def format_signature(member):
    """Return the parameter list without annotations. A default value that is not a literal is shown as `...`."""
    if isinstance(member, type) and issubclass(member, Exception):
        return ""
    parameters = []
    for parameter in inspect.signature(member, annotation_format=Format.STRING).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.name in get_registry().parameters:
            continue  # `**parameters` stands for it.
        default = parameter.default
        if default is not parameter.empty and not isinstance(default, int | float | str | tuple | None):
            default = ...
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def describe_api():
    yield "## Python"
    yield (
        "A `locus` argument is a `Locus` (0-based, half-open) or text as you would type it in the window "
        "(1-based). `**parameters` stands for the [parameters](#parameters) of the analysis. Invalid input "
        "raises `InputError`. `help(guiapp.NAME)` also shows types and methods."
    )
    for name in sorted(guiapp.__all__, key=lambda name: (name[0].isupper(), name)):
        member = getattr(guiapp, name)
        yield f"### guiapp.{name}"
        yield f"`{'class ' if isinstance(member, type) else ''}{name}{format_signature(member)}`"
        yield inspect.cleandoc(member.__doc__ or "")
        if member is guiapp.OpenProject:
            yield format_table(["Method", "Description"], describe_methods(member))


def describe_methods(owner):
    for name, method in vars(owner).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            signature = format_signature(method).replace("(self, ", "(").replace("(self)", "()")
            yield f"`{name}{signature}`", " ".join(method.__doc__.split())


def build_reference():
    blocks = (
        "# Reference",
        "This page is generated from the help texts and docstrings by `python docs/regenerate.py`.",
        *describe_commands(),
        *describe_analyses(),
        *describe_parameters(),
        *describe_shortcuts(),
        *describe_api(),
    )
    return "\n\n".join(filter(None, blocks)) + "\n"


def save_screenshots():
    window = guiapp.view(example_path(), block=False)
    window.resize(1440, 900)
    session = window.session
    wait_until_idle(session)

    def save_screenshot(name, interval, panel, workspace, theme="light", track_index=None, position=None):
        set_theme(theme)
        session.set_workspace(workspace)
        session.select(None)
        session.go_to(guiapp.Locus(session.view.sequence.name, *interval))
        session.panel_requested.emit(panel)
        wait_until_idle(session)
        if track_index is not None:
            view = list(window.stack.views.values())[track_index]
            feature = next(f for f in view.data.features if f.end > position)
            session.select(make_selection(feature, view.track.id))
            wait_until_idle(session)
        QTest.qWait(600)  # A sweep starts only after the sliders have been idle for a moment.
        wait_until_idle(session)
        window.grab().save(str(DOCS_DIRECTORY / "images" / f"{name}.png"))

    save_screenshot("browsing", (1600, 2400), "Features", "annotate", theme="dark", track_index=0, position=2000)
    save_screenshot("window", (1000, 19_000), "Gene", "tune", track_index=1, position=3000)
    save_screenshot("editing", (1000, 9000), "Review", "annotate", track_index=0, position=3000)
    save_screenshot("inspector", (1000, 19_000), "Inspector", "tune", track_index=0, position=7000)
    save_screenshot("tuning", (1000, 31_000), "Tuning", "tune", theme="dark")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["FRAMESCOPE_STATE"]:
        ensure_application(offscreen=True)
        (DOCS_DIRECTORY / "reference.md").write_text(build_reference(), encoding="utf-8")
        if "--text-only" not in sys.argv:
            save_screenshots()
