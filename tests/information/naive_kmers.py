"""A reference k-mer counter, and a sequence with repeats, ambiguous bases and biased composition."""

from collections import Counter

from tests.dna import generate_dna

MIXED_SEQUENCE = generate_dna(900) + b"A" * 700 + b"NRN" + generate_dna(300, gc=0.1) + b"N" * 700 + b"CAG" * 300
_BASE_TO_DIGIT = bytes.maketrans(b"ACGT", b"0123")


def count_naive_kmers(fragments, k):
    kmers = (fragment[i : i + k] for fragment in fragments for i in range(len(fragment) - k + 1))
    return Counter(int(kmer.translate(_BASE_TO_DIGIT), 4) for kmer in kmers if set(kmer) <= set(b"ACGT"))
