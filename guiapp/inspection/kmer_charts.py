"""Charts of entropy and divergence by k-mer length."""

from collections.abc import Iterator, Sequence

import numpy as np

from guiapp.analysis.chart import Axis, Chart, Series
from guiapp.information.kmer_entropy import KmerDivergence, KmerEntropy
from guiapp.information.parameters import MAX_KMER_LENGTH
from guiapp.inspection.target_statistics import TargetStatistics

_ESTIMATOR_TITLES = {
    "corrected": "Bias-corrected", "nsb": "NSB", "plug-in": "Plug-in", "bayes": "Bayes",
    "grassberger": "Grassberger",
}  # fmt: skip
_K_TICKS = tuple(map(str, range(MAX_KMER_LENGTH + 1)))
_K_AXIS = Axis("K-mer length (bp)", limits=(0.5, MAX_KMER_LENGTH + 0.5), ticks=_K_TICKS)

type _Rows = Sequence[KmerEntropy | KmerDivergence]


def plot_entropies(
    statistics: TargetStatistics, family: str, order: float, estimator: str, prior: float
) -> tuple[Chart, ...]:
    rows = statistics.entropies(estimator, family, order, prior)
    name = "Shannon" if family == "shannon" else f"{family.title()}, order {order:g}"
    block = tuple(_iter_series(rows, [(row.block, row.block_sd) for row in rows]))
    conditional = tuple(_iter_series(rows, [(row.conditional, row.conditional_sd) for row in rows]))
    error_note = "This estimator has no error bar." if np.isnan(rows[0].block_sd) else "Bars are 1 sd."
    return (
        Chart(f"Block entropy ({name})", _K_AXIS, Axis("Bits per k-mer"), block, _describe_bias(rows)),
        Chart("Conditional entropy", _K_AXIS, Axis("Bits per base"), conditional, error_note),
    )


def plot_kullback(statistics: TargetStatistics, estimator: str, prior: float) -> tuple[Chart, ...]:
    rows = statistics.kullback(estimator, prior)
    if not rows:
        return (Chart(note="The genome is too short to serve as a reference."),)
    note = _describe_bias(rows)
    if len(rows) < MAX_KMER_LENGTH and estimator != "plug-in":
        note += " The genome is too short to be a reference for longer k-mers."
    layers = tuple(_iter_series(rows, [(row.bits, row.sd) for row in rows]))
    title = "Kullback divergence from both strands of the genome"
    return (Chart(title, _K_AXIS, Axis("Bits per k-mer"), layers, note.strip()),)


def _iter_series(rows: _Rows, estimates: list[tuple[float, float]]) -> Iterator[Series]:
    """Yield one series per estimator in `rows`. Estimates without coincidences get hollow markers."""
    k, (bits, sd) = np.array([row.length for row in rows]), np.array(estimates).T
    keys = [(row.estimator, row.coincidences > 0) for row in rows]
    for estimator, has_coincidences in dict.fromkeys(keys):
        mask = np.array([key == (estimator, has_coincidences) for key in keys])
        name = _ESTIMATOR_TITLES[estimator] + ("" if has_coincidences else ", no coincidences")
        colour = list(_ESTIMATOR_TITLES).index(estimator)
        yield Series(name, k[mask], bits[mask], colour, "points" if has_coincidences else "hollow", sd[mask])


def _describe_bias(rows: _Rows) -> str:
    if k := next((row.length for row in rows if not row.coincidences), None):
        return f"No k-mer of {k} or more bases occurs twice, so those values rest on assumptions alone."
    if k := next((row.length for row in rows if row.estimator != "nsb" and row.words < 4**row.length), None):
        return f"From length {k} there are too few k-mers for this estimator, and it is biased. Try NSB."
    if k := next((row.length for row in rows if row.is_biased), None):
        return f"At length {k} the counts may have a heavy tail, as in repeats, so the bars include a possible bias."
    return ""
