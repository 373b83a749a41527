"""Accuracy and speed of the eukaryote finder, with default settings and no model fitted on the scored species."""

import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest import mock

import guiapp
from guiapp.formats.export import write_features
from guiapp.genes.eukaryote import pretrained
from guiapp.genes.pretraining.eukaryote import load_annotated_genome
from guiapp.genome.bases import reverse_complement
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.search.queries import resolve_locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins.genes import Genes
from guiapp.runtime.jobs import using_threads
from tests.benchmarks.commands import measure_fastest_run
from tests.benchmarks.harness import load_scorer, make_parser, print_table
from tests.benchmarks.held_out import hold_out_species, parse_options
from tests.genes.eukaryote.gene_checks import list_introns

FLY_PART = "chr2R:7,000,001-7,500,000"
# The parts that are scored, each with the exon F1 there of AUGUSTUS 3.5 with its curated model of the species.
GENOMES = {
    "actinidia_3mb": {None: ""},
    "neodiprion_scaffold": {None: ""},
    "tbrucei_chr1": {None: ""},
    "ddiscoideum_chr5_6": {None: ""},
    "dmelanogaster_1pct": {None: ""},
    "dmelanogaster_2R": {None: "", "chr2R:4,000,001-6,000,000": 79.5, FLY_PART: "", "chr2R:1-8,000,000": ""},
    "dmelanogaster_2L_3mb": {None: ""},
    "dmelanogaster_chr4": {None: ""},
    "athaliana_braker": {None: ""},
    "athaliana_1pct": {None: 81.3},
    "human_3x2mb": {None: 56.9},
    "scerevisiae": {"chrIV": 85.4, "chrI": ""},
    "spombe": {"I:1-1,500,000": 88.3},
    "spombe_200genes": {None: ""},
    "pfalciparum_chr1_2": {None: 74.7},
    "celegans_1pct": {None: ""},
}
RNA, PROTEINS = "rnaseq_introns.gff.gz", "protein_hints.gff.gz"
# The genome, the part that is scored, the evidence files, and a peer's exon and gene F1 with that evidence.
EVIDENCE = (
    ("athaliana_braker", None, [RNA], "BRAKER 84.0 / 58.5"),
    ("athaliana_braker", None, [PROTEINS], "BRAKER 90.9 / 77.8"),
    ("athaliana_braker", None, [RNA, PROTEINS], "BRAKER 91.1 / 81.5"),
    ("athaliana_braker", None, ["isoseq.bam"], ""),
    ("dmelanogaster_2R", FLY_PART, ["rnaseq_introns_7-8mb.gff.gz", "est_hints_7-8mb.gff.gz", "rnaseq_7-8mb.wig.gz"],
     "AUGUSTUS 87.3 / 79.4"),
    ("dmelanogaster_2R", "chr2R:1-8,000,000", ["rnaseq_introns_0-8mb_deep.gff.gz"], ""),
    ("dmelanogaster_2R", None, [RNA], ""),
    ("actinidia_3mb", None, [RNA, PROTEINS], ""),
    ("athaliana_1pct", None, [RNA], ""),
    ("celegans_1pct", None, [RNA], ""),
    ("dmelanogaster_1pct", None, [RNA], ""),
    ("dmelanogaster_2L_3mb", None, [RNA], ""),
    ("dmelanogaster_2L_3mb", None, [PROTEINS], ""),
    ("dmelanogaster_chr4", None, ["rnaseq.bam"], ""),
    ("spombe_200genes", None, ["rnaseq.bam"], ""),
    ("scerevisiae", "chrI", ["rnaseq_chrI.bam"], ""),
)  # fmt: skip


def score_genes(shared, name, genome, genes, region):
    with tempfile.TemporaryDirectory() as directory:
        write_features(path := Path(directory) / "genes.gff3", genome, genes)
        return load_scorer(shared).score(shared / "data" / "euk" / f"{name}.gff3.gz", path, region=region)


def count_nested_genes(reference, genes):
    """Count the reference genes in an intron of their strand: all, the exact calls, and those with that intron."""
    hosts, called = defaultdict(set), {(gene.seqid, gene.pieces) for gene in genes}
    for seqid, strand, start, end in collect_introns(reference):
        hosts[seqid, strand].add((start, end))
    called_introns, nested, exact, complete = collect_introns(genes), set(), set(), set()
    for gene in reference:
        key, span = (gene.seqid, gene.strand), (gene.start, gene.end)
        stop = *key, span[gene.strand > 0]  # Isoforms with one stop codon count once.
        if introns := {(*key, start, end) for start, end in hosts[key] if start < span[0] and span[1] < end}:
            nested.add(stop)
            if (gene.seqid, gene.pieces) in called:
                exact.add(stop)
                if introns & called_introns:
                    complete.add(stop)
    return len(nested), len(exact), len(complete)


def collect_introns(genes):
    return {(gene.seqid, gene.strand, *intron) for gene in genes for intron in list_introns(gene)}


class Benchmark:
    def __init__(self, shared, fold_directory, name_filter):
        self.shared, self.data = shared, shared / "data"
        self.fold_directory, self.name_filter = fold_directory, name_filter

    def load_genome(self, name):
        return guiapp.load(self.data / "euk" / f"{name}.fna.gz")

    def hold_out(self, name):
        return hold_out_species(self.data, name, self.fold_directory)

    def format_scores(self, name, genome, genes, region=None):
        scores = score_genes(self.shared, name, genome, genes, region)
        return f"{scores['exon_f1']:.1f} / {scores['exact_f1']:.1f}"

    def measure_accuracy(self):
        rows, analysis = [], Genes()
        for name in filter(self.name_filter, GENOMES):
            genome, settings = self.load_genome(name), analysis.resolve_settings({})
            with self.hold_out(name), using_threads(1):
                start_time = time.process_time()
                summary = analysis.build_summary(genome, settings)
                trained_time = time.process_time()
                genes = analysis.compute_features(genome, None, settings)
            times = (
                f"{trained_time - start_time:.1f}",
                f"{(time.process_time() - trained_time) / genome.length * 1e6:.2f}",
            )
            start = summary.partition(", from ")[2].partition(".")[0] or "pretrained"
            for region, peer in GENOMES[name].items():
                rows.append(
                    (f"{name} {region or ''}", start, self.format_scores(name, genome, genes, region), peer, *times)
                )
        print_table(("Scored on", "Start", "Exon / gene F1", "AUGUSTUS", "Training, s", "Decoding, s/Mb"), rows)

    def measure_evidence(self):
        rows, analysis = [], Genes()
        for name, region, files, peer in (row for row in EVIDENCE if self.name_filter(row[0])):
            genome, paths = self.load_genome(name), [str(self.data / "evidence" / name / file) for file in files]
            with self.hold_out(name):
                genes = guiapp.find_genes(genome, locus=region, evidence=paths)
                view, durations = Locus(genome.first.name, 0, min(genome.first.length, 200_000)), []
                view = resolve_locus(region, genome) if region == FLY_PART else view
                for weight in (0.5, 0.6, 0.7, 0.8):
                    settings, start_time = (
                        analysis.resolve_settings({"evidence": paths, "evidence_weight": weight}),
                        time.perf_counter(),
                    )
                    analysis.compute(genome, view, settings)
                    durations.append(1000 * (time.perf_counter() - start_time))
            scores = self.format_scores(name, genome, genes, region)
            rows.append((f"{name} {region or ''}", ", ".join(files), scores, peer, f"{sorted(durations)[1]:.0f}"))
        print_table(("Scored on", "Evidence", "Exon / gene F1", "Peer", "Slider, ms"), rows)

    def measure_nesting(self):
        name, rows = "dmelanogaster_2R", []
        genome, reference = load_annotated_genome(self.data, name)
        for files in ([], [RNA]):
            with self.hold_out(name):
                genes = guiapp.find_genes(genome, evidence=[self.data / "evidence" / name / file for file in files])
            rows.append((name, ", ".join(files), *count_nested_genes(reference, genes.select_kind("CDS"))))
        print_table(("Genome", "Evidence", "Nested on one strand", "Called exactly", "With the host's intron"), rows)

    def measure_invariance(self):
        """Reverse the order of the sequences and the strand of every second one."""
        genome = self.load_genome("athaliana_braker")
        flipped = set(list(genome.sequences)[::2])
        sequences = [
            Sequence(s.name, reverse_complement(s.get_bases())) if s.name in flipped else s
            for s in reversed(genome.sequences.values())
        ]
        first, second = (
            {(gene.seqid, gene.get_bases(variant[gene.seqid]), gene.score) for gene in guiapp.find_genes(variant)}
            for variant in (genome, Genome.from_sequences(*sequences))
        )
        print_table(("Genes", "Changed by order and strand"), [(len(first), len(first - second))])

    def measure_short_input(self):
        """Predict each piece of a chromosome's middle 200 kb alone."""
        rows = []
        for name in ("scerevisiae", "dmelanogaster_2R", "pfalciparum_chr1_2", "athaliana_1pct", "celegans_1pct"):
            sequence = max(self.load_genome(name).sequences.values(), key=lambda s: s.length)
            start = sequence.length // 2 - 100_000
            rows.append([name])
            for size in (20_000, 100_000):
                parts = []
                for offset in range(start, start + 200_000, size):
                    piece = Genome.from_sequences(Sequence(sequence.name, sequence.get_bases(offset, offset + size)))
                    with self.hold_out(name):
                        genes = guiapp.find_genes(piece, organism="eukaryote")
                    parts.append(
                        replace(genes, piece_start=genes.piece_start + offset, piece_end=genes.piece_end + offset)
                    )
                region = f"{sequence.name}:{start + 1}-{start + 200_000}"
                rows[-1].append(
                    self.format_scores(name, Genome.from_sequences(sequence), Features.concatenate(parts), region)
                )
        print_table(("Exon / gene F1 in pieces of", "20 kb", "100 kb"), rows)

    def measure_sparse_genes(self):
        """Self-train on human DNA without the vertebrate model, since no other gene-poor genome is available."""
        genome, models = self.load_genome("human_3x2mb"), dict(pretrained.load_models())
        del models[pretrained.VERTEBRATE]
        with mock.patch.object(pretrained, "load_models", lambda: models):
            scores = self.format_scores("human_3x2mb", genome, guiapp.find_genes(genome, organism="eukaryote"))
        print_table(("Without the vertebrate model", "Exon / gene F1"), [("human_3x2mb", scores)])

    def measure_whole_run(self):
        with tempfile.TemporaryDirectory() as directory:
            fasta = self.data / "euk" / "spombe.fna.gz"
            run = measure_fastest_run("genes", fasta, "-o", Path(directory) / "genes.gff3", repeats=2)
        row = ("spombe", f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}")
        print_table(("`framescope genes`", "Seconds", "CPU seconds", "Peak MB"), [row])


PARTS = "accuracy", "evidence", "nesting", "invariance", "short_input", "sparse_genes", "whole_run"

if __name__ == "__main__":
    parser = make_parser(__doc__, PARTS)
    parser.add_argument("--genomes", nargs="+", default=[""], help="score only the genomes whose names start so")
    with parse_options(parser) as options:
        benchmark = Benchmark(options.shared, options.folds, lambda name: name.startswith(tuple(options.genomes)))
        for part in options.only:
            getattr(benchmark, f"measure_{part}")()
