"""Generates the genomes, annotation and evidence that the random walk opens."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, starmap
from pathlib import Path

import guiapp
from guiapp.runtime.files import example_path
from tests.dna import generate_dna, generate_gene
from tests.isoform_dna import make_read, write_junctions
from tests.project.oriented_sample import write_record
from tests.reads import write_bam
from tests.spliced_dna import generate_spliced_dna

SPLICED_LENGTH = 20_000
UTR_LENGTH = 90
MAIN_READ_COUNT, ISOFORM_READ_COUNT = 20, 14


@dataclass(frozen=True)
class WalkInputs:
    genomes: dict[str, list[Path]]  # The files that are opened together, by the genome's name.
    evidence: list[Path]  # Of the spliced genome.
    proteins: Path  # Of the spliced genome.
    other_paths: list[Path]  # Further tracks, and an invalid file.


def write_inputs(directory):
    bases, genes = generate_spliced_dna(SPLICED_LENGTH)
    bases += generate_dna(500, 2) * 6 + generate_dna(1000, 3)  # For the repeats track.
    (fasta := directory / "spliced.fna").write_bytes(b">chr\n" + bases + b"\n")
    (annotation := directory / "spliced.gff3").write_text("".join(starmap(format_gene, enumerate(genes))))
    evidence = write_evidence(directory, genes, bases)
    proteins = directory / "proteins.faa"
    guiapp.open_project(fasta, annotation).export(proteins)
    (bed := directory / "track.bed").write_text("a\t100\t900\tone\t0\t-\nchr\t5\t5000\ttwo\nCG0037\t5\t5000\tthree\n")
    (invalid := directory / "bad.fa").write_bytes(bytes(range(256)))
    genomes = {
        "spliced": [fasta, annotation, *evidence],
        "unannotated": [fasta, *evidence],
        "contigs": [write_contigs(directory)],
        "circular": [write_record(directory)],
        "example": [example_path()],
    }
    return WalkInputs(genomes, evidence, proteins, [annotation, bed, invalid])


def write_contigs(directory):
    genes = b"".join(generate_gene(200 + 7 * i, i, (-1) ** i) + generate_dna(90, i) for i in range(40))
    path = directory / "contigs.fa"
    path.write_bytes(b">a\n" + genes + b"N" * 900 + genes.lower() + b"\n>tiny\nACGTA\n>gap\n" + b"N" * 700)
    return path


def list_exons(cds):
    """Return the exons from left to right, with a UTR at either end."""
    exons = [list(piece[:2]) for piece in sorted(cds.pieces)]
    exons[0][0] -= UTR_LENGTH
    exons[-1][1] += UTR_LENGTH
    return exons


def format_gene(index, cds):
    exons, strand = list_exons(cds), "+" if cds.strand > 0 else "-"
    start, end, coding_length = exons[0][0], exons[-1][1], 0
    rows = [("gene", start, end, ".", f"ID=g{index};locus_tag=W_{index:04}")]
    rows += [("mRNA", start, end, ".", f"ID=t{index};Parent=g{index}")]
    rows += [("exon", *exon, ".", f"Parent=t{index}") for exon in exons]
    for piece in cds.pieces:
        rows.append(("CDS", *piece[:2], -coding_length % 3, f"ID=c{index};Parent=t{index};product=protein {index}"))
        coding_length += piece.end - piece.start
    return "".join(
        f"chr\twalk\t{kind}\t{start + 1}\t{end}\t.\t{strand}\t{phase}\t{attributes}\n"
        for kind, start, end, phase, attributes in rows
    )


def iter_isoforms(exons, bases):
    """Yield the exons of each isoform: one skips an inner exon, or moves its left edge to a splice site in frame."""
    for index in range(1, len(exons)):
        start, end = exons[index]
        if index < len(exons) - 1:
            yield exons[:index] + exons[index + 1 :]
        sites = [site for site in range(start + 6, start + 60, 3) if bases[site - 2 : site] == bases[start - 2 : start]]
        yield from ([*exons[:index], [site, end], *exons[index + 1 :]] for site in sites[:1])


def write_evidence(directory, genes, bases):
    """Return a BAM file, intron hints and coverage."""
    reads, junctions, coverage_rows = [], Counter(), []
    for exons in map(list_exons, genes):
        isoforms = [(isoform, ISOFORM_READ_COUNT) for isoform in iter_isoforms(exons, bases)]
        for transcript, read_count in [(exons, MAIN_READ_COUNT), *isoforms]:
            reads += [make_read(transcript)] * read_count
            junctions.update({(left[1], right[0]): read_count for left, right in pairwise(transcript)})
        coverage_rows += [f"chr\t{start}\t{end}\t{MAIN_READ_COUNT}\n" for start, end in exons]
    (coverage := directory / "depth.bedgraph").write_text("".join(coverage_rows))
    bam = write_bam(directory / "reads.bam", reads, {"chr": len(bases)})
    return [bam, write_junctions(directory / "hints.gff", junctions), coverage]
