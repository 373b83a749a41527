import numpy as np
import pytest

from guiapp.genes.common.dense import Dense


@pytest.mark.parametrize("rectify", [True, False])
@pytest.mark.parametrize(
    ("unit_count", "input_count", "row_count"), [(1, 1, 1), (2, 4, 256), (3, 7, 257), (8, 13, 700), (5, 6, 0)]
)
def test_layer_matches_matrix_product(unit_count, input_count, row_count, rectify):
    random = np.random.default_rng(0)
    shapes = (unit_count, input_count), unit_count, (input_count, row_count)
    weights, biases, table = (random.standard_normal(shape, np.float32) for shape in shapes)
    expected = (weights @ table + biases[:, None]).clip(0 if rectify else -np.inf)
    np.testing.assert_allclose(Dense(weights, biases)(table, rectify), expected, atol=1e-5)


def test_wrong_input_count_is_rejected():
    with pytest.raises(ValueError, match="3 inputs, expected 4"):
        Dense(np.ones((2, 4), np.float32), np.ones(2, np.float32))(np.ones((3, 5), np.float32))
