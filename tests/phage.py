"""A seeded synthetic phage genome. It is too short to train on and has genes on both strands."""

from functools import cache

from guiapp.genome.bases import reverse_complement
from tests.dna import generate_dna, generate_gene

SECOND_START = 45  # The offset in bases of a second in-frame ATG in every gene.


@cache
def generate_phage_dna(gene_count=16):
    bases = b""
    for seed in range(gene_count):
        gene = generate_gene(200 + 10 * seed, seed)
        gene = b"TAATTAATTAAGGAGGTAAAACC" + gene[:SECOND_START] + b"ATG" + gene[SECOND_START + 3 :]
        spacer = generate_dna(40 + seed, seed, gc=0.3)
        bases += spacer + (reverse_complement(gene) if seed % 4 == 3 else gene)
    return bases + generate_dna(60, gc=0.3)


def write_phage(directory):
    path = directory / "phage.fna"
    path.write_bytes(b">phage\n" + generate_phage_dna() + b"\n")
    return path
