"""A seeded genome with spliced genes, and its annotation."""

from functools import cache
from itertools import islice, pairwise

import numpy as np

from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from tests.dna import generate_dna, generate_gene


def _generate_intron(length, seed):
    body = generate_dna(length - 21, seed, gc=0.25)
    return b"GTAAGT" + body[:-8] + b"TACTAAC" + body[-8:] + b"TTTTTCAG"


@cache
def generate_spliced_dna(length, seed=0, name="chr"):
    """Return about `length` bases and their genes, on both strands and with up to four introns in any phase."""
    random = np.random.default_rng(seed)
    bases, genes = bytearray(), []
    while len(bases) < length:
        bases += generate_dna(int(random.integers(300, 1500)), random.integers(2**32), gc=0.4)
        coding = generate_gene(int(random.integers(200, 600)), random.integers(2**32))
        junctions = random.choice(np.arange(61, len(coding) - 60, 61), random.integers(5), replace=False)
        transcript, exons = b"CAAA", []
        for start, end in pairwise([0, *sorted(junctions.tolist()), len(coding)]):
            intron = _generate_intron(int(random.choice([55, 60, 70, 90, 400])), random.integers(2**32))
            transcript += intron * (start > 0)
            exons.append((len(transcript), len(transcript) + end - start))
            transcript += coding[start:end]
        offset, strand = len(bases), int(random.choice([1, -1]))
        if strand < 0:
            exons = [(len(transcript) - end, len(transcript) - start) for start, end in exons]
        bases += transcript if strand > 0 else reverse_complement(transcript)
        pieces = tuple(Piece(offset + start, offset + end, strand) for start, end in exons)
        genes.append(Feature(name, "CDS", pieces))
    return bytes(bases + generate_dna(500, seed, gc=0.4)), Features.from_features(genes)


def generate_nested_dna(host_count, seed=0, inner_count=1):
    """Return bases, and forward genes in lists: a host, then the `inner_count` genes inside its first intron."""
    source, genes = generate_spliced_dna(12_000 * host_count * (1 + inner_count), seed)
    forward_genes = [gene for gene in genes if gene.strand > 0]
    hosts = [gene for gene in forward_genes if len(gene.pieces) > 1][:host_count]
    others = (gene for gene in forward_genes if gene not in hosts)
    bases, groups = bytearray(), []

    def append_range(start, end, gene):
        """Return the pieces of `gene` in the range, at their new positions."""
        shift = len(bases) - start
        bases.extend(source[start:end])
        return tuple(Piece(first + shift, last + shift, 1) for first, last, _ in gene.pieces if start <= first < end)

    for host in hosts:
        position = host.pieces[0].end + 25
        head = append_range(host.start - 300, position, host)
        inner = [append_range(gene.start - 300, gene.end + 300, gene) for gene in islice(others, inner_count)]
        tail = append_range(position, host.end + 300, host)
        groups.append([Feature("chr", "CDS", pieces) for pieces in (head + tail, *inner)])
    return bytes(bases), groups
