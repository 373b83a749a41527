"""Explains why one ORF is called or not, and lists its alternative starts."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from guiapp.analysis.gene_analysis import Alternative, Explanation
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.common.network import NetworkInputs
from guiapp.genes.prokaryote.homology import copy_start_probabilities
from guiapp.genes.prokaryote.intrinsic_scores import IntrinsicScores
from guiapp.genes.prokaryote.model import Networks
from guiapp.genes.prokaryote.neighbours import MAX_DISTANCE
from guiapp.genes.prokaryote.selection import CandidateGenes, CandidateScores, GeneSelector, build_genes, to_features
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import CODONS


def explain_orf(
    scores: CandidateScores,
    orf_end: int,
    shortlist: CandidateGenes,
    selector: GeneSelector,
    code: int,
    get_score_parts: Callable[[int], dict[str, float]],
    describe_start: Callable[[int], dict[str, str]],
) -> Explanation:
    """Explain the ORF that ends at `orf_end`. `selector` selects the block's genes from `shortlist`.

    `get_score_parts` takes an ORF index of `scores.candidates`, and `describe_start` takes a start's row.
    """

    def to_feature(gene: CandidateGenes) -> Feature:
        return to_features([gene], [code], selector.index.names[gene.sequence_index[0]])[0]

    candidates = scores.candidates
    orf = int(np.flatnonzero(candidates.orfs.end == orf_end)[0])
    rows = np.arange(*candidates.offsets[orf : orf + 2])
    variants, selected = build_genes(scores, rows, selector.index), selector.select(shortlist)
    called, shortlisted = (genes.take(genes.orf_end == orf_end) for genes in (selected, shortlist))
    pool = called or shortlisted or variants
    gene = pool.take(pool.start_probability.argmax(axis=0, keepdims=True))
    variants = replace(variants, log_odds=np.repeat(gene.log_odds, len(rows)))
    parts = get_score_parts(orf)
    if selector.options.known_proteins and shortlisted:
        variants = copy_start_probabilities(shortlisted, variants)
        parts["Similar proteins"] = round(float(gene.log_odds[0] - scores.log_odds[orf]), 3)
    conflict = None if called else _find_conflicting_gene(gene, selected, selector.options)

    alternatives = []
    for index, row in enumerate(rows.tolist()):
        variant, probability = to_feature(variants.take(np.array([index]))), variants.start_probability[index]
        position = variant.start if variant.strand > 0 else variant.end
        codon = "none" if candidates.partial5[row] else (*CODONS, "uncertain")[candidates.start_codon[row]]
        details = {"Probability": f"{probability:.1%}", "Codon": codon, **describe_start(row)}
        alternatives.append(Alternative(variant, "start", position, float(scores.start_scores[row]), details))
    return Explanation(
        gene=to_feature(gene),
        called=bool(called),
        verdict=_describe_reason(gene, selector, bool(called), bool(shortlisted), bool(conflict)),
        score_parts={"Baseline for any ORF": float(gene.log_odds[0]) - sum(parts.values()), **parts},
        rival=to_feature(conflict) if conflict else None,
        alternatives=tuple(alternatives),
    )


def _find_conflicting_gene(
    gene: CandidateGenes, called: CandidateGenes, options: PredictionOptions
) -> CandidateGenes | None:
    """Return the called gene that overlaps `gene` most, if by more than `max_overlap` or by half of `gene`."""
    overlaps = np.minimum(called.high, gene.high) - np.maximum(called.low, gene.low)
    is_conflict = overlaps > min(options.max_overlap, int(gene.high[0] - gene.low[0]) // 2 - 1)
    return called.take(overlaps.argmax(axis=0, keepdims=True)) if is_conflict.any() else None


def _describe_reason(
    gene: CandidateGenes, selector: GeneSelector, is_called: bool, is_shortlisted: bool, has_conflict: bool
) -> str:
    confidence, options = f"{gene.confidence[0]:.1%}", selector.options
    if is_called:
        return f"Called, with a confidence of {confidence}."
    if selector.is_masked(gene)[0]:
        return "Not called: it touches a region that genes are kept out of."
    if selector.is_too_short(gene)[0]:
        return f"Not called: it is shorter than the minimum of {options.min_gene_length:,} bases."
    if gene.confidence[0] < options.confidence:
        overlap = ", and a called gene overlaps it" if has_conflict else ""
        return f"Not called: its confidence of {confidence} is below {100 * options.confidence:g}%{overlap}."
    if is_shortlisted:
        return "Not called: the genes that it overlaps are more likely."
    return "Not called: its codons and start signal are too weak for it to be considered."


def compute_score_parts(networks: Networks, inputs: NetworkInputs, orf_index: int) -> dict[str, float]:
    """Return each input topic's contribution to the log-odds of one ORF."""
    parts: dict[str, float] = defaultdict(float)
    for name, part in networks.gene.compute_contributions(inputs, orf_index).items():
        parts[name.partition(":")[0]] += part
    return parts


def describe_start_signal(scores: IntrinsicScores, row: int) -> dict[str, str]:
    candidates, motifs = scores.candidates, scores.profile.signals.motifs
    start = int(candidates.start[row])
    site = None if candidates.partial5[row] else motifs.find_best_site(candidates.kmers, start)
    gap = int(scores.neighbours.measure_upstream_gap(candidates.axis_start[row : row + 1])[0])
    distance = f"overlap of {-gap} bp" if gap < 0 else f"gap of {gap} bp"
    return {
        "Signal": f"{site.name} {site.bases}" if site else "none",
        "Spacer": f"{site.spacer_length} bp" if site else "",
        "Previous gene": "" if gap == MAX_DISTANCE else distance,
    }
