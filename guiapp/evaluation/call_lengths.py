"""The lengths of a track's right and wrong calls."""

import numpy as np

from guiapp.analysis.chart import Axis, Chart, Series
from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.evaluation.windows import CODING_COLOUR, NONCODING_COLOUR
from guiapp.runtime.arrays import BoolArray, Ints

_BIN_COUNT = 24


def plot_call_lengths(result: AccuracyResult) -> Chart:
    """A gene is right if its stop codon is, and any other call if most of its scored bases are coding."""
    if result.has_genes:
        match, names = result.genes, ("Wrong stop", "Right stop")
        lengths, is_right = match.predicted.features.size[match.is_scored], match.has_correct_stop[match.is_scored]
    else:
        (lengths, is_right), names = _classify_intervals(result), ("Mostly noncoding", "Mostly coding")
    if not len(lengths):
        return Chart(note="The track calls nothing here.")
    edges = np.geomspace(max(int(lengths.min()), 1) / 1.2, max(int(lengths.max()), 1) * 1.2, _BIN_COUNT + 1)
    layers = tuple(
        Series(name, np.sqrt(edges[:-1] * edges[1:]), np.histogram(lengths[rows], edges)[0], colour, "area")
        for name, rows, colour in zip(names, (~is_right, is_right), (NONCODING_COLOUR, CODING_COLOUR), strict=True)
    )
    return Chart(x=Axis("Length of call (bp)", log=True), y=Axis("Calls"), layers=layers)


def _classify_intervals(result: AccuracyResult) -> tuple[Ints, BoolArray]:
    start, end = result.sample.index.map_pieces(result.predictions)
    blocks = result.sample.blocks
    coding, noncoding = (bases.count_within(start, end) for bases in (blocks.coding, blocks.noncoding))
    is_scored = coding + noncoding > 0
    return (end - start)[is_scored], (coding > noncoding)[is_scored]
