"""An invalid row is repaired or left out and reported with its line. A file of mostly invalid rows is refused."""

import pytest

from guiapp.formats.export import write_genome
from guiapp.formats.io import input_stream
from guiapp.formats.loading.load import load
from guiapp.runtime.errors import InputError
from tests.formats.samples import BED, CDS_PIECES, DNA, FASTA, GFF3, GTF, list_cds_pieces, list_features, to_tsv


def load_with_row(text, row):
    """Return the genome with `row` appended to `text`, its only warning, and the line number of `row`."""
    genome = load(FASTA, text + to_tsv(row))
    (warning,) = genome.report.warnings
    return genome, warning, text.count("\n") + 1


@pytest.mark.parametrize("text", [GFF3, GTF], ids=["GFF3", "GTF"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("chr1|a|gap|x|9|.|+|.|.", "'x' in column 4 is not a start"),
        ("chr1|a|gap|1|" + "9" * 30 + "|.|+|.|.", "in column 5 is not an end"),
        ("chr1|a|gap|9|1|.|+|.|.", "the end comes before the start"),
        ("chr1|a|gap|0|9|.|+|.|.", "the start is below 1"),
        ("chr1|a|gap|4", "expected 8 or more columns between tabs, not 4"),
    ],
)
def test_row_without_valid_range_is_left_out(text, row, cause):
    genome, warning, line = load_with_row(text, row)
    assert f"Left out line {line}: " in warning and cause in warning
    assert list_cds_pieces(genome) == CDS_PIECES and not list_features(genome, "gap")


@pytest.mark.parametrize("text", [GFF3, GTF], ids=["GFF3", "GTF"])
@pytest.mark.parametrize(
    ("row", "cause", "strand"),
    [
        ("chr1|a|gap|1|9|high|+|.|.", "'high' in column 6", 1),
        ("chr1|a|gap|1|9|.|up|.|.", "'up' in column 7", 0),
        ("chr1|a|gap|1|9|.|+|-|.", "'-' in column 8", 1),
        ("chr1|a|gap|9|1|.|-|.|.", "swapped", -1),
    ],
)
def test_row_with_usable_range_is_repaired(text, row, cause, strand):
    genome, warning, line = load_with_row(text, row)
    assert f"Repaired line {line}: " in warning and cause in warning
    assert [(gap.pieces, gap.score) for gap in list_features(genome, "gap")] == [(((0, 9, strand),), None)]


@pytest.mark.parametrize("row", ["chr1|9|1", "chr1|0|30|a|0|+|0|30|0|2|5,5|0,40", "chr1|0|30|a|0|+|0|30|0|2|5|0,9"])
def test_invalid_bed_row_is_left_out(row):
    genome, warning, line = load_with_row(BED, row)
    assert f"Left out line {line}: " in warning and list_features(genome) == list_features(load(FASTA, BED))


def test_invalid_bedgraph_value_leaves_a_gap():
    genome, warning, _ = load_with_row(to_tsv("chr1|0|5|1.5\n"), "chr1|5|9|1,5")
    assert "Left out line 2: '1,5' in column 4" in warning
    assert [intervals.end.tolist() for intervals in genome.signals[0].iter_intervals()] == [[5]]


def test_rows_with_one_cause_share_a_warning_across_blocks(monkeypatch):
    monkeypatch.setattr(input_stream, "CHUNK_BYTES", 100)
    genome = load(FASTA, to_tsv("chr1|a|gap|1|9|.|+|.|.\n# comment\nchr1|a|gap|0|9|.|+|.|.\n" * 9))
    (warning,) = genome.report.warnings
    assert "line 3: " in warning and "8 more lines (6, 9, 12, 15, 18, ...)" in warning
    assert len(list_features(genome)) == 9


def test_file_of_mostly_invalid_rows_is_refused_with_commonest_cause():
    rows = "chr1|a|gap|1|9|.|+|.|.\nchr1|a|gap|0|9|.|+|.|.\n" + "chr1|a|gap|1,000|2,000|.|+|.|.\n" * 2
    with pytest.raises(InputError, match=r"line 3: '1,000' in column 4 .* 3 of its 4 rows are invalid"):
        load(FASTA, to_tsv(rows))


@pytest.mark.parametrize("extension", ["gff3", "gtf", "bed"])
@pytest.mark.parametrize("name", ["track", "browser"])
def test_sequence_named_like_a_header_line_round_trips(tmp_path, name, extension):
    fasta = f">{name}\n{DNA.decode()}\n"
    write_genome(path := tmp_path / f"a.{extension}", load(fasta, GFF3.replace("chr1", name)))
    path.write_text("track\tname=genes\nbrowser position track:1-9\n" + path.read_text())
    genome = load(fasta, path)
    assert list_cds_pieces(genome) == CDS_PIECES and not genome.report.warnings
