"""A mixture of upstream 6-base motifs, each with a position distribution, fitted by expectation maximisation.

As in GeneMarkS-2 (Lomsadze et al. 2018), a gene has a Shine-Dalgarno site (RBS), or it is leaderless and has a
promoter just upstream, or it has neither.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.markov import build_score_table
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER, Candidates
from guiapp.genome.bases import BASES, encode_bases
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import inline, kernel

UPSTREAM_POSITIONS = np.arange(-40, 0)
_BASE_PRIOR, _SITE_PRIOR = 30.0, 10.0  # Pseudocounts of the consensus model, in genes.


class _Motif(NamedTuple):
    name: str
    consensus: str
    ends: range  # Allowed positions of its last base; 0 is the start codon's first base.
    modal_end: int


_MOTIFS = (
    _Motif("Shine-Dalgarno", "AAGGAG", range(-16, -4), -9),
    _Motif("Shine-Dalgarno", "GGAGGT", range(-14, -2), -7),
    _Motif("Pribnow box", "TATAAT", range(-10, -4), -7),
    _Motif("TATA box", "TTTATA", range(-29, -19), -24),
)
# A site is one motif at one position.
_SITE_MOTIFS = np.repeat(np.arange(len(_MOTIFS)), [len(motif.ends) for motif in _MOTIFS])
_IS_RBS = np.array([motif.name == "Shine-Dalgarno" for motif in _MOTIFS])[_SITE_MOTIFS]
_SITE_POSITIONS = np.concatenate([motif.ends for motif in _MOTIFS])
_SITE_COLUMNS = _SITE_MOTIFS * (UNKNOWN_KMER + 1)  # Where each site's motif begins in a flattened table of k-mers.
_SITE_COUNT, _RBS_SITE_COUNT = len(_SITE_MOTIFS), int(_IS_RBS.sum())  # The RBS sites come first.


class MotifMatch(NamedTuple):
    name: str
    bases: str
    spacer_length: int
    is_rbs: bool


@dataclass(frozen=True, eq=False)
class MotifModel(ArrayRecord):
    base_probabilities: Annotated[Floats, Stored("bases", (len(_MOTIFS), 6, 4))]
    site_fractions: Annotated[Floats, Stored("sites", (len(_SITE_MOTIFS),))]  # Of genes.
    background: Annotated[Floats, Stored("background", (4,))]  # Base frequencies upstream of starts.

    @classmethod
    @cache
    def from_consensus(cls) -> MotifModel:
        bases = np.array([np.eye(4)[encode_bases(motif.consensus.encode())] * 0.6 + 0.1 for motif in _MOTIFS])
        curves = [np.exp(-0.5 * ((np.array(motif.ends) - motif.modal_end) / 2.5) ** 2) for motif in _MOTIFS]
        return cls(bases, np.concatenate([0.2 * curve / curve.sum() for curve in curves]), np.full(4, 0.25))

    @property
    def no_motif_fraction(self) -> float:
        return max(1 - float(self.site_fractions.sum()), 0.02)

    @property
    def rbs_fraction(self) -> float:
        return float(self.site_fractions[_IS_RBS].sum())

    def compute_odds(self, candidates: Candidates) -> Floats:
        """Return shape (2, starts): the odds of an RBS and of a promoter against the background."""
        odds, table = np.empty((2, len(candidates.start)), np.float32), self._kmer_odds.ravel()
        _sum_site_odds(candidates.kmers, candidates.start, table, self.site_fractions.astype(np.float32), odds)
        return odds

    def find_best_site(self, kmers: Ints, start: int) -> MotifMatch | None:
        """Return None unless the motifs are more likely than the background."""
        return describe_site(int(self.find_best_sites(kmers, np.array([start]))[0]))

    def find_best_sites(self, kmers: Ints, starts: Ints) -> Ints:
        """Return `site * UNKNOWN_KMER + kmer` for each start, or -1 if the background is more likely."""
        site_kmers = kmers[starts[:, None] + _SITE_POSITIONS]
        odds = self._kmer_odds[_SITE_MOTIFS, site_kmers] * self.site_fractions * (site_kmers != UNKNOWN_KMER)
        sites = odds.argmax(axis=1)
        return np.where(odds.sum(axis=1) > 1, sites * UNKNOWN_KMER + site_kmers[np.arange(len(starts)), sites], -1)

    def fit(self, upstream_kmers: Ints, weights: Floats, step_count: int) -> MotifModel:
        """Run EM from this model, on the k-mers at UPSTREAM_POSITIONS of starts whose probabilities are `weights`."""
        kmer_counts = np.bincount(upstream_kmers[:, 3::6].ravel(), minlength=UNKNOWN_KMER + 1)
        background = _count_bases(kmer_counts[None]).sum(axis=(0, 1)) + 1
        model = MotifModel(self.base_probabilities, self.site_fractions, background / background.sum())
        prior, kmers, weights = MotifModel.from_consensus(), upstream_kmers.ravel(), weights.astype(np.float64)
        for _ in range(step_count):
            counts, site_counts = np.zeros(model._kmer_odds.size), _SITE_PRIOR * prior.site_fractions
            parameters = model._kmer_odds.ravel(), model.site_fractions, model.no_motif_fraction
            _add_posteriors(kmers, weights, *parameters, counts, site_counts)
            bases = _count_bases(counts.reshape(len(_MOTIFS), -1)) + _BASE_PRIOR * prior.base_probabilities
            sites = site_counts / (weights.sum() + _SITE_PRIOR)
            model = MotifModel(bases / bases.sum(axis=2, keepdims=True), sites, model.background)
        return model

    @cached_property
    def _kmer_odds(self) -> Floats:
        """Shape (motifs, k-mers), against the background; 1 for the unknown k-mer."""
        odds = np.ones((len(_MOTIFS), 1))
        for position in reversed(range(6)):
            base_odds = self.base_probabilities[:, position] / self.background
            odds = (base_odds[:, :, None] * odds[:, None]).reshape(len(odds), -1)
        return build_score_table(odds - 1) + 1


def describe_site(encoded_site: int) -> MotifMatch | None:
    """Decode one result of `MotifModel.find_best_sites`."""
    if encoded_site < 0:
        return None
    site, kmer = divmod(encoded_site, UNKNOWN_KMER)
    bases = "".join(BASES[kmer >> shift & 3] for shift in range(10, -1, -2))
    return MotifMatch(_MOTIFS[_SITE_MOTIFS[site]].name, bases, -1 - int(_SITE_POSITIONS[site]), bool(_IS_RBS[site]))


def _count_bases(kmer_counts: Floats | Ints) -> Floats:
    """Marginalise rows of k-mer counts to shape (rows, 6 positions, 4 bases)."""
    counts, suffix_counts = np.empty((len(kmer_counts), 6, 4)), kmer_counts[:, :UNKNOWN_KMER]
    for position in range(6):
        by_base = suffix_counts.reshape(len(suffix_counts), 4, -1)
        counts[:, position], suffix_counts = by_base.sum(axis=2), by_base.sum(axis=1)
    return counts


@inline
def _get_site_cell(kmers: Ints, start: int, site: int) -> np.uint64:
    """Return the index in a flattened table of k-mers. The site arrays are constants, so loops over them unroll."""
    return np.uint64(_SITE_COLUMNS[site] + kmers[np.uint64(start + _SITE_POSITIONS[site])])


@kernel
def _sum_site_odds(kmers: Ints, starts: Ints, kmer_odds: Floats, fractions: Floats, odds: Floats) -> None:
    for row in range(len(starts)):
        rbs = promoter = np.float32(0)
        for site in range(_RBS_SITE_COUNT):
            rbs += fractions[site] * kmer_odds[_get_site_cell(kmers, starts[row], site)]
        for site in range(_RBS_SITE_COUNT, _SITE_COUNT):
            promoter += fractions[site] * kmer_odds[_get_site_cell(kmers, starts[row], site)]
        odds[0, row], odds[1, row] = rbs, promoter


@kernel
def _add_posteriors(
    kmers: Ints, weights: Floats, kmer_odds: Floats, fractions: Floats, no_motif_fraction: float, kmer_counts: Floats,
    site_counts: Floats,
) -> None:  # fmt: skip
    """The expectation step. `kmers` has the k-mers at UPSTREAM_POSITIONS of one start after another."""
    for row in range(len(weights)):
        start, total = (row + 1) * len(UPSTREAM_POSITIONS), no_motif_fraction
        for site in range(_SITE_COUNT):
            total += fractions[site] * kmer_odds[_get_site_cell(kmers, start, site)]
        scale = weights[row] / total
        for site in range(_SITE_COUNT):
            cell = _get_site_cell(kmers, start, site)
            posterior = fractions[site] * kmer_odds[cell] * scale
            kmer_counts[cell] += posterior
            site_counts[site] += posterior
