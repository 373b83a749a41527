"""The fitted models of all RNA genes."""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Annotated

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genes.rna.cloverleaf import CloverleafScores
from guiapp.genes.rna.forms import get_standard_form
from guiapp.genes.rna.kmer_filter import KmerFilter
from guiapp.genes.rna.profile import Profile
from guiapp.genes.rna.seeds import SeedIndex, StackedProfiles, stack_profiles
from guiapp.genes.rna.trna_search import MIN_T_MOTIF_SCORE, T_MOTIF_LABELS
from guiapp.runtime.arrays import Floats, Ints

MODEL_FILE = "rna_models.npz"
ISOTYPES = (
    "Ala", "Arg", "Asn", "Asp", "Cys", "Gln", "Glu", "Gly", "His", "Ile", "Leu", "Lys", "Met", "Phe", "Pro", "Ser",
    "Thr", "Trp", "Tyr", "Val", "fMet", "Ile2",
)  # fmt: skip
RRNA_PROFILES = tuple((size, domain) for size in ("5S", "16S", "23S") for domain in ("bacterial", "archaeal"))
TMRNA_PROFILE_INDEX = len(RRNA_PROFILES)  # In `seeded_profiles`.


@dataclass(frozen=True, eq=False)
class RnaModel(ArrayRecord):
    standard_trna: Annotated[CloverleafScores, Stored("standard.")]
    selenocysteine_trna: Annotated[CloverleafScores, Stored("selenocysteine.")]
    mitochondrial_trna: Annotated[CloverleafScores, Stored("mitochondrial.")]
    # Like `standard_trna.tables`, for each of `ISOTYPES` and without the anticodon.
    isotype_tables: Annotated[Floats, Stored("isotypes", (len(ISOTYPES), Dimension("labels"), 5, 5), np.float32)]
    rrna_profiles: Annotated[tuple[Profile, ...], *(Stored(f"{size}.{domain}.") for size, domain in RRNA_PROFILES)]
    # In nats. It rejects the eukaryotic and mitochondrial homologs of 16S and 23S rRNA.
    min_rrna_column_score: Annotated[float, Stored("min_rrna_column_score")]
    tmrna_5_profile: Annotated[Profile, Stored("tmrna5.")]
    tmrna_3_profile: Annotated[Profile, Stored("tmrna3.")]
    seeds: Annotated[SeedIndex, Stored("seeds.")]

    @cached_property
    def seeded_profiles(self) -> StackedProfiles:
        return stack_profiles([*self.rrna_profiles, self.tmrna_3_profile])

    @cached_property
    def t_motif_scores(self) -> Ints:
        """The rounded score of each k-mer at `T_MOTIF_LABELS`. The first position is paired with an unseen base."""
        tables = [self.standard_trna.tables[get_standard_form().labels[label], :4, :4] for label in T_MOTIF_LABELS]
        paired_scores = tables[0].max(axis=1) - tables[0].max() / 2
        return np.rint(reduce(np.add.outer, map(np.diagonal, tables[1:]), paired_scores)).astype(np.int8).ravel()

    @cached_property
    def kmer_filter(self) -> KmerFilter:
        """The k-mers that are seeds or end in a plausible T motif."""
        is_seed = self.seeds.is_seed.reshape(-1, len(self.t_motif_scores))
        return KmerFilter((is_seed | (self.t_motif_scores >= MIN_T_MOTIF_SCORE)).ravel())


@cache
def load_pretrained_model() -> RnaModel:
    return RnaModel.from_resource(MODEL_FILE)
