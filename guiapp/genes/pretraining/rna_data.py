"""The genomes that the RNA models are fitted on, grouped into clades of relatives."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from guiapp.formats.loading.load import load
from guiapp.genes.pretraining.prokaryote_data import list_phages
from guiapp.genome.bases import encode_bases, reverse_complement
from guiapp.genome.feature import Feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Codes

# A clade is a phylum, or a class of Proteobacteria, Firmicutes or Euryarchaeota. Organelles go with their ancestors.
CLADES = {
    "Gammaproteobacteria": "pgap/francisella prok/ecoli_k12 prok/hinfluenzae prok/paeruginosa_pao1",
    "Alphaproteobacteria": "pgap/neorickettsia pgap/sphingobium_chr2 prok/rprowazekii prok/ehrlichia prok/roseobacter "
    "prok/brucella_chr2 prok/sinorhizobium_chr2 prok/caulobacter_cb15 organelle/mito_athaliana",
    "Bacilli and Mollicutes": "pgap/streptococcus_thermophilus pgap/hepatoplasma pgap/mycoplasma_mycoides "
    "prok/bsubtilis_168 prok/saureus_502a prok/acholeplasma prok/mgenitalium",
    "Spirochaetota": "pgap/borreliella_afzelii pgap/treponema_denticola prok/borrelia_turicatae",
    "Cyanobacteria": "pgap/prochlorococcus_mit9313 prok/synechocystis organelle/plastid_tobacco "
    "small/chloroplast_athaliana",
    "Chlamydiota": "pgap/chlamydia_caviae",  # Not prok/chlamydia, which is the bundled example.
    "Clostridia": "pgap/carboxydothermus",
    "Deltaproteobacteria": "pgap/geobacter",
    "Epsilonproteobacteria": "prok/hpylori_26695",
    "Rhodothermota": "pgap/salinibacter",
    "Actinomycetota": "prok/mtuberculosis_h37rv prok/nocardiopsis_chr2 prok/tropheryma",
    "Chloroflexota": "prok/dehalococcoides prok/thermobaculum_chr2",
    "Thermoplasmata": "pgap/thermoplasma_acidophilum",
    "Halobacteria": "prok/halobacterium_r1",
    "Methanobacteria": "prok/methanothermobacter",
    "Methanococci": "prok/mjannaschii",
    "Thermoproteota": "prok/aeropyrum prok/desulfurococcus",
    "Mammalian mitochondria": "small/human_mito",
    "Fish mitochondria": "organelle/mito_zebrafish",
    "Nematode mitochondria": "organelle/mito_celegans",
}
_ARCHAEAL_CLADES = "Thermoplasmata", "Halobacteria", "Methanobacteria", "Methanococci", "Thermoproteota"


@dataclass(frozen=True, eq=False)
class RnaReference:
    name: str  # "subdirectory/genome".
    clade: str
    sequences: dict[str, Sequence]
    features: list[Feature]  # The annotated RNA genes and repeats; empty if the genome has no GenBank record.

    @property
    def domain(self) -> str:
        """One of "bacterial", "archaeal", "mitochondrial" (of animals), "organellar" (of plants) and "phage"."""
        if self.name.startswith(("pgap/", "prok/")):
            return "archaeal" if self.clade in _ARCHAEAL_CLADES else "bacterial"
        if self.name.startswith("phage/"):
            return "phage"
        return "mitochondrial" if self.clade.endswith("mitochondria") else "organellar"

    def select_genes(self, kind: str) -> list[Feature]:
        features = (feature for feature in self.features if feature.kind == kind and not feature.get("pseudo"))
        return [feature for feature in features if not (feature.partial5 or feature.partial3)]

    def get_bases(self, feature: Feature, flank: int = 0) -> Codes:
        """Return the spliced bases of `feature`, with `flank` more at each end."""
        sequence = self.sequences[feature.seqid]
        left = sequence.get_bases(feature.start - flank, feature.start)
        right = sequence.get_bases(feature.end, feature.end + flank)
        if feature.strand < 0:
            left, right = reverse_complement(right), reverse_complement(left)
        return encode_bases(left + feature.get_bases(sequence) + right)


@cache
def load_references(data_directory: Path) -> list[RnaReference]:
    """Load the genomes of `CLADES`, and the phages that have tRNA genes."""
    clades = {name: clade for clade, names in CLADES.items() for name in names.split()}
    references = [load_reference(data_directory, name, clade) for name, clade in clades.items()]
    return references + load_phages(data_directory, has_trnas=True)


def load_phages(data_directory: Path, has_trnas: bool) -> list[RnaReference]:
    """Load the phages with annotated tRNA genes, or those without. A phage's clade is its cluster."""
    phages = (phage for phage in list_phages(data_directory) if bool(phage.trna_count) == has_trnas)
    return [load_reference(data_directory, f"phage/{name}", f"phage cluster {cluster}") for name, cluster, _ in phages]


def load_reference(data_directory: Path, name: str, clade: str) -> RnaReference:
    record_path = data_directory / f"{name}.gbk.gz"
    genome = load(record_path if record_path.exists() else data_directory / f"{name}.fna.gz")
    kinds = "tRNA", "rRNA", "tmRNA", "repeat_region"
    features = [feature for annotation in genome.annotations for feature in annotation.features.select_kind(*kinds)]
    return RnaReference(name, clade, dict(genome.sequences), features)
