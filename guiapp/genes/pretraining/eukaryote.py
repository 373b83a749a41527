"""Fits the eukaryote finder's Markov models: one for each species, and a general one."""

from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.eukaryote.concatenated_genome import ConcatenatedGenome
from guiapp.genes.eukaryote.conversion import to_exon_chain
from guiapp.genes.eukaryote.fitting import estimate_model
from guiapp.genes.eukaryote.mea_decoding import concatenate_chains
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.pretrained import GENERAL, VERTEBRATE
from guiapp.genes.eukaryote.region_reader import BASES_ONLY, RegionReader
from guiapp.genes.eukaryote.sample import Sample
from guiapp.genes.eukaryote.training_counts import TrainingCounts, count_annotation
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Floats, Ints

VERTEBRATE_GC_EDGES = np.array([0.33, 0.39, 0.45, 0.51, 0.57, 0.63])
GENERAL_GC_EDGES = np.array([0.22, 0.30, 0.36, 0.42, 0.48, 0.54, 0.60])
# The annotated sequences of each species, under the name of its model.
SPECIES_SOURCES = {
    "budding yeast": ("scerevisiae",),
    "fission yeast": ("spombe",),
    "Plasmodium": ("pfalciparum_chr1_2",),
    "Dictyostelium": ("ddiscoideum_chr5_6",),
    "Trypanosoma": ("tbrucei_chr1",),
    "Arabidopsis": ("athaliana_1pct", "athaliana_braker"),
    "kiwifruit": ("actinidia_3mb",),
    "Caenorhabditis": ("celegans_1pct",),
    "Drosophila": ("dmelanogaster_2R", "dmelanogaster_2L_3mb", "dmelanogaster_chr4", "dmelanogaster_1pct"),
    "sawfly": ("neodiprion_scaffold",),
}
GENERAL_SOURCES = (
    "scerevisiae", "spombe", "pfalciparum_chr1_2", "dmelanogaster_2R", "athaliana_1pct", "celegans_1pct",
    "human_kulp_reese_462",
)  # fmt: skip
VERTEBRATE_CHROMOSOME, VERTEBRATE_GENE_SETS = "human_chrX_70mb", ("human_kulp_reese_462", "burset_guigo_570")
HELD_OUT_SOURCE = "human_3x2mb"
_KMER_LENGTH = 32  # A shared coding k-mer of this length marks a record as overlapping the held-out genes.
_GENERAL_BASES, _SPECIES_BASES = 1_200_000, 6_000_000  # The most that is read of one source.
_MAX_FULL_PRECISION_SIZE = 2000  # Larger float arrays are stored as float16.


class AnnotationCounts(NamedTuple):
    counts: TrainingCounts
    exons: Array
    boundaries: Ints  # No intergenic length is measured across these positions.


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the models file."""
    models = {VERTEBRATE: fit_vertebrate_model(data_directory), GENERAL: fit_general_model(data_directory)}
    models |= {name: fit_species_model(data_directory, sources) for name, sources in SPECIES_SOURCES.items()}
    arrays = {key: array for name, model in models.items() for key, array in model.to_arrays(f"{name}/").items()}
    large_keys = [key for key, array in arrays.items() if array.size > _MAX_FULL_PRECISION_SIZE]
    return arrays | {key: arrays[key].astype(np.float16) for key in large_keys if arrays[key].dtype.kind == "f"}


@cache
def load_annotated_genome(data_directory: Path, name: str) -> tuple[Genome, Features]:
    """Return the genome and its CDS features, without pseudogenes and partial genes."""
    genome = load(data_directory / "euk" / f"{name}.fna.gz", data_directory / "euk" / f"{name}.gff3.gz")
    genes = genome.annotations[0].features.select_kind("CDS")
    return genome, genes.take(np.array(list(map(is_intact, genes)), bool))


def fit_general_model(data_directory: Path, excluded_sources: Collection[str] = ()) -> Model:
    """Count the same number of bases in each species, so that none dominates."""
    sources = (load_annotated_genome(data_directory, name) for name in GENERAL_SOURCES if name not in excluded_sources)
    parts = [_count_sequences(g.sequences.values(), genes, GENERAL_GC_EDGES, _GENERAL_BASES) for g, genes in sources]
    return fit_pooled_model(parts, GENERAL_GC_EDGES)


def fit_species_model(data_directory: Path, source_names: Iterable[str]) -> Model:
    sources = [load_annotated_genome(data_directory, name) for name in source_names]
    edges = Sample.from_reader(RegionReader(sources[0][0], BASES_ONLY), _GENERAL_BASES).gc_bin_edges
    parts = [_count_sequences(genome.sequences.values(), genes, edges, _SPECIES_BASES) for genome, genes in sources]
    return fit_pooled_model(parts, edges)


def load_vertebrate_genomes(data_directory: Path) -> list[tuple[Genome, Features]]:
    """Return a chromosome and sets of single genes, without the records that share coding DNA with held-out genes."""
    genome, genes = load_annotated_genome(data_directory, HELD_OUT_SOURCE)
    held_out_kmers = {kmer for gene in genes for kmer in _list_coding_kmers(genome, gene)}
    held_out_kmers |= set(map(reverse_complement, held_out_kmers))
    sources = [load_annotated_genome(data_directory, VERTEBRATE_CHROMOSOME)]
    for name in VERTEBRATE_GENE_SETS:
        genome, genes = load_annotated_genome(data_directory, name)
        excluded = {gene.seqid for gene in genes if held_out_kmers.intersection(_list_coding_kmers(genome, gene))}
        sources.append((genome.select_sequences([seqid for seqid in genome.sequences if seqid not in excluded]), genes))
    return sources


def fit_vertebrate_model(data_directory: Path) -> Model:
    sources = load_vertebrate_genomes(data_directory)
    parts = [_count_sequences(genome.sequences.values(), genes, VERTEBRATE_GC_EDGES) for genome, genes in sources]
    # Single genes were sequenced because they are compact, so only the chromosome gives unbiased lengths.
    return fit_pooled_model(parts, VERTEBRATE_GC_EDGES, length_parts=parts[:1])


def fit_pooled_model(
    parts: list[AnnotationCounts], gc_edges: Floats, length_parts: list[AnnotationCounts] | None = None
) -> Model:
    """Fit one model to all `parts`. Length distributions come from `length_parts`, by default from all."""
    exons, boundaries = [], []
    for index, part in enumerate(length_parts or parts):
        exons.append(part.exons.copy())
        for column in ("start", "end"):
            exons[-1][column] += index << 32
        boundaries.append(part.boundaries + (index << 32))
    counts = TrainingCounts.merge([part.counts for part in parts])
    chain, code = concatenate_chains(exons), get_genetic_code(1)
    return estimate_model(counts, chain, np.concatenate(boundaries), code, gc_edges)


def _count_sequences(
    sequences: Iterable[Sequence], genes: Features, gc_edges: Floats, max_bases: int = 10**9
) -> AnnotationCounts:
    contigs = ConcatenatedGenome.from_sequences(sequences)
    exons, intervals = to_exon_chain(genes, contigs), contigs.sample_intervals(max_bases)
    counts = count_annotation(contigs, exons, intervals, get_genetic_code(1), gc_edges, False)
    if max_bases >= contigs.ends[-1]:
        return AnnotationCounts(counts, exons, contigs.starts)
    starts, ends = np.array(sorted(intervals)).T
    is_inside = np.searchsorted(starts, exons["start"], "right") > np.searchsorted(ends, exons["end"])
    return AnnotationCounts(counts, exons[is_inside], np.union1d(contigs.starts, starts))


def is_intact(gene: Feature) -> bool:
    is_pseudogene = any(key in ("pseudo", "pseudogene") and value.lower() != "false" for key, value in gene.qualifiers)
    return not (is_pseudogene or gene.get("partial") == "true" or gene.partial5 or gene.partial3)


def _list_coding_kmers(genome: Genome, gene: Feature) -> list[bytes]:
    bases = gene.get_bases(genome[gene.seqid]).upper()
    return [bases[start : start + _KMER_LENGTH] for start in range(len(bases) - _KMER_LENGTH + 1)]
