"""Sequences whose genetic code changes."""

import pytest

import guiapp
from guiapp.genes.prokaryote.code_segments import find_code_segments
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.ui.tracks.frames_data import compute_posteriors, read_frame_data
from tests.dna import make_genome
from tests.formats.ncbi import HAS_TBL2ASN, parse_table, run_tbl2asn
from tests.genes.pseudogenes.mutants import find_features
from tests.genes.rna.genes import add_flanks
from tests.genes.rna.test_trna import replace_anticodon
from tests.genes.specialised.recoding import recode_range

SWITCH_POSITION = 30_000


@pytest.fixture(scope="module")
def chimera(bases, annotated_genes):
    return recode_range(bases, annotated_genes, SWITCH_POSITION, 15, 0.5)


@pytest.fixture
def chimera_path(chimera, tmp_path):
    (path := tmp_path / "phage.fna").write_bytes(b">chr [organism=Escherichia phage X]\n" + chimera)
    return path


def collect_codes(genes):
    return {gene.get("transl_table") for gene in genes}


def test_frameshifts_are_found_in_both_codes_and_recoded_stops_are_no_breaks(chimera, annotated_genes, tmp_path):
    long_genes = [gene for gene in annotated_genes if gene.size > 1400]
    genes = [next(gene for gene in long_genes if gene.start > start) for start in (5000, 40_000)]
    first, second = ((gene.start + gene.end) // 2 for gene in genes)
    genome = make_genome(chimera[:first] + chimera[first + 1 : second] + chimera[second + 1 :])
    (path := tmp_path / "known.faa").write_text("".join(f">p\n{gene.get('translation')}\n" for gene in long_genes))
    features = [feature for feature in find_features(genome, proteins=str(path)) if feature.is_pseudo]
    codes = [[f.get("transl_table") for f in features if f.start < site < f.end] for site in (first, second)]
    assert codes == [["11"], ["15"]]
    assert not any("internal stop" in feature.get("note") for feature in features)


@pytest.mark.parametrize("code", [15, 4])
def test_switch_is_located_and_uniform_sequences_are_not_split(bases, annotated_genes, code):
    first, second = find_code_segments(
        Sequence("chr", recode_range(bases, annotated_genes, SWITCH_POSITION, code, 0.8))
    )
    assert (first.code, second.code) == (11, code)
    assert abs(first.end - SWITCH_POSITION) < 4000
    for text in bases, recode_range(bases, annotated_genes, 0, code, 0.8), b"N" * 30_000:
        assert find_code_segments(Sequence("chr", text)) == ()


def test_suppressor_trna_is_named_by_the_detected_code(chimera, tmp_path):
    bases = chimera + add_flanks(replace_anticodon("tRNA-Ala", b"CTA"))
    (path := tmp_path / "phage.fna").write_bytes(b">chr [organism=Escherichia phage X]\n" + bases)
    paths = tmp_path / "out.tbl", tmp_path / "out.fsa"
    trna = guiapp.annotate(guiapp.load(path), *paths, locus_tag_prefix="ABC").select_kind("tRNA")[-1]
    assert trna.get("product") == "tRNA-Gln" and "aa:Gln,seq:cta" in trna.get("anticodon")
    assert not HAS_TBL2ASN or not [line for line in run_tbl2asn(tmp_path / "out") if "Anticodon" in line]


def test_genes_are_called_explained_and_scored_in_their_local_code(chimera, bases):
    genome = make_genome(chimera)
    genes, expected = guiapp.find_genes(genome), guiapp.find_genes(make_genome(bases))
    assert "The genetic code changes within chr: 15 at" in guiapp.train(genome).summary
    assert collect_codes(genes.take(genes.end < 26_000)) == {"11"}
    assert collect_codes(genes.take(genes.start > 34_000)) == {"15"}
    assert not any("*" in translate_feature(gene, genome.first) for gene in genes)
    stops, expected_stops = ({(g.start, g.end)[g.strand > 0] for g in table} for table in (genes, expected))
    assert len(stops & expected_stops) >= 0.9 * len(stops | expected_stops)
    for gene in genes[3], genes[len(genes) - 3]:
        explanation = guiapp.explain_gene(genome, Locus("chr", gene.start + 30, gene.start + 33, gene.strand))
        assert explanation.called and explanation.gene == gene
        assert guiapp.train(genome).score_genes(genome, [gene])[0].confidence == pytest.approx(gene.score, abs=0.001)


def test_requested_or_stated_code_is_not_overridden(chimera):
    assert collect_codes(guiapp.find_genes(make_genome(chimera), code=11)) == {"11"}
    assert collect_codes(guiapp.find_genes(Genome.from_sequences(Sequence("chr", chimera, genetic_code=15)))) == {"15"}


def test_saved_model_and_reopened_export_give_the_same_genes(chimera_path, tmp_path):
    genome = guiapp.load(chimera_path)
    expected = list(guiapp.find_genes(genome))
    guiapp.save_model(guiapp.train(genome), tmp_path / "phage.fsmodel")
    assert list(guiapp.find_genes(genome, model=tmp_path / "phage.fsmodel")) == expected
    guiapp.open_project(chimera_path).export(tmp_path / "phage.gbk")
    assert collect_codes(guiapp.find_genes(guiapp.load(tmp_path / "phage.gbk"))) == {"11", "15"}


def test_six_frames_read_tag_in_the_local_code(chimera_path, chimera):
    snapshot, locus = guiapp.open_project(chimera_path)._snapshot, Locus("chr", 20_000, 40_000)
    segments, source = compute_posteriors(snapshot, locus, 20).code_segments, snapshot.project.get_track("frames")
    codons = read_frame_data(snapshot.get_source(source), None, segments, locus, 20).codons
    residues = [chr(codons.residues[0, chimera.index(b"TAG", start) - locus.start]) for start in (21_000, 38_000)]
    assert residues == ["*", "Q"]


def test_submission_has_one_code_and_exceptions_for_starts_and_stops_of_the_other(chimera_path, tmp_path):
    guiapp.open_project(chimera_path).export_submission(tmp_path / "out")
    entries = [entry for entry in parse_table((tmp_path / "out.tbl").read_text()) if entry.key == "CDS"]
    assert {entry.get("transl_table") for entry in entries} == {"15"}
    exceptions = {
        value.partition("aa:")[2] for entry in entries for key, value in entry.qualifiers if key == "transl_except"
    }
    assert exceptions == {"Met)", "TERM)"} and not entries[-3].get("transl_except")
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "out") == []
