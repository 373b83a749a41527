"""Distinguishes eukaryote DNA from that of prokaryotes and phages, by ORF spacing and composition.

Coding density alone does not separate yeast from Ehrlichia. Operons, RBS scores and amino acid usage do.
"""

from functools import cache

import numpy as np

from guiapp.genes.common.network import Network
from guiapp.genes.prokaryote.calls import GENE_COST, GeneCalls
from guiapp.genes.prokaryote.candidates import ATG
from guiapp.genes.prokaryote.codes import CodeDetection
from guiapp.genes.prokaryote.coding import count_dicodons
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genome.bases import encode_bases
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
lazy from guiapp.genes.eukaryote.pretrained import measure_intron_density

WEIGHTS_FILE = "organism_classifier.npz"
# Above 0, because the eukaryote finder would split a bacterium's genes with false introns.
EUKARYOTE_THRESHOLD = 1.0
MIN_UNCERTAIN_SCORE = -3.0
# Whole genomes of eukaryotes score above 4, and those of the least dense bacteria up to 1.
_GENOME_LENGTH, _GENOME_OFFSET = 400_000, 1.5
_MAX_NUCLEAR_CODING_DENSITY = 0.88  # Denser DNA with eukaryote-like proteins is a virus's.
_MIN_INTRON_SEARCH_LENGTH, _MAX_CHANCE_INTRONS_PER_BASE = 20_000, 1 / 12_000
_SPLICED_SCORE = 4.0
_EXTRA_START_COUNT = 3  # Past the start with the best coding score.
_CONFIDENT_CODING_SCORE = 15.0
_GAP_RANGES = {"overlap": (-1000, 0), "0-15": (0, 16), "16-39": (16, 40), "40-149": (40, 150)}


def score_eukaryote(genome: Genome, detection: CodeDetection) -> float:
    """Return the approximate log-odds that `genome` is nuclear DNA. If the network is uncertain, introns decide."""
    statistics = measure_statistics(detection)
    score = float(load_network()({name: np.array([value]) for name, value in statistics.items()})[0])
    if statistics["coding density"] > _MAX_NUCLEAR_CODING_DENSITY:
        return min(score, 0.0)
    adjusted_score = score - _GENOME_OFFSET * (genome.length >= _GENOME_LENGTH)
    is_uncertain = score > MIN_UNCERTAIN_SCORE and adjusted_score <= EUKARYOTE_THRESHOLD
    if is_uncertain and genome.length >= _MIN_INTRON_SEARCH_LENGTH:
        has_introns = measure_intron_density(genome, detection.code) > _MAX_CHANCE_INTRONS_PER_BASE
        return _SPLICED_SCORE if has_introns else adjusted_score
    return adjusted_score


def measure_statistics(detection: CodeDetection) -> dict[str, float]:
    """Return the classifier's inputs, from the initial gene calls on a sample.

    Pseudocounts shrink each statistic towards a neutral value when genes are few.
    """
    code, sample, calls = detection
    bases = b"".join(sequence.get_bases() for sequence in sample.sequences.values()).upper()
    a_count, c_count, g_count, t_count = np.bincount(encode_bases(bases), minlength=4)[:4].tolist()
    gc_count, base_count = g_count + c_count, max(a_count + c_count + g_count + t_count, 1)
    at_run_count = bases.count(b"A" * 8) + bases.count(b"T" * 8)
    expected_at_run_count = 2 * base_count * ((1 - gc_count / base_count) / 2) ** 8
    statistics = {
        "sample size": np.log(max(base_count, 1000) / 20_000),
        "GC": gc_count / base_count,
        "A and T runs": np.log((at_run_count + 2) / (expected_at_run_count + 2)),
    }
    statistics |= _measure_genes(calls, base_count) | _measure_amino_acids(calls, code)
    return {name: float(value) for name, value in statistics.items()}


def _measure_genes(calls: GeneCalls, base_count: int) -> dict[str, float]:
    candidates = calls.candidates
    last_rows = np.full(len(candidates.orfs), -1)
    last_rows[candidates.orf_index[calls.genes]] = calls.genes + _EXTRA_START_COUNT
    genes, rows = candidates.truncate(last_rows)
    signals = load_pretrained_weights().profile.signals.score(genes)
    best = genes.select_best(0.2 * calls.coding_scores[rows] + signals.total)
    starts, ends = genes.chunks.to_forward(genes.start[best], genes.end[best])
    order = np.argsort(starts)
    best, starts, ends = best[order], starts[order], ends[order]
    lengths, coding_scores, complete = (ends - starts, calls.coding_scores[rows[best]], best[~genes.partial5[best]])
    atg_count = np.count_nonzero(genes.start_codon[complete] == ATG)
    statistics = {
        "coding density": lengths.sum() / base_count,
        "coding surplus": np.log(0.001 + (coding_scores - GENE_COST).clip(0).sum() / base_count),
        "gene density": np.log(1000 * (len(best) + 1) / base_count),
        "gene length": np.log(lengths / 600).sum() / (len(best) + 2),
        "coding score": 10 * (coding_scores.sum() + 5) / (lengths.sum() + 200),
        "RBS score": signals.rbs[complete].sum() / (len(complete) + 2),
        "start score": signals.total[complete].sum() / (len(complete) + 2),
        "ATG starts": (atg_count + 1.5) / (len(complete) + 2),
    }

    is_pair = np.diff(genes.chunks.locate(starts)[0]) == 0
    is_forward, is_confident = (genes.start[best] < genes.chunks.strand_length, coding_scores > _CONFIDENT_CODING_SCORE)
    gaps, is_tandem = (starts[1:] - ends[:-1])[is_pair], (is_forward[1:] == is_forward[:-1])[is_pair]
    is_confident_pair = (is_confident[1:] & is_confident[:-1])[is_pair]
    is_coupled, is_close = np.isin(gaps, (-1, -4)), (gaps > -20) & (gaps < 30)  # -1 and -4: TAATG and ATGA.
    pair_classes = {
        "tandem": is_tandem,
        "coupled": is_tandem & is_coupled,
        "close": is_tandem & is_close,
        "close and confident": is_tandem & is_close & is_confident_pair,
        "close and opposed": ~is_tandem & (gaps < 100),
        "far": gaps > 400,
    }
    for name, (low, high) in _GAP_RANGES.items():
        pair_classes[f"gap {name}"] = is_tandem & ~is_coupled & (gaps >= low) & (gaps < high)
    for name, is_member in pair_classes.items():
        fraction = (np.count_nonzero(is_member) + 0.5) / (len(gaps) + 4)
        statistics |= {f"{name} pairs": fraction, f"{name} pairs, log": np.log(fraction)}
    return statistics


def _measure_amino_acids(calls: GeneCalls, code: int) -> dict[str, float]:
    candidates, genes = calls.candidates, calls.genes
    dicodon_counts = count_dicodons(candidates.kmers, candidates.start[genes], candidates.end[genes])
    counts, residues = (dicodon_counts.reshape(64, 64).sum(axis=0), np.array(list(get_genetic_code(code).amino_acids)))
    return {
        f"amino acid {residue}": np.log((counts[residues == residue].sum() + 10) / (counts.sum() + 200))
        for residue in "ACDEFGHIKLMNPQRSTVWY"
    }


@cache
def load_network() -> Network:
    return Network.from_resource(WEIGHTS_FILE)
