"""Each operation gives the expected rows. The coordinates are 1-based, as in `annotated.GFF3`."""

import pytest

from guiapp.editing import gene_operations, qualifier_operations, structure
from guiapp.editing.change_sets import EditError
from guiapp.editing.edits import group_edits
from guiapp.editing.locations import parse_typed_location
from guiapp.genome.feature import Feature
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.project import editor
from tests.editing.annotated import EditDriver, write_inputs
from tests.phage import SECOND_START, write_phage


@pytest.fixture
def driver(tmp_path):
    return EditDriver(write_inputs(tmp_path))


def set_location(driver, row, text):
    return driver.edit(row, structure.set_location, parse_typed_location(text, driver.sequence))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (" 1,201 - 1,500 ", [(1200, 1500, 1)]),
        ("Complement( join(10..90, 200..400) )", [(199, 400, -1), (9, 90, -1)]),
        ("join(100..200,200..300)", [(99, 200, 1), (199, 300, 1)]),
        ("1901..50", [(1900, 2050, 1)]),
        ("complement(join(1901..2000,1..50))", [(1900, 2050, -1)]),
        ("join(1801..1900,11..50)", [(1800, 1900, 1), (2010, 2050, 1)]),
    ],
)
def test_typed_locations(text, pieces):
    assert list(parse_typed_location(text, Sequence("s", b"A" * 2000, circular=True)).pieces) == pieces


@pytest.mark.parametrize("text", ["", "abc", "0..10", "50..10", "10..2001", "join(500..600,10..90)", "join(1..9"])
def test_invalid_locations_are_refused(text):
    with pytest.raises(EditError):
        parse_typed_location(text, Sequence("s", b"A" * 2000))


def test_gene_location_means_its_cds_and_the_gene_row_follows(driver):
    set_location(driver, "B", "<2031..2600")
    assert driver.list_ranges("cB") == driver.list_ranges("B") == [(2031, 2600)]
    assert driver.find("B").partial5 and driver.find("cB").get("product") == "ligase"
    driver.edit("cB", structure.move_boundary, 2600, 2597)
    assert driver.list_ranges("B") == [(2031, 2597)] and "has no stop codon" in driver.list_faults()[-1]


def test_partial_start_keeps_the_reading_frame(driver):
    assert set_location(driver, "cB", "<2002..2600").phase == 2
    assert set_location(driver, "cB", "<1999..2600").phase == 2
    assert set_location(driver, "cB", "2001..2600").phase == 0
    assert driver.snapshot.project.edits == ()


def test_moving_a_start_keeps_the_transcript_and_resizes_the_utr(driver):
    driver.edit("cA1", structure.move_boundary, 500, 530)
    assert driver.list_ranges("A1")[0] == (451, 700) and driver.list_ranges("cA1")[0] == (531, 700)
    assert driver.list_children("A1", "five_prime_UTR") == [(451, 530)]


def test_moving_a_shared_exon_changes_only_one_isoform(driver):
    driver.edit("cA2", structure.move_boundary, 700, 709)
    assert driver.list_children("A2", "exon") == [(451, 709), (1051, 1350)]
    assert driver.list_children("A1", "exon") == [(451, 700), (801, 950), (1051, 1350)]
    assert driver.list_ranges("cA2") == [(501, 709), (1051, 1300)]


def test_exon_and_intron_operations_are_inverses(driver):
    driver.edit("cA1", structure.delete_exon, 850)
    assert driver.list_ranges("cA1") == driver.list_ranges("cA2")
    driver.edit("cA1", structure.add_exon, 800, 950)
    driver.edit("cC", structure.delete_intron, 3450)
    assert driver.list_children("C1", "exon") == driver.list_ranges("cC") == [(3001, 3700)]
    assert "internal stop" in driver.list_faults()[0]
    driver.edit("cC", structure.add_intron, 3410, 3490)
    driver.edit("cC", structure.move_intron, 3400, 3500)
    assert driver.list_ranges("cA1") == [(501, 700), (801, 950), (1051, 1300)]
    assert driver.list_children("C1", "exon") == [(3001, 3400), (3501, 3700)] and driver.list_faults() == []


def test_utr_creates_a_transcript(driver):
    driver.edit("cD", structure.add_utr, 4600, 4650)
    assert driver.list_children("D", "mRNA") == driver.list_ranges("D") == [(4001, 4650)]
    assert driver.find(driver.find("cD").get("Parent")).kind == "mRNA" and driver.list_ranges("cD") == [(4001, 4600)]


@pytest.mark.parametrize(("row_id", "text"), [("cA1", "join(801..950,1051..1100)"), ("cD", "complement(4101..4400)")])
def test_longest_orf_restores_the_gene(driver, row_id, text):
    expected = driver.find(row_id)
    set_location(driver, row_id, text)
    restored = driver.edit(row_id, structure.set_longest_orf)
    assert translate_feature(restored, driver.sequence).endswith(translate_feature(expected, driver.sequence)[1:])
    assert driver.list_faults() == []


@pytest.mark.parametrize(("row_id", "position"), [("cB", 2299), ("cD", 4300)])
def test_frameshift_reads_a_base_twice_and_ends_at_a_stop(driver, row_id, position):
    before = translate_feature(driver.find(row_id), driver.sequence)
    cds = driver.edit(row_id, structure.mark_frameshift, position, -1)
    (_, left_end), (right_start, _) = driver.list_ranges(row_id)
    assert left_end == right_start == position + 1 and cds.get("ribosomal_slippage") and driver.list_faults() == []
    assert translate_feature(cds, driver.sequence)[:100] == before[:100]


def test_isoform_is_independent_of_its_original(driver):
    copy = driver.edit("cC", gene_operations.add_isoform)
    driver.edit(copy, structure.delete_exon, 3600)
    assert driver.list_children("C", "mRNA") == [(3001, 3700), (3001, 3400)]
    assert driver.list_children("C1", "exon") == [(3001, 3400), (3501, 3700)]
    driver.edit("C1", gene_operations.delete_feature)
    assert driver.list_ranges("C") == [(3001, 3400)]


def test_merge_and_split_restore_two_intact_genes(driver):
    track_id = driver.source.track.id
    merged = driver.accept(editor.merge_genes(driver.snapshot, track_id, driver.find("cC"), driver.find("cD")))
    assert driver.list_ranges("cC") == [(3001, 3400), (3501, 3700), (4004, 4600)]
    [fault] = driver.list_faults()  # The frame is intact, but the new intron has arbitrary ends.
    assert "splice sites" in fault
    assert driver.list_ranges("C") == [(3001, 4600)] and driver.list_children("D", "CDS") == []

    split = lambda gene, tag: gene_operations.split_gene(gene, 3800, tag)  # noqa: E731
    driver.accept(editor.edit_gene_with_tag(driver.snapshot, track_id, merged, split))
    genes = [row for row in driver.source.query().select_kind("gene") if row.strand < 0]
    assert [(row.start + 1, row.end) for row in genes] == [(3001, 3700), (4001, 4600)] and driver.list_faults() == []
    assert genes[1].get("locus_tag") == "T_003" and genes[0].get("locus_tag") not in ("T_003", "T_004", "")


def test_name_and_tag_reach_the_whole_gene_in_a_genbank_file(tmp_path):
    driver = EditDriver(write_inputs(tmp_path, "gbk"))
    cds = driver.source.query().select_kind("CDS")[-2]
    cds = driver.edit(cds, qualifier_operations.set_qualifier, "gene", "gamma")
    cds = driver.edit(cds, qualifier_operations.set_qualifier, "locus_tag", "T_100")
    rows = driver.source.get_gene(cds).rows
    assert [(row.kind, row.get("gene"), row.get("locus_tag"), row.get("ID")) for row in rows] == [
        (kind, "gamma", "T_100", "") for kind in ("gene", "mRNA", "CDS")
    ]


def test_pseudogene_has_no_translation_until_it_is_unmarked(tmp_path):
    driver = EditDriver(write_inputs(tmp_path, "gbk"))
    cds = driver.edit(driver.source.query().select_kind("CDS")[-1], qualifier_operations.set_qualifier, "pseudo", "")
    assert not cds.get("translation") and driver.source.get_gene(cds).row.get("pseudo")
    assert driver.edit(cds, qualifier_operations.toggle_pseudogene).get("translation")
    assert not driver.source.get_gene(cds).row.get("pseudo")


def test_change_of_type_removes_the_cds(driver):
    driver.edit("cA1", gene_operations.change_type, "ncRNA", "")
    assert driver.find("A1").kind == "ncRNA" and driver.list_children("A1", "CDS") == []
    assert driver.list_children("A1", "five_prime_UTR") == [] and len(driver.list_children("A1", "exon")) == 3


@pytest.mark.parametrize(
    ("row_id", "operation", "arguments", "reason"),
    [
        ("A", structure.delete_exon, [850], "2 transcripts"),
        ("cB", structure.delete_exon, [2100], "only exon"),
        ("cA1", structure.move_boundary, [700, 900], "cannot pass"),
        ("cA1", structure.add_intron, [650, 850], "inside one exon"),
        ("cB", structure.move_boundary, [2600, 6001], "past an end"),
        ("rR", structure.mark_frameshift, [5050, -1], "no CDS"),
        ("cB", qualifier_operations.set_qualifier, ["codon_start", "4"], "1, 2 or 3"),
        ("cB", qualifier_operations.set_qualifier, ["Parent", "A"], "cannot be edited"),
        ("cB", gene_operations.split_gene, [100, "T_9"], "between coding bases"),
    ],
)
def test_senseless_edit_is_refused_with_its_reason(driver, row_id, operation, arguments, reason):
    with pytest.raises(EditError, match=reason):
        driver.edit(row_id, operation, *arguments)


def test_nested_cds_shares_the_stop_of_a_prediction(tmp_path):
    driver = EditDriver([write_phage(tmp_path)])
    outer = driver.source.query()[1]
    nested = Feature(outer.seqid, "CDS", (outer.pieces[0]._replace(start=outer.start + SECOND_START),))
    driver.accept(editor.create_feature(driver.snapshot, "genes", nested))
    coding = [row.pieces for row in driver.source.query().select_kind("CDS") if row.end == outer.end]
    assert coding == [outer.pieces, nested.pieces]


@pytest.mark.parametrize("only_start", [False, True])
def test_copy_keeps_the_product_and_ids(tmp_path, only_start):
    fasta = write_phage(tmp_path)
    gene = EditDriver([fasta]).source.query()[1]
    span = f"{gene.start + 1 + SECOND_START}\t{gene.end}\t.\t+"
    (gff3 := tmp_path / "a.gff3").write_text(
        f"##gff-version 3\nphage\tt\tgene\t{span}\t.\tID=g\nphage\tt\tCDS\t{span}\t0\tID=c;Parent=g;product=portal\n"
    )
    driver = EditDriver([fasta, gff3])
    driver.accept(editor.copy_to_track(driver.snapshot, "genes", gene, driver.source.track.id, only_start))
    assert [(row.pieces, row.get("ID")) for row in driver.source.query()] == [(gene.pieces, "g"), (gene.pieces, "c")]
    assert driver.find("c").get("product") == "portal"


def test_isoforms_without_a_gene_row_are_one_gene(tmp_path):
    fasta, gff3 = write_inputs(tmp_path)
    rows = [f"chr t mRNA {start} 2600 . + . ID=t{start};gene_id=g;gene=old" for start in (1901, 1951)]
    gff3.write_text("##gff-version 3\n" + "\n".join(rows).replace(" ", "\t"))
    driver = EditDriver([fasta, gff3])
    driver.edit("t1951", gene_operations.add_isoform)
    driver.edit("t1901", qualifier_operations.set_qualifier, "gene", "new")
    assert [(row.kind, row.get("gene")) for row in driver.source.query()] == [("mRNA", "new")] * 3
    assert len(group_edits(driver.snapshot.project.edits)) == 1


def test_new_parent_rows_precede_their_children(driver):
    driver.edit("cB", structure.add_utr, 2600, 2650)
    assert [row.kind for row in driver.source.query() if row.start == 2000] == ["gene", "mRNA", "CDS"]


def test_duplicate_links_its_exons(driver):
    copy = driver.accept(editor.duplicate_feature(driver.snapshot, driver.source.track.id, driver.find("cC")))
    assert driver.list_children(copy.get("Parent"), "exon") == [(3001, 3400), (3501, 3700)]


@pytest.mark.parametrize("text", ["", "100", "regulatory10..40", "a;b"])
def test_text_that_is_no_feature_type_is_refused(text):
    with pytest.raises(EditError, match="not a feature type"):
        gene_operations.parse_feature_type(text)


def test_isoform_of_a_prediction_is_written_after_its_parents(tmp_path):
    driver = EditDriver([write_phage(tmp_path)])
    gene = driver.source.query()[1]
    driver.edit(gene, gene_operations.add_isoform)
    assert [row.kind for row in driver.source.query() if row.start == gene.start] == [
        "gene",
        "mRNA",
        "mRNA",
        "CDS",
        "CDS",
    ]
