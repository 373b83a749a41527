"""The inputs of the two networks.

A name is "topic: detail", and explanations sum the inputs of each topic. Model files store the names that
their networks read, so an input may be added, but never renamed, removed or redefined.
"""

import numpy as np

from guiapp.genes.common.network import NetworkInputs
from guiapp.genes.prokaryote.candidates import ATG, TTG
from guiapp.genes.prokaryote.coding import compute_relative_scores, score_windows
from guiapp.genes.prokaryote.composition import measure_composition
from guiapp.genes.prokaryote.intrinsic_scores import (
    MAX_CODING_DEFICIT,
    IntrinsicScores,
    estimate_gene_score,
    estimate_start_score,
)
from guiapp.genes.prokaryote.neighbours import MAX_DISTANCE, measure_overlaps
from guiapp.genes.prokaryote.organisation import summarise_contigs, summarise_nearby_genes
from guiapp.genes.prokaryote.shine_dalgarno import score_shine_dalgarno
from guiapp.genes.prokaryote.signals import KMER_GROUPS
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Array, Floats, Ints


def compute_start_inputs(scores: IntrinsicScores) -> NetworkInputs:
    """Return one row per start."""
    candidates, signals, profile = scores.candidates, scores.signals, scores.profile
    kmers, start, length, orf = candidates.kmers, candidates.start, candidates.length, candidates.orf_index
    first_row, next_distance = candidates.offsets[orf], scores.next_start_distance
    rank = np.arange(len(start)) - first_row
    previous_distance = np.where(rank, np.roll(next_distance, 1), MAX_DISTANCE)
    species_deficit, generic_deficit = map(candidates.compute_deficits, (scores.species, scores.generic))
    initial_score = estimate_start_score(scores.species, scores.generic, signals.total)
    initial_deficit = candidates.compute_deficits(initial_score)
    species_tables = scores.tables, scores.table_indices
    start_tables = profile.generic.start_region, candidates.gc_level[orf]
    start_score = compute_relative_scores(candidates, profile.generic.start_region)
    best_row = candidates.select_best(-initial_deficit)[orf]
    return {
        "Codons: own score lost": np.minimum(species_deficit, MAX_CODING_DEFICIT),
        "Codons: own score lost, softened": _compress_range(species_deficit),
        "Codons: general score lost": np.minimum(generic_deficit, MAX_CODING_DEFICIT),
        "Codons: general score lost, softened": _compress_range(generic_deficit),
        "Codons: rough score lost": _compress_range(initial_deficit),
        "Codons: own score per codon": scores.species / length * 3,
        "Codons: ten before": score_windows(kmers, *species_tables, start - 33, 10),
        "Codons: first ten": score_windows(kmers, *species_tables, start, 10),
        "Codons: next twenty": score_windows(kmers, *species_tables, start + 30, 20),
        "Codons: opening score lost": _compress_range(candidates.compute_deficits(start_score)),
        "Codons: opening score over the likeliest": _compress_range(start_score - start_score[best_row]),
        "Codons: opening score before": score_windows(kmers, *start_tables, start - 48, 15),
        "Codons: opening score after": score_windows(kmers, *start_tables, start, 20),
        "Codons: GC": candidates.gc[orf, 0],
        "Length: bases": _compress_range(length),
        "Length: short": _score_shortness(length),
        "Length: share of the longest": np.log(length / length[first_row], dtype=np.float32),
        "Length: bases skipped": _compress_range(start - start[first_row], 15),
        "Length: starts skipped": _compress_range(rank),
        "Length: longest": rank == 0,
        "Length: from the previous start": _compress_range(previous_distance, 3),
        "Length: to the next start": _compress_range(next_distance, 3),
        "Length: open to the edge": candidates.orfs.partial5[orf],
        **{f"Start signal: {name}": row for name, row in zip(KMER_GROUPS, signals.groups, strict=True)},
        **{f"Start signal: {name}": row for name, row in measure_composition(candidates).items()},
        **{f"Genome: trait {index}": float(value) for index, value in enumerate(profile.genome_statistics)},
        **_compute_start_context(scores, slice(None)),
        **_compare_starts(scores, previous_distance),
        **{name: column[orf] for name, column in _describe_contigs(scores).items()},
    }


def compute_gene_inputs(scores: IntrinsicScores, rows: Ints) -> NetworkInputs:
    """Return one row per ORF, read from its start in `rows`."""
    candidates, signals, neighbours = scores.candidates, scores.signals, scores.neighbours
    species, generic, length = scores.species[rows], scores.generic[rows], candidates.length[rows]
    best_species, best_generic = (x[candidates.select_best(x)] for x in (scores.species, scores.generic))
    initial_score = estimate_gene_score(species, generic, signals.total[rows], length)
    same_overlap, opposite_overlap, conflict_score = measure_overlaps(candidates, rows, initial_score)
    rbs_score = score_shine_dalgarno(candidates.kmers, candidates.start[rows])
    end = candidates.axis_start[rows] + length
    gap, convergent_gap = (neighbours.measure_downstream_gap(end), neighbours.measure_convergent_gap(end, length))
    return {
        "Codons: own score": _compress_range(species, 5),
        "Codons: general score": _compress_range(generic, 5),
        "Codons: own score per codon": species / length * 3,
        "Codons: general score per codon": generic / length * 3,
        "Codons: best own score": _compress_range(best_species, 5),
        "Codons: best general score": _compress_range(best_generic, 5),
        "Codons: rough score": _compress_range(initial_score, 2),
        "Length: bases": _compress_range(length),
        "Length: short": _score_shortness(length),
        "Length: open before the start": _compress_range(candidates.start[rows] - candidates.orfs.start, 15),
        "Length: bases skipped": _compress_range(candidates.length[candidates.offsets[:-1]] - length, 15),
        "Length: no stop": candidates.orfs.partial3,
        "Start signal: pairing": rbs_score,
        "Start signal: long pairing": np.maximum(rbs_score - 10, 0),
        "Start signal: start codon": signals.groups[0, rows],
        "Start signal: first codons": signals.groups[-1, rows],
        "Overlaps: share on this strand": same_overlap / length,
        "Overlaps: share on the other strand": opposite_overlap / length,
        "Overlaps: bases on this strand": _compress_range(same_overlap, 20),
        "Overlaps: bases on the other strand": _compress_range(opposite_overlap, 20),
        "Overlaps: rival's score": _compress_range(conflict_score, 2),
        "Overlaps: lead over the rival": _compress_range(initial_score - conflict_score, 2),
        "Overlaps: in the rough choice": np.bincount(candidates.orf_index[scores.initial_genes], minlength=len(rows)),
        "Neighbours: next gene shares bases": (gap == -4) | (gap == -1),
        "Neighbours: next gene is near": _score_proximity(gap),
        "Neighbours: gap to the next gene": _compress_range(np.maximum(gap, 0), 30),
        "Neighbours: overlap with the next gene": _compress_range(np.maximum(-gap, 0), 8),
        "Neighbours: gap to a facing gene": _compress_range(np.maximum(convergent_gap, 0), 30),
        "Neighbours: overlap with a facing gene": _compress_range(np.maximum(-convergent_gap, 0), 8),
        **_compute_start_context(scores, rows),
        **(_describe_contigs(scores) or _describe_nearby_genes(scores)),
    }


def _compare_starts(scores: IntrinsicScores, previous_distance: Ints) -> NetworkInputs:
    """Compare each start with the others of its ORF."""
    candidates, next_distance = scores.candidates, scores.next_start_distance
    is_atg = candidates.start_codon == ATG
    atg_counts = compute_offsets(is_atg)
    is_first_atg = is_atg & (atg_counts[:-1] == atg_counts[candidates.offsets[candidates.orf_index]])
    has_next = np.append(np.diff(candidates.orf_index) == 0, False)[: len(is_atg)]
    return {
        "Start signal: total lost": _compress_range(candidates.compute_deficits(scores.signals.total)),
        "Start signal: first ATG": is_first_atg,
        "Start signal: first of a tandem": next_distance == 3,
        "Start signal: second of a tandem": previous_distance == 3,
        "Start signal: ATG just after": (np.roll(is_atg, -1) & has_next) * _compute_decay(next_distance, 12),
        "Start signal: ATG just before": np.roll(is_atg & has_next, 1) * _compute_decay(previous_distance, 12),
    }


def _describe_contigs(scores: IntrinsicScores) -> dict[str, Floats]:
    """Return one row per ORF for a generic profile, which has no statistics of the genome. Otherwise nothing."""
    summary = summarise_contigs(scores) if scores.profile.is_generic else {}
    return {f"Neighbours: {name} in the contig": column for name, column in summary.items()}


def _describe_nearby_genes(scores: IntrinsicScores) -> dict[str, Floats]:
    return {f"Neighbours: {name} of nearby genes": column for name, column in summarise_nearby_genes(scores).items()}


def _compute_start_context(scores: IntrinsicScores, rows: Ints | slice) -> NetworkInputs:
    candidates, signals = scores.candidates, scores.signals
    start, codon = candidates.axis_start[rows], candidates.start_codon[rows]
    gap = scores.neighbours.measure_upstream_gap(start)
    divergent_gap = scores.neighbours.measure_divergent_gap(start, candidates.length[rows])
    return {
        "Start signal: total": signals.total[rows],
        "Start signal: motif": signals.motif[rows],
        "Start signal: ribosome site": signals.rbs[rows],
        "Start signal: promoter": signals.promoter[rows],
        "Start signal: ATG": codon == ATG,
        "Start signal: TTG": codon == TTG,
        "Start signal: no start codon": candidates.partial5[rows],
        "Neighbours: shares four bases": gap == -4,
        "Neighbours: shares one base": gap == -1,
        "Neighbours: previous gene is near": _score_proximity(gap),
        "Neighbours: gap": _compress_range(np.maximum(gap, 0), 30),
        "Neighbours: overlap": _compress_range(np.maximum(-gap, 0), 8),
        "Neighbours: gap to a diverging gene": _compress_range(np.maximum(divergent_gap, 0), 30),
        "Neighbours: crowded by a diverging gene": _compress_range(np.maximum(40 - divergent_gap, 0), 20),
    }


def _compress_range(values: Array, scale: float = 1.0) -> Floats:
    """Apply a signed logarithm, which is linear for magnitudes below `scale`."""
    values = values.astype(np.float32)
    return np.copysign(np.log(1 + abs(values) * (2 / scale)), values)


def _score_proximity(gap: Ints) -> Floats:
    return _compute_decay(abs(gap - 5), 15)


def _score_shortness(length: Ints) -> Floats:
    return _compute_decay(np.minimum(length, 1200), 60)


def _compute_decay(distance: Ints, scale: float) -> Floats:
    return np.exp(distance.astype(np.float32) / -scale)
