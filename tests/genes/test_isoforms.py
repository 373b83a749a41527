from dataclasses import replace

import pytest

import guiapp
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from tests.isoform_dna import (
    CDS,
    EXONS,
    EXTRA_EXON,
    FIRST_INTRON,
    FRAMESHIFT_ACCEPTOR,
    LENGTH,
    MAIN_JUNCTIONS,
    NEIGHBOUR_CDS,
    SECOND_INTRON,
    SHIFTED_ACCEPTOR,
    SKIPPING_INTRON,
    generate_bases,
    make_cds,
    mock_finder,
    write_coverage,
    write_inputs,
    write_junctions,
    write_reads,
)


@pytest.fixture(autouse=True)
def fixed_finder(monkeypatch):
    mock_finder(monkeypatch)


def find_genes(*evidence, bases=None, circular=False, locus=None, **parameters):
    genome = Genome.from_sequences(Sequence("chr", bases or generate_bases(), circular))
    return guiapp.find_genes(genome, locus, evidence=list(evidence), **parameters)


def list_intervals(genes, kind):
    return [tuple(sorted(piece[:2] for piece in row.pieces)) for row in genes.select_kind(kind)]


def list_events(genes):
    return [row.get("splicing_event") for row in genes if row.get("splicing_event")]


def test_coverage_and_junctions_give_linked_transcripts(tmp_path):
    genes = find_genes(*write_inputs(tmp_path)[1])
    assert list_intervals(genes, "gene") == [((900, 3000),)]
    assert list_intervals(genes, "mRNA")[0] == EXONS
    assert list_intervals(genes, "CDS") == [CDS, CDS[::2], (CDS[0], (SHIFTED_ACCEPTOR, 2190), CDS[2]), NEIGHBOUR_CDS]
    assert set(list_intervals(genes, "five_prime_UTR")) == {((900, 1000),), ((1450, 1500),)}
    assert list_intervals(genes, "three_prime_UTR") == [((2700, 3000),)] * 3
    skipped = genes.select_kind("mRNA")[1]
    values = [skipped.get(key) for key in ("splicing_event", "supporting_reads", "relative_support")]
    assert values == ["skipped exon", "30", "0.43"]
    assert genes.select_kind("CDS")[1].get("Parent") == skipped.get("ID")


@pytest.mark.parametrize(("support", "isoform_count"), [(0.2, 2), (0.4, 1), (1, 0)])
def test_threshold_removes_weakest_isoforms_and_keeps_utrs(tmp_path, support, isoform_count):
    genes = find_genes(*write_inputs(tmp_path)[1], isoform_support=support)
    assert list_events(genes) == ["skipped exon", "alternative acceptor"][:isoform_count]
    assert list_intervals(genes, "mRNA")[0] == EXONS


def test_untrusted_or_protein_evidence_changes_nothing(tmp_path):
    proteins = write_junctions(tmp_path / "proteins.gff", MAIN_JUNCTIONS | {SKIPPING_INTRON: 30}, source="P")
    expected = list(find_genes())
    assert list(find_genes(*write_inputs(tmp_path)[1], evidence_weight=0)) == list(find_genes(proteins)) == expected


@pytest.mark.parametrize(
    ("junctions", "expected"),
    [
        ({(1800, EXTRA_EXON[0]): 30, (EXTRA_EXON[1], 2100): 30}, ["extra exon"]),
        ({SKIPPING_INTRON: 5, FIRST_INTRON: 5, SECOND_INTRON: 5}, []),  # Too few reads.
        ({(1803, 2400): 40}, []),  # No donor motif.
        ({(1800, FRAMESHIFT_ACCEPTOR): 400}, []),  # A stop codon before the last junction.
    ],
)
def test_junction_events(tmp_path, junctions, expected):
    path = write_junctions(tmp_path / "introns.gff", MAIN_JUNCTIONS | junctions)
    assert list_events(find_genes(path, isoform_support=0.01)) == expected


def test_retained_intron_needs_coverage_throughout(tmp_path):
    junctions = write_junctions(tmp_path / "introns.gff", MAIN_JUNCTIONS)
    for end, expected in ((2400, ["retained intron"]), (2390, [])):
        coverage = write_coverage(tmp_path / f"{end}.bedgraph", dict.fromkeys(EXONS, 80) | {(2190, end): 40})
        assert list_events(find_genes(junctions, coverage)) == expected


def test_junctions_alone_give_partial_utr(tmp_path):
    (mrna,) = find_genes(write_junctions(tmp_path / "introns.gff", MAIN_JUNCTIONS)).select_kind("mRNA")
    assert (mrna.start, mrna.end, mrna.partial5, mrna.get("utr_evidence")) == (980, 2700, True, "junctions")


def test_utrs_of_neighbours_meet_at_coverage_minimum(tmp_path):
    coverage = write_coverage(tmp_path / "depth.bedgraph", {(1400, 3500): 50, (3500, 3501): 20, (3501, 4400): 50})
    assert list_intervals(find_genes(coverage), "gene") == [((1400, 3500),), ((3501, 4400),)]


def test_long_reads_join_events_and_give_ends(tmp_path):
    combined = (*EXONS[:2], EXTRA_EXON, (2100, 3000))
    genes = find_genes(write_reads(tmp_path / "long.bam", {EXONS: 10, combined: 12}))
    assert list_intervals(genes, "mRNA") == [EXONS, combined]
    assert genes.select_kind("mRNA")[0].get("utr_evidence") == "transcripts"


def test_short_reads_equal_their_junctions_and_coverage(tmp_path):
    junctions = MAIN_JUNCTIONS | {SKIPPING_INTRON: 30}
    reads = {((a - 40, a), (b, b + 40)): count for (a, b), count in junctions.items()} | {(e,): 20 for e in EXONS}
    depths = {}
    for exons, count in reads.items():
        depths |= {exon: depths.get(exon, 0) + count for exon in exons}
    extracted = write_junctions(tmp_path / "introns.gff", junctions), write_coverage(tmp_path / "d.bedgraph", depths)
    genes = find_genes(write_reads(tmp_path / "short.bam", reads))
    assert list(genes) == list(find_genes(*extracted)) and list_events(genes) == ["skipped exon"]


def test_result_is_independent_of_strand(tmp_path, monkeypatch):
    def mirror(intervals):
        return tuple(sorted((LENGTH - end, LENGTH - start) for start, end in intervals))

    junctions = MAIN_JUNCTIONS | {SKIPPING_INTRON: 30, (1800, SHIFTED_ACCEPTOR): 20}
    forward = find_genes(*write_inputs(tmp_path)[1])
    mock_finder(monkeypatch, *(make_cds(mirror(cds), -1) for cds in (CDS, NEIGHBOUR_CDS)))
    reverse = find_genes(
        write_junctions(tmp_path / "reverse.gff", {mirror([j])[0]: count for j, count in junctions.items()}),
        write_coverage(tmp_path / "reverse.bedgraph", dict.fromkeys(mirror(EXONS), 60)),
        bases=reverse_complement(generate_bases()),
    )
    for kind in forward.kind.names:
        assert sorted(map(mirror, list_intervals(reverse, kind))) == sorted(list_intervals(forward, kind))


@pytest.mark.parametrize(
    ("locus", "circular"), [(Locus("chr", 910, 920), False), (Locus("chr", 5000, LENGTH + 920), True)]
)
def test_view_of_utr_gives_whole_gene(tmp_path, locus, circular):
    evidence = write_inputs(tmp_path)[1]
    assert list(find_genes(*evidence, locus=locus, circular=circular)) == list(find_genes(*evidence))[:-1]


def test_gene_across_origin_gets_isoform(tmp_path, monkeypatch):
    bases, shift = generate_bases(), LENGTH - 2500
    moved = make_cds([(start + shift, end + shift) for start, end in CDS])
    mock_finder(monkeypatch, moved)
    junctions = {(a + shift, b + shift): n for (a, b), n in (MAIN_JUNCTIONS | {SKIPPING_INTRON: 30}).items()}
    path = write_junctions(tmp_path / "introns.gff", junctions)
    genes = find_genes(path, bases=bases[2500:] + bases[:2500], circular=True, locus=Locus("chr", 0, 100))
    assert [row.pieces for row in genes.select_kind("CDS")] == [moved.pieces, moved.pieces[::2]]


def test_partial_end_gets_no_utr(tmp_path, monkeypatch):
    mock_finder(monkeypatch, replace(make_cds(CDS), partial5=True))
    mrna = find_genes(*write_inputs(tmp_path)[1]).select_kind("mRNA")[0]
    assert (mrna.start, mrna.end, mrna.partial5) == (1500, 3000, True)


@pytest.mark.parametrize(("gap_start", "expected"), [(945, (950, 3000)), (995, (1450, 3000)), (2900, (900, 2900))])
def test_utr_ends_before_gap(tmp_path, gap_start, expected):
    bases = bytearray(generate_bases())
    bases[gap_start : gap_start + 5] = b"nnnnn"
    assert list_intervals(find_genes(*write_inputs(tmp_path)[1], bases=bytes(bases)), "gene") == [(expected,)]
