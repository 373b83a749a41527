import numpy as np
import pytest

from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.sweep import sweep_parameters
from guiapp.evaluation.windows import evaluate_windows
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
from tests.evaluation.annotated import make_annotated_genome
from tests.evaluation.plugin_measure import PLUGIN_MEASURE

GENOME = make_annotated_genome(200)
SAMPLE = Sample.draw(GENOME, require_reference(GENOME))


def test_sweep_finds_optimum_of_plugin_measure():
    result = sweep_parameters(SAMPLE, PLUGIN_MEASURE, {"window": 150}, ["blend"], 11)
    assert result.get_point(result.best) == {"blend": 3}


def test_sweep_does_not_favour_longest_window():
    result = sweep_parameters(SAMPLE, get_registry()["iq"], {}, ["window", "q"], 8)
    assert result.main_scores.shape == (8, 8) and 60 < result.get_point(result.best)["window"] < 700
    assert result.build_chart().layers[0].values[result.best[::-1]] == result.main_scores.max()


def test_settings_of_point_reproduce_plotted_accuracy():
    result = sweep_parameters(SAMPLE, get_registry()["ami"], {}, ["window"], 8)
    windows = evaluate_windows(SAMPLE, get_registry()["ami"], result.resolve_point(result.find_nearest_point(1.8, 70)))
    assert np.mean(windows.classes.compute_rates(np.array([windows.level]))) == pytest.approx(
        result.main_scores[2], abs=0.5
    )


def test_rejected_parameter_values_score_nan():
    result = sweep_parameters(SAMPLE, get_registry()["iq-corrected"], {}, ["q"], 5)
    assert np.isnan(result.main_scores).tolist() == [q <= 0 for q in result.values[0]]


def test_segment_sweep_ranks_by_boundary_accuracy():
    result = sweep_parameters(SAMPLE, get_registry()["segments"], {}, ["significance"], 6)
    assert list(result.scores) == ["Boundary accuracy", "Accuracy by base"] and result.main_scores.max() > 85


@pytest.mark.parametrize("names", [[], ["q"], ["window", "window"], ["step"]])
def test_invalid_parameter_names_raise_error_listing_valid_ones(names):
    with pytest.raises(InputError, match="one or two of window"):
        sweep_parameters(SAMPLE, get_registry()["ami"], {}, names)
