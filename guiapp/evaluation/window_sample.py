"""Windows centred on evenly spaced bases of each class.

A window has the class of its central base. Using only windows that lie entirely in one class would
favour the longest window, although that blurs every boundary.
"""

from dataclasses import dataclass, replace

import numpy as np

from guiapp.analysis.measure import Measure
from guiapp.analysis.parameter import Settings
from guiapp.evaluation.concatenated_sample import concatenate_sample
from guiapp.evaluation.sample import Blocks, Sample
from guiapp.evaluation.separation import Separation
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints

WINDOWS_PER_CLASS = 20_000


@dataclass(frozen=True, eq=False)
class WindowSample:
    codes: Codes
    centres: Ints
    is_coding: BoolArray

    @classmethod
    def from_sample(cls, sample: Sample, window: int, count: int = WINDOWS_PER_CLASS) -> WindowSample:
        """Select `count` windows per class. The centres do not depend on `window`, so that sweeps are smooth."""
        concatenated = concatenate_sample(sample, window)
        blocks = concatenated.blocks

        def build_windows() -> WindowSample:
            by_class = [_select_centres(blocks, bases, count) for bases in (blocks.coding, blocks.noncoding)]
            centres = np.sort(np.concatenate(by_class))
            return cls(concatenated.genome.first.get_encoded_bases(), centres, blocks.coding.contains(centres))

        return sample.cache.get(("window sample", blocks, count), build_windows)

    def compute_values(self, measure: Measure, settings: Settings) -> Floats:
        if not len(self.centres):
            return np.empty(0)
        starts = self.centres - settings["window"] // 2
        return np.atleast_2d(measure.compute_masked_values(self.codes, starts, settings))[0]

    def compute_separation(self, measure: Measure, settings: Settings) -> Separation:
        values = self.compute_values(measure, settings)
        return Separation.from_values(values[self.is_coding], values[~self.is_coding])

    def shuffle_bases(self) -> WindowSample:
        """Return a copy shuffled within chunks of up to 5 kb, which preserves gaps and local composition."""
        codes = self.codes.copy()
        rng = np.random.default_rng(0)
        for chunk in np.array_split(codes, len(codes) // 5000 + 1):
            unambiguous = chunk < AMBIGUOUS
            chunk[unambiguous] = rng.permutation(chunk[unambiguous])
        return replace(self, codes=codes)


def _select_centres(blocks: Blocks, bases: IntervalSet, count: int) -> Ints:
    """Select up to `count` of `bases`, evenly spaced over the scope that the weighted `blocks` represent."""
    sizes = bases.count_within(blocks.start, blocks.end)
    mass = np.cumsum(np.append(0, sizes * blocks.weight))
    count = min(count, bases.size)
    targets = (np.arange(count) + 0.5) * mass[-1] / max(count, 1)
    rows = np.searchsorted(mass, targets, "right") - 1
    ranks = np.minimum(((targets - mass[rows]) / blocks.weight[rows]).astype(np.int64), sizes[rows] - 1)
    return bases.get_by_rank(bases.count_below(blocks.start)[rows] + ranks)
