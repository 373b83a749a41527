"""The fast constructors of `Feature`, against the dataclass's own."""

import pickle
from dataclasses import FrozenInstanceError, fields, replace

import pytest

from guiapp.genome.feature import Feature, Piece, make_feature

CDS = Feature("chr1", "CDS", (Piece(3, 30, -1),), 2, True, False, 0.5, (("gene", "abc"),), "ref", 7, 4)


def list_values(feature):
    return [getattr(feature, field.name) for field in fields(Feature)]


def test_make_feature_returns_an_ordinary_frozen_feature():
    feature = make_feature(*list_values(CDS))
    assert type(feature) is Feature
    assert list_values(pickle.loads(pickle.dumps(feature))) == list_values(CDS)
    assert hash(feature) == hash(CDS)
    with pytest.raises(FrozenInstanceError):
        feature.phase = 0


def test_copies_keep_all_other_fields():
    location = {"pieces": (Piece(0, 9, 1),), "phase": 1, "partial5": False, "partial3": True}
    assert list_values(CDS.with_location(**location)) == list_values(replace(CDS, **location))
    assert list_values(CDS.with_qualifiers([("a", "b")])) == list_values(replace(CDS, qualifiers=(("a", "b"),)))
