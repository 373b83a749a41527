"""A small genome with every kind of location and qualifier that a conversion could lose."""

import random

import guiapp
from guiapp import Feature, Features, Genome, Piece
from guiapp.genome.sequence import Sequence

LENGTH = 3000


def make_feature(kind, *pieces, seqid="circle", qualifiers=(), **fields):
    return Feature(seqid, kind, tuple(Piece(*piece) for piece in pieces), qualifiers=tuple(qualifiers), **fields)


ROWS = [
    make_feature("gene", (10, 400, -1), qualifiers=[("ID", "g1"), ("gene", "abcD")], source="RefSeq"),
    make_feature("mRNA", (300, 400, -1), (10, 200, -1), qualifiers=[("ID", "t1"), ("Parent", "g1")]),
    make_feature("CDS", (300, 391, -1), (20, 200, -1), qualifiers=[("Parent", "t1")], phase=1, partial5=True),
    make_feature("CDS", (500, 590, 1), (900, 960, -1), qualifiers=[("trans_splicing", "true")], score=0.1 + 0.2),
    make_feature("misc_feature", (1000, 1010, 0), qualifiers=[("note", "a;b=c, 5% | \u03b2\n"), ("note", "2")]),
    make_feature("misc_feature", (1100, 1101, 1), qualifiers=[("score", "007"), ("start", "x"), ("n", "007")]),
    make_feature("CDS", (2900, 3050, -1), qualifiers=[("product", "across"), ("pseudo", "true")], partial3=True),
    make_feature("CDS", (2950, 2980, 1), (3020, 3080, 1)),
    make_feature("tRNA", (0, 70, 1), seqid="line", partial5=True, partial3=True, score=0.0),
]


def build_genome():
    bases = bytes(random.Random(1).choices(b"ACGT", k=LENGTH))
    genome = Genome.from_sequences(Sequence("circle", bases, circular=True), Sequence("line", bases[:900]))
    return guiapp.load(genome, Features.from_features(ROWS))


def list_rows(features):
    """`Feature` compares equal regardless of its links."""
    return [(feature, feature.id, feature.parent) for feature in features]
