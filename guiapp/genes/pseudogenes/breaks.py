"""The candidate breaks of a block, scored and in sequence coordinates."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from guiapp.evidence.known_proteins import KnownProteins
from guiapp.genes.common.network import Network, stack_inputs
from guiapp.genes.pseudogenes.block import CalledBlock
from guiapp.genes.pseudogenes.extension import FragmentPairs, find_fragment_pairs
from guiapp.genes.pseudogenes.inputs import compute_inputs
from guiapp.genes.pseudogenes.slippage import REPEAT_LOG_ODDS, SlipperySite, find_slippery_sites
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats
lazy from guiapp.genes.pseudogenes.homology import JoinedHit, align_pairs, find_hit_limits, search_called_genes

WEIGHTS_FILE = "pseudogene_weights.npz"
_MIN_SCORE = 0.0  # A lower one gives a confidence below 0.1, even at the highest rate of breaks.
_MIN_LOG_ODDS = -2.2  # A confidence of 0.1.


class Evidence(NamedTuple):
    score: float  # The log-odds of a break, minus the log of the genome's breaks per gene.
    inputs: Floats  # Of the network, whose output is part of `score`.
    hit: JoinedHit | None


@dataclass(frozen=True, eq=False)
class Break:
    """Two fragments that may be one gene. Positions are multiplied by `strand`, so they increase from 5' to 3'."""

    seqid: str
    strand: int
    code: int
    start: int
    site: int  # Past the last codon of the first fragment.
    first_end: int  # Past the stop codon of the first fragment's ORF.
    end: int
    shift: int  # -1 or 1 for a frameshift, and 0 for an in-frame stop codon at `site`.
    stop_codon: str  # Empty for a frameshift.
    phase: int
    partial5: bool
    partial3: bool
    evidence: Evidence
    slippery_site: SlipperySite | None

    def move(self, offset: int) -> Break:
        slippery_site = self.slippery_site and self.slippery_site._replace(
            position=self.slippery_site.position + offset
        )
        positions = {name: getattr(self, name) + offset for name in ("start", "site", "first_end", "end")}
        return replace(self, **positions, slippery_site=slippery_site)

    def get_span(self, sequence: Sequence) -> Piece:
        return build_pieces([(self.start, self.end)], self.strand, sequence)[0]

    def get_bases(self, sequence: Sequence, start: int, end: int) -> str:
        """Return the bases between two positions, on the strand of the break."""
        pieces = build_pieces([(start, end)], self.strand, sequence)
        return Feature(self.seqid, "", pieces).get_bases(sequence).decode().upper()


def build_pieces(intervals: Iterable[tuple[int, int]], strand: int, sequence: Sequence) -> tuple[Piece, ...]:
    """Convert intervals of `Break` positions to pieces, of which the lowest begins inside `sequence`."""
    ranges = [sorted((strand * start, strand * end)) for start, end in intervals]
    offset = min(ranges)[0] // sequence.length * sequence.length
    return tuple(Piece(start - offset, end - offset, strand) for start, end in ranges)


@cache
def load_network() -> Network:
    return Network.from_resource(WEIGHTS_FILE)


def find_breaks(block: CalledBlock, known: KnownProteins | None) -> list[Break]:
    """Return the plausible breaks whose second fragment ends in a core of `block`."""
    chunks, network = block.candidates.chunks, load_network()
    gene_hits = search_called_genes(block, known) if known else None
    pairs = find_fragment_pairs(block, None if gene_hits is None else find_hit_limits(block, gene_hits))
    # On a short circular sequence, a pair of ORFs can be longer than the sequence.
    max_lengths = block.index.lengths[block.genes.sequence_index[pairs.anchor]]
    pairs = pairs.take(chunks.is_in_core(pairs.end) & (pairs.end - pairs.start <= max_lengths))
    if not len(pairs.start):
        return []
    inputs = compute_inputs(block, pairs)
    scores, table = network(inputs), stack_inputs(inputs, network.input_names.tolist())
    hits: dict[int, JoinedHit] = {}
    if known and gene_hits is not None:
        hits = align_pairs(block, pairs, scores, gene_hits, known)
        scores[list(hits)] += [hit.log_odds for hit in hits.values()]
    slippery_sites, is_plausible = find_slippery_sites(block, pairs), scores > _MIN_SCORE
    for row, site in slippery_sites.items():
        score = scores[row] + (hits[row].penalty if row in hits else 0)
        is_plausible[row] |= score + site.log_odds + REPEAT_LOG_ODDS > _MIN_LOG_ODDS
    rows = np.flatnonzero(is_plausible).tolist()
    evidence = (Evidence(float(scores[row]), table[:, row].copy(), hits.get(row)) for row in rows)
    return [
        _build_break(block, pairs.take(np.array([row])), item, slippery_sites.get(row))
        for row, item in zip(rows, evidence, strict=True)
    ]


def _build_break(
    block: CalledBlock, pair: FragmentPairs, evidence: Evidence, slippery_site: SlipperySite | None
) -> Break:
    """`pair` has one row."""
    genes, (start, site, first_end, end, shift, anchor) = block.genes, (int(column[0]) for column in pair)
    first, second = block.find_genes(np.array([first_end, end])).tolist()
    partial5 = bool(first >= 0 and genes.partial5[first] and block.start[first] == start)
    partial3, phase = bool(second >= 0 and genes.partial3[second]), int(genes.phase[first]) * partial5
    if partial3:  # The gene then includes the bases of an incomplete last codon.
        end = int(block.start[second] - genes.phase[second] + genes.high[second] - genes.low[second])
    seqid, strand = block.index.names[genes.sequence_index[anchor]], int(genes.strand[anchor])
    stop_codon = "" if shift else block.get_codon(site)
    candidate = Break(
        seqid, strand, block.code.number, start - phase, site, first_end, end, shift, stop_codon, phase, partial5,
        partial3, evidence, slippery_site,
    )  # fmt: skip
    coordinate = int(block.candidates.chunks.locate(pair.start)[1][0])
    return candidate.move((coordinate if strand > 0 else -coordinate - 1) - start)
