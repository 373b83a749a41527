import pytest

from guiapp.editing.change_sets import EditError
from guiapp.formats.insdc.header import replace_organism
from guiapp.project.source_qualifiers import get_source_qualifiers, set_source_qualifiers
from tests.project.oriented_sample import Sample, write_record
from tests.ui.annotation_helpers import GFF3, write_small_genome


def set_values(sample, seqids, **values):
    sample.set_project(set_source_qualifiers(sample.snapshot, seqids, values).project)


def test_organism_reaches_the_header_and_can_be_restored(tmp_path):
    sample, path = Sample(write_record(tmp_path)), tmp_path / "out.gbk"
    original = sample.export_text(path)
    set_values(sample, ["ring"], organism="Escherichia albertii", strain=" X\n1 ")
    expected = original.replace("coli K-12", "albertii").replace('DNA"\n', f'DNA"\n{"":21}/strain="X 1"\n')
    assert sample.export_text(path) == expected
    set_values(sample, ["ring"], organism="Vibrio cholerae")
    assert "SOURCE      Vibrio cholerae\n  ORGANISM  Vibrio cholerae\n            .\nCOMMENT" in sample.export_text(
        path
    )
    set_values(sample, ["ring"], organism="Escherichia coli K-12", strain="")
    assert sample.project.edits == ()


def test_region_row_is_edited_and_a_missing_row_is_added(tmp_path):
    fasta, gff3 = write_small_genome(tmp_path)
    gff3.write_text(GFF3 + "chr1\tt\tregion\t1\t6000\t.\t+\t.\tID=chr1;strain=old\n")
    sample = Sample(fasta, gff3)
    set_values(sample, ["chr1", "chr2"], organism="Vibrio cholerae", strain="N1")
    text = sample.export_text(tmp_path / "out.gbk")
    assert [text.count(part) for part in ("     source  ", "ORGANISM  Vibrio cholerae", '/strain="N1"')] == [2, 2, 2]
    assert get_source_qualifiers(sample.snapshot, "chr2")["mol_type"] == "genomic DNA"
    with pytest.raises(EditError, match="not a qualifier name"):
        set_source_qualifiers(sample.snapshot, ["chr1"], {"two words": "x"})


def test_bare_sequence_keeps_one_source_row_in_the_predicted_track(tmp_path):
    sample = Sample(write_small_genome(tmp_path)[0])
    set_values(sample, ["chr1"], organism="Vibrio cholerae")
    set_values(sample, ["chr1"], strain="N1")
    (edit,) = sample.project.edits
    assert (edit.track_id, edit.old) == ("genes", None)
    assert dict(edit.new.qualifiers) == {"organism": "Vibrio cholerae", "mol_type": "genomic DNA", "strain": "N1"}


def test_header_with_a_wrapped_name_or_no_source_line_is_unchanged():
    header = "SOURCE      a phage\n  ORGANISM  Long name\n            continued\n            Viruses; Caudovirales."
    assert replace_organism(header, "Long name continued") == header
    assert replace_organism("KEYWORDS    .", "A b") == "KEYWORDS    ."
