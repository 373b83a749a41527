"""The parts of a sequence that is read in more than one genetic code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from guiapp.runtime.arrays import Ints


class CodeSegment(NamedTuple):
    start: int
    end: int
    code: int  # The NCBI number.


def lookup_codes(segments: Sequence[CodeSegment], positions: Ints | int) -> Ints:
    """Return the code at each of `positions`. `segments` partition a sequence, and positions wrap at its end."""
    _, ends, codes = np.array(segments).T
    return codes[np.searchsorted(ends, positions % ends[-1], "right")]
