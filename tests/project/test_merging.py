from dataclasses import replace

from guiapp.editing.edits import UnappliedEdit
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import Locus
from guiapp.project.merging import merge_projects
from guiapp.project.project import Bookmark, Project
from tests.project.edits import record_edit

TRACK = Project().get_track("genes")


def make_gene(start, end, **qualifiers):
    return Feature("s", "CDS", (Piece(start, end, 1),), qualifiers=tuple(qualifiers.items()))


FIRST, SECOND = make_gene(0, 300), make_gene(500, 800)


def test_independent_changes_are_all_kept():
    base = record_edit(Project({"window": 90}), TRACK, make_gene(900, 1200), None)
    preferred = record_edit(base, TRACK, FIRST, None).with_settings({"q": 2.0}).without_track("iq")
    other = replace(base.without_edits(base.edits[:1]), bookmarks=(Bookmark("b", Locus("s", 1, 9)),))
    other = record_edit(other, TRACK, SECOND, SECOND).with_settings({"window": 150}).with_track("ami", height=50)
    merged = merge_projects(base, preferred, replace(other, locus_tag_prefix="ABC"))
    assert [(edit.old, edit.new) for edit in merged.edits] == [(FIRST, None), (SECOND, SECOND)]
    assert (merged.settings, merged.locus_tag_prefix) == ({"window": 150, "q": 2.0}, "ABC")
    assert (merged.bookmarks, merged.unapplied_edits) == (other.bookmarks, ())
    assert merged.tracks == other.without_track("iq").tracks


def test_location_and_qualifier_changes_of_one_gene_are_combined():
    preferred = record_edit(Project(), TRACK, FIRST, make_gene(30, 300, note="mine"))
    other = record_edit(Project(), TRACK, FIRST, make_gene(0, 300, product="portal protein"))
    merged = merge_projects(Project(), preferred, other)
    assert [edit.new for edit in merged.edits] == [make_gene(30, 300, note="mine", product="portal protein")]
    assert merged.unapplied_edits == ()


def test_conflicting_edit_becomes_unapplied_and_can_be_forced():
    preferred = record_edit(Project(), TRACK, FIRST, make_gene(30, 300, product="mine"))
    for new in (make_gene(0, 300, product="theirs"), make_gene(60, 300), None):
        other = record_edit(Project(), TRACK, FIRST, new)
        merged = merge_projects(Project(), preferred, other)
        assert merged.edits == preferred.edits
        assert merged.unapplied_edits == (UnappliedEdit(other.edits[0], "conflict"),)
        assert merged.with_edit_forced(merged.unapplied_edits[0]) == other
