"""The parameters of the spliced gene model. Scores are log-odds in nats against intergenic DNA."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from guiapp.genes.common.context_trees import POSITIONS
from guiapp.genes.common.markov import build_score_table
from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genes.eukaryote import lengths
from guiapp.genes.eukaryote.lengths import GRID, HEAD_LENGTH, TAIL_RATES, score_lengths
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, SITE_TYPES, BranchModel, SiteModel
from guiapp.genes.eukaryote.strand import KMER_COUNT
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.runtime.arrays import Array, Floats, Ints

TANDEM, CONVERGENT, DIVERGENT, INTRON = range(4)  # The types of noncoding region between exons.
MASKED_PENALTY = 0.05  # For each coding base that is soft-masked or unknown.
MAX_EXON_LENGTH = 30_000  # Longer exons get the score of this length.
_MAX_TABULATED_INTRON = 200_000
_GC_BIN_EDGES = Dimension("GC bin edges", allowed=range(15))
_MARKOV_SHAPE = _GC_BIN_EDGES._replace(offset=1), KMER_COUNT - 1  # (GC bin, k-mer).
_STORED_SITES = [Stored(f"{s.name}_", sizes={POSITIONS.name: s.before + s.after}) for s in SITE_TYPES]


@dataclass(frozen=True, eq=False)
class Model(ArrayRecord):
    code: Annotated[int, Stored("code")]
    gc_bin_edges: Annotated[Floats, Stored("zone_edges", (_GC_BIN_EDGES,))]  # G+C fractions.
    # The log probability of a k-mer's last base in noncoding DNA.
    background: Annotated[Floats, Stored("background", _MARKOV_SHAPE)]
    coding: Annotated[Floats, Stored("coding", (3, *_MARKOV_SHAPE))]  # By codon position.
    flanks: Annotated[Floats, Stored("flanks", (2, *_MARKOV_SHAPE))]  # For introns and for 5' leaders.
    exon_lengths: Annotated[Floats, Stored("exon_lengths", (4, len(GRID)))]  # By exon type.
    # The log probability of (exon type, phase in, phase out), given the preceding state.
    transitions: Annotated[Floats, Stored("transitions", (4, 3, 3))]
    noncoding_lengths: Annotated[Floats, Stored("space_lengths", (4, len(GRID)))]  # By region type.
    noncoding_density: Annotated[Floats, Stored("space_density", (4,))]  # Regions of each type per base.
    branch: Annotated[BranchModel, Stored("branch_")]
    sites: Annotated[tuple[SiteModel, ...], *_STORED_SITES]  # In the order of SITE_TYPES.

    @cached_property
    def coding_table(self) -> Floats:
        table = build_score_table(self.coding)
        table[..., -1] = -MASKED_PENALTY
        return table.reshape(3, -1)

    @cached_property
    def flank_tables(self) -> Floats:
        return build_score_table(self.flanks).reshape(2, 1, -1)

    @cached_property
    def exon_length_table(self) -> Floats:
        scores = np.array([score_lengths(row, np.arange(MAX_EXON_LENGTH + 1)) for row in self.exon_lengths])
        return np.log(3) + scores  # The phases fix the length modulo 3, which leaves a third of the lengths.

    @cached_property
    def noncoding_heads(self) -> Floats:
        """Shape (region type, length below HEAD_LENGTH). Intergenic scores include the next gene's strand."""
        heads = np.array([score_lengths(row, np.arange(HEAD_LENGTH)) for row in self.noncoding_lengths])
        heads[:, : lengths.MIN_NONCODING_LENGTH] = -np.inf
        return heads + self._strand_scores

    @cached_property
    def noncoding_tails(self) -> Floats:
        """Shape (region type, tail). A length d has the probability sum(exp(tails - d * TAIL_RATES))."""
        weights = np.array([lengths.fit_tail_weights(row) for row in self.noncoding_lengths])
        return np.log(weights * TAIL_RATES) + HEAD_LENGTH * TAIL_RATES + self._strand_scores

    @cached_property
    def intron_length_table(self) -> Floats:
        long_lengths = np.arange(HEAD_LENGTH, _MAX_TABULATED_INTRON)
        odds = sum(
            np.exp(weight - long_lengths * rate)
            for weight, rate in zip(self.noncoding_tails[INTRON], TAIL_RATES, strict=True)
        )
        return np.append(self.noncoding_heads[INTRON], np.log(odds))

    def score_intron_lengths(self, intron_lengths: Ints) -> Floats:
        return self.intron_length_table.take(intron_lengths, mode="clip")

    @property
    def gene_opening_score(self) -> float:
        """The log probability that a gene of a given strand starts at an intergenic position."""
        return float(np.log(self.noncoding_density[:INTRON].sum() / 2))

    @cached_property
    def one_strand_lengths(self) -> tuple[Floats, Floats]:
        """The noncoding heads and tails if the other strand's genes are ignored, so that any distance is as likely."""
        heads, tails = self.noncoding_heads.copy(), self.noncoding_tails.copy()
        heads[:INTRON, lengths.MIN_NONCODING_LENGTH :] = tails[:INTRON, -1] = self.gene_opening_score
        tails[:INTRON, :-1] = -np.inf
        return heads, tails

    @property
    def _strand_scores(self) -> Floats:
        p_tandem = self.noncoding_density[TANDEM] / self.noncoding_density[:INTRON].sum()
        return np.log([[p_tandem], [1 - p_tandem], [1 - p_tandem], [1]])

    def with_markov_scores(self, coding: Floats, flanks: Floats) -> Self:
        model = replace(self, coding=coding, flanks=flanks)
        # These tables are slow to derive and do not depend on the Markov scores.
        for name in ("exon_length_table", "noncoding_heads", "noncoding_tails"):
            vars(model)[name] = getattr(self, name)
        return model

    def with_code(self, code: GeneticCode) -> Self:
        """Return the model for another genetic code. A stop codon that becomes a sense codon scores 0."""
        coding = self.coding.copy()
        coding[2, :, np.resize(get_genetic_code(self.code).stops & ~code.stops, KMER_COUNT - 1)] = 0
        return replace(self, code=code.number, coding=coding)

    def validate(self) -> None:
        get_genetic_code(self.code)


def get_exon_types(exons: Array) -> Ints:
    """Return 0 for single, 1 for initial, 2 for terminal and 3 for internal exons."""
    return 2 * (exons["site5"] == ACCEPTOR) + (exons["site3"] == DONOR)
