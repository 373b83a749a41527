"""Random proteins and their diverged copies."""

import numpy as np

import guiapp
from guiapp.genome.protein import translate_feature
from tests.dna import make_genome
from tests.phage import generate_phage_dna

_SYMBOLS = list("ARNDCQEGHILKMFPSTWYV")


def make_protein(rng: np.random.Generator, length: int) -> str:
    return "".join(rng.choice(_SYMBOLS, length))


def mutate_protein(rng: np.random.Generator, protein: str, substitution_rate: float, indel_rate: float = 0.0) -> str:
    parts = []
    for residue in protein:
        if rng.random() < indel_rate:
            parts.append("" if rng.random() < 0.5 else residue + make_protein(rng, rng.integers(1, 4)))
        else:
            parts.append(make_protein(rng, 1) if rng.random() < substitution_rate else residue)
    return "".join(parts)


def write_phage_proteins(directory, name="known.faa", rows=range(6)):
    """Write diverged copies of some proteins of the synthetic phage, each with a product and a symbol."""
    genome, rng = make_genome(generate_phage_dna()), np.random.default_rng(0)
    genes = list(guiapp.find_genes(genome))
    with (path := directory / name).open("w") as file:
        for row in rows:
            protein = mutate_protein(rng, translate_feature(genes[row], genome.first), 0.2)
            file.write(f">NP_{row}.1 2.7.1.{row + 1}~~~kin{chr(ord('A') + row)}~~~Sugar kinase {row}\n{protein}\n")
    return path
