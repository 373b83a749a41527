"""What users of pandas type without consulting the manual."""

import pandas as pd

import guiapp


def test_comparison_of_text_column_selects_rows(genome):
    features = genome.features
    assert list(features[features.kind == "CDS"]) == list(features.filter(kind="CDS"))
    assert list(features[features.seqid != "circle"]) == list(features.filter(seqid="line"))


def test_common_column_names_are_recognised():
    frame = pd.DataFrame({"contig": ["line"], "start": [0], "stop": [9], "attributes": ["ID=a;gene=abcD"]})
    (feature,) = guiapp.Features.from_pandas(frame)
    assert (feature.seqid, feature.end, feature.label) == ("line", 9, "abcD")


def test_snapshot_takes_feature_and_reports_unplaced_rows(genome, qapp, caplog):
    unplaced = genome.features.to_pandas().assign(seqid="other")
    assert guiapp.snapshot(genome, unplaced, locus=genome.features[0], size=(600, 400)).png
    assert "No sequence matches other" in caplog.text
