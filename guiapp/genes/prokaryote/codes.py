"""Detects the genetic code: 11, unless genes clearly read through TGA (codes 4 and 25) or TAG (code 15)."""

from typing import NamedTuple

import numpy as np

from guiapp.genes.prokaryote.blocks import SAMPLE_BASES, read_block, sample_genome
from guiapp.genes.prokaryote.calls import GENE_COST, GeneCalls, call_genes
from guiapp.genes.prokaryote.candidates import find_candidates
from guiapp.genes.prokaryote.coding import count_dicodons, recode_tables
from guiapp.genome.genetic_code import CODONS, DEFAULT_CODE, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Floats, Ints

_TESTED_CODES = DEFAULT_CODE, 4, 15  # 25 has the stop codons of 4.
# A rare code must exceed code 11 by all three. Frameshifted genes and chance ORFs stay below them.
_MIN_GAIN_NATS, _MIN_GAIN_PER_BASE, _MIN_RELATIVE_GAIN = 15.0, 0.003, 0.08
# Among sequences in a rare code, one reverts to code 11 if its score is this high and its gain this low.
_MIN_SCORE_TO_REJECT, _MAX_REJECTED_RELATIVE_GAIN = 300.0, 0.03
_TRYPTOPHAN_PER_GLYCINE, _LOG_RATIO_VARIANCE = 0.17, 0.1  # Across the proteomes of prokaryotes.
_MIN_GLYCINE_LOG_ODDS = 6.0


class CodeDetection(NamedTuple):
    code: int
    sample: Genome
    calls: GeneCalls  # For `sample` under `code`.


def detect_code(
    genome: Genome, tables: Floats, expected_code: int = DEFAULT_CODE, sample_bases: int = SAMPLE_BASES
) -> CodeDetection:
    """Detect one code for all sequences from a sample. Without clear evidence, it is `expected_code`."""
    sample = sample_genome(genome, sample_bases)
    calls, scores = _score_codes(sample, 0, tables)
    code = int(_select_codes(scores.sum(axis=1, keepdims=True), sample.length, expected_code)[0])
    if code == 4 != expected_code:
        code = infer_tga_code(calls[4], calls[4].genes)
    return CodeDetection(code, sample, calls[_TESTED_CODES[_get_code_row(code)]])


def detect_chunk_codes(genome: Genome, block: int, tables: Floats, expected_code: int) -> Ints:
    calls, scores = _score_codes(genome, block, tables)
    chunks = calls[4].candidates.chunks
    codes = _select_codes(scores, chunks.core_end - chunks.core_start, expected_code)
    gene_chunks = _locate_genes(calls[4])
    for chunk in np.flatnonzero((codes == 4) & (expected_code != 4)):
        codes[chunk] = infer_tga_code(calls[4], calls[4].genes[gene_chunks == chunk])
    return codes


def call_under_codes(genome: Genome, block: int, tables: Floats) -> dict[int, GeneCalls]:
    """Return the initial calls of a block under each tested code."""
    chunks, text = read_block(genome, block, get_genetic_code())
    return {
        code.number: call_genes(find_candidates(chunks, text, code), recode_tables(tables, code))
        for code in map(get_genetic_code, _TESTED_CODES)
    }


def _score_codes(genome: Genome, block: int, tables: Floats) -> tuple[dict[int, GeneCalls], Floats]:
    """Return the calls under each tested code, and their total log-odds in shape (codes, chunks)."""
    calls_by_code, scores = call_under_codes(genome, block, tables), []
    for calls in calls_by_code.values():
        log_odds, chunk_count = calls.coding_scores[calls.genes] - GENE_COST, len(calls.candidates.chunks.text_start)
        scores.append(np.bincount(_locate_genes(calls), log_odds, chunk_count))
    return calls_by_code, np.array(scores)


def _locate_genes(calls: GeneCalls) -> Ints:
    """Return the chunk index of each called gene."""
    return calls.candidates.chunks.locate(calls.candidates.start[calls.genes])[0]


def _get_code_row(code: int) -> int:
    return {4: 1, 25: 1, 15: 2}.get(code, 0)


def _select_codes(scores: Floats, base_counts: Ints | int, expected_code: int) -> Ints:
    best_scores, expected_scores = scores.max(axis=0), scores[_get_code_row(expected_code)]
    min_gain = np.maximum(_MIN_GAIN_PER_BASE * base_counts, _MIN_RELATIVE_GAIN * best_scores)
    codes = np.full(len(best_scores), expected_code)
    if _get_code_row(expected_code):
        relative_gain = (expected_scores - scores[0]) / np.maximum(expected_scores, 1)
        is_rejected = (scores[0] > _MIN_SCORE_TO_REJECT) & (relative_gain < _MAX_REJECTED_RELATIVE_GAIN)
        codes[is_rejected] = DEFAULT_CODE
    is_clear = best_scores - np.maximum(expected_scores, scores[0]) > min_gain.clip(_MIN_GAIN_NATS)
    return np.where(is_clear, np.array(_TESTED_CODES)[scores.argmax(axis=0)], codes)


def infer_tga_code(calls: GeneCalls, genes: Ints) -> int:
    """Return 4 (TGA is tryptophan), unless only 25 (glycine) gives a typical ratio of the two amino acids."""
    candidates = calls.candidates
    dicodon_counts = count_dicodons(candidates.kmers, candidates.start[genes], candidates.end[genes])
    codon_counts = dicodon_counts.reshape(64, 64).sum(axis=0).tolist()
    tga, tgg = (codon_counts[CODONS.index(codon)] + 1 for codon in ("TGA", "TGG"))
    ggn = sum(codon_counts[CODONS.index("GGA") :][:4]) + 1

    def compute_log_likelihood(tryptophan_count: int, glycine_count: int) -> float:
        variance = _LOG_RATIO_VARIANCE + 1 / tryptophan_count + 1 / glycine_count
        deviation = np.log(tryptophan_count / glycine_count / _TRYPTOPHAN_PER_GLYCINE)
        return -0.5 * (deviation**2 / variance + np.log(variance))

    log_odds = compute_log_likelihood(tgg, ggn + tga) - compute_log_likelihood(tgg + tga, ggn)
    # The threshold rises when genes are few, or one tryptophan-rich protein could determine the result.
    return 25 if log_odds > _MIN_GLYCINE_LOG_ODDS + 1000 / ggn else 4
