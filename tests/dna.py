"""Seeded random sequences for tests."""

import numpy as np

from guiapp.genome.bases import decode_bases, encode_bases, reverse_complement
from guiapp.genome.genetic_code import CODONS, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence

# Constructed to have the base counts of the worked example in Grosse (2000), section 17.2.
WORKED_EXAMPLE = b"GGAGATTCGGAGATGGCAGTCTTTGGGGCCGCCGCCCCCTACCTGCGCAAGTCA"


def generate_dna(length, seed=0, gc=0.5):
    probabilities = [(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2]
    return decode_bases(np.random.default_rng(seed).choice(4, length, p=probabilities).astype(np.uint8))


def mutate_bases(rng, bases, rate):
    shifts = (rng.random(len(bases)) < rate) * rng.integers(1, 4, len(bases))
    return decode_bases(((encode_bases(bases) + shifts) % 4).astype(np.uint8))


def generate_gene(codon_count, seed=0, strand=1):
    """Return ATG, sense codons with a strong positional base bias, and TAA: `codon_count` codons in total."""
    base_frequencies = np.array([[0.25, 0.15, 0.5, 0.1], [0.4, 0.2, 0.1, 0.3], [0.1, 0.4, 0.2, 0.3]])
    codon_usage = np.einsum("i,j,k->ijk", *base_frequencies).ravel() * ~get_genetic_code().stops
    body = np.random.default_rng(seed).choice(CODONS, codon_count - 2, p=codon_usage / codon_usage.sum())
    gene = f"ATG{''.join(body)}TAA".encode()
    return gene if strand > 0 else reverse_complement(gene)


def make_genome(bases, circular=False):
    return Genome.from_sequences(Sequence("chr", bases, circular))


def make_organelle(blocks, code, gc=0.4):
    """Return genes that contain the conserved blocks, in random synonymous codons of `code`."""
    random, amino_acids = np.random.default_rng(code), get_genetic_code(code).amino_acids
    bases = b""
    for seed, gene_blocks in enumerate(blocks.values()):
        filler = "".join(random.choice(list("LLLSSSIIFFTAGVPM"), 80))
        codons = (
            random.choice(
                [codon for codon, amino_acid in zip(CODONS, amino_acids, strict=True) if amino_acid == residue]
            )
            for residue in filler.join(["M", *gene_blocks, ""])
        )
        bases += generate_dna(300, seed, gc) + b"TAA" + "".join(codons).encode() + b"TAA"
    return bases
