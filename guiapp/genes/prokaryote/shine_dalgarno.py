"""Scores base pairing between a start's upstream bases and the 3' tail of 16S rRNA (Shine and Dalgarno 1974).

The learned motifs have 6 bases. A longer match is rare by chance, so it is strong evidence for a short gene.
"""

import numpy as np

from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER
from guiapp.genome.bases import encode_bases
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import kernel

_SITE = b"TAAGGAGGTGA"
_ENERGIES = 1.0, 1.5, 1.7, 3.0, 3.0, 1.7, 3.0, 3.0, 1.5, 1.8, 0.8  # About kcal/mol; lower at the frayed ends.
_MISMATCH_SCORE = -4.0
_SITE_OFFSETS = np.arange(-18, -11)  # Allowed positions of the site's first base. The middle one is optimal.
_OFFSET_PENALTIES = 0.4 * abs(_SITE_OFFSETS - _SITE_OFFSETS.mean()).astype(np.float32)


def _build_pair_scores() -> Floats:
    """Return shape (site length, 5 bases). G instead of A still forms a wobble pair with the rRNA's U."""
    site = encode_bases(_SITE)
    scores = np.full((len(site), 5), _MISMATCH_SCORE, np.float32)
    scores[site == 0, 2] = 0
    scores[np.arange(len(site)), site] = _ENERGIES
    return scores


def score_shine_dalgarno(kmers: Ints, starts: Ints) -> Floats:
    """Return, for each start, the score of the best ungapped run of base pairs."""
    upstream = kmers[np.arange(_SITE_OFFSETS[0], _SITE_OFFSETS[-1] + len(_SITE))[:, None] + starts]
    bases = (upstream & 3 | upstream // UNKNOWN_KMER * 4).astype(np.uint8)
    run_scores = np.zeros((len(_SITE_OFFSETS), len(starts)), np.float32)
    _find_best_runs(bases, _build_pair_scores(), np.empty(len(starts), np.float32), run_scores)
    return (run_scores - _OFFSET_PENALTIES[:, None]).max(axis=0)


@kernel
def _find_best_runs(bases: Ints, pair_scores: Floats, current: Floats, run_scores: Floats) -> None:
    for offset in range(len(run_scores)):
        best = run_scores[offset]
        for row in range(len(current)):
            current[row] = 0
        for step in range(len(pair_scores)):
            column, scores = bases[offset + step], pair_scores[step]
            for row in range(len(current)):
                current[row] = max(current[row] + scores[column[row]], np.float32(0))
                best[row] = max(best[row], current[row])
