"""Seeded genomes with known genes, and samples of them."""

import numpy as np

from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sample import Sample
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna, generate_gene


def make_gene(*edges, strand=1, seqid="chr", kind="CDS", **qualifiers) -> Feature:
    """`edges` alternates exon starts and ends, in ascending order."""
    pieces = [Piece(start, end, strand) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return Feature(seqid, kind, tuple(pieces[:: strand or 1]), qualifiers=tuple(qualifiers.items()))


def _make_sequence(name, gene_count, seed, spacer, gc):
    rng = np.random.default_rng(seed)
    bases, features = generate_dna(spacer, seed, gc), []
    for index in range(gene_count):
        strand = int(rng.choice([1, -1]))
        gene = generate_gene(int(rng.integers(100, 300)), 1000 * seed + index, strand)
        end = len(bases) + len(gene)
        features.append(make_gene(len(bases), end, strand=strand, seqid=name, ID=f"{name}_{index}"))
        bases += gene + generate_dna(int(rng.integers(spacer // 2, 2 * spacer)), 1000 * seed + index + 1, gc)
    return Sequence(name, bases), features


def make_annotated_genome(gene_count=80, seed=1, contig_count=1, spacer=500, gc=0.5, name="genome") -> Genome:
    """Each contig has `gene_count` genes, separated by about `spacer` random bases with G+C fraction `gc`."""
    parts = [_make_sequence(f"chr{n + 1}", gene_count, seed + n, spacer, gc) for n in range(contig_count)]
    annotation = Annotation("truth", Features.from_features(feature for _, features in parts for feature in features))
    return Genome(name, {sequence.name: sequence for sequence, _ in parts}, (annotation,))


def with_features(genome, features, name="truth") -> Genome:
    return Genome(genome.name, genome.sequences, (Annotation(name, Features.from_features(features)),))


def draw_sample(genome, scope=None, **options) -> Sample:
    return Sample.draw(genome, require_reference(genome), scope, **options)
