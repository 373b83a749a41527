import numpy as np
import pytest

import guiapp
from guiapp.genome.locus import Locus
from tests.coding import naive_measures as naive
from tests.dna import generate_dna, make_genome


@pytest.mark.parametrize("step", [1, 7, 500])
def test_window_starts_are_step_multiples_for_any_locus(step):
    genome = make_genome(generate_dna(100_000))
    whole = guiapp.track(genome, "iq", window=99, step=step)
    assert whole.starts.tolist() == list(range(0, 100_000 - 98, step))
    part = guiapp.track(genome, "iq", Locus("chr", 40_001, 90_000), window=99, step=step)
    inside = (whole.starts >= 40_001) & (whole.starts + 99 <= 90_000)
    assert part.starts.tolist() == whole.starts[inside].tolist()
    assert part.values.tolist() == whole.values[inside].tolist()


def test_gap_windows_are_nan_and_single_ambiguous_base_is_skipped():
    bases = generate_dna(200, 1) + b"N" * 10 + generate_dna(200, 2) + b"R" + generate_dna(200, 3) + b"N"
    curve = guiapp.track(make_genome(bases), "gc", window=60, step=1)
    assert np.flatnonzero(np.isnan(curve.values)).tolist() == list(range(141, 210))
    assert curve.values[400] == naive.compute_gc_content(naive.build_count_table(bases[400:460]))


def test_circular_windows_cross_origin():
    bases = generate_dna(100)
    curve = guiapp.track(make_genome(bases, circular=True), "ami", window=30, step=10)
    assert curve.starts.tolist() == list(range(0, 100, 10))
    assert curve.values[-1] == pytest.approx(naive.compute_ami(naive.build_count_table(bases[90:] + bases[:20])))


@pytest.mark.parametrize("circular", [False, True])
def test_sequence_shorter_than_window_has_no_values(circular):
    assert len(guiapp.track(make_genome(b"ACGTACGT", circular), window=30).values) == 0
