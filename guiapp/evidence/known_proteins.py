"""A set of known proteins that remembers its searches, so that a repeated query costs a lookup."""

from collections.abc import Sequence

import numpy as np

from guiapp.runtime.arrays import Floats
from guiapp.runtime.lru_cache import LruCache
lazy from guiapp.evidence.protein_hits import ProteinHits
lazy from guiapp.evidence.protein_search import search_proteins
lazy from guiapp.evidence.proteins import ProteinSequences, ProteinSet

_INDEX_CACHE_BYTES = 200_000_000  # A set of more than 16 million residues is indexed again for each search.
_BYTES_PER_RESIDUE = 13
_MAX_REMEMBERED_QUERIES = 200_000


class KnownProteins:
    """Safe to use on any thread."""

    def __init__(self, proteins: ProteinSet) -> None:
        self.proteins = proteins
        self._indices = LruCache(_INDEX_CACHE_BYTES)
        self._tables: dict[str, Floats] = {}

    @property
    def nbytes(self) -> int:
        """The size of the residues and of their index, which a cache counts."""
        return _BYTES_PER_RESIDUE * len(self.proteins.sequences.residues)

    def search(self, texts: Sequence[str]) -> ProteinHits:
        """Return what `search_proteins` returns by default for the proteins `texts`."""
        if len(self._tables) > _MAX_REMEMBERED_QUERIES:
            self._tables = {}
        tables = self._tables
        if new_texts := [text for text in dict.fromkeys(texts) if text not in tables]:
            hits = search_proteins(ProteinSequences.from_texts(new_texts), self.proteins.sequences, cache=self._indices)
            bounds = np.searchsorted(hits.query, np.arange(1, len(new_texts)))
            tables.update(zip(new_texts, np.split(hits.to_table(), bounds), strict=True))
        return ProteinHits.from_tables([tables[text] for text in texts])
