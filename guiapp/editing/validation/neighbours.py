"""Checks a CDS against the features that it overlaps: duplicates, long overlaps and RNA genes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from guiapp.editing.intervals import merge_intervals, to_intervals
from guiapp.editing.validation.issues import Fault, Severity, describe_feature, is_exempt
from guiapp.formats.loading.placement import lookup_by_seqid
from guiapp.genome.columns import expand_ranges
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import count_shared_bases
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray, Ints
lazy from guiapp.editing.overlay import is_same_gene

RNA_KINDS = "tRNA", "rRNA", "tmRNA"
MAX_OVERLAP_BASES = 200  # The gene finder's default limit.

_MAX_HIERARCHY_DEPTH = 4
_MAX_REPORTED_OVERLAPS = 3  # For one CDS. With the next limit, this keeps a stack of CDS linear in cost.
_MAX_COMPARED_NEIGHBOURS = 32


class Hierarchy:
    """Finds isoforms among linked features."""

    def __init__(self, features: Features) -> None:
        self._features = features

    @cached_property
    def root_ids(self) -> Ints:
        """The id of each feature's top-level ancestor, or its own."""
        root_ids = self._features.id
        for _ in range(_MAX_HIERARCHY_DEPTH):
            parent_ids = self._features.parent[root_ids]
            root_ids = np.where(parent_ids >= 0, parent_ids, root_ids)
        return root_ids

    def are_isoforms(self, cds: Feature, other: Feature) -> bool:
        if self._get_root_id(cds) == self._get_root_id(other) >= 0:
            return True
        for key in ("locus_tag", "gene_id", "gene"):
            if cds.get(key) and other.get(key):
                return cds.get(key) == other.get(key)
        # If the features lack the transcripts of both, their genes are unknown.
        return all(row.get("Parent") and row.parent < 0 for row in (cds, other))

    def _get_root_id(self, cds: Feature) -> int:
        return int(self.root_ids[cds.parent]) if 0 <= cds.parent < len(self.root_ids) else cds.parent


def find_overlap_faults(
    gene: Feature, others: Iterable[Feature], sequence: Sequence, hierarchy: Hierarchy
) -> Iterator[Fault]:
    """Check the CDS `gene` against `others`, which are CDS and RNA genes."""
    faults = (
        _compare_cds(gene, other, sequence, hierarchy) if other.kind == "CDS" else _compare_rna(gene, other, sequence)
        for other in others
        if not is_exempt(other)
    )
    return islice(filter(None, faults), _MAX_REPORTED_OVERLAPS)


def list_neighbours(
    genes: Features, rnas: Features, genome: Genome, hierarchy: Hierarchy
) -> dict[int, tuple[Ints, Ints]]:
    """Map each row of `genes` that may have an overlap fault to the earlier rows, and the `rnas`, to compare with."""
    # One axis for all sequences, so that many short ones need no loop.
    offsets = np.cumsum(np.diff(genes.seqid.index, prepend=0) != 0) * (int(genes.end.max()) + 1)
    start, end = genes.start + offsets, genes.end + offsets
    reach = np.maximum.accumulate(end)
    earlier_reach = np.append(0, reach[:-1])
    crosses_origin = genes.end > lookup_by_seqid(genes, {name: seq.length for name, seq in genome.sequences.items()})
    is_suspect = (np.minimum(earlier_reach, end) - start > MAX_OVERLAP_BASES) | (earlier_reach >= end) | crosses_origin
    is_suspect[1:] |= start[1:] == start[:-1]  # The longer of two CDS with the same start may be the later row.
    overlaps_rna = np.zeros(len(genes), bool)
    for seqid, rna_start, rna_end in zip(rnas.seqid.tolist(), rnas.start.tolist(), rnas.end.tolist(), strict=True):
        overlaps_rna[genes.find_overlapping(seqid, rna_start, rna_end, genome[seqid].circular_length)] = True
    rows = np.flatnonzero(is_suspect | overlaps_rna)
    first_rows = np.clip(reach.searchsorted(start[rows], "right"), rows - _MAX_COMPARED_NEIGHBOURS, rows)
    later, earlier = np.repeat(rows, rows - first_rows), expand_ranges(first_rows, rows)
    is_compared = (end[earlier] > start[later]) & ~_flag_linked_isoforms(genes, later, earlier, hierarchy)
    later, earlier = later[is_compared], earlier[is_compared]
    neighbours, is_listed = {}, overlaps_rna | crosses_origin
    is_listed[later] = True
    for row in np.flatnonzero(is_listed).tolist():
        seqid, gene_rows = genes.seqid[row], earlier[slice(*later.searchsorted([row, row + 1]))]
        length = genome[seqid].circular_length
        if crosses_origin[row]:
            gene_rows = np.union1d(gene_rows, genes.find_overlapping(seqid, 0, genes.end[row] - length))
        rna_rows = rnas.find_overlapping(seqid, genes.start[row], genes.end[row], length)
        neighbours[row] = gene_rows[gene_rows != row][::-1], rna_rows[:_MAX_COMPARED_NEIGHBOURS]
    return neighbours


def _flag_linked_isoforms(genes: Features, rows: Ints, other_rows: Ints, hierarchy: Hierarchy) -> BoolArray:
    """Flag the pairs of CDS on one strand that belong to different transcripts of one gene."""
    root_ids = np.where(genes.parent >= 0, hierarchy.root_ids[genes.parent], -1)
    has_same_root = (root_ids[rows] == root_ids[other_rows]) & (genes.strand[rows] == genes.strand[other_rows])
    return has_same_root & (genes.parent[rows] != genes.parent[other_rows])


def _compare_cds(gene: Feature, other: Feature, sequence: Sequence, hierarchy: Hierarchy) -> Fault | None:
    # Isoforms may share their CDS, but only under different transcripts.
    is_copy = gene.pieces == other.pieces and gene.parent == other.parent
    if gene.strand == other.strand and not is_copy and hierarchy.are_isoforms(gene, other):
        return None
    if (gene.pieces, gene.phase) == (other.pieces, other.phase):
        is_unlinked_isoform = gene.parent < 0 and gene.get("Parent") != other.get("Parent")
        is_distinct = is_unlinked_isoform and hierarchy.are_isoforms(gene, other)
        return None if is_distinct else Fault("duplicate_gene", f"duplicates {describe_feature(other, sequence)}")
    overlap = count_shared_bases(gene, other, sequence.wrap_offsets)
    is_contained = overlap >= min(gene.size, other.size)  # NCBI rejects this at any length.
    if (is_contained or overlap > MAX_OVERLAP_BASES) and not _is_alternative_product(gene, other, overlap, sequence):
        return Fault("long_overlap", f"overlaps {describe_feature(other, sequence)} by {overlap:,} bases", "warning")
    return None


def _compare_rna(gene: Feature, rna: Feature, sequence: Sequence) -> Fault | None:
    """Genes often share a few bases with an RNA, and a tmRNA contains the CDS of its tag."""
    overlap = count_shared_bases(gene, rna, sequence.wrap_offsets)
    is_tag = rna.kind == "tmRNA" and overlap == gene.size and rna.strand == gene.strand
    if is_tag or 2 * overlap <= min(gene.size, rna.size, 2 * MAX_OVERLAP_BASES):
        return None
    relation = "contains" if overlap == rna.size else f"shares {overlap:,} bases with"
    severity: Severity = "error" if overlap in (rna.size, gene.size) or rna.kind == "rRNA" else "warning"
    return Fault("cds_over_rna", f"{relation} the {rna.kind} {describe_feature(rna, sequence)}", severity)


def _is_alternative_product(gene: Feature, other: Feature, overlap: int, sequence: Sequence) -> bool:
    """Whether two unspliced CDS share codons because one is nested in the other, or has a programmed frameshift."""
    if any(len(merge_intervals(to_intervals(cds), MAX_SLIPPAGE_BASES)) > 1 for cds in (gene, other)):
        return False
    is_nested, has_frameshift = overlap >= min(gene.size, other.size), len(gene.pieces) + len(other.pieces) > 2
    return (is_nested or has_frameshift) and is_same_gene(gene, other, sequence.circular_length)
