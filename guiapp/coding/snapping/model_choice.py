"""Decides from a sample of the sequence whether genes are spliced and, if no file states it, their genetic code."""

from collections import Counter
from dataclasses import replace

import numpy as np

from guiapp.coding.composition import estimate_genome_gc
from guiapp.coding.snapping.candidates import Candidates, OrfModel, find_candidates
from guiapp.coding.snapping.repeats import RepeatIndex
from guiapp.genome.bases import AMBIGUOUS, encode_bases
from guiapp.genome.block_sample import get_block_sample
from guiapp.genome.declarations import read_declaration
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.organelle_markers import find_markers
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

_SAMPLE_BASES, _REPEAT_SAMPLE_BASES = 400_000, 2_000_000
_MIN_ORF_SCORE, _MIN_EXON_SCORE = 15.0, 5.0  # From these scores, a candidate counts as confident.
_RECODED_CODES = 4, 15, 6  # These translate TGA, TAG, and both TAA and TAG.
_MIN_CODE_GAIN_FACTOR, _MIN_CODE_GAIN = 1.15, 50.0  # In the total score of the confident ORFs.
_MIN_MTDNA_LENGTH, _MAX_MTDNA_LENGTH = 1000, 200_000
_MAX_UNTITLED_MTDNA_LENGTH = 50_000  # A longer sequence may be nuclear DNA with a copy of a mitochondrial gene.
_MIN_COMPACT_DENSITY = 0.4  # Of the bases in confident ORFs.
_MIN_SPLICED_FRACTION = 0.03  # Of the bases in confident exons, those that lie in no complete ORF.
_MIN_SPLICED_BASES = 3000  # In a compact genome, fewer can be a few frameshifts.


def get_genome_model(genome: Genome) -> OrfModel:
    return genome.cache.get("ORF model", lambda: _choose_model(genome))


def get_sequence_model(genome: Genome, sequence: Sequence) -> OrfModel:
    """Return the genome's model, with the genetic code of `sequence` if it has one."""
    model = get_genome_model(genome)
    return replace(model, code=get_genetic_code(code)) if (code := find_sequence_code(genome, sequence)) else model


def find_sequence_code(genome: Genome, sequence: Sequence) -> int | None:
    """Return the known code of `sequence` or, for a mitochondrion, the one that its conserved proteins show."""
    if (code := get_known_code(sequence)) or not _MIN_MTDNA_LENGTH <= sequence.length <= _MAX_MTDNA_LENGTH:
        return code
    is_small_genome = genome.length <= _MAX_UNTITLED_MTDNA_LENGTH
    if not (is_small_genome or read_declaration(sequence).kind == "mitochondrion"):
        return None
    return genome.cache.get(("organelle markers", sequence.name), lambda: find_markers(sequence)).mitochondrial_code


def get_known_code(sequence: Sequence) -> int | None:
    """An implied code of 1 only says that the annotation has introns, which must not change the regions."""
    return sequence.genetic_code or (sequence.implied_code if sequence.implied_code != 1 else None)


def _choose_model(genome: Genome) -> OrfModel:
    sample, base_counts = get_block_sample(genome, _SAMPLE_BASES), Counter[int | None]()
    for piece in sample.sequences:
        base_counts[find_sequence_code(genome, genome[piece.name])] += piece.length
    stated_code, bases = max(base_counts, key=base_counts.__getitem__, default=None), sample.get_bases(b"N")
    model = OrfModel(get_genetic_code(stated_code), estimate_genome_gc(genome))
    orfs = find_candidates(bases, model)
    if not stated_code:
        model, orfs = _detect_code(bases, model, orfs)
    checkpoint()
    if not _detect_splicing(bases, model, orfs):
        return model
    repeat_sample = get_block_sample(genome, _REPEAT_SAMPLE_BASES).concatenated.get_encoded_bases()
    return replace(model, repeats=RepeatIndex.from_sample(repeat_sample))


def _detect_splicing(bases: bytes, model: OrfModel, orfs: Candidates) -> bool:
    """Return whether `bases` has confident exons that `orfs`, the complete ORFs, do not explain."""
    codes = encode_bases(bases)
    exons = find_candidates(bases, replace(model, repeats=RepeatIndex.from_sample(codes)))
    exonic = _get_covered_bases(exons, _MIN_EXON_SCORE)
    unexplained_count = (exonic - IntervalSet.from_ranges(orfs.start, orfs.end)).size
    is_dense = _get_covered_bases(orfs, _MIN_ORF_SCORE).size >= _MIN_COMPACT_DENSITY * np.sum(codes != AMBIGUOUS)
    return unexplained_count >= max(_MIN_SPLICED_FRACTION * exonic.size, _MIN_SPLICED_BASES if is_dense else 0)


def _detect_code(bases: bytes, model: OrfModel, orfs: Candidates) -> tuple[OrfModel, Candidates]:
    """Return `model` and its `orfs`, unless a code with fewer stop codons explains `bases` much better."""
    for number in _RECODED_CODES:
        checkpoint()
        recoded_model = replace(model, code=get_genetic_code(number))
        recoded_orfs = find_candidates(bases, recoded_model)
        if _sum_confident_scores(recoded_orfs) > _MIN_CODE_GAIN_FACTOR * _sum_confident_scores(orfs) + _MIN_CODE_GAIN:
            model, orfs = recoded_model, recoded_orfs
    return model, orfs


def _sum_confident_scores(candidates: Candidates) -> float:
    return float((candidates.score - _MIN_ORF_SCORE).clip(0).sum())


def _get_covered_bases(candidates: Candidates, min_score: float) -> IntervalSet:
    is_confident = candidates.score > min_score
    return IntervalSet.from_ranges(candidates.start[is_confident], candidates.end[is_confident])
