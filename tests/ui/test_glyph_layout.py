"""The layout of feature tracks, against naive implementations."""

from itertools import combinations

import numpy as np
import pytest
from Bio.Seq import Seq
from hypothesis import given
from hypothesis import strategies as st

from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.ui.tracks.isoforms import group_isoforms
from guiapp.ui.tracks.packing import assign_levels
from guiapp.ui.tracks.residues import compute_residues
from guiapp.ui.tracks.row_geometry import CAPTION_HEIGHT, fit_rows
from tests.dna import generate_dna


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("phase", [0, 1, 2])
@pytest.mark.parametrize("code", [1, 2])
@pytest.mark.parametrize("shift", [0, -600])
def test_every_base_shows_the_residue_of_its_codon(strand, phase, code, shift):
    """The CDS crosses the origin, and its introns have all three phases."""
    bases = generate_dna(600).upper()
    intervals = [(300, 391), (420, 482), (560, 650), (700, 701), (720, 800)][::strand]
    pieces = tuple(Piece(start + shift, end + shift, strand) for start, end in intervals)
    cds = Feature("c", "CDS", pieces, phase, True, True, qualifiers=(("transl_table", str(code)),))
    positions = [position for start, end, _ in pieces for position in range(start, end)[::strand]][phase:]
    coding = Seq(bytes(bases[position % 600] for position in positions[: len(positions) // 3 * 3]))
    protein = (coding if strand > 0 else coding.complement()).translate(code)
    locus = Locus("c", 350 + shift, 760 + shift)
    expected = {p: protein[i // 3] for i, p in enumerate(positions[: len(coding)]) if locus.start <= p < locus.end}

    residues = compute_residues({0: cds}, Sequence("c", bases, circular=True), locus, None)
    cells = list(zip(residues.start, residues.end, residues.symbol, strict=True))
    assert {position: chr(symbol) for start, end, symbol in cells for position in range(start, end)} == expected
    assert np.bincount(residues.codon_index[residues.has_symbol]).max() == 1 and not residues.is_start.any()


@pytest.mark.parametrize(("code", "expected"), [("11", b"M*K*"), ("4", b"MWK*")])
def test_alternative_start_and_stops_are_marked(code, expected):
    cds = Feature("c", "CDS", (Piece(0, 12, 1),), qualifiers=(("transl_table", code),))
    residues = compute_residues({0: cds}, Sequence("c", b"GTGTGAAAATAA"), Locus("c", 0, 12), None)
    assert residues.symbol.tobytes() == expected and residues.is_start.tolist() == [True, False, False, False]
    assert residues.is_stop.sum() == expected.count(b"*")


def test_isoforms_share_a_gene_a_strand_and_bases():
    rows = (0, 900, 1, "a"), (100, 800, 1, "b"), (200, 700, -1, "a"), (300, 1000, 1, "a"), (5000, 6000, 1, "a")
    features = Features.from_features(
        Feature("c", "mRNA", (Piece(*piece),), qualifiers=(("gene", gene),)) for *piece, gene in rows
    )
    assert group_isoforms(features, np.arange(5)).tolist() == [0, 1, 2, 0, 4]


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(1, 60), st.integers(1, 3)), max_size=20), st.booleans())
def test_glyphs_on_one_level_are_disjoint_and_isoforms_are_adjacent(genes, has_captions):
    start, length, counts = np.array(genes, np.int64).reshape(-1, 3).T
    groups = np.repeat(counts.cumsum() - counts, counts)
    start, end = np.repeat(start, counts), np.repeat(start + length, counts).astype(float)
    levels, top_levels = assign_levels(start, end, groups, start % 2 == 0, np.full(len(start), 30.0 * has_captions))
    assert (levels - top_levels).tolist() == (np.arange(len(groups)) - groups).tolist()
    for i, j in combinations(range(len(start)), 2):
        assert levels[i] != levels[j] or end[i] <= start[j] or end[j] <= start[i]


@given(st.integers(25, 400), st.lists(st.sampled_from([0, 1, 2]), min_size=1, max_size=120))
def test_rows_and_their_text_fit_the_height_without_overlap(height, needs):
    rows = fit_rows(height, True, np.array(needs) > 0, np.array(needs) > 1)
    tops = rows.tops - CAPTION_HEIGHT * rows.has_header
    bottoms = rows.tops + rows.glyph_height + CAPTION_HEIGHT * rows.has_captions
    assert rows.glyph_height >= 3 and tops[0] >= 0 and (tops[1:] > bottoms[:-1]).all()
    assert bottoms[-1] + CAPTION_HEIGHT * (len(tops) < len(needs)) <= height
