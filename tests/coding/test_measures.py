import math

import numpy as np
import pytest
from pytest import approx

from guiapp.coding import composition, measures
from guiapp.coding.counts import compute_count_tables
from guiapp.genome.bases import encode_bases, reverse_complement
from tests.coding import naive_measures as naive
from tests.dna import WORKED_EXAMPLE, generate_dna, generate_gene

SEQUENCES = {
    "random": generate_dna(700, 1),
    "gene": generate_gene(200, 2),
    "at-rich": generate_dna(300, 3, gc=0.05),
    "ambiguous": generate_dna(100, 4) + b"NRYN" + generate_dna(40, 5) + b"N" * 80 + generate_dna(50, 6).lower(),
    "homopolymer": b"A" * 100,
    "all N": b"N" * 100,
    "short": b"ACGTA",
    "empty": b"",
}
# Each case is a measure, its naive implementation and their arguments.
CASES = [
    (measures.compute_ami, naive.compute_ami, ()),
    (measures.compute_fourier_power, naive.compute_fourier_power, ()),
    (measures.compute_fourier_snr, naive.compute_fourier_snr, ()),
    (measures.compute_asymmetry, naive.compute_asymmetry, ()),
    (composition.compute_gc_content, naive.compute_gc_content, ()),
    (composition.compute_gc_skew, naive.compute_gc_skew, ()),
    *(
        (measures.compute_position_information, naive.compute_position_information, (q,))
        for q in (-3, 0, 0.5, 1, 1.7, 2, 30)
    ),
    *((measures.compute_deviation, naive.compute_deviation, (p,)) for p in (0.1, 1, 1.6, 2, 5)),
]


def count_windows(bases, window, step=1):
    return compute_count_tables(encode_bases(bases), np.arange(0, len(bases) - window + 1, step), window)


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.parametrize("window", [6, 54])
def test_counts_and_measures_match_naive_implementations(name, window):
    bases = SEQUENCES[name]
    counts = count_windows(bases, window)
    naive_counts = [naive.build_count_table(bases[i : i + window], i) for i in range(len(bases) - window + 1)]
    assert counts.tolist() == naive_counts
    for measure, naive_measure, arguments in CASES:
        actual = measure(counts, *arguments)
        expected = [naive_measure(table, *arguments) for table in naive_counts]
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, err_msg=f"{measure}{arguments}")


@pytest.mark.parametrize(
    ("measure", "arguments", "expected"),
    [
        (measures.compute_asymmetry, (), 20 / 3),
        (measures.compute_deviation, (1,), 8 / 9),
        (measures.compute_deviation, (2,), 25 / 243),
        (measures.compute_deviation, (3,), 0.014175),
        (measures.compute_position_information, (1,), 0.090752),
        (measures.compute_position_information, (2,), 0.166237),
        (measures.compute_position_information, (3,), 0.218760),
        (measures.compute_ami, (), 0.004959),
        (measures.compute_fourier_power, (), 0.017147),
        (measures.compute_fourier_snr, (), 1.248822),
        (measures.compute_pearson_statistic, (), 6.349020),
    ],
)
def test_measures_match_worked_example_on_both_strands(measure, arguments, expected):
    for bases in (WORKED_EXAMPLE, reverse_complement(WORKED_EXAMPLE)):
        assert measure(count_windows(bases, 54), *arguments)[0] == approx(expected, abs=1e-6)


@pytest.mark.parametrize("q", [-20, -1.5, 1.4, 20])
@pytest.mark.parametrize("window", [8190, 8193, 30_000])
def test_position_information_is_correct_around_power_table_limit(q, window):
    counts = count_windows(b"A" * (window - 1) + generate_dna(window, 7), window, step=window // 4)
    expected = [naive.compute_position_information(table, q) for table in counts.tolist()]
    actual = measures.compute_position_information(counts, q)
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


def test_fourier_measures_match_fft():
    power = sum(abs(np.fft.fft(encode_bases(WORKED_EXAMPLE) == base) / 54) ** 2 for base in range(4))
    counts = count_windows(WORKED_EXAMPLE, 54)
    assert measures.compute_fourier_power(counts)[0] == approx(power[18])
    assert measures.compute_fourier_snr(counts)[0] == approx(power[18] / power[1:].mean())


@pytest.mark.parametrize("offset", [1e-4, 2e-6, 1e-6, 1e-7, 1e-12])
def test_position_information_is_continuous_at_order_one(offset):
    counts = count_windows(SEQUENCES["gene"], 120, 30)
    expected = measures.compute_position_information(counts, 1)
    for q in (1 - offset, 1 + offset):
        assert abs(measures.compute_position_information(counts, q) - expected).max() < offset + 1e-8


@pytest.mark.parametrize(("q", "ratio"), [(1e6, (9 * 7 * 7) ** (1 / 3) / 6), (-1e6, (2 * 3 * 2) ** (1 / 3) / 3)])
def test_extreme_orders_depend_only_on_most_or_least_frequent_base(q, ratio):
    counts = count_windows(WORKED_EXAMPLE, 54)
    assert measures.compute_position_information(counts, q)[0] == approx(math.log2(ratio), abs=1e-4)
