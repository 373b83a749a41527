"""Explains why a codon is part of a called gene or not."""

import numpy as np

from guiapp.analysis.gene_analysis import Explanation
from guiapp.genes.eukaryote import mea_decoding
from guiapp.genes.eukaryote.conversion import to_features
from guiapp.genes.eukaryote.decoding import Decoder
from guiapp.genes.eukaryote.gene_variants import GeneScorer
from guiapp.genes.eukaryote.lattice import get_frames
from guiapp.genes.eukaryote.tiles import MARGIN
from guiapp.genome.feature import Feature
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array, BoolArray


def explain_codon(decoder: Decoder, codon: Locus) -> Explanation | None:
    """Returns None if no likely exon contains the codon."""
    row = decoder.contigs.indices[codon.seqid]
    sign = int(decoder.contigs.signs[row])
    position, strand = int(decoder.contigs.origins[row]) + sign * codon.start - 3 * (sign < 0), sign * codon.strand

    def contains_codon(exons: Array) -> BoolArray:
        is_in_frame = get_frames(exons) == position % 3 + 3 * (strand < 0)
        return is_in_frame & (exons["start"] <= position + 1) & (exons["end"] > position + 1)

    def to_feature(exons: Array) -> Feature:
        return to_features(exons, decoder.contigs, decoder.tiles.model.code)[0]

    chain = decoder.decode_range(position, position + 3)
    calls = decoder.select_calls(chain)
    if not contains_codon(chain).any():
        # A large bonus forces the best structure through the codon.
        exons, introns, gap_starts = decoder.get_likely_arcs(position - MARGIN, position + MARGIN)
        exons, introns = exons[exons["strand"] == strand], introns[introns["strand"] == strand]
        bonus = 1000.0 * contains_codon(exons)
        chain = mea_decoding.decode_gene_structures(exons, gap_starts, decoder.options, introns, bonus)
        if not contains_codon(chain).any():
            return None
    exon = chain[contains_codon(chain)][0]
    gene, is_called = chain[chain["gene"] == exon["gene"]], bool(contains_codon(calls).any())
    overlapping = calls[:0] if is_called else _find_conflicting_gene(calls, gene, exon)
    conflict = to_feature(overlapping) if len(overlapping) else None
    scorer, feature = GeneScorer(decoder, gene), to_feature(gene)
    parts = scorer.compute_score_parts(scorer.starts[None], scorer.ends[None])
    return Explanation(
        gene=feature,
        called=is_called,
        verdict=_describe_reason(decoder, gene, exon, is_called, has_conflict=conflict is not None),
        score_parts={name: float(values[0]) for name, values in parts.items() if values[0]},
        rival=conflict,
        alternatives=scorer.list_alternatives(feature),
    )


def _find_conflicting_gene(calls: Array, gene: Array, exon: Array) -> Array:
    """Return the exons of the first called gene that excludes `exon`, which is a part of `gene`."""
    is_same_strand, is_overlapping = (
        calls["strand"] == exon["strand"],
        (calls["start"] < exon["end"]) & (calls["end"] > exon["start"]),
    )
    # A gene in an intron has no conflict with its host, and one of the other strand conflicts only by its exons.
    is_in_span = (calls["start"] < gene["end"][-1]) & (calls["end"] > gene["start"][0])
    obstacles = calls[is_overlapping | is_same_strand & np.isin(calls["gene"], calls["gene"][is_in_span])]
    indices = mea_decoding.select_overlapping_genes(obstacles, int(exon["start"]), int(exon["end"]))["gene"]
    return calls[np.isin(calls["gene"], indices[:1])]


def _describe_reason(decoder: Decoder, gene: Array, exon: Array, is_called: bool, has_conflict: bool) -> str:
    options, confidence = decoder.options, mea_decoding.compute_confidences(gene)[-1]
    posterior, coding = f"{exon['posterior']:.0%}", f"{exon['coding_posterior']:.0%}"
    if is_called:
        return f"Called with {confidence:.0%} confidence; this exon's boundaries are {posterior} likely."
    if has_conflict:
        return f"Not called: a likelier gene lies here, and this frame is {coding} likely to code."
    if decoder.mask.count_within(gene["start"], gene["end"]).any():
        return "Not called: it overlaps a feature that genes are kept out of."
    if (length := int(mea_decoding.compute_coding_lengths(gene)[-1])) < options.min_gene_length:
        return f"Not called: its {length} coding bases are fewer than {options.min_gene_length}."
    if confidence < (threshold := mea_decoding.adjust_threshold(options.confidence, options)):
        return f"Not called: its confidence of {confidence:.0%} is below {threshold:.0%}."
    return f"Not called at this sensitivity: the exon is coding with probability {coding}."
