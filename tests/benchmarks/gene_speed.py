"""Speed of the prokaryote finder with default settings, beside orphos and pyrodigal.

The inputs are the benchmark genomes of 1-7 Mb, and drafts that are made by cutting some of them into contigs.
Each speedup is the other program's time divided by ours.
"""

import compileall
import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import guiapp
from guiapp.genome.bases import reverse_complement
from tests.benchmarks.commands import write_fasta
from tests.benchmarks.harness import make_parser, print_table

GENOME_LENGTHS = range(1_000_000, 7_000_001)
DRAFT_STEP, MEAN_CONTIG_LENGTH = 5, 30_000
COMMAND_GENOMES = "ecoli_k12", "bsubtilis_168", "geobacter"  # Of about 4 Mb.
_ORPHOS_SCRIPT = """
import orphos, sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
def write_genes(path):
    with open(f"{path}.orphos", "w") as file:
        file.write(orphos.analyze_file(path, orphos.OrphosOptions(format="gff", num_threads=1)).output)
if len(sys.argv) == 2:
    write_genes(sys.argv[1])
else:
    list(ProcessPoolExecutor(mp_context=get_context("fork")).map(write_genes, sys.argv[1:]))
"""


def unpack_genomes(source_directory, directory):
    """Decompress the genomes, because orphos reads only plain FASTA."""
    directory.mkdir()
    for source in source_directory.glob("*.fna.gz"):
        (directory / source.stem).write_bytes(gzip.decompress(source.read_bytes()))
    return sorted(directory.iterdir())


def write_draft(source, path):
    """Cut the genome at random positions, and write the contigs on random strands, longest first."""
    rng, contigs = np.random.default_rng(0), []
    for sequence in guiapp.load(source).sequences.values():
        cuts = np.sort(rng.integers(sequence.length, size=sequence.length // MEAN_CONTIG_LENGTH)).tolist()
        contigs += map(sequence.get_bases, [0, *cuts], [*cuts, sequence.length], strict=True)
    contigs = [reverse_complement(bases) if rng.random() < 0.5 else bases for bases in contigs if len(bases) >= 200]
    return write_fasta(path, ((f"contig{i}", bases) for i, bases in enumerate(sorted(contigs, key=len, reverse=True))))


def measure_cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure_interleaved(functions, repeats, clock):
    """Return each function's minimum time. They alternate, so that varying machine load affects all equally."""
    durations = np.empty((repeats, len(functions)))
    for repeat, index in np.ndindex(durations.shape):
        start_time = clock()
        functions[index]()
        durations[repeat, index] = clock() - start_time
    return durations.min(axis=0)


def find_genes(path, thread_count):
    with guiapp.using_threads(thread_count):
        guiapp.find_genes(guiapp.load(path))


def run_python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def summarise(title, timings):
    """Return a table row. `timings` maps each input's name to our time and the baseline's."""
    speedups = {name: baseline / seconds for name, (seconds, baseline) in timings.items()}
    worst_name = min(speedups, key=speedups.get)
    mean_times = (f"{seconds:.2f} s" for seconds in np.mean(list(timings.values()), axis=0))
    worst = f"{speedups[worst_name]:.2f}x ({worst_name})"
    return [title, len(timings), *mean_times, f"{np.mean(list(speedups.values())):.2f}x", worst]


def measure_in_process(inputs, options):
    import orphos

    for kind in ("genomes", "drafts"):
        timings, thread_timings = {}, {}
        for path in inputs[kind]:
            run_orphos = partial(orphos.analyze_file, str(path), orphos.OrphosOptions(format="gff", num_threads=1))
            runs = [partial(find_genes, path, 1), run_orphos, partial(find_genes, path, 2)]
            if options.cpu:
                timings[path.stem] = measure_interleaved(runs[:2], options.repeats, options.clock)
            else:
                one, baseline, two = measure_interleaved(runs, options.repeats, options.clock)
                timings[path.stem], thread_timings[path.stem] = (one, baseline), (two, one)
            if options.verbose:
                print(path.stem, *(f"{seconds:.3f}" for seconds in timings[path.stem]), file=sys.stderr)
        yield summarise(f"file to genes in process, {kind}, against orphos", timings)
        if thread_timings:
            yield summarise(f"two threads against one, {kind}", thread_timings)


def measure_commands(inputs, options):
    timings = {}
    for path in (path for path in inputs["genomes"] if path.stem in COMMAND_GENOMES):
        commands = (
            ("-m", "guiapp", "genes", path, "--threads", 1, "-o", options.directory / "ours.gff3"),
            ("-c", _ORPHOS_SCRIPT, path),
            ("-m", "pyrodigal", "-i", path, "-o", options.directory / "theirs.gff3"),
        )
        runs = [partial(run_python, *command) for command in commands]
        timings[path.stem] = measure_interleaved(runs, options.repeats, options.clock)
    for column, peer in (1, "orphos"), (2, "pyrodigal"):
        yield summarise(f"`genes`, one thread, against {peer}", {k: row[[0, column]] for k, row in timings.items()})


def measure_batch(inputs, options):
    paths = sorted(inputs["pgap"], key=lambda path: -path.stat().st_size)
    ours = "-m", "guiapp", "batch", *paths, "--force", "--format", "gff3", "-o", options.directory / "batch"
    runs = partial(run_python, *ours), partial(run_python, "-c", _ORPHOS_SCRIPT, *paths)
    timings = {f"{len(paths)} genomes": measure_interleaved(runs, options.repeats, options.clock)}
    yield summarise(f"`batch` of pgap/ on {os.process_cpu_count()} cores, against orphos", timings)


def measure_annotate(inputs, options):
    path = next(path for path in inputs["genomes"] if path.stem == "ecoli_k12")
    run = partial(run_python, "-m", "guiapp", "annotate", path, "-o", options.directory / "ours.gbk")
    (seconds,) = measure_interleaved([run], options.repeats, options.clock)
    yield ["`annotate` of E. coli to GenBank", 1, f"{seconds:.2f} s", "", "", ""]


def main():
    parts = {
        "in-process": measure_in_process,
        "commands": measure_commands,
        "batch": measure_batch,
        "annotate": measure_annotate,
    }
    parser = make_parser(__doc__, parts)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    parser.add_argument("--verbose", action="store_true", help="print each genome's times")
    options = parser.parse_args()
    options.clock = measure_cpu_seconds if options.cpu else time.perf_counter
    compileall.compile_dir(Path(guiapp.__file__).parent, quiet=1)  # As an installer does.
    with tempfile.TemporaryDirectory() as directory:
        options.directory = Path(directory)
        pgap, prok = (
            unpack_genomes(options.shared / "data" / name, options.directory / name) for name in ("pgap", "prok")
        )
        genomes = [path for path in (*pgap, *prok) if guiapp.load(path).length in GENOME_LENGTHS]
        drafts = [write_draft(path, options.directory / path.name) for path in genomes[::DRAFT_STEP]]
        find_genes(drafts[0], 1)  # Compiles or loads the kernels.
        inputs = {"pgap": pgap, "genomes": genomes, "drafts": drafts}
        rows = [row for name in options.only for row in parts[name](inputs, options)]
    print_table(["", "inputs", "Framescope", "baseline", "mean speedup", "worst"], rows)


if __name__ == "__main__":
    main()
