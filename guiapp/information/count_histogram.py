"""The sufficient statistic of the entropy estimators: the number of states with each count."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class CountHistogram:
    """Of `state_count` possible states, `multiplicities[i]` have the count `counts[i]`, and the rest have 0."""

    counts: Floats
    multiplicities: Floats
    state_count: int

    @classmethod
    def from_counts(cls, counts: ArrayLike, state_count: int | None = None) -> Self:
        """`state_count` includes unobserved states. It defaults to the size of `counts`."""
        flat_counts = np.ravel(counts)
        n, multiplicities = np.unique(flat_counts, return_counts=True)
        n, multiplicities = n[n != 0], multiplicities[n != 0]
        if n.dtype.kind not in "iuf" or not np.all(np.isfinite(n) & (n > 0) & (n == n.round())):
            raise InputError("counts must be non-negative integers. Pass counts, not frequencies.")
        state_count = len(flat_counts) if state_count is None else state_count
        if state_count < (observed := multiplicities.sum()):
            raise InputError(f"states must be at least the {observed} observed states, not {state_count}.")
        return cls(n.astype(np.float64), multiplicities.astype(np.float64), state_count)

    @cached_property
    def total(self) -> int:
        return int(self.counts @ self.multiplicities)

    @cached_property
    def occupied(self) -> int:
        """The number of states with a nonzero count."""
        return int(self.multiplicities.sum())

    @property
    def coincidences(self) -> int:
        """The number of observations of a state after its first."""
        return self.total - self.occupied

    @property
    def singleton_count(self) -> int:
        return int(self.multiplicities[self.counts == 1].sum())

    def include_unobserved(self) -> tuple[Floats, Floats]:
        """Return `counts` and `multiplicities`, with an entry for count 0 if any state is unobserved."""
        if self.occupied == self.state_count:
            return self.counts, self.multiplicities
        return np.append(self.counts, 0), np.append(self.multiplicities, self.state_count - self.occupied)
