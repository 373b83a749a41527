"""Degrades real evidence, so that the evidence network also suits shallow, patchy and noisy data."""

from dataclasses import replace

import numpy as np

from guiapp.genes.eukaryote.evidence_inputs import GraphEvidence
from guiapp.genome.hints import CDS_PART, INTRON, RNA, concatenate_hints, create_hints, merge_hints

_BLOCK_LENGTH = 6000  # About one gene, which is expressed or has a known relative, or not.
_MAX_FALSE_INTRON_LENGTH = 300_000


def thin_evidence(
    evidence: GraphEvidence, read_fraction: float, block_fraction: float, random: np.random.Generator
) -> GraphEvidence:
    """Keep each source's evidence in `block_fraction` of the blocks, and there `read_fraction` of its reads."""
    hints, is_kept = evidence.hints.copy(), random.random((2, evidence.length // _BLOCK_LENGTH + 1)) < block_fraction
    blocks = np.clip((hints["start"] - evidence.origin) // _BLOCK_LENGTH, 0, is_kept.shape[1] - 1)
    hints["count"] = (
        random.binomial(np.ceil(hints["count"]).astype(int), read_fraction) * is_kept[hints["source"], blocks]
    )
    depth = evidence.depth
    if depth is not None:
        depth = np.round(depth * read_fraction) * np.repeat(is_kept[RNA], _BLOCK_LENGTH)[: len(depth)]
    return replace(evidence, hints=hints[hints["count"] > 0], depth=depth)


def simplify_protein_hints(evidence: GraphEvidence) -> GraphEvidence:
    """Remove what only some aligners report: the aligned parts of exons, and the marks of high confidence."""
    hints = evidence.hints[evidence.hints["kind"] != CDS_PART]
    hints["is_high_confidence"] = False
    return replace(evidence, hints=hints)


def add_false_introns(evidence: GraphEvidence, rate: float, random: np.random.Generator) -> GraphEvidence:
    """Add about `rate` false RNA introns per real one: of any length, and some that are arcs of the graph."""
    hints, arcs = evidence.hints, evidence.graph.introns
    real = hints[(hints["kind"] == INTRON) & (hints["source"] == RNA)]
    count = int(rate * len(real))
    if not count or not len(arcs):
        return evidence
    lengths = np.exp(random.uniform(np.log(40), np.log(_MAX_FALSE_INTRON_LENGTH), count)).astype(int)
    anchors = random.choice(real["start"], count) + random.integers(-1000, 1000, count)
    starts, arcs = anchors - lengths * random.integers(2, size=count), random.choice(arcs, count // 30)
    false = create_hints(np.append(starts, arcs["start"]), np.append(starts + lengths, arcs["end"]))
    false["count"] = random.zipf(2.2, len(false)).clip(max=1000)
    return replace(evidence, hints=merge_hints(concatenate_hints([hints, false])))
