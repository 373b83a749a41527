"""Builds test sequences from the bundled example, which no model is fitted on, and from random DNA."""

from functools import cache

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.rna.finder import find_candidates
from guiapp.genome.bases import reverse_complement
from guiapp.genome.sequence import Sequence
from guiapp.runtime.files import get_resource_path
from tests.dna import generate_dna

FLANK_LENGTH = 700
ARMLESS_TRNA = b"ATTCTTATAGTTTAATAAGAATATTTGACTTCCAATCAAAAGGTTTTTAAGAATA"  # Designed: glycine, without a T arm.
CRISPR_REPEAT = b"GTTTCAGTCCCTTGCGGGATCAACTGTAAC"


@cache
def load_example():
    return load(get_resource_path("example.gbk.gz"))


@cache
def list_example_candidates():
    return find_candidates(load_example().first)


def get_example_gene(product, anticodon=None):
    """Return the bases and the candidate of the first call with this product."""
    for candidate in list_example_candidates():
        if candidate.feature.get("product") == product and (not anticodon or candidate.anticodon.bases == anticodon):
            return candidate.feature.get_bases(load_example().first).upper(), candidate
    raise LookupError(product)


def build_selenocysteine_trna():
    acceptor, d_arm, anticodon_arm = b"GGAAGTGC", b"GTTGCCTCCTGGTGGGGCAC", b"CCGGTCTTCAAAACCGG"
    variable_arm, t_arm = b"TGGGACCGTAAGGTCCCG", b"GTGGGTTCGATTCCCAC"
    return acceptor + d_arm + anticodon_arm + variable_arm + t_arm + reverse_complement(acceptor) + b"GCCA"


def build_crispr_array(copy_count, seed=0):
    spacers = [generate_dna(33 + index % 4, seed + index + 100) for index in range(copy_count - 1)]
    return CRISPR_REPEAT.join([b"", *spacers, b""])


def add_flanks(bases):
    return generate_dna(FLANK_LENGTH, 1) + bases + generate_dna(FLANK_LENGTH, 2)


def find_confident(bases, **options):
    return [candidate for candidate in find_candidates(Sequence("chr", bases, **options)) if candidate.log_odds > 0]


def mutate_bases(bases, rate, seed=0):
    is_mutated = np.random.default_rng(seed).random(len(bases)) < rate
    replacements = generate_dna(len(bases), seed + 1000)
    return bytes(np.where(is_mutated, list(replacements), list(bases)).tolist())
