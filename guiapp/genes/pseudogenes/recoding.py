"""Evidence that an in-frame stop codon is read as an amino acid: a tRNA for it, or a SECIS-like hairpin after it."""

from collections.abc import Iterable
from functools import cache
from itertools import product

from guiapp.genes.rna.candidate import RnaCandidate
from guiapp.genome.bases import reverse_complement

RECODED_RESIDUES = {"TGA": ("U", "Sec"), "TAG": ("O", "Pyl")}  # The symbol and the name, by stop codon.
SECIS_WINDOW_LENGTH = 66
_STOP_CODONS = "TAA", "TAG", "TGA"
_PAIR_SCORES = {"GC": 3, "CG": 3, "AT": 2, "TA": 2, "GT": 1, "TG": 1}
_LOOP_STARTS, _LOOP_LENGTHS = range(16, 26), range(3, 9)  # Offsets count from the first base of the TGA.
_MIN_STEM_LENGTH = 3
_BULGE_PENALTY, _MAX_BULGE_LENGTH = 4, 3  # Each unpaired base costs 1 more.
_MIN_SECIS_SCORE = 16  # About 70% of annotated selenocysteines reach it, and under 10% of other TGA codons.


def find_suppressors(candidates: Iterable[RnaCandidate]) -> dict[str, str]:
    """Map each stop codon that a probable tRNA reads to its amino acid, such as "Sec", or to "OTHER"."""
    pairs = (
        (reverse_complement(trna.anticodon.bases.encode()).decode(), trna.feature.get("product").removeprefix("tRNA-"))
        for trna in candidates
        if trna.anticodon and trna.log_odds > 0
    )
    return merge_suppressors(pair for pair in pairs if pair[0] in _STOP_CODONS)


def merge_suppressors(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of several amino acids for one codon, keep "Sec" if it is among them."""
    return dict(sorted(pairs, key=lambda pair: (pair[1] == "Sec", pair)))


def has_secis_hairpin(bases: str) -> bool:
    """Whether `bases`, which begin with TGA, fold like a bacterial SECIS element.

    That is a hairpin with a G in one of the first two positions of its loop (Zhang and Gladyshev 2005).
    """

    def score_pair(left: int, right: int) -> int:
        return _PAIR_SCORES.get(bases[left] + bases[right], 0) if left >= 0 and right < len(bases) else 0

    @cache
    def score_stem(left: int, right: int) -> int:
        """Return the best score of a stem whose innermost pair is at `left` and `right`."""
        if not (pair_score := score_pair(left, right)):
            return 0
        extensions = (
            score_stem(left - 1 - left_gap, right + 1 + right_gap) - (gap and gap + _BULGE_PENALTY)
            for left_gap, right_gap in product(range(_MAX_BULGE_LENGTH + 1), repeat=2)
            for gap in [left_gap + right_gap]
        )
        return pair_score + max(extensions)

    return any(
        score_stem(start - 1, start + length) >= _MIN_SECIS_SCORE
        for start, length in product(_LOOP_STARTS, _LOOP_LENGTHS)
        if "G" in bases[start : start + 2]
        and all(score_pair(start - 1 - index, start + length + index) for index in range(_MIN_STEM_LENGTH))
    )
