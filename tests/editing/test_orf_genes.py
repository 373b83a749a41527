import pytest

from guiapp.editing.orf_genes import find_longest_gene, list_orf_genes
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.locus import Locus
from tests.dna import make_genome


@pytest.mark.parametrize("strand", [1, -1])
def test_orf_genes_extend_from_each_start_codon_to_the_stop(strand):
    bases = b"CTAACCCATGCCCGTGCCCTAGCC"
    sequence = make_genome(bases if strand > 0 else reverse_complement(bases)).first
    start = 10 if strand > 0 else len(bases) - 13
    genes = list_orf_genes(sequence, Locus("chr", start, start + 3, strand), get_genetic_code(11))
    assert [gene.get_bases(sequence) for gene in genes] == [b"ATGCCCGTGCCCTAG", b"GTGCCCTAG"]
    assert find_longest_gene(sequence, Locus.from_sequence(sequence), get_genetic_code(11)) == genes[0]
