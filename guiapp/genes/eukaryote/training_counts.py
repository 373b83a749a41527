"""Counts k-mers and extracts site windows in DNA whose genes are annotated or predicted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from guiapp.genes.eukaryote.concatenated_genome import ConcatenatedGenome
from guiapp.genes.eukaryote.lengths import FLANK_LENGTH
from guiapp.genes.eukaryote.sites import ACCEPTOR, BRANCH_WIDTH, DONOR, MAX_BRANCH_DISTANCE, SITE_TYPES, START
from guiapp.genes.eukaryote.strand import KMER_COUNT, PADDING, Strand, StrandPair, build_strands
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genetic_code import GeneticCode
from guiapp.runtime.arrays import Array, Codes, Floats, Ints
from guiapp.runtime.jobs import parallel_map, report_progress

# Classes of DNA, after the three codon positions. `TrainingCounts.kmers` has no row for the last.
INTRONIC, LEADER, NONCODING, _EXCLUDED = range(3, 7)
_DECOY_COUNT = 20_000  # For each site type.


@dataclass(frozen=True, eq=False)
class TrainingCounts:
    kmers: Ints  # Shape (class of DNA, GC bin, k-mer).
    base_count: int  # On both strands.
    candidate_counts: Ints  # The positions that have each site type's invariant bases.
    branch_windows: Codes  # The bases before each acceptor.
    sites: tuple[Codes, ...]  # Windows, by site type.
    decoys: tuple[Codes, ...]

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(
            kmers=np.sum([part.kmers for part in parts], axis=0),
            base_count=sum(part.base_count for part in parts),
            candidate_counts=np.sum([part.candidate_counts for part in parts], axis=0),
            branch_windows=np.concatenate([part.branch_windows for part in parts]),
            sites=tuple(map(np.concatenate, zip(*(part.sites for part in parts), strict=True))),
            decoys=tuple(map(np.concatenate, zip(*(part.decoys for part in parts), strict=True))),
        )


def count_annotation(
    contigs: ConcatenatedGenome,
    chain: Array,
    intervals: list[tuple[int, int]],
    code: GeneticCode,
    gc_bin_edges: Floats,
    soft_masked: bool,
) -> TrainingCounts:
    """Count the genes of `chain` in `intervals`. Parts are merged as they accumulate, to bound memory."""

    def count_interval(interval: tuple[int, int]) -> TrainingCounts:
        strands = build_strands(*contigs.read_bases(*interval), soft_masked)
        return count_training_examples(strands, chain, code, gc_bin_edges, len(intervals))

    parts: list[TrainingCounts] = []
    for done_count, part in enumerate(parallel_map(count_interval, intervals)):
        report_progress("Learning from the annotation", done_count / len(intervals))
        parts = [*parts, part] if len(parts) < 30 else [TrainingCounts.merge([*parts, part])]
    return TrainingCounts.merge(parts)


def count_training_examples(
    strands: StrandPair, chain: Array, code: GeneticCode, gc_bin_edges: Floats, region_count: int
) -> TrainingCounts:
    """Count one of `region_count` regions. `chain` may extend beyond it."""
    rows = np.flatnonzero(np.diff(chain["gene"]) == 0)
    introns = chain[rows]
    introns["start"], introns["end"] = chain["end"][rows], chain["start"][rows + 1]
    low, high = strands[0].origin, strands[0].origin + len(strands[0].bases)
    exons, introns = (part[(part["start"] < high) & (part["end"] > low)] for part in (chain, introns))
    decoy_count, parts = _DECOY_COUNT // (2 * region_count) + 1, []
    for strand in strands:
        kmer_counts = _count_kmers(strand, exons, introns, gc_bin_edges)
        parts.append(_extract_sites(strand, _select_confident(exons, strand), code, kmer_counts, decoy_count))
    return TrainingCounts.merge(parts)


def _select_confident(records: Array, strand: Strand) -> Array:
    return records[(records["strand"] == strand.sign) & ~records["is_low_confidence"]]


def _count_kmers(strand: Strand, exons: Array, introns: Array, gc_bin_edges: Floats) -> Ints:
    def expand_clipped(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Return every position of the ranges that lies on the strand, and the number in each range."""
        starts = np.clip(starts, 0, len(classes))
        ends = np.clip(ends, starts, len(classes))
        return expand_ranges(starts, ends), ends - starts

    kmers, row_size = strand.get_binned_kmers(gc_bin_edges), (len(gc_bin_edges) + 1) * KMER_COUNT
    classes = np.full(len(kmers), NONCODING, np.int32)
    starts = strand.to_local_ranges(_select_confident(exons[exons["site5"] == START], strand))[0]
    donors, acceptors = strand.to_local_ranges(_select_confident(introns, strand))
    middles = (donors + acceptors) // 2
    for low, high, dna_class in (
        (starts - FLANK_LENGTH, starts - SITE_TYPES[START].before, LEADER),
        (donors + SITE_TYPES[DONOR].after, np.minimum(donors + FLANK_LENGTH, middles), INTRONIC),
        (np.maximum(acceptors - FLANK_LENGTH, middles), acceptors - SITE_TYPES[ACCEPTOR].before, INTRONIC),
        (*strand.to_local_ranges(exons), _EXCLUDED),
    ):
        classes[expand_clipped(low, high)[0]] = dna_class
    exons = exons[exons["strand"] == strand.sign]
    starts, ends = strand.to_local_ranges(exons)
    coding, lengths = expand_clipped(starts + 5, ends - 3)
    codon_positions = (coding - np.repeat(starts + exons["phase"], lengths)) % 3
    classes[coding] = np.where(strand.is_masked[coding], _EXCLUDED, codon_positions)
    counts = np.bincount(classes * row_size + kmers, minlength=(_EXCLUDED + 1) * row_size)
    counts = counts.reshape(_EXCLUDED + 1, -1, KMER_COUNT)[:_EXCLUDED, :, :-1]
    counts[NONCODING] += counts[INTRONIC:NONCODING].sum(axis=0)
    return counts


def _extract_sites(
    strand: Strand, exons: Array, code: GeneticCode, kmer_counts: Ints, decoy_count: int
) -> TrainingCounts:
    starts, ends = strand.to_local_ranges(exons)
    site5, site3 = exons["site5"], exons["site3"]
    sites, decoys, candidate_counts = [], [], []
    for site, site_type in enumerate(SITE_TYPES):
        is_candidate = site_type.flag_triplets(code).take(np.roll(strand.triplets, -site_type.anchor))
        positions = starts[site5 == site] if site in (START, ACCEPTOR) else ends[site3 == site]
        positions = positions[(positions >= PADDING) & (positions <= len(is_candidate) - PADDING)]
        positions, candidates = positions[is_candidate[positions]], np.flatnonzero(is_candidate)
        extent = site_type.before, site_type.after
        sites.append(strand.get_windows(positions, *extent))
        decoys.append(strand.get_windows(candidates[:: len(candidates) // decoy_count + 1], *extent))
        candidate_counts.append(len(candidates))
        if site == ACCEPTOR:
            branch_windows = strand.get_windows(positions, MAX_BRANCH_DISTANCE + BRANCH_WIDTH - 1, 0)
    base_count = int(np.count_nonzero(strand.codes < AMBIGUOUS))
    return TrainingCounts(
        kmer_counts, base_count, np.array(candidate_counts), branch_windows, tuple(sites), tuple(decoys)
    )
