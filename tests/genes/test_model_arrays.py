import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.runtime.arrays import Floats
from guiapp.runtime.errors import InputError


@dataclass
class Site(ArrayRecord):
    scores: Annotated[Floats, Stored("log_odds", (Dimension("width"),), np.float32)]


@dataclass
class Model(ArrayRecord):
    genetic_code: Annotated[int, Stored("code")]
    edges: Annotated[Floats, Stored("zone_edges", (Dimension("edges", allowed=range(3)),))]
    table: Annotated[Floats, Stored("chains", (Dimension("edges", offset=1), 4))]
    sites: Annotated[tuple[Site, ...], Stored("donor_", sizes={"width": 2}), Stored("stop_", sizes={"width": 3})]


@pytest.fixture
def arrays():
    return Model(11, np.zeros(1), np.ones((2, 4)), (Site(np.ones(2, "f2")), Site(np.ones(3, "f4")))).to_arrays()


def test_round_trip_uses_declared_keys_and_dtypes(arrays):
    assert list(arrays) == ["code", "zone_edges", "chains", "donor_log_odds", "stop_log_odds"]
    model = Model.from_arrays(Model.from_arrays(arrays).to_arrays("general/"), "general/")
    assert (type(model.genetic_code), model.genetic_code, model.table.shape) == (int, 11, (2, 4))
    assert [site.scores.dtype for site in model.sites] == [np.float32] * 2


@pytest.mark.parametrize(
    ("key", "array", "expected"),
    [
        ("chains", None, "is missing"),
        ("chains", np.ones((3, 4)), "has shape (3, 4), expected (2, 4)"),
        ("chains", np.array(1.0), "has shape (), expected (2, 4)"),
        ("chains", np.full((2, 4), np.inf), "contains NaN or infinity"),
        ("zone_edges", np.zeros(5), "has shape (5,), expected (2,)"),
        ("stop_log_odds", np.ones(2, "f4"), "has shape (2,), expected (3,)"),
        ("stop_log_odds", np.ones(3), "has dtype float64, expected float32"),
        ("code", np.array("eleven"), "has dtype <U6, expected int64"),
    ],
)
def test_error_names_the_invalid_array(arrays, key, array, expected):
    arrays = {name: value for name, value in (arrays | {key: array}).items() if value is not None}
    with pytest.raises(InputError, match=re.escape(f"array '{key}' {expected}.")):
        Model.from_arrays(arrays)
