from dataclasses import replace

import numpy as np

import guiapp
from guiapp.genome.locus import Locus
from guiapp.plugins.measures import AMI
from guiapp.project import curve_summary
from guiapp.runtime.lru_cache import LruCache


def test_preview_reuses_its_samples_for_another_step_but_not_for_another_window(monkeypatch):
    genome, sampled_windows, sample_windows = guiapp.example(), [], curve_summary.sample_windows

    def record_sampling(genome, measure, settings, *arguments):
        sampled_windows.append(settings["window"])
        return sample_windows(genome, measure, settings, *arguments)

    def compute_preview(genome, **values):
        locus = Locus.from_sequence(genome.first)
        preview = next(curve_summary.summarise_curve(genome, AMI, AMI.resolve_settings(values), locus, 1000))
        assert preview.is_preview
        return preview.points.mean

    expected = compute_preview(replace(genome, cache=LruCache()), window=300, step=3)
    monkeypatch.setattr(curve_summary, "sample_windows", record_sampling)
    compute_preview(genome, window=300, step=6)
    np.testing.assert_array_equal(compute_preview(genome, window=300, step=3), expected)
    compute_preview(genome, window=330, step=3)
    assert sampled_windows == [300, 330]


def test_tiles_computed_in_separate_batches_equal_those_of_one_batch():
    genome, settings = guiapp.example(), AMI.resolve_settings({"window": 303, "step": 7})

    def compute_points(genome, start, end):
        (summary,) = curve_summary.summarise_curve(genome, AMI, settings, Locus(genome.first.name, start, end), 200)
        return summary.points

    expected = compute_points(replace(genome, cache=LruCache()), 0, 400_000)
    genome = replace(genome, cache=LruCache())
    for start in (100_000, 300_000):
        assert np.ptp(compute_points(genome, start, start + 1000).x) < 100_000
    points = compute_points(genome, 0, 400_000)
    for name in ("x", "mean", "band"):
        np.testing.assert_allclose(getattr(points, name), getattr(expected, name), rtol=1e-12)
