"""Breaks annotated genes at random, which gives examples with known answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genome import Genome

_STOP_CODONS = b"TAA", b"TAG"  # Not TGA, which code 4 translates.


class Mutation(NamedTuple):
    start: int
    end: int
    bases: bytes  # These replace the bases from `start` to `end`.


class SeededGenome(NamedTuple):
    """All coordinates are those of the mutated `genome`."""

    genome: Genome
    broken_genes: list[Feature]
    sites: list[int]  # Of each broken gene's mutation.
    intact_genes: list[Feature]
    other_features: list[Feature]


def seed_breaks(
    genome: Genome,
    genes: Iterable[Feature],
    fraction: float,
    seed: int,
    shifts: Sequence[int] = (-1, 1),
    other_features: Iterable[Feature] = (),
) -> SeededGenome:
    """Mutate a random `fraction` of the one-piece `genes`, anywhere between the start codon and the stop codon.

    Each gets one of `shifts`: -1 deletes a base, 1 inserts one, and 0 replaces a codon by a stop codon.
    A position that two genes share is not mutated. `other_features` are only moved to the new coordinates.
    """
    random, sequences, other_features = np.random.default_rng(seed), dict(genome.sequences), list(other_features)
    result = SeededGenome(genome, [], [], [], [])
    for seqid, group in groupby(sorted(genes, key=attrgetter("seqid", "start")), attrgetter("seqid")):
        members, sequence = list(group), genome[seqid]
        depth = np.zeros(2 * sequence.length, np.int8)
        for gene in members:
            depth[gene.start : gene.end] += 1
        mutations = {}
        for gene in members:
            if random.random() < fraction and gene.end <= sequence.length:
                mutation = _draw_mutation(gene, int(random.choice(shifts)), random)
                if depth[mutation.start : mutation.start + 3].max() == 1:
                    mutations[gene] = mutation
        ordered, bases = sorted(mutations.values()), bytearray(sequence.get_bases())
        for start, end, replacement in reversed(ordered):
            bases[start:end] = replacement
        sequences[seqid] = replace(sequence, source=bytes(bases))
        offsets = np.zeros(len(depth) + 1, np.int64)
        for start, end, replacement in ordered:
            offsets[start + 1] += len(replacement) - (end - start)
        offsets = np.cumsum(offsets)
        result.broken_genes.extend(_move_feature(gene, offsets) for gene in mutations)
        result.sites.extend(start + int(offsets[start]) for start, _, _ in mutations.values())
        result.intact_genes.extend(_move_feature(gene, offsets) for gene in members if gene not in mutations)
        result.other_features.extend(_move_feature(item, offsets) for item in other_features if item.seqid == seqid)
    return result._replace(genome=Genome.from_sequences(*sequences.values()))


def _draw_mutation(gene: Feature, shift: int, random: np.random.Generator) -> Mutation:
    position = int(random.integers(gene.start + 3, gene.end - 3))
    if shift:
        return Mutation(position, position + (shift < 0), b"ACGT"[random.integers(4) :][: shift > 0])
    position -= (position - gene.start) % 3
    codon = _STOP_CODONS[random.integers(len(_STOP_CODONS))]
    return Mutation(position, position + 3, codon if gene.strand > 0 else reverse_complement(codon))


def _move_feature(feature: Feature, offsets: np.ndarray) -> Feature:
    pieces = (Piece(a + int(offsets[a]), b + int(offsets[b]), strand) for a, b, strand in feature.pieces)
    return replace(feature, pieces=tuple(pieces))
