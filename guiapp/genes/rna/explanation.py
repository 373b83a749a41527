"""Explains a call, or an annotated feature, by the candidate that overlaps it."""

import re
from collections.abc import Iterable
from itertools import pairwise, product

from guiapp.analysis.feature_explanation import FeatureExplanation, SecondaryStructure
from guiapp.genes.rna.candidate import RnaCandidate
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import measure_span_overlap
from guiapp.genome.sequence import Sequence

_HALF_TITLES = "5' half", "3' half"
_LONG_UNPAIRED_VARIABLE_ARM = re.compile(r"\)(\.{10,})\(+\.+\)+\.*$")  # It precedes the T arm, which is the last.
_BASE_PAIRS, _MIN_HAIRPIN_PAIRS = ("AU", "UA", "GC", "CG", "GU", "UG"), 3


def explain_rna(
    feature: Feature, candidates: Iterable[RnaCandidate], sequence: Sequence, min_confidence: float
) -> FeatureExplanation:
    """Explain `feature` by the candidate of its kind that shares most bases with it, even if that is not called."""
    similar = (c for c in candidates if c.feature.kind == feature.kind and c.feature.strand in (0, feature.strand))
    overlapping = [c for c in similar if measure_span_overlap(c.feature, feature, sequence.circular_length) > 0]
    heading = "CRISPR array" if feature.kind == "repeat_region" else feature.get("product") or feature.kind
    if not overlapping:
        return FeatureExplanation(heading, "Not called: the RNA finder has no candidate here.")
    candidate = max(overlapping, key=lambda c: measure_span_overlap(c.feature, feature, sequence.circular_length))
    verdict = _describe_call(candidate.feature, feature, min_confidence)
    structure = _build_structure(candidate, sequence) if candidate.structure else None
    return FeatureExplanation(heading, verdict, candidate.score_parts, _list_details(candidate, heading), structure)


def _describe_call(call: Feature, feature: Feature, min_confidence: float) -> str:
    confidence = call.score or 0
    if confidence < min_confidence:
        return f"Not called: its confidence of {confidence:.1%} is below {100 * min_confidence:g}%."
    difference = "" if call.pieces == feature.pieces else f" with other boundaries ({call.size:,} bp)"
    return f"Called{difference}, with a confidence of {confidence:.1%}."


def _list_details(candidate: RnaCandidate, heading: str) -> dict[str, str]:
    call = candidate.feature
    details = {"Predicted product": call.get("product") * (call.get("product") != heading)}
    details["Repeat"] = call.get("rpt_unit_seq").upper()
    if candidate.anticodon:
        details["Anticodon"] = candidate.anticodon.bases.replace("T", "U")
    if call.kind == "tmRNA":
        for title, half in zip(_HALF_TITLES, candidate.motifs, strict=True):
            details[title] = f"{half.end - half.start} bp of the tRNA-like domain"
    if call.kind == "rRNA":
        details["Insertions"] = ", ".join(f"{_measure_gap(*pair):,} bp" for pair in pairwise(candidate.motifs))
    partial_ends = [name for name, is_partial in (("5'", call.partial5), ("3'", call.partial3)) if is_partial]
    details |= {"Partial at": " and ".join(partial_ends), "Note": call.get("note")}
    return {title: text for title, text in details.items() if text}


def _measure_gap(first: Piece, second: Piece) -> int:
    return max(second.start - first.end, first.start - second.end)


def _build_structure(candidate: RnaCandidate, sequence: Sequence) -> SecondaryStructure:
    call, anticodon = candidate.feature, candidate.anticodon
    intron_lengths, offset = {}, 0
    for exon, following in pairwise(call.pieces):
        offset += exon.end - exon.start
        intron_lengths[offset] = _measure_gap(exon, following)
    bases = call.get_bases(sequence).decode().upper().replace("T", "U")
    highlighted = range(anticodon.offset, anticodon.offset + 3) if anticodon else range(0)
    return SecondaryStructure(bases, _fold_variable_arm(bases, candidate.structure), highlighted, intron_lengths)


def _fold_variable_arm(bases: str, structure: str) -> str:
    """Add the longest perfect hairpin to a long variable arm that the model scored as an unpaired loop."""
    if not (match := _LONG_UNPAIRED_VARIABLE_ARM.search(structure)):
        return structure
    start, end = match.span(1)
    for pair_count in range((end - start) // 2, _MIN_HAIRPIN_PAIRS - 1, -1):
        for first, last in product(range(start, start + 4), range(end - 2, end - 6, -1)):
            loop_length = last + 1 - first - 2 * pair_count
            if loop_length >= 3 and all(bases[first + i] + bases[last - i] in _BASE_PAIRS for i in range(pair_count)):
                hairpin = "(" * pair_count + "." * loop_length + ")" * pair_count
                return structure[:first] + hairpin + structure[last + 1 :]
    return structure
