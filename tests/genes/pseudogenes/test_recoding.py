"""In-frame stop codons that encode selenocysteine or pyrrolysine."""

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.genes.pseudogenes.recoding import SECIS_WINDOW_LENGTH, has_secis_hairpin
from guiapp.genome.protein import translate_feature
from tests.dna import generate_dna, make_genome
from tests.formats.ncbi import HAS_TBL2ASN, run_tbl2asn
from tests.genes.pseudogenes.mutants import (
    ANALYSIS,
    find_overlapping,
    generate_genome,
    get_long_gene,
    mutate_gene,
)
from tests.genes.rna.genes import add_flanks, build_selenocysteine_trna
from tests.genes.rna.test_trna import replace_anticodon

pytestmark = pytest.mark.usefixtures("fixed_network")

SITE = 900
HAIRPIN = b"AAAAAAAAA" + b"CCGGCTGC" + b"GTCT" + b"GCAGCCGG" + b"A"
NO_HAIRPIN = b"AAA" * 20
SEC_TRNA = add_flanks(build_selenocysteine_trna())


def list_written(features, gene):
    return [cds for cds in features.select_kind("CDS") if cds.start < gene.end - 200 and cds.end > gene.start + 200]


def write_protein(path, gene, residue):
    protein = translate_feature(gene, generate_genome()[0].first)
    path.write_text(f">WP_000000001.1 widget reductase\n{protein[: SITE // 3]}{residue}{protein[SITE // 3 + 1 :]}\n")
    return path


def test_hairpin_needs_a_guanine_in_its_loop_and_is_rare_by_chance():
    assert has_secis_hairpin(f"TGA{HAIRPIN.decode()}")
    assert not has_secis_hairpin("TGA" + "A" * 9 + "CCCCCCCC" + "ATCT" + "GGGGGGGG") and not has_secis_hairpin("TGA")
    assert sum(has_secis_hairpin(generate_dna(SECIS_WINDOW_LENGTH, seed).decode()) for seed in range(200)) < 20


@pytest.mark.parametrize("strand", [1, -1])
def test_selenoprotein_is_one_valid_cds_that_translates_with_u(strand, tmp_path):
    gene = get_long_gene(strand)
    bases = mutate_gene(gene, (SITE, 3 + len(HAIRPIN), b"TGA" + HAIRPIN)) + SEC_TRNA
    (path := tmp_path / "in.fna").write_bytes(b">chr [organism=Escherichia coli] [strain=X]\n" + bases)
    outputs = [item for extension in ("gbk", "tbl", "fsa") for item in ("-o", str(tmp_path / f"out.{extension}"))]
    result = CliRunner().invoke(main, ["annotate", str(path), "--locus-tag-prefix", "ABC", *outputs])
    assert result.exit_code == 0 and "1 recoded gene" in result.stderr
    (cds,) = list_written(guiapp.load(tmp_path / "out.gbk").annotations[0].features, gene)
    protein = translate_feature(gene, generate_genome()[0].first)
    assert cds.get("translation").endswith(protein[20:300] + "UKKKPAASAAG" + protein[311:])
    assert not cds.is_pseudo and cds.get("transl_except").endswith("aa:Sec)") and cds.get("locus_tag")
    assert CliRunner().invoke(main, ["validate", str(tmp_path / "out.gbk")]).exit_code == 0
    assert not HAS_TBL2ASN or run_tbl2asn(tmp_path / "out") == []


@pytest.mark.parametrize("origin_offset", [SITE - 300, SITE + 1, SITE + 20])
def test_selenoprotein_may_cross_the_origin(origin_offset):
    gene = get_long_gene(1)
    bases, origin = mutate_gene(gene, (SITE, 0, b"TGA" + HAIRPIN)) + SEC_TRNA, gene.start + origin_offset
    genome = make_genome(bases[origin:] + bases[:origin], circular=True)
    (cds,) = [cds for cds in guiapp.annotate(genome).select_kind("CDS") if cds.end > len(bases)]
    assert "UKKKPAASAAG" in translate_feature(cds, genome.first)


@pytest.mark.parametrize(
    ("inserted", "trna", "note"),
    [(b"TGA" + NO_HAIRPIN, "Sec", "may encode selenocysteine"), (b"TAG", "CTA", "may encode"),
     (b"TGA" + HAIRPIN, "", "possible pseudogene"), (b"TAA" + HAIRPIN, "Sec", "possible pseudogene")],
)  # fmt: skip
def test_weak_evidence_leaves_the_genes_and_adds_a_note(inserted, trna, note):
    gene = get_long_gene(1)
    trna_bases = add_flanks(replace_anticodon("tRNA-Tyr", b"CTA")) if trna == "CTA" else SEC_TRNA * bool(trna)
    genome = make_genome(mutate_gene(gene, (SITE, 0, inserted)) + trna_bases)
    written = list_written(guiapp.annotate(genome), gene)
    assert [cds.pieces for cds in written] == [cds.pieces for cds in list_written(guiapp.find_genes(genome), gene)]
    assert written and all(note in cds.get("note") and not cds.is_pseudo for cds in written)


@pytest.mark.parametrize(("codon", "residue"), [(b"TGA", "U"), (b"TAG", "O")])
def test_known_protein_suffices_without_a_trna(codon, residue, tmp_path):
    gene = get_long_gene(-1)
    genome, path = make_genome(mutate_gene(gene, (SITE, 3, codon))), write_protein(tmp_path / "a.faa", gene, residue)
    (cds,) = list_written(guiapp.annotate(genome, proteins=path), gene)
    assert path.read_text().strip().endswith(translate_feature(cds, genome.first)[1:]) and cds.size > gene.size - 50
    assert cds.get("product") == "widget reductase"
    explanation = ANALYSIS.explain_feature(genome, cds, ANALYSIS.resolve_settings({"proteins": str(path)}))
    assert f"WP_000000001.1 has {residue} there" in explanation.verdict


@pytest.mark.parametrize(("codon", "site"), [(b"TAA", SITE), (b"TGA", SITE + 30)])
def test_other_stop_in_a_known_selenoprotein_is_a_mutation(codon, site, tmp_path):
    gene = get_long_gene(1)
    genome, path = make_genome(mutate_gene(gene, (site, 3, codon))), write_protein(tmp_path / "a.faa", gene, "U")
    (cds,) = list_written(guiapp.annotate(genome, proteins=path), gene)
    assert cds.is_pseudo


@pytest.mark.parametrize(("residue", "is_suggested"), [("C", False), ("W", True)])
def test_homologue_without_cysteine_overrules_the_hairpin(residue, is_suggested, tmp_path):
    gene = get_long_gene(1)
    genome = make_genome(mutate_gene(gene, (SITE, 3 + len(HAIRPIN), b"TGA" + HAIRPIN)) + SEC_TRNA)
    (cds,) = find_overlapping(genome, gene, proteins=str(write_protein(tmp_path / "a.faa", gene, residue)))
    assert not cds.is_pseudo and cds.get("note").startswith("possible") == is_suggested


def test_frameshifted_selenoprotein_is_a_pseudogene(tmp_path):
    gene = get_long_gene(1)
    genome = make_genome(mutate_gene(gene, (SITE, 3, b"TGA"), (1400, 1, b"")))
    (cds,) = find_overlapping(genome, gene, proteins=str(write_protein(tmp_path / "a.faa", gene, "U")))
    assert cds.is_pseudo and not cds.get("transl_except") and cds.size > gene.size - 50
