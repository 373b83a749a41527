import re

import numpy as np
import pytest

import guiapp
from guiapp import Analysis, Boundaries, Curve, Features, Format, InputError, Locus, Measure, Parameter, Plugin
from guiapp.formats.plugin_formats import guard_format
from guiapp.plugins.contract import check_plugin
from guiapp.plugins.registry import Registry
from guiapp.runtime.plugin_errors import PluginContractError

LOCUS = Locus("s", 0, 900)


def make_analysis(base=Analysis, **attributes):
    defaults = {"name": "mine", "title": "Mine", "help": "Help."}
    defaults |= {"values": print} if base is Measure else {"draws": "features", "compute": print}
    return type("Mine", (base,), defaults | attributes)()


def declare_parameter(default, **fields):
    return {"parameters": [Parameter("weight", default, "Help.", **fields)]}


def make_features(seqid, start, end):
    return Features.from_arrays(seqid, "exon", np.array([start]), np.array([end]))


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"draws": "feature"}, "draws must be 'curve', 'boundaries' or 'features', not 'feature'"),
        ({"draws": Features}, "draws must be text"),
        ({"name": "my track"}, "name must have no spaces"),
        ({"parameters": Parameter("weight", 1, "Help.")}, "parameters must be a tuple"),
        ({"parameters": ["weight"]}, "must be a Parameter, not 'weight'"),
        (declare_parameter(None), "the default of weight must be"),
        (declare_parameter(9, minimum=0, maximum=5), "weight must be from 0 to 5, not 9"),
        (declare_parameter(1, minimum=0, maximum=5, scale="log"), "from 0 to 5 on a log scale"),
        (declare_parameter("a", choices="ab"), "choices of weight must be a tuple"),
        ({"base": Measure, "draws": "features"}, "draws must be 'curve' for a Measure"),
        ({"base": Measure, **declare_parameter(1)}, "must include window and step"),
    ],
)
def test_declaration_mistake_is_named(attributes, message):
    with pytest.raises(PluginContractError, match=re.escape(message)):
        Registry().add(make_analysis(**attributes))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Measure, "an instance of an Analysis, not the class Measure"),
        (Plugin(panels="module:Class"), "panels must be a list"),
        (Plugin(panels=[Measure]), "such as 'module:Class'"),
        (Plugin(formats=[print]), "must be a Format"),
    ],
)
def test_entry_point_mistake_is_named(target, message):
    with pytest.raises(PluginContractError, match=message):
        check_plugin(target)


@pytest.mark.parametrize(
    ("draws", "result", "message"),
    [
        ("curve", make_features("s", 0, 9), "draws is 'curve', so compute must return Curve, not Features"),
        ("boundaries", Curve("s", 0, 1, 1, np.ones(3)), "must return Boundaries, not Curve"),
        ("features", [], "must return Features, not list"),
        ("features", make_features("t", 0, 9), "a result on 't' for a locus on 's'"),
        ("features", make_features("s", 800, 901), "start=800 and end=901"),
        ("curve", Curve("s", 0, 1, 1, [1.0]), "Curve.values must be a one-dimensional NumPy array"),
        ("curve", Curve("s", 0, 0, 1, np.ones(3)), "must be 1 or more"),
        ("boundaries", Boundaries("s", np.ones(2), np.ones(1), np.ones(2), np.ones(2)), "end has 1 values"),
    ],
)
def test_result_mistake_is_named(draws, result, message):
    Registry().add(analysis := make_analysis(draws=draws, compute=lambda *_: result), is_external=True)
    with pytest.raises(InputError, match=f"The plugin mine failed .*{re.escape(message)}"):
        analysis.compute(guiapp.load(">s\n" + "ACG" * 300), LOCUS, {})


@pytest.mark.parametrize(
    ("values", "message"),
    [(lambda *_: [1], "one number for each of 53 starts"), (lambda *_: {}["x"], "'x', in test_contract.py, line")],
)
def test_measure_mistake_is_named(values, message):
    Registry().add(measure := make_analysis(Measure, values=values), is_external=True)
    with pytest.raises(InputError, match=message):
        measure.compute(guiapp.load(">s\n" + "ACG" * 300), LOCUS, measure.resolve_settings({}))


def test_format_mistakes_are_named():
    record = Format("Mine", lambda request: [b"x"], reader=lambda stream: [], detector=lambda sample: sample.size)
    guarded = guard_format(record)
    assert guard_format(record) is guarded
    with pytest.raises(InputError, match=r"writer of the plugin format Mine .*must yield str, not bytes"):
        list(guarded.write(None))
    with pytest.raises(InputError, match="must return a ParsedFile, not list"):
        guarded.reader(None)
    with pytest.raises(InputError, match=r"detector .*AttributeError"):
        guarded.detector(None)
