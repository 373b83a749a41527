"""Reads the DNA of an inspection target, and fits a model to the genes in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from guiapp.evaluation.gene_match import is_pseudogene
from guiapp.evaluation.sequence_index import SEQUENCE_STRIDE, SequenceIndex
from guiapp.genome.bases import reverse_complement
from guiapp.genome.columns import expand_ranges
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features, has_cds
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.genome.protein import get_feature_code
from guiapp.information.pseudo import GeneStatistics
from guiapp.information.sample import Sample
from guiapp.inspection.views import CLASSES
from guiapp.runtime.arrays import Ints
from guiapp.runtime.errors import InputError

type InspectionTarget = Locus | Feature | str  # A string is a key of CLASSES.

_MAX_SAMPLE_BASES = 100_000_000  # A larger target is subsampled in evenly spaced chunks.
_CHUNK_BASES = 1_000_000
_NO_FEATURES = Features.from_features()


@dataclass(frozen=True, eq=False)
class InspectedSequence:
    title: str
    sample: Sample
    locus: Locus | None = None  # Set if `sample` is exactly this locus.
    is_coding: bool = False  # Whether every fragment is coding from its first base.
    code_number: int | None = None  # The genetic code.
    full_length: int = 0  # The target's length if `sample` is a subsample, otherwise 0.


def read_target(genome: Genome, target: InspectionTarget, features: Features) -> InspectedSequence:
    if isinstance(target, Feature):
        return _read_feature(genome, target)
    if isinstance(target, Locus):
        title = target.format(genome[target.seqid]) + ", reverse strand" * (target.strand < 0)
        ranges = np.array([0]), np.array([target.start]), np.array([max(target.start, target.end)])
        sequence = _read_ranges(title, genome, [target.seqid], ranges, reverse=target.strand < 0)
        return sequence if sequence.full_length else replace(sequence, locus=target)
    if target not in CLASSES:
        raise InputError(f"There is no class named {target!r}. Use one of {', '.join(CLASSES)}.")
    if target == "genome" and len(genome.sequences) == 1:
        return read_target(genome, Locus.from_sequence(genome.first), features)
    if target == "coding":
        return _read_genes(genome, _select_longest_isoforms(genome, features))
    index = SequenceIndex.from_genome(genome)
    intervals = index.get_intervals()
    if target == "noncoding":
        genes = features.take(features.kind.is_in("CDS") & features.seqid.is_in(*index.names))
        intervals = (
            intervals - IntervalSet.from_ranges(*index.map_pieces(genes))
            if has_cds(features)
            else IntervalSet.from_ranges()
        )
    indices, starts = np.divmod(intervals.start, SEQUENCE_STRIDE)
    ends = starts + intervals.end - intervals.start
    return _read_ranges(CLASSES[target], genome, index.names, (indices, starts, ends))


def fit_gene_model(
    genome: Genome, target: InspectionTarget, sequence: InspectedSequence, features: Features
) -> GeneStatistics | None:
    """Return None if `target` has no annotated genes. Codon usage is that of the whole genes that overlap it."""
    if sequence.is_coding:
        lengths = sequence.sample.lengths
        model = GeneStatistics(sequence.sample.codon_counts, lengths, lengths, 1.0, sequence.code_number)
        return model if model.codon_counts.any() else None
    genes = _select_longest_isoforms(genome, features)
    if locus := target if isinstance(target, Locus) else sequence.locus:
        genes = select_overlapping(genome, genes, locus)
        exon_lengths = sum(
            np.clip(genes.piece_end + shift, *locus[1:3]) - np.clip(genes.piece_start + shift, *locus[1:3])
            for shift in genome[locus.seqid].wrap_offsets
        )
        region_lengths = np.array([locus.length])
    elif target == "genome":
        exon_lengths = genes.piece_end - genes.piece_start
        region_lengths = np.array([contig.length for contig in genome.sequences.values()])
    else:
        return None
    lengths, cds = np.asarray(exon_lengths), _read_genes(genome, genes)
    if not lengths.any() or not (codon_counts := cds.sample.codon_counts).any():
        return None
    forward_fraction = float(lengths[genes.piece_strand >= 0].sum() / lengths.sum())
    return GeneStatistics(codon_counts, lengths[lengths > 0], region_lengths, forward_fraction, cds.code_number)


def find_first_with_cds(annotations: Iterable[Features]) -> Features:
    return next(filter(has_cds, annotations), _NO_FEATURES)


def _select_longest_isoforms(genome: Genome, features: Features) -> Features:
    """Return the CDS without pseudogenes. Of CDS that share an exon boundary, only the longest is kept."""

    def select_genes() -> Features:
        genes = features.select_kind("CDS")
        genes = genes.take(~is_pseudogene(genes))
        rank = np.repeat(np.argsort(np.argsort(-genes.size, kind="stable")), genes.piece_count)
        offsets = SEQUENCE_STRIDE * np.repeat(genes.seqid.index.astype(np.int64), genes.piece_count)
        is_redundant = np.zeros(len(rank), bool)
        for edges in (genes.piece_start, genes.piece_end):
            group = np.unique(2 * (offsets + edges) + (genes.piece_strand < 0), return_inverse=True)[1]
            min_rank = np.full(len(rank), len(genes))
            np.minimum.at(min_rank, group, rank)
            is_redundant |= min_rank[group] < rank
        return genes.take(~np.logical_or.reduceat(is_redundant, genes.piece_offsets[:-1]))

    return genome.cache.get(("longest isoforms", features), select_genes)


def _read_feature(genome: Genome, feature: Feature) -> InspectedSequence:
    sequence, title = genome[feature.seqid], f"{feature.kind} {feature.label}".strip()
    if feature.kind != "CDS" and len(feature.pieces) == 1:
        locus = Locus(feature.seqid, *feature.pieces[0])
        return replace(read_target(genome, locus, _NO_FEATURES), title=title)
    sample = Sample.from_fragments([feature.get_bases(sequence)[feature.phase :]])
    code = get_feature_code(feature, sequence)
    title += ", spliced" * (len(feature.pieces) > 1)
    return InspectedSequence(title, sample, is_coding=feature.kind == "CDS", code_number=code.number)


def _read_ranges(
    title: str, genome: Genome, names: Sequence[str], ranges: tuple[Ints, Ints, Ints], reverse: bool = False
) -> InspectedSequence:
    """`ranges` has three columns: the index into `names`, the start and the end."""
    indices, starts, ends = ranges
    total = int((ends - starts).sum())
    if stride := _compute_stride(total):
        counts = -((starts - ends) // _CHUNK_BASES)
        starts = np.repeat(starts, counts) + _CHUNK_BASES * expand_ranges(0 * counts, counts)
        ends = np.minimum(starts + _CHUNK_BASES, np.repeat(ends, counts))
        indices, starts, ends = np.repeat(indices, counts)[::stride], starts[::stride], ends[::stride]
    rows = zip(indices.tolist(), starts.tolist(), ends.tolist(), strict=True)
    pieces = (genome[names[index]].get_bases(start, end) for index, start, end in rows)
    sample = Sample.from_fragments(map(reverse_complement, pieces) if reverse else pieces)
    code = genome[names[0]].reading_code
    return InspectedSequence(title, sample, code_number=code, full_length=total if stride else 0)


def _read_genes(genome: Genome, genes: Features) -> InspectedSequence:
    total = int((genes.piece_end - genes.piece_start).sum())
    if stride := _compute_stride(total):
        genes = genes.take(np.arange(0, len(genes), stride))
    code = get_feature_code(genes[0], genome[genes.seqid[0]]).number if len(genes) else None
    sample, length = Sample.from_fragments(_iter_spliced_bases(genome, genes)), total if stride else 0
    return InspectedSequence(CLASSES["coding"], sample, is_coding=True, code_number=code, full_length=length)


def _iter_spliced_bases(genome: Genome, genes: Features) -> Iterator[bytes]:
    """Yield each gene from its first whole codon. Reading the columns directly avoids parsing qualifiers."""
    starts, ends, strands = genes.piece_start.tolist(), genes.piece_end.tolist(), genes.piece_strand.tolist()
    offsets = genes.piece_offsets.tolist()
    for row, phase in enumerate(genes.phase.tolist()):
        sequence, pieces = genome[genes.seqid[row]], range(offsets[row], offsets[row + 1])
        exons = ((sequence.get_bases(starts[piece], ends[piece]), strands[piece]) for piece in pieces)
        yield b"".join(reverse_complement(exon) if strand < 0 else exon for exon, strand in exons)[phase:]


def _compute_stride(total_bases: int) -> int:
    """Return n such that keeping every nth chunk or gene respects _MAX_SAMPLE_BASES, or 0 to keep all."""
    return -(-total_bases // _MAX_SAMPLE_BASES) if total_bases > _MAX_SAMPLE_BASES else 0
