"""What the repeat finder covers in real genomes, its sensitivity on simulated transposons, and its speed."""

import time

import numpy as np

from guiapp.coding.repeats.finder import get_repeats
from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sequence_index import SequenceIndex
from guiapp.genome.bases import find_runs
from guiapp.genome.interval_set import IntervalSet
from tests.benchmarks.harness import load_genome, make_parser, print_table
from tests.dna import generate_dna, make_genome, mutate_bases

# The constants were chosen on the first six.
GENOMES = (
    "dmelanogaster_1pct", "actinidia_3mb", "tbrucei_chr1", "ddiscoideum_chr5_6", "athaliana_braker",
    "neodiprion_scaffold", "scerevisiae", "pfalciparum_chr1_2", "dmelanogaster_2R", "human_chrX_70mb",
)  # fmt: skip


def format_coverage(records, targets):
    """Return the percentages of `targets` in repeats of at least 2, 3 and 10 copies."""
    subsets = (records[records["copy_count"] >= count] for count in (2, 3, 10))
    covered = (IntervalSet.from_ranges(subset["start"], subset["end"]) & targets for subset in subsets)
    return " / ".join(f"{100 * intervals.size / targets.size:.1f}" for intervals in covered)


def find_lower_case(genome, offsets):
    flags = (np.frombuffer(sequence.get_bases(), np.uint8) >= ord("a") for sequence in genome.sequences.values())
    ranges = [np.array(find_runs(is_lower)) + offset for is_lower, offset in zip(flags, offsets, strict=True)]
    return IntervalSet.from_ranges(*np.hstack(ranges))


def benchmark_genomes(shared):
    rows = []
    for name in GENOMES:
        genome = load_genome(shared, f"euk/{name}")
        index = SequenceIndex.from_genome(genome)
        offsets = np.array([index.get_offset(seqid) for seqid in genome.sequences])
        start_time = time.process_time()
        records = get_repeats(genome).find_in_sequences(genome.sequences, offsets)
        seconds_per_mb = (time.process_time() - start_time) / genome.length * 1e6
        masked = find_lower_case(genome, offsets)
        coverages = (format_coverage(records, t) for t in (index.get_intervals(), require_reference(genome).coding))
        masked_coverage = format_coverage(records, masked) if 0 < masked.size < 0.9 * genome.length else "-"
        rows.append([name, f"{seconds_per_mb:.3f}", *coverages, masked_coverage])
    print_table(["% in 2 / 3 / 10 or more copies", "CPU s per Mb", "All bases", "Coding", "Soft-masked"], rows)


def benchmark_sensitivity():
    """Insert 20 families of 2 kb into 2 Mb of random DNA. The identity is that between two copies."""
    rng, rows, element_length = np.random.default_rng(0), [], 2000
    for copy_count in 3, 5, 20:
        rows.append([copy_count])
        for identity in 0.95, 0.9, 0.85, 0.8, 0.7:
            bases = bytearray(generate_dna(2_000_000, rng, gc=0.4))
            starts = rng.permutation(np.arange(0, len(bases), 2 * element_length))[: 20 * copy_count]
            for family_starts in starts.reshape(20, -1):
                element = generate_dna(element_length, rng, gc=0.4)
                for start in family_starts:
                    bases[start : start + element_length] = mutate_bases(rng, element, 1 - identity**0.5)
            records = get_repeats(make_genome(bytes(bases))).find("chr", 0, len(bases))
            rows[-1].append(format_coverage(records, IntervalSet.from_ranges(starts, starts + element_length)))
    print_table(["Copies", "95% identity", "90%", "85%", "80%", "70%"], rows)


def benchmark_random_dna():
    rows = []
    for gc in 0.2, 0.5, 0.7:
        records = get_repeats(make_genome(generate_dna(10_000_000, gc=gc))).find("chr", 0, 10_000_000)
        rows.append([f"{gc:.0%}", int(np.sum(records["end"] - records["start"]))])
    print_table(["G+C of 10 Mb of random DNA", "Bases in repeats"], rows)


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    benchmark_sensitivity()  # First, so that the timings exclude the loading of the kernels.
    benchmark_random_dna()
    benchmark_genomes(shared)
