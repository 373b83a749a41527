from Bio.Seq import Seq
from hypothesis import given
from hypothesis import strategies as st

from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.reading_frames import compute_piece_frames
from guiapp.genome.sequence import Sequence


@given(st.text("ACGTn", min_size=1, max_size=9), st.integers(-20, 20), st.integers(0, 30), st.booleans())
def test_out_of_range_bases_wrap_or_are_n(text, start, length, circular):
    expected = (
        text[position % len(text)] if circular or 0 <= position < len(text) else "N"
        for position in range(start, start + length)
    )
    assert Sequence("s", text.encode(), circular).get_bases(start, start + length).decode() == "".join(expected)


@given(st.text("ACGT", min_size=30, max_size=30), st.sampled_from([1, 2, 4, 11, 15, 25]))
def test_translation_matches_biopython(text, number):
    assert get_genetic_code(number).translate(text.encode()) == Seq(text).translate(number)


def test_ambiguous_codons_translate_when_all_expansions_agree():
    assert get_genetic_code(11).translate(b"TRAgcnNNNAUG") == "*AXM"


def test_piece_frames_carry_phase_across_introns():
    forward = Feature("s", "CDS", (Piece(0, 10, 1), Piece(20, 31, 1)))
    reverse = Feature("s", "CDS", (Piece(60, 70, -1), Piece(40, 52, -1)), phase=1)
    assert compute_piece_frames(Features.from_features([forward, reverse])).tolist() == [
        0,
        22 % 3,
        3 + 69 % 3,
        3 + 52 % 3,
    ]
