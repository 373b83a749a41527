"""The effect of evidence files on predicted genes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import guiapp
from guiapp.genes.common.finder import PredictionOptions, SplicedInputs
from guiapp.genes.eukaryote.region_reader import RegionReader
from guiapp.genome import organelle_markers
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.plugins.evidence import EVIDENCE, get_gene_evidence
from tests.dna import generate_dna, make_genome, make_organelle
from tests.genes.eukaryote.gene_checks import get_inner_codon, get_structures, list_introns, mirror_gene
from tests.isoform_dna import make_read, write_junctions
from tests.reads import Read, write_bam
from tests.spliced_dna import generate_spliced_dna

DEFAULTS = PredictionOptions()


def read_inputs(genome, *paths):
    return SplicedInputs(get_gene_evidence(genome, {"evidence": EVIDENCE.check(list(paths))}))


def write_introns(path, genes):
    return write_junctions(path, {intron: 30 for gene in genes for intron in list_introns(gene)})


def weaken_donors(bases, genes):
    """Replace the consensus after the GT of each forward gene's first intron."""
    weakened = bytearray(bases)
    for gene in genes:
        for start, _ in list_introns(gene)[: gene.strand > 0]:
            weakened[start : start + 6] = b"GTCCCC"
    return bytes(weakened)


def select_matches(called, genes):
    return get_structures(called) & get_structures(genes)


@pytest.fixture(scope="module")
def weak_contig():
    bases, genes = generate_spliced_dna(60_000, seed=5)
    return weaken_donors(bases, genes), list(genes)


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_hints_rescue_weak_donors_in_proportion_to_weight(finder, weak_contig, tmp_path, is_mirrored):
    bases, genes = weak_contig
    if is_mirrored:
        bases, genes = reverse_complement(bases), [mirror_gene(gene, len(bases)) for gene in genes]
    genome = make_genome(bases)
    hinted = replace(finder, inputs=read_inputs(genome, write_introns(tmp_path / "hints.gff", genes)))
    ignored, weak, normal = (
        select_matches(hinted.predict_all_genes(genome, PredictionOptions(evidence_weight=weight)), genes)
        for weight in (0, 0.1, 1)
    )
    assert select_matches(finder.predict_all_genes(genome, DEFAULTS), genes) <= ignored
    assert len(ignored) <= len(weak) < len(normal)
    codon = get_inner_codon(next(gene for gene in genes if gene.pieces in normal - ignored))
    score, doubled_score = (
        hinted.explain(genome, codon, PredictionOptions(evidence_weight=weight)).score_parts["Evidence"]
        for weight in (1, 2)
    )
    assert 0 < 2 * score == pytest.approx(doubled_score, rel=1e-3)
    assert "Evidence" not in finder.explain(genome, codon, DEFAULTS).score_parts


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("convert", [bytes, reverse_complement])
def test_hints_and_depth_lie_on_their_bases_of_the_axis(convert, circular, tmp_path):
    bases = convert(generate_dna(3000))
    genome = Genome.from_sequences(Sequence("chr", bases, circular), Sequence("other", generate_dna(4000, seed=1)))
    path = write_bam(tmp_path / "reads.bam", [Read(100, "50M200N30M")], {"chr": 3000})
    reader = RegionReader(genome, read_inputs(genome, path))
    region = reader.read(0, int(reader.contigs.ends[-1]))
    forward, copy_count = region.strands[0], 3 if circular else 1
    orient = bytes if reader.contigs.signs[reader.contigs.indices["chr"]] > 0 else reverse_complement
    introns = [forward.bases[start:end] for start, end in np.transpose(forward.to_local_ranges(region.hints))]
    assert introns == [orient(bases[150:350])] * copy_count
    covered = np.frombuffer(forward.bases, np.uint8)[region.depth > 0].tobytes()
    assert covered == orient(bases[100:150] + bases[350:380]) * copy_count


@pytest.mark.parametrize("convert", [bytes, reverse_complement])
def test_evidence_past_contig_end_does_not_reach_its_neighbours(convert, tmp_path):
    lengths = {"before": 5000, "chr": 3000, "after": 2000}
    genome = Genome.from_sequences(*(Sequence(name, convert(generate_dna(n, n))) for name, n in lengths.items()))
    reads = write_bam(tmp_path / "reads.bam", [Read(2900, "50M500N50M"), Read(2950, "200M")], {"chr": 3000})
    hints = write_junctions(tmp_path / "hints.gff", {(100, 200): 5, (2900, 3500): 5})
    reader = RegionReader(genome, read_inputs(genome, reads, hints))
    region, start, end = reader.read(0, 20_000), reader.contigs.starts[1], reader.contigs.ends[1]
    assert (region.hints["end"] - region.hints["start"]).tolist() == [100]
    covered = region.strands[0].to_forward(np.flatnonzero(region.depth))
    assert start <= covered.min() and covered.max() < end


def test_bam_gives_same_genes_as_its_junctions_and_coverage(finder, weak_contig, tmp_path):
    bases, genes = weak_contig
    transcripts = [sorted(piece[:2] for piece in gene.pieces) for gene in genes for _ in range(30)]
    bam = write_bam(tmp_path / "reads.bam", list(map(make_read, transcripts)), {"chr": len(bases)})
    depths = Counter(exon for exons in transcripts for exon in exons)
    coverage = tmp_path / "depth.bedgraph"
    coverage.write_text("".join(f"chr\t{start}\t{end}\t{depth}\n" for (start, end), depth in depths.items()))
    genome = make_genome(bases)
    expected, actual = (
        replace(finder, inputs=read_inputs(genome, *paths)).predict_all_genes(genome, DEFAULTS)
        for paths in ([bam], [write_introns(tmp_path / "hints.gff", genes), coverage])
    )
    assert len(select_matches(actual, genes)) > len(select_matches(finder.predict_all_genes(genome, DEFAULTS), genes))
    assert list(actual) == list(expected)


def test_saved_model_uses_evidence_in_mixed_file(finder, weak_contig, tmp_path):
    bases, genes = weak_contig
    organelle = Sequence("organelle", make_organelle(organelle_markers._MITOCHONDRIAL_BLOCKS, 2), genetic_code=2)
    genome = Genome.from_sequences(organelle, Sequence("chr", bases))
    guiapp.save_model(finder, path := tmp_path / "model.fsmodel")
    unhinted, hinted = (
        guiapp.find_genes(genome, model=path, evidence=paths).select_kind("CDS")
        for paths in ([], [write_introns(tmp_path / "hints.gff", genes)])
    )
    assert len(select_matches(hinted, genes)) > len(select_matches(unhinted, genes))
    expected, actual = ([g.pieces for g in genes if g.seqid == "organelle"] for genes in (unhinted, hinted))
    assert actual == expected != []


@pytest.mark.parametrize("train_on", ["sequence", "annotation"])
def test_training_on_mixed_file_uses_evidence(train_on, tmp_path):
    bases, genes = generate_spliced_dna(140_000, seed=6)
    organelle = make_organelle(organelle_markers._MITOCHONDRIAL_BLOCKS, 2)
    (fasta := tmp_path / "genome.fna").write_bytes(b">chrM\n%b\n>chr\n%b\n" % (organelle, bases))
    guiapp.export(make_genome(bases), genes, annotation := tmp_path / "genes.gff3")
    genome, hints = guiapp.load(fasta, annotation), write_introns(tmp_path / "hints.gff", genes)
    ignored, called = (
        guiapp.find_genes(genome, train_on=train_on, evidence=[hints], evidence_weight=weight).select_kind("CDS")
        for weight in (0, 1)
    )
    expected, actual = ({intron for gene in part for intron in list_introns(gene)} for part in (genes, called))
    assert len(expected ^ actual) <= 2
    assert list(called) != list(ignored)
    assert {(gene.seqid, gene.get("transl_table")) for gene in called} == {("chr", "1"), ("chrM", "2")}
