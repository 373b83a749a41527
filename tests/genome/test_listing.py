import pytest

from guiapp.api.analyses import example
from guiapp.genome.features import Features
from guiapp.genome.search.listing import select_table_rows

KEYS = {
    "Name": lambda feature: feature.label.lower()[:32],
    "Kind": lambda feature: feature.kind.lower(),
    "Length": lambda feature: sum(end - start for start, end, _ in feature.pieces),
    "Strand": lambda feature: -feature.strand,
}


@pytest.mark.parametrize("column", KEYS)
def test_row_order_matches_sorted_keys(column):
    features = example().annotations[0].features
    keys = [KEYS[column](features[row]) for row in select_table_rows(features, column=column).tolist()]
    nonempty_keys = sorted(key for key in map(KEYS[column], features) if key != "")
    assert keys == nonempty_keys + [""] * (len(features) - len(nonempty_keys))


@pytest.mark.parametrize("column", [*KEYS, "Product", "Score", "Locus"])
def test_empty_features_give_no_rows(column):
    assert len(select_table_rows(Features.from_features(), "word", "CDS", column, True)) == 0
