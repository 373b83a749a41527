"""Accuracy of the frame HMM and of the context trees."""

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.common.context_trees import fit_trees
from guiapp.genes.eukaryote.concatenated_genome import get_concatenated_genome
from guiapp.genes.eukaryote.conversion import to_exon_chain
from guiapp.genes.eukaryote.sites import DONOR, SITE_TYPES
from guiapp.genes.eukaryote.training_counts import count_annotation
from guiapp.genes.pretraining.eukaryote import (
    load_annotated_genome,
)
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from tests.benchmarks.harness import make_parser, print_table
from tests.genes.site_likelihoods import compute_log_likelihoods


def measure_frame_hmm(shared):
    """Compare base errors with those of the measure, window and threshold that best fit the annotation."""
    rows = []
    for name in ("euk/scerevisiae", "prok/ecoli_k12"):
        genome = load(shared / "data" / f"{name}.fna.gz", shared / "data" / f"{name}.gff3.gz")
        genes, coding = genome.annotations[0].features.select_kind("CDS"), {}
        for seqid in genome.sequences:
            pieces = genes.get_piece_indices(np.array(genes.get_sequence_rows(seqid)))
            coding[seqid] = IntervalSet.from_ranges(genes.piece_start[pieces], genes.piece_end[pieces])
        regions, errors = get_registry()["regions"], 0
        for seqid, reference in coding.items():
            hits = regions.compute(
                genome, Locus.from_sequence(genome[seqid]), regions.resolve_settings({"method": "hmm"})
            )
            called = IntervalSet.from_ranges(hits.start, hits.end)
            errors += (called - reference).size + (reference - called).size
        measures = [measure for measure in get_registry().measures.values() if measure.coding]
        best = min(
            (_count_min_errors(genome, coding, measure, window), f"{measure.name}, {window} bp")
            for measure in measures
            for window in (120, 180, 240, 300, 420, 600, 900)
        )
        percentages = (f"{100 * count / genome.length:.2f}" for count in (errors, best[0]))
        rows.append((name.split("/")[1], *percentages, best[1], f"{errors / best[0]:.2f}"))
    print_table(("Genome", "HMM errors, %", "Window errors, %", "Best window", "Ratio"), rows)


def _count_min_errors(genome, coding, measure, window, step=30):
    values, coding_counts = [], []
    for seqid, reference in coding.items():
        curve = measure.compute(
            genome, Locus.from_sequence(genome[seqid]), measure.resolve_settings({"window": window, "step": step})
        )
        starts = curve.starts + (window - step) // 2
        values.append(np.nan_to_num(curve.values))
        coding_counts.append(reference.count_within(starts, starts + step))
    coding_counts = np.concatenate(coding_counts)[np.argsort(-np.concatenate(values))]
    return coding_counts.sum() + np.cumsum(step - 2 * coding_counts).min()


def measure_context_trees(shared, repeats=20):
    """Classify donors by the 7 variable bases of 9. Train on 500 sites of each class and test on the rest."""
    sites, decoys = [], []
    for name in ("human_kulp_reese_462", "human_chrX_70mb", "human_3x2mb"):
        genome, genes = load_annotated_genome(shared / "data", name)
        contigs = get_concatenated_genome(genome)
        chain, intervals = to_exon_chain(genes, contigs), contigs.sample_intervals(10**9)
        counts = count_annotation(contigs, chain, intervals, get_genetic_code(1), np.empty(0), False)
        sites.append(np.unique(counts.sites[DONOR], axis=0))
        decoys.append(counts.decoys[DONOR])
    boundary, classes = SITE_TYPES[DONOR].before, []
    for windows in map(np.concatenate, (sites, decoys)):
        windows = windows[(windows[:, boundary + 1] == 3) & (windows < 4).all(axis=1)]
        classes.append(windows[:, boundary + np.array([-3, -2, -1, 2, 3, 4, 5])])
    kmers = np.indices([4] * 7).reshape(7, -1).T.astype(np.uint8)

    def compute_auc(**options):
        random, areas = np.random.default_rng(0), []
        for _ in range(repeats):
            shuffled = [rows[random.permutation(len(rows))] for rows in classes]
            site_scores, decoy_scores = (
                compute_log_likelihoods(fit_trees(rows[:500], **options), kmers) for rows in shuffled
            )
            ranks = np.unique(site_scores - decoy_scores, return_inverse=True)[1]
            hits, misses = (
                np.bincount(ranks[rows[500:] @ 4 ** np.arange(7)[::-1]], minlength=len(ranks)) for rows in shuffled
            )
            areas.append(hits @ (np.cumsum(misses) - misses / 2) / hits.sum() / misses.sum())
        return f"{np.mean(areas):.4f}"

    sizes = (1, 10, 50, 100, 200, 500)
    rows = [("fNML, fsNML", *[compute_auc()] * len(sizes))]
    for title, options in (
        ("fNML, MP", {"estimate": "mp"}),
        ("BDeu, fsNML", {"score": "bdeu"}),
        ("BDeu, MP", {"score": "bdeu", "estimate": "mp"}),
        ("Weight matrix, MP", {"order": 0, "estimate": "mp"}),
    ):
        rows.append((title, *(compute_auc(ess=size, **options) for size in sizes)))
    print(f"{len(classes[0]):,} donors, {len(classes[1]):,} decoys, {repeats} repeats\n")
    print_table(("AUC at equivalent sample size", *sizes), rows)


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    measure_frame_hmm(shared)
    measure_context_trees(shared)
