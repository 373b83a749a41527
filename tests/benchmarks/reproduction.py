"""Prints Framescope's results beside those of Grosse (2000), and writes the plots to docs/images.

docs/methods/reproduction.md describes the data and the methods, and interprets the results.
"""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

import guiapp
from guiapp.evaluation.separation import Separation
from guiapp.evaluation.species import CLASS_LABELS, THESIS_WINDOW, PureWindows, compute_species_dependence
from guiapp.plugins.registry import get_registry
from tests.benchmarks.correlations import reproduce_correlations
from tests.benchmarks.harness import load_genome, make_parser, print_table

WRITES_PROJECT_FILES = True
IMAGE_DIRECTORY = Path(__file__).resolve().parents[2] / "docs" / "images"
WINDOWS = (54, 108, 162)
MAX_WINDOW_COUNT = 300_000  # Large enough to include every window.
GENOMES = {
    "Human": "euk/human_kulp_reese_462",
    "Fruit fly": "euk/dmelanogaster_2R",
    "Arabidopsis": "euk/athaliana_1pct",
    "Yeast": "euk/scerevisiae",
    "E. coli": "prok/ecoli_k12",
    "R. prowazekii": "prok/rprowazekii",
    "M. jannaschii": "prok/mjannaschii",
}
# Each value is (measure, settings, published accuracy on human DNA for each of WINDOWS).
MEASURES = {
    "AMI": ("ami", {}, (69.6, 76.1, 80.1)),
    "D_2": ("dp", {"p": 2}, (70.0, 76.6, 80.1)),
    "I_1": ("iq", {"q": 1}, (69.0, 75.9, 80.0)),
    "I_2": ("iq", {"q": 2}, (70.2, 76.9, 80.6)),
}


@cache
def load_species(shared, species):
    return load_genome(shared, GENOMES[species])


@cache
def sample_windows(shared, species, window):
    return PureWindows.from_genome(load_species(shared, species), window, MAX_WINDOW_COUNT)


def compute_accuracy(shared, species, window, measure, settings):
    windows = sample_windows(shared, species, window)
    values = (windows.compute_values(label, get_registry()[measure], settings) for label in CLASS_LABELS)
    return Separation.from_values(*values).equal_accuracy


def format_values(values, format_spec=".1f"):
    return " / ".join(format(value, f"z{format_spec}") for value in values)


def reproduce_window_accuracy(shared):
    rows = [["Human, published", *(format_values(published) for _, _, published in MEASURES.values())]]
    for species in GENOMES:
        rows.append([species])
        for measure, settings, _ in MEASURES.values():
            accuracies = [compute_accuracy(shared, species, window, measure, settings) for window in WINDOWS]
            rows[-1].append(format_values(accuracies))
    print("## Window accuracy\n\nIn percent, at equal sensitivity and specificity, for 54 / 108 / 162 bp.\n")
    print_table(["DNA", *MEASURES], rows)


def reproduce_best_exponents(shared):
    grid = np.arange(2, 41) / 10
    rows = [["Human, published", "1.7", "", "1.6", ""]]
    for species in GENOMES:
        rows.append([species])
        for measure, name, published in (("iq", "q", 1.7), ("dp", "p", 1.6)):
            scores = np.array(
                [compute_accuracy(shared, species, THESIS_WINDOW, measure, {name: value}) for value in grid]
            )
            loss = scores.max() - scores[grid == published][0]
            rows[-1] += [f"{grid[scores.argmax()]:.1f}", f"{loss:.1f}"]
    print("## Best q and p\n\nThe values from 0.2 to 4 that maximise the accuracy of I_q and D_p at 108 bp.\n")
    print_table(["DNA", "Best q", "Points lost at q = 1.7", "Best p", "Points lost at p = 1.6"], rows)


def reproduce_dependence(shared):
    # The thesis compares whole groups: vertebrates with invertebrates, and animals with plants.
    published = {("Human", "Fruit fly"): "0.01 / 0.69", ("Human", "Arabidopsis"): "0.02 / 0.58"}
    rows = []
    for pair in (*published, ("Human", "Yeast"), ("Human", "E. coli"), ("Yeast", "R. prowazekii")):
        first, second = (sample_windows(shared, species, THESIS_WINDOW) for species in pair)
        dependence = compute_species_dependence(first, second, get_registry()["ami"])
        rows.append([" and ".join(pair), format_values(dependence, ".2f"), published.get(pair, "")])
    print("## Dependence on species and on A+T\n\nSpecies dependence is defined by equation 16.6.\n")
    print_table(["Genomes", "AMI / codon usage", "Published"], rows)

    human, measure = sample_windows(shared, "Human", THESIS_WINDOW), get_registry()["iq"]
    correlations = [human.compute_at_dependence(label, measure, {"q": 1})[0] for label in human.classes]
    class_values = [human.compute_values(label, measure, {"q": 1}) for label in human.classes]
    mean_logs = [np.log(values[values > 0]).mean() for values in class_values]
    rows = [
        ["Rank correlation of I_1 with A+T", format_values(correlations, ".2f"), "-0.38 / -0.04"],
        ["Mean ln I_1", format_values(mean_logs, ".2f"), "-2.39 / -3.36"],
    ]
    print_table(["Human, 108 bp", "Coding / noncoding", "Published"], rows)


def compute_boundary_accuracy(genome, analysis, **settings):
    return guiapp.evaluate(genome, analysis, **settings)["border_accuracy"]


def maximize_region_accuracy(genome, min_lengths, merge_gaps):
    """Return the best boundary accuracy of thresholded AMI, not snapped to ORFs, over a grid of settings."""
    grid = product((90, 120, 180, 240, 300), (0.01, 0.05, 0.1, 0.2, 0.4), min_lengths, merge_gaps)
    names = "window", "threshold", "min_length", "merge_gap"
    settings = (dict(zip(names, values, strict=True)) for values in grid)
    return max(compute_boundary_accuracy(genome, "regions", snap="none", **values) for values in settings)


def reproduce_segmentation(shared):
    rows, levels = [], (0.9, 0.95, 0.99)
    for species in ("R. prowazekii", "E. coli", "M. jannaschii"):
        genome = load_species(shared, species)
        segments = [compute_boundary_accuracy(genome, "segments", significance=level) for level in levels]
        plain = maximize_region_accuracy(genome, min_lengths=[0], merge_gaps=[0])
        cleaned = maximize_region_accuracy(genome, min_lengths=[60, 120, 240], merge_gaps=[15, 45, 90])
        rows.append([species, format_values(segments), f"{plain:.1f}", f"{cleaned:.1f}"])
    print("## Segmentation against sliding windows\n")
    print("Boundary accuracy 100(1-D) against the annotated CDS. The thesis reports 70 to 80 at 0.99.")
    print("Cleaned windows also merge nearby regions and drop short ones.\n")
    print_table(["Genome", "Segments at 0.9 / 0.95 / 0.99", "Plain windows", "Cleaned windows"], rows)


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    reproduce_window_accuracy(shared)
    reproduce_best_exponents(shared)
    reproduce_dependence(shared)
    reproduce_segmentation(shared)
    reproduce_correlations(shared, IMAGE_DIRECTORY)
