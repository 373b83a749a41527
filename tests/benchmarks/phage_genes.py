"""Accuracy of the prokaryote gene finder on phages and plasmids, beside Prodigal in meta mode.

Each is scored with weights that were fitted without its cluster of similar phages.
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from guiapp.genes.pretraining.prokaryote_data import list_phages, load_reference
from tests.benchmarks.harness import load_scorer, make_parser, print_table
from tests.benchmarks.prokaryote_data import copy_uncached_genome, get_cluster_fold, get_held_out_weights
from tests.benchmarks.prokaryote_genes import write_framescope_genes, write_prodigal_genes

SHORT_GENE_LENGTH = 150
ACTINOBACTERIAL_PREFIXES = (
    "arthrobacter", "brevibacterium", "corynebacterium", "gordonia", "microbacterium", "mycobacterium",
    "propionibacterium", "rhodococcus", "streptomyces", "tsukamurella",
    "bacteriophage_mu1_6", "bacteriophage_phi_c31", "bacteriophage_vwb",
)  # fmt: skip


def list_groups(phage):
    if phage.cluster is None:
        return ["plasmids"]
    is_actinobacterial = phage.name.startswith(ACTINOBACTERIAL_PREFIXES)
    return ["all phages", "phages of actinobacteria" if is_actinobacterial else "phages of other hosts"]


def count_matches(scorer, reference_path, path):
    """Return counts of genes, which can be summed over genomes."""
    scores = scorer.score(reference_path, path)
    annotated, called = scorer.read_genes(reference_path)[0], set().union(*scorer.read_genes(path))
    called_stops = {gene.stop for gene in called}
    short_stops = {gene.stop for gene in annotated if scorer.size(gene.pieces) < SHORT_GENE_LENGTH}
    stop_count = len({gene.stop for gene in annotated} & called_stops)
    return Counter(
        annotated=scores["reference_genes"],
        called=round(100 * stop_count / scores["stop_precision"]),  # Omits calls in pseudogenes, as the scorer does.
        stop=stop_count,
        exact=len({gene.stop for gene in annotated & called}),
        short=len(short_stops),
        short_found=len(short_stops & called_stops),
    )


def format_scores(counts):
    mean_count = (counts["annotated"] + counts["called"]) / 2
    fractions = (
        counts["stop"] / mean_count,
        counts["exact"] / mean_count,
        counts["stop"] / counts["called"],
        counts["short_found"] / counts["short"],
    )
    return [f"{100 * fraction:.2f}" for fraction in fractions]


def measure_phages(shared, directory):
    scorer, totals = load_scorer(shared), defaultdict(Counter)
    for phage in list_phages(shared / "data"):
        reference = load_reference(shared / "data", phage.name, "phage")
        weights = get_held_out_weights(shared, get_cluster_fold(phage.cluster))
        paths = {
            "Framescope": write_framescope_genes(copy_uncached_genome(reference), weights, directory / "ours.gff3"),
            "Prodigal": write_prodigal_genes(reference.genome, directory / "theirs.gff3"),
        }
        for program, path in paths.items():
            counts = count_matches(scorer, reference.annotation_path, path)
            for group in list_groups(phage):
                totals[group, program] += counts
    header = ["pooled", "program", "genes", "stop F1", "exact F1", "precision", f"recall under {SHORT_GENE_LENGTH} bp"]
    print_table(header, [[*key, counts["annotated"], *format_scores(counts)] for key, counts in sorted(totals.items())])


def main():
    shared = make_parser(__doc__).parse_args().shared
    with tempfile.TemporaryDirectory() as directory:
        measure_phages(shared, Path(directory))


if __name__ == "__main__":
    main()
