import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.editing.change_sets import EditError
from guiapp.editing.consistency import with_qualifier
from guiapp.editing.edits import Edit, UnappliedEdit
from guiapp.editing.oriented_features import orient_feature
from guiapp.formats.insdc.oriented_location import orient_location
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece, get_stop_key
from guiapp.genome.locus import Locus
from guiapp.genome.orientation import Orientation
from guiapp.genome.protein import translate_feature
from guiapp.project.edit_relocation import anchor_project, relocate_edits
from guiapp.project.export import Export
from guiapp.project.inline_sources import inline_genome
from guiapp.project.merging import merge_projects
from guiapp.project.project import Bookmark
from guiapp.project.sequence_operations import (
    reverse_complement_sequence,
    rotate_sequence,
    rotate_to_feature,
    set_topology,
)
from guiapp.project.storage.project_file import Document, write_document
from guiapp.project.track_sources import SignalSource
from tests.project.edits import record_edit
from tests.project.oriented_sample import LENGTH, Sample, write_record
from tests.ui.annotation_helpers import PROTEIN, write_small_genome


@pytest.fixture
def sample(tmp_path):
    return Sample(write_record(tmp_path))


def set_note(sample, feature, note):
    sample.set_project(record_edit(sample.project, sample.source.track, feature, with_qualifier(feature, "note", note)))


def list_proteins(sample):
    sequence = sample.snapshot.genome.first
    return sorted(translate_feature(cds, sequence) for cds in sample.source.query().select_kind("CDS"))


def save_project(sample, path):
    write_document(path, Document(sample.opened.document.inputs.with_checksums(), sample.project))
    return path


def test_bases_are_a_picklable_view(sample):
    bases = sample.snapshot.genome.first.get_bases()
    sample.apply_operation(rotate_sequence, "ring", 250)
    assert sample.snapshot.genome.first.get_bases() == bases[250:] + bases[:250]
    sample.apply_operation(reverse_complement_sequence, "ring")
    expected, genome = reverse_complement(bases[250:] + bases[:250]), pickle.loads(pickle.dumps(sample.snapshot.genome))
    for start, end in ((0, LENGTH), (240, 260), (2990, 3010), (7, 7)):
        assert genome.first.get_bases(start, end) == (2 * expected)[start:end]
    assert len(genome.annotations[0].features) == len(sample.source.query())


def test_rotation_inside_a_gene_gives_a_gene_across_the_origin(sample, tmp_path):
    sample.apply_operation(rotate_sequence, "ring", 131)
    text = sample.export_text(tmp_path / "out.gbk")
    assert "source          1..3000" in text
    assert "CDS             join(2970..3000,1..269)" in text
    assert "/transl_except=(pos:join(3000,1..2),aa:Sec)" in text
    assert "CDS             2770..2919" in text


def test_reversal_moves_partial_ends_and_positional_qualifiers(sample, tmp_path):
    sample.apply_operation(reverse_complement_sequence, "ring")
    text = sample.export_text(tmp_path / "out.gbk")
    for expected in (
        "source          1..3000", "join(<2101..2201,2301..2400)", "/anticodon=(pos:1959..1961,aa:Ala,seq:tgc)",
        "complement(order(1691..1700,1791..1800))", "complement(1600^1601)", "/rpt_unit_range=1481..1500",
        "/direction=RIGHT", "gap             1281..1300", "complement(join(2951..3000,1..100))",
    ):  # fmt: skip
        assert expected in text


@pytest.mark.parametrize(
    ("text", "orientation", "expected"),
    [
        ("join(X1.1:5..9,<10..20)", Orientation(0, True), "join(X1.1:5..9,complement(81..>91))"),
        ("complement(join(99..100,1))", Orientation(50), "complement(49..51)"),
        ("complement(49..52)", Orientation(50), "complement(join(99..100,1..2))"),
        ("50^51", Orientation(50), "100^1"),
        ("one-of(1,2)..9", Orientation(50), "one-of(1,2)..9"),
    ],
)
def test_orient_location(text, orientation, expected):
    assert orient_location(text, orientation, 100) == expected


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("extension", ["gbk", "gff3"])
def test_operations_compose_and_a_round_trip_restores_the_bytes(sample, tmp_path, seed, extension):
    if extension == "gff3":
        sample.export_text(tmp_path / "ring.gff3")
        Export(sample.snapshot, (), with_sequence=True).write([tmp_path / "ring.fna"])
        sample = Sample(tmp_path / "ring.fna", tmp_path / "ring.gff3")
    rng, features = random.Random(seed), list(sample.source.query())
    for index, feature in enumerate(features):
        if (index + seed) % 2:
            set_note(sample, feature, "edited")
    keys = [get_stop_key(cds) for cds in features if cds.kind == "CDS"]
    bookmarks = (Bookmark("mark", Locus("ring", 120, 180, 1)),)
    numbers = {key: number for number, key in enumerate(keys)}
    sample.set_project(
        replace(sample.project, reviewed=frozenset(keys), locus_tag_numbers=numbers, bookmarks=bookmarks)
    )
    project, proteins, text = sample.project, list_proteins(sample), sample.export_text(tmp_path / f"a.{extension}")
    marked_bases = sample.snapshot.genome.first.get_bases(120, 180)
    for _ in range(12):
        if rng.random() < 0.4:
            sample.apply_operation(reverse_complement_sequence, "ring")
        else:
            feature = rng.choice(list(sample.source.query()))
            sample.apply_operation(rotate_sequence, "ring", rng.randint(feature.start, feature.end) % LENGTH)
        assert len(sample.source.query()) == len(features)
        assert list_proteins(sample) == proteins
        assert sample.project.reviewed == set(map(get_stop_key, sample.source.query().select_kind("CDS")))
        mark = Feature("ring", "", (Piece(*sample.project.bookmarks[0].locus[1:]),))
        assert mark.get_bases(sample.snapshot.genome.first) == marked_bases
    if sample.project.orientations["ring"].is_reversed:
        sample.apply_operation(reverse_complement_sequence, "ring")
    sample.apply_operation(rotate_sequence, "ring", -sample.project.orientations["ring"].offset % LENGTH)
    assert sample.project == project
    assert sample.export_text(tmp_path / f"b.{extension}") == text


def test_rotate_to_a_reverse_gene_puts_it_first_on_the_forward_strand(sample):
    sample.apply_operation(rotate_to_feature, sample.find_feature("CDS", "B"))
    cds = sample.find_feature("CDS", "B")
    assert cds.pieces == (Piece(0, 101, 1), Piece(200, 300, 1))
    assert (cds.partial5, cds.phase) == (True, 1)
    assert sample.source.query()[cds.parent].kind == "gene"
    assert rotate_to_feature(sample.snapshot, cds) is sample.project


def test_reversal_of_a_linear_sequence_leaves_the_others(tmp_path):
    sample = Sample(*write_small_genome(tmp_path))
    before = list(sample.source.query())
    sample.apply_operation(reverse_complement_sequence, "chr1")
    expected = {orient_feature(f, Orientation(0, True), 6000) if f.seqid == "chr1" else f for f in before}
    assert set(sample.source.query()) == expected
    assert translate_feature(sample.find_feature("CDS", "split1"), sample.snapshot.genome["chr1"]) == PROTEIN
    with pytest.raises(EditError, match="chr1 is linear"):
        rotate_sequence(sample.snapshot, "chr1", 5)


def test_invalid_position_and_topology_are_refused(sample):
    with pytest.raises(EditError, match="3,001 lies outside"):
        rotate_sequence(sample.snapshot, "ring", LENGTH)
    sample.apply_operation(rotate_sequence, "ring", 200)
    with pytest.raises(EditError, match=r"crosses the origin.*Rotate it"):
        set_topology(sample.snapshot, "ring", False)
    sample.apply_operation(rotate_sequence, "ring", 300)
    sample.apply_operation(set_topology, "ring", False)
    assert not sample.snapshot.genome.first.circular


def test_saved_project_gives_the_same_file_from_a_command(sample, tmp_path):
    set_note(sample, sample.find_feature("CDS", "A"), "edited")
    sample.apply_operation(rotate_to_feature, sample.find_feature("CDS", "B"))
    path = save_project(sample, tmp_path / "p.framescope")
    assert Sample(path).opened.warnings == []
    result = CliRunner().invoke(main, ["convert", str(path), "-o", str(tmp_path / "command.gbk")])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "command.gbk").read_text() == sample.export_text(tmp_path / "out.gbk")


def test_inlined_genome_is_oriented_once(sample, tmp_path):
    sample = Sample(sample.opened.genome)
    set_note(sample, sample.find_feature("CDS", "A"), "edited")
    sample.apply_operation(rotate_to_feature, sample.find_feature("CDS", "B"))
    document = inline_genome(sample.opened.genome, Document(sample.opened.document.inputs, sample.project))
    write_document(tmp_path / "p.framescope", document)
    reopened = Sample(tmp_path / "p.framescope")
    cds = reopened.find_feature("CDS", "A")
    assert (cds.pieces, cds.get("Note")) == (sample.find_feature("CDS", "A").pieces, "edited")
    assert reopened.snapshot.genome.first.get_bases() == sample.snapshot.genome.first.get_bases()


def test_unapplied_edit_is_found_again_after_a_reorientation(sample):
    added = Feature("ring", "misc_feature", (Piece(2000, 2100, 1),))
    (edit,) = anchor_project(replace(sample.project, edits=(Edit("genes", None, added),)), sample.snapshot.genome).edits
    sample.set_project(replace(sample.project, unapplied_edits=(UnappliedEdit(edit, "sequence"),)))
    sample.apply_operation(rotate_to_feature, sample.find_feature("CDS", "B"))
    project, _ = relocate_edits(sample.project, sample.snapshot.genome, sequences_changed=True)
    assert [edit.new.pieces for edit in project.edits] == [(Piece(1800, 1900, -1),)]


@pytest.mark.parametrize("is_swapped", [False, True])
def test_merge_moves_the_edits_of_the_other_orientation(sample, is_swapped):
    base, row_count = sample.project, len(sample.source.query())
    sample.apply_operation(rotate_sequence, "ring", 200)
    set_note(sample, sample.find_feature("CDS", "A"), "first")
    first = sample.project
    sample.set_project(base)
    sample.apply_operation(reverse_complement_sequence, "ring")
    set_note(sample, sample.find_feature("tRNA"), "second")
    preferred, other = (sample.project, first) if is_swapped else (first, sample.project)
    sample.set_project(merge_projects(base, preferred, other, sample.opened.genome))
    assert sample.project.orientations == preferred.orientations
    assert len(sample.source.query()) == row_count
    assert (sample.find_feature("CDS", "A").get("note"), sample.find_feature("tRNA").get("note")) == ("first", "second")


@pytest.mark.parametrize("is_reversed", [False, True])
def test_signal_follows_the_bases(tmp_path, is_reversed):
    values = np.repeat(np.arange(300.0), 10)
    (tmp_path / "depth.bedgraph").write_text("".join(f"ring\t{i * 10}\t{i * 10 + 10}\t{i}\n" for i in range(300)))
    sample = Sample(write_record(tmp_path), tmp_path / "depth.bedgraph")
    sample.apply_operation(rotate_sequence, "ring", 1234)
    if is_reversed:
        sample.apply_operation(reverse_complement_sequence, "ring")
    expected = np.roll(values, -1234)[:: -1 if is_reversed else 1]
    (source,) = sample.snapshot.list_sources(SignalSource)
    for bin_count in (1, 30, LENGTH):
        means = source.signal.compute_means("ring", 0, LENGTH, bin_count)
        assert means == pytest.approx(expected.reshape(bin_count, -1).mean(axis=1))
    Export(sample.snapshot, (source,)).write([tmp_path / "out.bedgraph"])
    lines = (tmp_path / "out.bedgraph").read_text().splitlines()
    rows = np.array([line.split("\t")[1:] for line in lines if line.startswith("ring")], float).astype(int)
    assert np.repeat(rows[:, 2], rows[:, 1] - rows[:, 0]).tolist() == expected.tolist()


def test_rotation_inside_an_intron_exports_each_exon_once(tmp_path):
    sample = Sample(*write_small_genome(tmp_path))
    sample.apply_operation(set_topology, "chr1", True)
    sample.apply_operation(rotate_sequence, "chr1", 1200)
    assert sample.export_text(tmp_path / "out.gff3").count("\texon\t") == 2
    Export(sample.snapshot, (), with_sequence=True).write([tmp_path / "out.fna"])
    reopened = Sample(tmp_path / "out.fna", tmp_path / "out.gff3")
    assert [row.pieces for row in reopened.source.query()] == [row.pieces for row in sample.source.query()]
