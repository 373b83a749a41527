"""The NCBI genetic codes, as tables indexed by codon: 16 a + 4 b + c over the encoded bases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise, product

import numpy as np
lazy from Bio.Data.CodonTable import unambiguous_dna_by_id

from guiapp.genome.bases import BASES, IUPAC
from guiapp.runtime.arrays import BoolArray, Codes, Ints
from guiapp.runtime.errors import InputError

CODONS = tuple(map("".join, product(BASES, repeat=3)))
COMMON_START_CODONS = "ATG", "GTG", "TTG"
DEFAULT_CODE = 11  # Translates as the standard code does, and allows the bacterial starts too.
CODE_NUMBERS = (*range(1, 7), *range(9, 17), *range(21, 34))

# Maps each IUPAC symbol to a 4-bit set of the bases that it represents.
_BASE_SET = bytes(sum(1 << BASES.index(b) for b in IUPAC.get(chr(byte).upper(), BASES)) for byte in range(256))


@dataclass(frozen=True, eq=False)
class GeneticCode:
    number: int
    name: str
    amino_acids: str  # One symbol per codon, with * for a stop.
    starts: BoolArray
    stops: BoolArray

    def translate(self, bases: bytes) -> str:
        """Translate the complete codons. An ambiguous codon is X unless all its expansions agree."""
        return self.translate_positions(bases, 3).tobytes().decode()

    def translate_all(self, frames: Sequence[bytes]) -> list[str]:
        """Return `translate` of each of `frames`. They share one set of NumPy calls."""
        frames = [bases[: len(bases) // 3 * 3] for bases in frames]
        residues, offsets = self.translate(b"".join(frames)), accumulate([len(f) // 3 for f in frames], initial=0)
        return [residues[start:end] for start, end in pairwise(offsets)]

    def translate_positions(self, bases: bytes, step: int = 1) -> Codes:
        """Return the ASCII amino acid symbol of the codon that starts at every `step`-th position."""
        codon_count, sets = len(range(0, len(bases) - 2, step)), bases.translate(_BASE_SET) + b"\0"
        words: Ints = np.ndarray(codon_count, "<i4", sets, 0, (step,))  # A codon and the base after it.
        return self._residue_table.take(words & 0xFFFFFF)

    @cached_property
    def _residue_table(self) -> Codes:
        """The residue of each codon, at the index that its three base sets form as little-endian bytes."""
        has_base = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(bool)
        includes = np.kron(np.kron(has_base, has_base), has_base)
        residues = np.frombuffer(self.amino_acids.encode(), np.uint8)
        low, high = np.where(includes, residues, 255).min(axis=1), np.where(includes, residues, 0).max(axis=1)
        table = np.zeros((16, 256, 256), np.uint8)
        table[:, :16, :16] = np.where(low == high, low, ord("X")).reshape(16, 16, 16).T
        return table.ravel()


@cache
def get_genetic_code(number: int | None = None) -> GeneticCode:
    table = unambiguous_dna_by_id.get(DEFAULT_CODE if number is None else number)
    if table is None:
        numbers = ", ".join(map(str, unambiguous_dna_by_id))
        raise InputError(f"There is no genetic code {number}. Use one of {numbers}.")
    return GeneticCode(
        number=table.id,
        name=table.names[0],
        amino_acids="".join(table.forward_table.get(codon, "*") for codon in CODONS),
        starts=np.array([codon in table.start_codons for codon in CODONS]),
        stops=np.array([codon in table.stop_codons for codon in CODONS]),
    )
