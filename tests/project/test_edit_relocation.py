import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from guiapp.cli.main import main
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.project.edit_relocation import anchor_project, relocate_edits
from guiapp.project.loading import open_sources
from guiapp.project.project import Bookmark, Project, Track
from guiapp.project.storage.project_file import write_document
from tests.dna import generate_dna, generate_gene, make_genome
from tests.project.edits import record_edit
from tests.released.test_released_files import RELEASE_DIRECTORY

CODING = generate_gene(200)
BASES = (
    generate_dna(1000, 1) + CODING[:300] + b"GT" + generate_dna(196, 2) + b"AG" + CODING[300:] + generate_dna(1000, 3)
)
PREDICTED_TRACK, FILE_TRACK = Project().get_track("genes"), Track("annotation:a", "annotation", "a")


def make_gene(*positions, seqid="chr", **qualifiers):
    pieces = tuple(Piece(start, end, 1) for start, end in zip(positions[::2], positions[1::2], strict=True))
    return Feature(seqid, "CDS", pieces, qualifiers=tuple(qualifiers.items()))


GENE = make_gene(1000, 1300, 1500, 1800)


def make_project(old=GENE, new=None, track=PREDICTED_TRACK, bases=BASES):
    new = new or replace(old, qualifiers=(*old.qualifiers, ("product", "portal protein")))
    return anchor_project(record_edit(Project(), track, old, new), make_genome(bases))


def splice_bases(position, inserted=b"", deleted_count=0):
    return BASES[:position] + inserted + BASES[position + deleted_count :]


def get_new_pieces(project, genome):
    return [edit.new.pieces for edit in relocate_edits(project, genome, True)[0].edits]


@pytest.mark.parametrize(
    ("bases", "expected"),
    [
        (BASES.lower(), (1000, 1300, 1500, 1800)),
        (splice_bases(10, b"A"), (1001, 1301, 1501, 1801)),
        (splice_bases(995, b"C"), (1001, 1301, 1501, 1801)),
        (splice_bases(1000, b"CC"), (1002, 1302, 1502, 1802)),
        (splice_bases(1800, b"CC"), (1000, 1300, 1500, 1800)),
        (splice_bases(100, deleted_count=500), (500, 800, 1000, 1300)),
        (splice_bases(1400, b"A"), (1000, 1300, 1501, 1801)),
        (splice_bases(1150, b"GCT"), (1000, 1303, 1503, 1803)),
        (splice_bases(1006, b"GCT", deleted_count=3), (1000, 1300, 1500, 1800)),
        (generate_dna(50_000, 4) + BASES, (51_000, 51_300, 51_500, 51_800)),
    ],
    ids=range(10),
)
def test_edit_is_relocated_after_sequence_change(bases, expected):
    assert get_new_pieces(make_project(), make_genome(bases)) == [make_gene(*expected).pieces]


@pytest.mark.parametrize(
    "bases",
    [splice_bases(1150, b"A"), splice_bases(1150, b"TAA", 3), BASES[:1400], generate_dna(3000, 9)],
    ids=["frameshift", "nonsense", "truncated", "replaced"],
)
def test_edit_of_disrupted_gene_is_unapplied_until_sequence_is_restored(bases):
    project = make_project()
    relocated, moved_count = relocate_edits(project, make_genome(bases), True)
    assert (relocated.edits, moved_count) == ((), 0)
    assert [item.edit for item in relocated.unapplied_edits] == list(project.edits)
    assert relocate_edits(relocated, make_genome(BASES), True)[0] == project


def test_edit_is_relocated_on_renamed_or_rotated_sequence():
    renamed = Genome.from_sequences(Sequence("other", generate_dna(900, 5)), Sequence("contig", b"A" + BASES))
    (edit,) = relocate_edits(make_project(), renamed, True)[0].edits
    assert edit.old == make_gene(1001, 1301, 1501, 1801, seqid="contig")
    rotated = make_genome(BASES[1400:] + BASES[:1400], circular=True)
    assert get_new_pieces(make_project(), rotated) == [make_gene(2400, 2700, 2900, 3200).pieces]


def test_duplicate_match_is_used_only_if_much_nearer():
    assert get_new_pieces(make_project(), make_genome(b"A" + BASES * 2)) == [make_gene(1001, 1301, 1501, 1801).pieces]
    assert get_new_pieces(make_project(), make_genome(generate_dna(2000, 6) + BASES * 2)) == []


def test_qualifier_positions_and_bookmarks_are_relocated():
    gene = make_gene(1000, 1300, 1500, 1800, transl_except="(pos:1504..1506,aa:Sec)")
    project = replace(make_project(gene), bookmarks=(Bookmark("here", Locus("chr", 200, 400)),))
    project = anchor_project(project, make_genome(BASES))
    relocated, moved_count = relocate_edits(project, make_genome(splice_bases(10, b"AA")), True)
    assert (relocated.edits[0].new.get("transl_except"), moved_count) == ("(pos:1506..1508,aa:Sec)", 1)
    assert relocated.bookmarks == (Bookmark("here", Locus("chr", 202, 402)),)


@pytest.mark.parametrize("row", [GENE, make_gene(1001, 1301, 1501, 1801)], ids=["outdated", "updated"])
def test_annotation_edit_stays_with_its_row(row):
    genome = replace(make_genome(b"A" + BASES), annotations=(Annotation("a", Features.from_features([row])),))
    assert [edit.old for edit in relocate_edits(make_project(track=FILE_TRACK), genome, True)[0].edits] == [row]


@pytest.mark.parametrize("has_anchors", [False, True])
def test_genes_command_relocates_edits_and_reports_unapplied_edits(tmp_path, has_anchors):
    path = shutil.copytree(RELEASE_DIRECTORY, tmp_path / "copy") / "project.framescope"
    if has_anchors:
        write_document(path, open_sources([path]).document)
    fasta = path.with_name("genome.fna")
    text = fasta.read_text()
    index = text.index("\n") + 1 + 8700 * 101 // 100  # In the part of an exon that an edit has removed.
    expected = CliRunner().invoke(main, ["genes", str(path), "-o", str(tmp_path / "before.faa")])
    fasta.write_text(text[:index] + "A" + text[index:] if has_anchors else text.replace(">chr\n", ">chr\nA"))
    actual = CliRunner().invoke(main, ["genes", str(path), "-o", str(tmp_path / "after.faa")])
    assert (expected.exit_code, actual.exit_code) == (0, 0)
    before, after = (
        [line for line in (tmp_path / name).read_text().splitlines() if not line.startswith(">")]
        for name in ("before.faa", "after.faa")
    )
    assert after == before
    assert "Moved" in actual.stderr
    assert ("Not applied: misc_feature at chr:21-60 (added)" in actual.stderr) == (not has_anchors)
