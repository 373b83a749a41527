"""Summarises a genome's broken genes, and says whether their number points to sequencing errors."""

from collections import Counter

from guiapp.formats.io.text import format_quantity
from guiapp.genes.pseudogenes.finder import JoinedGene, get_cause

# Finished genomes have frameshifts in under 1% of their genes, unless they are decaying.
_MAX_TYPICAL_FRAMESHIFT_FRACTION = 0.02
_MIN_FRAMESHIFT_COUNT = 10
# Decay also makes in-frame stop codons, which indel errors do not.
_MIN_DECAY_STOP_FRACTION = 0.1
_NOUNS = {
    ("mutation", True): "pseudogene",
    ("mutation", False): "possible pseudogene",
    ("slippage", False): "possible programmed frameshift",
    ("recoding", True): "recoded gene",
    ("recoding", False): "possible recoded gene",
}


def describe_counts(genes: list[JoinedGene]) -> str:
    counts = Counter(_NOUNS[get_cause(gene), gene[0].is_confirmed] for gene in genes)
    nouns = (noun for noun in _NOUNS.values() if counts[noun] or noun == "pseudogene")
    *others, last = (format_quantity(counts[noun], noun) for noun in nouns)
    return f"{', '.join(others)} and {last}." if others else f"{last}."


def assess_assembly(genes: list[JoinedGene], gene_count: int) -> str:
    """Return a warning if an unusual fraction of the `gene_count` called genes is frameshifted, and otherwise ""."""
    shifts = [{link.candidate.shift for link in gene} for gene in genes if get_cause(gene) == "mutation"]
    frameshift_count, stop_count = sum(any(values) for values in shifts), sum(0 in values for values in shifts)
    if frameshift_count < max(_MAX_TYPICAL_FRAMESHIFT_FRACTION * gene_count, _MIN_FRAMESHIFT_COUNT):
        return ""
    finding = f"{frameshift_count / gene_count:.0%} of the genes are frameshifted, against under 1% in most genomes"
    if stop_count < _MIN_DECAY_STOP_FRACTION * len(shifts):
        return f"{finding}. The assembly probably needs polishing."
    return f"{finding}. Many have internal stops, which suggests a decaying genome; otherwise it needs polishing."
