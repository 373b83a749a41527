"""The parameters of a prokaryote finder: the pretrained ones, and those that are learned from one genome."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genes.common.network import Network
from guiapp.genes.prokaryote.candidates import UNKNOWN_KMER
from guiapp.genes.prokaryote.coding import recode_tables
from guiapp.genes.prokaryote.gc_levels import GC_LEVELS
from guiapp.genes.prokaryote.signals import SignalModel
from guiapp.genome.genetic_code import GeneticCode
from guiapp.runtime.arrays import Floats

WEIGHTS_FILE = "prokaryote_weights.npz"
TABLES_SHAPE = len(GC_LEVELS), UNKNOWN_KMER + 1
_SPECIES_TABLE_SHAPE = Dimension("species tables", allowed=range(2)), UNKNOWN_KMER + 1
_SPECIES_GC_SIGMA = 0.08


@dataclass(frozen=True, eq=False)
class GenericModel(ArrayRecord):
    """Codon statistics pooled over species. Each array has one row per GC level."""

    # Dicodon scores of genes against all other frames.
    coding: Annotated[Floats, Stored("coding", TABLES_SHAPE, np.float32)]
    # Dicodon scores of a gene's first codons against the bases upstream of its start.
    start_region: Annotated[Floats, Stored("opening", TABLES_SHAPE, np.float32)]
    codon_usage: Annotated[Floats, Stored("codon_usage", (len(GC_LEVELS), 64), np.float32)]

    def with_code(self, code: GeneticCode) -> GenericModel:
        coding, start_region = recode_tables(self.coding, code), recode_tables(self.start_region, code)
        return GenericModel(coding, start_region, self.codon_usage)


@dataclass(frozen=True, eq=False)
class Profile(ArrayRecord):
    """The sequence statistics of one genome's genes."""

    generic: Annotated[GenericModel, Stored("general.")]
    # One row of dicodon scores for this genome; no row in a generic profile.
    species_table: Annotated[Floats, Stored("usage", _SPECIES_TABLE_SHAPE, np.float32)]
    signals: Annotated[SignalModel, Stored("signals.")]
    # GC fraction, coding score per codon, and the fractions of genes with an ATG start and with an RBS.
    genome_statistics: Annotated[Floats, Stored("traits", (4,))]
    # Whether a generic profile passes every ORF between the clear genes to the networks, whatever its codons.
    keeps_intergenic_orfs: Annotated[bool, Stored("keeps_intergenic_orfs", is_optional=True)] = False

    @property
    def is_generic(self) -> bool:
        return not len(self.species_table)

    @cached_property
    def species_coding_tables(self) -> Floats:
        """One per GC level. Far from the genome's GC they are generic, because such genes are mostly foreign."""
        if self.is_generic:
            return self.generic.coding
        z_scores = (GC_LEVELS[:, None] - self.genome_statistics[0]) / _SPECIES_GC_SIGMA
        weights = np.exp(-0.5 * z_scores**2).astype(np.float32)
        return self.generic.coding + weights * (self.species_table - self.generic.coding)


@dataclass(frozen=True, eq=False)
class Networks(ArrayRecord):
    start: Annotated[Network, Stored("start.")]  # Scores the starts of an ORF.
    gene: Annotated[Network, Stored("gene.")]  # Scores whether the ORF is a gene.


@dataclass(frozen=True, eq=False)
class PretrainedWeights(ArrayRecord):
    """The generic profile, and the networks for use with a species' profile and with the generic one."""

    profile: Annotated[Profile, Stored("profile.")]
    species_networks: Annotated[Networks, Stored("for_own_profile.")]
    generic_networks: Annotated[Networks, Stored("for_general_profile.")]


@cache
def load_pretrained_weights() -> PretrainedWeights:
    return PretrainedWeights.from_resource(WEIGHTS_FILE)
