"""The inputs of the network that tells one broken gene from two genes, or from a gene and a chance ORF."""

import numpy as np

from guiapp.genes.prokaryote.shine_dalgarno import score_shine_dalgarno
from guiapp.genes.pseudogenes.block import NO_START, CalledBlock
from guiapp.genes.pseudogenes.extension import FragmentPairs, sum_codon_scores
from guiapp.runtime.arrays import Array, Floats, Ints

_MAX_DISTANCE = 600
_MAX_LOG_ODDS = 8.0
_WINDOW_LENGTH = 60
_PRIOR_GENE_COUNT = 300


def compute_inputs(block: CalledBlock, pairs: FragmentPairs) -> dict[str, Array]:
    """Each name is a type of evidence, a colon and a detail. Explanations add up the inputs of each type."""
    first, second = block.find_genes(pairs.first_end), block.find_genes(pairs.end)
    groups = {
        "Coding signal": _measure_coding(block, pairs, first, second),
        "Start signals": _measure_starts(block, pairs, second),
        "Stop codons": _measure_stops(block, pairs),
        "Fragments": _measure_fragments(block, pairs, first, second),
        "Neighbouring genes": _measure_neighbours(block, pairs, first, second),
    }
    return {f"{group}: {name}": column for group, inputs in groups.items() for name, column in inputs.items()}


def _compress_range(values: Array, scale: float) -> Floats:
    """Linear below `scale` and logarithmic above it."""
    return np.arcsinh(values / scale, dtype=np.float32)


def _measure_coding(block: CalledBlock, pairs: FragmentPairs, first: Ints, second: Ints) -> dict[str, Array]:
    """The tail is the first ORF after the break. The head is the second ORF from the break to its called start."""
    start, site, resume, stop = pairs.start + 3, pairs.site, pairs.site + pairs.shift, pairs.end - 3
    resume = resume + 3 * (pairs.shift == 0)
    called_start = np.where(second >= 0, block.start[second] + 3, stop)
    intervals = {
        "first": (start, site),
        "second": (resume, stop),
        "tail": (site, pairs.first_end - 3),
        "head": (resume, called_start),
        "before second start": (np.maximum(called_start - _WINDOW_LENGTH, resume), called_start),
        "before first stop": (np.maximum(pairs.first_end - 3 - _WINDOW_LENGTH, start), pairs.first_end - 3),
        "skipped": (called_start, resume),
        "before site": (np.maximum(site - _WINDOW_LENGTH, start), site),
        "after site": (resume, np.minimum(resume + _WINDOW_LENGTH, stop)),
    }
    inputs: dict[str, Array] = {}
    for name, tables in (("species", block.species_tables), ("generic", block.generic_tables)):
        scoring = block.kmers, tables, block.table_index[pairs.anchor]
        sums = {key: sum_codon_scores(*scoring, *interval) for key, interval in intervals.items()}
        first_gain = np.where(first >= 0, -sums["tail"], sums["first"])
        sums["gain"] = first_gain + sums["head"] - sums["skipped"]
        inputs |= {f"{name} {key}": _compress_range(values, 5) for key, values in sums.items()}
        inputs[f"{name} first per base"] = sums["first"] / (site - start + 30)
        inputs[f"{name} second per base"] = sums["second"] / (stop - resume + 30)
    return inputs | {"GC": block.gc[pairs.anchor], "generic profile": np.full(len(site), block.profile.is_generic)}


def _measure_starts(block: CalledBlock, pairs: FragmentPairs, second: Ints) -> dict[str, Array]:
    """A true start scores like those of the other genes, but the start of a second fragment is a chance codon."""
    scores = block.start_scores[block.start]
    typical = float(np.median(scores[scores > NO_START])) if (scores > NO_START).any() else 0.0
    inputs: dict[str, Array] = {"typical": np.full(len(second), typical)}
    for name, starts, exists in (("first", pairs.start, True), ("second", block.start[second], second >= 0)):
        has_start = exists & (block.start_scores[starts] > NO_START)
        inputs[name] = np.where(has_start, block.start_scores[starts] - typical, 0)
        tables = block.profile.generic.start_region, block.table_index[pairs.anchor]
        first_codon_scores = sum_codon_scores(block.kmers, *tables, starts + 3, starts + 3 + _WINDOW_LENGTH)
        inputs[f"{name} codons"] = has_start * first_codon_scores
        inputs[f"{name} RBS"] = has_start * score_shine_dalgarno(block.kmers, starts)
    inputs["second probability"] = (second >= 0) * block.genes.start_probability[second]
    return inputs


def _measure_stops(block: CalledBlock, pairs: FragmentPairs) -> dict[str, Array]:
    """Compare both stop codons and their adjacent bases with those of the called genes and those of chance ORFs."""
    inputs: dict[str, Array] = {"first": np.zeros(len(pairs.end)), "second": np.zeros(len(pairs.end))}
    for offset, kmer_count in ((0, 256), (-4, 64)):  # The stop codon with the next base, and the last sense codon.
        counts = (
            np.bincount(block.kmers[ends + offset] % kmer_count, minlength=kmer_count) / len(ends)
            for ends in (block.end, block.candidates.orfs.end)
        )
        gene_fractions, chance_fractions = counts
        weight = len(block.end) / (len(block.end) + _PRIOR_GENE_COUNT)
        log_odds = np.log(1 - weight + weight * gene_fractions / (chance_fractions + 1e-6))
        for name, ends in (("first", pairs.first_end), ("second", pairs.end)):
            inputs[name] += log_odds[block.kmers[ends + offset] % kmer_count]
    return inputs


def _measure_fragments(block: CalledBlock, pairs: FragmentPairs, first: Ints, second: Ints) -> dict[str, Array]:
    log_odds, are_called = np.minimum(block.genes.log_odds, _MAX_LOG_ODDS), (first >= 0) & (second >= 0)
    gap = block.start[second] - pairs.first_end
    return {
        "in-frame stop": pairs.shift == 0,
        "first called": first >= 0,
        "second called": second >= 0,
        "first log-odds": (first >= 0) * log_odds[first],
        "second log-odds": (second >= 0) * log_odds[second],
        "first length": np.log(pairs.site - pairs.start),
        "second length": np.log(pairs.end - pairs.site),
        "tail length": _compress_range(pairs.first_end - pairs.site, 30),
        "head length": (second >= 0) * _compress_range(block.start[second] - pairs.site, 30),
        "gap": are_called * _compress_range(gap, 20),
        "coupled": are_called & _is_coupled(gap),
    }


def _is_coupled(gap: Ints) -> Array:
    """Flag a start codon that overlaps the previous stop codon, as in ATGA and TAATG."""
    return (gap == -4) | (gap == -1)


def _measure_neighbours(block: CalledBlock, pairs: FragmentPairs, first: Ints, second: Ints) -> dict[str, Array]:
    """A true extension fills a gap between genes, and a false one often runs into the next gene."""
    text_length, inputs = len(block.kmers), dict[str, Array]()
    called_start = np.where(first >= 0, pairs.start, block.start[second])
    called_end = np.where(second >= 0, pairs.end, pairs.first_end)
    strands = {"same": (block.start, block.end), "opposite": (text_length - block.end, text_length - block.start)}
    for name, (starts, ends) in strands.items():
        # The neighbours are the nearest genes that end before the called part begins, and the reverse.
        ends, starts = np.sort(np.append(ends, -text_length)), np.sort(np.append(starts, 2 * text_length))
        previous_end = ends[np.searchsorted(ends, called_start + 59) - 1]
        next_start = starts[np.searchsorted(starts, called_end - 59)]
        gaps = {
            "upstream": pairs.start - previous_end,
            "downstream": next_start - pairs.end,
            "called upstream": called_start - previous_end,
            "called downstream": next_start - called_end,
        }
        for key, gap in gaps.items():
            inputs[f"{name} {key}"] = _compress_range(np.minimum(gap, _MAX_DISTANCE), 20)
            if name == "same":
                inputs[f"{key} coupled"] = _is_coupled(gap)
    return inputs
