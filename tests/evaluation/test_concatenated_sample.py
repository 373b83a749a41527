import numpy as np
import pytest

from guiapp.evaluation.window_sample import WindowSample
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from tests.evaluation.annotated import draw_sample, make_annotated_genome

GENOME = make_annotated_genome()
GENES = GENOME.annotations[0].features


def test_concatenation_preserves_window_values():
    sample, measure = draw_sample(GENOME, Locus("chr1", 1001, 3000)), get_registry()["gc-frame"]
    settings = measure.resolve_settings({"window": 120, "step": 1, "frame": "1"})
    curve = measure.compute(GENOME, Locus.from_sequence(GENOME.first), settings)
    windows = WindowSample.from_sample(sample, 120)
    assert windows.compute_values(measure, settings) == pytest.approx(curve.values[1001 - 60 : 3000 - 60])
    assert (
        windows.is_coding.tolist()
        == IntervalSet.from_ranges(GENES.start, GENES.end).contains(np.arange(1001, 3000)).tolist()
    )
