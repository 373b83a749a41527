import json
from pathlib import Path

import pytest
from pytest import approx

import guiapp
from guiapp import Feature, InputError, Locus
from guiapp.genome.feature import Piece
from guiapp.information.parameters import ESTIMATOR
from guiapp.inspection.views import PLOTS, VIEWS
from tests.dna import WORKED_EXAMPLE, generate_dna, make_genome
from tests.inspection.chromosome import CHROMOSOME, REVERSE_CDS, SPLICED_CDS, make_annotated


@pytest.mark.parametrize(
    ("bases", "target", "message"),
    [
        (CHROMOSOME, Locus("chr", 5, 5), "no bases"),
        (CHROMOSOME, "1-7", "Too few known bases"),
        (b"N" * 500, "genome", "unknown"),
        (CHROMOSOME, "coding", "No CDS"),
        (CHROMOSOME, "noncoding", "No CDS"),
    ],
)
def test_unmeasurable_target_reports_reason(bases, target, message):
    inspection = guiapp.inspect(make_genome(bases), target)
    for plot in PLOTS:
        assert message in inspection.chart(plot).note and not inspection.chart(plot).layers
    assert message in inspection.summary()["note"] and inspection.summary()["mutual_information"] == []
    with pytest.raises(InputError, match=message):
        inspection.simulate()


@pytest.mark.parametrize(
    "bases",
    [WORKED_EXAMPLE[:20], b"A" * 400, b"AC" * 200, b"ANN" * 99, b"ACN" * 99, b"N" * 300 + WORKED_EXAMPLE, CHROMOSOME],
    ids=range(7),
)
@pytest.mark.parametrize("target", ["genome", "coding"])
def test_degenerate_sequences_give_chart_or_note(bases, target):
    gene = Feature("chr", "CDS", (Piece(0, len(bases), 1),))
    inspection = guiapp.inspect(make_annotated(gene, bases=bases), target)
    cases = [{}, {"smoothing": 99, "distance": 5000, "first": "G", "alphabet": 4, "max_distance": 1}]
    cases += [{"estimator": name, "family": "renyi", "order": 3, "smoothing": 2} for name in ESTIMATOR.choices]
    for settings in cases:
        for view in VIEWS:
            assert all(chart.to_table()[1:] or chart.note for chart in inspection.charts(view, **settings))
        json.dumps(inspection.summary(**settings), allow_nan=False)


def test_information_chart_has_curve_null_band_and_both_predictions():
    inspection = guiapp.inspect(make_annotated(SPLICED_CDS, REVERSE_CDS))
    header, *rows = inspection.chart(max_distance=60).to_table()
    row = dict(zip(header, rows[5], strict=True))
    assert len(rows) == 60
    assert row["I(k), in frame"] == inspection.pairs().corrected[5]
    assert row["Pseudo-exon, in frame"] > row["Pseudo-chromosome, in frame"] > 0
    assert row["Independent bases, 95%, low"] < 0 < row["Independent bases, 95%, high"]
    smoothed = inspection.chart(max_distance=60, smoothing=3).layers[1]
    assert (smoothed.x[0], smoothed.y[0]) == approx((2, inspection.pairs().corrected[:3].mean()))


def test_frame_table_and_codons_match_worked_example():
    summary = guiapp.inspect(make_genome(WORKED_EXAMPLE)).summary()
    assert summary["frame_table"] == {"A": [2, 4, 3], "C": [3, 7, 7], "G": [9, 3, 6], "T": [4, 4, 2]}
    assert summary["codons"]["GCC"] == 3 and sum(summary["codons"].values()) == 18
    assert "p = 0.39" in guiapp.inspect(make_genome(WORKED_EXAMPLE)).chart("frames").note


def test_estimates_without_coincidences_are_flagged():
    inspection = guiapp.inspect(make_genome(generate_dna(100)))
    chart, rows = inspection.chart("entropy"), inspection.summary()["entropies"]
    assert "occurs twice" in chart.note and chart.layers[-1].style == "hollow"
    assert rows[-1]["warning"] and not rows[0]["warning"]


def test_simulation_requires_genes_and_preserves_coding_fraction():
    simulated = guiapp.inspect(make_annotated(SPLICED_CDS, REVERSE_CDS)).simulate(50_000)
    assert guiapp.inspect(simulated).genes.coding_fraction == approx(900 / 1151, abs=0.02)
    with pytest.raises(InputError, match="annotated CDS"):
        guiapp.inspect(make_genome(CHROMOSOME)).simulate()


@pytest.mark.parametrize(
    ("plot", "settings", "message"),
    [("pie", {}, "no plot"), ("information", {"smooth": 3}, "no parameter"), ("period", {"first": "X"}, "set of")],
)
def test_invalid_plot_or_setting_raises_input_error(plot, settings, message):
    with pytest.raises(InputError, match=message):
        guiapp.inspect(make_genome(CHROMOSOME)).chart(plot, **settings)


def test_documented_example_runs(qapp, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "inspector.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(manual.split("```python")[1].split("```")[0], namespace := {})
    assert namespace["simulated"].length == 50_000 and (tmp_path / "information.pdf").stat().st_size
