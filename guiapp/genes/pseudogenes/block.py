"""One block of the prokaryote finder with its called genes, in the coordinates of the block's text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote.blocks import BlockIndex, get_block_index
from guiapp.genes.prokaryote.candidates import Candidates, get_block_candidates
from guiapp.genes.prokaryote.coding import recode_tables
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genes.prokaryote.gc_levels import get_gc_level
from guiapp.genes.prokaryote.model import Profile
from guiapp.genes.prokaryote.rna_mask import get_rna_mask
from guiapp.genes.prokaryote.selection import CandidateGenes, GeneSelector
from guiapp.genome.genetic_code import CODONS, GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import BoolArray, Codes, Floats, Ints

NO_START = -1000.0
MAX_START_SHIFT = 240  # Bases after a called start within which the start of an upstream fragment is sought.
_MAX_UNCALLED_LENGTH = 450  # The finder nearly always calls a longer fragment that has a start codon.


@dataclass(frozen=True, eq=False)
class CalledBlock:
    """Both strands of the text read left to right. The arrays have one row per gene, in ascending order of `end`."""

    index: BlockIndex
    candidates: Candidates
    code: GeneticCode
    profile: Profile
    species_tables: Floats
    generic_tables: Floats
    genes: CandidateGenes

    @property
    def kmers(self) -> Ints:
        return self.candidates.kmers

    @property
    def end(self) -> Ints:
        return self.genes.orf_end

    @cached_property
    def is_stop(self) -> BoolArray:
        """Flags the k-mers whose second codon is a stop codon."""
        return np.append(np.tile(self.code.stops, 64), False)

    @cached_property
    def start(self) -> Ints:
        """The first whole codon."""
        genes = self.genes
        return np.where(genes.strand > 0, genes.low, len(self.kmers) - genes.high) + genes.phase

    @cached_property
    def orf_start(self) -> Ints:
        """The codon after the previous in-frame stop codon."""
        return self.candidates.orfs.start[self._orf_rows]

    @cached_property
    def gc(self) -> Floats:
        return self.candidates.gc[self._orf_rows, 0]

    @cached_property
    def table_index(self) -> Ints:
        return get_gc_level(self.gc)

    @cached_property
    def start_scores(self) -> Floats:
        """The log-odds of the start signals at each text position near a gene's 5' end, and NO_START elsewhere."""
        candidates, order = self.candidates, np.argsort(self.orf_start)
        limits = np.append(0, np.maximum.accumulate(self.start[order] + MAX_START_SHIFT))
        nearest = np.searchsorted(self.orf_start[order] - _MAX_UNCALLED_LENGTH, candidates.start)
        rows = np.flatnonzero((candidates.start < limits[nearest]) & ~candidates.partial5)
        offsets = np.searchsorted(rows, candidates.offsets)
        starts = replace(candidates, offsets=offsets, start=candidates.start[rows], partial5=candidates.partial5[rows])
        scores = np.full(len(self.kmers), NO_START, np.float32)
        scores[starts.start] = self.profile.signals.score(starts).total
        return scores

    def find_genes(self, orf_ends: Ints) -> Ints:
        """Return the row of the gene that ends at each of `orf_ends`, or -1."""
        rows = np.minimum(np.searchsorted(self.end, orf_ends), len(self.end) - 1)
        return np.where(self.end[rows] == orf_ends, rows, -1)

    def get_codon(self, position: int) -> str:
        """Return the codon that begins at `position`, whose bases must be known."""
        return CODONS[self.kmers[position + 2] % len(CODONS)]

    def translate(self, start: int, end: int) -> str:
        """Translate the codons that begin at `start`, `start + 3` and so on, before `end`."""
        return self._residues[self.kmers[start + 2 : end + 2 : 3]].tobytes().decode()

    @cached_property
    def _residues(self) -> Codes:
        return np.frombuffer((self.code.amino_acids * 64 + "X").encode(), np.uint8)

    @cached_property
    def _orf_rows(self) -> Ints:
        return np.searchsorted(self.candidates.orfs.end, self.end)


def iter_called_blocks(
    finder: ProkaryoteFinder, genome: Genome, block: int, options: PredictionOptions
) -> Iterator[CalledBlock]:
    """Yield one item for each genetic code in which `block` has genes."""
    index, profile = get_block_index(genome), finder.profile
    selector = GeneSelector(options, index)
    mask = get_rna_mask(genome, options.avoid_predicted_rna, options.corrections, block)
    for part in finder.get_block_scores(genome, block, options.known_proteins):
        genes, code = selector.select(mask.remove_conflicts(genome, part.shortlist)), get_genetic_code(part.code)
        if not len(genes):
            continue
        species, generic = profile.species_coding_tables, profile.generic.coding
        if part.code != finder.genetic_code:
            species, generic = recode_tables(species, code), recode_tables(generic, code)
        candidates = get_block_candidates(genome, block, code)
        yield CalledBlock(index, candidates, code, profile, species, generic, genes.take(np.argsort(genes.orf_end)))
