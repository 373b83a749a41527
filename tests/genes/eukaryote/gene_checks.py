from dataclasses import replace
from itertools import pairwise

from guiapp.genome.feature import Piece
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.locus import Locus


def get_structures(genes):
    return {gene.pieces for gene in genes}


def compute_match_fraction(genes, reference):
    return len(get_structures(genes) & get_structures(reference)) / max(len(reference), len(genes))


def translate_gene(gene, genome, code=1):
    return get_genetic_code(code).translate(gene.get_bases(genome[gene.seqid])[gene.phase :])


def assert_well_formed(gene, genome, code=1):
    protein = translate_gene(gene, genome, code)
    assert "*" not in protein[:-1]
    assert gene.partial5 or protein[0] == "M"
    assert gene.partial3 or protein[-1] == "*"
    assert 0 <= gene.start < gene.end <= genome[gene.seqid].length


def get_inner_codon(gene, piece_index=0):
    """Return a codon about 30 bases into a piece of `gene`."""
    start, end, strand = gene.pieces[piece_index]
    offset = 30 + (gene.phase - sum(piece.end - piece.start for piece in gene.pieces[:piece_index])) % 3
    first = start + offset if strand > 0 else end - offset - 3
    return Locus(gene.seqid, first, first + 3, strand)


def mirror_gene(gene, length):
    """Return `gene` as it lies on the reverse complement of a sequence of `length` bases."""
    return replace(gene, pieces=tuple(Piece(length - end, length - start, -sign) for start, end, sign in gene.pieces))


def shift_gene(gene, shift):
    return replace(gene, pieces=tuple(Piece(start + shift, end + shift, sign) for start, end, sign in gene.pieces))


def list_introns(gene):
    return [(left.end, right.start) for left, right in pairwise(sorted(gene.pieces))]
