"""Builds the reference for scoring from an annotation, after checking that it matches the sequence."""

from dataclasses import dataclass

import numpy as np

from guiapp.evaluation.gene_match import is_pseudo_or_partial, is_pseudogene
from guiapp.evaluation.sequence_index import SequenceIndex
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features, has_cds
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.runtime.errors import InputError

_CHECKED_GENE_COUNT = 150
_MIN_ORF_FRACTION = 0.75
_STOPS_OF_ANY_CODE = (b"TAA", b"TAG", b"TGA", b"AGA", b"AGG")


@dataclass(frozen=True, eq=False)
class Reference:
    """Intervals and boundaries are unstranded `SequenceIndex` coordinates. Pseudogenes are in neither class."""

    name: str
    genes: Features
    intact: BoolArray
    coding: IntervalSet
    noncoding: IntervalSet
    boundaries: Ints


def find_reference(genome: Genome) -> Reference | None:
    """Return the reference of the first annotation with CDS, or None if no annotation was opened."""
    annotations = genome.annotations
    for annotation in annotations:
        if has_cds(annotation.features):
            return get_reference(genome, annotation)
    if genome.report.unplaced:
        raise InputError(
            f"The annotation names sequences that are not open, such as {next(iter(genome.report.unplaced))}. "
            "It may belong to another assembly: open that one, or match the names in the window's Load report."
        )
    return get_reference(genome, annotations[0]) if annotations else None


def require_reference(genome: Genome) -> Reference:
    if reference := find_reference(genome):
        return reference
    raise InputError(f"{genome.name} has no annotation to score against. Also open an annotation with CDS.")


def get_reference(genome: Genome, annotation: Annotation) -> Reference:
    reference = genome.cache.get(("reference", annotation), lambda: _build_reference(genome, annotation))
    if isinstance(reference, str):
        raise InputError(reference)
    return reference


def _build_reference(genome: Genome, annotation: Annotation) -> Reference | str:
    """Return the reference or an error message. The message is returned, not raised, so that it is cached."""
    genes = annotation.features.select_kind("CDS")
    pseudo, intact = is_pseudogene(genes), ~is_pseudo_or_partial(genes)
    functional = genes.take(~pseudo)
    if not len(functional):
        return f"{annotation.name} has no CDS to score against. Use an annotation with protein-coding genes."
    rows = np.unique(np.linspace(0, len(functional) - 1, _CHECKED_GENE_COUNT).astype(int)).tolist()
    invalid_count = sum(not _is_orf(genome, functional[row]) for row in rows)
    if invalid_count > (1 - _MIN_ORF_FRACTION) * len(rows):
        return (
            f"{annotation.name} seems to belong to another assembly: {invalid_count} of {len(rows)} checked CDS "
            "have internal stop codons in this sequence. Open the assembly that it annotates."
        )
    index = SequenceIndex.from_genome(genome)
    pieces = index.map_pieces(functional)
    coding = IntervalSet.from_ranges(*pieces)
    noncoding = index.get_intervals() - coding - IntervalSet.from_ranges(*index.map_pieces(genes.take(pseudo)))
    return Reference(annotation.name, genes, intact, coding, noncoding, np.unique(np.concatenate(pieces)))


def _is_orf(genome: Genome, gene: Feature) -> bool:
    sequence = genome[gene.seqid]
    bases = gene.get_bases(sequence)[gene.phase :].upper()
    if "*" not in get_genetic_code(sequence.reading_code).translate(bases)[:-1]:
        return True
    # Under an undeclared genetic code, a gene still ends in a stop codon that does not occur earlier in it.
    codons = [bases[start : start + 3] for start in range(0, len(bases), 3)]
    return codons[-1] in _STOPS_OF_ANY_CODE and codons[-1] not in codons[:-1]
