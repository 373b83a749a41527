"""A sequence with two genes, RNA evidence for the first one's UTRs and isoforms, and a finder that calls both."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.locus import select_overlapping
from tests.reads import Read, write_bam

LENGTH = 6000
CDS = (1500, 1800), (2100, 2190), (2400, 2700)
NEIGHBOUR_CDS = ((4000, 4300),)
EXONS = (900, 1000), (1450, 1800), (2100, 2190), (2400, 3000)
UTR_INTRON, FIRST_INTRON, SECOND_INTRON = (1000, 1450), (1800, 2100), (2190, 2400)
SKIPPING_INTRON, EXTRA_EXON = (1800, 2400), (1902, 1962)
SHIFTED_ACCEPTOR, FRAMESHIFT_ACCEPTOR = 2112, 2131
MAIN_JUNCTIONS = dict.fromkeys((UTR_INTRON, FIRST_INTRON, SECOND_INTRON), 40)


def generate_bases():
    """No frame has a stop codon, except those that end the genes and the two that a frameshift reaches."""
    bases = bytearray(b"C" * LENGTH)
    motifs = {1500: b"ATG", 2697: b"TAA", 4000: b"ATG", 4297: b"TAA", 2170: b"TAACTAACC"}
    motifs |= dict.fromkeys((1000, 1800, 2190, EXTRA_EXON[1]), b"GT")
    motifs |= {site - 2: b"AG" for site in (1450, 2100, 2400, EXTRA_EXON[0], SHIFTED_ACCEPTOR, FRAMESHIFT_ACCEPTOR)}
    for start, motif in motifs.items():
        bases[start : start + len(motif)] = motif
    return bytes(bases)


def make_cds(exons, strand=1, seqid="chr"):
    pieces = tuple(Piece(start, end, strand) for start, end in sorted(exons)[::strand])
    return Feature(seqid, "CDS", pieces, score=0.9, qualifiers=(("transl_table", "1"),), source=FRAMESCOPE_SOURCE)


def write_junctions(path, junctions, source="E"):
    rows = (f"chr\tb2h\tintron\t{a + 1}\t{b}\t0\t.\t.\tmult={n};src={source}\n" for (a, b), n in junctions.items())
    path.write_text("".join(rows))
    return path


def write_coverage(path, depths):
    """`depths` maps ranges to their depth, which is added where they overlap."""
    depth = np.zeros(LENGTH, int)
    for (start, end), value in depths.items():
        depth[start:end] += value
    path.write_text("".join(f"chr\t{x}\t{x + 1}\t{depth[x]}\n" for x in np.flatnonzero(depth)))
    return path


def make_read(exons):
    gaps = [f"{right[0] - left[1]}N" for left, right in pairwise(exons)]
    return Read(
        exons[0][0], "".join(f"{end - start}M{gap}" for (start, end), gap in zip(exons, [*gaps, ""], strict=True))
    )


def write_reads(path, read_counts):
    reads = [read for exons, count in read_counts.items() for read in [make_read(exons)] * count]
    return write_bam(path, reads, {"chr": LENGTH})


@dataclass(frozen=True, eq=False)
class FixedFinder:
    """Calls the given genes, so that no test depends on training."""

    genes: Features
    organism, genetic_code, summary = "eukaryote", 1, "A fixed model."

    def predict_genes(self, genome, locus, options):
        return select_overlapping(genome, self.predict_all_genes(genome, options), locus)

    def predict_all_genes(self, genome, options):
        return self.genes.take(self.genes.score >= options.confidence)

    def explain(self, genome, codon, options):
        return None

    def score_genes(self, genome, genes):
        return [None] * len(genes)

    def compute_frame_posteriors(self, genome, locus, bin_count):
        return np.zeros((6, bin_count))


def mock_finder(monkeypatch, *genes):
    finder = FixedFinder(Features.from_features(genes or map(make_cds, (CDS, NEIGHBOUR_CDS))))
    monkeypatch.setattr("guiapp.plugins.genes.get_trained_model", lambda *arguments: finder)


def write_inputs(directory):
    """Return a FASTA file, and evidence for UTRs, a skipped exon and an alternative acceptor."""
    (fasta := directory / "genome.fna").write_bytes(b">chr\n" + generate_bases() + b"\n")
    junctions = MAIN_JUNCTIONS | {SKIPPING_INTRON: 30, (1800, SHIFTED_ACCEPTOR): 20}
    coverage = write_coverage(directory / "depth.bedgraph", dict.fromkeys(EXONS, 60))
    return fasta, [write_junctions(directory / "introns.gff", junctions), coverage]
