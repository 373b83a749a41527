from dataclasses import replace

from click.testing import CliRunner

import guiapp
from guiapp.cli.analyses import rna
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.organelle_markers import MarkerEvidence
from guiapp.genome.sequence import Sequence
from guiapp.plugins.rna import RnaGenes
from guiapp.runtime.lru_cache import LruCache
from tests.dna import generate_dna, make_genome
from tests.genes.rna.genes import ARMLESS_TRNA, add_flanks, build_crispr_array, get_example_gene, load_example

ANALYSIS = RnaGenes()
DEFAULTS = ANALYSIS.resolve_settings({})


def test_locus_gives_part_of_the_whole_result():
    genome = replace(load_example(), cache=LruCache())
    features = list(ANALYSIS.compute_features(genome, None, DEFAULTS))
    gene = features[10]
    assert list(ANALYSIS.compute(genome, Locus(gene.seqid, gene.start + 5, gene.start + 6), DEFAULTS)) == [gene]


def test_each_confidence_filters_its_own_kind():
    genome = make_genome(add_flanks(get_example_gene("tRNA-Ala")[0]) + add_flanks(build_crispr_array(4)))

    def list_kinds(**settings):
        return [feature.kind for feature in ANALYSIS.compute_features(genome, None, DEFAULTS | settings)]

    assert list_kinds() == list_kinds(trna_confidence=0.999) == ["tRNA", "repeat_region"]
    assert list_kinds(crispr_confidence=0.999) == ["tRNA"]


def test_annotated_trna_is_explained():
    genome = replace(load_example(), cache=LruCache())
    features = genome.annotations[0].features
    explanation = ANALYSIS.explain_feature(genome, features.select_kind("tRNA")[0], DEFAULTS)
    assert explanation.structure.dot_bracket.startswith("(((((((..((")
    assert {"Acceptor stem", "D arm", "T arm", "Prior"} <= explanation.score_parts.keys()
    assert ANALYSIS.explain_feature(genome, features.select_kind("CDS")[0], DEFAULTS) is None
    mistyped = replace(features.select_kind("CDS")[0], kind="tRNA")
    assert "no candidate" in ANALYSIS.explain_feature(genome, mistyped, DEFAULTS).verdict


def test_titled_mitochondrion_among_other_sequences_is_checked_for_its_code(monkeypatch):
    monkeypatch.setattr("guiapp.plugins.rna.find_markers", lambda sequence: MarkerEvidence(5, 0, 5))
    bases = generate_dna(12_000) + ARMLESS_TRNA + b"A"
    genome = Genome.from_sequences(Sequence("chr1", bases), Sequence("chrM", bases))
    features = ANALYSIS.compute_features(genome, None, DEFAULTS | {"trna_confidence": 0.99})
    assert [(feature.seqid, feature.start) for feature in features] == [("chrM", 12_000)]


def test_command_and_api_write_identical_bytes(tmp_path):
    (fasta := tmp_path / "genes.fa").write_bytes(b">a\n" + add_flanks(get_example_gene("tRNA-Ala")[0]) + b"\n")
    result = CliRunner().invoke(rna, [str(fasta), "--trna-confidence", "0.9", "-o", str(tmp_path / "command.gff3")])
    assert result.exit_code == 0
    guiapp.export(guiapp.load(fasta), "rna", tmp_path / "api.gff3", trna_confidence=0.9)
    assert (tmp_path / "command.gff3").read_text() == (tmp_path / "api.gff3").read_text()
    assert "product=tRNA-Ala" in (tmp_path / "api.gff3").read_text()
