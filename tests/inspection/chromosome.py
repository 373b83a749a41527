"""A short chromosome with one spliced gene and one reverse-strand gene."""

from dataclasses import replace

from guiapp import Feature, Features
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Piece
from guiapp.genome.genome import Annotation
from tests.dna import generate_dna, generate_gene, make_genome

FORWARD_GENE, REVERSE_GENE = generate_gene(200, 1), generate_gene(100, 2)
SPACERS = [generate_dna(length, length) for length in (100, 50, 31, 70)]
CHROMOSOME = b"".join(
    [
        SPACERS[0],
        FORWARD_GENE[:100],
        SPACERS[1],
        FORWARD_GENE[100:],
        SPACERS[2],
        reverse_complement(REVERSE_GENE),
        SPACERS[3],
    ]
)
SPLICED_CDS = Feature("chr", "CDS", (Piece(100, 200, 1), Piece(250, 750, 1)))
REVERSE_CDS = Feature("chr", "CDS", (Piece(781, 1081, -1),))


def make_annotated(*features, bases=CHROMOSOME, circular=False):
    return replace(make_genome(bases, circular), annotations=(Annotation("genes", Features.from_features(features)),))
