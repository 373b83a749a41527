"""Accuracy and speed of the prokaryote gene finder, beside Prodigal and its ports.

Each genome is scored with weights that were fitted without it and its relatives.
"""

import gzip
import io
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from guiapp.formats.export import write_features
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.pretraining.prokaryote_data import PGAP
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genes.prokaryote.training import train
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.benchmarks.harness import load_scorer, make_parser, measure_seconds, print_table
from tests.benchmarks.prokaryote_data import (
    FOLDS,
    SMALL,
    UNFITTED,
    copy_uncached_genome,
    get_cluster_fold,
    get_held_out_weights,
    get_reference,
)

PIECE_LENGTH, PIECES_PER_GENOME = 3000, 80
MEASURES = ("stop_f1", "exact_f1", "starts")
CONFIDENCE_BANDS = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 0.99, 1.001)


def get_held_out_groups(shared):
    """Return groups of genome names, each with weights that were fitted without those genomes."""
    groups = [(UNFITTED, load_pretrained_weights())]
    for fold, clades in enumerate(FOLDS):
        groups.append(([name for clade in clades for name in clade], get_held_out_weights(shared, fold)))
    return groups


def write_framescope_genes(genome, weights, path):
    write_features(path, genome, train(genome, weights=weights).predict_all_genes(genome, PredictionOptions()))
    return path


def write_prodigal_genes(genome, path, code=None):
    """Train on all the sequences with `code` or, without it, use meta mode."""
    import pyrodigal

    finder, text = pyrodigal.GeneFinder(meta=code is None), io.StringIO()
    if code:
        finder.train(*(sequence.get_bases() for sequence in genome.sequences.values()), translation_table=code)
    for sequence in genome.sequences.values():
        finder.find_genes(sequence.get_bases()).write_gff(text, sequence.name, header=False)
    path.write_text(text.getvalue())
    return path


def print_comparison(title, results):
    """`results` maps a name to our scores and Prodigal's."""

    def format_cells(group):
        for measure in MEASURES:
            for side in (0, 1):
                values = [pair[side][measure] for pair in group if measure in pair[side]]
                yield f"{np.mean(values):.2f}" if values else ""

    header = [title, "stop F1", "Prodigal", "exact F1", "Prodigal", "verified starts", "Prodigal"]
    rows = [[name, *format_cells([pair])] for name, pair in sorted(results.items())]
    print_table(header, [*rows, ["**mean**", *format_cells(results.values())]])


def measure_genomes(shared, directory):
    score, results = load_scorer(shared).score, {}
    for names, weights in get_held_out_groups(shared):
        for reference in (get_reference(shared, name) for name in names):
            ours = write_framescope_genes(copy_uncached_genome(reference), weights, directory / "ours.gff3")
            theirs = write_prodigal_genes(reference.genome, directory / "theirs.gff3", reference.code.number)
            results[reference.name] = [
                score(reference.annotation_path, path, reference.starts_path) for path in (ours, theirs)
            ]
    print_comparison("genome in prok/", {name: pair for name, pair in results.items() if name not in PGAP})
    print_comparison("genome in pgap/", {name: pair for name, pair in results.items() if name in PGAP})


def measure_small(shared, directory):
    score, results = load_scorer(shared).score, {}
    for reference in (get_reference(shared, name) for name in SMALL):
        weights = get_held_out_weights(shared, get_cluster_fold(SMALL[reference.name]))
        ours = write_framescope_genes(copy_uncached_genome(reference), weights, directory / "ours.gff3")
        theirs = write_prodigal_genes(reference.genome, directory / "theirs.gff3")
        results[reference.name] = [score(reference.annotation_path, path) for path in (ours, theirs)]
    print_comparison("short sequence (meta mode)", results)


def build_mixture(references, path):
    """Return shuffled, evenly spaced pieces of each genome. Their genes go to `path`, marked partial if truncated."""
    pieces, rows = [], []
    for reference in references:
        sequence = max(reference.genome.sequences.values(), key=lambda sequence: sequence.length)
        for start in np.linspace(0, sequence.length - PIECE_LENGTH, PIECES_PER_GENOME).astype(int).tolist():
            pieces.append(Sequence(f"{reference.name}_{start}", sequence.get_bases(start, start + PIECE_LENGTH)))
            for genes in (reference.genes, reference.defective_genes):
                for gene in genes.take(genes.find_overlapping(sequence.name, start, start + PIECE_LENGTH)):
                    low, high = max(gene.start - start, 0), min(gene.end - start, PIECE_LENGTH)
                    partial = str(genes is reference.defective_genes or high - low < gene.end - gene.start).lower()
                    strand, tags = "+" if gene.strand > 0 else "-", f"ID={len(rows)};partial={partial}"
                    rows.append(f"{pieces[-1].name}\tref\tCDS\t{low + 1}\t{high}\t.\t{strand}\t0\t{tags}\n")
    path.write_text("".join(rows))
    return Genome.from_sequences(*(pieces[index] for index in np.random.default_rng(0).permutation(len(pieces))))


def measure_mixtures(shared, directory):
    score, results, reference_path = load_scorer(shared).score, {}, directory / "reference.gff3"
    for names, weights in get_held_out_groups(shared)[1:]:
        names = [name for name in names if name not in PGAP]
        mixture = build_mixture([get_reference(shared, name) for name in names], reference_path)
        paths = (
            write_framescope_genes(mixture, weights, directory / "ours.gff3"),
            write_prodigal_genes(mixture, directory / "theirs.gff3"),
        )
        results[f"{names[0]} and {len(names) - 1} others"] = [score(reference_path, path) for path in paths]
    print_comparison("3 kb pieces, mixed (meta mode)", results)


def measure_calibration(shared, directory):
    score, confidence, is_correct = load_scorer(shared), [], []
    for names, weights in get_held_out_groups(shared):
        for reference in (get_reference(shared, name) for name in names):
            genome = copy_uncached_genome(reference)
            genes = train(genome, weights=weights).predict_all_genes(
                genome, PredictionOptions(confidence=CONFIDENCE_BANDS[0])
            )
            annotated, defective = score.read_genes(reference.annotation_path)
            stops, ignored = {gene.stop for gene in annotated}, score.covered(defective)
            for gene in genes:
                call = score.Gene(gene.seqid, "+" if gene.strand > 0 else "-", ((gene.start + 1, gene.end),))
                if call.stop in stops or 2 * score.overlap(call.pieces[0], ignored[call[:2]]) <= gene.end - gene.start:
                    confidence.append(gene.score)
                    is_correct.append(call.stop in stops)
    band = np.digitize(confidence, CONFIDENCE_BANDS) - 1
    calls, confidence_sums, correct_counts = (np.bincount(band, weight) for weight in (None, confidence, is_correct))
    rows = [
        [f"{low:.2f} to {high:.2f}", f"{count:,}", f"{a / count:.3f}", f"{b / count:.3f}"]
        for low, high, count, a, b in zip(
            CONFIDENCE_BANDS, CONFIDENCE_BANDS[1:], calls, confidence_sums, correct_counts, strict=False
        )
    ]
    print_table(["confidence", "calls", "mean confidence", "fraction in the annotation"], rows)


def measure_speed(shared, directory):
    """`gene_speed` compares the whole search with other programs."""
    reference = get_reference(shared, "ecoli_k12")
    genome = copy_uncached_genome(reference)
    finder, view = train(genome), Locus(genome.first.name, 1_000_000, 1_050_000)
    finder.predict_all_genes(genome, PredictionOptions())
    options = replace(PredictionOptions(), confidence=0.2, max_overlap=30)
    actions = {
        "a slider, whole genome": lambda: finder.predict_all_genes(genome, options),
        "a slider, 50 kb in view": lambda: finder.predict_genes(genome, view, options),
        "frame posteriors, whole genome": lambda: finder.compute_frame_posteriors(
            genome, Locus.from_sequence(genome.first), 1600
        ),
        "explain an ORF": lambda: finder.explain(genome, Locus(view.seqid, 336, 339, 1), options),
    }
    print_table(
        ["after training", "ms"], [[name, f"{1000 * measure_seconds(action):.0f}"] for name, action in actions.items()]
    )


def measure_commands(shared, directory):
    fasta, output = directory / "genome.fna", directory / "out.gff3"
    fasta.write_bytes(gzip.decompress((shared / "data" / "prok" / "ecoli_k12.fna.gz").read_bytes()))
    commands = {
        "framescope genes --threads 1": [
            sys.executable,
            "-m",
            "guiapp",
            "genes",
            fasta,
            "--threads",
            "1",
            "-o",
            output,
        ],
        "pyrodigal": [sys.executable, "-m", "pyrodigal", "-i", fasta, "-o", output],
        "prodigal": ["prodigal", "-q", "-f", "gff", "-i", fasta, "-o", output],
    }
    # As after an ordinary install, Python may keep its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(directory / "bytecode")
    commands = {name: command for name, command in commands.items() if shutil.which(command[0])}
    runs = [partial(subprocess.run, command, check=True, capture_output=True) for command in commands.values()]
    times = np.min([[measure_seconds(run, 1) for run in runs] for _ in range(4)], axis=0)
    rows = [
        [name, f"{wall:.2f} s", f"{_measure_peak_megabytes(command):.0f} MB" if os.name == "posix" else ""]
        for (name, command), wall in zip(commands.items(), times, strict=True)
    ]
    print_table(["whole command", "time", "peak memory"], rows)


def _measure_peak_megabytes(command):
    """Measure through a small intermediate process, because a child inherits its parent's peak."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"
    peak = int(subprocess.run([sys.executable, "-c", script, *command], check=True, capture_output=True).stdout)
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    parts = {
        "speed": measure_speed,
        "commands": measure_commands,
        "genomes": measure_genomes,
        "small": measure_small,
        "mixtures": measure_mixtures,
        "calibration": measure_calibration,
    }
    parser = make_parser(__doc__, parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for name in options.only:
            parts[name](options.shared, Path(directory))


if __name__ == "__main__":
    main()
