import pytest

from guiapp.evaluation.reference import find_reference
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.windows import LabelledWindows, UnlabelledWindows, evaluate_windows
from guiapp.genome.genome import Genome
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna, make_genome
from tests.evaluation.annotated import make_annotated_genome

AMI = get_registry()["ami"]
GENOME = make_annotated_genome(150)
SETTINGS = {"window": 120, "threshold": 0.05}


def evaluate_genome(genome, measure=AMI, **settings) -> LabelledWindows | UnlabelledWindows:
    return evaluate_windows(Sample.draw(genome, find_reference(genome)), measure, SETTINGS | settings)


@pytest.mark.parametrize("measure", [m for m in get_registry().measures.values() if m.coding], ids=lambda m: m.name)
def test_coding_measure_separates_classes_and_threshold_round_trips(measure):
    windows = evaluate_genome(GENOME, measure)
    assert windows.classes.auc > 0.9
    assert windows.compute_threshold(windows.level) == pytest.approx(0.05, rel=0.02)
    assert all(layer.y.sum() > 95 for layer in windows.plot_histogram().layers[:2])


def test_higher_coding_prior_increases_p_value_threshold():
    windows = evaluate_genome(GENOME)
    assert (
        windows.apply_rules(0.05)["map"]["threshold"]
        < windows.apply_rules()["ml"]["threshold"]
        < windows.apply_rules(0.95)["map"]["threshold"]
    )


def test_shuffled_windows_match_null_and_fdr_is_controlled():
    unannotated = Genome("unannotated", GENOME.sequences)
    windows = evaluate_genome(unannotated)
    assert (
        windows.compute_rates()["called_when_shuffled"] == pytest.approx(5, abs=1)
        and windows.compute_rates()["called"] > 45
    )
    _, shuffled, null, _ = windows.plot_histogram().layers
    assert shuffled.y == pytest.approx(null.y, abs=1.5)
    threshold = windows.find_fdr_threshold(0.1)
    assert evaluate_genome(unannotated, threshold=threshold).compute_rates()["false_discovery_rate"] == pytest.approx(
        10, abs=0.1
    )


def test_random_sequence_has_no_discoveries():
    assert evaluate_genome(make_genome(generate_dna(100_000))).find_fdr_threshold(0.01) is None


@pytest.mark.parametrize("bases", [b"ACGT" * 5, b"N" * 5000])
def test_sequence_without_valid_windows_raises_error(bases):
    with pytest.raises(InputError, match="Too few windows"):
        evaluate_genome(make_genome(bases))
