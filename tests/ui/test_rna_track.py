from itertools import combinations, pairwise

import pytest
from PySide6.QtCore import Qt

from guiapp.analysis.feature_explanation import SecondaryStructure
from guiapp.genes.rna.explanation import explain_rna
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.ui.editing.structure_layout import PAIR_WIDTH, compute_layout
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna
from tests.genes.rna.genes import (
    add_flanks,
    build_crispr_array,
    get_example_gene,
    list_example_candidates,
    load_example,
)
from tests.ui.annotation_helpers import show_tab
from tests.ui.gene_helpers import get_gene_panel
from tests.ui.helpers import click_base, find_widget, press_key, select_item


@pytest.fixture
def window(open_window):
    """The main window, showing a sequence with a tRNA and a CRISPR array."""
    bases = add_flanks(get_example_gene("tRNA-Ala")[0] + generate_dna(300, 9) + build_crispr_array(8))
    return open_window(
        Genome.from_sequences(Sequence("chr", bases + load_example().first.get_bases(0, 20_000))), locus="1-3000"
    )


def list_features(window, track_id):
    return list(window.session.snapshot.get_source(window.session.project.get_track(track_id)).query())


def click_rna(window, feature):
    click_base(window.stack.views["rna"], (feature.start + feature.end) / 2, 10)
    wait_until_idle(window.session)


def test_clicked_features_are_explained(window):
    show_tab(window, "Gene")
    (trna, array), view = list_features(window, "rna")[:2], get_gene_panel(window).feature_view
    click_rna(window, trna)
    structure = view.structure_view.structure
    assert view.heading.text().startswith("tRNA-Ala 701-") and view.structure_view.isVisible()
    assert "".join(structure.bases[offset] for offset in structure.highlighted).endswith("GC")
    assert not view.grab().isNull()
    click_rna(window, array)
    assert "8 repeats" in view.details.text() and "Regular spacing" in view.score_bars.parts
    assert not view.structure_view.isVisible()
    window.session.select(None)
    wait_until_idle(window.session)
    assert not view.isVisible()


def test_features_are_copied_to_the_working_annotation(window):
    features = list_features(window, "rna")[:2]
    for feature in features:
        click_rna(window, feature)
        press_key(window, Qt.Key.Key_W)
        wait_until_idle(window.session)
    copies = [row for row in list_features(window, "genes") if row.kind in ("tRNA", "repeat_region")]
    assert [(row.pieces, row.get("anticodon")) for row in copies] == [(f.pieces, f.get("anticodon")) for f in features]


def test_annotated_trna_is_explained_and_the_track_is_scored(browser):
    track_id = browser.session.project.annotation_tracks[0].id
    trna = next(row for row in list_features(browser, track_id) if row.kind == "tRNA")
    show_tab(browser, "Gene")
    browser.session.select(make_selection(trna, track_id))
    select_item(browser, "scored_lane", "rna")
    wait_until_idle(browser.session)
    assert get_gene_panel(browser).feature_view.structure_view.isVisible()
    table = find_widget(browser, "type_scores")
    assert [table.item(0, column).text() for column in range(5)] == ["tRNA", "37", "37", "100.0", "100.0"]


def test_track_is_absent_only_while_a_long_chromosome_is_open(window, monkeypatch):
    monkeypatch.setattr("guiapp.plugins.rna.MAX_PROKARYOTE_LENGTH", 30_000)
    for length, has_track in (31_000, False), (5000, True):
        window.opener.open([Genome.from_sequences(Sequence("chr", generate_dna(length)))])
        wait_until_idle(window.session)
        assert any(track.id == "rna" for track in window.session.project.tracks) == has_track


def test_layouts_keep_bond_lengths_and_no_bases_collide():
    candidates, sequence = list_example_candidates(), load_example().first
    structures = [explain_rna(c.feature, [c], sequence, 0.5).structure for c in candidates if c.structure]
    armless = "(((((((..((((.....)))).(((((.......))))).........)))))))."
    for structure in [*structures, SecondaryStructure("A" * len(armless), armless)]:
        points = compute_layout(structure)
        assert all(abs(a - b) == pytest.approx(1, abs=1e-3) for a, b in pairwise(points))
        widths = [abs(points[first] - points[last]) for first, last in structure.find_pairs().items()]
        assert widths == pytest.approx([PAIR_WIDTH] * len(widths), abs=1e-3)
        assert min(abs(a - b) for a, b in combinations(points, 2)) > 0.9


@pytest.mark.parametrize("dot_bracket", ["(.", "(..", ".))"])
def test_invalid_structure_is_rejected(dot_bracket):
    with pytest.raises(ValueError, match="dot_bracket"):
        SecondaryStructure("GAC", dot_bracket)
