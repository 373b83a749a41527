"""Chooses the cause of each break, and decides whether its evidence suffices to change the annotation."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from guiapp.genes.common.network import sigmoid
from guiapp.genes.pseudogenes.breaks import Break
from guiapp.genes.pseudogenes.recoding import RECODED_RESIDUES, SECIS_WINDOW_LENGTH, has_secis_hairpin
from guiapp.genes.pseudogenes.slippage import MIN_REPEAT_COUNT, REPEAT_LOG_ODDS
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Floats

# Rates are in breaks per gene, for the mix of frameshifts and stop codons that the network was fitted to.
_STOP_FRACTION = 0.2
_PRIOR_RATE, _PRIOR_GENE_COUNT = 0.01, 200  # The rate of a typical genome, and the weight of that figure.
_MAX_PRIOR_RATE = 0.06  # With a higher prior, over 1% of intact genes would be joined to their neighbours.
_BACKGROUND_RATE = 0.01  # Intact neighbours that resemble one broken gene give finished genomes up to this rate.
_EM_ROUNDS = 20
_SELENOCYSTEINE_RATE = 0.02  # In a genome with tRNA-Sec.
_SECIS_LOG_ODDS, _NO_SECIS_LOG_ODDS = 2.2, -1.0
_KNOWN_RESIDUE_LOG_ODDS = 3.0  # Replaces the prior if a known protein has U or O at the stop codon.

type Cause = Literal["mutation", "slippage", "recoding"]


class Link(NamedTuple):
    """A break with its most probable cause."""

    candidate: Break
    log_odds: float
    cause: Cause
    is_confirmed: bool = False  # Whether it is more probably right than wrong. If not, it is only a suggestion.
    amino_acid: str = ""  # Of a recoded stop codon, as in `/transl_except`.

    @property
    def site(self) -> int:
        """Past the last codon of the first fragment."""
        slippery_site = self.candidate.slippery_site
        return slippery_site.position if slippery_site and self.cause == "slippage" else self.candidate.site

    @property
    def confidence(self) -> float:
        """Rounded to the displayed precision, so that a threshold agrees with the displayed values."""
        return round(0.5 + 0.5 * math.tanh(self.log_odds / 2), 3)


def classify_breaks(
    genome: Genome, candidates: list[Break], gene_count: int, suppressors: Mapping[str, str]
) -> Iterator[Link]:
    """`suppressors` maps each stop codon that a tRNA of `genome` reads to its amino acid."""
    # Indel errors make no in-frame stop codons, so those have a rate of their own.
    scores = np.array([candidate.evidence.score for candidate in candidates])
    is_stop = np.array([not candidate.shift for candidate in candidates], bool)
    stop_rate = estimate_break_rate(scores[is_stop], _STOP_FRACTION * gene_count)
    frameshift_rate = estimate_break_rate(scores[~is_stop], (1 - _STOP_FRACTION) * gene_count)
    copy_counts = Counter(candidate.slippery_site.context for candidate in candidates if candidate.slippery_site)
    for candidate in candidates:
        site_log_odds, rate = -math.inf, frameshift_rate if candidate.shift else stop_rate
        if site := candidate.slippery_site:
            site_log_odds = site.log_odds + REPEAT_LOG_ODDS * (copy_counts[site.context] >= MIN_REPEAT_COUNT)
        if site_log_odds > math.log(rate):
            score, _, hit = candidate.evidence
            yield Link(candidate, score + (hit.penalty if hit else 0) + site_log_odds, "slippage")
        else:
            yield _link_recoding(genome, candidate, rate, suppressors) or _link_mutation(candidate, rate)


def estimate_break_rate(scores: Floats, gene_count: float) -> float:
    """Estimate the breaks per gene by expectation maximisation, so that weak evidence suffices in a poor assembly."""
    rate = _PRIOR_RATE
    for _ in range(_EM_ROUNDS):
        expected_count = float(sigmoid(scores + math.log(rate)).sum())
        rate = (expected_count + _PRIOR_RATE * _PRIOR_GENE_COUNT) / (gene_count + _PRIOR_GENE_COUNT)
    return rate


def _link_mutation(candidate: Break, rate: float) -> Link:
    score, hit = candidate.evidence.score, candidate.evidence.hit
    log_odds = score + math.log(min(rate, _MAX_PRIOR_RATE))
    if hit and hit.is_conclusive:
        return Link(candidate, log_odds, "mutation", log_odds > 0)
    return Link(candidate, log_odds, "mutation", _is_most_probable(score, rate - _BACKGROUND_RATE, _BACKGROUND_RATE))


def _link_recoding(genome: Genome, candidate: Break, rate: float, suppressors: Mapping[str, str]) -> Link | None:
    """Return None unless a tRNA or a known protein shows that the stop codon of `candidate` can be translated."""
    score, hit = candidate.evidence.score, candidate.evidence.hit
    if hit and hit.has_recoded_residue:
        amino_acid = RECODED_RESIDUES[candidate.stop_codon][1]
        return Link(candidate, score + _KNOWN_RESIDUE_LOG_ODDS, "recoding", True, amino_acid)
    if not (amino_acid := suppressors.get(candidate.stop_codon, "")):
        return None
    prior, is_confirmed = min(rate, _MAX_PRIOR_RATE), False
    if amino_acid == "Sec":
        end = min(candidate.site + SECIS_WINDOW_LENGTH, candidate.end)
        has_hairpin = has_secis_hairpin(candidate.get_bases(genome[candidate.seqid], candidate.site, end))
        recoded_rate = _SELENOCYSTEINE_RATE * math.exp(_SECIS_LOG_ODDS if has_hairpin else _NO_SECIS_LOG_ODDS)
        # The homologues of a selenoprotein have cysteine or selenocysteine there. Any other residue implies a mutation.
        is_contradicted = bool(hit and hit.is_decisive and hit.residue != "C")
        is_confirmed = has_hairpin and not is_contradicted and _is_most_probable(score, recoded_rate, rate)
        prior = max(prior, recoded_rate)
    return Link(candidate, score + math.log(prior), "recoding", is_confirmed, amino_acid)


def _is_most_probable(score: float, rate: float, competing_rate: float) -> bool:
    """Whether a cause with `rate` outweighs both chance and one with `competing_rate` that gives the same `score`."""
    return min(rate - competing_rate, _MAX_PRIOR_RATE) > math.exp(-score)
