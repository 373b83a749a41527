"""The annotated prokaryotes and phages that the weights are fitted on, and how reliable each annotation is."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiapp.formats.loading.load import load, read_features
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import DEFAULT_CODE, GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError

# Close relatives share a clade, and are held out together.
CLADES = (
    ("ecoli_k12", "hinfluenzae", "paeruginosa_pao1", "francisella"),
    ("methanothermobacter",),
    ("borrelia_turicatae", "borreliella_afzelii", "treponema_denticola"),
    ("mtuberculosis_h37rv", "nocardiopsis_chr2", "tropheryma"),
    ("mjannaschii",),
    ("hpylori_26695",),
    ("roseobacter", "brucella_chr2", "sinorhizobium_chr2", "caulobacter_cb15", "sphingobium_chr2"),
    ("rprowazekii", "ehrlichia", "neorickettsia"),
    ("aeropyrum", "desulfurococcus"),
    ("bsubtilis_168", "saureus_502a", "streptococcus_thermophilus", "carboxydothermus",
     "acholeplasma", "mgenitalium", "mycoplasma_mycoides", "hepatoplasma"),
    ("halobacterium_r1",),
    ("synechocystis", "prochlorococcus_mit9313"),
    ("dehalococcoides", "thermobaculum_chr2"),
    ("geobacter",),
    ("thermoplasma_acidophilum",),
    ("salinibacter",),
)  # fmt: skip
# In pgap/ instead of prok/. No fit uses chlamydia_caviae, because it is a relative of the bundled example.
PGAP = (
    "borreliella_afzelii", "carboxydothermus", "chlamydia_caviae", "francisella", "geobacter", "hepatoplasma",
    "mycoplasma_mycoides", "neorickettsia", "prochlorococcus_mit9313", "salinibacter", "sphingobium_chr2",
    "streptococcus_thermophilus", "thermoplasma_acidophilum", "treponema_denticola",
)  # fmt: skip
# Annotated in 1997-2005, or without curation. Only their experimentally verified starts are used.
UNRELIABLE_STARTS = (
    "caulobacter_cb15", "hinfluenzae", "hpylori_26695", "methanothermobacter", "saureus_502a", "synechocystis",
)  # fmt: skip
CURATED = "bsubtilis_168", "ecoli_k12", "halobacterium_r1", "paeruginosa_pao1"
SHORT_GENES_CURATED = "bsubtilis_168", "ecoli_k12", "halobacterium_r1"


class Phage(NamedTuple):
    """A phage or plasmid in phage/."""

    name: str
    cluster: int | None  # Similar phages share a cluster, and are held out together. None for a plasmid.
    trna_count: int


@dataclass(frozen=True, eq=False)
class Reference:
    """An annotated genome. Each piece of a CDS is a separate feature."""

    name: str
    genome: Genome
    code: GeneticCode
    annotation_path: Path
    starts_path: Path | None
    genes: Features
    defective_genes: Features  # Pseudogenes, fragments and CDS that fail the translation check.
    verified_genes: Features  # Genes with experimentally verified starts.


def list_phages(data_directory: Path) -> list[Phage]:
    path = data_directory / "phage" / "index.tsv"
    try:
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return [Phage(row["name"], int(row["cluster"]) if row["cluster"] else None, int(row["trna"])) for row in rows]


@cache
def load_reference(data_directory: Path, name: str, subdirectory: str | None = None) -> Reference:
    """By default, `subdirectory` is the one that holds the prokaryote `name`."""
    subdirectory = subdirectory or ("pgap" if name in PGAP else "prok")
    annotation_path = data_directory / subdirectory / f"{name}.gff3.gz"
    starts_path = data_directory / "starts" / f"{name}.gff3"
    genes = list(read_features(annotation_path).select_kind("CDS"))
    verified_genes = list(read_features(starts_path).select_kind("CDS")) if starts_path.exists() else []
    return Reference(
        name=name,
        genome=load(data_directory / subdirectory / f"{name}.fna.gz"),
        code=get_genetic_code(int(genes[0].get("transl_table") or DEFAULT_CODE)),
        annotation_path=annotation_path,
        starts_path=starts_path if verified_genes else None,
        genes=_split_pieces(gene for gene in genes if not _is_defective(gene)),
        defective_genes=_split_pieces(filter(_is_defective, genes)),
        verified_genes=_split_pieces(gene for gene in verified_genes if not _is_defective(gene)),
    )


def _is_defective(gene: Feature) -> bool:
    return "true" in (gene.get("pseudo"), gene.get("partial")) or gene.get("check") == "fail"


def _split_pieces(genes: Iterable[Feature]) -> Features:
    """Return one feature per piece. A gene that is listed twice counts once."""
    locations = {(gene.seqid, gene.pieces) for gene in genes}
    rows = sorted((seqid, *piece) for seqid, pieces in locations for piece in pieces)
    starts, ends, strands = np.array([row[1:] for row in rows], np.int64).reshape(-1, 3).T
    return Features.from_arrays(CategoricalColumn.from_strings(row[0] for row in rows), "CDS", starts, ends, strands)
