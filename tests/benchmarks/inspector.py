"""Speed of the inspector, coverage of its error bars, and accuracy of the short-window measures."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEventLoop

import guiapp
from guiapp.coding.counts import compute_count_tables
from guiapp.evaluation.separation import Separation
from guiapp.genome.columns import expand_ranges
from guiapp.information.correlation import PairStatistics
from guiapp.inspection.views import VIEWS
from guiapp.plugins.registry import get_registry
from guiapp.project.curve_summary import summarise_curve
from guiapp.project.project import Project
from guiapp.ui.panels.inspector_panel import InspectorPanel
from guiapp.ui.state.session import Selection, Session
from guiapp.ui.widgets.qt_application import ensure_application
from tests.benchmarks.error_bars import benchmark_kmer_coverage, benchmark_nsb_coverage
from tests.benchmarks.harness import load_genome, measure_seconds, print_table, run_parts
from tests.ui.helpers import select_item


def format_timing(function, repeats=5):
    return f"{1000 * measure_seconds(function, repeats):,.1f}"


def count_pairs_with_fft(codes, max_distance):
    """The NumPy baseline: 16 cross-correlations of the base indicators, computed block by block."""
    size, sums = 1 << 15, 0
    for start in range(0, len(codes), size - max_distance):
        block = codes[start : start + size] == np.arange(4)[:, None]
        leading_spectra = np.fft.rfft(block[:, : size - max_distance], size)
        sums = sums + leading_spectra.conj()[:, None] * np.fft.rfft(block, size)
    return np.fft.irfft(sums)[..., 1 : max_distance + 1].round().transpose(2, 0, 1)


def benchmark_pair_counts(shared):
    rows = []
    for name in ("prok/ecoli_k12", "euk/dmelanogaster_2R"):
        sample = guiapp.inspect(load_genome(shared, name)).sample
        run_framescope = partial(PairStatistics.from_sample, sample, 1000)
        run_numpy = partial(count_pairs_with_fft, sample.codes, 1000)
        assert np.array_equal(run_framescope().counts, run_numpy())
        with guiapp.using_threads(1):
            single_thread = format_timing(lambda run=run_framescope: run().corrected, 3)
        all_threads = format_timing(lambda run=run_framescope: run().corrected, 3)
        numpy_fft = format_timing(run_numpy, 2)
        rows.append([name, f"{sample.length:,}", single_thread, all_threads, numpy_fft])
    print_table(["I(k) to k = 1,000, ms", "Bases", "One thread", "All threads", "NumPy FFT"], rows)


def benchmark_panel(shared):
    """Print the time from a new selection until the panel has painted its plots."""
    ensure_application(offscreen=True)
    session, ecoli, rows = Session(), load_genome(shared, "prok/ecoli_k12"), []
    session.set_genome(ecoli, Project())
    panel = InspectorPanel(session)
    panel.resize(1280, 260)
    panel.show()

    def select_and_wait(start, length):
        loop = QEventLoop()
        session.worker.idle.connect(loop.quit)
        session.select(Selection(guiapp.Locus(ecoli.first.name, start, start + length)))
        loop.exec()
        panel.repaint()

    for key, view in VIEWS.items():
        select_item(panel, "inspector_view", key)
        select_and_wait(1, 100_000)
        row = [view.title]
        for length, starts in ((100_000, range(0, 4_500_000, 500_000)), (4_600_000, range(3))):
            times = [measure_seconds(partial(select_and_wait, start, length), 1) for start in starts]
            row.append(f"{1000 * np.median(times):.0f} ({1000 * max(times):.0f})")
        rows.append(row)
    session.worker.close()
    panel.close()
    print_table(["Selection to repaint, median (maximum) ms", "100 kb", "4.6 Mb"], rows)


def benchmark_tracks(shared):
    """Print the time to compute a track of 1,600 pixels for a new window size, as after a slider move."""
    ecoli, human, rows = load_genome(shared, "prok/ecoli_k12"), load_genome(shared, "euk/human_chrX_70mb"), []
    windows = iter(range(300, 3000, 3))
    for name, parameters in (
        ("ami", {}),
        ("entropy", {"estimator": "nsb"}),
        ("entropy", {"estimator": "nsb", "word": 8}),
        ("entropy", {"estimator": "corrected"}),
        ("mi", {}),
        ("iq-bayes", {}),
    ):
        measure = get_registry()[name]

        def iter_summaries(genome, length, measure=measure, parameters=parameters):
            settings = measure.resolve_settings({**parameters, "window": next(windows)})
            locus = guiapp.Locus(genome.first.name, 0, length)
            return summarise_curve(genome, measure, settings, locus, length / 1600)

        views = (ecoli, 100_000), (ecoli, ecoli.length), (human, human.length)
        first_results = [format_timing(lambda view=view: next(iter_summaries(*view))) for view in views]
        exact = format_timing(lambda: list(iter_summaries(ecoli, ecoli.length)), 3)
        title = ", ".join([f"`{name}`", *(f"{key} {value}" for key, value in parameters.items())])
        rows.append([title, *first_results, exact])
    print_table(["Track, ms", "100 kb, exact", "4.6 Mb, preview", "70 Mb, preview", "4.6 Mb, exact"], rows)


def benchmark_short_windows(shared):
    """Print the accuracy at equal sensitivity and specificity, for windows that lie entirely in one class."""
    names = (
        "euk/burset_guigo_570",
        "euk/scerevisiae",
        "prok/ecoli_k12",
        "prok/mtuberculosis_h37rv",
        "prok/mjannaschii",
    )
    measures = {
        name: measure for name, measure in get_registry().measures.items() if name.startswith(("ami", "iq", "fourier-"))
    }
    windows = (18, 30, 54, 108)
    scores = {name: np.zeros((len(names), len(windows))) for name in sorted(measures)}
    for row, genome in enumerate(load_genome(shared, name) for name in names):
        samples = [guiapp.inspect(genome, kind).sample for kind in ("coding", "noncoding")]
        for column, window in enumerate(windows):
            tables = []
            for sample in samples:
                window_counts = sample.lengths // window
                window_indices = expand_ranges(0 * window_counts, window_counts)
                starts = np.repeat(sample.starts, window_counts) + window * window_indices
                tables.append(compute_count_tables(sample.codes, starts, window))
            for name, measure in measures.items():
                values = (measure.of_counts(counts, measure.resolve_settings({})) for counts in tables)
                scores[name][row, column] = Separation.from_values(*values).equal_accuracy
    rows = []
    for name, score in scores.items():
        gain = score - scores[name.removesuffix("-corrected").removesuffix("-bayes")]
        spread = f"{gain.min():+.1f} to {gain.max():+.1f}" if name.endswith(("corrected", "bayes")) else ""
        rows.append([f"`{name}`", *(f"{mean:.1f}" for mean in score.mean(axis=0)), spread])
    print_table(["Accuracy, mean of 5 genomes, %", *(f"{w} bp" for w in windows), "Gain by genome and window"], rows)


if __name__ == "__main__":
    parts = {
        "pair_speed": benchmark_pair_counts,
        "panel_speed": benchmark_panel,
        "track_speed": benchmark_tracks,
        "nsb_coverage": benchmark_nsb_coverage,
        "kmer_coverage": benchmark_kmer_coverage,
        "short_windows": benchmark_short_windows,
    }
    run_parts(__doc__, parts)
