"""Many proteins in one array, and what their source says about each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Ints

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYVX"  # A residue's code is its index.
UNKNOWN_RESIDUE = AMINO_ACIDS.index("X")
SEPARATOR = len(AMINO_ACIDS)

_CODES = {"\n": SEPARATOR, "U": AMINO_ACIDS.index("C")} | {symbol: code for code, symbol in enumerate(AMINO_ACIDS)}
_ENCODING = bytes(_CODES.get(chr(byte).upper(), UNKNOWN_RESIDUE) for byte in range(256))


@dataclass(frozen=True, eq=False)
class ProteinSequences:
    """Protein i is `residues[offsets[i] : offsets[i + 1] - 1]`. A `SEPARATOR` precedes and follows each."""

    residues: Codes
    offsets: Ints

    @classmethod
    def from_texts(cls, texts: Iterable[str | bytes]) -> Self:
        """Encode one-letter amino acid symbols. Any other symbol becomes X."""
        buffer, sizes = bytearray([SEPARATOR]), []
        for text in texts:
            buffer += ((text.encode() if isinstance(text, str) else text) + b"\n").translate(_ENCODING)
            sizes.append(len(text) + 1)
        return cls(np.frombuffer(buffer, np.uint8), compute_offsets(sizes) + 1)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        residues = np.concatenate([parts[0].residues[:1], *(part.residues[1:] for part in parts)])
        return cls(residues, compute_offsets(np.concatenate([part.lengths + 1 for part in parts])) + 1)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets) - 1

    @property
    def residue_count(self) -> int:
        return len(self.residues) - len(self.offsets)

    def split(self, max_residues: int) -> list[tuple[int, Self]]:
        """Return consecutive views of about `max_residues`, each with the index of its first protein."""
        firsts = np.unique(self.offsets[:-1] // max_residues, return_index=True)[1].tolist()
        parts = []
        for first, last in zip(firsts, [*firsts[1:], len(self)], strict=False):
            low, high = self.offsets[first] - 1, self.offsets[last]
            parts.append((first, type(self)(self.residues[low:high], self.offsets[first : last + 1] - low)))
        return parts


class ProteinRecord(NamedTuple):
    """The description of a known protein. An empty field means that its source does not state it."""

    identifier: str
    product: str = ""
    gene: str = ""
    ec_numbers: tuple[str, ...] = ()
    database: str = ""  # RefSeq, UniProtKB or INSD, as in `/inference`. A reader falls back on its file's name.
    is_partial: bool = False
    recoded_residues: tuple[tuple[int, str], ...] = ()  # The index of each U and O, which the encoding loses.


@dataclass(frozen=True, eq=False)
class ProteinSet:
    """Known proteins: `records[i]` describes protein i of `sequences`."""

    sequences: ProteinSequences
    records: Sequence[ProteinRecord]

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        sequences = ProteinSequences.concatenate([part.sequences for part in parts])
        return cls(sequences, [record for part in parts for record in part.records])

    def __len__(self) -> int:
        return len(self.records)
