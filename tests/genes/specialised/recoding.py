"""Generates sequences in which only the later genes use a stop codon as a sense codon."""

import numpy as np

from guiapp.genome.bases import reverse_complement

_SUBSTITUTIONS = {15: ((b"CAA", b"CAG"), b"TAG"), 4: ((b"TGG",), b"TGA")}


def recode_range(bases, genes, start, code, fraction):
    """From `start` on, `fraction` of the Gln (code 15) or Trp (code 4) codons become the reassigned stop codon."""
    random, recoded, (synonyms, reassigned) = np.random.default_rng(code), bytearray(bases), _SUBSTITUTIONS[code]
    for gene in genes:
        if len(gene.pieces) == 1 and start <= gene.start and gene.end <= len(bases):
            orient = reverse_complement if gene.strand < 0 else bytes
            text = orient(bytes(recoded[gene.start : gene.end]))
            *codons, stop = (text[index : index + 3] for index in range(0, len(text), 3))
            codons = [reassigned if codon in synonyms and random.random() < fraction else codon for codon in codons]
            recoded[gene.start : gene.end] = orient(b"".join([*codons, b"TAA" if stop == reassigned else stop]))
    return bytes(recoded)
