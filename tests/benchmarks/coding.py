"""Speed of the window measures and segmentation against other programs, and boundary and region accuracy."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import guiapp
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.lru_cache import LruCache
from tests.benchmarks.harness import load_scorer, make_parser, measure_seconds, print_table
from tests.dna import generate_dna, make_genome
from tests.evaluation.reference_accuracy import compute_base_accuracy, compute_boundary_accuracy

WINDOW, STEP, Q = 201, 3, 1.7


def compute_measures_with_numpy(codes, chunk_size):
    """Compute AMI, I_q and the Fourier ratio from cumulative counts, `chunk_size` bases at a time."""
    results = []
    for start in range(0, len(codes) - WINDOW + 1, chunk_size):
        codons = codes[start : start + chunk_size + WINDOW - STEP]
        codons = codons[: len(codons) // 3 * 3].reshape(-1, 3)
        totals = np.zeros((len(codons) + 1, 4, 3), np.int32)
        np.cumsum(codons[:, None, :] == np.arange(4)[:, None], axis=0, out=totals[1:])
        f = (totals[WINDOW // 3 :] - totals[: -WINDOW // 3]) / (WINDOW // 3)
        mean = f.mean(axis=2)
        independent, ami = mean[:, :, None] * mean[:, None, :], 0
        with np.errstate(all="ignore"):
            for lag, weight in ((0, 1 / 3), (1, 2 / 3)):
                pairs = f @ np.roll(f, -lag, axis=2).transpose(0, 2, 1) / 3
                ami += weight * np.nansum(pairs * np.log2(pairs / independent), axis=(1, 2))
            iq = (np.log2((mean**Q).sum(axis=1)) - np.log2((f**Q).sum(axis=1)).mean(axis=1)) / (1 - Q)
            squared_deviation = ((f - mean[:, :, None]) ** 2).sum(axis=(1, 2))
            snr = (WINDOW - 1) * squared_deviation / (6 * (1 - (mean**2).sum(axis=1)))
        results.append([ami, iq, snr])
    return np.hstack(results)


def benchmark_speed(shared):
    genome = guiapp.load(shared / "data/prok/ecoli_k12.fna.gz")

    def compute_measures():
        names = "ami", "iq", "fourier"
        return [guiapp.track(genome, name, window=WINDOW, step=STEP, q=Q).values for name in names]

    def run_numpy(chunk_size):
        return compute_measures_with_numpy(genome.first.get_encoded_bases(), chunk_size)

    def segment_genome():
        guiapp.segments(replace(genome, cache=LruCache()))

    np.testing.assert_allclose(compute_measures(), run_numpy(12_288), atol=1e-10)
    default_seconds = measure_seconds(compute_measures, 15)
    with guiapp.using_threads(1):
        single_thread_seconds = measure_seconds(compute_measures)
        single_thread_segment_seconds = measure_seconds(segment_genome)
    peers = {
        "Vectorised NumPy": measure_seconds(lambda: run_numpy(3 * genome.length), 2),
        "The same in cache-sized chunks": measure_seconds(lambda: run_numpy(12_288), 2),
    }
    if shutil.which("tcode"):
        with tempfile.TemporaryDirectory() as directory:
            fasta_path = Path(directory, "ecoli.fa")
            fasta_path.write_bytes(b">e\n" + genome.first.get_bases() + b"\n")
            command = f"tcode -auto -window {WINDOW} -step {STEP} -sequence ecoli.fa -outfile out".split()
            peers["EMBOSS tcode"] = measure_seconds(lambda: subprocess.run(command, cwd=directory, check=True), 2)
    rows = [("Framescope", default_seconds), ("Framescope, one thread", single_thread_seconds), *peers.items()]
    print_table(
        ["AMI, I_q and Fourier on E. coli", "Seconds", "Ratio"],
        [(title, f"{time:.3f}", f"{time / default_seconds:.1f}") for title, time in rows],
    )
    guiapp.segments(genome)
    times = (
        measure_seconds(segment_genome),
        single_thread_segment_seconds,
        measure_seconds(lambda: guiapp.segments(genome, significance=0.99)),
    )
    print_table(["Segmenting E. coli", "One thread", "Another significance"], [[f"{time:.3f} s" for time in times]])


def benchmark_accuracy(shared):
    rows, scorer_module = [], load_scorer(shared)
    for name, seqid in (
        ("prok/ecoli_k12", None),
        ("prok/rprowazekii", None),
        ("prok/mjannaschii", None),
        ("euk/scerevisiae", "chrIV"),
    ):
        genome = guiapp.load(shared / f"data/{name}.fna.gz")
        sequence = genome[seqid] if seqid else genome.first
        genes, _ = scorer_module.read_genes(shared / f"data/{name}.gff3.gz")
        pieces = [piece for gene in genes if gene.seqid == sequence.name for piece in gene.pieces]
        start, end = np.array(pieces).T
        reference = IntervalSet.from_ranges(start - 1, end)
        cuts = guiapp.segments(genome, sequence.name, significance=0.95).cuts
        scores = [compute_boundary_accuracy(np.unique([start - 1, end]), cuts, sequence.length)]
        for method in ("windows", "segments"):
            regions = guiapp.regions(genome, sequence.name, method=method)
            predicted = IntervalSet.from_ranges(regions.start, regions.end)
            scores.append(compute_base_accuracy(reference, predicted, sequence.length).accuracy)
        rows.append([f"{Path(name).name} {seqid or ''}".strip(), *(f"{score:.1f}" for score in scores)])
    print_table(["Genome", "Boundaries, 100(1-D)", "Default regions, (Sn+Sp)/2", "Regions from segments"], rows)


def benchmark_false_positive_rate():
    trial_counts, rates = {1000: 10_000, 10_000: 4000, 100_000: 2000, 600_000: 1000}, []
    bases = generate_dna(max(trial_counts), 1)
    rng = np.random.default_rng(2)
    for length, count in trial_counts.items():
        shuffles = (bytes(rng.permutation(np.frombuffer(bases, np.uint8, length))) for _ in range(count))
        segmentations = (guiapp.segments(make_genome(shuffle), significance=0.95) for shuffle in shuffles)
        rates.append(f"{100 * np.mean([len(segmentation.cuts) > 0 for segmentation in segmentations]):.1f}%")
    print_table(["Random bases", *(f"{length:,}" for length in trial_counts)], [["Cut at significance 0.95", *rates]])


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    benchmark_speed(shared)
    benchmark_accuracy(shared)
    benchmark_false_positive_rate()
