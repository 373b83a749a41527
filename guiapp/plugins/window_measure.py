"""A measure defined by a function of count tables, from which its track, options, null and export derive."""

from collections.abc import Callable, Iterable

import numpy as np

from guiapp.analysis.measure import STEP, WINDOW, Measure, NullDistribution
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.coding.composition import estimate_genome_gc
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.coding.counts import compute_count_tables
lazy from guiapp.coding.null import SimulatedNull

_BLOCK_BASES = 400_000  # Counting uses 8 bytes per base, and a block should fit in the CPU cache.


class WindowMeasure(Measure):
    """A measure whose `function(counts, **parameters)` returns a value for each window.

    `counts` has shape (windows, 4 bases, 3 frames). Set `coding` to False if high values do not mean coding DNA.
    """

    def __init__(
        self,
        name: str,
        title: str,
        help: str,
        function: Callable[..., Floats],
        parameters: Iterable[Parameter] = (),
        *,
        unit: str = "",
        coding: bool = True,
        axis_power: float = 1.0,
    ) -> None:
        self.name, self.title, self.help = name, title, help
        self.unit, self.coding, self.axis_power = unit, coding, axis_power
        self._function_parameters = tuple(parameters)
        self.parameters = (WINDOW, STEP, *self._function_parameters)
        self._function = function

    def of_counts(self, counts: Ints, settings: Settings) -> Floats:
        keywords = {parameter.name: settings[parameter.name] for parameter in self._function_parameters}
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(self._function(counts, **keywords), float)

    def values(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        window = settings["window"]
        block_size = max(_BLOCK_BASES, 8 * window)
        if len(codes) < 2 * block_size or not len(starts):
            return self._compute_block(codes, starts, settings)
        parts = []
        for block in np.split(starts, np.flatnonzero(np.diff(starts // block_size)) + 1):
            checkpoint()
            origin = block[0] - block[0] % 3
            parts.append(self._compute_block(codes[origin : block[-1] + window], block - origin, settings))
        return np.concatenate(parts, axis=-1)

    def _compute_block(self, codes: Codes, starts: Ints, settings: Settings) -> Floats:
        counts = compute_count_tables(codes, starts, settings["window"])
        values = self.of_counts(counts, settings)
        if values.shape[-1:] != starts.shape:
            raise ValueError(f"{self.name} returned values of shape {values.shape} for {len(starts)} windows")
        if codes.max(initial=0) == AMBIGUOUS:
            is_mostly_ambiguous = 2 * counts.sum(axis=(1, 2), dtype=np.int32) < settings["window"]
            values = np.where(is_mostly_ambiguous, np.nan, values)
        return values

    def null(self, genome: Genome, settings: Settings) -> NullDistribution:
        def compute_values(counts: Ints) -> Floats:
            return np.atleast_2d(self.of_counts(counts, settings))[0]

        window = settings["window"]
        key = ("null", self.name, window, *(settings[p.name] for p in self._function_parameters))
        return genome.cache.get(
            key, lambda: SimulatedNull.from_measure(compute_values, window, estimate_genome_gc(genome))
        )
