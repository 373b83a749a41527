"""Creates a finder for a genome: trained on the genome if possible, else with the pretrained generic model."""

from dataclasses import replace

import numpy as np

from guiapp.genes.common.code_choice import CodeChoice, CodeOrigin, choose_code
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.calls import GeneCalls
from guiapp.genes.prokaryote.candidates import Candidates, get_block_candidates
from guiapp.genes.prokaryote.codes import detect_code
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genes.prokaryote.learning import learn_profile, train_supervised, train_unsupervised
from guiapp.genes.prokaryote.model import PretrainedWeights, load_pretrained_weights
from guiapp.genes.prokaryote.reference import match_genes
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import parallel_map, report_progress

MIN_TRAINING_BASES = 100_000
_MIN_TRAINING_GENES = 80
_MAX_TRAINING_BLOCKS = 16  # More bases do not improve the model.
_MAX_GC_DEVIATION = 0.06
# A genome below both limits is probably a phage, whose genes the generic model finds better than its own model.
_MAX_PHAGE_BASES, _MAX_PHAGE_MEDIAN_GENE_LENGTH = 200_000, 550


def train(
    genome: Genome,
    code: CodeChoice | int | None = None,
    annotation: Features | None = None,
    weights: PretrainedWeights | None = None,
) -> ProkaryoteFinder:
    """Train on all sequences of `genome` together, or on the CDS features of `annotation` if it is set.

    If `code` is None, the genetic code is the one that the genome's file states, else it is detected.
    """
    weights = weights or load_pretrained_weights()
    generic = weights.profile.generic
    report_progress("Learning what this genome's genes look like")
    choice = choose_code(
        genome, code, lambda: CodeChoice(detect_code(genome, generic.coding).code, CodeOrigin.DETECTED)
    )
    table, is_detected = get_genetic_code(choice.number), choice.origin == CodeOrigin.DETECTED

    def build_generic_finder(reason: str, default_code: GeneticCode = table) -> ProkaryoteFinder:
        codes_vary, code_summary = is_detected and len(genome.sequences) > 1, choice.describe()
        if codes_vary:
            code_summary = f"Genetic code {default_code.number}, unless a sequence states or shows another."
        summary = f"General prokaryote model: {reason}. {code_summary}"
        profile = replace(weights.profile, generic=generic.with_code(default_code))
        return ProkaryoteFinder(default_code.number, summary, profile, weights.generic_networks, codes_vary)

    if annotation is None and genome.length < MIN_TRAINING_BASES:
        return build_generic_finder(f"{genome.length:,} bases are too few to train on")
    blocks = load_training_blocks(genome, table)
    if annotation is None:
        if _measure_gc_deviation(blocks) > _MAX_GC_DEVIATION:
            default_code = get_genetic_code() if is_detected else table
            return build_generic_finder("the sequences seem to be from several species", default_code)
        species_table, calls = train_unsupervised(blocks)
    else:
        genes, index = annotation.select_kind("CDS"), get_block_index(genome)
        start_rows = [np.flatnonzero(match_genes(block, index, genes)[1]) for block in blocks]
        species_table, calls = train_supervised(blocks, start_rows)
    if (gene_count := sum(len(block.confident_genes) for block in calls)) < _MIN_TRAINING_GENES:
        if annotation is not None:
            raise InputError(
                f"Only {gene_count} annotated genes are long ORFs in genetic code {table.number}, and training "
                f"needs {_MIN_TRAINING_GENES}. Check the code, or train without the annotation."
            )
        return build_generic_finder("there are too few clear genes to train on")
    if annotation is None and _resembles_phage(genome, calls):
        return build_generic_finder("the genome is small and has short genes, like a phage")

    is_annotated = annotation is not None
    profile = learn_profile(generic.with_code(table), species_table, calls, is_annotated)
    source = "annotated in" if is_annotated else "found in"
    summary = f"Prokaryote model trained on {gene_count:,} genes {source} {genome.name}. {choice.describe()}"
    return ProkaryoteFinder(table.number, summary, profile, weights.species_networks)


def load_training_blocks(genome: Genome, code: GeneticCode) -> list[Candidates]:
    """Return the candidates of evenly spaced blocks."""
    block_count = len(get_block_index(genome))
    blocks = np.linspace(0, block_count - 1, min(block_count, _MAX_TRAINING_BLOCKS)).astype(int).tolist()
    return list(parallel_map(lambda block: get_block_candidates(genome, block, code, use_cache=True), blocks))


def _resembles_phage(genome: Genome, calls: list[GeneCalls]) -> bool:
    if genome.length >= _MAX_PHAGE_BASES:
        return False
    lengths = np.concatenate([block.candidates.length[block.genes] for block in calls])
    return bool(np.median(lengths) < _MAX_PHAGE_MEDIAN_GENE_LENGTH)


def _measure_gc_deviation(blocks: list[Candidates]) -> float:
    """Return the standard deviation of GC content between sequences, weighted by their ORF counts."""
    indices = np.concatenate([b.chunks.sequence_index[b.chunks.locate(b.orfs.start[::8])[0]] for b in blocks])
    if not len(indices):
        return 0.0
    gc = np.concatenate([block.gc[::8, 1] for block in blocks])
    return float((np.bincount(indices, gc) / np.maximum(np.bincount(indices), 1))[indices].std())
