import os
import re
from pathlib import Path

import pytest
from Bio import SeqIO

import guiapp
from guiapp.formats.insdc.qualifiers import MANDATORY_QUALIFIERS, find_qualifier_error
from guiapp.runtime.files import example_path
from tests.formats.ncbi import (
    SOURCE_OPTIONS,
    convert_to_table,
    needs_tbl2asn,
    parse_table,
    run_command,
    run_tbl2asn,
    write_gff3,
)
from tests.phage import generate_phage_dna
from tests.spliced_dna import generate_spliced_dna

CASES = Path(__file__).with_name("cases")
C1 = CASES / "c1.fna"


def convert_to_record(tmp_path, *paths, format="genbank"):
    run_command("convert", *paths, "-o", path := tmp_path / f"out.{format}")
    return SeqIO.read(path, format)


def test_every_eukaryotic_cds_has_an_mrna_with_the_same_identifiers():
    entries = convert_to_table(CASES / "new_genes.gff3")
    assert [entry[:2] for entry in entries] == [
        ("gene", "<4 >57"), ("mRNA", "<4 12,43 >57"), ("CDS", "4 12,43 57"),
        ("gene", "<4 >21"), ("mRNA", "<4 >21"), ("CDS", "4 21"),
    ]  # fmt: skip
    identifiers = [(entry.get("protein_id"), entry.get("transcript_id")) for entry in entries if entry.key != "gene"]
    assert identifiers == [(f"gnl|FS|FS_0000{n}", f"gnl|FS|mrna.FS_0000{n}") for n in (1, 1, 2, 2)]


def test_predicted_eukaryotic_genes_have_identifiers(tmp_path):
    run_command("genes", CASES / "tbl_eukaryote_ids.fna", "--organism", "eukaryote", "-o", tmp_path / "out.tbl")
    entries = [entry for entry in parse_table((tmp_path / "out.tbl").read_text()) if entry.key != "gene"]
    assert {entry.key for entry in entries} == {"mRNA", "CDS"}
    assert all(entry.get("protein_id") and entry.get("transcript_id") for entry in entries)


def test_foreign_qualifiers_are_mapped_or_moved_to_a_note():
    entries = {entry.key: entry for entry in convert_to_table(CASES / "tbl_foreign_qualifiers.gff3")}
    assert entries["CDS"].get("note") == "ID=c1; phrog=12; top_hit=abc_p3"
    assert entries["tRNA"].qualifiers == [
        ("product", "tRNA-Leu"), ("locus_tag", "X_2"), ("note", "ID=t1; trna=tRNA-Leu(TAA); isotype=Leu; anticodon=TAA")
    ]  # fmt: skip


def test_codon_rows_are_implied_by_their_gene():
    gene, cds = convert_to_table(C1, CASES / "foreign_keys.gff3")
    assert gene.qualifiers == [("locus_tag", "T_1"), ("note", "gene_biotype=protein_coding")]
    assert (cds.get("locus_tag"), cds.get("note")) == ("T_1", "start_type=ATG; conf=99")


def test_gene_is_partial_like_its_product():
    assert [entry.location for entry in convert_to_table(CASES / "partial_child_whole_gene.gff3")] == ["270 >326"] * 2


def test_partial_flag_on_a_complete_cds_is_not_written(tmp_path):
    [cds] = [
        f for f in convert_to_record(tmp_path, CASES / "partial_flag_whole_location.gff3").features if f.type == "CDS"
    ]
    assert "partial" not in cds.qualifiers and str(cds.location) == "[90:150](+)"


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_flat_files_have_current_keys_and_only_legal_and_all_mandatory_qualifiers(tmp_path, format):
    features = convert_to_record(tmp_path, C1, CASES / "attr_case.gff3", format=format).features
    keys = ["source", "gene", "ncRNA", "gene", "ncRNA", "mobile_element", "regulatory", "gap"]
    assert [feature.type for feature in features] == keys
    assert features[2].qualifiers["ncRNA_class"] == ["lncRNA"] and features[-1].qualifiers["estimated_length"] == ["5"]
    for feature in features:
        assert feature.qualifiers.keys() >= set(MANDATORY_QUALIFIERS.get(feature.type, ()))
        pairs = [(name, value) for name, values in feature.qualifiers.items() for value in values]
        assert not any(find_qualifier_error(feature.type, *pair) for pair in pairs)


@pytest.mark.parametrize(
    ("kind", "attributes", "key", "expected"),
    [
        ("terminator", ".", "regulatory", ("regulatory_class", "terminator")),
        ("riboswitch", ".", "regulatory", ("regulatory_class", "riboswitch")),
        ("snoRNA", ".", "ncRNA", ("ncRNA_class", "snoRNA")),
        ("insertion_sequence", ".", "mobile_element", ("mobile_element_type", "insertion sequence")),
        ("tandem_repeat", ".", "repeat_region", ("rpt_type", "tandem")),
        ("pseudogenic_tRNA", ".", "tRNA", ("pseudo", "")),
        ("binding_site", ".", "misc_feature", ("note", "misc_binding")),
        ("rRNA", "Name=5_8S_rRNA", "rRNA", ("product", "5.8S ribosomal RNA")),
        ("tRNA", "product=tRNA-SeC(tca)", "tRNA", ("product", "tRNA-Sec")),
        ("CDS", "eC_number=1.1.1.1", "CDS", ("EC_number", "1.1.1.1")),
        ("CDS", "Dbxref=Unlisted:1", "CDS", ("note", "db_xref=Unlisted:1")),
        ("CDS", "gene=abc", "CDS", ("product", "protein abc")),
        ("CDS", "pseudo=false", "CDS", ("product", "hypothetical protein")),
    ],
)
def test_types_and_attributes_get_their_insdc_form(tmp_path, kind, attributes, key, expected):
    entry = convert_to_table(C1, write_gff3(tmp_path, f"c1 x {kind} 4 21 . + 0 {attributes}"))[-1]
    assert entry.key == key and expected in entry.qualifiers


def test_sites_and_orders_are_kept_in_a_table():
    site, order = convert_to_table(CASES / "sites.gbk")
    assert (site.location, order.location, order.get("order")) == ("10^ 11", "20 25,40 45", "")


def test_pseudogene_has_no_product_and_is_marked_in_proteins():
    assert convert_to_table(CASES / "pseudogene.gbk")[1].get("product") is None
    assert "[pseudo=true]" in run_command("convert", CASES / "pseudogene.gbk", "--format", "faa").stdout


def test_space_in_a_target_name_is_escaped():
    assert ";Target=clone%20A 1 21 +" in run_command("convert", CASES / "target_space.gff3").stdout


def test_partial_ends_are_extended_to_gaps_and_sequence_ends(tmp_path):
    (tmp_path / "in.fna").write_text(f">c1\nCC{'GCT' * 10}C{'N' * 20}{'A' * 30}\n")
    gff3 = write_gff3(tmp_path, "c1 x CDS 3 32 . + 0 partial=true;start_range=.,3;end_range=32,.")
    gene, cds, gap = convert_to_table(tmp_path / "in.fna", gff3)
    assert (gene.location, cds.location, cds.get("codon_start"), cds.get("exception")) == (
        "<1 >33",
        "<1 >33",
        "3",
        None,
    )
    assert (gap.key, gap.location, gap.get("estimated_length")) == ("assembly_gap", "34 53", "20")


def test_locus_line_has_the_date_of_the_input_and_there_is_no_score(tmp_path):
    (tmp_path / "in.fna").write_bytes(b">phage [organism=A phage] A test\n" + generate_phage_dna() + b"\n")
    os.utime(tmp_path / "in.fna", (0, 1_700_000_000))
    run_command("genes", tmp_path / "in.fna", "-o", tmp_path / "out.gbk")
    record = SeqIO.read(tmp_path / "out.gbk", "genbank")
    assert (record.annotations["date"], record.annotations["organism"]) == ("14-NOV-2023", "A phage")
    assert record.description == "A test" and not any("score" in feature.qualifiers for feature in record.features)


def test_embl_keeps_the_features_and_the_header_of_genbank(tmp_path):
    expected, actual = (convert_to_record(tmp_path, example_path(), format=name) for name in ("genbank", "embl"))
    assert actual.seq == expected.seq
    assert [(f.type, f.location, f.qualifiers) for f in actual.features] == [
        (f.type, f.location, f.qualifiers) for f in expected.features
    ]
    assert actual.annotations["organism"] == expected.annotations["organism"]
    reloaded = convert_to_record(tmp_path, tmp_path / "out.embl")
    assert [f.qualifiers for f in reloaded.features] == [f.qualifiers for f in expected.features]
    for key in ("organism", "date", "topology", "taxonomy"):
        assert reloaded.annotations[key] == expected.annotations[key]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("[gcode=15] [tech=wgs] free text", "[topology=linear] [gcode=15] [tech=wgs]"),
        ("[topology=circular] [host=Bos [sic]", "[host=Bos (sic] [topology=circular] [gcode=11]"),
        ("mitochondrion [gcode=5]", "[location=mitochondrion] [topology=linear] [gcode=5] [mgcode=5]"),
    ],
)
def test_submission_titles_state_organism_topology_and_code(tmp_path, title, expected):
    (tmp_path / "in.fna").write_bytes(f">phage {title}\n".encode() + generate_phage_dna() + b"\n")
    result = run_command("submission", tmp_path / "in.fna", *SOURCE_OPTIONS, "-o", tmp_path / "out.tbl")
    actual = (tmp_path / "out.fsa").read_text().partition("\n")[0]
    assert actual == f">phage [organism=Escherichia coli] [strain=X] {expected}"
    # The permissive mitochondrial form matches this random DNA once.
    assert not [line for line in result.stderr.splitlines() if "contains the tRNA" not in line]
    assert (tmp_path / "out.tbl").read_text().startswith(">Feature phage\n")


def test_submission_asks_for_the_organism_and_protects_its_input(tmp_path):
    (tmp_path / "in.fsa").write_bytes(text := b">phage\n" + generate_phage_dna() + b"\n")
    assert "organism" in run_command("submission", tmp_path / "in.fsa", "-o", tmp_path / "out").stderr
    run_command("submission", tmp_path / "in.fsa", "-o", tmp_path / "in", exit_code=1)
    assert (tmp_path / "in.fsa").read_bytes() == text and not (tmp_path / "in.tbl").exists()
    assert "/colour" in run_command("submission", C1, "--source", "colour=red", "-o", "x", exit_code=2).stderr


def test_script_and_command_write_the_same_submission(tmp_path):
    assert not guiapp.open_project(example_path()).export_submission(tmp_path / "script")
    run_command("submission", "--example", "-o", tmp_path / "command")
    for extension in ("tbl", "fsa"):
        assert (tmp_path / f"script.{extension}").read_bytes() == (tmp_path / f"command.{extension}").read_bytes()


@needs_tbl2asn
@pytest.mark.parametrize("organism", ["draft", "recoded phage", "eukaryote"])
def test_ncbi_checker_accepts_predictions(tmp_path, organism):
    if organism == "eukaryote":
        title, bases = "[gcode=1]", generate_spliced_dna(150_000)[0]
    else:
        title, bases = "[gcode=15]" * (organism != "draft"), guiapp.example().first.get_bases(0, 150_000)
    contigs = [
        bases[start : start + 9000] + b"N" * 50 + bases[start + 9050 : start + 25_000]
        for start in range(0, 150_000, 25_000)
    ]
    records = (f">contig{index} {title}\n".encode() + contig + b"\n" for index, contig in enumerate(contigs))
    (tmp_path / "in.fna").write_bytes(b"".join(records))
    run_command("submission", tmp_path / "in.fna", *SOURCE_OPTIONS, "--locus-tag-prefix", "ABC", "-o", tmp_path / "out")
    assert run_tbl2asn(tmp_path / "out") == []
    assert ("\tmRNA\n" in (tmp_path / "out.tbl").read_text()) == (organism == "eukaryote")


@needs_tbl2asn
def test_ncbi_checker_accepts_foreign_attributes_and_rejects_an_internal_stop(tmp_path):
    def check_case(name):
        run_command("submission", CASES / f"{name}.gff3", *SOURCE_OPTIONS, "-o", tmp_path / name)
        return [line for line in run_tbl2asn(tmp_path / name) if re.search("SEQ_FEAT|ualifier", line)]

    assert check_case("tbl_foreign_qualifiers") == []
    assert any("InternalStop" in line for line in check_case("tbl_internal_stop"))


@pytest.mark.parametrize("name", ["operon", "operon_spec"])
def test_polycistronic_transcript_keeps_its_proteins_apart(name):
    entries = convert_to_table(C1, CASES / f"{name}.gff3")
    assert [entry.location for entry in entries if entry.key == "prim_transcript"] == ["1 60"]
    assert len({entry.get("protein_id") for entry in entries if entry.key == "CDS"}) == 2
    assert [entry.location for entry in entries if entry.key == "gene"] == (
        ["1 60"] if name == "operon" else ["4 21", "31 48"]
    )
    gff3_text = run_command("convert", C1, CASES / f"{name}.gff3").stdout
    assert len(re.findall(r"\tCDS\t.*;Parent=t;", gff3_text)) == 2


def test_inner_partial_ends_and_trans_splicing_are_written():
    assert convert_to_table(C1, CASES / "inner_range.gff3")[-1].location == "4 >12,<34 48"
    entries = convert_to_table(CASES / "trans_spliced_own_ids.gff3")
    assert {(entry.location, entry.get("trans_splicing")) for entry in entries} == {("168 136,11 55", "")}


def test_long_anticodon_is_wrapped_after_a_comma(tmp_path):
    (fasta := tmp_path / "in.fna").write_text(f">c1\n{'A' * 1_000_100}\n")
    row = "c1 x tRNA 1000001 1000075 . - . anticodon=(pos:complement(1000040..1000042)%2Caa:Phe%2Cseq:ttt)"
    trna = convert_to_record(tmp_path, fasta, write_gff3(tmp_path, row)).features[-1]
    assert trna.qualifiers["anticodon"] == ["(pos:complement(1000040..1000042),aa:Phe, seq:ttt)"]
