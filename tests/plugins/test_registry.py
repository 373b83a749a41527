import inspect
from annotationlib import Format

import numpy as np
import pytest

import guiapp
from guiapp import Analysis, Parameter, WindowMeasure
from guiapp.cli.main import main
from guiapp.cli.run import open_inputs
from guiapp.plugins.registry import RESERVED_NAMES, Registry, get_registry


@pytest.mark.parametrize("name", ["size", "locus", "two words"])
def test_reserved_or_invalid_parameter_name_is_rejected(name):
    with pytest.raises(ValueError, match="cannot name a parameter"):
        Registry().add(WindowMeasure("mine", "Mine", "Help.", len, [Parameter(name, 1, "Help.")]))


def test_analysis_without_title_is_rejected():
    class Untitled(Analysis):
        name = "untitled"
        compute = print

    with pytest.raises(ValueError, match="no title"):
        Registry().add(Untitled())


@pytest.mark.parametrize("command", ["annotate", "batch", "evaluate", "regions", "snapshot", "tracks", "tune"])
def test_command_option_names_are_reserved(command):
    options = main.get_command(None, command).params
    flags = {flag[2:].replace("-", "_") for option in options for flag in option.opts if flag[:2] == "--"}
    assert (flags | {option.name for option in options}) - get_registry().parameters.keys() <= RESERVED_NAMES


@pytest.mark.parametrize("function", [open_inputs, guiapp.snapshot, guiapp.view])
def test_keywords_that_accompany_parameters_are_reserved(function):
    arguments = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    names = {argument.name for argument in arguments if argument.kind != argument.VAR_KEYWORD}
    assert names - get_registry().parameters.keys() <= RESERVED_NAMES


def test_parameter_is_shared_only_if_declared_identically():
    def make_measure(name, default):
        parameters = [Parameter("weight", default, "Help.")]
        return WindowMeasure(name, "Title", "Help.", lambda counts, weight: [weight] * len(counts), parameters)

    plugins = Registry()
    for name, default in (("first", 1), ("same", 1), ("other-one", 2)):
        plugins.add(make_measure(name, default))
    assert [name for name in plugins.parameters if "weight" in name] == ["weight", "other_one_weight"]
    settings, counts = {"weight": 5, "other_one_weight": 7}, np.zeros((1, 4, 3), int)
    measures: list[WindowMeasure] = list(plugins.measures.values())
    assert [measure.of_counts(counts, settings)[0] for measure in measures] == [5, 5, 7]
