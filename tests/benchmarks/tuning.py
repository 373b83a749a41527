"""Speed of the accuracy panel, sweeps and tuning; agreement with the scorer; sweeps around the defaults."""

import gzip
import tempfile
import time
from pathlib import Path

import numpy as np

import guiapp
from guiapp.api.evaluation import list_coding_measures
from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.trial import Trial
from guiapp.formats.export import write_features
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.training import train
from guiapp.plugins.registry import get_registry
from guiapp.runtime.jobs import parallel_map
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.harness import load_genome, load_scorer, print_table, run_parts

SAMPLE_BASES = 1_000_000
# Each entry is (analysis, fixed settings, swept parameter, values).
SWEEPS = [
    ("regions", {}, "window", [120, 180, 210, 240, 270, 300, 420]),
    ("regions", {}, "threshold", [0.01, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2]),
    ("regions", {}, "min_length", [0, 60, 90, 120, 150, 180, 240]),
    ("regions", {}, "merge_gap", [0, 15, 30, 45, 60, 90, 150]),
    ("regions", {"measure": "iq"}, "q", [0.5, 1.0, 1.2, 1.4, 1.7, 2.0, 3.0]),
    ("regions", {"measure": "dp"}, "p", [0.5, 1.0, 1.3, 1.6, 2.0, 2.5, 4.0]),
    ("regions", {}, "measure", [measure.name for measure in list_coding_measures()]),
    ("segments", {}, "significance", [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]),
    ("segments", {}, "segment_odds", [-2.0, 0.0, 1.0, 2.0, 3.0, 4.0, 6.0]),
    ("segments", {}, "segment_rule", ["integrated", "threshold"]),
]


def time_call(function, *arguments, **keywords):
    """Return the result, and the wall and CPU seconds. Other processes affect CPU time less."""
    start_time = np.array([time.perf_counter(), time.process_time()])
    result = function(*arguments, **keywords)
    return result, [time.perf_counter(), time.process_time()] - start_time


def benchmark_sliders(shared):
    """Print the time from a slider move until the tracks, scores and histogram are repainted."""
    ensure_application(offscreen=True)
    window = guiapp.view(load_genome(shared, "prok/ecoli_k12"), locus="100001-110000", block=False)
    window.resize(1600, 1000)
    session, rows = window.session, []
    wait_until_idle(session)
    session.panel_requested.emit("Accuracy")

    def set_values(**values):
        session.set_values(values)
        wait_until_idle(session)

    for measure, name in (("ami", "threshold"), ("ami", "window"), ("iq", "q")):
        parameter = get_registry().parameters[name]
        set_values(measure=measure)
        values = [parameter.from_fraction(fraction) for fraction in np.linspace(0.2, 0.95, 40)]
        times = [time_call(set_values, **{name: value})[1] for value in values]
        percentiles = 1000 * np.percentile(times, [50, 95], axis=0)
        rows.append([name, *(f"{wall:.0f} ({cpu:.0f})" for wall, cpu in percentiles)])
        set_values(**{name: parameter.default})
    window.close()
    print_table(["Slider, scored on all of E. coli", "Median, ms (CPU)", "95th percentile, ms (CPU)"], rows)


def benchmark_tuning(shared):
    guiapp.tune(guiapp.example())  # Loads the kernels.
    rows = []
    for name in ("prok/ecoli_k12", "prok/mtuberculosis_h37rv", "euk/scerevisiae", "euk/human_chrX_70mb"):
        genome = load_genome(shared, name)
        _, sweep_times = time_call(guiapp.sweep, genome, "iq", "window", "q")
        result, tune_times = time_call(guiapp.tune, genome)
        times = ("{:.1f} ({:.1f})".format(*pair) for pair in (sweep_times, tune_times))
        rows.append([Path(name).name, *times, result.chosen, f"{result.before.value:.1f}", result.after])
    time_columns = "20x20 sweep, s (CPU)", "Tune, s (CPU)"
    print_table(["Genome", *time_columns, "Method", "Held out, before", "After"], rows)


def list_annotated_genomes(shared):
    paths = sorted((shared / "data").glob("*/*.gff3.gz"))
    return [f"{path.parent.name}/{path.name.removesuffix('.gff3.gz')}" for path in paths]


def compare_with_scorer(shared):
    """Score each reference against itself and, for genomes of up to 5 Mb, against Framescope's predictions."""
    score, pair_count, differences = load_scorer(shared).score, 0, []
    with tempfile.TemporaryDirectory() as directory:
        for name in list_annotated_genomes(shared):
            reference = shared / "data" / f"{name}.gff3.gz"
            predictions_path = Path(directory) / "predictions.gff3"
            reference_copy = Path(directory) / "reference.gff3"
            # Only the scorer knows the tag `check=fail`, so replace it by a tag that both programs know.
            with gzip.open(reference, "rt") as text:
                reference_copy.write_text(text.read().replace("check=fail", "pseudo=true"))
            genome, predictions = load_genome(shared, name), [reference_copy]
            if genome.length <= 5_000_000:
                genes = train(genome).predict_all_genes(genome, PredictionOptions())
                write_features(predictions_path, genome, genes)
                predictions.append(predictions_path)
            for predicted in predictions:
                actual = guiapp.compare_genes(reference_copy, predicted)
                expected = score(reference_copy, predicted)
                pair_count += 1
                mismatches = {key: (actual[key], value) for key, value in expected.items() if actual[key] != value}
                if mismatches:
                    differences.append(f"{name} {predicted.stem} {mismatches}")
    row = pair_count, "; ".join(differences) or 0
    print_table(["Pairs of files scored", "Differences from the scorer"], [row])


def benchmark_defaults(shared):
    """Vary one parameter at a time and print the accuracy. The default values are in bold."""
    samples = {}
    for name in list_annotated_genomes(shared):
        genome = load_genome(shared, name)
        samples[name] = Sample.draw(genome, require_reference(genome), None, SAMPLE_BASES)
    is_prokaryote = np.array([name.startswith("prok/") for name in samples])
    rows = []
    for analysis, fixed_settings, name, values in SWEEPS:
        trials = [Trial(sample, get_registry()[analysis], False) for sample in samples.values()]
        base_cells, boundary_cells = [], []
        for value in values:
            results = list(parallel_map(lambda trial: trial.evaluate(fixed_settings | {name: value}), trials))  # noqa: B023
            template = "**{}: {:.1f}**" if value == get_registry().parameters[name].default else "{}: {:.1f}"
            accuracies = [result.bases.accuracy for result in results]
            base_cells.append(template.format(value, np.nanmean(accuracies)))
            if name == "significance":
                accuracies = [result.boundary_accuracy for result in np.array(results)[is_prokaryote]]
                boundary_cells.append(template.format(value, np.mean(accuracies)))
        rows.append([f"`{name}`", ", ".join(base_cells)])
        if boundary_cells:
            rows.append([f"`{name}`, boundary accuracy on the prokaryotes", ", ".join(boundary_cells)])
    print_table(["Parameter", f"Value: mean accuracy by base over {len(samples)} genomes"], rows)
    loci = (("prok/ecoli_k12", None), ("prok/rprowazekii", None), ("euk/scerevisiae", "chrIV"))
    rows = [
        [
            f"{Path(name).name} {locus or ''}".strip(),
            f"{guiapp.evaluate(samples[name].genome, locus=locus)['accuracy']:.1f}",
        ]
        for name, locus in loci
    ]
    print_table(["Genome", "Accuracy of the default regions"], rows)


if __name__ == "__main__":
    parts = {
        "drag": benchmark_sliders,
        "speed": benchmark_tuning,
        "agreement": compare_with_scorer,
        "defaults": benchmark_defaults,
    }
    run_parts(__doc__, parts)
