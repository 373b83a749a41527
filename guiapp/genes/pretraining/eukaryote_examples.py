"""Builds labelled splice graphs from annotated genomes, with models that never saw the annotation."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiapp.evidence.gene_evidence import GeneEvidence, match_evidence_file
from guiapp.formats.evidence.reader import open_evidence_file
from guiapp.genes.common.finder import SplicedInputs
from guiapp.genes.eukaryote import pretrained
from guiapp.genes.eukaryote.concatenated_genome import ConcatenatedGenome
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.model_choice import rank_models
from guiapp.genes.eukaryote.network_inputs import ScoredRegion, SequenceInputs
from guiapp.genes.eukaryote.pretrained import GENERAL, VERTEBRATE
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.region_reader import BASES_ONLY, RegionReader
from guiapp.genes.eukaryote.sample import Sample
from guiapp.genes.eukaryote.self_training import SAMPLE_BASES, train_model
from guiapp.genes.eukaryote.sites import EDGE
from guiapp.genes.eukaryote.splice_graph import SpliceGraph, encode_ranges
from guiapp.genes.pretraining import eukaryote
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import Array, Floats, Ints
from guiapp.runtime.jobs import parallel_map

# Nearly half of its annotated genes are short ORFs that no evidence supports.
UNRELIABLE_SPECIES = ("Trypanosoma",)
_RNA, _PROTEINS = "rnaseq_introns.gff.gz", "protein_hints.gff.gz"
_FLY_PART = "rnaseq_introns_7-8mb.gff.gz", "rnaseq_7-8mb.wig.gz"
# For each species and source, the combinations of files in its evidence directory.
EVIDENCE_SETS: Mapping[tuple[str, str], list[tuple[str, ...]]] = {
    ("Arabidopsis", "athaliana_braker"): [(_RNA,), (_PROTEINS,), (_RNA, _PROTEINS), ("isoseq.bam",)],
    ("Arabidopsis", "athaliana_1pct"): [(_RNA,)],
    ("kiwifruit", "actinidia_3mb"): [(_RNA,), (_PROTEINS,), (_RNA, _PROTEINS)],
    ("Caenorhabditis", "celegans_1pct"): [(_RNA,)],
    ("Drosophila", "dmelanogaster_1pct"): [(_RNA,)],
    ("Drosophila", "dmelanogaster_chr4"): [("rnaseq.bam",)],
    ("Drosophila", "dmelanogaster_2L_3mb"): [(_RNA,), (_PROTEINS,), (_RNA, _PROTEINS)],
    ("Drosophila", "dmelanogaster_2R"): [
        (_RNA,), ("rnaseq_introns_0-8mb_deep.gff.gz",), _FLY_PART, (*_FLY_PART, "est_hints_7-8mb.gff.gz")
    ],
    ("fission yeast", "spombe_200genes"): [("rnaseq.bam",)],
    ("budding yeast", "scerevisiae"): [("rnaseq_chrI.bam",)],
}  # fmt: skip
_REGION_LENGTH = 200_000
_MAX_EVIDENCE_REGIONS, _FOREIGN_REGIONS = 20, 3
_ARC = np.dtype([("start", np.int64), ("end", np.int64), ("strand", np.int8)])


class LabelledGraph(NamedTuple):
    graph: SpliceGraph
    inputs: SequenceInputs
    labels: Floats  # See `GraphExample`.
    region: Region


class ExampleSet(NamedTuple):
    """The graphs of one genome under one model."""

    species: str
    source: str
    is_trained: bool  # Whether the model was trained on the genome.
    graphs: list[LabelledGraph]


def iter_sequence_examples(data_directory: Path) -> Iterator[ExampleSet]:
    for species, sources in eukaryote.SPECIES_SOURCES.items():
        for source in sources if species not in UNRELIABLE_SPECIES else ():
            genome = eukaryote.load_annotated_genome(data_directory, source)[0]
            reader, (trained, foreign) = RegionReader(genome), _choose_models(genome, species)
            intervals = reader.contigs.sample_intervals(10**9, _REGION_LENGTH)
            yield ExampleSet(species, source, True, _label_regions(reader, trained, intervals, genome))
            # Short inputs get another species' model.
            yield ExampleSet(
                species, source, False, _label_regions(reader, foreign, intervals[:_FOREIGN_REGIONS], genome)
            )
    names = eukaryote.VERTEBRATE_CHROMOSOME, *eukaryote.VERTEBRATE_GENE_SETS
    for index, (genome, _) in enumerate(eukaryote.load_vertebrate_genomes(data_directory)):
        reader = RegionReader(genome, BASES_ONLY) if index else RegionReader(genome)  # The gene sets repeat genes.
        annotated = eukaryote.load_annotated_genome(data_directory, names[index])[0]
        intervals = reader.contigs.sample_intervals(10**9, 2 * _REGION_LENGTH)
        graphs = _label_regions(reader, pretrained.load_models()[VERTEBRATE], intervals, annotated)
        yield ExampleSet(VERTEBRATE, names[index], False, graphs)


def iter_evidence_examples(data_directory: Path) -> Iterator[ExampleSet]:
    for (species, source), combinations in EVIDENCE_SETS.items():
        genome = eukaryote.load_annotated_genome(data_directory, source)[0]
        model = _choose_models(genome, species)[0]
        for names in combinations:
            paths = [data_directory / "evidence" / source / name for name in names]
            files = tuple(match_evidence_file(genome, path, open_evidence_file(path)) for path in paths)
            reader = RegionReader(genome, SplicedInputs(GeneEvidence(genome.sequences, files, names)))
            intervals = reader.contigs.sample_intervals(10**9, _REGION_LENGTH)
            intervals = [ends for ends in intervals if reader.read(*ends).has_evidence][:_MAX_EVIDENCE_REGIONS]
            yield ExampleSet(species, source, True, _label_regions(reader, model, intervals, genome))


@cache
def _choose_models(genome: Genome, species: str) -> tuple[Model, Model]:
    """Return a self-trained model, and the best pretrained model of another species."""
    models = {name: model for name, model in pretrained.load_models().items() if name != species}
    sample = Sample.from_reader(RegionReader(genome), SAMPLE_BASES)
    foreign = next(name for name in rank_models(models, sample.regions[:1]) if name != GENERAL)
    return train_model(genome, sample, models, get_genetic_code(1)).model, models[foreign]


def _label_regions(
    reader: RegionReader, model: Model, intervals: list[tuple[int, int]], annotated: Genome
) -> list[LabelledGraph]:
    genes = annotated.annotations[0].features.select_kind("CDS")
    is_intact = np.array(list(map(eukaryote.is_intact, genes)), bool)
    exons, introns = _list_arcs(genes.take(is_intact), reader.contigs)
    non_intact = _list_arcs(genes.take(~is_intact), reader.contigs)[0]
    annotated_keys = list(map(_encode_arcs, (exons, introns)))
    unknown = IntervalSet.from_ranges(non_intact["start"], non_intact["end"])

    def label_region(interval: tuple[int, int]) -> LabelledGraph:
        region = reader.read(*interval)
        scored = ScoredRegion.from_region(region, model)
        exons, introns = scored.graph.exons, scored.graph.introns
        is_unknown = 2 * unknown.count_within(exons["start"], exons["end"]) > exons["end"] - exons["start"]
        is_unknown |= (exons["site5"] == EDGE) | (exons["site3"] == EDGE)
        is_unknown = np.append(is_unknown, is_unknown[introns["left_exon"]] | is_unknown[introns["right_exon"]])
        is_annotated = np.concatenate(
            list(map(np.isin, map(_encode_arcs, (exons, introns)), annotated_keys, strict=True))
        )
        labels = np.where(is_annotated, 1.0, is_unknown - 1.0)
        strands = tuple(map(replace, region.strands))  # The copies lack the encodings, which would fill the memory.
        return LabelledGraph(
            scored.graph, scored.build_inputs(), labels, replace(region, strands=(strands[0], strands[1]))
        )

    return list(parallel_map(label_region, intervals))


def _list_arcs(genes: Features, contigs: ConcatenatedGenome) -> tuple[Array, Array]:
    """Return the coding exons and introns of all isoforms, on the axis."""
    gene_rows = np.repeat(np.arange(len(genes)), genes.piece_count)
    exons, rows = np.empty(len(gene_rows), _ARC), contigs.locate_features(genes)[gene_rows]
    exons["start"], exons["end"], exons["strand"] = genes.piece_start, genes.piece_end, genes.piece_strand
    exons, gene_rows = contigs.to_axis(exons, rows)[rows >= 0], gene_rows[rows >= 0]
    exons = exons[np.lexsort((exons["start"], gene_rows))]
    introns = exons[:-1].copy()
    introns["start"], introns["end"] = exons["end"][:-1], exons["start"][1:]
    return exons, introns[np.diff(gene_rows) == 0]


def _encode_arcs(arcs: Array) -> Ints:
    return encode_ranges(arcs["start"], arcs["end"]) * arcs["strand"]
