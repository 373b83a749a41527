"""Times every reader and writer, and checks exports against other programs."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
from Bio import SeqIO

from guiapp.editing.validation.validator import check_genes
from guiapp.formats.export import write_curves, write_features, write_genome
from guiapp.formats.loading.load import load
from guiapp.formats.registry import CURVE_FORMATS, GENOME_FORMATS
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from tests.benchmarks.harness import load_genome, load_scorer, make_parser, measure_seconds, print_table
from tests.dna import generate_dna
from tests.formats.samples import list_features, make_twobit, wrap_bases

ANNOTATION_KEYS = "gff3", "gtf", "bed", "gbk", "embl", "tbl", "faa", "ffn"
READER_HEADER = "Input", "Seconds", "CPU seconds", "Peak MB", "1,500 small reads, ms"
# Each file is loaded in a new process, so that the peak memory belongs to that file alone.
LOAD_SCRIPT = """
import json, pathlib, sys, time
import numpy as np
from guiapp.formats.loading.load import load
start_time, start_cpu = time.perf_counter(), time.process_time()
genome = load(*sys.argv[1:], stand_ins=True)
elapsed, cpu = time.perf_counter() - start_time, time.process_time() - start_cpu
start_time, sequence = time.perf_counter(), genome.first
if sequence.length > 1e6 and not genome.annotations and not genome.signals:
    for start in np.linspace(0, sequence.length - 300, 1500).astype(int).tolist():
        sequence.get_bases(start, start + 300)
read_seconds = time.perf_counter() - start_time
status = pathlib.Path("/proc/self/status")
peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else float("nan")
print(json.dumps([elapsed, cpu, read_seconds, peak]))
"""


def write_gene_models(path, line_count, gtf=False):
    """Write GFF3 or GTF with ten rows per gene: gene, mRNA, four exons and four CDS pieces."""
    with path.open("w") as file:
        for gene in range(line_count // 10):
            offset, name = gene % 4000 * 5000, f"G{gene:011}"
            spans = [(offset + 1 + 600 * exon, offset + 300 + 600 * exon) for exon in range(4)]
            rows = [
                ("gene", offset + 1, offset + 2100, f"ID={name}"),
                ("mRNA", offset + 1, offset + 2100, f"ID=T{name};Parent={name}"),
            ]
            rows += [("exon", *span, f"ID=E{name}.{span[0]};Parent=T{name}") for span in spans]
            rows += [("CDS", *span, f"ID=C{name};Parent=T{name}") for span in spans]
            for kind, start, end, links in rows:
                attributes = f"{links};gene=abc{gene};product=a protein of some kind;Dbxref=GeneID:{gene}"
                if gtf:
                    attributes = f'gene_id "{name}"; transcript_id "T{name}"; gene_name "abc{gene}"; level 2;'
                phase = "0" if kind == "CDS" else "."
                file.write(f"chr{gene // 4000}\tmade\t{kind}\t{start}\t{end}\t.\t+\t{phase}\t{attributes}\n")
    return path


def write_contigs(path):
    bases = generate_dna(1_000_000)
    path.write_text("".join(f">contig{n}\n{wrap_bases(bases[9 * n : 9 * n + 600])}" for n in range(100_000)))
    return path


def write_large_genome(path, chromosome_count):
    """Write chromosomes of 252 Mb, and a FASTA index with the suffix `.index` so that the loader ignores it."""
    block, index = wrap_bases(generate_dna(6_000_000)).encode(), ""
    with path.open("wb") as file:
        for number in range(chromosome_count):
            file.write(f">chr{number}\n".encode())
            index += f"chr{number}\t252000000\t{file.tell()}\t60\t61\n"
            file.writelines([block] * 42)
    path.with_suffix(".index").write_text(index)
    return path


def measure_load(directory, title, *paths):
    environment = os.environ | {"XDG_CACHE_HOME": str(directory / "cache")}
    command = [sys.executable, "-c", LOAD_SCRIPT, *map(str, paths)]
    elapsed, cpu, read_seconds, peak = json.loads(subprocess.check_output(command, env=environment))
    read_milliseconds = f"{1000 * read_seconds:.0f}" if read_seconds > 2e-4 else ""
    return title, f"{elapsed:.2f}", f"{cpu:.2f}", f"{peak:.0f}", read_milliseconds


def benchmark_annotation_readers(data_directory, directory):
    time_load = partial(measure_load, directory)
    time_load("Compiles the kernels", write_gene_models(directory / "small.gff3", 10))
    yield time_load("GFF3, 1,000,000 lines", write_gene_models(directory / "big.gff3", 1_000_000))
    yield time_load("GTF, 1,000,000 lines", write_gene_models(directory / "big.gtf", 1_000_000, gtf=True))
    (directory / "big.bed").write_text("".join(f"chr1\t{50 * n}\t{50 * n + 40}\tr{n}\t5\t+\n" for n in range(10**6)))
    yield time_load("BED, 1,000,000 lines", directory / "big.bed")
    yield time_load("E. coli GenBank, gzip", data_directory / "prok/ecoli_k12.gbk.gz")


def benchmark_readers(data_directory, directory, chromosome_count):
    time_load = partial(measure_load, directory)
    ecoli, human = data_directory / "prok/ecoli_k12.gbk.gz", data_directory / "euk/human_chrX_70mb.fna.gz"
    yield from benchmark_annotation_readers(data_directory, directory)
    with gzip.open(ecoli, "rt") as text:
        elapsed = measure_seconds(lambda: SeqIO.read(text, "genbank"), 1)
    yield "The same with Biopython", f"{elapsed:.2f}", "", "", ""
    (directory / "big.bg").write_text("".join(f"chr1\t{50 * n}\t{50 * n + 50}\t{n / 7:.4f}\n" for n in range(10**6)))
    yield time_load("bedGraph, 1,000,000 lines", directory / "big.bg")
    yield time_load("FASTA, 100,000 contigs", write_contigs(directory / "contigs.fna"))
    yield time_load("Human chrX, 70 Mb, gzip", human)
    (directory / "x.2bit").write_bytes(make_twobit({"chrX": load(human).first.get_bases()}))
    yield time_load("The same as 2bit", directory / "x.2bit")
    large_fasta = write_large_genome(directory / "big.fna", chromosome_count)
    size = f"{chromosome_count * 0.252:.1f} Gb"
    yield time_load(f"FASTA, {size}, first time", large_fasta)
    yield time_load("The same again", large_fasta)
    shutil.rmtree(directory / "cache", ignore_errors=True)
    large_fasta.with_suffix(".index").rename(f"{large_fasta}.fai")
    yield time_load("The same with a .fai, first time", large_fasta)
    with large_fasta.open("rb") as plain, (directory / "big.fna.gz").open("wb") as compressed:
        members = {}
        for chunk in iter(lambda: plain.readline() + plain.read(6_100_000 - 61), b""):
            compressed.write(members.get(chunk) or members.setdefault(chunk, gzip.compress(chunk, 1)))
    large_fasta.unlink()
    yield time_load("The same as gzip, first time", directory / "big.fna.gz")
    yield time_load("The same as gzip, again", directory / "big.fna.gz")


def make_predictions(gene_count, genes_per_sequence):
    """Return a genome without stop codons, and a predicted CDS of 900 bases in every 999."""
    bases = generate_dna(999 * genes_per_sequence).replace(b"TA", b"CA").replace(b"TGA", b"CGA")
    seqids = CategoricalColumn.from_strings(f"s{gene // genes_per_sequence}" for gene in range(gene_count))
    starts = 999 * (np.arange(gene_count) % genes_per_sequence)
    genes = Features.from_arrays(seqids, "CDS", starts, starts + 900, 1, score=0.9, attributes="transl_table=11")
    return Genome.from_sequences(*(Sequence(name, bases) for name in seqids.names)), genes


def measure_cpu_seconds(function, *arguments):
    start_time = time.process_time()
    function(*arguments)
    return f"{time.process_time() - start_time:.2f}"


def benchmark_annotation_writers(shared, directory):
    """Yield the CPU seconds to write each of `ANNOTATION_KEYS`, and to validate."""
    pombe, ecoli = load_genome(shared, "euk/spombe"), load(shared / "data/prok/ecoli_k12.gbk.gz")
    for title, genome, features in (
        ("100,000 predicted genes on 25 chromosomes", *make_predictions(100_000, 4000)),
        ("10,000 predicted genes on 10,000 contigs", *make_predictions(10_000, 1)),
        ("S. pombe from GFF3", pombe, pombe.annotations[0].features),
        ("E. coli from GenBank", ecoli, ecoli.annotations[0].features),
    ):
        paths = (directory / f"out.{key}" for key in ANNOTATION_KEYS)
        durations = [measure_cpu_seconds(write_features, path, genome, features) for path in paths]
        yield title, *durations, measure_cpu_seconds(check_genes, genome, features)


def benchmark_feature_writers(data_directory, directory):
    ecoli = load(data_directory / "prok/ecoli_k12.gbk.gz")
    assembly = load(write_contigs(directory / "contigs.fna"))
    starts = np.full(len(assembly.sequences), 30)
    seqids = CategoricalColumn.from_strings(assembly.sequences)
    genes = Features.from_arrays(seqids, "CDS", starts, starts + 450, 1, score=0.9)
    for key, format in GENOME_FORMATS.items():
        small = measure_seconds(lambda key=key: write_genome(directory / f"out.{key}", ecoli), 2)
        large = measure_seconds(lambda key=key: write_features(directory / f"out.{key}", assembly, genes), 1)
        yield format.title, f"{small:.2f}", f"{large:.2f}"


def benchmark_curve_writers(data_directory, directory):
    genome, measure = load(data_directory / "prok/ecoli_k12.fna.gz"), get_registry().measures["ami"]
    settings = measure.resolve_settings({"step": 3})

    def stream_curves():
        starts = measure.get_window_starts(genome, Locus.from_sequence(genome.first), settings)
        return measure.iter_chunks(genome.first, starts, settings)

    chunks = list(stream_curves())
    count = sum(len(chunk.values) for chunk in chunks)
    compute_seconds = measure_seconds(lambda: deque(stream_curves(), 0))
    yield "Computing AMI", f"{1e9 * compute_seconds / count:.0f}", "1"
    for key, format in CURVE_FORMATS.items():
        elapsed = measure_seconds(lambda key=key: write_curves(directory / f"out.{key}", genome, chunks), 3)
        yield f"Writing: {format.title}", f"{1e9 * elapsed / count:.0f}", f"{elapsed / compute_seconds:.1f}"


def check_command(*command):
    if not shutil.which(command[0]):
        return "not installed"
    return "yes" if subprocess.run(command, capture_output=True, check=False).returncode == 0 else "NO"


def check_round_trips(shared, directory):
    def summarise_features(genome):
        return sorted(
            (f.kind, f.pieces, f.phase, f.partial5, f.partial3, sorted(f.qualifiers)) for f in list_features(genome)
        )

    for path in sorted(shared.glob("data/*/*.gbk.gz")):
        genome = load(path)
        for key in ("fna", "gff3", "bed"):
            write_genome(directory / f"out.{key}", genome)
        write_genome(directory / "round_trip.gbk", load(directory / "out.fna", directory / "out.gff3"))
        translated = [f for f in list_features(genome, "CDS") if f.get("translation")]
        mismatches = [f.label for f in translated if translate_feature(f, genome[f.seqid]) != f.get("translation")]
        mismatch_note = f" (not {', '.join(set(mismatches))})" if mismatches else ""
        is_unchanged = summarise_features(load(directory / "round_trip.gbk")) == summarise_features(genome)
        biopython_count = len(SeqIO.read(directory / "round_trip.gbk", "genbank").features)
        yield (
            path.name.removesuffix(".gbk.gz"),
            f"{len(translated) - len(mismatches):,} of {len(translated):,}{mismatch_note}",
            "yes" if is_unchanged else "NO",
            check_command("gt", "gff3validator", "-typecheck", "so", directory / "out.gff3"),
            check_command("bedtools", "bed12tobed6", "-i", directory / "out.bed"),
            "yes" if biopython_count == len(list_features(genome)) else "NO",
        )


def check_rewritten_annotations(shared, directory):
    """Read and rewrite each reference annotation, and check that the scorer finds the same genes in both."""
    scorer_module, paths = load_scorer(shared), sorted(shared.glob("data/[eps][urm]*/*.gff3.gz"))
    valid_count = same_count = 0
    for path in paths:
        write_genome(directory / "out.gff3", load(path, stand_ins=True))
        circular = scorer_module.circular_lengths(path)
        valid_count += check_command("gt", "gff3validator", directory / "out.gff3") == "yes"
        expected = scorer_module.read_genes(path, circular)
        if scorer_module.read_genes(directory / "out.gff3", circular) == expected:
            same_count += 1
        else:
            print(f"The genes of {path.name} differ.\n")
    return [(len(paths), valid_count, same_count)]


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--chromosomes", type=int, default=12, help="number of 252 Mb chromosomes to generate")
    parser.add_argument("--only", choices=["annotation", "reading", "writing", "checks"])
    options = parser.parse_args()
    data_directory = options.shared / "data"
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if options.only == "annotation":  # Otherwise these rows are among those of "reading".
            print_table(READER_HEADER, benchmark_annotation_readers(data_directory, directory))
        if options.only in (None, "annotation"):
            header = ["CPU seconds", *ANNOTATION_KEYS, "validate"]
            print_table(header, benchmark_annotation_writers(options.shared, directory))
        if options.only in (None, "reading"):
            print_table(READER_HEADER, benchmark_readers(data_directory, directory, options.chromosomes))
        if options.only in (None, "writing"):
            header = ["Format", "E. coli, s", "100,000 genes on 100,000 contigs, s"]
            print_table(header, benchmark_feature_writers(data_directory, directory))
            header = ["E. coli at step 3", "ns per window", "Ratio to computing"]
            print_table(header, benchmark_curve_writers(data_directory, directory))
        if options.only in (None, "checks"):
            header = ["GenBank file", "Proteins equal", "Same after GFF3", "gt", "bedtools", "Biopython"]
            print_table(header, check_round_trips(options.shared, directory))
            header = ["GFF3 files rewritten", "Pass gt", "Same genes"]
            print_table(header, check_rewritten_annotations(options.shared, directory))


if __name__ == "__main__":
    main()
