import pytest

from tests.dna import generate_dna
from tests.genes.rna.genes import (
    CRISPR_REPEAT,
    FLANK_LENGTH,
    add_flanks,
    build_crispr_array,
    find_confident,
    mutate_bases,
)


@pytest.mark.parametrize("copy_count", [5, 12, 200])
def test_array_has_its_extent_and_qualifiers(copy_count):
    array = build_crispr_array(copy_count)
    bases = add_flanks(array)
    (feature,) = (call.feature for call in find_confident(bases))
    assert (feature.kind, feature.start, feature.size) == ("repeat_region", FLANK_LENGTH, len(array))
    assert (feature.get("rpt_family"), feature.get("rpt_type")) == ("CRISPR", "direct")
    assert feature.get("note") == f"{copy_count} repeats"
    first, last = map(int, feature.get("rpt_unit_range").split(".."))
    assert feature.get("rpt_unit_seq").upper().encode() == bases[first - 1 : last] == CRISPR_REPEAT


def test_degenerate_last_repeat_is_included():
    array = build_crispr_array(8)
    (call,) = find_confident(add_flanks(array[:-5] + b"CACCG"))
    assert call.feature.size == len(array)


def test_array_that_is_truncated_by_contig_ends_stays_inside_the_contig():
    bases = build_crispr_array(8)[3:-3]
    (call,) = find_confident(bases)
    assert (call.feature.start, call.feature.end) == (0, len(bases))


def test_adjacent_arrays_with_different_repeats_are_separate():
    other = build_crispr_array(9, seed=50).replace(CRISPR_REPEAT, generate_dna(32, 9))
    calls = find_confident(add_flanks(build_crispr_array(7) + generate_dna(300, 4) + other))
    assert [call.feature.get("note") for call in calls] == ["7 repeats", "9 repeats"]


@pytest.mark.parametrize("period", [1, 2, 21, 66, 100])
@pytest.mark.parametrize("mutation_rate", [0, 0.05, 0.2])
def test_tandem_repeat_is_rejected(period, mutation_rate):
    assert find_confident(add_flanks(mutate_bases(generate_dna(period, 3) * (3000 // period), mutation_rate))) == []
