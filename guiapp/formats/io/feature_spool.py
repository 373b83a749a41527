"""Buffers a result that is too large for memory in a temporary file, between computing and writing it."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from guiapp.genome.features import Features

_MAX_MEMORY_BYTES = 16 << 20


@dataclass(frozen=True)
class FeatureSpool:
    """The pickled parts of a result, which can be iterated repeatedly."""

    file: IO[bytes]
    offsets: list[int]
    count: int  # The number of features in all parts.

    def __iter__(self) -> Iterator[Features]:
        for offset in self.offsets:
            self.file.seek(offset)
            yield pickle.load(self.file)


@contextmanager
def spool_features(parts: Iterable[Features]) -> Iterator[FeatureSpool]:
    with SpooledTemporaryFile(_MAX_MEMORY_BYTES) as file:
        offsets, count = [], 0
        for part in filter(None, parts):
            offsets.append(file.tell())
            count += len(part)
            pickle.dump(part, file, pickle.HIGHEST_PROTOCOL)
        yield FeatureSpool(file, offsets, count)
