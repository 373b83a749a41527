"""Scaling with contig count, genome length, repeats and threads; also startup, input limits and batches."""

import gzip
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

import guiapp
from guiapp.plugins.registry import get_registry
from guiapp.runtime.jobs import Job, job_context
from guiapp.runtime.lru_cache import LruCache
from tests.benchmarks.commands import measure_command, measure_fastest_run, write_fasta
from tests.benchmarks.harness import make_parser, measure_seconds, print_table
from tests.dna import generate_dna, make_genome

ANALYSES = {
    "AMI": ("ami", {}),
    "Entropy": ("entropy", {}),
    "Segments": ("segments", {}),
    "Regions": ("regions", {}),
    "Frame posterior": ("frame-hmm", {}),
    "Prokaryote genes": ("genes", {"organism": "prokaryote"}),
    "Eukaryote genes": ("genes", {"organism": "eukaryote"}),
}


def compute_analysis(genome, name, parameters):
    """Compute an analysis of the whole genome with an empty cache, so that training is included."""
    genome, analysis = replace(genome, cache=LruCache()), get_registry()[name]
    settings = analysis.resolve_settings(parameters)
    if analysis.draws != "curve":
        return analysis.compute_features(genome, None, settings)
    return [
        analysis.compute(genome, guiapp.Locus.from_sequence(sequence), settings)
        for sequence in genome.sequences.values()
    ]


def load_kernels():
    small = make_genome(guiapp.example().first.get_bases(0, 200_000))
    for analysis in ANALYSES.values():
        compute_analysis(small, *analysis)


def read_bases(*paths):
    return b"".join(sequence.get_bases() for path in paths for sequence in guiapp.load(path).sequences.values())


def benchmark_contigs(data_directory, directory):
    bases = read_bases(*sorted(data_directory.glob("prok/*.fna.gz")))[:50_000_000]
    offsets = np.cumsum(np.append(0, np.random.default_rng(0).integers(300, 699, 100_000))).tolist()
    contigs_path = write_fasta(
        directory / "many.fna", ((f"c{start}", bases[start:end]) for start, end in pairwise(offsets))
    )
    single_path = write_fasta(directory / "one.fna", [("chr", bases[: offsets[-1]])])

    def measure_row(command, extension, *options):
        command_line = [command, *options, *(["-o", directory / f"out.{extension}"] if extension else [])]
        single, split = (measure_command(*command_line, path) for path in (single_path, contigs_path))
        values = (single.cpu_seconds, split.cpu_seconds, split.seconds, 10 * (split.cpu_seconds - single.cpu_seconds))
        title = f"`{' '.join([command, *options])}`"
        return title, extension, *(f"{value:.1f}" for value in values), round(split.peak_megabytes)

    cases = [
        ("info", ""),
        *(("convert", extension) for extension in ("fna", "gbk")),
        *(("tracks", extension) for extension in ("tsv", "bedgraph", "bw")),
        ("tracks", "bedgraph", "--measure", "frame-hmm"),
        ("segment", "bed"),
        *(("regions", extension) for extension in ("bed", "gff3")),
        *(("regions", "bed", "--method", method) for method in ("segments", "hmm")),
        ("genes", "gff3", "--organism", "prokaryote"),
    ]
    time_columns = "One sequence, CPU s", "100,000 contigs, CPU s", "Seconds", "µs per contig"
    print_table(("Command", "To", *time_columns, "Peak MB"), (measure_row(*case) for case in cases))


def benchmark_streaming(data_directory, directory, large=False):
    human = read_bases(data_directory / "euk/human_chrX_70mb.fna.gz")

    def measure_rows(megabases, *cases):
        chromosome = (human * 4)[: megabases * 10**6]
        paths = [write_fasta(directory / f"{n}.fna", ((f"chr{i}", chromosome) for i in range(n))) for n in (1, 10)]
        for command, extension in cases:
            one, ten = (measure_command(command, path, "-o", directory / f"out.{extension}") for path in paths)
            times = (f"{value:.1f}" for value in (one.cpu_seconds, ten.cpu_seconds, ten.cpu_seconds / one.cpu_seconds))
            yield (f"`{command}`", extension, megabases, *times, round(one.peak_megabytes), round(ten.peak_megabytes))

    cases = ("convert", "fna"), ("tracks", "bw"), ("regions", "gff3"), ("segment", "bed")
    time_columns = "One, CPU s", "Ten, CPU s", "Ratio"
    header = "Command", "To", "Chromosome, Mb", *time_columns, "One, peak MB", "Ten, peak MB"
    print_table(header, chain(measure_rows(250 if large else 70, *cases), measure_rows(10, ("genes", "gff3"))))


def generate_repetitive_dna(data_directory, length):
    bacterium = read_bases(data_directory / "prok/caulobacter_cb15.fna.gz")
    units = {
        "Bacterium": bacterium,
        "Homopolymer": b"A",
        "ORF (ATG)n": b"ATG",
        "Splice sites (GTAG)n": b"GTAG",
        "Satellite, 171 bp": generate_dna(171),
        "Tandem, 3 kb": bacterium[5000:8000],
        "Blocks of A and C": b"A" * 60 + b"C" * 60,
        "N": b"N",
        "N every 20": b"".join(bacterium[start : start + 19] + b"N" for start in range(0, 100_000, 20)),
    }
    flank = bacterium[-100_000:]
    return {name: flank + (unit * -(-length // len(unit)))[:length] + flank for name, unit in units.items()}


def benchmark_repeats(data_directory, directory):
    """Print CPU times, and the longest interval between checkpoints, which bounds the cancellation latency."""
    load_kernels()
    costs, max_latencies = [], dict.fromkeys(ANALYSES, (0.0, ""))
    short_dna = generate_repetitive_dna(data_directory, 400_000)
    long_dna = generate_repetitive_dna(data_directory, 1_600_000)
    for kind in short_dna:
        costs.append([kind])
        for title, analysis in ANALYSES.items():
            genomes = (make_genome(dna[kind]) for dna in (short_dna, long_dna))
            checkpoint_times = [_record_checkpoint_times(genome, analysis) for genome in genomes]
            costs[-1].append(" / ".join(f"{times[-1] - times[0]:.2f}" for times in checkpoint_times))
            latency = max(np.diff(times).max() for times in checkpoint_times)
            max_latencies[title] = max(max_latencies[title], (latency, kind))
    print("CPU seconds for 0.4 / 1.6 Mb of each kind, between 100 kb of a bacterium on each side.\n")
    print_table(("DNA", *ANALYSES), costs)
    rows = [(title, round(1000 * latency), kind) for title, (latency, kind) in max_latencies.items()]
    print_table(("Analysis", "Maximum cancellation latency, ms", "On"), rows)


def _record_checkpoint_times(genome, analysis):
    times = [time.process_time()]
    with guiapp.using_threads(1), job_context(Job(lambda: times.append(time.process_time()))):
        compute_analysis(genome, *analysis)
    return [*times, time.process_time()]


def benchmark_threads(data_directory, directory):
    load_kernels()
    bacterium = guiapp.load(data_directory / "prok/paeruginosa_pao1.fna.gz")
    yeast = guiapp.load(data_directory / "euk/spombe.fna.gz")

    def measure_row(title, analysis):
        times = []
        for count in (1, 2):
            with guiapp.using_threads(count):
                genome = bacterium if title.startswith("Prokaryote") else yeast
                run = partial(compute_analysis, genome, *analysis)
                times.append(measure_seconds(run, 3 if measure_seconds(run, 1) > 0.5 else 15))
        return title, *(f"{time:.3f}" for time in times), f"{times[0] / times[1]:.2f}"

    header = "Analysis", "One thread, s", "Two threads, s", "Speed-up"
    print_table(header, (measure_row(*item) for item in ANALYSES.items()))


def benchmark_startup(data_directory, directory):
    phage = data_directory / "small/lambda.gbk.gz"
    cases = [("--help",), ("genes", "--help"), ("batch", "--help")]
    commands = "info", "tracks", "segment", "regions", "genes", "evaluate", "inspect"
    rows = []
    for command_line in (*cases, *((command, phage) for command in commands)):
        title = " ".join(argument for argument in command_line if argument != phage)
        run = measure_fastest_run(*command_line, repeats=5)
        rows.append((f"`{title}`", f"{run.seconds:.2f}", round(run.peak_megabytes)))
    print_table(("Command", "Seconds", "Peak MB"), rows)


def benchmark_limits(data_directory, directory):
    def write_gzip(name, header, block, count):
        (directory / name).write_bytes(gzip.compress(header) + gzip.compress(block) * count)
        return directory / name

    gff, phage = b"##gff-version 3\n", data_directory / "small/lambda.fna.gz"
    image = directory / "out.png"
    cases = {
        "A window of 3 Gb": ("tracks", phage, "--window", 3 * 10**9),
        "An image of 100,000 x 100,000": ("snapshot", phage, "--size", "100000x100000", "-o", image),
        "A GFF3 line of 10 GB, gzipped": ("info", write_gzip("line.gff3.gz", gff, b"x" * 10**7, 1000)),
        "A FASTA title of 10 GB, gzipped": ("info", write_gzip("title.fna.gz", b">", b"x" * 10**7, 1000)),
        "10 Gb of A, gzipped": ("info", write_gzip("bases.fna.gz", b">a\n", b"A" * 10**7, 1000)),
        "10 GB of blank lines, gzipped": ("info", write_gzip("blank.gff3.gz", gff, b"\n" * 10**7, 1000)),
        "A billion sequences, gzipped": ("info", write_gzip("many.fna.gz", b"", b">a\nA\n" * 10**6, 1000)),
    }

    def measure_row(title, command_line):
        cache = {"XDG_CACHE_HOME": str(directory / "cache")}
        run = measure_command(*command_line, expected_status=1, max_memory_bytes=2 << 30, timeout=60, environment=cache)
        message = run.stderr.strip().replace(f"{directory}/", "").removeprefix("Error: ")
        return title, f"{run.seconds:.1f}", round(run.peak_megabytes), message

    header = "Input, with limits of 2 GB and 60 s", "Seconds", "Peak MB", "Message"
    print_table(header, (measure_row(*item) for item in cases.items()))


def benchmark_batches(data_directory, directory):
    genomes = sorted(data_directory.glob("prok/*.fna.gz"))
    command_line = "batch", *genomes, "-o", directory / "batch"
    measure_command("genes", genomes[0])

    def run_separate_commands():
        for path in genomes:
            measure_command("genes", path, "-o", directory / "out.gff3", "-o", directory / "out.faa")

    rows = [
        ("`genes`, once for each", measure_seconds(run_separate_commands, 1)),
        ("`batch --threads 1`", measure_command(*command_line, "--threads", 1).seconds),
        ("`batch --force`", measure_command(*command_line, "--force").seconds),
        ("`batch` again, with nothing to do", measure_command(*command_line).seconds),
    ]
    print_table(
        (f"{len(genomes)} prokaryotes to GFF3 and proteins", "Seconds"),
        [(title, f"{elapsed:.1f}") for title, elapsed in rows],
    )


def main():
    parts = {
        "starting": benchmark_startup,
        "threads": benchmark_threads,
        "repeats": benchmark_repeats,
        "contigs": benchmark_contigs,
        "streaming": benchmark_streaming,
        "limits": benchmark_limits,
        "batches": benchmark_batches,
    }
    parser = make_parser(__doc__, parts)
    parser.add_argument("--large", action="store_true", help="stream 2.5 Gb in chromosomes of 250 Mb")
    options = parser.parse_args()
    parts["streaming"] = partial(benchmark_streaming, large=options.large)
    for name in options.only:
        with tempfile.TemporaryDirectory() as directory:
            print(f"## {name.capitalize()}\n", flush=True)
            parts[name](options.shared / "data", Path(directory))


if __name__ == "__main__":
    main()
