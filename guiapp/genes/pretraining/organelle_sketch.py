"""Builds the k-mer sketch of plant organelles from the genes of the annotated ones."""

from collections.abc import Container
from pathlib import Path

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.grouping.plant_sketch import KINDS, OrganelleKind, sample_kmers
from guiapp.runtime.arrays import Array

SOURCES: dict[str, OrganelleKind] = {
    "small/chloroplast_athaliana": "plastid",
    "organelle/plastid_tobacco": "plastid",
    "organelle/mito_athaliana": "mitochondrion",
}
_MAX_GENE_SPAN = 10_000  # A longer gene is trans-spliced, so its span is not its introns.
_FLANK_LENGTH = 200


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the sketch file."""
    return {kind: np.diff(kmers, prepend=np.uint64(0)) for kind, kmers in build_sketches(data_directory).items()}


def build_sketches(data_directory: Path, excluded_names: Container[str] = ()) -> dict[OrganelleKind, Array]:
    parts = {kind: [np.zeros(0, np.uint64)] for kind in KINDS}
    for source, kind in SOURCES.items():
        if Path(source).name not in excluded_names:
            parts[kind].append(sample_kmers(_read_genes(data_directory / source))[0])
    plastid, mitochondrion = (np.unique(np.concatenate(parts[kind])) for kind in KINDS)
    # Plant mitochondria contain copies of plastid DNA.
    return {"plastid": plastid, "mitochondrion": np.setdiff1d(mitochondrion, plastid)}


def _read_genes(stem: Path) -> bytes:
    """Return the genes with their introns and flanks, joined by N. Other DNA is not conserved between species."""
    genome = load(*(stem.with_suffix(suffix) for suffix in (".fna.gz", ".gff3.gz")))
    spans = []
    for gene in genome.annotations[0].features.select_kind("CDS", "tRNA", "rRNA"):
        is_contiguous = gene.end - gene.start <= _MAX_GENE_SPAN
        spans += [(gene.start, gene.end)] if is_contiguous else [piece[:2] for piece in gene.pieces]
    return b"N".join(genome.first.get_bases(start - _FLANK_LENGTH, end + _FLANK_LENGTH) for start, end in spans)
