import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import guiapp
from guiapp import Boundaries, Curve, Features, InputError, Piece
from tests.api.samples import ROWS, list_rows

CURVE = Curve("circle", 24, 12, 270, np.array([0.5, np.nan, 2.0, 3.0]), np.arange(12.0).reshape(3, 4))
SEGMENTS = Boundaries("line", np.array([0, 90, 400]), np.array([90, 400, 900]), np.arange(3) == 1, np.arange(3.0))


@pytest.fixture(params=["pandas", "polars"])
def round_trip(request):
    return lambda result: getattr(type(result), f"from_{request.param}")(getattr(result, f"to_{request.param}")())


def test_features_survive_round_trip(genome, round_trip):
    assert list(genome.features) == ROWS and genome.features.parent.max() >= 0
    assert list_rows(round_trip(genome.features)) == list_rows(genome.features)
    assert len(round_trip(genome.features[:0])) == 0


def test_curve_and_segments_survive_round_trip(round_trip):
    np.testing.assert_equal(vars(round_trip(CURVE)), vars(CURVE))
    np.testing.assert_equal(vars(round_trip(SEGMENTS)), vars(SEGMENTS))


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
def test_features_survive_csv(genome, read_csv):
    features = genome.features.filter(lambda feature: not feature.score)  # A CSV reader may round the last digit.
    frame = read_csv(io.BytesIO(features.to_pandas().to_csv().encode()))
    assert list_rows(Features.from_pandas(frame)) == list_rows(features)


def test_frame_has_slice_coordinates(genome):
    frame = genome.features.to_pandas()
    assert frame.loc[1, ["start", "end", "strand", "length", "pieces"]].tolist() == [10, 400, -1, 290, "10:200,300:400"]
    assert frame.loc[6, ["start", "end", "product"]].tolist() == [2900, 3050, "across"]
    assert genome.features.to_polars()["score"].null_count() == 7


def test_edited_cells_override_qualifiers(genome):
    frame = genome.features.to_pandas().sort_values("length").set_index("ID")
    frame.loc["g1", ["gene", "note", "start"]] = None, "x | y", 5
    frame["rank"] = np.where(frame.index == "g1", 3, np.nan)
    features = Features.from_pandas(frame).filter(seqid="circle")
    assert features[0].qualifiers == (("ID", "g1"), ("note", "x"), ("note", "y"), ("rank", "3"))
    assert features[0].start == 5 and list(features[1:]) == ROWS[1:-1]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_handwritten_frame_needs_few_columns(make_frame):
    columns = {"Chromosome": [1, 1], "Start": [50, 0], "End": [90, 9], "Strand": ["-", "."]}
    first, second = Features.from_pandas(make_frame(columns | {"pieces": ["50:60,70:90", None], "xs": [["a"], []]}))
    assert (first.seqid, first.pieces, first.qualifiers) == ("1", (Piece(0, 9, 0),), ())
    assert (second.pieces, second.qualifiers) == ((Piece(70, 90, -1), Piece(50, 60, -1)), (("xs", "a"),))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("start", -1, "start must be 0 or more"),
        ("start", 1.5, "start must be an integer, not 1.5"),
        ("start", None, "start must be an integer, not None"),
        ("start", 12, "pieces must be ranges that span start (12)"),
        ("end", 2, "end must be no less than start"),
        ("strand", "up", "strand must be 1, -1"),
        ("score", "high", "score must be a number, not 'high'"),
        ("seqid", None, "seqid must be a name"),
        ("phase", 3, "phase must be 0, 1 or 2"),
        ("pieces", "10..400", "pieces must be ranges such as"),
    ],
)
def test_invalid_cell_is_named(genome, column, value, message):
    frame = genome.features.to_pandas().astype(object)
    frame.loc[1, column] = value
    with pytest.raises(InputError, match=re.escape(f"Row 1 of the frame: {message}")):
        Features.from_pandas(frame)


def test_missing_column_is_named():
    with pytest.raises(InputError, match=r"no column 'start'.* has seqid, first"):
        Features.from_pandas(pd.DataFrame({"seqid": ["a"], "first": [1]}))


def test_filtered_curve_frame_has_nan_for_missing_windows():
    frame = CURVE.to_pandas()
    np.testing.assert_equal(Curve.from_pandas(frame[frame["value"] > 0][::-1]).values, CURVE.values)


def test_features_slice_and_filter(genome):
    features = genome.features
    assert list(features[1:6:2]) == ROWS[1:6:2] and features[-1] == ROWS[-1]
    assert list(features[[3, 0]]) == [ROWS[0], ROWS[3]]
    assert list(features[features.to_pandas()["kind"] == "tRNA"]) == list(features.filter(seqid="line")) == ROWS[-1:]
    assert list(features.filter(start=400, end=1000)) == [ROWS[3]]
    assert list(features.filter(kind=["CDS", "mRNA"], strand=-1, min_length=271, max_length=289)) == [ROWS[2]]
    assert list(features.filter(min_score=0, max_score=0.2)) == ROWS[-1:]
    for conditions in ({"note": "2"}, {"note": re.compile("b=")}, {"note": True, "ID": False}, {"note": {"2", "3"}}):
        assert list(features.filter(qualifiers=conditions)) == [ROWS[4]]
    assert not features.filter(lambda feature: True, seqid="absent", qualifiers={"a": "b"})
    with pytest.raises(TypeError, match="to_pandas"):
        features["start"]
    with pytest.raises(ValueError, match="genome order"):
        features[::-1]


def test_curve_and_segments_slice_and_filter():
    assert CURVE[1::2].starts.tolist() == [36, 60] and CURVE[-1] == 3 and CURVE[2:].parts.shape == (3, 2)
    np.testing.assert_equal(CURVE[CURVE.values > 2].values, [np.nan, np.nan, np.nan, 3])
    filtered = CURVE.filter(start=25, end=60 + 269, min_value=1)
    np.testing.assert_equal((filtered.starts, filtered.values), ([36, 48], [np.nan, 2]))
    assert SEGMENTS.filter(coding=False, start=89).start.tolist() == [0, 400]
    assert SEGMENTS[1].label == "coding" and len(SEGMENTS[1:]) == 2


def test_qualifier_columns_are_limited():
    rows = [guiapp.Feature("s", "exon", (Piece(i, i + 1),), qualifiers=((f"key{i}", "v"),)) for i in range(300)]
    frame = Features.from_features(rows).to_polars()
    assert frame.width < 120 and list(Features.from_polars(frame)) == rows
