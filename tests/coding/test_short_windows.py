from functools import partial

import numpy as np
import pytest
from pytest import approx

from guiapp.coding import measures, short_windows
from guiapp.coding.null import get_null_tables
from guiapp.information.entropy import entropy
from guiapp.information.pseudo import predict_exon_information
from guiapp.runtime.errors import InputError

TABLES = np.array([[[2, 4, 3], [3, 7, 7], [9, 3, 6], [4, 4, 2]], [[9, 0, 1], [0, 0, 0], [1, 9, 0], [0, 1, 8]]])
MEASURES = {
    "ami": short_windows.compute_corrected_ami,
    "fourier": short_windows.compute_corrected_fourier_power,
    "iq": partial(short_windows.compute_corrected_position_information, q=1.7),
    "ami, Bayes": partial(short_windows.compute_bayes_ami, prior=0.5),
    "iq, Bayes": partial(short_windows.compute_bayes_position_information, q=1.7, prior=0.5),
}


@pytest.mark.parametrize("q", [0.5, 1, 1.7, 3])
def test_position_information_is_difference_of_entropy_estimates(q):
    def compute_expected(table, estimator):
        pooled = entropy(table.sum(axis=1), estimator, family="renyi", order=q, prior=1.5).bits
        by_frame = [entropy(column, estimator, family="renyi", order=q, prior=0.5).bits for column in table.T]
        return pooled - np.mean(by_frame)

    bayes = short_windows.compute_bayes_position_information(TABLES, q, 0.5)
    assert bayes == approx([compute_expected(table, "bayes") for table in TABLES])
    corrected = short_windows.compute_corrected_position_information(TABLES, q)
    assert corrected == approx([compute_expected(table, "corrected") for table in TABLES])


def test_bayes_ami_equals_ami_of_table_with_pseudocounts():
    expected = [np.dot(predict_exon_information(table + 0.3), [1 / 3, 2 / 3]) for table in TABLES]
    assert short_windows.compute_bayes_ami(TABLES, 0.3) == approx(expected, rel=1e-6)


@pytest.mark.parametrize("window", [54, 300])
@pytest.mark.parametrize(
    ("name", "uncorrected"),
    [
        ("ami", measures.compute_ami),
        ("fourier", measures.compute_fourier_power),
        ("iq", partial(measures.compute_position_information, q=1.7)),
    ],
)
def test_correction_removes_most_bias(name, uncorrected, window):
    tables = get_null_tables(window, 0.4)
    assert abs(MEASURES[name](tables).mean()) < 0.08 * uncorrected(tables).mean()


@pytest.mark.parametrize("name", MEASURES)
def test_empty_frame_gives_nan(name):
    assert np.isnan(MEASURES[name](np.array([0 * TABLES[0], TABLES[0] * [1, 0, 1]]))).all()
    assert len(MEASURES[name](TABLES[:0])) == 0


def test_order_out_of_range_raises():
    with pytest.raises(InputError, match="above -1"):
        short_windows.compute_bayes_position_information(TABLES, -2, 1)
