"""Every benchmark genome, with its true genetic code and its cross-validation fold."""

import csv
import zlib
from dataclasses import dataclass
from functools import cache

from guiapp.genes.pretraining import organism

FOLD_COUNT = 5
CODES = {
    "mgenitalium": 4, "hepatoplasma": 4, "mycoplasma_mycoides": 4, "phage_tag_recoded": 15, "human_mito": 2,
    "mito_zebrafish": 2, "mito_celegans": 5, "mito_athaliana": 1, "sars_cov_2": 1,
}  # fmt: skip
# Relatives share a fold. Any other genome's fold follows from its genus or its phage cluster.
EUKARYOTE_FOLDS = (
    ("scerevisiae", "neodiprion", "dmelanogaster"),
    ("spombe", "actinidia", "athaliana"),
    ("pfalciparum", "celegans"),
    ("ddiscoideum", "human", "burset"),
    ("tbrucei",),
)
RELATIVES = {"mgenitalium": "mycoplasma", "hepatoplasma": "mycoplasma", "borreliella": "borrelia"}
RELATIVES |= {"ehrlichia": "rprowazekii", "neorickettsia": "rprowazekii", "chloroplast": "plastid"}


@dataclass(frozen=True, eq=False)
class LabelledGenome(organism.SourceGenome):
    code: int
    fold: int


@cache
def load_sources(shared):
    with (shared / "data" / "phage" / "index.tsv").open() as file:
        phages = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}
    sources = []
    for source in organism.load_sources(shared / "data"):
        name, genus = source.name, source.name.split("_")[0]
        if source.category == "eukaryote":
            code, fold = 1, next(index for index, genera in enumerate(EUKARYOTE_FOLDS) if genus in genera)
        else:
            code = int(phages[name]["code"]) if name in phages else CODES.get(name, 11)
            family = phages[name]["cluster"] if name in phages else RELATIVES.get(genus, genus)
            fold = zlib.crc32(family.encode()) % FOLD_COUNT
        sources.append(LabelledGenome(name, source.category, source.sequences, code, fold))
    return sources
