"""Recognises a set of spliced transcripts or of CDS, and detects its genetic code."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.common.code_choice import CodeChoice
from guiapp.genes.prokaryote.blocks import read_block
from guiapp.genes.prokaryote.calls import call_genes
from guiapp.genes.prokaryote.candidates import find_candidates
from guiapp.genes.prokaryote.coding import recode_tables
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genome.genetic_code import COMMON_START_CODONS, DEFAULT_CODE, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence

_MAX_MEDIAN_LENGTH, _MAX_LENGTH = 8000, 120_000  # Titin's mRNA has about 110,000 bases.
_SAMPLE_COUNT, _SAMPLE_BASES = 150, 200_000
_MIN_CDS_LENGTH = 150
_MIN_WHOLE_CDS_FRACTION = 0.6
_MIN_TRANSCRIPT_COUNT = 10  # Fewer could be one-gene contigs by chance.
_MIN_GENE_SCORE = 10.0
# Bacteria start 5-40% of their genes with GTG or TTG, nuclear genomes almost none.
_MIN_ALTERNATIVE_START_FRACTION = 0.03
_RARE_CODES = 4, 15, 6  # Each has fewer stop codons than the standard code.
_MIN_RARE_CODE_COVERAGE_RATIO = 1.2


class OrfStatistics(NamedTuple):
    """All but `coverage` are fractions of the sequences that contain a gene."""

    coverage: float  # The median fraction of a sequence in its best ORF.
    forward: float  # That ORF is on the forward strand.
    complete: float  # It has a start and a stop.
    multiple: float  # The sequence has a second gene.


def is_transcript_set(sequences: list[Sequence]) -> bool:
    """Whether each sequence is one CDS, or one ORF between UTRs, unlike the contigs of a fragmented genome."""
    lengths = [sequence.length for sequence in sequences]
    if max(lengths) > _MAX_LENGTH or np.median(lengths) > _MAX_MEDIAN_LENGTH or sequences[0].circular:
        return False
    sample = _sample_sequences(sequences)
    codes = (sequences[0].genetic_code or 1, *_RARE_CODES)
    if max(_compute_whole_cds_fraction(sample, code) for code in codes) >= _MIN_WHOLE_CDS_FRACTION:
        return True
    if len(sequences) < _MIN_TRANSCRIPT_COUNT:
        return False
    coverage, forward, complete, multiple = measure_orfs(sample, codes[0])
    return coverage > 0.25 and multiple < 0.2 and complete > (0.3 if forward > 0.9 else 0.6)


def detect_transcript_code(sequences: list[Sequence]) -> CodeChoice:
    """Return 1, or 11 for CDS with bacterial starts, unless ORFs are much longer with fewer stop codons."""
    sample = _sample_sequences(sequences)
    fractions = {code: _compute_whole_cds_fraction(sample, code) for code in (1, *_RARE_CODES)}
    if max(fractions.values()) >= _MIN_WHOLE_CDS_FRACTION:
        code = next(code for code, fraction in fractions.items() if fraction >= 0.8 * max(fractions.values()))
        first_codons = [sequence.get_bases(0, 3).upper().decode() for sequence in sequences]
        if code == 1 and np.isin(first_codons, COMMON_START_CODONS[1:]).mean() >= _MIN_ALTERNATIVE_START_FRACTION:
            code = DEFAULT_CODE
    else:
        coverage = {code: measure_orfs(sample, code).coverage for code in (1, 6)}
        has_longer_orfs = coverage[6] > _MIN_RARE_CODE_COVERAGE_RATIO * coverage[1]
        code = 6 if len(sample) >= _MIN_TRANSCRIPT_COUNT and has_longer_orfs else 1
    return CodeChoice.from_nuclear_detection(code)


def measure_orfs(sample: list[Sequence], code_number: int) -> OrfStatistics:
    """Summarise initial gene calls under the generic coding model."""
    code = get_genetic_code(code_number)
    candidates = find_candidates(*read_block(Genome.from_sequences(*sample), 0, code), code)
    tables = recode_tables(load_pretrained_weights().profile.generic.coding, code)
    _, genes, scores = call_genes(candidates, tables)
    if not len(genes):
        return OrfStatistics(0, 0, 0, 0)
    genes = genes[np.argsort(-scores[genes])]
    chunk_indices = candidates.chunks.locate(candidates.start[genes])[0]
    chunks, best_rows = np.unique(chunk_indices, return_index=True)
    best, coding_lengths = genes[best_rows], np.zeros(len(candidates.chunks.text_start))
    coding_lengths[chunks] = candidates.length[best]
    is_partial = candidates.partial5[best] | candidates.orfs.partial3[candidates.orf_index[best]]
    gene_counts = np.bincount(chunk_indices[scores[genes] > _MIN_GENE_SCORE])
    return OrfStatistics(
        coverage=float(np.median(coding_lengths / candidates.chunks.core_end)),
        forward=float((candidates.start[best] < candidates.chunks.strand_length).mean()),
        complete=float(1 - is_partial.mean()),
        multiple=float(np.count_nonzero(gene_counts > 1) / len(chunks)),
    )


def _sample_sequences(sequences: list[Sequence]) -> list[Sequence]:
    sample = sequences[:: len(sequences) // _SAMPLE_COUNT + 1]
    return sample[:: sum(sequence.length for sequence in sample) // _SAMPLE_BASES + 1]


def _compute_whole_cds_fraction(sample: list[Sequence], code_number: int) -> float:
    """Return the fraction of sequences that are one ORF from a start codon to their end; the stop is optional."""
    code = get_genetic_code(code_number)

    def is_whole_cds(sequence: Sequence) -> bool:
        has_start = sequence.get_bases(0, 3).upper().decode() in COMMON_START_CODONS
        if not has_start or sequence.length % 3 or sequence.length < _MIN_CDS_LENGTH:
            return False
        return "*" not in code.translate(sequence.get_bases())[:-1]

    return sum(map(is_whole_cds, sample)) / len(sample)
